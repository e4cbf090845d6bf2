//! The debugging commands on the healthy compiler, and `reduce` on faulty ones.

use crate::fault::{Fault, add_healthy_seed, healthy};
use crate::support::manual::{blocks, page, replay};
use crate::support::{Folder, Ran};

/// One that is left out of this list is dead code, which the lints refuse.
pub const TESTS: &[(&str, fn())] = &[
    (
        "a_copy_without_a_fault_passes_and_gives_the_tools_nothing",
        a_copy_without_a_fault_passes_and_gives_the_tools_nothing,
    ),
    ("healthy_stages_never_part", healthy_stages_never_part),
    ("a_long_program_is_reduced_to_a_short_corpus_case", a_long_program_is_reduced_to_a_short_corpus_case),
    (
        "a_program_with_an_import_is_reduced_beside_the_original",
        a_program_with_an_import_is_reduced_beside_the_original,
    ),
    ("the_hunts_in_the_manual_give_the_output_shown", the_hunts_in_the_manual_give_the_output_shown),
    (
        "an_edit_in_a_lambda_is_put_down_to_the_function_that_holds_it",
        an_edit_in_a_lambda_is_put_down_to_the_function_that_holds_it,
    ),
    (
        "the_pass_that_spoils_the_ir_is_blamed_and_not_one_that_trips_over_it",
        the_pass_that_spoils_the_ir_is_blamed_and_not_one_that_trips_over_it,
    ),
];

fn a_copy_without_a_fault_passes_and_gives_the_tools_nothing() {
    let copy = healthy();
    add_healthy_seed(&copy);
    copy.run("verify").exits(0);
    copy.run("diff stage2 stage3").exits(0).says("identical");
    copy.run("diff blessed stage2 --json").exits(0).says(r#""kind": "identical""#);
    copy.run("diff stage1 stage2 --on").exits(0).says("agree on the compiler");
    copy.run("bisect").exits(0).says("nothing to bisect");
    copy.run("reduce corpus/run/own.mere").exits(2).says("nothing to reduce");
}

fn healthy_stages_never_part() {
    let copy = healthy();
    copy.run("diff stage1 stage2 --trace").exits(0).says("the traces agree");
    copy.write("refused.mere", "let total = 1 + \"two\";\ntotl");
    copy.run("diff stage1 stage2 --trace --on refused.mere").exits(0).says("the traces agree");
}

/// Two corpus programs of real work, end to end.
fn long_program(copy: &Folder) -> String {
    let [first, second] = ["work_compression", "work_type_inference"].map(|name| {
        let path = format!("corpus/run/core/{name}.mere");
        copy.take(&path).read(&path)
    });
    let (definitions, _result) = first.rsplit_once(";\n").unwrap();
    format!("{definitions};\n{second}")
}

fn a_long_program_is_reduced_to_a_short_corpus_case() {
    let copy = Fault::load("strings_by_identity").seeded();
    let original = long_program(&copy);
    assert!(original.lines().count() >= 300);
    copy.write("long.mere", &original);
    copy.run("reduce long.mere -o long.mere").exits(2).says("would overwrite");
    let case = "corpus/run/reduced/long_reduced.mere";
    copy.run("reduce long.mere --time-limit 1h").exits(0).says(case);
    assert_eq!(copy.read("long.mere"), original);
    assert!(copy.read(case).lines().count() <= 15);

    // The case fails with the fault, and passes without it.
    let healthy = healthy();
    healthy.write("corpus/run/own.mere", copy.read(case));
    healthy.write("corpus/run/own.out", copy.read(&case.replace(".mere", ".out")));
    healthy.run("verify").exits(0);
    copy.run(&format!("bisect {case}")).exits(1).says("fails with stage1");
}

fn a_program_with_an_import_is_reduced_beside_the_original() {
    let copy = Fault::load("escape_lost").seeded();
    copy.write("work/tab.mere", "let tab = \"\\t\";\n");
    copy.write("work/main.mere", "import \"tab.mere\";\nlet unused = 1 + 2;\nprint tab\n");
    copy.run("reduce work/main.mere").exits(0).says("wrote work/main_reduced.mere");
    let reduced = copy.read("work/main_reduced.mere");
    assert!(reduced.contains("import") && !reduced.contains("unused"));
}

/// Counts, lines and addresses change with every edit of the compiler.
fn without_numbers(line: &str) -> String {
    line.trim().replace(|it: char| it.is_ascii_digit() || it == ',', "")
}

fn the_hunts_in_the_manual_give_the_output_shown() {
    let page = page("docs/debugging.md");
    let [first, without_git, diff] = Vec::from_iter(blocks(&page, "console"))[..] else {
        panic!("other sessions")
    };
    let copy = healthy();
    add_healthy_seed(&copy);
    copy.commit("Start");
    Fault::load("strings_by_identity").plant(&copy);
    [first, diff].iter().for_each(|session| replay(session, &copy, without_numbers));
    let copy = Fault::load("folded_remainder").seeded();
    add_healthy_seed(&copy);
    replay(without_git, &copy, without_numbers);
}

/// What `bisect` says of a program that prints 3, with one edit in the compiler.
fn bisected(file: &str, old: &str, new: &str, program: &str) -> Ran {
    let copy = healthy();
    add_healthy_seed(&copy);
    copy.edit(file, old, new).write("p.mere", program).write("p.out", "3\n").run("bisect p.mere")
}

fn an_edit_in_a_lambda_is_put_down_to_the_function_that_holds_it() {
    let program = "let rec last = fn (left: int, seen: int) -> if left == 0 then seen else last (left - 1) 3;
        last 2 0";
    let (old, new) = ("argument != IrVar name", "argument != IrVar name && argument != IrInt 3");
    let ran = bisected("stage1/opt/self_calls.mere", old, new, program);
    ran.exits(1).says("since it was blessed:\n  SelfCalls.varying").says(" (opt/self_calls.mere:");
}

fn the_pass_that_spoils_the_ir_is_blamed_and_not_one_that_trips_over_it() {
    let program = "let rec count = fn (n: int, step: int) -> if n < 2 then step else count (n - 1) step + count (n - 2) step;
        count 3 1";
    let (old, new) = ("deliver (faithful.on_call call results)", "deliver call.arguments");
    let ran = bisected("stage1/opt/base_cases.mere", old, new, program);
    ran.exits(1).says("pass at fault: base-cases").says("decision at fault: ").never_says("simplify");
}
