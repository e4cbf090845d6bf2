//! A module's custom sections in; out, where its code was written.

use std::collections::HashMap;

use super::sections::Section;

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
