//! A job for a host process in; out, the files that were declared for it, a copy of them to work in,
//! and all that the cache must know of them and of the programs that will run.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, iter};

use anyhow::{Context, Result};
use serde::Serialize;

use super::compiler::Job;
use super::steps::Call;
use crate::support::bundle::Bundle;
use crate::support::digest::Digest;
use crate::support::{files, platform, text};

/// A larger program is known by its place, size and times, since hashing it would outlast most builds.
const MOST_HASHED: u64 = 4 << 20;

/// The time of every copied file: the start of 2000.
const FILE_TIME: Duration = Duration::from_secs(946_684_800);

/// What a manifest declares for isolated builds, besides its sources.
#[derive(Clone, Default)]
pub(crate) struct Isolation {
    /// Paths from the root.
    pub files: Vec<String>,
    /// The host's programs that a build starts.
    pub tools: Vec<String>,
}

/// All that one isolated build is given.
#[derive(Serialize)]
pub(super) struct Declared {
    files: Bundle,
    executables: Vec<String>,
    runner: Vec<String>,
    programs: Vec<Option<Digest>>,
    search_path: String,
}

impl Declared {
    /// `runner` is the host command that does the work. A file that it or a call names is declared by that.
    pub(super) fn of(
        isolation: &Isolation,
        root: &Path,
        job: &Job,
        runner: &[String],
        calls: &[Call],
        search_path: &str,
    ) -> Result<Declared> {
        let words =
            calls.iter().flat_map(|call| call.args.iter().chain(&call.stdin)).chain(runner).chain(&job.input);
        let named = words.filter(|word| Path::new(word).is_relative() && root.join(word).is_file());
        let names = BTreeSet::from_iter(named.chain(&job.sources).chain(&isolation.files).cloned());
        let is_executable =
            |name: &&String| root.join(name).metadata().is_ok_and(|file| platform::is_executable(&file));
        let outside = runner.iter().skip(1).filter(|word| Path::new(word).is_absolute());
        let stamped = |program: &String| stamp(program, root, search_path);
        let mut programs: Vec<_> = runner.iter().take(1).chain(outside).map(stamped).collect();
        for tool in &isolation.tools {
            // A misspelt one would otherwise be a tool that the cache never follows.
            let missing = || format!("`tools` names `{tool}`, and there is no such program");
            programs.push(Some(stamped(tool).with_context(missing)?));
        }
        Ok(Declared {
            executables: names.iter().filter(is_executable).cloned().collect(),
            files: Bundle::read(root, names)?,
            programs,
            search_path: search_path.to_owned(),
            runner: runner.to_vec(),
        })
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.files.files().map(|(name, _)| name.to_owned()).collect()
    }

    /// Copies the files to a folder in `holder`, deep enough for those that lie above the root, and gives it.
    pub(super) fn copy_into(&self, holder: &Path) -> Result<PathBuf> {
        let rise =
            |(name, _)| Path::new(name).components().filter(|step| *step == Component::ParentDir).count();
        let depth = self.files.files().map(rise).max().unwrap_or(0);
        let folder = holder.join(PathBuf::from_iter(iter::repeat_n("work", depth + 1)));
        std::fs::create_dir_all(&folder).context("cannot make a scratch folder")?;
        self.files.unpack(&folder)?;
        for (name, _) in self.files.files() {
            File::open(folder.join(name))?.set_modified(SystemTime::UNIX_EPOCH + FILE_TIME)?;
        }
        self.executables.iter().try_for_each(|name| files::make_executable(&folder.join(name)))?;
        Ok(folder)
    }
}

/// Changes when the file that `program` names does. There is none if it names no file.
fn stamp(program: &str, root: &Path, search_path: &str) -> Option<Digest> {
    let is_program = |path: &PathBuf| path.metadata().is_ok_and(|file| platform::is_executable(&file));
    let path = match program.contains('/') {
        true => root.join(program),
        false => {
            env::split_paths(search_path).map(|folder| root.join(folder).join(program)).find(is_program)?
        }
    };
    match path.metadata().ok()? {
        file if file.len() <= MOST_HASHED => text::read_bytes(&path).ok().map(Digest::of),
        file => Some(Digest::of_value(&(platform::identity(&file), file.len(), platform::changed_at(&file)))),
    }
}
