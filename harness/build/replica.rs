//! A checkout in; out, a copy of it in another place, perhaps with other file times and directory order.
//!
//! That is how those are varied for a host process. What is too large to copy, and all that lies
//! beside the way down to the checkout, is a link to the real thing, so relative paths still lead there.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::exec::variation::{Circumstance, Variation};
use crate::support::files::{self, SCRATCH_PREFIX};
use crate::support::platform::{self, symlink};

/// The most that is copied of one folder or file that holds nothing listed, and of all such together.
const MOST_OF_ONE: u64 = 64 << 20;
const MOST_OF_ALL: u64 = 256 << 20;

/// What a file counts as besides its bytes, for the time that making it takes.
const WEIGHT_OF_A_FILE: u64 = 16 << 10;

/// Every time moves by the same amount, so a tool like `make` finds the same things out of date.
const SHIFT: Duration = Duration::new(401 * 86_400 + 5 * 3600 + 7 * 60 + 11, 123_457_789);

/// A place that lists a folder by the age of its entries, and whether the newest come first.
static ORDERED_PLACE: LazyLock<Option<(PathBuf, bool)>> = LazyLock::new(|| {
    let in_memory = Some(PathBuf::from(files::IN_MEMORY)).filter(|place| can_hold_a_checkout(place));
    let mut places = std::iter::once(std::env::temp_dir()).chain(in_memory);
    places.find_map(|place| lists_newest_first(&place).map(|newest_first| (place, newest_first)))
});

pub(crate) struct Replica {
    /// What stands for the checkout.
    pub folder: PathBuf,
    _holder: TempDir,
}

impl Replica {
    /// Whether this machine has a file system on which directory order can be chosen.
    pub(crate) fn can_vary_order() -> bool {
        ORDERED_PLACE.is_some()
    }

    /// A copy of the real folder `root`, in which at least the files `listed` are not links.
    pub(crate) fn of(root: &Path, listed: &[String], varied: &Variation) -> Result<Replica> {
        let (place, newest_first) = ORDERED_PLACE.clone().unwrap_or((std::env::temp_dir(), false));
        let holder = files::scratch_folder_in(&place)?;
        let ways = listed.iter().flat_map(|name| Path::new(name).ancestors());
        let mut copier = Copier {
            needed: ways.map(|way| root.join(way)).collect(),
            room: MOST_OF_ALL,
            goes_backwards: newest_first != varied.changes(Circumstance::DirectoryOrder),
            shifts_times: varied.changes(Circumstance::FileTimes),
        };
        let mut make = || {
            let folder = way_down(root, &dunce::canonicalize(holder.path())?)?;
            copier.copy(root, &folder, false).map(|()| folder)
        };
        let folder = make().with_context(|| format!("cannot copy {} to a scratch folder", root.display()))?;
        Ok(Replica { folder, _holder: holder })
    }
}

/// Lays out the folders above `root` in `holder`, and gives a new name beside the link to `root`.
fn way_down(root: &Path, holder: &Path) -> io::Result<PathBuf> {
    let mut folder = holder.to_owned();
    for real in Vec::from_iter(root.ancestors().skip(1)).into_iter().rev() {
        if let Some(name) = real.file_name() {
            folder.push(name);
            // The folder above was filled with links, if it could be listed.
            let _ = fs::remove_file(&folder);
            fs::create_dir(&folder)?;
        }
        for entry in fs::read_dir(real).into_iter().flatten().flatten() {
            symlink(entry.path(), folder.join(entry.file_name()))?;
        }
    }
    Ok(folder.join(format!("{}checkout", *SCRATCH_PREFIX)))
}

struct Copier {
    /// The listed files, and the folders that hold them.
    needed: HashSet<PathBuf>,
    room: u64,
    /// Whether a folder's entries are made in the opposite order to the original's listing.
    goes_backwards: bool,
    shifts_times: bool,
}

impl Copier {
    /// `is_weighed` says that there is room for all of `from`.
    fn copy(&mut self, from: &Path, to: &Path, is_weighed: bool) -> io::Result<()> {
        // Another process may have removed it since its folder was listed.
        let Ok(original) = from.symlink_metadata() else {
            return Ok(());
        };
        if original.is_symlink() {
            return symlink(fs::read_link(from)?, to);
        }
        let is_needed = self.needed.contains(from);
        let is_readable = match original.is_dir() {
            true => fs::read_dir(from).is_ok(),
            false => original.is_file() && File::open(from).is_ok(),
        };
        if !is_readable || !(is_weighed || is_needed || self.make_room_for(from)) {
            return symlink(from, to);
        }
        if original.is_dir() {
            self.copy_folder(from, to, is_weighed || !is_needed)?;
        } else {
            fs::copy(from, to)?;
        }
        let time = original.modified()?;
        let earlier = time.checked_sub(SHIFT).filter(|earlier| *earlier > SystemTime::UNIX_EPOCH);
        platform::set_modified(to, if self.shifts_times { earlier.unwrap_or(time + SHIFT) } else { time })
    }

    fn copy_folder(&mut self, from: &Path, to: &Path, is_weighed: bool) -> io::Result<()> {
        fs::create_dir(to)?;
        let mut names =
            fs::read_dir(from)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
        names.retain(|name| !name.to_string_lossy().starts_with(&*SCRATCH_PREFIX));
        if self.goes_backwards {
            names.reverse();
        }
        names.iter().try_for_each(|name| self.copy(&from.join(name), &to.join(name), is_weighed))
    }

    fn make_room_for(&mut self, path: &Path) -> bool {
        let most = self.room.min(MOST_OF_ONE);
        let mut files = WalkDir::new(path).into_iter().filter_map(|entry| entry.ok()?.metadata().ok());
        let add = |sum: u64, file: fs::Metadata| {
            Some(sum + file.len() + WEIGHT_OF_A_FILE).filter(|sum| *sum <= most)
        };
        files.try_fold(0, add).inspect(|weight| self.room -= weight).is_some()
    }
}

/// `None` if `place` lists a folder in an order of its own.
fn lists_newest_first(place: &Path) -> Option<bool> {
    let folder = files::scratch_folder_in(place).ok()?;
    let mut made = ["d", "a", "h", "c", "f", "b", "i", "g", "e", "j"];
    made.iter().try_for_each(|name| fs::write(folder.path().join(name), "")).ok()?;
    let listed: Vec<_> = fs::read_dir(folder.path()).ok()?.flatten().map(|entry| entry.file_name()).collect();
    let is_oldest_first = listed == made;
    made.reverse();
    (is_oldest_first || listed == made).then_some(!is_oldest_first)
}

/// A container's file system in memory is small, and runs no program.
fn can_hold_a_checkout(place: &Path) -> bool {
    platform::can_hold_programs(place, 8 * MOST_OF_ALL)
}
