//! Bytes in, sections out. Unlike a parser this never gives up: a section that
//! the file cuts short is kept, as far as it goes.

use std::ops::Range;

use wasm_encoder::{Encode, Module, SectionId};
use wasmparser::{BinaryReader, ImportSectionReader, TypeRef};

const NAMES: [&str; 14] = [
    "custom",
    "type",
    "import",
    "function",
    "table",
    "memory",
    "global",
    "export",
    "start",
    "element",
    "code",
    "data",
    "data count",
    "tag",
];

/// One section of a module.
pub struct Section<'a> {
    pub id: u8,
    /// The name of a custom section.
    pub custom_name: Option<&'a str>,
    /// The whole section, from its id on.
    pub range: Range<usize>,
    /// What follows the section's size and, in a custom section, its name.
    pub contents: &'a [u8],
    size_field: Range<usize>,
    cut_short: bool,
}

impl<'a> Section<'a> {
    pub fn is(&self, id: SectionId) -> bool {
        self.id == u8::from(id)
    }

    pub fn is_custom(&self) -> bool {
        self.is(SectionId::Custom)
    }

    pub fn title(&self) -> String {
        match (self.custom_name, NAMES.get(usize::from(self.id))) {
            (Some(name), _) => format!("custom \"{name}\""),
            (None, Some(name)) => (*name).to_owned(),
            (None, None) => format!("unknown {}", self.id),
        }
    }

    /// Reads the contents, with offsets that count from the start of the file.
    pub fn reader(&self) -> BinaryReader<'a> {
        BinaryReader::new(self.contents, self.range.end - self.contents.len())
    }
}

/// The sections of a core module; none, if `bytes` does not start like one.
pub fn split(bytes: &[u8]) -> Vec<Section<'_>> {
    let mut sections = Vec::new();
    if bytes.starts_with(&Module::HEADER) {
        let mut start = Module::HEADER.len();
        while let Some(section) = section_at(bytes, start) {
            start = section.range.end;
            sections.push(section);
        }
    }
    sections
}

fn section_at(bytes: &[u8], start: usize) -> Option<Section<'_>> {
    let mut reader = BinaryReader::new(&bytes[start..], start);
    let id = reader.read_u8().ok()?;
    let size = reader.read_var_u32().ok()? as usize;
    let size_field = start + 1..reader.original_position();
    let end = size_field.end + size.min(reader.bytes_remaining());
    let mut contents = &bytes[size_field.end..end];
    let mut custom_name = None;
    if id == u8::from(SectionId::Custom) {
        let mut reader = BinaryReader::new(contents, 0);
        custom_name = reader.read_unlimited_string().ok();
        if custom_name.is_some() {
            contents = &contents[reader.current_position()..];
        }
    }
    Some(Section {
        id,
        custom_name,
        range: start..end,
        contents,
        cut_short: size > reader.bytes_remaining(),
        size_field,
    })
}

/// Whether `bytes` end before their last section does, or are no bytes at all.
pub fn is_cut_short(bytes: &[u8]) -> bool {
    bytes.is_empty() || split(bytes).last().is_some_and(|last| last.cut_short)
}

/// Where the function bodies of a code section lie, as far as they are whole.
pub fn bodies(code: &Section) -> Vec<Range<usize>> {
    let mut reader = code.reader();
    let count = reader.read_var_u32().unwrap_or(0);
    (0..count).map_while(|_| reader.read_reader().ok().map(|body| body.range())).collect()
}

/// How many functions come before the first that has a body.
pub fn imported_functions(sections: &[Section]) -> u32 {
    let section = sections.iter().find(|section| section.is(SectionId::Import));
    let imports = section.and_then(|section| ImportSectionReader::new(section.reader()).ok());
    let imports = imports.into_iter().flat_map(|imports| imports.into_imports().map_while(Result::ok));
    imports.filter(|import| matches!(import.ty, TypeRef::Func(_) | TypeRef::FuncExact(_))).count() as u32
}

/// A module made of `sections` that the printer will begin on, however the file
/// ends. Offsets are kept. Custom sections are blanked, so that it knows no names.
pub fn for_printing(bytes: &[u8], sections: &[Section]) -> Vec<u8> {
    let end = sections.last().map_or(0, |last| last.range.end);
    let mut module = bytes[..end].to_vec();
    for section in sections {
        if section.is_custom() {
            module[section.size_field.end..section.range.end].fill(0);
        }
        if section.cut_short {
            let size = section.range.end - section.size_field.end;
            overwrite_number(&mut module[section.size_field.clone()], size);
        }
    }
    promise_section(&mut module, sections, SectionId::Function, SectionId::Code);
    promise_section(&mut module, sections, SectionId::DataCount, SectionId::Data);
    module
}

/// Writes `value` as a LEB128 number that fills `field` exactly.
fn overwrite_number(field: &mut [u8], value: usize) {
    let last = field.len() - 1;
    for (position, byte) in field.iter_mut().enumerate() {
        let more = if position < last { 0x80 } else { 0 };
        *byte = (value >> (7 * position)) as u8 & 0x7f | more;
    }
}

/// The printer refuses a module outright if one section announces entries and
/// the section for them is missing, so this adds one that holds just their count.
fn promise_section(module: &mut Vec<u8>, sections: &[Section], announcer: SectionId, id: SectionId) {
    if let Some(announcement) = sections.iter().find(|section| section.is(announcer))
        && !sections.iter().any(|section| section.is(id))
    {
        let mut count = Vec::new();
        announcement.reader().read_var_u32().unwrap_or(0).encode(&mut count);
        module.push(id.into());
        count.as_slice().encode(module);
    }
}
