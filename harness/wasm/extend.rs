//! A module in; out, the same module with its bodies rewritten and entries added to its sections.
//!
//! Everything new is appended, so no index changes. What an instrumented module notes goes into a
//! memory of its own, out of the program's reach, which the harness reads when the run is over.

use anyhow::{Context, Result};
use wasm_encoder::{Encode, ExportKind, MemoryType, RawSection, SectionId};
use wasmparser::{BinaryReader, FunctionBody};

use super::interface::DEFERRED_START;
use super::sections::{self, Section};

/// The name under which an instrumented module exports that memory.
const EXCHANGE: &str = "fixpoint.exchange";

/// Every section but the start section.
const SECTION_ORDER: [SectionId; 12] = {
    use SectionId::*;
    [Type, Import, Function, Table, Memory, Tag, Global, Export, Element, DataCount, Code, Data]
};

/// What is done to a module.
pub trait Extension {
    /// The index of the exchange memory, which is how many memories the module had, and its size in pages.
    fn exchange(&self) -> (u32, u64);

    /// The one entry that a section gains, if it is not for the exchange memory.
    fn addition(&self, _id: SectionId) -> Option<Vec<u8>> {
        None
    }

    /// The new content of a body, which is the module's `position`th.
    fn rewrite(&self, position: u32, body: &FunctionBody) -> Result<Vec<u8>>;
}

/// `module`, which must be valid, under `extension`. Of its custom sections only the names are kept,
/// because the others may hold offsets.
pub fn extend(module: &[u8], extension: &impl Extension) -> Result<Vec<u8>> {
    let sections = sections::split(module);
    let mut output = wasm_encoder::Module::new();
    for id in SECTION_ORDER {
        let section = sections.iter().find(|section| section.is(id));
        let addition = addition(id, extension);
        let start = if id == SectionId::Export { start_export(&sections)? } else { None };
        let data = match (section, addition) {
            (None, None) => continue,
            (Some(section), None) if id != SectionId::Code => section.contents.to_vec(),
            (section, addition) => {
                let mut reader = section.map_or(BinaryReader::new(&[0], 0), Section::reader);
                let mut data = Vec::new();
                (reader.read_var_u32()? + u32::from(addition.is_some()) + u32::from(start.is_some()))
                    .encode(&mut data);
                match section.filter(|_| id == SectionId::Code) {
                    Some(code) => rewrite_bodies(module, code, extension, &mut data)?,
                    None => data.extend(reader.read_bytes(reader.bytes_remaining())?),
                }
                data.extend(addition.into_iter().chain(start).flatten());
                data
            }
        };
        output.section(&RawSection { id: id.into(), data: &data });
    }
    let mut output = output.finish();
    for section in sections.iter().filter(|section| section.custom_name == Some("name")) {
        output.extend(&module[section.range.clone()]);
    }
    Ok(output)
}

fn addition(id: SectionId, extension: &impl Extension) -> Option<Vec<u8>> {
    let (index, minimum) = extension.exchange();
    let mut entry = Vec::new();
    match id {
        SectionId::Memory => {
            MemoryType {
                minimum,
                maximum: Some(minimum),
                memory64: false,
                shared: false,
                page_size_log2: None,
            }
            .encode(&mut entry);
        }
        SectionId::Export => {
            EXCHANGE.encode(&mut entry);
            ExportKind::Memory.encode(&mut entry);
            index.encode(&mut entry);
        }
        _ => return extension.addition(id),
    }
    Some(entry)
}

fn start_export(sections: &[Section]) -> Result<Option<Vec<u8>>> {
    let Some(start) = sections.iter().find(|section| section.is(SectionId::Start)) else {
        return Ok(None);
    };
    let mut entry = Vec::new();
    DEFERRED_START.encode(&mut entry);
    ExportKind::Func.encode(&mut entry);
    start.reader().read_var_u32()?.encode(&mut entry);
    Ok(Some(entry))
}

fn rewrite_bodies(
    module: &[u8],
    code: &Section,
    extension: &impl Extension,
    data: &mut Vec<u8>,
) -> Result<()> {
    for (position, range) in (0..).zip(sections::bodies(code)) {
        let body = FunctionBody::new(BinaryReader::new(&module[range.clone()], range.start));
        let rewritten = extension.rewrite(position, &body);
        rewritten.with_context(|| format!("cannot instrument the code at {:#x}", range.start))?[..]
            .encode(data);
    }
    Ok(())
}
