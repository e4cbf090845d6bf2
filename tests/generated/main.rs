//! Generated programs must behave alike under stage0 and under stage2 in each of its modes.
//!
//! `FIXPOINT_GENERATED_COUNT` and `FIXPOINT_GENERATED_FIRST` choose the seeds, and
//! `FIXPOINT_GENERATED_CHECKOUT` the folder of another compiler. `FIXPOINT_GENERATED_NODE` names
//! a Node to run them on. A program that shows a disagreement is saved alone, and the failure says where.

mod comparison;
#[path = "../support/mod.rs"]
mod support;

use std::ops::Range;
use std::path::Path;

use fixpoint::artifact::Artifact;
use fixpoint::compiler::Build;
use fixpoint::host::node::Node;
use fixpoint::invocation::{Ending, Outcome};
use fixpoint::mere::generator::{self, Program, Refusal};
use fixpoint::parallel;

use comparison::{Comparison, difference, was_rightly_refused};
use support::CHECKOUT;
use support::built::project_in;

/// So many programs share a module, and with it the cost of the runtime and of starting Node.
const BATCH: u64 = 250;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name)
        .map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

#[test]
fn every_compiler_agrees_on_generated_programs() {
    let first = setting("FIXPOINT_GENERATED_FIRST", 0);
    let count = setting("FIXPOINT_GENERATED_COUNT", 250);
    assert!(count > 0, "no programs were asked for");
    let checkout = std::env::var("FIXPOINT_GENERATED_CHECKOUT").unwrap_or(CHECKOUT.to_owned());
    let project = project_in(Path::new(&checkout));
    let stage2 = project.stage(2).unwrap().unwrap_or_else(|broken| panic!("{broken}"));
    let node = std::env::var("FIXPOINT_GENERATED_NODE").ok().map(|program| Node::find(&program).unwrap());
    let comparison = Comparison { project, stage2, node };
    let starts = (first..first + count).step_by(BATCH as usize);
    let batches: Vec<Range<u64>> = starts.map(|start| start..(start + BATCH).min(first + count)).collect();
    let findings = parallel::map(comparison.project.engine().jobs(), &batches, |seeds| {
        let findings = comparison.of_seeds(seeds.clone());
        println!("seeds {seeds:?}: {} failed, {} rightly refused", findings.failures.len(), findings.refused);
        findings
    });
    let failures: Vec<&String> = findings.iter().flat_map(|batch| &batch.failures).collect();
    assert!(
        failures.is_empty(),
        "{} failures in {count} programs; the first is {}",
        failures.len(),
        failures[0]
    );
}

fn module(seeds: Range<u64>) -> String {
    generator::module(&seeds.map(Program::new).collect::<Vec<_>>())
}

#[test]
fn a_program_depends_on_its_seed_and_on_nothing_else() {
    let program = |module: String| {
        module.split("// ---- Seed 7\n").nth(1).unwrap().split("\nlet start").next().unwrap().to_owned()
    };
    assert_eq!(program(module(7..8)), program(module(3..8)));
    assert_ne!(module(7..8).replace('7', "8"), module(8..9).replace('7', "8"));
}

#[test]
fn the_programs_use_each_pragma_and_the_risky_constructs() {
    let text = module(0..500);
    let pragmas = [
        "musttail",
        "inline always",
        "inline never",
        "hot",
        "cold",
        "unroll never",
        "unroll 3",
        "tail_mod_cons",
        "stackless",
    ];
    let constructs = [
        "try_or (fn",
        "fail \"even\"",
        " when ",
        ") as x",
        " >> ",
        ")?! in",
        "while ",
        " deep (",
        "(store ",
        "(put ",
        ").field",
        "\nimpl Trait",
        "\ndyn Trait",
        "let generic",
        "match subject with",
        "strbuf_new",
        "let second",
        "let churn",
        "type Wide",
        "float_of_int",
        "let shelf",
    ];
    let pragmas = pragmas.map(|pragma| format!("//@{pragma}\n"));
    for wanted in pragmas.into_iter().chain(constructs.map(str::to_owned)) {
        assert!(text.contains(&wanted), "no program holds `{wanted}`");
    }
}

#[test]
fn any_change_of_output_or_status_is_a_difference() {
    let ran =
        |status, printed: &str| Outcome { stdout: printed.into(), ..Outcome::of(Ending::Exited(status)) };
    assert_eq!(difference(&ran(1, "a\nb\n"), &ran(1, "a\nb\n")), None);
    for found in [ran(0, "a\nb\n"), ran(1, "a\nc\n"), ran(1, "a\nb"), ran(1, "a\nb\n\n")] {
        assert!(difference(&ran(1, "a\nb\n"), &found).is_some());
    }
    assert!(difference(&ran(0, ""), &ran(0, "")).is_some(), "two silent programs prove nothing");
}

#[test]
fn only_a_refusal_that_was_foreseen_passes() {
    let ended = |ending, said: &str| Build {
        outcome: Outcome { stderr: said.into(), ..Outcome::of(ending) },
        ..Build::default()
    };
    let built = Build { output: Some(Artifact::new(*b"\0asm\x01\0\0\0")), ..Build::default() };
    let (shape, mut refusal) = ("error[TMC_SHAPE]: no", Refusal::default());
    assert!(was_rightly_refused(&ended(Ending::Exited(1), shape), &refusal).is_err());
    refusal.codes.push("TMC_SHAPE");
    assert_eq!(was_rightly_refused(&ended(Ending::Exited(1), shape), &refusal), Ok(true));
    assert_eq!(was_rightly_refused(&built, &refusal), Ok(false));
    for said in ["", "error[STACKLESS_CLOSURE]: no", "error[TMC_SHAPE]: no\nerror[INTERNAL]: oh"] {
        assert!(was_rightly_refused(&ended(Ending::Exited(1), said), &refusal).is_err());
    }
    assert!(was_rightly_refused(&ended(Ending::Trapped("unreachable".into()), shape), &refusal).is_err());
    refusal.is_certain = true;
    assert!(was_rightly_refused(&built, &refusal).is_err());
}
