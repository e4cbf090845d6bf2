//! The syntax tree: what the parser hands to type inference. Sugar and imports are gone.

use super::terms::{Constant, Name, Operator};
use crate::stage0::support::source::Span;

/// A name where it was written.
#[derive(Clone, Debug)]
pub struct Word {
    pub name: Name,
    pub span: Span,
}

#[derive(Debug)]
pub enum AstType {
    Variable(Word),
    /// `int`, `int list`, `(int, str) result` and `Vec[R, int]`.
    Named(Word, Vec<AstType>),
    /// The first argument of `Vec[R, int]`, which stage0 ignores.
    Region,
    Function(Box<AstType>, Box<AstType>),
    Tuple(Vec<AstType>),
}

impl AstType {
    /// Visits each name of a type that stands in this one.
    pub fn each_name<'a>(&'a self, visit: &mut impl FnMut(&'a Word)) {
        match self {
            AstType::Variable(_) | AstType::Region => {}
            AstType::Named(word, arguments) => {
                visit(word);
                arguments.iter().for_each(|argument| argument.each_name(visit));
            }
            AstType::Function(from, to) => [from, to].iter().for_each(|part| part.each_name(visit)),
            AstType::Tuple(items) => items.iter().for_each(|item| item.each_name(visit)),
        }
    }
}

#[derive(Debug)]
pub struct AstPattern {
    pub form: AstPatternForm,
    pub span: Span,
}

#[derive(Debug)]
pub enum AstPatternForm {
    Any,
    /// `pattern as name`. A variable is `_ as name`.
    Bind(Word, Box<AstPattern>),
    Constant(Constant),
    Tuple(Vec<AstPattern>),
    Record(Word, Vec<(Word, AstPattern)>),
    Variant(Word, Option<Box<AstPattern>>),
}

impl AstPattern {
    /// The name that the pattern binds, when it is a plain variable.
    pub fn variable(&self) -> Option<&Word> {
        match &self.form {
            AstPatternForm::Bind(word, inner) if matches!(inner.form, AstPatternForm::Any) => Some(word),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub struct Ast {
    pub node: Box<AstNode>,
    pub span: Span,
}

#[derive(Debug)]
pub enum AstNode {
    Literal(Constant),
    Name(Name),
    Lambda(Vec<AstParameter>, Ast),
    Apply(Ast, Vec<Ast>),
    /// A chain of `let`s, or a block.
    Let(Vec<AstDefinition>, Ast),
    /// Also `&&` and `||`.
    If(Ast, Ast, Ast),
    Match(Ast, Vec<AstArm>),
    Binary(Operator, Ast, Ast),
    Negate(Ast),
    Tuple(Vec<Ast>),
    Variant(Word, Option<Ast>),
    /// Items in front of a list: `[a, b]` or `a :: b :: rest`.
    List(Vec<Ast>, Ast),
    Record(Word, Vec<(Word, Ast)>),
    Update(Ast, Vec<(Word, Ast)>),
    Project(Ast, Word),
    Annotate(Ast, AstType),
}

#[derive(Debug)]
pub struct AstParameter {
    pub word: Word,
    pub annotation: Option<AstType>,
}

#[derive(Debug)]
pub struct AstArm {
    /// More than one for an or-pattern.
    pub patterns: Vec<AstPattern>,
    pub guard: Option<Ast>,
    pub body: Ast,
}

#[derive(Debug)]
pub enum AstDefinition {
    Bind(AstPattern, Ast),
    Recursive(Vec<(Word, Ast)>),
}

#[derive(Debug)]
pub enum AstTypeForm {
    Alias(AstType),
    Record(Vec<(Word, AstType)>),
    Variant(Vec<(Word, Option<AstType>)>),
}

impl AstTypeForm {
    /// The types that are written in it.
    pub fn parts(&self) -> Vec<&AstType> {
        match self {
            AstTypeForm::Alias(meaning) => vec![meaning],
            AstTypeForm::Record(fields) => fields.iter().map(|(_, ty)| ty).collect(),
            AstTypeForm::Variant(constructors) => constructors.iter().flat_map(|(_, ty)| ty).collect(),
        }
    }
}

#[derive(Debug)]
pub struct AstTypeDeclaration {
    pub word: Word,
    pub parameters: Vec<Word>,
    pub form: AstTypeForm,
}

#[derive(Debug)]
pub enum AstItem {
    Definition(AstDefinition),
    Type(AstTypeDeclaration),
    Module(Name, Vec<AstItem>),
    /// `extern fn`, which only the runtime may have.
    Intrinsic(Word, AstType),
}

/// The items of all files, in the order of their imports.
pub struct AstProgram {
    pub runtime: Vec<AstItem>,
    pub items: Vec<AstItem>,
    pub result: Ast,
}

impl Ast {
    pub fn new(node: AstNode, span: Span) -> Ast {
        Ast { node: Box::new(node), span }
    }
}
