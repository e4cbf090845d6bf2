//! `fixpoint run`: a Mere file or a module in; its own output and status out.

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::exec::artifact::Artifact;
use crate::exec::assembly::read_adapter;
use crate::exec::conditions::{Conditions, Launch};
use crate::exec::invocation::{Ending, Invocation, Limits, Outcome, Profile, Streams, World};
use crate::exec::mounts::Mount;
use crate::exec::stack::Frame;
use crate::mere::failure::Stopped;
use crate::report::{backtrace, terminal};
use crate::support::files;
use crate::support::quantity::{Size, Time};
use anyhow::Result;

use super::compile::{Compile, Purpose};
use super::source::Input;
use super::{Global, global, output, timings};

const BACKTRACE_LINES: usize = 16;

/// Run a Mere program, or a .wasm or .wat file
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint run hello.mere -- one two
  fixpoint run --stack 64KiB --timeout 5s hello.mere
  fixpoint run --profile hello.mere")]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The program's own arguments; put `--` before them if one starts with `-`
    args: Vec<String>,
    /// Let the program use this folder as well as the current one
    #[arg(long, value_name = "DIR[::NAME]")]
    dir: Vec<String>,
    /// Call this export in place of `_start`
    #[arg(long, value_name = "EXPORT")]
    entry: Option<String>,
    /// A module, text or binary, that supplies the imports that WASI does not
    #[arg(long, value_name = "FILE")]
    adapter: Option<PathBuf>,
    /// The program's stack
    #[arg(long, value_name = "SIZE", default_value_t = Limits::default().stack)]
    stack: Size,
    /// The most memory that the program may have
    #[arg(long, value_name = "SIZE")]
    memory: Option<Size>,
    /// Stop the program after this time
    #[arg(long, value_name = "TIME")]
    timeout: Option<Time>,
    /// Stop the program after about N instructions
    #[arg(long, value_name = "N")]
    fuel: Option<u64>,
    /// On any status but 0, show every function that was running, the runtime's too
    #[arg(long)]
    backtrace: bool,
    /// Show where the time goes, and write a profile for profiler.firefox.com
    #[arg(long, value_name = "FILE", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "profile.json")]
    profile: Option<PathBuf>,
    #[command(flatten)]
    compile: Compile,
}

pub fn run(global: &Global, mut arguments: Arguments) -> Result<ExitCode> {
    let (source, first_argument) = arguments.input.with_spare_word()?;
    arguments.args.splice(..0, first_argument);
    let (engine, file) = (global.engine()?, &source.name);
    let invocation = invocation(file, &arguments)?;
    arguments.profile.as_deref().map(files::ensure_writable).transpose()?;
    let adapter = arguments.adapter.as_deref().map(read_adapter).transpose()?;
    let launch = Launch { entry: arguments.entry.clone(), adapter, ..Launch::default() };
    let module = if Artifact::is_named_as_module(file) {
        Artifact::read(file)?
    } else {
        let purpose = Purpose { cached: true, ..Purpose::default() };
        let Some(build) = arguments.compile.build(global, &engine, &source, purpose)? else {
            return Ok(ExitCode::FAILURE);
        };
        let Some(module) = build.output else {
            return Ok(ExitCode::SUCCESS);
        };
        module
    };
    let outcome =
        engine.run_under(&module, invocation, &Conditions { launch, ..Conditions::default() })?.outcome;
    if let (Some(path), Some(profile)) = (&arguments.profile, &outcome.profile) {
        show_profile(profile, path)?;
    }
    Ok(conclude(file, &outcome, &arguments))
}

fn invocation(file: &Path, arguments: &Arguments) -> Result<Invocation> {
    let here = global::current_folder()?;
    let as_text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        Some((name.into_string().ok()?, value.into_string().ok()?))
    };
    let mut env: Vec<_> = env::vars_os().filter_map(as_text).filter(|(name, _)| name != "PWD").collect();
    env.push(("PWD".to_owned(), files::guest_path(&here)));
    let mut mounts = Vec::new();
    for folder in std::iter::once(".").chain(arguments.dir.iter().map(String::as_str)) {
        mounts.extend(mounts_for(folder)?);
    }
    let name = file.to_string_lossy().into_owned();
    Ok(Invocation {
        args: std::iter::once(name).chain(arguments.args.clone()).collect(),
        env,
        mounts,
        streams: Streams::Inherited,
        limits: Limits {
            stack: arguments.stack,
            memory: arguments.memory,
            output: None,
            timeout: arguments.timeout,
            fuel: arguments.fuel,
        },
        world: World::Real,
        profile: arguments.profile.is_some(),
        ..Invocation::default()
    })
}

/// A folder goes by the name that it was given and by its real path, unless it is renamed with `::`.
fn mounts_for(folder: &str) -> Result<Vec<Mount>> {
    if let Some((host, guest)) = folder.split_once("::") {
        return Ok(vec![Mount::writable(Path::new(host), guest)?]);
    }
    let as_typed = Mount::writable(Path::new(folder), folder)?;
    let real = Mount { guest: files::guest_path(&as_typed.host), ..as_typed.clone() };
    Ok(if real.guest == folder { vec![real] } else { vec![as_typed, real] })
}

fn show_profile(profile: &Profile, path: &Path) -> Result<()> {
    output::remark(terminal::table(&timings::of_profile(profile)));
    files::write(path, &profile.json)?;
    output::remark(format_args!("wrote {}", path.display()));
    Ok(())
}

/// Passes the program's own status on, or says what stopped it and where.
fn conclude(file: &Path, outcome: &Outcome, arguments: &Arguments) -> ExitCode {
    if outcome.ending.is_success() {
        return ExitCode::SUCCESS;
    }
    let mere = Stopped::of(outcome, (!Artifact::is_named_as_module(file)).then_some(file));
    let status = match &outcome.ending {
        // The host has eight bits for a status, and a failure must not wrap round to success.
        Ending::Exited(status) => ExitCode::from((*status as u8).max(1)),
        _ => {
            output::error(format_args!("{} {}", file.display(), what_stopped(outcome, mere.as_ref())));
            ExitCode::FAILURE
        }
    };
    let frames = frames_to_show(outcome, mere.as_ref(), arguments.backtrace);
    if !frames.is_empty() {
        output::remark(backtrace::render(&frames, BACKTRACE_LINES));
    }
    status
}

fn what_stopped(outcome: &Outcome, mere: Option<&Stopped>) -> String {
    let option = match outcome.ending {
        Ending::StackOverflow(_) if outcome.filled_root_stack() => {
            let within = mere.and_then(Stopped::recursing).map(|name| format!(" in `{name}`"));
            let within = within.unwrap_or_default();
            return format!("hit a stack overflow{within} (the root stack is full); see --root-stack");
        }
        Ending::StackOverflow(_) => "; see --stack",
        Ending::OutOfMemory(_) => "; see --memory",
        Ending::TimedOut(_) => "; see --timeout",
        Ending::OutOfFuel(_) => "; see --fuel",
        _ => "",
    };
    format!("{}{option}", outcome.ending)
}

/// Of a Mere program that fails or crashes, its own frames. Of any other module, all those of a crash.
fn frames_to_show(outcome: &Outcome, mere: Option<&Stopped>, wants_all: bool) -> Vec<Frame> {
    let is_crash = matches!(outcome.ending, Ending::Trapped(_) | Ending::StackOverflow(_));
    let own = mere.filter(|mere| !wants_all && (is_crash || mere.is_failure())).map(Stopped::own_frames);
    match own {
        Some(own) if !own.is_empty() => own,
        _ if wants_all || is_crash => mere.map_or_else(|| outcome.frames(), |mere| mere.frames().to_vec()),
        _ => Vec::new(),
    }
}
