//! A sound compiler is never blamed for its host, for what its program says, or for the proposals that it uses.

use std::fs;

use crate::support::Folder;
use crate::toy::{self, PRINT, Toy, program, with_runner};

#[test]
#[cfg(target_os = "linux")]
fn a_host_that_runs_short_gives_no_verdict() {
    let opens = "(loop (drop (call $open (i32.const 3) (i32.const 100) (i32.const 0))) (br 0))";
    let grows = "(if (i32.lt_s (memory.grow (i32.const 60000)) (i32.const 0)) (then unreachable))";
    for (limit, before, cause) in
        [("-v 4000000", "", "ulimit -v"), ("-d 3500000", grows, "ulimit -d"), ("-n 200", opens, "ulimit -n")]
    {
        let folder = Toy { before, ..Toy::sound() }.project();
        folder.shell(&format!("ulimit {limit}; fixpoint verify -j1")).exits(2).says(cause);
    }
    with_runner("kill -KILL $$").run("verify").exits(2).says("ended from outside");
    with_runner("sh -c 'kill -KILL $$'; exit $?").run("verify").exits(2).says("ended from outside");
    with_runner("./no-such-engine").run("verify").exits(2).says("cannot start").says("no-such-engine");
    with_runner("kill -SEGV $$").verdict("broken").says("SIGSEGV");
}

#[test]
fn a_program_that_handles_the_end_of_its_memory_has_its_own_status() {
    let folder = Toy::sound().project();
    toy::add_corpus(&folder);
    let body = format!("{PRINT} (drop (memory.grow (i32.const 5))) (call $exit (i32.const 3))");
    let source = program("hello\n", &body).replace("\"memory\") 1", "\"memory\") 1 2");
    folder.write("corpus/hello.wat", format!(";; expect-exit: 3\n{source}")).verdict("fixpoint");
}

#[test]
fn a_runners_words_do_not_make_a_refusal_a_crash() {
    let folder = with_runner("if grep unbound >&2; then exit 1; fi; cat src/a.wat");
    folder.append("fixpoint.toml", "[corpus]\nprograms = ['p.x']\nargs = []\nstdin = ['{input}']\n");
    folder
        .write("p.x", "// first-stage: 1\n// expect-error: unbound\nunbound \"stack overflow\"\n")
        .verdict("fixpoint");
}

#[test]
fn a_supported_proposal_runs_and_another_is_refused_by_name() {
    let before = "(drop (i32.atomic.rmw.add (i32.const 64) (i32.const 1)))
        (drop (drop (i64.mul_wide_u (i64.const 2) (i64.const 3))))";
    let folder = Toy { before, ..Toy::sound() }.project();
    folder.append("src/a.wat", "(memory 3 (pagesize 1))").verdict("fixpoint");
    let unsupported = [
        ("(func try catch_all end)", "legacy exceptions"),
        ("(type $f (func)) (type (cont $f))", "stack switching"),
    ];
    for (item, name) in unsupported {
        folder.write("src/a.wat", Toy::sound().wat() + item).run("verify").exits(2).says(name);
    }
}

#[test]
fn making_and_removing_go_through_a_link_into_another_mount() {
    let folder = Folder::new();
    folder.write("../other/old", "").link("out", "../other");
    let calls = [
        ("path_create_directory", "out/new"),
        ("path_unlink_file", "out/old"),
        ("path_remove_directory", "out/new"),
    ];
    for ((name, path), left) in calls.into_iter().zip([2, 1, 0]) {
        let import = format!(
            "(import \"wasi_snapshot_preview1\" \"{name}\" (func $call (param i32 i32 i32) (result i32)))"
        );
        let module =
            import + &program(path, "(call $exit (call $call (i32.const 3) (i32.const 100) (i32.const 7)))");
        folder.write("p.wasm", wat::parse_str(module).unwrap()).run("run --dir ../other p.wasm").exits(0);
        assert_eq!(fs::read_dir(folder.outside("other")).unwrap().count(), left);
    }
}

#[test]
fn v8_follows_links_and_takes_high_addresses() {
    let before = "(if (call $arguments (i32.const 0x80000000) (i32.const 0x80000004)) (then unreachable))";
    let folder = Toy { before, ..Toy::sound() }.project();
    folder.edit("src/a.wat", "\"memory\") 2", "\"memory\") 32769");
    fs::rename(folder.root.join("src/a.wat"), folder.outside("a.wat")).unwrap();
    folder.link("src/a.wat", "../../a.wat").verify("--v8", "fixpoint");
}

#[test]
fn a_node_that_lacks_a_proposal_gives_no_verdict() {
    let folder = Toy::sound().project();
    let ran = folder.append("src/a.wat", "(memory 3 (pagesize 1))").run("verify --v8");
    match ran.status {
        Some(0) => ran.says("builds the same bytes"),
        _ => ran.exits(2).says("cannot compile a valid module").says("custom page sizes"),
    };
}

#[test]
fn on_v8_each_probe_has_the_time_limit_to_itself() {
    let folder = Toy::sound().project();
    let probes =
        "[probes]\nprograms = ['p.wat']\nargs = []\nstdin = ['{input}']\nlimits = { timeout = '1500ms' }\n";
    // The control, whose name is the longest, recurses. The others sleep for 0.3 s.
    let before = "(drop (call $arguments (i32.const 16) (i32.const 20)))
        (if (i32.gt_u (i32.load (i32.const 20)) (i32.const 16)) (then (call $compile_itself)))
        (i64.store (i32.const 280) (i64.const 300000000))
        (drop (call $poll (i32.const 256) (i32.const 320) (i32.const 1) (i32.const 16)))
        (return (call $say (i32.const 1)))";
    let batch = Toy { text: "1", ..Toy::sound() }.wat().replace(
        "(func $compile_itself (local $length i32)",
        &format!("(func $compile_itself (local $length i32) {before}"),
    );
    let list: String = (0..6).map(|number| format!("a/{number} 1\n")).collect();
    folder.write("p.wat", batch).write("p.probes", list + "operand/control overflow\n");
    folder.append("fixpoint.toml", probes).verify("--v8", "fixpoint").0.says("7 probes hold");
}
