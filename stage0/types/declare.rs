//! Type declarations and annotations: their trees in, entries in the store out.
//!
//! A type may name a later one, so all declarations enter the store before any value is checked.
//! Their names then come into scope in order, and shadow like any others.

use std::collections::{HashMap, HashSet, VecDeque};

use super::infer::Inference;
use super::store::{FUNCTION, INT, Shape, TUPLE, Ty, TypeForm, TypeId, TypeStore, UNIT};
use super::typed::Constructor;
use super::unify::Instantiation;
use crate::stage0::support::core::{is_full_mere_type, not_core};
use crate::stage0::support::diagnostic::{Code, Outcome, Report, refuse};
use crate::stage0::syntax::terms::Name;
use crate::stage0::syntax::tree::{AstItem, AstType, AstTypeDeclaration, AstTypeForm, Word};

pub struct TypeScope {
    pub types: HashMap<Name, TypeId>,
    pub constructors: HashMap<Name, Constructor>,
    /// The declarations that are in the store and not yet in scope, in order.
    unrevealed: VecDeque<TypeId>,
    /// Where each type was first named, when that came before its declaration.
    awaited: Vec<(TypeId, Word)>,
}

impl TypeScope {
    pub fn new(store: &TypeStore) -> TypeScope {
        let named = store.declarations.iter().enumerate().skip(INT);
        TypeScope {
            types: named.map(|(id, declaration)| (declaration.name.clone(), id)).collect(),
            constructors: HashMap::new(),
            unrevealed: VecDeque::new(),
            awaited: Vec::new(),
        }
    }

    pub fn hide_runtime_names(&mut self) {
        self.types.retain(|name, _| !name.starts_with("Rt"));
        self.constructors.retain(|name, _| !name.starts_with("Rt"));
    }
}

/// What the type variables in a type's text stand for.
struct Variables {
    known: HashMap<Name, Ty>,
    /// A declaration has only its parameters, and may name a later type.
    in_declaration: bool,
}

impl Inference {
    pub fn declare_types(&mut self, items: &[AstItem]) -> Outcome<()> {
        let mut first_meanings = self.type_scope.types.clone();
        self.declare_each(items, &mut first_meanings)?;
        self.type_scope.types = first_meanings;
        for (id, word) in std::mem::take(&mut self.type_scope.awaited) {
            if matches!(self.store.declarations[id].form, TypeForm::Awaited) {
                return Err(unknown_type(&word));
            }
        }
        Ok(())
    }

    fn declare_each(&mut self, items: &[AstItem], first_meanings: &mut HashMap<Name, TypeId>) -> Outcome<()> {
        for item in items {
            match item {
                AstItem::Type(declaration) => {
                    let id = self.declare_type(declaration)?;
                    self.type_scope.unrevealed.push_back(id);
                    for name in self.spellings(&declaration.word.name) {
                        first_meanings.entry(name.clone()).or_insert(id);
                        self.type_scope.types.insert(name, id);
                    }
                }
                AstItem::Module(name, items) => {
                    self.module = Some(name.clone());
                    self.declare_each(items, first_meanings)?;
                    self.module = None;
                }
                AstItem::Definition(_) | AstItem::Intrinsic(..) => {}
            }
        }
        Ok(())
    }

    /// Brings the next declaration's names into scope.
    pub fn reveal_type(&mut self, declaration: &AstTypeDeclaration) {
        let of = self.type_scope.unrevealed.pop_front().expect("every declaration is in the store");
        for name in self.spellings(&declaration.word.name) {
            self.type_scope.types.insert(name, of);
        }
        for (position, (constructor, _)) in self.store.declarations[of].constructors().iter().enumerate() {
            for name in self.spellings(constructor) {
                self.type_scope.constructors.insert(name, Constructor { of, position });
            }
        }
    }

    /// A type or constructor of a module is known both with and without the module's name.
    fn spellings(&self, name: &Name) -> Vec<Name> {
        let qualified = self.module.iter().map(|module| format!("{module}.{name}").into());
        qualified.chain([name.clone()]).collect()
    }

    fn declare_type(&mut self, declaration: &AstTypeDeclaration) -> Outcome<TypeId> {
        let AstTypeDeclaration { word, parameters, form } = declaration;
        let is_alias = matches!(form, AstTypeForm::Alias(_));
        let earlier = self.type_scope.types.get(&word.name).copied();
        let awaited = earlier.filter(|id| matches!(self.store.declarations[*id].form, TypeForm::Awaited));
        let id = awaited.unwrap_or_else(|| self.await_type(word, parameters.len()));
        let arguments = self.store.declarations[id].parameters.clone();
        if arguments.len() != parameters.len() {
            let first_use = self.type_scope.awaited.iter().find(|(awaited, _)| *awaited == id);
            return Err(wrong_arity(
                first_use.map_or(word, |(_, word)| word),
                parameters.len(),
                arguments.len(),
            ));
        }
        if is_alias && awaited.is_some() {
            let message = format!("the alias `{}` is used before it is declared", word.name);
            return Err(refuse(Code::Name, word.span, message));
        }
        if !is_alias {
            self.type_scope.types.insert(word.name.clone(), id);
        }
        check_distinct("type variable", parameters)?;
        let known = parameters.iter().map(|parameter| parameter.name.clone()).zip(arguments).collect();
        let form = self.type_form(form, &mut Variables { known, in_declaration: true })?;
        let full_name = self.spellings(&word.name).remove(0);
        let declared = &mut self.store.declarations[id];
        declared.name = full_name;
        declared.form = form;
        declared.field_positions = declared.fields().iter().map(|(name, _)| name.clone()).zip(0..).collect();
        Ok(earlier.filter(|earlier| self.is_same_declaration(*earlier, id)).unwrap_or(id))
    }

    fn await_type(&mut self, word: &Word, arity: usize) -> TypeId {
        let id = self.store.declare(word.name.clone(), arity, TypeForm::Awaited, self.in_runtime);
        self.type_scope.awaited.push((id, word.clone()));
        id
    }

    fn type_form(&mut self, form: &AstTypeForm, variables: &mut Variables) -> Outcome<TypeForm> {
        Ok(match form {
            AstTypeForm::Alias(text) => TypeForm::Alias(self.convert(text, variables)?),
            AstTypeForm::Record(fields) => {
                check_distinct("field", fields.iter().map(|(word, _)| word))?;
                let converted =
                    fields.iter().map(|(word, text)| Ok((word.name.clone(), self.convert(text, variables)?)));
                TypeForm::Record(converted.collect::<Outcome<_>>()?)
            }
            AstTypeForm::Variant(constructors) => {
                check_distinct("constructor", constructors.iter().map(|(word, _)| word))?;
                let converted = constructors.iter().map(|(word, payload)| {
                    Ok((
                        word.name.clone(),
                        payload.as_ref().map(|text| self.convert(text, variables)).transpose()?,
                    ))
                });
                TypeForm::Variant(converted.collect::<Outcome<_>>()?)
            }
        })
    }

    /// Whether `later` only repeats `earlier`, so that the two are one type.
    fn is_same_declaration(&mut self, earlier: TypeId, later: TypeId) -> bool {
        let (old, new) = (&self.store.declarations[earlier], &self.store.declarations[later]);
        let mut renaming: HashMap<Ty, Ty> =
            new.parameters.iter().copied().zip(old.parameters.clone()).collect();
        let mut same =
            |old: &Ty, new: &Ty| is_same_type(&self.store, (earlier, later), &mut renaming, *old, *new);
        old.parameters.len() == new.parameters.len()
            && match (&old.form, &new.form) {
                (TypeForm::Record(old), TypeForm::Record(new)) => {
                    old.len() == new.len()
                        && old.iter().zip(new).all(|(old, new)| old.0 == new.0 && same(&old.1, &new.1))
                }
                (TypeForm::Variant(old), TypeForm::Variant(new)) => {
                    old.len() == new.len()
                        && old.iter().zip(new).all(|(old, new)| match (&old.1, &new.1) {
                            (Some(old_payload), Some(new_payload)) => {
                                old.0 == new.0 && same(old_payload, new_payload)
                            }
                            _ => old == new,
                        })
                }
                _ => false,
            }
    }

    /// Each annotation has its own type variables, and they are not rigid.
    pub fn annotation(&mut self, text: &AstType) -> Outcome<Ty> {
        self.convert(text, &mut Variables { known: HashMap::new(), in_declaration: false })
    }

    fn convert(&mut self, text: &AstType, variables: &mut Variables) -> Outcome<Ty> {
        let (id, parts) = match text {
            AstType::Variable(word) => return self.convert_variable(word, variables),
            AstType::Named(word, arguments) => {
                return self.convert_named(word, arguments, variables);
            }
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
            return Err(refuse(
                Code::Name,
                word.span,
                format!("`'{}` is not a parameter of this type", word.name),
            ));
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

/// Whether `new` is `old`, but for the second of `ids` in the place of the first. `matched` starts
/// with the two declarations' parameters, and keeps shared parts from being compared twice.
fn is_same_type(
    store: &TypeStore,
    ids: (TypeId, TypeId),
    matched: &mut HashMap<Ty, Ty>,
    old: Ty,
    new: Ty,
) -> bool {
    let same = matched.get(&new) == Some(&old)
        || match (store.shape(old), store.shape(new)) {
            (Shape::Applied(old_id, olds), Shape::Applied(new_id, news)) => {
                (old_id == new_id || (old_id, new_id) == ids)
                    && olds.len() == news.len()
                    && olds.iter().zip(&*news).all(|(old, new)| is_same_type(store, ids, matched, *old, *new))
            }
            _ => false,
        };
    if same {
        matched.insert(new, old);
    }
    same
}

pub fn check_distinct<'a>(what: &str, words: impl IntoIterator<Item = &'a Word>) -> Outcome<()> {
    let mut seen = HashSet::new();
    match words.into_iter().find(|word| !seen.insert(&word.name)) {
        Some(word) => Err(refuse(Code::Name, word.span, format!("the {what} `{}` appears twice", word.name))),
        None => Ok(()),
    }
}

fn unknown_type(word: &Word) -> Box<Report> {
    if is_full_mere_type(&word.name) {
        return not_core(word.span, &format!("the type `{}`", word.name));
    }
    refuse(Code::Name, word.span, format!("unknown type `{}`", word.name))
}

fn wrong_arity(word: &Word, wanted: usize, given: usize) -> Box<Report> {
    let plural = if wanted == 1 { "" } else { "s" };
    refuse(
        Code::Type,
        word.span,
        format!("the type `{}` takes {wanted} argument{plural}, not {given}", word.name),
    )
}
