//! Every public item of the first release, at its path and with its type. The compiler does the
//! checking: these files build only while a program written against that release would.

mod signatures;
mod types;

use std::path::Path;
use std::sync::Arc;

use fixpoint::compiler::{Compiler, Job, NativeCompiler, ReadFile};
use fixpoint::corpus::Case;
use fixpoint::digest::Digest;
use fixpoint::manifest::Emits;
use fixpoint::report::{Check, StageRecord};
use fixpoint::sandbox::Sandbox;
use fixpoint::{Project, compiler, corpus, hunt, mere, stage0, verify};

use crate::support::CHECKOUT;
use crate::support::built::ENGINE;

/// The items that have a second path, and the aliases of types.
const _: () = {
    let _: fn(fixpoint::cache::Cache) -> fixpoint::Cache = |same| same;
    let _: fn(fixpoint::engine::Engine) -> fixpoint::Engine = |same| same;
    let _: fn(fixpoint::project::Project) -> fixpoint::Project = |same| same;
    let _: fn(fixpoint::report::Report) -> fixpoint::Report = |same| same;
    let _: fn(fixpoint::report::Verdict) -> fixpoint::Verdict = |same| same;
    let _: fn(fixpoint::verify::Options) -> fixpoint::Options = |same| same;
    let _: fn(fixpoint::manifest::DebugTable) -> hunt::DebugTable = |same| same;
    let _ = [fixpoint::verify, verify::verify];
    let _ = [fixpoint::bless, verify::bless];
    let _: ReadFile = &|_| Ok(Vec::new());
    let _: stage0::ReadFile = &|_| Ok(Vec::new());
    let _: hunt::Run = &|_, _| Ok(Default::default());
};

/// Implements each released trait with just the methods that it had.
struct Outsider;

impl verify::Observer for Outsider {
    fn activity(&self, _: &str) {}
    fn stage(&self, _: &StageRecord) {}
    fn check(&self, _: &Check) {}
}

impl NativeCompiler for Outsider {
    fn description(&self) -> String {
        "an outsider".to_owned()
    }

    fn fingerprint(&self) -> Digest {
        Digest::of("an outsider")
    }

    fn compile(&self, args: &[String], _: ReadFile) -> Result<Vec<u8>, String> {
        Err(format!("no {}", args[0]))
    }
}

#[test]
fn a_program_is_built_run_and_judged_by_the_released_calls() {
    let project =
        Project::open(Path::new(CHECKOUT).join("examples/tiny/fixpoint.toml"), ENGINE.clone()).unwrap();
    let suite = project.manifest().corpus.as_ref().unwrap().get_ref();
    let mut case = Case::load(&project.root().join("corpus/factorial.tiny")).unwrap();
    let job = case.job_for_stage(project.suite_job(suite, "corpus/factorial.tiny").unwrap(), suite, 1);
    let build = project.compile(&project.stage(1).unwrap().unwrap(), &job).unwrap();
    assert_eq!(case.fault_in_build(&build, 1), None);
    let run = case.run(&project, suite, build.module().unwrap()).unwrap();
    assert_eq!(case.fault_in_run(&run), None);
    case.directives.exit = Some(3);
    assert!(case.fault_in_run(&run).unwrap().starts_with("it must exit with status 3"));
    assert_eq!(corpus::probes::limits(suite).stack.to_string(), "64 KiB");
    assert!(!project.is_unpacked() && mere::project(ENGINE.clone()).unwrap().is_unpacked());

    let sandbox = Sandbox {
        engine: ENGINE.clone(),
        root: project.root().to_owned(),
        mounts: Vec::new(),
        fresh_folders: Vec::new(),
        env: Vec::new(),
        emits: Emits::Wasm,
    };
    let outsider = Compiler { name: "outsider".to_owned(), code: compiler::Code::Native(Arc::new(Outsider)) };
    let job = Job { steps: vec![fixpoint::steps::Step::with_args(&["thanks"])], ..job };
    assert_eq!(sandbox.compile(&outsider, &job).unwrap().outcome.stderr, b"no thanks\n");
}
