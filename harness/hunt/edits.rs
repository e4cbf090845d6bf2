//! A project with a blessed compiler in; out, what has been edited in the compiler since.
//!
//! The blessed compiler is held against its own build of today's sources. One code generator made
//! both, so they differ only where the sources do, however much the edits change in other code.

use anyhow::Result;

use crate::diff::{self, Account, Input};
use crate::project::Project;
use crate::suite::Builder;

/// There is nothing to give if the seed cannot build the sources, or no code or data has changed.
pub fn since_blessed(project: &Project, blessed: &Builder) -> Result<Option<Account>> {
    let build = project.compile(&blessed.compiler, &project.compiler_job())?;
    let (Some(old), Some(new)) = (blessed.compiler.module(), build.product()) else {
        return Ok(None);
    };
    let options = diff::Options { most_diffs: 20, most_lines: 40, ..diff::Options::default() };
    let [old, new] = [("blessed", old), ("now", new)].map(|(label, module)| Input::of(label, module.bytes()));
    let account = diff::examine(old, new, &options);
    let (functions, data) = (&account.report.functions, &account.report.data);
    let count = functions.changed.len() + functions.added.len() + functions.removed.len() + data.places;
    Ok((count > 0).then_some(account))
}
