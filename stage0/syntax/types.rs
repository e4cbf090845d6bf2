//! The grammar of types: tokens in, a tree out.

use super::lexer::TokenKind;
use super::parser::Parser;
use super::tree::{AstType, Word};
use crate::stage0::support::diagnostic::Outcome;

impl Parser<'_, '_> {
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
                self.nested(Self::ty)?;
            } else {
                self.ty()?;
            }
            arguments.push(AstType::Region);
            while self.accept_link(",")? {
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
