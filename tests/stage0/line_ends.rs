//! Stage0 and the self-hosted compiler read LF, CRLF and a lone CR alike.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use fixpoint::compiler::{Build, Compiler};
use fixpoint::{Project, mere};

use super::*;

const LINE_ENDS: [&str; 3] = ["\n", "\r\n", "\r"];

static ENGINE: LazyLock<Arc<Engine>> = LazyLock::new(|| {
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
    Arc::new(Engine::new(Cache::at(&cache, Cache::DEFAULT_LIMIT)))
});

static COMPILERS: LazyLock<[Compiler; 2]> = LazyLock::new(|| {
    let project =
        Project::open(concat!(env!("CARGO_MANIFEST_DIR"), "/fixpoint.toml"), ENGINE.clone()).unwrap();
    [0, 2].map(|stage| project.stage(stage).unwrap().unwrap_or_else(|broken| panic!("{broken}")))
});

/// What `compiler` makes of `source` with each kind of line end, always at the same path.
fn builds(compiler: &Compiler, source: &str) -> [Build; 3] {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("main.mere");
    LINE_ENDS.map(|line_end| {
        std::fs::write(&file, source.replace('\n', line_end)).unwrap();
        mere::compile(ENGINE.clone(), compiler, &file, &[], false).unwrap()
    })
}

fn printed_by(build: &Build) -> String {
    printed(Ok(build.module().unwrap().bytes().to_vec()))
}

#[test]
fn comments_pragmas_and_continued_strings_give_the_same_module() {
    let mut data = tempfile::NamedTempFile::new().unwrap();
    std::io::Write::write_all(&mut data, b"1\r2").unwrap();
    let path = data.path().display();
    let source =
        format!("// one\n  //@embed\nlet text = read_file \"{path}\"; // two\n\"a\\\n  b{{text}}\"\n");
    for compiler in &*COMPILERS {
        let [plain, others @ ..] = builds(compiler, &source);
        assert_eq!(printed_by(&plain), r#""ab1\r2""#, "{}", compiler.name);
        for other in others {
            assert_eq!(
                other.module().unwrap().digest(),
                plain.module().unwrap().digest(),
                "{}",
                compiler.name
            );
        }
    }
}

#[test]
fn an_error_has_the_same_place_and_excerpt() {
    for compiler in &*COMPILERS {
        let builds = builds(compiler, "// one\nlet a = 1;\nlet b = nowhere;\nb\n");
        let [plain, others @ ..] = builds.map(|build| String::from_utf8(build.outcome.stderr).unwrap());
        assert!(plain.contains("main.mere:3:9"), "{plain}");
        assert_eq!(others, [plain.clone(), plain]);
    }
}

#[test]
fn a_carriage_return_inside_a_literal_is_text() {
    for compiler in &*COMPILERS {
        let [build, ..] = builds(compiler, "(\"a\rb\", ord '\r')");
        assert_eq!(printed_by(&build), r#"("a\rb", 13)"#, "{}", compiler.name);
    }
}
