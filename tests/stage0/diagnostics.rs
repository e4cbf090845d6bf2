//! How a refusal reads, and where the edge of Core Mere lies.

use super::*;

fn refusal(source: &str) -> String {
    compile(source).unwrap_err().to_string()
}

#[test]
fn an_error_shows_its_place_and_line() {
    let expected = "\
error[TYPE]: expected `int`, found `(str * bool) list`
 --> main.mere:2:18
  |
2 | \tlet _ = (\"é\", 1+[(\"a\", true)]);
  | \t                ^^^^^^^^^^^^^";
    let found = refusal("let a = 1;\n\tlet _ = (\"é\", 1+[(\"a\", true)]);\n");
    assert_eq!(found, expected);
}

#[test]
fn a_long_line_is_cut_and_control_characters_are_not_echoed() {
    let found = refusal(&format!("{}nowhere // \x1b[2J{}", "1 + ".repeat(500), "x".repeat(500)));
    assert!(found.contains("main.mere:1:2001") && found.contains("nowhere // ?[2J"), "{found}");
    assert!(found.lines().all(|line| line.len() < 300), "{found}");
}

#[test]
fn what_is_beyond_core_mere_is_named() {
    for (source, name) in [
        ("1.5", "a float"),
        ("2e-3", "a float"),
        ("(1,)", "a tuple of one item"),
        ("fn (x: float) -> x", "the type `float`"),
        ("trait Show 'a { show: 'a -> str };", "`trait`"),
        ("region R { 1 }", "`region`"),
        ("fn (x: &R int) -> x", "a borrow"),
        ("with c = 1 in c", "`with`"),
        ("drop type C = { id: int };", "`drop type`"),
        ("module M { let a = 1; }; open M;", "`open`"),
        ("module M { module N { }; };", "a nested module"),
        ("extern fn getpid: unit -> int;", "`extern`"),
        ("signature c = (a: int);", "`signature`"),
        ("fn x using [y] -> x", "`using`"),
        ("let rec x = 1;", "`let rec` of anything but a `fn`"),
        ("len [1]", "the built-in `len`"),
    ] {
        assert_refused(compile(source), "NOT_CORE", &format!("{name} is not in Core Mere"));
    }
}

#[test]
fn the_extensions_of_the_self_hosted_compiler_are_not_taken() {
    let point = "type P = { x: int };";
    assert_refused(compile(&format!("{point} fn p -> p.x")), "TYPE", "not known here");
    let group = "let rec f = fn n -> (g n).x and g = fn n -> P { x = n };";
    assert_refused(compile(&format!("{point} {group}")), "TYPE", "not known here");
}

#[test]
fn the_runtime_keeps_its_own_names() {
    assert_refused(compile("_flush ()"), "NAME", "unknown name `_flush`");
    assert_refused(compile("__load8 0"), "NAME", "unknown name `__load8`");
    assert_refused(compile("fn (a: int RtArray) -> a"), "NAME", "unknown type `RtArray`");
    assert_refused(compile("(strbuf_new ())._filled"), "NAME", "no field `_filled`");
    assert_eq!(output("let strbuf_push = 1; let _concat = 2; (\"a\" ++ \"b\", [1])"), "(\"ab\", [1])");
}

#[test]
fn declarations_and_patterns_are_checked() {
    for (source, code, text) in [
        ("type t = A | A;", "NAME", "constructor `A` appears twice"),
        ("type P = { x: int, x: int };", "NAME", "field `x` appears twice"),
        ("type t = A of nowhere;", "NAME", "unknown type `nowhere`"),
        ("type t = A of 'a;", "NAME", "`'a` is not a parameter"),
        ("type t = t list;", "NAME", "unknown type `t`"),
        ("type t = u; type u = t;", "NAME", "defined in terms of itself"),
        ("type t = A of u; type 'a u = B of 'a;", "TYPE", "takes 1 argument, not 0"),
        ("fn (x: (int, int) list) -> x", "TYPE", "takes 1 argument, not 2"),
        ("match (1, 2) with (a, 1) | (1, b) -> 0", "TYPE", "must bind the same names"),
        ("type t = A | B; let a = A; type t = B | A; a == A", "TYPE", "two types with the same name"),
        ("type t = Nil | Cons of int; [1]", "TYPE", "payload is a pair"),
        ("9223372036854775808", "SYNTAX", "does not fit"),
        ("\"{1\"", "SYNTAX", "interpolation that does not end"),
        ("\"a\\", "SYNTAX", "does not end on its line"),
    ] {
        assert_refused(compile(source), code, text);
    }
}
