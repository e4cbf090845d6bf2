//! A project's revisions in; out, what a change does, which commit is at fault, and where each seed
//! came from. Nothing here writes in the user's checkout, and every build goes through the one cache.
//!
//! | Files | Do |
//! |---|---|
//! | `compare` | Two `side`s build each `input`; `measure` judges the pair; `summary` sums up, with `totals`, `functions`, `instructions` and `times` |
//! | `search` | Halves a range of commits, by the `reading` that a `trial` takes of each |
//! | `audit` | Finds the seeds, and has `rebuild` look for a way to each |

mod audit;
mod compare;
mod functions;
mod input;
mod instructions;
mod measure;
mod reading;
mod rebuild;
mod search;
mod side;
mod summary;
mod times;
mod totals;
mod trial;

pub(crate) use audit::audit;
pub(crate) use compare::{Wishes, compare};
pub(crate) use search::search;
pub(crate) use side::Side;
pub(crate) use trial::Until;

use anyhow::{Context, Result};

use crate::project::git::{Commit, Repository};

/// Told of long work as it goes.
pub(crate) trait Progress: Sync {
    /// Work has started on something.
    fn activity(&self, what: &str);

    /// Something worth a line in a log has begun, or has been found.
    fn milestone(&self, what: &str);
}

/// The two ends of `FROM..TO`. As in git, an end that is left out is `HEAD`.
fn ends(repository: &Repository, range: &str) -> Result<[Commit; 2]> {
    let ends = range.split_once("..").filter(|(_, to)| !to.starts_with('.'));
    let (from, to) = ends.with_context(|| format!("`{range}` is not a range, such as v1.0..main"))?;
    let commit = |name: &str| repository.commit(if name.is_empty() { "HEAD" } else { name });
    Ok([commit(from)?, commit(to)?])
}
