//! The content-addressed cache: a key in, the bytes stored under it out.
//!
//! An entry is a checksum of its key and content, then the content, and it is
//! renamed into place. A torn, swapped or corrupt entry is therefore a miss,
//! and a write that fails costs only time. The store holds native code that is
//! run unchecked, so it is not used if anyone else could have written there.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use anyhow::{Context, Result};
use tempfile::{NamedTempFile, TempDir};
use walkdir::WalkDir;

use crate::support::digest::Digest;
use crate::support::platform;
use crate::support::quantity::Size;
use crate::support::{files, shutdown};

/// The one folder inside the cache's location that the harness writes and removes.
const STORE: &str = "store-1";

/// A bounded store of build results and native code.
pub struct Cache {
    store: PathBuf,
    limit: Size,
    has_grown: AtomicBool,
    /// Owns the folder of a cache that lasts for one run.
    temporary: Option<TempDir>,
    /// Is told the first reason why the cache does not serve.
    listener: fn(&str),
    has_told: AtomicBool,
}

impl Cache {
    /// The bound on the cache's size unless another is given.
    pub const DEFAULT_LIMIT: Size = Size::mib(1024);

    /// The cache in `folder`. When it is dropped, the least recently used entries beyond `limit` go.
    pub fn at(folder: &Path, limit: Size) -> Cache {
        Cache {
            store: folder.join(STORE),
            limit,
            has_grown: AtomicBool::new(false),
            temporary: None,
            listener: |_| (),
            has_told: AtomicBool::new(false),
        }
    }

    /// This cache, which tells `listener` if it turns out to be unsafe or unwritable.
    pub(crate) fn telling(mut self, listener: fn(&str)) -> Cache {
        self.listener = listener;
        self
    }

    /// The cache where the platform keeps caches, or a temporary one if there is no such place.
    pub fn of_user(limit: Size) -> Result<Cache> {
        match dirs::cache_dir() {
            Some(folder) => Ok(Cache::at(&folder.join("fixpoint"), limit)),
            None => Cache::temporary(),
        }
    }

    /// An empty cache that is removed when it is dropped.
    pub fn temporary() -> Result<Cache> {
        let folder = files::scratch_folder()?;
        let mut cache = Cache::at(folder.path(), Size(u64::MAX));
        cache.temporary = Some(folder);
        Ok(cache)
    }

    /// Whether it outlasts this run.
    pub fn is_lasting(&self) -> bool {
        self.temporary.is_none()
    }

    /// The folder that holds the entries.
    pub fn folder(&self) -> &Path {
        &self.store
    }

    /// The bytes that the entries take.
    pub fn size(&self) -> u64 {
        self.entries().iter().map(|entry| entry.size).sum()
    }

    /// Removes every entry.
    pub fn clear(&self) -> Result<()> {
        let mut tries_left = 20;
        loop {
            tries_left -= 1;
            match fs::remove_dir_all(&self.store) {
                // Another command has put an entry there just before the folder was to go.
                Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty && tries_left > 0 => {}
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
                other => return other.with_context(|| format!("cannot remove {}", self.store.display())),
            }
        }
    }

    pub(crate) fn get(&self, key: Digest) -> Option<Vec<u8>> {
        let path = self.store.join(key.to_string());
        let mut entry = fs::File::open(&path).ok().filter(|_| self.is_private())?;
        let (mut stored_checksum, mut content) = ([0; 32], Vec::new());
        entry.read_exact(&mut stored_checksum).and_then(|()| entry.read_to_end(&mut content)).ok()?;
        if stored_checksum != checksum(key, &content).0 {
            return None;
        }
        // The time only orders evictions, so a read-only cache still serves.
        let _ = platform::set_modified(&path, SystemTime::now());
        Some(content)
    }

    pub(crate) fn put(&self, key: Digest, content: &[u8]) {
        let write = || -> io::Result<()> {
            let mut file = NamedTempFile::new_in(&self.store)?;
            file.write_all(&checksum(key, content).0)?;
            file.write_all(content)?;
            file.persist(self.store.join(key.to_string()))?;
            Ok(())
        };
        if self.is_open_to_writing() {
            self.has_grown.store(true, Ordering::Relaxed);
            self.succeeded(shutdown::uninterrupted(write));
        }
    }

    /// A folder for files that should outlast the run, if this cache does.
    pub(crate) fn lasting_folder(&self, key: Digest) -> Option<PathBuf> {
        let is_usable = self.is_lasting() && self.is_open_to_writing();
        is_usable.then(|| self.store.join(format!("kept-{}", key.short())))
    }

    fn is_open_to_writing(&self) -> bool {
        self.succeeded(shutdown::uninterrupted(|| self.create_store())) && self.is_private()
    }

    fn succeeded(&self, write: io::Result<()>) -> bool {
        let tell = |error: &io::Error| {
            self.tell(&format!(
                "the cache in {} cannot be written, so work will be repeated: {error}",
                self.store.display()
            ))
        };
        write.inspect_err(tell).is_ok()
    }

    /// Whether only this user, and the administrator, can write in the store or put another in its place.
    pub(crate) fn is_private(&self) -> bool {
        let is = |test: fn(&fs::Metadata) -> bool, folder: &Path| folder.metadata().is_ok_and(|it| test(&it));
        let around = self.store.parent().filter(|around| is(platform::lets_anyone_replace, around));
        let Some(folder) = around.or(is(platform::is_open_to_others, &self.store).then_some(&*self.store))
        else {
            return true;
        };
        let advice = "remove it, or name another with --cache-dir";
        self.tell(&format!(
            "the cache is not used, because others can write in {}: {advice}",
            folder.display()
        ));
        false
    }

    fn tell(&self, trouble: &str) {
        if !self.has_told.swap(true, Ordering::Relaxed) {
            (self.listener)(trouble);
        }
    }

    fn create_store(&self) -> io::Result<()> {
        platform::private_folders().recursive(true).create(&self.store)
    }

    fn entries(&self) -> Vec<Entry> {
        let describe = |entry: walkdir::DirEntry| {
            let metadata = entry.metadata().ok().filter(|found| found.is_file())?;
            Some(Entry {
                last_used: metadata.modified().ok()?,
                size: metadata.len(),
                path: entry.into_path(),
            })
        };
        let walk = WalkDir::new(&self.store).into_iter();
        walk.flatten().filter_map(describe).collect()
    }

    fn evict_beyond_limit(&self) {
        let mut entries = self.entries();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.last_used));
        let mut total = 0;
        for entry in entries {
            total += entry.size;
            if total > self.limit.0 {
                // Another run may have evicted it first.
                let _ = fs::remove_file(entry.path);
            }
        }
        let inside = WalkDir::new(&self.store).min_depth(1).contents_first(true).into_iter().flatten();
        for folder in inside.filter(|entry| entry.file_type().is_dir()) {
            // Only an empty one can be removed.
            let _ = fs::remove_dir(folder.path());
        }
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        if *self.has_grown.get_mut() && self.is_lasting() {
            self.evict_beyond_limit();
        }
    }
}

struct Entry {
    path: PathBuf,
    size: u64,
    last_used: SystemTime,
}

fn checksum(key: Digest, content: &[u8]) -> Digest {
    Digest::of([key.0, Digest::of(content).0].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_under_another_key_is_a_miss() -> Result<()> {
        let cache = Cache::temporary()?;
        let (one, other) = (Digest::of("one"), Digest::of("other"));
        cache.put(one, b"content");
        let path = |key: Digest| cache.folder().join(key.to_string());
        fs::copy(path(one), path(other))?;
        assert_eq!(cache.get(one).as_deref(), Some(&b"content"[..]));
        assert_eq!(cache.get(other), None);
        Ok(())
    }

    #[test]
    fn the_least_recently_used_entry_goes_first() -> Result<()> {
        let folder = files::scratch_folder()?;
        let open = || Cache::at(folder.path(), Size(2500));
        let keys = ["a", "b", "c"].map(Digest::of);
        let cache = open();
        for key in keys {
            cache.put(key, &[0; 1000]);
            platform::set_modified(&cache.folder().join(key.to_string()), SystemTime::UNIX_EPOCH)?;
        }
        cache.get(keys[0]);
        cache.get(keys[2]);
        drop(cache);
        assert_eq!(keys.map(|key| open().get(key).is_some()), [true, false, true]);
        Ok(())
    }
}
