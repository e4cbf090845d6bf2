//! `fixpoint bench` on a tiny folder of programs: what it counts, what it refuses, what it writes.
//! No test looks at how long anything took.

use serde_json::Value;

use crate::support::{CHECKOUT, FIXPOINT, Folder, Ran, finish};

/// Measures the checkout's compiler on the programs in `folder`.
fn bench(folder: &Folder, words: &str) -> Ran {
    let words = format!("bench {words} --runs 1 --folder . --json report.json --manifest");
    finish(folder.command(&words).arg(CHECKOUT))
}

fn report(folder: &Folder) -> Value {
    serde_json::from_str(&folder.read("report.json")).unwrap()
}

#[test]
fn peers_run_beside_stage2_and_their_failures_are_only_reported() {
    let folder = Folder::for_mere();
    folder.write("a<b.mere", "6 * 7").write("a<b.out", "42\r\n");
    folder.write("native.sh", "printf '#!/bin/sh\\necho 41\\n' > \"$2\"; chmod +x \"$2\"");
    let plain = format!("plain='{FIXPOINT}' build --stage 0 {{input}} -o {{output}}");
    let peers = [&plain, "native=sh native.sh {input} {output}", "idle=true {input} {output}"];
    let peers = peers.map(|peer| format!(" --peer {}", shlex::try_quote(peer).unwrap())).concat();
    let ran = bench(&folder, &format!("programs --chart chart.svg{peers}"));
    ran.exits(0).says("a<b by native printed a wrong result: 41");
    ran.says("a<b by idle was not built: the compiler wrote nothing");
    let programs = &report(&folder)["programs"];
    assert_eq!(programs["summaries"].as_array().unwrap().len(), 1);
    assert_eq!(programs["summaries"][0]["column"], "plain");
    assert!(folder.read("chart.svg").contains(">a&lt;b<"));
}

#[test]
fn peak_memory_is_that_of_the_program() {
    let folder = Folder::for_mere();
    folder.write("large.mere", "str_len (str_repeat \"x\" 200000000)").write("large.out", "200000000\n");
    folder.write("small.mere", "1").write("small.out", "1\n");
    bench(&folder, "programs").exits(0).says("small");
    let report = report(&folder);
    let peak =
        |row: usize| report["programs"]["rows"][row]["cells"][0]["measured"]["peak_bytes"].as_u64().unwrap();
    assert!(peak(0) > 200_000_000 && peak(1) < 60_000_000, "{report}");
}

#[test]
fn a_wrong_result_of_ours_fails_and_has_no_time() {
    let folder = Folder::for_mere();
    folder.write("answer.mere", "6 * 7").write("answer.out", "43\n");
    bench(&folder, "programs").exits(1).says("answer by stage2 printed a wrong result: 42");
    assert!(report(&folder)["programs"]["rows"][0]["cells"][0]["measured"].is_null());
}

#[test]
fn the_forms_of_a_recursive_program_must_agree() {
    let program =
        "// bench-forms: one two three\nlet [form, depth] = args (); str_len form * int_of_str depth";
    let ran = bench(Folder::for_mere().write("recursion/length.mere", program), "recursion");
    ran.exits(1).says("length as three at depth 1000 printed a wrong result: 5000");
    ran.says("(geometric mean of 3 rows)");
}

#[test]
fn a_scaling_row_compiles_both_sizes() {
    let folder = Folder::for_mere();
    bench(&folder, "scaling --filter 'on match arms'").exits(0).says("stage0: match arms");
    let row = &report(&folder)["scaling"][1];
    assert_eq!((&row["compiler"], &row["sizes"]), (&"stage2".into(), &vec![500, 5000].into()));
}

#[test]
fn the_gate_is_timed_beside_a_baseline_whose_failure_is_only_reported() {
    let folder = Folder::for_mere();
    let ran = bench(&folder, "gate --filter 'blessed compiler' --baseline /bin/false");
    ran.exits(0).says("build stage1/, blessed compiler: baseline exited with status 1");
    let report = report(&folder);
    assert_eq!(report["gate"]["columns"], serde_json::json!(["baseline", "this build"]));
    assert!(report["gate"]["rows"][0]["cells"][1]["measured"]["seconds"].is_f64(), "{report}");
    assert!(report["programs"].is_null());
    bench(&folder, "gate --baseline /bin/false").exits(2).says("the baseline gave no report");
    bench(&folder, "gate --baseline absent").exits(2).says("cannot read absent");
    bench(&folder, "programs --baseline /bin/false").exits(2).says("is for the part `gate`");
}

#[test]
fn bad_requests_are_named() {
    let folder = Folder::for_mere();
    folder.write("lonely.mere", "1");
    bench(&folder, "--peer 'other=cc {input}'").exits(2).says("must mention {output}");
    bench(&folder, "programs --filter absent").exits(2).says("nothing to measure");
    bench(&folder, "programs").exits(2).says("lonely.out");
}
