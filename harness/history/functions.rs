//! Pairs of modules in; out, the functions whose size or fuel moved most.
//!
//! A function's fuel is the instructions that it ran itself, which a second run counts block by block.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;

use super::input::Running;
use super::measure::{Measurement, exact};
use super::totals::ranking;
use crate::build::compiler::{Compiler, Job};
use crate::exec::artifact::{Artifact, Kind};
use crate::exec::conditions::Usage;
use crate::exec::invocation::{Ending, Outcome};
use crate::manifest::Figure;
use crate::project::Project;
use crate::report::comparison::{Both, Move, Ranking, Unit};
use crate::support::digest::Digest;
use crate::wasm::blocks::Layout;
use crate::wasm::counting::Counting;
use crate::wasm::names::function_names;

/// A figure of each function, by its index.
type ByIndex = BTreeMap<u32, u64>;

/// The functions of one module whose figure changed, by their names in the source.
pub(super) type Changed = Vec<(String, Both<u64>)>;

/// The figures of one name, each with the input that it is in.
type Parts<'a> = Vec<(Option<&'a str>, Both<u64>)>;

/// Functions of one name are taken together, whichever input they are in.
pub(super) fn ranked(figure: Figure, inputs: &[(Option<&str>, Changed)]) -> Ranking {
    let mut by_name: BTreeMap<&str, Parts> = BTreeMap::new();
    for (input, changed) in inputs {
        changed.iter().for_each(|(name, values)| by_name.entry(name).or_default().push((*input, *values)));
    }
    let summed = |(name, parts): (&str, Parts)| {
        let most = parts.iter().max_by_key(|(_, values)| values.growth().abs()).and_then(|(input, _)| *input);
        let (base, head) = parts.iter().fold((0, 0), |sum, (_, it)| (sum.0 + it.base, sum.1 + it.head));
        let within = most.map(|input| (parts.len(), input.to_owned()));
        Move { name: name.to_owned(), within, values: Both { base, head } }
    };
    ranking(figure, Unit::Function, by_name.into_iter().map(summed).collect())
}

pub(super) fn sizes(modules: Both<&Artifact>) -> Changed {
    changed(modules, modules.map(|module| bodies(module)))
}

/// The size of each body. An artifact that is no module has none.
fn bodies(module: &Artifact) -> ByIndex {
    let bodies = Layout::of(module.bytes()).map(|layout| layout.bodies).unwrap_or_default();
    bodies.iter().map(|(index, body)| (*index, body.range().len() as u64)).collect()
}

/// The fuel of the program's own functions as it runs; `None` if it cannot be counted.
pub(super) fn run_fuel(measured: &Measurement) -> Result<Option<Changed>> {
    let Some((modules, runs)) = measured.changed_modules().zip(measured.runs.map(Option::as_ref).whole())
    else {
        return Ok(None);
    };
    let input = &measured.input;
    let counts = modules.zip(&runs).map(|(module, run)| {
        let plain = Plain { module, job: &input.jobs.head, ending: &run.outcome.ending, usage: run.usage };
        plain.counted(input.project, |counting| {
            Ok(input.run(counting, Running { exchange: Counting::request(), ..Running::default() })?.outcome)
        })
    });
    Ok(counts.or_error()?.whole().map(|counts| changed(modules, counts)))
}

/// The fuel of the compilers' functions as they build the input; `None` if it cannot be counted.
pub(super) fn compile_fuel(measured: &Measurement) -> Result<Option<Changed>> {
    let input = &measured.input;
    let modules = input.sides.map(|side| &side.module);
    let (compilers, work) = (modules.zip(&input.callers), input.jobs.zip(&measured.built));
    let counts = compilers.zip(&work).map(|((module, caller), (job, built))| {
        let plain = Plain { module, job, ending: &built.build.outcome.ending, usage: built.usage };
        plain.counted(input.project, |counting| {
            let job = Job { exchange: Counting::request(), ..Job::clone(job) };
            Ok(caller.compile(&Compiler::from_wasm("counting", counting.clone()), &job)?.outcome)
        })
    });
    Ok(counts.or_error()?.whole().map(|counts| changed(modules, counts)))
}

/// A metered run that has been made.
struct Plain<'a> {
    module: &'a Artifact,
    job: &'a Job,
    ending: &'a Ending,
    usage: Option<Usage>,
}

impl Plain<'_> {
    /// Makes it `again`, counting. The cache's key holds the exact fuel, which stands for all that the run read.
    fn counted(
        &self,
        project: &Project,
        again: impl Fn(&Artifact) -> Result<Outcome>,
    ) -> Result<Option<ByIndex>> {
        let Some(usage) = exact(self.usage, self.ending).filter(|_| self.module.kind() == Kind::Wasm) else {
            return Ok(None);
        };
        let work = (self.module.digest(), &self.job.input, self.job.content, usage);
        let key = Digest::of_value(&("fuel by function", env!("CARGO_PKG_VERSION"), work));
        let cache = project.engine().cache();
        if let Some(counts) = cache.get(key).and_then(|entry| serde_json::from_slice(&entry).ok()) {
            return Ok(Some(counts));
        }
        let Ok(counting) = Counting::of(self.module.bytes()) else {
            return Ok(None);
        };
        let outcome = again(&self.module.altered(counting.module.as_slice()))?;
        let Some(exchange) = outcome.exchange.filter(|_| outcome.ending == *self.ending) else {
            return Ok(None);
        };
        let counts = counting.instructions_by_function(&counting.counts(&exchange));
        cache.put(key, &serde_json::to_vec(&counts)?);
        Ok(Some(counts))
    }
}

/// A function with no name is known by its index, which means something only while none comes or goes.
fn changed(modules: Both<&Artifact>, figures: Both<ByIndex>) -> Changed {
    let keeps_indices = bodies(modules.base).keys().eq(bodies(modules.head).keys());
    let by_name = modules.zip(&figures).map(|(module, figures)| {
        let names: HashMap<u32, &str> =
            function_names(module.bytes()).iter().map(|it| (it.index, it.source_name)).collect();
        let mut by_name: BTreeMap<String, u64> = BTreeMap::new();
        for (index, value) in *figures {
            let name = match names.get(index) {
                Some(name) => name.to_string(),
                None if keeps_indices => format!("func[{index}]"),
                None => "(functions with no name)".to_owned(),
            };
            *by_name.entry(name).or_default() += value;
        }
        by_name
    });
    let names: BTreeSet<&String> = by_name.base.keys().chain(by_name.head.keys()).collect();
    let pair = |name: &String| (name.clone(), by_name.map(|side| side.get(name).copied().unwrap_or(0)));
    names.into_iter().map(pair).filter(|(_, values)| values.growth() != 0).collect()
}
