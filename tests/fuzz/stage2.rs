//! Stage2 must refuse each mutant with a code and a place, or make a module that validates.
//! It must not find fault with the syntax, names or types of one that stage0 accepts.

use std::fs;
use std::path::PathBuf;

use fastrand::Rng;
use fixpoint::artifact::Artifact;
use fixpoint::files;
use fixpoint::invocation::{Ending, Invocation, Limits, Outcome};
use fixpoint::mounts::Mount;
use fixpoint::quantity::{Size, Time};
use tempfile::TempDir;

use crate::campaign::{self, Target, Verdict, write_anew};
use crate::corpus::{FILES, Mutant};
use crate::edits::pick;
use crate::stage0;
use crate::support::built::{ENGINE, STAGE2};

const FLAGS: [&[&str]; 6] =
    [&[], &[], &["-O0"], &["--tail-calls=required"], &["--tail-calls=none"], &["--explain", "json"]];
const CODES_OF_CORE_MERE: [&str; 4] = ["ENCODING", "SYNTAX", "NAME", "TYPE"];

pub fn capped_limits() -> Limits {
    Limits { memory: Some(Size::mib(1024)), timeout: Some(Time::seconds(50)), ..Limits::default() }
}

/// A mutant, and how to compile it.
pub struct Job {
    pub mutant: Mutant,
    flags: String,
}

impl Job {
    pub fn new(random: &mut Rng, mutant: Mutant) -> Job {
        Job { mutant, flags: [&["--check-ir"][..], pick(random, &FLAGS)].concat().join(" ") }
    }

    pub fn files(&self) -> Vec<(&str, &[u8])> {
        [self.mutant.files(), vec![("flags", self.flags.as_bytes())]].concat()
    }
}

pub enum Answer {
    Module(Artifact),
    Refusal { code: String, diagnostics: String },
}

/// The compiler, and a copy of the corpus that is all that it may read.
pub struct Stage2 {
    compiler: &'static Artifact,
    sources: TempDir,
    output: TempDir,
}

impl Stage2 {
    pub fn prepare() -> Stage2 {
        let [sources, output] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        FILES.iter().for_each(|(path, content)| files::write(&sources.path().join(path), content).unwrap());
        Stage2 { compiler: STAGE2.module().unwrap(), sources, output }
    }

    pub fn path_of(&self, program: &str) -> PathBuf {
        self.sources.path().join(program)
    }

    /// An error is a fault in the compiler.
    pub fn compile(&self, job: &Job) -> Result<Answer, String> {
        let (source, output) = (self.path_of(job.mutant.path), self.output.path().join("out.wasm"));
        let _ = fs::remove_file(&output);
        write_anew(&source, &job.mutant.text);
        let outcome = self.run(job);
        write_anew(&source, &FILES[job.mutant.path]);
        match outcome.ending {
            Ending::Exited(0) => {
                let module = Artifact::new(fs::read(output).unwrap_or_default());
                module.defect().map_or(Ok(Answer::Module(module)), Err)
            }
            Ending::Exited(1) => refusal(&outcome.stderr),
            _ => Err(format!("the compiler {}", outcome.describe())),
        }
    }

    fn run(&self, job: &Job) -> Outcome {
        let args =
            ["compiler", job.mutant.path, "-o", "/out/out.wasm"].into_iter().chain(job.flags.split(' '));
        let mounts =
            [Mount::read_only(self.sources.path(), "."), Mount::writable(self.output.path(), "/out")];
        let invocation = Invocation {
            args: args.map(str::to_owned).collect(),
            mounts: mounts.map(Result::unwrap).into(),
            limits: capped_limits(),
            ..Invocation::default()
        };
        ENGINE.run(self.compiler, invocation).unwrap()
    }
}

/// Each `error[CODE]` must have its place on the next line. The code of a refusal is that of the first.
fn refusal(stderr: &[u8]) -> Result<Answer, String> {
    let diagnostics = String::from_utf8(stderr.to_vec()).map_err(|_| "the diagnostics are not UTF-8")?;
    if diagnostics.contains(|character: char| character.is_ascii_control() && !"\n\t".contains(character)) {
        return Err(format!("a control character is in {diagnostics:?}"));
    }
    // A blank line stands between two diagnostics, and anything else there is the compiler's own failure.
    let mut codes = Vec::new();
    for diagnostic in diagnostics.split("\n\n").filter(|diagnostic| !diagnostic.starts_with("warning[")) {
        let code = diagnostic.strip_prefix("error[").and_then(|rest| rest.split_once("]: "));
        let lines: Vec<&str> = diagnostic.lines().skip(1).map(str::trim_start).collect();
        let has_place = lines.first().is_some_and(|line| line.starts_with("--> corpus/"));
        let is_whole = !lines.iter().any(|line| line.starts_with(char::is_alphabetic));
        codes.push(
            code.map(|(code, _)| code.to_owned()).filter(|code| has_place && is_whole && code != "INTERNAL"),
        );
    }
    match codes.into_iter().collect::<Option<Vec<_>>>().and_then(|codes| codes.into_iter().next()) {
        Some(code) => Ok(Answer::Refusal { code, diagnostics }),
        None => Err(format!("not a refusal with a code and a place:\n{diagnostics}")),
    }
}

impl Target for Stage2 {
    type Case = Job;

    const NAME: &str = "stage2";
    const QUICK_CASES: u64 = 150;
    const ENDINGS: &[&str] = &["accepted", "SYNTAX", "TYPE"];

    fn generate(&self, random: &mut Rng) -> Job {
        let mutant = Mutant::of_any_program(random);
        Job::new(random, mutant)
    }

    fn files(job: &Job) -> Vec<(&str, &[u8])> {
        job.files()
    }

    fn check(&self, job: &Job) -> Verdict {
        match self.compile(job)? {
            Answer::Module(_) => Ok("accepted".to_owned()),
            Answer::Refusal { code, diagnostics } => {
                let disagrees = CODES_OF_CORE_MERE.contains(&&*code) && stage0::compile(&job.mutant).is_ok();
                if disagrees { Err(format!("stage0 accepts it, but:\n{diagnostics}")) } else { Ok(code) }
            }
        }
    }
}

#[test]
fn mutants_are_refused_at_a_place_or_validate() {
    campaign::run(&Stage2::prepare());
}
