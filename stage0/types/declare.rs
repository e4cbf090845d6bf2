//! Type declarations: their trees in, entries in the store out.
//!
//! A type may name a later one, so all declarations enter the store before any value is checked.
//! Their names then come into scope in order, and shadow like any others.

use std::collections::{HashMap, HashSet, VecDeque};

use super::annotations::{Variables, unknown_type, wrong_arity};
use super::infer::Inference;
use super::store::{INT, Shape, Ty, TypeForm, TypeId, TypeStore};
use super::typed::Constructor;
use crate::stage0::support::diagnostic::{Code, Outcome, refuse};
use crate::stage0::syntax::terms::{Name, qualify};
use crate::stage0::syntax::tree::{AstItem, AstTypeDeclaration, AstTypeForm, Word};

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
        let qualified = self.module.iter().map(|module| qualify(module, name));
        qualified.chain([name.clone()]).collect()
    }

    fn declare_type(&mut self, declaration: &AstTypeDeclaration) -> Outcome<TypeId> {
        let AstTypeDeclaration { word, parameters, form } = declaration;
        let earlier = self.type_scope.types.get(&word.name).copied();
        let awaited = earlier.filter(|id| matches!(self.store.declarations[*id].form, TypeForm::Awaited));
        awaited.map_or(Ok(()), |id| self.check_earlier_use(id, declaration))?;
        let id = awaited.unwrap_or_else(|| self.await_type(word, parameters.len()));
        if !matches!(form, AstTypeForm::Alias(_)) {
            self.type_scope.types.insert(word.name.clone(), id);
        }
        check_distinct("type variable", parameters)?;
        let arguments = self.store.declarations[id].parameters.clone();
        let known = parameters.iter().map(|parameter| parameter.name.clone()).zip(arguments).collect();
        let form = self.type_form(form, &mut Variables { known, in_declaration: true })?;
        let full_name = self.spellings(&word.name).remove(0);
        let declared = &mut self.store.declarations[id];
        declared.name = full_name;
        declared.form = form;
        declared.field_positions = declared.fields().iter().map(|(name, _)| name.clone()).zip(0..).collect();
        Ok(earlier.filter(|earlier| self.is_same_declaration(*earlier, id)).unwrap_or(id))
    }

    /// The type `id` was named before `declaration`, which must be what that use took it for.
    fn check_earlier_use(&self, id: TypeId, declaration: &AstTypeDeclaration) -> Outcome<()> {
        let AstTypeDeclaration { word, parameters, form } = declaration;
        let given = self.store.declarations[id].parameters.len();
        if given != parameters.len() {
            let first_use = self.type_scope.awaited.iter().find(|(awaited, _)| *awaited == id);
            return Err(wrong_arity(first_use.map_or(word, |(_, word)| word), parameters.len(), given));
        }
        if let AstTypeForm::Alias(_) = form {
            let message = format!("the alias `{}` is used before it is declared", word.name);
            return Err(refuse(Code::Name, word.span, message));
        }
        Ok(())
    }

    pub fn await_type(&mut self, word: &Word, arity: usize) -> TypeId {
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
                    let payload = payload.as_ref().map(|text| self.convert(text, variables));
                    Ok((word.name.clone(), payload.transpose()?))
                });
                TypeForm::Variant(converted.collect::<Outcome<_>>()?)
            }
        })
    }

    /// Whether `later` only repeats `earlier`, so that the two are one type.
    fn is_same_declaration(&self, earlier: TypeId, later: TypeId) -> bool {
        let (old, new) = (&self.store.declarations[earlier], &self.store.declarations[later]);
        let mut matched = new.parameters.iter().copied().zip(old.parameters.clone()).collect();
        let mut same = |old: Option<Ty>, new: Option<Ty>| match (old, new) {
            (Some(old), Some(new)) => is_same_type(&self.store, (earlier, later), &mut matched, old, new),
            _ => old == new,
        };
        let has_same_parts = match (&old.form, &new.form) {
            (TypeForm::Record(old), TypeForm::Record(new)) => {
                all_alike(old, new, |old, new| same(Some(old), Some(new)))
            }
            (TypeForm::Variant(old), TypeForm::Variant(new)) => all_alike(old, new, same),
            _ => false,
        };
        has_same_parts && old.parameters.len() == new.parameters.len()
    }
}

/// Whether two lists of fields, or of constructors, have the same names and the `same` types.
fn all_alike<T: Copy>(old: &[(Name, T)], new: &[(Name, T)], mut same: impl FnMut(T, T) -> bool) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(old, new)| old.0 == new.0 && same(old.1, new.1))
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
