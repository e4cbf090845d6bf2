//! Generated programs must behave alike under stage0 and under stage2 in each of its modes.
//!
//! `FIXPOINT_GENERATED_COUNT` and `FIXPOINT_GENERATED_FIRST` choose the seeds. A program that
//! shows a disagreement is saved alone, and the failure says where.

mod generator;

use std::collections::HashMap;
use std::fs;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use fixpoint::artifact::Artifact;
use fixpoint::cache::Cache;
use fixpoint::compiler::Compiler;
use fixpoint::engine::Engine;
use fixpoint::invocation::{Effort, Ending, Invocation, Limits, Outcome};
use fixpoint::project::Project;
use fixpoint::quantity::{Size, Time};
use fixpoint::{mere, parallel};

/// So many programs share a module, and with it the cost of compiling the runtime.
const BATCH: u64 = 25;

/// No recursion this deep fits `SMALL_STACK` unless it takes no stack.
const DEEP: u32 = 10_000;
const SMALL_STACK: Size = Size::kib(128);
const SMALL_ROOT_STACK: [&str; 2] = ["--root-stack", "32768"];

/// The flags of stage2, and how deep its programs go. A collection at every allocation makes
/// depth cost its square.
const MODES: [(&[&str], u32); 3] =
    [(&["-O0", "--check-ir"], DEEP), (&["--check-ir"], DEEP), (&["--gc-stress"], 300)];

/// A program may store a closure that calls a `//@stackless` group. If that group applies an unknown
/// closure of the same shape, it is rightly refused; but this must stay rare.
const REFUSED_ONE_IN: u64 = 1000;

struct Compilers {
    stage0: Compiler,
    stage2: Compiler,
    /// Runs the compilers, and so compiles stage2 to native code only once.
    engine: Arc<Engine>,
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name)
        .map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

fn run(engine: &Engine, module: &Artifact, seed: u64, depth: u32, stack: Size) -> Outcome {
    let invocation = Invocation {
        args: vec!["generated".to_owned(), seed.to_string(), depth.to_string()],
        limits: Limits { stack, timeout: Some(Time::seconds(120)), ..Limits::default() },
        effort: Effort::Quick,
        ..Invocation::default()
    };
    engine.run(module, invocation).unwrap()
}

/// How `found` differs from stage0's `expected`, if it does.
fn difference(expected: &Outcome, found: &Outcome) -> Option<String> {
    if !matches!(expected.ending, Ending::Exited(_)) || expected.stdout.is_empty() {
        return Some(format!(
            "built by stage0, it printed {} bytes and {}",
            expected.stdout.len(),
            expected.describe()
        ));
    }
    if found.ending != expected.ending {
        return Some(format!("built by stage0, it {}; now it {}", expected.ending, found.describe()));
    }
    let lines = |outcome: &Outcome| -> Vec<String> {
        outcome.stdout.split(|byte| *byte == b'\n').map(|line| line.escape_ascii().to_string()).collect()
    };
    let (expected, found) = (lines(expected), lines(found));
    let line = (0..expected.len().max(found.len())).find(|&line| expected.get(line) != found.get(line))?;
    Some(format!("line {} is {:?}, not {:?}", line + 1, found.get(line), expected.get(line)))
}

/// Generated programs draw many warnings, which would hide an error.
fn without_warnings(diagnostics: &[u8]) -> Vec<u8> {
    let text = String::from_utf8_lossy(diagnostics);
    text[text.find("\nerror[").unwrap_or(0)..].into()
}

impl Compilers {
    fn build(&self, compiler: &Compiler, source: &Path, flags: &[&str]) -> Result<Artifact, String> {
        let flags: Vec<String> = flags.iter().map(|flag| (*flag).to_owned()).collect();
        let mut build = mere::compile(self.engine.clone(), compiler, source, &flags, false).unwrap();
        build.outcome.stderr = without_warnings(&build.outcome.stderr);
        build
            .module()
            .cloned()
            .map_err(|failure| format!("{} {}: it {failure}", compiler.name, flags.join(" ")))
    }

    /// Fails with the first disagreement among the programs of `seeds`, built as one module.
    fn compare(&self, seeds: Range<u64>, source: &Path) -> Result<(), String> {
        fs::write(source, generator::module(seeds.clone())).unwrap();
        // An engine keeps the native code of all that it ran, so each batch has its own.
        let engine = Engine::new(Cache::temporary().unwrap());
        let plain = self.build(&self.stage0, source, &[])?;
        let mut references = HashMap::new();
        for (flags, depth) in MODES {
            let module = self.build(&self.stage2, source, &[flags, &SMALL_ROOT_STACK].concat())?;
            for seed in seeds.clone() {
                // Stage0 ignores the pragmas, so its programs need an ordinary stack.
                let reference = || run(&engine, &plain, seed, depth, Size::mib(64));
                let expected = references.entry((seed, depth)).or_insert_with(reference);
                let found = run(&engine, &module, seed, depth, SMALL_STACK);
                if let Some(account) = difference(expected, &found) {
                    let flags = flags.join(" ");
                    return Err(format!("with `{flags}` and arguments `{seed} {depth}`: {account}"));
                }
            }
        }
        Ok(())
    }

    /// The failures of a batch: of its programs alone if any fails alone, and else of the whole.
    fn failures(&self, seeds: &Range<u64>) -> Vec<String> {
        let attempt = |seeds: Range<u64>| {
            let name = format!("generated_{}_{}.mere", seeds.start, seeds.end - 1);
            let source = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
            let Err(account) = self.compare(seeds, &source) else {
                fs::remove_file(source).unwrap();
                return None;
            };
            let failure = format!("{}: {account}", source.display());
            eprintln!("{failure}\n");
            Some(failure)
        };
        let Some(together) = attempt(seeds.clone()) else {
            return Vec::new();
        };
        let alone: Vec<String> = seeds.clone().filter_map(|seed| attempt(seed..seed + 1)).collect();
        if alone.is_empty() { vec![together] } else { alone }
    }
}

#[test]
fn every_compiler_agrees_on_generated_programs() {
    let first = setting("FIXPOINT_GENERATED_FIRST", 0);
    let count = setting("FIXPOINT_GENERATED_COUNT", 300);
    assert!(count > 0, "no programs were asked for");
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
    let engine = Arc::new(Engine::new(Cache::at(&cache, Cache::DEFAULT_LIMIT)));
    let project =
        Project::open(concat!(env!("CARGO_MANIFEST_DIR"), "/fixpoint.toml"), engine.clone()).unwrap();
    let stage2 = project.stage(2).unwrap().unwrap_or_else(|broken| panic!("{broken}"));
    let compilers = Compilers { stage0: project.stage0().clone(), stage2, engine };
    let starts = (first..first + count).step_by(BATCH as usize);
    let batches: Vec<Range<u64>> = starts.map(|start| start..(start + BATCH).min(first + count)).collect();
    let accounts =
        parallel::map(compilers.engine.jobs(), &batches, |seeds| compilers.failures(seeds)).concat();
    let (refused, failures): (Vec<_>, Vec<_>) =
        accounts.iter().partition(|account| account.contains("error[STACKLESS_CLOSURE]"));
    assert!(
        refused.len() as u64 <= count / REFUSED_ONE_IN,
        "too many were refused; the first is {}",
        refused[0]
    );
    assert!(
        failures.is_empty(),
        "{} of {count} programs failed; the first is {}",
        failures.len(),
        failures[0]
    );
    println!("{count} programs from seed {first} agree, but for {} refused", refused.len());
}

#[test]
fn a_program_depends_on_its_seed_and_on_nothing_else() {
    let program = |module: String| {
        module.split("// ---- Seed 7\n").nth(1).unwrap().split("\nmatch chosen").next().unwrap().to_owned()
    };
    assert_eq!(program(generator::module(7..8)), program(generator::module(3..8)));
    assert_ne!(generator::module(7..8).replace('7', "8"), generator::module(8..9).replace('7', "8"));
}

#[test]
fn the_programs_use_every_pragma_and_the_risky_constructs() {
    let text = generator::module(0..100);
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
