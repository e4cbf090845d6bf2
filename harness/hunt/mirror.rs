//! A file's path in; out, a place for other texts of it, from which they find its imports.

use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::suite::Program;
use crate::support::digest::Digest;
use crate::support::files;
use crate::support::platform::symlink;

/// How the name of each text's file starts.
pub const CANDIDATE: &str = "candidate_";

/// The most bytes that are copied of one folder's files, the smallest first.
const MOST_COPIED: u64 = 16 << 20;

/// A scratch copy of the way down to a file. A candidate there finds the original's imports, and
/// no real folder is written to.
///
/// The files near it are copies, since a compiler may refuse to import a link. All else is a link to
/// the real thing, and a file that is reached through a linked folder is a plain one.
pub struct Mirror {
    file: PathBuf,
    _root: TempDir,
}

impl Mirror {
    /// Near `file` are its own folder, the one above, and any other on the way from `project`, the root.
    pub fn of(file: &Path, project: &Path) -> Result<Self> {
        let root = files::scratch_folder()?;
        let (mut real, mut copy) = (PathBuf::from("/"), root.path().to_owned());
        for step in file.iter().skip(1) {
            fs::create_dir_all(&copy)?;
            // A folder on the way may not exist yet, or may not be open to listing.
            let entries = fs::read_dir(&real).into_iter().flatten().flatten();
            let is_near = real.starts_with(project) || file.ancestors().take(3).any(|folder| folder == real);
            let others = entries.filter(|entry| entry.file_name() != step);
            fill(&copy, others.collect(), if is_near { MOST_COPIED } else { 0 })?;
            real.push(step);
            copy.push(step);
        }
        Ok(Self { file: copy, _root: root })
    }

    /// Where the file would be in the copy.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// `original`, with `text` as its source.
    pub fn program<'a>(&self, original: &Program<'a>, text: &str) -> Result<Program<'a>> {
        let name = format!("{CANDIDATE}{}", Digest::of(text).short());
        let path = self.file.with_file_name(name).with_extension(self.file.extension().unwrap_or_default());
        files::write(&path, text.as_bytes())?;
        Ok(Program { job: original.project.program_job(&path)?, ..original.clone() })
    }
}

/// Gives `folder` a copy of each file among `entries` that there is `room` for, and a link to each other entry.
fn fill(folder: &Path, entries: Vec<DirEntry>, mut room: u64) -> Result<()> {
    let size = |entry: &DirEntry| entry.metadata().ok().filter(fs::Metadata::is_file).map(|file| file.len());
    let mut entries: Vec<_> = entries.into_iter().map(|entry| (size(&entry), entry)).collect();
    entries.sort_by_key(|(size, _)| *size);
    for (size, entry) in entries {
        let (real, stand_in) = (entry.path(), folder.join(entry.file_name()));
        // What cannot be read here, the compiler must fail to read for itself.
        match size.filter(|size| *size < room).and_then(|_| fs::read(&real).ok()) {
            Some(content) => {
                room = room.saturating_sub(content.len() as u64);
                fs::write(stand_in, content)
            }
            None => symlink(real, stand_in),
        }
        .context("cannot write to the scratch folder")?;
    }
    Ok(())
}
