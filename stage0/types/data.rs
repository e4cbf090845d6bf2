//! Inference for constructors, lists and records: a tree in, a typed tree and its type out.

use super::declare::check_distinct;
use super::expressions::Typed;
use super::infer::Inference;
use super::store::{Shape, TUPLE, Ty, TypeForm, TypeId};
use super::typed::{Constructor, Expr, Field};
use crate::stage0::support::core::type_beyond_core;
use crate::stage0::support::diagnostic::{Code, Outcome, refuse};
use crate::stage0::support::source::Span;
use crate::stage0::syntax::tree::{Ast, Word};

impl Inference {
    /// The type `id`, applied to new variables.
    fn fresh_instance(&mut self, id: TypeId) -> Ty {
        let arguments: Vec<Ty> =
            (0..self.store.declarations[id].parameters.len()).map(|_| self.fresh()).collect();
        self.store.apply(id, &arguments)
    }

    /// The type that a field or payload, declared as `part`, has in a value of the type `whole`.
    fn part_type(&mut self, whole: Ty, part: Ty, span: Span) -> Outcome<Ty> {
        match self.store.shape(whole) {
            Shape::Applied(id, arguments) if !arguments.is_empty() => {
                let parameters = self.store.declarations[id].parameters.iter().copied();
                let mut chosen = parameters.zip(arguments.iter().copied()).collect();
                self.store.instantiate(part, self.level, &mut chosen).map_err(|large| large.at(span))
            }
            _ => Ok(part),
        }
    }

    /// A constructor, the type that it makes, and the type of its payload if it `has_payload`.
    pub fn constructor(&mut self, word: &Word, has_payload: bool) -> Outcome<(Constructor, Ty, Option<Ty>)> {
        let Word { name, span } = word;
        let Some(&constructor) = self.type_scope.constructors.get(name) else {
            let unknown = || refuse(Code::Name, *span, format!("unknown constructor `{name}`"));
            return Err(type_beyond_core(name, *span).unwrap_or_else(unknown));
        };
        let ty = self.fresh_instance(constructor.of);
        match (constructor.payload(&self.store), has_payload) {
            (Some(payload), true) => Ok((constructor, ty, Some(self.part_type(ty, payload, *span)?))),
            (None, false) => Ok((constructor, ty, None)),
            (None, true) => {
                Err(refuse(Code::Type, *span, format!("the constructor `{name}` takes no payload")))
            }
            (Some(_), false) => {
                Err(refuse(Code::Type, *span, format!("the constructor `{name}` needs a payload"))
                    .hint("a payload that starts with `[`, `{` or `-` goes in parentheses"))
            }
        }
    }

    pub fn variant(&mut self, word: &Word, payload: Option<&Ast>) -> Typed {
        let (constructor, ty, expected) = self.constructor(word, payload.is_some())?;
        let payload =
            payload.zip(expected).map(|(tree, expected)| self.checked(tree, expected)).transpose()?;
        Ok((Expr::Variant(constructor, payload.map(Box::new)), ty))
    }

    pub fn list(&mut self, items: &[Ast], rest: &Ast, span: Span) -> Typed {
        let word = Word { name: "Cons".into(), span };
        let (cons, ty, _) = self.constructor(&word, true)?;
        let (head, tail) = match cons.payload(&self.store).map(|payload| self.store.shape(payload)) {
            Some(Shape::Applied(TUPLE, parts)) if parts.len() == 2 => (parts[0], parts[1]),
            _ => return Err(refuse(Code::Type, span, "list syntax needs a `Cons` whose payload is a pair")),
        };
        let mut typed = Vec::with_capacity(items.len());
        let mut expected = ty;
        for item in items {
            let cell = self.fresh_instance(cons.of);
            self.expect(expected, cell, item.span)?;
            let item_type = self.part_type(cell, head, span)?;
            typed.push(self.checked(item, item_type)?);
            expected = self.part_type(cell, tail, span)?;
        }
        Ok((Expr::List(cons, typed, Box::new(self.checked(rest, expected)?)), ty))
    }

    /// The record type that `word` names, applied to new variables.
    pub fn named_record(&mut self, word: &Word) -> Outcome<(TypeId, Ty)> {
        match self.type_scope.types.get(&word.name) {
            Some(&id) if self.is_record(id) => Ok((id, self.fresh_instance(id))),
            _ => Err(refuse(Code::Name, word.span, format!("unknown record `{}`", word.name))),
        }
    }

    fn is_record(&self, id: TypeId) -> bool {
        matches!(self.store.declarations[id].form, TypeForm::Record(_))
    }

    /// The record that `ty` must already be known to be.
    fn known_record(&mut self, ty: Ty, span: Span) -> Outcome<TypeId> {
        match self.store.compress(ty).1 {
            Shape::Applied(id, _) if self.is_record(id) => Ok(id),
            Shape::Applied(..) => {
                Err(refuse(Code::Type, span, format!("expected a record, found `{}`", self.describe(ty))))
            }
            Shape::Variable { .. } => {
                let hint = "annotate it, as in `fn (p: Point) -> p.x`: \
                            Core Mere does not infer a record from a field";
                Err(refuse(Code::Type, span, "the type of this record is not known here").hint(hint))
            }
        }
    }

    /// A field's position, and its type in a record of the type `ty`.
    pub fn field(&mut self, id: TypeId, ty: Ty, word: &Word) -> Outcome<(usize, Ty)> {
        let record = &self.store.declarations[id];
        let is_hidden = record.in_runtime && !self.in_runtime && word.name.starts_with('_');
        let Some(&position) = record.field_positions.get(&word.name).filter(|_| !is_hidden) else {
            let message = format!("`{}` has no field `{}`", record.name, word.name);
            return Err(refuse(Code::Name, word.span, message));
        };
        Ok((position, self.part_type(ty, record.fields()[position].1, word.span)?))
    }

    fn field_values(&mut self, id: TypeId, ty: Ty, fields: &[(Word, Ast)]) -> Outcome<Vec<(usize, Expr)>> {
        check_distinct("field", fields.iter().map(|(word, _)| word))?;
        let typed = fields.iter().map(|(word, value)| {
            let (position, expected) = self.field(id, ty, word)?;
            Ok((position, self.checked(value, expected)?))
        });
        typed.collect()
    }

    pub fn record(&mut self, word: &Word, fields: &[(Word, Ast)]) -> Typed {
        let (id, ty) = self.named_record(word)?;
        let typed = self.field_values(id, ty, fields)?;
        let declared = self.store.declarations[id].fields();
        let mut is_given = vec![false; declared.len()];
        typed.iter().for_each(|(position, _)| is_given[*position] = true);
        if let Some(missing) = is_given.iter().position(|given| !given) {
            let message = format!("this `{}` lacks the field `{}`", word.name, declared[missing].0);
            return Err(refuse(Code::Type, word.span, message));
        }
        Ok((Expr::Record(id, None, typed), ty))
    }

    pub fn update(&mut self, base: &Ast, fields: &[(Word, Ast)]) -> Typed {
        let (record, ty) = self.expression(base)?;
        let id = self.known_record(ty, base.span)?;
        Ok((Expr::Record(id, Some(Box::new(record)), self.field_values(id, ty, fields)?), ty))
    }

    pub fn projection(&mut self, base: &Ast, word: &Word) -> Typed {
        let (record, ty) = self.expression(base)?;
        let id = self.known_record(ty, base.span)?;
        let (position, field_type) = self.field(id, ty, word)?;
        Ok((Expr::Project(Box::new(record), Field { of: id, position }), field_type))
    }
}
