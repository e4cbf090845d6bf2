//! Which calls are `return_call` under each `--tail-calls` policy.

use fixpoint::invocation::{Ending, Limits};
use fixpoint::quantity::Size;
use wasmparser::{Validator, WasmFeatures};

use crate::compile::{code, module, printed, run};

const POLICIES: [&str; 3] = ["--tail-calls=all", "--tail-calls=required", "--tail-calls=none"];

const UNMARKED: &str = "
let rec ping = fn (n: int) -> if n == 0 then 0 else pong (n - 1)
and pong = fn (n: int) -> if n == 0 then 1 else ping (n - 1);
//@inline never
let rec down = fn (n: int) -> if n == 0 then 2 else down (n - 1);
//@inline never
let resume = fn (continuation: int -> int, n: int) -> continuation n;
let depth = 100000 + list_len (args ());
";

const MARKED: &str = "
//@musttail
let rec tick = fn (n: int) -> if n == 0 then 0 else tock (n - 1)
//@musttail
and tock = fn (n: int) -> if n == 0 then ping 0 else tick (n - 1);
";

fn small_stack() -> Limits {
    Limits { stack: Size::kib(64), ..Limits::default() }
}

#[test]
fn all_is_the_default() {
    let source = format!("{UNMARKED}(ping depth, resume down depth)");
    let default = module(&source, &[]);
    assert_eq!(default.digest(), module(&source, &POLICIES[..1]).digest());
    assert_eq!(printed(&default, &[], small_stack()), "(0, 2)");
}

#[test]
fn required_emits_return_call_only_for_marked_calls() {
    let source = format!("{UNMARKED}{MARKED}(tick depth, ping depth, resume down depth)");
    for flags in [&[POLICIES[1]][..], &[POLICIES[1], "-O0"]] {
        let code = code(&source, flags);
        assert_eq!(code.holding("ReturnCall"), ["tick", "tock"]);
        assert_eq!(code.calls("tock"), ["Call ping", "ReturnCall tick"]);
    }
}

#[test]
fn required_emits_it_in_the_helpers_that_a_marked_call_passes_through() {
    let source = format!(
        "{UNMARKED}
//@inline never
let marked = fn (continuation: int -> int, n: int) ->
  //@musttail
  continuation n;
// With fewer closures, the switch would stand in `marked` itself.
(list_map [ping, pong, down, (\\n -> down n + 1)] (\\f -> marked f depth), resume pong depth)"
    );
    let code = code(&source, &[POLICIES[1]]);
    let (helpers, written): (Vec<&str>, Vec<&str>) =
        code.holding("ReturnCall").iter().partition(|name| name.starts_with('<'));
    assert_eq!(written, ["marked"]);
    assert!(!helpers.is_empty());
}

#[test]
fn a_marked_call_reaches_its_extern_without_a_frame() {
    let source = "
extern fn read_count: int -> int;
//@inline never
let count = fn (channel: int) ->
  //@musttail
  read_count channel;
count 1";
    for policy in &POLICIES[..2] {
        let code = code(source, &[policy]);
        assert!(code.only("count", &["Call"]).is_empty());
        assert_eq!(code.holding("ReturnCall read_count").len(), 1, "{policy}");
    }
}

#[test]
fn none_gives_a_module_for_an_engine_without_tail_calls() {
    let source =
        format!("{UNMARKED}(resume ping 10, show [Some (1, \"a\")], list_sort_by (\\a b -> a < b) [2, 1])");
    let validates = |policy: &str| {
        let mut validator = Validator::new_with_features(WasmFeatures::WASM2);
        let module = module(&source, &[policy]);
        validator.validate_all(module.bytes()).is_ok()
    };
    assert!(validates(POLICIES[2]));
    assert!(!validates(POLICIES[0]));
}

#[test]
fn an_unmarked_call_takes_a_frame_unless_the_policy_is_all() {
    for policy in &POLICIES[1..] {
        let module = module(&format!("{UNMARKED}ping depth"), &[policy]);
        let ending = run(&module, &[], small_stack()).ending;
        assert_eq!(ending, Ending::StackOverflow(Size::kib(64)), "{policy}");
    }
}

#[test]
fn a_self_tail_call_is_a_loop_under_every_policy() {
    for policy in POLICIES {
        for flags in [&[policy][..], &[policy, "-O0"]] {
            let code = code(&format!("{UNMARKED}down depth"), flags);
            assert!(code.calls("down").is_empty(), "{flags:?}");
            assert!(code.holding("Loop").contains(&"down"), "{flags:?}");
        }
    }
}

#[test]
fn inlining_keeps_a_tail_call_where_it_is_and_makes_no_other() {
    let source = format!(
        "{UNMARKED}
//@inline always
let hop = fn (n: int) -> ping (n + 1);
//@inline never
let last = fn (n: int) -> hop n;
//@inline never
let earlier = fn (n: int) -> hop n + 1;
(last depth, earlier depth)"
    );
    let code = code(&source, &[]);
    assert_eq!(code.calls("last"), ["ReturnCall ping"]);
    assert_eq!(code.calls("earlier"), ["Call ping"]);
}
