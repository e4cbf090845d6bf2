//! A row of attempts that starts with one that works and ends with a failure in; out, the step
//! that brings that failure, and any earlier one that brings another.

use anyhow::Result;

use super::failure::Failure;

pub struct Boundary {
    /// The attempt before this one does not show the failure, and this one does.
    pub at: usize,
    /// An earlier attempt that is the first to fail at all, and how it does.
    pub earlier: Option<(usize, Failure)>,
}

/// Searches the attempts up to `most`, given that 0 works and that `most` fails as `is_wanted`.
pub fn boundary(
    most: usize,
    is_wanted: impl Fn(&Failure) -> bool,
    attempt: impl Fn(usize) -> Result<Option<Failure>>,
) -> Result<Boundary> {
    let (first, failure) = first_with(0, most, &attempt)?;
    let Some(other) = failure.filter(|failure| !is_wanted(failure)) else {
        return Ok(Boundary { at: first, earlier: None });
    };
    let (at, _) = first_with(first, most, |count| Ok(attempt(count)?.filter(&is_wanted)))?;
    Ok(Boundary { at, earlier: Some((first, other)) })
}

/// The count above `good` from which `attempt` gives a failure, and that failure, unless it is `bad`'s.
fn first_with(
    mut good: usize,
    mut bad: usize,
    attempt: impl Fn(usize) -> Result<Option<Failure>>,
) -> Result<(usize, Option<Failure>)> {
    let mut found = None;
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        match attempt(middle)? {
            None => good = middle,
            failure => (bad, found) = (middle, failure),
        }
    }
    Ok((bad, found))
}
