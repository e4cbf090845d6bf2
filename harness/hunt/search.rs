//! A row of attempts that starts with one that works and ends with a failure in; out, the step
//! that brings that failure, and any earlier one that brings another. Or a set that fails in; out, a small part
//! of it that does.

use std::collections::HashSet;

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

/// A small set of the numbers below `count` with which `fails` holds, given that it does with all of them
/// and not with none. After `most_attempts` it settles for the smallest so far.
pub fn needed(
    count: usize,
    most_attempts: usize,
    fails: impl Fn(&[usize]) -> Result<bool>,
) -> Result<Vec<usize>> {
    let (mut failing, mut parts, mut tried) = (Vec::from_iter(0..count), 2, HashSet::new());
    'smaller: while failing.len() > 1 {
        let chunks = Vec::from_iter(failing.chunks(failing.len().div_ceil(parts)).map(<[usize]>::to_vec));
        let without = |chunk: &Vec<usize>| failing.iter().copied().filter(|it| !chunk.contains(it)).collect();
        let rests: Vec<Vec<usize>> = chunks.iter().map(without).collect();
        let candidates = chunks.into_iter().map(|chunk| (chunk, 2));
        for (candidate, next) in candidates.chain(rests.into_iter().map(|rest| (rest, (parts - 1).max(2)))) {
            if tried.len() < most_attempts && tried.insert(candidate.clone()) && fails(&candidate)? {
                (failing, parts) = (candidate, next);
                continue 'smaller;
            }
        }
        if parts >= failing.len() {
            break;
        }
        parts *= 2;
    }
    Ok(failing)
}

#[cfg(test)]
mod tests {
    use super::needed;

    #[test]
    fn only_what_a_failure_needs_is_kept() {
        for wanted in [&[0][..], &[12], &[6, 7], &[1, 11], &[0, 5, 12]] {
            let fails = |chosen: &[usize]| Ok(wanted.iter().all(|it| chosen.contains(it)));
            assert_eq!(needed(13, 100, fails).unwrap(), wanted);
        }
    }

    #[test]
    fn a_search_that_is_cut_short_still_gives_a_set_that_fails() {
        assert_eq!(needed(8, 2, |chosen| Ok(chosen.contains(&7))).unwrap(), [4, 5, 6, 7]);
    }
}
