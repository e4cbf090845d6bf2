//! The collector's bounds on memory and on work, with fuel as the measure of work.

use fixpoint::invocation::{Ending, Limits};
use fixpoint::quantity::Size;

use crate::compile::{module, printed, run};

/// Keeps as many list cells as its first argument says, and meanwhile builds lists that live
/// long enough to grow old, with as many cells in all as its second says.
const CHURN: &str = "
let [live, churned] = list_map (args ()) int_of_str;
let kept = 1..live;
let recent = vec_new ();
let _ = for slot in 1..200 do vec_push recent [];
let _ = for round in 1..churned / 1000 do vec_set recent (round % 200) (1..1000);
list_len kept";

fn memory(limit: Size) -> Limits {
    Limits { memory: Some(limit), ..Limits::default() }
}

#[test]
fn ten_gigabytes_of_short_lived_data_fit_in_60_megabytes() {
    // A cell holds a header, a reference and an int: 16 bytes.
    let source = "
let rec build = fn (n: int, items: int list) -> if n == 0 then items else build (n - 1) (n :: items);
let rec repeat = fn (rounds: int, total: int) ->
  match build 1000 [] with
  | [first, ..._] when rounds > 0 -> repeat (rounds - 1) (total + first * 1000 * 16)
  | _ -> total;
repeat 625000 0";
    let allocated = printed(&module(source, &[]), &[], memory(Size::mib(57)));
    assert_eq!(allocated, "10000000000");
}

#[test]
fn no_size_of_live_data_makes_the_collector_thrash() {
    const CHURNED: u64 = 4_000_000;
    const FUEL_FOR_A_CELL: u64 = 400;
    let module = module(CHURN, &[]);
    let work = |live: u64, fuel_for_a_cell: u64| {
        let limits = Limits { fuel: Some((live + CHURNED) * fuel_for_a_cell), ..Limits::default() };
        run(&module, &[&live.to_string(), &CHURNED.to_string()], limits)
    };
    let sizes = std::iter::successors(Some(16_000), |live| Some(live * 4 / 3));
    for live in sizes.take_while(|live| *live < 4_000_000) {
        let outcome = work(live, FUEL_FOR_A_CELL);
        assert!(outcome.ending.is_success(), "{live}: {}", outcome.ending);
        assert_eq!(outcome.stdout, format!("{live}\n").as_bytes());
    }
    let ending = work(1_000_000, FUEL_FOR_A_CELL / 4).ending;
    assert!(matches!(ending, Ending::OutOfFuel(_)), "the bound is slack");
}

#[test]
fn data_that_dies_old_is_freed_too() {
    let args = ["1000", "30000000"];
    let kept = printed(&module(CHURN, &[]), &args, memory(Size::mib(128)));
    assert_eq!(kept, "1000");
}

#[test]
fn live_data_past_the_memory_limit_gets_its_own_message() {
    let outcome = run(&module(CHURN, &[]), &["9000000", "0"], memory(Size::mib(80)));
    assert!(!outcome.ending.is_success());
    assert!(String::from_utf8_lossy(&outcome.stderr).contains("out of memory"));
}

#[test]
fn a_full_root_stack_is_a_stack_overflow() {
    let source = "
let rec spell = fn (n: int) ->
  if n == 0 then [] else let text = show n in list_append [text] (list_take (spell (n - 1)) 1);
list_len (spell 5000)";
    let limits = Limits { stack: Size::mib(8), ..Limits::default() };
    assert_eq!(printed(&module(source, &[]), &[], limits), "2");
    let outcome = run(&module(source, &["--root-stack", "4096"]), &[], limits);
    assert_eq!(outcome.ending, Ending::StackOverflow(limits.stack));
}
