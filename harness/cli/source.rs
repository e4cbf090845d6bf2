//! The program that a command is given: a file, the text of `-e`, or what a pipe holds.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::support::{files, text};

const STDIN: &str = "<stdin>";

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Input {
    /// The program, or `-` to read it from stdin
    #[arg(required_unless_present = "text")]
    file: Option<PathBuf>,
    /// Take TEXT as the program, in place of a file
    #[arg(short = 'e', long = "eval", value_name = "TEXT", allow_hyphen_values = true)]
    text: Option<String>,
}

pub struct Source {
    /// What diagnostics call it.
    pub name: PathBuf,
    /// Holds the text of a program that is in no file.
    holder: Option<TempDir>,
}

impl Input {
    /// The program, and with `-e` the word that stood in the file's place.
    pub fn with_spare_word(&self) -> Result<(Source, Option<String>)> {
        match (&self.text, &self.file) {
            (Some(text), word) => {
                let word = word.as_ref().map(|word| word.to_string_lossy().into_owned());
                Ok((Source::of_text("<text>", text.as_bytes())?, word))
            }
            (None, file) => Ok((Source::open(file.as_deref().context("name a program")?)?, None)),
        }
    }

    pub fn source(&self) -> Result<Source> {
        let (source, spare) = self.with_spare_word()?;
        anyhow::ensure!(spare.is_none(), "give either a file or -e, and not both");
        Ok(source)
    }
}

impl Source {
    /// A pipe or a terminal can be read only once, and has no folder, so it is read here.
    pub fn open(file: &Path) -> Result<Source> {
        if file == Path::new("-") || file == Path::new("/dev/stdin") {
            let mut bytes = Vec::new();
            std::io::stdin().read_to_end(&mut bytes).context("cannot read stdin")?;
            Source::of_text(STDIN, &bytes)
        } else if fs::metadata(file).is_ok_and(|found| !found.is_file() && !found.is_dir()) {
            Source::of_text("<pipe>", &text::read_bytes(file)?)
        } else {
            Ok(Source { name: file.to_owned(), holder: None })
        }
    }

    fn of_text(name: &str, bytes: &[u8]) -> Result<Source> {
        let holder = files::scratch_folder()?;
        files::write(&holder.path().join(name), bytes)?;
        Ok(Source { name: name.into(), holder: Some(holder) })
    }

    /// Where the text is kept, unless the program is a file of the user's.
    pub fn stored_at(&self) -> Option<PathBuf> {
        self.holder.as_ref().map(|holder| holder.path().join(&self.name))
    }
}
