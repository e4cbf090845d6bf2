//! Fingerprints the Rust sources whose results the cache keeps, and has cargo build
//! again when a file comes or goes among those that the command embeds.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

use walkdir::WalkDir;

fn main() -> io::Result<()> {
    for folder in ["stage0", "stage1", "stage2", "corpus"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    println!("cargo::rustc-env=STAGE0_FINGERPRINT={:x}", fingerprint(&["stage0"])?);
    // The manifest and the lock fix the version of each library that does part of the work.
    let mut harness = vec!["harness", "Cargo.toml", "Cargo.lock"];
    harness.retain(|path| Path::new(path).exists());
    harness.iter().for_each(|path| println!("cargo::rerun-if-changed={path}"));
    println!("cargo::rustc-env=HARNESS_FINGERPRINT={:x}", fingerprint(&harness)?);
    Ok(())
}

/// A hash of the name and content of each source file at or under `paths`.
fn fingerprint(paths: &[&str]) -> io::Result<u64> {
    let mut hasher = DefaultHasher::new();
    for entry in paths.iter().flat_map(|path| WalkDir::new(path).follow_links(true).sort_by_file_name()) {
        let path = entry?.into_path();
        if path
            .extension()
            .is_some_and(|extension| ["rs", "toml", "lock"].iter().any(|known| extension == *known))
        {
            (&path, fs::read(&path)?).hash(&mut hasher);
        }
    }
    Ok(hasher.finish())
}
