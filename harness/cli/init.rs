//! `fixpoint init`: a commented manifest for another compiler.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use crate::manifest::{FILE_NAME, TEMPLATE};
use crate::support::text::shell_word;
use anyhow::{Context, Result};

use super::{Global, output};

/// Write a fixpoint.toml to start from, for your own compiler
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint init
  fixpoint init --manifest bootstrap.toml")]
pub struct Arguments {}

pub fn run(global: &Global, _: Arguments) -> Result<ExitCode> {
    let path = global.named_manifest().unwrap_or_else(|| PathBuf::from(FILE_NAME));
    let written = File::create_new(&path).and_then(|mut file| file.write_all(TEMPLATE.as_bytes()));
    written.with_context(|| format!("cannot create {}", path.display()))?;
    let name = path.to_string_lossy();
    let option = if name == FILE_NAME { String::new() } else { format!(" --manifest {}", shell_word(&name)) };
    output::say(format_args!("wrote {name}: edit it, then run `fixpoint bootstrap{option}`"));
    Ok(ExitCode::SUCCESS)
}
