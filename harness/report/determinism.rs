//! What the check of determinism did, as data; and its words, which claim just that.

use std::collections::BTreeSet;
use std::fmt::Display;

use crate::build::compiler::{Build, Compiler};
use crate::exec::host::BEYOND_CONTROL;
use crate::exec::variation::Circumstance;
use crate::support::text::count;

const MOST_FILES_NAMED: usize = 12;

#[derive(Default)]
pub(crate) struct Scrutiny {
    pub rebuildings: Vec<Rebuilding>,
    /// The stage that built the programs again; how many it did, and how many were selected.
    pub programs: Option<(String, usize, usize)>,
    /// How many builds by that stage's variants were made again.
    pub variant_builds: usize,
    /// The words of `[determinism] allow`.
    pub allowed: Vec<String>,
    /// The files that builds wrote besides their outputs.
    pub strays: BTreeSet<String>,
}

/// What the harness controls of a host process, beyond its time and its output.
#[derive(Clone, Copy, Default)]
pub(crate) struct Control {
    pub is_isolated: bool,
    pub is_node: bool,
    pub has_stack_limit: bool,
}

/// One compiler's second build of its successor.
pub(crate) struct Rebuilding {
    pub compiler: Compiler,
    pub is_outside: bool,
    pub varied: BTreeSet<Circumstance>,
    /// Why a host process was not moved to a copy of the checkout.
    pub failure_in_copy: Option<Build>,
}

impl Scrutiny {
    /// For a check that holds. Compilers for which the same was varied share a clause.
    pub(crate) fn summary(&self) -> String {
        let clause = |group: &[Rebuilding]| {
            let names = listed(group.iter().map(|each| &each.compiler.name));
            match (group[0].varied.is_empty(), group[0].is_outside) {
                (true, _) => format!("from {names} with nothing varied"),
                (false, false) => format!("from {names} with {} varied", listed(&group[0].varied)),
                (false, true) => format!("from {names} with only {} varied", listed(&group[0].varied)),
            }
        };
        let mut clauses: Vec<String> =
            self.rebuildings.chunk_by(|a, b| a.varied == b.varied).map(clause).collect();
        if let Some((stage, done, selected @ 1..)) = &self.programs {
            let part = if done == selected { String::new() } else { format!("{done} of ") };
            let variants = match self.variant_builds {
                0 => String::new(),
                builds => format!(", and for {} by its variants", count(builds, "build")),
            };
            clauses.push(format!(
                "so too, with the diagnostics, from {stage} for {part}{}{variants}",
                count(*selected, "program")
            ));
        }
        if !self.allowed.is_empty() {
            clauses.push(format!("not tried, because the manifest allows it: {}", self.allowed.join(", ")));
        }
        format!("same bytes {}", clauses.join("; "))
    }

    pub(crate) fn notes(&self) -> Vec<String> {
        let stayed = |each: &Rebuilding| {
            let (name, failure) = (&each.compiler.name, each.failure_in_copy.as_ref()?.shortfall());
            Some(format!("{name} was rebuilt in the checkout itself, because in a copy of it, it {failure}"))
        };
        let strays = Vec::from_iter(self.strays.iter().cloned());
        let strays = (!strays.is_empty())
            .then(|| format!("builds also write files that nothing compares: {}", some_of(&strays)));
        self.rebuildings.iter().filter_map(stayed).chain(strays).collect()
    }

    /// What is neither fixed nor varied for `who`, which runs the compilers that `is_one` picks, if any.
    pub(crate) fn beyond_control(
        &self,
        who: &str,
        is_one: impl Fn(&Compiler) -> bool,
        control: Control,
    ) -> String {
        use Circumstance::{Clock, CompilerPath, Environment, Randomness};
        let rebuildings: Vec<_> = self.rebuildings.iter().filter(|each| is_one(&each.compiler)).collect();
        let was_varied = |it: &Circumstance| {
            !rebuildings.is_empty() && rebuildings.iter().all(|each| each.varied.contains(it))
        };
        let rest =
            Circumstance::all().filter(|it| ![Clock, Randomness, Environment, CompilerPath].contains(it));
        let rest: String = rest.filter(|it| !was_varied(it)).map(|it| format!("{it}, ")).collect();
        let (mut beyond, mut narrow) = (BEYOND_CONTROL.to_owned(), Vec::new());
        narrow.extend(
            control.is_node.then_some((
                "the clock, randomness, ",
                "the clock and randomness outside Node's own calls, ",
            )),
        );
        narrow.extend(control.is_isolated.then_some((
            "the rest of the inherited environment, which files are reached (a cache of its own among them)",
            "the files and programs outside its copy of the declared ones (the cache follows only the runner and `tools`)",
        )));
        narrow.extend(control.has_stack_limit.then_some(("the stack and memory limits", "the memory limit")));
        for (whole, part) in narrow {
            beyond = beyond.replace(whole, part);
        }
        format!("for {who}, {rest}{beyond}")
    }
}

/// The words for files of the checkout that were touched while host commands ran.
pub(crate) fn left_in_checkout(files: &[String]) -> String {
    format!(
        "files in the checkout that changed as host commands ran, and that a later build may read: {}",
        some_of(files)
    )
}

fn some_of(files: &[String]) -> String {
    match files.split_at_checked(MOST_FILES_NAMED) {
        Some((named, rest @ [_, ..])) => format!("{}, and {} more", named.join(", "), rest.len()),
        _ => files.join(", "),
    }
}

/// `a, b and c`.
fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match &items[..] {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => items.concat(),
    }
}
