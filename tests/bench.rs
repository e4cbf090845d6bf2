//! `fixpoint bench` on a tiny folder of programs: what it counts, what it refuses, what it writes.
//! No test looks at how long anything took.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

const FIXPOINT: &str = env!("CARGO_BIN_EXE_fixpoint");

fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("recursion")).unwrap();
    for (name, content) in files {
        fs::write(folder.path().join(name), content).unwrap();
    }
    folder
}

fn bench(folder: &Path, args: &[&str]) -> Output {
    Command::new(FIXPOINT)
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .env("FIXPOINT_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"))
        .args(["bench", "--runs", "1", "--folder"])
        .arg(folder)
        .arg("--json")
        .arg(folder.join("report.json"))
        .args(args)
        .output()
        .unwrap()
}

fn report(folder: &Path) -> Value {
    serde_json::from_slice(&fs::read(folder.join("report.json")).unwrap()).unwrap()
}

fn assert_ends(output: &Output, status: i32, message: &str) {
    let printed = String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(status), "{printed}");
    assert!(printed.contains(message), "no `{message}` in:\n{printed}");
}

#[test]
fn peers_run_beside_stage2_and_their_failures_are_only_reported() {
    let folder = folder_with(&[("a<b.mere", "6 * 7"), ("a<b.out", "42\r\n")]);
    let plain = format!("plain='{FIXPOINT}' build --stage 0 {{input}} -o {{output}}");
    let native = r#"native=sh -c 'printf "\043!/bin/sh\necho 41\n" > "$1"; chmod +x "$1"' {input} {output}"#;
    let chart = folder.path().join("chart.svg");
    let peers = ["--peer", &plain, "--peer", native, "--peer", "idle=true {input} {output}"];
    let output =
        bench(folder.path(), &[&["programs", "--chart", chart.to_str().unwrap()], &peers[..]].concat());
    assert_ends(&output, 0, "a<b by native printed a wrong result: 41");
    assert_ends(&output, 0, "a<b by idle was not built: the compiler wrote nothing");
    let programs = &report(folder.path())["programs"];
    assert_eq!(programs["summaries"].as_array().unwrap().len(), 1);
    assert_eq!(programs["summaries"][0]["column"], "plain");
    assert!(fs::read_to_string(chart).unwrap().contains(">a&lt;b<"));
}

#[test]
fn peak_memory_is_that_of_the_program() {
    let large = "str_len (str_repeat \"x\" 200000000)";
    let folder = folder_with(&[
        ("large.mere", large),
        ("large.out", "200000000\n"),
        ("small.mere", "1"),
        ("small.out", "1\n"),
    ]);
    assert_ends(&bench(folder.path(), &["programs"]), 0, "small");
    let report = report(folder.path());
    let peak =
        |row: usize| report["programs"]["rows"][row]["cells"][0]["measured"]["peak_bytes"].as_u64().unwrap();
    assert!(peak(0) > 200_000_000 && peak(1) < 60_000_000, "{report}");
}

#[test]
fn a_wrong_result_of_ours_fails_and_has_no_time() {
    let folder = folder_with(&[("answer.mere", "6 * 7"), ("answer.out", "43\n")]);
    assert_ends(&bench(folder.path(), &["programs"]), 1, "answer by stage2 printed a wrong result: 42");
    assert!(report(folder.path())["programs"]["rows"][0]["cells"][0]["measured"].is_null());
}

#[test]
fn the_forms_of_a_recursive_program_must_agree() {
    let program =
        "// bench-forms: one two three\nlet [form, depth] = args (); str_len form * int_of_str depth";
    let folder = folder_with(&[("recursion/length.mere", program)]);
    let output = bench(folder.path(), &["recursion"]);
    assert_ends(&output, 1, "length as three at depth 1000 printed a wrong result: 5000");
    assert_ends(&output, 1, "(geometric mean of 3 rows)");
}

#[test]
fn a_scaling_row_compiles_both_sizes() {
    let folder = folder_with(&[]);
    assert_ends(&bench(folder.path(), &["scaling", "--filter", "on match arms"]), 0, "stage0: match arms");
    let row = &report(folder.path())["scaling"][1];
    assert_eq!((&row["compiler"], &row["sizes"]), (&"stage2".into(), &vec![500, 5000].into()));
}

#[test]
fn bad_requests_are_named() {
    let folder = folder_with(&[("lonely.mere", "1")]);
    assert_ends(&bench(folder.path(), &["--peer", "other=cc {input}"]), 2, "must mention {output}");
    assert_ends(&bench(folder.path(), &["programs", "--filter", "absent"]), 2, "nothing to measure");
    assert_ends(&bench(folder.path(), &["programs"]), 2, "lonely.out");
}
