//! Errors: a report goes in, and text with the source line marked comes out.
//! The first error ends the compilation.

use std::fmt;

use super::source::{Place, Sources, Span};

/// A longer line shows only this many characters of each of its three parts.
const WIDEST_PART: usize = 120;

#[derive(Clone, Copy, Debug)]
pub enum Code {
    Syntax,
    Name,
    Type,
    Import,
    Encoding,
    Limit,
    Attribute,
    NotCore,
    Unsupported,
}

impl Code {
    fn name(self) -> &'static str {
        match self {
            Code::Syntax => "SYNTAX",
            Code::Name => "NAME",
            Code::Type => "TYPE",
            Code::Import => "IMPORT",
            Code::Encoding => "ENCODING",
            Code::Limit => "LIMIT",
            Code::Attribute => "ATTRIBUTE",
            Code::NotCore => "NOT_CORE",
            Code::Unsupported => "UNSUPPORTED",
        }
    }
}

#[derive(Debug)]
pub struct Report {
    code: Code,
    span: Span,
    message: String,
    hint: Option<String>,
}

pub type Outcome<T> = Result<T, Box<Report>>;

pub fn refuse(code: Code, span: Span, message: impl Into<String>) -> Box<Report> {
    Box::new(Report { code, span, message: message.into(), hint: None })
}

impl Report {
    pub fn hint(mut self: Box<Self>, hint: impl Into<String>) -> Box<Self> {
        self.hint = Some(hint.into());
        self
    }

    pub fn render(&self, sources: &Sources) -> Diagnostic {
        let code = self.code.name();
        let mut lines = vec![format!("error[{code}]: {}", self.message)];
        let place = sources.place(self.span);
        let margin = " ".repeat(place.as_ref().map_or(1, |at| at.line.to_string().len()));
        lines.extend(place.iter().flat_map(|at| excerpt(at, &margin)));
        lines.extend(self.hint.iter().map(|hint| format!("{margin} = hint: {hint}")));
        let lines: Vec<String> = lines.iter().map(|line| printable(line)).collect();
        Diagnostic { code, text: lines.join("\n") }
    }
}

fn excerpt(place: &Place, margin: &str) -> [String; 4] {
    let Place { file, line, column, .. } = place;
    let reverse = |text: &str| text.chars().rev().collect::<String>();
    let lead = reverse(&keep_start(&reverse(&String::from_utf8_lossy(place.before))));
    let marked = keep_start(&String::from_utf8_lossy(place.within));
    let after = keep_start(&String::from_utf8_lossy(place.after));
    let indent: String = lead.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
    let marks = "^".repeat(marked.chars().count().max(1));
    [
        format!("{margin}--> {file}:{line}:{column}"),
        format!("{margin} |"),
        format!("{line} | {lead}{marked}{after}"),
        format!("{margin} | {indent}{marks}"),
    ]
}

fn keep_start(text: &str) -> String {
    match text.char_indices().nth(WIDEST_PART) {
        Some((cut, _)) => format!("{}...", &text[..cut]),
        None => text.to_owned(),
    }
}

/// Control characters in a source file must not reach the terminal.
fn printable(line: &str) -> String {
    line.replace(|c: char| c.is_control() && c != '\t', "?")
}

/// Why stage0 refused a program. `Display` gives the whole message, without a last newline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    code: &'static str,
    text: String,
}

impl Diagnostic {
    /// The `CODE` of `error[CODE]`.
    pub fn code(&self) -> &'static str {
        self.code
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}

impl std::error::Error for Diagnostic {}
