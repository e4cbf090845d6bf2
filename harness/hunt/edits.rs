//! A project with a blessed compiler in; out, what has been edited in the compiler since.
//!
//! The blessed compiler is held against its own build of today's sources. One code generator made
//! both, so they differ only where the sources do, however much the edits change in other code.

use std::collections::HashSet;

use anyhow::Result;

use crate::diff::{self, Account, Entry, Input};
use crate::exec::artifact::Artifact;
use crate::project::Project;
use crate::report::edits::{Edited, EditedCode};
use crate::report::trace::Suspect;
use crate::suite::Builder;
use crate::wasm::calls;
use crate::wasm::lines::Lines;
use crate::wasm::names::{FunctionName, function_names};

/// How far a copy is followed through other copies that call it.
const MOST_CALLERS: usize = 4;

/// There is nothing to give if the seed cannot build the sources, or no code or data has changed.
pub fn since_blessed(project: &Project, blessed: &Builder) -> Result<Option<EditedCode>> {
    let build = project.compile(&blessed.compiler, &project.compiler_job())?;
    let (Some(old), Some(new)) = (blessed.compiler.module(), build.product()) else {
        return Ok(None);
    };
    let options = diff::Options { most_diffs: 20, most_lines: 40, ..diff::Options::default() };
    let account = diff::examine(Input::of("blessed", old.bytes()), Input::of("now", new.bytes()), &options);
    let functions = Today::of(new, &account).edited(&account);
    Ok((functions.len() + account.report.data.places > 0).then_some(EditedCode { functions, account }))
}

/// The build of today's sources.
struct Today<'a> {
    module: &'a Artifact,
    lines: Lines<'a>,
    functions: Vec<FunctionName<'a>>,
    changed: HashSet<&'a str>,
}

impl<'a> Today<'a> {
    fn of(module: &'a Artifact, account: &'a Account) -> Self {
        let changes = &account.report.functions;
        let changed = changes.changed.iter().chain(&changes.added).map(|entry| entry.name.as_str()).collect();
        Today { module, lines: module.lines(), functions: function_names(module.bytes()), changed }
    }

    /// Each function of the source once, however many places it was inlined or copied in. An edit disturbs the
    /// inlined code beside it too, so an inlined function stands alone only if it has changed in several places.
    fn edited(&self, account: &Account) -> Vec<Edited> {
        let (changes, mut edited) = (account.changed_places(), Vec::<Edited>::new());
        let is_widespread = |inlined: &Entry| {
            changes.iter().flat_map(|(_, other)| other).filter(|other| other.name == inlined.name).count() > 1
        };
        let suspect = |Entry { name, place }: &Entry| Suspect { name: name.clone(), place: place.clone() };
        for (holder, inlined) in &changes {
            let found = match inlined.as_ref().filter(|inlined| is_widespread(inlined)) {
                Some(inlined) => Edited { function: suspect(inlined), through: None, inlined: None },
                None => {
                    let user = self.user_of_copy(&holder.name);
                    let through = user.as_ref().map(|_| suspect(holder));
                    let function = user.unwrap_or_else(|| suspect(holder));
                    Edited { function, through, inlined: inlined.as_ref().map(suspect) }
                }
            };
            if edited.iter().all(|earlier| earlier.function.name != found.function.name) {
                edited.push(found);
            }
        }
        edited
    }

    /// If `name` is a copy of a function whose own source has not changed, the call that it was made for.
    fn user_of_copy(&self, name: &str) -> Option<Suspect> {
        let mut copy =
            self.functions.iter().find(|it| it.name == name).filter(|it| self.has_unchanged_twin(it))?;
        for _ in 0..MOST_CALLERS {
            let (caller, offset) = calls::first_call_of(self.module.bytes(), copy.index).ok()??;
            let caller = self.functions.iter().find(|function| function.index == caller)?;
            let frame = self.lines.frames(caller.index, Some(offset)).remove(0);
            if frame.inlined.is_some() || !self.has_unchanged_twin(caller) {
                let name = frame.inlined.unwrap_or_else(|| caller.name.to_owned());
                return Some(Suspect { name, place: frame.place.map(|place| place.to_string()) });
            }
            copy = caller;
        }
        None
    }

    fn has_unchanged_twin(&self, function: &FunctionName) -> bool {
        let source = |it: &FunctionName| self.lines.of_function(it.index);
        let twins = self.functions.iter().filter(|it| it.source_name == function.source_name);
        let mut unchanged = twins.filter(|it| it.index != function.index && !self.changed.contains(it.name));
        unchanged.any(|twin| source(twin) == source(function))
    }
}
