//! Two modules in; out, how they differ, in the forms that the options ask for.

use crate::build::compiler::Compiler;
use crate::diff::{self, Kind, Options, Report, Side, TextReport};
use crate::project::Project;
use crate::support::files;
use anyhow::{Context, Result, ensure};

use super::{Arguments, Operands};
use crate::cli::output;

const PAGE: Options = Options { function: None, most_diffs: 200, most_lines: 300 };
const ONE_FUNCTION: Options = Options { function: None, most_diffs: 100, most_lines: 100_000 };

/// Each side's label and bytes.
type Modules<'a> = [(&'a str, &'a [u8]); 2];

/// Shows how the operands themselves differ, and gives whether they are the same.
pub fn compare(operands: &Operands, arguments: &Arguments) -> Result<bool> {
    let [old, new] = operands.compilers()?;
    let modules = [labelled_module(&old)?, labelled_module(&new)?];
    let report = report(modules, arguments)?;
    write_page(modules, operands.opened_project(), arguments)?;
    match arguments.json {
        true => output::emit_json(&report)?,
        false => output::show(&render(&report, arguments)),
    }
    Ok(report.kind == Kind::Identical)
}

fn labelled_module(compiler: &Compiler) -> Result<(&str, &[u8])> {
    let missing = || format!("{} is not a wasm module: compare what it builds, with --on", compiler.name);
    Ok((&compiler.name, compiler.module().with_context(missing)?.bytes()))
}

pub fn report([old, new]: Modules, arguments: &Arguments) -> Result<Report> {
    let options = match &arguments.function {
        Some(name) => Options { function: Some(name.clone()), ..ONE_FUNCTION },
        None if arguments.stat => Options { most_diffs: 0, ..Options::default() },
        None => Options::default(),
    };
    let report = diff::compare(old, new, &options);
    if let Some(name) = &options.function {
        ensure!(!report.diffs.is_empty(), "neither {} nor {} has a function called `{name}`", old.0, new.0);
    }
    Ok(report)
}

pub fn summary(report: &Report) -> TextReport {
    TextReport::new(output::wants_colour()).summary(report)
}

pub fn render(report: &Report, arguments: &Arguments) -> String {
    match arguments.function {
        Some(_) => summary(report).diffs(report).finish(),
        None if arguments.stat => summary(report).finish(),
        None => summary(report).details(report).finish(),
    }
}

/// Writes the page, if one is asked for. It shows the stages of `project` beside the two modules.
pub fn write_page([old, new]: Modules, project: Option<&Project>, arguments: &Arguments) -> Result<()> {
    let Some(path) = &arguments.html else {
        return Ok(());
    };
    let report = diff::compare(old, new, &Options { function: arguments.function.clone(), ..PAGE });
    let mut chain = Vec::new();
    if let Some(project) = project {
        let stages = project.chain(project.stage0(), project.last_stage(), |_| ())?.stages;
        chain.extend(stages.iter().map(|stage| Side::of(&stage.name(), stage.module.bytes())));
    }
    for side in [&report.old, &report.new] {
        if chain.iter().all(|shown| shown.label != side.label) {
            chain.push(side.clone());
        }
    }
    files::write(path, diff::html(&report, &chain).as_bytes())
}
