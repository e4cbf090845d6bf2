//! A name in; out, an empty scratch folder whose path depends on that name alone. Whoever else wants
//! the same one, in any process, waits until it is given up.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};

use super::digest::Digest;
use super::platform::{self, identity, owner};
use super::shutdown;

/// Those that this process has now.
static HELD: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub(crate) struct Workplace {
    path: PathBuf,
    /// The folder itself, locked.
    _turn: File,
}

impl Workplace {
    pub(crate) fn called(name: Digest) -> Result<Workplace> {
        let user = platform::user();
        let place = dunce::canonicalize(std::env::temp_dir()).context("cannot make a scratch folder")?;
        let path = place.join(format!("fixpoint-work-{}", Digest::of_value(&(user, name)).short()));
        loop {
            let turn = take(&path, user).with_context(|| format!("cannot work in {}", path.display()))?;
            if let Some(turn) = turn {
                shutdown::uninterrupted(|| HELD.lock().expect("no holder panics").push(path.clone()));
                return Ok(Workplace { path, _turn: turn });
            }
        }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }
}

/// `None` if the folder went away with its last holder, or held what a killed one left.
fn take(path: &Path, user: u32) -> io::Result<Option<File>> {
    match platform::private_folders().create(path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
        _ if path.symlink_metadata().is_ok_and(|found| !found.is_dir() || owner(&found) != user) => {
            return Err(io::Error::other("it is not a folder of this user's"));
        }
        _ => {}
    }
    let turn = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        opened => opened?,
    };
    turn.lock()?;
    let held = turn.metadata()?;
    if !path
        .symlink_metadata()
        .is_ok_and(|found| identity(&found) == identity(&held) && owner(&found) == user)
    {
        return Ok(None);
    }
    if fs::read_dir(path)?.next().is_some() {
        return fs::remove_dir_all(path).map(|()| None);
    }
    Ok(Some(turn))
}

/// For a process that is about to end.
pub(super) fn remove_all() {
    HELD.lock().expect("no holder panics").drain(..).for_each(|path| drop(fs::remove_dir_all(path)));
}

impl Drop for Workplace {
    fn drop(&mut self) {
        HELD.lock().expect("no holder panics").retain(|path| *path != self.path);
        // If this fails, the next holder says so.
        let _ = fs::remove_dir_all(&self.path);
    }
}
