//! Which loops lose their tests of bounds, and which modules come to need SIMD.

use crate::code::Code;
use crate::compile::{code, decisions};
use crate::support::built::STAGE2;

/// A program whose one loop, over rows of floats, has this body.
fn looping(body: &str) -> String {
    format!(
        "//@inline never
let halved = fn (x: float) -> x / 2.0;
//@inline never
let work = fn (a: float Vec, rows: float Vec Vec, k: int, n: int) ->
  //@unroll never
  for i in 0..n do {body};
let n = list_len (args ());
work (vec_new ()) (vec_new ()) n n"
    )
}

const SCALING: &str = "vec_set a i (vec_get (vec_get rows k) i * 0.5)";

fn verdicts(body: &str, flags: &[&str]) -> Vec<String> {
    let rows = decisions(&looping(body), flags).into_iter();
    rows.filter(|row| ["hoist", "simd"].contains(&row.kind.as_str()) && row.place.starts_with("program.mere"))
        .map(|row| format!("{} {}", row.kind, row.verdict()))
        .collect()
}

fn failures(body: &str, flags: &[&str]) -> usize {
    let code = code(&looping(body), flags);
    code.only("work", &["Call _report_index"]).len()
}

#[test]
fn the_copy_keeps_only_the_tests_that_cannot_be_made_before_it() {
    for (body, kept) in [
        (SCALING, 0),
        ("vec_set a (n - i) (vec_get a (i * k + 1))", 0),
        ("vec_set a i (halved (vec_get (vec_get rows k) i))", 0),
        ("vec_set a i (vec_get (vec_get rows i) k)", 1),
        ("if i > 0 then vec_set a (i - 1) (vec_get a k)", 1),
    ] {
        assert_eq!(failures(body, &[]), failures(body, &["--skip", "hoist"]) + kept, "{body}");
        assert_eq!(verdicts(body, &[])[0], "hoist accepted", "{body}");
    }
}

#[test]
fn a_loop_that_may_change_a_length_or_gains_little_is_not_copied() {
    assert!(verdicts("vec_push a (vec_get a i)", &[]).is_empty());
    assert_eq!(verdicts("vec_set a i (halved (halved (halved 1.0)))", &[]), ["hoist HOIST_GAIN"]);
}

#[test]
fn only_float_arithmetic_on_neighbouring_elements_makes_a_module_need_simd() {
    let has_simd = |body, flags: &[&str]| !code(&looping(body), flags).holding("V128").is_empty();
    assert!(has_simd(SCALING, &[]));
    assert_eq!(verdicts(SCALING, &[]), ["hoist accepted", "simd accepted"]);
    for flags in [&["-O0"][..], &["--skip", "hoist"], &["--max-decisions", "0"]] {
        assert!(!has_simd(SCALING, flags), "{flags:?}");
    }
    for body in ["vec_set a i (vec_get (vec_get rows k) i)", "vec_set a i 0.0"] {
        assert!(!has_simd(body, &[]), "{body}");
    }
    assert!(Code::of(STAGE2.module().unwrap()).holding("V128").is_empty());
}
