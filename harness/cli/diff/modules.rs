//! Two modules in; out, how they differ, in the forms that the options ask for.

use crate::build::compiler::Compiler;
use crate::diff::{self, Account, Input, Kind, Options, Side, TextReport};
use crate::project::Project;
use crate::support::files;
use anyhow::{Context, Result, ensure};

use super::{Arguments, Operands, next};
use crate::cli::output;

const PAGE: Options = Options { function: None, most_diffs: 200, most_lines: 300 };
const ONE_FUNCTION: Options = Options { function: None, most_diffs: 100, most_lines: 100_000 };

type Modules<'a> = [Input<'a>; 2];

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
    let are_identical = report.report.kind == Kind::Identical;
    if !are_identical && !arguments.json {
        next::after_modules(operands, arguments);
    }
    Ok(are_identical)
}

fn labelled_module(compiler: &Compiler) -> Result<Input<'_>> {
    let missing = || format!("{} is not a wasm module: compare what it builds, with --on", compiler.name);
    let module = compiler.module().with_context(missing)?;
    Ok(Input { label: &compiler.name, bytes: module.bytes(), source_map: module.source_map() })
}

pub fn report([old, new]: Modules, arguments: &Arguments) -> Result<Account> {
    let options = match &arguments.function {
        Some(name) => Options { function: Some(name.clone()), ..ONE_FUNCTION },
        None if arguments.stat => Options { most_diffs: 0, ..Options::default() },
        None => Options::default(),
    };
    let account = diff::examine(old, new, &options);
    if let Some(name) = &options.function {
        let (old, new) = (old.label, new.label);
        ensure!(!account.report.diffs.is_empty(), "neither {old} nor {new} has a function called `{name}`");
    }
    Ok(account)
}

pub fn summary(report: &Account) -> TextReport {
    TextReport::new(output::wants_colour()).grouped_summary(report)
}

pub fn render(report: &Account, arguments: &Arguments) -> String {
    match arguments.function {
        Some(_) => summary(report).placed_diffs(report).finish(),
        None if arguments.stat => summary(report).finish(),
        None => summary(report).placed_details(report).finish(),
    }
}

/// Writes the page, if one is asked for. It shows the stages of `project` beside the two modules.
pub fn write_page([old, new]: Modules, project: Option<&Project>, arguments: &Arguments) -> Result<()> {
    let Some(path) = &arguments.html else {
        return Ok(());
    };
    let account = diff::examine_fully(old, new, &Options { function: arguments.function.clone(), ..PAGE });
    let mut chain = Vec::new();
    if let Some(project) = project {
        let stages = project.chain(project.stage0(), project.last_stage(), |_| ())?.stages;
        chain.extend(stages.iter().map(|stage| Side::of(&stage.name(), stage.module.bytes())));
    }
    for side in [&account.report.old, &account.report.new] {
        if chain.iter().all(|shown| shown.label != side.label) {
            chain.push(side.clone());
        }
    }
    files::write(path, diff::page(&account, &chain).as_bytes())
}
