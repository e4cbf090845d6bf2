//! `fixpoint reduce`: the smallest program that still shows a failure, as a corpus case.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::hunt::{self, ReduceOptions};
use crate::support::quantity::Time;
use crate::support::text::{self, count};
use anyhow::Result;

use super::Global;
use super::output::say;
use super::progress::Progress;

/// How many lines of the case are shown.
const SHOWN_LINES: usize = 40;

/// Shrink a program on which the stages disagree or crash, and write it as a corpus case
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint reduce big.mere
  fixpoint reduce big.mere -o corpus/run/core/string_patterns.mere --time-limit 10m")]
pub struct Arguments {
    /// The program, which is left as it is
    file: PathBuf,
    /// Where to write the case [default: NAME_reduced, among the manifest's reduced cases]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Settle for the smallest program so far after this long
    #[arg(long, value_name = "TIME", default_value_t = Time::seconds(50))]
    time_limit: Time,
}

pub fn run(global: &Global, arguments: Arguments) -> Result<ExitCode> {
    let options = ReduceOptions { output: arguments.output, time_limit: Some(arguments.time_limit.0) };
    let project = global.project()?;
    let (reduction, advice) = Progress::watch(|progress| {
        progress.wait_for("reducing");
        hunt::reduce_and_advise(&project, &arguments.file, &options, &|text| progress.report(text))
    })?;
    let (before, after) = (reduction.original_lines, count(reduction.text.lines().count(), "line"));
    say(format_args!("\n{}\n", text::indent(&text::excerpt(reduction.text.as_bytes(), SHOWN_LINES), 4)));
    say(format_args!("reduced from {before} to {after} in {}", count(reduction.tests, "test")));
    if reduction.ran_out_of_time {
        say("the time limit ended the search: reduce the result again, or raise --time-limit");
    }
    if !reduction.has_expectation {
        say("no stage handles it, so say what is expected: add a .out file or an `expect-error` directive");
    }
    let here = std::env::current_dir().unwrap_or_default();
    let path = reduction.path.strip_prefix(here).unwrap_or(&reduction.path);
    say(format_args!("wrote {}", text::printable(&path.to_string_lossy())));
    say(format_args!("next: {}", text::printable(&advice.words(&project))));
    Ok(ExitCode::SUCCESS)
}
