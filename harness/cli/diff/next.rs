//! What a `diff` has found in; out, the line that says what to run next, if it is part of a hunt.

use std::path::Path;

use anyhow::Result;

use super::{Arguments, Operands};
use crate::cli::output::say;
use crate::project::Project;
use crate::report::advice::{Advice, Clue, Command};
use crate::support::{files, text};

/// After two modules that differ. Most that do are no failure, and get no advice.
pub fn after_modules(operands: &Operands, arguments: &Arguments) {
    let Some(project) = operands.opened_project() else {
        return;
    };
    if operands.are_stages_from(project.settle_by()) {
        tell(
            project,
            &match project.settle_by() {
                1 => Advice::LookAt(Clue::Differences),
                _ => Advice::Run(Command::Bisect { program: None }),
            },
        );
    } else if project.kept_folder().is_some_and(|kept| is_rebuilt(&arguments.new, &kept)) {
        tell(project, &Advice::RemoveDependence);
    }
}

/// Whether `file` is what the gate kept of a stage that came out otherwise the second time.
fn is_rebuilt(file: &Path, kept: &Path) -> bool {
    file.starts_with(kept)
        && file.file_stem().is_some_and(|stem| stem.to_string_lossy().ends_with("-rebuilt"))
}

/// After two compilers that disagree on an input. If they are stages that must agree, the first
/// has miscompiled the second, and `bisect` finds how.
pub fn after_disagreement(operands: &Operands, arguments: &Arguments, clue: Clue) -> Result<()> {
    let project = operands.project()?;
    let file = arguments.on.iter().flatten().next().map(|file| files::real_path(file)).transpose()?;
    tell(
        project,
        &match operands.are_stages_from(project.first_of_equals()) {
            true => Advice::Run(Command::Bisect { program: file.map(|file| file.display().to_string()) }),
            false => Advice::LookAt(clue),
        },
    );
    Ok(())
}

fn tell(project: &Project, advice: &Advice) {
    say(format_args!("next: {}", text::printable(&advice.words(project))));
}
