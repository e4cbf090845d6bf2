//! The lexer: a file's bytes in, tokens out.
//!
//! `"a{x}"` becomes the text `a`, `INSERTION_START`, `x`, `INSERTION_END` and an empty text.

use super::terms::{Constant, Name};
use crate::stage0::support::core::not_core;
use crate::stage0::support::diagnostic::{Code, Outcome, Report, refuse};
use crate::stage0::support::source::{Span, is_line_end};

#[rustfmt::skip]
const KEYWORDS: [&str; 31] = [
    "let", "in", "fn", "if", "then", "else", "match", "with", "_", "rec", "and", "of", "type", "when", "as",
    "for", "do", "while", "module", "import", "extern",
    "signature", "open", "using", "region", "view", "drop", "trait", "impl", "dyn", "derive",
];

/// A symbol comes before any that it starts with.
const SYMBOLS: [&str; 40] = [
    "(", ")", ",", ";", "->", "...", "..", ".", "==", "=", "::", ":", "{", "}", "[", "]", "||", "|>", "|",
    "++", "+", "-", "*", "/", "%", "!=", "<=", "<<", "<|", "<-", "<", ">=", ">>", ">", "&&", "&", "@@", "?!",
    "?", "\\",
];

/// The braces of an interpolation.
pub const INSERTION_START: &str = "\"{";
pub const INSERTION_END: &str = "}\"";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Literal(Constant),
    Name(Name),
    /// Without its quote.
    TypeVariable(Name),
    /// A keyword or a symbol.
    Fixed(&'static str),
    End,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
    /// The `//@embed` line before this token, until the parser acts on it.
    pub embed: Option<Span>,
}

/// The last token is `End`.
pub fn tokenize(file: u32, text: &[u8]) -> Outcome<Vec<Token>> {
    let mut lexer = Lexer { file, text, at: 0, embed: None, tokens: Vec::new() };
    lexer.scan_all()?;
    lexer.at = lexer.tokens.last().map_or(0, |last| last.span.stop as usize);
    lexer.push(TokenKind::End, lexer.at);
    Ok(lexer.tokens)
}

struct Lexer<'a> {
    file: u32,
    /// The file, cut short while an interpolation is being read.
    text: &'a [u8],
    at: usize,
    embed: Option<Span>,
    tokens: Vec<Token>,
}

impl<'a> Lexer<'a> {
    fn peek(&self, ahead: usize) -> Option<u8> {
        self.text.get(self.at + ahead).copied()
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let start = self.at;
        while self.peek(0).is_some_and(&wanted) {
            self.at += 1;
        }
        &self.text[start..self.at]
    }

    fn take_ascii(&mut self, wanted: impl Fn(u8) -> bool) -> &'a str {
        str::from_utf8(self.take_while(wanted)).expect("only ASCII is wanted")
    }

    fn span_from(&self, start: usize) -> Span {
        Span { file: self.file, start: start as u32, stop: self.at as u32 }
    }

    fn push(&mut self, kind: TokenKind, start: usize) {
        let (span, embed) = (self.span_from(start), self.embed.take());
        self.tokens.push(Token { kind, span, embed });
    }

    fn error(&self, start: usize, message: impl Into<String>) -> Box<Report> {
        refuse(Code::Syntax, self.span_from(start), message)
    }

    fn scan_all(&mut self) -> Outcome<()> {
        while let Some(byte) = self.peek(0) {
            match byte {
                b' ' | b'\t' | b'\n' | b'\r' => self.at += 1,
                b'/' if self.peek(1) == Some(b'/') => self.comment(),
                b'0'..=b'9' => self.number()?,
                b'"' => self.string()?,
                b'\'' => self.character_or_type_variable()?,
                _ if starts_name(byte) => self.word(),
                _ => self.symbol()?,
            }
        }
        Ok(())
    }

    /// A pragma has a line of its own, which may end in another comment.
    fn comment(&mut self) {
        let start = self.at;
        let comment = String::from_utf8_lossy(self.take_while(|byte| !is_line_end(&byte)));
        let pragma = comment.strip_prefix("//@").and_then(|rest| rest.split("//").next());
        let mut before = self.text[..start].iter().rev().take_while(|byte| !is_line_end(byte));
        if pragma.is_some_and(|words| words.trim() == "embed") && before.all(u8::is_ascii_whitespace) {
            self.embed = Some(self.span_from(start));
        }
    }

    fn word(&mut self) {
        let start = self.at;
        let kind = match self.take_ascii(continues_name) {
            "true" => TokenKind::Literal(Constant::Bool(true)),
            "false" => TokenKind::Literal(Constant::Bool(false)),
            name => match KEYWORDS.iter().find(|keyword| **keyword == name) {
                Some(keyword) => TokenKind::Fixed(keyword),
                None => TokenKind::Name(name.into()),
            },
        };
        self.push(kind, start);
    }

    fn symbol(&mut self) -> Outcome<()> {
        let (start, rest) = (self.at, &self.text[self.at..]);
        let is_next = |symbol: &[u8]| symbol[0] == rest[0] && rest.starts_with(symbol);
        let Some(symbol) = SYMBOLS.iter().find(|symbol| is_next(symbol.as_bytes())) else {
            return Err(self.stray_character());
        };
        self.at += symbol.len();
        self.push(TokenKind::Fixed(symbol), start);
        Ok(())
    }

    fn stray_character(&mut self) -> Box<Report> {
        let (start, rest) = (self.at, &self.text[self.at..]);
        match rest.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next()) {
            Some(character) if !character.is_ascii_control() => {
                self.at += character.len_utf8();
                self.error(start, format!("unexpected character `{character}`"))
            }
            Some(_) => {
                let message = format!("the byte {} is a control character", rest[0]);
                refuse(Code::Encoding, self.span_from(start), message)
                    .hint("remove it; binary files and text copied from a terminal have them")
            }
            None => {
                let message = format!("the byte {} is not UTF-8 text", rest[0]);
                refuse(Code::Encoding, self.span_from(start), message)
                    .hint("this looks like a binary file, or one in another encoding")
            }
        }
    }

    fn number(&mut self) -> Outcome<()> {
        let start = self.at;
        let value = match self.text[start..] {
            [b'0', b'x' | b'X', digit, ..] if digit.is_ascii_hexdigit() => {
                self.at += 2;
                u64::from_str_radix(self.take_ascii(|byte| byte.is_ascii_hexdigit()), 16)
                    .map(u64::cast_signed)
            }
            _ => {
                let digits = self.take_ascii(|byte| byte.is_ascii_digit());
                self.refuse_float(start)?;
                digits.parse()
            }
        };
        let value = value.map_err(|_| self.error(start, "this integer does not fit in 64 bits"))?;
        self.push(TokenKind::Literal(Constant::Int(value)), start);
        Ok(())
    }

    /// The digits from `start` on must not go on with a fraction or an exponent.
    fn refuse_float(&mut self, start: usize) -> Outcome<()> {
        match self.text[self.at..] {
            [b'.' | b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => {
                self.at += 2;
                self.take_while(|byte| byte.is_ascii_digit());
                Err(not_core(self.span_from(start), "a float"))
            }
            _ => Ok(()),
        }
    }

    fn character_or_type_variable(&mut self) -> Outcome<()> {
        let start = self.at;
        self.at += 1;
        let (byte, length) = match self.text[self.at..] {
            [b'\\', b'\'', b'\'', ..] => (Some(b'\''), 3),
            [b'\\', letter, b'\'', ..] => (unescape(letter), 3),
            [byte, b'\'', ..] if byte != b'\\' && byte != b'\n' => (Some(byte), 2),
            [first, ..] if starts_name(first) => {
                let name = self.take_ascii(|byte| continues_name(byte) && byte != b'\'');
                self.push(TokenKind::TypeVariable(name.into()), start);
                return Ok(());
            }
            _ => return Err(self.error(start, "a character literal holds one byte between its quotes")),
        };
        self.at += length;
        let byte = byte.ok_or_else(|| self.error(start, "unknown escape"))?;
        self.push_text(&[byte], start);
        Ok(())
    }

    fn push_text(&mut self, text: &[u8], start: usize) {
        self.push(TokenKind::Literal(Constant::Str(text.into())), start);
    }

    fn string(&mut self) -> Outcome<()> {
        let quote = self.at;
        self.at += 1;
        let mut start = quote;
        loop {
            let text = self.text_part(quote)?;
            self.push_text(&text, start);
            if self.text[self.at - 1] == b'"' {
                return Ok(());
            }
            self.interpolation()?;
            start = self.at;
        }
    }

    /// Reads a string up to and including its next `{` or its closing quote. A CR in it is text.
    fn text_part(&mut self, quote: usize) -> Outcome<Vec<u8>> {
        let mut text = Vec::new();
        loop {
            text.extend_from_slice(self.take_while(|byte| !matches!(byte, b'"' | b'{' | b'\\' | b'\n')));
            match self.text[self.at..] {
                [b'"' | b'{', ..] => break,
                [b'\\', b'\n' | b'\r', ..] => {
                    self.at += 2;
                    self.take_while(|byte| byte == b' ' || byte == b'\t');
                }
                [b'\\', letter, ..] => {
                    self.at += 2;
                    text.push(unescape(letter).ok_or_else(|| self.error(self.at - 2, "unknown escape"))?);
                }
                _ => return Err(self.error(quote, "this string does not end on its line")),
            }
        }
        self.at += 1;
        Ok(text)
    }

    /// Reads what follows a `{` in a string, up to and including the `}` that matches it.
    fn interpolation(&mut self) -> Outcome<()> {
        let (whole, brace) = (self.text, self.at - 1);
        let (mut stop, mut open) = (brace, 1);
        while open > 0 {
            stop += 1;
            match whole.get(stop) {
                Some(b'{') => open += 1,
                Some(b'}') => open -= 1,
                None | Some(b'"' | b'\n') => {
                    let hint = "write `\\{` for a brace; an interpolation cannot hold a string literal";
                    let report = self.error(brace, "this `{` starts an interpolation that does not end");
                    return Err(report.hint(hint));
                }
                Some(_) => {}
            }
        }
        self.push(TokenKind::Fixed(INSERTION_START), brace);
        self.text = &whole[..stop];
        self.scan_all()?;
        (self.text, self.at) = (whole, stop + 1);
        self.push(TokenKind::Fixed(INSERTION_END), stop);
        Ok(())
    }
}

fn starts_name(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

fn continues_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'\''
}

fn unescape(letter: u8) -> Option<u8> {
    match letter {
        b'n' => Some(b'\n'),
        b't' => Some(b'\t'),
        b'r' => Some(b'\r'),
        b'0' => Some(0),
        b'\\' | b'"' | b'{' | b'}' => Some(letter),
        _ => None,
    }
}
