//! A failing bootstrap or program in; out, the pass at fault, and then the one
//! decision or function.
//!
//! An optional pass is found by skipping it. Any other is found as the first whose
//! dump differs from the blessed compiler's. Every search keeps to the failure that
//! was first shown, and tells of any other that it meets.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use super::culprit::Culprit;
use super::dumps::{compare_passes, difference};
use super::edits;
use super::failing::{self, Failing};
use super::failure::Failure;
use super::passes::{self, filled};
use super::search::{Boundary, boundary};
use super::subject::Subject;
use crate::build::compiler::Build;
use crate::diff::{self, Input};
use crate::exec::artifact::Kind;
use crate::project::Project;
use crate::report::advice::{Advice, Clue};
use crate::report::bisection::{Bisected, Bisection, MOST_EDITS, Step};
use crate::suite::{Builder, IrComplaint};
use crate::wasm::sections::is_cut_short;

/// Bisects the failure of `file`, or else the project's first, and gives `None` if nothing
/// fails. `say` is given the account for a reader, piece by piece.
pub fn bisect(project: &Project, file: Option<&Path>, say: &dyn Fn(&str)) -> Result<Option<Bisection>> {
    Ok(bisect_in_full(project, file, say)?.map(|found| found.bisection))
}

/// [`bisect`], with all that it finds.
pub(crate) fn bisect_in_full(
    project: &Project,
    file: Option<&Path>,
    say: &dyn Fn(&str),
) -> Result<Option<Bisected>> {
    let Some(Failing { subject, builder, trouble, failure }) = failing::find(project, file)? else {
        return Ok(None);
    };
    let mut found = Bisected::default();
    found.bisection.failure = trouble.to_string();
    say(&found.bisection.failure);
    let tell = &|step: Step| say(&step.to_string());
    let mut bisector = Bisector {
        project,
        subject: &subject,
        failure,
        tell,
        found,
        has_reference: true,
        has_few_edits: false,
    };
    let build = subject.build(&builder)?;
    let is_partial = build.output.as_ref().is_none_or(|output| is_cut_short(output.bytes()));
    let is_unwritten = build.outcome.ending.is_success() && build.product().is_none() && is_partial;
    if is_unwritten {
        tell(Step::Unwritten);
    } else {
        bisector.check_ir(&builder, &build)?;
        bisector.hunt(&builder)?;
    }
    bisector.list_edits()?;
    bisector.found.next = Advice::LookAt(bisector.clue(is_unwritten)).words(project);
    Ok(Some(bisector.found))
}

struct Bisector<'a> {
    project: &'a Project,
    subject: &'a Subject<'a>,
    /// The one that was shown.
    failure: Failure,
    tell: &'a dyn Fn(Step),
    found: Bisected,
    /// Whether any build is known to work.
    has_reference: bool,
    /// Whether the compiler has been edited since it was blessed, in so few places that all were listed.
    has_few_edits: bool,
}

impl Bisector<'_> {
    fn check_ir(&mut self, builder: &Builder, plain: &Build) -> Result<()> {
        let job = self.subject.job_for(builder);
        if let Some(complaint) = IrComplaint::of_job(self.project, &builder.compiler, &job, plain)? {
            (self.tell)(Step::IrCheck(&complaint));
            self.found.ir_check = Some(complaint.to_string());
        }
        Ok(())
    }

    /// Searches builders from `with(0)`, which works, to `with(most)`, which shows the failure.
    fn search(&self, most: usize, with: impl Fn(usize) -> Builder) -> Result<Boundary> {
        boundary(most, |failure| failure.is_like(&self.failure), |count| self.subject.failure(&with(count)))
    }

    fn hunt(&mut self, builder: &Builder) -> Result<()> {
        let optional = passes::optional(self.project, builder)?;
        if optional.is_empty() {
            return self.hunt_required_pass(&[builder]);
        }
        let running_first = |count: usize| passes::skipping(self.project, builder, &optional[count..]);
        if let Some(plainest) = self.subject.failure(&running_first(0))? {
            if plainest.is_like(&self.failure) {
                (self.tell)(Step::NoOptionalPass);
                return self.hunt_required_pass(&[&running_first(0), builder]);
            }
            (self.tell)(Step::OtherwiseWithoutPasses(&plainest.words));
            return self.hunt_required_pass(&[builder]);
        }
        let Boundary { at, earlier } = self.search(optional.len(), running_first)?;
        let pass = &optional[at - 1..at];
        let alone = self.subject.failure(&passes::skipping(self.project, builder, pass))?;
        let alone = alone.is_none_or(|failure| earlier.is_some() && !failure.is_like(&self.failure));
        (self.tell)(Step::Pass { name: &pass[0], alone });
        if let Some((count, failure)) = &earlier {
            (self.tell)(Step::Another {
                cause: format!("the pass {}", optional[count - 1]),
                failure: &failure.words,
            });
        }
        self.found.bisection.pass = Some(pass[0].clone());
        let (good, bad) = (running_first(at - 1), running_first(at));
        if !self.hunt_decision(&good, &bad, &pass[0])? {
            self.hunt_function(&good, &bad)?;
        }
        Ok(())
    }

    /// Looks among the decisions that `bad` makes after those of `good`, and says whether it found one.
    fn hunt_decision(&mut self, good: &Builder, bad: &Builder, pass: &str) -> Result<bool> {
        let limit = &self.project.config().debug.limit_decisions;
        let flags = |count: usize| filled(limit, "{count}", &count.to_string());
        let limited = |count: usize| bad.with_flags(&flags(count));
        let decisions = |builder: &Builder| {
            passes::decisions(self.project, &builder.compiler, &self.subject.job_for(builder))
        };
        let mut made = decisions(bad)?;
        if limit.is_empty() || made == decisions(good)? || !self.subject.passes(&limited(0))? {
            return Ok(false);
        }
        let last = made.keys().last().copied().unwrap_or_default().max(1);
        let Boundary { at: id, earlier } = self.search(last, limited)?;
        let row = made.remove(&id).unwrap_or_default();
        (self.tell)(Step::Decision { id, last, cure: &flags(id - 1), cures: earlier.is_none(), row: &row });
        self.found.bisection.decision = Some(row.into_iter().collect::<BTreeMap<_, _>>());
        self.show_decision([limited(id - 1), limited(id)], pass)?;
        if let Some((id, failure)) = &earlier {
            (self.tell)(Step::Another { cause: format!("decision {id}"), failure: &failure.words });
        }
        Ok(true)
    }

    /// Shows what a decision does to the dump of its pass, or failing that, to the module.
    fn show_decision(&mut self, builders: [Builder; 2], pass: &str) -> Result<()> {
        let flags = filled(&self.project.config().debug.dump_pass, "{pass}", pass);
        let ask = |it: &Builder| passes::ask(self.project, &it.compiler, &self.subject.job_for(it), &flags);
        if !flags.is_empty()
            && let Some(change) = difference(pass, &ask(&builders[0])?, &ask(&builders[1])?)
            && change.listing.as_ref().is_some_and(|listing| !listing.hunks.is_empty())
        {
            (self.tell)(Step::DecisionInDump(&change));
            self.found.change = change.listing;
            return Ok(());
        }
        if let [Some(before), Some(after)] =
            [self.subject.build(&builders[0])?.output, self.subject.build(&builders[1])?.output]
            && before.kind() == Kind::Wasm
        {
            let options = diff::Options { most_diffs: 2, ..diff::Options::default() };
            let change = diff::examine(
                Input::of("before", before.bytes()),
                Input::of("after", after.bytes()),
                &options,
            );
            (self.tell)(Step::DecisionInModule(&change));
            self.found.change = change.report.diffs.into_iter().next().map(|diff| diff.listing);
        }
        Ok(())
    }

    /// Compares the first of `bad` that it can with the blessed compiler, if that does the job well,
    /// and else with stage0. The blessed one may not know the flags that skip a newer pass.
    fn hunt_required_pass(&mut self, bad: &[&Builder]) -> Result<()> {
        for &bad in bad {
            if let Some(blessed) = Builder::blessed(self.project)?.map(|it| it.with_flags(&bad.flags))
                && self.subject.passes(&blessed)?
            {
                (self.tell)(Step::Reference(&blessed.compiler.name));
                let compilers = [blessed.compiler.clone(), bad.compiler.clone()];
                if let Some(passes) = compare_passes(self.project, &compilers, &self.subject.job_for(bad))? {
                    (self.tell)(Step::Dumps(&passes));
                    self.found.bisection.pass = passes.dumps.difference.map(|difference| difference.pass);
                }
                return self.hunt_function(&blessed, bad);
            }
        }
        let stage0 = Builder::stage0(self.project);
        let can_build = stage0.compiler.builds_programs() || matches!(self.subject, Subject::Compiler { .. });
        self.has_reference = can_build && self.subject.passes(&stage0)?;
        if !self.has_reference {
            (self.tell)(Step::NoReference);
            return Ok(());
        }
        (self.tell)(Step::Reference(&stage0.compiler.name));
        self.hunt_function(&stage0, bad[0])
    }

    fn hunt_function(&mut self, good: &Builder, bad: &Builder) -> Result<()> {
        self.found.bisection.function =
            Culprit { subject: self.subject, good, bad, tell: self.tell }.find()?;
        Ok(())
    }

    fn list_edits(&mut self) -> Result<()> {
        if let Some(blessed) = Builder::blessed(self.project)?
            && let Some(edits) = edits::since_blessed(self.project, &blessed)?
        {
            (self.tell)(Step::Edits(&edits));
            self.found.edited = edits.changed_places();
            let listed = self.found.edited.len() + edits.changed_texts().len();
            self.has_few_edits = self.has_reference && (1..=MOST_EDITS).contains(&listed);
        }
        Ok(())
    }

    fn clue(&self, is_unwritten: bool) -> Clue {
        match (&self.found.bisection.pass, &self.found.bisection.function) {
            _ if self.found.ir_check.is_some() => Clue::IrCheck,
            (pass, _) if self.has_few_edits => Clue::Edits(pass.clone()),
            _ if is_unwritten => Clue::Output,
            (Some(pass), _) => Clue::Pass(pass.clone()),
            (None, Some(function)) => Clue::Function(function.to_string()),
            (None, None) if self.has_reference => Clue::Differences,
            (None, None) => Clue::Expectation,
        }
    }
}
