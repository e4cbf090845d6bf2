//! What a function over ints and floats compiles to, and what a small module leaves out.

use fixpoint::compiler::Compiler;
use fixpoint::invocation::Invocation;

use crate::code::Code;
use crate::compile::{code, module};
use crate::support::built::{ENGINE, MERE};

const LEVELS: [&[&str]; 2] = [&[], &["-O0"]];

const FUNCTIONS: &str = "
//@inline never
let rec ackermann = fn (m: int, n: int) ->
  if m == 0 then n + 1
  else if n == 0 then ackermann (m - 1) 1
  else ackermann (m - 1) (ackermann m (n - 1));
//@inline never
let rec power = fn (base: float, n: int) ->
  if n == 0 then 1.0 else base * power (base * base) (n / 2 % n);
//@inline never
let pair = fn (n: int) -> [n, n];
//@inline never
let rec doublings = fn (n: int, size: float) ->
  if size > 100.0 then pair n else doublings (n + 1) (size * 2.0);
//@inline never
let rec spelled = fn (n: int) -> if n == 0 then [] else let text = show n in text :: spelled (n - 1);
//@inline never
let smaller = fn (a: int, b: int) -> if a < b then a else b;
//@inline never
let rec both = fn (a: int, b: int) -> a < b && either a b
//@inline never
and either = fn (a: int, b: int) -> a > b || both (a + 1) b;
//@inline never
let rec short = \\n -> if n < 1 then 0 else short (n - 1);
//@inline never
let rec block = fn (n: int) -> { if n < 1 then 0 else block (n - 1) };
//@inline never
let short_hop = \\n -> short (n + 1);
//@inline never
let block_hop = fn (n: int) -> { short (n + 1) };
let n = list_len (args ());
(ackermann 2 n, power 1.5 n, doublings n 1.0, spelled n, smaller n 3, both n 3, block n,
 short_hop n, block_hop n)
";

/// The heap pointer and the root pointer are globals, and both are used to reach memory.
fn heap_and_root_traffic<'a>(code: &'a Code, function: &str) -> Vec<&'a str> {
    let kinds = ["Global", "I32Load", "I32Store", "I64Load", "I64Store", "F64Load", "F64Store"];
    code.only(function, &kinds)
}

#[test]
fn a_numeric_function_neither_allocates_nor_has_a_root_frame() {
    for flags in LEVELS {
        let code = code(FUNCTIONS, flags);
        for function in ["ackermann", "power", "doublings"] {
            let traffic = heap_and_root_traffic(&code, function);
            assert!(traffic.is_empty(), "{function} {flags:?}: {traffic:?}");
        }
        assert_eq!(code.calls("ackermann"), ["Call ackermann"]);
        assert_eq!(code.calls("doublings"), ["ReturnCall pair"]);
        for control in ["pair", "spelled"] {
            assert!(!heap_and_root_traffic(&code, control).is_empty());
        }
    }
}

#[test]
fn a_condition_in_tail_position_is_one_compare_and_one_branch() {
    for flags in LEVELS {
        let code = code(FUNCTIONS, flags);
        for (function, compare) in [("smaller", "I64LtS"), ("both", "I64LtS"), ("either", "I64GtS")] {
            let body = code.body(function);
            assert_eq!(body[2..4], [compare, "If"], "{function}: {body:?}");
            let tests = ["If", "Br", "Select", "I32Eq", "I32Ne", "I64Lt", "I64Gt"];
            assert_eq!(code.only(function, &tests), [compare, "If"], "{function}");
        }
    }
}

#[test]
fn a_short_lambda_gets_the_code_of_the_block_form() {
    for flags in LEVELS {
        let code = code(FUNCTIONS, flags);
        assert_eq!(code.body("short"), code.body("block"));
        assert_eq!(code.body("short_hop"), code.body("block_hop"));
        assert_eq!(code.calls("short_hop"), ["ReturnCall short"]);
    }
}

#[test]
fn a_tuple_that_is_taken_apart_at_once_is_never_built() {
    let source = "
//@inline never
let divide = fn (a: int) -> (a / 7, a % 7);
let (quotient, remainder) = divide (list_len (args ()));
quotient + remainder";
    assert!(heap_and_root_traffic(&code(source, &[]), "divide").is_empty());
    assert!(!heap_and_root_traffic(&code(source, &["--skip", "tuples"]), "divide").is_empty());
}

#[test]
fn a_failure_needs_no_exception_handling_and_is_tested_for_only_under_try_or() {
    let divide = "//@inline never\nlet divide = fn (n: int) -> 1 / n;\n";
    let once = "//@inline never\nlet once = fn (n: int) -> divide n + 1;\n";
    let program = format!("{divide}{once}let guarded = fn (n: int) -> try_or (fn () -> once n) 0;\n");
    for flags in LEVELS {
        let [unreached, reached] =
            ["once", "guarded"].map(|entry| code(&format!("{program}{entry} (list_len (args ()))"), flags));
        assert!(unreached.only("once", &["BrIf"]).is_empty());
        assert_eq!(reached.only("once", &["BrIf"]).len(), 1);
        for module in [unreached, reached] {
            assert!(module.holding("TryTable").is_empty() && module.holding("Throw").is_empty());
        }
    }
}

#[test]
fn the_module_of_a_one_line_program_is_under_3_kb() {
    for source in ["print \"hello\"", "1 + 2", "1 < 2"] {
        let size = module(source, &[]).bytes().len();
        assert!(size < 3000, "`{source}` takes {size} bytes");
    }
}

/// A compiler is run with the canonical NaN, whose sign is clear, as Arm gives it. A program gets the processor's.
#[test]
fn a_nan_shows_the_same_sign_whichever_one_the_processor_gives_it() {
    let source = r#"
        let zero = float_of_int (list_len (args ()) / 100);
        let (made, read) = (zero / zero, float_of_str "nan");
        let all = [made, f_neg made, f_abs made, sqrt (zero - 1.0), log (-1.0), read, float_of_str "-nan"] in {
          print (show all);
          print (show (float_bits_hi made, float_bits_hi read, float_of_bits 0x7FF80000 0));
          (f32_bits made, float_of_f32_bits 0xFFC00000)
        }"#;
    let expected =
        "[-nan, nan, nan, -nan, -nan, nan, -nan]\n(4294443008, 2146959360, nan)\n(4290772992, -nan)\n";
    let module = module(source, &[]);
    let as_program = ENGINE.run_once(&module, Invocation::default()).unwrap();
    let as_compiler = MERE.compile(&Compiler::from_wasm("program", module), &MERE.compiler_job()).unwrap();
    for outcome in [as_program, as_compiler.outcome] {
        assert_eq!(String::from_utf8_lossy(&outcome.stdout), expected);
    }
}
