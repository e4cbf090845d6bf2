//! Two modules in; out, how they differ, in the forms that the options ask for.

use crate::build::compiler::Compiler;
use crate::diff::{self, Account, Input, Options, Side};
use crate::exec::artifact::Artifact;
use crate::project::Project;
use crate::support::files;
use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::{Map, Value};

use super::detail::{PAGE, options, render};
use super::{Arguments, Operands, next, others};
use crate::cli::output;

type Modules<'a> = [Input<'a>; 2];

/// Shows how the operands themselves differ, and gives whether they are the same.
pub fn compare(operands: &Operands, arguments: &Arguments) -> Result<bool> {
    let [old, new] = operands.compilers()?;
    let artifacts = [artifact(&old)?, artifact(&new)?];
    let modules = [(&old, artifacts[0]), (&new, artifacts[1])].map(|(compiler, module)| Input {
        label: &compiler.name,
        bytes: module.bytes(),
        source_map: module.source_map(),
    });
    let (further_text, further) = others::of_artifacts([&old.name, &new.name], artifacts, arguments);
    let are_identical = modules[0].bytes == modules[1].bytes && further.is_empty();
    if others::is_either_not_wasm(artifacts) {
        let report = others::report(modules.map(|it| (it.label, it.bytes)), arguments)?;
        show(
            &Shown { report: &report, artifacts: further },
            report.render(output::wants_colour()) + &further_text,
            arguments,
        )?;
    } else {
        let report = report(modules, arguments)?;
        write_page(modules, operands.opened_project(), arguments)?;
        show(
            &Shown { report: &report, artifacts: further },
            render(&report, arguments) + &further_text,
            arguments,
        )?;
    }
    if !are_identical && !arguments.json {
        next::after_modules(operands, arguments);
    }
    Ok(are_identical)
}

/// A report, and those of the further files that differ.
#[derive(Serialize)]
struct Shown<T> {
    #[serde(flatten)]
    report: T,
    #[serde(skip_serializing_if = "Map::is_empty")]
    artifacts: Map<String, Value>,
}

fn show(shown: &impl Serialize, text: String, arguments: &Arguments) -> Result<()> {
    match arguments.json {
        true => output::emit_json(shown)?,
        false => output::show(&text),
    }
    Ok(())
}

fn artifact(compiler: &Compiler) -> Result<&Artifact> {
    compiler
        .module()
        .with_context(|| format!("{} is not a wasm module: compare what it builds, with --on", compiler.name))
}

pub fn report([old, new]: Modules, arguments: &Arguments) -> Result<Account> {
    let options = options(arguments);
    let account = diff::examine(old, new, &options);
    if let Some(name) = &options.function {
        let (old, new) = (old.label, new.label);
        ensure!(!account.report.diffs.is_empty(), "neither {old} nor {new} has a function called `{name}`");
    }
    Ok(account)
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
