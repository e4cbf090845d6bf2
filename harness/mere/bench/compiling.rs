//! A project in; how fast its stages compile it, and how long the everyday commands take, out.

use anyhow::{Result, anyhow};

use super::context::Bench;
use super::report::{Cell, Row, Throughput};
use super::stopwatch::summarise;
use crate::build::built_in::RUNTIME_FOLDER;
use crate::build::compiler::{Build, Job};
use crate::support::quantity::median;
use crate::support::{files, text};

impl Bench<'_> {
    pub(super) fn throughput(&self) -> Result<Vec<Throughput>> {
        let mut lines = 0;
        // To the compiler the runtime is data, so its lines are not counted.
        for source in self.project.sources().iter().filter(|name| !name.starts_with(RUNTIME_FOLDER)) {
            lines += text::read(&self.project.root().join(source))?.lines().count();
        }
        let mut job = Job { cached: false, ..self.project.compiler_job() };
        // A time limit would instrument the code.
        job.limits.timeout = None;
        let mut rows = Vec::new();
        for compiler in [self.project.stage0(), self.stage2] {
            if self.starts(&format!("{} on the compiler", compiler.name)) {
                let seconds = self.compile_time(|| self.project.compile(compiler, &job))?;
                let seconds = seconds.map_err(|failure| anyhow!("{} {failure}", compiler.name))?;
                rows.push(Throughput {
                    compiler: compiler.name.clone(),
                    lines,
                    seconds,
                    lines_a_second: lines as f64 / seconds,
                });
            }
        }
        Ok(rows)
    }

    /// The median time inside the compiler, without the engine's start-up.
    pub(super) fn compile_time(&self, build: impl Fn() -> Result<Build>) -> Result<Result<f64, String>> {
        let mut times = Vec::new();
        for _ in 0..self.plan.runs {
            let build = build()?;
            if let Err(failure) = build.module() {
                return Ok(Err(failure));
            }
            times.push(build.outcome.elapsed.as_secs_f64());
        }
        Ok(Ok(median(times)))
    }

    pub(super) fn commands(&self) -> Result<Vec<Row>> {
        let source = self.scratch_file("one_line.mere");
        files::write(&source, b"print \"hello\"\n")?;
        let build = self.compile(self.stage2, &source, true)?;
        let size = build.module().map_err(|failure| anyhow!("{} {failure}", self.stage2.name))?.bytes().len();
        let manifest = self.project.manifest_path().to_string_lossy();
        let commands: [(String, &[&str]); 3] = [
            (format!("run, one line ({size} bytes), warm"), &["run", "one_line.mere"]),
            ("bootstrap, unchanged".to_owned(), &["bootstrap", "--manifest", &manifest]),
            ("bootstrap, cold".to_owned(), &["bootstrap", "--no-cache", "--manifest", &manifest]),
        ];
        let taken = commands.into_iter().filter(|(name, _)| self.starts(name));
        taken
            .map(|(name, args)| Ok(Row { name, cells: vec![self.time_command(&self.fixpoint(args))?] }))
            .collect()
    }

    /// What a command prints may change from run to run. The first run is not counted.
    fn time_command(&self, words: &[String]) -> Result<Cell> {
        let mut figures = Vec::new();
        for _ in 0..=self.plan.runs {
            match self.time_once(words)? {
                Ok((figure, _)) => figures.push(figure),
                Err(failure) => return Ok(Cell::Failed(failure)),
            }
        }
        Ok(Cell::Measured(summarise(&figures[1..])))
    }
}
