//! A failing bootstrap or program in; out, the pass at fault, and then the one
//! decision or function.
//!
//! An optional pass is found by skipping it. Any other is found as the first whose
//! dump differs from the blessed compiler's. The function is found by mixing a good
//! and a bad build or, where their layouts differ, by tracing both.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::attempt::{Builder, Subject};
use super::dumps::{self, first_differing_dump};
use super::splice::Splicer;
use super::trace::{Suspect, trace};
use super::{failing, filled, untraced_patterns};
use crate::artifact::Artifact;
use crate::diff::names::function_names;
use crate::diff::{self, grouped, printable};
use crate::project::Project;

/// What a bisection found.
#[derive(Debug, Default, Serialize)]
pub struct Bisection {
    /// What fails.
    pub failure: String,
    /// The pass at fault.
    pub pass: Option<String>,
    /// The optimiser's decision at fault, by the columns of its report.
    pub decision: Option<BTreeMap<String, String>>,
    /// The function that is miscompiled, or else the first that misbehaves.
    pub function: Option<Suspect>,
}

/// Bisects the failure of `file`, or else the project's first, and gives `None` if nothing
/// fails. `say` is given the account for a reader, piece by piece.
pub fn bisect(project: &Project, file: Option<&Path>, say: &dyn Fn(&str)) -> Result<Option<Bisection>> {
    let Some(failing) = failing::find(project, file)? else {
        return Ok(None);
    };
    say(&failing.description);
    let found = Bisection { failure: failing.description, ..Bisection::default() };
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
    fn hunt(&mut self, builder: &Builder) -> Result<()> {
        let optional = builder.optional_passes(self.project)?;
        let running_first = |count: usize| builder.skipping(self.project, &optional[count..]);
        if optional.is_empty() || !self.subject.passes(&running_first(0))? {
            (self.say)("no optional pass is at fault");
            return self.hunt_required_pass(&running_first(0));
        }
        let count = first_failing(optional.len(), |count| self.subject.passes(&running_first(count)))?;
        let pass = &optional[count - 1..count];
        let cure = match self.subject.passes(&builder.skipping(self.project, pass))? {
            true => "skipping it cures the failure",
            false => "skipping it and the optional passes after it cures the failure",
        };
        (self.say)(&format!("pass at fault: {} ({cure})", printable(&pass[0])));
        self.found.pass = Some(pass[0].clone());
        if !self.hunt_decision(&running_first(count - 1), &running_first(count))? {
            self.hunt_function(&running_first(count - 1), &running_first(count))?;
        }
        Ok(())
    }

    /// Looks among the decisions that `bad` makes after those of `good`, and says whether it found one.
    fn hunt_decision(&mut self, good: &Builder, bad: &Builder) -> Result<bool> {
        let limit = &self.project.manifest().debug.limit_decisions;
        let limited = |count: usize| bad.with_flags(&filled(limit, "{count}", &count.to_string()));
        let mut decisions = self.decisions(bad)?;
        if limit.is_empty() || decisions == self.decisions(good)? || !self.subject.passes(&limited(0))? {
            return Ok(false);
        }
        let last = decisions.keys().last().copied().unwrap_or_default().max(1);
        let id = first_failing(last, |count| self.subject.passes(&limited(count)))?;
        let row = decisions.remove(&id).unwrap_or_default();
        let cure = filled(limit, "{count}", &(id - 1).to_string()).join(" ");
        (self.say)(&format!("decision at fault: {id} of {} (it passes with {cure})", grouped(last as u64)));
        let says_something =
            |(column, value): &&(String, String)| column != "id" && !matches!(&**value, "" | "-");
        for (column, value) in row.iter().filter(says_something) {
            (self.say)(&printable(&format!("  {column:<10} {value}")));
        }
        self.found.decision = Some(row.into_iter().collect());
        Ok(true)
    }

    /// Each decision by its id, as (column, value) pairs.
    fn decisions(&self, builder: &Builder) -> Result<BTreeMap<usize, Vec<(String, String)>>> {
        let flags = &self.project.manifest().debug.list_decisions;
        if flags.is_empty() {
            return Ok(BTreeMap::new());
        }
        let build = dumps::ask(self.project, &builder.compiler, &self.subject.job_for(builder), flags)?;
        let report = dumps::answer(&build);
        let header = report.lines().next().unwrap_or_default();
        let row = |line: &str| {
            let row: Vec<_> =
                header.split('\t').map(String::from).zip(line.split('\t').map(String::from)).collect();
            Some((row.iter().find(|(column, _)| column == "id")?.1.parse().ok()?, row))
        };
        Ok(report.lines().filter_map(row).collect())
    }

    /// Compares `bad` with the blessed compiler if that does the job well, and else with stage0.
    fn hunt_required_pass(&mut self, bad: &Builder) -> Result<()> {
        let blessed = Builder::blessed(self.project)?.map(|blessed| blessed.with_flags(&bad.flags));
        if let Some(blessed) = blessed
            && self.subject.passes(&blessed)?
        {
            (self.say)("it passes when built by blessed, so the two are compared");
            let compilers = [blessed.compiler.clone(), bad.compiler.clone()];
            if let Some(dumps) = first_differing_dump(self.project, &compilers, &self.subject.job_for(bad))? {
                (self.say)(dumps.render(false).trim_end());
                self.found.pass = dumps.difference.map(|difference| difference.pass);
            }
            return self.hunt_function(&blessed, bad);
        }
        let can_build = |stage0: &Builder| {
            stage0.compiler.builds_programs() || matches!(self.subject, Subject::Compiler { .. })
        };
        match Builder::stage(self.project, 0)?.filter(can_build) {
            Some(stage0) if self.subject.passes(&stage0)? => {
                (self.say)("it passes when built by stage0, so the two are compared");
                self.hunt_function(&stage0, bad)
            }
            _ => {
                (self.say)(
                    "neither stage0 nor a blessed compiler makes it pass, so there is no good build to compare with",
                );
                Ok(())
            }
        }
    }

    fn hunt_function(&mut self, good: &Builder, bad: &Builder) -> Result<()> {
        let (good_build, bad_build) = (self.subject.build(good)?, self.subject.build(bad)?);
        let (Ok(good_module), Some(bad_module)) = (good_build.module(), &bad_build.output) else {
            return Ok(());
        };
        if let Some(splicer) = Splicer::new(good_module, bad_module).filter(|it| it.count() > 0) {
            return self.splice(&splicer, bad_module);
        }
        if bad_build.module().is_ok() {
            self.trace(good, bad)?;
        }
        if self.found.function.is_none() {
            let summary = diff::summary("good", good_module.bytes(), "bad", bad_module.bytes());
            (self.say)(summary.trim_end());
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
        (self.say)(&format!(
            "function at fault: {function}, of {} that differ",
            grouped(splicer.count() as u64)
        ));
        let options = diff::Options { function: Some(name), most_diffs: 1, ..diff::Options::default() };
        let [before, after] = [number - 1, number].map(|count| splicer.with_bad(count));
        let report = diff::compare(("good", before.bytes()), ("bad", after.bytes()), &options);
        (self.say)(diff::TextReport::new(false).diffs(&report).finish().trim());
        self.found.function = Some(function);
        Ok(())
    }

    fn trace(&mut self, good: &Builder, bad: &Builder) -> Result<()> {
        let trace_flags = &self.project.manifest().debug.trace_flags;
        let build = |builder: &Builder| match builder.number {
            0 => self.subject.build(builder),
            _ => self.subject.build(&builder.with_flags(trace_flags)),
        };
        let (good, bad) = (build(good)?, build(bad)?);
        let (Ok(good), Ok(bad)) = (good.module(), bad.module()) else {
            return Ok(());
        };
        let run = |module: &Artifact, exchange| self.subject.run_traced(module, exchange);
        match trace(
            [("the good build", good), ("the bad build", bad)],
            &untraced_patterns(self.project)?,
            &run,
        ) {
            Ok(trace) => {
                (self.say)(&trace.to_string());
                self.found.function = trace.suspects.into_iter().next();
            }
            Err(error) => (self.say)(&format!("no function is named: {error:#}")),
        }
        Ok(())
    }
}
