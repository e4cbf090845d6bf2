//! A project in; out, copies of it in a scratch folder, whose sources can be edited.
//!
//! A copy lies at the end of the original's whole path, and all that is beside that path is a link
//! to the real thing, so `../seed.wasm` means what it did. A source is always a file of the copy's own.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result};

use crate::exec::engine::Engine;
use crate::project::Project;
use crate::project::interposer::Interposer;
use crate::support::digest::Digest;
use crate::support::files;
use crate::support::platform::symlink;

/// Marks a folder of build products, such as cargo's.
const CACHE_TAG: &str = "CACHEDIR.TAG";

pub(super) struct Copy<'a> {
    original: &'a Project,
    /// Stands for the root of the file system.
    top: PathBuf,
    /// The size and time of each file that was copied.
    files: BTreeMap<PathBuf, (u64, SystemTime)>,
}

/// What is copied, and what is only linked to.
struct Plan<'a> {
    /// The root and the sources, and each folder on the way to them.
    ways: HashSet<&'a Path>,
    /// The harness's own folders, should they lie in the project.
    foreign: Vec<PathBuf>,
    /// A host command may write anywhere in the project, so it must find no link that leads back.
    copies_all: bool,
}

impl<'a> Copy<'a> {
    /// `count` copies, all under `scratch`.
    pub(super) fn make(original: &'a Project, scratch: &Path, count: usize) -> Result<Vec<Copy<'a>>> {
        let scratch = files::real_path(scratch)?;
        let sources = original.sources().iter().map(|name| files::real_path(&original.root().join(name)));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let ends = sources.iter().map(PathBuf::as_path).chain([original.root()]);
        let plan = Plan {
            ways: ends.flat_map(Path::ancestors).collect(),
            foreign: dunce::canonicalize(original.engine().cache().folder())
                .into_iter()
                .chain([scratch.clone()])
                .collect(),
            copies_all: !original.config().is_sealed(),
        };
        let make = |number: usize| {
            let mut copy = Copy { original, top: scratch.join(number.to_string()), files: BTreeMap::new() };
            copy.take(original.root().ancestors().last().unwrap_or(original.root()), &plan)?;
            Ok(copy)
        };
        (0..count).map(make).collect()
    }

    /// The copy as a project, with its sources as they are now.
    pub(super) fn open(&self, engine: Arc<Engine>, interposer: Arc<dyn Interposer>) -> Result<Project> {
        Ok(Project::open(self.inside(self.original.manifest_path()), engine)?.with_interposer(interposer))
    }

    /// Replaces the source called `name`.
    pub(super) fn write(&self, name: &str, content: &[u8]) -> Result<()> {
        let path = self.inside(&files::real_path(&self.original.root().join(name))?);
        let mode = fs::metadata(&path)?.permissions();
        // Not in place, since the file may be read-only.
        let written = fs::remove_file(&path).and_then(|()| fs::write(&path, content));
        written.and_then(|()| fs::set_permissions(&path, mode)).context("cannot write to the scratch folder")
    }

    /// Changes when any of the original's files does, outside git's own.
    pub(super) fn stamp(&self) -> Digest {
        let files = self.files.iter().filter(|(path, _)| !path.iter().any(|step| step == ".git"));
        Digest::of(format!("{:?}", Vec::from_iter(files)))
    }

    fn inside(&self, real: &Path) -> PathBuf {
        let steps =
            real.components().filter(|step| !matches!(step, Component::RootDir | Component::Prefix(_)));
        self.top.join(PathBuf::from_iter(steps))
    }

    fn take(&mut self, real: &Path, plan: &Plan) -> Result<()> {
        let copy = self.inside(real);
        // What is beside the way may come and go.
        let Ok(found) = real.symlink_metadata() else {
            return Ok(());
        };
        let is_bulk = || real.ends_with(".git") || real.join(CACHE_TAG).exists();
        let is_own = real.starts_with(self.original.root())
            && !plan.foreign.iter().any(|folder| folder == real)
            && (plan.copies_all || !is_bulk());
        let is_taken = is_own || plan.ways.contains(real);
        let cannot = || format!("cannot copy {}", real.display());
        if let Ok(target) = fs::read_link(real) {
            let target = if target.has_root() { self.inside(&target) } else { target };
            symlink(target, copy).with_context(cannot)
        } else if is_taken && found.is_dir() {
            fs::create_dir(&copy).with_context(cannot)?;
            // A folder on the way need not be open to listing.
            let listed = fs::read_dir(real).into_iter().flatten().flatten().map(|entry| entry.path());
            let onward =
                plan.ways.iter().filter(|way| way.parent() == Some(real)).map(|way| way.to_path_buf());
            HashSet::<PathBuf>::from_iter(listed.chain(onward))
                .iter()
                .try_for_each(|entry| self.take(entry, plan))
        } else if is_taken && found.is_file() && File::open(real).is_ok() {
            self.files.insert(real.to_owned(), (found.len(), found.modified()?));
            fs::copy(real, &copy).with_context(cannot)?;
            // A `make` then has no more to do than it has in the original.
            File::open(copy).and_then(|file| file.set_modified(found.modified()?)).with_context(cannot)
        } else {
            symlink(real, copy).with_context(cannot)
        }
    }
}
