//! What `//@tail_mod_cons` and `//@stackless` compile to, and what the report says of it.

use fixpoint::invocation::Limits;
use fixpoint::quantity::Size;
use wasmparser::{Validator, WasmFeatures};

use crate::compile::{Decision, code, decisions, module, printed};

const MAP: &str = "//@tail_mod_cons
//@inline never
let rec map = fn (items: int list) ->
  match items with | [] -> [] | [item, ...later] -> item + 1 :: map later;
list_sum (map (1..200000 + list_len (args ())))";

const CYCLE: &str = "//@tail_mod_cons
let rec ping = fn (n: int) -> if n == 0 then [] else n :: pong (n - 1)
//@tail_mod_cons
and pong = fn (n: int) -> if n == 0 then [] else 0 :: ping (n - 1);
list_sum (ping (200000 + list_len (args ())))";

const TREE: &str = "type tree = Leaf | Node of tree * tree;
//@stackless
let rec size = fn (tree: tree) ->
  match tree with | Leaf -> 0 | Node (left, right) -> size left + 1 + size right;
size (list_fold (1..200000) Leaf (\\inner n -> Node (inner, Node (Leaf, Leaf))))";

fn on_small_stacks(source: &str, flags: &[&str]) -> String {
    let limits = Limits { stack: Size::kib(64), ..Limits::default() };
    let flags = [flags, &["--root-stack", "65536"]].concat();
    printed(&module(source, &flags), &[], limits)
}

fn rows(source: &str, kind: &str) -> Vec<Decision> {
    let all = decisions(source, &[]).into_iter();
    all.filter(|row| row.kind == kind && row.place.starts_with("program.mere")).collect()
}

#[test]
fn self_recursion_is_a_loop_without_a_helper() {
    for level in [&[][..], &["-O0"]] {
        let code = code(MAP, level);
        assert_eq!(code.only("map", &["Loop"]).len(), 1);
        let recursive = code.only("map", &["Call map", "ReturnCall"]);
        assert!(recursive.is_empty(), "{recursive:?}");
        assert!(!code.has("map$fill"));
    }
}

#[test]
fn the_loop_form_and_heap_frames_need_no_tail_call_feature() {
    for (source, expected) in [(MAP, "20000300000"), (TREE, "400000")] {
        let features = WasmFeatures::default() - WasmFeatures::TAIL_CALL;
        let built = module(source, &["--tail-calls=none"]);
        let verdict = Validator::new_with_features(features).validate_all(built.bytes());
        assert!(verdict.is_ok(), "{:?}", verdict.err());
        assert_eq!(on_small_stacks(source, &["--tail-calls=none"]), expected);
    }
}

#[test]
fn a_helper_fills_its_hole_by_return_call_even_when_only_required_ones_are_kept() {
    for policy in ["--tail-calls=all", "--tail-calls=required"] {
        let code = code(CYCLE, &[policy, "--no-inline"]);
        let recursive = |name| code.only(name, &["Call p", "ReturnCall p"]);
        assert_eq!(recursive("ping"), ["ReturnCall ping$fill"]);
        assert_eq!(recursive("ping$fill"), ["ReturnCall pong$fill"]);
        assert_eq!(recursive("pong$fill"), ["ReturnCall ping$fill"]);
        assert_eq!(on_small_stacks(CYCLE, &[policy, "--no-inline"]), "10000100000");
    }
}

#[test]
fn a_small_cycle_closes_into_a_loop_inside_its_helper() {
    let code = code(CYCLE, &["--tail-calls=required"]);
    assert_eq!(code.only("ping", &["ReturnCall"]), ["ReturnCall ping$fill"]);
    assert_eq!(code.only("ping$fill", &["Loop"]).len(), 1);
    assert!(!code.has("pong$fill"));
    assert_eq!(on_small_stacks(CYCLE, &[]), "10000100000");
}

#[test]
fn a_large_cycle_keeps_its_return_calls_when_optimised() {
    let program = include_str!("../../corpus/lib/deep_recursion.mere");
    let source = format!("{program}\ndeep \"cycle\" 200000");
    let code = code(&source, &["--tail-calls=required"]);
    let helpers = code.functions.keys().filter(|name| name.ends_with("$fill"));
    let onward = helpers.flat_map(|name| code.calls(name));
    let onward: Vec<_> = onward.filter(|call| call.ends_with("$fill")).collect();
    assert!(onward.len() > 1, "{onward:?}");
    assert!(onward.iter().all(|call| call.starts_with("ReturnCall")));
}

#[test]
fn an_accumulator_allocates_nothing() {
    let source = "//@tail_mod_cons
//@inline never
let rec mixed = fn (n: int) -> if n == 0 then 1 else n + 3 * mixed (n - 1);
mixed (list_len (args ()))";
    let code = code(source, &[]);
    let traffic = code.only("mixed", &["Call", "ReturnCall", "Global", "I32Store"]);
    assert!(traffic.is_empty(), "{traffic:?}");
}

#[test]
fn the_report_names_the_form_and_the_reason() {
    let [looped] = &rows(MAP, "tail_mod_cons")[..] else {
        panic!("one call, one row");
    };
    assert_eq!(looped.place, "program.mere:4:65");
    assert_eq!((&*looped.proof, &*looped.stack), ("loop with a hole", "0"));
    assert!(looped.reason.contains("calls only itself"));

    let cycle = rows(CYCLE, "tail_mod_cons");
    assert_eq!(cycle.len(), 2);
    for row in cycle {
        assert_eq!(row.proof, "destination passing with a hole");
        assert!(row.reason.contains("cycle of 2"));
    }
}

#[test]
fn the_call_that_was_not_chosen_is_reported_with_its_frame() {
    let source = "//@tail_mod_cons
let rec fibonacci = fn (n: int) -> if n < 2 then n else fibonacci (n - 1) +
  //@musttail
  fibonacci (n - 2);
fibonacci 9";
    let rows = rows(source, "tail_mod_cons");
    let seen = rows.iter().map(|row| (&*row.place, row.verdict(), &*row.stack));
    assert_eq!(
        seen.collect::<Vec<_>>(),
        [("program.mere:4:3", "accepted", "0"), ("program.mere:2:57", "TMC_AMBIGUOUS", "frame"),]
    );
}

#[test]
fn a_stackless_function_that_never_allocates_keeps_off_the_root_stack() {
    let code = code(TREE, &[]);
    let traffic = code.only("size$shallow", &["Global", "I32Store"]);
    assert!(traffic.is_empty(), "{traffic:?}");
    assert!(code.calls("size$shallow").contains(&"Call size$shallow"));
    let recursive = code.only("<frames size>", &["Call size", "Call <", "ReturnCall"]);
    assert!(recursive.is_empty(), "{recursive:?}");
}

#[test]
fn a_small_stackless_function_counts_its_room_once_for_two_levels() {
    let never = TREE.replace("//@stackless\n", "//@stackless\n//@inline never\n");
    for (source, flags, calls) in [(TREE, &[][..], 4), (TREE, &["--no-inline"], 2), (&never, &[], 2)] {
        let code = code(source, flags);
        assert_eq!(code.only("size$shallow", &["Call size$shallow"]).len(), calls, "{flags:?}");
        assert_eq!(on_small_stacks(source, flags).trim(), "400000");
    }
}

#[test]
fn each_stackless_call_is_reported_with_its_threshold() {
    let rows = rows(TREE, "stackless");
    assert_eq!(rows.len(), 2);
    for row in rows {
        assert_eq!((row.verdict(), &*row.stack), ("accepted", "bounded"));
        assert!(row.guard.contains(&format!("{} levels", 20480 / row.cost)));
    }
}

#[test]
fn a_function_without_a_pragma_is_left_alone() {
    let map = code(&MAP.replace("//@tail_mod_cons\n", ""), &[]);
    assert!(map.calls("map").contains(&"Call map"));
    let tree = code(&TREE.replace("//@stackless\n", ""), &[]);
    assert!(tree.calls("size").contains(&"Call size"));
    assert!(!tree.has("<frames size>"));
}
