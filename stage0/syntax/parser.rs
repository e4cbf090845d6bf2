//! The parser's cursor over one file's tokens, and what it remembers from file to file.
//! The grammar is in `declarations`, `expressions`, `operators`, `patterns` and `types`.

use std::collections::HashSet;

use super::lexer::{Token, TokenKind};
use super::loader::Loader;
use super::terms::{Constant, Name, qualify};
use super::tree::{Ast, AstNode, Word};
use crate::stage0::support::core::not_core;
use crate::stage0::support::diagnostic::{Code, Outcome, Report, refuse};
use crate::stage0::support::limits;
use crate::stage0::support::source::Span;

/// The keywords and symbols that only full Mere has a use for.
const BEYOND_CORE: [(&str, &str); 11] = [
    ("signature", "`signature`"),
    ("open", "`open`"),
    ("using", "`using`"),
    ("region", "`region`"),
    ("view", "`view`"),
    ("drop", "`drop type`"),
    ("trait", "`trait`"),
    ("impl", "`impl`"),
    ("dyn", "`dyn`"),
    ("derive", "`derive`"),
    ("&", "a borrow"),
];

/// The declarations so far that decide how a name is parsed.
#[derive(Default)]
pub struct Vocabulary {
    pub constructors_with_payload: HashSet<Name>,
    pub records: HashSet<Name>,
    pub modules: HashSet<Name>,
}

/// Counts steps along the longest way down into a tree. A part lies under the steps that come after
/// it too, as `(a + b)` does in `(a + b) + c + d`.
#[derive(Clone, Copy, Default)]
struct Gauge {
    /// The steps so far, in the part in hand and those around it.
    around: usize,
    /// The most steps in any finished part of the one in hand.
    within: usize,
}

impl Gauge {
    /// Adds a step, and gives the length of the longest way through it.
    fn step(&mut self) -> usize {
        self.around += 1;
        self.around + self.within
    }

    /// Starts a part. `leave` takes what this gives.
    fn enter(&mut self) -> Gauge {
        Gauge { within: std::mem::take(&mut self.within), ..*self }
    }

    fn leave(&mut self, outer: Gauge) {
        *self = Gauge { within: outer.within.max(self.around - outer.around + self.within), ..outer };
    }
}

pub struct Parser<'p, 'l> {
    pub loader: &'p mut Loader<'l>,
    pub path: &'p str,
    tokens: Vec<Token>,
    position: usize,
    /// These two bound the depth of the tree, and so every later pass's recursion.
    nesting: Gauge,
    links: Gauge,
}

impl<'p, 'l> Parser<'p, 'l> {
    pub fn new(loader: &'p mut Loader<'l>, path: &'p str, tokens: Vec<Token>) -> Self {
        Parser { loader, path, tokens, position: 0, nesting: Gauge::default(), links: Gauge::default() }
    }

    pub fn peek_ahead(&self, ahead: usize) -> &TokenKind {
        self.tokens.get(self.position + ahead).map_or(&TokenKind::End, |token| &token.kind)
    }

    pub fn peek(&self) -> &TokenKind {
        &self.tokens[self.position].kind
    }

    /// The next token when it is a keyword or a symbol, and otherwise "".
    pub fn fixed(&self) -> &'static str {
        match self.peek() {
            TokenKind::Fixed(text) => text,
            _ => "",
        }
    }

    /// The next token's span.
    pub fn span(&self) -> Span {
        self.tokens[self.position].span
    }

    /// From `start` to the end of the last token taken.
    pub fn span_from(&self, start: Span) -> Span {
        start.join(self.tokens[self.position.saturating_sub(1)].span)
    }

    pub fn advance(&mut self) {
        self.position = (self.position + 1).min(self.tokens.len() - 1);
    }

    pub fn accept(&mut self, fixed: &str) -> bool {
        let found = self.fixed() == fixed;
        if found {
            self.advance();
        }
        found
    }

    pub fn expect(&mut self, fixed: &str) -> Outcome<()> {
        if self.accept(fixed) { Ok(()) } else { Err(self.expected(&format!("`{fixed}`"))) }
    }

    pub fn expected(&self, wanted: &str) -> Box<Report> {
        if let Some((_, what)) = BEYOND_CORE.iter().find(|(fixed, _)| *fixed == self.fixed()) {
            return not_core(self.span(), what);
        }
        let found = match self.peek() {
            TokenKind::Literal(Constant::Int(value)) => format!("`{value}`"),
            TokenKind::Literal(Constant::Bool(value)) => format!("`{value}`"),
            TokenKind::Literal(_) => "a string".to_owned(),
            TokenKind::Name(name) => format!("`{name}`"),
            TokenKind::TypeVariable(name) => format!("`'{name}`"),
            TokenKind::Fixed(text) => format!("`{text}`"),
            TokenKind::End => "the end of the file".to_owned(),
        };
        refuse(Code::Syntax, self.span(), format!("expected {wanted}, found {found}"))
    }

    pub fn word(&mut self, wanted: &str) -> Outcome<Word> {
        let TokenKind::Name(name) = self.peek() else {
            return Err(self.expected(wanted));
        };
        let word = Word { name: name.clone(), span: self.span() };
        self.advance();
        Ok(word)
    }

    /// `name`, or `Module.name`.
    pub fn qualified_word(&mut self, wanted: &str) -> Outcome<Word> {
        let first = self.word(wanted)?;
        if !(self.fixed() == "." && self.loader.vocabulary.modules.contains(&first.name)) {
            return Ok(first);
        }
        self.advance();
        let last = self.word("a name after the module's")?;
        Ok(Word { name: qualify(&first.name, &last.name), span: first.span.join(last.span) })
    }

    /// Items with commas between them and perhaps after them, up to and including `closer`.
    pub fn separated<T>(&mut self, closer: &str, item: impl Fn(&mut Self) -> Outcome<T>) -> Outcome<Vec<T>> {
        if self.accept(closer) {
            return Ok(Vec::new());
        }
        let first = item(self)?;
        self.more_items(first, closer, item)
    }

    /// The same, once the first item has been read.
    pub fn more_items<T>(
        &mut self,
        first: T,
        closer: &str,
        item: impl Fn(&mut Self) -> Outcome<T>,
    ) -> Outcome<Vec<T>> {
        let mut items = vec![first];
        while self.accept(",") && self.fixed() != closer {
            self.link()?;
            items.push(item(self)?);
        }
        if self.accept(closer) { Ok(items) } else { Err(self.expected(&format!("`,` or `{closer}`"))) }
    }

    /// One item or more, with `separator` between them.
    pub fn several<T>(&mut self, separator: &str, item: impl Fn(&mut Self) -> Outcome<T>) -> Outcome<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.accept_link(separator)? {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A field's name, `separator`, and what `value` reads.
    pub fn field<T>(&mut self, separator: &str, value: fn(&mut Self) -> Outcome<T>) -> Outcome<(Word, T)> {
        let word = self.word("a field's name")?;
        self.expect(separator)?;
        Ok((word, value(self)?))
    }

    /// Runs a rule whose links and levels do not count towards those of its neighbours.
    pub fn apart<T>(&mut self, rule: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let (nesting, links) = (self.nesting.enter(), self.links.enter());
        let parsed = rule(self);
        self.nesting.leave(nesting);
        self.links.leave(links);
        parsed
    }

    /// Runs `rule` one level deeper. Every cycle in the grammar passes through here or `link`.
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.apart(|parser| parser.deepen().and_then(|()| rule(parser)))
    }

    /// Counts one more level. The outermost expression, pattern, type or module lies within nothing.
    pub fn deepen(&mut self) -> Outcome<()> {
        if self.nesting.step() - 1 > limits::NESTING {
            let message = format!("this is nested more than {} levels deep", limits::NESTING);
            return Err(refuse(Code::Limit, self.span(), message).hint("name the inner parts with `let`"));
        }
        Ok(())
    }

    /// Counts one more link of a chain.
    pub fn link(&mut self) -> Outcome<()> {
        if self.links.step() > limits::CHAIN {
            let message = format!("this is a chain of more than {} steps", limits::CHAIN);
            return Err(refuse(Code::Limit, self.span(), message).hint("split it into several definitions"));
        }
        Ok(())
    }

    /// `accept`, for a token that makes a chain longer.
    pub fn accept_link(&mut self, fixed: &str) -> Outcome<bool> {
        if self.accept(fixed) { self.link().map(|()| true) } else { Ok(false) }
    }

    /// The expression that reaches from `start` to the last token taken.
    pub fn finish(&self, start: Span, node: AstNode) -> Ast {
        Ast::new(node, self.span_from(start))
    }

    pub fn take_embed_pragma(&mut self) -> Option<Span> {
        self.tokens[self.position].embed.take()
    }

    pub fn unused_embed_pragma(&self) -> Option<Span> {
        self.tokens.iter().find_map(|token| token.embed)
    }
}

/// Whether a name, qualified or not, is spelt as a constructor is.
pub fn is_capitalised(name: &str) -> bool {
    let last = name.rsplit('.').next().unwrap_or(name);
    last.starts_with(|first: char| first.is_ascii_uppercase())
}
