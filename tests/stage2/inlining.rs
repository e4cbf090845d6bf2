//! The cost model's verdicts, each held against the code that follows from it.

use crate::compile::{code, decisions};

/// A function of about twice as many steps as it has `terms`, none of which fold.
fn sized(terms: usize) -> String {
    let terms: Vec<String> = (0..terms).map(|term| format!("n * {}", term + 2)).collect();
    format!("let callee = fn (n: int) -> {};", terms.join(" + "))
}

fn program(callee: &str, call: &str) -> String {
    format!(
        "{callee}\n//@inline never\nlet caller = fn (n: int) -> 1 +\n{call};\ncaller (list_len (args ()))"
    )
}

/// What `explain` says of the call, once the module is seen to agree.
fn verdict(callee: &str, call: &str) -> String {
    let source = program(callee, call);
    let decisions = decisions(&source, &[]);
    let decision = decisions
        .iter()
        .find(|row| row.kind == "inline" && row.subject == "callee" && row.function != "callee")
        .unwrap();
    let is_called = code(&source, &[]).has("callee");
    assert_eq!(is_called, decision.verdict() != "accepted", "{source}");
    decision.verdict().to_owned()
}

fn marked(pragma: &str, line: &str) -> String {
    format!("//@{pragma}\n{line}")
}

#[test]
fn the_budget_parts_small_functions_from_large_ones() {
    assert_eq!(verdict(&sized(6), "callee n"), "accepted");
    assert_eq!(verdict(&sized(7), "callee n"), "INLINE_BUDGET");
}

#[test]
fn never_and_always_are_obeyed() {
    assert_eq!(verdict(&marked("inline never", &sized(1)), "callee n"), "NEVER");
    let demanded = marked("inline always", &sized(250));
    assert_eq!(verdict(&demanded, "callee n"), "accepted");
    assert_eq!(verdict(&demanded, &marked("cold", "callee n")), "accepted");
}

#[test]
fn hot_raises_the_budget_and_it_still_has_an_end() {
    let hot_call = marked("hot", "callee n");
    assert_eq!(verdict(&sized(60), &hot_call), "accepted");
    assert_eq!(verdict(&marked("hot", &sized(60)), "callee n"), "accepted");
    assert_eq!(verdict(&sized(61), &hot_call), "INLINE_BUDGET");
}

#[test]
fn cold_lowers_the_budget_and_a_call_overrules_its_function() {
    let cold_function = marked("cold", &sized(3));
    assert_eq!(verdict(&sized(3), &marked("cold", "callee n")), "INLINE_BUDGET");
    assert_eq!(verdict(&cold_function, "callee n"), "INLINE_BUDGET");
    assert_eq!(verdict(&cold_function, &marked("hot", "callee n")), "accepted");
}

#[test]
fn recursion_output_and_externs_are_declined() {
    let recursive = "let rec callee = fn (n: int) -> if n == 0 then 0 else 1 + callee (n - 1);";
    let printing = "let callee = fn (n: int) -> { print \"called\"; n };";
    let foreign = "extern fn host: int -> int;\nlet callee = fn (n: int) -> host n;";
    assert_eq!(verdict(recursive, "callee n"), "INLINE_RECURSIVE");
    assert_eq!(verdict(printing, "callee n"), "EFFECT");
    assert_eq!(verdict(&marked("inline always", printing), "callee n"), "accepted");
    assert_eq!(verdict(foreign, &marked("hot", "callee n")), "VOLATILE");
}

#[test]
fn constants_known_constructors_and_known_closures_fold_away() {
    let helpers = "
let apply = fn action -> fn value -> action value;
let or_zero = fn option -> match option with | Some value -> value | None -> 0;
let unused = fn (n: int) -> (n, [n]);";
    let call = "(let _ = unused n in or_zero (Some (apply (\\x -> x + n - n * 1 + 0) 0)) * 0 + 6 * 7)";
    let code = code(&program(helpers, call), &[]);
    let left = code.only("caller", &["Call", "ReturnCall", "If", "Global"]);
    assert!(left.is_empty(), "{left:?}");
    assert!(code.body("caller").contains(&"I64Const { value: 42 }".to_owned()));
}

#[test]
fn a_higher_order_function_is_specialised_to_a_known_function() {
    let iterate = "let rec iterate = fn (action: int -> int, n: int) ->
  if n == 0 then 0 else action n + iterate action (n - 1);";
    let source = program(iterate, "iterate (\\x -> x * n) n");
    let specialised = code(&source, &[]);
    assert_eq!(specialised.calls("iterate"), ["Call iterate"]);
    assert_eq!(specialised.only("iterate", &["I64Mul"]).len(), 1);
    assert!(specialised.only("caller", &["Global"]).is_empty());
    let general = code(&source, &["--no-inline"]);
    assert!(general.only("iterate", &["I64Mul"]).is_empty());
}
