//! The debugging commands on the healthy compiler, and `reduce` on faulty ones.

use crate::fault::{Copy, Fault};

const NOTHING: [&str; 0] = [];

#[test]
fn a_copy_without_a_fault_passes_and_gives_the_tools_nothing() {
    let copy = Copy::healthy();
    copy.add_healthy_seed();
    copy.fixpoint("verify").expect(0, &NOTHING);
    copy.fixpoint("diff stage2 stage3").expect(0, &["identical"]);
    copy.fixpoint("diff blessed stage2 --json").expect(0, &[r#""kind": "identical""#]);
    copy.fixpoint("diff stage1 stage2 --on").expect(0, &["agree on the compiler"]);
    copy.fixpoint("bisect").expect(0, &["nothing to bisect"]);
    copy.fixpoint("reduce corpus/run/own.mere").expect(2, &["nothing to reduce"]);
}

#[test]
fn healthy_stages_never_part() {
    let copy = Copy::healthy();
    copy.fixpoint("diff stage1 stage2 --trace").expect(0, &["the traces agree"]);
    copy.write("refused.mere", "let total = 1 + \"two\";\ntotl");
    copy.fixpoint("diff stage1 stage2 --trace --on refused.mere").expect(0, &["the traces agree"]);
}

/// Two corpus programs of real work, end to end.
fn long_program(copy: &Copy) -> String {
    let [first, second] = ["work_compression", "work_type_inference"].map(|name| {
        copy.take(&format!("corpus/run/core/{name}.mere"));
        copy.read(&format!("corpus/run/core/{name}.mere"))
    });
    let (definitions, _result) = first.rsplit_once(";\n").unwrap();
    format!("{definitions};\n{second}")
}

#[test]
fn a_long_program_is_reduced_to_a_short_corpus_case() {
    let copy = Copy::with(&Fault::load("strings_by_identity"));
    let original = long_program(&copy);
    assert!(original.lines().count() >= 300);
    copy.write("long.mere", &original);
    copy.fixpoint("reduce long.mere -o long.mere").expect(2, &["would overwrite"]);
    let case = "corpus/run/reduced/long_reduced.mere";
    copy.fixpoint("reduce long.mere --time-limit 1h").expect(0, &[case]);
    assert_eq!(copy.read("long.mere"), original);
    assert!(copy.read(case).lines().count() <= 15);

    // The case fails with the fault, and passes without it.
    let healthy = Copy::healthy();
    healthy.write("corpus/run/own.mere", copy.read(case));
    healthy.write("corpus/run/own.out", copy.read(&case.replace(".mere", ".out")));
    healthy.fixpoint("verify").expect(0, &NOTHING);
    copy.fixpoint(&format!("bisect {case}")).expect(1, &["fails with stage1"]);
}

#[test]
fn a_program_with_an_import_is_reduced_beside_the_original() {
    let copy = Copy::with(&Fault::load("escape_lost"));
    copy.write("work/tab.mere", "let tab = \"\\t\";\n");
    copy.write("work/main.mere", "import \"tab.mere\";\nlet unused = 1 + 2;\nprint tab\n");
    copy.fixpoint("reduce work/main.mere").expect(0, &["wrote work/main_reduced.mere"]);
    let reduced = copy.read("work/main_reduced.mere");
    assert!(reduced.contains("import") && !reduced.contains("unused"));
}

#[test]
fn the_hunt_in_the_manual_gives_the_output_shown() {
    let copy = Copy::with(&Fault::load("strings_by_identity"));
    copy.add_healthy_seed();
    copy.take("docs/debugging.md");
    let page = copy.read("docs/debugging.md");
    let session = page.split("```console").nth(1).unwrap().split("```").next().unwrap();
    // Counts, lines and addresses change with every edit of the compiler.
    let without_numbers = |line: &str| line.trim().replace(|it: char| it.is_ascii_digit() || it == ',', "");
    for step in session.split("\n$ fixpoint ").skip(1) {
        let (command, shown) = step.split_once('\n').unwrap();
        let ran = copy.fixpoint(command);
        let mut printed = ran.text.lines().map(without_numbers);
        for line in shown.lines().filter(|line| *line != "...") {
            assert!(printed.any(|it| it == without_numbers(line)), "`{command}` does not print `{line}`");
        }
    }
}
