//! Native code by function. Most functions recur among the programs that one compiler builds, and from
//! one edit of a compiler to the next, so Cranelift need compile each only once.
//!
//! All of it is kept while the process lives. What one module is made of can be packed for a later one.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use wasmtime::CacheStore;

/// When it holds this much, it starts again.
const MOST_BYTES: usize = 128 << 20;

/// Cranelift makes these, from a function's code and all its own settings.
type Key = [u8; 32];

#[derive(Debug, Default)]
pub(super) struct Functions(Mutex<Store>);

#[derive(Debug, Default)]
struct Store {
    /// With the moment at which each was last asked for.
    code: HashMap<Key, (Arc<[u8]>, Moment)>,
    bytes: usize,
    now: Moment,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(super) struct Moment(u64);

impl Functions {
    /// Takes in what [`Functions::pack`] gave, and gives a moment that is later than any use so far.
    pub(super) fn unpack(&self, mut pack: &[u8]) -> Moment {
        let mut next = || {
            let key = Key::try_from(pack.split_off(..size_of::<Key>())?).ok()?;
            let length = usize::from_le_bytes(pack.split_off(..size_of::<usize>())?.try_into().ok()?);
            Some((key, pack.split_off(..length)?))
        };
        let mut store = self.store();
        while let Some((key, code)) = next() {
            store.add(key, code);
        }
        store.now.0 += 1;
        store.now
    }

    /// The functions that have been used from the moment `since` on.
    pub(super) fn pack(&self, since: Moment) -> Vec<u8> {
        let mut pack = Vec::new();
        for (key, (code, _)) in self.store().code.iter().filter(|(_, (_, used))| *used >= since) {
            [&key[..], &code.len().to_le_bytes(), code].iter().for_each(|part| pack.extend_from_slice(part));
        }
        pack
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        self.0.lock().expect("no holder panics")
    }
}

impl Store {
    fn add(&mut self, key: Key, code: &[u8]) {
        if self.bytes > MOST_BYTES {
            *self = Store { now: self.now, ..Store::default() };
        }
        self.code.entry(key).or_insert_with(|| {
            self.bytes += code.len();
            (code.into(), self.now)
        });
    }
}

impl CacheStore for Functions {
    fn get(&self, key: &[u8]) -> Option<Cow<'_, [u8]>> {
        let code = {
            let Store { code, now, .. } = &mut *self.store();
            let (code, used) = code.get_mut(key)?;
            *used = *now;
            code.clone()
        };
        Some(Cow::Owned(code.to_vec()))
    }

    fn insert(&self, key: &[u8], code: Vec<u8>) -> bool {
        key.try_into().map(|key| self.store().add(key, &code)).is_ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pack_holds_what_was_used_and_nothing_older() {
        let (functions, later) = (Functions::default(), Functions::default());
        functions.insert(&[1; 32], b"idle".to_vec());
        functions.insert(&[2; 32], b"used again".to_vec());
        let start = functions.unpack(&[]);
        functions.get(&[2; 32]);
        functions.insert(&[3; 32], b"new".to_vec());
        later.unpack(&functions.pack(start));
        let found = [1, 2, 3].map(|byte| later.get(&[byte; 32]).map(Cow::into_owned));
        assert_eq!(found, [None, Some(b"used again".to_vec()), Some(b"new".to_vec())]);
    }
}
