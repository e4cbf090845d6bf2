//! `fixpoint bisect --git`: the first commit that broke something, or changed it.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;

use super::progress::Progress;
use super::{Global, output, status};
use crate::history::{self, Until};
use crate::project::tree::LineEnds;
use crate::report::comparison::text;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(super) struct Commits {
    /// Find the first commit at which the gate fails, or FILE as it is in the working tree does
    #[arg(long, value_name = "GOOD..BAD")]
    git: Option<String>,
    /// With --git, seek a change of `code`, or a figure past a bound: "compiler_size>330000"
    #[arg(long, value_name = "WHAT", requires = "git")]
    until: Option<Until>,
}

impl Commits {
    /// Searches the commits and gives the exit status, if that is what was asked for.
    pub(super) fn search(
        &self,
        global: &Global,
        file: Option<&Path>,
        as_json: bool,
    ) -> Result<Option<ExitCode>> {
        let Some(range) = &self.git else {
            return Ok(None);
        };
        let revisions = global.revisions(LineEnds::Committed)?;
        let until = self.until.unwrap_or_default();
        let culprit = Progress::watch(|progress| history::search(&revisions, range, file, until, progress))?;
        let compared =
            culprit.comparison.iter().map(|comparison| format!("\n\n{}", text::render(comparison)));
        let account = format!("{culprit}{}", compared.collect::<String>());
        if as_json {
            output::remark(anstream::adapter::strip_str(&account));
            output::emit_json(&culprit)?;
        } else {
            output::say(account);
        }
        Ok(Some(status(culprit.commit.is_none())))
    }
}
