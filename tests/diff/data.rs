//! Changed bytes of data, and the addresses that they shift.

use fixpoint::diff::Kind;

use super::*;

const BASE: usize = 1024;
const WORDS: [&str; 3] = ["expected a name here", "expected a number here", "end of the input"];

/// Strings, then a table of their addresses; one function for each, and a heap above it all.
fn program(words: &[&str]) -> String {
    let (mut data, mut table, mut functions) = (String::new(), String::new(), String::new());
    for word in words {
        let address = BASE + data.len();
        table += &format!("\\{:02x}\\{:02x}\\00\\00", address % 256, address / 256);
        let name = word.replace(' ', "_");
        functions += &format!("(func ${name} (result i32) i32.const {address})");
        data += &format!("{word:width$}", width = word.len().next_multiple_of(4));
    }
    let heap = (BASE + data.len() + 4 * words.len()).next_multiple_of(16);
    format!(
        r#"(module (memory 1) (global $heap (mut i32) (i32.const {heap})) {functions}
             (data (i32.const {BASE}) "{data}{table}"))"#
    )
}

#[test]
fn one_changed_byte_is_shown_with_context() {
    let old = program(&WORDS);
    let report = compare_wat(&old, &old.replace("a number", "a\\nnumber"));
    assert_eq!(report.kinds, [Kind::Data]);
    let expected = r#"
@@ data -0x41e,1 +0x41e,1 @@
-"e hereexpected a" " " "number here  end"
+"e hereexpected a" "\n" "number here  end"
"#;
    assert!(plain_text(&report).ends_with(expected), "{}", plain_text(&report));
}

#[test]
fn a_longer_string_shifts_the_addresses_in_code_globals_and_data() {
    let old = program(&WORDS);
    let longer = program(&["expected a name here or in the next line", WORDS[1], WORDS[2]]);
    let report = compare_wat(&old, &longer.replace("_or_in_the_next_line", ""));
    assert_eq!(report.kinds, [Kind::Data]);
    assert_eq!(report.functions.shifted, ["expected_a_number_here", "end_of_the_input"]);
    assert_eq!(report.declarations.shifted, ["global heap"]);
    assert_eq!((report.data.places, report.data.added_bytes, report.data.shifted_bytes), (1, 20, 2));
    assert!(!plain_text(&report).contains("end_of_the_input"));
}

#[test]
fn an_inserted_string_that_starts_like_the_next_still_shifts_it() {
    let new = program(&[WORDS[0], "expected a nothing at all", WORDS[1], WORDS[2]]);
    let report = compare_wat(&program(&WORDS), &new);
    assert_eq!(names(&report.functions.added), ["expected_a_nothing_at_all"]);
    assert_eq!(report.functions.shifted, ["expected_a_number_here", "end_of_the_input"]);
}

#[test]
fn the_address_of_another_string_is_a_real_change() {
    let old = program(&WORDS);
    let report = compare_wat(&old, &old.replace("i32.const 1044", "i32.const 1024"));
    assert_eq!(changed_lines(&report), ["-i32.const 1044", "+i32.const 1024"]);
}

#[test]
fn a_changed_function_does_not_show_its_shifted_addresses() {
    let new = program(&["a new first string", WORDS[0], WORDS[1], WORDS[2]]);
    let new = new.replace("$end_of_the_input (result i32)", "$end_of_the_input (result i32) nop");
    assert_eq!(changed_lines(&compare_wat(&program(&WORDS), &new)), ["+nop"]);
}

#[test]
fn the_same_bytes_at_another_address_are_a_difference() {
    let module = |address| format!(r#"(module (memory 1) (data (i32.const {address}) "text"))"#);
    let report = compare_wat(&module(8), &module(16));
    assert_eq!(report.kinds, [Kind::Data]);
    assert!(plain_text(&report).contains("the same bytes, at other addresses"));
}

#[test]
fn a_passive_segment_is_located_by_its_index() {
    let report = compare_wat(r#"(module (data "one two"))"#, r#"(module (data "one too"))"#);
    assert_eq!(report.data.changes[0].new.location, "data[0]+0x5");
}

#[test]
fn the_same_segments_in_another_order_are_not_just_another_encoding() {
    let module = |first: &str, second: &str| format!("(module (memory 1) {first} {second})");
    let placed = r#"(data (i32.const 0) "one")"#;
    for other in [r#"(data (i32.const 1) "overlaps")"#, r#"(data "passive")"#] {
        assert_eq!(compare_wat(&module(placed, other), &module(other, placed)).kinds, [Kind::Order]);
    }
}

#[test]
fn scattered_changes_in_long_data_are_each_found() {
    let text: String = (0..60_000).map(|number| format!("word{number} ")).collect();
    let edited = text.replace("word777 ", "").replace("word30000 ", "word30000 inserted ");
    let module = |text: &str| format!(r#"(module (memory 20) (data (i32.const 0) "{text}"))"#);
    let data = compare_wat(&module(&text), &module(&edited.replace("word59000", "ward59000"))).data;
    assert_eq!((data.places, data.removed_bytes, data.added_bytes), (3, 9, 10));
}

#[test]
fn a_linked_list_that_moves_by_whole_cells_has_only_shifted() {
    let module = |text: &str| {
        let first = 1024 + text.len() + 20;
        let cell = |number: usize| {
            [0x0001_0411, first + 12 * number, 0x0001_0411].map(|word| (word as u32).to_le_bytes())
        };
        let cells: String = (0..40).flat_map(cell).flatten().map(|byte| format!("\\{byte:02x}")).collect();
        format!(
            r#"(module (memory 1) (data (i32.const 1024) "{text}" "0123456789ABCDEFGHIJ" "{cells}" "and then some more text"))"#
        )
    };
    let report = compare_wat(
        &module("a text of some length, with two cells' worth cut"),
        &module("a text of some length, w"),
    );
    assert_eq!((report.data.places, report.data.removed_bytes, report.data.added_bytes), (1, 24, 0));
}
