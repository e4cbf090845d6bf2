//! The grammar of patterns and of types: tokens in, their trees out.

use super::lexer::TokenKind;
use super::parser::{Parser, is_capitalised};
use super::sugar;
use super::terms::Constant;
use super::tree::{AstPattern, AstPatternForm, AstType, Word};
use crate::stage0::support::diagnostic::Outcome;

impl Parser<'_, '_> {
    pub fn pattern(&mut self) -> Outcome<AstPattern> {
        let start = self.span();
        let mut form = self.nested(Self::simple_pattern)?;
        let span = self.span_from(start);
        if self.accept("as") {
            form = AstPatternForm::Bind(self.word("a name after `as`")?, Box::new(AstPattern { form, span }));
        }
        Ok(AstPattern { form, span: self.span_from(start) })
    }

    fn simple_pattern(&mut self) -> Outcome<AstPatternForm> {
        match self.peek().clone() {
            TokenKind::Name(_) => self.named_pattern(),
            TokenKind::Literal(constant) => {
                self.advance();
                Ok(AstPatternForm::Constant(constant))
            }
            _ if self.accept("_") => Ok(AstPatternForm::Any),
            _ if self.accept("(") => self.parenthesised_pattern(),
            _ if self.accept("[") => self.list_pattern(),
            _ => Err(self.expected("a pattern")),
        }
    }

    fn named_pattern(&mut self) -> Outcome<AstPatternForm> {
        let word = self.qualified_word("a pattern")?;
        if self.fixed() == "{" && self.loader.vocabulary.records.contains(&word.name) {
            self.advance();
            let fields = self.separated("}", |parser| parser.field("=", Self::pattern))?;
            return Ok(AstPatternForm::Record(word, fields));
        }
        if !is_capitalised(&word.name) && !word.name.contains('.') {
            return Ok(sugar::variable_pattern(word).form);
        }
        let has_payload =
            matches!(self.peek(), TokenKind::Name(_) | TokenKind::Literal(_) | TokenKind::Fixed("(" | "_"));
        let payload = has_payload.then(|| self.pattern()).transpose()?;
        Ok(AstPatternForm::Variant(word, payload.map(Box::new)))
    }

    fn parenthesised_pattern(&mut self) -> Outcome<AstPatternForm> {
        if self.accept(")") {
            return Ok(AstPatternForm::Constant(Constant::Unit));
        }
        let mut items = self.several(",", Self::pattern)?;
        self.expect(")")?;
        Ok(if items.len() == 1 { items.remove(0).form } else { AstPatternForm::Tuple(items) })
    }

    fn list_pattern(&mut self) -> Outcome<AstPatternForm> {
        let mut items = Vec::new();
        let mut rest = sugar::variant_pattern("Nil", None, self.span());
        while self.fixed() != "]" {
            if !items.is_empty() {
                self.expect(",")?;
            }
            if self.accept("...") {
                rest = self.pattern()?;
                break;
            }
            self.link()?;
            items.push(self.pattern()?);
        }
        self.expect("]")?;
        Ok(items.into_iter().rfold(rest, sugar::cons_pattern).form)
    }

    pub fn ty(&mut self) -> Outcome<AstType> {
        self.nested(Self::function_type)
    }

    fn function_type(&mut self) -> Outcome<AstType> {
        let mut factors = self.several("*", Self::applied_type)?;
        let left = if factors.len() == 1 { factors.remove(0) } else { AstType::Tuple(factors) };
        if !self.accept("->") {
            return Ok(left);
        }
        self.link()?;
        Ok(AstType::Function(Box::new(left), Box::new(self.function_type()?)))
    }

    /// A simple type or several in parentheses, and then the names of types applied to them.
    fn applied_type(&mut self) -> Outcome<AstType> {
        let mut arguments = match self.peek() {
            TokenKind::TypeVariable(_) => vec![AstType::Variable(self.type_variable()?)],
            TokenKind::Fixed("(") => {
                self.advance();
                let inside = self.several(",", Self::ty)?;
                self.expect(")")?;
                inside
            }
            _ => vec![self.named_type()?],
        };
        while arguments.len() > 1 || matches!(self.peek(), TokenKind::Name(_)) {
            self.link()?;
            arguments = vec![AstType::Named(self.qualified_word("the name of a type")?, arguments)];
        }
        Ok(arguments.remove(0))
    }

    fn named_type(&mut self) -> Outcome<AstType> {
        let word = self.qualified_word("a type")?;
        let mut arguments = Vec::new();
        if self.accept("[") {
            // `R`, `'r` or `&__heap unit`
            if self.accept("&") {
                self.word("a region")?;
            }
            self.ty()?;
            arguments.push(AstType::Region);
            while self.accept(",") {
                arguments.push(self.ty()?);
            }
            self.expect("]")?;
        }
        Ok(AstType::Named(word, arguments))
    }

    pub fn type_variable(&mut self) -> Outcome<Word> {
        let TokenKind::TypeVariable(name) = self.peek() else {
            return Err(self.expected("a type variable"));
        };
        let word = Word { name: name.clone(), span: self.span() };
        self.advance();
        Ok(word)
    }
}
