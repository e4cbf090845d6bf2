//! Bytes in; out, all that a comparison needs to know about one module,
//! as far as it can be read.

use std::collections::HashMap;
use std::ops::Range;

use wasm_encoder::SectionId;
use wasmparser::{Parser, Validator, WasmFeatures};

use super::component::NOT_CORE;
use super::image::Image;
use super::items::{Item, ItemKind, Items, Operand};
use super::reader;
use super::report::Problem;
use crate::wasm::lines::Lines;
use crate::wasm::names::names;
use crate::wasm::sections::{self, Section};

/// No module has more sections than this, custom ones aside.
const MOST_SECTIONS: usize = 13;

pub struct Module<'a> {
    pub bytes: &'a [u8],
    pub sections: Vec<Section<'a>>,
    pub items: Items,
    pub image: Image,
    /// The offset beyond which nothing could be read, if that is not the end.
    pub read_up_to: Option<usize>,
    bodies: Vec<Range<usize>>,
    imported_functions: u32,
    source_map: Option<&'a [u8]>,
    places: HashMap<u32, String>,
}

impl<'a> Module<'a> {
    pub fn read(bytes: &'a [u8], source_map: Option<&'a [u8]>) -> Self {
        let sections = sections::split(bytes);
        let (mut items, read_up_to) = read_items(bytes, &sections);
        name_items(&mut items, &sections);
        let section = |id| sections.iter().find(|section| section.is(id));
        let lines = Lines::read(bytes, source_map);
        let place = |index| Some((index, lines.of_function(index)?.to_string()));
        Self {
            bytes,
            image: section(SectionId::Data).map(Image::read).unwrap_or_default(),
            bodies: section(SectionId::Code).map(sections::bodies).unwrap_or_default(),
            imported_functions: sections::imported_functions(&sections),
            places: items.list.iter().filter_map(function_index).filter_map(place).collect(),
            source_map,
            read_up_to,
            items,
            sections,
        }
    }

    pub fn lines(&self) -> Lines<'a> {
        Lines::read(self.bytes, self.source_map)
    }

    pub fn contents(&self, id: SectionId) -> Option<&'a [u8]> {
        let section = self.sections.iter().find(|section| section.is(id))?;
        Some(section.contents)
    }

    /// The bytes of a function.
    pub fn body(&self, item: &Item) -> Option<&'a [u8]> {
        let position = function_index(item)?.checked_sub(self.imported_functions)?;
        Some(&self.bytes[self.bodies.get(position as usize)?.clone()])
    }

    /// `FILE:LINE` of a function, where the module records it.
    pub fn place(&self, item: &Item) -> Option<String> {
        self.places.get(&function_index(item)?).cloned()
    }

    /// Why the module is not valid, if it is not.
    pub fn problem(&self) -> Option<Problem> {
        let mut validator = Validator::new_with_features(WasmFeatures::all());
        let (offset, message) = match validator.validate_all(self.bytes) {
            _ if self.bytes.is_empty() => (0, "the file is empty".to_owned()),
            _ if !self.bytes.starts_with(b"\0asm") => (0, "not a binary wasm module".to_owned()),
            Err(error) => (error.offset(), error.message().to_owned()),
            Ok(_) if Parser::is_component(self.bytes) => (0, NOT_CORE.to_owned()),
            Ok(_) => (self.read_up_to?, "cannot be listed as a core module".to_owned()),
        };
        let position = self.bodies.iter().position(|body| body.contains(&offset));
        let function = position.map(|position| {
            self.operand_title(ItemKind::Function, position as u32 + self.imported_functions)
        });
        Some(Problem { offset, message, function, read_up_to: self.read_up_to })
    }

    fn operand_title(&self, space: ItemKind, index: u32) -> String {
        match self.items.target(Operand::Index(space, index)) {
            Some(target) => title(&self.items.list[target]),
            None => format!("{}[{index}]", space.keyword()),
        }
    }
}

/// What to call an item in a report: `parse`, `global heap`, or `func[17]` for want of a name.
pub fn title(item: &Item) -> String {
    let keyword = item.kind.keyword();
    match (&item.name, item.index) {
        (Some(name), _) if item.kind == ItemKind::Function => name.clone(),
        (Some(name), _) => format!("{keyword} {name}"),
        (None, Some((_, index))) => format!("{keyword}[{index}]"),
        (None, None) if item.kind == ItemKind::Type => "recursion group".to_owned(),
        (None, None) => keyword.to_owned(),
    }
}

fn function_index(item: &Item) -> Option<u32> {
    let (_, index) = item.index.filter(|_| item.kind == ItemKind::Function)?;
    Some(index)
}

/// The items of the longest run of sections that the printer accepts, and where they end.
fn read_items(bytes: &[u8], sections: &[Section]) -> (Items, Option<usize>) {
    let ends = (1..=sections.len()).filter(|&end| !sections[end - 1].is_custom());
    let mut ends: Vec<usize> = ends.take(MOST_SECTIONS).collect();
    ends.push(sections.len());
    for &end in ends.iter().rev().filter(|&&end| end > 0) {
        if let Some(items) = reader::read(&sections::for_printing(bytes, &sections[..end])) {
            let reached = sections[end - 1].range.end;
            let stopped_at = items.stopped_at.map(|offset| offset.min(reached));
            return (items, stopped_at.or((reached < bytes.len()).then_some(reached)));
        }
    }
    let header = wasm_encoder::Module::HEADER;
    let reached = if bytes.starts_with(&header) { header.len() } else { 0 };
    (Items::default(), (bytes != header).then_some(reached))
}

fn name_items(items: &mut Items, sections: &[Section]) {
    for (space, index, name) in names(sections) {
        if let Some(item) = items.definition(space, index) {
            items.list[item].name = Some(name.to_owned());
        }
    }
    for item in &mut items.list {
        if matches!(item.kind, ItemKind::Import | ItemKind::Export) {
            let strings: Vec<&str> = item.shape.split('"').skip(1).step_by(2).collect();
            item.name = Some(strings.join("."));
        }
    }
}
