//! A module's custom sections in; out, where its code was written.
//!
//! | Read from | Gives |
//! |---|---|
//! | DWARF | The place of each instruction, and the calls that were inlined there |
//! | A source map, inside the module or from a file | The place of each instruction |
//! | `fixpoint.lines` | The line of each function |
//!
//! What is malformed gives no place, and is no error: places only ever add to a report.

use std::collections::HashMap;
use std::ops::Range;

use addr2line::gimli::{self, EndianSlice, LittleEndian};
use sourcemap::DecodedMap;
use wasm_encoder::SectionId;

use super::sections::{self, Section};
use super::validity;

/// How a `sourceMappingURL` starts if it holds the map itself.
const INLINE: &str = "data:";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SourcePlace<'a> {
    pub file: &'a str,
    pub line: u32,
    /// From 1.
    pub column: Option<u32>,
}

impl std::fmt::Display for SourcePlace<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}:{}", self.file, self.line)?;
        self.column.iter().try_for_each(|column| write!(out, ":{column}"))
    }
}

/// A function of the source that is running at some instruction.
pub struct SourceFrame<'a> {
    /// The name of a function that was inlined. There is none for the one that holds the code.
    pub inlined: Option<String>,
    pub place: Option<SourcePlace<'a>>,
}

/// All that one module says about its source. Every offset counts from the start of the module.
pub struct Lines<'a> {
    dwarf: Option<addr2line::Context<EndianSlice<'a, LittleEndian>>>,
    map: Option<DecodedMap>,
    functions: HashMap<u32, SourcePlace<'a>>,
    /// The offset of DWARF's address 0.
    code_start: usize,
    bodies: Vec<Range<usize>>,
    imported_functions: u32,
}

impl<'a> Lines<'a> {
    /// `source_map` is the content of the file that [`source_map_file`] names, if it was found.
    pub fn read(module: &'a [u8], source_map: Option<&[u8]>) -> Lines<'a> {
        let sections = sections::split(module);
        let code = sections.iter().find(|section| section.is(SectionId::Code));
        let inline = || sourcemap::decode_data_url(source_map_url(&sections)?).ok();
        Lines {
            dwarf: dwarf(&sections),
            map: source_map.and_then(|map| sourcemap::decode_slice(map).ok()).or_else(inline),
            functions: source_places(&sections),
            code_start: code.map_or(0, |code| code.reader().original_position()),
            bodies: code.map(sections::bodies).unwrap_or_default(),
            imported_functions: sections::imported_functions(&sections),
        }
    }

    /// The index of the function whose body holds `offset`.
    pub fn function_at(&self, offset: usize) -> Option<u32> {
        let position = self.bodies.partition_point(|body| body.end <= offset);
        self.bodies.get(position)?.contains(&offset).then_some(self.imported_functions + position as u32)
    }

    /// The place of the instruction at `offset`.
    pub fn at(&self, offset: usize) -> Option<SourcePlace<'_>> {
        let body = self.body(self.function_at(offset)?)?;
        let in_dwarf = || located(self.dwarf.as_ref()?.find_location(self.address(offset)).ok()??);
        in_dwarf().or_else(|| self.mapped(offset, body.start))
    }

    /// The line at which the function `index` starts.
    pub fn of_function(&self, index: u32) -> Option<SourcePlace<'_>> {
        let first_in_code = || {
            let body = self.body(index).filter(|_| self.dwarf.is_some() || self.map.is_some())?;
            Some(SourcePlace { column: None, ..body.into_iter().find_map(|offset| self.at(offset))? })
        };
        self.functions.get(&index).copied().or_else(first_in_code)
    }

    /// What is running at `offset` in the function `index`, innermost first: each function that
    /// was inlined there, and last the function itself. Without an offset, it is that alone.
    pub fn frames(&self, index: u32, offset: Option<usize>) -> Vec<SourceFrame<'_>> {
        let mut frames = offset.and_then(|offset| self.dwarf_frames(offset)).unwrap_or_default();
        let own = frames.pop().and_then(|own| own.place);
        // The line table speaks of the innermost function, which is this one only if none was inlined.
        let place = own.or_else(|| match frames.is_empty() {
            true => offset.and_then(|offset| self.at(offset)).or_else(|| self.of_function(index)),
            false => self.functions.get(&index).copied(),
        });
        frames.push(SourceFrame { inlined: None, place });
        frames
    }

    fn dwarf_frames(&self, offset: usize) -> Option<Vec<SourceFrame<'_>>> {
        let mut found = self.dwarf.as_ref()?.find_frames(self.address(offset)).skip_all_loads().ok()?;
        let mut frames = Vec::new();
        while let Some(frame) = found.next().ok()? {
            let name = frame.function.and_then(|function| Some(function.raw_name().ok()?.into_owned()));
            let inlined = name.unwrap_or_else(|| "an inlined function".to_owned());
            frames.push(SourceFrame { inlined: Some(inlined), place: frame.location.and_then(located) });
        }
        Some(frames)
    }

    /// A map has one line, whose columns are offsets. An entry holds until the next, or to the end of its body.
    fn mapped(&self, offset: usize, body_start: usize) -> Option<SourcePlace<'_>> {
        let entry = self.map.as_ref()?.lookup_token(0, offset.try_into().ok()?)?;
        let file = entry.get_source().filter(|_| entry.get_dst_col() as usize >= body_start)?;
        // The reader wraps a negative number, and gives a null source an empty name.
        let from_one = |number: u32| i32::try_from(number).ok().map(|_| number + 1);
        let (line, column) = (from_one(entry.get_src_line())?, from_one(entry.get_src_col()));
        (!file.is_empty()).then_some(SourcePlace { file, line, column })
    }

    fn address(&self, offset: usize) -> u64 {
        offset.saturating_sub(self.code_start) as u64
    }

    fn body(&self, index: u32) -> Option<Range<usize>> {
        self.bodies.get(index.checked_sub(self.imported_functions)? as usize).cloned()
    }
}

/// Whether `module` has, or names, a table of the places of its instructions.
pub fn places_instructions(module: &[u8]) -> bool {
    let sections = sections::split(module);
    custom(&sections, ".debug_line").is_some() || source_map_url(&sections).is_some()
}

/// `module` without the sections that say where its code was written.
pub(crate) fn without_places(module: &[u8]) -> Vec<u8> {
    let tells_places =
        |name: &&str| name.starts_with(".debug_") || ["fixpoint.lines", "sourceMappingURL"].contains(name);
    let names =
        sections::split(module).into_iter().filter_map(|section| section.custom_name).filter(tells_places);
    validity::without_sections(module, &Vec::from_iter(names.map(str::to_owned)))
        .unwrap_or_else(|| module.to_vec())
}

/// The name of the file that `module` says is its source map.
pub fn source_map_file(module: &[u8]) -> Option<&str> {
    source_map_url(&sections::split(module)).filter(|url| !url.starts_with(INLINE))
}

fn source_map_url<'a>(sections: &[Section<'a>]) -> Option<&'a str> {
    custom(sections, "sourceMappingURL")?.reader().read_unlimited_string().ok()
}

fn custom<'s, 'a>(sections: &'s [Section<'a>], name: &str) -> Option<&'s Section<'a>> {
    sections.iter().find(|section| section.custom_name == Some(name))
}

fn dwarf<'a>(sections: &[Section<'a>]) -> Option<addr2line::Context<EndianSlice<'a, LittleEndian>>> {
    custom(sections, ".debug_line")?;
    let load = |id: gimli::SectionId| {
        let contents = custom(sections, id.name()).map_or(&[][..], |section| section.contents);
        gimli::Result::Ok(EndianSlice::new(contents, LittleEndian))
    };
    addr2line::Context::from_dwarf(gimli::Dwarf::load(load).ok()?).ok()
}

/// Line 0 and column 0 are DWARF's words for none.
fn located(location: addr2line::Location<'_>) -> Option<SourcePlace<'_>> {
    let column = location.column.filter(|column| *column > 0);
    Some(SourcePlace { file: location.file?, line: location.line.filter(|line| *line > 0)?, column })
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
            places.insert(function, SourcePlace { file, line, column: None });
        }
        Some(places)
    };
    custom(sections, "fixpoint.lines").and_then(read).unwrap_or_default()
}
