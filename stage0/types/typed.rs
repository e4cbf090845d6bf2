//! The typed tree: what type inference hands to the back end. Modules are gone and every name is
//! resolved. Types stay only where the code depends on them.

use std::collections::HashMap;
use std::ops::Range;

use super::store::{Ty, TypeId, TypeStore};
use crate::stage0::support::source::Span;
use crate::stage0::syntax::terms::{Constant, Name, Operator};

/// A function with more parameters than this gives another function for the rest.
pub const MOST_PARAMETERS: usize = 16;

/// A variable's one definition: a small number, unique in the program.
pub type Binder = usize;
/// A position in `TypedProgram::members`.
pub type MemberId = usize;

#[derive(Clone, Copy, Debug)]
pub struct Constructor {
    pub of: TypeId,
    pub position: usize,
}

impl Constructor {
    /// The type of its payload, as declared.
    pub fn payload(self, types: &TypeStore) -> Option<Ty> {
        types.declarations[self.of].constructors()[self.position].1
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub of: TypeId,
    pub position: usize,
}

#[derive(Debug)]
pub enum Pattern {
    Any,
    Bind(Binder, Box<Pattern>),
    Constant(Constant),
    /// A tuple or a record, by field position. Fields may be left out.
    Fields(Vec<(usize, Pattern)>),
    Variant(Constructor, Option<Box<Pattern>>),
}

#[derive(Debug)]
pub enum Expr {
    Literal(Constant),
    Variable(Binder),
    /// A member, with a type for each variable that it quantifies. Inside its own recursive group
    /// a member is not polymorphic, and the list is empty.
    Use(MemberId, Vec<Ty>),
    /// An intrinsic with its type here, and all of its arguments.
    Intrinsic(Name, Ty, Vec<Expr>),
    Lambda(MemberId),
    /// `f a b` is one.
    Apply(Box<Expr>, Vec<Expr>),
    Let(Vec<Definition>, Box<Expr>),
    /// Also `&&` and `||`.
    If(Box<[Expr; 3]>),
    Match(Box<Expr>, Vec<Arm>),
    /// With the type of the operands.
    Binary(Operator, Ty, Box<[Expr; 2]>),
    Tuple(Vec<Expr>),
    Variant(Constructor, Option<Box<Expr>>),
    /// `Cons`, some items, and the list that follows them.
    List(Constructor, Vec<Expr>, Box<Expr>),
    /// The record updated, and fields by position, in the order written.
    Record(TypeId, Option<Box<Expr>>, Vec<(usize, Expr)>),
    Project(Box<Expr>, Field),
}

#[derive(Debug)]
pub struct Arm {
    /// More than one for an or-pattern. Each binds all of `binders`.
    pub patterns: Vec<Pattern>,
    pub binders: Range<Binder>,
    pub guard: Option<Expr>,
    pub body: Expr,
}

#[derive(Debug)]
pub enum Definition {
    /// Evaluated once.
    Bind(Pattern, Range<Binder>, Expr),
    /// One `let`, or one `let rec ... and ...` group.
    Define(Range<MemberId>),
}

/// A lambda, named or not. With no parameters, it is a value that is computed at each use: one
/// whose code depends on its type, or a constant of the runtime.
#[derive(Debug)]
pub struct Member {
    /// For the name section.
    pub name: String,
    pub span: Span,
    /// The first member of its group.
    pub group: MemberId,
    pub ty: Ty,
    /// The generalised variables of `ty` that its code depends on.
    pub quantified: Vec<Ty>,
    pub parameters: Range<Binder>,
    pub body: Expr,
}

pub struct TypedProgram {
    pub types: TypeStore,
    pub members: Vec<Member>,
    pub binder_count: usize,
    /// In order, the runtime's first. A final `let ... in` chain counts as top-level definitions.
    pub definitions: Vec<Definition>,
    pub result: Expr,
    pub result_type: Ty,
    pub result_span: Span,
    /// The runtime's top-level names, hidden ones too.
    pub library: HashMap<Name, MemberId>,
}

impl Expr {
    /// Visits the expressions just inside this one, in the order of evaluation. The bodies of
    /// members are not inside it.
    pub fn each_part<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        match self {
            Expr::Literal(_) | Expr::Variable(_) | Expr::Use(..) | Expr::Lambda(_) => {}
            Expr::Intrinsic(_, _, parts) | Expr::Tuple(parts) => parts.iter().for_each(visit),
            Expr::Apply(function, arguments) => [&**function].into_iter().chain(arguments).for_each(visit),
            Expr::Let(definitions, body) => {
                let values = definitions.iter().filter_map(|definition| match definition {
                    Definition::Bind(_, _, value) => Some(value),
                    Definition::Define(_) => None,
                });
                values.chain([&**body]).for_each(visit);
            }
            Expr::If(parts) => parts.iter().for_each(visit),
            Expr::Match(subject, arms) => {
                visit(subject);
                arms.iter().flat_map(|arm| arm.guard.iter().chain([&arm.body])).for_each(visit);
            }
            Expr::Binary(_, _, parts) => parts.iter().for_each(visit),
            Expr::Variant(_, payload) => payload.as_deref().into_iter().for_each(visit),
            Expr::List(_, items, rest) => items.iter().chain([&**rest]).for_each(visit),
            Expr::Record(_, base, fields) => {
                base.as_deref().into_iter().chain(fields.iter().map(|(_, value)| value)).for_each(visit);
            }
            Expr::Project(record, _) => visit(record),
        }
    }

    pub fn all_parts(&self, test: impl Fn(&Expr) -> bool) -> bool {
        let mut all = true;
        self.each_part(&mut |part| all = all && test(part));
        all
    }
}
