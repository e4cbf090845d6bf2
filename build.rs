//! Packs the Mere project (manifest, stage1/, stage2/, corpus/) into one archive
//! for the command to embed, and fingerprints the Rust sources whose results
//! the cache keeps. A folder that does not exist yet is left out.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use walkdir::WalkDir;

fn main() -> io::Result<()> {
    let mut archive = Vec::new();
    for (name, content) in files_under(&["fixpoint.toml", "stage1", "stage2", "corpus"])? {
        for field in [name.as_bytes(), &content] {
            archive.extend((field.len() as u32).to_le_bytes());
            archive.extend(field);
        }
    }
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out_dir.join("project.archive"), archive)?;

    let mut hasher = DefaultHasher::new();
    files_under(&["stage0"])?.hash(&mut hasher);
    println!("cargo::rustc-env=STAGE0_FINGERPRINT={:x}", hasher.finish());
    Ok(())
}

/// The name and content of each file under `roots`, in a fixed order.
fn files_under(roots: &[&str]) -> io::Result<Vec<(String, Vec<u8>)>> {
    let mut files = Vec::new();
    for root in roots {
        // Cargo reruns this script while a watched path is missing, which is
        // what picks up the first `fixpoint bless`.
        println!("cargo::rerun-if-changed={root}");
        if !Path::new(root).exists() {
            continue;
        }
        let walk = WalkDir::new(root).follow_links(true).sort_by_file_name();
        let is_visible = |name: &std::ffi::OsStr| !name.as_encoded_bytes().starts_with(b".");
        for entry in walk.into_iter().filter_entry(|e| is_visible(e.file_name())) {
            let entry = entry?;
            if entry.file_type().is_file() {
                let name = entry.path().to_string_lossy().replace('\\', "/");
                files.push((name, fs::read(entry.path())?));
            }
        }
    }
    Ok(files)
}
