//! Closures that are put into data and called later, for the passes that work out which of them reach a call.
//! All have one type, but they take their arguments in different groups and travel by different ways.

use super::Generator;
use super::program::Section;

const OPERATION: &str = "(int -> int -> int)";

/// The names that one section uses.
struct Ways {
    variant: String,
    record: String,
    field: String,
    /// A polymorphic function that gives its argument back.
    opaque: String,
    /// Takes a third int first.
    named: String,
    shelf: String,
}

impl Generator {
    pub(super) fn stored_closures(&mut self) -> Section {
        let [kind, variant, record, field, opaque, named, shelf, run] =
            ["held", "Held", "Holder", "held_field", "opaque", "named", "shelf", "run"]
                .map(|stem| self.fresh_name(stem));
        let mut definitions = format!(
            "type {kind} = No{variant} | One{variant} of {OPERATION} | Two{variant} of int * {OPERATION};
type {record} = {{ {field}: {OPERATION}, other_{field}: {OPERATION} }};
//@inline never\nlet {opaque} = fn value -> value;
let {named} = fn (i: int, a: int, b: int) -> {};
let {shelf} = (vec_new () : {OPERATION} Vec);\n",
            self.pure_arithmetic(2)
        );
        let ways = Ways { variant, record, field, opaque, named, shelf };
        let calls = self.several(2..5, |this| {
            let operation = this.travelled(&ways, 3);
            match this.random.u8(..3) {
                0 => format!("list_sum (list_map [1, 2] ({operation} i))"),
                1 => format!("list_fold [3, 4] i {operation}"),
                _ => format!("{operation} i 5"),
            }
        });
        let (calls, shelf) = (calls.join(",\n"), &ways.shelf);
        definitions += &format!("let {run} = fn (i: int) -> [\n{calls}];");
        let uses = vec![
            format!("(list_map (0..3) {run})"),
            format!("(vec_map {shelf} (fn operation -> operation 6 7))"),
        ];
        Section { definitions, uses, ..Section::default() }
    }

    /// An operation that may capture `i`.
    fn operation(&mut self, Ways { named, opaque, .. }: &Ways) -> String {
        let (body, mark) = (self.pure_arithmetic(1), self.random.u8(..100));
        match self.random.u8(..7) {
            0 => self.pick(&["min", "max", "bit_xor", "const"]).to_owned(),
            1 => format!("({named} {})", self.pick(&["i", "2"])),
            2 => format!("({opaque} {named} {mark})"),
            3 => format!("(fn (a: int) -> note {mark} (fn (b: int) -> {body}))"),
            4 => format!("(fn (a: int) -> if a < 2 then {named} a i else fn (b: int) -> {body})"),
            _ => format!("(fn (a: int, b: int) -> {body} + {mark})"),
        }
    }

    /// One of several operations, after it has been put somewhere and taken out again.
    fn travelled(&mut self, ways: &Ways, depth: usize) -> String {
        let Some(inner) = depth.checked_sub(1) else {
            return self.operation(ways);
        };
        let Ways { variant, record, field, opaque, shelf, .. } = ways;
        let (one, other) = (self.travelled(ways, inner), self.travelled(ways, inner / 2));
        let (test, hide) = (self.pick(&["even i", "i > 1", "i != 1"]), self.pick(&["", opaque.as_str()]));
        let way = match self.random.u8(..12) {
            0 => format!("fst ({hide} (if {test} then ({one}, 1) else swap (2, {other})))"),
            1 => format!("option_default ({hide} (if {test} then Some {one} else None)) {other}"),
            2 => format!(
                "match {hide} (if {test} then One{variant} {one} else Two{variant} (i, {other})) with
| One{variant} found -> found | Two{variant} (_, found) -> flip found | No{variant} -> min"
            ),
            3 => format!(
                "let made = ({hide} ({record} {{ {field} = {one}, other_{field} = max }}) : {record}) in
(if {test} then made else {{ made | {field} = {other} }}).{field}"
            ),
            4 => format!("fetch (vec_of [{one}, {other}]) i min"),
            5 => format!(
                "let all = vec_of [{one}] in {{ if {test} then vec_set ({hide} all) 0 {other}; vec_get all 0 }}"
            ),
            6 => format!("option_default (lookup (map_of 1 {one}) i) {other}"),
            7 => format!("{{ store {shelf} {one}; fetch {shelf} (i + 1) {other} }}"),
            8 => format!("try_or (fn () -> if {test} then {one} else fail \"none\") {other}"),
            9 => {
                format!("list_fold (list_map (1..i) (fn step -> {one})) {other} (fn kept -> fn next -> next)")
            }
            10 => format!("let inner = {one} in {hide} (fn (a: int) -> inner (a + 1))"),
            _ => format!("through (fn (n: int) -> if n > 1 then {one} else {other}) i"),
        };
        format!("({way})")
    }
}
