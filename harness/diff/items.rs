//! A module in, its top-level items out, each as WAT with the indices and the
//! possible addresses cut out of the text:
//!
//! ```text
//! i32.const 1024          i32.const ·      Number(1024)
//! call 17           =>    call ·           Index(Function, 17)
//! ```
//!
//! The text comes from wasmprinter, so every instruction that it knows is covered.

use std::io;

use wasmprinter::{Config, Print};

/// Stands in an item's shape for each operand. The printer never writes it.
pub const HOLE: char = '\u{1}';

/// A few bytes can declare 50,000 locals, so the text of a module is bounded.
const TEXT_PER_BYTE: usize = 100;
const TEXT_ALLOWANCE: usize = 16 << 20;

/// What an item is. Most kinds are also an index space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ItemKind {
    Type,
    Import,
    Function,
    Table,
    Memory,
    Tag,
    Global,
    Export,
    Start,
    Element,
    Data,
}

impl ItemKind {
    pub const ALL: [Self; 11] = [
        Self::Type,
        Self::Import,
        Self::Function,
        Self::Table,
        Self::Memory,
        Self::Tag,
        Self::Global,
        Self::Export,
        Self::Start,
        Self::Element,
        Self::Data,
    ];

    pub fn keyword(self) -> &'static str {
        match self {
            Self::Type => "type",
            Self::Import => "import",
            Self::Function => "func",
            Self::Table => "table",
            Self::Memory => "memory",
            Self::Tag => "tag",
            Self::Global => "global",
            Self::Export => "export",
            Self::Start => "start",
            Self::Element => "elem",
            Self::Data => "data",
        }
    }

    fn of_keyword(word: &str) -> Option<Self> {
        let word = if word == "rec" { "type" } else { word };
        Self::ALL.into_iter().find(|kind| kind.keyword() == word)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Index(ItemKind, u32),
    /// An integer constant or a memory offset: either may be an address.
    Number(i64),
}

#[derive(Debug)]
pub struct Item {
    pub kind: ItemKind,
    /// The first index that the item defines, and its space.
    pub index: Option<(ItemKind, u32)>,
    pub name: Option<String>,
    /// Lines of WAT without indentation, with a [`HOLE`] for each operand.
    pub shape: String,
    pub operands: Vec<Operand>,
}

impl Item {
    /// Whether printing stopped inside the item.
    pub fn is_unfinished(&self) -> bool {
        self.shape.matches('(').count() > self.shape.matches(')').count()
    }

    /// Each line of the shape, with the operands that belong in it.
    pub fn lines(&self) -> impl Iterator<Item = (&str, &[Operand])> {
        let mut rest = self.operands.as_slice();
        self.shape.lines().map(move |line| {
            let holes = line.bytes().filter(|&byte| byte == HOLE as u8).count();
            (line, rest.split_off(..holes).unwrap_or_default())
        })
    }
}

/// Which item defines an index: a group of recursive types defines several.
#[derive(Clone, Copy)]
pub struct Definition {
    pub item: usize,
    pub member: u32,
}

#[derive(Default)]
pub struct Items {
    pub list: Vec<Item>,
    definitions: [Vec<Definition>; ItemKind::ALL.len()],
    /// The offset at which printing stopped, if it did not reach the end.
    pub stopped_at: Option<usize>,
}

impl Items {
    /// Reads as much as prints. Gives `None` if the printer would not begin.
    pub fn read(module: &[u8]) -> Option<Self> {
        let mut reader =
            ItemReader { allowance: module.len() * TEXT_PER_BYTE + TEXT_ALLOWANCE, ..ItemReader::default() };
        let mut config = Config::new();
        config.name_unnamed(true).indent_text("\t");
        if let Err(error) = config.print(module, &mut reader) {
            if reader.items.list.is_empty() && !reader.line.starts_with('\t') {
                return None;
            }
            let malformed = error.downcast_ref::<wasmparser::Error>();
            reader.items.stopped_at = Some(malformed.map_or(reader.offset, |error| error.offset()));
            reader.end_line();
        }
        Some(reader.items)
    }

    pub fn definition(&self, space: ItemKind, index: u32) -> Option<Definition> {
        self.definitions[space as usize].get(index as usize).copied()
    }

    /// The item that an operand refers to.
    pub fn target(&self, operand: Operand) -> Option<usize> {
        match operand {
            Operand::Index(space, index) => Some(self.definition(space, index)?.item),
            Operand::Number(_) => None,
        }
    }
}

pub fn opens_block(line: &str) -> bool {
    matches!(first_word(line), "block" | "loop" | "if" | "try" | "try_table")
}

pub fn closes_block(line: &str) -> bool {
    matches!(first_word(line), "end" | "delegate")
}

pub fn first_word(line: &str) -> &str {
    let end = line.bytes().position(|byte| byte == b' ' || byte == b')');
    &line[..end.unwrap_or(line.len())]
}

/// Takes the printer's output a line at a time. In it, every index reads
/// `$#func17`, and a definition is followed by a comment such as `(;17;)`.
#[derive(Default)]
struct ItemReader {
    items: Items,
    line: String,
    offset: usize,
    allowance: usize,
    open_blocks: u32,
}

impl Print for ItemReader {
    fn write_str(&mut self, text: &str) -> io::Result<()> {
        self.allowance = (self.allowance.checked_sub(text.len()))
            .ok_or_else(|| io::Error::other("the module's text is too long"))?;
        if text != "\t" || self.line.len() < 2 {
            self.line.push_str(text);
        }
        Ok(())
    }

    fn newline(&mut self) -> io::Result<()> {
        self.end_line();
        Ok(())
    }

    fn start_line(&mut self, offset: Option<usize>) {
        self.offset = offset.unwrap_or(self.offset);
    }

    fn print_custom_section(&mut self, _: &str, _: usize, _: &[u8]) -> io::Result<bool> {
        Ok(true)
    }
}

impl ItemReader {
    fn end_line(&mut self) {
        let mut line = std::mem::take(&mut self.line);
        if let Some(inside_module) = line.strip_prefix('\t') {
            if let Some(group) = inside_module.strip_prefix('(') {
                self.start_item(first_word(group));
            }
            self.add_line(inside_module.trim_start_matches('\t'));
        }
        line.clear();
        self.line = line;
    }

    fn start_item(&mut self, keyword: &str) {
        self.open_blocks = 0;
        if let Some(kind) = ItemKind::of_keyword(keyword) {
            self.items.list.push(Item {
                kind,
                index: None,
                name: None,
                shape: String::new(),
                operands: Vec::new(),
            });
        }
    }

    fn add_line(&mut self, line: &str) {
        let Some(mut item) = self.items.list.pop() else {
            return;
        };
        if closes_block(line) {
            self.open_blocks = self.open_blocks.saturating_sub(1);
        }
        let (keyword, mut rest) = line.split_at(first_word(line).len());
        item.shape.push_str(keyword);
        let opens = opens_block(keyword);
        if opens && let Some(own_label) = rest.strip_prefix(" $#label") {
            rest = split_number(own_label).1;
        }
        if matches!(keyword, "i32.const" | "i64.const") && rest.starts_with(' ') {
            item.shape.push(' ');
            rest = add_number(&mut item, &rest[1..]);
        }
        while !rest.is_empty() {
            rest = self.add_token(&mut item, rest);
        }
        item.shape.push('\n');
        self.open_blocks += u32::from(opens);
        self.items.list.push(item);
    }

    /// Adds the start of `text` to `item`, and gives the rest.
    fn add_token<'t>(&mut self, item: &mut Item, text: &'t str) -> &'t str {
        if let Some(index) = text.strip_prefix("$#") {
            return self.add_index(item, index);
        }
        if let Some(number) = text.strip_prefix("=") {
            item.shape.push('=');
            if item.shape.ends_with("offset=") {
                return add_number(item, number);
            }
            return number;
        }
        if let Some(constant) = text.strip_prefix(".const ") {
            let is_integer = item.shape.ends_with("i32") || item.shape.ends_with("i64");
            item.shape.push_str(".const ");
            return if is_integer { add_number(item, constant) } else { constant };
        }
        let length = match text.as_bytes()[0] {
            b'"' if item.kind == ItemKind::Data => {
                item.shape.push_str("...)");
                return "";
            }
            b'"' => quoted_length(text),
            _ => 1 + (text.bytes().skip(1)).take_while(|byte| !b"$=.\"".contains(byte)).count(),
        };
        item.shape.push_str(&text[..length]);
        &text[length..]
    }

    fn add_index<'t>(&mut self, item: &mut Item, text: &'t str) -> &'t str {
        let letters = text.bytes().take_while(u8::is_ascii_lowercase).count();
        let (space, text) = text.split_at(letters);
        let (digits, rest) = split_number(text);
        let index: u32 = digits.parse().unwrap_or(0);
        match ItemKind::of_keyword(space) {
            Some(space) if rest.starts_with(" (;") => {
                self.define(item, space, index);
                item.shape.pop();
                return rest.split_once(";)").map_or("", |(_, after)| after);
            }
            Some(space) => return self.add_reference(item, space, index, rest),
            // A branch counts blocks outwards, so that code keeps its text when it is nested deeper.
            None if space == "label" => {
                let depth = self.open_blocks.saturating_sub(index + 1);
                item.shape.push_str(&depth.to_string());
            }
            None => item.shape.extend(["$", digits]),
        }
        rest
    }

    fn define(&mut self, item: &mut Item, space: ItemKind, index: u32) {
        let (_, first) = *item.index.get_or_insert((space, index));
        self.items.definitions[space as usize]
            .push(Definition { item: self.items.list.len(), member: index.saturating_sub(first) });
    }

    /// A plain function type is written out in place of its index, as its index means nothing.
    fn add_reference<'t>(&self, item: &mut Item, space: ItemKind, index: u32, rest: &'t str) -> &'t str {
        let operand = Operand::Index(space, index);
        let signature = (self.items.target(operand))
            .and_then(|target| self.items.list.get(target))
            .filter(|target| target.operands.is_empty())
            .and_then(|target| target.shape.strip_prefix("(type (func")?.strip_suffix("))\n"));
        match (signature, rest.strip_prefix(')')) {
            (Some(signature), Some(after)) if item.shape.ends_with(" (type ") => {
                item.shape.truncate(item.shape.len() - " (type ".len());
                if !after.starts_with(" (param") && !after.starts_with(" (result") {
                    item.shape.push_str(signature);
                }
                after
            }
            _ => {
                item.shape.push(HOLE);
                item.operands.push(operand);
                rest
            }
        }
    }
}

fn add_number<'t>(item: &mut Item, text: &'t str) -> &'t str {
    let (digits, rest) = split_number(text);
    match digits.parse() {
        Ok(number) => {
            item.shape.push(HOLE);
            item.operands.push(Operand::Number(number));
        }
        Err(_) => item.shape.push_str(digits),
    }
    rest
}

fn split_number(text: &str) -> (&str, &str) {
    let length = text.bytes().take_while(|byte| matches!(byte, b'-' | b'0'..=b'9')).count();
    text.split_at(length)
}

/// The length of the string that starts `text`. The printer escapes quotes as `\u{22}`.
fn quoted_length(text: &str) -> usize {
    text[1..].find('"').map_or(text.len(), |inside| inside + 2)
}
