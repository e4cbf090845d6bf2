//! The grammar of the expressions that start with a keyword, and of atoms:
//! tokens in, a tree out. `operators` has what lies between the two.

use super::lexer::{INSERTION_END, INSERTION_START, TokenKind};
use super::parser::{Parser, is_capitalised};
use super::sugar::{self, Generator};
use super::terms::{Constant, Operator};
use super::tree::{Ast, AstArm, AstDefinition, AstNode, AstParameter, AstPattern, Word};
use crate::stage0::support::core::not_core;
use crate::stage0::support::diagnostic::Outcome;

impl Parser<'_, '_> {
    pub fn expression(&mut self) -> Outcome<Ast> {
        self.nested(Self::annotated)
    }

    /// An expression that carries on a chain, as what follows `else` does, and so is not nested.
    pub fn chained(&mut self) -> Outcome<Ast> {
        self.link()?;
        self.annotated()
    }

    fn annotated(&mut self) -> Outcome<Ast> {
        let start = self.span();
        let tree = match self.fixed() {
            "let" => self.let_chain(),
            "if" => self.conditional(),
            "match" => self.match_expression(),
            "fn" | "\\" => self.lambda(),
            "for" => self.for_loop(),
            "while" => self.while_loop(),
            "with" => Err(not_core(start, "`with`")),
            _ => self.pipeline(),
        }?;
        if !self.accept(":") {
            return Ok(tree);
        }
        let annotation = self.ty()?;
        Ok(self.finish(start, AstNode::Annotate(tree, annotation)))
    }

    /// A `?` or `?!` cuts the chain in two: all that follows becomes an arm of a match.
    fn let_chain(&mut self) -> Outcome<Ast> {
        let mut start = self.span();
        let mut definitions = Vec::new();
        let mut cuts = Vec::new();
        while self.fixed() == "let" {
            self.link()?;
            match (self.definition()?, self.fixed()) {
                (AstDefinition::Bind(pattern, value), mark @ ("?" | "?!")) => {
                    self.advance();
                    cuts.push((start, std::mem::take(&mut definitions), pattern, value, mark));
                    start = self.span();
                }
                (definition, _) => definitions.push(definition),
            }
            if !self.accept(";") {
                self.expect("in")?;
            }
        }
        let mut chain = sugar::lets(start, definitions, self.annotated()?);
        for (start, definitions, pattern, value, mark) in cuts.into_iter().rev() {
            let unwrap = if mark == "?" { sugar::unwrap_option } else { sugar::unwrap_result };
            chain = sugar::lets(start, definitions, unwrap(pattern, value, chain));
        }
        Ok(chain)
    }

    fn conditional(&mut self) -> Outcome<Ast> {
        let start = self.span();
        self.expect("if")?;
        let pattern = self.accept("let").then(|| self.if_let_pattern()).transpose()?;
        let condition = self.expression()?;
        self.expect("then")?;
        let yes = self.expression()?;
        let no = if self.accept("else") { self.chained()? } else { sugar::unit(yes.span) };
        let node = match pattern {
            Some(pattern) => sugar::if_let(pattern, condition, yes, no),
            None => AstNode::If(condition, yes, no),
        };
        Ok(self.finish(start, node))
    }

    fn if_let_pattern(&mut self) -> Outcome<AstPattern> {
        let pattern = self.pattern()?;
        self.expect("=")?;
        Ok(pattern)
    }

    fn match_expression(&mut self) -> Outcome<Ast> {
        let start = self.span();
        self.expect("match")?;
        let subject = self.expression()?;
        self.expect("with")?;
        self.accept("|");
        let arms = self.several("|", Self::arm)?;
        Ok(self.finish(start, AstNode::Match(subject, arms)))
    }

    fn arm(&mut self) -> Outcome<AstArm> {
        let patterns = self.several("|", Self::pattern)?;
        let guard = self.accept("when").then(|| self.expression()).transpose()?;
        self.expect("->")?;
        Ok(AstArm { patterns, guard, body: self.expression()? })
    }

    fn lambda(&mut self) -> Outcome<Ast> {
        let start = self.span();
        let parameters = if self.accept("fn") { self.parameters()? } else { self.short_parameters()? };
        self.expect("->")?;
        let body = self.expression()?;
        Ok(self.finish(start, AstNode::Lambda(parameters, body)))
    }

    /// `x`, `()` or `(x, y: T)`.
    fn parameters(&mut self) -> Outcome<Vec<AstParameter>> {
        let start = self.span();
        if !self.accept("(") {
            return Ok(vec![sugar::parameter(self.word("a parameter")?)]);
        }
        if self.accept(")") {
            return Ok(vec![sugar::unit_parameter(start)]);
        }
        self.separated(")", |parser| {
            let span = parser.span();
            if parser.fixed() == "..." {
                return Err(not_core(span, "a `signature` in a parameter list"));
            }
            let word =
                if parser.accept("_") { sugar::word("_", span) } else { parser.word("a parameter")? };
            Ok(AstParameter { word, annotation: parser.accept(":").then(|| parser.ty()).transpose()? })
        })
    }

    /// `\x y`
    fn short_parameters(&mut self) -> Outcome<Vec<AstParameter>> {
        self.expect("\\")?;
        let mut parameters = vec![sugar::parameter(self.word("a parameter")?)];
        while matches!(self.peek(), TokenKind::Name(_)) {
            self.link()?;
            parameters.push(sugar::parameter(self.word("a parameter")?));
        }
        Ok(parameters)
    }

    fn for_loop(&mut self) -> Outcome<Ast> {
        let start = self.span();
        self.expect("for")?;
        let variable = self.word("the loop's variable")?;
        self.expect("in")?;
        let items = self.expression()?;
        self.expect("do")?;
        let node = sugar::over_items("list_iter", items, variable, self.expression()?);
        Ok(self.finish(start, node))
    }

    fn while_loop(&mut self) -> Outcome<Ast> {
        let start = self.span();
        self.expect("while")?;
        let condition = self.expression()?;
        self.expect("do")?;
        let node = sugar::while_loop(start, condition, self.expression()?);
        Ok(self.finish(start, node))
    }

    pub fn at_atom(&self) -> bool {
        matches!(self.peek(), TokenKind::Name(_) | TokenKind::Literal(_) | TokenKind::Fixed("(" | "[" | "{"))
    }

    /// An atom, and the fields that are taken from it.
    pub fn projection(&mut self) -> Outcome<Ast> {
        let start = self.span();
        let node = self.atom()?;
        let mut tree = self.finish(start, node);
        while self.accept_link(".")? {
            let field = self.word("a field's name")?;
            tree = self.finish(start, AstNode::Project(tree, field));
        }
        Ok(tree)
    }

    fn atom(&mut self) -> Outcome<AstNode> {
        match self.peek().clone() {
            TokenKind::Name(_) => self.named(),
            TokenKind::Literal(constant) => self.literal(constant),
            _ if self.accept("(") => self.parenthesised(),
            _ if self.accept("[") => self.apart(Self::list),
            _ if self.accept("{") => self.block(),
            TokenKind::Fixed("let" | "if" | "match" | "fn" | "\\" | "for" | "while") => {
                Err(self.expected("an operand").hint("put this expression in parentheses"))
            }
            _ => Err(self.expected("an expression")),
        }
    }

    /// `"a{x}b"` is `"a" ++ (x ++ "b")`, which is one deeper for each link.
    fn literal(&mut self, constant: Constant) -> Outcome<AstNode> {
        let start = self.span();
        self.advance();
        let mut whole = Ast::new(AstNode::Literal(constant), start);
        while self.accept_link(INSERTION_START)? {
            let mut part = self.expression()?;
            self.expect(INSERTION_END)?;
            let TokenKind::Literal(Constant::Str(text)) = self.peek().clone() else {
                unreachable!("the lexer puts text after each interpolation");
            };
            self.advance();
            if !text.is_empty() {
                let text = Ast::new(AstNode::Literal(Constant::Str(text)), start);
                part = self.finish(part.span, AstNode::Binary(Operator::Concatenate, part, text));
            }
            whole = self.finish(start, AstNode::Binary(Operator::Concatenate, whole, part));
        }
        Ok(*whole.node)
    }

    fn named(&mut self) -> Outcome<AstNode> {
        let word = self.qualified_word("a name")?;
        let vocabulary = &self.loader.vocabulary;
        if self.fixed() == "{" && vocabulary.records.contains(&word.name) {
            self.advance();
            return Ok(AstNode::Record(word, self.separated("}", Self::field_value)?));
        }
        if !is_capitalised(&word.name) {
            return Ok(AstNode::Name(word.name));
        }
        let has_payload = self.at_atom()
            && !matches!(self.fixed(), "[" | "{")
            && vocabulary.constructors_with_payload.contains(&word.name);
        Ok(AstNode::Variant(word, has_payload.then(|| self.nested(Self::projection)).transpose()?))
    }

    fn field_value(&mut self) -> Outcome<(Word, Ast)> {
        self.field("=", Self::expression)
    }

    fn parenthesised(&mut self) -> Outcome<AstNode> {
        if self.accept(")") {
            return Ok(AstNode::Literal(Constant::Unit));
        }
        let section = self.section_operator();
        let first = self.expression()?;
        if section.is_none() && self.fixed() == "," {
            if *self.peek_ahead(1) == TokenKind::Fixed(")") {
                return Err(not_core(first.span, "a tuple of one item"));
            }
            return Ok(AstNode::Tuple(self.more_items(first, ")", Self::expression)?));
        }
        self.expect(")")?;
        Ok(match section {
            Some(operator) => sugar::section(operator, first),
            None => *first.node,
        })
    }

    fn list(&mut self) -> Outcome<AstNode> {
        let nil = sugar::variant("Nil", None, self.span());
        if self.accept("]") {
            return Ok(*nil.node);
        }
        let first = self.expression()?;
        if self.accept("|") {
            return self.comprehension(first);
        }
        Ok(AstNode::List(self.more_items(first, "]", Self::expression)?, nil))
    }

    fn comprehension(&mut self, item: Ast) -> Outcome<AstNode> {
        let mut generators: Vec<Generator> = Vec::new();
        loop {
            self.deepen()?;
            match generators.last_mut() {
                Some(last) if *self.peek_ahead(1) != TokenKind::Fixed("<-") => {
                    last.filters.push(self.expression()?)
                }
                _ => {
                    let variable = self.word("`name <- list`")?;
                    self.expect("<-")?;
                    generators.push(Generator { variable, items: self.expression()?, filters: Vec::new() });
                }
            }
            if !self.accept_link(",")? {
                self.expect("]")?;
                return Ok(*sugar::comprehension(item, generators).node);
            }
        }
    }

    /// `{ a; b }`, or the record update `{ a | field = b }`.
    fn block(&mut self) -> Outcome<AstNode> {
        if self.accept("}") {
            return Ok(AstNode::Literal(Constant::Unit));
        }
        let mut last = self.expression()?;
        if self.accept("|") {
            let fields = self.several(",", Self::field_value)?;
            self.expect("}")?;
            return Ok(AstNode::Update(last, fields));
        }
        let mut statements = Vec::new();
        while self.accept(";") && self.fixed() != "}" {
            self.link()?;
            statements.push(sugar::statement(std::mem::replace(&mut last, self.expression()?)));
        }
        if !self.accept("}") {
            return Err(self.expected("`;` or `}`"));
        }
        Ok(*sugar::lets(last.span, statements, last).node)
    }
}
