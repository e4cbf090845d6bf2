//! A module that passes its time limit is stopped wherever it stands, and no other run notices.

use std::thread;
use std::time::Duration;

use fixpoint::artifact::Artifact;
use fixpoint::invocation::{Effort, Ending, Invocation, Limits, Outcome};
use fixpoint::quantity::{Size, Time};
use fixpoint::{Cache, Engine};

use crate::toy::{PRINT, program};

const IMPORTS: &str = r#"
    (import "wasi_snapshot_preview1" "clock_time_get" (func $clock (param i32 i64 i32) (result i32)))
    (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
    (import "wasi_snapshot_preview1" "sched_yield" (func $yield (result i32)))"#;

/// Functions that never end, each by way of other instructions.
const ENDLESS: [&str; 11] = [
    "(func $endless (loop (br 0)))",
    "(func $endless (drop (call $tree (i32.const 60))))
     (func $tree (param i32) (result i32)
       (if (result i32) (i32.eqz (local.get 0)) (then (i32.const 1))
         (else (i32.add (call $tree (i32.sub (local.get 0) (i32.const 1))) (call $tree (i32.sub (local.get 0) (i32.const 1)))))))",
    // `$few` moves its frame to make room for arguments, over what `$dirties` has left on the stack.
    "(func $endless (loop (call $dirties (i64.const 1)) (call $few (i64.const 0)) (br 0)))
     (func $dirties (param i64) (call $more (local.get 0) (local.get 0) (local.get 0) (local.get 0) (local.get 0)
       (local.get 0) (local.get 0) (local.get 0) (local.get 0) (local.get 0) (local.get 0) (local.get 0)))
     (func $few (param i64) (return_call $many (local.get 0) (local.get 0) (local.get 0) (local.get 0) (local.get 0)
       (local.get 0) (local.get 0) (local.get 0) (local.get 0) (local.get 0)))
     (func $many (param i64 i64 i64 i64 i64 i64 i64 i64 i64 i64))
     (func $more (param i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64))",
    "(func $endless (return_call $again)) (func $again (return_call $endless))",
    "(table funcref (elem $endless)) (func $endless (return_call_indirect (i32.const 0)))",
    "(func $endless (loop (drop (call $yield)) (br 0)))",
    "(func $endless (loop (drop (memory.grow (i32.const 70000))) (br 0)))",
    "(tag $thrown) (func $throws (throw $thrown))
     (func $endless (loop (block (try_table (catch_all 0) (call $throws))) (br 0)))",
    "(func $endless (loop (block (try_table (catch_all 0) (loop (br 0)))) (br 0)))",
    "(func $endless (loop (drop (call $clock (i32.const 1) (i64.const 0) (i32.const 280))) (br 0)))",
    "(func $endless (loop (memory.fill (i32.const 4096) (i32.const 1) (i32.load (i32.const 2048))) (br 0)))",
];

fn run(engine: &Engine, source: &str, effort: Effort, timeout: Duration) -> Outcome {
    run_within(engine, source, effort, Some(Time(timeout)))
}

fn run_within(engine: &Engine, source: &str, effort: Effort, timeout: Option<Time>) -> Outcome {
    let limits = Limits { timeout, output: Some(Size::mib(1)), ..Limits::default() };
    let module = Artifact::new(wat::parse_str(format!("{IMPORTS} {source}")).unwrap());
    engine.run(&module, Invocation { limits, effort, ..Invocation::default() }).unwrap()
}

#[test]
fn any_loop_is_stopped_at_any_moment_with_its_stack_and_its_output() {
    let engine = &Engine::new(Cache::temporary().unwrap());
    let stop_often = |(seed, endless): (usize, &&str)| {
        let mut rng = fastrand::Rng::with_seed(seed as u64);
        let source =
            program("kept", "(call $endless)") + endless + &format!("(func (export \"_flush\") {PRINT})");
        for effort in [Effort::Quick, Effort::Full].repeat(20) {
            let timeout = Duration::from_micros(rng.u64(1..3000));
            let outcome = run(engine, &source, effort, timeout);
            assert_eq!(outcome.ending, Ending::TimedOut(Time(timeout)), "{endless}");
            assert_eq!(outcome.stdout, b"kept", "{endless}");
            let from_the_start: Vec<&str> = outcome.backtrace.iter().rev().map(String::as_str).collect();
            let is_whole = matches!(from_the_start[..], ["main"] | ["main", "endless" | "again", ..]);
            assert!(is_whole, "{from_the_start:?} in {endless}");
        }
    };
    thread::scope(|scope| {
        ENDLESS.iter().enumerate().for_each(|each| drop(scope.spawn(move || stop_often(each))))
    });
}

#[test]
fn a_start_function_and_a_flush_are_stopped_too() {
    let engine = Engine::new(Cache::temporary().unwrap());
    let timeout = Duration::from_millis(20);
    let at_start = program("", "") + ENDLESS[0] + "(start $endless)";
    assert_eq!(run(&engine, &at_start, Effort::Quick, timeout).ending, Ending::TimedOut(Time(timeout)));
    let flush = "(func (export \"_flush\") (call $say (i32.const 2)) (call $endless))";
    let outcome =
        run(&engine, &(program("x", "(call $endless)") + ENDLESS[0] + flush), Effort::Quick, timeout);
    assert_eq!(outcome.ending, Ending::TimedOut(Time(timeout)));
    assert!(!outcome.backtrace.is_empty());
    assert!(!outcome.stderr_times.is_empty(), "its thread came back");
}

#[test]
fn a_flush_that_loops_or_sleeps_is_stopped_and_leaves_a_trap_a_trap() {
    let engine = &Engine::new(Cache::temporary().unwrap());
    let sleeps = |nanoseconds: u64| {
        format!(
            "(func $endless (i64.store (i32.const 280) (i64.const {nanoseconds}))
               (loop (drop (call $poll (i32.const 256) (i32.const 320) (i32.const 1) (i32.const 16))) (br 0)))"
        )
    };
    let check = |endless: &str, timeout: Option<Time>| {
        let flush = "(func (export \"_flush\") (call $say (i32.const 2)) (call $endless))";
        let outcome =
            run_within(engine, &(program("x", "unreachable") + endless + flush), Effort::Quick, timeout);
        assert!(matches!(outcome.ending, Ending::Trapped(_)), "{endless}");
        assert_eq!(outcome.backtrace, ["main"]);
        assert!(!outcome.stderr_times.is_empty(), "its thread came back from {endless}");
    };
    // Where a thread cannot be diverted, code with no time limit has no way to be stopped.
    let hour = Some(Time(Duration::from_secs(3600)));
    let limits =
        if cfg!(all(target_os = "linux", target_arch = "x86_64")) { vec![hour, None] } else { vec![hour] };
    let ways = [ENDLESS[0].to_owned(), sleeps(1_000_000), sleeps(u64::MAX / 2)];
    thread::scope(|scope| {
        for endless in &ways {
            for &timeout in &limits {
                scope.spawn(move || check(endless, timeout));
            }
        }
    });
}

#[test]
fn a_trap_that_comes_after_the_limit_is_a_timeout() {
    let (engine, timeout) = (Engine::new(Cache::temporary().unwrap()), Duration::from_millis(1));
    let long_fill = "(drop (memory.grow (i32.const 4096))) (memory.fill (i32.const 0) (i32.const 1) (i32.const 0x10000000))";
    let outcome = run(&engine, &program("", &format!("{long_fill} unreachable")), Effort::Quick, timeout);
    assert_eq!(outcome.ending, Ending::TimedOut(Time(timeout)));
}

#[test]
fn one_run_of_a_module_is_stopped_and_another_goes_on() {
    let engine = Engine::new(Cache::temporary().unwrap());
    let counts = "(local i32) (loop (br_if 0 (i32.ne (local.tee 0 (i32.add (local.get 0) (i32.const 1))) (i32.const 200000000))))";
    let source = program("done", &format!("(call $count) {PRINT}")) + &format!("(func $count {counts})");
    thread::scope(|scope| {
        let patient = scope.spawn(|| run(&engine, &source, Effort::Quick, Duration::from_secs(3600)));
        for _ in 0..10 {
            let hasty = run(&engine, &source, Effort::Quick, Duration::from_millis(1));
            assert!(matches!(hasty.ending, Ending::TimedOut(_)));
        }
        assert_eq!(patient.join().unwrap().stdout, b"done");
    });
}
