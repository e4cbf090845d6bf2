//! `bisect --git`.

use serde_json::{Value, json};

use crate::support::{Folder, Ran};
use crate::tiny::{self, COMPILER, FACTORIAL, entry};

#[track_caller]
fn search(folder: &Folder, words: &str) -> (Ran, Value) {
    let ran = folder.run(&format!("bisect --json --git {words}"));
    let found = serde_json::from_str(&ran.exits(1).stdout).unwrap();
    (ran, found)
}

fn pass_time(folder: &Folder, commits: usize) {
    for _ in 0..commits {
        folder.append(COMPILER, "; A remark.\n").commit("Remark");
    }
}

#[test]
fn the_commit_that_broke_the_gate_is_found_past_one_that_cannot_be_built() {
    let folder = tiny::repository();
    pass_time(&folder, 2);
    let broken = folder.break_syntax().commit("Break");
    folder.mend_syntax().commit("Mend");
    let culprit = folder.miscompile().commit("Miscompile");
    pass_time(&folder, 1);
    let (_, found) = search(&folder, "start..main");
    assert_eq!((&found["commit"], &found["or_else"]), (&json!(culprit), &json!([])));
    assert_eq!(found["skipped"], json!([{ "commit": broken, "subject": "Break" }]));
    let ran = folder.run("bisect --git start..");
    ran.exits(1).says(&format!("the first bad commit is {culprit}")).says("behaviour changed in 1 program");
    ran.says(&format!("skipped 1 commit that cannot be built:\n  {}", &broken[..7]));
}

#[test]
fn unbuildable_commits_just_before_the_first_bad_one_share_the_suspicion() {
    let folder = tiny::repository();
    let hidden = folder.break_syntax().miscompile().commit("Break");
    let seen = folder.mend_syntax().commit("Mend");
    let (ran, found) = search(&folder, "start..main");
    ran.says("may have come earlier").says("behaviour changed");
    assert_eq!((&found["commit"], &found["or_else"][0]["commit"]), (&json!(seen), &json!(hidden)));
}

#[test]
fn a_commit_that_lacks_a_file_is_skipped_and_not_blamed() {
    let folder = tiny::repository();
    let lacking = folder.edit("fixpoint.toml", "\"{input}\"", "\"gone\", \"{input}\"").commit("Lack");
    folder.edit("fixpoint.toml", "\"gone\", ", "").miscompile().commit("Miscompile");
    let (ran, found) = search(&folder, "start..main");
    ran.says("cannot read gone");
    assert_eq!(found["skipped"][0]["commit"], lacking);
}

#[test]
fn a_build_that_is_still_broken_is_what_is_sought() {
    let folder = tiny::repository();
    pass_time(&folder, 1);
    let culprit = folder.break_syntax().commit("Break");
    pass_time(&folder, 2);
    let (ran, found) = search(&folder, "start..main");
    ran.says("failed to build stage1").says("there is no comparison");
    assert_eq!(found["commit"], culprit);
}

#[test]
fn a_new_test_is_run_on_old_commits_with_their_own_library() {
    let folder = tiny::repository();
    pass_time(&folder, 1);
    let culprit = folder.edit("src/library.tiny", "(load 20)", "(load 16)").commit("Wrong argument");
    pass_time(&folder, 2);
    let program = "; run-args: hello\n(def main () (put (first-argument)))";
    folder.write("corpus/new.tiny", program).write("corpus/new.out", "hello");
    assert_eq!(search(&folder, "start..main corpus/new.tiny").1["commit"], culprit);
    // With no expectation it must print what it first did, and it may lie anywhere.
    std::fs::write(folder.outside("loose.tiny"), program).unwrap();
    assert_eq!(search(&folder, "start..main ../loose.tiny").1["commit"], culprit);
    folder
        .write("corpus/new.out", "other")
        .run("bisect --git start..main corpus/new.tiny")
        .exits(2)
        .says("good commit");
}

#[test]
fn code_and_figures_are_followed_into_a_merged_branch() {
    let folder = tiny::repository();
    let refactored = folder.refactor("idle").commit("Refactor");
    folder.git("checkout -b side");
    let slower = folder.slow_down().commit("Slow down");
    folder.write("side", "").commit("Side");
    folder.git("checkout main");
    pass_time(&folder, 2);
    folder.git("merge side --no-edit");
    let (_, found) = search(&folder, &format!("start..main {FACTORIAL} --until code"));
    assert_eq!(found["commit"], slower);
    assert_eq!(search(&folder, "start..main --until code").1["commit"], refactored);
    let (program, totals) =
        (entry(&found["comparison"]["programs"], "name", FACTORIAL), &found["comparison"]["totals"]);
    let bounds = [
        format!("'compiler_size>{}'", entry(totals, "figure", "compiler_size")["base"]),
        format!("'program_size > {}'", entry(totals, "figure", "program_size")["base"]),
        format!("'run_fuel>{}' {FACTORIAL}", program["run_fuel"]["base"]),
        format!("'compile_fuel>{}' {FACTORIAL}", program["compile_fuel"]["base"]),
    ];
    for bound in bounds {
        assert_eq!(search(&folder, &format!("start..main --until {bound}")).1["commit"], slower, "{bound}");
    }
}

#[test]
fn a_range_that_holds_no_change_is_reported_as_that() {
    let folder = tiny::repository();
    pass_time(&folder, 1);
    let ran = folder.run("bisect --git start..main --json");
    assert!(ran.exits(0).says("nothing to bisect").stdout.contains("\"commit\": null"));
    for (words, cause) in [
        ("main..start", "holds no commit"),
        ("main", "not a range"),
        ("start..main --until 'compiler_size>1'", "must start from a good commit"),
        ("start..main --until 'speed>1'", "unknown figure `speed`"),
        ("start..main --until fast", "it takes `code`"),
        ("start..main missing.tiny", "cannot read missing.tiny"),
    ] {
        folder.run(&format!("bisect --git {words}")).exits(2).says(cause);
    }
}

#[test]
fn a_branch_that_forked_before_the_good_commit_is_blamed_only_for_what_it_did() {
    let folder = tiny::repository();
    folder.git("branch harmful");
    folder.miscompile().commit("An old fault");
    folder.git("checkout -b harmless");
    for name in ["one", "two", "three"] {
        folder.write(name, "").commit("Harmless");
    }
    folder.git("checkout harmful");
    let slower = folder.slow_down().commit("Slow down");
    pass_time(&folder, 1);
    folder.git("checkout main");
    folder.git("revert --no-edit HEAD");
    folder.edit(COMPILER, ") 32)", ") 33)");
    folder.commit("More memory");
    folder.git("tag good");
    folder.git("merge harmless --no-edit");
    folder.git("tag merged");
    let culprit = folder.miscompile().commit("Miscompile");
    for words in ["", "--until code"] {
        assert_eq!(search(&folder, &format!("good..main {FACTORIAL} {words}")).1["commit"], culprit);
    }
    folder.git("reset --hard merged");
    folder.git("merge harmful --no-edit");
    assert_eq!(search(&folder, &format!("good..main {FACTORIAL} --until code")).1["commit"], slower);
}
