//! Bytes in; out, whether they are a module with code in it, and the part of it that is compared.

use std::fmt;

use wasmparser::{BinaryReader, Parser, Payload, Validator, WasmFeatures};

const HEADER_LENGTH: usize = 8;
const BYTES_QUOTED: usize = 24;

/// Why some bytes are not a usable module. It displays as a noun: "an empty file".
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Flaw {
    Empty,
    /// With the bytes that stand where the header should.
    NotWasm(Vec<u8>),
    Invalid {
        message: String,
        offset: usize,
    },
    NoFunctions,
    /// A native artifact is none, for this reason.
    NotExecutable(String),
}

pub(crate) fn flaw(bytes: &[u8]) -> Option<Flaw> {
    if bytes.is_empty() {
        return Some(Flaw::Empty);
    }
    if !bytes.starts_with(b"\0asm") {
        return Some(Flaw::NotWasm(bytes[..bytes.len().min(BYTES_QUOTED)].to_vec()));
    }
    match Validator::new_with_features(WasmFeatures::all()).validate_all(bytes) {
        Err(error) => Some(Flaw::Invalid { message: error.message().to_owned(), offset: error.offset() }),
        Ok(_) if Parser::is_component(bytes) => {
            let mut payloads = Parser::new(0).parse_all(bytes).flatten();
            (!payloads.any(|it| matches!(it, Payload::CodeSectionEntry(_)))).then_some(Flaw::NoFunctions)
        }
        Ok(types) => (types.as_ref().function_count() == 0).then_some(Flaw::NoFunctions),
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Flaw::NotExecutable(reason) => write!(out, "a file that is no executable: {reason}"),
            Flaw::Empty => out.write_str("an empty file"),
            Flaw::NotWasm(start) => {
                write!(out, "an invalid module: it starts with \"{}\"", start.escape_ascii())
            }
            Flaw::Invalid { message, offset } => {
                write!(out, "an invalid module: {message} (at offset {offset:#x})")
            }
            Flaw::NoFunctions => out.write_str("an empty module, with no functions"),
        }
    }
}

/// Every byte of `module` outside the named custom sections; `None` if it has no clear sections.
pub(crate) fn without_sections(module: &[u8], ignored: &[String]) -> Option<Vec<u8>> {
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
