//! Where the time went, as a table: for the gate, for the compiler's passes, or for a profile.

use std::time::Duration;

use crate::exec::invocation::{Outcome, Profile};
use crate::report::{Report, Table};
use crate::support::text::printable;

const FUNCTIONS_SHOWN: usize = 15;

/// A stage's time is its builder's run, and the rest: mostly turning that builder into native code.
pub fn of_gate(report: &Report) -> Table {
    let seconds = |seconds: f64| format!("{seconds:.3} s");
    let stages = report.stages.iter().map(|stage| {
        // A stage that was built ahead of time was waited for less long than its builder ran.
        let running = if stage.cached { 0.0 } else { stage.compile_seconds.min(stage.seconds) };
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

/// The functions that took longest.
pub fn of_profile(profile: &Profile) -> Table {
    let total = profile.functions.iter().map(|(_, time)| *time).sum();
    shares("function", profile.functions.iter().take(FUNCTIONS_SHOWN).cloned(), total)
}

/// Takes the compiler's `pass NAME` lines out of its stderr, and times each pass from its line to the next.
pub fn take_passes(outcome: &mut Outcome) -> Table {
    let mut starts = vec![("start-up".to_owned(), Duration::ZERO)];
    let (mut rest, mut offset) = (Vec::new(), 0);
    for line in outcome.stderr.split_inclusive(|byte| *byte == b'\n') {
        offset += line.len();
        let written = outcome.stderr_times.iter().find(|(length, _)| *length >= offset);
        match line.strip_prefix(b"pass ").zip(written) {
            Some((name, (_, time))) => starts.push((String::from_utf8_lossy(name).trim().to_owned(), *time)),
            None => rest.extend_from_slice(line),
        }
    }
    outcome.stderr = rest;
    let ends = starts.iter().skip(1).map(|(_, time)| *time).chain([outcome.elapsed]);
    let passes =
        starts.iter().zip(ends).map(|((name, start), end)| (name.clone(), end.saturating_sub(*start)));
    let passes = passes.filter(|_| starts.len() > 1).chain([("total".to_owned(), outcome.elapsed)]);
    shares("pass", passes, outcome.elapsed)
}

/// Named spans of time, with each one's share of `total`.
fn shares(heading: &str, spans: impl Iterator<Item = (String, Duration)>, total: Duration) -> Table {
    let row = |(name, time): (String, Duration)| {
        let share = 100.0 * time.div_duration_f64(total);
        vec![printable(&name), format!("{:.1} ms", 1000.0 * time.as_secs_f64()), format!("{share:.1}%")]
    };
    Table { columns: [heading, "time", "share"].map(String::from).into(), rows: spans.map(row).collect() }
}
