//! Which loops are unrolled, into what, and the reason given for the others.

use fixpoint::invocation::Limits;

use crate::compile::{Decision, code, decisions, module, printed};

fn squares(pragma: &str) -> String {
    format!(
        "{pragma}
//@inline never
let rec squares = fn (i: int, n: int, sum: int) -> if i >= n then sum else squares (i + 1) n (sum + i * i);
squares 0 (10 + list_len (args ())) 0"
    )
}

fn multiplications(pragma: &str, flags: &[&str]) -> usize {
    let code = code(&squares(pragma), flags);
    code.only("squares", &["I64Mul"]).len()
}

fn only_row(source: &str) -> Decision {
    let mut rows = decisions(source, &[]);
    rows.retain(|row| row.kind == "unroll" && row.place.starts_with("program.mere"));
    assert_eq!(rows.len(), 1, "{rows:?}");
    rows.remove(0)
}

#[test]
fn the_body_is_copied_by_the_factor_and_once_for_the_remainder() {
    for factor in [2, 3, 8] {
        let pragma = format!("//@unroll {factor}");
        assert_eq!(multiplications(&pragma, &[]), factor + 1);
        assert_eq!(only_row(&squares(&pragma)).factor, factor);
        let built = module(&squares(&pragma), &[]);
        assert_eq!(printed(&built, &[], Limits::default()), "285");
    }
}

#[test]
fn the_copies_have_no_tests_between_them() {
    let tests = |pragma| {
        let code = code(&squares(pragma), &[]);
        code.only("squares", &["If", "BrIf"]).len()
    };
    assert!(tests("//@unroll 2") > 0);
    assert_eq!(tests("//@unroll 2"), tests("//@unroll 16"));
}

#[test]
fn a_tight_loop_is_unrolled_unasked_unless_something_forbids_it() {
    assert_eq!(multiplications("", &[]), 5);
    assert_eq!(multiplications("//@unroll never", &[]), 1);
    assert_eq!(multiplications("//@unroll 1", &[]), 1);
    for flags in [&["-O0"][..], &["--skip", "unroll"], &["--max-decisions", "0"]] {
        assert_eq!(multiplications("", flags), 1, "{flags:?}");
    }
}

#[test]
fn each_declined_loop_has_its_code() {
    let looping = |round: &str| {
        format!(
            "extern fn tick: int -> int;
//@inline never
let rec go = fn (n: int, sum: int) -> if n <= 0 then sum else {round};
go (list_len (args ())) 0"
        )
    };
    let long = format!("go (n - 1) (sum{})", " * n + 1".repeat(10));
    for (round, code) in [
        ("go (n / 2) (sum + 1)", "UNROLL_BOUNDS"),
        (&long, "UNROLL_BUDGET"),
        ("{ print_int n; go (n - 1) sum }", "EFFECT"),
        ("go (n - 1) (tick sum)", "VOLATILE"),
    ] {
        assert_eq!(only_row(&looping(round)).verdict(), code);
    }
    assert_eq!(only_row(&squares("//@unroll never")).verdict(), "NEVER");
}
