//! The loader: the paths of a program and of the runtime in, one syntax tree out.
//! An import is parsed where it stands, and only the first time.

use std::collections::HashSet;
use std::rc::Rc;

use super::parser::{Parser, Vocabulary};
use super::tree::{Ast, AstItem, AstProgram};
use super::{lexer, paths};
use crate::stage0::ReadFile;
use crate::stage0::support::diagnostic::{Code, Outcome, Report, refuse};
use crate::stage0::support::limits;
use crate::stage0::support::source::{Sources, Span, with_plain_line_ends, without_byte_order_mark};

pub struct Loader<'a> {
    sources: &'a mut Sources,
    read: ReadFile<'a>,
    /// The files that are being parsed, outermost first.
    open: Vec<String>,
    finished: HashSet<String>,
    pub vocabulary: Vocabulary,
    pub in_runtime: bool,
    pub items: Vec<AstItem>,
}

pub fn load(sources: &mut Sources, entry: &str, runtime_entry: &str, read: ReadFile) -> Outcome<AstProgram> {
    let mut loader = Loader {
        sources,
        read,
        open: Vec::new(),
        finished: HashSet::new(),
        vocabulary: Vocabulary::default(),
        in_runtime: true,
        items: Vec::new(),
    };
    loader.entry(runtime_entry)?;
    let runtime = std::mem::take(&mut loader.items);
    loader.in_runtime = false;
    loader.finished.clear();
    let result = loader.entry(entry)?;
    Ok(AstProgram { runtime, items: loader.items, result })
}

impl Loader<'_> {
    fn entry(&mut self, path: &str) -> Outcome<Ast> {
        let bytes = (self.read)(path).map_err(|cause| unreadable(path, &cause, Span::NOWHERE))?;
        // The place for a file that is too large to keep.
        let start = Span { file: self.sources.add(path, Rc::new([])), start: 0, stop: 0 };
        self.parse(path, &bytes, start)
    }

    /// Adds the items of the file that `importer` calls `target`.
    pub fn import(&mut self, importer: &str, target: &str, span: Span) -> Outcome<()> {
        let (path, bytes) = paths::locate(importer, target, self.read)
            .map_err(|cause| unreadable(&paths::beside(importer, target), &cause, span))?;
        if self.finished.contains(&path) {
            return Ok(());
        }
        if let Some(first) = self.open.iter().position(|open| *open == path) {
            let cycle = self.open[first..].join(" -> ");
            return Err(refuse(Code::Import, span, format!("import cycle: {cycle} -> {path}")));
        }
        if self.open.len() > limits::IMPORT_DEPTH {
            let message = format!("imports are nested more than {} deep", limits::IMPORT_DEPTH);
            return Err(refuse(Code::Limit, span, message));
        }
        self.parse(&path, &bytes, span).map(drop)
    }

    /// The text for an `//@embed`, whose path starts from the current folder.
    pub fn embed(&self, path: &str, span: Span) -> Outcome<Vec<u8>> {
        let bytes = (self.read)(path).map_err(|cause| unreadable(path, &cause, span))?;
        check_size(path, &bytes, span)?;
        Ok(with_plain_line_ends(&bytes))
    }

    fn parse(&mut self, path: &str, bytes: &[u8], imported_at: Span) -> Outcome<Ast> {
        check_size(path, bytes, imported_at)?;
        let text: Rc<[u8]> = with_plain_line_ends(without_byte_order_mark(bytes)).into();
        let file = self.sources.add(path, text.clone());
        check_encoding(file, &text)?;
        let tokens = lexer::tokenize(file, &text)?;
        self.open.push(paths::tidy(path));
        let result = Parser::new(self, path, tokens).file()?;
        self.finished.extend(self.open.pop());
        Ok(result)
    }
}

fn unreadable(path: &str, cause: &str, span: Span) -> Box<Report> {
    refuse(Code::Import, span, format!("cannot read {path}: {cause}"))
}

fn check_size(path: &str, bytes: &[u8], span: Span) -> Outcome<()> {
    if bytes.len() > limits::FILE_BYTES {
        let message = format!("{path} is larger than {} MiB", limits::FILE_BYTES >> 20);
        return Err(refuse(Code::Limit, span, message));
    }
    Ok(())
}

fn check_encoding(file: u32, text: &[u8]) -> Outcome<()> {
    let (offset, problem) = match text.iter().position(|byte| *byte == 0) {
        _ if looks_like_utf16(text) => (0, "this file is UTF-16"),
        Some(offset) => (offset as u32, "this is a binary file: it holds a NUL byte"),
        None => return Ok(()),
    };
    let span = Span { file, start: offset, stop: offset + 1 };
    Err(refuse(Code::Encoding, span, problem).hint("a source file is UTF-8 text"))
}

/// A byte-order mark, or two ASCII characters of two bytes each.
fn looks_like_utf16(text: &[u8]) -> bool {
    matches!(text, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..])
        || matches!(text, [1..=127, 0, 1..=127, 0, ..] | [0, 1..=127, 0, 1..=127, ..])
}
