//! Unification, generalisation and instantiation: types in, solved or new types out.
//!
//! Types share their parts, so one that doubles at each step is small in the store and huge when
//! walked. Every walk therefore counts its steps, and gives up past the limit on a type's size.

use std::collections::HashMap;

use super::store::{GENERIC, Shape, Ty, TypeStore};
use crate::stage0::support::diagnostic::{Code, Report, refuse};
use crate::stage0::support::limits;
use crate::stage0::support::source::Span;

pub struct TooLarge;

pub enum Clash {
    Mismatch,
    Infinite,
    TooLarge,
}

impl From<TooLarge> for Clash {
    fn from(_: TooLarge) -> Clash {
        Clash::TooLarge
    }
}

impl TooLarge {
    pub fn at(self, span: Span) -> Box<Report> {
        refuse(Code::Limit, span, format!("a type here has more than {} parts", limits::TYPE_SIZE))
    }
}

/// What each generalised variable stands for.
pub type Instantiation = HashMap<Ty, Ty>;

/// Counts one more part of a type.
pub fn step(steps: &mut usize) -> Result<(), TooLarge> {
    *steps += 1;
    if *steps > limits::TYPE_SIZE { Err(TooLarge) } else { Ok(()) }
}

impl TypeStore {
    pub fn unify(&mut self, left: Ty, right: Ty) -> Result<(), Clash> {
        self.unify_counting(left, right, &mut 0)
    }

    fn unify_counting(&mut self, left: Ty, right: Ty, steps: &mut usize) -> Result<(), Clash> {
        step(steps)?;
        match (self.compress(left), self.compress(right)) {
            ((left, _), (right, _)) if left == right => Ok(()),
            ((solution, _), (variable, Shape::Variable { level, observed }))
            | ((variable, Shape::Variable { level, observed }), (solution, _)) => {
                let mut occurs = false;
                self.each_variable(solution, &mut 0, &mut |inner, inner_level, inner_observed| {
                    occurs |= inner == variable;
                    (inner_level.min(level), inner_observed || observed)
                })?;
                if occurs {
                    return Err(Clash::Infinite);
                }
                self.solve(variable, solution);
                Ok(())
            }
            ((_, Shape::Applied(left, lefts)), (_, Shape::Applied(right, rights))) => {
                if left != right || lefts.len() != rights.len() {
                    return Err(Clash::Mismatch);
                }
                let mut pairs = lefts.iter().zip(&*rights);
                pairs.try_for_each(|(left, right)| self.unify_counting(*left, *right, steps))
            }
        }
    }

    /// Gives each unsolved variable in `ty` the level and the observed mark that `change` picks.
    fn each_variable(
        &mut self,
        ty: Ty,
        steps: &mut usize,
        change: &mut impl FnMut(Ty, u32, bool) -> (u32, bool),
    ) -> Result<(), TooLarge> {
        step(steps)?;
        match self.compress(ty) {
            (variable, Shape::Variable { level, observed }) => {
                let (level, observed) = change(variable, level, observed);
                self.update(variable, level, observed);
                Ok(())
            }
            (_, Shape::Applied(_, parts)) => {
                parts.iter().try_for_each(|part| self.each_variable(*part, steps, change))
            }
        }
    }

    /// Counts the parts of `ty`, and changes nothing.
    pub fn measure(&mut self, ty: Ty) -> Result<(), TooLarge> {
        self.each_variable(ty, &mut 0, &mut |_, level, observed| (level, observed))
    }

    /// Notes that a structural operation follows `ty`.
    pub fn observe(&mut self, ty: Ty) -> Result<(), TooLarge> {
        self.each_variable(ty, &mut 0, &mut |_, level, _| (level, true))
    }

    /// Generalises the variables that are deeper than `outer_level`.
    pub fn generalise(&mut self, ty: Ty, outer_level: u32) -> Result<Scheme, TooLarge> {
        let mut scheme = Scheme::exactly(ty);
        self.each_variable(ty, &mut 0, &mut |variable, level, observed| {
            if level <= outer_level {
                return (level, observed);
            }
            scheme.is_polymorphic = true;
            if observed && !scheme.quantified.contains(&variable) {
                scheme.quantified.push(variable);
            }
            (GENERIC, observed)
        })?;
        Ok(scheme)
    }

    /// The same, but an observed variable only moves out to `outer_level`.
    pub fn generalise_unobserved(&mut self, ty: Ty, outer_level: u32) -> Result<(), TooLarge> {
        self.each_variable(ty, &mut 0, &mut |_, level, observed| {
            let is_general = level > outer_level && !observed;
            (if is_general { GENERIC } else { level.min(outer_level) }, observed)
        })
    }

    /// Copies `ty`, with a new variable for each generalised one that `chosen` lacks.
    pub fn instantiate(&mut self, ty: Ty, level: u32, chosen: &mut Instantiation) -> Result<Ty, TooLarge> {
        self.copy(ty, level, chosen, &mut 0)
    }

    fn copy(
        &mut self,
        ty: Ty,
        level: u32,
        chosen: &mut Instantiation,
        steps: &mut usize,
    ) -> Result<Ty, TooLarge> {
        step(steps)?;
        Ok(match self.compress(ty) {
            (variable, Shape::Variable { level: GENERIC, observed }) => {
                *chosen.entry(variable).or_insert_with(|| self.variable(level, observed))
            }
            (original, Shape::Applied(id, parts)) if !parts.is_empty() => {
                let mut copies = Vec::with_capacity(parts.len());
                for part in &*parts {
                    copies.push(self.copy(*part, level, chosen, steps)?);
                }
                if *copies == *parts { original } else { self.apply(id, &copies) }
            }
            (original, _) => original,
        })
    }
}

/// The type of a name.
#[derive(Clone)]
pub struct Scheme {
    pub ty: Ty,
    pub is_polymorphic: bool,
    /// The generalised variables that are observed.
    pub quantified: Vec<Ty>,
}

impl Scheme {
    pub fn exactly(ty: Ty) -> Scheme {
        Scheme { ty, is_polymorphic: false, quantified: Vec::new() }
    }
}
