//! What a comparison finds, as plain data. It serialises to the `--json` form.

use serde::{Deserialize, Serialize};
use wasm_encoder::SectionId;

use crate::support::digest::Digest;
use crate::wasm::sections;

/// How two modules differ.
#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    /// The weightiest kind of difference. It is `Identical` only for equal bytes.
    pub kind: Kind,
    /// Every kind of difference, weightiest first.
    pub kinds: Vec<Kind>,
    /// The first module.
    pub old: Side,
    /// The second module.
    pub new: Side,
    /// The offset of the first byte that differs.
    pub first_difference: Option<usize>,
    /// The sections that differ.
    pub sections: Vec<SectionChange>,
    /// What became of the functions.
    pub functions: Changes,
    /// What became of the types, imports, tables, memories, globals, exports and segments.
    pub declarations: Changes,
    /// The bytes of data that changed.
    pub data: DataChanges,
    /// WAT diffs, smallest first, as many as the options allow.
    pub diffs: Vec<ItemDiff>,
}

/// A kind of difference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// The bytes are equal.
    Identical,
    /// A module could be read only in part.
    Unreadable,
    /// A function or a declaration changed, came or went.
    Code,
    /// The initial contents of memory changed or moved.
    Data,
    /// The same things come in another order.
    Order,
    /// The name section changed.
    Names,
    /// Another custom section changed.
    Custom,
    /// The same module is written with other bytes, such as padded numbers.
    Encoding,
}

/// One module, in outline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Side {
    /// A stage's name or a path.
    pub label: String,
    /// Its size in bytes.
    pub size: usize,
    /// How much of that is the code section.
    pub code_size: usize,
    /// How much of that is the data section.
    pub data_size: usize,
    /// Its SHA-256, in hexadecimal.
    pub sha256: String,
    /// Why it is not valid. Only a comparison looks.
    pub problem: Option<Problem>,
}

impl Side {
    /// Measures and hashes a module.
    pub fn of(label: &str, bytes: &[u8]) -> Self {
        let sections = sections::split(bytes);
        let size_of = |id| sections.iter().filter(|it| it.is(id)).map(|it| it.range.len()).sum();
        Self {
            label: label.to_owned(),
            size: bytes.len(),
            code_size: size_of(SectionId::Code),
            data_size: size_of(SectionId::Data),
            sha256: Digest::of(bytes).to_string(),
            problem: None,
        }
    }
}

/// The first thing that makes a module invalid.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Problem {
    /// Where it is in the file.
    pub offset: usize,
    /// What the validator said.
    pub message: String,
    /// The function that holds the offset.
    pub function: Option<String>,
    /// The offset at which the comparison had to stop, if it had to.
    pub read_up_to: Option<usize>,
}

/// A section whose bytes differ.
#[derive(Debug, Serialize, Deserialize)]
pub struct SectionChange {
    /// Such as `code` or `custom "name"`.
    pub name: String,
    /// Its size in the first module, if it is there.
    pub old_size: Option<usize>,
    /// Its size in the second module, if it is there.
    pub new_size: Option<usize>,
}

/// What became of a group of items. Each is in one list or count, and may be renamed besides.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Changes {
    /// Those that really differ, smallest change first.
    pub changed: Vec<Entry>,
    /// Those that only the second module has.
    pub added: Vec<Entry>,
    /// Those that only the first module has.
    pub removed: Vec<Entry>,
    /// Those that have another name.
    pub renamed: Vec<Renaming>,
    /// Those that differ only by shifted addresses or table slots.
    pub shifted: Vec<String>,
    /// Those that only have another index.
    pub moved: Vec<String>,
    /// Those that have the same instructions in other bytes.
    pub reencoded: Vec<String>,
    /// How many are the same, at the same index.
    pub same: usize,
    /// How many have no partner in a module that could be read only in part.
    pub not_compared: usize,
}

/// A function or a declaration.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// Its name, or its index in the form `func[17]`.
    pub name: String,
    /// `FILE:LINE` in the source, where the module records it.
    pub place: Option<String>,
}

/// One item under two names.
#[derive(Debug, Serialize, Deserialize)]
pub struct Renaming {
    /// Its name in the first module.
    pub old: String,
    /// Its name in the second.
    pub new: String,
}

/// The WAT diff of one function or declaration.
#[derive(Debug, Serialize, Deserialize)]
pub struct ItemDiff {
    /// Which one.
    #[serde(flatten)]
    pub entry: Entry,
    /// The diff.
    #[serde(flatten)]
    pub listing: Listing,
}

/// A unified diff of bounded length.
#[derive(Debug, Serialize, Deserialize)]
pub struct Listing {
    /// How many lines were removed or added in all.
    pub changed_lines: usize,
    /// How many of those the hunks leave out.
    pub omitted_lines: usize,
    /// The changes, with context.
    pub hunks: Vec<Hunk>,
}

/// Changed lines that lie close together.
#[derive(Debug, Serialize, Deserialize)]
pub struct Hunk {
    /// The number of its first line on the old side, from 1.
    pub old_start: usize,
    /// The same on the new side.
    pub new_start: usize,
    /// Its lines, removals before additions.
    pub lines: Vec<Line>,
}

/// A line of a hunk.
#[derive(Debug, Serialize, Deserialize)]
pub struct Line {
    /// Which side has it.
    pub mark: Mark,
    /// The line, without its end.
    pub text: String,
}

/// Which side has a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    /// Both.
    Context,
    /// Only the old one.
    Removed,
    /// Only the new one.
    Added,
}

/// How the initial contents of memory differ.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct DataChanges {
    /// In how many places bytes really changed.
    pub places: usize,
    /// How many bytes those places have in the first module.
    pub removed_bytes: usize,
    /// How many they have in the second.
    pub added_bytes: usize,
    /// How many other bytes differ because they hold a shifted address or table slot.
    pub shifted_bytes: usize,
    /// Whether a segment has another address or length.
    pub layout_differs: bool,
    /// The first places, as many as the options allow.
    pub changes: Vec<DataChange>,
}

/// One place where the data changed.
#[derive(Debug, Serialize, Deserialize)]
pub struct DataChange {
    /// What was there.
    pub old: Excerpt,
    /// What is there.
    pub new: Excerpt,
}

/// Bytes with a little context, escaped as in a WAT string.
#[derive(Debug, Serialize, Deserialize)]
pub struct Excerpt {
    /// An address, or an offset into a segment that has none.
    pub location: String,
    /// How many bytes changed.
    pub length: usize,
    /// The bytes before them.
    pub before: String,
    /// The changed bytes.
    pub changed: String,
    /// The bytes after them.
    pub after: String,
    /// How many changed bytes are left out.
    pub omitted_bytes: usize,
}
