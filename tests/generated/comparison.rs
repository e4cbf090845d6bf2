//! A range of seeds in; out, every way in which stage2 mishandles their programs.
//!
//! The programs share a module. Most of their cost on wasmtime is Cranelift's, so a long campaign
//! runs them on V8, whose baseline compiler starts them at once.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use fixpoint::artifact::Artifact;
use fixpoint::cache::Cache;
use fixpoint::compiler::{Build, Compiler};
use fixpoint::engine::Engine;
use fixpoint::host::node::Node;
use fixpoint::invocation::{Effort, Ending, Invocation, Limits, Outcome};
use fixpoint::mere::generator::{self, Program, Refusal};
use fixpoint::project::Project;
use fixpoint::quantity::{Size, Time};

/// No recursion this deep fits `SMALL_STACK` unless it takes no stack.
const DEEP: u32 = 10_000;
const SMALL_STACK: Size = Size::kib(128);
const SMALL_ROOT_STACK: [&str; 2] = ["--root-stack", "32768"];

/// The flags of stage2, and how deep its programs go. A collection at every allocation makes depth dear.
const MODES: [(&[&str], u32); 3] = [(&["-O0"], DEEP), (&["--check-ir"], DEEP), (&["--gc-stress"], 300)];

/// So many programs run in one process, where each also inherits the heap that the last one left.
const GROUP: usize = 10;

const TIME_LIMIT: Option<Time> = Some(Time::seconds(300));

pub struct Comparison {
    pub project: Project,
    pub stage2: Compiler,
    pub node: Option<Node>,
}

#[derive(Default)]
pub struct Findings {
    pub failures: Vec<String>,
    /// The programs that were rightly refused, and then compared without the pragma.
    pub refused: usize,
}

/// How `found` differs from stage0's `expected`, if it does.
pub fn difference(expected: &Outcome, found: &Outcome) -> Option<String> {
    if !matches!(expected.ending, Ending::Exited(_)) || expected.stdout.is_empty() {
        let printed = expected.stdout.len();
        return Some(format!("built by stage0, it printed {printed} bytes and {}", expected.describe()));
    }
    if found.ending != expected.ending {
        return Some(format!("built by stage0, it {}; now it {}", expected.ending, found.describe()));
    }
    let [expected, found] =
        [expected, found].map(|run| run.stdout.split(|byte| *byte == b'\n').collect::<Vec<_>>());
    let line = (0..expected.len().max(found.len())).find(|&line| expected.get(line) != found.get(line))?;
    let quote = |lines: &[&[u8]]| lines.get(line).map(|line| line.escape_ascii().to_string());
    Some(format!("line {} is {:?}, not {:?}", line + 1, quote(&found), quote(&expected)))
}

/// Whether the compiler refused the program, if what it did is a right answer.
pub fn was_rightly_refused(build: &Build, refusal: &Refusal) -> Result<bool, String> {
    let diagnostics = String::from_utf8_lossy(&build.outcome.stderr);
    let errors: Vec<&str> = diagnostics.lines().filter(|line| line.starts_with("error")).collect();
    let is_foreseen =
        |error: &&str| refusal.codes.iter().any(|code| error.starts_with(&format!("error[{code}]")));
    match build.module() {
        Ok(_) if refusal.is_certain => Err(format!("it was built, but must be refused: {:?}", refusal.codes)),
        Ok(_) => Ok(false),
        Err(_) if build.was_refused() && !errors.is_empty() && errors.iter().all(is_foreseen) => Ok(true),
        Err(failure) => Err(format!("the compiler {failure}")),
    }
}

fn scratch_file(programs: &[Program], kind: &str) -> PathBuf {
    let (first, last) = (programs[0].seed(), programs[programs.len() - 1].seed());
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("generated_{first}_{last}{kind}.mere"))
}

/// Saves the programs, and says where. One that fails alone is saved as `fixpoint fuzz` would build it.
fn failure(programs: &[Program], account: &str) -> String {
    let (seeds, text) = match programs {
        [program] => (format!("seed {}", program.seed()), program.alone()),
        _ => (format!("{} programs, only together", programs.len()), generator::module(programs)),
    };
    let path = scratch_file(programs, "_failed");
    fs::write(&path, text).unwrap();
    let failure = format!("{seeds} ({}): {account}", path.display());
    eprintln!("{failure}\n");
    failure
}

impl Comparison {
    pub fn of_seeds(&self, seeds: Range<u64>) -> Findings {
        let (mut findings, mut programs) = (Findings::default(), Vec::new());
        for program in seeds.map(Program::new) {
            match self.settle_doubt(&program) {
                Ok(false) => programs.push(program),
                // If it builds now, that pragma was the reason.
                Ok(true) => {
                    findings.refused += 1;
                    programs.push(program.without_doubt());
                }
                Err(account) => findings.failures.push(failure(&[program], &account)),
            }
        }
        if !programs.is_empty() {
            findings.failures.extend(self.failures(&programs));
        }
        findings
    }

    /// A program that may be refused is first built alone.
    fn settle_doubt(&self, program: &Program) -> Result<bool, String> {
        if program.refusal().codes.is_empty() {
            return Ok(false);
        }
        let build = self.build(&self.stage2, std::slice::from_ref(program), &[]);
        was_rightly_refused(&build, program.refusal())
    }

    fn build(&self, compiler: &Compiler, programs: &[Program], flags: &[&str]) -> Build {
        let (path, text) = (scratch_file(programs, ""), generator::module(programs));
        let is_stage0 = compiler.name == self.project.stage0().name;
        fs::write(&path, if is_stage0 { generator::twin(&text) } else { text }).unwrap();
        let mut job = self.project.program_job(&path).unwrap().with_flags(flags);
        (job.cached, job.limits.timeout, job.limits.memory) = (false, TIME_LIMIT, Some(Size::mib(1024)));
        let mut build = self.project.compile(compiler, &job).unwrap();
        fs::remove_file(path).unwrap();
        // Generated programs draw many warnings, which would hide an error.
        let diagnostics = String::from_utf8_lossy(&build.outcome.stderr);
        build.outcome.stderr = diagnostics[diagnostics.find("\nerror[").unwrap_or(0)..].into();
        build
    }

    /// If the module cannot be built, its halves are tried, down to the program at fault.
    fn failures(&self, programs: &[Program]) -> Vec<String> {
        self.differences(programs).unwrap_or_else(|account| {
            let (some, others) = programs.split_at(programs.len() / 2);
            let apart = if some.is_empty() {
                Vec::new()
            } else {
                [self.failures(some), self.failures(others)].concat()
            };
            if apart.is_empty() { vec![failure(programs, &account)] } else { apart }
        })
    }

    fn differences<'a>(&self, programs: &'a [Program]) -> Result<Vec<String>, String> {
        let module = |compiler: &Compiler, flags: &[&str]| {
            let build = self.build(compiler, programs, flags);
            build
                .module()
                .cloned()
                .map_err(|failure| format!("{} {} {failure}", compiler.name, flags.join(" ")))
        };
        let built =
            MODES.iter().map(|(flags, _)| module(&self.stage2, &[*flags, &SMALL_ROOT_STACK].concat()));
        let built: Vec<Artifact> = built.collect::<Result<_, _>>()?;
        let plain = module(self.project.stage0(), &[])?;
        // An engine keeps the native code of all that it ran, so each batch has its own.
        let engine = Engine::new(Cache::temporary().unwrap());
        let mut failures = BTreeMap::new();
        // Stage0 ignores the pragmas, so its programs need an ordinary stack.
        let reference =
            |groups: &[&[Program]], depth| self.run_each(&engine, &plain, groups, depth, Size::mib(64));
        let (groups, mut references) = (programs.chunks(GROUP).collect::<Vec<_>>(), HashMap::new());
        for ((flags, depth), module) in MODES.into_iter().zip(built) {
            let differing =
                |groups: &[&'a [Program]], expected: &[Outcome]| -> Vec<(&'a [Program], String)> {
                    let found = self.run_each(&engine, &module, groups, depth, SMALL_STACK);
                    let accounts =
                        expected.iter().zip(&found).map(|(expected, found)| difference(expected, found));
                    let described = |how| format!("with `{}`, at depth {depth}: {how}", flags.join(" "));
                    groups
                        .iter()
                        .zip(accounts)
                        .filter_map(|(group, how)| Some((*group, described(how?))))
                        .collect()
                };
            for (group, account) in
                differing(&groups, references.entry(depth).or_insert_with(|| reference(&groups, depth)))
            {
                let each: Vec<_> = group.chunks(1).collect();
                let apart = differing(&each, &reference(&each, depth));
                for (failing, account) in if apart.is_empty() { vec![(group, account)] } else { apart } {
                    failures.entry(failing[0].seed()).or_insert_with(|| failure(failing, &account));
                }
            }
        }
        Ok(failures.into_values().collect())
    }

    fn run_each(
        &self,
        engine: &Engine,
        module: &Artifact,
        groups: &[&[Program]],
        depth: u32,
        stack: Size,
    ) -> Vec<Outcome> {
        let invocation = |group: &&[Program]| Invocation {
            args: ["generated".to_owned(), depth.to_string()]
                .into_iter()
                .chain(group.iter().map(|program| program.seed().to_string()))
                .collect(),
            limits: Limits { stack, timeout: TIME_LIMIT, ..Limits::default() },
            effort: Effort::Quick,
            ..Invocation::default()
        };
        let invocations = groups.iter().map(invocation);
        match &self.node {
            Some(node) => node.run_each(module, &invocations.collect::<Vec<_>>()).unwrap(),
            None => invocations.map(|invocation| engine.run(module, invocation).unwrap()).collect(),
        }
    }
}
