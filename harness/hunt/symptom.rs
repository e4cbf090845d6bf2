//! A program in; out, how the stages fail on it, in a form that a smaller
//! program can be held against.

use std::collections::HashMap;
use std::sync::Mutex;

use anyhow::Result;

use super::failing::references;
use super::failure::fate;
use super::patience::{Patience, Work};
use super::shrink::Finding;
use super::subject::{once, same_result, stage1};
use crate::exec::artifact::Artifact;
use crate::exec::invocation::{Ending, Outcome};
use crate::report::symptom::{Disagreement, Evidence, Fate, Manner};
use crate::suite::{Builder, Program};
use crate::support::digest::Digest;

/// Sections that cannot change what a module does.
const INERT_SECTIONS: [&str; 7] = [
    "name",
    "fixpoint.lines",
    ".debug_line",
    ".debug_info",
    ".debug_abbrev",
    ".debug_str",
    "sourceMappingURL",
];

/// How far two builders must agree.
#[derive(Clone, Copy, PartialEq)]
enum Demand {
    /// On the bytes and the diagnostics.
    WriteAlike,
    /// On what the program does.
    BehaveAlike,
}

/// One way in which a builder fails.
pub struct Symptom {
    /// The builder that is taken to be right. When every stage crashes, it is the bad one.
    pub good: Builder,
    pub bad: Builder,
    fates: [Fate; 2],
    evidence: Evidence,
    /// Builds and runs alike are bounded by the longest that did not hang.
    patience: Patience,
    /// Many edits leave the module as it was.
    runs: Mutex<HashMap<Digest, Behaviour>>,
}

/// What a module did when it ran.
#[derive(Clone, PartialEq)]
struct Behaviour {
    ending: Manner,
    stdout: Digest,
}

impl Symptom {
    /// How the stages fail on `program`, if they do.
    pub fn find(program: &Program) -> Result<Option<Self>> {
        let project = program.project;
        let stage1 = stage1(project)?;
        let mut trusted = references(project, &stage1)?;
        trusted.push(stage1.clone());
        let good = first_that_passes(program, &trusted)?.unwrap_or(&stage1);
        let against_good = |bad: Builder| (good.clone(), bad, Demand::BehaveAlike);
        let [first, second] = [0, 1].map(|later| Builder::stage(project, project.first_of_equals() + later));
        let stage0 = trusted.iter().find(|builder| builder.number == 0);
        let stage0 = stage0.filter(|_| program.case.directives.first_stage == 0);

        let mut pairs = vec![against_good(stage1.clone())];
        pairs.extend(first?.zip(second?).map(|(first, second)| (first, second, Demand::WriteAlike)));
        pairs.extend(program.variants(&stage1).into_iter().chain(stage0.cloned()).map(against_good));
        for (good, bad, demand) in pairs {
            if let Some(symptom) = Self::between(program, good, bad, demand)? {
                return Ok(Some(symptom));
            }
        }
        Ok(None)
    }

    fn between(program: &Program, good: Builder, bad: Builder, demand: Demand) -> Result<Option<Self>> {
        let builds = [program.build(&good)?, program.build(&bad)?];
        let fates = builds.each_ref().map(|build| fate(build, &program.job));
        let mut outcomes: Vec<Outcome> = builds.iter().map(|build| build.outcome.clone()).collect();
        let evidence = match (&fates, builds[0].product(), builds[1].product()) {
            ([_, Fate::Crashed(_)], ..) => Some(Evidence::Fates),
            _ if demand == Demand::WriteAlike => {
                (!same_result(program.project, &builds[0], &builds[1])).then_some(Evidence::Output)
            }
            // Stage0 may take less than the later stages, unless the program says otherwise.
            ([_, Fate::Refused(_)], ..) if bad.number == 0 && program.case.stdout.is_none() => None,
            (_, Some(good), Some(bad)) => {
                let runs = [program.run(good, |_| ())?, program.run(bad, |_| ())?];
                let endings = runs.each_ref().map(|run| Manner::of(&run.ending));
                let differ = endings[0] != endings[1] || runs[0].stdout != runs[1].stdout;
                outcomes.extend(runs);
                differ.then_some(Evidence::Runs(endings))
            }
            ([Fate::Refused(_), Fate::Refused(_)], ..) => None,
            _ => Some(Evidence::Fates),
        };
        let ended = outcomes.iter().filter(|outcome| !matches!(outcome.ending, Ending::TimedOut(_)));
        let patience = Patience::default();
        ended.for_each(|outcome| patience.note(Work::Run, outcome));
        Ok(evidence.map(|evidence| Self { good, bad, fates, evidence, patience, runs: Mutex::default() }))
    }

    /// What a reader is told of it.
    pub fn shown(&self) -> Disagreement<'_> {
        let (good, bad) = (self.good.command_line(), self.bad.command_line());
        Disagreement { good, bad, fate: &self.fates[1], evidence: &self.evidence }
    }

    /// Whether `program` fails in the same way. Most candidates do not, so the cheapest checks come first:
    /// stage0, which need not be quick, is asked only about those that a later stage has not ruled out.
    pub fn look_in(&self, mut program: Program) -> Result<Finding> {
        program.job.cached = false;
        let order = if self.good.number == 0 { [1, 0] } else { [0, 1] };
        let (mut builds, mut runs) = (Vec::new(), Vec::new());
        for side in order {
            let builder = [&self.good, &self.bad][side];
            let job = program.job_for(builder);
            let build = self.patience.compile(&Work::Run, program.project, &builder.compiler, &job)?;
            if fate(&build, &program.job) != self.fates[side] {
                let is_malformed = build.was_refused() && (side == 0 || builds.is_empty());
                return Ok(if is_malformed { Finding::Malformed } else { Finding::Differs });
            }
            if let (Evidence::Runs(endings), Some(module)) = (&self.evidence, build.product())
                && runs.push_mut(self.run(&program, module)?).ending != endings[side]
            {
                return Ok(Finding::Differs);
            }
            builds.push(build);
        }
        let fails = match self.evidence {
            Evidence::Runs(_) => runs.first() != runs.last(),
            Evidence::Output => !same_result(program.project, &builds[0], &builds[1]),
            Evidence::Fates => true,
        };
        Ok(if fails { Finding::Fails } else { Finding::Differs })
    }

    fn run(&self, program: &Program, module: &Artifact) -> Result<Behaviour> {
        once(&self.runs, module.digest_without(&INERT_SECTIONS.map(String::from)), || {
            let outcome = self.patience.run(&Work::Run, program, module, None)?;
            Ok(Behaviour { ending: Manner::of(&outcome.ending), stdout: Digest::of(&outcome.stdout) })
        })
    }
}

/// The first builder that does what is expected; with nothing expected, the first that builds it.
fn first_that_passes<'b>(program: &Program, builders: &'b [Builder]) -> Result<Option<&'b Builder>> {
    for builder in builders.iter().filter(|builder| builder.number >= program.case.directives.first_stage) {
        let passes = match program.case.has_expectation() {
            true => program.fault(builder)?.is_none(),
            false => program.build(builder)?.product().is_some(),
        };
        if passes {
            return Ok(Some(builder));
        }
    }
    Ok(None)
}
