//! The paths that a guest looked at in; out, whether it would find just the same now.
//!
//! A cached result is good for as long as that is so. All that WASI can tell of a path is held: where
//! it leads, the kind of error, the type, the content, a link's target, a folder's entries with their
//! types, and which of all the paths are one file. Times and inode numbers are pinned, and tell nothing.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File, FileType};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::mounts::{Astray, Mount, Place, Route};
use super::stack::Stack;
use crate::support::digest::Digest;
use crate::support::platform::identity;

/// What a guest wanted to know of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Look {
    /// What it leads to.
    Content,
    Listing,
    /// The same as `Content`, unless it is itself a link.
    Link,
}

/// A device and an inode number.
type Identity = (u64, u64);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct State {
    /// Of all but identities. There is none for what may be different every time, such as a pipe.
    found: Option<Digest>,
    /// Of the file or of a folder's entries, and of the links on the way.
    identities: Vec<Identity>,
    /// Of a plain file.
    content: Option<Digest>,
}

impl State {
    fn of(place: &Place, look: Look, mounts: &[Mount]) -> State {
        let just = |what: String| State { found: Some(Digest::of(what)), ..State::default() };
        let mut links = Vec::new();
        let (mut state, route) = match place.trace(mounts, look != Look::Link, &mut links) {
            Ok(route) if !mounts[route.mount].writable => {
                let state =
                    if look == Look::Listing { State::of_listing(&route) } else { State::of_file(&route) };
                (state.unwrap_or_else(|error| just(kind(error))), Some((route.mount, route.path)))
            }
            Ok(_) | Err(Astray::Unspellable) => return State::default(),
            Err(astray) => (just(format!("{astray:?}")), None),
        };
        // The way counts too: it decides some errors, and wasmtime-wasi may stop at a link before `/.`.
        let targets: Vec<_> = links.iter().flat_map(fs::read_link).map(PathBuf::into_os_string).collect();
        state.identities.extend(links.iter().flat_map(fs::symlink_metadata).map(|link| identity(&link)));
        State { found: state.found.map(|found| Digest::of_value(&(found, route, targets))), ..state }
    }

    fn of_file(route: &Route) -> io::Result<State> {
        let file = route.real.symlink_metadata()?;
        let content = match type_of(file.file_type()) {
            "file" => fs::read(&route.real).map(Digest::of),
            "link" => fs::read_link(&route.real).map(|to| Digest::of(to.as_os_str().as_encoded_bytes())),
            "folder" => File::open(&route.real).map(|_| Digest::of("")),
            _ => return Ok(State::default()),
        };
        let size = (!file.is_dir()).then_some(file.len());
        Ok(State {
            content: content.as_ref().ok().copied().filter(|_| file.is_file()),
            found: Some(Digest::of_value(&(type_of(file.file_type()), size, content.map_err(kind)))),
            identities: vec![identity(&file)],
        })
    }

    fn of_listing(route: &Route) -> io::Result<State> {
        let mut entries = BTreeMap::new();
        for entry in fs::read_dir(&route.real)? {
            let entry = entry?;
            entries.insert(entry.file_name().into_encoded_bytes(), entry.metadata()?);
        }
        let typed: Vec<_> = entries.iter().map(|(name, file)| (name, type_of(file.file_type()))).collect();
        let identities = entries.values().chain([&route.real.metadata()?]).map(identity).collect();
        Ok(State { found: Some(Digest::of_value(&typed)), identities, content: None })
    }
}

fn kind(error: io::Error) -> String {
    format!("{:?} {:?}", error.kind(), error.raw_os_error())
}

fn type_of(file: FileType) -> &'static str {
    match file {
        _ if file.is_file() => "file",
        _ if file.is_dir() => "folder",
        _ if file.is_symlink() => "link",
        _ => crate::support::platform::kind_of_device(file).unwrap_or("other"),
    }
}

/// Each path that a guest looked at in its read-only mounts, and what was there.
///
/// It also carries the stack at which the guest stopped, for which an outcome has no field.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "ReadList", into = "ReadList")]
pub struct Reads(BTreeMap<(Place, Look), State>, pub(super) Stack);

type ReadList = Vec<((Place, Look), State)>;

impl Reads {
    /// Notes the state of `place`, which the guest is about to look at.
    pub(crate) fn record(&mut self, place: &Place, look: Look, mounts: &[Mount]) {
        if !mounts[place.mount].writable {
            let entry = self.0.entry((place.clone(), look));
            entry.or_insert_with(|| State::of(place, look, mounts));
        }
    }

    /// Notes that the guest looked at `place` by a way that cannot be taken again, such as a link of its own.
    pub(crate) fn lose_track(&mut self, place: &Place) {
        self.0.insert((place.clone(), Look::Link), State::default());
    }

    /// Reads and records the file that a guest would call `name`: under the first
    /// mount if the name is relative, and else under the longest mount that starts it.
    pub(crate) fn read_file(&mut self, name: &Path, mounts: &[Mount]) -> Result<Vec<u8>, String> {
        let under = |(mount, found): (usize, &Mount)| {
            Some(Place { mount, path: name.strip_prefix(&found.guest).ok()?.to_string_lossy().into_owned() })
        };
        let place = match name.has_root() {
            true => mounts.iter().enumerate().filter_map(under).min_by_key(|place| place.path.len()),
            false => Some(Place { mount: 0, path: name.to_string_lossy().into_owned() }),
        };
        let place = place.ok_or_else(|| Astray::Outside.to_string())?;
        self.record(&place, Look::Content, mounts);
        let route = place.resolve(mounts, true).map_err(|astray| astray.to_string())?;
        if mounts[place.mount].writable && route.mount != place.mount {
            self.lose_track(&place);
        }
        // Opening a pipe would wait, with no limit on the time.
        if route.real.metadata().is_ok_and(|file| type_of(file.file_type()) == "other") {
            return Err("it is a pipe or a socket".to_owned());
        }
        fs::read(route.real).map_err(|error| error.to_string())
    }

    /// Adds the reads of a later run over the same mounts.
    pub(crate) fn extend(&mut self, later: Reads) {
        for (read, state) in later.0 {
            self.0.entry(read).or_insert(state);
        }
        if !later.1.positions.is_empty() {
            self.1 = later.1;
        }
    }

    /// Whether a guest would find just the same now. The files may be other ones, as in
    /// another checkout, as long as the same paths are one file.
    pub(crate) fn still_hold(&self, mounts: &[Mount]) -> bool {
        let (mut successors, mut predecessors) = (HashMap::new(), HashMap::new());
        let mut correspond = |(then, now): (&Identity, Identity)| {
            *successors.entry(*then).or_insert(now) == now
                && *predecessors.entry(now).or_insert(*then) == *then
        };
        self.0.iter().all(|((place, look), then)| {
            let now = State::of(place, *look, mounts);
            then.found.is_some()
                && then.found == now.found
                && then.identities.iter().zip(now.identities).all(&mut correspond)
        })
    }

    /// Whether the guest may have looked at a file that holds `content`, under any name.
    pub(crate) fn saw(&self, content: Digest) -> bool {
        self.0.values().any(|state| state.found.is_none() || state.content == Some(content))
    }

    /// Changes with what was looked at and what was found, but not from one checkout to another.
    pub(crate) fn stamp(&self) -> Digest {
        let identities: Vec<&Identity> = self.0.values().flat_map(|state| &state.identities).collect();
        let mut first_seen = HashMap::new();
        let sameness =
            identities.into_iter().enumerate().map(|(at, file)| *first_seen.entry(file).or_insert(at));
        let found: Vec<_> = self.0.iter().map(|(read, state)| (read, state.found)).collect();
        Digest::of_value(&(found, sameness.collect::<Vec<_>>()))
    }

    /// The real paths of the files that were read through the mount at `position`.
    pub(crate) fn files_in(&self, position: usize, mounts: &[Mount]) -> Vec<PathBuf> {
        let files =
            self.0.iter().filter(|((place, _), state)| place.mount == position && state.content.is_some());
        files.filter_map(|((place, _), _)| Some(place.resolve(mounts, true).ok()?.real)).collect()
    }
}

impl From<ReadList> for Reads {
    fn from(list: ReadList) -> Reads {
        Reads(list.into_iter().collect(), Stack::default())
    }
}

impl From<Reads> for ReadList {
    fn from(reads: Reads) -> ReadList {
        reads.0.into_iter().collect()
    }
}
