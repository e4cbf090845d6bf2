//! What each piece of sugar means: its parts go in, and a plain tree comes out.
//!
//! Sugar uses whichever `Cons`, `Some`, `range`, `list_map` and so on are in scope. The names that
//! it binds cannot be written in a program, so they capture nothing.

use super::terms::{Constant, Operator};
use super::tree::{
    Ast, AstArm, AstDefinition, AstNode, AstParameter, AstPattern, AstPatternForm, AstType, Word,
};
use crate::stage0::support::source::Span;

const ARGUMENT: &str = "<argument>";
const LOOP: &str = "<fn>";

/// `variable <- items, filter, filter` in a comprehension.
pub struct Generator {
    pub variable: Word,
    pub items: Ast,
    pub filters: Vec<Ast>,
}

pub fn word(name: &str, span: Span) -> Word {
    Word { name: name.into(), span }
}

pub fn name(name: &str, span: Span) -> Ast {
    Ast::new(AstNode::Name(name.into()), span)
}

pub fn unit(span: Span) -> Ast {
    Ast::new(AstNode::Literal(Constant::Unit), span)
}

pub fn boolean(value: bool, span: Span) -> Ast {
    Ast::new(AstNode::Literal(Constant::Bool(value)), span)
}

pub fn variant(constructor: &str, payload: Option<Ast>, span: Span) -> Ast {
    Ast::new(AstNode::Variant(word(constructor, span), payload), span)
}

pub fn parameter(word: Word) -> AstParameter {
    AstParameter { word, annotation: None }
}

pub fn unit_parameter(span: Span) -> AstParameter {
    AstParameter { word: word("_", span), annotation: Some(AstType::Tuple(Vec::new())) }
}

fn any_pattern(span: Span) -> AstPattern {
    AstPattern { form: AstPatternForm::Any, span }
}

pub fn variable_pattern(word: Word) -> AstPattern {
    let span = word.span;
    AstPattern { form: AstPatternForm::Bind(word, Box::new(any_pattern(span))), span }
}

pub fn variant_pattern(constructor: &str, payload: Option<AstPattern>, span: Span) -> AstPattern {
    AstPattern { form: AstPatternForm::Variant(word(constructor, span), payload.map(Box::new)), span }
}

pub fn cons_pattern(rest: AstPattern, first: AstPattern) -> AstPattern {
    let span = first.span.join(rest.span);
    let pair = AstPattern { form: AstPatternForm::Tuple(vec![first, rest]), span };
    variant_pattern("Cons", Some(pair), span)
}

fn arm(pattern: AstPattern, body: Ast) -> AstArm {
    AstArm { patterns: vec![pattern], guard: None, body }
}

/// `(f a) b` is `f a b`.
pub fn apply(function: Ast, later: Vec<Ast>) -> AstNode {
    match *function.node {
        AstNode::Apply(callee, mut arguments) => {
            arguments.extend(later);
            AstNode::Apply(callee, arguments)
        }
        _ => AstNode::Apply(function, later),
    }
}

pub fn lets(start: Span, definitions: Vec<AstDefinition>, body: Ast) -> Ast {
    if definitions.is_empty() {
        return body;
    }
    let span = start.join(body.span);
    Ast::new(AstNode::Let(definitions, body), span)
}

/// `value;` in a block is `let _ = value in`.
pub fn statement(value: Ast) -> AstDefinition {
    AstDefinition::Bind(any_pattern(value.span), value)
}

/// `(+ right)` is `fn x -> x + right`.
pub fn section(operator: Operator, right: Ast) -> AstNode {
    let span = right.span;
    let body = Ast::new(AstNode::Binary(operator, name(ARGUMENT, span), right), span);
    AstNode::Lambda(vec![parameter(word(ARGUMENT, span))], body)
}

/// `outer << inner` is `fn x -> outer (inner x)`.
pub fn compose(outer: Ast, inner: Ast, span: Span) -> Ast {
    let first = Ast::new(apply(inner, vec![name(ARGUMENT, span)]), span);
    let second = Ast::new(apply(outer, vec![first]), span);
    Ast::new(AstNode::Lambda(vec![parameter(word(ARGUMENT, span))], second), span)
}

/// `match subject with pattern -> yes | _ -> no`
pub fn if_let(pattern: AstPattern, subject: Ast, yes: Ast, no: Ast) -> AstNode {
    AstNode::Match(subject, vec![arm(pattern, yes), arm(any_pattern(no.span), no)])
}

/// `let pattern = value? in body` is `match value with Some pattern -> body | None -> None`.
pub fn unwrap_option(pattern: AstPattern, value: Ast, body: Ast) -> Ast {
    let span = value.span;
    let present = arm(variant_pattern("Some", Some(pattern), span), body);
    let absent = arm(variant_pattern("None", None, span), variant("None", None, span));
    Ast::new(AstNode::Match(value, vec![present, absent]), span)
}

/// `let pattern = value?! in body` is `match value with Ok pattern -> body | Err e -> Err e`.
pub fn unwrap_result(pattern: AstPattern, value: Ast, body: Ast) -> Ast {
    let span = value.span;
    let success = arm(variant_pattern("Ok", Some(pattern), span), body);
    let caught = variant_pattern("Err", Some(variable_pattern(word(ARGUMENT, span))), span);
    let failure = arm(caught, variant("Err", Some(name(ARGUMENT, span)), span));
    Ast::new(AstNode::Match(value, vec![success, failure]), span)
}

/// `function items (fn variable -> body)`
pub fn over_items(function: &str, items: Ast, variable: Word, body: Ast) -> AstNode {
    let (function, span) = (name(function, variable.span), body.span);
    let visit = Ast::new(AstNode::Lambda(vec![parameter(variable)], body), span);
    AstNode::Apply(function, vec![items, visit])
}

/// Each filter is a `list_filter`, the last generator a `list_map`, and the others `list_flat_map`s.
pub fn comprehension(item: Ast, generators: Vec<Generator>) -> Ast {
    let mut function = "list_map";
    generators.into_iter().rfold(item, |inner, Generator { variable, items, filters }| {
        let span = items.span;
        let kept = filters.into_iter().fold(items, |items, filter| {
            Ast::new(over_items("list_filter", items, variable.clone(), filter), span)
        });
        let mapping = std::mem::replace(&mut function, "list_flat_map");
        Ast::new(over_items(mapping, kept, variable, inner), span)
    })
}

/// `let rec loop = fn () -> if condition then { body; loop () } in loop ()`
pub fn while_loop(span: Span, condition: Ast, body: Ast) -> AstNode {
    let again = || Ast::new(AstNode::Apply(name(LOOP, span), vec![unit(span)]), span);
    let round = lets(span, vec![statement(body)], again());
    let test = Ast::new(AstNode::If(condition, round, unit(span)), span);
    let function = Ast::new(AstNode::Lambda(vec![unit_parameter(span)], test), span);
    AstNode::Let(vec![AstDefinition::Recursive(vec![(word(LOOP, span), function)])], again())
}
