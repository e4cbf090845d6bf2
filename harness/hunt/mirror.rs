//! A file's path in; out, a place for other texts of it, from which they find its imports.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;

use crate::suite::Program;
use crate::support::digest::Digest;
use crate::support::files;

/// How the name of each text's file starts.
pub const CANDIDATE: &str = "candidate_";

/// A scratch copy of the way down to a file, in which all else is a link to the real
/// thing. A candidate there finds the original's imports, and no real folder is written to.
pub struct Mirror {
    file: PathBuf,
    _root: TempDir,
}

impl Mirror {
    pub fn of(file: &Path) -> Result<Self> {
        let root = files::scratch_folder()?;
        let (mut real, mut copy) = (PathBuf::from("/"), root.path().to_owned());
        for step in file.iter().skip(1) {
            fs::create_dir_all(&copy)?;
            // A folder on the way may not exist yet, or may not be open to listing.
            let entries = fs::read_dir(&real).into_iter().flatten().flatten();
            for entry in entries.filter(|entry| entry.file_name() != step) {
                symlink(entry.path(), copy.join(entry.file_name()))?;
            }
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
