//! The verdicts about the stages themselves, each with the cause that it must name.

use crate::toy::{self, Toy};

#[test]
fn a_compiler_that_builds_itself_is_a_fixpoint_in_twenty_runs() {
    let folder = Toy::sound().project();
    for run in 0..20 {
        let (ran, report) = folder.verify(if run % 2 == 0 { "" } else { "--no-cache" }, "fixpoint");
        ran.says("not configured: the manifest has no [corpus]");
        let stages = &report["stages"];
        assert_eq!(stages[1]["sha256"], stages[2]["sha256"]);
        assert_eq!(stages[2]["built_by"], "stage2");
        assert_eq!(stages[2]["builder"], format!("sha256:{}", stages[1]["sha256"].as_str().unwrap()));
        assert_eq!(report["not_configured"], serde_json::json!(["corpus", "probes", "lock"]));
    }
}

#[test]
fn each_way_of_not_giving_a_module_is_broken() {
    let faults = [
        ("(call $say (i32.const 2)) unreachable", "last words\n"),
        ("unreachable", "compile_itself\n"),
        ("(call $exit (i32.const 200))", "exited with status 200"),
        ("(call $exit (i32.const 0))", "wrote an empty file, though it exited with status 0"),
        ("(local.set $length (i32.const 900))", "wrote invalid WAT"),
        ("(call $main)", "stack overflow (the stack is 8 KiB)"),
        (
            "(loop (br_if 0 (i32.ge_s (memory.grow (i32.const 9)) (i32.const 0)))) unreachable",
            "out of memory (the limit is 4 MiB)",
        ),
        ("(loop (call $write (i32.const 1) (i32.const 0) (i32.const 9999)) (br 0))", "output limit of 1 MiB"),
    ];
    for (before, cause) in faults {
        let folder = Toy { before, text: "last words", ..Toy::sound() }.project();
        folder.append("fixpoint.toml", "[limits]\nstack = '8KiB'\nmemory = '4MiB'\noutput = '1MiB'\n");
        folder.verdict("broken").says("stage2: its builder, stage1, ").says(cause);
    }
}

#[test]
fn an_endless_stage_times_out_in_a_named_function() {
    let folder = Toy { before: "(loop (br 0))", ..Toy::sound() }.project();
    folder.append("fixpoint.toml", "[limits]\ntimeout = '1s'\n");
    folder.verdict("broken").says("timed out (the time limit is 1s)").says("compile_itself\n");
}

#[test]
fn equal_files_that_are_not_compilers_are_broken() {
    let whole = wat::parse_str(Toy::sound().wat()).unwrap();
    let outputs: [(&[u8], &str); 5] = [
        (b"", "an empty file"),
        (b"(module)", "lacks `emits = \"wat\"`"),
        (b"\0asm\x01\0\0\0", "an empty module"),
        (b"hello", "an invalid module"),
        (&whole[..whole.len() / 2], "an invalid module: unexpected end"),
    ];
    for (output, cause) in outputs {
        let folder = Toy::sound().project();
        folder.edit("fixpoint.toml", "emits = \"wat\"", "").write("src/a.wat", output);
        folder.verdict("broken").says("stage1: its builder, stage0, wrote ").says(cause);
    }
}

#[test]
fn an_output_file_that_was_never_written_is_broken() {
    let folder = Toy::sound().project();
    folder.edit("fixpoint.toml", "args = []", "args = ['{output}']");
    folder.verdict("broken").says("wrote nothing, though it exited with status 0");
}

#[test]
fn a_stage_that_cannot_start_is_broken() {
    let folder = Toy::sound().project();
    folder.write("src/a.wat", "(import \"env\" \"draw\" (global i32)) (func (export \"_start\"))");
    folder.verdict("broken").says("it imports `env.draw`");
    folder.write("src/a.wat", "(func)").verdict("broken").says("exports no function `_start`");
}

#[test]
fn each_hidden_input_is_named_alone() {
    let dependences = [
        ("(call $clock (i32.const 0) (i64.const 0) (i32.const 1024))", "the clock"),
        ("(call $stat (i32.const 3) (i32.const 1024))", "file times and on inode numbers"),
        ("(call $random (i32.const 1024) (i32.const 4))", "randomness"),
        ("(call $environment (i32.const 1024) (i32.const 1028))", "the environment"),
        (
            "(call $list (i32.const 3) (i32.const 1024) (i32.const 256) (i64.const 0) (i32.const 8))",
            "directory order and on inode numbers",
        ),
    ];
    for (call, cause) in dependences {
        let after = format!("(drop {call}) (call $stamp)");
        let folder = Toy { after: &after, ..Toy::sound() }.project();
        folder.write("seed.wat", Toy { after: &after, ..Toy::sound() }.wat());
        let (_, report) = folder.verify("", "nondeterministic");
        assert_eq!(report["cause"], format!("stage0: its output depends on {cause}"));
    }
}

#[test]
fn reading_the_clock_without_using_it_is_no_alarm() {
    let before = "(drop (call $clock (i32.const 0) (i64.const 0) (i32.const 1024)))";
    Toy { before, ..Toy::sound() }.project().verdict("fixpoint");
}

#[test]
fn an_ignored_section_may_differ() {
    let after = "(drop (call $random (i32.const 1024) (i32.const 4))) (call $stamp)";
    let folder = Toy { after, ..Toy::sound() }.project();
    folder.append("fixpoint.toml", "ignore_sections = ['other']\n").verdict("nondeterministic");
    folder.edit("fixpoint.toml", "other", "stamp").verdict("fixpoint");
}

#[test]
fn stages_that_alternate_are_a_cycle() {
    let folder = toy::chain(&["b"], "a");
    let (ran, report) = folder.verify("", "cycle");
    ran.says("stage1 comes back as stage3: a cycle of 2").says("next: fixpoint diff stage2 stage3");
    let kept = std::path::Path::new(report["kept"].as_str().unwrap());
    assert!(kept.join("stage3.wasm").is_file());
    folder.run("bootstrap").exits(1).says("verdict: cycle");
    toy::chain(&["b", "c", "d"], "b").verdict("cycle").says("a cycle of 3");
}

#[test]
fn stages_that_settle_too_late_are_late_unless_the_manifest_allows_it() {
    let folder = toy::chain(&["b", "c"], "c");
    folder.verdict("late").says("the stages settle at stage3, not stage2").says("data");
    folder
        .append("fixpoint.toml", "settle_by = 3\n")
        .verdict("fixpoint")
        .says("stage3 and stage4 have the same");
}

#[test]
fn stages_that_never_repeat_diverge_up_to_the_last_one_allowed() {
    let folder = toy::chain(&["b", "c", "d", "e", "f"], "f");
    let (_, report) = folder.verify("", "diverges");
    assert_eq!(report["stages"].as_array().unwrap().len(), 6);
    folder.append("fixpoint.toml", "last_stage = 7\n").verdict("late");
}

#[test]
fn the_out_dir_holds_this_runs_stages_and_no_others() {
    let folder = Toy::sound().project();
    folder.write("out/stage4.wasm", "from an earlier run").run("bootstrap --out-dir out").exits(0);
    let module = wat::parse_str(Toy::sound().wat()).unwrap();
    assert_eq!(std::fs::read(folder.root.join("out/stage3.wasm")).unwrap(), module);
    assert!(!folder.root.join("out/stage4.wasm").exists());
}
