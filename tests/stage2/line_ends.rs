//! Stage0 and the self-hosted compiler read LF, CRLF and a lone CR alike.

use std::fs;

use fixpoint::compiler::{Build, Compiler};
use fixpoint::invocation::Limits;

use crate::compile::{build_file, module_of, printed};
use crate::support::built::{STAGE0, STAGE2};

/// What `compiler` makes of `source` with each kind of line end, always at the same path.
fn builds(compiler: &Compiler, source: &str) -> [Build; 3] {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("main.mere");
    ["\n", "\r\n", "\r"].map(|line_end| {
        fs::write(&file, source.replace('\n', line_end)).unwrap();
        build_file(compiler, &file, &[])
    })
}

fn printed_by(build: &Build) -> String {
    printed(&module_of(build), &[], Limits::default())
}

#[test]
fn comments_pragmas_and_continued_strings_give_the_same_module() {
    let data = tempfile::NamedTempFile::new().unwrap();
    fs::write(&data, "1\r2").unwrap();
    let path = data.path().display();
    let source =
        format!("// one\n  //@embed\nlet text = read_file \"{path}\"; // two\n\"a\\\n  b{{text}}\"\n");
    for compiler in [&*STAGE0, &*STAGE2] {
        let builds = builds(compiler, &source);
        assert_eq!(printed_by(&builds[0]), r#""ab1\r2""#, "{}", compiler.name);
        let [plain, others @ ..] = builds.map(|build| module_of(&build).digest());
        assert_eq!(others, [plain; 2], "{}", compiler.name);
    }
}

#[test]
fn an_error_has_the_same_place_and_excerpt() {
    for compiler in [&*STAGE0, &*STAGE2] {
        let builds = builds(compiler, "// one\nlet a = 1;\nlet b = nowhere;\nb\n");
        let [plain, others @ ..] = builds.map(|build| String::from_utf8(build.outcome.stderr).unwrap());
        assert!(plain.contains("main.mere:3:9"), "{plain}");
        assert_eq!(others, [plain.clone(), plain]);
    }
}

#[test]
fn a_carriage_return_inside_a_literal_is_text() {
    for compiler in [&*STAGE0, &*STAGE2] {
        let [build, ..] = builds(compiler, "(\"a\rb\", ord '\r')");
        assert_eq!(printed_by(&build), r#"("a\rb", 13)"#, "{}", compiler.name);
    }
}
