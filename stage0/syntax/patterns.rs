//! The grammar of patterns: tokens in, a tree out.

use super::lexer::TokenKind;
use super::parser::{Parser, is_capitalised};
use super::sugar;
use super::terms::Constant;
use super::tree::{AstPattern, AstPatternForm};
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
                self.link()?;
            }
            if self.accept("...") {
                rest = self.pattern()?;
                break;
            }
            items.push(self.pattern()?);
        }
        self.expect("]")?;
        Ok(items.into_iter().rfold(rest, sugar::cons_pattern).form)
    }
}
