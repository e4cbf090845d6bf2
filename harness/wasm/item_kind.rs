//! The kinds of thing that a module declares.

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

    pub fn of_keyword(word: &str) -> Option<Self> {
        let word = if word == "rec" { "type" } else { word };
        Self::ALL.into_iter().find(|kind| kind.keyword() == word)
    }
}
