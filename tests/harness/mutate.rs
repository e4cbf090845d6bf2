//! `fixpoint mutate`: its outcomes are `verify`'s, and it chooses, shares and resumes its work.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::support::{Folder, Ran, files_under};
use crate::toy::{PRINT, Toy, add_corpus, program};

/// Lines of Tiny that have every outcome: a refusal, a test of a token, a loop, operators and the library.
const VARIED: &str = "src/compiler.tiny:8 src/compiler.tiny:13 src/compiler.tiny:25 src/compiler.tiny:163 \
                      src/library.tiny:24";

fn mutate(folder: &Folder, options: &str) -> (Ran, Vec<Value>) {
    let ran = folder.run(&format!("mutate {options} --json ../mutants.json"));
    ran.exits(0);
    let report: Value = serde_json::from_slice(&fs::read(folder.outside("mutants.json")).unwrap()).unwrap();
    (ran, report["mutants"].as_array().unwrap().clone())
}

fn listed(folder: &Folder, options: &str) -> Vec<String> {
    folder.run(&format!("mutate --list {options}")).exits(0).stdout.lines().map(str::to_owned).collect()
}

fn outcomes(mutants: &[Value]) -> Vec<&str> {
    let mut outcomes = Vec::from_iter(mutants.iter().map(|mutant| mutant["outcome"].as_str().unwrap()));
    outcomes.dedup();
    outcomes
}

/// Makes the edit from its report alone, and works its outcome out from a real run of `verify`.
fn outcome_by_verify(folder: &Folder, mutant: &Value, unedited: &Value) -> &'static str {
    let [file, old, new] = ["file", "old", "new"].map(|key| mutant[key].as_str().unwrap());
    let [line, column] = ["line", "column"].map(|key| mutant[key].as_u64().unwrap() as usize - 1);
    let text = folder.read(file);
    let at = text.split_inclusive('\n').take(line).map(str::len).sum::<usize>() + column;
    folder.write(file, format!("{}{new}{}", &text[..at], text[at..].strip_prefix(old).unwrap()));
    let ran = folder.run("verify --json ../report.json");
    let report: Value = serde_json::from_slice(&fs::read(folder.outside("report.json")).unwrap()).unwrap();
    folder.write(file, text);
    match ran.status {
        Some(0) if behaviours(&report) == behaviours(unedited) => "silent",
        Some(0) => "missed",
        Some(1) if report["stages"].as_array().unwrap().is_empty() => "unviable",
        Some(1) => "caught",
        _ => panic!("{}", ran.all()),
    }
}

/// Each builder's hash of the corpus's bytes, diagnostics and output.
fn behaviours(report: &Value) -> &Value {
    let corpus = report["checks"].as_array().unwrap().iter().find(|check| check["name"] == "corpus");
    &corpus.unwrap()["table"]["rows"]
}

#[test]
fn each_outcome_is_what_verify_gives() {
    let folder = Folder::tiny();
    let before = Vec::from_iter(files_under(&folder.root).iter().map(|file| fs::read(file).unwrap()));
    let (ran, mutants) = mutate(&folder, VARIED);
    assert_eq!(before, Vec::from_iter(files_under(&folder.root).iter().map(|file| fs::read(file).unwrap())));
    assert_eq!(outcomes(&mutants), ["missed", "silent", "caught", "unviable"]);
    ran.says("missed  src/compiler.tiny:163:24  `div_s` becomes `div_u`")
        .says("it changes corpus/factorial.tiny, and 2 others")
        .says("no program reaches it");
    let (_, unedited) = folder.verify("", "fixpoint");
    for mutant in mutants.iter().filter(|mutant| mutant["stopped"] == false) {
        assert_eq!(mutant["outcome"], outcome_by_verify(&folder, mutant, &unedited), "for {mutant}");
    }
}

#[test]
fn a_mutant_that_loops_is_stopped_long_before_the_manifests_limit() {
    let folder = Folder::tiny();
    let (ran, mutants) =
        mutate(folder.append("fixpoint.toml", "[limits]\ntimeout = '1h'\n"), "src/compiler.tiny:26");
    let standing_still = mutants.iter().find(|mutant| mutant["old"] == "1" && mutant["new"] == "0").unwrap();
    assert!(standing_still["outcome"] == "caught" && standing_still["stopped"] == true, "{standing_still}");
    ran.says("stopped for running too long");
}

#[test]
fn a_program_for_a_missed_mutant_catches_it_and_the_old_outcome_is_not_resumed() {
    let folder = Folder::tiny();
    let command = "mutate src/compiler.tiny:164 --expect-caught";
    folder.run(command).exits(1).says("`lt_s` becomes `lt_u`").never_says("resumed");
    folder.run(command).exits(1).says("resumed: an earlier run had judged 1 mutant");
    folder
        .write("corpus/less.tiny", "(def main () (put-number (< (- 0 1) 0)))")
        .write("corpus/less.out", "1");
    folder.run(command).exits(0).says("1 caught").never_says("resumed");
}

#[test]
fn shards_share_one_seeded_sample_and_a_larger_one_resumes_it() {
    let folder = Folder::tiny();
    let sample = listed(&folder, "--sample 9 --seed 3");
    assert_eq!(sample.len(), 9);
    assert_ne!(sample, listed(&folder, "--sample 9 --seed 4"));
    let shards = ["1/2", "2/2"].map(|shard| listed(&folder, &format!("--sample 9 --seed 3 --shard {shard}")));
    assert_eq!(BTreeSet::from_iter(shards.concat()), BTreeSet::from_iter(sample));
    assert_eq!(shards.map(|shard| shard.len()), [5, 4]);
    mutate(&folder, "--sample 2 --seed 3").0.says("only a sample with seed 3");
    let (ran, mutants) = mutate(&folder, "--viable 4 --seed 3");
    ran.says("an earlier run had judged 2 mutants");
    assert_eq!(mutants.iter().filter(|mutant| mutant["outcome"] != "unviable").count(), 4);
}

#[test]
fn in_diff_takes_the_lines_that_changed() {
    let folder = Folder::tiny();
    let commit = "git init -q && git add . && git -c user.name=t -c user.email=t@example.org commit -qm one";
    folder.shell(commit).exits(0);
    folder.run("mutate --in-diff HEAD").exits(0).says("0 mutants");
    let edited = folder.read("src/library.tiny").replace("4096", "2048").replace('\n', "\r\n");
    let edits = listed(folder.write("src/library.tiny", edited), "--in-diff HEAD");
    assert!(
        !edits.is_empty() && edits.iter().all(|edit| edit.starts_with("src/library.tiny:19:")),
        "{edits:?}"
    );
    folder.run("mutate --in-diff nowhere").exits(2).says("nowhere");
}

#[test]
fn the_manifest_adds_swaps_and_excludes_places() {
    let folder = Folder::tiny();
    let table = "[mutate]\nswaps = [['i32.add', 'i32.or']]\nexclude_lines = ['i32.div_s']\n\
                 exclude = ['src/lib*', 'src/compiler.tiny:1-161', 'src/compiler.tiny:164-999']\n";
    folder.append("fixpoint.toml", table);
    assert_eq!(listed(&folder, ""), ["src/compiler.tiny:162:20  `i32.add` becomes `i32.or`"]);
    folder.run("mutate corpus").exits(2).says("holds none of the compiler's sources");
    folder.edit("fixpoint.toml", "src/lib*", "lib/*").run("mutate").exits(2).says("`lib/*` matches no file");
}

#[test]
fn no_mutant_is_tried_while_the_gate_fails() {
    let folder = Folder::tiny();
    folder.write("corpus/factorial.out", "wrong\n");
    folder
        .run("mutate")
        .exits(1)
        .says("corpus/factorial.tiny")
        .says("no mutant was tried")
        .never_says("caught");
}

/// A toy whose stage0 is the host command `words`. Its source lies outside, behind a link, and ends
/// with a line in which an edit breaks only the programs that it builds.
fn toy_built_by(words: &str) -> Folder {
    let folder = Folder::new();
    let source = Toy { program: "\n(call $exit (i32.const 0))", ..Toy::sound() }.wat();
    fs::create_dir(folder.outside("lib")).unwrap();
    fs::write(folder.outside("lib/a.wat"), source).unwrap();
    let manifest = "format = 1\n[compiler]\nsources = ['src/*']\nargs = []\nemits = 'wat'\n";
    folder
        .link("src", folder.outside("lib"))
        .write("fixpoint.toml", format!("{manifest}[stage0]\ncommand = {words}\n"));
    add_corpus(&folder);
    folder.write("corpus/other.wat", program("other\n", PRINT)).write("corpus/other.out", "other\n");
    folder
}

fn last_line(folder: &Folder) -> String {
    format!("src/a.wat:{}", folder.read("src/a.wat").lines().count())
}

#[test]
fn a_host_command_builds_the_copy_and_writes_only_there() {
    let folder = toy_built_by("['sh', '-c', 'touch built && cp src/a.wat \"$0\"', '{output}']");
    let source = folder.read("src/a.wat");
    let (_, mutants) = mutate(&folder, &last_line(&folder));
    let status = mutants.iter().find(|mutant| mutant["old"] == "0").unwrap();
    assert!(status["outcome"] == "caught" && status["caught_by"].as_str().unwrap().starts_with("corpus/"));
    assert!(folder.read("src/a.wat") == source && !folder.root.join("built").exists());
}

#[test]
fn a_host_that_fails_gives_no_outcome() {
    let folder = toy_built_by("['TOOL', '{output}']");
    let tool = folder.outside("tool").display().to_string();
    // It serves the gate on the unedited sources, and is gone after the first mutant.
    let script = "#!/bin/sh\ncp src/a.wat \"$1\"; grep -q 'exit (i32.const 0)' src/a.wat || rm \"$0\"\n";
    folder.edit("fixpoint.toml", "TOOL", &tool).write("../tool", script).shell("chmod +x ../tool").exits(0);
    folder.append("fixpoint.toml", "[mutate]\nswaps = [['const 0', 'const 7']]\n");
    let ran = folder.run(&format!("mutate -j 1 {} --json out.json", last_line(&folder)));
    ran.exits(2).says("cannot judge the mutant at src/a.wat").never_says("unviable");
    assert!(!folder.root.join("out.json").exists());
}

#[test]
fn a_shells_status_that_follows_the_edit_is_the_mutants_own() {
    let script = "cp src/a.wat \"$0\"; grep -q \"exit (i32.const 0)\" src/a.wat || exit 137";
    let folder = toy_built_by(&format!("['sh', '-c', '{script}', '{{output}}']"));
    let (_, mutants) = mutate(&folder, &last_line(&folder));
    assert_eq!(mutants.iter().find(|mutant| mutant["old"] == "0").unwrap()["outcome"], "unviable");
}

#[test]
fn an_edit_reaches_programs_through_a_file_that_stage0_makes() {
    let folder = Toy::sound().project();
    add_corpus(&folder);
    let command = "command = ['sh', '-c', '(cat src/lib.wat; echo) >made; cat src/a.wat']";
    folder
        .edit("fixpoint.toml", "wasm = \"seed.wat\"", command)
        .edit("fixpoint.toml", "[\"{input}\"]", "['{input}', 'made']")
        .write("src/lib.wat", "(global $file i32 (i32.const 1))")
        .write("corpus/hello.wat", program("hello\n", "(call $say (global.get $file))"));
    let (_, mutants) = mutate(&folder, "src/lib.wat");
    assert_eq!(outcomes(&mutants), ["caught"]);
}
