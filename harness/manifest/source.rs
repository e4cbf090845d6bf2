//! A manifest's text and a span of it in; out, an error that shows the line.

use std::ops::Range;

use anyhow::{Error, anyhow};

use crate::support::text;

/// A manifest's name and text.
#[derive(Debug, Default)]
pub(super) struct Source {
    pub(super) name: String,
    pub(super) text: String,
}

impl Source {
    pub(super) fn toml_error(&self, error: &toml::de::Error) -> Error {
        self.error_at(error.span().unwrap_or(0..0), error.message().trim_end())
    }

    pub(super) fn error_at(&self, span: Range<usize>, message: &str) -> Error {
        let before = self.text.get(..span.start).unwrap_or_default();
        let number = before.matches('\n').count() + 1;
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        let column = before[line_start..].chars().count() + 1;
        let line = text::clip(self.text[line_start..].lines().next().unwrap_or_default());
        anyhow!("{}:{number}:{column}: {message}\n  line {number} | {line}", self.name)
    }
}
