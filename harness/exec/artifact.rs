//! What a compiler wrote: its bytes, its hash, and the kind of thing that it is meant to be.
//!
//! All that depends on the kind is a `match` in this file, or in [`super::host`] for running one.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use crate::diff;
use crate::support::digest::Digest;
use crate::support::text;
use crate::wasm::lines::{self, Lines};
use crate::wasm::validity::{self, Flaw};

/// What an artifact is meant to be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    /// A WebAssembly module in the binary format.
    Wasm,
}

impl Kind {
    /// What the name of its file ends in.
    pub(crate) fn extension(self) -> &'static str {
        match self {
            Kind::Wasm => "wasm",
        }
    }
}

/// The bytes of a stage or a program, which need not be valid. Clones share them.
#[derive(Clone)]
pub struct Artifact {
    kind: Kind,
    bytes: Arc<[u8]>,
    digest: Digest,
    /// The content of a source map that lay beside its file.
    source_map: Option<Arc<[u8]>>,
}

impl Artifact {
    /// Takes `bytes` as they are, for a wasm module.
    pub fn new(bytes: impl Into<Arc<[u8]>>) -> Artifact {
        Artifact::of_kind(Kind::Wasm, bytes)
    }

    pub(crate) fn of_kind(kind: Kind, bytes: impl Into<Arc<[u8]>>) -> Artifact {
        let bytes = bytes.into();
        Artifact { kind, digest: Digest::of(&bytes), bytes, source_map: None }
    }

    /// The module in the file at `path`, which is text if it is a `.wat`, with its source map: the
    /// file that it names, or else the one with `.map` after its own name.
    pub(crate) fn read(path: &Path) -> Result<Artifact> {
        let bytes = match path.extension() {
            Some(extension) if extension == "wat" => {
                wat::Parser::new().parse_str(Some(path), text::read(path)?)?
            }
            _ => text::read_bytes(path)?,
        };
        let named = lines::source_map_file(&bytes).zip(path.parent()).map(|(name, folder)| folder.join(name));
        let map = named.into_iter().chain([path.with_added_extension("map")]).find(|map| map.is_file());
        let source_map = map.map(|map| text::read_bytes(&map)).transpose()?;
        Ok(Artifact {
            source_map: source_map.map(|map| text::normalise(&map).into()),
            ..Artifact::new(bytes)
        })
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

    /// The SHA-256 of the bytes.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// The SHA-256 without the sections named in `ignored`.
    pub fn digest_without(&self, ignored: &[String]) -> Digest {
        let kept = match self.kind {
            _ if ignored.is_empty() => None,
            Kind::Wasm => validity::without_sections(&self.bytes, ignored),
        };
        kept.map_or(self.digest, Digest::of)
    }

    /// Why it is not a usable thing of its kind, if it is not.
    pub(crate) fn flaw(&self) -> Option<Flaw> {
        match self.kind {
            Kind::Wasm => validity::flaw(&self.bytes),
        }
    }

    /// A few lines on how this, called `label`, differs from `other`.
    pub(crate) fn contrast(&self, label: &str, other: &Artifact, other_label: &str) -> String {
        let summary = match self.kind {
            Kind::Wasm => diff::summary(label, &self.bytes, other_label, &other.bytes),
        };
        summary.trim_end().to_owned()
    }
}

impl fmt::Debug for Artifact {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} ({} bytes)", self.digest.short(), self.bytes.len())
    }
}
