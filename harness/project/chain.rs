//! A project and a first compiler in; the stages that follow, and how they end, out.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Project;
use crate::build::compiler::{Build, Compiler, Job};
use crate::exec::artifact::{Artifact, Kind};
use crate::exec::conditions::Conditions;
use crate::support::digest::Digest;

/// A valid artifact that is the compiler's source, compiled.
#[derive(Clone)]
pub struct Stage {
    /// 1 for what the first compiler built, and so on.
    pub number: usize,
    /// The artifact.
    pub module: Artifact,
    /// What it is compared by: see [`Project::identity`].
    pub identity: Digest,
    /// The compiler that produced it.
    pub builder: Compiler,
    /// How that went.
    pub build: Build,
}

impl Stage {
    /// `stage1`, `stage2`, ...
    pub fn name(&self) -> String {
        format!("stage{}", self.number)
    }

    /// The stage as a compiler.
    pub fn compiler(&self) -> Compiler {
        Compiler::from_wasm(self.name(), self.module.clone())
    }
}

/// A stage that could not be built. It displays as a full account.
#[derive(Clone, Debug)]
pub struct Broken {
    /// The stage that is missing.
    pub number: usize,
    /// The name of the compiler that failed to build it.
    pub builder: String,
    /// What that compiler did, and any invalid module that it wrote.
    pub build: Box<Build>,
}

/// How a chain of stages ends.
#[derive(Clone, Debug)]
pub enum End {
    /// This stage equals its successor, and no earlier one does.
    Settled(usize),
    /// A stage came back, but not at once.
    Cycle {
        /// The first stage that came back.
        first: usize,
        /// How many stages later.
        period: usize,
    },
    /// No two are equal, up to the last one that was asked for.
    Open,
    /// A stage could not be built.
    Broken(Broken),
}

/// The stages that follow from one first compiler.
pub struct Chain {
    /// Stage1 and on.
    pub stages: Vec<Stage>,
    /// Why there are no more.
    pub end: End,
}

impl Chain {
    /// Stage `number`, if the chain got that far.
    pub fn stage(&self, number: usize) -> Option<&Stage> {
        self.stages.get(number.checked_sub(1)?)
    }

    /// The stage that builds itself, if there is one.
    pub fn fixpoint(&self) -> Option<&Stage> {
        match self.end {
            End::Settled(_) => self.stages.iter().nth_back(1),
            _ => None,
        }
    }

    /// Writes `stageN.wasm` in `folder` for each stage, and for an invalid module that
    /// ended the chain. The later stages of an earlier, longer chain are removed.
    pub fn write_to(&self, folder: &Path) -> Result<()> {
        let mut modules: Vec<&Artifact> = self.stages.iter().map(|stage| &stage.module).collect();
        if let End::Broken(broken) = &self.end {
            modules.extend(&broken.build.output);
        }
        let extension = modules.first().map_or(Kind::Wasm, |first| first.kind()).extension();
        let mut paths = (1..).map(|number| folder.join(format!("stage{number}.{extension}")));
        for (module, path) in modules.iter().zip(&mut paths) {
            module.write(&path)?;
        }
        paths.take_while(|path| path.exists()).try_for_each(|path| Artifact::remove(&path))
    }
}

#[doc(hidden)]
impl Project {
    /// Stage `number` as a compiler, building only as far as that.
    pub fn stage(&self, number: usize) -> Result<Result<Compiler, Broken>> {
        let mut compiler = self.stage0().clone();
        for number in 1..=number {
            match self.next_stage(&compiler, number)? {
                Ok(stage) => compiler = stage.compiler(),
                Err(broken) => return Ok(Err(broken)),
            }
        }
        Ok(Ok(compiler))
    }

    /// Has `builder` build stage `number`.
    pub fn next_stage(&self, builder: &Compiler, number: usize) -> Result<Result<Stage, Broken>> {
        Ok(self.stage_of(self.build_stage(builder, &Conditions::default())?, builder, number))
    }

    pub(super) fn build_stage(&self, builder: &Compiler, conditions: &Conditions) -> Result<Build> {
        // Without a lasting cache every stage is really built, even by a compiler equal to the last.
        let cached = self.engine().cache().is_lasting();
        Ok(self.compile_under(builder, &Job { cached, ..self.compiler_job() }, conditions)?.build)
    }

    fn stage_of(&self, build: Build, builder: &Compiler, number: usize) -> Result<Stage, Broken> {
        match build.product().cloned() {
            Some(module) => Ok(Stage {
                number,
                identity: self.identity(&module),
                module,
                builder: builder.clone(),
                build,
            }),
            None => Err(Broken { number, builder: builder.name.clone(), build: Box::new(build) }),
        }
    }

    /// The first stage that must compile everything just as its successor does.
    pub(crate) fn first_of_equals(&self) -> usize {
        self.settle_by().max(2) - 1
    }

    /// The last stage to build in search of two equal ones.
    pub fn last_stage(&self) -> usize {
        self.config().compiler.last_stage
    }

    /// Builds stages from `first` until they repeat or break, or up to stage `last`,
    /// and shows each one to `on_stage` as soon as it exists.
    pub fn chain(&self, first: &Compiler, last: usize, on_stage: impl FnMut(&Stage)) -> Result<Chain> {
        self.chain_by(first, last, on_stage, |builder, _| self.build_stage(builder, &Conditions::default()))
    }

    /// [`Project::chain`], in which `build` has a compiler build the stage of some number.
    pub(super) fn chain_by(
        &self,
        first: &Compiler,
        last: usize,
        mut on_stage: impl FnMut(&Stage),
        build: impl Fn(&Compiler, usize) -> Result<Build>,
    ) -> Result<Chain> {
        let mut stages: Vec<Stage> = Vec::new();
        for number in 1..=last {
            let builder = stages.last().map_or_else(|| first.clone(), Stage::compiler);
            match self.stage_of(build(&builder, number)?, &builder, number) {
                Ok(stage) => on_stage(stages.push_mut(stage)),
                Err(broken) => {
                    return Ok(Chain { stages, end: End::Broken(broken) });
                }
            }
            // The stage that the manifest demands and its successor are always built, and shown.
            if number > self.settle_by()
                && let Some(end) = repetition(&stages)
            {
                return Ok(Chain { stages, end });
            }
        }
        Ok(Chain { stages, end: End::Open })
    }

    /// Saves a failed chain's modules in the cache, and gives their folder.
    /// There is none if the cache does not last or cannot be written.
    pub fn keep(&self, chain: &Chain) -> Option<PathBuf> {
        let folder = self.kept_folder()?;
        chain.write_to(&folder).ok()?;
        folder
            .join("stage1")
            .with_extension(self.config().compiler.form.kind().extension())
            .exists()
            .then_some(folder)
    }

    /// Saves one artifact beside the kept stages, as `stem` and its kind's extension, and gives its path.
    pub(crate) fn keep_file(&self, stem: &str, module: &Artifact) -> Option<PathBuf> {
        let path = self.kept_folder()?.join(stem).with_added_extension(module.kind().extension());
        module.write(&path).ok().map(|()| path)
    }

    /// Where [`Project::keep`] puts `stageN.wasm` for this manifest and these sources.
    pub fn kept_folder(&self) -> Option<PathBuf> {
        let key = (self.manifest_path().to_string_lossy(), self.sources_digest(), self.stage0().identity());
        self.engine().cache().lasting_folder(Digest::of_value(&key))
    }
}

/// How the chain ends, if its newest stage has been seen before.
fn repetition(stages: &[Stage]) -> Option<End> {
    let (newest, earlier) = stages.split_last()?;
    let previous = earlier.iter().rfind(|stage| stage.identity == newest.identity)?;
    let period = newest.number - previous.number;
    if period > 1 {
        return Some(End::Cycle { first: previous.number, period });
    }
    let equal_run = stages.iter().rev().take_while(|stage| stage.identity == newest.identity);
    equal_run.last().map(|first| End::Settled(first.number))
}
