//! The grammar of operators, one function a level, from the loosest to the tightest:
//! tokens in, a tree out. Chains are read in loops, so their length is not nesting.

use super::parser::Parser;
use super::sugar;
use super::terms::{Constant, Operator};
use super::tree::{Ast, AstNode};
use crate::stage0::support::diagnostic::Outcome;

fn operator(symbol: &str) -> Option<Operator> {
    Some(match symbol {
        "+" => Operator::Add,
        "-" => Operator::Subtract,
        "*" => Operator::Multiply,
        "/" => Operator::Divide,
        "%" => Operator::Remainder,
        "++" => Operator::Concatenate,
        "==" => Operator::Equal,
        "!=" => Operator::NotEqual,
        "<" => Operator::Less,
        "<=" => Operator::LessOrEqual,
        ">" => Operator::Greater,
        ">=" => Operator::GreaterOrEqual,
        _ => return None,
    })
}

impl Parser<'_, '_> {
    fn accept_operator(&mut self, wanted: impl Fn(Operator) -> bool) -> Outcome<Option<Operator>> {
        let found = operator(self.fixed()).filter(|found| wanted(*found));
        if found.is_some() {
            self.advance();
            self.link()?;
        }
        Ok(found)
    }

    /// The operator that starts a section such as `(+ 1)`. `(- 1)` is a number.
    pub fn section_operator(&mut self) -> Option<Operator> {
        operator(self.fixed()).filter(|found| *found != Operator::Subtract).inspect(|_| self.advance())
    }

    /// `|>`, and then `<|` or `@@`.
    pub fn pipeline(&mut self) -> Outcome<Ast> {
        let start = self.span();
        let mut left = self.composition()?;
        while self.accept_link("|>")? {
            let function = self.composition()?;
            left = self.finish(start, sugar::apply(function, vec![left]));
        }
        if self.accept("<|") || self.accept("@@") {
            let argument = self.chained()?;
            left = self.finish(start, sugar::apply(left, vec![argument]));
        }
        Ok(left)
    }

    /// The operands stand inside a function, so a chain of these is nesting.
    fn composition(&mut self) -> Outcome<Ast> {
        let left = self.disjunction()?;
        let symbol @ ("<<" | ">>") = self.fixed() else {
            return Ok(left);
        };
        self.accept_link(symbol)?;
        let right = self.nested(Self::composition)?;
        let span = left.span.join(right.span);
        let (outer, inner) = if symbol == "<<" { (left, right) } else { (right, left) };
        Ok(sugar::compose(outer, inner, span))
    }

    fn disjunction(&mut self) -> Outcome<Ast> {
        let start = self.span();
        let mut left = self.conjunction()?;
        while self.accept_link("||")? {
            let right = self.conjunction()?;
            left = self.finish(start, AstNode::If(left, sugar::boolean(true, right.span), right));
        }
        Ok(left)
    }

    fn conjunction(&mut self) -> Outcome<Ast> {
        let start = self.span();
        let mut left = self.comparison()?;
        while self.accept_link("&&")? {
            let right = self.comparison()?;
            let otherwise = sugar::boolean(false, right.span);
            left = self.finish(start, AstNode::If(left, right, otherwise));
        }
        Ok(left)
    }

    fn comparison(&mut self) -> Outcome<Ast> {
        let left = self.cons()?;
        let Some(operator) = self.accept_operator(Operator::is_comparison)? else {
            return Ok(left);
        };
        let right = self.cons()?;
        Ok(self.finish(left.span, AstNode::Binary(operator, left, right)))
    }

    fn cons(&mut self) -> Outcome<Ast> {
        let start = self.span();
        let mut last = self.range()?;
        let mut items = Vec::new();
        while self.accept_link("::")? {
            items.push(std::mem::replace(&mut last, self.range()?));
        }
        Ok(if items.is_empty() { last } else { self.finish(start, AstNode::List(items, last)) })
    }

    fn range(&mut self) -> Outcome<Ast> {
        let low = self.sum()?;
        let dots = self.span();
        if !self.accept_link("..")? {
            return Ok(low);
        }
        let high = self.sum()?;
        Ok(self.finish(low.span, AstNode::Apply(sugar::name("range", dots), vec![low, high])))
    }

    fn sum(&mut self) -> Outcome<Ast> {
        use Operator::{Add, Concatenate, Subtract};
        self.left_chain([Add, Subtract, Concatenate], Self::product)
    }

    fn product(&mut self) -> Outcome<Ast> {
        use Operator::{Divide, Multiply, Remainder};
        self.left_chain([Multiply, Divide, Remainder], Self::negation)
    }

    fn left_chain(
        &mut self,
        operators: [Operator; 3],
        operand: fn(&mut Self) -> Outcome<Ast>,
    ) -> Outcome<Ast> {
        let mut left = operand(self)?;
        while let Some(operator) = self.accept_operator(|found| operators.contains(&found))? {
            let right = operand(self)?;
            left = self.finish(left.span, AstNode::Binary(operator, left, right));
        }
        Ok(left)
    }

    fn negation(&mut self) -> Outcome<Ast> {
        let start = self.span();
        if !self.accept_link("-")? {
            return self.application();
        }
        let operand = self.negation()?;
        let node = match *operand.node {
            AstNode::Literal(Constant::Int(value)) => AstNode::Literal(Constant::Int(value.wrapping_neg())),
            _ => AstNode::Negate(operand),
        };
        Ok(self.finish(start, node))
    }

    fn application(&mut self) -> Outcome<Ast> {
        let function = self.projection()?;
        let mut arguments = Vec::new();
        while self.at_atom() {
            self.link()?;
            arguments.push(self.projection()?);
        }
        if arguments.is_empty() {
            return Ok(function);
        }
        Ok(self.finish(function.span, sugar::apply(function, arguments)))
    }
}
