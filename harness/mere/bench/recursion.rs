//! Each program of the folder `recursion` in; the times of its forms at several depths out.
//!
//! Such a program takes a form and a depth as arguments, and lists its forms in a comment. All
//! of them must print the same.

use std::path::Path;

use anyhow::{Context, Result};

use super::context::Bench;
use super::programs::sources_in;
use super::report::{Comparison, Row};
use super::stopwatch::Entry;
use crate::support::text;

const FORMS: &str = "// bench-forms:";
const DEPTHS: [usize; 3] = [10, 1_000, 100_000];

impl Bench<'_> {
    pub(super) fn recursion(&self) -> Result<Vec<Comparison>> {
        let folder = self.plan.folder.join("recursion");
        let sources = if folder.exists() { sources_in(&folder)? } else { Vec::new() };
        let taken = sources.iter().filter(|(name, _)| self.starts(name));
        taken.map(|(name, source)| self.compare_forms(name, source)).collect()
    }

    fn compare_forms(&self, name: &str, source: &Path) -> Result<Comparison> {
        let text = text::read(source)?;
        let listed =
            text.lines().find_map(|line| line.strip_prefix(FORMS)).filter(|forms| !forms.trim().is_empty());
        let listed =
            listed.with_context(|| format!("{} needs a line `{FORMS} FORM...`", source.display()))?;
        let forms: Vec<String> = listed.split_whitespace().map(str::to_owned).collect();
        let program = self.build_with_stage2(source)?;
        let row = |depth: usize| {
            let entry =
                |form: &String| Ok([program.clone()?, vec![form.clone(), depth.to_string()]].concat());
            let entries: Vec<Entry> = forms.iter().map(entry).collect();
            Ok(Row { name: format!("depth {depth}"), cells: self.race(&entries, None)? })
        };
        let rows = DEPTHS.into_iter().map(row).collect::<Result<_>>()?;
        Ok(Comparison::new(name, forms, rows))
    }
}
