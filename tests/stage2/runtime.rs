//! The compiler reads a built-in only when a program names it, so here a program names them all.

use std::fs;

use crate::compile::module;
use crate::support::CHECKOUT;

fn runtime_texts() -> impl Iterator<Item = String> {
    let files = glob::glob(&format!("{}/stage1/runtime/**/*.mere", glob::Pattern::escape(CHECKOUT))).unwrap();
    files.map(|file| fs::read_to_string(file.unwrap()).unwrap())
}

/// Every value that the runtime defines and does not hide.
fn built_ins() -> Vec<String> {
    let mut names = Vec::new();
    for text in runtime_texts() {
        let defined = text.lines().filter_map(|line| {
            let rest = ["let rec ", "let ", "and "].iter().find_map(|opening| line.strip_prefix(opening))?;
            rest.split(' ').next()
        });
        names.extend(defined.filter(|name| !name.starts_with('_')).map(str::to_owned));
    }
    assert!(names.iter().any(|name| name == "list_map"));
    names
}

#[test]
fn every_built_in_can_be_named() {
    let source: String = built_ins().iter().map(|name| format!("let _ = {name};\n")).collect();
    module(&source, &["--check-ir"]);
}

/// The compiler takes each byte of the runtime for a column.
#[test]
fn the_runtime_is_ascii() {
    for text in runtime_texts() {
        assert_eq!(text.lines().find(|line| !line.is_ascii()), None);
    }
}

#[test]
fn every_built_in_is_in_the_manual() {
    let manual = fs::read_to_string(format!("{CHECKOUT}/docs/library.md")).unwrap();
    let words: Vec<&str> = manual.split(|letter: char| !letter.is_alphanumeric() && letter != '_').collect();
    let missing: Vec<String> = built_ins().into_iter().filter(|name| !words.contains(&&**name)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}
