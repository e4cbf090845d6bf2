//! Asking a compiler about its passes and decisions, and telling it to skip passes, as `[debug]` says.

use std::borrow::Cow;
use std::collections::BTreeMap;

use anyhow::Result;

use crate::build::compiler::{Build, Compiler, Job};
use crate::project::Project;
use crate::suite::{Builder, IrComplaint};
use crate::support::tsv::{Row, Tsv};

pub(super) struct Pass {
    pub name: String,
    pub is_optional: bool,
}

/// The passes that `compiler` lists; none if the manifest does not say how to ask.
pub(super) fn passes(project: &Project, compiler: &Compiler, job: &Job) -> Result<Vec<Pass>> {
    let flags = &project.config().debug.list_passes;
    if flags.is_empty() {
        return Ok(Vec::new());
    }
    let build = ask(project, compiler, job, flags)?;
    let pass = |line: &str| {
        let name = line.strip_suffix(" optional");
        Pass { name: name.unwrap_or(line).to_owned(), is_optional: name.is_some() }
    };
    let mut passes: Vec<Pass> = Vec::new();
    for pass in answer(&build).lines().map(pass).filter(|_| build.outcome.ending.is_success()) {
        if passes.iter().all(|earlier| earlier.name != pass.name) {
            passes.push(pass);
        }
    }
    Ok(passes)
}

/// Each decision by its id, as (column, value) pairs; none if the manifest does not say how to ask.
pub(super) fn decisions(
    project: &Project,
    compiler: &Compiler,
    job: &Job,
) -> Result<BTreeMap<usize, Vec<(String, String)>>> {
    let flags = &project.config().debug.list_decisions;
    if flags.is_empty() {
        return Ok(BTreeMap::new());
    }
    let build = ask(project, compiler, job, flags)?;
    let report = answer(&build);
    let table = Tsv::read(&report);
    let decision = |Row { cells, .. }: &Row| {
        let pairs =
            table.headings.iter().zip(cells).map(|(column, value)| (column.to_string(), value.to_string()));
        Some((cells.get(table.column("id")?)?.parse().ok()?, pairs.collect()))
    };
    Ok(table.rows.iter().filter_map(decision).collect())
}

/// Runs `job` with further flags, for what the compiler then prints.
pub(super) fn ask(project: &Project, compiler: &Compiler, job: &Job, flags: &[String]) -> Result<Build> {
    project.compile(compiler, &Job { cached: false, ..job.clone() }.with_flags(flags))
}

/// What a compiler printed. If its module comes on stdout, that was taken for one.
pub(super) fn answer(build: &Build) -> Cow<'_, str> {
    match &build.output {
        Some(output) if build.outcome.stdout.is_empty() && build.defect.is_some() => {
            String::from_utf8_lossy(output.bytes())
        }
        _ => String::from_utf8_lossy(&build.outcome.stdout),
    }
}

/// The passes that `builder` can be told to skip.
pub(super) fn optional(project: &Project, builder: &Builder) -> Result<Vec<String>> {
    let can_skip = |pass: &Pass| pass.is_optional && !project.config().debug.skip_pass.is_empty();
    let passes = passes(project, &builder.compiler, &project.compiler_job())?;
    Ok(passes.into_iter().filter(can_skip).map(|pass| pass.name).collect())
}

/// The first of `builder`'s passes whose name is a word in the first line of `complaint`.
pub(super) fn named_in(
    project: &Project,
    builder: &Builder,
    complaint: &IrComplaint,
) -> Result<Option<String>> {
    let passes = passes(project, &builder.compiler, &project.compiler_job())?;
    let said = String::from_utf8_lossy(&complaint.outcome.stderr);
    let words = said.lines().take(1).flat_map(str::split_whitespace);
    let mut words = words.map(|word| word.trim_matches(|it: char| !it.is_alphanumeric()));
    Ok(words.find(|word| passes.iter().any(|pass| pass.name == *word)).map(str::to_owned))
}

pub(super) fn skipping(project: &Project, builder: &Builder, passes: &[String]) -> Builder {
    let flags = passes.iter().flat_map(|pass| filled(&project.config().debug.skip_pass, "{pass}", pass));
    builder.with_flags(&flags.collect::<Vec<_>>())
}

/// `flags` with `placeholder` filled in.
pub(super) fn filled(flags: &[String], placeholder: &str, value: &str) -> Vec<String> {
    flags.iter().map(|flag| flag.replace(placeholder, value)).collect()
}
