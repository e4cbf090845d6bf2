//! A commit's sources and today's in; out, the edits between them, and the stage that any choice of those gives.

use std::collections::BTreeSet;
use std::fs;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::build::compiler::Compiler;
use crate::project::Project;
use crate::report::edits::SourceEdit;
use crate::support::files::{self, slash_separated};

/// A source file, or the manifest, that is not as it was.
struct File {
    /// From the root.
    name: String,
    /// Where the user has it, or had it.
    path: PathBuf,
    /// Its content then and now, where it exists.
    sides: [Option<Vec<u8>>; 2],
}

/// A run of changed lines. A file that came or went is one edit.
struct Edit {
    file: usize,
    /// The lines on each side, from 0.
    lines: [Range<usize>; 2],
}

pub struct Patches {
    /// The project at the commit, in whose scratch copy the mixtures are written.
    base: Project,
    files: Vec<File>,
    edits: Vec<Edit>,
}

impl Patches {
    pub fn between(base: Project, today: &Project) -> Patches {
        let manifest = today.manifest_path().file_name().map(|name| slash_separated(name.as_ref()));
        let names =
            BTreeSet::from_iter(base.sources().iter().chain(today.sources()).cloned().chain(manifest));
        let read = |name: String| File {
            path: files::without_dots(&today.root().join(&name)),
            sides: [&base, today].map(|side| fs::read(side.root().join(&name)).ok()),
            name,
        };
        let files = Vec::from_iter(names.into_iter().map(read).filter(|file| file.sides[0] != file.sides[1]));
        let edits_of = |(number, file): (usize, &File)| {
            file.changed_lines().into_iter().map(move |lines| Edit { file: number, lines })
        };
        let edits = files.iter().enumerate().flat_map(edits_of).collect();
        Patches { base, files, edits }
    }

    pub fn count(&self) -> usize {
        self.edits.len()
    }

    /// Stage `number` of the commit's sources with only the `chosen` edits, if that can be built.
    pub fn stage(&self, chosen: &[usize], number: usize) -> Result<Option<Compiler>> {
        let tree = &self.base.revision().context("the base is a commit's")?.tree;
        for (number, file) in self.files.iter().enumerate() {
            let own = chosen.iter().map(|&at| &self.edits[at]).filter(|edit| edit.file == number);
            tree.put(&file.path, file.with(&Vec::from_iter(own)).as_deref())?;
        }
        let Ok(mixed) = Project::open(self.base.manifest_path(), self.base.shared_engine()) else {
            return Ok(None);
        };
        Ok(mixed.stage(number)?.ok())
    }

    pub fn shown(&self, edit: usize) -> SourceEdit {
        let Edit { file, lines } = &self.edits[edit];
        let file = &self.files[*file];
        let [removed, added] = [0, 1].map(|side| {
            let text = |line: &&[u8]| String::from_utf8_lossy(line).trim_end().to_owned();
            file.lines(side)[lines[side].clone()].iter().map(text).collect()
        });
        SourceEdit { file: file.name.clone(), line: lines[1].start + 1, removed, added }
    }
}

impl File {
    fn lines(&self, side: usize) -> Vec<&[u8]> {
        self.sides[side].iter().flat_map(|content| content.split_inclusive(|byte| *byte == b'\n')).collect()
    }

    fn changed_lines(&self) -> Vec<[Range<usize>; 2]> {
        let (old, new) = (self.lines(0), self.lines(1));
        if self.sides.contains(&None) {
            return vec![[0..old.len(), 0..new.len()]];
        }
        let steps = capture_diff_slices(Algorithm::Patience, &old, &new);
        let changes = steps.iter().filter(|step| step.tag() != DiffTag::Equal);
        changes.map(|step| [step.old_range(), step.new_range()]).collect()
    }

    /// Its content with only these of its edits, which are in order.
    fn with(&self, edits: &[&Edit]) -> Option<Vec<u8>> {
        if self.sides.contains(&None) {
            return self.sides[usize::from(!edits.is_empty())].clone();
        }
        let (mut lines, new) = (self.lines(0), self.lines(1));
        for Edit { lines: [removed, added], .. } in edits.iter().rev() {
            lines.splice(removed.clone(), new[added.clone()].iter().copied());
        }
        Some(lines.concat())
    }
}
