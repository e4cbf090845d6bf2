//! `compare`: its verdict, its figures and its budgets.

use serde_json::{Value, json};

use crate::support::Folder;
use crate::tiny::{self, COMPILER, FACTORIAL, LOCK, entry, growth};

fn ranking<'a>(report: &'a Value, figure: &str, by: &str) -> &'a Value {
    let all = report["rankings"].as_array().unwrap();
    all.iter().find(|ranking| ranking["figure"] == figure && ranking["by"] == by).unwrap()
}

#[test]
fn a_refactoring_changes_the_compiler_and_nothing_that_it_emits() {
    let folder = tiny::repository();
    let (ran, report) = folder.refactor("idle").report("compare HEAD --expect-same");
    assert!(ran.exits(0).stdout.starts_with("nothing emitted changed in 3 programs\n"), "{}", ran.stdout);
    assert!(growth(entry(&report["totals"], "figure", "compiler_size")) > 0);
    assert_eq!(ranking(&report, "compiler_size", "function")["losses"][0]["name"], "idle");
    let program = entry(&report["programs"], "name", FACTORIAL);
    assert_eq!((&program["code_changed"], growth(&program["run_fuel"])), (&json!(false), 0));
}

#[test]
fn slower_code_is_counted_exactly_and_traced_to_its_functions_and_instructions() {
    let folder = tiny::repository();
    folder
        .write("corpus/count.out", "")
        .write("corpus/count.tiny", "(def down (n) (if n (down (- n 1)) n))\n(def main () (down 1000))");
    let (ran, report) = folder.slow_down().report("compare main");
    ran.exits(0).says("3 programs changed, of 4").says("added i32.const i32.add");
    // Two more instructions for each number: the 1 in each of a thousand rounds, and the 1000.
    assert_eq!(growth(&entry(&report["programs"], "name", "corpus/count.tiny")["run_fuel"]), 2002);
    assert_eq!(growth(entry(&ranking(&report, "run_fuel", "function")["losses"], "name", "down")), 2000);
    let losses = &ranking(&report, "run_fuel", "program")["losses"];
    assert_eq!([&losses[0]["name"], &losses[1]["name"]], [FACTORIAL, "corpus/count.tiny"], "by percentage");
    assert!(ranking(&report, "compile_fuel", "function")["losses"][0]["name"].is_string());
    assert_eq!(report["instructions"][0]["example"]["head"], json!(["i32.const 0", "i32.add"]));
    assert_eq!(report["times"], json!([]));
    assert_eq!(folder.report("compare main").1, report);
    assert_eq!(folder.report("compare main --no-cache --jobs 1").1, report);
    folder.run("compare main --expect-same").exits(1).says("no change was expected");
}

#[test]
fn a_program_that_rolls_dice_has_figures_that_repeat() {
    let folder = tiny::folder();
    let import = r#"(import "proc_exit" " (param i32)")"#;
    folder.edit(
        COMPILER,
        import,
        &format!(r#"{import} (import "random_get" " (param i32 i32) (result i32)")"#),
    );
    let dice = "(def down (n) (if n (down (- n 1)) n))
        (def main () (do (random_get 65536 2) (put-number (load 65536)) (down (load 65536))))";
    folder.write("corpus/dice.tiny", dice).commit("Start");
    let (ran, report) = folder.slow_down().report("compare HEAD --no-cache");
    ran.exits(0);
    assert_eq!(folder.report("compare HEAD --no-cache").1, report);
}

#[test]
fn a_change_of_behaviour_fails_and_leads_to_the_program() {
    let folder = tiny::repository();
    let ran = folder.miscompile().run("compare HEAD");
    ran.exits(1).says("behaviour changed in 1 program").says(r#"- "9! = 362880\n""#).says(r#"+ "9! = 46\n""#);
    let next = ran.stdout.lines().last().unwrap().strip_prefix("next: fixpoint ").unwrap();
    folder.run(next).exits(1).says("i32.mul");
    folder.commit("Miscompile");
    folder.git("checkout start -- .");
    folder.run("compare start main").exits(1).says("behaviour changed");
    folder.run("compare start").exits(0).says("nothing emitted changed");
}

#[test]
fn a_diagnostic_is_emitted_too_and_one_that_is_expected_is_behaviour() {
    let folder = tiny::repository();
    folder.edit(COMPILER, r#"(put-to 2 "\n")"#, r#"(put-to 2 "!\n")"#);
    folder.run("compare HEAD").exits(0).says("1 program changed").says("Only the diagnostics changed");
    folder.run("compare HEAD --expect-same").exits(1);
    folder.edit(COMPILER, "error: ", "fault: ").run("compare HEAD").exits(1).says("the diagnostics lack");
}

#[test]
fn a_program_that_one_side_builds_is_listed_and_fails_only_if_it_is_lost() {
    let folder = tiny::repository();
    folder.teach("and").write("corpus/new.tiny", "(def main () (and 1 2))").write("corpus/new.out", "");
    let (ran, report) = folder.report("compare HEAD");
    ran.exits(0).says("only the head builds 1 program").says("corpus/new.tiny");
    let program = entry(&report["programs"], "name", "corpus/new.tiny");
    assert!(program["size"]["base"].is_null() && program["size"]["head"].is_u64());
    folder.commit("Teach");
    folder.git(&format!("checkout start -- {COMPILER}"));
    folder.run("compare HEAD").exits(1).says("only the base builds 1 program");
    folder.run("compare start").exits(0).says("neither side builds 1 program");
}

#[test]
fn each_budget_holds_its_own_figure() {
    let folder = tiny::repository();
    let manifest = folder.slow_down().read("fixpoint.toml");
    let within = |budgets: &str| folder.write("fixpoint.toml", format!("{manifest}[budgets]\n{budgets}"));
    let (_, report) = within("compile_memory = '0%'\nrun_fuel = '50%'").report("compare HEAD");
    assert_eq!(report["holds"], true);
    for key in ["compiler_size", "compile_fuel", "program_size", "run_fuel"] {
        within(&format!("{key} = '0.1%'"))
            .run("compare HEAD")
            .exits(1)
            .says(&format!("over budget: {key}\n"));
    }
    let grown = growth(entry(&report["totals"], "figure", "program_size"));
    within(&format!("program_size = {grown}")).run("compare HEAD").exits(0);
    within(&format!("program_size = '{}B'", grown - 1)).run("compare HEAD").exits(1);
    within("run_fuel = 'much'").run("compare HEAD").exits(2).says("run_fuel = 'much'").says("not a growth");
    within("speed = '1%'").run("compare HEAD").exits(2).says("speed").says("`run_fuel`");
}

#[test]
fn the_blessed_compiler_is_a_side_that_needs_no_repository() {
    let folder = tiny::folder();
    folder.append("fixpoint.toml", LOCK).run("compare blessed").exits(2).says("no blessed compiler");
    folder.run("bless").exits(0);
    folder.slow_down().run("compare blessed").exits(0).says("2 programs changed");
    folder.run("compare HEAD").exits(2).says("not a git repository");
}

#[test]
fn a_base_with_no_manifest_takes_todays_and_the_tools_that_it_names() {
    let folder = tiny::folder();
    folder.write(".gitignore", "fixpoint.toml\nseed.wat\n").commit("Start");
    let ran = folder.slow_down().run("compare HEAD");
    ran.exits(0).says("2 programs changed").says("HEAD has no fixpoint.toml, seed.wat, and uses today's");
}

#[test]
fn a_base_whose_files_have_moved_is_called_in_the_heads_way() {
    let folder = tiny::repository();
    folder.git("mv src/library.tiny src/prelude.tiny");
    folder.write("fixpoint.toml", folder.read("fixpoint.toml").replace("library", "prelude"));
    folder
        .run("compare HEAD --expect-same")
        .exits(0)
        .says("with the head's src/prelude.tiny")
        .says("3 programs; not compared: the change to 1 library file\n");
}

#[test]
fn what_cannot_be_compared_is_never_a_pass() {
    let folder = tiny::repository();
    folder.run("compare nowhere").exits(2).says("no commit `nowhere`");
    folder.run("compare -- --all").exits(2).says("no commit `--all`");
    folder.break_syntax().run("compare HEAD").exits(1).says("the working tree cannot be built");
    folder.commit("Break");
    folder.mend_syntax().run("compare HEAD").exits(2).says("HEAD cannot be built");
    folder.edit("fixpoint.toml", "corpus/*", "gone/*").run("compare start").exits(2).says("matches no file");
}

#[test]
fn programs_that_no_longer_end_are_a_change_of_behaviour() {
    let folder = tiny::repository();
    folder.edit("fixpoint.toml", "[probes]", "limits = { timeout = '1s' }\n[probes]");
    folder.write("corpus/spin.tiny", "(def spin () (if (= (* 1 1) 1) 0 (spin))) (def main () (spin))");
    folder.miscompile().run("compare HEAD").exits(1).says("it timed out");
}

#[test]
fn a_base_that_hung_is_remembered_as_that() {
    let mut folder = tiny::folder();
    folder.cache = folder.outside("cache");
    let (sound, hanging) = ("(read-all source)", "(read-all source) (spin source)");
    let spin = "(def spin (at) (if (at? at 126) (spin at) (if (peek at) (spin (+ at 1)) 0)))\n";
    folder.append(COMPILER, spin).edit(COMPILER, sound, hanging);
    folder.append("fixpoint.toml", "[limits]\ntimeout = '2s'\n").append(FACTORIAL, "; ~\n").commit("Start");
    let (ran, report) = folder.edit(COMPILER, hanging, sound).report("compare HEAD");
    ran.exits(0).says("only the head builds 1 program").says("the base timed out");
    assert_eq!(folder.report("compare HEAD").1, report);
    folder.edit(FACTORIAL, "~", "").run("compare HEAD --expect-same").exits(0);
}

/// Tiny, with its programs "run" by a script that counts to their size.
fn with_runner() -> Folder {
    let folder = tiny::folder();
    folder.write("run.sh", "i=$(wc -c < \"$1\"); while [ $i -gt 0 ]; do i=$((i - 1)); done");
    folder
        .edit("fixpoint.toml", "[probes]", "runner = ['sh', 'run.sh', '{module}']\n[probes]")
        .commit("Start");
    folder
}

#[test]
fn without_fuel_there_is_cpu_time_and_its_spread() {
    let folder = with_runner();
    assert_eq!(folder.refactor("idle").report("compare HEAD").1["times"], json!([]));
    let (ran, report) =
        folder.slow_down().append("fixpoint.toml", "[budgets]\nrun_fuel = 0").report("compare HEAD");
    ran.exits(0).says("the spread").says("no figure to hold to the budget: run_fuel");
    assert!(entry(&report["programs"], "name", FACTORIAL)["run_fuel"]["head"].is_null());
    let seconds = ["least", "median", "most"].map(|key| report["times"][0]["head"][key].as_f64().unwrap());
    assert!(seconds[0] > 0.0 && seconds.is_sorted(), "{seconds:?}");
}

/// A compiler that copies its input. If it has an environment, it adds a function.
fn copier() -> Folder {
    let folder = Folder::new();
    let compiler = r#"
        (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
        (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
        (import "wasi_snapshot_preview1" "environ_sizes_get" (func $env (param i32 i32) (result i32)))
        (memory (export "memory") 1)
        (data (i32.const 0) "\00\01\00\00\00\10\00\00\20\00\00\00\06") (data (i32.const 32) "(func)")
        (func (export "_start")
          (drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 4)))
          (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 16)))
          (drop (call $env (i32.const 16) (i32.const 20)))
          (if (i32.load (i32.const 16))
            (then (drop (call $write (i32.const 1) (i32.const 8) (i32.const 1) (i32.const 16))))))"#;
    let manifest = "format = 1\n[stage0]\nwasm = 'cc.wat'\n\
        [corpus]\nprograms = ['a.wat']\nargs = []\nstdin = ['{input}']\n\
        [compiler]\nsources = ['cc.wat']\nargs = []\nstdin = ['{sources}']\nemits = 'wat'\n";
    folder.write("cc.wat", compiler).write("fixpoint.toml", manifest);
    folder.write("a.wat", r#"(memory (export "memory") 1) (func (export "_start"))"#).commit("Start");
    folder
}

#[test]
fn each_side_has_its_own_environment_and_an_invalid_module_is_emitted_too() {
    let folder = copier();
    folder.append("fixpoint.toml", "env = { MORE = '1' }\n");
    folder.run("compare HEAD --expect-same").exits(1).says("1 program changed");
    folder.write("a.wat", "(func (result i32))").commit("Invalid");
    folder.edit("cc.wat", r#""(func)""#, r#""(;ab;)""#);
    folder.run("compare HEAD").exits(0).says("1 program changed").says("neither side builds 1 program");
}

#[test]
fn each_side_builds_the_compiler_with_its_own_flags() {
    let folder = copier();
    let counting = folder.read("cc.wat").replace("environ_sizes_get", "args_sizes_get");
    let more = "(if (i32.gt_u (i32.load (i32.const 16)) (i32.const 1))";
    folder.write("cc.wat", counting.replace("(if (i32.load (i32.const 16))", more)).commit("Take flags");
    folder.append("fixpoint.toml", "flags = ['-O']\n");
    folder.run("compare HEAD --expect-same").exits(1).says("the code emitted for the compiler did");
}

#[test]
fn what_a_program_prints_before_its_stack_is_full_is_behaviour() {
    let folder = tiny::repository();
    folder.git("rm corpus/factorial.tiny");
    let program = "(def deep (n) (+ 1 (deep n))) (def main () (do (put-number (* 2 3)) (deep 0)))";
    folder.write("corpus/deep.tiny", program).slow_down().run("compare HEAD").exits(0);
    folder.miscompile().run("compare HEAD").exits(1).says("behaviour changed in 1 program");
}

#[test]
fn advice_is_given_only_if_it_works() {
    let folder = tiny::folder();
    folder.append("fixpoint.toml", LOCK).teach("and").run("bless").exits(0);
    folder
        .edit("fixpoint.toml", "corpus/*", "-*")
        .write("-it's.tiny", folder.read(FACTORIAL))
        .commit("Start");
    let ran = folder.miscompile().run("compare HEAD");
    let next = ran.exits(1).stdout.lines().last().unwrap().strip_prefix("next: fixpoint ").unwrap();
    folder.run(next).exits(1).says("i32.mul");
    let (ran, report) = folder.rely_on("and").report("compare HEAD");
    ran.exits(1).says("its blessed compiler began");
    assert!(report["next"].is_null());
}
