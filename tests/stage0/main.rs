//! Stage0 through its one function: sources in, and a module to run or a diagnostic out.
//! The corpus tests the language; these tests cover what is stage0's own.

#[path = "../support/mod.rs"]
mod support;

mod built_ins;
mod files;
mod limits;
mod modules;
mod programs;

use fixpoint::artifact::Artifact;
use fixpoint::invocation::{Effort, Invocation, Outcome};
use fixpoint::stage0::{self, Diagnostic};

use support::CHECKOUT;
use support::built::ENGINE;

/// Compiles the first of `files`, which are all that there is besides the runtime.
fn compile_files<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Result<Vec<u8>, Diagnostic> {
    let read = |path: &str| match files.iter().find(|(name, _)| *name == path) {
        Some((_, text)) => Ok(text.as_ref().to_vec()),
        None => match path.strip_prefix("<runtime>") {
            Some(rest) => {
                std::fs::read(format!("{CHECKOUT}/stage1/runtime{rest}")).map_err(|cause| cause.to_string())
            }
            None => Err("no such file".to_owned()),
        },
    };
    let compiled = stage0::compile(files[0].0, "<runtime>/core.mere", &read);
    compiled.inspect(|module| _ = wasmparser::validate(module).expect("a valid module"))
}

fn compile(source: &str) -> Result<Vec<u8>, Diagnostic> {
    compile_files(&[("main.mere", source)])
}

fn run(compiled: Result<Vec<u8>, Diagnostic>, invocation: Invocation) -> Outcome {
    let module = Artifact::new(compiled.unwrap_or_else(|refusal| panic!("{refusal}")));
    ENGINE.run_once(&module, Invocation { effort: Effort::Quick, ..invocation }).unwrap()
}

/// What a program that succeeds prints, without its last newline.
fn printed(compiled: Result<Vec<u8>, Diagnostic>) -> String {
    let outcome = run(compiled, Invocation::default());
    assert!(outcome.ending.is_success(), "{}", outcome.describe());
    String::from_utf8(outcome.stdout).unwrap().trim_end().to_owned()
}

fn output(source: &str) -> String {
    printed(compile(source))
}

#[track_caller]
fn assert_refused(compiled: Result<Vec<u8>, Diagnostic>, code: &str, text: &str) {
    let Err(refusal) = compiled else {
        panic!("accepted, where {code} with `{text}` was expected");
    };
    assert!(
        refusal.code() == code && refusal.to_string().contains(text),
        "not {code} with `{text}`:\n{refusal}"
    );
}
