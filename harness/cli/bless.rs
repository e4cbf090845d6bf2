//! `fixpoint bless`: the gate, and then a new blessed compiler.

use std::process::ExitCode;

use crate::project::lock::{LOCK_FILE, module_file};
use crate::report::{Check, StageRecord, Verdict, terminal};
use crate::support::text::printable;
use crate::verify::Observer;
use anyhow::Result;

use super::Global;
use super::console::{self, Console};
use super::output::say;
use super::verify::SecondEngine;

/// Verify, then make the fixpoint the blessed compiler
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint bless
  fixpoint bless --v8")]
pub struct Arguments {
    #[command(flatten)]
    second_engine: SecondEngine,
}

/// The console, on which what is wrong with the seed that is being replaced is no failure.
struct Blessing<'a>(&'a Console<'a>);

impl Observer for Blessing<'_> {
    fn activity(&self, what: &str) {
        self.0.activity(what);
    }

    fn stage(&self, stage: &StageRecord) {
        self.0.stage(stage);
    }

    fn check(&self, check: &Check) {
        match check.failures.iter().map(|failure| failure.verdict).min() {
            Some(Verdict::Untrusted | Verdict::Stale) => self.0.say(&terminal::check_of_old_seed(check)),
            _ => self.0.check(check),
        }
    }
}

pub fn run(global: &Global, arguments: Arguments) -> Result<ExitCode> {
    let project = global.own_project("name one with --manifest")?;
    let node = arguments.second_engine.find()?;
    let (verified, is_blessed) =
        Console::watch(false, |console| crate::verify::bless(&project, node, &Blessing(console)))?;
    let report = &verified.report;
    let Some(fixpoint) = verified.chain.fixpoint().filter(|_| is_blessed) else {
        console::conclude(report, false);
        say("nothing was blessed");
        return Ok(ExitCode::FAILURE);
    };
    if !report.holds() {
        say(format_args!("went past the verdict `{}` ({})", report.verdict, printable(&report.cause)));
    }
    let (digest, folder) = (fixpoint.module.digest(), project.lock_folder()?);
    let further = if fixpoint.module.companions().is_empty() { "" } else { ", its artifacts" };
    let file = module_file(fixpoint.module.kind());
    say(format_args!("blessed {digest}: wrote {file}{further} and {LOCK_FILE} in {}", folder.display()));
    Ok(ExitCode::SUCCESS)
}
