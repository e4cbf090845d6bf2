//! The options of every command in; the cache, the engine and the project that they name out.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Args;

use super::output;
use crate::exec::cache::Cache;
use crate::exec::engine::Engine;
use crate::manifest::{FILE_NAME, Manifest};
use crate::mere;
use crate::project::Project;
use crate::project::revisions::Revisions;
use crate::project::tree::LineEnds;
use crate::support::quantity::Size;

#[derive(Args)]
#[command(next_help_heading = "Options for every command", about = None, long_about = None)]
pub(super) struct Global {
    /// The manifest [default: the nearest fixpoint.toml, from here upwards]
    #[arg(long, global = true, value_name = "FILE")]
    manifest: Option<PathBuf>,
    /// How many things to do at once [default: the number of cores]
    #[arg(short, long, global = true, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Neither read nor write the cache
    #[arg(long, global = true)]
    no_cache: bool,
    /// Where the cache is [default: where the platform keeps caches]
    #[arg(long, global = true, value_name = "DIR", env = "FIXPOINT_CACHE_DIR")]
    cache_dir: Option<PathBuf>,
    /// The most that the cache keeps
    #[arg(long, global = true, value_name = "SIZE", env = "FIXPOINT_CACHE_LIMIT")]
    #[arg(default_value_t = Cache::DEFAULT_LIMIT)]
    pub cache_limit: Size,
}

impl Global {
    pub(super) fn cache(&self) -> Result<Cache> {
        let cache = match &self.cache_dir {
            _ if self.no_cache => Cache::temporary()?,
            Some(folder) => Cache::at(folder, self.cache_limit),
            None => Cache::of_user(self.cache_limit)?,
        };
        Ok(cache.telling(|trouble| output::remark(format_args!("warning: {trouble}"))))
    }

    pub(super) fn engine(&self) -> Result<Arc<Engine>> {
        let cache = Some(self.cache()?).filter(Cache::is_private).map_or_else(Cache::temporary, Ok)?;
        Ok(Arc::new(match self.jobs {
            Some(jobs) => Engine::with_jobs(cache, jobs),
            None => Engine::new(cache),
        }))
    }

    /// What `--manifest` names; a folder stands for the manifest in it.
    pub(super) fn named_manifest(&self) -> Option<PathBuf> {
        let path = self.manifest.clone()?;
        Some(if path.is_dir() { path.join(FILE_NAME) } else { path })
    }

    pub(super) fn manifest_path(&self) -> Result<Option<PathBuf>> {
        let here = current_folder()?;
        Ok(self.named_manifest().or_else(|| Manifest::find(&here)))
    }

    /// The manifest's project. With no manifest it is the built-in one, and the user is told.
    pub(super) fn project(&self) -> Result<Project> {
        self.project_on(self.engine()?)
    }

    pub(super) fn project_on(&self, engine: Arc<Engine>) -> Result<Project> {
        let Some(path) = self.manifest_path()? else {
            let instead = "so this uses the built-in Mere compiler's sources";
            output::remark(format_args!("note: there is no {FILE_NAME} here or above, {instead}"));
            return built_in(engine);
        };
        Ok(Project::open(path, engine)?.seen_from(current_folder()?))
    }

    /// The manifest's project, for a command that must not succeed in the wrong folder.
    pub(super) fn own_project(&self, advice: &str) -> Result<Project> {
        let missing = || format!("there is no {FILE_NAME} here or above: {advice}");
        Ok(Project::open(self.manifest_path()?.with_context(missing)?, self.engine()?)?
            .seen_from(current_folder()?))
    }

    /// The manifest's project in every commit.
    pub(super) fn revisions(&self, line_ends: LineEnds) -> Result<Revisions> {
        let missing = || format!("there is no {FILE_NAME} here or above: name one with --manifest");
        let revisions =
            Revisions::of(&self.manifest_path()?.with_context(missing)?, self.engine()?, line_ends)?;
        Ok(revisions.seen_from(current_folder()?))
    }
}

/// The Mere project inside the command.
pub(super) fn built_in(engine: Arc<Engine>) -> Result<Project> {
    Ok(mere::project(engine)?.seen_from(current_folder()?))
}

pub(super) fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().context("cannot open the current folder")
}
