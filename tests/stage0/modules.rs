//! What is in a module, and what is not.

use super::*;

fn text_of(source: &str) -> String {
    wasmprinter::print_bytes(compile(source).unwrap()).unwrap()
}

fn function_names(source: &str) -> Vec<String> {
    let module = compile(source).unwrap();
    let mut names = Vec::new();
    for payload in wasmparser::Parser::new(0).parse_all(&module) {
        if let wasmparser::Payload::CustomSection(section) = payload.unwrap()
            && let wasmparser::KnownCustom::Name(mut subsections) = section.as_known()
            && let Some(Ok(wasmparser::Name::Function(functions))) = subsections.next()
        {
            names.extend(functions.into_iter().map(|naming| naming.unwrap().name.to_owned()));
        }
    }
    names
}

#[test]
fn functions_have_their_source_names() {
    let source = "
        module Lexer { let scan = fn n -> let rec skip = fn i -> if i < n then skip (i + 1) else \\x -> x + i in skip 0; };
        let unused = fn x -> x;
        Lexer.scan 1 2";
    let names = function_names(source);
    for name in ["Lexer.scan", "Lexer.scan.skip", "Lexer.scan.skip.<fn>", "<top level>"] {
        assert!(names.iter().any(|found| found == name), "{name} is not in {names:?}");
    }
    assert!(!names.iter().any(|found| found == "unused" || found == "map_new"), "{names:?}");
}

#[test]
fn a_function_is_copied_only_for_the_types_that_it_follows() {
    let source = "
        let pick = fn (key, other) -> if key == key then other else other;
        (pick 1 1, pick 2 \"b\", pick \"c\" [3], pick \"d\" ())";
    let copies: Vec<String> =
        function_names(source).into_iter().filter(|name| name.starts_with("pick")).collect();
    assert_eq!(copies.len(), 2, "{copies:?}");
    assert!(copies.contains(&"pick$1".to_owned()));
}

#[test]
fn only_try_or_brings_exception_handling() {
    let plain = text_of("if args () == [] then fail \"no\" else 1 / 0");
    assert!(!plain.contains("(tag") && !plain.contains("try_table") && !plain.contains(" throw "));
    assert!(text_of("try_or (fn () -> fail \"no\") 1").contains("try_table"));
}

#[test]
fn only_the_system_calls_that_are_reached_are_imported() {
    assert!(!text_of("1").contains("path_open"));
    assert!(text_of("read_file \"a\"").contains("\"wasi_snapshot_preview1\" \"path_open\""));
}

#[test]
fn the_same_source_gives_the_same_bytes() {
    let source = "let m = map_new () in let (a, b, c, d) = (1, \"b\", [3], None) in { map_set m (a, b) (\\x -> (c, d)); m }";
    assert_eq!(compile(source).unwrap(), compile(source).unwrap());
}
