//! Stage0's lists of what lies beyond Core Mere hold just the names that stage1/ has.

use std::collections::BTreeSet;
use std::fs;

use walkdir::WalkDir;

use super::*;

type Names = BTreeSet<String>;

fn source(path: &str) -> String {
    fs::read_to_string(format!("{}/{path}", CHECKOUT)).unwrap()
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start).unwrap().1.split_once(end).unwrap().0
}

fn listed_by_stage0(list: &str) -> Names {
    let text = source("stage0/support/core.rs");
    let words = between(&text, &format!("const {list}: &str = \""), "\"").split_whitespace();
    words.filter(|word| *word != "\\").map(str::to_owned).collect()
}

/// What `name_in` finds on the lines of the runtime, beyond its Core files and not hidden.
fn beyond_core(name_in: fn(&str) -> Option<&str>) -> Names {
    let names = |in_core: bool| -> Names {
        let files = WalkDir::new(format!("{CHECKOUT}/stage1/runtime"))
            .into_iter()
            .map(|file| file.unwrap().into_path());
        let files =
            files.filter(|file| file.is_file() && file.parent().unwrap().ends_with("core") == in_core);
        let text: String = files.map(|file| fs::read_to_string(file).unwrap()).collect();
        let names = text.lines().filter_map(name_in);
        names.filter(|name| !name.starts_with('_') && !name.starts_with("Rt")).map(str::to_owned).collect()
    };
    &names(false) - &names(true)
}

/// The words in quotes within the square brackets of a table in unsupported.mere.
fn unsupported(table: &str) -> Names {
    let text = source("stage1/types/unsupported.mere");
    let lists =
        between(&text, &format!("let {table} = "), ";").split('[').filter(|list| list.starts_with('"'));
    let lists = lists.map(|list| list.split_once(']').unwrap().0);
    lists.flat_map(|list| list.split('"').skip(1).step_by(2)).map(str::to_owned).collect()
}

#[test]
fn the_values_are_those_of_stage1() {
    let defined = beyond_core(|line| {
        ["let rec ", "let ", "and "].iter().find_map(|keyword| line.strip_prefix(keyword))?.split(' ').next()
    });
    for (list, names, code) in
        [("VALUES", defined, "NOT_CORE"), ("UNSUPPORTED_VALUES", unsupported("values"), "UNSUPPORTED")]
    {
        assert_eq!(listed_by_stage0(list), names);
        let name = names.first().unwrap();
        assert_refused(compile(name), code, name);
    }
}

#[test]
fn the_types_are_those_of_stage1() {
    let mut defined = beyond_core(|line| {
        let heading = line.strip_prefix("type ").or_else(|| line.strip_prefix("drop type "))?;
        heading.split(" =").next()?.rsplit(' ').next()
    });
    defined.insert("float".to_owned());
    for (list, names, code) in
        [("TYPES", defined, "NOT_CORE"), ("UNSUPPORTED_TYPES", unsupported("types"), "UNSUPPORTED")]
    {
        assert_eq!(listed_by_stage0(list), names);
        let name = names.first().unwrap();
        assert_refused(compile(&format!("fn (x: {name}) -> x")), code, name);
    }
}

#[test]
fn the_runtime_keeps_its_own_meaning_of_a_name() {
    assert_eq!(output("let strbuf_push = 1; let _concat = 2; (\"a\" ++ \"b\", [1])"), "(\"ab\", [1])");
}
