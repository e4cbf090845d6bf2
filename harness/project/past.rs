//! A word such as `main:stage2` in; out, the compiler that it names in the project's history.

use anyhow::{Context, Result, anyhow};

use super::Project;
use super::chain::{Broken, Chain, End};
use crate::build::compiler::Compiler;

/// A compiler of some revision: `REV:stageN`, `REV:blessed`, or its settled one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Past {
    revision: String,
    part: Part,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Part {
    Stage(usize),
    Blessed,
    Settled,
}

/// The compiler that a project's sources give.
pub(crate) struct Settled {
    pub compiler: Compiler,
    /// Its stage.
    pub number: usize,
    /// Whether it builds itself.
    pub is_fixpoint: bool,
    /// Whether stage0 could not build the sources, so that the blessed compiler began.
    pub is_from_seed: bool,
}

impl Past {
    /// `None` unless `word` is `REV:stageN` or `REV:blessed`.
    pub(crate) fn parse(word: &str) -> Option<Past> {
        let (revision, part) = word.rsplit_once(':').filter(|(revision, _)| !revision.is_empty())?;
        let part = match part {
            "blessed" => Part::Blessed,
            _ => Part::Stage(part.strip_prefix("stage")?.parse::<u8>().ok()?.into()),
        };
        Some(Past { revision: revision.to_owned(), part })
    }

    /// Whether it is a stage0, which takes no options.
    pub(crate) fn is_stage0(&self) -> bool {
        self.part == Part::Stage(0)
    }

    /// Stage `number` of `revision`.
    pub(crate) fn stage(revision: &str, number: usize) -> Past {
        Past { revision: revision.to_owned(), part: Part::Stage(number) }
    }
}

impl std::fmt::Display for Past {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.part {
            Part::Stage(number) => write!(out, "{}:stage{number}", self.revision),
            Part::Blessed => write!(out, "{}:blessed", self.revision),
            Part::Settled => out.write_str(&self.revision),
        }
    }
}

impl Project {
    /// The compiler that `past` names in this project's repository.
    pub(crate) fn past_compiler(&self, past: &Past) -> Result<Compiler> {
        let then = self.revisions()?.named(&past.revision)?;
        let built = match past.part {
            Part::Stage(number) => then.stage(number)?,
            Part::Blessed => Ok(then.seed().with_context(|| format!("at {}", past.revision))?),
            Part::Settled => then.settled()?.map(|settled| settled.compiler),
        };
        let compiler = built.map_err(|broken| anyhow!("at {}, {}", past.revision, then.explain(broken)))?;
        Ok(Compiler { name: past.to_string(), ..compiler })
    }

    /// The blessed compiler, which must be there.
    pub(crate) fn seed(&self) -> Result<Compiler> {
        self.blessed()?.context("there is no blessed compiler: `fixpoint bless` writes one")
    }

    /// The compiler that `word` names: `blessed`, a revision's settled one, or what [`Past::parse`] takes.
    pub(crate) fn compiler_named(&self, word: &str) -> Result<Compiler> {
        let settled = || Past { revision: word.to_owned(), part: Part::Settled };
        match word {
            "blessed" => self.seed(),
            _ => self.past_compiler(&Past::parse(word).unwrap_or_else(settled)),
        }
    }

    /// This project with the compiler that `word` names in the place of its stage0.
    pub(crate) fn starting_from(mut self, word: &str) -> Result<Project> {
        self.config.stage0 = self.compiler_named(word)?;
        self.has_own_stage0 = false;
        Ok(self)
    }

    /// Whether its first compiler is the manifest's, and so is tested along with the stages.
    pub(crate) fn has_own_stage0(&self) -> bool {
        self.has_own_stage0
    }

    /// The fixpoint; or, if the stages never settle, the one that should have been it.
    /// Sources that have outgrown stage0 are built from the blessed compiler.
    pub(crate) fn settled(&self) -> Result<Result<Settled, Broken>> {
        let from = |first: &Compiler, is_from_seed| {
            let chain = self.chain(first, self.last_stage(), |_| ())?;
            anyhow::Ok(self.settled_in(chain).map(|settled| Settled { is_from_seed, ..settled }))
        };
        let broken = match from(self.stage0(), false)? {
            Err(broken) if broken.number == 1 && self.config.lock_folder.is_some() => broken,
            result => return Ok(result),
        };
        let from_seed = self.blessed()?.map(|seed| from(&seed, true)).transpose()?;
        Ok(from_seed.and_then(Result::ok).ok_or(broken))
    }

    /// What [`Project::settled`] makes of one whole chain.
    pub(crate) fn settled_in(&self, chain: Chain) -> Result<Settled, Broken> {
        if let End::Broken(broken) = chain.end {
            return Err(broken);
        }
        let stage = chain.fixpoint().unwrap_or(&chain.stages[self.settle_by() - 1]);
        let is_fixpoint = chain.fixpoint().is_some();
        Ok(Settled { compiler: stage.compiler(), number: stage.number, is_fixpoint, is_from_seed: false })
    }
}
