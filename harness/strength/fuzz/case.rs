//! A difference in; out, a small program that differs in the same way, written as a corpus case.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::marks;
use super::panel::{Answer, Conduct, Panel, Sign};
use super::trial::Difference;
use crate::hunt::{Finding, Shrinker};
use crate::report::fuzzing::Kind;
use crate::suite::{Builder, Fault};
use crate::support::files;

/// Expressions in most languages, for a manifest that lists no `fillers`.
const USUAL_FILLERS: [&str; 2] = ["0", "1"];

/// What a text shows of a difference.
enum Look {
    Same(Option<Answer>, Box<Fault>),
    Other(Finding),
}

impl Panel<'_> {
    /// Makes `difference` as small as `time_limit` allows, and says whether that cut the search short.
    pub fn reduce(
        &self,
        difference: &mut Difference,
        time_limit: Duration,
        on_progress: &dyn Fn(&str),
    ) -> Result<bool> {
        // Only the generator can tell what a program should draw from the compiler, or why it must be refused.
        let kind = difference.sign().kind;
        if kind == Kind::WrongDiagnostics || difference.answer.is_none() && kind != Kind::Crash {
            return Ok(false);
        }
        let test = |text: &str| {
            Ok(match self.look_for(difference, text, Some(difference.usual_time))? {
                Look::Same(..) => Finding::Fails,
                Look::Other(finding) => finding,
            })
        };
        let (given, usual) = (&self.project.config().debug.fillers, USUAL_FILLERS.map(String::from));
        let (fillers, jobs) =
            (if given.is_empty() { &usual[..] } else { given }, self.project.engine().jobs());
        let deadline = Instant::now().checked_add(time_limit);
        let shrunk =
            Shrinker { test: &test, fillers, jobs, deadline, on_progress }.shrink(&difference.text)?;
        // The search had little patience, so its result is tried once more within the real limits.
        if let Look::Same(answer, fault) = self.look_for(difference, &shrunk.text, None)? {
            (difference.text, difference.answer, difference.fault) = (shrunk.text, answer, *fault);
        }
        Ok(shrunk.ran_out_of_time)
    }

    fn look_for(&self, difference: &Difference, text: &str, usual_time: Option<Duration>) -> Result<Look> {
        let is_whole = marks::keeps_twins(&difference.text, text);
        let Some(Ok(mut subject)) = is_whole.then(|| self.subject(text, usual_time)) else {
            return Ok(Look::Other(Finding::Malformed));
        };
        let builder = &self.builders[difference.builders[0]];
        if builder.skips(&subject.program.case) || subject.program.case.must_be_refused() {
            return Ok(Look::Other(Finding::Differs));
        }
        if difference.answer.is_none() {
            let fault = subject.trap_of(builder)?.map(|build| Box::new(Fault::NotBuilt(Box::new(build))));
            let same = fault.filter(|fault| Sign::of(fault) == difference.sign());
            return Ok(same.map_or(Look::Other(Finding::Differs), |fault| Look::Same(None, fault)));
        }
        let Ok((answer, _)) = self.answer(&mut subject)? else {
            return Ok(Look::Other(Finding::Malformed));
        };
        // A new status is most often an oracle's way of saying that the text is no program.
        if answer.status != 0 && difference.answer.as_ref().is_some_and(|first| first.status != answer.status)
        {
            return Ok(Look::Other(Finding::Differs));
        }
        Ok(match self.conduct(builder, &mut subject, Some(&answer))?.0 {
            Conduct::Differs(fault) if Sign::of(&fault) == difference.sign() => {
                Look::Same(Some(answer), Box::new(fault))
            }
            _ => Look::Other(Finding::Differs),
        })
    }

    /// Writes the program and what is expected of it beside `model`, and over no other case.
    pub fn write_case(&self, difference: &Difference, model: &Path) -> Result<PathBuf> {
        let directives = self.directives(difference)?;
        let mut files: Vec<(Option<&str>, Vec<u8>)> = Vec::new();
        let lines =
            |marker: &str| directives.iter().map(|line| format!("{marker}{line}\n")).collect::<String>();
        // At the end they move no line that a message has named. With no known comment, they stand apart.
        let footer =
            self.project.config().debug.comment.as_ref().map(|comment| lines(&format!("{comment} ")));
        if footer.is_none() && !directives.is_empty() {
            files.push((Some("expect"), lines("").into()));
        }
        let footer = footer.unwrap_or_default();
        let line_end = if footer.is_empty() || difference.text.ends_with('\n') { "" } else { "\n" };
        files.extend(difference.answer.iter().map(|answer| (Some("out"), answer.stdout.clone())));
        files.push((None, format!("{}{line_end}{footer}", difference.text).into()));
        let beside = |path: &Path, extension: Option<&str>| {
            extension.map_or(path.to_owned(), |it| path.with_extension(it))
        };
        let is_free = |path: &PathBuf| {
            [None, Some("out"), Some("in"), Some("expect")].into_iter().all(|extension| {
                let own = files.iter().find(|file| file.0 == extension).map(|file| &file.1);
                let file = beside(path, extension);
                !file.exists() || fs::read(file).is_ok_and(|content| Some(&content) == own)
            })
        };
        let numbered = |number: usize| {
            let suffix = if number == 1 { String::new() } else { format!("_{number}") };
            let name = model.with_file_name(format!("fuzz_{}{suffix}", difference.seed));
            name.with_extension(model.extension().unwrap_or_default())
        };
        let path = (1..).map(numbered).find(is_free).context("no free name")?;
        files
            .iter()
            .try_for_each(|(extension, content)| files::write(&beside(&path, *extension), content))?;
        Ok(path)
    }

    /// The directives that the case needs besides its own.
    fn directives(&self, difference: &Difference) -> Result<Vec<String>> {
        let Some(answer) = &difference.answer else {
            return Ok(Vec::new());
        };
        let (subject, stage0) = (self.subject(&difference.text, None)?, Builder::stage0(self.project));
        let is_beyond_stage0 = !stage0.skips(&subject.program.case)
            && (marks::twin(&difference.text) != difference.text
                || subject.program.build(&stage0)?.was_refused());
        let status = (answer.status != 0).then(|| format!("expect-exit: {}", answer.status));
        Ok(status.into_iter().chain(is_beyond_stage0.then(|| "first-stage: 1".to_owned())).collect())
    }
}
