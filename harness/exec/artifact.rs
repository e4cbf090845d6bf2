//! What a compiler wrote: its bytes, its hash, and the kind of thing that it is meant to be.
//!
//! All that depends on the kind is a `match` in this file, or in [`super::host`] for running one.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use serde::{Serialize, Serializer};

use crate::diff;
use crate::support::bundle::Bundle;
use crate::support::digest::Digest;
use crate::support::{files, text};
use crate::wasm::lines::{self, Lines};
use crate::wasm::validity::{self, Flaw};

/// What an artifact is meant to be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    /// A WebAssembly module in the binary format.
    Wasm,
    /// An executable of the host's.
    Native,
    /// Anything else, which only a runner can run.
    Bytes,
}

impl Kind {
    /// What the name of its file ends in.
    pub(crate) fn extension(self) -> &'static str {
        match self {
            Kind::Wasm => "wasm",
            Kind::Native => "exe",
            Kind::Bytes => "bin",
        }
    }
}

/// The bytes of a stage or a program, which need not be valid. Clones share them.
#[derive(Clone)]
pub struct Artifact {
    kind: Kind,
    bytes: Arc<[u8]>,
    digest: Digest,
    /// See [`Artifact::code_digest`]. It is of the bytes alone.
    code_digest: Arc<OnceLock<Digest>>,
    /// The content of a source map that lay beside its file.
    source_map: Option<Arc<[u8]>>,
    /// The further files of a stage: the manifest's `artifacts`.
    companions: Bundle,
}

impl Artifact {
    /// Takes `bytes` as they are, for a wasm module.
    pub fn new(bytes: impl Into<Arc<[u8]>>) -> Artifact {
        Artifact::of_kind(Kind::Wasm, bytes)
    }

    pub(crate) fn of_kind(kind: Kind, bytes: impl Into<Arc<[u8]>>) -> Artifact {
        let bytes = bytes.into();
        Artifact {
            kind,
            digest: Digest::of(&bytes),
            code_digest: Arc::default(),
            bytes,
            source_map: None,
            companions: Bundle::default(),
        }
    }

    /// This artifact with further files, which its digest then covers.
    pub(crate) fn with_companions(self, companions: Bundle) -> Artifact {
        Artifact { digest: whole_digest(&self.bytes, &companions), companions, ..self }
    }

    pub(crate) fn companions(&self) -> &Bundle {
        &self.companions
    }

    /// This artifact without its further files.
    pub(crate) fn alone(&self) -> Artifact {
        if self.companions.is_empty() {
            self.clone()
        } else {
            self.clone().with_companions(Bundle::default())
        }
    }

    /// This stage with the libraries of `other`, if those are not its own already. Further files
    /// that are executables are passes of the compiler, and stay.
    pub(crate) fn with_libraries_of(&self, other: &Artifact) -> Option<Artifact> {
        let own = self.companions.files().filter(|(_, content)| is_program(content));
        let lent = other.companions.files().filter(|(_, content)| !is_program(content));
        let files = own.chain(lent).map(|(name, content)| (name.to_owned(), content.to_vec()));
        Some(self.clone().with_companions(files.collect())).filter(|it| it.digest != self.digest)
    }

    /// The module `bytes`, which stands in for this one and so has its further files.
    pub(crate) fn altered(&self, bytes: impl Into<Arc<[u8]>>) -> Artifact {
        Artifact::new(bytes).with_companions(self.companions.clone())
    }

    /// Lets the file at `path`, which holds its bytes, be run if it is native.
    pub(crate) fn set_mode(&self, path: &Path) -> Result<()> {
        if self.kind == Kind::Native { files::make_executable(path) } else { Ok(()) }
    }

    /// Lets those of its further files in `folder` be run that are executables, such as a driver's passes.
    pub(crate) fn set_companions_modes(&self, folder: &Path) -> Result<()> {
        let mut programs = self.companions.files().filter(|(_, content)| is_program(content));
        programs.try_for_each(|(name, _)| files::make_executable(&folder.join(name)))
    }

    /// Writes it at `path`, and its further files in a folder of the same name that ends in `.artifacts`.
    /// Whatever else that folder holds is removed, since it would be read as part of this artifact.
    pub(crate) fn write(&self, path: &Path) -> Result<()> {
        files::write(path, &self.bytes)?;
        let folder = companions_folder(path);
        self.companions.remove_others(&folder)?;
        self.companions.files().try_for_each(|(name, content)| files::write(&folder.join(name), content))?;
        self.set_companions_modes(&folder)?;
        self.set_mode(path)
    }

    /// Removes what [`Artifact::write`] put at `path`, and beside it.
    pub(crate) fn remove(path: &Path) -> Result<()> {
        Bundle::default().remove_others(&companions_folder(path))?;
        files::remove_stale(path)
    }

    /// The module in the file at `path`, which is text if it is a `.wat`, with its source map.
    pub(crate) fn read(path: &Path) -> Result<Artifact> {
        let bytes = match files::has_extension(path, "wat") {
            true => wat::Parser::new().parse_str(Some(path), text::read(path)?)?,
            false => text::read_bytes(path)?,
        };
        let module = Artifact::new(bytes);
        let map = module.source_map_paths(path).find(|map| map.is_file());
        Ok(module.with_source_map(map.map(|map| text::read_bytes(&map)).transpose()?.as_deref()))
    }

    /// Where to look for its source map if it lies at `path`: the file that it names, and then the
    /// one with `.map` after its own name.
    pub(crate) fn source_map_paths(&self, path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
        let named =
            lines::source_map_file(&self.bytes).zip(path.parent()).map(|(name, folder)| folder.join(name));
        named.into_iter().chain([path.with_added_extension("map")])
    }

    /// This artifact with the content of a source map, which its digest does not cover.
    pub(crate) fn with_source_map(self, map: Option<&[u8]>) -> Artifact {
        Artifact { source_map: map.map(|map| text::normalise(map).into()), ..self }
    }

    /// The file at `path`, of the kind that its name and content show, with any further files
    /// that [`Artifact::write`] put beside it.
    pub(crate) fn read_any(path: &Path) -> Result<Artifact> {
        let read = Artifact::read(path)?;
        let kind = match read.bytes.starts_with(b"\0asm") || Artifact::is_named_as_module(path) {
            true => Kind::Wasm,
            false if diff::elf::why_not_executable(&read.bytes).is_none() => Kind::Native,
            false => Kind::Bytes,
        };
        let companions = Bundle::select(&companions_folder(path), &["**".to_owned()])?;
        Ok(Artifact { kind, ..read }.with_companions(companions))
    }

    /// Whether `path` ends in `.wasm` or `.wat`, in either case.
    pub(crate) fn is_named_as_module(path: &Path) -> bool {
        files::has_extension(path, "wasm") || files::has_extension(path, "wat")
    }

    pub(crate) fn source_map(&self) -> Option<&[u8]> {
        self.source_map.as_deref()
    }

    /// Where its code was written.
    pub(crate) fn lines(&self) -> Lines<'_> {
        Lines::read(&self.bytes, self.source_map())
    }

    /// Whether [`Artifact::lines`] may know more than the line of each function.
    pub(crate) fn places_instructions(&self) -> bool {
        self.source_map.is_some() || lines::places_instructions(&self.bytes)
    }

    pub(crate) fn kind(&self) -> Kind {
        self.kind
    }

    /// The bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// How many bytes it has, with those of its further files.
    pub(crate) fn whole_size(&self) -> u64 {
        self.companions
            .files()
            .map(|(_, content)| content)
            .chain([self.bytes()])
            .map(|it| it.len() as u64)
            .sum()
    }

    /// The SHA-256 of the bytes; for a stage with `artifacts`, that of a list of all its files' digests.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// The SHA-256 without the sections named in `ignored`.
    pub fn digest_without(&self, ignored: &[String]) -> Digest {
        let kept = match self.kind {
            _ if ignored.is_empty() => None,
            Kind::Wasm => validity::without_sections(&self.bytes, ignored),
            Kind::Native => diff::elf::without_sections(&self.bytes, ignored),
            Kind::Bytes => None,
        };
        kept.map_or(self.digest, |kept| whole_digest(&kept, &self.companions))
    }

    /// A digest that stays the same when only the places of its code in the source change, as
    /// after an edit to a comment. A module cannot see those, so it does the same with any.
    pub(crate) fn code_digest(&self) -> Digest {
        let of_bytes = self.code_digest.get_or_init(|| Digest::of(lines::without_places(&self.bytes)));
        Digest::of_value(&(of_bytes, &self.companions))
    }

    /// Why it is not a usable thing of its kind, if it is not.
    pub(crate) fn flaw(&self) -> Option<Flaw> {
        match self.kind {
            Kind::Wasm => validity::flaw(&self.bytes),
            _ if self.bytes.is_empty() => Some(Flaw::Empty),
            Kind::Native => diff::elf::why_not_executable(&self.bytes).map(Flaw::NotExecutable),
            Kind::Bytes => None,
        }
    }

    /// A few lines on how this, called `label`, differs from `other`.
    pub(crate) fn contrast(&self, label: &str, other: &Artifact, other_label: &str) -> String {
        let mut summary = match self.kind {
            _ if self.bytes == other.bytes && self.digest != other.digest => String::new(),
            Kind::Wasm => diff::summary(label, &self.bytes, other_label, &other.bytes),
            Kind::Native | Kind::Bytes => {
                diff::files::summary([(label, &self.bytes), (other_label, &other.bytes)])
            }
        };
        let unequal = Vec::from_iter(self.unequal_companions(other).into_iter().map(|(name, _)| name));
        if !unequal.is_empty() {
            summary +=
                &format!("{label} and {other_label} differ in their artifacts: {}", unequal.join(", "));
        }
        summary.trim_end().to_owned()
    }

    /// The further files in which this and `other` differ, with the content of each side that has one.
    pub(crate) fn unequal_companions<'a>(
        &'a self,
        other: &'a Artifact,
    ) -> Vec<(&'a str, [Option<&'a [u8]>; 2])> {
        let sides = [self, other].map(|side| BTreeMap::from_iter(side.companions.files()));
        let names = BTreeSet::from_iter(sides.iter().flat_map(BTreeMap::keys).copied());
        let pairs =
            names.into_iter().map(|name| (name, sides.each_ref().map(|side| side.get(name).copied())));
        pairs.filter(|(_, [one, other])| one != other).collect()
    }
}

fn is_program(content: &[u8]) -> bool {
    diff::elf::why_not_executable(content).is_none()
}

fn companions_folder(path: &Path) -> PathBuf {
    path.with_extension("artifacts")
}

fn whole_digest(bytes: &[u8], companions: &Bundle) -> Digest {
    if companions.is_empty() { Digest::of(bytes) } else { Digest::of_value(&(Digest::of(bytes), companions)) }
}

impl Serialize for Artifact {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.digest.serialize(serializer)
    }
}

impl fmt::Debug for Artifact {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} ({} bytes)", self.digest.short(), self.bytes.len())
    }
}
