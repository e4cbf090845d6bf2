//! Mutates modules, as bytes or as text, and checks what must hold of any comparison.

use fastrand::Rng;
use fixpoint::diff::{Kind, Options, TextReport, compare, html};

use crate::campaign::{self, Target, Verdict};
use crate::corpus::{FILES, Mutant};
use crate::edits::{self, pick};
use crate::stage0;

/// Their modules are much larger than the one below, so they get few of the cases.
const PROGRAMS: [&str; 3] = [
    "corpus/run/core/closure_shared_state.mere",
    "corpus/run/core/failure_caught.mere",
    "corpus/run/core/string_escapes.mere",
];
const PROGRAM_ONE_IN: usize = 20;

const WAT_FRAGMENTS: [&[u8]; 5] = [b" nop ", b" unreachable ", b"(func)", b"<script>", b"\\1b"];
const LONGEST_EDIT: usize = 12;

const EVERY_SECTION: &str = r#"(module
  (rec (type $node (struct (field (ref null $list)))) (type $list (array (mut i64))))
  (import "env" "log" (func $log (param i32)))
  (import "env" "base" (global $base i32))
  (table 3 funcref) (memory 1) (tag $failed (param i32))
  (global $heap (mut i32) (i32.const 1072))
  (export "main" (func $main)) (start $main)
  (elem (i32.const 1) $main $fold$1) (elem funcref (ref.null func) (ref.func $main))
  (func $main (local i64 f64)
    block $caught (result i32)
      try_table (catch $failed $caught) i32.const 1024 throw $failed end
      i32.const 1 return_call_indirect
    end
    call $log struct.new_default $node drop data.drop $spare)
  (func $fold$1 (param i32) (result i32 i32)
    loop block block local.get 0 br_table 0 1 2 end end end
    local.get 0 i32.load offset=1040 f32.const 1.5 drop v128.const i64x2 1 2 drop
    if (result i32) global.get $heap else global.get $base end i32.const 2)
  (data (i32.const 1024) "a first string\00\00and a second one\00\04\00\00\10\04\00\00")
  (data $spare "passive")
  (@custom "fixpoint.lines" "\01\06a.mere\01\01\00\07"))"#;

/// A module in both of its forms.
struct Original {
    bytes: Vec<u8>,
    text: String,
}

impl Original {
    fn new(bytes: Vec<u8>) -> Original {
        Original { text: wasmprinter::print_bytes(&bytes).unwrap(), bytes }
    }

    /// An edit of the text keeps the module readable, so that the comparison goes deeper.
    fn mutate(&self, random: &mut Rng) -> Vec<u8> {
        for _ in 0..pick(random, &[0, 4]) {
            let text = edits::mutate(random, self.text.as_bytes(), EVERY_SECTION.as_bytes(), &WAT_FRAGMENTS);
            if let Ok(module) = wat::parse_bytes(&text) {
                return module.into_owned();
            }
        }
        let mut bytes = self.bytes.clone();
        (0..pick(random, &[1, 1, 1, 2, 3])).for_each(|_| edit_bytes(random, &mut bytes));
        bytes
    }
}

fn edit_bytes(random: &mut Rng, bytes: &mut Vec<u8>) {
    let Some(start) = random.choice(0..bytes.len()) else {
        return;
    };
    let span = start..bytes.len().min(start + random.usize(1..=LONGEST_EDIT));
    match random.usize(..12) {
        0 => bytes.truncate(start),
        1 => drop(bytes.drain(span)),
        2 => drop(bytes.splice(start..start, bytes[span].to_vec())),
        3 => bytes[span].fill(u8::MAX),
        4 => bytes[span].rotate_left(1),
        5..=7 => bytes[start] = bytes[start].wrapping_add_signed(pick(random, &[1, -1])),
        _ => bytes[start] = random.u8(..),
    }
}

/// The module's WAT without custom sections, or the type index that a block may spell out.
fn core_text(module: &[u8]) -> Vec<String> {
    let mut core = wasm_encoder::Module::new();
    for payload in wasmparser::Parser::new(0).parse_all(module).flatten() {
        if let Some((id @ 1.., range)) = payload.as_section() {
            core.section(&wasm_encoder::RawSection { id, data: &module[range] });
        }
    }
    let without_block_type = |line: &str| match line.split_once(" (type ") {
        Some((start, rest)) if ["block", "loop", "if", "try", "try_table"].contains(&start.trim()) => {
            format!("{start}{}", rest.split_once(')').unwrap().1)
        }
        _ => line.to_owned(),
    };
    wasmprinter::print_bytes(core.finish()).unwrap().lines().map(without_block_type).collect()
}

struct Diff {
    small: Original,
    programs: [Original; 3],
}

impl Target for Diff {
    /// The old module and the new one.
    type Case = [Vec<u8>; 2];

    const NAME: &str = "diff";
    const QUICK_CASES: u64 = 2000;
    const ENDINGS: &[&str] = &["Identical", "Unreadable", "Code", "Data", "Names"];

    fn generate(&self, random: &mut Rng) -> Self::Case {
        let is_program = random.usize(..PROGRAM_ONE_IN) == 0;
        let original = if is_program { &self.programs[random.usize(..PROGRAMS.len())] } else { &self.small };
        let other = if random.usize(..4) == 0 { original.mutate(random) } else { original.bytes.clone() };
        let mut modules = [original.mutate(random), other];
        random.shuffle(&mut modules);
        modules
    }

    fn files([old, new]: &Self::Case) -> Vec<(&str, &[u8])> {
        vec![("old.wasm", old), ("new.wasm", new)]
    }

    fn check(&self, [old, new]: &Self::Case) -> Verdict {
        let report = compare(("old", old), ("new", new), &Options::default());
        assert_eq!(report.kind == Kind::Identical, old == new);
        let text = TextReport::new(false).summary(&report).details(&report).finish();
        assert!(!text.contains(|character: char| character.is_control() && character != '\n'));
        assert!(!html(&report, &[report.old.clone(), report.new.clone()]).contains("<script"));
        let is_valid = report.old.problem.is_none() && report.new.problem.is_none();
        if is_valid && !report.kinds.iter().any(|kind| [Kind::Code, Kind::Data, Kind::Order].contains(kind)) {
            let (old, new) = (core_text(old), core_text(new));
            let difference = old.iter().zip(&new).find(|(old, new)| old != new);
            assert_eq!(difference, None, "a real difference was missed");
            assert_eq!(old.len(), new.len());
        }
        Ok(format!("{:?}", report.kind))
    }
}

#[test]
fn mutated_modules_compare_without_a_panic_or_a_false_match() {
    let compiled = |path| stage0::compile(&Mutant { path, text: FILES[path].clone() }).unwrap();
    campaign::run(&Diff {
        small: Original::new(wat::parse_str(EVERY_SECTION).unwrap()),
        programs: PROGRAMS.map(compiled).map(Original::new),
    });
}
