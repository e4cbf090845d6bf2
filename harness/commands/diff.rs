//! `fixpoint diff`: how two modules differ, or why two compilers disagree on an input.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice, print, println};
use anyhow::{Context, Result, bail, ensure};
use fixpoint::artifact::Artifact;
use fixpoint::compiler::{Build, Compiler, Job};
use fixpoint::corpus::Case;
use fixpoint::diff::{self, Kind, Options, Report, Side, TextReport};
use fixpoint::{Project, files, hunt, text};
use serde_json::json;

use super::{Global, status};

/// Show how two modules differ, or why two stages disagree on an input
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint diff stage2 stage3
  fixpoint diff blessed stage2 --function Lexer.scan
  fixpoint diff old.wasm new.wasm --html diff.html
  fixpoint diff stage1 stage2 --on program.mere
  fixpoint diff stage1 stage2 --trace

Exit status: 0 they are the same; 1 they differ.")]
pub struct Arguments {
    /// A stage's name such as stage2, `blessed`, or a wasm file
    #[arg(value_name = "A")]
    old: PathBuf,
    /// The same, for the other side
    #[arg(value_name = "B")]
    new: PathBuf,
    /// Show this function alone, at full length
    #[arg(long, value_name = "NAME", conflicts_with_all = ["stat", "trace"])]
    function: Option<String>,
    /// Show only the summary
    #[arg(long)]
    stat: bool,
    /// Print the report as JSON, with every list in full
    #[arg(long)]
    json: bool,
    /// Also write the report as one self-contained page
    #[arg(long, value_name = "FILE", conflicts_with = "trace")]
    html: Option<PathBuf>,
    /// Compile FILE with both, and name the first pass that differs [default: the compiler]
    #[arg(long, value_name = "FILE", num_args = 0..=1)]
    on: Option<Option<PathBuf>>,
    /// Run both on that input, and report where their calls part
    #[arg(long)]
    trace: bool,
}

const PAGE: Options = Options { function: None, most_diffs: 200, most_lines: 300 };
const ONE_FUNCTION: Options = Options { function: None, most_diffs: 100, most_lines: 100_000 };

pub fn run(global: &Global, arguments: Arguments) -> Result<ExitCode> {
    let command = Command { global, arguments: &arguments, project: OnceCell::new() };
    let operands = [Operand::of(&arguments.old), Operand::of(&arguments.new)];
    let are_alike = match (arguments.trace, &arguments.on) {
        (true, _) => command.trace(operands)?,
        (false, Some(_)) => command.compare_on_input(operands)?,
        (false, None) => command.compare_modules(operands)?,
    };
    Ok(status(are_alike))
}

#[derive(Clone, Copy)]
enum Operand<'a> {
    Stage(usize),
    Blessed,
    File(&'a Path),
}

impl<'a> Operand<'a> {
    fn of(word: &'a Path) -> Self {
        let text = word.to_str().unwrap_or_default();
        match text.strip_prefix("stage").and_then(|number| number.parse::<u8>().ok()) {
            Some(number) => Operand::Stage(number.into()),
            None if text == "blessed" => Operand::Blessed,
            None => Operand::File(word),
        }
    }
}

struct Command<'a> {
    global: &'a Global,
    arguments: &'a Arguments,
    /// Two files are compared without one.
    project: OnceCell<Project>,
}

impl Command<'_> {
    fn project(&self) -> Result<&Project> {
        if let Some(project) = self.project.get() {
            return Ok(project);
        }
        let project = self.global.project()?;
        Ok(self.project.get_or_init(|| project))
    }

    /// A stage that is not valid is still given, to be compared as far as it goes.
    fn compiler(&self, operand: Operand) -> Result<Compiler> {
        match operand {
            Operand::File(path) => {
                Ok(Compiler::from_wasm(path.display().to_string(), Artifact::new(text::read_bytes(path)?)))
            }
            Operand::Blessed => self
                .project()?
                .blessed()?
                .context("there is no blessed compiler: `fixpoint bless` writes one"),
            Operand::Stage(number) => match self.project()?.stage(number)? {
                Ok(compiler) => Ok(compiler),
                Err(broken) => match broken.build.output.clone().filter(|_| broken.number == number) {
                    Some(invalid) => Ok(Compiler::from_wasm(format!("stage{number}"), invalid)),
                    None => bail!("{broken}\n{}", advice(broken.number)),
                },
            },
        }
    }

    fn compilers(&self, [old, new]: [Operand; 2]) -> Result<[Compiler; 2]> {
        Ok([self.compiler(old)?, self.compiler(new)?])
    }

    fn compare_modules(&self, operands: [Operand; 2]) -> Result<bool> {
        let [old, new] = self.compilers(operands)?;
        let modules = [labelled_module(&old)?, labelled_module(&new)?];
        let report = self.compare(modules)?;
        self.write_page(modules, true)?;
        match self.arguments.json {
            true => println!("{}", serde_json::to_string_pretty(&report)?),
            false => print!("{}", self.render(&report)),
        }
        Ok(report.kind == Kind::Identical)
    }

    fn compare(&self, [old, new]: [(&str, &[u8]); 2]) -> Result<Report> {
        let options = match &self.arguments.function {
            Some(name) => Options { function: Some(name.clone()), ..ONE_FUNCTION },
            None if self.arguments.stat => Options { most_diffs: 0, ..Options::default() },
            None => Options::default(),
        };
        let report = diff::compare(old, new, &options);
        if let Some(name) = &options.function {
            ensure!(
                !report.diffs.is_empty(),
                "neither {} nor {} has a function called `{name}`",
                old.0,
                new.0
            );
        }
        Ok(report)
    }

    fn render(&self, report: &Report) -> String {
        let text = TextReport::new(wants_colour()).summary(report);
        match self.arguments.function {
            Some(_) => text.diffs(report).finish(),
            None if self.arguments.stat => text.finish(),
            None => text.details(report).finish(),
        }
    }

    fn write_page(&self, [old, new]: [(&str, &[u8]); 2], with_stages: bool) -> Result<()> {
        let Some(path) = &self.arguments.html else {
            return Ok(());
        };
        let report = diff::compare(old, new, &Options { function: self.arguments.function.clone(), ..PAGE });
        let mut chain = Vec::new();
        if let Some(project) = self.project.get().filter(|_| with_stages) {
            let stages = project.chain(project.stage0(), project.last_stage(), |_| ())?.stages;
            chain.extend(stages.iter().map(|stage| Side::of(&stage.name(), stage.module.bytes())));
        }
        for side in [&report.old, &report.new] {
            if chain.iter().all(|shown| shown.label != side.label) {
                chain.push(side.clone());
            }
        }
        files::write(path, diff::html(&report, &chain).as_bytes())
    }

    fn input_name(&self) -> String {
        let file = self.arguments.on.iter().flatten().next();
        file.map_or("the compiler".to_owned(), |file| file.display().to_string())
    }

    /// The input, with the flags that the corpus would give it unless stage0 is to build it.
    fn job(&self, operands: [Operand; 2]) -> Result<Job> {
        let project = self.project()?;
        let Some(Some(file)) = &self.arguments.on else {
            return Ok(project.compiler_job());
        };
        let job = project.program_job(file)?;
        let has_stage0 = operands.iter().any(|operand| matches!(operand, Operand::Stage(0)));
        Ok(match &project.manifest().corpus {
            Some(suite) if !has_stage0 => Case::read(file)?.job_for_stage(job, suite.get_ref(), 1),
            _ => job,
        })
    }

    fn compare_on_input(&self, operands: [Operand; 2]) -> Result<bool> {
        let (project, job, compilers) = (self.project()?, self.job(operands)?, self.compilers(operands)?);
        let builds = [project.compile(&compilers[0], &job)?, project.compile(&compilers[1], &job)?];
        let agree = hunt::same_result(project, &builds[0], &builds[1]);
        let dumps = if agree { None } else { hunt::first_differing_dump(project, &compilers, &job)? };
        let labels = compilers.each_ref().map(|compiler| format!("{}'s output", compiler.name));
        let outputs = [0, 1].map(|side| {
            (labels[side].as_str(), builds[side].output.as_ref().map_or(&[][..], Artifact::bytes))
        });
        self.write_page(outputs, false)?;
        let both_wrote = builds.iter().all(|build| build.output.is_some());
        let report = both_wrote.then(|| self.compare(outputs)).transpose()?;
        if self.arguments.json {
            let endings = builds.each_ref().map(|build| build.outcome.describe());
            println!(
                "{:#}",
                json!({ "agree": agree, "endings": endings, "dumps": dumps, "outputs": report })
            );
            return Ok(agree);
        }
        let [old, new] = compilers.each_ref().map(|compiler| &compiler.name);
        let verb = if agree { "agree" } else { "disagree" };
        println!("{}", diff::printable(&format!("{old} and {new} {verb} on {}", self.input_name())));
        let pass_is_named = dumps.as_ref().is_some_and(|dumps| dumps.difference.is_some());
        dumps.iter().for_each(|dumps| print!("{}", dumps.render(wants_colour())));
        if !agree {
            self.print_results(&compilers, &builds, report.as_ref(), pass_is_named);
        }
        Ok(agree)
    }

    /// Once a pass is named, what follows from it is only summarised.
    fn print_results(
        &self,
        compilers: &[Compiler; 2],
        builds: &[Build; 2],
        report: Option<&Report>,
        pass_is_named: bool,
    ) {
        let endings = builds
            .each_ref()
            .map(|build| build.module().map_or_else(|failure| failure, |_| build.outcome.describe()));
        if endings[0] != endings[1] && !pass_is_named {
            for (compiler, ending) in compilers.iter().zip(endings) {
                println!("{} {ending}", diff::printable(&compiler.name));
            }
        }
        match report {
            Some(report) if pass_is_named && self.arguments.function.is_none() => {
                print!("\n{}", TextReport::new(wants_colour()).summary(report).finish());
            }
            Some(report) => print!("\n{}", self.render(report)),
            None => {}
        }
    }

    fn trace(&self, operands: [Operand; 2]) -> Result<bool> {
        let project = self.project()?;
        let compilers = [self.for_tracing(operands[0])?, self.for_tracing(operands[1])?];
        let trace = hunt::trace_compilers(project, &compilers, &self.job(operands)?)?;
        match self.arguments.json {
            true => println!("{}", serde_json::to_string_pretty(&trace)?),
            false => println!("on {}, {trace}", diff::printable(&self.input_name())),
        }
        Ok(trace.next.is_none())
    }

    /// A module that is one of the stages is rebuilt like that stage. Any other is traced as it is.
    fn for_tracing(&self, operand: Operand) -> Result<Compiler> {
        let (project, compiler) = (self.project()?, self.compiler(operand)?);
        let flags = &project.manifest().debug.trace_flags;
        let is_this = |number: &usize| {
            let digest = |compiler: &Compiler| compiler.module().map(Artifact::digest);
            project
                .stage(*number)
                .is_ok_and(|stage| stage.is_ok_and(|stage| digest(&stage) == digest(&compiler)))
        };
        let number = match operand {
            _ if flags.is_empty() => return Ok(compiler),
            Operand::Stage(number) => Some(number),
            Operand::Blessed | Operand::File(_) => (1..=project.settle_by()).find(is_this),
        };
        let Some(number) = number else {
            let name = diff::printable(&compiler.name);
            eprintln!(
                "note: {name} is traced as it is; unless it was built with {}, the traces may part for no fault",
                flags.join(" ")
            );
            return Ok(compiler);
        };
        Ok(Compiler { name: compiler.name, ..hunt::stage_for_tracing(project, number)? })
    }
}

fn labelled_module(compiler: &Compiler) -> Result<(&str, &[u8])> {
    let missing = || format!("{} is not a wasm module: compare what it builds, with --on", compiler.name);
    Ok((&compiler.name, compiler.module().with_context(missing)?.bytes()))
}

/// What to run when stage `number` could not be built.
fn advice(number: usize) -> String {
    match number {
        0..=2 => "there is no module to compare".to_owned(),
        _ => format!("next: fixpoint diff stage{} stage{} --trace", number - 2, number - 1),
    }
}

fn wants_colour() -> bool {
    AutoStream::choice(&std::io::stdout()) != ColorChoice::Never
}
