//! The word after `--stage` in, the compiler that it names out.

use std::str::FromStr;

use anyhow::{Result, ensure};

use crate::build::compiler::Compiler;
use crate::project::Project;
use crate::project::chain::Broken;
use crate::project::past::Past;

#[derive(Clone)]
pub(super) enum Stage {
    /// Of the current sources.
    Number(usize),
    Blessed,
    Past(Past),
}

impl FromStr for Stage {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Stage, Self::Err> {
        if word == "blessed" {
            return Ok(Stage::Blessed);
        }
        let number = word.strip_prefix("stage").unwrap_or(word).parse().ok().map(Stage::Number);
        number
            .or_else(|| Past::parse(word).map(Stage::Past))
            .ok_or("it is neither a number nor `blessed`, nor REV:stageN")
    }
}

impl Stage {
    pub(super) fn is_stage0(&self) -> bool {
        match self {
            Stage::Number(number) => *number == 0,
            Stage::Blessed => false,
            Stage::Past(past) => past.is_stage0(),
        }
    }

    pub(super) fn compiler(&self, project: &Project) -> Result<Result<Compiler, Broken>> {
        match self {
            Stage::Number(number) => {
                ensure!(*number <= project.last_stage(), "the last stage is {}", project.last_stage());
                project.stage(*number)
            }
            Stage::Blessed => project.seed().map(Ok),
            Stage::Past(past) => project.past_compiler(past).map(Ok),
        }
    }
}
