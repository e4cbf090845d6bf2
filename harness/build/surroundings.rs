//! A build's sandbox and what is varied in; out, the mounts, names and variables that the compiler gets.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;
use walkdir::WalkDir;

use super::sandbox::{SCRATCH, Sandbox};
use crate::exec::conditions::Conditions;
use crate::exec::host::machine;
use crate::exec::mounts::Mount;
use crate::exec::variation::{Circumstance, OTHER_FOLDER, OTHER_TEMPORARY_FOLDER};
use crate::support::files::{self, slash_separated};
use crate::support::text;

/// The last part of a compiler's path stays, since many a compiler chooses its job by that.
const OWN_PATHS: [&str; 2] = ["compiler", "/opt/elsewhere/bin/compiler"];
const OTHER_SCRATCH: &str = "/elsewhere/scratch";

pub(super) struct Surroundings {
    /// Holds the scratch folder and the fresh ones.
    folders: TempDir,
    /// Those that only a varied build has come last, so that the others keep their descriptors.
    pub(super) mounts: Vec<Mount>,
    /// The scratch folder, as the compiler sees it.
    pub(super) scratch_name: String,
    pub(super) own_path: &'static str,
    pub(super) env: Vec<(String, String)>,
    /// Where a host process starts.
    pub(super) working_folder: PathBuf,
}

impl Surroundings {
    /// A compiler that `is_outside` is a host process, which sees the host's own paths.
    pub(super) fn new(
        sandbox: &Sandbox,
        further: &[Mount],
        conditions: &Conditions,
        is_outside: bool,
    ) -> Result<Self> {
        let varied = &conditions.varied;
        let moves_scratch = varied.changes(Circumstance::TemporaryFolder);
        let mut made = Surroundings {
            folders: files::scratch_folder()?,
            mounts: vec![Mount::read_only(&sandbox.root, ".")?],
            scratch_name: if moves_scratch { OTHER_SCRATCH } else { SCRATCH }.to_owned(),
            own_path: OWN_PATHS[usize::from(varied.changes(Circumstance::CompilerPath))],
            env: sandbox.env.clone(),
            working_folder: conditions.replica.as_ref().unwrap_or(&sandbox.root).clone(),
        };
        for guest in std::iter::once(&made.scratch_name.clone()).chain(&sandbox.fresh_folders) {
            made.fresh_folder(guest)?;
        }
        made.mounts.extend(sandbox.mounts.iter().chain(further).cloned());
        if moves_scratch {
            made.mounts.push(Mount::writable(&made.scratch(), SCRATCH)?);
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
        }
        if let Some(replica) = &conditions.replica {
            made.set("PWD", Some(slash_separated(replica)));
            // Git may reach the real index from there, and must not refresh it with the copy's times.
            made.set("GIT_OPTIONAL_LOCKS", Some("0".to_owned()));
        }
        Ok(made)
    }

    /// The scratch folder on the host.
    pub(super) fn scratch(&self) -> PathBuf {
        self.folders.path().join("1")
    }

    /// Mounts an empty folder as `guest`, unless one already is, and gives its path on the host.
    fn fresh_folder(&mut self, guest: &str) -> Result<PathBuf> {
        if let Some(mount) = self.mounts.iter().find(|mount| mount.writable && mount.guest == guest) {
            return Ok(mount.host.clone());
        }
        let folder = self.folders.path().join(self.mounts.len().to_string());
        fs::create_dir(&folder).context("cannot make a scratch folder")?;
        self.mounts.push(Mount::writable(&folder, guest)?);
        Ok(folder)
    }

    /// What the manifest sets is never varied.
    fn set(&mut self, name: &str, value: Option<String>) {
        let value = value.filter(|_| self.env.iter().all(|(set, _)| set != name));
        self.env.extend(value.map(|value| (name.to_owned(), value)));
    }

    /// The files in the scratch folder and in the manifest's fresh folders, apart from `outputs`.
    pub(super) fn other_files(&self, sandbox: &Sandbox, outputs: &[&String]) -> Vec<String> {
        let names = std::iter::once("{scratch}").chain(sandbox.fresh_folders.iter().map(String::as_str));
        let mut found = Vec::new();
        for (name, mount) in names.zip(&self.mounts[1..]) {
            let entries = WalkDir::new(&mount.host).sort_by_file_name().into_iter().flatten();
            let files = entries.filter(|entry| !entry.file_type().is_dir());
            let inside = |path: &Path| path.strip_prefix(&mount.host).ok().map(slash_separated);
            let paths = files.filter_map(|file| inside(file.path()));
            let others = paths.filter(|path| name != "{scratch}" || !outputs.contains(&path));
            found.extend(others.map(|path| format!("{}/{path}", name.trim_end_matches('/'))));
        }
        found
    }

    /// `said` with the usual name for the scratch folder. To repeat an argument is no dependence.
    pub(super) fn with_usual_scratch(&self, said: Vec<u8>) -> Vec<u8> {
        text::rewrite(&said, |text| text.replace(&self.scratch_name, SCRATCH))
    }
}
