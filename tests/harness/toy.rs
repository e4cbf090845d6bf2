//! Toy compilers, made from toy.wat, whose stages and faults a test lays out by hand.

use crate::support::{FIXPOINT, Folder};

const MANIFEST: &str = r#"format = 1

[stage0]
wasm = "seed.wat"

[compiler]
sources = ["src/**"]
args = []
emits = "wat"
"#;

pub const LOCK: &str = "\n[lock]\nfolder = \"stage2\"\n";

#[derive(Clone, Copy, Default)]
pub struct Toy<'a> {
    /// The file that it copies as the next stage.
    pub next: &'a str,
    /// Instructions to run before and after writing that stage, and after writing a program.
    pub before: &'a str,
    pub after: &'a str,
    pub program: &'a str,
    /// What `$say` writes, at address 500.
    pub text: &'a str,
}

impl Toy<'_> {
    /// The compiler at src/a.wat that builds itself.
    pub fn sound() -> Toy<'static> {
        Toy::building("src/a.wat")
    }

    pub fn building(next: &str) -> Toy<'_> {
        Toy { next, ..Toy::default() }
    }

    pub fn wat(self) -> String {
        include_str!("toy.wat")
            .replace("NEXT", self.next)
            .replace("BEFORE", self.before)
            .replace("AFTER", self.after)
            .replace("PROGRAM", self.program)
            .replace("TEXT", self.text)
    }

    /// A project whose sound seed builds this compiler from src/a.wat.
    pub fn project(self) -> Folder {
        let folder = Folder::new();
        folder
            .write("fixpoint.toml", MANIFEST)
            .write("seed.wat", Toy::sound().wat())
            .write("src/a.wat", self.wat());
        folder
    }
}

/// A project whose stage1, at src/a.wat, builds the first of `later`, and so on; the last builds `last`.
pub fn chain(later: &[&str], last: &str) -> Folder {
    let names: Vec<String> = later.iter().chain([&last]).map(|name| format!("src/{name}.wat")).collect();
    let folder = Toy::building(&names[0]).project();
    for pair in names.windows(2) {
        // The text tells apart two stages that build the same one.
        folder.write(&pair[0], Toy { text: &pair[0], ..Toy::building(&pair[1]) }.wat());
    }
    folder
}

/// A WASI command that runs `body`, with `text` at address 100, which `$say` writes to a file.
pub fn program(text: &str, body: &str) -> String {
    format!(
        r#"(import "wasi_snapshot_preview1" "fd_write" (func $fd_write (param i32 i32 i32 i32) (result i32)))
           (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
           (memory (export "memory") 1)
           (data (i32.const 0) "\64\00\00\00\{:02x}")
           (data (i32.const 100) "{}")
           (func $say (param i32) (drop (call $fd_write (local.get 0) (i32.const 0) (i32.const 1) (i32.const 8))))
           (func $main (export "_start") {body})"#,
        text.len(),
        text.bytes().map(|byte| format!("\\{byte:02x}")).collect::<String>()
    )
}

/// A project whose sound compiler is run by `script`, which is given the command and the module.
pub fn with_runner(script: &str) -> Folder {
    let folder = Toy::sound().project();
    folder
        .write("run.sh", script)
        .append("fixpoint.toml", &format!("runner = ['sh', 'run.sh', '{FIXPOINT}', '{{module}}']\n"));
    folder
}

pub const PRINT: &str = "(call $say (i32.const 1))";

/// Adds a corpus of one program, which prints a line.
pub fn add_corpus(folder: &Folder) {
    let table = "\n[corpus]\nprograms = [\"corpus/*.wat\"]\nargs = []\nstdin = [\"{input}\"]\n";
    folder.append("fixpoint.toml", table);
    folder.write("corpus/hello.wat", program("hello\n", PRINT)).write("corpus/hello.out", "hello\n");
}
