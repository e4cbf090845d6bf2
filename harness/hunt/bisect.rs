//! A failing bootstrap or program in; out, the pass at fault, the one decision or function, and the edit.
//!
//! Every search keeps to the failure that was first shown, and tells of any other that it meets.

use std::path::Path;

use anyhow::Result;

use super::failing::{self, Failing};
use super::pass_search::PassSearch;
use super::subject::{Activity, Subject};
use super::{edits, guilty_edits, patience};
use crate::project::Project;
use crate::report::advice::{Advice, Clue};
use crate::report::bisection::{Bisected, Bisection, Step};
use crate::report::edits::{EditedCode, MOST_EDITS, SourceEdit};
use crate::suite::Builder;
use crate::wasm::sections::is_cut_short;

/// Bisects the failure of `file`, or else the project's first, and gives `None` if nothing
/// fails. `say` is given the account for a reader, piece by piece.
pub fn bisect(project: &Project, file: Option<&Path>, say: &dyn Fn(&str)) -> Result<Option<Bisection>> {
    Ok(bisect_in_full(project, file, say, &|_| ())?.map(|found| found.bisection))
}

/// [`bisect`], with all that it finds.
pub(crate) fn bisect_in_full(
    project: &Project,
    file: Option<&Path>,
    say: &dyn Fn(&str),
    activity: Activity,
) -> Result<Option<Bisected>> {
    let Some(Failing { subject, builder, trouble, failure }) = failing::find(project, file, activity)? else {
        return Ok(None);
    };
    let mut found = Bisected::default();
    found.bisection.failure = trouble.to_string();
    say(&found.bisection.failure);
    let tell = &|step: Step| say(&step.to_string());
    let is_unwritten = is_unwritten(&subject, &builder)?;
    let mut has_reference = true;
    if is_unwritten {
        tell(Step::Unwritten);
    } else {
        has_reference = PassSearch::run(&subject, &builder, &failure, tell, &mut found)?;
    }
    found.edits_at_fault = guilty_edits::find(&subject, &builder, &failure)?;
    if subject.patience.has_run_out() {
        tell(Step::Stopped { factor: patience::FACTOR });
    }
    found.edits_at_fault.iter().for_each(|edits| tell(Step::GuiltyEdits(edits)));
    let clue = match found.edits_at_fault.as_ref().filter(|guilty| guilty.edits.len() <= MOST_EDITS) {
        Some(guilty) => Clue::EditsAt(guilty.edits.iter().map(SourceEdit::place).collect()),
        None => {
            let edited = list_edits(&subject, tell)?;
            let is_few = |edited: &EditedCode| has_reference && (1..=MOST_EDITS).contains(&edited.count());
            let has_few_edits = edited.as_ref().is_some_and(is_few);
            found.edited = edited.map(|edited| edited.functions).unwrap_or_default();
            clue(&found, has_few_edits, is_unwritten, has_reference)
        }
    };
    found.next = Advice::LookAt(clue).words(project);
    Ok(Some(found))
}

/// Whether the compiler ends well without writing a whole module.
fn is_unwritten(subject: &Subject, builder: &Builder) -> Result<bool> {
    let build = subject.build(builder)?;
    let is_partial = build.output.as_ref().is_none_or(|output| is_cut_short(output.bytes()));
    Ok(build.outcome.ending.is_success() && build.product().is_none() && is_partial)
}

fn list_edits(subject: &Subject, tell: &dyn Fn(Step)) -> Result<Option<EditedCode>> {
    let Some(blessed) = Builder::blessed(subject.project)? else {
        return Ok(None);
    };
    (subject.activity)("comparing the compiler with the blessed one");
    Ok(edits::since_blessed(subject.project, &blessed)?.inspect(|edited| tell(Step::Edits(edited))))
}

fn clue(found: &Bisected, has_few_edits: bool, is_unwritten: bool, has_reference: bool) -> Clue {
    let Bisection { pass, function, .. } = &found.bisection;
    match (pass, function) {
        _ if found.ir_check.is_some() => Clue::IrCheck(pass.clone()),
        _ if has_few_edits => Clue::Edits(found.earlier_pass.clone().or(pass.clone())),
        _ if is_unwritten => Clue::Output,
        (Some(pass), _) => Clue::Passes(found.earlier_pass.iter().chain([pass]).cloned().collect()),
        (None, Some(function)) => Clue::Function(function.to_string()),
        (None, None) if has_reference => Clue::Differences,
        (None, None) => Clue::Expectation,
    }
}
