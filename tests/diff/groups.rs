//! Changes of one shape, the page that holds them all, and what is not a plain binary module.

use serde_json::{Value, json};

use super::{assemble, compare_wat, names};
use crate::support::Folder;

/// 300 functions whose constants all go up by one, and one more in which a real change comes with that.
fn renumbered() -> Folder {
    let module = |step: u32, operator: &str, more: &str| {
        let tagged =
            |number: u32| format!("(func $tag{number} (result i32) i32.const {})", 100 + number + step);
        let all: String = (0..300).map(tagged).collect();
        format!("(module {all} (func $sum (result i32) i32.const {step} i32.const 7 {operator}) {more})")
    };
    let folder = Folder::new();
    folder.write("old.wat", module(0, "i32.add", "(func $gone)"));
    folder.write("new.wat", format!("\u{feff}{}\r\n", module(1, "i32.sub", "(func $fresh nop nop nop)")));
    folder
}

#[test]
fn changes_of_one_shape_are_counted_and_the_odd_one_comes_first() {
    let folder = renumbered();
    let ran = folder.run("diff old.wat new.wat");
    ran.exits(1).says("changed    sum\n  alike      300 functions: i32.const 100 -> i32.const 101\n");
    ran.says("a change of this shape is in 299 other functions too").never_says("not shown");
    let diffs: Vec<&str> = ran.stdout.lines().filter(|line| line.starts_with("+++")).collect();
    assert_eq!(diffs, ["+++ new.wat: sum", "+++ new.wat: tag0"]);

    let json = folder.run("diff old.wat new.wat --json").stdout;
    let report: fixpoint::Difference = serde_json::from_str(&json).unwrap();
    assert_eq!(report.functions.changed.len(), 301);
    let json: Value = serde_json::from_str(&json).unwrap();
    assert_eq!(json["groups"][0]["functions"].as_array().unwrap().len(), 300);
    assert_eq!(json["details"][0]["sizes"], json!([7, 7]));
}

#[test]
fn the_page_holds_every_function_with_its_change_in_size() {
    let folder = renumbered();
    folder.run("diff old.wat new.wat --html page.html").exits(1);
    let page = folder.read("page.html");
    assert_eq!((page.matches("<details ").count(), page.matches(" data-alike").count()), (303, 300));
    assert!(
        page.contains(r#"data-growth="5" open><summary><b>fresh</b>"#) && page.contains("removed, -2 bytes")
    );
    assert_eq!(page.matches("<script>").count(), 1);
}

#[test]
fn a_new_member_of_a_recursion_group_changes_only_the_group() {
    let module = |extra: &str, end: &str| {
        let types = "(type (struct (field i32))) ".repeat(3);
        let first = u32::from(!extra.is_empty());
        let user = |n: u32| {
            format!(
                "(func $get{n} (param (ref {0})) (result i32) (struct.get {0} 0 (local.get 0)))",
                first + n
            )
        };
        format!("(module (rec {extra} {types} {end}) {})", (0..3).map(user).collect::<String>())
    };
    let report = compare_wat(&module("", ""), &module("(type (struct (field f64)))", ""));
    assert!(report.functions.changed.is_empty(), "{:?}", report.functions);
    assert_eq!(
        (names(&report.declarations.changed), names(&report.declarations.added)),
        (vec!["recursion group"], vec!["type[0]"])
    );

    // Two members with one signature are two types.
    let caller = |callee| {
        format!(
            "(module (rec (type $a (func)) (type $b (func))) (table 1 funcref) (func $f (call_indirect (type {callee}) (i32.const 0))))"
        )
    };
    assert_eq!(names(&compare_wat(&caller("$a"), &caller("$b")).functions.changed), ["f"]);
}

#[test]
fn components_are_compared_by_their_core_modules() {
    let component = |answer| {
        format!("(component (core module) (core module (func $answer (result i32) i32.const {answer})))")
    };
    let folder = Folder::new();
    folder
        .write("a.wasm", assemble(&component(1)))
        .write("b.wasm", assemble(&component(2)))
        .write("core.wat", "(module)");
    folder.run("diff a.wasm b.wasm").exits(1).says("only core module 2 is compared").says("+  i32.const 2");
    folder.run("diff a.wasm core.wat").exits(1).says("a.wasm: it is a component").never_says("invalid");
    folder.run("run a.wasm").exits(1).says("it is a component");
}

#[test]
fn text_that_does_not_assemble_is_an_error_with_its_place() {
    let folder = Folder::new();
    folder.write("bad.wat", "(module\n  (func i32.cons))").write("good.wat", r#"(func (export "_start"))"#);
    folder.run("diff good.wat bad.wat").exits(2).says("bad.wat:2:9");
    folder.run("run bad.wat").exits(2).says("bad.wat:2:9");
    folder.run("run good.wat").exits(0);
}
