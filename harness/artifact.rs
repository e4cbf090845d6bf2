//! A wasm module as a compiler wrote it: its bytes, its hash, and whether it is any good.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use wasmparser::{BinaryReader, Validator, WasmFeatures};

use crate::digest::Digest;

const HEADER_LENGTH: usize = 8;

/// The bytes of a module, which need not be valid. Clones share them.
#[derive(Clone)]
pub struct Artifact {
    bytes: Arc<[u8]>,
    digest: Digest,
}

impl Artifact {
    /// Takes `bytes` as they are.
    pub fn new(bytes: impl Into<Arc<[u8]>>) -> Artifact {
        let bytes = bytes.into();
        let digest = Digest::of(&bytes);
        Artifact { bytes, digest }
    }

    /// The bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The SHA-256 of the bytes.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// The SHA-256 of the module without the custom sections named in `ignored`.
    pub fn digest_without(&self, ignored: &[String]) -> Digest {
        if ignored.is_empty() {
            return self.digest;
        }
        Digest::of(without_sections(&self.bytes, ignored).map_or(Cow::from(self.bytes()), Cow::from))
    }

    /// Why this is not a valid module with some code in it, if it is not.
    pub fn defect(&self) -> Option<String> {
        if self.bytes.is_empty() {
            return Some("an empty file".to_owned());
        }
        if !self.bytes.starts_with(b"\0asm") {
            let start = &self.bytes[..self.bytes.len().min(24)];
            let start = start.escape_ascii();
            return Some(format!("an invalid module: it starts with \"{start}\""));
        }
        match Validator::new_with_features(WasmFeatures::all()).validate_all(&self.bytes) {
            Err(error) => Some(format!("an invalid module: {error}")),
            Ok(types) if types.as_ref().function_count() == 0 => {
                Some("an empty module, with no functions".to_owned())
            }
            Ok(_) => None,
        }
    }
}

impl fmt::Debug for Artifact {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} ({} bytes)", self.digest.short(), self.bytes.len())
    }
}

/// Every byte of `module` outside the named custom sections; `None` if it has no clear sections.
fn without_sections(module: &[u8], ignored: &[String]) -> Option<Vec<u8>> {
    let mut reader = BinaryReader::new(module, 0);
    let mut kept = reader.read_bytes(HEADER_LENGTH).ok()?.to_vec();
    while !reader.eof() {
        let start = reader.current_position();
        let is_custom = reader.read_u8().ok()? == 0;
        let mut content = reader.read_reader().ok()?;
        let name = if is_custom { content.read_string().ok() } else { None };
        if !ignored.iter().any(|ignored| Some(ignored.as_str()) == name) {
            kept.extend(&module[start..reader.current_position()]);
        }
    }
    Some(kept)
}
