//! Each limit in the manual, at its number and at one more, and alike in both compilers where both have it.

use std::fs;

use fixpoint::compiler::{Build, Compiler};
use fixpoint::invocation::{Ending, Limits};

use crate::compile::{build_file, build_with, joined, module_of, printed};
use crate::support::built::{STAGE0, STAGE2};

const MIB: usize = 1 << 20;
const NESTING: usize = 1_000;
const LINKS: usize = 200_000;
const TYPE_PARTS: usize = 10_000;
const COPIES: usize = 100_000;

fn both() -> [&'static Compiler; 2] {
    [&STAGE0, &STAGE2]
}

/// The first line of an error, and the line of the program that it is placed on.
#[track_caller]
fn refusal(build: Build) -> (String, usize) {
    assert!(matches!(build.outcome.ending, Ending::Exited(1)), "it {}", build.outcome.describe());
    let diagnostics = String::from_utf8(build.outcome.stderr).unwrap();
    let mut lines = diagnostics.lines().skip_while(|line| !line.starts_with("error["));
    let heading = lines.next().unwrap_or_else(|| panic!("no error in {diagnostics}")).to_owned();
    let place = lines
        .next()
        .and_then(|line| line.split_once(".mere:"))
        .filter(|(file, _)| !file.contains("runtime/"));
    let (_, place) = place.unwrap_or_else(|| panic!("no place in the program in {diagnostics}"));
    (heading, place.split(':').next().unwrap().parse().unwrap())
}

/// Gives the error's line.
#[track_caller]
pub fn assert_past(build: Build, text: &str) -> usize {
    let (heading, line) = refusal(build);
    assert!(heading.starts_with("error[LIMIT]") && heading.contains(text), "not `{text}`: {heading}");
    line
}

/// `program(limit)` is built, and `program(limit + 1)` is refused with `text`.
#[track_caller]
fn assert_exact(compilers: &[&Compiler], limit: usize, text: &str, program: impl Fn(usize) -> String) {
    for compiler in compilers {
        println!("{}: {}", compiler.name, &program(3)[..program(3).len().min(100)]);
        assert_eq!(module_of(&build_with(compiler, &program(limit), &[])).defect(), None);
        assert_past(build_with(compiler, &program(limit + 1), &[]), text);
    }
}

fn output(source: &str) -> String {
    printed(&module_of(&build_with(&STAGE2, source, &["--check-ir"])), &[], Limits::default())
}

#[test]
fn the_size_of_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let (entry, other) = (folder.path().join("entry.mere"), folder.path().join("other"));
    let embedding = format!("\n//@embed\nlet text = read_file {:?};", other.display().to_string());
    for compiler in both() {
        assert_exact(&[compiler], 16 * MIB, "larger than 16 MiB", |size| " ".repeat(size));
        for (source, line) in [("import \"other\";", 1), (&embedding, 3)] {
            fs::write(&entry, source).unwrap();
            fs::write(&other, " ".repeat(16 * MIB)).unwrap();
            module_of(&build_file(compiler, &entry, &[]));
            fs::write(&other, " ".repeat(16 * MIB + 1)).unwrap();
            assert_eq!(assert_past(build_file(compiler, &entry, &[]), "larger than 16 MiB"), line);
        }
    }
}

#[test]
fn imports_within_imports() {
    let folder = tempfile::tempdir().unwrap();
    let path = |file: usize| folder.path().join(format!("{file}.mere"));
    (0..201).for_each(|file| fs::write(path(file), format!("import \"{}.mere\";", file + 1)).unwrap());
    fs::write(path(201), "").unwrap();
    for compiler in both() {
        module_of(&build_file(compiler, &path(1), &[]));
        assert_past(build_file(compiler, &path(0), &[]), "more than 200 deep");
    }
}

#[test]
fn nesting() {
    // Each shape, and the levels that it has besides those that are repeated.
    for (before, open, inside, close, after, fixed) in [
        ("", "(", "1", ")", "", 0),
        ("let _ = ", "[", "1", "]", ";", 0),
        ("", "{ ", "1", " }", "", 0),
        ("let _ = ", "Some ", "1", "", ";", 0),
        ("let _ = ", "let x = ", "1", " in x", ";", 0),
        ("", "if true then ", "()", "", "", 0),
        ("", "match 1 with x -> ", "x", "", "", 0),
        ("let f = id", " >> id", "", "", "; f 1", 0),
        ("let f = fn (a, b, c) -> ", "(", "a", ")", ";", 1),
        ("let s = \"\"; \"a{", "(", "s", ")", "}b\"", 1),
        ("module M { let x = ", "(", "1", ")", "; }", 1),
        ("let xs = [1]; let f = fn () -> [x | x <- xs", ", true", "", "", "];", 3),
        ("let xs = [1]; [", "(", "x", ")", " | x <- xs, true, true]", 4),
        ("match 1 with ", "(", "x", ")", " -> x", 1),
        ("type t = ", "(", "int", ")", ";", 0),
        ("(1 : ", "(", "int", ")", ")", 2),
    ] {
        assert_exact(&both(), NESTING - fixed, "nested more than 1000", |depth| {
            format!("{before}{}{inside}{}{after}", open.repeat(depth), close.repeat(depth))
        });
    }
    let modules = |depth: usize| "module M { ".repeat(depth + 1) + &"}".repeat(depth + 1);
    assert_exact(&[&STAGE2], NESTING, "nested more than 1000", modules);
}

#[test]
fn neighbours_do_not_nest() {
    let source = format!("let xs = [1]; let f = fn () -> {}[];", "[x | x <- xs] :: ".repeat(NESTING + 1));
    for compiler in both() {
        module_of(&build_with(compiler, &source, &[]));
    }
}

/// The arguments after a shape have a line each, so the error's line tells what the shape counted for.
#[test]
fn every_kind_of_link_counts_once() {
    let arguments = "\nx".repeat(LINKS + 1);
    for (shape, links) in [
        ("x", 0),
        ("a || b && c == d :: e .. f + g * - h.i |> j", 10),
        ("f >> g << h", 2),
        ("f a b <| g @@ c", 4),
        ("let a = 1 in let b = c? in let rec f = g and h = i in 0", 4),
        ("if a then b else if c then d else e", 2),
        ("match a with 1 | 2 -> b | _ -> c", 2),
        ("{ a; b; c; }", 2),
        ("(a, b, [c, d, e,], [f, g])", 5),
        ("[a | a <- b, c, d <- e]", 2),
        ("{ R { a = 1, b = 2 } | a = 3, b = 4 }", 2),
        ("\"a{b}c{d}{e}\"", 3),
        ("fn (a, b) -> \\c d e -> 0", 3),
        ("match a with (b, [c, d, ...e], R { a = f, b = g }) -> 0", 4),
        ("a : int list list * (int, int) result -> Map['r, int, int]", 8),
    ] {
        let source = format!("type R = {{ a: int, b: int }}; ({shape}){arguments}");
        for compiler in both() {
            let line = assert_past(build_with(compiler, &source, &[]), "chain of more than 200000");
            assert_eq!(LINKS + 2 - line, links, "{}: {shape}", compiler.name);
        }
    }
}

#[test]
fn the_longest_chain_gives_its_result() {
    let chain = |links: usize| format!("let a = 7 in {}a", "let a = a in ".repeat(links - 1));
    for compiler in both() {
        let module = module_of(&build_with(compiler, &chain(LINKS), &[]));
        assert_eq!(printed(&module, &[], Limits::default()), "7");
        assert_past(build_with(compiler, &chain(LINKS + 1), &[]), "chain of more than 200000");
    }
}

#[test]
fn the_parts_of_a_type() {
    let tuple = |parts: usize| format!("({})", joined(parts - 1, |_| "1".to_owned(), ", "));
    let product = |parts: usize| joined(parts - 1, |_| "int".to_owned(), " * ");
    // Only its use at a tuple makes this function's type large, and only in the copy for that use.
    let specialised = |parts: usize| {
        let padding = ", 1".repeat(parts.saturating_sub(1 + 3 * 3_000));
        format!("let f = fn x -> (x, x, x{padding}) == fail \"\"; f {}", tuple(3_000))
    };
    let programs: [&dyn Fn(usize) -> String; 10] = [
        &|parts| format!("let x = {};", tuple(parts)),
        &|parts| format!("let x = {} :: [];", tuple(parts - 1)),
        &|parts| format!("match [{}] with Cons (a, b) -> 0 | _ -> 1", tuple(parts - 1)),
        // That of `list_iter` holds the item's type twice, the body's, and five more parts.
        &|parts| format!("for x in [{}] do {}", tuple(4_000), tuple(parts.max(8_008) - 8_005)),
        &|parts| format!("match {} with _ -> 0", tuple(parts)),
        &|parts| format!("type t = {};", product(parts)),
        &|parts| format!("type t = {{ field: {} }};", product(parts)),
        &|parts| format!("type t = A of {};", product(parts)),
        &|parts| format!("let f = fn (x: {}) -> 0;", product(parts - 2)),
        &specialised,
    ];
    for program in programs {
        assert_exact(&both(), TYPE_PARTS, "more than 10000 parts", |parts| program(parts.max(5)));
    }
}

#[test]
fn aliases_that_name_later_ones() {
    assert_exact(&both(), 100_000, "more than 100000 aliases", |count| {
        let aliases = joined(count - 1, |i| format!("type t{i} = t{};", i + 1), "\n");
        format!("type r = {{ x: t0 }}; {aliases} type t{} = int; (1 : t0)", count - 1)
    });
}

/// A program in which specialisation makes just so many copies. `f0` compares its argument in code that
/// nothing reaches, so it is copied for each type and needs no helper.
fn with_copies(mut copies: usize) -> String {
    const LEVELS: usize = 15;
    let steps = joined(LEVELS, |i| format!("let f{} = fn x -> f{i} [x] + f{i} (Some x);", i + 1), "\n");
    let mut source = format!("let f0 = fn x -> let unused = fn () -> x == x in 0;\n{steps}\n");
    // The first instance of each function is not a copy.
    copies += LEVELS + 1;
    for number in 0.. {
        let Some(level) = (copies + 1).ilog2().checked_sub(1).map(|level| LEVELS.min(level as usize)) else {
            break;
        };
        copies -= (2 << level) - 1;
        source += &format!("type t{number} = | T{number};\nlet _ = f{level} T{number};\n");
    }
    source
}

#[test]
fn copies_of_functions() {
    // The first pass after specialisation refuses this, which spares the others their work.
    let stop = "//@inline always\nlet rec again = fn (n: int) -> 1 + again n;\n";
    let build = |compiler, copies| build_with(compiler, &(with_copies(copies) + stop), &[]);
    module_of(&build(&STAGE0, COPIES));
    assert!(refusal(build(&STAGE2, COPIES)).0.starts_with("error[INLINE_RECURSIVE]"));
    for compiler in both() {
        assert_past(build(compiler, COPIES + 1), "100000 copies");
    }
}

#[test]
fn copied_source() {
    let function = |name: &str, bytes: usize| {
        let body = "let unused = fn () -> x == x in";
        format!("let {name} = fn x -> {body}{}0;\n", " ".repeat(bytes.max(body.len() + 2) - body.len() - 1))
    };
    let uses = joined(16, |i| format!("type t{i} = | T{i}; let _ = f T{i};"), "\n");
    assert_exact(&[&STAGE2], MIB, "16 MiB of copied source", |bytes| {
        format!("{}{}{uses}\nlet _ = g T0 + g T1;", function("f", MIB), function("g", bytes))
    });
}

#[test]
fn parameters() {
    let names = |count, form: fn(usize) -> String, separator| joined(count, form, separator);
    let programs: [&dyn Fn(usize) -> String; 4] = [
        &|count| format!("let f = fn ({}) -> a0;", names(count, |i| format!("a{i}"), ", ")),
        &|count| format!("let f = \\{} -> a0;", names(count, |i| format!("a{i}"), " ")),
        &|count| format!("{} a0", names(count, |i| format!("fn a{i} ->"), " ")),
        &|count| format!("extern fn f: {}int; f{}", "int -> ".repeat(count), " 1".repeat(count)),
    ];
    for program in programs {
        assert_exact(&[&STAGE2], 900, "more than 900 parameters", program);
    }
}

#[test]
fn what_a_function_captures_is_not_a_parameter() {
    let values = joined(64, |i| format!("let c{i} = u + {i} in"), " ");
    let (parameters, sum) = (joined(900, |i| format!("a{i}"), ", "), joined(64, |i| format!("c{i}"), " + "));
    let function = format!("\n//@inline never\nlet f = fn ({parameters}) -> a0 + a899 + {sum} in");
    let source = format!("let g = fn u -> {values} {function} f{}; g (list_len (args ()))", " 1".repeat(900));
    assert_eq!(output(&source), "2018");
}

#[test]
fn constructors() {
    for payload in ["", " of int"] {
        let variant = |count| format!("type t = {};", joined(count, |i| format!("C{i}{payload}"), "\n| "));
        let value = if payload.is_empty() { "" } else { " 1" };
        let subject = format!("if args () == [] then C65535{value} else C0{value}");
        let test = format!("match ({subject}) with C0{value} -> 0 | C65535{value} -> 1 | _ -> 2");
        assert_eq!(output(&(variant(65_536) + &test)), "1");
        let line = assert_past(build_with(&STAGE2, &variant(65_537), &[]), "more than 65536 constructors");
        assert_eq!(line, 65_537);
    }
}

#[test]
fn the_name_of_an_extern() {
    assert_exact(&[&STAGE2], 100_000, "longer than 100000 bytes", |length| {
        format!("extern fn {0}: int -> int;\n{0} 1", "e".repeat(length))
    });
}

#[test]
fn errors_in_one_run() {
    let said = |count| {
        let source = joined(count, |i| format!("let _ = unknown{i};"), "\n");
        String::from_utf8(build_with(&STAGE2, &source, &[]).outcome.stderr).unwrap()
    };
    for (count, stops) in [(100, false), (101, true)] {
        let said = said(count);
        assert_eq!(
            (said.matches("error[NAME]").count(), said.contains("more than 100 errors")),
            (100, stops)
        );
    }
}

#[test]
fn layouts_of_objects() {
    let tuple = |i: usize| format!("({}1, \"\"{})", "1, ".repeat(i % 90), ", \"\"".repeat(i / 90));
    let build = |count| {
        let uses = joined(count, |i| format!("let _ = keep {};", tuple(i)), "\n");
        build_with(&STAGE2, &format!("//@inline never\nlet keep = fn x -> 0;\n{uses}"), &["-O0"])
    };
    assert_eq!(module_of(&build(8_064)).defect(), None);
    assert_past(build(8_065), "8064 layouts");
}
