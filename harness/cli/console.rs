//! A run of the gate as the user sees it: a line for each stage and check, and on a
//! terminal a spinner between them.

use std::sync::Mutex;
use std::time::Duration;

use crate::report::{Check, Report, StageRecord, Verdict, terminal};
use crate::support::text::printable;
use crate::verify::Observer;
use anyhow::Result;
use indicatif::ProgressBar;

use super::output::say;
use super::timings;

const SPIN_INTERVAL: Duration = Duration::from_millis(100);

pub struct Console {
    /// It draws nothing unless stderr is a terminal.
    spinner: ProgressBar,
    with_tables: bool,
    /// The worst verdict that a check has called for so far.
    worst: Mutex<Verdict>,
}

impl Console {
    /// Runs `gate` in view of the user. A check that passes shows its table only `with_tables`.
    pub fn watch<T>(with_tables: bool, gate: impl FnOnce(&Console) -> Result<T>) -> Result<T> {
        let console = Console {
            spinner: ProgressBar::new_spinner(),
            with_tables,
            worst: Mutex::new(Verdict::Fixpoint),
        };
        console.spinner.enable_steady_tick(SPIN_INTERVAL);
        let result = gate(&console);
        console.spinner.finish_and_clear();
        result
    }

    /// Prints `text` above the spinner.
    pub(super) fn say(&self, text: &str) {
        self.spinner.suspend(|| say(text));
    }
}

impl Observer for Console {
    fn activity(&self, what: &str) {
        self.spinner.set_message(printable(what));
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
