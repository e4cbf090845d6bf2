//! A compiler's sources and their manifest in; its stages, its seed, and jobs for them, out.
//! Nothing here knows what is expected of a program.

pub(crate) mod chain;
mod forerunner;
pub(crate) mod git;
pub(crate) mod interposer;
mod jobs;
pub(crate) mod lock;
pub(crate) mod past;
pub(crate) mod revisions;
pub(crate) mod tree;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::build::compiler::{Build, Compiler, Job};
use crate::build::sandbox::Sandbox;
use crate::exec::artifact::Artifact;
use crate::exec::conditions::Conditions;
use crate::exec::engine::Engine;
use crate::manifest::{Config, Manifest};
use crate::support::digest::Digest;
use crate::support::files::{self, slash_separated};
use crate::support::text;

/// Where a project's files come from.
pub(crate) enum Origin {
    /// A folder of the user's.
    Folder,
    /// The command itself, unpacked into a folder that goes away with the project.
    BuiltIn { _copy: TempDir },
    /// A commit, checked out into such a folder.
    Revision(revisions::Revision),
}

/// One self-hosting compiler, as a `fixpoint.toml` describes it.
pub struct Project {
    origin: Origin,
    /// As it was written, for callers of the library. The harness itself asks `config`.
    pub(crate) written: Manifest,
    manifest_path: PathBuf,
    config: Config,
    sandbox: Sandbox,
    interposer: Option<Arc<dyn interposer::Interposer>>,
    sources_digest: Digest,
    seen_from: Option<PathBuf>,
    has_own_stage0: bool,
}

impl Project {
    /// Opens the project whose manifest is at `path`.
    pub fn open(path: impl AsRef<Path>, engine: impl Into<Arc<Engine>>) -> Result<Project> {
        Project::open_from(Origin::Folder, path.as_ref(), engine.into())
    }

    /// Opens the manifest at `path`, among files that `origin` has put there.
    pub(crate) fn open_from(origin: Origin, path: &Path, engine: Arc<Engine>) -> Result<Project> {
        let written = Manifest::load(path)?;
        let manifest_path = files::real_path(path)?;
        let root = manifest_path.parent().context("a manifest lies in a folder")?;
        let config = written.resolve(root)?;
        let stages = &config.compiler;
        Ok(Project {
            sandbox: Sandbox {
                engine,
                root: root.to_owned(),
                mounts: stages.mounts.clone(),
                fresh_folders: stages.fresh_folders.clone(),
                env: stages.env.clone(),
                form: stages.form,
                habits: stages.habits.clone(),
            },
            sources_digest: digest_of_files(root, &stages.sources)?,
            interposer: None,
            origin,
            written,
            manifest_path,
            config,
            seen_from: None,
            has_own_stage0: true,
        })
    }

    /// This project for a user whose shell is in `folder`, an absolute path. The commands that
    /// reports advise are then as short as will work from there; otherwise they work from anywhere.
    pub fn seen_from(self, folder: impl Into<PathBuf>) -> Project {
        Project { seen_from: Some(folder.into()), ..self }
    }

    /// The folder that [`Project::seen_from`] gave.
    pub(crate) fn users_folder(&self) -> Option<&Path> {
        self.seen_from.as_deref()
    }

    pub(crate) fn origin(&self) -> &Origin {
        &self.origin
    }

    /// Whether its files are the user's own, so that what is written among them stays.
    pub(crate) fn is_checkout(&self) -> bool {
        matches!(self.origin, Origin::Folder)
    }

    pub(crate) fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    pub(crate) fn config(&self) -> &Config {
        &self.config
    }

    /// The manifest's real path.
    pub fn manifest_path(&self) -> &Path {
        &self.manifest_path
    }

    /// The manifest's folder.
    pub fn root(&self) -> &Path {
        &self.sandbox.root
    }

    /// The engine that runs its stages.
    pub fn engine(&self) -> &Engine {
        &self.sandbox.engine
    }

    /// The compiler's source files, relative to the root.
    pub fn sources(&self) -> &[String] {
        &self.config.compiler.sources
    }

    /// The digest of the sources' names and contents when the project was opened.
    pub fn sources_digest(&self) -> Digest {
        self.sources_digest
    }
}

#[doc(hidden)]
impl Project {
    /// The compiler that builds stage1.
    pub fn stage0(&self) -> &Compiler {
        &self.config.stage0
    }

    /// The stage that must equal its successor.
    pub fn settle_by(&self) -> usize {
        self.config.compiler.settle_by
    }

    /// What artifacts are compared by: the SHA-256 without the sections that the manifest ignores.
    pub fn identity(&self, artifact: &Artifact) -> Digest {
        artifact.digest_without(&self.config.compiler.ignore_sections)
    }

    /// Has `compiler` do `job`. Whatever the compiler does is a [`Build`]; an error means that the host failed.
    pub fn compile(&self, compiler: &Compiler, job: &Job) -> Result<Build> {
        Ok(self.compile_under(compiler, job, &Conditions::default())?.build)
    }

    /// This project's files, for a compiler that is to be given what the manifest of `other` gives.
    pub(crate) fn called_as(&self, other: &Project) -> Result<Project> {
        let mut project = Project::open(&self.manifest_path, self.shared_engine())?;
        project.sandbox.env.clone_from(&other.sandbox.env);
        project.config.compiler.env.clone_from(&other.config.compiler.env);
        project.config.compiler.flags.clone_from(&other.config.compiler.flags);
        Ok(project)
    }

    /// The engine, for another project.
    pub(crate) fn shared_engine(&self) -> Arc<Engine> {
        self.sandbox.engine.clone()
    }

    /// Fails if the sources are no longer what they were when the project was opened.
    pub(crate) fn ensure_sources_unchanged(&self) -> Result<()> {
        let globs = self.config.compiler.source_globs.iter().map(String::as_str);
        let now = digest_of_files(self.root(), &files::select(self.root(), globs)?.files)?;
        ensure!(now == self.sources_digest, "the sources changed during this run, so run it again");
        Ok(())
    }

    /// Those of the compiler's sources that `build` read.
    pub(crate) fn listed_reads(&self, build: &Build) -> Result<Vec<&String>> {
        let read = self.sandbox.files_read(build)?;
        let was_read =
            |name: &&String| dunce::canonicalize(self.root().join(name)).is_ok_and(|it| read.contains(&it));
        Ok(self.sources().iter().filter(was_read).collect())
    }

    /// The files under the root that `build` read, though `sources` does not list them.
    pub(crate) fn unlisted_reads(&self, build: &Build) -> Result<Vec<String>> {
        let real = |source: &String| dunce::canonicalize(self.root().join(source)).ok();
        let listed: BTreeSet<PathBuf> = self.sources().iter().filter_map(real).collect();
        let read: BTreeSet<PathBuf> = self.sandbox.files_read(build)?.into_iter().collect();
        let unlisted = read.difference(&listed).filter_map(|path| path.strip_prefix(self.root()).ok());
        Ok(unlisted.map(slash_separated).collect())
    }
}

fn digest_of_files(root: &Path, names: &[String]) -> Result<Digest> {
    let digest = |name| Ok((name, Digest::of(text::read_bytes(&root.join(name))?)));
    Ok(Digest::of_value(&names.iter().map(digest).collect::<Result<Vec<_>>>()?))
}
