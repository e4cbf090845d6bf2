//! Comparing the calls of two modules that no Mere compiler made.

use fixpoint::artifact::Artifact;
use fixpoint::hunt::{Trace, trace};
use fixpoint::invocation::Invocation;

use super::assemble;
use crate::support::built::ENGINE;

/// `count` calls `check` on each number down from its argument, and `check` picks `even` or `odd`.
const PROGRAM: &str = r#"(module (memory (export "memory") 1)
  (func $even) (func $odd)
  (func $check (param i32)
    (if (i32.and (local.get 0) (i32.const 1)) (then (call $odd)) (else (call $even))))
  (func $count (param i32)
    (br_if 0 (i32.eqz (local.get 0)))
    (call $check (local.get 0))
    (return_call $count (i32.sub (local.get 0) (i32.const 1))))
  (func $main (export "_start") (call $count (i32.const 200000))))"#;

fn trace_edited(edits: &[(&str, &str)], untraced: &[&str]) -> anyhow::Result<Trace> {
    let edited = edits.iter().fold(PROGRAM.to_owned(), |text, (from, to)| {
        assert!(text.contains(from));
        text.replace(from, to)
    });
    let [old, new] = [PROGRAM, &edited].map(|text| Artifact::new(assemble(text)));
    let run = |module: &Artifact, exchange| {
        ENGINE.run(module, Invocation { exchange: Some(exchange), ..Invocation::default() })
    };
    let untraced: Vec<_> = untraced.iter().map(|text| glob::Pattern::new(text).unwrap()).collect();
    trace([("old", &old), ("new", &new)], &untraced, &run)
}

const WRONG_AT_1000: (&str, &str) =
    ("(i32.const 1)) (then", "(i32.const 1)) (i32.eq (local.get 0) (i32.const 1000)) (i32.or) (then");

#[test]
fn loops_helpers_and_copies_do_not_part_the_traces() {
    let as_loop = [
        ("(br_if 0 ", "(loop (br_if 1 "),
        (
            "(return_call $count (i32.sub (local.get 0) (i32.const 1)))",
            "(local.set 0 (i32.sub (local.get 0) (i32.const 1))) (br 0))",
        ),
        ("(call $odd)", "(call $helper)"),
        ("(func $even)", "(func $even) (func $even$2) (func $helper (return_call $odd))"),
        ("(call $even)", "(call $even$2)"),
    ];
    let trace = trace_edited(&as_loop, &[]).unwrap();
    assert!(trace.next.is_none(), "{trace}");
    assert_eq!((trace.common_calls, trace.functions), (400_002, 5));
}

#[test]
fn the_first_wrong_call_is_found_far_into_a_run() {
    let trace = trace_edited(&[WRONG_AT_1000], &[]).unwrap();
    assert_eq!(trace.common_calls, 2 + 2 * 199_000 + 1);
    assert_eq!(trace.suspects[0].name, "check");
    assert_eq!(trace.next.as_ref().unwrap()[1].backtrace, ["check", "count", "main"]);
    let text = trace.to_string();
    assert!(text.contains("old calls check -> even") && text.contains("new calls check -> odd"), "{text}");
}

#[test]
fn untraced_functions_are_left_out() {
    assert!(trace_edited(&[WRONG_AT_1000], &["ev*", "odd"]).unwrap().next.is_none());
}

#[test]
fn a_trap_or_an_endless_run_parts_the_traces() {
    let trapped = trace_edited(&[("(func $odd)", "(func $odd unreachable)")], &[]).unwrap();
    assert_eq!((trapped.common_calls, trapped.suspects[0].name.as_str()), (6, "odd"));
    assert!(trapped.to_string().contains("then new trapped"));
    let endless = trace_edited(&[("(br_if 0 (i32.eqz (local.get 0)))", "")], &[]).unwrap();
    assert_eq!(endless.common_calls, 400_002);
    assert!(endless.to_string().contains("then old exited with status 0"));
}

#[test]
fn a_start_function_is_traced_too() {
    let trace = trace_edited(&[("(func $odd)", "(func $odd unreachable) (start $odd)")], &[]).unwrap();
    assert!(trace.to_string().contains("then new calls (the start) -> odd"), "{trace}");
}

#[test]
fn modules_without_common_names_cannot_be_traced() {
    let error = trace_edited(&[("$", "$other_")], &[]).unwrap_err();
    assert!(error.to_string().contains("no function name in common"));
}
