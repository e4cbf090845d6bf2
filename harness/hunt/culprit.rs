//! A good and a bad builder of one subject in; out, the function that decides between their builds.
//!
//! It is found by mixing the two builds. Where their layouts differ, it is the only function that
//! differs, or else it is found by tracing both.

use anyhow::Result;

use super::failure::Failure;
use super::patience::Work;
use super::search::boundary;
use super::splice::Splicer;
use super::subject::Subject;
use super::trace::placed_trace;
use super::traced::untraced_patterns;
use crate::diff::{self, Entry, Input, Report};
use crate::exec::artifact::Artifact;
use crate::exec::invocation::Ending;
use crate::report::bisection::{Blame, Step};
use crate::report::finding::Pair;
use crate::report::trace::Suspect;
use crate::suite::Builder;
use crate::wasm::names::function_title;

pub struct Culprit<'a> {
    pub subject: &'a Subject<'a>,
    pub good: &'a Builder,
    pub bad: &'a Builder,
    pub tell: &'a dyn Fn(Step),
    /// Whether that is how the bad build fails.
    pub hangs: bool,
}

impl Culprit<'_> {
    pub fn find(&self) -> Result<Option<Suspect>> {
        let (good_build, bad_build) = (self.subject.build(self.good)?, self.subject.build(self.bad)?);
        let (Some(good), Some(bad)) = (good_build.product(), &bad_build.output) else {
            return Ok(None);
        };
        let mut found = None;
        if bad_build.product().is_some() {
            found = match Splicer::new(good, bad).filter(|it| it.count() > 0) {
                Some(splicer) => self.splice(&splicer, good, bad)?,
                None => match self.only_difference(good, bad) {
                    None => self.trace()?,
                    found => found,
                },
            };
        }
        match &found {
            Some(function) => (self.tell)(Step::Blame(function, self.blame(function))),
            None => {
                let pair = [("good", good), ("bad", bad)].map(|(name, it)| (name.to_owned(), it.clone()));
                (self.tell)(Step::Contrast(Pair(pair)));
            }
        }
        Ok(found)
    }

    fn splice(&self, splicer: &Splicer, good: &Artifact, bad: &Artifact) -> Result<Option<Suspect>> {
        let Some(wanted) = self.subject.failure_of(bad)? else {
            return Ok(None);
        };
        let is_wanted = |failure: &Failure| failure.is_just_like(&wanted);
        let attempt = |count: usize| {
            (self.subject.activity)(&format!(
                "trying {count} of the {} functions that differ",
                splicer.count()
            ));
            self.subject.failure_of(&splicer.with_bad(count))
        };
        let found = boundary(splicer.count(), is_wanted, attempt)?;
        let index = splicer.function_index(found.at);
        let name = function_title(bad.bytes(), index);
        let function =
            Suspect { name: name.clone(), place: bad.lines().of_function(index).map(|it| it.to_string()) };
        let options = diff::Options { function: Some(name), most_diffs: 1, ..diff::Options::default() };
        let change = diff::examine(Input::of("good", good.bytes()), Input::of("bad", bad.bytes()), &options);
        (self.tell)(Step::Function { function: &function, differing: splicer.count(), change: &change });
        if let Some((number, failure)) = &found.earlier {
            let cause =
                format!("the function {}", function_title(bad.bytes(), splicer.function_index(*number)));
            (self.tell)(Step::Another { cause, failure: &failure.words });
        }
        Ok(Some(function))
    }

    /// Functions that only one build has are reached through one that differs.
    fn only_difference(&self, good: &Artifact, bad: &Artifact) -> Option<Suspect> {
        let change = diff::examine(
            Input::of("good", good.bytes()),
            Input::of("bad", bad.bytes()),
            &diff::Options::default(),
        );
        let Report { functions, declarations, data, .. } = &change.report;
        let ([Entry { name, place }], [], 0) =
            (&functions.changed[..], &declarations.changed[..], data.places)
        else {
            return None;
        };
        let function = Suspect { name: name.clone(), place: place.clone() };
        (self.tell)(Step::OnlyDifference(&function, &change));
        Some(function)
    }

    fn trace(&self) -> Result<Option<Suspect>> {
        let project = self.subject.project;
        let build = |builder: &Builder| match builder.number {
            0 => self.subject.build(builder),
            _ => self.subject.build(&builder.with_flags(&project.config().debug.trace_flags)),
        };
        let (good, bad) = (build(self.good)?, build(self.bad)?);
        let (Some(good), Some(bad)) = (good.product(), bad.product()) else {
            return Ok(None);
        };
        (self.subject.activity)("tracing both builds");
        let (subject, hangs) = (self.subject, self.hangs);
        let run = |module: &Artifact, exchange| {
            let outcome = subject.run_traced(module, exchange)?;
            // The good build is run first, to its end. Two builds may be far apart in speed, so that is a
            // bound only for one that is known to hang.
            if hangs && matches!(outcome.ending, Ending::Exited(_)) {
                subject.patience.note(Work::TracedRun, &outcome);
            }
            Ok(outcome)
        };
        let modules = [("the good build", good), ("the bad build", bad)];
        Ok(match placed_trace(modules, &untraced_patterns(project)?, &run) {
            Ok(placed) => {
                (self.tell)(Step::Trace(&placed));
                placed.trace.suspects.into_iter().next()
            }
            Err(error) => {
                (self.tell)(Step::NoTrace(&error));
                None
            }
        })
    }

    /// Two builds have one source for a function, unless two compilers each brought their own.
    fn blame(&self, function: &Suspect) -> Blame {
        let sources = self.subject.project.sources();
        let is_compilers = |place: &String| {
            let file = place.rsplit_once(':').map_or(place.as_str(), |(file, _)| file);
            sources.iter().any(|source| std::path::Path::new(source).ends_with(file))
        };
        let is_one_compiler = self.good.compiler.identity() == self.bad.compiler.identity();
        match is_one_compiler || function.place.as_ref().is_some_and(|place| !is_compilers(place)) {
            true => Blame::Miscompiled,
            false => Blame::MiscompiledOrCarried,
        }
    }
}
