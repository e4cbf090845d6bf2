//! The hunts and their advice, on compilers that know no language.

use crate::support::{Folder, Ran};

const MANIFEST: &str = r#"format = 1
stage0.wasm = "seed.wat"
[compiler]
sources = ["cc.wat"]
args = ["cc.wat"]
emits = "wat"
runner = ["sh", "mock.sh", "{module}"]
[corpus]
programs = ["tests/*.x"]
args = ["{input}"]
[debug]
check_ir = ["--check"]
list_passes = ["--passes"]
dump_pass = ["--dump", "{pass}"]
skip_pass = ["--skip", "{pass}"]
list_decisions = ["--decisions"]
limit_decisions = ["--limit", "{count}"]
"#;

fn exporting(name: &str) -> String {
    format!(r#"(func (export "{name}"))"#)
}

/// A project for mock.sh whose stages are buggy, and whose one program meets `bugs`.
fn meeting(bugs: &str) -> Folder {
    let folder = Folder::new();
    folder.write("fixpoint.toml", MANIFEST).write("mock.sh", include_str!("mock.sh"));
    folder.write("seed.wat", exporting("SOUND")).write("cc.wat", exporting("BUGGY"));
    folder.write("tests/a.x", bugs).write("tests/a.out", "");
    folder
}

fn says_in_order(ran: &Ran, texts: &[&str]) {
    let all = ran.all();
    texts.iter().fold(&all[..], |rest, text| {
        rest.split_once(text).unwrap_or_else(|| panic!("no `{text}` in its place in:\n{all}")).1
    });
}

#[test]
fn a_decision_is_shown_with_the_code_before_and_after() {
    let folder = meeting("exits\n");
    folder.verdict("misbehaves").says("next: fixpoint bisect tests/a.x");
    let steps = [
        "pass at fault: late",
        "decision at fault: 2 of 2",
        "harmful",
        "under: fn main",
        "+  (call $exit (i32.const 3))",
        "next: the tools can go no further: look in the pass `late`",
    ];
    says_in_order(folder.run("bisect tests/a.x").exits(1), &steps);
}

#[test]
fn bisect_keeps_to_its_failure_among_passes() {
    let steps =
        ["exited with status 3", "pass at fault: late", "the pass early brings another failure", "trapped"];
    says_in_order(meeting("traps\nexits\n").run("bisect").exits(1), &steps);
}

#[test]
fn the_ir_check_speaks_first_for_a_stage_and_for_a_program() {
    let complaint = "with --check, stage1 says: after emit, in main: a value is left over";
    let folder = meeting("invalid\n");
    says_in_order(
        &folder.verdict("misbehaves"),
        &[complaint, "an invalid module", "the invalid code is in main"],
    );
    folder.write("cc.wat", exporting("BUGGY") + "(;\ninvalid\n;)");
    says_in_order(&folder.verdict("broken"), &[complaint, "an invalid module", "next: fixpoint bisect"]);
    folder.run("bisect").exits(1).says(complaint).says("start from what the IR check says");
    folder.edit("fixpoint.toml", "check_ir", "check_irr").run("verify").exits(2).says("line 12 | check_irr");
}

#[test]
fn the_ir_check_leads_past_the_pass_that_only_trips_over_the_fault() {
    for bug in ["spoilt\n", "nameless\n"] {
        let ran = meeting(bug).run("bisect tests/a.x");
        ran.exits(1).says("pass at fault: early").says("says, in the pass `early`").never_says("late");
    }
}

#[test]
fn a_pass_is_not_blamed_for_bringing_out_the_fault_of_another() {
    let with_seed = |bug| {
        let folder = meeting(bug);
        folder.append("fixpoint.toml", "[lock]\nfolder = 'seed'\n");
        folder.write("seed/compiler.wasm", wat::parse_str(exporting("SOUND")).unwrap());
        folder.run("bisect tests/a.x")
    };
    let (later, earlier) = (with_seed("emitted\n"), with_seed("unchecked\n"));
    says_in_order(&later, &["the pass late only brings the failure out", "first pass that differs: emit"]);
    says_in_order(&earlier, &["the failure needs the pass late", "differs after early", "the pass `early`"]);
    for ran in [later, earlier] {
        ran.exits(1).never_says("pass at fault");
    }
}

#[test]
fn an_attempt_that_hangs_is_bounded_by_a_good_one() {
    let folder = meeting("hangs\n");
    folder.append("fixpoint.toml", "[corpus.limits]\ntimeout = '3s'\n");
    let steps = ["the time limit is 3s", "pass at fault: late", "decision at fault: 1 of 2"];
    says_in_order(folder.run("bisect tests/a.x").exits(1), &steps);
}

#[test]
fn the_edit_at_fault_is_found_among_those_since_a_commit_that_passes() {
    let folder = meeting("traps\n");
    let compiler = |exports: [&str; 3]| exports.map(|name| exporting(name) + "\n;; kept\n").concat();
    folder.append("fixpoint.toml", "[lock]\nfolder = 'seed'\n").write("cc.wat", compiler(["a", "b", "c"]));
    folder.run("bless").exits(0);
    folder.commit("Bless");
    folder.write("cc.wat", compiler(["x", "BUGGY", "z"]));
    let steps = [
        "\"Bless\", and fails with only 1 of the 3 edits since:",
        "  cc.wat:3\n    -(func (export \"b\"))\n    +(func (export \"BUGGY\"))\n",
        "next: the tools can go no further: look at the edit at cc.wat:3\n",
    ];
    says_in_order(folder.run("bisect tests/a.x").exits(1), &steps);
    // Once the fault is committed, the search starts from the seed's commit.
    folder.commit("Break it");
    says_in_order(folder.run("bisect tests/a.x").exits(1), &steps);
    assert_eq!(folder.git("status --porcelain"), "");
}

/// A checkout that passes, whose stage0 is `boot.sh`, and whose source has three comments to edit.
fn booted_by(script: &str) -> Folder {
    let folder = meeting("traps\n");
    let command = "stage0.command = ['sh', 'boot.sh', '{output}']";
    folder.edit("fixpoint.toml", "stage0.wasm = \"seed.wat\"", command).write("boot.sh", script);
    let comments = ["one", "two", "three"].map(|word| format!("\n;; {word}\n;; kept")).concat();
    folder.write("cc.wat", exporting("SOUND") + &comments + "\n");
    folder.commit("Sound");
    folder
}

#[test]
fn no_edit_is_blamed_for_a_fault_outside_the_sources() {
    let folder = booted_by("cat cc.wat > \"$1\"");
    folder.write("boot.sh", "sed s/SOUND/BUGGY/ cc.wat > \"$1\"").edit("cc.wat", "two", "harmless");
    folder.run("bisect tests/a.x").exits(1).says("pass at fault: early").never_says("cc.wat:");
}

#[test]
fn half_of_a_sound_change_is_not_blamed_and_each_of_two_faults_is() {
    // `left` and `right` are sound only together.
    let script = "has() { grep -c \"$1\" cc.wat; }
        if [ $(has wrong) = 0 ] && [ $(has left) = $(has right) ]; then cat cc.wat
        else sed s/SOUND/BUGGY/ cc.wat; fi > \"$1\"";
    let folder = booted_by(script);
    folder.edit("cc.wat", "one", "left").edit("cc.wat", "two", "wrong").edit("cc.wat", "three", "right");
    let ran = folder.run("bisect tests/a.x");
    ran.exits(1).says("only 1 of the 3 edits since:\n  cc.wat:4\n");
    folder.edit("cc.wat", "left", "wrong too").edit("cc.wat", "right", "harmless");
    let ran = folder.run("bisect tests/a.x");
    says_in_order(ran.exits(1), &["only 2 of the 3 edits since:", "cc.wat:2\n", "cc.wat:4\n"]);
}

#[test]
fn a_failed_bootstrap_fits_one_screen() {
    let folder = meeting("");
    folder.write("cc.wat", exporting("BUGGY") + "(;\ninvalid\n;)");
    for number in 0..20 {
        folder.write(&format!("tests/{number}.x"), "traps\n").write(&format!("tests/{number}.out"), "");
    }
    let (ran, report) = folder.verify("", "broken");
    assert!(ran.stdout.lines().count() <= 24, "{}", ran.stdout);
    ran.says("(and 19 more)");
    let corpus = report["checks"].as_array().unwrap().iter().find(|check| check["name"] == "corpus").unwrap();
    assert_eq!(corpus["failures"].as_array().unwrap().len(), 20);
}

#[test]
fn a_pass_that_one_side_lacks_is_named() {
    let folder = meeting("");
    folder.write("extra.wat", exporting("EXTRA"));
    for operands in ["seed.wat extra.wat", "extra.wat seed.wat"] {
        let ran = folder.run(&format!("diff {operands} --on tests/a.x"));
        ran.exits(1).says("only extra.wat has: extra").says("first pass that differs: extra");
    }
}

#[test]
fn the_neighbours_of_a_program_stay_plain_files_while_it_is_reduced() {
    let folder = meeting("include\nidle\ntraps\n");
    folder
        .write("tests/header.h", "")
        .write("shared.h", "")
        .write("tests/parts/part.h", "")
        .write("library/part.h", "");
    folder.run("reduce tests/a.x").exits(0).says("next: fixpoint bisect tests/a_reduced.x");
    assert_eq!(folder.read("tests/a_reduced.x"), "traps\n");
    folder.run("bisect tests/a_reduced.x").exits(1).says("pass at fault: early");
}

/// Copies its input, but from stage1 on makes each digit seven an eight.
fn miscompiling() -> Folder {
    let copier = |edit: &str| {
        format!(
            r#"(import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
            (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
            (memory (export "memory") 1)
            (func $copy (export "_start") (loop $more
              (i64.store (i32.const 0) (i64.const 0x100000040))
              (drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 12)))
              (if (i32.load (i32.const 12)) (then {edit}
                (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 12))) (br $more)))))"#
        )
    };
    let edit = "(if (i32.eq (i32.load8_u (i32.const 64)) (i32.const 55)) (then (i32.store8 (i32.const 64) (i32.const 56))))";
    let folder = Folder::new();
    folder.write("seed.wat", copier("")).write("cc.wat", copier(edit)).write("a.out", "").write(
        "fixpoint.toml",
        "format = 1\nstage0.wasm = 'seed.wat'\ncompiler = { sources = ['cc.wat'], args = [], stdin = ['cc.wat'], emits = 'wat' }\n\
         corpus = { programs = ['a.wat'], args = [], stdin = ['{input}'] }",
    );
    folder
}

#[test]
fn bisect_keeps_to_its_failure_among_functions() {
    let function = |name: &str| {
        format!(
            "(func ${name} (if (i32.ne (i32.const 7) (i32.add (i32.const 3) (i32.const 4))) (then unreachable)))"
        )
    };
    let folder = miscompiling();
    folder.write(
        "a.wat",
        function("later")
            + &function("reached")
            + r#"(func (export "_start") (call $reached) (call $later))"#,
    );
    let steps = [
        "function at fault: reached",
        "the function later brings another failure",
        "reached is only where the fault shows",
    ];
    says_in_order(folder.run("bisect a.wat").exits(1), &steps);
}

#[test]
fn both_streams_of_a_failed_program_are_in_every_form_of_the_report() {
    let folder = miscompiling();
    for (status, expected) in [(1, ""), (0, "passed\n")] {
        folder.write("a.out", expected).write("a.wat", format!(
            r#"(import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
            (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
            (memory (export "memory") 1) (data (i32.const 0) "\10\00\00\00\0c\00\00\00\1c\00\00\00\06\00\00\00first\nfailedgrumpy")
            (func (export "_start")
              (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 104)))
              (drop (call $write (i32.const 2) (i32.const 8) (i32.const 1) (i32.const 100)))
              (call $exit (i32.const {status})))"#
        ));
        let mut command = folder.command("verify --json report.json --junit report.xml");
        let ran = crate::support::finish(
            command.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", "summary.md"),
        );
        let (annotations, text): (Vec<&str>, Vec<&str>) =
            ran.stdout.lines().partition(|line| line.starts_with("::error"));
        let files = ["report.json", "report.xml", "summary.md"].map(|name| folder.read(name));
        for form in files.into_iter().chain([annotations.concat(), text.concat()]) {
            assert!(form.contains("  failed") && form.contains("  grumpy"), "{form}");
        }
    }
}
