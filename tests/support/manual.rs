//! A page of the manual in; out, its blocks, and whether the output that they show is real.

use std::fs;
use std::path::Path;

use super::{CHECKOUT, Folder, files_under};

/// A line that stands for any number of lines that a page leaves out.
const GAP: &str = "...";

pub fn page(name: &str) -> String {
    fs::read_to_string(Path::new(CHECKOUT).join(name)).unwrap()
}

/// The name of the README, and of each page in docs/.
pub fn pages() -> Vec<String> {
    let files = files_under(&Path::new(CHECKOUT).join("docs"));
    let names = files.iter().map(|path| path.strip_prefix(CHECKOUT).unwrap().to_str().unwrap());
    ["README.md"].into_iter().chain(names.filter(|name| name.ends_with(".md"))).map(str::to_owned).collect()
}

/// Each stretch of text between fenced blocks.
pub fn prose(page: &str) -> impl Iterator<Item = &str> {
    page.split("```").step_by(2)
}

/// The text of each fenced block in `language`.
pub fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// Runs each `$ COMMAND` of a session in `folder`, and demands that its output starts as shown.
/// Lines are compared as `mask` leaves them.
pub fn replay(session: &str, folder: &Folder, mask: fn(&str) -> String) {
    assert!(session.starts_with("$ "), "a session starts with a command:\n{session}");
    for step in format!("\n{session}").split("\n$ ").skip(1) {
        let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
        let printed = folder.shell(command).stdout;
        let [shown_lines, printed_lines] =
            [shown, &printed].map(|text| Vec::from_iter(text.lines().map(mask)));
        assert!(
            starts_as_shown(&printed_lines, &shown_lines),
            "the manual shows `{command}` printing:\n{shown}\n\nbut it prints:\n{printed}"
        );
    }
}

pub fn starts_as_shown(printed: &[String], shown: &[String]) -> bool {
    match shown {
        [] => true,
        [line, rest @ ..] if line == GAP => {
            (0..=printed.len()).any(|at| starts_as_shown(&printed[at..], rest))
        }
        [line, rest @ ..] => printed.first() == Some(line) && starts_as_shown(&printed[1..], rest),
    }
}

/// `line` with single spaces, and `TIME` for a time at its end, which no two runs share.
pub fn timeless(line: &str) -> String {
    match &Vec::from_iter(line.split_whitespace())[..] {
        [start @ .., "cached"] => start.join(" ") + " TIME",
        [start @ .., seconds, "s"] if seconds.parse::<f64>().is_ok() => start.join(" ") + " TIME",
        words => words.join(" "),
    }
}
