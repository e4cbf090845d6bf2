//! `fixpoint verify`: the whole gate, and its reports for CI.

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::exec::host::node::Node;
use crate::project::Project;
use crate::report::Report;
use crate::report::{github, junit};
use crate::verify::Options;
use crate::verify::{Selection, Shard};
use anyhow::Result;

use super::console::{self, Console};
use super::{Global, global, output, status};

/// Bootstrap, and run every check: the gate for CI
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint verify
  fixpoint verify --locked --v8 --json report.json --junit report.xml
  fixpoint verify factorial
  fixpoint verify --shard 2/4")]
pub struct Arguments {
    /// Run only the corpus programs and probes whose name holds one of these texts
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// The same as FILTER
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Run only the Ith of N shares of the corpus and the probes
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Also demand that the blessed compiler is what the sources give
    #[arg(long)]
    locked: bool,
    /// Verify the Mere compiler's sources that are built into this command
    #[arg(long, conflicts_with = "manifest")]
    builtin: bool,
    #[command(flatten)]
    second_engine: SecondEngine,
    /// Write the report as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write the report as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Show the time of each stage and check
    #[arg(long)]
    timings: bool,
}

pub fn run(global: &Global, arguments: Arguments) -> Result<ExitCode> {
    output::prepare_reports(&[&arguments.json, &arguments.junit])?;
    let project = match arguments.builtin {
        true => global::built_in(global.engine()?)?,
        false => {
            global.own_project("name one with --manifest, or verify the built-in sources with --builtin")?
        }
    };
    let options = Options {
        selection: Selection {
            filters: [arguments.filters, arguments.filter].concat(),
            shard: arguments.shard,
        },
        locked: arguments.locked,
        node: arguments.second_engine.find()?,
        ..Options::default()
    };
    let report = Console::watch(true, |console| crate::verify::verify(&project, &options, console))?.report;
    if let Some(path) = &arguments.json {
        output::report(path, &output::json(&report)?)?;
    }
    if let Some(path) = &arguments.junit {
        output::report(path, &junit::render(&report)?)?;
    }
    if output::is_on_github() {
        tell_github(&project, &report)?;
    }
    console::conclude(&report, arguments.timings);
    Ok(status(report.holds()))
}

fn tell_github(project: &Project, report: &Report) -> Result<()> {
    let workspace = env::var_os("GITHUB_WORKSPACE").and_then(|path| dunce::canonicalize(path).ok());
    let folder = workspace.and_then(|workspace| project.root().strip_prefix(workspace).ok());
    for annotation in github::annotations(report, folder.unwrap_or(Path::new(""))) {
        output::emit(format!("{annotation}\n").as_bytes());
    }
    output::add_to_step_summary(github::summary(report))
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct SecondEngine {
    /// Also run the fixpoint and the probes on V8, through Node
    #[arg(long)]
    v8: bool,
    /// The Node to use for --v8
    #[arg(long, value_name = "PROGRAM", env = "FIXPOINT_NODE", default_value = "node")]
    node: String,
}

impl SecondEngine {
    pub fn find(&self) -> Result<Option<Node>> {
        self.v8.then(|| Node::find(&self.node)).transpose()
    }
}
