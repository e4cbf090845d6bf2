//! Native code by function, kept while the process lives. Most functions recur among the
//! programs that one compiler builds, so Cranelift need compile each only once.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Mutex;

use wasmtime::CacheStore;

/// When it holds this much, it starts again.
const MOST_BYTES: usize = 128 << 20;

/// Cranelift makes the keys, from a function's code and all its own settings.
#[derive(Debug, Default)]
pub(super) struct Functions(Mutex<Store>);

#[derive(Debug, Default)]
struct Store {
    code: HashMap<Vec<u8>, Vec<u8>>,
    bytes: usize,
}

impl CacheStore for Functions {
    fn get(&self, key: &[u8]) -> Option<Cow<'_, [u8]>> {
        self.0.lock().expect("no holder panics").code.get(key).cloned().map(Cow::Owned)
    }

    fn insert(&self, key: &[u8], value: Vec<u8>) -> bool {
        let mut store = self.0.lock().expect("no holder panics");
        if store.bytes > MOST_BYTES {
            *store = Store::default();
        }
        store.bytes += value.len();
        store.code.insert(key.to_vec(), value);
        true
    }
}
