//! Every possible edit in; out, those that the manifest and the command line leave, in the order to try them.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Result, ensure};
use similar::{DiffTag, TextDiff};

use crate::manifest::Place;
use crate::project::Project;
use crate::project::git::Repository;
use crate::strength::edits::{Site, Source};
use crate::support::{files, text};
use crate::verify::{Selection, Shard};

/// Which mutants to try. The default is all.
#[derive(Default)]
pub(crate) struct Choice {
    /// Only in these files and folders, each a whole path and perhaps some lines of it.
    pub places: Vec<Place>,
    /// Only in the lines that have changed since this revision.
    pub since: Option<String>,
    pub sample: Option<Sample>,
    pub seed: u64,
    pub shard: Option<Shard>,
}

#[derive(Clone, Copy)]
pub(crate) enum Sample {
    Any(usize),
    /// As many as it takes to find this many that build.
    Viable(usize),
}

impl Choice {
    /// Keeps the sites that are in the chosen places.
    pub(super) fn narrow(&self, project: &Project, sources: &[Source], sites: &mut Vec<Site>) -> Result<()> {
        let table = &project.config().mutate;
        sites.retain(|site| !table.exclude.iter().any(|place| place.holds(&site.edit.file, site.edit.line)));
        sites.retain(|site| !table.exclude_lines.iter().any(|text| site.line().contains(text.as_str())));
        if !self.places.is_empty() {
            let places = self.places.iter().map(|place| sources_in(project, place));
            let places = places.collect::<Result<Vec<_>>>()?.concat();
            sites.retain(|site| places.iter().any(|place| place.holds(&site.edit.file, site.edit.line)));
        }
        if let Some(revision) = &self.since {
            let changed = changed_lines(project, sources, revision)?;
            sites.retain(|site| changed[site.edit.file.as_str()].contains(&site.edit.line));
        }
        Ok(())
    }

    /// A larger sample with the same seed starts with the smaller one, and the shards share one sample.
    pub(super) fn draw<'a>(&self, mut sites: Vec<Site<'a>>) -> Vec<Site<'a>> {
        if self.sample.is_some() {
            fastrand::Rng::with_seed(self.seed).shuffle(&mut sites);
        }
        if let Some(Sample::Any(size)) = self.sample {
            sites.truncate(size);
        }
        Selection { shard: self.shard, ..Selection::default() }.share(sites)
    }

    pub(super) fn describe(&self) -> Option<String> {
        let sample = self.sample.map(|_| format!("a sample with seed {}", self.seed));
        let parts =
            Vec::from_iter(sample.into_iter().chain(self.shard.map(|shard| format!("shard {shard}"))));
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}

/// The same place for each source that is at or under its path.
fn sources_in(project: &Project, place: &Place) -> Result<Vec<Place>> {
    let real = files::real_path(Path::new(&place.file))?;
    let is_inside = |name: &&String| {
        let path = project.root().join(name);
        path.ancestors().any(|way| dunce::canonicalize(way).is_ok_and(|way| way == real))
    };
    let found = project.sources().iter().filter(is_inside);
    let found = Vec::from_iter(found.map(|name| Place { file: name.clone(), ..place.clone() }));
    ensure!(!found.is_empty(), "{} holds none of the compiler's sources", real.display());
    Ok(found)
}

/// For each source, its lines that are not in the commit at which the checkout parted from `revision`.
fn changed_lines<'a>(
    project: &Project,
    sources: &'a [Source],
    revision: &str,
) -> Result<HashMap<&'a str, HashSet<usize>>> {
    let repository = Repository::holding(project.root())?;
    let base = repository.fork(&repository.commit(revision)?, &repository.commit("HEAD")?)?;
    let lines = |source: &'a Source| {
        let real = files::real_path(&project.root().join(&source.name))?;
        let Ok(path) = real.strip_prefix(repository.top()) else {
            return Ok((source.name.as_str(), HashSet::new()));
        };
        let old = repository.text_at(&base, path).unwrap_or_default();
        let new = String::from_utf8_lossy(&text::normalise(&source.bytes)).into_owned();
        let [old, new] = [&old, &new].map(|text| Vec::from_iter(text.lines()));
        let diff = TextDiff::from_slices(&old, &new);
        let changes = diff.ops().iter().filter(|change| change.tag() != DiffTag::Equal);
        Ok((source.name.as_str(), changes.flat_map(|change| change.new_range()).map(|at| at + 1).collect()))
    };
    sources.iter().map(lines).collect()
}
