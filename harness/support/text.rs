//! Text as people save it, and text that is safe to show.

use std::borrow::Cow;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};

/// The characters of a line that [`clip`] keeps.
const WIDEST_LINE: usize = 200;

/// `bytes` without a UTF-8 byte-order mark, and with CRLF read as LF.
pub fn normalise(bytes: &[u8]) -> Vec<u8> {
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    let ends_a_line = |at: usize| bytes[at..].starts_with(b"\r\n");
    let kept = (0..bytes.len()).filter(|&at| !ends_a_line(at));
    kept.map(|at| bytes[at]).collect()
}

/// The content of the file at `path`; an error names the file.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// The normalised text of the file at `path`, which must be UTF-8.
pub fn read(path: &Path) -> Result<String> {
    let text = String::from_utf8(normalise(&read_bytes(path)?)).ok();
    text.filter(|text| !text.contains('\0')).ok_or_else(|| {
        let path = path.display();
        anyhow!("{path} is not UTF-8 text: if it is UTF-16 or another encoding, save it as UTF-8")
    })
}

/// `text` with its control characters escaped, except line ends and tabs.
pub fn printable(text: &str) -> String {
    escaped(text, |character| character.is_control() && !matches!(character, '\n' | '\t')).into_owned()
}

/// A name or a line from a module, made safe to show: every control character,
/// and those that reorder or hide text, are escaped.
pub fn one_line(text: &str) -> Cow<'_, str> {
    escaped(text, |character| {
        character.is_control()
            || matches!(character, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}')
            || matches!(character, '\u{2060}'..='\u{2069}' | '\u{feff}')
    })
}

fn escaped(text: &str, is_hidden: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&is_hidden) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_hidden(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    Cow::Owned(shown)
}

/// The start of what a program wrote: at most `most_lines` lines of bounded width.
pub fn excerpt(bytes: &[u8], most_lines: usize) -> String {
    let text = String::from_utf8_lossy(bytes);
    let mut lines: Vec<String> = text.lines().take(most_lines).map(clip).collect();
    let left_out = text.lines().count() - lines.len();
    if left_out > 0 {
        lines.push(format!("... and {}", count(left_out, "more line")));
    }
    printable(&lines.join("\n"))
}

/// `bytes` with `change` made to each stretch of text in them. What is not UTF-8 stays.
pub(crate) fn rewrite(bytes: &[u8], change: impl Fn(String) -> String) -> Vec<u8> {
    let rewritten =
        |chunk: std::str::Utf8Chunk| [change(chunk.valid().to_owned()).as_bytes(), chunk.invalid()].concat();
    bytes.utf8_chunks().flat_map(rewritten).collect()
}

/// One line, cut to a width that a log can bear.
pub fn clip(line: &str) -> String {
    match line.char_indices().nth(WIDEST_LINE) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line.to_owned(),
    }
}

/// `text` with each line moved right by `columns`.
pub fn indent(text: &str, columns: usize) -> String {
    let indented = |line| format!("{:columns$}{line}", "").trim_end().to_owned();
    text.lines().map(indented).collect::<Vec<_>>().join("\n")
}

/// A number with its noun: `1 probe`, `2 probes`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Like [`count`], with the digits grouped: `1,024 bytes`.
pub(crate) fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number as u64), if number == 1 { "" } else { "s" })
}

/// `1234567` as `1,234,567`.
pub(crate) fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// A tool's first line without its numbers and without the words that hold `file`:
/// what stays the same when its input is moved or edited.
pub(crate) fn gist(said: &str, file: &str) -> String {
    let words = said.lines().next().unwrap_or_default().split(' ');
    let words = words.filter(|word| !word.contains(file) && !word.contains(char::is_numeric));
    printable(&clip(&words.collect::<Vec<_>>().join(" ")))
}

/// `word` with each placeholder replaced, in one pass: braces in a file's name stay as they are.
pub(crate) fn fill(word: &str, values: &[(&str, &str)]) -> String {
    let mut filled = String::new();
    let mut rest = word;
    while let Some(first) = rest.chars().next() {
        let (name, value) = match values.iter().find(|(name, _)| rest.starts_with(name)) {
            Some(&found) => found,
            None => (&rest[..first.len_utf8()], &rest[..first.len_utf8()]),
        };
        filled.push_str(value);
        rest = &rest[name.len()..];
    }
    filled
}

/// `word` as one word of a shell command.
pub fn shell_word(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| format!("{word:?}"), |quoted| quoted.into_owned())
}

/// `words` as part of a shell command.
pub(crate) fn shell_words(words: &[String]) -> String {
    words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normalising_drops_the_mark_and_only_the_returns_that_end_lines() {
        assert_eq!(normalise(b"\xef\xbb\xbfa\r\nb\rc\r\n"), b"a\nb\rc\n");
    }

    #[test]
    fn an_excerpt_is_bounded_and_cannot_drive_a_terminal() {
        let shown = excerpt(b"\x1b[2Jone\ntwo\nthree", 1);
        assert_eq!(shown, "\\u{1b}[2Jone\n... and 2 more lines");
    }
}
