//! Stage0, the Rust compiler for Core Mere: source files in, a WebAssembly module or one
//! diagnostic out. It does no I/O of its own and has no optimiser.
//!
//! | Folder | Job |
//! |---|---|
//! | `support` | Source text, diagnostics, limits, and the names that Core Mere leaves out |
//! | `syntax` | Files to tokens to a syntax tree without sugar |
//! | `types` | Hindley-Milner inference, from the syntax tree to a typed tree |
//! | `wasm` | Closures, specialisation, matches and the module itself |

mod support;
mod syntax;
mod types;
mod wasm;

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::mpsc;
use std::thread;

pub use support::diagnostic::Diagnostic;
use support::diagnostic::{Code, Outcome, refuse};
use support::limits;
use support::source::{Sources, Span};

/// Gives a file's bytes, or the reason why it cannot.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> Result<Vec<u8>, String>;

/// Compiles the program that starts at `entry`, with the runtime that starts at `runtime_entry`.
///
/// Paths are separated by `/`. `read` receives them as given, or joined lexically from them, and
/// is called on the calling thread, once for each. The work itself is done on a thread whose stack is large
/// enough for any program within the limits.
pub fn compile(entry: &str, runtime_entry: &str, read: ReadFile) -> Result<Vec<u8>, Diagnostic> {
    let (ask, questions) = mpsc::channel::<String>();
    let (answer, answers) = mpsc::channel::<Result<Vec<u8>, String>>();
    let work = move || {
        let ask_caller = |path: &str| {
            ask.send(path.to_owned()).map_err(|gone| gone.to_string())?;
            answers.recv().map_err(|gone| gone.to_string())?
        };
        // Every import searches the same folders for a package, and many name the same file.
        let known = RefCell::new(HashMap::new());
        let read_through_caller = |path: &str| {
            known.borrow_mut().entry(path.to_owned()).or_insert_with(|| ask_caller(path)).clone()
        };
        let mut sources = Sources::default();
        run_passes(&mut sources, entry, runtime_entry, &read_through_caller)
            .map_err(|report| report.render(&sources))
    };
    thread::scope(move |scope| {
        let builder = thread::Builder::new().stack_size(limits::STACK_BYTES);
        let worker = builder.spawn_scoped(scope, work).map_err(|cause| {
            let message = format!("{NO_STACK}: {cause}");
            refuse(Code::Limit, Span::NOWHERE, message).render(&Sources::default())
        })?;
        for path in questions {
            if answer.send(read(&path)).is_err() {
                break;
            }
        }
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// The one refusal that says nothing of the program.
pub(crate) const NO_STACK: &str = "the compiler cannot reserve its stack";

fn run_passes(sources: &mut Sources, entry: &str, runtime_entry: &str, read: ReadFile) -> Outcome<Vec<u8>> {
    let syntax = syntax::loader::load(sources, entry, runtime_entry, read)?;
    let typed = types::infer::infer(&syntax)?;
    wasm::generate(&typed)
}
