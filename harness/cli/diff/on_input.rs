//! Two compilers and an input in; out, where they part on it: by their dumps, or by their calls.

use crate::build::compiler::{Build, Compiler, Job};
use crate::diff::Input;
use crate::exec::artifact::Artifact;
use crate::hunt;
use crate::report::advice::Clue;
use crate::suite::Case;
use crate::support::text::one_line;
use anyhow::Result;
use serde_json::json;

use super::{Arguments, Operands, detail, modules, next, others};
use crate::cli::output::{self, say, show};

/// `--on`: gives whether the two write the same bytes and diagnostics.
pub fn compare(operands: &Operands, arguments: &Arguments) -> Result<bool> {
    let (project, job, compilers) = (operands.project()?, job(operands, arguments)?, operands.compilers()?);
    let builds = [project.compile(&compilers[0], &job)?, project.compile(&compilers[1], &job)?];
    let agree = hunt::same_result(project, &builds[0], &builds[1]);
    let dumps = if agree { None } else { hunt::compare_passes(project, &compilers, &job)? };

    let labels = compilers.each_ref().map(|compiler| format!("{}'s output", compiler.name));
    let written = builds.each_ref().map(|build| build.output.as_ref().map(Artifact::bytes));
    let outputs = [0, 1].map(|side| Input::of(&labels[side], written[side].unwrap_or_default()));
    let both_wrote = written.iter().all(Option::is_some);
    let (report, other) = match others::is_either_not_wasm(builds.iter().flat_map(|build| &build.output)) {
        true => (
            None,
            Some(others::report(outputs.map(|it| (it.label, it.bytes)), arguments)?).filter(|_| both_wrote),
        ),
        false => {
            modules::write_page(outputs, None, arguments)?;
            (both_wrote.then(|| modules::report(outputs, arguments)).transpose()?, None)
        }
    };
    if arguments.json {
        let endings = builds.each_ref().map(|build| build.outcome.describe());
        let report = other.map_or_else(|| json!(report), |other| json!(other));
        output::emit_json(&json!({ "agree": agree, "endings": endings, "dumps": dumps, "outputs": report }))?;
        return Ok(agree);
    }

    let [old, new] = compilers.each_ref().map(|compiler| one_line(&compiler.name));
    let verb = if agree { "agree" } else { "disagree" };
    say(format_args!("{old} and {new} {verb} on {}", input_name(arguments)));
    dumps.iter().for_each(|dumps| show(&dumps.render(output::wants_colour())));
    // Once a pass is named, what follows from it is only summarised.
    let pass = dumps.and_then(|passes| Some(passes.dumps.difference?.pass));
    let pass_is_named = pass.is_some();
    if !agree && !pass_is_named {
        say_endings_that_differ(&compilers, &builds);
    }
    if let Some(report) = report.filter(|_| !agree) {
        show("\n");
        match pass_is_named && arguments.function.is_none() {
            true => show(&detail::summary(&report).finish()),
            false => show(&detail::render(&report, arguments)),
        }
    }
    if let Some(other) = other.filter(|_| !agree) {
        show(&format!("\n{}", other.render(output::wants_colour())));
    }
    if let ([Some(one), Some(other)], false) = (builds.each_ref().map(|build| build.output.as_ref()), agree) {
        show(&others::of_artifacts([&labels[0], &labels[1]], [one, other], arguments).0);
    }
    if !agree {
        next::after_disagreement(
            operands,
            arguments,
            pass.map_or(Clue::Differences, |pass| Clue::Passes(vec![pass])),
        )?;
    }
    Ok(agree)
}

fn say_endings_that_differ(compilers: &[Compiler; 2], builds: &[Build; 2]) {
    let ending = |build: &Build| build.module().err().unwrap_or_else(|| build.outcome.describe());
    let endings = builds.each_ref().map(ending);
    if endings[0] != endings[1] {
        for (compiler, ending) in compilers.iter().zip(endings) {
            say(format_args!("{} {ending}", one_line(&compiler.name)));
        }
    }
}

/// `--trace`: gives whether the two make the same calls.
pub fn trace(operands: &Operands, arguments: &Arguments) -> Result<bool> {
    let (project, compilers) = (operands.project()?, operands.compilers_for_tracing()?);
    let job = job(operands, arguments)?;
    let placed = hunt::placed_trace_of_compilers(project, &compilers, &job)?;
    let never_part = placed.trace.next.is_none();
    if arguments.json {
        output::emit_json(&placed)?;
        return Ok(never_part);
    }
    say(format_args!("on {}, {placed}", input_name(arguments)));
    let [old, new] = operands.compilers()?.map(|compiler| project.compile(&compiler, &job));
    if !hunt::same_result(project, &old?, &new?) {
        if never_part {
            say(
                "yet their results differ: the fault changes no traced call, or is gone when they are built for tracing",
            );
        }
        let clue =
            placed.trace.suspects.first().map_or(Clue::Differences, |it| Clue::Function(it.to_string()));
        next::after_disagreement(operands, arguments, clue)?;
    }
    Ok(never_part)
}

fn input_name(arguments: &Arguments) -> String {
    match &arguments.on {
        Some(Some(file)) => one_line(&file.to_string_lossy()).into_owned(),
        _ => "the compiler".to_owned(),
    }
}

/// The input, with the flags that the corpus would give it unless stage0 is to build it.
fn job(operands: &Operands, arguments: &Arguments) -> Result<Job> {
    let project = operands.project()?;
    let Some(Some(file)) = &arguments.on else {
        return Ok(project.compiler_job());
    };
    let job = project.program_job(file)?;
    Ok(match &project.config().corpus {
        Some(suite) if !operands.has_stage0() => Case::read(file)?.flagged(job, suite, 1),
        _ => job,
    })
}
