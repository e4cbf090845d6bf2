//! Work shared among plain threads.
//!
//! These are not rayon jobs on purpose: Cranelift compiles on rayon's pool, and
//! a job that waits there for another job's module could deadlock it.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, ScopedJoinHandle};

/// `work` applied to each item on at most `jobs` threads; the results keep the items' order.
pub fn map<T: Sync, R: Send>(jobs: usize, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take_items = || {
        let positions = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let taken = positions.map_while(|position| Some((position, work(items.get(position)?))));
        taken.collect::<Vec<_>>()
    };
    let mut results = thread::scope(|scope| {
        let spawn = |_| scope.spawn(take_items);
        let helpers: Vec<_> = (1..jobs.min(items.len())).map(spawn).collect();
        let mut results = take_items();
        results.extend(helpers.into_iter().flat_map(join));
        results
    });
    results.sort_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}

/// A thread's result. Its panic goes on in the caller.
pub(crate) fn join<R>(thread: ScopedJoinHandle<R>) -> R {
    thread.join().unwrap_or_else(|panic| resume_unwind(panic))
}
