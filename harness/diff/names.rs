//! A module's custom sections in; out, what things are called and where they were written.

use std::collections::HashMap;

use wasmparser::{Name, NameMap, NameSectionReader};

use super::items::ItemKind;
use super::sections::{self, Section};

/// A function that the name section lists.
pub struct FunctionName<'a> {
    pub index: u32,
    pub name: &'a str,
    pub source_name: &'a str,
    pub place: Option<SourcePlace<'a>>,
}

pub fn function_names(module: &[u8]) -> Vec<FunctionName<'_>> {
    let sections = sections::split(module);
    let places = source_places(&sections);
    let functions = names(&sections).into_iter().filter(|(space, ..)| *space == ItemKind::Function);
    functions
        .map(|(_, index, name)| FunctionName {
            index,
            name,
            source_name: source_name(name),
            place: places.get(&index).copied(),
        })
        .collect()
}

/// A function's name in the source: a compiler's copies of it add `$suffix`.
pub fn source_name(name: &str) -> &str {
    match name.split_once('$') {
        Some((source, _)) if !source.is_empty() => source,
        _ => name,
    }
}

/// The entries of the name section, up to the first that is malformed.
pub fn names<'a>(sections: &[Section<'a>]) -> Vec<(ItemKind, u32, &'a str)> {
    let Some(section) = sections.iter().find(|section| section.custom_name == Some("name")) else {
        return Vec::new();
    };
    let subsections = NameSectionReader::new(section.reader()).map_while(Result::ok);
    let entries = subsections.filter_map(names_of_space).flat_map(|(space, map)| {
        let entries = map.into_iter().map_while(Result::ok);
        entries.map(move |naming| (space, naming.index, naming.name))
    });
    entries.collect()
}

fn names_of_space(subsection: Name<'_>) -> Option<(ItemKind, NameMap<'_>)> {
    Some(match subsection {
        Name::Function(map) => (ItemKind::Function, map),
        Name::Type(map) => (ItemKind::Type, map),
        Name::Table(map) => (ItemKind::Table, map),
        Name::Memory(map) => (ItemKind::Memory, map),
        Name::Global(map) => (ItemKind::Global, map),
        Name::Element(map) => (ItemKind::Element, map),
        Name::Data(map) => (ItemKind::Data, map),
        Name::Tag(map) => (ItemKind::Tag, map),
        _ => return None,
    })
}

#[derive(Clone, Copy)]
pub struct SourcePlace<'a> {
    pub file: &'a str,
    pub line: u32,
}

impl std::fmt::Display for SourcePlace<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}:{}", self.file, self.line)
    }
}

/// Where each function was written, by its index, from the custom section `fixpoint.lines`:
/// a vector of file names, then a vector of (function, file, line).
pub fn source_places<'a>(sections: &[Section<'a>]) -> HashMap<u32, SourcePlace<'a>> {
    let read = |section: &Section<'a>| {
        let mut reader = section.reader();
        let mut files = Vec::new();
        for _ in 0..reader.read_var_u32().ok()? {
            files.push(reader.read_string().ok()?);
        }
        let mut places = HashMap::new();
        for _ in 0..reader.read_var_u32().ok()? {
            let mut number = || reader.read_var_u32().ok();
            let (function, file, line) = (number()?, *files.get(number()? as usize)?, number()?);
            places.insert(function, SourcePlace { file, line });
        }
        Some(places)
    };
    let lines = sections.iter().find(|section| section.custom_name == Some("fixpoint.lines"));
    lines.and_then(read).unwrap_or_default()
}
