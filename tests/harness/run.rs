//! `fixpoint run` on plain WASI commands: statuses, limits and the profile.

use crate::support::{Folder, Ran};
use crate::toy::{PRINT, program};

fn run(source: &str, options: &str) -> Ran {
    Folder::new().write("p.wasm", wat::parse_str(source).unwrap()).run(&format!("run p.wasm {options}"))
}

#[test]
fn the_programs_own_status_is_passed_on() {
    for (given, seen) in [(0, 0), (7, 7), (126, 126), (255, 255), (256, 1)] {
        run(&program("hi\n", &format!("{PRINT} (call $exit (i32.const {given}))")), "")
            .exits(seen)
            .prints("hi\n");
    }
}

#[test]
fn each_limit_has_its_own_message() {
    let grow = "(loop (br_if 0 (i32.ge_s (memory.grow (i32.const 1)) (i32.const 0)))) unreachable";
    let limits = [
        ("(call $main)", "--stack 64KiB", "stack overflow (the stack is 64 KiB)"),
        ("(return_call $main)", "--timeout 100ms", "timed out (the time limit is 100ms)"),
        ("(return_call $main)", "--fuel 1000", "out of fuel (the limit is 1000)"),
        (grow, "--memory 1MiB", "out of memory (the limit is 1 MiB)"),
        ("(drop (memory.grow (i32.const 65536))) unreachable", "", "out of memory (the limit is 4 GiB)"),
    ];
    for (body, options, message) in limits {
        run(&program("", body), options).exits(1).says(message);
    }
}

#[test]
fn a_program_that_sleeps_still_times_out() {
    let sleeps = r#"(import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
        (memory (export "memory") 1)
        (func (export "_start")
          (i64.store (i32.const 24) (i64.const 600_000_000_000))
          (drop (call $poll (i32.const 0) (i32.const 100) (i32.const 1) (i32.const 200))))"#;
    run(sleeps, "--timeout 100ms").exits(1).says("timed out");
}

#[test]
fn buffered_output_is_recovered_after_any_stop() {
    let flush = format!("(func (export \"_flush\") {PRINT})");
    for (body, options) in
        [("unreachable", ""), ("(loop (br 0))", "--timeout 50ms"), ("(loop (br 0))", "--fuel 99")]
    {
        run(&(program("kept\n", body) + &flush), options).exits(1).prints("kept\n");
    }
    run(&(program("twice\n", "") + &flush), "").exits(0).prints("");
}

#[test]
fn a_flush_waits_for_a_slow_reader() {
    let flush = format!(
        "(func (export \"_flush\") (local i32)
           (loop {PRINT} (br_if 0 (i32.ne (local.tee 0 (i32.add (local.get 0) (i32.const 1))) (i32.const 1000)))))"
    );
    let folder = Folder::new();
    folder.write("p.wat", program(&"x".repeat(200), "unreachable") + &flush);
    folder.shell("fixpoint run p.wat | (sleep 3; wc -c)").says("200000");
}

#[test]
fn a_flush_that_is_stuck_past_the_limit_leaves_a_trap_a_trap() {
    let flush = "(memory $shared 1 1 shared)
        (func (export \"_flush\") (drop (memory.atomic.wait32 $shared (i32.const 0) (i32.const 0) (i64.const -1))))";
    run(&(program("", "unreachable") + flush), "--timeout 2s")
        .exits(1)
        .says("trapped")
        .never_says("timed out");
}

#[test]
fn a_backtrace_of_a_failure_is_shown_on_request() {
    let fails = program("", "(call $inner)") + "(func $inner (call $exit (i32.const 1)))";
    run(&fails, "").exits(1).never_says("inner");
    run(&fails, "--backtrace").exits(1).says("innermost first:\n  inner\n  main");
}

#[test]
fn what_cannot_run_says_why() {
    run("(import \"env\" \"sine\" (func)) (func (export \"_start\") (call 0))", "")
        .exits(1)
        .says("called `env.sine`");
    let folder = Folder::new();
    folder.write("p.wasm", "not wasm").run("run p.wasm").exits(1).says("an invalid module");
    folder.run("run gone.wasm").exits(2).says("cannot read gone.wasm");
    folder.run("run p.wasm --dir gone").exits(2).says("cannot open gone");
    folder.run("run p.wasm --stack 0").exits(2);
    folder.run("run p.wasm --stack 900GiB").exits(2).says("above the limit");
}

#[test]
fn the_profile_names_the_function_that_took_the_time() {
    let folder = Folder::new();
    let busy = "(func $busy (local i32)
        (loop (br_if 0 (i32.ne (local.tee 0 (i32.add (local.get 0) (i32.const 1))) (i32.const 200_000_000)))))";
    folder.write("p.wasm", wat::parse_str(program("", "(call $busy)") + busy).unwrap());
    let ran = folder.run("run --profile p.wasm");
    assert!(ran.stderr.lines().nth(1).unwrap().starts_with("busy "), "{}", ran.stderr);
    let profile: serde_json::Value = serde_json::from_str(&folder.read("profile.json")).unwrap();
    assert!(profile.to_string().contains("busy"));
}

#[test]
fn a_run_that_times_out_has_a_profile_too() {
    let folder = Folder::new();
    folder.write("p.wat", program("", "(call $busy)") + "(func $busy (loop (br 0)))");
    // A busy host may use the time up before the loop begins, so it gets longer and longer.
    let mut runs = ["300ms", "3s", "30s"]
        .iter()
        .map(|time| folder.run(&format!("run --profile p.wat --timeout {time}")));
    let ran =
        runs.find(|ran| ran.stderr.lines().nth(1).is_some_and(|line| line.starts_with("busy "))).unwrap();
    ran.exits(1).says("timed out");
    let profile: serde_json::Value = serde_json::from_str(&folder.read("profile.json")).unwrap();
    assert!(profile.to_string().contains("busy"));
}

#[test]
fn a_profile_of_deep_recursion_names_the_function_and_leaves_the_result_alone() {
    let deep = "(func $deep (param $left i32) (result i32) (local $rounds i32)
        (if (local.get $left)
          (then (return (i32.add (call $deep (i32.sub (local.get $left) (i32.const 1))) (i32.const 1)))))
        (loop (br_if 0 (i32.lt_u (local.tee $rounds (i32.add (local.get $rounds) (i32.const 1))) (i32.const 200_000_000))))
        (i32.const 0))";
    let body = "(call $exit (i32.div_u (call $deep (i32.const 400_000)) (i32.const 20_000)))";
    run(&(program("", body) + deep), "--profile").exits(20).says("\ndeep ");
}

#[test]
fn the_case_of_an_extension_does_not_matter() {
    let folder = Folder::new();
    folder
        .write("P.WAT", program("hi\n", PRINT))
        .write("Q.Wasm", wat::parse_str(program("hi\n", PRINT)).unwrap());
    for name in ["P.WAT", "Q.Wasm"] {
        folder.run(&format!("run {name}")).exits(0).prints("hi\n");
    }
    folder.run("diff P.WAT Q.Wasm").exits(0);
}
