//! The documented calls, and their results read back from JSON.

use fixpoint::{Bisection, DiffOptions, Difference, Options, Project, Report, Verdict};
use serde_json::Value;

use crate::support::Folder;
use crate::support::built::ENGINE;

/// examples/tiny, with one program that prints what is not expected.
fn misbehaving() -> Folder {
    let folder = Folder::tiny();
    folder.append("corpus/factorial.out", "more\n");
    folder
}

#[test]
fn the_commands_report_reads_back_whole() {
    let (_, json) = misbehaving().verify("", "misbehaves");
    let report: Report = serde_json::from_value(json.clone()).unwrap();
    assert_eq!(report.verdict, Verdict::Misbehaves);
    assert_eq!(report.failures().map(|(check, _)| check.name).collect::<Vec<_>>(), ["corpus"]);
    assert_eq!(serde_json::to_value(&report).unwrap(), json);
}

#[test]
fn a_report_with_a_damaged_hash_is_refused() {
    let (_, mut json) = Folder::tiny().verify("", "fixpoint");
    json["stages"][0]["sha256"] = Value::from("+f".repeat(32));
    let error = serde_json::from_value::<Report>(json).unwrap_err();
    assert!(error.to_string().contains("is not a SHA-256"), "{error}");
}

#[test]
fn a_difference_and_a_bisection_read_back() {
    let [old, new] = [41, 42]
        .map(|answer| wat::parse_str(format!("(module (func $f (result i32) i32.const {answer}))")).unwrap());
    let json =
        serde_json::to_value(fixpoint::diff(("old", &old), ("new", &new), &DiffOptions::default())).unwrap();
    let difference: Difference = serde_json::from_value(json.clone()).unwrap();
    assert_eq!(difference.functions.changed[0].name, "f");
    assert_eq!(serde_json::to_value(difference).unwrap(), json);

    let bisection: Bisection =
        serde_json::from_str(&misbehaving().run("bisect --json").exits(1).stdout).unwrap();
    assert!(bisection.failure.contains("corpus/factorial.tiny"), "{bisection:?}");
}

#[test]
fn advice_works_from_anywhere_unless_the_users_folder_is_given() {
    let folder = misbehaving();
    let root = folder.root.canonicalize().unwrap();
    let open = || Project::open(root.join("fixpoint.toml"), ENGINE.clone()).unwrap();
    let next = |project| fixpoint::verify(&project, &Options::default(), &()).unwrap().report.next;
    assert!(next(open()).contains(&format!("{}/fixpoint.toml", root.display())));
    let from_inside = next(open().seen_from(&root));
    assert!(!from_inside.contains(root.to_str().unwrap()), "{from_inside}");
}
