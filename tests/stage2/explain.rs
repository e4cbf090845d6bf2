//! The report of decisions: its three formats, and its ids against `--max-decisions`.

use serde_json::Value;

use crate::compile::{Decision, code, decisions, report};

const COLUMNS: [&str; 11] =
    ["id", "kind", "place", "decision", "cost", "size", "stack", "factor", "proof", "guard", "reason"];

const SOURCE: &str = "let square = fn (n: int) -> n * n;
let rec sum = fn (n: int) -> if n == 0 then 0 else square n + sum (n - 1);
let rec down = fn (n: int) -> if n == 0 then sum 3 else down (n - 1);
down (list_len (args ()))";

fn find<'a>(decisions: &'a [Decision], kind: &str, place: &str) -> &'a Decision {
    let place = format!("program.mere:{place}");
    let found = decisions.iter().find(|row| row.kind == kind && row.place == place);
    found.unwrap_or_else(|| panic!("no {kind} decision at {place}"))
}

#[test]
fn each_call_has_its_decision_at_its_place() {
    let rows = decisions(SOURCE, &[]);
    let inlined = find(&rows, "inline", "2:52");
    assert_eq!((inlined.verdict(), inlined.cost, inlined.size), ("accepted", 2, 2));
    assert_eq!((&*inlined.function, &*inlined.subject), ("sum", "square"));
    assert_eq!(find(&rows, "inline", "2:63").verdict(), "INLINE_RECURSIVE");
    for (place, expected) in [
        ("2:63", ("TAIL_POSITION", "call", "frame")),
        ("3:46", ("accepted", "return_call", "0")),
        ("3:57", ("accepted", "loop", "0")),
    ] {
        let row = find(&rows, "tail", place);
        assert_eq!((row.verdict(), &*row.proof, &*row.stack), expected);
    }
}

#[test]
fn a_tail_call_that_the_policy_leaves_out_is_rejected() {
    let rows = decisions(SOURCE, &["--tail-calls=required"]);
    assert_eq!(find(&rows, "tail", "3:46").verdict(), "POLICY");
    assert_eq!(find(&rows, "tail", "3:57").verdict(), "accepted");
}

#[test]
fn tsv_and_json_hold_the_same_rows_numbered_from_one() {
    let tsv = report(SOURCE, "tsv", &[]);
    let rows: Vec<Vec<&str>> = tsv.lines().map(|line| line.split('\t').collect()).collect();
    let objects: Vec<Value> = serde_json::from_str(&report(SOURCE, "json", &[])).unwrap();
    assert_eq!(rows[0][..COLUMNS.len()], COLUMNS);
    assert_eq!(rows.len() - 1, objects.len());
    for (id, (row, object)) in (1..).zip(rows[1..].iter().zip(&objects)) {
        let text = |column: &&str| match &object[column] {
            Value::String(text) => text.clone(),
            number => number.to_string(),
        };
        assert_eq!(*row, rows[0].iter().map(text).collect::<Vec<_>>());
        assert_eq!(object["id"], id);
    }
}

#[test]
fn the_table_lists_the_decisions_about_the_program_under_the_same_ids() {
    let table = report(SOURCE, "table", &[]);
    let header: Vec<&str> = table.lines().next().unwrap().split_whitespace().collect();
    assert_eq!(header, ["id", "kind", "place", "decision", "subject", "why"]);
    let listed: Vec<Vec<&str>> = table
        .lines()
        .filter(|line| line.contains("program.mere"))
        .map(|line| line.split_whitespace().take(4).collect())
        .collect();
    let expected: Vec<Vec<String>> = decisions(SOURCE, &[])
        .into_iter()
        .filter(|row| row.place.starts_with("program.mere"))
        .map(|row| vec![row.id.to_string(), row.kind, row.place, row.decision])
        .collect();
    assert!(!listed.is_empty());
    assert_eq!(listed, expected);
}

#[test]
fn the_table_fits_120_columns_and_its_totals_are_those_of_the_rows() {
    let source = SOURCE.replace("sum", &"long_name_".repeat(20)).replace("square", &"wide_".repeat(30));
    let table = report(&source, "table", &[]);
    assert!(table.lines().all(|line| line.chars().count() <= 120), "{table}");
    let own: Vec<Decision> =
        decisions(&source, &[]).into_iter().filter(|row| row.place.starts_with("program.mere")).collect();
    let accepted = own.iter().filter(|row| row.verdict() == "accepted").count();
    let total = table.lines().find_map(|line| line.strip_prefix("total")).unwrap();
    let total: Vec<usize> = total.split_whitespace().map(|number| number.parse().unwrap()).collect();
    assert_eq!(total, [accepted, own.len() - accepted]);
}

#[test]
fn a_filter_keeps_the_rows_of_a_function_or_a_kind_under_their_ids() {
    let only = |keep: fn(&Decision) -> bool| {
        let rows: Vec<Decision> = decisions(SOURCE, &[]).into_iter().filter(keep).collect();
        assert!(!rows.is_empty());
        rows
    };
    assert_eq!(decisions(SOURCE, &["--only-kind", "tail"]), only(|row| row.kind == "tail"));
    assert_eq!(
        decisions(SOURCE, &["--only-function", "sum", "--only-kind", "inline"]),
        only(|row| row.function == "sum" && row.kind == "inline")
    );
    assert_eq!(decisions(SOURCE, &["--only-function", "su"]), []);
}

#[test]
fn a_built_in_that_can_fail_is_called_plainly_unless_the_tail_call_is_required() {
    let verdict = |call: &str| {
        let source = format!("//@inline never\nlet read = fn (text: str) ->\n{call};\nread (show (args ()))");
        let rows = decisions(&source, &["--no-inline", "--only-function", "read", "--only-kind", "tail"]);
        rows[0].verdict().to_owned()
    };
    assert_eq!(verdict("int_of_str text"), "BACKTRACE");
    assert_eq!(verdict("//@musttail\nint_of_str text"), "accepted");
    assert_eq!(verdict("print text"), "accepted");
}

#[test]
fn max_decisions_cuts_at_the_id_that_the_report_gives() {
    let unlimited = decisions(SOURCE, &[]);
    let id = find(&unlimited, "inline", "2:52").id;
    let (before, at) = ((id - 1).to_string(), id.to_string());
    assert!(code(SOURCE, &["--max-decisions", &before]).has("square"));
    assert!(!code(SOURCE, &["--max-decisions", &at]).has("square"));
    let limited = decisions(SOURCE, &["--max-decisions", &before]);
    assert_eq!(limited[..id - 1], unlimited[..id - 1]);
    assert_eq!(limited[id - 1].verdict(), "LIMIT");
    let later = &limited[id..];
    assert!(later.iter().all(|row| row.kind == "tail" || row.verdict() != "accepted"));
}
