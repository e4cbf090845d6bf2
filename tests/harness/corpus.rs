//! `misbehaves`: the corpus, the probes and the report of tail calls, with filters and shards.

use std::fs;

use crate::support::Folder;
use crate::toy::{self, PRINT, Toy, program};

#[test]
fn each_expectation_can_fail() {
    let refusal = "(call $say (i32.const 2)) (call $exit (i32.const 3))";
    let cases = [
        (program("hullo\n", PRINT), r#"line 1 of its stdout is "hullo\n", and must be "hello\n""#),
        (program("hello\n", "unreachable"), "trapped"),
        (program("hello\n", refusal), "must exit with status 0, but it exited with status 3"),
        (program("hello\n", PRINT) + "\n;; expect-stderr: oops", "its stderr lacks `oops`"),
        (program("hello\n", PRINT) + "\n;; expect-warning: oops", "the diagnostics lack `oops`"),
        (program("hello\n", PRINT) + "\n;; expect-error: oops", "it must be refused"),
        (program("hello\n", PRINT) + "\n;; expect-eror: oops", "no such directive"),
        (program("hello\n", PRINT) + "\n;; first-stage: 3", "no stage would build it"),
    ];
    let folder = Toy::sound().project();
    toy::add_corpus(&folder);
    folder.verdict("fixpoint");
    for (source, cause) in cases {
        folder.write("corpus/hello.wat", source).verdict("misbehaves").says("corpus/hello.wat: ").says(cause);
    }
}

#[test]
fn a_crash_never_counts_as_a_refusal() {
    for (ending, verdict) in [("(call $exit (i32.const 1))", "fixpoint"), ("unreachable", "misbehaves")] {
        let program = format!("(call $say (i32.const 2)) {ending}");
        let folder = Toy { program: &program, text: "oops", ..Toy::sound() }.project();
        toy::add_corpus(&folder);
        folder.write("corpus/hello.wat", ";; expect-error: oops\n;; first-stage: 1").verdict(verdict);
    }
}

#[test]
fn an_empty_or_unchecked_corpus_is_a_failure() {
    let folder = Toy::sound().project();
    toy::add_corpus(&folder);
    fs::remove_file(folder.root.join("corpus/hello.out")).unwrap();
    folder.verdict("misbehaves").says("nothing is expected of it");
    fs::remove_file(folder.root.join("corpus/hello.wat")).unwrap();
    folder.verdict("misbehaves").says("`corpus/*.wat` matches no file");
    folder.verify("--shard 2/2", "misbehaves");
}

#[test]
fn the_last_two_stages_must_agree_on_bytes_and_diagnostics() {
    for (program, cause) in [
        ("(call $stamp)", "emit different bytes"),
        ("(call $say (i32.const 2))", "give different diagnostics"),
    ] {
        let folder = toy::chain(&["b"], "b");
        toy::add_corpus(&folder);
        folder.write("src/b.wat", Toy { program, text: "hm", ..Toy::building("src/b.wat") }.wat());
        let (ran, report) = folder.verify("", "misbehaves");
        ran.says(cause).says("next: fixpoint diff stage1 stage2 --on corpus/hello.wat");
        let rows = &report["checks"][3]["table"]["rows"];
        assert!(rows[0][4] == rows[1][4] && rows[1][4] != rows[2][4], "{rows}");
    }
}

#[test]
fn a_variant_is_built_by_the_settled_stage_unless_the_case_skips_it() {
    let with_arguments = "(drop (call $arguments (i32.const 16) (i32.const 20)))
        (if (i32.gt_u (i32.load (i32.const 16)) (i32.const 1)) (then unreachable))";
    let folder = Toy { program: with_arguments, ..Toy::sound() }.project();
    toy::add_corpus(&folder);
    folder.append("fixpoint.toml", "variants = { odd = ['--odd'] }\n");
    folder.verdict("misbehaves").says("with stage2 odd, the compiler trapped").never_says("also fails");
    folder.append("corpus/hello.wat", "\n;; skip-variant: odd\n;; first-stage: 1\n");
    let (_, report) = folder.verify("", "fixpoint");
    let skipped: Vec<_> =
        report["checks"][3]["table"]["rows"].as_array().unwrap().iter().map(|row| &row[3]).collect();
    assert_eq!(skipped, ["1", "0", "0", "1"]);
}

#[test]
fn a_lost_tail_position_fails_its_probes_and_names_the_function() {
    let folder = Folder::tiny();
    folder.edit("src/compiler.tiny", "(expression at 0) tail) tail)", "(expression at 0) tail) 0)");
    let (ran, report) = folder.verify("", "misbehaves");
    ran.says(
        "else/self: built by stage1, stage2, it hit a stack overflow (the stack is 64 KiB) in `down-else`",
    );
    ran.says("holds a plain call directly before a return, in `down-else`");
    assert_eq!(
        report["checks"][2]["table"]["rows"][1],
        serde_json::json!(["else", "1/1", "FAIL 0/1", "FAIL 0/1"])
    );
    folder.run("bootstrap").exits(1);
    folder.run("probe else/self").exits(1);
    folder.run("probe then/self").exits(0).says("partial run").says("1 control");
}

#[test]
fn probes_prove_nothing_without_a_control_that_overflows() {
    let folder = Folder::tiny();
    folder.append("fixpoint.toml", "limits = { stack = '64MiB' }\n");
    folder.verdict("misbehaves").says("this control must overflow");
    folder
        .edit("probes/deep.probes", "argument/self overflow", "")
        .verdict("misbehaves")
        .says("it has no control");
    folder.write("probes/deep.probes", "# none\n").verdict("misbehaves").says("lists no probe");
    folder.edit("fixpoint.toml", "probes/*", "none/*").run("bootstrap").exits(1).says("matches no file");
}

#[test]
fn a_probe_must_print_its_result() {
    let folder = Folder::tiny();
    folder.run("probe").exits(0);
    folder.edit("probes/deep.probes", "do/mutual 200000", "do/mutual 7");
    folder.run("probe").exits(1).says(r#"it printed "200000", not "7""#);
}

#[test]
fn a_filtered_run_is_partial_and_an_idle_filter_is_an_error() {
    let folder = Folder::tiny();
    folder.write("corpus/shout.out", "wrong\n");
    let (ran, report) = folder.verify("factorial", "fixpoint");
    ran.says("partial run: only names that hold `factorial`");
    assert_eq!(report["partial"], true);
    folder.verify("--filter shout", "misbehaves");
    folder.run("verify factorial facotrial").exits(2).says("`facotrial` matches no");
    folder.run("verify --shard 3/2").exits(2);
}

#[test]
fn the_shards_together_run_everything_once() {
    let folder = Folder::tiny();
    let passed = |options: &str| {
        let (_, report) = folder.verify(options, "fixpoint");
        assert_eq!(report["partial"], options.contains("shard"));
        [2, 3]
            .iter()
            .flat_map(|check| report["checks"][*check]["passed"].as_array().unwrap().clone())
            .map(|name| name.to_string())
            .collect::<Vec<_>>()
    };
    let (mut whole, mut parts) =
        (passed("--jobs 1"), [passed("--shard 1/2"), passed("--shard 2/2")].concat());
    whole.sort();
    parts.sort();
    assert_eq!((whole.len(), &whole), (7, &parts));
}

#[test]
fn a_reported_tail_call_must_be_in_the_binary() {
    let write_output_and_report = "(call $write (call $open (i32.const 4) (i32.const 600) (i32.const 1)) (i32.const 4096) (local.get $length))
        (call $say (i32.const 1)) (return)";
    let rows = [
        (r"tail\taccepted\tloop\tread", "fixpoint", "1 reported tail call confirmed"),
        (
            r"tail\taccepted\treturn_call\tread",
            "misbehaves",
            "as `return_call` in `read`, and the binary has 0",
        ),
        (r"tail\taccepted\tloop\twrite", "misbehaves", "no branch to a loop"),
        (r"tail\taccepted\tloop\tgone", "misbehaves", "no such function"),
        (r"tail\trejected\t\twrite", "misbehaves", "an empty report proves nothing"),
    ];
    for (row, verdict, cause) in rows {
        let text =
            format!(r#"kind\tdecision\tproof\tfunction\n{row}\n") (data (i32.const 600) "module.wasm"#);
        let compiler = Toy { before: write_output_and_report, text: &text, ..Toy::sound() };
        let folder = compiler.project();
        folder.write("seed.wat", compiler.wat()).edit(
            "fixpoint.toml",
            "args = []",
            "args = ['{output}']\ntail_call_report = ['--report']",
        );
        folder.verdict(verdict).says(cause);
    }
}
