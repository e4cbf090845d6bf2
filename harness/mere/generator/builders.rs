//! Bodies for `//@tail_mod_cons`: a recursive call under constructors, `+` or `*`, with effects
//! and failures before it.

use super::Generator;
use super::site::Site;
use super::types::{Shape, Type};

#[derive(Clone, Copy, PartialEq)]
pub enum Builder {
    List,
    /// The prelude's tree, whose recursive field is not the last.
    Vine,
    Sum,
    Product,
}

impl Builder {
    /// The function that reduces what is built from `item`s to something short, and its result.
    pub fn digest(self, item: &Type) -> (&'static str, Type) {
        match self {
            Builder::List => ("digest_list", Type::built(Shape::Tuple, &[&item.list(), &Type::Int])),
            Builder::Vine => ("digest_vine 0", Type::Int),
            Builder::Sum | Builder::Product => ("id", Type::Int),
        }
    }
}

impl Generator {
    pub(super) fn builder_base(&mut self, builder: Builder, site: &Site) -> String {
        match builder {
            Builder::List => self.expression(&site.own.result.list(), site.depth),
            Builder::Vine => "Bud".to_owned(),
            Builder::Sum | Builder::Product => self.expression(&Type::Int, site.depth),
        }
    }

    /// The first branch always builds, so that the pragma has work; others may be plain tail calls.
    pub(super) fn builder_step(&mut self, builder: Builder, site: &Site) -> String {
        if site.calls_itself() && self.one_in(5) {
            return self.step_with_later_effect(builder, site);
        }
        let mut branches = 0;
        self.in_tail_position(site.depth, &mut |this| {
            branches += 1;
            let call = this.recursive_call(site);
            match this.random.u8(..6) {
                0 | 1 if branches > 1 => call,
                2 => {
                    let inner = this.layer(builder, site, &call, site.depth);
                    this.layer(builder, site, &inner, site.depth)
                }
                3 => {
                    let rest = this.fresh_name("rest");
                    format!("(let {rest} = {call} in {})", this.layer(builder, site, &rest, 0))
                }
                _ => this.layer(builder, site, &call, site.depth),
            }
        })
    }

    /// An effect after the call, which the loop form must replay once for each round.
    fn step_with_later_effect(&mut self, builder: Builder, site: &Site) -> String {
        let (rest, call) = (self.fresh_name("rest"), self.recursive_call(site));
        let built = self.layer(builder, site, &rest, 0);
        format!("(let {rest} = {call} in {{ note 7 (); {built} }})")
    }

    /// One constructor or operator around `hole`. Only what comes before the hole may have effects.
    fn layer(&mut self, builder: Builder, site: &Site, hole: &str, depth: usize) -> String {
        let item = &site.own.result;
        match builder {
            Builder::List => format!("({} :: {hole})", self.expression(item, depth)),
            Builder::Vine if self.one_in(3) => {
                format!("(Twist (Some ({hole}, {})))", self.leaf(item))
            }
            Builder::Vine => {
                format!("(Stem ({}, {hole}, {}))", self.expression(item, depth), self.leaf(&Type::Int))
            }
            Builder::Sum if self.one_in(3) => format!("({hole} + {})", self.leaf(&Type::Int)),
            Builder::Sum => format!("({} + {hole})", self.expression(&Type::Int, depth)),
            // Odd factors, or a long product would always wrap to zero.
            Builder::Product if depth > 0 => {
                format!("((bit_or {} 1) * {hole})", self.expression(&Type::Int, depth))
            }
            Builder::Product => format!("({hole} * 3)"),
        }
    }
}
