//! Hindley-Milner inference: the syntax tree in, the typed tree out.
//! This file has the state and the walk over top-level items; its neighbours have the rules.

use std::collections::HashMap;

use super::declare::TypeScope;
use super::print::TypePrinter;
use super::store::{Ty, TypeStore};
use super::typed::{Binder, Definition, Member, MemberId, TypedProgram};
use super::unify::{Clash, Scheme, TooLarge};
use crate::stage0::support::diagnostic::{Code, Outcome, refuse};
use crate::stage0::support::source::Span;
use crate::stage0::syntax::terms::{Name, qualify};
use crate::stage0::syntax::tree::{Ast, AstDefinition, AstItem, AstNode, AstProgram, AstType, Word};

#[derive(Clone, Copy)]
pub enum Meaning {
    Variable(Binder),
    Member(MemberId),
    Intrinsic,
}

pub struct Inference {
    pub store: TypeStore,
    pub type_scope: TypeScope,
    pub values: HashMap<Name, (Meaning, Scheme)>,
    /// Each name bound so far, and what it hid.
    hidden: Vec<(Name, Option<(Meaning, Scheme)>)>,
    pub members: Vec<Member>,
    pub binder_count: usize,
    /// How many generalising `let`s are open.
    pub level: u32,
    pub in_runtime: bool,
    /// The module whose items are being read.
    pub module: Option<Name>,
    /// The name of the nearest named function, or else of the module.
    pub owner: String,
    /// The type of each expression, which may grow past the limit until all are inferred.
    pub unmeasured: Vec<(Ty, Span)>,
    definitions: Vec<Definition>,
}

pub fn infer(program: &AstProgram) -> Outcome<TypedProgram> {
    let mut inference = Inference::new();
    inference.declare_types(&program.runtime)?;
    inference.items(&program.runtime)?;
    let library = inference.leave_runtime();
    inference.declare_types(&program.items)?;
    inference.items(&program.items)?;
    let last = inference.final_definitions(&program.result)?;
    let (result, result_type) = inference.expression(last)?;
    for (ty, span) in std::mem::take(&mut inference.unmeasured) {
        inference.store.measure(ty).map_err(|large| large.at(span))?;
    }
    let Inference { store: types, members, binder_count, definitions, .. } = inference;
    let result_span = last.span;
    Ok(TypedProgram { types, members, binder_count, definitions, result, result_type, result_span, library })
}

impl Inference {
    fn new() -> Inference {
        let store = TypeStore::new();
        Inference {
            type_scope: TypeScope::new(&store),
            store,
            values: HashMap::new(),
            hidden: Vec::new(),
            members: Vec::new(),
            binder_count: 0,
            level: 0,
            in_runtime: true,
            module: None,
            owner: String::new(),
            unmeasured: Vec::new(),
            definitions: Vec::new(),
        }
    }

    fn items(&mut self, items: &[AstItem]) -> Outcome<()> {
        for item in items {
            match item {
                AstItem::Definition(definition) => self.top_level(definition)?,
                AstItem::Type(declaration) => self.reveal_type(declaration),
                AstItem::Intrinsic(word, annotation) => self.declare_intrinsic(word, annotation)?,
                AstItem::Module(name, items) => {
                    (self.module, self.owner) = (Some(name.clone()), name.to_string());
                    self.scoped(|inference| inference.items(items))?;
                    (self.module, self.owner) = (None, String::new());
                }
            }
        }
        Ok(())
    }

    fn top_level(&mut self, definition: &AstDefinition) -> Outcome<()> {
        let typed = self.definition(definition, true)?;
        self.definitions.push(typed);
        Ok(())
    }

    /// Takes the `let`s that start the final expression as top-level ones, and gives the rest.
    fn final_definitions<'a>(&mut self, mut rest: &'a Ast) -> Outcome<&'a Ast> {
        while let AstNode::Let(definitions, body) = &*rest.node {
            definitions.iter().try_for_each(|definition| self.top_level(definition))?;
            rest = body;
        }
        Ok(rest)
    }

    fn declare_intrinsic(&mut self, word: &Word, annotation: &AstType) -> Outcome<()> {
        let ty = self.deeper(|inference| inference.annotation(annotation))?;
        if matches!(&*word.name, "__write" | "__hash") {
            self.store.observe(ty).map_err(|large| large.at(word.span))?;
        }
        let scheme = self.generalise(ty, word.span)?;
        self.bind(&word.name, Meaning::Intrinsic, scheme);
        Ok(())
    }

    /// Hides what programs may not see, and gives the runtime's members by name.
    fn leave_runtime(&mut self) -> HashMap<Name, MemberId> {
        let members = self.values.iter().filter_map(|(name, (meaning, _))| match meaning {
            Meaning::Member(member) => Some((name.clone(), *member)),
            _ => None,
        });
        let library = members.collect();
        self.values.retain(|name, _| !name.starts_with('_'));
        self.type_scope.hide_runtime_names();
        self.in_runtime = false;
        library
    }

    pub fn bind(&mut self, name: &Name, meaning: Meaning, scheme: Scheme) {
        let earlier = self.values.insert(name.clone(), (meaning, scheme));
        self.hidden.push((name.clone(), earlier));
    }

    /// A module's own definition also gets a qualified name, which outlives the module.
    pub fn bind_definition(&mut self, name: &Name, meaning: Meaning, scheme: Scheme, at_top: bool) {
        if let (Some(module), true) = (&self.module, at_top) {
            self.values.insert(qualify(module, name), (meaning, scheme.clone()));
        }
        self.bind(name, meaning, scheme);
    }

    /// Runs `work`, and forgets the names that it binds.
    pub fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let outer = self.hidden.len();
        let result = work(self)?;
        for (name, earlier) in self.hidden.drain(outer..).rev() {
            match earlier {
                Some(binding) => self.values.insert(name, binding),
                None => self.values.remove(&name),
            };
        }
        Ok(result)
    }

    /// Runs `work` so that `generalise` may then quantify the variables that it makes.
    pub fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.level += 1;
        let result = work(self);
        self.level -= 1;
        result
    }

    pub fn generalise(&mut self, ty: Ty, span: Span) -> Outcome<Scheme> {
        self.store.generalise(ty, self.level).map_err(|large| large.at(span))
    }

    pub fn fresh(&mut self) -> Ty {
        self.store.variable(self.level, false)
    }

    pub fn new_binder(&mut self) -> Binder {
        self.binder_count += 1;
        self.binder_count - 1
    }

    pub fn describe(&self, ty: Ty) -> String {
        TypePrinter::new(&self.store).print(ty)
    }

    /// Demands that the thing at `span`, whose type is `found`, has the type `expected`.
    pub fn expect(&mut self, expected: Ty, found: Ty, span: Span) -> Outcome<()> {
        let Err(clash) = self.store.unify(expected, found) else {
            return Ok(());
        };
        let mut printer = TypePrinter::new(&self.store);
        let (expected, found) = (printer.print(expected), printer.print(found));
        let report = refuse(Code::Type, span, format!("expected `{expected}`, found `{found}`"));
        Err(match clash {
            Clash::Mismatch if expected == found => report.hint("these are two types with the same name"),
            Clash::Mismatch => report,
            Clash::Infinite => report.hint("the type would have to contain itself"),
            Clash::TooLarge => TooLarge.at(span),
        })
    }
}
