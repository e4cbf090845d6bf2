//! A [`Variation`] in; out, the clock, random source, inode numbers and file times of a controlled world.

use std::collections::HashMap;

use crate::exec::variation::{Circumstance, Stream, Variation};
use crate::support::digest::Digest;

const USUAL_TIME: u64 = 1_700_000_000_000_000_000;

/// A varied clock differs from the usual one in every unit, and in its pace.
const VARIED_TIME: u64 = 1_987_654_321_123_457_789;
const USUAL_TICK: u64 = 1_000_000;
const VARIED_TICK: u64 = 1_234_567_890;

/// It is earlier than either clock, so that no file comes from the future.
const VARIED_FILE_TIME: u64 = 1_234_567_891_987_655_321;

pub(super) struct Pinned {
    pub(super) varied: Variation,
    /// What the next reading of a clock gives, in nanoseconds.
    pub(super) now: u64,
    pub(super) random_blocks: u64,
    /// For each of the host's inode numbers, its place in the order of first sight, from 1.
    files: HashMap<u64, u64>,
}

impl Pinned {
    pub(super) fn new(varied: Variation) -> Pinned {
        let now = if varied.changes(Circumstance::Clock) { VARIED_TIME } else { USUAL_TIME };
        Pinned { varied, now, random_blocks: 0, files: HashMap::new() }
    }

    /// The clock moves with each reading, so that a wait for it ends.
    pub(super) fn read_clock(&mut self) -> u64 {
        let (time, tick) = (self.now, self.either(Circumstance::Clock, USUAL_TICK, VARIED_TICK));
        self.now = time.saturating_add(tick);
        time
    }

    pub(super) fn clock_resolution(&self) -> u64 {
        self.either(Circumstance::Clock, 1, 10)
    }

    pub(super) fn fill_randomly(&mut self, bytes: &mut [u8]) {
        let stream = self.varied.changes(Circumstance::Randomness).then_some(self.varied.stream);
        for chunk in bytes.chunks_mut(32) {
            let count = self.random_blocks.to_le_bytes();
            let block = match stream {
                None => Digest::of(count).0,
                Some(Stream::Complement) => Digest::of(count).0.map(|byte| !byte),
                Some(independent) => Digest::of_value(&(independent, count)).0,
            };
            self.random_blocks += 1;
            chunk.copy_from_slice(&block[..chunk.len()]);
        }
    }

    /// Varied numbers run the other way, and are odd where the usual ones are even.
    pub(super) fn inode(&mut self, on_host: u64) -> u64 {
        let number = self.number(on_host);
        self.either(Circumstance::Inodes, number, 0x100_7fff_ffff - number * 7919)
    }

    pub(super) fn device(&self) -> u64 {
        self.either(Circumstance::Inodes, 1, 2050)
    }

    /// All files have one time, unless that is varied.
    pub(super) fn file_time(&mut self, on_host: u64) -> u64 {
        let number = self.number(on_host);
        self.either(Circumstance::FileTimes, USUAL_TIME, VARIED_FILE_TIME + (number - 1) * 62_002_002_002)
    }

    fn number(&mut self, on_host: u64) -> u64 {
        let unused = self.files.len() as u64 + 1;
        *self.files.entry(on_host).or_insert(unused)
    }

    fn either(&self, circumstance: Circumstance, usual: u64, varied: u64) -> u64 {
        if self.varied.changes(circumstance) { varied } else { usual }
    }
}
