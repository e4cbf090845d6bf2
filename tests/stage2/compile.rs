//! Mere source in; out come what stage2 builds from it, its decisions, and how it runs.

use std::fs;
use std::path::Path;

use fixpoint::artifact::Artifact;
use fixpoint::compiler::{Build, Compiler};
use fixpoint::invocation::{Effort, Invocation, Limits, Outcome};
use fixpoint::mere;
use fixpoint::mounts::Mount;
use serde::Deserialize;

use crate::code::Code;
use crate::support::built::{ENGINE, STAGE2};

/// One row of `--explain json`.
#[derive(Debug, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    pub id: usize,
    pub kind: String,
    pub place: String,
    pub decision: String,
    pub cost: usize,
    pub size: usize,
    pub stack: String,
    pub factor: usize,
    pub proof: String,
    pub guard: String,
    pub reason: String,
    pub function: String,
    pub subject: String,
}

impl Decision {
    /// `accepted`, or the code that starts the reason for a refusal.
    pub fn verdict(&self) -> &str {
        match self.decision.as_str() {
            "accepted" => "accepted",
            _ => self.reason.split(':').next().unwrap(),
        }
    }
}

pub fn joined(count: usize, item: impl Fn(usize) -> String, separator: &str) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

pub fn build_file(compiler: &Compiler, file: &Path, flags: &[&str]) -> Build {
    let flags: Vec<String> = flags.iter().map(|flag| (*flag).to_owned()).collect();
    mere::compile(ENGINE.clone(), compiler, file, &flags, false).unwrap()
}

/// Compiles `source` as a file named `program.mere`.
pub fn build_with(compiler: &Compiler, source: &str, flags: &[&str]) -> Build {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("program.mere");
    fs::write(&file, source).unwrap();
    let mut build = build_file(compiler, &file, flags);
    let folder = format!("{}/", folder.path().display());
    let report = String::from_utf8(build.outcome.stdout).unwrap();
    build.outcome.stdout = report.replace(&folder, "").into_bytes();
    build
}

/// How stage2 ends when it compiles `source` under `limits`.
pub fn check_within(source: &str, limits: Limits) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("program.mere"), source).unwrap();
    let invocation = Invocation {
        args: vec!["compiler".to_owned(), "program.mere".to_owned()],
        mounts: vec![Mount::read_only(folder.path(), ".").unwrap()],
        limits,
        ..Invocation::default()
    };
    ENGINE.run(STAGE2.module().unwrap(), invocation).unwrap()
}

pub fn module_of(build: &Build) -> Artifact {
    let module = build.module();
    module.unwrap_or_else(|failure| panic!("the compiler {failure}")).clone()
}

pub fn module(source: &str, flags: &[&str]) -> Artifact {
    let flags = [flags, &["--check-ir"]].concat();
    module_of(&build_with(&STAGE2, source, &flags))
}

pub fn code(source: &str, flags: &[&str]) -> Code {
    Code::of(&module(source, flags))
}

pub fn report(source: &str, format: &str, flags: &[&str]) -> String {
    let build = build_with(&STAGE2, source, &[flags, &["--explain", format]].concat());
    module_of(&build);
    String::from_utf8(build.outcome.stdout).unwrap()
}

pub fn decisions(source: &str, flags: &[&str]) -> Vec<Decision> {
    serde_json::from_str(&report(source, "json", flags)).unwrap()
}

pub fn run(module: &Artifact, args: &[&str], limits: Limits) -> Outcome {
    let args = ["program"].iter().chain(args);
    let invocation = Invocation {
        args: args.map(|arg| (*arg).to_owned()).collect(),
        limits,
        effort: Effort::Quick,
        ..Invocation::default()
    };
    ENGINE.run(module, invocation).unwrap()
}

/// What a run that must succeed prints, without the last newline.
pub fn printed(module: &Artifact, args: &[&str], limits: Limits) -> String {
    let outcome = run(module, args, limits);
    assert!(outcome.ending.is_success(), "it {}", outcome.describe());
    let text = String::from_utf8(outcome.stdout).unwrap();
    text.trim_end().to_owned()
}
