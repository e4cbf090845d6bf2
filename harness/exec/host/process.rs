//! A host command in, its [`Outcome`] out, within the limits on time and output.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use wait_timeout::ChildExt;
use walkdir::WalkDir;

use super::machine;
use crate::exec::invocation::{Ending, Invocation, Limits, Outcome, Streams};
use crate::exec::variation::Variation;
use crate::support::platform::{self, family};
use crate::support::shutdown;

const WATCH_INTERVAL: Duration = Duration::from_millis(50);

/// How long a process that makes several runs may take, beyond the limit, to start the first.
const TIME_TO_START: Duration = Duration::from_secs(120);

/// How a command differs from a plain one.
#[derive(Default)]
pub(crate) struct Manner<'a> {
    /// Of this, the umask and the cores are seen to here.
    pub varied: Variation,
    /// A file that grows each time that the process starts another run, with limits of its own.
    pub laps: Option<&'a Path>,
    /// Whether it inherits no variables.
    pub is_isolated: bool,
    /// Whether the program is an artifact: its stack is then limited, and it is at fault if it cannot start.
    pub is_native: bool,
}

/// Runs `words` in `folder` with the input, added environment and limits of `invocation`.
/// Its streams are files, so that neither side can block the other.
pub(crate) fn run(words: &[String], invocation: &Invocation, folder: &Path) -> Result<Outcome> {
    run_in(&Manner::default(), words, invocation, folder)
}

/// [`run`], in a certain manner.
pub(crate) fn run_in(
    manner: &Manner,
    words: &[String],
    invocation: &Invocation,
    folder: &Path,
) -> Result<Outcome> {
    let (program, args) = words.split_first().context("a command needs a program to run")?;
    let new_file = || tempfile::tempfile().context("cannot make a scratch file");
    let (mut stdin, stdout, stderr) = (new_file()?, new_file()?, new_file()?);
    if let Streams::Captured { stdin: input } = &invocation.streams {
        stdin.write_all(input).context("cannot write a scratch file")?;
        stdin.rewind()?;
    }
    let mut command = Command::new(if program.contains('/') { folder.join(program) } else { program.into() });
    if manner.is_isolated {
        command.env_clear();
    }
    if manner.is_native {
        platform::limit_stack(&mut command, invocation.limits.stack.0);
    }
    command.args(args).current_dir(folder).envs(invocation.env.iter().cloned());
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let limits = machine::vary(&mut command, &manner.varied, invocation.limits);
    let written = || written(invocation, [&stdout, &stderr]);
    let (started, written_before) = (Instant::now(), written());
    let mut child = match start(&mut command) {
        Ok(child) => child,
        Err(error) if manner.is_native && platform::is_unfit_to_run(&error) => {
            return Ok(Outcome::of(Ending::NotRunnable(format!(
                "the system refuses it, or lacks its loader: {error}"
            ))));
        }
        Err(error) => return Err(error).with_context(|| format!("cannot start `{program}`")),
    };
    let ending = watch(&mut child, limits, manner.laps, written_before, written);
    shutdown::stop_here_if_ending();
    Ok(Outcome {
        stdout: content(stdout, limits)?,
        stderr: content(stderr, limits)?,
        elapsed: started.elapsed(),
        ..Outcome::of(ending.with_context(|| format!("`{program}` did not get to its end"))?)
    })
}

/// A file that has just been written is busy for as long as another thread's new child has it open.
fn start(command: &mut Command) -> io::Result<Child> {
    let began = Instant::now();
    loop {
        match shutdown::uninterrupted(|| family::start(command)) {
            Err(error)
                if error.kind() == io::ErrorKind::ExecutableFileBusy && began.elapsed() < TIME_TO_START =>
            {
                std::thread::sleep(WATCH_INTERVAL / 10)
            }
            started => return started,
        }
    }
}

fn watch(
    child: &mut Child,
    limits: Limits,
    laps: Option<&Path>,
    mut written_before: u64,
    written: impl Fn() -> u64,
) -> Result<Ending> {
    let current_lap = || laps.map_or(1, |path| fs::metadata(path).map_or(0, |file| file.len()));
    let (mut lap, mut started) = (current_lap(), Instant::now());
    loop {
        let status = child.wait_timeout(WATCH_INTERVAL)?;
        if current_lap() != lap {
            (lap, started, written_before) = (current_lap(), Instant::now(), written());
        }
        let so_far = written().saturating_sub(written_before);
        let too_much = limits.output.filter(|limit| so_far > limit.0).map(Ending::TooMuchOutput);
        if let Some(status) = status {
            return too_much.map_or_else(|| ending_of(status), Ok);
        }
        let spent = started.elapsed().saturating_sub(if lap == 0 { TIME_TO_START } else { Duration::ZERO });
        let too_long = limits.timeout.filter(|limit| spent > limit.0);
        if let Some(ending) = too_much.or(too_long.map(Ending::TimedOut)) {
            family::end(child);
            child.kill()?;
            child.wait()?;
            return Ok(ending);
        }
    }
}

/// A signal that comes from outside, as from a kernel that is short of memory, is the host's doing.
fn ending_of(status: ExitStatus) -> Result<Ending> {
    ensure!(!platform::was_ended_from_outside(status), "it was ended from outside, by {status}");
    Ok(status.code().map_or_else(|| Ending::Trapped(status.to_string()), Ending::Exited))
}

/// The bytes in its streams, and in the folders that it was given to write in.
fn written(invocation: &Invocation, streams: [&File; 2]) -> u64 {
    let folders = invocation.mounts.iter().filter(|mount| mount.writable);
    let files =
        folders.flat_map(|mount| WalkDir::new(&mount.host)).filter_map(|file| file.ok()?.metadata().ok());
    let all = files.chain(streams.into_iter().flat_map(File::metadata));
    all.filter(fs::Metadata::is_file).fold(0, |sum, file| sum.saturating_add(file.len()))
}

fn content(mut file: File, limits: Limits) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(limits.output.map_or(u64::MAX, |limit| limit.0)).read_to_end(&mut bytes)?;
    Ok(bytes)
}
