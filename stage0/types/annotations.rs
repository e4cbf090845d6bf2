//! A type as it is written in, a type of the store out.

use std::collections::HashMap;

use super::infer::Inference;
use super::store::{FUNCTION, TUPLE, Ty, TypeForm, TypeStore, UNIT};
use super::unify::Instantiation;
use crate::stage0::support::core::type_beyond_core;
use crate::stage0::support::diagnostic::{Code, Outcome, Report, refuse};
use crate::stage0::syntax::terms::Name;
use crate::stage0::syntax::tree::{AstType, Word};

/// What the type variables in a type's text stand for.
pub struct Variables {
    pub known: HashMap<Name, Ty>,
    /// A declaration has only its parameters, and may name a later type.
    pub in_declaration: bool,
}

impl Inference {
    /// Each annotation has its own type variables, and they are not rigid.
    pub fn annotation(&mut self, text: &AstType) -> Outcome<Ty> {
        self.convert(text, &mut Variables { known: HashMap::new(), in_declaration: false })
    }

    pub fn convert(&mut self, text: &AstType, variables: &mut Variables) -> Outcome<Ty> {
        let (id, parts) = match text {
            AstType::Variable(word) => return self.convert_variable(word, variables),
            AstType::Named(word, arguments) => return self.convert_named(word, arguments, variables),
            AstType::Function(from, to) => (FUNCTION, vec![&**from, &**to]),
            AstType::Tuple(items) if !items.is_empty() => (TUPLE, items.iter().collect()),
            AstType::Tuple(_) | AstType::Region => (UNIT, Vec::new()),
        };
        let parts =
            parts.into_iter().map(|part| self.convert(part, variables)).collect::<Outcome<Vec<_>>>()?;
        Ok(self.store.apply(id, &parts))
    }

    fn convert_variable(&mut self, word: &Word, variables: &mut Variables) -> Outcome<Ty> {
        if variables.in_declaration && !variables.known.contains_key(&word.name) {
            let message = format!("`'{}` is not a parameter of this type", word.name);
            return Err(refuse(Code::Name, word.span, message));
        }
        Ok(*variables.known.entry(word.name.clone()).or_insert_with(|| self.fresh()))
    }

    fn convert_named(&mut self, word: &Word, texts: &[AstType], variables: &mut Variables) -> Outcome<Ty> {
        let id = match self.type_scope.types.get(&word.name) {
            Some(id) => *id,
            None if variables.in_declaration => {
                let id = self.await_type(word, texts.len());
                self.type_scope.types.insert(word.name.clone(), id);
                id
            }
            None => return Err(unknown_type(word)),
        };
        let mut arguments =
            texts.iter().map(|text| self.convert(text, variables)).collect::<Outcome<Vec<_>>>()?;
        let declaration = &self.store.declarations[id];
        let arity = declaration.parameters.len();
        if declaration.is_container() && (arguments.len() == arity || arguments.len() + 1 == arity) {
            // The region, whether it is written or left out, is `unit`.
            arguments.splice(..arguments.len() + 1 - arity, [TypeStore::primitive(UNIT)]);
        }
        if arguments.len() != arity {
            return Err(wrong_arity(word, arity, arguments.len()));
        }
        let TypeForm::Alias(meaning) = declaration.form else {
            return Ok(self.store.apply(id, &arguments));
        };
        let mut chosen: Instantiation = declaration.parameters.iter().copied().zip(arguments).collect();
        self.store.instantiate(meaning, self.level, &mut chosen).map_err(|large| large.at(word.span))
    }
}

pub fn unknown_type(word: &Word) -> Box<Report> {
    let unknown = || refuse(Code::Name, word.span, format!("unknown type `{}`", word.name));
    type_beyond_core(&word.name, word.span).unwrap_or_else(unknown)
}

pub fn wrong_arity(word: &Word, wanted: usize, given: usize) -> Box<Report> {
    let plural = if wanted == 1 { "" } else { "s" };
    let message = format!("the type `{}` takes {wanted} argument{plural}, not {given}", word.name);
    refuse(Code::Type, word.span, message)
}
