//! Modules that are not plain WASI commands: entries, other imports, adapters, and `init` from a seed.

use crate::support::Folder;
use crate::toy::{self, PRINT, Toy};

/// A project whose one corpus program is `program`, run under the corpus's further `keys`.
fn with_program(program: &str, keys: &str) -> Folder {
    let folder = Toy::sound().project();
    toy::add_corpus(&folder);
    folder.append("fixpoint.toml", keys).write("corpus/hello.wat", program);
    folder
}

#[test]
fn the_example_with_its_own_imports_holds_on_both_engines() {
    let folder = Folder::example("imports");
    let (ran, report) = folder.verify("--v8", "fixpoint");
    ran.says("3 of 3 programs").says("builds the same bytes, and 2 probes hold");
    assert_eq!(report["stages"][0]["builder"], report["stages"][1]["builder"]);
    folder.run("diff stage1 stage2 --trace").exits(0);
    folder.run("coverage").exits(0);
    // Neither a build nor a run of the probes may come from the cache once the adapter changes.
    folder.edit("host.wat", "(i32.load8_u (i32.load (i32.const 36)))", "(i32.const 0)").verdict("misbehaves");
    folder.edit("host.wat", "env.put", "env.other").verdict("broken").says("it called `env.put`");
}

#[test]
fn an_entry_may_give_a_status_and_takes_nothing() {
    let folder = with_program(r#"(func (export "go") (result i32) (i32.const 3))"#, "entry = 'go'\n");
    folder.write("corpus/hello.out", "").verdict("misbehaves").says("status 3");
    folder.write("corpus/hello.expect", "expect-exit: 3").verdict("fixpoint");
    folder.write("corpus/hello.wat", r#"(func (export "go") (param i32))"#);
    folder.verdict("misbehaves").says("an entry takes nothing");
}

#[test]
fn an_unknown_import_fails_only_when_it_is_called() {
    let program = |body| format!("(import \"env\" \"odd\" (func $odd)) {}", toy::program("hello\n", body));
    let folder = with_program(&program(PRINT), "");
    folder.verdict("fixpoint");
    folder.write("corpus/hello.wat", program("(call $odd)")).verdict("misbehaves").says("called `env.odd`");
}

#[test]
fn a_guest_and_its_adapter_may_need_each_other() {
    let guest = r#"
        (import "env" "start" (global $start i32))
        (import "env" "calls" (global $calls (mut i32)))
        (import "env" "leave" (tag $leave (param i32)))
        (import "env" "table" (table 1 funcref))
        (import "env" "puts" (func $puts (param i32 i32)))
        (memory 1)
        (data (global.get $start) "hello\n")
        (func $first (call $puts (global.get $start) (i32.const 2)))
        (start $first)
        (func (export "rest") (param i32) (call $puts (i32.const 102) (local.get 0)) (throw $leave (global.get $calls)))"#;
    let adapter = r#"(module
        (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
        (import "guest" "memory" (memory 1))
        (import "guest" "rest" (func $rest (param i32)))
        (export "memory" (memory 0))
        (global (export "env.start") i32 (i32.const 100))
        (global $calls (export "env.calls") (mut i32) (i32.const 0))
        (tag $leave (export "env.leave") (param i32))
        (table (export "env.table") 1 funcref)
        (func (export "env.puts") (param i32 i32)
          (global.set $calls (i32.add (global.get $calls) (i32.const 1)))
          (i32.store (i32.const 0) (local.get 0)) (i32.store (i32.const 4) (local.get 1))
          (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8))))
        (func (export "_start") (result i32)
          (block $left (result i32) (try_table (catch $leave $left) (call $rest (i32.const 4))) (i32.const 9))))"#;
    let folder = with_program(guest, "adapter = 'host.wat'\n");
    folder.write("host.wat", adapter).write("corpus/hello.expect", "expect-exit: 2").verdict("fixpoint");
    folder.edit(
        "corpus/hello.wat",
        "(func $puts (param i32 i32))",
        "(func $puts (param i32 i32) (result i32))",
    );
    folder
        .edit("corpus/hello.wat", "(i32.const 2)))", "(i32.const 2)) drop)")
        .verdict("misbehaves")
        .says("imports `env.puts` as");
    folder
        .write("host.wat", "(module (func (result i32)))")
        .run("verify")
        .exits(2)
        .says("the adapter is an invalid");
}

#[test]
fn wasi_unstable_has_its_own_origins_and_layouts() {
    let program = r#"
        (import "wasi_unstable" "path_open" (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
        (import "wasi_unstable" "fd_seek" (func $seek (param i32 i64 i32 i32) (result i32)))
        (import "wasi_unstable" "fd_filestat_get" (func $stat (param i32 i32) (result i32)))
        (import "wasi_unstable" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
        (memory (export "memory") 1)
        (data (i32.const 0) "data") (data (i32.const 56) "before..") (data (i32.const 120) "after...")
        (data (i32.const 200) "\2a") (data (i32.const 216) "identify\01")
        (func $demand (param i32) (if (i32.eqz (local.get 0)) (then unreachable)))
        (func (export "_start")
          (drop (call $open (i32.const 3) (i32.const 0) (i32.const 0) (i32.const 4) (i32.const 0)
            (i64.const 0x200006) (i64.const 0) (i32.const 0) (i32.const 8)))
          (drop (call $seek (i32.load (i32.const 8)) (i64.const -1) (i32.const 1) (i32.const 16)))
          (call $demand (i64.eq (i64.load (i32.const 16)) (i64.const 4)))
          (drop (call $stat (i32.load (i32.const 8)) (i32.const 64)))
          (call $demand (i64.eq (i64.load (i32.const 88)) (i64.const 5)))
          (call $demand (i32.eq (i32.load8_u (i32.const 56)) (i32.const 98)))
          (call $demand (i32.eq (i32.load8_u (i32.const 120)) (i32.const 97)))
          (call $demand (i32.eqz (call $poll (i32.const 200) (i32.const 320) (i32.const 1) (i32.const 8))))
          (call $demand (i32.eq (i32.load (i32.const 320)) (i32.const 42)))
          (call $demand (i32.eq (i32.load8_u (i32.const 216)) (i32.const 105))))"#;
    with_program(program, "")
        .write("corpus/hello.out", "")
        .write("corpus/hello.files/data", "12345")
        .verdict("fixpoint");
}

#[test]
fn an_adapter_may_use_wasi_unstable_in_its_own_memory() {
    let guest = r#"(import "env" "last" (func $last (result i32))) (memory (export "memory") 1)
        (func (export "_start") (result i32) (call $last))"#;
    let adapter = r#"
        (import "wasi_unstable" "path_open" (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
        (import "wasi_unstable" "fd_seek" (func $seek (param i32 i64 i32 i32) (result i32)))
        (memory 1) (data (i32.const 0) "data")
        (func (export "env.last") (result i32)
          (drop (call $open (i32.const 3) (i32.const 0) (i32.const 0) (i32.const 4) (i32.const 0)
            (i64.const 0x200006) (i64.const 0) (i32.const 0) (i32.const 8)))
          (drop (call $seek (i32.load (i32.const 8)) (i64.const -1) (i32.const 1) (i32.const 16)))
          (i32.load (i32.const 16)))"#;
    let folder = with_program(guest, "adapter = 'host.wat'\n");
    folder.write("host.wat", adapter).write("corpus/hello.files/data", "12345");
    folder.write("corpus/hello.out", "").write("corpus/hello.expect", "expect-exit: 4").verdict("fixpoint");
}

#[test]
fn run_takes_an_entry_and_an_adapter() {
    let folder = Folder::example("imports");
    let compile = "fixpoint run seed.wat --entry main --adapter host.wat < corpus/status.rune > status.wat";
    folder.shell(compile).exits(0);
    folder.run("run status.wat --entry main --adapter host.wat").exits(7);
    folder.run("run seed.wat --entry main").exits(1).says("called `env.put`");
    folder.run("run seed.wat --adapter host.wat").exits(1).says("exports no function `_start`");
    folder.run("run seed.wat --adapter absent.wat").exits(2).says("absent.wat");
}

#[test]
fn init_reads_a_seed_and_writes_an_adapter_that_links() {
    let folder = Folder::new();
    let seed = r#"(module (import "env" "memory" (memory 2)) (import "env" "base" (global i32))
        (import "a \"b\"" "put" (func $put (param i64) (result f32)))
        (func (export "main") (drop (call $put (i64.const 0)))))"#;
    folder
        .write("old/seed.wat", seed)
        .write("src/main.x", "")
        .run("init old/seed.wat")
        .exits(0)
        .says("adapter.wat");
    assert!(folder.read("fixpoint.toml").contains("entry = \"main\"\nadapter = \"adapter.wat\""));
    assert!(folder.read("probes/positions.probes").contains("overflow"));
    folder.run("bootstrap").exits(1).says("unreachable");
    folder.append("old/seed.wat", "(;;) ").edit("old/seed.wat", "memory 2", "memory 1");
    folder.run("bootstrap").exits(2).says("does not have this sha256");
    folder.run("init --seed src/main.x --manifest other.toml").exits(2).says("an empty file");
}
