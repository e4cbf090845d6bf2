//! Stage0 must refuse each mutant with a placed diagnostic, or make a module that validates.

use fastrand::Rng;
use fixpoint::stage0::{self, Diagnostic};

use crate::campaign::{self, Target, Verdict};
use crate::corpus::{FILES, Mutant};

const RUNTIME: &str = "stage1/runtime/core.mere";
const EMPTY_RUNTIME: &str = "empty runtime";

pub fn compile(mutant: &Mutant) -> Result<Vec<u8>, Diagnostic> {
    compile_with(mutant, RUNTIME)
}

fn compile_with(mutant: &Mutant, runtime: &str) -> Result<Vec<u8>, Diagnostic> {
    let read = |path: &str| match path {
        _ if path == mutant.path => Ok(mutant.text.clone()),
        EMPTY_RUNTIME => Ok(Vec::new()),
        _ => FILES.get(path).cloned().ok_or_else(|| "no such file".to_owned()),
    };
    stage0::compile(mutant.path, runtime, &read)
}

struct Stage0;

impl Target for Stage0 {
    /// A mutant and its runtime.
    type Case = (Mutant, &'static str);

    const NAME: &str = "stage0";
    const QUICK_CASES: u64 = 800;
    const ENDINGS: &[&str] = &["accepted", "SYNTAX", "TYPE"];

    /// Loading the runtime is most of a small compilation, so most mutants go without it.
    fn generate(&self, random: &mut Rng) -> Self::Case {
        (Mutant::of_any_program(random), if random.usize(..4) == 0 { RUNTIME } else { EMPTY_RUNTIME })
    }

    fn files((mutant, runtime): &Self::Case) -> Vec<(&str, &[u8])> {
        [mutant.files(), vec![("runtime", runtime.as_bytes())]].concat()
    }

    fn check(&self, (mutant, runtime): &Self::Case) -> Verdict {
        match compile_with(mutant, runtime) {
            Ok(module) => match wasmparser::validate(&module) {
                Ok(_) => Ok("accepted".to_owned()),
                Err(defect) => Err(format!("an invalid module: {defect}")),
            },
            Err(refusal) if refusal.to_string().contains("--> ") => Ok(refusal.code().to_owned()),
            Err(refusal) => Err(format!("a diagnostic has no place: {refusal}")),
        }
    }
}

#[test]
fn mutants_are_refused_at_a_place_or_validate() {
    campaign::run(&Stage0);
}
