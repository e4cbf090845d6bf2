//! Fingerprints the Rust sources whose results the cache keeps, and has cargo build
//! again when a file comes or goes among those that the command embeds.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::{fs, io};

use walkdir::WalkDir;

fn main() -> io::Result<()> {
    for folder in ["stage0", "stage1", "stage2", "corpus"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    println!("cargo::rustc-env=STAGE0_FINGERPRINT={:x}", fingerprint("stage0")?);
    Ok(())
}

/// A hash of the name and content of each Rust file under `folder`.
fn fingerprint(folder: &str) -> io::Result<u64> {
    let mut hasher = DefaultHasher::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            (&path, fs::read(&path)?).hash(&mut hasher);
        }
    }
    Ok(hasher.finish())
}
