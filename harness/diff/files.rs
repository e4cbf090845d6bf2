//! Two files that are not wasm in; out, how they differ: ELF by section and by function, text by
//! lines, and anything else by its bytes.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Options;
use super::elf::Elf;
use super::html::{escaped, whole_page};
use super::hunks::compare_texts;
use super::report::Listing;
use super::text::TextReport;
use crate::support::digest::Digest;
use crate::support::text::{counted, one_line};

const NAMES_IN_SUMMARY: usize = 8;
const BYTES_IN_LINE: usize = 16;

/// Two files, each with its label.
pub(crate) type Sides<'a> = [(&'a str, &'a [u8]); 2];

#[derive(Serialize)]
pub(crate) struct Difference {
    /// `identical`, or what they were compared as: `elf`, `text` or `bytes`.
    kind: &'static str,
    old: Side,
    new: Side,
    sections: Changes,
    functions: Changes,
    pub diffs: Vec<Diff>,
}

#[derive(Serialize)]
struct Side {
    label: String,
    size: usize,
    sha256: Digest,
}

#[derive(Default, Serialize)]
struct Changes {
    changed: Vec<String>,
    added: Vec<String>,
    removed: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Diff {
    /// A function or a section; empty for the whole file.
    name: String,
    listing: Listing,
}

pub(crate) fn compare(sides: Sides, options: &Options) -> Difference {
    let [old, new] = sides.map(|(label, bytes)| Side {
        label: label.to_owned(),
        size: bytes.len(),
        sha256: Digest::of(bytes),
    });
    let (sections, functions, diffs) = Default::default();
    let mut found = Difference { kind: "bytes", old, new, sections, functions, diffs };
    let bytes = sides.map(|side| side.1);
    let whole = |[old, new]: [String; 2]| Diff {
        name: String::new(),
        listing: compare_texts(&old, &new, options.most_lines),
    };
    let is_wanted = options.function.is_none() && options.most_diffs > 0 && bytes[0] != bytes[1];
    match (
        bytes.map(Elf::read),
        bytes.map(|bytes| str::from_utf8(bytes).ok().filter(|it| !it.contains('\0'))),
    ) {
        ([Some(old), Some(new)], _) => found.add_elf([old, new], options),
        (_, [Some(old), Some(new)]) => {
            found.kind = "text";
            found.diffs.extend(is_wanted.then(|| whole([old, new].map(str::to_owned))));
        }
        _ => found.diffs.extend(is_wanted.then(|| whole(bytes.map(dump)))),
    }
    if bytes[0] == bytes[1] {
        found.kind = "identical";
    }
    found
}

/// A few plain lines that say how two files differ.
pub(crate) fn summary(sides: Sides) -> String {
    compare(sides, &Options { most_diffs: 0, ..Options::default() }).render(false)
}

impl Difference {
    fn add_elf(&mut self, files: [Elf; 2], options: &Options) {
        let sections = files
            .each_ref()
            .map(|elf| BTreeMap::from_iter(elf.regions.iter().map(|it| (it.name.clone(), it.bytes))));
        let functions = files.each_ref().map(Elf::functions);
        (self.kind, self.sections, self.functions) = ("elf", Changes::of(&sections), Changes::of(&functions));
        let diff = |name: &String, [old, new]: [String; 2]| Diff {
            name: name.clone(),
            listing: compare_texts(&old, &new, options.most_lines),
        };
        let of_function = |name: &String| {
            diff(name, functions.each_ref().map(|side| side.get(name).cloned().unwrap_or_default()))
        };
        let of_section = |name: &String| diff(name, sections.each_ref().map(|side| dump(side[name])));
        self.diffs = match &options.function {
            Some(name) => Vec::from_iter(
                functions.iter().any(|side| side.contains_key(name)).then(|| of_function(name)),
            ),
            None if self.functions.changed.is_empty() => {
                self.sections.changed.iter().take(options.most_diffs).map(of_section).collect()
            }
            None => self.functions.changed.iter().take(options.most_diffs).map(of_function).collect(),
        };
    }

    fn headline(&self) -> String {
        let how = match (self.kind, self.functions.changed.len()) {
            ("identical", _) => "are identical".to_owned(),
            ("elf", 0) => {
                "differ, but in no instruction of a function that both have, with addresses hidden".to_owned()
            }
            ("elf", count) => format!("differ in {}", counted(count, "function")),
            (kind, _) => format!("differ, and are compared as {kind}"),
        };
        one_line(&format!("{} and {} {how}", self.old.label, self.new.label)).into_owned()
    }

    pub(crate) fn render(&self, colour: bool) -> String {
        let mut lines = vec![self.headline()];
        for Side { label, size, sha256 } in [&self.old, &self.new] {
            lines.push(format!("  {label:<10} {}, sha256 {}", counted(*size, "byte"), sha256.short()));
        }
        for (what, changes) in [("sections", &self.sections), ("functions", &self.functions)] {
            let lists =
                [("changed", &changes.changed), ("added", &changes.added), ("removed", &changes.removed)];
            for (how, names) in lists.into_iter().filter(|(_, names)| !names.is_empty()) {
                let (shown, rest) = names.split_at(names.len().min(NAMES_IN_SUMMARY));
                let more = if rest.is_empty() { String::new() } else { format!(", and {} more", rest.len()) };
                lines.push(format!("{what} {how}: {}{more}", shown.join(", ")));
            }
        }
        let mut text: String = lines.iter().map(|line| one_line(line).into_owned() + "\n").collect();
        for Diff { name, listing } in &self.diffs {
            let [old, new] = [&self.old, &self.new].map(|side| format!("{} {name}", side.label));
            text += "\n";
            text += &TextReport::new(colour).listing(old.trim_end(), new.trim_end(), listing).finish();
        }
        text
    }

    pub(crate) fn page(&self) -> String {
        let lines: String = self.render(false).lines().skip(1).map(|line| escaped(line) + "\n").collect();
        whole_page(&self.headline(), "", &format!("<pre>{lines}</pre>\n"))
    }
}

impl Changes {
    fn of<T: PartialEq>([old, new]: &[BTreeMap<String, T>; 2]) -> Changes {
        let mut changes = Changes::default();
        for name in BTreeSet::from_iter(old.keys().chain(new.keys())) {
            match (old.get(name), new.get(name)) {
                (before, after) if before == after => {}
                (None, _) => changes.added.push(name.clone()),
                (_, None) => changes.removed.push(name.clone()),
                _ => changes.changed.push(name.clone()),
            }
        }
        changes
    }
}

/// The bytes as lines. One ends after a string, so that an insertion does not shift all that follows.
fn dump(bytes: &[u8]) -> String {
    let pieces = bytes.chunk_by(|before, after| *before != 0 || *after == 0);
    let line =
        |bytes: &[u8]| format!("{:<32}  {}\n", data_encoding::HEXLOWER.encode(bytes), bytes.escape_ascii());
    pieces.flat_map(|piece| piece.chunks(BYTES_IN_LINE)).map(line).collect()
}
