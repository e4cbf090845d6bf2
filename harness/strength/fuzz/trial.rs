//! One generated program in; out, what the whole panel made of it.

use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::{Context, Result};

use super::panel::{Answer, Conduct, Panel, Sign, Subject};
use crate::exec::invocation::Ending;
use crate::report::fuzzing::Unanswered;
use crate::suite::Fault;

/// The statuses with which `timeout`, and a shell, tell of a command that did not get to its end.
const STOPPED_BY_TIMEOUT: i32 = 124;
const ENDED_BY_SIGNAL: RangeInclusive<i32> = 129..=159;

pub(super) enum Trial {
    /// The `builders` at these positions did as the reference did, and any others rightly refused.
    /// That is trivial if they wrote the very bytes that the reference did.
    Agreed {
        builders: Vec<usize>,
        is_trivial: bool,
    },
    /// No stage after stage0 ran it, and none was at fault.
    Refused,
    Differed(Box<Difference>),
    Skipped(Unanswered),
}

/// A program that some builders got wrong.
pub(super) struct Difference {
    pub seed: u64,
    pub text: String,
    /// There is none for a program that must be refused, or on which the reference fails too.
    pub answer: Option<Answer>,
    /// The positions of the builders at fault. The fault is the first one's.
    pub builders: Vec<usize>,
    pub fault: Fault,
    pub usual_time: Duration,
}

impl Difference {
    pub fn sign(&self) -> Sign {
        Sign::of(&self.fault)
    }

    pub fn timed_out(&self) -> bool {
        match &self.fault {
            Fault::NotBuilt(build) => matches!(build.outcome.ending, Ending::TimedOut(_)),
            Fault::WrongEnding { run, .. } | Fault::NotRefused(run) => {
                matches!(run.ending, Ending::TimedOut(_))
            }
            _ => false,
        }
    }
}

impl Panel<'_> {
    pub fn try_program(&self, seed: u64, text: &str) -> Result<Trial> {
        let mut subject =
            self.subject(text, None).with_context(|| format!("in the program of seed {seed}"))?;
        let case = subject.program.case.clone();
        if self.builders.iter().all(|builder| builder.number == 0 || builder.skips(&case)) {
            return Ok(Trial::Skipped(Unanswered::ForNoStage));
        }
        let (answer, mut usual_time) = match case.must_be_refused() {
            true => (None, Duration::ZERO),
            false => match self.answer(&mut subject)? {
                Ok((answer, took)) => (Some(answer), took),
                Err(why) => return self.try_unanswered(seed, &subject, why),
            },
        };
        let (mut agreeing, mut found) = (Vec::new(), None::<Box<Difference>>);
        for (position, builder) in
            self.builders.iter().enumerate().filter(|(_, builder)| !builder.skips(&case))
        {
            let (conduct, took) = self.conduct(builder, &mut subject, answer.as_ref())?;
            usual_time = usual_time.max(took);
            match (conduct, &mut found) {
                (Conduct::Agrees, _) => agreeing.push(position),
                (Conduct::Declines, _) => {}
                (Conduct::Differs(_), Some(difference)) => difference.builders.push(position),
                (Conduct::Differs(fault), None) => {
                    let (text, answer, builders) = (text.to_owned(), answer.clone(), vec![position]);
                    found = Some(Box::new(Difference { seed, text, answer, builders, fault, usual_time }));
                }
            }
            // The other builders would most likely use up their time too.
            if found.as_ref().is_some_and(|difference| difference.timed_out()) {
                break;
            }
        }
        let Some(difference) = found else {
            // That stage0 agrees with an oracle says nothing of the compiler.
            let was_compared = agreeing.iter().any(|&position| self.builders[position].number > 0);
            let is_trivial = self.oracle.is_none() && subject.had_one_run();
            return Ok(if was_compared {
                Trial::Agreed { builders: agreeing, is_trivial }
            } else {
                Trial::Refused
            });
        };
        // It may be the program's own status, so it is good enough to agree with, but not to blame by.
        if let Some(&Answer { status, .. }) = answer.as_ref().filter(|_| self.oracle.is_some())
            && (status == STOPPED_BY_TIMEOUT || ENDED_BY_SIGNAL.contains(&status))
        {
            return Ok(Trial::Skipped(Unanswered::Doubtful(status)));
        }
        // A program that prints the time differs from itself, and no compiler is to blame.
        if answer.is_some() && self.answer(&mut subject)?.ok().map(|(again, _)| again) != answer {
            return Ok(Trial::Skipped(Unanswered::Unsteady));
        }
        Ok(Trial::Differed(difference))
    }

    /// Whatever a program means, a compiler must not trap on it.
    fn try_unanswered(&self, seed: u64, subject: &Subject, why: Unanswered) -> Result<Trial> {
        let (mut builders, mut first) = (Vec::new(), None);
        for (position, builder) in self.builders.iter().enumerate() {
            if let Some(build) = subject.trap_of(builder)? {
                builders.push(position);
                first.get_or_insert(build);
            }
        }
        let Some(build) = first else {
            return Ok(Trial::Skipped(why));
        };
        let (text, usual_time) = (subject.text.to_owned(), build.outcome.elapsed);
        let fault = Fault::NotBuilt(Box::new(build));
        Ok(Trial::Differed(Box::new(Difference { seed, text, answer: None, builders, fault, usual_time })))
    }
}
