//! A program and the stages in; out, what they agree that it does, written beside it as what is expected.

use std::path::Path;

use anyhow::{Context, Result};

use super::builder::Builder;
use super::case::Case;
use super::directives::Directives;
use super::program::{Attempt, Program, Runs};
use super::recorded::{CRASHES, Recorded};
use super::transcript::Transcript;
use crate::exec::host::Host;
use crate::exec::invocation::Ending;
use crate::support::files::{self, SCRATCH_PREFIX};
use crate::support::text;

/// What an expectation can say of an attempt: a status, and the output unless that is the compiler's refusal.
type Behaviour<'a> = (i32, Option<&'a [u8]>);

impl Program<'_> {
    /// Writes what is missing beside `path`, the program's file; with `update`, also what no longer holds.
    pub(crate) fn record(&self, path: &Path, builders: &[Builder], update: bool) -> Result<Recorded> {
        let transcript = Transcript::beside(path).with_context(|| format!("in {}", path.display()))?;
        let behaviour = self.record_behaviour(path, builders, update)?;
        let (Recorded::Already | Recorded::Wrote(..), Some(settled)) = (&behaviour, builders.last()) else {
            return Ok(behaviour);
        };
        Ok(match (behaviour, transcript.record(self, path, settled, update)?) {
            (behaviour, Recorded::Already) => behaviour,
            (Recorded::Wrote(files, directives), Recorded::Wrote(more, _)) => {
                Recorded::Wrote([files, more].concat(), directives)
            }
            (Recorded::Already, said) => said,
            (behaviour, said) => Recorded::Partly(Box::new([behaviour, said])),
        })
    }

    fn record_behaviour(&self, path: &Path, builders: &[Builder], update: bool) -> Result<Recorded> {
        let directives = Directives { errors: Vec::new(), exit: None, ..self.case.directives.clone() };
        let open = Program { case: Case { directives, stdout: None, ..self.case.clone() }, ..self.clone() };
        let (mut runs, mut attempts) = (Runs::new(), Vec::new());
        for builder in builders.iter().filter(|builder| !builder.skips(&self.case)) {
            let attempt = open.attempt(builder, &mut runs)?;
            if (behaviour(&attempt).is_none() || self.has_crashed_in_runner(&attempt))
                && let Some(fault) = attempt.fault
            {
                return Ok(Recorded::Crashed { builder: builder.label(), fault });
            }
            attempts.push((builder, attempt));
        }
        let Some(((settled, last), Some((status, stdout)))) =
            attempts.last().map(|last| (last, behaviour(&last.1)))
        else {
            return Ok(Recorded::NeverBuilt);
        };
        if let Some((other, _)) = attempts.iter().find(|(_, attempt)| behaviour(attempt) != behaviour(last)) {
            return Ok(Recorded::Disagree([other.label(), settled.label()]));
        }
        let fault_under = |case: &Case| {
            attempts.iter().find_map(|(builder, attempt)| {
                case.judge_build(&attempt.build, builder.number)
                    .or_else(|| case.judge_run(attempt.run.as_ref()?))
            })
        };
        let fault = fault_under(&self.case).filter(|_| self.case.has_expectation());
        if fault.is_none() && (self.case.stdout.is_some() || self.case.must_be_refused()) {
            return Ok(Recorded::Already);
        }
        if let Some(artifact) = last.build.product() {
            let again = self.run(artifact, |_| ())?;
            if again.ending != Ending::Exited(status) || Some(&again.stdout[..]) != stdout {
                return Ok(Recorded::Unrepeatable);
            }
        }
        let in_source = Directives::parse(&text::read_bytes(path)?)?;
        let old = read_beside(path, "expect")?.unwrap_or_default();
        let refusal = Vec::from_iter(stdout.is_none().then(String::new));
        let seen = Directives { errors: refusal, exit: Some(status), ..Directives::default() };
        let is_outdated = |line: &&str| {
            let alone = seen.clone().with_file(line.as_bytes());
            let fails = |directives| fault_under(&Case { directives, ..Case::default() }).is_some();
            fault.is_some() && alone.is_ok_and(fails)
        };
        let mut lines = Vec::from_iter(old.lines().filter(|line| !is_outdated(line)).map(str::to_owned));
        let known = in_source.clone().with_file(lines.join("\n").as_bytes())?;
        if known.exit.is_none() && status != i32::from(stdout.is_none()) {
            lines.push(format!("expect-exit: {status}"));
        }
        if stdout.is_none() && known.errors.is_empty() {
            let said = Vec::from_iter(attempts.iter().map(|(_, attempt)| attempt.build.diagnostics()));
            lines.push(
                shared_line(&said, self.project.root())
                    .map_or("expect-error".to_owned(), |line| format!("expect-error: {line}")),
            );
        }
        let new: String = lines.iter().map(|line| format!("{line}\n")).collect();
        let case = Case {
            directives: in_source.with_file(new.as_bytes())?,
            stdout: stdout.map(Vec::from),
            ..Case::default()
        };
        match (fault_under(&case), fault) {
            (Some(fault), _) => return Ok(Recorded::Contradicts { fault, in_source: true }),
            (None, Some(fault)) if !update => return Ok(Recorded::Contradicts { fault, in_source: false }),
            _ => {}
        }
        let mut wrote = Vec::new();
        if case.stdout != self.case.stdout {
            wrote.push(replace(path, "out", stdout)?);
        }
        if !new.lines().eq(old.lines()) {
            wrote.push(replace(path, "expect", Some(new.as_bytes()).filter(|new| !new.is_empty()))?);
        }
        lines.retain(|line| old.lines().all(|known| known != line));
        Ok(Recorded::Wrote(wrote, lines))
    }

    /// A runner passes a crash on as a status, which only the user can say is the program's own.
    fn has_crashed_in_runner(&self, attempt: &Attempt) -> bool {
        let has_runner = matches!(self.suite.host, Host::Runner(_)) && !self.suite.host.is_system();
        let is_crash = |status| CRASHES.contains(&status) && self.case.directives.exit != Some(status);
        has_runner && matches!(behaviour(attempt), Some((status, Some(_))) if is_crash(status))
    }
}

fn behaviour(attempt: &Attempt) -> Option<Behaviour<'_>> {
    match (&attempt.run, &attempt.build.outcome.ending) {
        (Some(run), _) => match run.ending {
            Ending::Exited(status) => Some((status, Some(&run.stdout))),
            _ => None,
        },
        (None, Ending::Exited(status)) if *status != 0 && !CRASHES.contains(status) => Some((*status, None)),
        (None, _) => None,
    }
}

/// A line of the diagnostics that every builder gave, and that would be the same in another checkout.
/// One that speaks of an error comes first.
fn shared_line(said: &[Vec<u8>], root: &Path) -> Option<String> {
    let texts = Vec::from_iter(said.iter().map(|said| String::from_utf8_lossy(said)));
    let is_lasting = |line: &&str| {
        !line.contains(&*root.to_string_lossy())
            && !line.contains(&*SCRATCH_PREFIX)
            && !line.contains(char::is_control)
    };
    let lines = texts.last()?.lines().map(str::trim).filter(|line| !line.is_empty()).filter(is_lasting);
    let shared = lines.filter(|line| texts.iter().all(|text| text.contains(line)));
    shared.min_by_key(|line| !line.to_lowercase().contains("error")).map(str::to_owned)
}

fn read_beside(path: &Path, extension: &str) -> Result<Option<String>> {
    let path = path.with_extension(extension);
    path.exists().then(|| text::read(&path)).transpose()
}

fn replace(path: &Path, extension: &'static str, content: Option<&[u8]>) -> Result<&'static str> {
    let path = path.with_extension(extension);
    content.map_or_else(|| files::remove_stale(&path), |content| files::write(&path, content))?;
    Ok(extension)
}
