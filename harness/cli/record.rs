//! `fixpoint record`: what the stages agree that each corpus program does, written down as expected.

use std::collections::HashSet;
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, ensure};

use super::output::say;
use super::progress::Progress;
use super::{Global, status};
use crate::project::Project;
use crate::suite::{Builder, Case, Fault, Program, Recorded};
use crate::support::parallel;
use crate::support::text::{count, printable};

/// Write the corpus's missing expectations, where the stages agree
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint record
  fixpoint record factorial --update

Exit status: 0 every program now has an expectation that holds; 1 some do not.")]
pub struct Arguments {
    /// Take only the programs whose path holds one of these texts
    #[arg(value_name = "TEXT")]
    filters: Vec<String>,
    /// Also replace the expectations that no longer hold
    #[arg(long)]
    update: bool,
}

pub fn run(global: &Global, arguments: Arguments) -> Result<ExitCode> {
    let project = global.own_project("`fixpoint init` writes one")?;
    let suite = project.config().corpus.as_ref().context("the manifest has no [corpus] table to record")?;
    let paths = select(suite.select(project.root())?.files, &arguments.filters)?;
    let Some(builders) = builders(&project)? else {
        return Ok(ExitCode::FAILURE);
    };
    let done = AtomicUsize::new(0);
    let results = Progress::watch(|progress| {
        parallel::map(project.engine().jobs(), &paths, |path| {
            progress.count(done.fetch_add(1, Ordering::Relaxed), paths.len(), "programs");
            let file = project.root().join(path);
            let case = Case::read(&file).with_context(|| format!("in {path}"))?;
            Program::listed(&project, suite, path, case)?.record(&file, &builders, arguments.update)
        })
    });
    let (mut written, mut refused, mut kept) = (0, 0, 0);
    let mut first_error = None;
    for (path, result) in paths.iter().zip(results) {
        match result {
            Ok(Recorded::Already) => kept += 1,
            Ok(recorded) => {
                written += usize::from(matches!(recorded, Recorded::Wrote(..)));
                refused += usize::from(is_refusal(&recorded));
                say(printable(&format!("{path}: {}", words(&project.root().join(path), &recorded))));
            }
            Err(error) => drop(first_error.get_or_insert(error)),
        }
    }
    let left = paths.len() - written - kept;
    say(format_args!(
        "of {}: {written} recorded, {kept} already as expected, {left} left",
        count(paths.len(), "program")
    ));
    if refused == paths.len() && refused > 1 {
        say("note: the compiler refuses every one of them: if it should not, look at `args` under [corpus]");
    }
    first_error.map_or(Ok(status(left == 0)), Err)
}

fn is_refusal(recorded: &Recorded) -> bool {
    matches!(recorded, Recorded::Wrote(_, new) if new.iter().any(|line| line.starts_with("expect-error")))
}

fn select(mut paths: Vec<String>, filters: &[String]) -> Result<Vec<String>> {
    let mut stems = HashSet::new();
    for path in &paths {
        let shared = Path::new(path).with_extension("out");
        ensure!(
            shared != Path::new(path) && !path.ends_with(".expect") && !path.ends_with(".transcript"),
            "{path} is an expectation, and [corpus] takes it for a program"
        );
        ensure!(stems.insert(shared.clone()), "{path} and another program would share {}", shared.display());
    }
    for filter in filters {
        ensure!(
            paths.iter().any(|path| path.contains(filter)),
            "the filter `{filter}` matches no corpus program"
        );
    }
    ensure!(!paths.is_empty(), "[corpus] has no programs");
    paths.retain(|path| filters.is_empty() || filters.iter().any(|filter| path.contains(filter)));
    Ok(paths)
}

/// Stage0 and every stage up to the settled one; `None` if one cannot be built, which is then said.
fn builders(project: &Project) -> Result<Option<Vec<Builder>>> {
    let mut builders = vec![Builder::stage0(project)];
    for number in 1..=project.settle_by() {
        match project.next_stage(&builders[number - 1].compiler, number)? {
            Ok(stage) => builders.push(Builder::of(&stage)),
            Err(broken) => {
                say(printable(&format!("{broken}\nnothing was recorded")));
                return Ok(None);
            }
        }
    }
    Ok(Some(builders))
}

fn words(file: &Path, recorded: &Recorded) -> String {
    let change = |extension: &&str| {
        let file = file.with_extension(extension);
        format!(
            "{} {}",
            if file.exists() { "wrote" } else { "removed" },
            file.file_name().unwrap_or_default().display()
        )
    };
    match recorded {
        Recorded::Already => "as expected".to_owned(),
        Recorded::Wrote(extensions, directives) => {
            let shown: String = directives.iter().map(|line| format!("\n  {line}")).collect();
            Vec::from_iter(extensions.iter().map(change)).join(", ") + &shown
        }
        Recorded::Contradicts { fault, in_source: false } => {
            format!("left as it is, short of --update: {fault}")
        }
        Recorded::Contradicts {
            fault: fault @ (Fault::OtherTextThanTranscript(_) | Fault::OtherStatusThanTranscript { .. }),
            ..
        } => format!("left as it is, since the call leaves out some of what is printed: {fault}"),
        Recorded::Contradicts { fault, in_source: true } => {
            format!("not recorded, since a directive of its own does not hold: {fault}")
        }
        Recorded::Disagree([one, other]) => format!("not recorded, since {one} and {other} disagree on it"),
        Recorded::Unrepeatable => "not recorded, since two runs of it differ".to_owned(),
        Recorded::Crashed { builder, fault } => format!("not recorded: built by {builder}, {fault}"),
        Recorded::NeverBuilt => "not recorded, since no stage builds it".to_owned(),
        Recorded::Partly(parts) => {
            format!("{}\n  its transcript is {}", words(file, &parts[0]), words(file, &parts[1]))
        }
    }
}
