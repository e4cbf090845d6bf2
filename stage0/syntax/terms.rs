//! The small terms that pass unchanged from the syntax tree to the typed tree.

use std::rc::Rc;

/// An identifier. One that a module qualifies has the dot in it: `Lexer.scan`.
pub type Name = Rc<str>;

pub fn qualify(module: &str, name: &str) -> Name {
    format!("{module}.{name}").into()
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Constant {
    Int(i64),
    Bool(bool),
    Str(Rc<[u8]>),
    Unit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Concatenate,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Operator {
    pub fn is_comparison(self) -> bool {
        use Operator::*;
        matches!(self, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual)
    }
}
