//! `fixpoint init`: a commented manifest for another compiler, and what else it needs to start.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::Global;
use super::output::say;
use crate::exec::artifact::Artifact;
use crate::manifest::{ADAPTER_FILE, FILE_NAME, POSITIONS, POSITIONS_FILE, Starter, TEMPLATE};
use crate::support::digest::Digest;
use crate::support::files;
use crate::support::text::{self, shell_word};

/// Write a fixpoint.toml to start from, for your own compiler
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint init
  fixpoint init seed.wasm
  fixpoint init --manifest bootstrap.toml")]
pub struct Arguments {
    /// An earlier build of the compiler, whose imports and exports say how it is run
    seed: Option<PathBuf>,
    /// The same, as an option
    #[arg(long = "seed", value_name = "SEED", conflicts_with = "seed")]
    named_seed: Option<PathBuf>,
}

pub fn run(global: &Global, arguments: Arguments) -> Result<ExitCode> {
    let path = global.named_manifest().unwrap_or_else(|| PathBuf::from(FILE_NAME));
    let starter = match arguments.seed.or(arguments.named_seed) {
        Some(seed) => {
            let sha256 = Digest::of(text::read_bytes(&seed)?);
            Starter::for_seed(&way_to(&seed, &path)?, sha256, &Artifact::read(&seed)?)?
        }
        None => Starter { manifest: TEMPLATE.to_owned(), adapter: None },
    };
    let written = File::create_new(&path).and_then(|mut file| file.write_all(starter.manifest.as_bytes()));
    written.with_context(|| format!("cannot create {}", path.display()))?;
    let name = path.to_string_lossy();
    let option = if name == FILE_NAME { String::new() } else { format!(" --manifest {}", shell_word(&name)) };
    say(format_args!("wrote {name}: edit it, then run `fixpoint bootstrap{option}`"));
    if let Some(adapter) = &starter.adapter {
        add(&path.with_file_name(ADAPTER_FILE), adapter, "fill in what the seed needs beyond WASI")?;
    }
    add(&path.with_file_name(POSITIONS_FILE), POSITIONS, "the tail positions that probes should cover")?;
    Ok(ExitCode::SUCCESS)
}

fn add(path: &Path, content: &str, purpose: &str) -> Result<()> {
    if path.symlink_metadata().is_ok() {
        say(format_args!("left {} as it is", path.display()));
    } else {
        files::write(path, content.as_bytes())?;
        say(format_args!("wrote {}: {purpose}", path.display()));
    }
    Ok(())
}

/// The relative path to `seed` from the folder of `manifest`.
fn way_to(seed: &Path, manifest: &Path) -> Result<String> {
    let folder_of = |file: &Path| files::real_path(&Path::new(".").join(file).with_file_name("."));
    let (from, to) = (folder_of(manifest)?, folder_of(seed)?.join(seed.file_name().unwrap_or_default()));
    let shared = from.iter().zip(&to).take_while(|(one, other)| one == other).count();
    let up = from.iter().skip(shared).map(|_| "..".as_ref());
    Ok(files::slash_separated(&PathBuf::from_iter(up.chain(to.iter().skip(shared)))))
}
