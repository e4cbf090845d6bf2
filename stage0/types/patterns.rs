//! Inference for patterns: their trees and the type matched in, typed patterns out.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::expressions::type_of_constant;
use super::infer::{Inference, Meaning};
use super::store::{TUPLE, Ty};
use super::typed::{Binder, Pattern};
use super::unify::Scheme;
use crate::stage0::support::diagnostic::{Code, Outcome, refuse};
use crate::stage0::syntax::terms::Name;
use crate::stage0::syntax::tree::{AstPattern, AstPatternForm, Word};

/// The variables of an arm.
#[derive(Default)]
struct Bound {
    all: BTreeMap<Name, (Binder, Ty)>,
    /// Those that the alternative in hand has bound.
    here: BTreeSet<Name>,
    /// Whether an earlier alternative has fixed them.
    is_settled: bool,
}

impl Inference {
    /// The alternatives of one arm, and the variables that each of them binds, which stay in scope.
    pub fn alternatives(
        &mut self,
        patterns: &[AstPattern],
        ty: Ty,
        may_generalise: bool,
    ) -> Outcome<(Vec<Pattern>, Range<Binder>)> {
        let first = self.binder_count;
        let mut bound = Bound::default();
        let mut typed = Vec::with_capacity(patterns.len());
        for pattern in patterns {
            let earlier = bound.all.len();
            bound.here.clear();
            typed.push(self.pattern(pattern, ty, &mut bound)?);
            if bound.is_settled && (bound.here.len() != earlier || bound.all.len() != earlier) {
                return Err(refuse(Code::Type, pattern.span, "both sides of `|` must bind the same names"));
            }
            bound.is_settled = true;
        }
        for (name, (binder, ty)) in bound.all {
            let scheme = Scheme { is_polymorphic: may_generalise, ..Scheme::exactly(ty) };
            self.bind(&name, Meaning::Variable(binder), scheme);
        }
        Ok((typed, first..self.binder_count))
    }

    fn pattern(&mut self, pattern: &AstPattern, ty: Ty, bound: &mut Bound) -> Outcome<Pattern> {
        Ok(match &pattern.form {
            AstPatternForm::Any => Pattern::Any,
            AstPatternForm::Bind(word, inner) => {
                let inner = self.pattern(inner, ty, bound)?;
                Pattern::Bind(self.pattern_variable(word, ty, bound)?, Box::new(inner))
            }
            AstPatternForm::Constant(constant) => {
                self.expect(ty, type_of_constant(constant), pattern.span)?;
                Pattern::Constant(constant.clone())
            }
            AstPatternForm::Variant(word, payload) => {
                let (constructor, found, payload_type) = self.constructor(word, payload.is_some())?;
                self.expect(ty, found, pattern.span)?;
                let payload =
                    payload.as_ref().zip(payload_type).map(|(payload, ty)| self.pattern(payload, ty, bound));
                Pattern::Variant(constructor, payload.transpose()?.map(Box::new))
            }
            AstPatternForm::Tuple(items) => {
                let types: Vec<Ty> = items.iter().map(|_| self.fresh()).collect();
                let found = self.store.apply(TUPLE, &types);
                self.expect(ty, found, pattern.span)?;
                let mut fields = Vec::new();
                for (item, item_type) in items.iter().zip(types) {
                    fields.push((fields.len(), self.pattern(item, item_type, bound)?));
                }
                Pattern::Fields(fields)
            }
            AstPatternForm::Record(word, named) => {
                let (id, found) = self.named_record(word)?;
                self.expect(ty, found, pattern.span)?;
                let mut fields = Vec::new();
                for (word, field) in named {
                    let (position, field_type) = self.field(id, found, word)?;
                    fields.push((position, self.pattern(field, field_type, bound)?));
                }
                Pattern::Fields(fields)
            }
        })
    }

    fn pattern_variable(&mut self, word: &Word, ty: Ty, bound: &mut Bound) -> Outcome<Binder> {
        // Where a pattern has a name twice, the later one counts.
        if !bound.here.insert(word.name.clone()) && !bound.is_settled {
            bound.all.remove(&word.name);
        }
        let (binder, expected) =
            *bound.all.entry(word.name.clone()).or_insert_with(|| (self.new_binder(), ty));
        self.expect(expected, ty, word.span)?;
        Ok(binder)
    }
}
