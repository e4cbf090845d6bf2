//! A failing bootstrap or program in; out, the pass at fault, and then the one
//! decision or function.
//!
//! An optional pass is found by skipping it. Any other is found as the first whose
//! dump differs from the blessed compiler's. The function is found by mixing a good
//! and a bad build or, where their layouts differ, by tracing both.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use super::dumps::first_differing_dump;
use super::failing;
use super::passes::{self, filled};
use super::splice::Splicer;
use super::subject::Subject;
use super::trace::trace;
use super::traced::untraced_patterns;
use crate::diff;
use crate::exec::artifact::Artifact;
use crate::project::Project;
use crate::report::bisection::{Bisection, Step};
use crate::report::finding::Pair;
use crate::report::trace::Suspect;
use crate::suite::Builder;
use crate::support::tsv::{Row, Tsv};
use crate::wasm::names::function_names;

/// Bisects the failure of `file`, or else the project's first, and gives `None` if nothing
/// fails. `say` is given the account for a reader, piece by piece.
pub fn bisect(project: &Project, file: Option<&Path>, say: &dyn Fn(&str)) -> Result<Option<Bisection>> {
    let Some(failing) = failing::find(project, file)? else {
        return Ok(None);
    };
    let found = Bisection { failure: failing.trouble.to_string(), ..Bisection::default() };
    say(&found.failure);
    let mut bisector = Bisector { project, subject: &failing.subject, say, found };
    bisector.hunt(&failing.builder)?;
    Ok(Some(bisector.found))
}

/// The least count up to `most` that fails, given that 0 passes and `most` fails.
fn first_failing(most: usize, passes: impl Fn(usize) -> Result<bool>) -> Result<usize> {
    let (mut good, mut bad) = (0, most);
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        if passes(middle)? {
            good = middle;
        } else {
            bad = middle;
        }
    }
    Ok(bad)
}

struct Bisector<'a> {
    project: &'a Project,
    subject: &'a Subject<'a>,
    say: &'a dyn Fn(&str),
    found: Bisection,
}

impl Bisector<'_> {
    fn tell(&self, step: Step) {
        (self.say)(&step.to_string());
    }

    fn hunt(&mut self, builder: &Builder) -> Result<()> {
        let optional = passes::optional(self.project, builder)?;
        let running_first = |count: usize| passes::skipping(self.project, builder, &optional[count..]);
        if optional.is_empty() || !self.subject.passes(&running_first(0))? {
            self.tell(Step::NoOptionalPass);
            return self.hunt_required_pass(&running_first(0));
        }
        let count = first_failing(optional.len(), |count| self.subject.passes(&running_first(count)))?;
        let pass = &optional[count - 1..count];
        let alone = self.subject.passes(&passes::skipping(self.project, builder, pass))?;
        self.tell(Step::Pass { name: &pass[0], alone });
        self.found.pass = Some(pass[0].clone());
        if !self.hunt_decision(&running_first(count - 1), &running_first(count))? {
            self.hunt_function(&running_first(count - 1), &running_first(count))?;
        }
        Ok(())
    }

    /// Looks among the decisions that `bad` makes after those of `good`, and says whether it found one.
    fn hunt_decision(&mut self, good: &Builder, bad: &Builder) -> Result<bool> {
        let limit = &self.project.config().debug.limit_decisions;
        let limited = |count: usize| bad.with_flags(&filled(limit, "{count}", &count.to_string()));
        let mut decisions = self.decisions(bad)?;
        if limit.is_empty() || decisions == self.decisions(good)? || !self.subject.passes(&limited(0))? {
            return Ok(false);
        }
        let last = decisions.keys().last().copied().unwrap_or_default().max(1);
        let id = first_failing(last, |count| self.subject.passes(&limited(count)))?;
        let row = decisions.remove(&id).unwrap_or_default();
        self.tell(Step::Decision {
            id,
            last,
            cure: &filled(limit, "{count}", &(id - 1).to_string()),
            row: &row,
        });
        self.found.decision = Some(row.into_iter().collect());
        Ok(true)
    }

    /// Each decision by its id, as (column, value) pairs.
    fn decisions(&self, builder: &Builder) -> Result<BTreeMap<usize, Vec<(String, String)>>> {
        let flags = &self.project.config().debug.list_decisions;
        if flags.is_empty() {
            return Ok(BTreeMap::new());
        }
        let build = passes::ask(self.project, &builder.compiler, &self.subject.job_for(builder), flags)?;
        let report = passes::answer(&build);
        let table = Tsv::read(&report);
        let decision = |Row { cells, .. }: &Row| {
            let pairs = table
                .headings
                .iter()
                .zip(cells)
                .map(|(column, value)| (column.to_string(), value.to_string()));
            Some((cells.get(table.column("id")?)?.parse().ok()?, pairs.collect()))
        };
        Ok(table.rows.iter().filter_map(decision).collect())
    }

    /// Compares `bad` with the blessed compiler if that does the job well, and else with stage0.
    fn hunt_required_pass(&mut self, bad: &Builder) -> Result<()> {
        let blessed = Builder::blessed(self.project)?.map(|blessed| blessed.with_flags(&bad.flags));
        if let Some(blessed) = blessed
            && self.subject.passes(&blessed)?
        {
            self.tell(Step::Reference(&blessed.compiler.name));
            let compilers = [blessed.compiler.clone(), bad.compiler.clone()];
            if let Some(dumps) = first_differing_dump(self.project, &compilers, &self.subject.job_for(bad))? {
                self.tell(Step::Dumps(&dumps));
                self.found.pass = dumps.difference.map(|difference| difference.pass);
            }
            return self.hunt_function(&blessed, bad);
        }
        let stage0 = Builder::stage0(self.project);
        let can_build = stage0.compiler.builds_programs() || matches!(self.subject, Subject::Compiler { .. });
        if !can_build || !self.subject.passes(&stage0)? {
            self.tell(Step::NoReference);
            return Ok(());
        }
        self.tell(Step::Reference(&stage0.compiler.name));
        self.hunt_function(&stage0, bad)
    }

    fn hunt_function(&mut self, good: &Builder, bad: &Builder) -> Result<()> {
        let (good_build, bad_build) = (self.subject.build(good)?, self.subject.build(bad)?);
        let (Some(good_module), Some(bad_module)) = (good_build.product(), &bad_build.output) else {
            return Ok(());
        };
        if let Some(splicer) = Splicer::new(good_module, bad_module).filter(|it| it.count() > 0) {
            return self.splice(&splicer, bad_module);
        }
        if bad_build.product().is_some() {
            self.trace(good, bad)?;
        }
        if self.found.function.is_none() {
            let pair = [("good", good_module), ("bad", bad_module)];
            self.tell(Step::Contrast(Pair(pair.map(|(name, module)| (name.to_owned(), module.clone())))));
        }
        Ok(())
    }

    fn splice(&mut self, splicer: &Splicer, bad: &Artifact) -> Result<()> {
        let number = first_failing(splicer.count(), |count| self.subject.works(&splicer.with_bad(count)))?;
        let index = splicer.function_index(number);
        let named = function_names(bad.bytes()).into_iter().find(|function| function.index == index);
        let name = named.as_ref().map_or(format!("func[{index}]"), |function| function.name.to_owned());
        let function =
            Suspect { name: name.clone(), place: named.and_then(|it| Some(it.place?.to_string())) };
        let options = diff::Options { function: Some(name), most_diffs: 1, ..diff::Options::default() };
        let [before, after] = [number - 1, number].map(|count| splicer.with_bad(count));
        let report = diff::compare(("good", before.bytes()), ("bad", after.bytes()), &options);
        self.tell(Step::Function { function: &function, differing: splicer.count(), change: &report });
        self.found.function = Some(function);
        Ok(())
    }

    fn trace(&mut self, good: &Builder, bad: &Builder) -> Result<()> {
        let trace_flags = &self.project.config().debug.trace_flags;
        let build = |builder: &Builder| match builder.number {
            0 => self.subject.build(builder),
            _ => self.subject.build(&builder.with_flags(trace_flags)),
        };
        let (good, bad) = (build(good)?, build(bad)?);
        let (Some(good), Some(bad)) = (good.product(), bad.product()) else {
            return Ok(());
        };
        let run = |module: &Artifact, exchange| self.subject.run_traced(module, exchange);
        match trace(
            [("the good build", good), ("the bad build", bad)],
            &untraced_patterns(self.project)?,
            &run,
        ) {
            Ok(trace) => {
                self.tell(Step::Trace(&trace));
                self.found.function = trace.suspects.into_iter().next();
            }
            Err(error) => self.tell(Step::NoTrace(&error)),
        }
        Ok(())
    }
}
