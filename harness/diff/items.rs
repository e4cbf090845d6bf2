//! The top-level items of a module, as the rest of the comparison sees them: WAT with
//! the indices and the possible addresses cut out of the text.
//!
//! ```text
//! i32.const 1024          i32.const ·      Number(1024)
//! call 17           =>    call ·           Index(Function, 17)
//! ```

pub use crate::wasm::item_kind::ItemKind;

/// Stands in an item's shape for each operand. The printer never writes it.
pub const HOLE: char = '\u{1}';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Index(ItemKind, u32),
    /// An integer constant or a memory offset: either may be an address.
    Number(i64),
}

#[derive(Debug)]
pub struct Item {
    pub kind: ItemKind,
    /// The index that the item defines, and its space.
    pub index: Option<(ItemKind, u32)>,
    pub name: Option<String>,
    /// Lines of WAT without indentation, with a [`HOLE`] for each operand.
    pub shape: String,
    pub operands: Vec<Operand>,
    /// In a function, the offset in the module of each line.
    pub offsets: Vec<usize>,
    /// Whether it is a type in a recursion group. The group is an item too, which refers to its members.
    pub is_member: bool,
}

impl Item {
    pub fn new(kind: ItemKind) -> Item {
        Item {
            kind,
            index: None,
            name: None,
            shape: String::new(),
            operands: Vec::new(),
            offsets: Vec::new(),
            is_member: false,
        }
    }

    /// Whether printing stopped inside the item.
    pub fn is_unfinished(&self) -> bool {
        self.shape.matches('(').count() > self.shape.matches(')').count()
    }

    /// Whether it is a data segment at a fixed address in the first memory.
    pub fn is_placed_data(&self) -> bool {
        let offsets = ["(data (i32.const ", "(data (i64.const "];
        let mut after_offset =
            offsets.iter().filter_map(|start| self.shape.strip_prefix(start)?.strip_prefix(HOLE));
        after_offset.any(|rest| rest.starts_with(") "))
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

#[derive(Default)]
pub struct Items {
    pub list: Vec<Item>,
    definitions: [Vec<usize>; ItemKind::ALL.len()],
    /// The offset at which printing stopped, if it did not reach the end.
    pub stopped_at: Option<usize>,
}

impl Items {
    /// Notes which item defines the next index of `space`.
    pub fn define_next(&mut self, space: ItemKind, item: usize) {
        self.definitions[space as usize].push(item);
    }

    pub fn definition(&self, space: ItemKind, index: u32) -> Option<usize> {
        self.definitions[space as usize].get(index as usize).copied()
    }

    /// The item that an operand refers to.
    pub fn target(&self, operand: Operand) -> Option<usize> {
        match operand {
            Operand::Index(space, index) => self.definition(space, index),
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
