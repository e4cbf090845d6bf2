//! A seed's commit in; out, a way from stage0 to its sources, and whether they give that seed.
//!
//! Only a stage0 is run, and what has been built here: a committed seed never is. The ways are tried from the
//! shortest: the commit's stage0; each compiler built for an earlier seed; and then steps through
//! the commits between, as long as each can be.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use super::Progress;
use crate::build::compiler::Compiler;
use crate::exec::artifact::Artifact;
use crate::project::Project;
use crate::project::git::Commit;
use crate::project::past::Settled;
use crate::project::revisions::Revisions;
use crate::report::audit::{Provenance, Route, Seed, Start};
use crate::support::digest::Digest;
use crate::support::text;

/// A compiler that has been built from a commit's sources, and the way to go on from it.
#[derive(Clone)]
struct Foothold {
    commit: Commit,
    compiler: Compiler,
    route: Route,
}

/// What a seed's sources gave, and by which way.
struct Reached {
    settled: Settled,
    route: Route,
}

pub(super) struct Rebuilder<'a> {
    revisions: &'a Revisions,
    progress: &'a dyn Progress,
    /// One for each earlier seed whose sources were built, oldest first.
    footholds: Vec<Foothold>,
    /// Every place that a seed has had, from the top of the repository.
    seed_files: &'a [&'a Path],
    /// The seeds that have not been rebuilt, the present one among them.
    doubtful: HashSet<Digest>,
}

impl<'a> Rebuilder<'a> {
    pub(super) fn new(
        revisions: &'a Revisions,
        seed_files: &'a [&'a Path],
        progress: &'a dyn Progress,
    ) -> Rebuilder<'a> {
        Rebuilder { revisions, progress, footholds: Vec::new(), seed_files, doubtful: HashSet::new() }
    }

    /// Judges the seed that `commit` has at `file`, a path in the working tree.
    pub(super) fn judge(&mut self, commit: &Commit, file: &Path) -> Result<Seed> {
        self.progress.activity(&format!("rebuilding the seed of {commit}"));
        let bytes = text::read_bytes(&self.revisions.tree(commit)?.place_of(file))?;
        let mut seed = Seed {
            commit: commit.clone(),
            sha256: Digest::of(&bytes),
            status: Provenance::Unreachable,
            route: None,
            gives: None,
            reason: None,
            stage0_gives: None,
        };
        let project = match self.revisions.at(commit)? {
            Ok(project) => project,
            Err(error) => return Ok(Seed { reason: Some(format!("{error:#}")), ..seed }),
        };
        let blessed = project.seed().ok().and_then(|compiler| compiler.module().cloned());
        let blessed = blessed.filter(|module| module.bytes() == bytes);
        let blessed =
            blessed.unwrap_or_else(|| Artifact::of_kind(project.config().compiler.form.kind(), bytes));
        let wanted = project.identity(&blessed);
        self.doubtful.insert(wanted);
        let mut search = Search { rebuilder: self, project: &project, wanted, failure: None };
        let mut reached = search.ways(commit)?;
        let gives = |reached: &Reached| gives(&project, &reached.settled);
        let found = reached.iter().position(|it| gives(it) == Some(wanted));
        if reached.is_empty() {
            return Ok(Seed { reason: search.failure, ..seed });
        }
        if found.is_some_and(|position| position > 0) && matches!(reached[0].route.from, Start::Stage0(_)) {
            seed.stage0_gives = gives(&reached[0]);
        }
        let best = reached.swap_remove(found.unwrap_or(0));
        let route = if found.is_some() {
            seed.status = Provenance::Rebuilt;
            self.doubtful.remove(&wanted);
            Route { from: Start::Seed(commit.clone()), through: Vec::new() }
        } else {
            (seed.status, seed.gives) = (Provenance::Differs, gives(&best));
            onward(&best.route, commit)
        };
        self.footholds.push(Foothold { commit: commit.clone(), compiler: best.settled.compiler, route });
        Ok(Seed { route: Some(best.route), ..seed })
    }
}

fn gives(project: &Project, settled: &Settled) -> Option<Digest> {
    settled.compiler.module().filter(|_| settled.is_fixpoint).map(|module| project.identity(module))
}

fn onward(route: &Route, commit: &Commit) -> Route {
    Route { from: route.from.clone(), through: [&route.through[..], std::slice::from_ref(commit)].concat() }
}

/// The search for one seed's sources.
struct Search<'a> {
    rebuilder: &'a Rebuilder<'a>,
    project: &'a Project,
    wanted: Digest,
    /// How the first attempt on them failed.
    failure: Option<String>,
}

impl Search<'_> {
    /// What each way gave, up to the first that gives the seed.
    fn ways(&mut self, commit: &Commit) -> Result<Vec<Reached>> {
        let repository = self.rebuilder.revisions.repository()?;
        let mut earlier = Vec::new();
        for foothold in self.rebuilder.footholds.iter().rev() {
            earlier.extend(repository.is_ancestor(&foothold.commit, commit)?.then_some(foothold));
        }
        let stage0 = self.may_start(self.project, commit)?.then_some(None);
        let mut reached = Vec::new();
        for start in stage0.into_iter().chain(earlier.iter().copied().map(Some)) {
            reached.extend(self.finish(start)?);
            if reached.last().is_some_and(|it| gives(self.project, &it.settled) == Some(self.wanted)) {
                break;
            }
        }
        if reached.is_empty() {
            let latest = earlier.first().copied();
            let mut between = repository.commits(commit, &Vec::from_iter(latest.map(|it| &it.commit)))?;
            between.pop();
            let mut built = HashSet::new();
            for start in latest.map(Some).into_iter().chain([None]) {
                if reached.is_empty() {
                    reached.extend(self.step(start, &between, &mut built)?);
                }
            }
        }
        Ok(reached)
    }

    /// Whether a way may start from the stage0 of `project`, which is at `commit`. One that is
    /// itself a seed in question vouches for nothing, so it serves only to begin the history.
    fn may_start(&self, project: &Project, commit: &Commit) -> Result<bool> {
        let Rebuilder { revisions, seed_files, doubtful, .. } = self.rebuilder;
        let identity = project.stage0().module().map(|module| project.identity(module));
        let is_doubtful = identity.is_some_and(|identity| doubtful.contains(&identity));
        if !is_doubtful && !project.config().stage0_is_seed {
            return Ok(true);
        }
        Ok(revisions.repository()?.commits_at(seed_files, commit, &[])?.len() <= 1)
    }

    /// Builds the seed's sources from `start`, or from their stage0.
    fn finish(&mut self, start: Option<&Foothold>) -> Result<Option<Reached>> {
        let failure = |failure| self.failure = self.failure.take().or(Some(failure));
        Ok(bootstrap(self.project, start)?.map_err(failure).ok())
    }

    /// Goes from `start`, or from a stage0, to the latest of `between` that it can build, and on from there.
    /// If that leads nowhere it takes a shorter step. `built` holds the sources that have been stepped on.
    fn step(
        &mut self,
        start: Option<&Foothold>,
        between: &[Commit],
        built: &mut HashSet<Digest>,
    ) -> Result<Option<Reached>> {
        for (position, commit) in between.iter().enumerate().rev() {
            self.rebuilder.progress.activity(&format!("trying a step to {commit}"));
            let Ok(project) = self.rebuilder.revisions.at(commit)? else {
                continue;
            };
            if built.contains(&project.sources_digest())
                || start.is_none() && !self.may_start(&project, commit)?
            {
                continue;
            }
            let Ok(Reached { settled, route }) = bootstrap(&project, start)? else {
                continue;
            };
            built.insert(project.sources_digest());
            let next = Foothold {
                commit: commit.clone(),
                compiler: settled.compiler,
                route: onward(&route, commit),
            };
            if let Some(reached) = self.finish(Some(&next))? {
                return Ok(Some(reached));
            }
            if let Some(reached) = self.step(Some(&next), &between[position + 1..], built)? {
                return Ok(Some(reached));
            }
        }
        Ok(None)
    }
}

/// The compiler of `project`, built from `start` or from its stage0; or why it cannot be.
fn bootstrap(project: &Project, start: Option<&Foothold>) -> Result<Result<Reached, String>> {
    let (first, route) = match start {
        Some(it) => {
            (Compiler { name: it.commit.short().to_owned(), ..it.compiler.clone() }, it.route.clone())
        }
        None => {
            let from = Start::Stage0(project.stage0().identity());
            (project.stage0().clone(), Route { from, through: Vec::new() })
        }
    };
    let settled = project.settled_in(project.chain(&first, project.last_stage(), |_| ())?);
    Ok(settled.map(|settled| Reached { settled, route }).map_err(|broken| project.explain(broken)))
}
