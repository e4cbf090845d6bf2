//! Programs aimed at the back end's own cases: its layouts, thresholds and reuse of locals.

use fixpoint::invocation::{Ending, Limits};
use fixpoint::quantity::Size;

use super::*;

fn within(limits: Limits, source: &str) -> Outcome {
    run(compile(source), Invocation { limits, ..Invocation::default() })
}

#[test]
fn a_table_keeps_the_order_of_arms() {
    let source = "
        type t = A of int | B | C of str | D of int * int | E;
        let f = fn (v, n) -> match (v, n) with
          | (A 1, _) -> 1 | (B, 0) | (C \"x\", _) | (A 2, _) -> 2 | (A x, _) when x > 9 -> 3 | (D (x, 0), _) | (A x, 0) -> x
          | (_, 7) -> 5 | (B, _) | (E, _) when n == 1 -> 6 | (C _, _) -> 7 | _ -> 8;
        let g = fn n -> match n with 0 -> 10 | 1 | 3 -> 11 | 2 when false -> 12 | 2 -> 13 | _ -> 14;
        ([f (A 1) 7, f B 0, f (C \"x\") 0, f (A 2) 0, f (A 10) 0, f (D (40, 0)) 7, f (A 4) 0, f E 7, f B 1, f (C \"\") 1, f (D (1, 1)) 0],
         list_map [0, 1, 2, 3, 4, -1, 4294967296] g)";
    assert_eq!(output(source), "([1, 2, 2, 2, 3, 40, 4, 5, 6, 7, 8], [10, 11, 13, 11, 14, 14, 14])");
}

#[test]
fn a_short_string_is_compared_by_length_and_bytes() {
    let source = r#"
        let f = fn s -> match s with "" -> 0 | "a" -> 1 | "a\0" -> 2 | "abcd" -> 3 | "abcde" -> 4 | "éé" -> 5 | _ -> 6;
        list_map ["", chr 97, "a\0", substring "abcde" 0 4, "abcde", "éé", "abce", "ab"] f"#;
    assert_eq!(output(source), "[0, 1, 2, 3, 4, 5, 6, 6]");
}

#[test]
fn a_payload_taken_from_one_constructor_goes_into_another() {
    let source = "
        type t = A of int * int | B of int * int | C of str | D of str;
        let swap = fn v -> match v with A p -> B p | B p -> A p | C s -> D s | D s -> C s;
        list_map [A (1, 2), B (3, 4), C \"c\", D \"d\"] (swap >> swap >> swap)";
    assert_eq!(output(source), "[B (1, 2), A (3, 4), D \"c\", C \"d\"]");
}

#[test]
fn functions_records_and_closures_wider_than_a_call() {
    let each = |form: &str| (0..40).map(|n| form.replace('#', &n.to_string())).collect::<Vec<_>>();
    let source = format!(
        "type R = {{ {} }};
         let f = fn ({}) -> fn () -> R {{ {} }};
         let r = {{ (id f) {} () | f7 = 100 }};
         {}",
        each("f#: int").join(","),
        each("x#").join(","),
        each("f# = x#").join(","),
        each("#").join(" "),
        each("r.f# * #").join("+"),
    );
    let expected: i32 = (0..40).map(|n| if n == 7 { 700 } else { n * n }).sum();
    assert_eq!(output(&source), expected.to_string());
}

#[test]
fn local_functions_and_values_follow_the_types_around_them() {
    let source = "
        let outer = fn a ->
          let rec both = fn (b, n) -> if n == 0 then (fn () -> show (a, b)) () else again b (n - 1)
          and again = fn (b, n) -> both b n in
          let shown = (fn b -> both b 2, 0) in
          [both 1 1, (fst shown) \"s\", (fst shown) [a]];
        (outer true, outer ())";
    let expected =
        r#"(["(true, 1)", "(true, \"s\")", "(true, [true])"], ["((), 1)", "((), \"s\")", "((), [()])"])"#;
    assert_eq!(output(source), expected);
}

#[test]
fn a_function_is_applied_before_its_next_argument_is_evaluated() {
    let source = "
        let say = fn (text, value) -> { print_no_nl text; value };
        let f = fn a -> say \"f\" (fn b -> say \"g\" (fn c -> a + b + c));
        (id f) (say \"a\" 1) (say \"b\" 2) (say \"c\" 3) + f 1 2 (say \"d\" 3)";
    assert_eq!(output(source), "afbgcfgd12");
}

#[test]
fn division_wraps_and_fails_without_a_trap() {
    let source = "(int_min / -1 == int_min, int_min % -1, -7 / 2, try_or (fn () -> 1 / 0) 8, try_or (fn () -> 1 % 0) 9)";
    assert_eq!(output(source), "(true, 0, -3, 8, 9)");
}

#[test]
fn tail_calls_and_long_lists_take_no_stack() {
    let source = "
        type chain = Nil | Cons of int * chain;
        let rec build = fn (n, rest) -> if n == 0 then rest else (id build) (n - 1) (Cons (n, rest));
        let (a, b) = (build 200000 Nil, build 200000 Nil);
        let m = map_new ();
        { map_set m a 1; (a == b, a < b, map_get m b, str_len (show a), build 2 Nil) }";
    let small = Limits { stack: Size(64 << 10), ..Limits::default() };
    assert_eq!(within(small, source).stdout, b"(true, false, 1, 1488895, [1, 2])\n");
    let control = within(small, "let rec f = fn n -> if n == 0 then 0 else 1 + f (n - 1); f 200000");
    assert!(matches!(control.ending, Ending::StackOverflow(_)));
}

#[test]
fn memory_grows_until_the_host_refuses() {
    let limits = Limits { memory: Some(Size::mib(64)), ..Limits::default() };
    assert_eq!(within(limits, "list_len (1..1000000)").stdout, b"1000000\n");
    for hungry in ["let rec f = fn all -> f (1 :: all); f []", "str_repeat \"ab\" 2147483648"] {
        let outcome = within(limits, &format!("let _ = print \"kept\"; {hungry}"));
        assert_eq!(outcome.stdout, b"kept\n");
        assert!(String::from_utf8_lossy(&outcome.stderr).contains("out of memory"), "{}", outcome.describe());
    }
}

#[test]
fn patterns_and_module_records_behave_as_in_the_self_hosted_compiler() {
    assert_eq!(output("let (f, n) = (fn x -> x, 1) in (f n, f \"a\")"), "(1, \"a\")");
    assert_eq!(output("let (f, n) = (fn x -> show x, 1) in f [n]"), "\"[1]\"");
    assert_eq!(output("match (1, \"b\") with (a, a) -> a"), "\"b\"");
    assert_eq!(output("module M { type P = { x: int }; }; M.P { x = 1 }"), "M.P { x = 1 }");
}
