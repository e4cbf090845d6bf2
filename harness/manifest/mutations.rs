//! `[mutate]` in; out, the manifest's own edits, and the places that are not to be edited.

use std::ops::RangeInclusive;
use std::path::Path;
use std::str::FromStr;

use anyhow::Result;
use serde::Deserialize;
use toml::Spanned;

use super::source::Source;
use crate::support::files;

/// As it is written.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct MutateTable {
    swaps: Vec<Spanned<[String; 2]>>,
    exclude: Vec<Spanned<String>>,
    exclude_lines: Vec<Spanned<String>>,
    comments: Option<Vec<String>>,
}

#[derive(Default)]
pub(crate) struct Mutations {
    /// Texts of which each is put for the other.
    pub swaps: Vec<[String; 2]>,
    pub exclude: Vec<Place>,
    /// No line that holds one of these is edited.
    pub exclude_lines: Vec<String>,
    /// How comments are written, if the manifest says.
    pub comments: Option<Vec<String>>,
}

/// `FILE`, `FILE:12` or `FILE:12-30`.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub file: String,
    pub lines: RangeInclusive<usize>,
}

impl Place {
    pub(crate) fn holds(&self, file: &str, line: usize) -> bool {
        self.file == file && self.lines.contains(&line)
    }
}

impl FromStr for Place {
    type Err = String;

    fn from_str(text: &str) -> Result<Place, String> {
        let with_lines = || {
            let (file, lines) = text.rsplit_once(':')?;
            let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
            Some(Place { file: file.to_owned(), lines: first.parse().ok()?..=last.parse().ok()? })
        };
        let place = with_lines().unwrap_or_else(|| Place { file: text.to_owned(), lines: 1..=usize::MAX });
        if place.lines.is_empty() { Err(format!("the lines of `{text}` run backwards")) } else { Ok(place) }
    }
}

impl MutateTable {
    pub(super) fn resolve(&self, source: &Source, root: &Path) -> Result<Mutations> {
        let is_idle = |swap: &&Spanned<[String; 2]>| matches!(swap.get_ref(), [a, b] if a == b || a.is_empty() || b.is_empty());
        if let Some(swap) = self.swaps.iter().find(is_idle) {
            return Err(source.error_at(swap.span(), "a swap is two different texts, neither of them empty"));
        }
        if let Some(text) = self.exclude_lines.iter().find(|text| text.get_ref().is_empty()) {
            return Err(source.error_at(text.span(), "every line holds an empty text"));
        }
        let mut exclude = Vec::new();
        for entry in &self.exclude {
            let error = |message: String| source.error_at(entry.span(), &message);
            let place: Place = entry.get_ref().parse().map_err(error)?;
            let found =
                files::select(root, [place.file.as_str()]).map_err(|cause| error(cause.to_string()))?;
            if found.files.is_empty() {
                return Err(error(format!("`{}` matches no file", place.file)));
            }
            exclude.extend(found.files.into_iter().map(|file| Place { file, ..place.clone() }));
        }
        Ok(Mutations {
            swaps: self.swaps.iter().map(|swap| swap.get_ref().clone()).collect(),
            exclude,
            exclude_lines: self.exclude_lines.iter().map(|text| text.get_ref().clone()).collect(),
            comments: self.comments.clone(),
        })
    }
}
