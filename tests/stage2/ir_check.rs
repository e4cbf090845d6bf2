//! TAIL_STACK: a copy of the compiler with one faulty pass is stopped by the IR check.

use std::fs;
use std::path::Path;

use fixpoint::compiler::Compiler;
use walkdir::WalkDir;

use crate::compile::{build_file, build_with, module, module_of};
use crate::support::built::STAGE2;

/// `ping` holds a reference across a call, and so has a root frame to pop before its tail call.
const SOURCE: &str = "
//@musttail
let rec ping = fn (n: int, text: str) -> if n == 0 then text else pong (str_len (show n) - 1) text
//@musttail
and pong = fn (n: int, text: str) -> ping n text;
ping (list_len (args ())) \"done\"";

fn compiler_with(file: &str, sound: &str, faulty: &str) -> Compiler {
    let original = Path::new(crate::support::CHECKOUT).join("stage1");
    let copy = tempfile::tempdir().unwrap();
    for entry in WalkDir::new(&original) {
        let path = entry.unwrap().into_path();
        let target = copy.path().join(path.strip_prefix(&original).unwrap());
        if path.is_dir() {
            fs::create_dir_all(target).unwrap();
        } else {
            fs::copy(path, target).unwrap();
        }
    }
    let text = fs::read_to_string(copy.path().join(file)).unwrap();
    assert_eq!(text.matches(sound).count(), 1, "`{sound}` in {file}");
    fs::write(copy.path().join(file), text.replace(sound, faulty)).unwrap();
    let build = build_file(&STAGE2, &copy.path().join("main.mere"), &[]);
    Compiler::from_wasm("faulty", module_of(&build))
}

fn assert_stopped(compiler: &Compiler, pass: &str) {
    module(SOURCE, &[]);
    let build = build_with(compiler, SOURCE, &["--check-ir"]);
    let message = build.outcome.describe();
    assert!(build.was_refused(), "{message}");
    assert!(message.contains("error[TAIL_STACK]"), "{message}");
    assert!(message.contains(&format!("`{pass}`")), "{message}");
    assert!(message.contains("program.mere:"), "{message}");
}

#[test]
fn a_root_frame_that_outlives_a_tail_call_is_caught() {
    let compiler = compiler_with(
        "opt/roots.mere",
        "| IrTailCall _ -> RootFrames.resize code 0",
        "| IrTailCall call -> if call.site.must_tail then code else RootFrames.resize code 0",
    );
    assert_stopped(&compiler, "roots");
    let unchecked = build_with(&compiler, SOURCE, &[]).outcome.describe();
    assert!(unchecked.contains("error[TAIL_STACK]"), "{unchecked}");
}

#[test]
fn a_required_call_that_a_pass_moves_out_of_tail_position_is_caught() {
    let compiler = compiler_with(
        "opt/simplify.mere",
        "| ToCaller -> Builder.finish site.builder (IrTailCall call)",
        "| ToCaller when call.site.must_tail -> deliver site flow (Builder.call site.builder [RepRef] call)
         | ToCaller -> Builder.finish site.builder (IrTailCall call)",
    );
    assert_stopped(&compiler, "simplify");
}

#[test]
fn a_caller_that_a_pass_leaves_behind_is_checked_again() {
    let compiler = compiler_with(
        "opt/tuples.mere",
        "map_has chosen number || list_any (Census.mentions program number) (map_has chosen)",
        "map_has chosen number",
    );
    let source = "let split = fn (n: int) -> (n / 2, n % 2);
        let sum = fn (n: int) -> let (half, odd) = split n in half + odd;
        sum 7";
    module(source, &["--check-ir"]);
    let message = build_with(&compiler, source, &["--check-ir"]).outcome.describe();
    assert!(message.contains("after the pass `tuples`, in `sum`"), "{message}");
}

/// The check has the last passes done at once, where a plain build does them as it encodes each function.
#[test]
fn the_check_leaves_the_module_as_it_is() {
    let unchecked = module_of(&build_with(&STAGE2, SOURCE, &[]));
    assert_eq!(unchecked.digest(), module(SOURCE, &[]).digest());
}
