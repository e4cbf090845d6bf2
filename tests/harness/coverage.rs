//! `fixpoint coverage`: what is reached, by whom, and where it was written.

use std::fs;

use serde_json::{Value, json};
use sourcemap::SourceMapBuilder;
use wasmparser::{Parser, Payload};

use crate::support::{Folder, Ran};
use crate::toy::{Toy, add_corpus, program};

fn coverage(folder: &Folder) -> (Ran, Value) {
    let ran = folder.run("coverage --json c.json --lcov c.info --html c.html");
    ran.exits(0);
    (ran, serde_json::from_str(&folder.read("c.json")).unwrap())
}

fn function<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["functions"].as_array().unwrap().iter().find(|function| function["name"] == name).unwrap()
}

#[test]
fn a_function_is_unreached_until_a_program_reaches_it() {
    let folder = Folder::tiny();
    fs::remove_file(folder.root.join("corpus/unclosed.tiny")).unwrap();
    let (ran, report) = coverage(&folder);
    assert_eq!(report["unreached_functions"], json!(["*", "exit", "first-argument", "refuse"]));
    ran.says("the stage has no line table");
    assert!(
        folder.read("c.info").contains("FNDA:0,refuse\n") && folder.read("c.info").contains("FNDA:3,main\n")
    );
    folder.write("corpus/open.tiny", "; expect-error: a string is not closed\n(def main () \"");
    let (_, later) = coverage(&folder);
    assert_eq!(later["unreached_functions"], json!(["*", "first-argument"]));
    assert_eq!(function(&later, "refuse")["programs"], 1);
    assert!(later["block_count"]["reached"].as_u64() > report["block_count"]["reached"].as_u64());
}

#[test]
fn an_instruction_counts_only_in_a_run_that_is_as_expected() {
    let folder = Folder::tiny();
    assert_eq!(coverage(&folder).1["unexecuted_instructions"], json!([]));
    let (ran, report) = coverage(folder.write("corpus/factorial.out", "wrong\n"));
    assert_eq!(report["unexecuted_instructions"].as_array().unwrap().len(), 1);
    ran.says("  i32.mul               in corpus/");
}

#[test]
fn an_instruction_that_is_emitted_for_one_signedness_only_is_named() {
    let folder = Toy::sound().project();
    add_corpus(&folder);
    let (signed, unsigned) = ("(drop (i32.load16_s (i32.const 0)))", "(drop (i32.load16_u (i32.const 0)))");
    let is_named = |body: &str| {
        folder.write("corpus/load.wat", program("", &format!("{body} (drop (i32.extend8_s (i32.const 0)))")));
        let (ran, report) = coverage(folder.write("corpus/load.out", ""));
        ran.never_says("extend8_u");
        let is_listed = report["unemitted_instructions"].as_array().unwrap().contains(&json!("i32.load16_s"));
        [is_listed, ran.stdout.contains("i32.load16_s"), folder.read("c.html").contains("i32.load16_s")]
    };
    assert_eq!(is_named(unsigned), [true; 3]);
    assert_eq!(is_named(&format!("{unsigned} {signed}")), [false; 3]);
}

#[test]
fn a_function_does_not_hide_behind_a_reached_one_with_a_like_name() {
    let folder = Toy::sound().project();
    add_corpus(&folder);
    let names = ["main$2", "main$helper", "write"]
        .map(|name| format!("(func (@name \"{name}\") (drop (i32.const 0)))"));
    let (_, report) = coverage(folder.append("src/a.wat", &names.concat()));
    let is_unreached = |name: &str| report["unreached_functions"].as_array().unwrap().contains(&json!(name));
    assert_eq!(["main", "main$2", "main$helper", "write"].map(is_unreached), [false, false, true, true]);
}

/// A toy whose source map puts each function on a line of `src/notes.x`, except that
/// the last instructions of `main`, which only a program reaches, are on the line after.
fn toy_with_places() -> Folder {
    let text = Toy::sound().wat();
    let module = wat::parse_str(&text).unwrap();
    let mut map = SourceMapBuilder::new(None);
    let bodies = Parser::new(0).parse_all(&module).filter_map(|payload| match payload.unwrap() {
        Payload::CodeSectionEntry(body) => Some(body.range()),
        _ => None,
    });
    let bodies = Vec::from_iter(bodies);
    let starts = bodies.iter().map(|body| body.start).chain([bodies.last().unwrap().end - 3]);
    for (line, offset) in (0..).zip(starts) {
        map.add(0, offset as u32, line, 0, Some("../notes.x"), None, false);
    }
    let url = map.into_sourcemap().to_data_url().unwrap().replace(";charset=utf-8", "");
    let length = format!("\\{:02x}\\{:02x}", url.len() & 127 | 128, url.len() >> 7);
    let folder = Toy::sound().project();
    add_corpus(&folder);
    folder.write("src/a.wat", format!("{text}(@custom \"sourceMappingURL\" \"{length}{url}\")"));
    folder.write(
        "src/notes.x",
        "length\r\nwrite\r\n<b>say</b> & so on\r\nread\r\nopen\r\nstamp\r\nitself\r\nmain\r\nlast",
    );
    folder
}

#[test]
fn lines_are_reported_and_the_self_compile_is_counted_apart() {
    let folder = toy_with_places();
    let (ran, report) = coverage(&folder);
    assert_eq!(report["unreached_functions"], json!(["compile_itself", "length", "open", "say", "stamp"]));
    assert_eq!(report["line_count"], json!({ "total": 9, "reached": 4, "self_compile_only": 3 }));
    ran.says("say  src/notes.x:3\n").says("compile_itself  src/notes.x:7  (the self-compile reaches them)");
    let lcov = folder.read("c.info");
    for record in
        ["SF:src/notes.x", "FN:3,say", "DA:2,1", "DA:3,0", "DA:7,0", "DA:9,1", "LF:9\nLH:4\nend_of_record"]
    {
        assert!(lcov.contains(&format!("\n{record}\n")), "no {record} in:\n{lcov}");
    }
    let row = "<tr class=\"never\"><th>3</th><th>never</th><td>&lt;b&gt;say&lt;/b&gt; &amp; so on</td></tr>";
    assert!(folder.read("c.html").contains(row));
}

#[test]
fn what_cannot_be_measured_is_said() {
    Toy::sound().project().run("coverage").exits(2).says("no [corpus] or [probes]");
    let folder = Folder::tiny();
    folder.edit("fixpoint.toml", "corpus/*", "corpse/*").run("coverage").exits(2).says("matches no file");
    let folder = Folder::tiny();
    folder.write("corpus/bad.tiny", "(def").write("corpus/bad.out", "");
    folder.run("coverage").exits(1).says("corpus/bad.tiny does not build as expected");
    folder.append("src/compiler.tiny", "(").run("coverage").exits(1).says("there is no stage to measure");
    folder.edit("fixpoint.toml", "emits", "runner = ['true', '{module}']\nemits");
    folder.run("coverage").exits(2).says("without a `runner`").says("an `adapter`").says("mutate");
}
