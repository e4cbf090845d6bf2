//! A host command in, its [`Outcome`] out, within the limits on time and output.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use wait_timeout::ChildExt;

use crate::exec::invocation::{Ending, Invocation, Limits, Outcome, Streams};

const WATCH_INTERVAL: Duration = Duration::from_millis(50);

/// Runs `words` in `folder` with the input, added environment and limits of `invocation`.
/// Its streams are files, so that neither side can block the other.
pub(crate) fn run(words: &[String], invocation: &Invocation, folder: &Path) -> Result<Outcome> {
    let (program, args) = words.split_first().context("a command needs a program to run")?;
    let new_file = || tempfile::tempfile().context("cannot make a scratch file");
    let (mut stdin, stdout, stderr) = (new_file()?, new_file()?, new_file()?);
    if let Streams::Captured { stdin: input } = &invocation.streams {
        stdin.write_all(input).context("cannot write a scratch file")?;
        stdin.rewind()?;
    }
    let located = if program.contains('/') { folder.join(program) } else { program.into() };
    let started = Instant::now();
    let mut child = Command::new(located)
        .args(args)
        .current_dir(folder)
        .envs(invocation.env.iter().cloned())
        .stdin(stdin)
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?)
        .spawn()
        .with_context(|| format!("cannot start `{program}`"))?;
    let ending = watch(&mut child, invocation.limits, started, [&stdout, &stderr])?;
    Ok(Outcome {
        stdout: content(stdout, invocation.limits)?,
        stderr: content(stderr, invocation.limits)?,
        elapsed: started.elapsed(),
        ..Outcome::of(ending)
    })
}

fn watch(child: &mut Child, limits: Limits, started: Instant, streams: [&File; 2]) -> Result<Ending> {
    loop {
        let status = child.wait_timeout(WATCH_INTERVAL)?;
        let written = streams[0].metadata()?.len() + streams[1].metadata()?.len();
        let too_much = limits.output.filter(|limit| written > limit.0).map(Ending::TooMuchOutput);
        if let Some(status) = status {
            let ended = status.code().map_or_else(|| Ending::Trapped(status.to_string()), Ending::Exited);
            return Ok(too_much.unwrap_or(ended));
        }
        let too_long = limits.timeout.filter(|limit| started.elapsed() > limit.0);
        if let Some(ending) = too_much.or(too_long.map(Ending::TimedOut)) {
            kill_with_descendants(child)?;
            return Ok(ending);
        }
    }
}

/// A runner is often a script, and killing only its shell would leave the real work running.
/// The child keeps the harness's process group, so that Ctrl-C reaches it too.
fn kill_with_descendants(child: &mut Child) -> Result<()> {
    #[cfg(unix)]
    for descendant in descendants(child.id() as i32) {
        // SAFETY: `kill` takes no pointers, and the process was started by our own child.
        unsafe { libc::kill(descendant, libc::SIGKILL) };
    }
    child.kill()?;
    child.wait()?;
    Ok(())
}

#[cfg(unix)]
fn descendants(ancestor: i32) -> Vec<i32> {
    let listing = Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid="]).output();
    let listing = listing.map(|output| output.stdout).unwrap_or_default();
    let words = String::from_utf8_lossy(&listing);
    let ids: Vec<i32> = words.split_whitespace().filter_map(|id| id.parse().ok()).collect();
    let mut family = vec![ancestor];
    let mut searched = 0;
    while let Some(&parent) = family.get(searched) {
        let children = ids.as_chunks().0.iter().filter(|[_, its_parent]| *its_parent == parent);
        family.extend(children.map(|[id, _]| *id));
        searched += 1;
    }
    family.split_off(1)
}

fn content(mut file: File, limits: Limits) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(limits.output.map_or(u64::MAX, |limit| limit.0)).read_to_end(&mut bytes)?;
    Ok(bytes)
}
