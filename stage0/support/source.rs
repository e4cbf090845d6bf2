//! The text of every file that was loaded, and the spans that point into it.
//! A span goes in; its file, line and column come out.

use std::rc::Rc;

/// A range of bytes in one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub file: u32,
    pub start: u32,
    pub stop: u32,
}

impl Span {
    pub const NOWHERE: Span = Span { file: u32::MAX, start: 0, stop: 0 };

    /// From the start of this span to the end of a later one in the same file.
    pub fn join(self, last: Span) -> Span {
        Span { stop: last.stop.max(self.stop), ..self }
    }
}

struct SourceFile {
    path: String,
    text: Rc<[u8]>,
}

#[derive(Default)]
pub struct Sources {
    files: Vec<SourceFile>,
}

/// Where a span starts, and its first line in three parts. A column is one code point.
pub struct Place<'a> {
    pub file: &'a str,
    pub line: usize,
    pub column: usize,
    pub before: &'a [u8],
    pub within: &'a [u8],
    pub after: &'a [u8],
}

impl Sources {
    /// Gives the file's number, for spans.
    pub fn add(&mut self, path: &str, text: Rc<[u8]>) -> u32 {
        self.files.push(SourceFile { path: path.to_owned(), text });
        self.files.len() as u32 - 1
    }

    pub fn place(&self, span: Span) -> Option<Place<'_>> {
        let file = self.files.get(span.file as usize)?;
        let (earlier, later) = file.text.split_at(span.start as usize);
        let before = earlier.rsplit(is_line_end).next()?;
        let rest = later.split(is_line_end).next()?;
        let (within, after) = rest.split_at(rest.len().min((span.stop - span.start) as usize));
        Some(Place {
            file: &file.path,
            line: 1 + earlier.iter().filter(|byte| is_line_end(byte)).count(),
            column: 1 + before.iter().filter(|byte| starts_character(byte)).count(),
            before,
            within,
            after,
        })
    }
}

/// A loaded file has LF for each CRLF, so a CR that is left ends a line by itself.
pub fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// In UTF-8, the later bytes of a character start with the bits 10.
fn starts_character(byte: &u8) -> bool {
    byte >> 6 != 0b10
}

pub fn without_byte_order_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes)
}

/// The same text with LF for each CRLF.
pub fn with_plain_line_ends(bytes: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(bytes.len());
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        match line.strip_suffix(b"\r\n") {
            Some(content) => {
                text.extend_from_slice(content);
                text.push(b'\n');
            }
            None => text.extend_from_slice(line),
        }
    }
    text
}
