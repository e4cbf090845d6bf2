//! What the good attempts of a hunt have cost, in; out, further attempts that are stopped if they hang.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;

use crate::build::compiler::{Build, Compiler, Job};
use crate::exec::allowance::Allowance;
use crate::exec::artifact::Artifact;
use crate::exec::conditions::Conditions;
use crate::exec::host::Host;
use crate::exec::invocation::{Invocation, Limits, Outcome};
use crate::project::Project;
use crate::suite::Program;

/// An attempt may take so many times as long as the slowest good one of its kind.
pub const FACTOR: u32 = 10;

/// No good attempt counts as quicker than this.
const LEAST_COST: Duration = Duration::from_millis(100);

/// A kind of attempt. Only those of one kind are held against each other.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Work {
    /// By the compiler with this identity.
    Build(String),
    Run,
    TracedRun,
}

#[derive(Default)]
pub struct Patience {
    costs: Mutex<HashMap<Work, Duration>>,
    has_run_out: AtomicBool,
}

impl Patience {
    /// Takes note of an attempt that went well.
    pub fn note(&self, work: Work, good: &Outcome) {
        let mut costs = self.costs.lock().expect("no holder panics");
        let cost = costs.entry(work).or_insert(LEAST_COST);
        *cost = good.elapsed.max(*cost);
    }

    /// Has `compiler` do `job`.
    pub fn compile(&self, work: &Work, project: &Project, compiler: &Compiler, job: &Job) -> Result<Build> {
        let attempt = |limits: Limits, conditions: &Conditions| {
            Ok(project.compile_under(compiler, &Job { limits, ..job.clone() }, conditions)?.build)
        };
        self.spend(work, !compiler.runs_outside(&job.host), job.limits, attempt, |build| &build.outcome)
    }

    /// Runs `module`, a build of `program`.
    pub fn run(
        &self,
        work: &Work,
        program: &Program,
        module: &Artifact,
        exchange: Option<Vec<u8>>,
    ) -> Result<Outcome> {
        let attempt = |limits: Limits, conditions: &Conditions| {
            let adjust = |it: &mut Invocation| (it.limits, it.exchange) = (limits, exchange.clone());
            program.run_under(module, conditions, adjust)
        };
        let is_in_engine = matches!(program.suite.host.for_artifact(module), Host::Wasmtime);
        self.spend(work, is_in_engine, program.case.invocation_in(program.suite).limits, attempt, |run| run)
    }

    /// Makes `attempt` within `limits`, and within less once one of its kind has gone well.
    fn spend<T>(
        &self,
        work: &Work,
        is_in_engine: bool,
        limits: Limits,
        attempt: impl Fn(Limits, &Conditions) -> Result<T>,
        outcome: impl Fn(&T) -> &Outcome,
    ) -> Result<T> {
        let cost = self.costs.lock().expect("no holder panics").get(work).copied();
        let Some(cost) = cost.filter(|cost| limits.timeout.is_none_or(|limit| *cost * FACTOR < limit.0))
        else {
            // This bound adds nothing, but has the attempt timed by the processor, in case it becomes a precedent.
            let processor_time = limits.timeout.filter(|_| is_in_engine);
            return attempt(limits, &Conditions { processor_time, ..Conditions::default() });
        };
        let conditions = &Conditions::default();
        let allowance = Allowance { cost: Some(cost), factor: FACTOR, is_in_engine, limits, conditions };
        let (result, was_stopped) = allowance.spend(attempt, |result| &outcome(result).ending)?;
        self.has_run_out.fetch_or(was_stopped, Ordering::Relaxed);
        Ok(result)
    }

    /// Whether any attempt was stopped short of its limits.
    pub fn has_run_out(&self) -> bool {
        self.has_run_out.load(Ordering::Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::exec::invocation::Ending;
    use crate::support::quantity::Time;

    /// The limits on the processor and on the wall clock that a hanging attempt is given.
    fn given(patience: &Patience, work: Work) -> (Option<Time>, Option<Time>) {
        let (limits, seen) =
            (Limits { timeout: Some(Time::seconds(60)), ..Limits::default() }, Cell::default());
        let hang = |limits: Limits, conditions: &Conditions| {
            seen.set((conditions.processor_time, limits.timeout));
            Ok(Outcome::of(Ending::TimedOut(conditions.processor_time.or(limits.timeout).unwrap())))
        };
        patience.spend(&work, true, limits, hang, |outcome| outcome).unwrap();
        seen.get()
    }

    #[test]
    fn the_slowest_good_attempt_bounds_the_processor_time_of_its_own_kind() {
        let (patience, limit) = (Patience::default(), Some(Time::seconds(60)));
        for seconds in [2, 1] {
            patience
                .note(Work::Run, &Outcome { elapsed: Duration::from_secs(seconds), ..Outcome::default() });
        }
        assert_eq!((given(&patience, Work::TracedRun), patience.has_run_out()), ((limit, limit), false));
        let bound = Some(Time(Duration::from_millis(20_200)));
        assert_eq!((given(&patience, Work::Run), patience.has_run_out()), ((bound, limit), true));
    }
}
