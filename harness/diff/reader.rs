//! A module in, its [`Items`] out. The text comes from wasmprinter, so every instruction
//! that it knows is covered.

use std::io;

use wasmprinter::{Config, Print};

use super::items::{HOLE, Item, ItemKind, Items, Operand, closes_block, first_word, opens_block};

/// A few bytes can declare 50,000 locals, so the text of a module is bounded.
const TEXT_PER_BYTE: usize = 100;
const TEXT_ALLOWANCE: usize = 16 << 20;

/// Reads as much as prints. Gives `None` if the printer would not begin.
pub fn read(module: &[u8]) -> Option<Items> {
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

/// Takes the printer's output a line at a time. In it, every index reads
/// `$#func17`, and a definition is followed by a comment such as `(;17;)`.
#[derive(Default)]
struct ItemReader {
    items: Items,
    line: String,
    offset: usize,
    allowance: usize,
    open_blocks: u32,
    /// The position among the items of the recursion group that is being read.
    group: Option<usize>,
}

impl Print for ItemReader {
    fn write_str(&mut self, text: &str) -> io::Result<()> {
        self.allowance = (self.allowance.checked_sub(text.len()))
            .ok_or_else(|| io::Error::other("the module's text is too long"))?;
        // Two tabs tell a line inside an item from one that starts it; more would only take room.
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
            match (self.group, inside_module.strip_prefix('\t')) {
                (Some(group), Some(member)) => self.add_member(group, member.trim_start_matches('\t')),
                (Some(group), None) => {
                    self.items.list[group].shape.push_str(")\n");
                    self.group = None;
                }
                (None, inside_item) => {
                    if let Some(item) = inside_module.strip_prefix('(') {
                        self.start_item(first_word(item));
                    }
                    self.add_line(inside_item.unwrap_or(inside_module).trim_start_matches('\t'));
                    self.group = (inside_module == "(rec").then(|| self.items.list.len() - 1);
                }
            }
        }
        line.clear();
        self.line = line;
    }

    fn start_item(&mut self, keyword: &str) {
        self.open_blocks = 0;
        if let Some(kind) = ItemKind::of_keyword(keyword) {
            self.items.list.push(Item::new(kind));
        }
    }

    /// Each type of a group is an item, so that a new one changes the group and none of the others.
    fn add_member(&mut self, group: usize, line: &str) {
        self.items.list.push(Item { is_member: true, ..Item::new(ItemKind::Type) });
        self.add_line(line);
        if let Some((space, index)) = self.items.list.last().and_then(|member| member.index) {
            let group = &mut self.items.list[group];
            group.shape += &format!("(type {HOLE})\n");
            group.operands.push(Operand::Index(space, index));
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
        if item.kind == ItemKind::Function {
            item.offsets.push(self.offset);
        }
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
        item.index.get_or_insert((space, index));
        self.items.define_next(space, self.items.list.len());
    }

    /// A plain function type is written out in place of its index, as its index means nothing.
    fn add_reference<'t>(&self, item: &mut Item, space: ItemKind, index: u32, rest: &'t str) -> &'t str {
        let operand = Operand::Index(space, index);
        let signature = (self.items.target(operand))
            .and_then(|target| self.items.list.get(target))
            .filter(|target| target.operands.is_empty() && !target.is_member)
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
