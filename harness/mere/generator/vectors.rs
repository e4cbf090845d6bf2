//! Nests of loops over vectors of floats, for the passes that take tests and loads out of a loop: the
//! vectors may be one and the same, an index may leave its vector, and a round may change what the next reads.
//!
//! Stage0 has no floats. Every number here is whole and small, so its twin computes the same with ints.

use super::Generator;
use super::program::Section;

/// More items than this, and a literal is built from its head.
const LONG_LIST: usize = 64;

/// The names that one nest uses. Its parameters are the vectors `xs` and `ys`, and the count `n`.
struct Nest {
    /// Makes a number of an int, and the other way round.
    number: String,
    whole: String,
    /// Changes a vector, out of the optimiser's sight.
    disturb: String,
    counters: Vec<&'static str>,
}

impl Generator {
    pub(super) fn vector_loops(&mut self) -> Section {
        let [kind, number, whole, disturb, filled, kernel] =
            ["num", "number", "whole", "disturb", "filled", "kernel"].map(|stem| self.fresh_name(stem));
        let either = |floats: String, ints: String| format!("{floats} // twin: {ints}\n");
        let basics = [
            either(format!("type {kind} = float;"), format!("type {kind} = int;")),
            either(format!("let {number} = float_of_int;"), format!("let {number} = fn (n: int) -> n;")),
            either(format!("let {whole} = int_of_float;"), format!("let {whole} = fn (n: int) -> n;")),
        ];
        let mut nest = Nest { number, whole, disturb, counters: Vec::new() };
        let body = self.vector_loop(&mut nest);
        let Nest { number, whole, disturb, .. } = nest;
        let length =
            if self.one_in(4) { LONG_LIST - 1 + self.random.usize(..6) } else { self.random.usize(1..12) };
        let items =
            Vec::from_iter((0..length).map(|at| format!("note {at} (start + {})", self.random.u8(..9))));
        let definitions = format!(
            "{}//@inline never
let {disturb} = fn (xs: {kind} Vec) -> if vec_len xs < 80 then vec_push xs ({number} 7) else vec_reverse xs;
let {filled} = fn (start: int) ->
let xs = vec_new () in {{ for item in [{}] do vec_push xs ({number} item); xs }};
{}let {kernel} = fn (xs: {kind} Vec, ys: {kind} Vec, n: int) ->
{body};",
            basics.concat(),
            items.join(", "),
            self.pick(&["", "//@inline never\n"]),
        );
        let call = |other: &str| {
            format!(
                "(list_map [-1, 0, 1, 3, {}, {length}, {}] (fn n -> let xs = {filled} 1 in let ys = {other} in
let ended = try_or (fn () -> {{ {kernel} xs ys n; true }}) false in
(ended, vec_fold (vec_concat xs ys) 0 (fn sum -> fn x -> (sum * 31 + {whole} x) % 1000003))))",
                length - 1,
                length + 1
            )
        };
        Section { definitions, uses: vec![call("xs"), call(&format!("{filled} (-4)"))], ..Section::default() }
    }

    fn vector_loop(&mut self, nest: &mut Nest) -> String {
        let first = self.pick(&["0", "0", "0", "1", "(-1)", nest.counters.last().copied().unwrap_or("2")]);
        let last = self.pick(&["n - 1", "n - 1", "n - 2", "n", "vec_len xs - 1", "vec_len ys - 1", "2"]);
        let counter = ["i", "j"][nest.counters.len()];
        nest.counters.push(counter);
        let body = self.several(1..3, |this| this.vector_statement(nest)).join(";\n");
        nest.counters.pop();
        let (name, step) = (self.fresh_name("sweep"), self.random.u8(1..3));
        let recursive = |test: String, sign: &str, start: &str| {
            format!(
                "(let rec {name} = fn ({counter}: int) -> if {test} then {{\n{body};\n{name} ({counter} {sign} {step}) }} in\n{name} ({start}))"
            )
        };
        match self.random.u8(..4) {
            0 => recursive(format!("{counter} <= {last}"), "+", first),
            1 => recursive(format!("{counter} >= {first}"), "-", last),
            _ => format!("(for {counter} in {first}..{last} do {{\n{body} }})"),
        }
    }

    fn vector_statement(&mut self, nest: &mut Nest) -> String {
        let (vector, index) = (self.pick(&["xs", "ys"]), self.vector_index(nest));
        let [left, right] = [2, 1].map(|depth| self.vector_value(nest, depth));
        let (number, whole) = (&nest.number, &nest.whole);
        let store = format!("vec_set {vector} {index} ({number} ({whole} {left} % 100))");
        match self.random.u8(..10) {
            0..3 if nest.counters.len() == 1 => self.vector_loop(nest),
            3 => format!("(if {left} {} {right} then {store})", self.pick(&["<", ">=", "==", "!="])),
            4 => format!("(if {index} >= 0 && {index} < vec_len {vector} then {store})"),
            5 => format!("(if {index} == 1 then {} {vector})", nest.disturb),
            6 => format!("note ({whole} {left}) ()"),
            _ => store,
        }
    }

    fn vector_index(&mut self, nest: &Nest) -> String {
        let [one, other] = [(); 2].map(|()| self.pick(&nest.counters));
        match self.random.u8(..12) {
            0 => format!("({one} + 1)"),
            1 => format!("({one} - 1)"),
            2 => format!("(n - 1 - {one})"),
            3 => format!("({one} * 2 + {other})"),
            4 => self.pick(&["0", "n", "(n - 1)"]).to_owned(),
            _ => one.to_owned(),
        }
    }

    /// At most four factors of about 100, so it is exact as a float.
    fn vector_value(&mut self, nest: &Nest, depth: usize) -> String {
        match depth.checked_sub(1) {
            Some(inner) if !self.one_in(3) => {
                let [left, right] = [(); 2].map(|()| self.vector_value(nest, inner));
                format!("({left} {} {right})", self.pick(&["+", "-", "*"]))
            }
            _ if self.one_in(4) => format!("({} {})", nest.number, self.vector_index(nest)),
            _ => format!("(vec_get {} {})", self.pick(&["xs", "ys"]), self.vector_index(nest)),
        }
    }
}
