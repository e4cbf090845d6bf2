//! `fixpoint diff` on two files, which needs no project.

use super::assemble;
use crate::support::Folder;

/// A folder with old.wasm and new.wasm.
fn two_modules() -> Folder {
    let folder = Folder::new();
    for (name, number) in [("old.wasm", 41), ("new.wasm", 42)] {
        folder.write(
            name,
            assemble(&format!("(module (func $same) (func $answer (result i32) i32.const {number}))")),
        );
    }
    folder
}

#[test]
fn the_status_says_whether_the_files_differ() {
    let folder = two_modules();
    folder.run("diff old.wasm old.wasm").exits(0);
    folder.run("diff old.wasm new.wasm").exits(1).says("+  i32.const 42");
    folder.run("diff old.wasm absent.wasm").exits(2).says("cannot read absent.wasm");
}

#[test]
fn options_choose_what_is_shown() {
    let folder = two_modules();
    let diff = |options: &str| folder.run(&format!("diff old.wasm new.wasm {options}"));
    diff("--stat").says("answer").never_says("i32.const");
    diff("--function same").says("the same instructions");
    diff("--function absent").exits(2);
    let json = diff("--json --html page.html").all();
    assert_eq!(serde_json::from_str::<serde_json::Value>(&json).unwrap()["kind"], "code");
    assert!(folder.read("page.html").contains("i32.const 42"));
}
