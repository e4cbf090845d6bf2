//! `fixpoint record`.

use crate::support::Folder;
use crate::toy::{Toy, add_corpus, program, with_runner};

#[test]
fn what_is_missing_is_written_and_nothing_else_without_update() {
    let folder = Folder::tiny();
    folder
        .write("corpus/new.tiny", "(def main () (do (put \"a\") (exit 4)))")
        .write("corpus/bad.tiny", "(fed)");
    folder.verdict("misbehaves").says("fixpoint record");
    folder.run("record").exits(0).says("2 recorded, 3 already").says("  expect-exit: 4");
    assert_eq!([folder.read("corpus/new.out"), folder.read("corpus/new.expect")], ["a", "expect-exit: 4\n"]);
    assert_eq!(folder.read("corpus/bad.expect"), "expect-error: error: expected `def`\n");
    folder.verdict("fixpoint");
    folder.append("corpus/new.expect", "run-args: x\n").write("corpus/new.tiny", "(def main () (put \"b\"))");
    folder.run("record").exits(1).says("--update");
    assert_eq!(folder.read("corpus/new.out"), "a");
    folder.run("record new --update").exits(0);
    assert_eq!([folder.read("corpus/new.out"), folder.read("corpus/new.expect")], ["b", "run-args: x\n"]);
    folder
        .edit("corpus/shout.tiny", "exit: 12", "exit: 13")
        .run("record --update")
        .exits(1)
        .says("a directive of its own");
    folder.run("record absent").exits(2).says("matches no corpus program");
}

#[test]
fn neither_a_crash_nor_a_disagreement_is_recorded() {
    let folder = Folder::tiny();
    folder.write("corpus/trap.tiny", "(def main () (/ 1 0))");
    folder.run("record trap").exits(1).says("not recorded").says("divide");
    folder.edit("src/compiler.tiny", "\"i32.div_s\"", "\"i32.div_u\"");
    folder.write("corpus/odd.tiny", "(def main () (exit (< (/ (- 0 4) 2) 0)))");
    folder.run("record odd").exits(1).says("stage0 and stage2 disagree");
    for name in ["trap.out", "trap.expect", "odd.out", "odd.expect"] {
        assert!(!folder.root.join("corpus").join(name).exists(), "{name}");
    }
}

#[test]
fn an_update_keeps_the_directives_that_still_hold() {
    let folder = Toy::sound().project();
    add_corpus(&folder);
    folder
        .write("corpus/hello.wat", program("note", "(call $say (i32.const 2))"))
        .write("corpus/hello.expect", "expect-stderr: note\nexpect-stderr: gone\n");
    folder.run("record --update").exits(0);
    assert_eq!(folder.read("corpus/hello.expect"), "expect-stderr: note\n");
}

#[test]
fn a_crash_that_a_runner_passes_on_is_not_recorded() {
    let folder = Toy::sound().project();
    add_corpus(&folder);
    folder.append("fixpoint.toml", "runner = ['sh', '-c', 'exit 139', '{module}']\n");
    folder.run("record --update").exits(1).says("not recorded");
    assert_eq!(folder.read("corpus/hello.out"), "hello\n");
    folder.write("corpus/hello.expect", "expect-exit: 139\n").run("record --update").exits(0);
}

#[test]
fn a_corpus_of_nothing_but_refusals_draws_a_note() {
    let folder = Folder::tiny();
    folder.write("new/a.tiny", "(fed)").write("new/b.tiny", "(fed)").edit(
        "fixpoint.toml",
        "corpus/*",
        "new/*",
    );
    folder.run("record").exits(0).says("2 recorded").says("refuses every one of them");
    folder.write("new/c.tiny", "(fed)").run("record").exits(0).never_says("refuses every");
}

#[test]
fn a_transcript_is_filled_in_and_then_holds_the_compiler_to_its_words() {
    let folder = Folder::tiny();
    folder.write("corpus/bad.tiny", "(fed)").write("corpus/bad.transcript", "# Why.\n$\n\n$ --loud\n");
    folder.run("record bad").exits(0).says("wrote bad.expect, wrote bad.transcript");
    let recorded = folder.read("corpus/bad.transcript");
    let answer = recorded.split_once("--loud\n").unwrap().1;
    assert!(answer.starts_with("  error: expected `def`\n  (module\n") && answer.ends_with(")\n[1]\n"));
    assert_eq!(recorded, format!("# Why.\n$\n{answer}\n$ --loud\n{answer}"));
    folder.verdict("fixpoint");

    let departs = |transcript: &str| folder.write("corpus/bad.transcript", transcript).verdict("misbehaves");
    departs("$ --loud\n...\n")
        .says("stage2 --loud, the call on line 1 of its transcript must end with status 0");
    departs("$\n[1]\n").says("also prints \"error: expected `def`\" after line 1");
    departs("error\n").says("in its .transcript file: line 1: a call is");
    departs("$\n  error: [..] `fed`\n[1]\n").says("where line 2 of its transcript has");
    folder.run("record bad --update").exits(1).says("the call leaves out");
    departs("$\n  error: other\n[1]\n");
    folder.run("record bad").exits(1).says("short of --update");
    folder.run("record bad --update").exits(0);
    assert_eq!(folder.read("corpus/bad.transcript"), format!("$\n{answer}"));
}

#[test]
fn silence_is_an_answer_that_only_an_update_replaces() {
    let folder = Folder::tiny();
    folder.write("corpus/new.tiny", "(def main () 0)").write("corpus/new.transcript", "$\n");
    folder.run("record new").exits(0);
    assert_eq!(folder.read("corpus/new.transcript"), "$\n[0]\n");
    folder.write("corpus/new.tiny", "(def main () (put \"a\"))");
    folder.edit("src/compiler.tiny", "(read-all source)", "(read-all source) (put-to 2 \"warning\")");
    std::fs::remove_file(folder.root.join("corpus/new.out")).unwrap();
    let ran = folder.run("record new");
    ran.exits(1).says("wrote new.out\n  its transcript is left as it is, short of --update");
    assert_eq!(folder.read("corpus/new.transcript"), "$\n[0]\n");
    folder.run("record new --update").exits(0);
    assert_eq!(folder.read("corpus/new.transcript"), "$\n  warning\n");
}

#[test]
fn a_transcript_is_read_as_people_save_it() {
    let folder = Folder::tiny();
    folder.write("corpus/factorial.transcript", "\u{feff}# Silent.\r\n$\r\n\r\n[0]");
    folder.verdict("fixpoint");
}

#[test]
fn a_transcript_of_no_corpus_program_fails_the_gate() {
    for name in ["corpus/factorail.transcript", "probes/deep.transcript"] {
        let folder = Folder::tiny();
        folder.write(name, "$\n").verdict("misbehaves").says(name).says("it is never checked");
    }
    let folder = Folder::tiny();
    folder.edit("fixpoint.toml", "\"corpus/*.tiny\"", "\"corpus/*.tiny\", \"!corpus/shout.tiny\"");
    folder.write("corpus/shout.transcript", "$\n").verdict("fixpoint");
}

#[test]
fn a_compilers_crash_is_not_recorded_in_a_transcript() {
    let script = "case \"$*\" in *--crash*) exit 139;; esac; exec \"$1\" run \"$2\"";
    let folder = with_runner(script);
    add_corpus(&folder);
    folder.write("corpus/hello.transcript", "$ --crash\n");
    folder.run("record").exits(1).says("not recorded: built by stage2 --crash");
    assert_eq!(folder.read("corpus/hello.transcript"), "$ --crash\n");
}
