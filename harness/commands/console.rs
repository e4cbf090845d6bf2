//! A run of the gate as the user sees it: a line for each stage and check, and on a terminal a spinner between them.

use std::time::Duration;

use anstream::println;
use anyhow::Result;
use fixpoint::report::{Check, Report, StageRecord, Table, github, terminal};
use fixpoint::text::printable;
use fixpoint::verify::Observer;
use indicatif::ProgressBar;

pub struct Console {
    /// It draws nothing unless stderr is a terminal.
    spinner: ProgressBar,
    with_tables: bool,
}

impl Console {
    /// Runs `gate` in view of the user. A check that passes shows its table only `with_tables`.
    pub fn watch<T>(with_tables: bool, gate: impl FnOnce(&Console) -> Result<T>) -> Result<T> {
        let console = Console { spinner: ProgressBar::new_spinner(), with_tables };
        console.spinner.enable_steady_tick(Duration::from_millis(100));
        let result = gate(&console);
        console.spinner.finish_and_clear();
        result
    }
}

impl Observer for Console {
    fn activity(&self, what: &str) {
        self.spinner.set_message(printable(what));
    }

    fn stage(&self, stage: &StageRecord) {
        self.spinner.suspend(|| println!("{}", terminal::stage(stage)));
    }

    fn check(&self, check: &Check) {
        self.spinner.suspend(|| say(&terminal::check(check, self.with_tables)));
    }
}

/// Prints the verdict, after the times if they are wanted.
pub fn conclude(report: &Report, with_timings: bool) {
    if with_timings {
        println!("{}", terminal::table(&timings(report)));
    }
    say(&terminal::conclusion(report));
}

/// A stage's time is its builder's run, and the rest: mostly turning that builder into native code.
fn timings(report: &Report) -> Table {
    let seconds = |seconds: f64| format!("{seconds:.3} s");
    let stages = report.stages.iter().map(|stage| {
        let running = if stage.cached { 0.0 } else { stage.compile_seconds };
        vec![stage.name.clone(), seconds(stage.seconds), seconds(running), seconds(stage.seconds - running)]
    });
    let checks = report.checks.iter().filter(|check| check.name != "stages");
    let checks =
        checks.map(|check| vec![check.name.to_owned(), seconds(check.seconds), String::new(), String::new()]);
    Table {
        columns: ["timings", "in all", "compiler", "Cranelift, cache"].map(String::from).into(),
        rows: stages.chain(checks).collect(),
    }
}

pub fn is_on_github() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// Prints text that may quote a compiler or a program.
fn say(text: &str) {
    match is_on_github() {
        true => println!("{}", github::inert(text)),
        false => println!("{text}"),
    }
}
