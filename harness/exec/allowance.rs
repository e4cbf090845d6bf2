//! What a sound build or run cost, in; out, a doubtful one of the same kind, stopped if it loops.
//!
//! Inside the engine the bound is on the run's own processor time, which a busy host does not add to.

use std::time::Duration;

use anyhow::Result;

use super::conditions::Conditions;
use super::invocation::{Ending, Limits};
use crate::support::quantity::Time;

/// What any run may take besides: of the processor, or for a host process of the wall clock.
const SLACK: Duration = Duration::from_millis(200);
const SLACK_FOR_A_PROCESS: Duration = Duration::from_secs(3);

/// What a run is allowed.
pub(crate) struct Allowance<'a> {
    /// What its precedent took; with none, only the manifest's limits hold.
    pub cost: Option<Duration>,
    /// How many times as long it may take.
    pub factor: u32,
    pub is_in_engine: bool,
    pub limits: Limits,
    pub conditions: &'a Conditions,
}

impl Allowance<'_> {
    /// Makes the attempt, and gives too whether the bound stopped it. If the wall clock
    /// ends it, the host may have stalled, so it gets a second try with twice the time.
    pub(crate) fn spend<T>(
        &self,
        attempt: impl Fn(Limits, &Conditions) -> Result<T>,
        ending: impl Fn(&T) -> &Ending,
    ) -> Result<(T, bool)> {
        let is_tighter = |bound: &Time| self.limits.timeout.is_none_or(|limit| bound.0 < limit.0);
        let bound = |slack, tries| {
            self.cost.map(|cost| Time((cost * self.factor + slack) * tries)).filter(is_tighter)
        };
        let processor_time = bound(SLACK, 1).filter(|_| self.is_in_engine);
        let conditions = Conditions { processor_time, ..self.conditions.clone() };
        let attempt = |tries| {
            let timeout = bound(SLACK_FOR_A_PROCESS, tries).filter(|_| !self.is_in_engine);
            attempt(Limits { timeout: timeout.or(self.limits.timeout), ..self.limits }, &conditions)
        };
        let limit = |result: &T| match ending(result) {
            Ending::TimedOut(limit) => Some(*limit),
            _ => None,
        };
        let mut result = attempt(1)?;
        if limit(&result).is_some_and(|limit| Some(limit) != processor_time) {
            result = attempt(2)?;
        }
        let was_stopped = limit(&result).is_some_and(|limit| is_tighter(&limit));
        Ok((result, was_stopped))
    }
}
