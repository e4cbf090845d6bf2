//! A run of the gate as the user sees it: a line for each stage and check, and between them
//! what is being done.

use std::sync::Mutex;

use crate::report::{Check, Report, StageRecord, Verdict, terminal};
use crate::verify::Observer;
use anyhow::Result;

use super::output::say;
use super::progress::Progress;
use super::timings;

pub struct Console<'a> {
    progress: &'a Progress,
    with_tables: bool,
    /// The worst verdict that a check has called for so far.
    worst: Mutex<Verdict>,
}

impl Console<'_> {
    /// Runs `gate` in view of the user. A check that passes shows its table only `with_tables`.
    pub fn watch<T>(with_tables: bool, gate: impl FnOnce(&Console) -> Result<T>) -> Result<T> {
        Progress::watch(|progress| {
            gate(&Console { progress, with_tables, worst: Mutex::new(Verdict::Fixpoint) })
        })
    }

    /// Prints `text` above the spinner.
    pub(super) fn say(&self, text: &str) {
        self.progress.report(text);
    }
}

impl Observer for Console<'_> {
    fn activity(&self, what: &str) {
        self.progress.wait_for(what);
    }

    fn stage(&self, stage: &StageRecord) {
        self.say(&terminal::stage(stage));
    }

    fn check(&self, check: &Check) {
        let mut worst = self.worst.lock().expect("no holder panics");
        let own = check.failures.iter().map(|failure| failure.verdict).min().unwrap_or(Verdict::Fixpoint);
        // After a failed bootstrap, what else fails must not push the cause off the screen.
        let is_sequel = *worst < Verdict::Misbehaves && *worst <= own;
        *worst = own.min(*worst);
        let text = if is_sequel {
            terminal::check_in_brief(check)
        } else {
            terminal::check(check, self.with_tables)
        };
        self.say(&text);
    }
}

/// Prints the verdict, after the times if they are wanted.
pub fn conclude(report: &Report, with_timings: bool) {
    if with_timings {
        say(terminal::table(&timings::of_gate(report)));
    }
    say(terminal::conclusion(report));
}
