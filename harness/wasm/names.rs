//! A module's custom sections in; out, what things are called.

use wasmparser::{Name, NameMap, NameSectionReader};

use super::item_kind::ItemKind;
use super::lines::{SourcePlace, source_places};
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

/// The name of the function `index`, or else `func[17]`.
pub fn function_title(module: &[u8], index: u32) -> String {
    let named = function_names(module).into_iter().find(|function| function.index == index);
    named.map_or_else(|| format!("func[{index}]"), |function| function.name.to_owned())
}

/// A function's name in the source: a compiler's copies of it add `$suffix`.
pub fn source_name(name: &str) -> &str {
    match name.split_once('$') {
        Some((source, _)) if !source.is_empty() => source,
        _ => name,
    }
}

fn subsections<'a>(sections: &[Section<'a>]) -> impl Iterator<Item = Name<'a>> {
    let section = sections.iter().find(|section| section.custom_name == Some("name"));
    section.into_iter().flat_map(|section| NameSectionReader::new(section.reader()).map_while(Result::ok))
}

/// The module's own name, in which a linker may put the path of its output.
pub(crate) fn module_name<'a>(sections: &[Section<'a>]) -> Option<&'a str> {
    subsections(sections).find_map(|subsection| match subsection {
        Name::Module { name, .. } => Some(name),
        _ => None,
    })
}

/// The entries of the name section, up to the first that is malformed.
pub fn names<'a>(sections: &[Section<'a>]) -> Vec<(ItemKind, u32, &'a str)> {
    let entries = subsections(sections).filter_map(names_of_space).flat_map(|(space, map)| {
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
