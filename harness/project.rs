//! A manifest and its folder in; the compiler's stages, and jobs for them, out.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::artifact::Artifact;
use crate::compiler::{Build, Code, Compiler, Job};
use crate::digest::Digest;
use crate::engine::Engine;
use crate::files::{self, slash_separated};
use crate::host::Host;
use crate::manifest::{Manifest, SuiteTable};
use crate::mounts::Mount;
use crate::quantity::Size;
use crate::sandbox::Sandbox;
use crate::{builtin, text};

const COMPILER_STACK: Size = Size::mib(512);

/// The guest's name for the host's whole file system, for a program from outside the project.
const HOST_FILES: &str = "/.host";

/// One self-hosting compiler, ready to be built.
pub struct Project {
    manifest: Manifest,
    manifest_path: PathBuf,
    sandbox: Sandbox,
    stage0: Compiler,
    sources: Vec<String>,
    sources_digest: Digest,
    /// Owns the folder of a project that was unpacked for this run.
    unpacked: Option<TempDir>,
}

impl Project {
    /// Opens the project whose manifest is at `path`.
    pub fn open(path: impl AsRef<Path>, engine: impl Into<Arc<Engine>>) -> Result<Project> {
        let manifest = Manifest::load(path.as_ref())?;
        let manifest_path = files::real_path(path.as_ref())?;
        let root = manifest_path.parent().context("a manifest lies in a folder")?;
        let sources = list_sources(&manifest, root)?;
        Ok(Project {
            sandbox: sandbox(&manifest, root, &sources, engine.into())?,
            stage0: stage0(&manifest, root)?,
            sources_digest: digest_of_files(root, &sources)?,
            sources,
            manifest,
            manifest_path,
            unpacked: None,
        })
    }

    /// Opens the project in `folder`, which is removed along with it.
    pub(crate) fn open_unpacked(folder: TempDir, engine: Arc<Engine>) -> Result<Project> {
        let project = Project::open(folder.path().join(crate::manifest::FILE_NAME), engine)?;
        Ok(Project { unpacked: Some(folder), ..project })
    }

    /// Whether its files are a copy that lasts only for this run.
    pub fn is_unpacked(&self) -> bool {
        self.unpacked.is_some()
    }

    /// The manifest.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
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

    /// The compiler that builds stage1.
    pub fn stage0(&self) -> &Compiler {
        &self.stage0
    }

    /// The compiler's source files, relative to the root.
    pub fn sources(&self) -> &[String] {
        &self.sources
    }

    /// The digest of the sources' names and contents when the project was opened.
    pub fn sources_digest(&self) -> Digest {
        self.sources_digest
    }

    /// Fails if the sources are no longer what they were when the project was opened.
    pub(crate) fn ensure_sources_unchanged(&self) -> Result<()> {
        let now = digest_of_files(self.root(), &list_sources(&self.manifest, self.root())?)?;
        ensure!(now == self.sources_digest, "the sources changed during this run, so run it again");
        Ok(())
    }

    /// The stage that must equal its successor.
    pub fn settle_by(&self) -> usize {
        self.manifest.compiler.get_ref().settle_by()
    }

    /// What modules are compared by: the SHA-256 without the sections that the manifest ignores.
    pub fn identity(&self, module: &Artifact) -> Digest {
        module.digest_without(&self.manifest.compiler.get_ref().ignore_sections)
    }

    /// Has `compiler` do `job`. Whatever the compiler does is a [`Build`]; an error means that the host failed.
    pub fn compile(&self, compiler: &Compiler, job: &Job) -> Result<Build> {
        self.sandbox.compile(compiler, job)
    }

    /// The job of building the next stage.
    pub fn compiler_job(&self) -> Job {
        let table = self.manifest.compiler.get_ref();
        Job {
            steps: table.steps(),
            input: None,
            sources: self.sources.clone(),
            content: self.sources_digest,
            flags: Vec::new(),
            mounts: Vec::new(),
            limits: self.manifest.limits.with_default_stack(COMPILER_STACK),
            host: Host::of(&table.runner),
            varied: Vec::new(),
            cached: true,
            exchange: None,
        }
    }

    /// The job of building the program at `path` as the corpus is built.
    /// A relative path starts from the current folder, and any path will do.
    pub fn program_job(&self, path: &Path) -> Result<Job> {
        let suite = self.manifest.suite_for_programs()?;
        let real = files::real_path(path)?;
        if let Ok(inside) = real.strip_prefix(self.root()) {
            return self.suite_job(suite, &slash_separated(inside));
        }
        let mut job = self.suite_job(suite, &slash_separated(&real))?;
        if !matches!(job.host, Host::Runner(_)) {
            job.input = Some(format!("{HOST_FILES}{}", slash_separated(&real)));
            job.mounts.push(Mount::read_only(Path::new("/"), HOST_FILES)?);
        }
        Ok(job)
    }

    /// The job of building `program`, a path from the root, as `suite` says.
    pub fn suite_job(&self, suite: &SuiteTable, program: &str) -> Result<Job> {
        Ok(Job {
            steps: suite.steps(),
            input: Some(program.to_owned()),
            content: Digest::of(text::read_bytes(&self.root().join(program))?),
            ..self.compiler_job()
        })
    }

    /// The files under the root that `build` read, though `sources` does not list them.
    pub(crate) fn unlisted_reads(&self, build: &Build) -> Result<Vec<String>> {
        let real = |source: &String| self.root().join(source).canonicalize().ok();
        let listed: BTreeSet<PathBuf> = self.sources.iter().filter_map(real).collect();
        let read: BTreeSet<PathBuf> = self.sandbox.files_read(build)?.into_iter().collect();
        let unlisted = read.difference(&listed).filter_map(|path| path.strip_prefix(self.root()).ok());
        Ok(unlisted.map(slash_separated).collect())
    }
}

fn list_sources(manifest: &Manifest, root: &Path) -> Result<Vec<String>> {
    let list = &manifest.compiler.get_ref().sources;
    let globs = list.get_ref();
    let found = files::select(root, globs.iter().map(|glob| glob.get_ref().as_str()))?;
    match found.unmatched.first().map(|&position| &globs[position]) {
        Some(glob) => Err(manifest.error_at(glob.span(), format!("`{glob}` matches no file"))),
        None if found.files.is_empty() => Err(manifest.error_at(list.span(), "`sources` leaves no file")),
        None => Ok(found.files),
    }
}

fn digest_of_files(root: &Path, names: &[String]) -> Result<Digest> {
    let digest = |name| Ok((name, Digest::of(text::read_bytes(&root.join(name))?)));
    Ok(Digest::of_value(&names.iter().map(digest).collect::<Result<Vec<_>>>()?))
}

fn stage0(manifest: &Manifest, root: &Path) -> Result<Compiler> {
    let table = manifest.stage0.get_ref();
    let code = if let Some(name) = &table.builtin {
        let found = builtin::stage0(name.get_ref());
        Code::Native(found.map_err(|error| manifest.error_at(name.span(), error))?)
    } else if let Some(file) = &table.wasm {
        let bytes = read_seed(&root.join(file.get_ref()));
        let bytes = bytes.map_err(|error| manifest.error_at(file.span(), format!("{error:#}")))?;
        Code::Wasm(Artifact::new(bytes))
    } else {
        Code::Command {
            for_compiler: table.command.clone().unwrap_or_default(),
            for_program: table.program_command.clone(),
        }
    };
    Ok(Compiler { name: "stage0".to_owned(), code })
}

fn read_seed(path: &Path) -> Result<Vec<u8>> {
    match path.extension() {
        Some(extension) if extension == "wat" => Ok(wat::parse_str(text::read(path)?)?),
        _ => text::read_bytes(path),
    }
}

fn sandbox(manifest: &Manifest, root: &Path, sources: &[String], engine: Arc<Engine>) -> Result<Sandbox> {
    let table = manifest.compiler.get_ref();
    let (mut mounts, mut fresh_folders) = (Vec::new(), Vec::new());
    for entry in &table.mounts {
        let guest = &entry.get_ref().guest;
        match &entry.get_ref().host {
            Some(host) => {
                let mount = Mount::read_only(&root.join(host), guest);
                mounts.push(mount.map_err(|error| manifest.error_at(entry.span(), format!("{error:#}")))?);
            }
            None => fresh_folders.push(guest.clone()),
        }
    }
    for (number, target) in linked_from_outside(manifest, root, sources)?.iter().enumerate() {
        mounts.push(Mount::read_only(target, &format!("/.linked/{number}"))?);
    }
    Ok(Sandbox {
        engine,
        root: root.to_owned(),
        mounts,
        fresh_folders,
        env: table.env.clone().into_iter().collect(),
        emits: table.emits,
    })
}

/// What the manifest's own files lead to outside the root, through links or `..`.
/// Listing a file is what lets a stage reach it; any other link out of the root is refused.
fn linked_from_outside(manifest: &Manifest, root: &Path, sources: &[String]) -> Result<BTreeSet<PathBuf>> {
    let globs = manifest.suites().flat_map(|suite| &suite.get_ref().programs).map(String::as_str);
    let programs = files::select(root, globs.filter(|glob| !glob.starts_with('!')))?.files;
    let mut ways: BTreeSet<&Path> = BTreeSet::new();
    for name in sources.iter().chain(&programs).map(Path::new) {
        ways.extend(name.ancestors().take_while(|way| way.file_name().is_some()));
    }
    let mut targets = BTreeSet::new();
    for way in ways {
        let real = files::real_path(&root.join(way))?;
        if !real.starts_with(root) && !targets.iter().any(|target| real.starts_with(target)) {
            targets.insert(real);
        }
    }
    Ok(targets)
}
