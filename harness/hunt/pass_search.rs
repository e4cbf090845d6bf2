//! A builder whose build of a subject fails, in; out, the pass at fault, and then the decision or function.
//!
//! An optional pass is found by skipping it. But skipping one pass may only hide the fault of another,
//! so the IR check has the first word, and the blessed compiler's dumps are asked before a pass is blamed.

use anyhow::Result;

use super::culprit::Culprit;
use super::decisions::DecisionSearch;
use super::dumps::compare_passes;
use super::failure::Failure;
use super::passes;
use super::search::{Boundary, boundary};
use super::subject::{Subject, Task};
use crate::report::bisection::{Bisected, Cure, Step};
use crate::report::dumps::PassComparison;
use crate::suite::{Builder, IrComplaint};

pub struct PassSearch<'a> {
    subject: &'a Subject<'a>,
    builder: &'a Builder,
    optional: Vec<String>,
    /// The one that was shown, or the IR check's complaint if that is followed.
    failure: Failure,
    tell: &'a dyn Fn(Step),
    found: &'a mut Bisected,
    /// Whether any build is known to work.
    has_reference: bool,
}

impl<'a> PassSearch<'a> {
    /// Adds what it learns to `found`, and gives whether any build is known to work.
    pub fn run(
        subject: &'a Subject<'a>,
        builder: &'a Builder,
        failure: &Failure,
        tell: &'a dyn Fn(Step),
        found: &'a mut Bisected,
    ) -> Result<bool> {
        let (optional, failure) = (passes::optional(subject.project, builder)?, failure.clone());
        let mut search = PassSearch { subject, builder, optional, failure, tell, found, has_reference: true };
        if search.failure.is_hang() {
            // A good run sets the bound for those that hang, and the plainest is the slowest.
            search.blessed_if_sound(&search.running_first(0))?;
        }
        match subject.complaint(builder)? {
            Some(complaint) => search.follow_complaint(&complaint)?,
            None => search.follow_failure()?,
        }
        Ok(search.has_reference)
    }

    /// The builder with only the first `count` optional passes.
    fn running_first(&self, count: usize) -> Builder {
        passes::skipping(self.subject.project, self.builder, &self.optional[count..])
    }

    fn without(&self, pass: &str) -> Builder {
        passes::skipping(self.subject.project, self.builder, &[pass.to_owned()])
    }

    fn attempt(&self, builder: &Builder) -> Result<Option<Failure>> {
        match self.failure.is_complaint() {
            true => Ok(self.subject.complaint(builder)?.map(|_| Failure::of_complaint())),
            false => self.subject.failure(builder),
        }
    }

    /// The first optional pass that brings the failure, given that none does without them.
    fn first_optional(&self) -> Result<Boundary> {
        let is_wanted = |failure: &Failure| failure.is_like(&self.failure);
        boundary(self.optional.len(), is_wanted, |count| self.attempt(&self.running_first(count)))
    }

    /// Wrong code may do no harm until a later pass meets it, so the search is for the complaint.
    fn follow_complaint(&mut self, complaint: &IrComplaint) -> Result<()> {
        (self.tell)(Step::IrCheck(complaint));
        self.found.ir_check = Some(complaint.to_string());
        let named = passes::named_in(self.subject.project, self.builder, complaint)?;
        let may_be_optional = named.as_ref().is_none_or(|pass| self.optional.contains(pass));
        if may_be_optional && self.subject.complaint(&self.running_first(0))?.is_none() {
            self.failure = Failure::of_complaint();
            let at = match self.optional.iter().position(|pass| Some(pass) == named.as_ref()) {
                Some(position) => position + 1,
                None => self.first_optional()?.at,
            };
            let is_cured = self.subject.passes(&self.without(&self.optional[at - 1]))?;
            return self.blame(at, if is_cured { Cure::Alone } else { Cure::OnlyComplaint }, None);
        }
        let Some(pass) = named else {
            return self.compare_with_reference(&[self.builder]);
        };
        (self.tell)(Step::NamedByIrCheck(&pass));
        self.compare_with_reference(&[self.builder])?;
        self.found.bisection.pass = Some(pass);
        Ok(())
    }

    fn follow_failure(&mut self) -> Result<()> {
        let plainest = self.running_first(0);
        if self.optional.is_empty() {
            return self.compare_with_reference(&[self.builder]);
        }
        match self.attempt(&plainest)? {
            Some(failure) if failure.is_like(&self.failure) => {
                (self.tell)(Step::NoOptionalPass);
                self.compare_with_reference(&[&plainest, self.builder])
            }
            Some(other) => {
                (self.tell)(Step::OtherwiseWithoutPasses(&other.words));
                self.compare_with_reference(&[self.builder])
            }
            None => self.examine_optional(),
        }
    }

    fn examine_optional(&mut self) -> Result<()> {
        let Boundary { at, earlier } = self.first_optional()?;
        let (pass, bad) = (self.optional[at - 1].clone(), self.running_first(at));
        if let Some(blessed) = self.blessed_if_sound(&bad)?
            && let Some(passes) = self.dumps(&blessed, &bad)?
        {
            if passes.dumps.agreed.contains(&pass) {
                (self.tell)(Step::OnlyBringsOut(&pass));
                return self.contrast(&blessed, &bad, Some(passes));
            }
            let first = passes.dumps.difference.map(|difference| difference.pass);
            self.found.earlier_pass = first.filter(|first| *first != pass);
        }
        let alone = self.attempt(&self.without(&pass))?;
        let alone = alone.is_none_or(|failure| earlier.is_some() && !failure.is_like(&self.failure));
        self.blame(at, if alone { Cure::Alone } else { Cure::WithLaterPasses }, earlier)
    }

    /// Names the optional pass `at`, from 1, and looks inside it.
    fn blame(&mut self, at: usize, cure: Cure, earlier: Option<(usize, Failure)>) -> Result<()> {
        let pass = &self.optional[at - 1];
        (self.tell)(Step::Pass { name: pass, cure, after: self.found.earlier_pass.as_deref() });
        if let Some((count, failure)) = &earlier {
            let cause = format!("the pass {}", self.optional[count - 1]);
            (self.tell)(Step::Another { cause, failure: &failure.words });
        }
        self.found.bisection.pass = Some(pass.clone());
        let (good, bad) = (&self.running_first(at - 1), &self.running_first(at));
        let attempt = &|builder: &Builder| self.attempt(builder);
        let search =
            DecisionSearch { subject: self.subject, attempt, failure: &self.failure, tell: self.tell };
        match search.find(good, bad, pass)? {
            Some((row, change)) => (self.found.bisection.decision, self.found.change) = (Some(row), change),
            None if self.failure.is_complaint() => {}
            None => self.find_function(good, bad)?,
        }
        Ok(())
    }

    /// The blessed compiler with the flags of `bad`, if it does the job well.
    fn blessed_if_sound(&self, bad: &Builder) -> Result<Option<Builder>> {
        match Builder::blessed(self.subject.project)?.map(|blessed| blessed.with_flags(&bad.flags)) {
            Some(blessed) if self.subject.passes(&blessed)? => Ok(Some(blessed)),
            _ => Ok(None),
        }
    }

    fn dumps(&self, blessed: &Builder, bad: &Builder) -> Result<Option<PassComparison>> {
        (self.subject.activity)("comparing the dumps after each pass");
        let compilers = [blessed.compiler.clone(), bad.compiler.clone()];
        compare_passes(self.subject.project, &compilers, &self.subject.job_for(bad))
    }

    /// Compares the first of `bad` that it can with the blessed compiler, and else with stage0.
    /// The blessed one may not know the flags that skip a newer pass.
    fn compare_with_reference(&mut self, bad: &[&Builder]) -> Result<()> {
        for &bad in bad {
            if let Some(blessed) = self.blessed_if_sound(bad)? {
                return self.contrast(&blessed, bad, self.dumps(&blessed, bad)?);
            }
        }
        let stage0 = Builder::stage0(self.subject.project);
        let can_build = stage0.compiler.builds_programs() || matches!(self.subject.task, Task::Compiler(_));
        self.has_reference = can_build && self.subject.passes(&stage0)?;
        if !self.has_reference {
            (self.tell)(Step::NoReference);
            return Ok(());
        }
        self.contrast(&stage0, bad[0], None)
    }

    fn contrast(&mut self, good: &Builder, bad: &Builder, passes: Option<PassComparison>) -> Result<()> {
        (self.tell)(Step::Reference(&good.compiler.name));
        if let Some(passes) = passes {
            (self.tell)(Step::Dumps(&passes));
            self.found.bisection.pass = passes.dumps.difference.map(|difference| difference.pass);
        }
        self.find_function(good, bad)
    }

    fn find_function(&mut self, good: &Builder, bad: &Builder) -> Result<()> {
        let culprit =
            Culprit { subject: self.subject, good, bad, tell: self.tell, hangs: self.failure.is_hang() };
        self.found.bisection.function = culprit.find()?;
        Ok(())
    }
}
