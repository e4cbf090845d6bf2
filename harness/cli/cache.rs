//! `fixpoint cache`: where the cache is and how large, or its removal.

use std::process::ExitCode;

use anyhow::Result;
use bytesize::ByteSize;

use super::Global;
use super::output::say;

/// Show or clear the cache of stages and native code
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint cache
  fixpoint cache clear")]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Remove everything in the cache
    #[command(alias = "clean")]
    Clear,
}

pub fn run(global: &Global, arguments: Arguments) -> Result<ExitCode> {
    let cache = global.cache()?;
    let (size, folder) = (ByteSize(cache.size()), cache.folder().display());
    match arguments.action {
        Some(Action::Clear) => {
            cache.clear()?;
            say(format_args!("removed {size} from {folder}"));
        }
        None => {
            let state = if cache.is_private() { "" } else { " (not used)" };
            say(format_args!("{size} of at most {} in {folder}{state}", global.cache_limit))
        }
    }
    Ok(ExitCode::SUCCESS)
}
