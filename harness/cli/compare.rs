//! `fixpoint compare`: what a change does to all that the compiler emits.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::progress::Progress;
use super::{Global, output, status};
use crate::history::{self, Side, Wishes};
use crate::project::tree::LineEnds;
use crate::report::comparison::{html, markdown, text};

/// Show what a change does to the code, the cost and the behaviour of what the compiler emits
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint compare main
  fixpoint compare blessed --expect-same
  fixpoint compare HEAD~1 HEAD --markdown comment.md --html change.html

Exit status: 0 the change is allowed; 1 behaviour changed, a budget is passed, the head cannot be
built, or anything emitted differs with --expect-same.")]
pub struct Arguments {
    /// A git revision, or `blessed`
    base: String,
    /// The same, for the side whose corpus and compiler both build [default: the working tree]
    head: Option<String>,
    /// Fail if any emitted byte differs
    #[arg(long)]
    expect_same: bool,
    /// Write every figure as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write a comment for a pull request
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Write one self-contained page, with charts and code side by side
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// How often to time the work of a host process, which has no fuel
    #[arg(long, value_name = "N", default_value_t = Wishes::default().rounds)]
    #[arg(value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(3..))]
    rounds: usize,
}

pub fn run(global: &Global, arguments: Arguments) -> Result<ExitCode> {
    output::prepare_reports(&[&arguments.json, &arguments.markdown, &arguments.html])?;
    let has_working_tree = arguments.head.as_deref().is_none_or(|head| head == "blessed");
    let revisions =
        global.revisions(if has_working_tree { LineEnds::CheckedOut } else { LineEnds::Committed })?;
    Side::ensure_exists(&revisions, &arguments.base)?;
    let head = Progress::watch(|progress| Side::named(&revisions, arguments.head.as_deref(), progress))?;
    let Ok(head) = head.inspect_err(|failure| output::error(failure)) else {
        return Ok(ExitCode::FAILURE);
    };
    let wishes = Wishes {
        expects_same: arguments.expect_same,
        rounds: arguments.rounds,
        with_code: arguments.html.is_some(),
        ..Wishes::default()
    };
    let comparison = Progress::watch(|progress| {
        let base = Side::named(&revisions, Some(&arguments.base), progress)?.map_err(anyhow::Error::msg)?;
        history::compare(&base, &head, &wishes, progress)
    })?;
    output::say(text::render(&comparison));
    if let Some(path) = &arguments.json {
        output::report(path, &output::json(&comparison)?)?;
    }
    if let Some(path) = &arguments.markdown {
        output::report(path, markdown::render(&comparison).as_bytes())?;
    }
    if let Some(path) = &arguments.html {
        output::report(path, html::render(&comparison).as_bytes())?;
    }
    if let Err(cause) = output::add_to_step_summary(markdown::render(&comparison)) {
        output::remark(format_args!("warning: {cause:#}"));
    }
    Ok(status(comparison.holds))
}
