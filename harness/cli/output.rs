//! All that the command itself prints goes through here, to stdout or stderr.
//!
//! Text may quote a compiler or a program, so on GitHub it is made inert, and its
//! styles are dropped where they are not wanted. A stream that fails never panics.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::signals;
use crate::report::github;
use crate::support::text::printable;
use crate::support::{files, shutdown};
use anstream::{AutoStream, ColorChoice};
use anstyle::AnsiColor;
use anyhow::Context;
use serde::Serialize;

/// The exit status for bad usage, a bad manifest or a failing host.
pub const TROUBLE: u8 = 2;

/// The reports that this run has written.
static REPORTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Prints `text` and a line end.
pub fn say(text: impl Display) {
    show(&format!("{text}\n"));
}

/// Prints `text`, which ends its own lines.
pub fn show(text: &str) {
    write_or_exit(anstream::stdout(), for_the_log(text).as_bytes());
}

/// Prints `bytes` just as they are, for another program to read.
pub fn emit(bytes: &[u8]) {
    write_or_exit(io::stdout(), bytes);
}

/// Prints `value` as JSON.
pub fn emit_json(value: &impl Serialize) -> anyhow::Result<()> {
    emit(&json(value)?);
    Ok(())
}

/// `value` as the text of a JSON file.
pub fn json(value: &impl Serialize) -> anyhow::Result<Vec<u8>> {
    Ok((serde_json::to_string_pretty(value)? + "\n").into_bytes())
}

/// Prints `text` and a line end on stderr.
pub fn remark(text: impl Display) {
    to_stderr(&format!("{}\n", printable(&text.to_string())));
}

/// Prints `error: ` and then `message`, on stderr.
pub fn error(message: impl Display) {
    let style = AnsiColor::Red.on_default().bold();
    to_stderr(&format!("{style}error:{style:#} {}\n", printable(&message.to_string())));
}

/// Removes the reports of an earlier run, and fails now if this one's could not be written.
pub(super) fn prepare_reports(paths: &[&Option<PathBuf>]) -> anyhow::Result<()> {
    let paths = || paths.iter().copied().flatten();
    let removals: Vec<_> = paths().map(|path| files::remove_stale(path)).collect();
    removals.into_iter().chain(paths().map(|path| files::ensure_writable(path))).collect()
}

/// Writes a report, which is removed again if the run ends with [`TROUBLE`].
pub(super) fn report(path: &Path, content: &[u8]) -> anyhow::Result<()> {
    REPORTS.lock().expect("no holder panics").push(path.to_owned());
    files::write(path, content)
}

/// Prints the error that ends the run with [`TROUBLE`], and takes its reports back.
pub(super) fn give_up(message: impl Display) {
    error(message);
    for path in REPORTS.lock().expect("no holder panics").iter() {
        files::remove_stale(path).unwrap_or_else(|cause| error(format_args!("{cause:#}")));
    }
}

pub fn wants_colour() -> bool {
    AutoStream::choice(&io::stdout()) != ColorChoice::Never
}

pub fn is_on_github() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// On GitHub, adds as much of `markdown` to the step's summary as that has room for. A failure adds nothing.
pub(super) fn add_to_step_summary(markdown: String) -> anyhow::Result<()> {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|_| is_on_github()) else {
        return Ok(());
    };
    let written = File::options().create(true).append(true).open(&path).and_then(|mut file| {
        let before = file.metadata()?.len();
        let fitted = github::fitted(markdown, before as usize);
        file.write_all(fitted.as_bytes()).inspect_err(|_| drop(file.set_len(before)))
    });
    written.with_context(|| format!("cannot write {}", path.display()))
}

fn for_the_log(text: &str) -> String {
    if is_on_github() { github::inert(text) } else { text.to_owned() }
}

/// Output that is lost must not end in status 0, and an observer has no way to return an error.
fn write_or_exit(mut stdout: impl Write, bytes: &[u8]) {
    shutdown::stop_here_if_ending();
    if let Err(cause) = stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        give_up(format_args!("cannot write to stdout: {cause}"));
        signals::clean_up();
        std::process::exit(TROUBLE.into());
    }
}

fn to_stderr(text: &str) {
    shutdown::stop_here_if_ending();
    // If this fails, there is nowhere left to say so.
    let _ = anstream::stderr().write_all(for_the_log(text).as_bytes());
}
