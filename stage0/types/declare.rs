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
use crate::stage0::support::limits;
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

/// The type declarations of the runtime or of a program, in order.
#[derive(Default)]
struct Agenda<'a> {
    entries: Vec<Entry<'a>>,
    /// The positions of those with each name that are not yet passed.
    by_name: HashMap<Name, VecDeque<usize>>,
    /// How many aliases are being read, each for the one before.
    open_aliases: usize,
}

struct Entry<'a> {
    module: Option<Name>,
    declaration: &'a AstTypeDeclaration,
    is_started: bool,
    id: Option<TypeId>,
}

impl<'a> Agenda<'a> {
    fn gather(&mut self, module: Option<&Name>, items: &'a [AstItem]) {
        for item in items {
            match item {
                AstItem::Type(declaration) => {
                    for name in spellings(module, &declaration.word.name) {
                        self.by_name.entry(name).or_default().push_back(self.entries.len());
                    }
                    self.entries.push(Entry {
                        module: module.cloned(),
                        declaration,
                        is_started: false,
                        id: None,
                    });
                }
                AstItem::Module(name, items) => self.gather(Some(name), items),
                AstItem::Definition(_) | AstItem::Intrinsic(..) => {}
            }
        }
    }
}

/// A type or constructor of a module is known both with and without the module's name.
fn spellings(module: Option<&Name>, name: &Name) -> Vec<Name> {
    module.map(|module| qualify(module, name)).into_iter().chain([name.clone()]).collect()
}

impl Inference {
    pub fn declare_types(&mut self, items: &[AstItem]) -> Outcome<()> {
        let mut first_meanings = self.type_scope.types.clone();
        let mut agenda = Agenda::default();
        agenda.gather(None, items);
        for position in 0..agenda.entries.len() {
            let id = self.declare_entry(&mut agenda, position)?;
            self.type_scope.unrevealed.push_back(id);
            let Entry { module, declaration, .. } = &agenda.entries[position];
            for name in spellings(module.as_ref(), &declaration.word.name) {
                agenda.by_name.get_mut(&name).and_then(VecDeque::pop_front);
                first_meanings.entry(name.clone()).or_insert(id);
                self.type_scope.types.insert(name, id);
            }
        }
        self.type_scope.types = first_meanings;
        for (id, word) in std::mem::take(&mut self.type_scope.awaited) {
            if matches!(self.store.declarations[id].form, TypeForm::Awaited) {
                return Err(unknown_type(&word));
            }
        }
        Ok(())
    }

    /// Puts a declaration in the store, after any later ones that it cannot wait for.
    fn declare_entry(&mut self, agenda: &mut Agenda, position: usize) -> Outcome<TypeId> {
        let entry = &mut agenda.entries[position];
        if let Some(id) = entry.id {
            return Ok(id);
        }
        entry.is_started = true;
        let (module, declaration) = (entry.module.clone(), entry.declaration);
        let outer = agenda.open_aliases;
        agenda.open_aliases += usize::from(matches!(declaration.form, AstTypeForm::Alias(_)));
        if agenda.open_aliases > limits::EARLY_ALIASES {
            let most = limits::EARLY_ALIASES;
            let message = format!("more than {most} aliases in a row are named before they are declared");
            return Err(refuse(Code::Limit, declaration.word.span, message));
        }
        let mut named = Vec::new();
        declaration.form.parts().iter().for_each(|part| part.each_name(&mut |word| named.push(word)));
        for word in named {
            let later = agenda.by_name.get(&word.name).and_then(VecDeque::front).copied();
            if let Some(later) = later.filter(|later| self.is_needed_early(word, &agenda.entries[*later])) {
                let id = self.declare_entry(agenda, later)?;
                self.type_scope.types.insert(word.name.clone(), id);
            }
        }
        let id = self.declare_type(module.as_ref(), declaration)?;
        (agenda.entries[position].id, agenda.open_aliases) = (Some(id), outer);
        Ok(id)
    }

    /// A record or a variant can be awaited, but an alias is spelt out where it is named. And within
    /// one file of a program, a declaration that names a later type means that one, not the runtime's.
    fn is_needed_early(&self, word: &Word, later: &Entry) -> bool {
        let is_near = !self.in_runtime && word.span.file == later.declaration.word.span.file;
        !later.is_started
            && match self.type_scope.types.get(&word.name) {
                None => matches!(later.declaration.form, AstTypeForm::Alias(_)),
                Some(id) => is_near && self.store.declarations[*id].in_runtime,
            }
    }

    /// Brings the next declaration's names into scope.
    pub fn reveal_type(&mut self, declaration: &AstTypeDeclaration) {
        let of = self.type_scope.unrevealed.pop_front().expect("every declaration is in the store");
        for name in spellings(self.module.as_ref(), &declaration.word.name) {
            self.type_scope.types.insert(name, of);
        }
        for (position, (constructor, _)) in self.store.declarations[of].constructors().iter().enumerate() {
            for name in spellings(self.module.as_ref(), constructor) {
                self.type_scope.constructors.insert(name, Constructor { of, position });
            }
        }
    }

    fn declare_type(&mut self, module: Option<&Name>, declaration: &AstTypeDeclaration) -> Outcome<TypeId> {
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
        let form = self.type_form(word, form, &mut Variables { known, in_declaration: true })?;
        let full_name = spellings(module, &word.name).remove(0);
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
            let message = format!("the alias `{}` is defined in terms of itself", word.name);
            return Err(refuse(Code::Name, word.span, message));
        }
        Ok(())
    }

    pub fn await_type(&mut self, word: &Word, arity: usize) -> TypeId {
        let id = self.store.declare(word.name.clone(), arity, TypeForm::Awaited, self.in_runtime);
        self.type_scope.awaited.push((id, word.clone()));
        id
    }

    fn type_form(&mut self, word: &Word, form: &AstTypeForm, variables: &mut Variables) -> Outcome<TypeForm> {
        let mut convert = |text| -> Outcome<Ty> {
            let ty = self.convert(text, variables)?;
            self.store.measure(ty).map(|()| ty).map_err(|large| large.at(word.span))
        };
        Ok(match form {
            AstTypeForm::Alias(text) => TypeForm::Alias(convert(text)?),
            AstTypeForm::Record(fields) => {
                check_distinct("field", fields.iter().map(|(word, _)| word))?;
                let converted = fields.iter().map(|(word, text)| Ok((word.name.clone(), convert(text)?)));
                TypeForm::Record(converted.collect::<Outcome<_>>()?)
            }
            AstTypeForm::Variant(constructors) => {
                check_distinct("constructor", constructors.iter().map(|(word, _)| word))?;
                let converted = constructors.iter().map(|(word, payload)| {
                    let payload = payload.as_ref().map(&mut convert);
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
        // Those of two modules are shown differently, but the runtime's may be repeated in any.
        let has_same_name = old.name == new.name || old.in_runtime && !old.is_container();
        has_same_name && has_same_parts && old.parameters.len() == new.parameters.len()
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
