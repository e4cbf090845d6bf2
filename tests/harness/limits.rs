//! Limits bind every way of writing and of waiting, and no wait lasts longer than was asked.

use crate::toy::{Toy, with_runner};

const NEW_FILE: &str = "(call $open (i32.const 4) (i32.const 500) (i32.const 1))";

/// Waits on the monotonic clock for, or with `flags` 1 until, the time at address 280.
fn wait(flags: u8) -> String {
    format!(
        "(i32.store (i32.const 272) (i32.const 1)) (i32.store (i32.const 296) (i32.const {flags}))
         (drop (call $poll (i32.const 256) (i32.const 320) (i32.const 1) (i32.const 16)))"
    )
}

#[test]
fn every_way_of_filling_a_disk_meets_the_limit_on_output() {
    let write_at = |offset| {
        format!(
            "(drop (call $write_at {NEW_FILE} (i32.const 0) (i32.const 1) (i64.const {offset}) (i32.const 8)))"
        )
    };
    let ways = [
        format!("(loop {} (br 0))", write_at(0u64)),
        write_at(1 << 30),
        write_at(1 << 62),
        format!("(drop (call $resize {NEW_FILE} (i64.const 1000000)))"),
    ];
    for before in &ways {
        let folder = Toy { before, text: "big", ..Toy::sound() }.project();
        folder.append("fixpoint.toml", "[limits]\noutput = '64KiB'\n").verdict("broken").says("output limit");
    }
    let folder = with_runner("head -c 100000 /dev/zero >\"$3/big\"; cat src/a.wat");
    folder.edit("fixpoint.toml", "args = []", "args = ['{scratch}']");
    folder.append("fixpoint.toml", "[limits]\noutput = '64KiB'\n").verdict("broken").says("output limit");
}

#[test]
fn a_wait_until_a_time_on_the_stages_own_clock_ends_and_moves_that_clock() {
    let before = format!(
        "(drop (call $clock (i32.const 1) (i64.const 0) (i32.const 280)))
         (i64.store (i32.const 280) (i64.add (i64.load (i32.const 280)) (i64.const 20000000))) {}
         (drop (call $clock (i32.const 1) (i64.const 0) (i32.const 24)))
         (if (i64.lt_u (i64.load (i32.const 24)) (i64.load (i32.const 280))) (then unreachable))",
        wait(1)
    );
    Toy { before: &before, ..Toy::sound() }.project().verdict("fixpoint");
}

#[test]
fn every_way_of_waiting_meets_the_limit_on_time() {
    let for_ever = "(i64.store (i32.const 280) (i64.const -1))";
    let atomically = "(drop (memory.atomic.wait32 (i32.const 64) (i32.const 0) (i64.const -1)))";
    let check = |before: &str| {
        let folder = Toy { before, ..Toy::sound() }.project();
        folder.edit("src/a.wat", "\"memory\") 2", "\"memory\") 2 2 shared");
        folder.append("fixpoint.toml", "[limits]\ntimeout = '2s'\n");
        folder.verdict("broken").says("its builder, stage1, timed out");
    };
    std::thread::scope(|scope| {
        for before in
            [format!("{for_ever} {}", wait(0)), format!("{for_ever} {}", wait(1)), atomically.into()]
        {
            scope.spawn(move || check(&before));
        }
    });
}

#[test]
fn a_shared_memory_meets_the_limit_on_memory() {
    let before =
        "(if (i32.lt_s (memory.grow (i32.const 100)) (i32.const 0)) (then (call $exit (i32.const 7))))";
    let folder = Toy { before, ..Toy::sound() }.project();
    folder.edit("src/a.wat", "\"memory\") 2", "\"memory\") 2 200 shared").verdict("fixpoint");
    folder.append("fixpoint.toml", "[limits]\nmemory = '1MiB'\n").verdict("broken").says("status 7");
}
