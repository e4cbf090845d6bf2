//! After a time limit or a signal, no descendant of a host command lives and no scratch folder stays.

#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::support::{FIXPOINT, Folder};
use crate::toy::with_runner;

/// It starts a child, and an orphan in a session of its own that ignores a polite request.
const SCRIPT: &str = "sleep 60 & child=$!
    (trap '' TERM; setsid sleep 60 & echo $$ $child $! >ids.new); mv ids.new ids; wait";

fn start(folder: &Folder, stdout: impl Into<Stdio>) -> Child {
    fs::create_dir(folder.outside("tmp")).unwrap();
    let mut command = folder.command("bootstrap --no-cache");
    command.env("TMPDIR", folder.outside("tmp")).stdout(stdout).spawn().unwrap()
}

#[track_caller]
fn eventually(what: &str, holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(20), "it is not so that {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
fn nothing_is_left(folder: &Folder) {
    for id in folder.read("ids").split_whitespace() {
        let is_dead =
            || fs::read_to_string(format!("/proc/{id}/stat")).map_or(true, |stat| stat.contains(") Z "));
        eventually("every descendant is dead", is_dead);
    }
    assert_eq!(fs::read_dir(folder.outside("tmp")).unwrap().count(), 0);
}

#[test]
fn a_time_limit_ends_every_descendant() {
    let folder = with_runner(SCRIPT);
    folder.append("fixpoint.toml", "[limits]\ntimeout = '2s'\n");
    assert_eq!(start(&folder, Stdio::piped()).wait_with_output().unwrap().status.code(), Some(1));
    nothing_is_left(&folder);
}

#[test]
fn a_time_limit_ends_what_an_earlier_command_left_but_no_child_that_was_inherited() {
    let folder = with_runner("test -e ids && exec sleep 60; setsid sleep 60 & echo $! >ids; cat src/a.wat");
    folder.append("fixpoint.toml", "[limits]\ntimeout = '2s'\n");
    let reader = "mkdir ../tmp; export TMPDIR=\"$PWD/../tmp\"; mkfifo ../pipe; (cat ../pipe; echo the end) &";
    let ran = folder.shell(&format!("{reader} exec '{FIXPOINT}' bootstrap >../pipe"));
    ran.exits(1).says("timed out").says("the end");
    nothing_is_left(&folder);
}

#[test]
fn a_signal_ends_every_descendant_and_gives_no_verdict() {
    let folder = with_runner(SCRIPT);
    let harness = start(&folder, Stdio::piped());
    eventually("the runner has started", || folder.root.join("ids").exists());
    folder.shell(&format!("kill -TERM {}", harness.id())).exits(0);
    let output = harness.wait_with_output().unwrap();
    assert_eq!(output.status.signal(), Some(libc::SIGTERM));
    assert!(!String::from_utf8_lossy(&output.stdout).contains("verdict"));
    nothing_is_left(&folder);
}

#[test]
fn a_closed_pipe_leaves_no_scratch_folder() {
    let folder = with_runner("cat src/a.wat");
    let (_, unread) = std::io::pipe().unwrap();
    let mut harness = start(folder.write("ids", ""), unread);
    assert_eq!(harness.wait().unwrap().signal(), Some(libc::SIGPIPE));
    nothing_is_left(&folder);
}
