//! `fixpoint diff` on two files, which needs no project.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use super::assemble;

/// The exit status and all the output of `fixpoint diff WORDS`, beside old.wasm and new.wasm.
fn diff(folder: &TempDir, words: &str) -> (i32, String) {
    for (name, number) in [("old.wasm", 41), ("new.wasm", 42)] {
        let module = format!("(module (func $same) (func $answer (result i32) i32.const {number}))");
        fs::write(folder.path().join(name), assemble(&module)).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_fixpoint"));
    let output = command.arg("diff").args(words.split(' ')).current_dir(folder.path()).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn the_status_says_whether_the_files_differ() {
    let folder = TempDir::new().unwrap();
    assert_eq!(diff(&folder, "old.wasm old.wasm").0, 0);
    let (status, text) = diff(&folder, "old.wasm new.wasm");
    assert!(status == 1 && text.contains("+  i32.const 42"), "{text}");
    let (status, text) = diff(&folder, "old.wasm absent.wasm");
    assert!(status == 2 && text.contains("cannot read absent.wasm"), "{text}");
}

#[test]
fn options_choose_what_is_shown() {
    let folder = TempDir::new().unwrap();
    let (_, summary) = diff(&folder, "old.wasm new.wasm --stat");
    assert!(summary.contains("answer") && !summary.contains("i32.const"));
    assert!(diff(&folder, "old.wasm new.wasm --function same").1.contains("the same instructions"));
    assert_eq!(diff(&folder, "old.wasm new.wasm --function absent").0, 2);
    let (_, json) = diff(&folder, "old.wasm new.wasm --json --html page.html");
    assert_eq!(serde_json::from_str::<serde_json::Value>(&json).unwrap()["kind"], "code");
    assert!(fs::read_to_string(folder.path().join("page.html")).unwrap().contains("i32.const 42"));
}
