//! Seeds each fault of corpus/faults/ in a copy of the compiler, and checks that
//! `verify` gives its verdict and cause, and that its advice leads to the fault.
//!
//! Each file there is a test. `SNAPSHOTS=overwrite` writes the outlines in `snapshots/` again.

#[path = "../support/mod.rs"]
mod support;

mod fault;
mod tools;
mod trail;

use std::path::Path;
use std::process::ExitCode;

use fixpoint::{Failure, Report};
use libtest_mimic::{Arguments, Trial};
use snapbox::{Data, assert_data_eq};

use fault::{Fault, add_healthy_seed};
use support::{CHECKOUT, files_under};

fn check(name: &str) {
    let fault = Fault::load(name);
    let copy = fault.seeded();
    let (verified, report) = copy.verify("", &fault.verdict);
    let report: Report = serde_json::from_value(report).unwrap();
    let names_cause = |failure: &Failure| {
        let text = format!("{}\n{}", failure.subject, failure.message);
        failure.verdict == report.verdict && fault.cause.iter().all(|cause| text.contains(cause))
    };
    let is_named = report.failures().any(|(_, failure)| names_cause(failure));
    assert!(is_named, "no failure names {:?} in:\n{}", fault.cause, verified.all());
    let snapshot = Path::new(CHECKOUT).join(format!("tests/faults/snapshots/{name}.txt"));
    assert_data_eq!(outline(&report), Data::read_from(&snapshot, None).raw());

    if !fault.in_seed {
        add_healthy_seed(&copy);
    }
    let printed = verified.all() + &trail::follow(&copy, &report.next);
    println!("{printed}");
    for text in &fault.leads_to {
        assert!(printed.contains(text), "the advice for {name} does not lead to `{text}`");
    }
    for hunt in &fault.hunt {
        let ran = copy.run(&hunt.command);
        for text in &hunt.prints {
            ran.says(text);
        }
        ran.exits(1);
    }
}

/// The verdict, each check's status, and each failure's first line and advice. Numbers and the
/// copy's own paths change with every edit and every run, so they are masked.
fn outline(report: &Report) -> String {
    let mut lines = vec![format!("verdict: {}", report.verdict)];
    for check in &report.checks {
        lines.push(format!("{}: {:?}", check.name, check.status));
        for failure in &check.failures {
            lines.push(format!("  {}: {}\n    next: {}", failure.verdict, failure.headline(), failure.next));
        }
    }
    let mask = |word: &str| match word {
        _ if word.trim_start_matches('\'').starts_with('/') => "PATH".to_owned(),
        _ if word.starts_with(|it: char| it.is_ascii_digit()) => "N".to_owned(),
        _ => word.to_owned(),
    };
    let masked = |line: &str| Vec::from_iter(line.split(' ').map(mask)).join(" ") + "\n";
    lines.join("\n").lines().map(masked).collect()
}

fn main() -> ExitCode {
    let files = files_under(&Path::new(CHECKOUT).join("corpus/faults"));
    let faults = files.iter().filter(|file| file.extension().is_some_and(|extension| extension == "toml"));
    let names: Vec<String> = faults.map(|file| file.file_stem().unwrap().display().to_string()).collect();
    assert!(!names.is_empty(), "corpus/faults/ holds no fault");
    // The longest come first, so that none is left to run alone at the end.
    let tools = tools::TESTS.iter().map(|(name, test)| trial(format!("tools::{name}"), *test));
    let trials =
        tools.chain(names.into_iter().map(|name| trial(name.clone(), move || check(&name)))).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn trial(name: String, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, move || {
        test();
        Ok(())
    })
}
