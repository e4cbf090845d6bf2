//! Programs that grow in one direction in; what ten times the size costs stage0 and stage2 out.

use anyhow::Result;

use super::context::Bench;
use super::report::{Cell, Figure, Growth};
use super::shapes::{DIRECTIONS, source};
use crate::build::compiler::Compiler;
use crate::support::files;

const FACTOR: usize = 10;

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
                            self.cost(compiler, &source(program, size))?,
                            self.cost(compiler, &source(program, size * FACTOR))?,
                        ],
                    });
                }
            }
        }
        Ok(rows)
    }

    /// The time is the compiler's own; the memory is that of a process that does only this.
    fn cost(&self, compiler: &Compiler, program: &str) -> Result<Cell> {
        let file = self.scratch_file("grown.mere");
        files::write(&file, program.as_bytes())?;
        let seconds = self.compile_time(|| self.compile(compiler, &file, false))?;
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
