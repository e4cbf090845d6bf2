//! Holds all that stage0 says of a program against its file in `snapshots/`: for each one of the corpus that it
//! refuses with a message of its own, and for those in `cases/`, on which it and stage2 disagree by design.
//! What stage2 says of a corpus program is in the transcript beside that, which `verify` checks.
//!
//! Each program is a test. `SNAPSHOTS=overwrite` writes the snapshots again.

#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use fixpoint::compiler::Compiler;
use fixpoint::corpus::Case;
use fixpoint::invocation::Ending;
use fixpoint::mere;
use libtest_mimic::{Arguments, Trial};
use snapbox::{Data, assert_data_eq};

use support::built::{ENGINE, STAGE0, STAGE2};
use support::files_under;
use support::manual::page;

/// Cargo runs a test in the package's folder, so the diagnostics name files by these paths.
const FOLDERS: [&str; 4] = [CASES, "corpus/reject/core", "corpus/reject/language", "corpus/reject/messages"];
const CASES: &str = "tests/diagnostics/cases";
const SNAPSHOTS: &str = "tests/diagnostics/snapshots";

/// Each program, by a name such as `core/import_cycle`. Those in folders below are only imported.
fn programs() -> Vec<(String, PathBuf)> {
    let in_folder = |folder: &'static Path| {
        let files = files_under(folder)
            .into_iter()
            .filter(move |file| file.parent() == Some(folder) && is_for_stage0(file));
        files.map(move |file| {
            (
                format!("{}/{}", folder.file_name().unwrap().display(), file.file_stem().unwrap().display()),
                file,
            )
        })
    };
    FOLDERS.into_iter().map(Path::new).flat_map(in_folder).collect()
}

fn is_for_stage0(file: &Path) -> bool {
    file.extension().is_some_and(|it| it == "mere") && Case::read(file).unwrap().directives.first_stage == 0
}

fn snapshot_of(name: &str) -> PathBuf {
    Path::new(SNAPSHOTS).join(format!("{name}.txt"))
}

/// A crash is never written down as the expected answer.
fn answer(compiler: &Compiler, program: &Path) -> String {
    let outcome = mere::compile(ENGINE.clone(), compiler, program, &[], false).unwrap().outcome;
    let Ending::Exited(status @ (0 | 1)) = outcome.ending else {
        panic!("{} {}", compiler.name, outcome.describe());
    };
    let said = String::from_utf8([outcome.stderr, outcome.stdout].concat()).unwrap();
    assert!(!said.contains("INTERNAL"), "{said}");
    format!("==== {}: status {status}\n{said}", compiler.name)
}

fn check(name: &str, program: &Path) {
    let later = if program.starts_with(CASES) { answer(&STAGE2, program) } else { String::new() };
    let answers = later + &answer(&STAGE0, program);
    assert_data_eq!(answers, Data::read_from(&snapshot_of(name), None).raw());
}

fn every_snapshot_has_its_program() {
    let wanted: BTreeSet<PathBuf> = programs().iter().map(|(name, _)| snapshot_of(name)).collect();
    let stale =
        Vec::from_iter(files_under(Path::new(SNAPSHOTS)).into_iter().filter(|file| !wanted.contains(file)));
    assert!(stale.is_empty(), "{stale:?}");
}

fn the_manual_lists_just_the_codes_that_exist() {
    let is_code =
        |word: &&str| !word.is_empty() && word.chars().all(|it| it.is_ascii_uppercase() || it == '_');
    let sources = page("stage1/support/codes.mere") + &page("stage0/support/diagnostic.rs");
    let defined = sources.lines().filter_map(|line| line.split_once("> \"")?.1.split('"').next());
    let manual = page("docs/diagnostics.md");
    let listed = manual.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    assert_eq!(BTreeSet::from_iter(listed.filter(is_code)), BTreeSet::from_iter(defined.filter(is_code)));
}

fn trial(name: &str, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, move || {
        test();
        Ok(())
    })
}

fn main() -> ExitCode {
    let of_program = |(name, file): (String, PathBuf)| trial(&name.clone(), move || check(&name, &file));
    let mut trials = Vec::from_iter(programs().into_iter().map(of_program));
    assert!(!trials.is_empty(), "there is no program in {FOLDERS:?}");
    trials.push(trial("every_snapshot_has_its_program", every_snapshot_has_its_program));
    trials.push(trial(
        "the_manual_lists_just_the_codes_that_exist",
        the_manual_lists_just_the_codes_that_exist,
    ));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
