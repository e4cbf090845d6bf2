//! Inference for `let`, `let rec` and lambdas: their trees in, definitions and members out.
//! Only syntactic values are generalised.

use super::declare::check_distinct;
use super::infer::{Inference, Meaning};
use super::store::Ty;
use super::typed::{Definition, Expr, MOST_PARAMETERS, Member, MemberId, Pattern};
use super::unify::Scheme;
use crate::stage0::support::core::not_core;
use crate::stage0::support::diagnostic::Outcome;
use crate::stage0::support::source::Span;
use crate::stage0::syntax::terms::Constant;
use crate::stage0::syntax::tree::{Ast, AstDefinition, AstNode, AstParameter, AstPattern, Word};

/// In the name section, a function's name has at most this much of its owner's.
const LONGEST_OWNER: usize = 200;

impl Inference {
    /// Leaves the definition's names in scope.
    pub fn definition(&mut self, definition: &AstDefinition, at_top: bool) -> Outcome<Definition> {
        match definition {
            AstDefinition::Recursive(members) => self.recursive_group(members, at_top),
            AstDefinition::Bind(pattern, value) => match pattern.variable() {
                Some(word) if is_lambda(value) => self.named_function(word, value, at_top),
                Some(word) => self.named_value(word, value, at_top),
                None => self.destructuring(pattern, value),
            },
        }
    }

    /// The value is computed once, so a type variable that its code depends on is not generalised.
    fn destructuring(&mut self, pattern: &AstPattern, value: &Ast) -> Outcome<Definition> {
        let may_generalise = is_value(value);
        self.level += u32::from(may_generalise);
        let (typed, ty) = self.expression(value)?;
        let (mut patterns, binders) = self.alternatives(std::slice::from_ref(pattern), ty, may_generalise)?;
        self.level -= u32::from(may_generalise);
        if may_generalise {
            self.store.generalise_unobserved(ty, self.level).map_err(|large| large.at(value.span))?;
        }
        Ok(Definition::Bind(patterns.remove(0), binders, typed))
    }

    fn named_value(&mut self, word: &Word, value: &Ast, at_top: bool) -> Outcome<Definition> {
        let (value, ty) = if is_value(value) {
            self.deeper(|inference| inference.expression(value))?
        } else {
            self.expression(value)?
        };
        let scheme = self.generalise(ty, word.span)?;
        if !scheme.quantified.is_empty() || (at_top && self.in_runtime) {
            let member = self.new_member(&word.name, word.span, self.members.len(), ty);
            self.members[member].body = value;
            self.publish(word, member, scheme, at_top);
            return Ok(Definition::Define(member..member + 1));
        }
        let binder = self.new_binder();
        self.bind_definition(&word.name, Meaning::Variable(binder), scheme, at_top);
        Ok(Definition::Bind(Pattern::Bind(binder, Box::new(Pattern::Any)), binder..binder + 1, value))
    }

    fn named_function(&mut self, word: &Word, value: &Ast, at_top: bool) -> Outcome<Definition> {
        let ty = self.deeper(Self::fresh);
        let member = self.new_member(&word.name, word.span, self.members.len(), ty);
        self.deeper(|inference| inference.named_body(member, value))?;
        let scheme = self.generalise(ty, word.span)?;
        self.publish(word, member, scheme, at_top);
        Ok(Definition::Define(member..member + 1))
    }

    fn recursive_group(&mut self, members: &[(Word, Ast)], at_top: bool) -> Outcome<Definition> {
        check_distinct("function", members.iter().map(|(word, _)| word))?;
        let group = self.members.len()..self.members.len() + members.len();
        for (word, value) in members {
            if !is_lambda(value) {
                return Err(not_core(value.span, "`let rec` of anything but a `fn`"));
            }
            let ty = self.deeper(Self::fresh);
            let member = self.new_member(&word.name, word.span, group.start, ty);
            self.publish(word, member, Scheme::exactly(ty), at_top);
        }
        for (member, (_, value)) in group.clone().zip(members) {
            self.deeper(|inference| inference.named_body(member, value))?;
        }
        for (member, (word, _)) in group.clone().zip(members) {
            let scheme = self.generalise(self.members[member].ty, word.span)?;
            self.publish(word, member, scheme, at_top);
        }
        Ok(Definition::Define(group))
    }

    fn publish(&mut self, word: &Word, member: MemberId, scheme: Scheme, at_top: bool) {
        self.members[member].quantified.clone_from(&scheme.quantified);
        self.bind_definition(&word.name, Meaning::Member(member), scheme, at_top);
    }

    /// A member that has no body yet.
    fn new_member(&mut self, name: &str, span: Span, group: MemberId, ty: Ty) -> MemberId {
        let owner = &self.owner[..self.owner.len().min(LONGEST_OWNER)];
        let name = if owner.is_empty() { name.to_owned() } else { format!("{owner}.{name}") };
        let body = Expr::Literal(Constant::Unit);
        self.members.push(Member { name, span, group, ty, quantified: Vec::new(), parameters: 0..0, body });
        self.members.len() - 1
    }

    /// Fills in a member whose name is the owner of the functions inside it. A loop owns none.
    fn named_body(&mut self, member: MemberId, value: &Ast) -> Outcome<()> {
        let Member { name, ty, span, .. } = &self.members[member];
        let (expected, span) = (*ty, *span);
        let owner = if name.ends_with('>') { self.owner.clone() } else { name.clone() };
        let outer = std::mem::replace(&mut self.owner, owner);
        let found = self.function_body(member, value)?;
        self.owner = outer;
        self.unmeasured.push((found, value.span));
        self.expect(expected, found, span)
    }

    pub fn lambda(&mut self, value: &Ast) -> Outcome<(Expr, Ty)> {
        let (parameters, body) = directly_nested(value);
        self.anonymous(&parameters, body, value.span)
    }

    fn anonymous(&mut self, parameters: &[&AstParameter], body: &Ast, span: Span) -> Outcome<(Expr, Ty)> {
        let unknown = self.fresh();
        let member = self.new_member("<fn>", span, self.members.len(), unknown);
        Ok((Expr::Lambda(member), self.parameters_and_body(member, parameters, body)?))
    }

    fn function_body(&mut self, member: MemberId, value: &Ast) -> Outcome<Ty> {
        let AstNode::Annotate(inner, annotation) = &*value.node else {
            let (parameters, body) = directly_nested(value);
            return self.parameters_and_body(member, &parameters, body);
        };
        let (found, expected) = (self.function_body(member, inner)?, self.annotation(annotation)?);
        self.expect(expected, found, inner.span)?;
        Ok(found)
    }

    fn parameters_and_body(
        &mut self,
        member: MemberId,
        parameters: &[&AstParameter],
        body: &Ast,
    ) -> Outcome<Ty> {
        let (own, later) = parameters.split_at(parameters.len().min(MOST_PARAMETERS));
        self.members[member].parameters = self.binder_count..self.binder_count + own.len();
        self.scoped(|inference| {
            let types =
                own.iter().map(|parameter| inference.parameter(parameter)).collect::<Outcome<Vec<_>>>()?;
            let (typed, result) = match later {
                [] => inference.expression(body)?,
                [next, ..] => inference.anonymous(later, body, next.word.span)?,
            };
            inference.members[member].body = typed;
            Ok(inference.store.function(&types, result))
        })
    }

    fn parameter(&mut self, parameter: &AstParameter) -> Outcome<Ty> {
        let ty = match &parameter.annotation {
            Some(annotation) => self.annotation(annotation)?,
            None => self.fresh(),
        };
        let binder = self.new_binder();
        self.bind(&parameter.word.name, Meaning::Variable(binder), Scheme::exactly(ty));
        Ok(ty)
    }
}

/// `fn a -> fn b -> body` is one function.
fn directly_nested(mut tree: &Ast) -> (Vec<&AstParameter>, &Ast) {
    let mut all = Vec::new();
    while let AstNode::Lambda(parameters, body) = &*tree.node {
        all.extend(parameters);
        tree = body;
    }
    (all, tree)
}

fn is_lambda(tree: &Ast) -> bool {
    match &*tree.node {
        AstNode::Annotate(inner, _) => is_lambda(inner),
        node => matches!(node, AstNode::Lambda(..)),
    }
}

fn is_value(tree: &Ast) -> bool {
    match &*tree.node {
        AstNode::Literal(_) | AstNode::Name(_) | AstNode::Lambda(..) => true,
        AstNode::Annotate(inner, _) => is_value(inner),
        AstNode::Variant(_, payload) => payload.iter().all(is_value),
        AstNode::Tuple(items) => items.iter().all(is_value),
        AstNode::List(items, rest) => items.iter().all(is_value) && is_value(rest),
        AstNode::Record(_, fields) => fields.iter().all(|(_, value)| is_value(value)),
        _ => false,
    }
}
