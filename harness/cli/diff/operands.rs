//! The words A and B of `fixpoint diff` in, the two compilers that they name out.

use std::cell::OnceCell;
use std::path::Path;

use crate::build::compiler::Compiler;
use crate::exec::artifact::Artifact;
use crate::hunt;
use crate::project::Project;
use crate::project::past::Past;
use crate::report::advice::Command;
use anyhow::{Result, bail};

use crate::cli::{Global, output};

#[derive(Clone, Copy)]
enum Operand<'a> {
    Stage(usize),
    Blessed,
    Past(&'a str),
    File(&'a Path),
}

impl<'a> Operand<'a> {
    fn of(word: &'a Path) -> Self {
        let text = word.to_str().unwrap_or_default();
        match text.strip_prefix("stage").and_then(|number| number.parse::<u8>().ok()) {
            Some(number) => Operand::Stage(number.into()),
            None if text == "blessed" => Operand::Blessed,
            None if Past::parse(text).is_some() && !word.exists() => Operand::Past(text),
            None => Operand::File(word),
        }
    }
}

pub struct Operands<'a> {
    global: &'a Global,
    sides: [Operand<'a>; 2],
    /// Two files are compared without one.
    project: OnceCell<Project>,
}

impl<'a> Operands<'a> {
    pub fn new(global: &'a Global, words: [&'a Path; 2]) -> Self {
        Operands { global, sides: words.map(Operand::of), project: OnceCell::new() }
    }

    pub fn project(&self) -> Result<&Project> {
        if let Some(project) = self.project.get() {
            return Ok(project);
        }
        let project = self.global.project()?;
        Ok(self.project.get_or_init(|| project))
    }

    /// The project, if anything has needed it.
    pub fn opened_project(&self) -> Option<&Project> {
        self.project.get()
    }

    pub fn has_stage0(&self) -> bool {
        self.sides.iter().any(|side| matches!(side, Operand::Stage(0)))
    }

    /// Whether they are stage `first` and its successor.
    pub fn are_stages_from(&self, first: usize) -> bool {
        matches!(self.sides, [Operand::Stage(old), Operand::Stage(new)] if (old, new) == (first, first + 1))
    }

    pub fn compilers(&self) -> Result<[Compiler; 2]> {
        Ok([self.compiler(self.sides[0])?, self.compiler(self.sides[1])?])
    }

    pub fn compilers_for_tracing(&self) -> Result<[Compiler; 2]> {
        Ok([self.for_tracing(self.sides[0])?, self.for_tracing(self.sides[1])?])
    }

    fn compiler(&self, operand: Operand) -> Result<Compiler> {
        match operand {
            Operand::File(path) => {
                Ok(Compiler::from_wasm(path.display().to_string(), Artifact::read_any(path)?))
            }
            Operand::Blessed => self.project()?.seed(),
            Operand::Past(word) => self.project()?.compiler_named(word),
            Operand::Stage(number) => stage(self.project()?, number),
        }
    }

    /// A module that is one of the stages is rebuilt like that stage. Any other is traced as it is.
    fn for_tracing(&self, operand: Operand) -> Result<Compiler> {
        let (project, compiler) = (self.project()?, self.compiler(operand)?);
        let flags = &project.config().debug.trace_flags;
        let number = match operand {
            _ if flags.is_empty() => return Ok(compiler),
            Operand::Stage(number) => Some(number),
            Operand::Blessed | Operand::Past(_) | Operand::File(_) => stage_equal_to(project, &compiler)?,
        };
        let Some(number) = number else {
            let risk =
                format!("unless it was built with {}, the traces may part for no fault", flags.join(" "));
            output::remark(format_args!("note: {} is traced as it is; {risk}", compiler.name));
            return Ok(compiler);
        };
        Ok(Compiler { name: compiler.name, ..hunt::stage_for_tracing(project, number)? })
    }
}

/// A stage that is not valid is still given, to be compared as far as it goes.
fn stage(project: &Project, number: usize) -> Result<Compiler> {
    let broken = match project.stage(number)? {
        Ok(compiler) => return Ok(compiler),
        Err(broken) => broken,
    };
    match (&broken.build.output, broken.number) {
        (Some(invalid), _) if broken.number == number => {
            Ok(Compiler::from_wasm(format!("stage{number}"), invalid.clone()))
        }
        (_, ..=2) => bail!("{broken}\nthere is no module to compare"),
        _ => bail!("{broken}\nnext: {}", Command::Bisect { program: None }.line(project)),
    }
}

fn stage_equal_to(project: &Project, compiler: &Compiler) -> Result<Option<usize>> {
    for number in 1..=project.settle_by() {
        if project.stage(number)?.is_ok_and(|stage| stage.identity() == compiler.identity()) {
            return Ok(Some(number));
        }
    }
    Ok(None)
}
