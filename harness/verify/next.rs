//! A failure in; out, the advice for it: a command that can tell more under this manifest, if any can.

use anyhow::Result;

use crate::exec::host::Host;
use crate::exec::invocation::Ending;
use crate::project::Project;
use crate::project::chain::{Broken, Chain};
use crate::report::advice::{Advice, Command, Operand};
use crate::suite::{Builder, Fault};
use crate::wasm::names::function_names;

pub(super) fn after_breakage(project: &Project, chain: &Chain, broken: &Broken) -> Advice {
    let knows_passes = project.config().debug.knows_passes();
    // Stage1 does what the sources say, so its backtrace shows where it hangs, and each attempt would hang too.
    let hangs = matches!(broken.build.outcome.ending, Ending::TimedOut(_));
    match broken.number {
        2 if knows_passes && !hangs => Advice::Run(Command::Bisect { program: None }),
        ..=2 => Advice::MendThen(Command::Bootstrap),
        number => {
            let first = project.first_of_equals().min(number - 2);
            let is_named =
                |number| chain.stage(number).is_some_and(|it| !function_names(it.module.bytes()).is_empty());
            let runs_inside = matches!(project.config().compiler.host, Host::Wasmtime);
            Advice::Run(match !knows_passes && runs_inside && is_named(first) && is_named(first + 1) {
                true => Command::Trace(Operand::stages_from(first)),
                false => Command::Bisect { program: None },
            })
        }
    }
}

/// `faults` has each builder with which the program at `path` fails.
pub(super) fn after_program(path: &str, faults: &[(&Builder, &Fault)]) -> Advice {
    let program = path.to_owned();
    match faults {
        // `reduce` compares how builds end and what they print on stdout, and no other words.
        [(Builder { number: 0, .. }, fault)] => match fault {
            Fault::StderrLacks { .. } | Fault::DiagnosticsLack { .. } => Advice::MendThen(Command::Verify),
            Fault::NotRefused(outcome) if matches!(outcome.ending, Ending::Exited(status) if status != 0) => {
                Advice::MendThen(Command::Verify)
            }
            _ => Advice::Run(Command::Reduce { program }),
        },
        _ => Advice::Run(Command::Bisect { program: Some(program) }),
    }
}

/// The hunts take neither a control nor what only stage0 builds wrongly.
pub(super) fn after_probe(path: &str, name: &str, is_control: bool, builders: &[String]) -> Advice {
    match is_control || builders == ["stage0"] {
        true => Advice::MendThen(Command::Probe { name: name.to_owned() }),
        false => Advice::Run(Command::Bisect { program: Some(path.to_owned()) }),
    }
}

/// A report of tail calls that the binary does not keep can only be held against an earlier compiler's.
pub(super) fn after_breach(project: &Project, settled: &Builder, program: Option<&str>) -> Result<Advice> {
    let is_other = |blessed: Builder| blessed.compiler.identity() != settled.compiler.identity();
    let sides = [Operand::Blessed, Operand::Stage(settled.number)];
    Ok(match Builder::blessed(project)?.is_some_and(is_other) {
        true => Advice::Run(Command::DiffOn { sides, program: program.map(str::to_owned) }),
        false => Advice::MendThen(Command::Verify),
    })
}
