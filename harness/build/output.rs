//! The bytes that a compiler wrote in; the artifact that they stand for, and what is wrong with it, out.

use serde::{Deserialize, Serialize};

use crate::exec::artifact::{Artifact, Kind};
use crate::support::text;

/// The form in which a compiler writes its output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Form {
    #[default]
    Wasm,
    /// WebAssembly text, which is assembled here.
    Wat,
    Native,
    Bytes,
}

impl Form {
    /// The kind of artifact that such output becomes.
    pub(crate) fn kind(self) -> Kind {
        match self {
            Form::Wasm | Form::Wat => Kind::Wasm,
            Form::Native => Kind::Native,
            Form::Bytes => Kind::Bytes,
        }
    }

    /// The artifact for what was written, and its defect. A host command may write a binary in place of text.
    pub(super) fn assemble(self, written: Vec<u8>) -> (Option<Artifact>, Option<String>) {
        let as_written = || Artifact::of_kind(self.kind(), written.as_slice());
        let artifact = match self {
            Form::Wat if !written.is_empty() => match wat::parse_bytes(&written) {
                Ok(binary) => Artifact::of_kind(self.kind(), binary.as_ref()),
                Err(error) => {
                    let why = text::excerpt(error.to_string().as_bytes(), 6);
                    return (Some(as_written()), Some(format!("wrote invalid WAT: {why}")));
                }
            },
            Form::Wasm if wat::Detect::from_bytes(&written) == wat::Detect::WasmText => {
                let defect = "wrote WebAssembly text, but the manifest lacks `emits = \"wat\"`";
                return (Some(as_written()), Some(defect.to_owned()));
            }
            _ => as_written(),
        };
        let defect = artifact.flaw().map(|flaw| format!("wrote {flaw}"));
        (Some(artifact), defect)
    }
}
