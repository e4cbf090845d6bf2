//! What a manifest can say about a compiler: steps, mounts, links, host commands and runners.

use std::fs;

use crate::support::Folder;
use crate::toy::{Toy, with_runner};

/// WASI's number for "operation not permitted", which a toy exits with.
const NOT_PERMITTED: &str = "exited with status 63";

#[test]
fn the_tiny_example_is_a_fixpoint_and_its_seed_is_current() {
    let folder = Folder::tiny();
    let (ran, report) = folder.verify("", "fixpoint");
    ran.says("3 of 3 programs").says("4 of 4 hold");
    assert_eq!(report["stages"][0]["builder"], report["stages"][1]["builder"]);
}

#[test]
fn v8_builds_the_same_bytes_and_runs_the_probes() {
    let folder = Folder::tiny();
    folder.run("verify --v8 --node no-such-node").exits(2).says("needs Node");
    folder.verify("--v8", "fixpoint").0.says("stage2 builds the same bytes, and 4 probes hold");
    // Only wasmtime's clock is fixed, so this stage gives other bytes on V8.
    let after = "(drop (call $clock (i32.const 0) (i64.const 0) (i32.const 1024))) (call $stamp)";
    Toy { after, ..Toy::sound() }
        .project()
        .verify("--v8", "nondeterministic")
        .0
        .says("depends on the engine");
}

#[test]
fn a_stage_is_a_call_for_each_file_in_order_and_then_a_link() {
    let folder = Toy::sound().project();
    let source = Toy::sound().wat();
    let (first, rest) = source.split_at(source.find("(memory").unwrap());
    fs::remove_file(folder.root.join("src/a.wat")).unwrap();
    folder.write("src/z imports.wat", first).write("src/rest.wat", rest).write("src/draft.wat", "(");
    folder.edit("fixpoint.toml", "args = []\n", "").append(
        "fixpoint.toml",
        "[[compiler.steps]]\neach = ['src/z*', 'src/*', '!src/draft.wat']\nargs = ['-c', '{input}']\nstdin = ['{input}']\noutput = '{stem}.o'\n\
         [[compiler.steps]]\nargs = []\nstdin = ['{outputs}']\n",
    );
    let (_, report) = folder.verify("", "fixpoint");
    assert_eq!(report["stages"][1]["size"], wat::parse_str(source).unwrap().len());
    folder.write("src/empty.wat", "").verdict("broken").says("in the call: -c src/empty.wat");
    folder.edit("fixpoint.toml", "{stem}.o", "same.o").run("verify").exits(2).says("both write `same.o`");
}

#[test]
fn a_stage_reaches_nothing_but_its_mounts() {
    let folder = Toy::sound().project();
    fs::write(folder.outside("secret.wat"), Toy::sound().wat()).unwrap();
    folder.link("absolute", folder.outside("secret.wat")).link("up", "..");
    for path in ["../secret.wat", "absolute", "up/secret.wat", folder.outside("secret.wat").to_str().unwrap()]
    {
        folder.write("src/a.wat", Toy::building(path).wat()).verdict("broken").says(NOT_PERMITTED);
    }
}

#[test]
fn only_fresh_mounts_are_writable() {
    let mounts =
        "mounts = [{ guest = '/tmp', writable = true }, { guest = '/usr/include', host = '../include' }]\n";
    let attempts =
        [(3, 1, "broken"), (5, 1, "fixpoint"), (6, 1, "broken"), (6, 0, "fixpoint"), (5, 0, "broken")];
    for (folder_number, create, verdict) in attempts {
        let before =
            format!("(drop (call $open (i32.const {folder_number}) (i32.const 500) (i32.const {create})))");
        let folder = Toy { before: &before, text: "stdio.h", ..Toy::sound() }.project();
        folder.append("fixpoint.toml", mounts).write("../include/stdio.h", "").verdict(verdict);
        assert!(!folder.root.join("stdio.h").exists());
    }
}

#[test]
fn listed_sources_may_be_links_to_anywhere() {
    let folder = Toy::sound().project();
    fs::rename(folder.root.join("src"), folder.outside("elsewhere")).unwrap();
    folder.link("src", folder.outside("elsewhere")).verdict("fixpoint");
    fs::remove_file(folder.root.join("src")).unwrap();
    folder.write("src/other", "").link("src/a.wat", folder.outside("elsewhere/a.wat")).verdict("fixpoint");
    folder.write("../elsewhere/a.wat", Toy::building("../elsewhere/neighbour.wat").wat());
    folder.write("../elsewhere/neighbour.wat", Toy::sound().wat()).verdict("broken").says(NOT_PERMITTED);
}

#[test]
fn a_stage_gets_the_manifests_environment_and_none_of_the_hosts() {
    let before = "(drop (call $environment (i32.const 16) (i32.const 20))) (call $exit (i32.add (i32.const 40) (i32.load (i32.const 16))))";
    let folder = Toy { before, ..Toy::sound() }.project();
    folder.append("fixpoint.toml", "env = { A = '1', B = '2' }\n").verdict("broken").says("status 42");
}

#[test]
fn stage0_may_be_a_host_command_which_is_never_cached() {
    let folder = Toy::sound().project();
    folder.edit("fixpoint.toml", "wasm = \"seed.wat\"", "command = ['cp', 'seed.wat', '{output}']");
    crate::toy::add_corpus(&folder);
    let (ran, report) = folder.verify("", "fixpoint");
    ran.says("not controlled: for stage0's command");
    assert_eq!(report["checks"][3]["table"]["rows"][0][3], "1");
    folder.edit("fixpoint.toml", "[compiler]", "program_command = ['cat', '{input}']\n[compiler]");
    assert_eq!(folder.verify("", "fixpoint").1["checks"][3]["table"]["rows"][0][1], "1");
    folder.write("seed.wat", "").verdict("broken");
    folder
        .edit("fixpoint.toml", "'cp'", "'no-such-program'")
        .run("verify")
        .exits(2)
        .says("cannot start `no-such-program`");
}

#[test]
fn a_runner_is_reported_as_beyond_control() {
    let (_, report) = with_runner("\"$1\" run \"$2\"").verify("", "fixpoint");
    assert!(report["uncontrolled"][0].as_str().unwrap().contains("the clock"));
    let stamped = with_runner("\"$1\" run \"$2\"; echo \"(@custom \\\"pid\\\" \\\"$$\\\")\"");
    stamped.verdict("nondeterministic").says("changes from run to run");
    stamped.run("bootstrap").says("verdict: nondeterministic");
}

#[test]
fn a_runner_is_held_to_the_limits_on_time_and_output() {
    let endless = with_runner("sleep 600; true");
    endless.append("fixpoint.toml", "[limits]\ntimeout = '200ms'\n").verdict("broken").says("timed out");
    let chatty = with_runner("while :; do echo chatter; done");
    chatty.append("fixpoint.toml", "[limits]\noutput = '1KiB'\n").verdict("broken").says("output limit");
}

#[test]
fn sources_that_change_during_a_run_give_no_verdict() {
    with_runner("echo >> src/a.wat; \"$1\" run \"$2\"").run("verify").exits(2).says("the sources changed");
}
