//! A revision, `blessed` or the working tree in; one side of a comparison, with its settled compiler, out.

use anyhow::{Context, Result, bail};

use super::Progress;
use crate::exec::artifact::Artifact;
use crate::project::Project;
use crate::project::past::Settled;
use crate::project::revisions::Revisions;
use crate::report::comparison::{self, remarks::Note};
use crate::suite::Builder;

const BLESSED: &str = "blessed";
const WORKING_TREE: &str = "the working tree";

pub(crate) struct Side {
    pub(super) name: String,
    pub(super) project: Project,
    pub(super) builder: Builder,
    pub(super) module: Artifact,
    pub(super) notes: Vec<String>,
    /// Whether its stages began with its blessed compiler, so that no `stageN` names them.
    pub(super) is_from_seed: bool,
}

impl Side {
    /// The side that `word` names; with none, the working tree. The inner error says why it cannot be built.
    pub(crate) fn named(
        revisions: &Revisions,
        word: Option<&str>,
        progress: &dyn Progress,
    ) -> Result<Result<Side, String>> {
        match word {
            None => Side::of(WORKING_TREE, revisions.today()?, progress),
            Some(BLESSED) => {
                let project = revisions.today()?;
                let (compiler, number) = (project.seed()?, project.settle_by());
                if let Some(flaw) = compiler.module().and_then(Artifact::flaw) {
                    bail!("the blessed compiler is {flaw}");
                }
                let settled = Settled { compiler, number, is_fixpoint: true, is_from_seed: false };
                Side::with(BLESSED, project, settled).map(Ok)
            }
            Some(revision) => Side::of(revision, revisions.named(revision)?, progress),
        }
    }

    /// Fails at once, and not after a bootstrap, if `word` names nothing.
    pub(crate) fn ensure_exists(revisions: &Revisions, word: &str) -> Result<()> {
        if word == BLESSED { Ok(()) } else { revisions.repository()?.commit(word).map(drop) }
    }

    pub(super) fn of(name: &str, project: Project, progress: &dyn Progress) -> Result<Result<Side, String>> {
        progress.milestone(&format!("bootstrapping {name}"));
        match project.settled()? {
            Ok(settled) => Side::with(name, project, settled).map(Ok),
            Err(broken) => Ok(Err(format!("{name} cannot be built: {}", project.explain(broken)))),
        }
    }

    fn with(name: &str, project: Project, settled: Settled) -> Result<Side> {
        let mut notes = Vec::new();
        if let Some(revision) = project.revision() {
            let (borrowed, absent) = (&revision.borrowed, &revision.tree.absent);
            notes.extend((!borrowed.is_empty()).then_some(Note::Borrowed(name, borrowed)));
            notes.extend((!absent.is_empty()).then_some(Note::AbsentSubmodules(name, absent)));
        }
        notes.extend(settled.is_from_seed.then_some(Note::FromSeed(name)));
        notes.extend((!settled.is_fixpoint).then_some(Note::NoFixpoint(name, settled.number)));
        Ok(Side {
            name: name.to_owned(),
            notes: notes.iter().map(Note::to_string).collect(),
            is_from_seed: settled.is_from_seed,
            module: settled.compiler.module().context("a stage is an artifact")?.clone(),
            builder: Builder::plain(settled.compiler, settled.number),
            project,
        })
    }

    pub(super) fn is_working_tree(&self) -> bool {
        self.project.is_checkout() && self.name == WORKING_TREE
    }

    pub(super) fn record(&self) -> comparison::Side {
        comparison::Side {
            name: self.name.clone(),
            commit: self.project.revision().map(|revision| revision.commit.hash.clone()),
            sha256: self.module.digest(),
            size: self.module.whole_size(),
        }
    }
}
