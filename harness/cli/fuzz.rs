//! `fixpoint fuzz`: generated programs across the stages and variants, and a reduced case for what differs.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};

use super::global::{Global, current_folder};
use super::output::{self, say};
use super::progress::Progress;
use super::status;
use crate::mere;
use crate::project::Project;
use crate::strength::fuzz::{Generator, Options, fuzz};
use crate::support::quantity::Time;

const USUAL_COUNT: u64 = 100;

/// Hold every stage and variant against stage0, or an oracle, on generated programs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint fuzz --count 20
  fixpoint fuzz --seed 5000 --time 1s --json fuzz.json
  fixpoint fuzz --seed 7 --print")]
pub struct Arguments {
    /// How many programs to try [default: 100, unless there is a --time]
    #[arg(long, value_name = "N")]
    count: Option<NonZeroU64>,
    /// Start no program after this long
    #[arg(long, value_name = "TIME")]
    time: Option<Time>,
    /// The first program's seed; each later one has the next
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Settle for the smallest program so far after this long, for each finding
    #[arg(long, value_name = "TIME", default_value_t = Time::seconds(30))]
    reduce_time: Time,
    /// Where to write cases [default: among the manifest's reduced cases, or else in the corpus]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Also write the result as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Only print the program of --seed
    #[arg(long, conflicts_with_all = ["count", "time", "output", "json"])]
    print: bool,
}

fn generator(project: &Project) -> Result<Generator> {
    match &project.config().fuzz.generator {
        Some(words) => Ok(Generator::Command(words.clone())),
        None if mere::is_language_of(project) => {
            Ok(Generator::BuiltIn(|seed| mere::generator::Program::new(seed).alone()))
        }
        None => bail!(
            "the manifest names no generator: add [fuzz] with `generator = [\"COMMAND\", \"{{seed}}\"]`"
        ),
    }
}

pub fn run(global: &Global, arguments: Arguments) -> Result<ExitCode> {
    let project = global.project()?;
    let generator = generator(&project)?;
    if arguments.print {
        output::emit(generator.program(&project, arguments.seed)?.as_bytes());
        return Ok(ExitCode::SUCCESS);
    }
    output::prepare_reports(&[&arguments.json])?;
    // The built-in project's own folder does not outlast the command.
    let folder = arguments.output.or((!project.is_checkout()).then(PathBuf::new));
    let options = Options {
        first_seed: arguments.seed,
        count: arguments.count.map(u64::from).or(arguments.time.is_none().then_some(USUAL_COUNT)),
        time: arguments.time.map(|time| time.0),
        reduce_time: arguments.reduce_time.0,
        folder: folder.map(|folder| anyhow::Ok(current_folder()?.join(folder))).transpose()?,
    };
    let report =
        Progress::watch(|progress| fuzz(&project, &generator, &options, &|state| progress.say(state)))?;
    say(&report);
    if let Some(path) = &arguments.json {
        output::report(path, &output::json(&report)?)?;
    }
    if let Some(trouble) = &report.trouble {
        bail!("{trouble}");
    }
    ensure!(report.found_fault() || report.agreed > 0, "no program was compared, so this run shows nothing");
    Ok(status(!report.found_fault()))
}
