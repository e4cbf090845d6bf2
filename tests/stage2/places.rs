//! What a module says of its source: the places in a failure's backtrace, and the names of values.

use fixpoint::artifact::Artifact;
use fixpoint::invocation::{Ending, Limits};
use wasmparser::{Parser, Payload};

use crate::compile::{build_with, joined, module, run};
use crate::support::built::STAGE2;

/// The program's own frames in the backtrace of its failure, without the file's name.
fn frames(module: &Artifact, args: &[&str]) -> Vec<String> {
    let outcome = run(module, args, Limits::default());
    assert_eq!(outcome.ending, Ending::Exited(1));
    let own = |line: &str| {
        let (function, place) = line.trim().split_once(" (program.mere:")?;
        Some(format!("{} {}", function.split('$').next()?, place.split(')').next()?))
    };
    outcome.describe_backtrace().lines().filter_map(own).collect()
}

const FAILURES: &str = r#"let divide = fn (n: int) -> 1 + 100 / n;
let refuse = fn (n: int) -> if n == 0 then fail "no" else n;
let index = fn (n: int) -> vec_get (vec_new ()) n;
let choose = fn (n: int) -> match n with | m when m > 0 -> 1 | 7 -> 2;
let look_up = fn (n: int) -> map_get (map_new ()) n;
let read = fn (n: int) ->
  str_repeat "x" (n + 1)
    |> int_of_str;
let each = fn (n: int) -> list_sum (list_map [n, n] (\item -> 1 + 5 % item));
let first = fn (n: int) -> let [head, ..._] = list_take [1] n in head;
let zero = list_len (args ()) - 1;
let result = 1 + (match args () with
  | ["divide"] -> divide zero
  | ["refuse"] -> refuse zero
  | ["index"] -> index zero
  | ["choose"] -> choose zero
  | ["look_up"] -> look_up zero
  | ["read"] -> read zero
  | ["each"] -> each zero
  | _ -> first zero);
result"#;

#[test]
fn each_kind_of_failure_has_the_same_frames_whether_or_not_it_is_inlined() {
    let expected: [(&str, &[&str]); 8] = [
        ("divide", &["divide 1:33", "<top level> 13:19"]),
        ("refuse", &["refuse 2:44", "<top level> 14:19"]),
        ("index", &["index 3:28", "<top level> 15:18"]),
        ("choose", &["choose 4:29", "<top level> 16:19"]),
        ("look_up", &["look_up 5:30", "<top level> 17:20"]),
        ("read", &["read 8:8", "<top level> 18:17"]),
        ("each", &["each.<fn> 9:67", "each 9:37", "<top level> 19:17"]),
        ("first", &["first 10:32", "<top level> 20:10"]),
    ];
    for flags in [&[][..], &["-O0"]] {
        let module = module(FAILURES, flags);
        for (name, places) in expected {
            assert_eq!(frames(&module, &[name]), places, "{flags:?}");
        }
    }
}

#[test]
fn places_outlast_the_passes_that_rebuild_a_recursion_or_a_loop() {
    let source = "//@stackless
let rec deep = fn (n: int) -> if n == 0 then 1 / n else 1 + deep (n - 1);
//@tail_mod_cons
let rec cells = fn (n: int) -> if n < 0 then [] else 1 / n :: cells (n - 1);
//@unroll 4
let rec count = fn (n: int, sum: int) -> if n < 0 then sum else count (n - 1) (sum + 9 / n);
match args () with | [\"deep\"] -> deep 100000 | [\"cells\"] -> list_len (cells 9) | all -> count (list_len all) 0";
    let module = module(source, &[]);
    for (name, innermost) in [("deep", "deep 2:46"), ("cells", "cells 4:54"), ("count", "count 6:86")] {
        assert_eq!(frames(&module, &[name])[0], innermost);
    }
}

#[test]
fn a_long_chain_of_inlined_calls_keeps_both_its_ends() {
    let wrappers = joined(40, |n| format!("let f{} = fn (n: int) -> f{n} n;", n + 1), "\n");
    let source = format!("let f0 = fn (n: int) -> 1 % n;\n{wrappers}\n1 + f40 (list_len (args ()))");
    let frames = frames(&module(&source, &[]), &[]);
    assert_eq!([&frames[0], &frames[frames.len() - 1]], ["f0 1:25", "<top level> 42:5"]);
}

const NAMED: &str = "//@inline never
let area = fn (width: int, height: int) -> let product = width * height in product + width + product;
area 3 (list_len (args ()))";

#[test]
fn dumps_and_locals_have_the_names_in_the_source() {
    let dump = build_with(&STAGE2, NAMED, &["--dump", "tail-calls"]).outcome.stdout;
    let dump = String::from_utf8(dump).unwrap();
    assert!(dump.contains("i2:product = multiply (i0:width, i1:height)"), "{dump}");
    let text = |flags| wasmprinter::print_bytes(module(NAMED, flags).bytes()).unwrap();
    assert!(text(&[]).contains("(param $width i64) (param $height/product i64)"));
    assert!(!text(&["--strip"]).contains("$width"));
}

#[test]
fn stripping_changes_only_custom_sections() {
    let parts = |flags| {
        let module = module(FAILURES, flags);
        let (mut standard, mut custom) = (Vec::new(), Vec::new());
        for payload in Parser::new(0).parse_all(module.bytes()).map(Result::unwrap) {
            match &payload {
                Payload::CustomSection(section) => custom.push(section.name().to_owned()),
                _ => standard.extend(payload.as_section().map(|(_, range)| module.bytes()[range].to_vec())),
            }
        }
        (standard, custom)
    };
    let (whole, stripped) = (parts(&[]), parts(&["--strip"]));
    assert!(whole.0 == stripped.0);
    assert_eq!(stripped.1, ["metadata.code.branch_hint", "name", "fixpoint.lines"]);
    assert_eq!(whole.1[stripped.1.len()..], [".debug_abbrev", ".debug_info", ".debug_line"]);
}
