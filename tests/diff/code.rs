//! Matching functions and declarations, and telling real changes from shifted indices.

use fixpoint::diff::{Kind, Options, compare};

use super::*;

const BASE: &str = r#"(module
  (import "env" "log" (func $log (param i32)))
  (global $count (mut i32) (i32.const 0))
  (table 2 funcref)
  (elem (i32.const 0) $double $bump)
  (func $double (param i32) (result i32) local.get 0 i32.const 2 i32.mul)
  (func $bump (param i32) (result i32) global.get $count local.get 0 i32.add)
  (func $main (export "main")
    i32.const 7 call $double i32.const 1 call_indirect (param i32) (result i32) call $log))"#;

fn edited(from: &str, to: &str) -> String {
    assert!(BASE.contains(from));
    BASE.replacen(from, to, 1)
}

fn stripped(text: &str) -> Vec<u8> {
    let module = assemble(text);
    let mut payloads = wasmparser::Parser::new(0).parse_all(&module).flatten();
    let code = payloads.find(|it| matches!(it, wasmparser::Payload::CodeSectionStart { .. }));
    let (_, range) = code.and_then(|code| code.as_section()).unwrap();
    module[..range.end].to_vec()
}

/// `BASE` with one more of everything in front, so that every index shifts.
fn with_insertions() -> String {
    let first = r#"(module (type (func (param f64))) (import "env" "clock" (func (result i64)))"#;
    let additions = "(global $first i64 (i64.const 1)) (func $inserted (param f32)) (global $count";
    edited("(module", first).replacen("(global $count", additions, 1)
}

#[test]
fn equal_bytes_are_identical() {
    let report = compare_wat(BASE, BASE);
    assert_eq!(report.kinds, [Kind::Identical]);
    assert_eq!(report.functions.same, 3);
}

#[test]
fn insertions_shift_every_index_and_change_nothing() {
    let report = compare_wat(BASE, &with_insertions());
    assert_eq!(report.kinds, [Kind::Code]);
    assert_eq!(names(&report.functions.added), ["inserted"]);
    assert_eq!(report.functions.moved, ["double", "bump", "main"]);
    assert!(report.diffs.is_empty());
    let added = names(&report.declarations.added);
    assert!(added.contains(&"import env.clock") && added.contains(&"global first"));
    assert!(!plain_text(&report).contains("double"), "moved functions are only counted");
}

#[test]
fn a_real_change_shows_alone_among_shifted_indices() {
    let report = compare_wat(BASE, &with_insertions().replace("call $double", "call $bump"));
    assert_eq!(names(&report.functions.changed), ["main"]);
    assert_eq!(changed_lines(&report), ["-call $double", "+call $bump"]);
}

#[test]
fn nameless_functions_are_matched_by_structure() {
    let new = with_insertions().replace("i32.mul", "i32.shl i32.eqz");
    let report = compare_bytes(&stripped(BASE), &stripped(&new));
    assert_eq!(names(&report.functions.changed), ["func[3]"]);
    assert_eq!(names(&report.functions.added), ["func[2]"]);
    assert_eq!(changed_lines(&report), ["-i32.mul", "+i32.shl", "+i32.eqz"]);
}

#[test]
fn nameless_twins_are_told_apart_by_their_callers() {
    let caller = r#"(func (export "a") call $a nop) (func (export "b") call $b)"#;
    let old = format!("(module (func $a) (func $b) {caller})");
    let new = format!("(module (func $b) (func $a) {caller})");
    assert_eq!(compare_bytes(&stripped(&old), &stripped(&new)).kinds, [Kind::Order]);
}

#[test]
fn stripping_the_names_is_names_only() {
    let report = compare_bytes(&assemble(BASE), &stripped(BASE));
    assert_eq!(report.kinds, [Kind::Names]);
}

#[test]
fn swapped_names_are_names_only() {
    let swapped = BASE.replace("$double", "$x").replace("$bump", "$double").replace("$x", "$bump");
    let report = compare_wat(BASE, &swapped);
    assert_eq!(report.kinds, [Kind::Names]);
    assert!(plain_text(&report).contains("double -> bump, bump -> double"));
}

#[test]
fn a_renamed_function_is_found_beside_other_changes() {
    let report = compare_wat(BASE, &with_insertions().replace("$double", "$twice"));
    assert_eq!(report.functions.renamed[0].new, "twice");
    assert!(report.functions.changed.is_empty() && report.functions.removed.is_empty());
}

#[test]
fn reordered_functions_are_order_only() {
    let double = BASE.lines().find(|line| line.contains("(func $double")).unwrap();
    let new = edited(double, "").replace("(func $main", &format!("{double} (func $main"));
    let report = compare_wat(BASE, &new);
    assert_eq!(report.kinds, [Kind::Order]);
    assert!(plain_text(&report).starts_with("old and new differ: order only\n"));
}

#[test]
fn a_reordered_table_shifts_the_slots_that_code_names() {
    let new = edited("$double $bump", "$bump $double").replace("i32.const 1 call_", "i32.const 0 call_");
    let report = compare_wat(BASE, &new);
    assert_eq!(report.kinds, [Kind::Order]);
    assert_eq!(report.functions.shifted, ["main"]);
}

#[test]
fn a_table_that_starts_elsewhere_is_not_mere_encoding() {
    let report = compare_wat(BASE, &edited("(elem (i32.const 0)", "(elem (i32.const 1)"));
    assert_eq!(report.kinds, [Kind::Order]);
}

#[test]
fn another_slot_of_an_unchanged_table_is_a_change() {
    let report = compare_wat(BASE, &edited("i32.const 1 call_", "i32.const 0 call_"));
    assert_eq!(names(&report.functions.changed), ["main"]);
}

#[test]
fn renumbered_copies_of_a_function_are_matched_by_what_they_are() {
    let module = |small: &str, large: &str| {
        format!(
            "(module (func ${small} (result i32) i32.const 1) (func ${large} (result i32) i32.const 2)
               (func $user (result i32) call ${small} call ${large} i32.sub) (func $f {}))",
            if small == "map$1" { "" } else { "nop" }
        )
    };
    let report = compare_wat(&module("map$1", "map$2"), &module("map$2", "map$3"));
    assert_eq!(names(&report.functions.changed), ["f"]);
    assert!(report.functions.added.is_empty() && report.functions.renamed.is_empty());
}

#[test]
fn a_changed_signature_global_or_export_is_reported() {
    let signature = compare_wat(BASE, &edited("call_indirect (param i32) (result i32)", "call_indirect"));
    assert_eq!(names(&signature.functions.changed), ["main"]);
    let global = compare_wat(BASE, &edited("(mut i32) (i32.const 0)", "(mut i32) (i32.const 9)"));
    assert_eq!(names(&global.declarations.changed), ["global count"]);
    let export = compare_wat(BASE, &edited("\"main\"", "\"start\""));
    assert_eq!(names(&export.declarations.removed), ["export main"]);
}

#[test]
fn struct_types_are_compared_by_what_they_are() {
    let module = |first: &str, made: &str| {
        format!(
            "(module {first} (rec (type $a (struct (field (ref null $b)))) (type $b (struct (field i64))))
               (func $make struct.new_default {made} drop))"
        )
    };
    let shifted = compare_wat(&module("", "$a"), &module("(type (array i8))", "$a"));
    assert!(shifted.functions.changed.is_empty());
    let other = compare_wat(&module("", "$a"), &module("", "$b"));
    assert_eq!(names(&other.functions.changed), ["make"]);
}

#[test]
fn nesting_code_deeper_changes_only_the_new_lines() {
    let body = "block loop i32.const 0 br_if 1 br 0 end end";
    let report = compare_wat(
        &format!("(module (func $f {body}))"),
        &format!("(module (func $f i32.const 1 if {body} end))"),
    );
    assert_eq!(changed_lines(&report), ["+i32.const 1", "+if", "+end"]);
}

#[test]
fn another_branch_target_is_a_change() {
    let module = |depth| format!("(module (func $f block block br {depth} end end))");
    assert_eq!(changed_lines(&compare_wat(&module(0), &module(1))), ["-br 0", "+br 1"]);
}

#[test]
fn a_padded_number_is_encoding_only() {
    let module = |constant: &str, sizes: (u8, u8)| {
        assemble(&format!(
            r#"(module binary "\00asm\01\00\00\00" "\01\05\01\60\00\01\7f" "\03\02\01\00"
                "\0a\{:02x}\01\{:02x}\00\41{constant}\0b")"#,
            sizes.0, sizes.1
        ))
    };
    let report = compare_bytes(&module("\\05", (6, 4)), &module("\\85\\00", (7, 5)));
    assert_eq!(report.kinds, [Kind::Encoding]);
    assert_eq!(report.functions.reencoded, ["func[0]"]);
    assert!(plain_text(&report).contains("differ: encoding only"));
}

#[test]
fn an_empty_section_is_encoding_only() {
    let report = compare_bytes(b"\0asm\x01\0\0\0", b"\0asm\x01\0\0\0\x01\x01\0");
    assert_eq!(report.kinds, [Kind::Encoding]);
}

#[test]
fn another_custom_section_is_named() {
    let stamped = |time: &[u8]| with_custom_section(assemble(BASE), "built", time);
    let report = compare_bytes(&stamped(b"12:00"), &stamped(b"12:01"));
    assert_eq!(report.kinds, [Kind::Custom]);
    assert_eq!(report.sections[0].name, "custom \"built\"");
}

#[test]
fn diffs_come_smallest_first_and_are_bounded() {
    let module = |step: &str| {
        let function = |size: usize| format!("(func $f{size} {})", step.repeat(size));
        format!("(module {})", [500, 1, 30].map(function).concat())
    };
    let options = Options { most_diffs: 2, ..Options::default() };
    let (old, new) = (assemble(&module("nop ")), assemble(&module("unreachable ")));
    let report = compare(("old", &old), ("new", &new), &options);
    assert_eq!(names(&report.functions.changed), ["f1", "f30", "f500"]);
    let listing = &report.diffs[1].listing;
    assert_eq!((report.diffs.len(), listing.changed_lines, listing.omitted_lines), (2, 60, 21));
    assert!(plain_text(&report).contains("1 larger change not shown"));
}

#[test]
fn one_function_can_be_asked_for() {
    let (old, new) = (assemble(BASE), assemble(&with_insertions().replace("i32.mul", "i32.or")));
    let only = |name: &str| {
        let options = Options { function: Some(name.to_owned()), ..Options::default() };
        compare(("old", &old), ("new", &new), &options)
    };
    assert_eq!(changed_lines(&only("inserted")), ["+(func (param $0 f32))"]);
    assert!(plain_text(&only("bump")).contains("bump has the same instructions in both"));
    assert!(only("absent").diffs.is_empty());
}

#[test]
fn the_source_place_comes_from_the_lines_section() {
    let lines = b"\x01\x09math.mere\x01\x01\x00\x2a";
    let new = with_custom_section(assemble(&edited("i32.mul", "i32.or")), "fixpoint.lines", lines);
    let report = compare_bytes(&assemble(BASE), &new);
    assert!(plain_text(&report).contains("+++ new: double (math.mere:42)"));
}
