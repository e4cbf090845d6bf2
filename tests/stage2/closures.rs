//! Which closures the flow analysis lets reach an application, and where their bodies then go.

use fixpoint::invocation::Limits;

use crate::compile::{build_with, code, decisions, joined, module, module_of, printed};
use crate::support::built::STAGE2;

/// What `explain` says of each application in the program's own file, by line.
fn reaching(source: &str) -> Vec<String> {
    let rows = decisions(source, &["--no-inline"]).into_iter();
    let mut rows: Vec<_> =
        rows.filter(|row| row.kind == "dispatch" && row.place.starts_with("program")).collect();
    rows.sort_by_key(|row| row.place.split(':').nth(1).unwrap().parse::<usize>().unwrap());
    rows.into_iter().map(|row| row.reason).collect()
}

const NAMED: &str =
    "let a = fn (x: int) -> x + 1; let b = fn (x: int) -> x * 2; let c = fn (x: int) -> x - 3;";

#[test]
fn closures_that_pass_through_the_same_built_in_stay_apart() {
    for (store, fetch) in [
        ("fn items -> list_rev items", "fn held -> match held with | [f, ..._] -> f | [] -> fail \"none\""),
        ("fn items -> let v = vec_new () in { list_iter items (vec_push v); v }", "fn v -> vec_get v 0"),
        ("fn items -> let m = map_new () in { list_iter items (map_set m 0); m }", "fn m -> map_get m 0"),
    ] {
        let source = format!(
            "{NAMED} let store = {store}; let fetch = {fetch};
let one = let f = fetch (store [a, b]) in f 1;
let other = let f = fetch (store [c]) in f 1;
one + other"
        );
        assert_eq!(reaching(&source), ["2 closures can reach it", "only `c` can reach it"], "{store}");
    }
}

#[test]
fn a_function_applies_what_any_call_gives_it_and_merges_nothing_for_its_callers() {
    let source = format!(
        "{NAMED} let twice = fn (f: int -> int) -> let _ = f 0 in f;
let one = let f = twice a in f 1;
let other = let f = twice (if one > 0 then b else c) in f 1;
one + other"
    );
    assert_eq!(
        reaching(&source),
        ["3 closures can reach it", "only `a` can reach it", "2 closures can reach it"]
    );
}

const EVALUATOR: &str =
    "type term = Number of int | Input | Sum of term * term | Product of term * term | Less of term * term;
let rec compile = fn (term: term) ->
  match term with
  | Number n -> (fn (x: int) -> n)
  | Input -> (fn (x: int) -> x)
  | Sum (a, b) -> let (a, b) = (compile a, compile b) in (fn (x: int) -> a x + b x)
  | Product (a, b) -> let (a, b) = (compile a, compile b) in (fn (x: int) -> a x * b x)
  | Less (a, b) -> let (a, b) = (compile a, compile b) in (fn (x: int) -> a x - b x);
compile (Less (Sum (Product (Input, Input), Number 4), Number 1)) 5";

#[test]
fn small_bodies_sit_in_the_switch_unless_inlining_is_off() {
    assert!(!code(EVALUATOR, &[]).has("compile.<fn>"));
    for flags in [&[][..], &["--no-inline"], &["-O0"]] {
        assert_eq!(code(EVALUATOR, flags).has("compile.<fn>"), !flags.is_empty(), "{flags:?}");
        assert_eq!(printed(&module(EVALUATOR, flags), &[], Limits::default()), "28");
    }
}

#[test]
fn an_argument_that_must_be_evaluated_later_makes_no_partial_application() {
    let source = "//@inline never
let next = fn (n: int) -> { print \"next\"; n + 1 };
//@inline never
let combine = fn (f: int -> int -> int, n: int) -> f n (next n);
combine (\\a b -> a + b) 1 + combine (\\a b -> a * b) 2";
    let code = code(source, &[]);
    assert_eq!(code.calls("combine"), ["Call next"]);
}

#[test]
fn a_class_too_large_to_list_takes_every_closure_that_fits() {
    for count in [1000, 1001] {
        let adders = joined(count, |n| format!("(\\x -> x + {n})"), ",\n");
        let source = format!(
            "let apart = list_rev [\\x -> x * 2];
let _ = print (show (list_fold [{adders}] 0 (\\sum f -> f sum)));
list_map apart (\\f -> f 4)"
        );
        let most = if count == 1000 { 1000 } else { 1002 };
        assert_eq!(reaching(&source)[0], format!("{most} closures can reach it"));
        let sum = count * (count - 1) / 2;
        assert_eq!(printed(&module(&source, &[]), &[], Limits::default()), format!("{sum}\n[8]"));
    }
}

#[test]
fn there_may_be_more_kinds_of_closure_than_tags() {
    let unused = joined(66, |_| format!("[{}]", joined(1000, |_| "(\\x -> not x)".into(), ", ")), ",\n");
    let source = format!(
        "let n = list_len (args ());
//@inline never
let count = fn (groups: (bool -> bool) list list) -> list_sum (list_map groups list_len);
let total = count [{unused}];
let text = show n;
let applied = list_rev [(\\a b -> a + b), (\\a b -> a * b + n + str_len text), (\\a -> {{ print text; \\b -> b - a }})];
(total, list_map (list_map applied (\\f -> f 3)) (\\f -> f 5))"
    );
    let module = module_of(&build_with(&STAGE2, &source, &[]));
    assert_eq!(printed(&module, &[], Limits::default()), "0\n(66000, [2, 16, 8])");
}
