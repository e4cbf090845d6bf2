//! A build's sandbox and what is varied in; out, the mounts, names and variables that the compiler gets.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;
use walkdir::WalkDir;

use super::compiler::{Compiler, Job};
use super::sandbox::{SCRATCH, Sandbox};
use super::steps::ARTIFACTS;
use crate::exec::conditions::Conditions;
use crate::exec::host::{machine, runner};
use crate::exec::mounts::Mount;
use crate::exec::variation::{Circumstance, OTHER_FOLDER, OTHER_TEMPORARY_FOLDER};
use crate::support::digest::Digest;
use crate::support::files::{self, slash_separated};
use crate::support::text;
use crate::support::workplace::Workplace;

/// A guest's argument 0, unless the manifest has a `name`.
const USUAL_NAME: &str = "compiler";

/// What a varied build puts before argument 0. The name stays, since many a compiler chooses its job by that.
pub(crate) const OTHER_HOME: &str = "/opt/elsewhere/bin/";

/// It is longer than [`SCRATCH`], as a user's own may be.
pub(crate) const OTHER_SCRATCH: &str = "/elsewhere/scratch";

/// Where a guest finds the further files of the stage that it is.
const GUEST_ARTIFACTS: &str = "/.artifacts";

enum Folders {
    /// Most builds come from the cache, so if the folders are all to be empty, they are only named until one is made.
    Named(PathBuf),
    Anywhere(TempDir),
    /// Each stage does a job at the same path, so that stages agree even if their output holds it.
    Settled(Workplace),
}

pub(super) struct Surroundings {
    /// Holds the scratch folder and the fresh ones.
    folders: Folders,
    /// Those that only a varied build has come last, so that the others keep their descriptors.
    pub(super) mounts: Vec<Mount>,
    /// The scratch folder, as the compiler sees it.
    pub(super) scratch_name: String,
    /// The folder of the stage's further files, as the compiler sees it.
    pub(super) artifacts_name: String,
    pub(super) own_path: String,
    pub(super) env: Vec<(String, String)>,
    /// Where a host process starts.
    pub(super) working_folder: PathBuf,
}

impl Surroundings {
    /// A host process sees the host's own paths.
    pub(super) fn new(
        sandbox: &Sandbox,
        compiler: &Compiler,
        job: &Job,
        conditions: &Conditions,
    ) -> Result<Self> {
        let is_outside = compiler.runs_outside(&job.host);
        let is_isolated = sandbox.habits.isolation_of(compiler, &job.host).is_some();
        let varied = &conditions.varied;
        let moves_scratch = varied.changes(Circumstance::TemporaryFolder);
        let moved_to = if varied.changes(Circumstance::CompilerPath) { OTHER_HOME } else { "" };
        let is_settled = is_outside && sandbox.habits.may_hold_scratch
            || is_isolated && !varied.changes(Circumstance::Folder);
        let has_home = is_outside
            || !sandbox.habits.artifacts.is_empty()
            || compiler.module().is_some_and(|module| !module.companions().is_empty())
            || sandbox.mounts.iter().any(|mount| mount.host.starts_with(ARTIFACTS));
        let mut made = Surroundings {
            folders: match is_settled {
                true => Folders::Settled(Workplace::called(Digest::of_value(&(&job.input, &job.sources)))?),
                false if has_home => Folders::Anywhere(files::scratch_folder()?),
                false => Folders::Named(files::name_for_scratch_folder()?),
            },
            artifacts_name: GUEST_ARTIFACTS.to_owned(),
            mounts: vec![Mount::read_only(&sandbox.root, ".")?],
            scratch_name: if moves_scratch { OTHER_SCRATCH } else { SCRATCH }.to_owned(),
            own_path: format!("{moved_to}{}", conditions.launch.name.as_deref().unwrap_or(USUAL_NAME)),
            env: sandbox.env.clone(),
            working_folder: conditions.replica.as_ref().unwrap_or(&sandbox.root).clone(),
        };
        for guest in std::iter::once(&made.scratch_name.clone()).chain(&sandbox.fresh_folders) {
            made.fresh_folder(guest)?;
        }
        if has_home {
            fs::create_dir(made.home()).context("cannot make a scratch folder")?;
        }
        if let Some(module) = compiler.module() {
            module.companions().unpack(&made.home())?;
            module.set_companions_modes(&made.home())?;
            if is_outside {
                // No artifact may be run in the stage's place.
                files::remove_stale(&made.home().join(runner::file_name(module, &conditions.launch)))?;
            }
        }
        if !is_outside {
            made.mount_the_rest(sandbox, job)?;
        }
        if moves_scratch {
            made.mounts.push(Mount { guest: SCRATCH.to_owned(), ..made.mounts[1].clone() });
        }
        for variable in varied.variables() {
            let value = match (variable.value, is_outside) {
                (OTHER_TEMPORARY_FOLDER, true) => Some(slash_separated(&made.fresh_folder(variable.value)?)),
                (OTHER_TEMPORARY_FOLDER, false) => {
                    made.fresh_folder(variable.value).map(|_| Some(variable.value.into()))?
                }
                (OTHER_FOLDER, _) => {
                    made.mounts.push(Mount::read_only(&sandbox.root, OTHER_FOLDER)?);
                    Some(variable.value.to_owned())
                }
                (value, true) => machine::value_of(variable.name, value),
                (value, false) => Some(value.to_owned()),
            };
            made.set(variable.name, value);
        }
        if is_outside {
            made.scratch_name = slash_separated(&made.scratch());
            made.artifacts_name = slash_separated(&made.home());
        }
        if is_isolated {
            let temporary = made.folder().join("tmp");
            fs::create_dir(&temporary).context("cannot make a scratch folder")?;
            made.set("TMPDIR", Some(slash_separated(&temporary)));
            made.set("PATH", std::env::var("PATH").ok());
        }
        if let Some(replica) = &conditions.replica {
            made.set("PWD", Some(slash_separated(replica)));
            // Git may reach the real index from there, and must not refresh it with the copy's times.
            made.set("GIT_OPTIONAL_LOCKS", Some("0".to_owned()));
        }
        Ok(made)
    }

    /// A mount's folder is looked for only now, since stage0's command may have made it.
    fn mount_the_rest(&mut self, sandbox: &Sandbox, job: &Job) -> Result<()> {
        for mount in &sandbox.mounts {
            let host = match mount.host.strip_prefix(ARTIFACTS) {
                Ok(inside) => {
                    let folder = self.home().join(inside);
                    // A seed may have no artifacts yet.
                    let _ = fs::create_dir_all(&folder);
                    folder
                }
                Err(_) => mount.host.clone(),
            };
            let found = Mount::read_only(&host, &mount.guest)
                .with_context(|| format!("for the mount {}", mount.guest))?;
            self.mounts.push(Mount { writable: mount.writable, ..found });
        }
        if !sandbox.habits.artifacts.is_empty() {
            self.mounts.push(Mount::read_only(&self.home(), GUEST_ARTIFACTS)?);
        }
        self.mounts.extend(job.mounts.iter().cloned());
        Ok(())
    }

    pub(super) fn folder(&self) -> &Path {
        match &self.folders {
            Folders::Named(path) => path,
            Folders::Anywhere(folder) => folder.path(),
            Folders::Settled(folder) => folder.path(),
        }
    }

    /// The folder on the host of the stage's further files, and of its own if it is a host process.
    pub(super) fn home(&self) -> PathBuf {
        self.folder().join("stage")
    }

    /// The scratch folder on the host.
    pub(super) fn scratch(&self) -> PathBuf {
        self.folder().join("1")
    }

    /// Mounts an empty folder as `guest`, unless one already is, and gives its path on the host.
    fn fresh_folder(&mut self, guest: &str) -> Result<PathBuf> {
        if let Some(mount) = self.mounts.iter().find(|mount| mount.writable && mount.guest == guest) {
            return Ok(mount.host.clone());
        }
        let folder = self.folder().join(self.mounts.len().to_string());
        self.mounts.push(match self.folders {
            Folders::Named(_) => Mount { host: folder.clone(), guest: guest.to_owned(), writable: true },
            Folders::Anywhere(_) | Folders::Settled(_) => {
                fs::create_dir(&folder).context("cannot make a scratch folder")?;
                Mount::writable(&folder, guest)?
            }
        });
        Ok(folder)
    }

    /// Makes the folders that have only been named, which last as long as what this gives.
    pub(super) fn make_folders(&self) -> Result<Option<TempDir>> {
        let Folders::Named(path) = &self.folders else {
            return Ok(None);
        };
        let holder = files::scratch_folder_named(path)?;
        let inside = BTreeSet::from_iter(
            self.mounts.iter().map(|mount| &mount.host).filter(|host| host.starts_with(path)),
        );
        inside.into_iter().try_for_each(fs::create_dir).context("cannot make a scratch folder")?;
        Ok(Some(holder))
    }

    /// What the manifest sets is never varied.
    fn set(&mut self, name: &str, value: Option<String>) {
        let value = value.filter(|_| self.env.iter().all(|(set, _)| set != name));
        self.env.extend(value.map(|value| (name.to_owned(), value)));
    }

    /// The files in the scratch folder and in the manifest's fresh folders, apart from `outputs`.
    pub(super) fn other_files(&self, sandbox: &Sandbox, outputs: &[&str]) -> Vec<String> {
        let names = std::iter::once("{scratch}").chain(sandbox.fresh_folders.iter().map(String::as_str));
        let mut found = Vec::new();
        for (name, mount) in names.zip(&self.mounts[1..]) {
            let entries = WalkDir::new(&mount.host).sort_by_file_name().into_iter().flatten();
            let files = entries.filter(|entry| !entry.file_type().is_dir());
            let inside = |path: &Path| path.strip_prefix(&mount.host).ok().map(slash_separated);
            let paths = files.filter_map(|file| inside(file.path()));
            let others = paths.filter(|path| name != "{scratch}" || !outputs.contains(&path.as_str()));
            found.extend(others.map(|path| format!("{}/{path}", name.trim_end_matches('/'))));
        }
        found
    }

    /// `said` with the usual names for the harness's folders. To repeat an argument is no dependence.
    pub(super) fn with_usual_names(&self, said: Vec<u8>, copy: Option<&Path>) -> Vec<u8> {
        let (scratch, artifacts) =
            ((self.scratch_name.clone(), SCRATCH), (self.artifacts_name.clone(), GUEST_ARTIFACTS));
        let of_copy = copy.into_iter().flat_map(|copy| {
            [(slash_separated(copy), "."), (slash_separated(&self.folder().join("tmp")), "/tmp")]
        });
        let names = Vec::from_iter([scratch, artifacts].into_iter().chain(of_copy));
        text::rewrite(&said, |text| {
            names.iter().fold(text, |text, (name, usual)| text.replace(name.as_str(), usual))
        })
    }
}
