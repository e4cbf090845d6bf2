//! The `fixpoint` command: arguments in, an exit status out. 0 means that all holds; 1 that a
//! check, a build or a program failed; 2 bad usage, a bad manifest or a failing host.
//!
//! This is the table of subcommands. Each is a module; `compile`, `console`, `global`, `help`,
//! `output`, `progress` and `timings` serve several of them.

mod audit;
mod bench;
mod bisect;
mod bisect_commits;
mod bless;
mod bootstrap;
mod build;
mod cache;
mod check;
mod compare;
mod compile;
mod completions;
mod console;
mod coverage;
mod diff;
mod explain;
mod fuzz;
mod global;
mod help;
mod init;
mod mutate;
mod output;
mod probe;
mod progress;
mod record;
mod reduce;
mod run;
mod signals;
mod source;
mod stage;
mod timings;
mod verify;

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::mere;
use global::Global;

/// A bootstrap harness for self-hosting compilers on WebAssembly
#[derive(Parser)]
#[command(name = "fixpoint", disable_version_flag = true, arg_required_else_help = true)]
#[command(after_help = "Examples:
  fixpoint bootstrap
  fixpoint verify --locked
  fixpoint run hello.mere

Exit status: 0 all holds; 1 a check, build or program failed; 2 bad usage, manifest or environment.")]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print the version, and the hash of the blessed compiler
    #[arg(short = 'V', long)]
    version: bool,
    #[command(flatten)]
    global: Global,
}

#[derive(Subcommand)]
enum Command {
    Bootstrap(bootstrap::Arguments),
    Verify(verify::Arguments),
    Probe(probe::Arguments),
    Bless(bless::Arguments),
    Diff(diff::Arguments),
    Bisect(bisect::Arguments),
    Reduce(reduce::Arguments),
    Compare(compare::Arguments),
    Audit(audit::Arguments),
    Coverage(coverage::Arguments),
    Mutate(mutate::Arguments),
    Fuzz(fuzz::Arguments),
    Run(run::Arguments),
    Build(build::Arguments),
    Check(check::Arguments),
    Explain(explain::Arguments),
    Bench(bench::Arguments),
    Init(init::Arguments),
    Record(record::Arguments),
    Cache(cache::Arguments),
    Completions(completions::Arguments),
}

/// Runs the command that this process was started with.
pub fn main() -> ExitCode {
    let status = signals::watch().and_then(|()| run()).unwrap_or_else(|error| {
        output::give_up(format_args!("{error:#}"));
        ExitCode::from(output::TROUBLE)
    });
    crate::support::platform::family::end_all_after_a_limit();
    crate::support::shutdown::stop_here_if_ending();
    status
}

fn run() -> Result<ExitCode> {
    let matches = help::grouped(CommandLine::command()).get_matches();
    let CommandLine { command, version, global } = CommandLine::from_arg_matches(&matches)?;
    if version {
        return Ok(print_version());
    }
    if let Some(jobs) = global.jobs {
        rayon::ThreadPoolBuilder::new().num_threads(jobs.get()).build_global()?;
    }
    match command.context("name a command: `fixpoint --help` lists them")? {
        Command::Bootstrap(arguments) => bootstrap::run(&global, arguments),
        Command::Verify(arguments) => verify::run(&global, arguments),
        Command::Probe(arguments) => probe::run(&global, arguments),
        Command::Bless(arguments) => bless::run(&global, arguments),
        Command::Record(arguments) => record::run(&global, arguments),
        Command::Diff(arguments) => diff::run(&global, arguments),
        Command::Bisect(arguments) => bisect::run(&global, arguments),
        Command::Reduce(arguments) => reduce::run(&global, arguments),
        Command::Coverage(arguments) => coverage::run(&global, arguments),
        Command::Mutate(arguments) => mutate::run(&global, arguments),
        Command::Fuzz(arguments) => fuzz::run(&global, arguments),
        Command::Compare(arguments) => compare::run(&global, arguments),
        Command::Audit(arguments) => audit::run(&global, arguments),
        Command::Build(arguments) => build::run(&global, arguments),
        Command::Check(arguments) => check::run(&global, arguments),
        Command::Run(arguments) => run::run(&global, arguments),
        Command::Explain(arguments) => explain::run(&global, arguments),
        Command::Bench(arguments) => bench::run(&global, arguments),
        Command::Init(arguments) => init::run(&global, arguments),
        Command::Cache(arguments) => cache::run(&global, arguments),
        Command::Completions(arguments) => completions::run(arguments),
    }
}

fn print_version() -> ExitCode {
    let blessed = mere::blessed().map_or_else(|| "none".to_owned(), |compiler| compiler.identity());
    output::say(format_args!("fixpoint {}\nblessed compiler: {blessed}", env!("CARGO_PKG_VERSION")));
    ExitCode::SUCCESS
}

/// Status 0 if `holds`, and else 1.
fn status(holds: bool) -> ExitCode {
    ExitCode::from(u8::from(!holds))
}
