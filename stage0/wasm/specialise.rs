//! Specialisation: a use of a member in, the instance to call out.
//!
//! All values have one size, so a polymorphic function is copied only for the type variables that
//! `show`, `==`, `<` or a hash follows. A variable that nothing decides stands for `unit`.

use std::collections::HashMap;
use std::rc::Rc;

use super::{Generator, Target};
use crate::stage0::support::diagnostic::{Code, Outcome, refuse};
use crate::stage0::support::limits;
use crate::stage0::types::store::{BOOL, INT, Shape, Ty, TypeId, TypeStore, UNIT};
use crate::stage0::types::typed::MemberId;
use crate::stage0::types::unify::{TooLarge, step};

/// A type without variables. Equal types are the same `Ground`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ground(usize);

/// The types chosen for the quantified variables of some nested members, outermost first.
pub type Substitution = Vec<(Ty, Ground)>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Instance {
    pub member: MemberId,
    pub substitution: Substitution,
}

struct GroundType {
    head: TypeId,
    arguments: Rc<[Ground]>,
    size: usize,
}

pub struct Grounds {
    types: Vec<GroundType>,
    known: HashMap<(TypeId, Rc<[Ground]>), Ground>,
    /// For each declaration, whether its values are equal and ordered as their bits are.
    is_scalar: Vec<bool>,
}

impl Grounds {
    const UNIT: Ground = Ground(0);

    pub fn new(store: &TypeStore) -> Grounds {
        let is_scalar = store.declarations.iter().enumerate().map(|(id, declaration)| {
            let constructors = declaration.constructors();
            let is_enumeration =
                !constructors.is_empty() && constructors.iter().all(|(_, payload)| payload.is_none());
            is_enumeration || matches!(id, INT | BOOL | UNIT)
        });
        let mut grounds =
            Grounds { types: Vec::new(), known: HashMap::new(), is_scalar: is_scalar.collect() };
        grounds.intern(UNIT, Rc::new([]));
        grounds
    }

    pub fn head(&self, ground: Ground) -> TypeId {
        self.types[ground.0].head
    }

    pub fn arguments(&self, ground: Ground) -> Rc<[Ground]> {
        self.types[ground.0].arguments.clone()
    }

    pub fn is_scalar(&self, ground: Ground) -> bool {
        self.is_scalar[self.head(ground)]
    }

    fn intern(&mut self, head: TypeId, arguments: Rc<[Ground]>) -> Ground {
        *self.known.entry((head, arguments.clone())).or_insert_with(|| {
            let size = 1 + arguments.iter().map(|argument| self.types[argument.0].size).sum::<usize>();
            self.types.push(GroundType { head, arguments, size });
            Ground(self.types.len() - 1)
        })
    }

    fn of(
        &mut self,
        store: &TypeStore,
        ty: Ty,
        chosen: &[(Ty, Ground)],
        steps: &mut usize,
    ) -> Result<Ground, TooLarge> {
        step(steps)?;
        let ground = match store.resolve(ty) {
            (variable, Shape::Variable { .. }) => look_up(chosen, variable),
            (_, Shape::Applied(head, parts)) => {
                let arguments = parts.iter().map(|part| self.of(store, *part, chosen, steps));
                let arguments = arguments.collect::<Result<_, _>>()?;
                self.intern(head, arguments)
            }
        };
        if self.types[ground.0].size > limits::TYPE_SIZE { Err(TooLarge) } else { Ok(ground) }
    }

    /// Adds to `chosen` what each variable of `ty` must be for `ty` to be `ground`.
    fn line_up(&self, store: &TypeStore, ty: Ty, ground: Ground, chosen: &mut Substitution) {
        match store.resolve(ty) {
            (variable, Shape::Variable { .. }) => chosen.push((variable, ground)),
            (_, Shape::Applied(_, parts)) => {
                for (part, argument) in parts.iter().zip(&*self.arguments(ground)) {
                    self.line_up(store, *part, *argument, chosen);
                }
            }
        }
    }
}

fn look_up(chosen: &[(Ty, Ground)], variable: Ty) -> Ground {
    chosen.iter().find(|(known, _)| *known == variable).map_or(Grounds::UNIT, |(_, ground)| *ground)
}

impl Generator<'_> {
    /// What `ty` is in the function in hand.
    pub fn ground(&mut self, ty: Ty) -> Outcome<Ground> {
        self.grounds
            .of(&self.program.types, ty, &self.substitution, &mut 0)
            .map_err(|large| large.at(self.span()))
    }

    /// The type that a field or payload, declared as `part`, has in a value of the type `whole`.
    pub fn part_ground(&mut self, whole: Ground, part: Ty) -> Outcome<Ground> {
        let types = &self.program.types;
        let parameters = types.declarations[self.grounds.head(whole)].parameters.iter().copied();
        let chosen: Substitution = parameters.zip(self.grounds.arguments(whole).iter().copied()).collect();
        self.grounds.of(types, part, &chosen, &mut 0).map_err(|large| large.at(self.span()))
    }

    /// The instance that `Expr::Use(member, types)` means in the function in hand.
    pub fn instance(&mut self, member: MemberId, types: &[Ty]) -> Outcome<Instance> {
        let quantified = &self.program.members[member].quantified;
        let types = if types.is_empty() { quantified } else { types };
        let mut substitution = self.substitution[..self.closures.group(member).outer_quantified].to_vec();
        for (variable, ty) in quantified.iter().zip(types) {
            substitution.push((*variable, self.ground(*ty)?));
        }
        Ok(Instance { member, substitution })
    }

    /// The runtime's function `name`, whose last parameter has the type `subject` if that matters.
    pub fn hook(&mut self, name: &str, arity: usize, subject: Option<Ground>) -> Outcome<u32> {
        let program = self.program;
        let found =
            program.library.get(name).filter(|member| program.members[**member].parameters.len() == arity);
        let Some(&member) = found else {
            let message = format!("the runtime has no function `{name}` of arity {arity}");
            return Err(refuse(Code::Name, self.span(), message));
        };
        let mut chosen = Substitution::new();
        if let Some(ground) = subject {
            let (parameters, _) = program.types.signature(program.members[member].ty);
            self.grounds.line_up(&program.types, parameters[arity - 1], ground, &mut chosen);
        }
        let quantified = program.members[member].quantified.iter();
        let substitution = quantified.map(|variable| (*variable, look_up(&chosen, *variable))).collect();
        Ok(self.function(Target::Member(Instance { member, substitution })))
    }
}
