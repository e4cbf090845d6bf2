//! Programs that grow in one direction in; what ten times the size costs stage0 and stage2 out.

use anyhow::Result;

use super::context::Bench;
use super::report::{Cell, Figure, Growth};
use crate::build::compiler::Compiler;
use crate::support::files;

const FACTOR: usize = 10;

/// A name, the smaller size, and the program of a given size. Every part of it is reached and
/// depends on a value that is known only at run time, so that nothing can be dropped or folded.
type Direction = (&'static str, usize, fn(usize) -> String);

const DIRECTIONS: [Direction; 6] = [
    ("lines", 10_000, lines),
    ("functions", 2_000, functions),
    ("match arms", 500, match_arms),
    ("recursive group", 500, recursive_group),
    ("list items", 2_000, list_items),
    ("let chain", 1_000, let_chain),
];

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(line).collect()
}

fn lines(count: usize) -> String {
    let section = |n: usize| {
        format!(
            "type Record{n} = {{ count: int, label: str }};
type choice{n} = Empty{n} | Full{n} of Record{n};
let pick{n} = fn (n: int) ->
  if n % 3 == 0 then Empty{n}
  else Full{n} (Record{n} {{ count = n + {n}, label = str_of_int n }});
let step{n} = fn (n: int) ->
  match pick{n} n with
  | Empty{n} -> step{before} (n + 1)
  | Full{n} record -> str_len record.label + step{before} record.count;

",
            before = n - 1
        )
    };
    format!("let step0 = fn (n: int) -> n;\n{}step{} input", numbered(count / 10, section), count / 10)
}

fn functions(count: usize) -> String {
    let function =
        |n: usize| format!("let f{n} = fn (n: int) -> if n < {n} then n else f{} (n - 1) + {n};\n", n - 1);
    format!("let f0 = fn (n: int) -> n;\n{}f{count} input", numbered(count, function))
}

fn match_arms(count: usize) -> String {
    let cases = numbered(count, |n| format!("| Case{n} of int\n"));
    let makers = numbered(count, |n| format!("| {n} -> Case{n} input\n"));
    let readers = numbered(count, |n| format!("| Case{n} n -> n * {n}\n"));
    format!(
        "type wide =\n{cases};\nlet value = match input with\n{makers}| _ -> Case1 0;\nmatch value with\n{readers}"
    )
}

fn recursive_group(count: usize) -> String {
    let member = |n: usize| {
        format!(
            "and f{n} = fn n -> if n <= 0 then {n} else f{} (n - 1) + f{} (n - 2)\n",
            (n + 1) % (count + 1),
            n / 2
        )
    };
    format!("let rec f0 = fn n -> f1 n\n{};\nf0 input", numbered(count, member))
}

fn list_items(count: usize) -> String {
    format!("list_sum [\n{}]", numbered(count, |n| format!("input + {n},\n")))
}

fn let_chain(count: usize) -> String {
    let step = |n: usize| {
        format!("let x{n} = Some (option_default x{} 0 + option_default x{} 1) in\n", n - 1, n / 2)
    };
    format!("let chain = fn x0 ->\n{}x{count};\nchain (Some input)", numbered(count, step))
}

impl Bench<'_> {
    pub(super) fn scaling(&self) -> Result<Vec<Growth>> {
        let mut rows = Vec::new();
        for compiler in [self.project.stage0(), self.stage2] {
            for (direction, size, program) in DIRECTIONS {
                if self.starts(&format!("{} on {direction}", compiler.name)) {
                    rows.push(Growth {
                        compiler: compiler.name.clone(),
                        direction,
                        sizes: [size, size * FACTOR],
                        cells: [
                            self.cost(compiler, &program(size))?,
                            self.cost(compiler, &program(size * FACTOR))?,
                        ],
                    });
                }
            }
        }
        Ok(rows)
    }

    /// The time is the compiler's own; the memory is that of a process that does only this.
    fn cost(&self, compiler: &Compiler, program: &str) -> Result<Cell> {
        let source = self.scratch_file("grown.mere");
        files::write(&source, format!("let input = list_len (args ());\n{program}\n").as_bytes())?;
        let seconds = self.compile_time(|| self.compile(compiler, &source, false))?;
        let manifest = self.project.manifest_path().to_string_lossy();
        let mut words = match compiler.module() {
            Some(module) => self.runner_of("compiler.wasm", module.bytes())?,
            None => self.fixpoint(&["build", "--no-cache", "--stage", "0", "--manifest", &manifest]),
        };
        words.extend(["grown.mere", "-o", "grown.wasm"].map(str::to_owned));
        Ok(match (seconds, self.time_once(&words)?) {
            (Ok(seconds), Ok((figure, _))) => Cell::Measured(Figure { seconds, ..figure }),
            (Err(failure), _) | (_, Err(failure)) => Cell::Failed(failure),
        })
    }
}
