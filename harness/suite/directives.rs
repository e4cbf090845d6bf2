//! A program's source in, the directives in its comments out.
//!
//! A directive is `KEY: VALUE` alone on a line, after any comment marker.

use anyhow::{Context, Result, bail, ensure};

use crate::support::quantity::Size;
use crate::support::text;

/// Comment markers that need closing, which is then no part of the value.
const BRACKETS: [(&str, &str); 5] = [("/*", "*/"), ("(*", "*)"), ("(;", ";)"), ("{-", "-}"), ("<!--", "-->")];

/// What a program says about itself.
#[derive(Clone, Debug, Default)]
pub struct Directives {
    /// `expect-exit`: the program's status, or the compiler's if it must be refused.
    pub exit: Option<i32>,
    /// `expect-stderr`: texts that the program writes there.
    pub stderr: Vec<String>,
    /// `expect-error`: the program must be refused, with these texts in the diagnostics.
    pub errors: Vec<String>,
    /// `expect-warning`: texts in the diagnostics, from stage1 on.
    pub warnings: Vec<String>,
    /// `first-stage`: earlier stages skip the program.
    pub first_stage: usize,
    /// `build-args`: the compiler's further arguments, from stage1 on.
    pub build_args: Vec<String>,
    /// `run-args`: the program's arguments.
    pub run_args: Vec<String>,
    /// `run-stack`: the program's stack.
    pub run_stack: Option<Size>,
    /// `skip-variant`: variants that leave the program out.
    pub skipped_variants: Vec<String>,
}

impl Directives {
    /// Reads the directives in `source`, which need not be valid text.
    pub fn parse(source: &[u8]) -> Result<Directives> {
        Directives::default().with_lines(source, true)
    }

    /// These and the directives of NAME.expect, which need no comment marker.
    pub(super) fn with_file(self, content: &[u8]) -> Result<Directives> {
        self.with_lines(content, false)
    }

    fn with_lines(mut self, source: &[u8], needs_marker: bool) -> Result<Directives> {
        let source = text::normalise(source);
        for (number, line) in (1..).zip(String::from_utf8_lossy(&source).lines()) {
            if let Some((key, value)) = key_and_value(line, needs_marker) {
                self.set(key, value).with_context(|| format!("line {number}: `{key}`"))?;
            }
        }
        Ok(self)
    }

    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let words = || shlex::split(value).context("a quotation is not closed");
        let text = || {
            ensure!(!value.is_empty(), "it needs a text");
            Ok(value.to_owned())
        };
        match key {
            "expect-exit" => self.exit = Some(value.parse()?),
            "expect-stderr" => self.stderr.push(text()?),
            "expect-error" => self.errors.push(value.to_owned()),
            "expect-warning" => self.warnings.push(text()?),
            "first-stage" => self.first_stage = value.parse()?,
            "build-args" => self.build_args.extend(words()?),
            "run-args" => self.run_args.extend(words()?),
            "run-stack" => self.run_stack = Some(value.parse().map_err(anyhow::Error::msg)?),
            "skip-variant" => self.skipped_variants.extend(words()?),
            // A misspelt expectation would otherwise be a check that never runs.
            _ if key.starts_with("expect-") => bail!("there is no such directive"),
            _ => {}
        }
        Ok(())
    }
}

/// The variables of the `run-env` directives in `content`. [`Directives`] is built by literal, and has no place for them.
pub(super) fn environment(content: &[u8], needs_marker: bool) -> Result<Vec<(String, String)>> {
    let mut variables = Vec::new();
    for (number, line) in (1..).zip(String::from_utf8_lossy(&text::normalise(content)).lines()) {
        let Some(("run-env", value)) = key_and_value(line, needs_marker) else { continue };
        let wrong = || format!("line {number}: `run-env` takes NAME=VALUE, quoted as in a shell");
        for word in shlex::split(value).with_context(wrong)? {
            let (name, value) =
                word.split_once('=').filter(|(name, _)| !name.is_empty()).with_context(wrong)?;
            variables.push((name.to_owned(), value.to_owned()));
        }
    }
    Ok(variables)
}

fn key_and_value(line: &str, needs_marker: bool) -> Option<(&str, &str)> {
    let line = line.trim();
    let rest = line.trim_start_matches(|c: char| c.is_ascii_punctuation() && !matches!(c, '"' | '`'));
    let marker = &line[..line.len() - rest.len()];
    let closer = BRACKETS.iter().find(|(opener, _)| marker.starts_with(opener));
    let rest = closer.and_then(|(_, closer)| rest.strip_suffix(closer)).unwrap_or(rest);
    let rest = rest.trim();
    let (key, value) = rest.split_once(':').or((rest == "expect-error").then_some((rest, "")))?;
    let is_marked = !needs_marker || !marker.is_empty();
    (is_marked && !key.contains(' ')).then(|| (key, value.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_comment_marker_will_do() -> Result<()> {
        let source =
            "\u{feff}# expect-exit: 3\r\n\t/* expect-stderr: a: b */\n;; run-args: 'x y' z\nexpect-exit: 4";
        let found = Directives::parse(source.as_bytes())?;
        assert_eq!(found.exit, Some(3));
        assert_eq!(found.stderr, ["a: b"]);
        assert_eq!(found.run_args, ["x y", "z"]);
        Ok(())
    }

    #[test]
    fn a_variable_needs_a_name_and_a_value() -> Result<()> {
        let found = environment(b"# run-env: A= 'B=x =y'\nrun-env: C=1", true)?;
        assert_eq!(found, [("A".into(), String::new()), ("B".into(), "x =y".into())]);
        for words in ["A", "=1", "'A=1"] {
            assert!(environment(format!("run-env: {words}").as_bytes(), false).is_err(), "{words}");
        }
        Ok(())
    }

    #[test]
    fn a_misspelt_expectation_is_an_error() {
        let error = Directives::parse(b"\n// expect-eror: x").unwrap_err();
        assert_eq!(format!("{error:#}"), "line 2: `expect-eror`: there is no such directive");
    }
}
