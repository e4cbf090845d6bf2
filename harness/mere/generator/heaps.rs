//! Work for the collector: a container whose entries are replaced until megabytes have gone by,
//! and an object with very many fields that lives through that.

use super::Generator;
use super::program::Section;
use super::types::{Class, Type};

/// The lengths of the strings that entries carry. From 32 KiB on, a string starts out old.
const BALLAST: [usize; 6] = [0, 0, 500, 5000, 32_760, 70_000];
/// How many entries are live. An array of 8,192 references starts out old.
const SLOTS: [usize; 5] = [5, 300, 4097, 8193, 20_000];
/// The bytes that are allocated for each unit of `deep`.
const VOLUME: usize = 1200;
/// An object of two to this power of ints is larger than the nursery.
const BEYOND_NURSERY: u8 = 17;
/// A tuple of this width is well within the limit on the parts of a type.
const WIDEST_TUPLE: usize = 2000;

impl Generator {
    pub(super) fn large_heap(&mut self) -> Section {
        let (name, kind) = (self.fresh_name("churn"), self.any_type(Class::Comparable, 2));
        let (round, item) = self.repeated(10_000, |this| (this.bind_fresh(&Type::Int), this.leaf(&kind)));
        let (ballast, slots, stride) = (self.pick(&BALLAST), self.pick(&SLOTS), self.pick(&[1, 7, 7919]));
        let slot = format!("({round} * {stride} % {slots})");
        let (new, put, entries) = self.pick(&[
            (
                "vec_new ()",
                format!("if vec_len heap < {slots} then vec_push heap entry else vec_set heap {slot} entry"),
                "vec_to_list heap",
            ),
            (
                "map_new ()",
                format!("{{ map_delete heap (show ({slot} / 2 * 3)); map_set heap (show {slot}) entry }}"),
                "list_map (entries heap) snd",
            ),
            (
                "vec_of [[]]",
                format!("vec_set heap 0 (entry :: (if {slot} == 0 then [] else vec_get heap 0))"),
                "vec_get heap 0",
            ),
        ]);
        let rounds = format!("deep * {VOLUME} / {}", ballast + 500);
        let churn = format!(
            "let {name} = fn () ->
let (heap, digits) = ({new}, str_repeat \"0123456789abcdefg\" {}) in
let _ = for {round} in 1..{rounds} do
(let entry = ({round}, {item}, substring digits ({round} % 17) ({ballast} + 17 + {round} % 19)) in
{put}) in
list_fold ({entries}) 0 digest_entry;",
            ballast / 17 + 4
        );
        let (object, uses) = match self.one_in(2) {
            true => self.wide_object(&format!("{name} ()")),
            false => (String::new(), format!("({name} ())")),
        };
        Section { definitions: format!("{churn}\n{object}"), uses: vec![uses], ..Section::default() }
    }

    /// A record or a constructor, and an expression that reads it after `meanwhile`.
    fn wide_object(&mut self, meanwhile: &str) -> (String, String) {
        let scale = match self.random.u8(..128) {
            0 => BEYOND_NURSERY,
            1..16 => self.random.u8(10..14),
            _ => self.random.u8(3..10),
        };
        let width = self.random.usize(1 << scale..(2 << scale).min((1 << scale) + 5000));
        let choices =
            [("int", "x"), ("int", "x + 1"), ("str", "text"), ("bool", "x > 0"), ("int list", "[x]")];
        let choices =
            &choices[..if scale == BEYOND_NURSERY { 1 } else { self.random.usize(1..=choices.len()) }];
        let fields: Vec<(&str, &str)> = (0..width).map(|_| self.pick(choices)).collect();
        let (name, maker) = (self.fresh_name("Wide"), self.fresh_name("make"));
        let each = |write: &dyn Fn(usize, &str, &str) -> String, between| {
            let parts = fields.iter().enumerate().map(|(index, (kind, value))| write(index, kind, value));
            parts.collect::<Vec<_>>().join(between)
        };
        let read = [0, self.random.usize(1..width - 1), width - 1];
        let (declaration, value, pattern) = if width > WIDEST_TUPLE || self.one_in(2) {
            (
                format!("{{ {} }}", each(&|index, kind, _| format!("f{index}: {kind}"), ", ")),
                format!("{{ {} }}", each(&|index, _, value| format!("f{index} = {value}"), ", ")),
                format!("{{ {} }}", read.map(|index| format!("f{index} = f{index}")).join(", ")),
            )
        } else {
            let part = |index, _: &str, _: &str| {
                if read.contains(&index) { format!("f{index}") } else { "_".into() }
            };
            (
                format!("| {name} of {}", each(&|_, kind, _| kind.to_owned(), " * ")),
                format!("({})", each(&|_, _, value| value.to_owned(), ", ")),
                format!("({})", each(&part, ", ")),
            )
        };
        let results = read.map(|index| format!("f{index}")).join(", ");
        (
            format!(
                "type {name} = {declaration};\n//@inline never\nlet {maker} = fn (x: int, text: str) -> {name} {value};"
            ),
            format!(
                "(match ({maker} deep (show deep), {meanwhile}) with | ({name} {pattern}, sum) -> (sum, {results}))"
            ),
        )
    }
}
