//! The table of subcommands, and the options that they share. Each subcommand is a module;
//! `compile`, `console`, `output` and `timings` serve several of them.

mod bench;
mod bisect;
mod bless;
mod bootstrap;
mod build;
mod cache;
mod check;
mod compile;
mod completions;
mod console;
mod diff;
mod explain;
mod init;
pub mod output;
mod probe;
mod reduce;
mod run;
mod timings;
mod verify;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::{Args, Parser, Subcommand};
use fixpoint::manifest::{FILE_NAME, Manifest};
use fixpoint::quantity::Size;
use fixpoint::{Cache, Engine, Project, mere};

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
    Build(build::Arguments),
    Check(check::Arguments),
    Run(run::Arguments),
    Explain(explain::Arguments),
    Bench(bench::Arguments),
    Init(init::Arguments),
    Cache(cache::Arguments),
    Completions(completions::Arguments),
}

pub fn run() -> Result<ExitCode> {
    let CommandLine { command, version, global } = CommandLine::parse();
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
        Command::Diff(arguments) => diff::run(&global, arguments),
        Command::Bisect(arguments) => bisect::run(&global, arguments),
        Command::Reduce(arguments) => reduce::run(&global, arguments),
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

#[derive(Args)]
#[command(next_help_heading = "Options for every command", about = None, long_about = None)]
pub struct Global {
    /// The manifest [default: the nearest fixpoint.toml, from here upwards]
    #[arg(long, global = true, value_name = "FILE")]
    manifest: Option<PathBuf>,
    /// How many things to do at once [default: the number of cores]
    #[arg(short, long, global = true, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Neither read nor write the cache
    #[arg(long, global = true)]
    no_cache: bool,
    /// Where the cache is [default: where the platform keeps caches]
    #[arg(long, global = true, value_name = "DIR", env = "FIXPOINT_CACHE_DIR")]
    cache_dir: Option<PathBuf>,
    /// The most that the cache keeps
    #[arg(long, global = true, value_name = "SIZE", env = "FIXPOINT_CACHE_LIMIT")]
    #[arg(default_value_t = Cache::DEFAULT_LIMIT)]
    cache_limit: Size,
}

impl Global {
    fn cache(&self) -> Result<Cache> {
        match &self.cache_dir {
            _ if self.no_cache => Cache::temporary(),
            Some(folder) => Ok(Cache::at(folder, self.cache_limit)),
            None => Cache::of_user(self.cache_limit),
        }
    }

    fn engine(&self) -> Result<Arc<Engine>> {
        Ok(Arc::new(match self.jobs {
            Some(jobs) => Engine::with_jobs(self.cache()?, jobs),
            None => Engine::new(self.cache()?),
        }))
    }

    /// What `--manifest` names; a folder stands for the manifest in it.
    fn named_manifest(&self) -> Option<PathBuf> {
        let path = self.manifest.clone()?;
        Some(if path.is_dir() { path.join(FILE_NAME) } else { path })
    }

    fn manifest_path(&self) -> Result<Option<PathBuf>> {
        let here = std::env::current_dir().context("cannot open the current folder")?;
        Ok(self.named_manifest().or_else(|| Manifest::find(&here)))
    }

    /// The manifest's project. With no manifest it is the built-in one, and the user is told.
    fn project(&self) -> Result<Project> {
        self.project_on(self.engine()?)
    }

    fn project_on(&self, engine: Arc<Engine>) -> Result<Project> {
        let Some(path) = self.manifest_path()? else {
            let instead = "so this uses the built-in Mere compiler's sources";
            output::remark(format_args!("note: there is no {FILE_NAME} here or above, {instead}"));
            return mere::project(engine);
        };
        Project::open(path, engine)
    }

    /// The manifest's project, for a command that must not succeed in the wrong folder.
    fn own_project(&self, advice: &str) -> Result<Project> {
        let missing = || format!("there is no {FILE_NAME} here or above: {advice}");
        Project::open(self.manifest_path()?.with_context(missing)?, self.engine()?)
    }
}
