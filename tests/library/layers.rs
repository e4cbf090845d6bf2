//! The folders of harness/ stand in the order that docs/architecture.md gives, and keep to it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::manual::page;
use crate::support::{CHECKOUT, files_under};

/// Words that only some places may hold.
const CONFINED: &[(&str, &[&str])] = &[
    ("wasmtime::", &["exec/engine/"]),
    ("wasmtime_wasi::", &["exec/engine/"]),
    ("Spanned", &["manifest/"]),
    (".manifest()", &[]),
    (".written", &["released.rs"]),
    ("current_dir()", &["cli/", "released.rs"]),
    ("libc::", &["support/platform/"]),
    ("std::os::", &["support/platform/", "exec/engine/wasi_tests.rs"]),
    ("(unix)", &["support/platform/"]),
    ("(windows)", &["support/platform/"]),
    ("target_os", &["support/platform/"]),
    // On Windows it gives a path that equals no other, which `dunce::canonicalize` does not.
    (".canonicalize()", &[]),
    ("crate::stage0", &["build/built_in.rs"]),
];

/// One Rust file of the harness, without its comments and its unit tests.
struct Source {
    /// From harness/.
    path: PathBuf,
    code: String,
}

fn sources() -> Vec<Source> {
    let root = Path::new(CHECKOUT).join("harness");
    let read = |file: PathBuf| {
        let text = fs::read_to_string(&file).unwrap();
        let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        let code = Vec::from_iter(lines.filter(|line| !line.trim_start().starts_with("//"))).join("\n");
        Source { path: file.strip_prefix(&root).unwrap().to_owned(), code }
    };
    files_under(&root)
        .into_iter()
        .filter(|file| file.extension().is_some_and(|it| it == "rs"))
        .map(read)
        .collect()
}

/// The first cell of each row of the manual's map.
fn layers() -> Vec<String> {
    let page = page("docs/architecture.md");
    let map = page.split("\n## ").find(|section| section.starts_with("The harness")).unwrap();
    let table = map.split("\n\n").find(|block| block.starts_with('|')).unwrap();
    table.lines().filter_map(|row| Some(row.strip_prefix("| `")?.split_once("/`")?.0.to_owned())).collect()
}

/// The name after each `prefix` in `code`. A group in braces gives the first name of each member.
fn names_after<'a>(prefix: &str, code: &'a str) -> Vec<&'a str> {
    let name = |text: &'a str| text.trim_start().split(|it: char| !it.is_alphanumeric() && it != '_').next();
    let names = |rest: &'a str| match rest.strip_prefix('{') {
        Some(group) => group.split(';').next().unwrap().split(',').filter_map(name).collect(),
        None => Vec::from_iter(name(rest)),
    };
    code.split(prefix).skip(1).flat_map(names).collect()
}

#[test]
fn the_manual_maps_every_folder_and_only_three_files_stand_at_the_top() {
    let tops: BTreeSet<String> =
        sources().iter().map(|source| source.path.iter().next().unwrap().display().to_string()).collect();
    let files = ["lib.rs", "main.rs", "released.rs"].map(String::from);
    assert_eq!(tops, layers().into_iter().chain(files).collect());
}

#[test]
fn each_folder_uses_only_those_before_it() {
    let layers = layers();
    let mut upward = Vec::new();
    for Source { path, code } in sources() {
        let Some(own) = layers.iter().position(|layer| path.starts_with(layer)) else {
            continue;
        };
        // A released path may be passed on, but not used.
        let code = code.replace("pub use crate::released::", "");
        let is_below = |name: &&str| *name == "stage0" || layers[..=own].iter().any(|layer| layer == name);
        let named = names_after("crate::", &code).into_iter().filter(|name| !is_below(name));
        upward.extend(named.map(|name| format!("{} uses {name}", path.display())));
        let depth = path.iter().count() - usize::from(path.ends_with("mod.rs"));
        if code.contains(&"super::".repeat(depth)) {
            upward.push(format!("{} leaves its folder through `super`", path.display()));
        }
    }
    assert_eq!(upward, [""; 0]);
}

#[test]
fn what_a_folder_must_not_know_is_not_in_it() {
    let mut leaks = Vec::new();
    for Source { path, code } in sources() {
        let is_home = |homes: &[&str]| homes.iter().any(|home| path.starts_with(home));
        let leaked = CONFINED.iter().filter(|(word, homes)| code.contains(word) && !is_home(homes));
        leaks.extend(leaked.map(|(word, _)| format!("{} has `{word}`", path.display())));
    }
    assert_eq!(leaks, [""; 0]);
}

#[test]
fn no_files_of_one_folder_use_each_other_in_a_ring() {
    let used = |Source { path, code }: Source| {
        let siblings = names_after("super::", &code).into_iter();
        let siblings: Vec<PathBuf> =
            siblings.map(|name| path.with_file_name(name).with_extension("rs")).collect();
        (path, siblings)
    };
    let mut left: BTreeMap<PathBuf, Vec<PathBuf>> =
        sources().into_iter().filter(|source| !source.path.ends_with("mod.rs")).map(used).collect();
    let is_free = |left: &BTreeMap<_, _>, used: &[PathBuf]| used.iter().all(|file| !left.contains_key(file));
    while let Some(free) = left.iter().find(|(_, used)| is_free(&left, used)).map(|(file, _)| file.clone()) {
        left.remove(&free);
    }
    assert_eq!(Vec::from_iter(left.keys()), Vec::<&PathBuf>::new(), "these are in a ring, or use one");
}
