//! `fixpoint bless`: the gate, and then a new blessed compiler.

use std::process::ExitCode;

use anstream::println;
use anyhow::Result;
use fixpoint::lock::{LOCK_FILE, MODULE_FILE};
use fixpoint::text::printable;

use super::console::{self, Console};
use super::verify::SecondEngine;
use super::{Global, status};

/// Verify, then make the fixpoint the blessed compiler
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint bless
  fixpoint bless --v8")]
pub struct Arguments {
    #[command(flatten)]
    second_engine: SecondEngine,
}

pub fn run(global: &Global, arguments: Arguments) -> Result<ExitCode> {
    let project = global.own_project("name one with --manifest")?;
    let node = arguments.second_engine.find()?;
    let (verified, is_blessed) = Console::watch(false, |console| fixpoint::bless(&project, node, console))?;
    let report = &verified.report;
    match verified.chain.fixpoint().filter(|_| is_blessed) {
        Some(fixpoint) => {
            if !report.holds() {
                println!("went past the verdict `{}` ({})", report.verdict, printable(&report.cause));
            }
            let folder = project.lock_folder()?;
            println!(
                "blessed {}: wrote {MODULE_FILE} and {LOCK_FILE} in {}",
                fixpoint.module.digest(),
                folder.display()
            );
        }
        None => {
            console::conclude(report, false);
            println!("nothing was blessed");
        }
    }
    Ok(status(is_blessed))
}
