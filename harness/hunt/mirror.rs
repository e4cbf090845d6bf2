//! A file's path in; out, a place for other texts of it, from which they find its imports.

use std::fs::{self, DirEntry};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::{NamedTempFile, TempDir};
use walkdir::WalkDir;

use crate::suite::Program;
use crate::support::digest::Digest;
use crate::support::files;
use crate::support::platform::symlink;

/// How the name of each text's file starts.
pub const CANDIDATE: &str = "candidate_";

/// The most that is copied of one folder's files, the smallest first, and of the folders in it.
const MOST_COPIED: u64 = 16 << 20;

/// What a file or folder counts as besides its bytes, for the time that making it takes.
const WEIGHT_OF_AN_ENTRY: u64 = 4 << 10;

/// A scratch copy of the way down to a file. A candidate there finds the original's imports, and
/// no real folder is written to.
///
/// The files and folders near it are copies, since a compiler may refuse to import through a link.
/// All else, and whatever is too large, is a link to the real thing.
pub struct Mirror {
    file: PathBuf,
    root: TempDir,
}

impl Mirror {
    /// Near `file` are its own folder, the one above, and any other on the way from `project`, the root.
    pub fn of(file: &Path, project: &Path) -> Result<Self> {
        let root = files::scratch_folder()?;
        let (mut real, mut copy) = (files::top_of(file).to_owned(), root.path().to_owned());
        for step in file.strip_prefix(files::top_of(file))? {
            fs::create_dir_all(&copy)?;
            // A folder on the way may not exist yet, or may not be open to listing.
            let entries = fs::read_dir(&real).into_iter().flatten().flatten();
            let is_near = real.starts_with(project) || file.ancestors().take(3).any(|folder| folder == real);
            let others = entries.filter(|entry| entry.file_name() != step);
            // Beside a project lies what is none of its business.
            let with_folders = real.starts_with(project) || Some(real.as_path()) == file.parent();
            let room = if is_near { MOST_COPIED } else { 0 };
            fill(&copy, others.collect(), room, with_folders)
                .context("cannot write to the scratch folder")?;
            real.push(step);
            copy.push(step);
        }
        Ok(Self { file: copy, root })
    }

    /// Where the file would be in the copy.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// `original`, with `text` as its source.
    pub fn program<'a>(&self, original: &Program<'a>, text: &str) -> Result<Program<'a>> {
        let name = format!("{CANDIDATE}{}", Digest::of(text).short());
        let path = self.file.with_file_name(name).with_extension(self.file.extension().unwrap_or_default());
        // Two threads may be given one text, and neither must read it half written.
        let mut staged = NamedTempFile::new_in(self.root.path())?;
        staged.write_all(text.as_bytes())?;
        staged.persist(&path).context("cannot write to the scratch folder")?;
        Ok(Program { job: original.project.program_job(&path)?, ..original.clone() })
    }
}

/// Gives `folder` a copy of each of `entries` that there is `room` for, and a link to each other one.
fn fill(folder: &Path, entries: Vec<DirEntry>, mut room: u64, with_folders: bool) -> io::Result<()> {
    let is_wanted = |entry: &DirEntry| {
        let is_folder =
            |kind: fs::FileType| kind.is_dir() && !entry.file_name().as_encoded_bytes().starts_with(b".");
        room > 0 && entry.file_type().is_ok_and(|kind| kind.is_file() || with_folders && is_folder(kind))
    };
    let weighed = |entry: DirEntry| (is_wanted(&entry).then(|| weight(&entry.path(), room)).flatten(), entry);
    let mut entries = Vec::from_iter(entries.into_iter().map(weighed));
    // Each is asked once, since a folder such as the temporary one changes meanwhile.
    entries.sort_by_cached_key(|(weight, entry)| (entry.path().is_dir(), *weight));
    for (weight, entry) in entries {
        let (real, stand_in) = (entry.path(), folder.join(entry.file_name()));
        match weight.and_then(|weight| room.checked_sub(weight)) {
            Some(left) => room = copy(&real, &stand_in).map(|()| left)?,
            None => symlink(real, stand_in)?,
        }
    }
    Ok(())
}

/// The weight of a file, or of a folder and all in it, unless that is above `most`.
fn weight(path: &Path, most: u64) -> Option<u64> {
    let mut files = WalkDir::new(path).into_iter().filter_map(|entry| entry.ok()?.metadata().ok());
    files.try_fold(0, |sum, file| Some(sum + file.len() + WEIGHT_OF_AN_ENTRY).filter(|sum| *sum <= most))
}

/// What cannot be read here is a link, which the compiler must fail to read for itself.
fn copy(real: &Path, stand_in: &Path) -> io::Result<()> {
    let kind = real.symlink_metadata().map(|file| file.file_type());
    if let (Ok(true), Ok(entries)) = (kind.as_ref().map(fs::FileType::is_dir), fs::read_dir(real)) {
        fs::create_dir(stand_in)?;
        return entries
            .flatten()
            .try_for_each(|entry| copy(&entry.path(), &stand_in.join(entry.file_name())));
    }
    match kind.is_ok_and(|kind| kind.is_file()).then(|| fs::read(real)) {
        Some(Ok(content)) => fs::write(stand_in, content),
        _ => symlink(real, stand_in),
    }
}
