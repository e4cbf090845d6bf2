//! Mutates modules at random and checks what must hold of any comparison.
//!
//! `FIXPOINT_FUZZ_SEEDS=START..END` runs other cases than the first few thousand.

use fixpoint::diff::{Kind, html};

use super::*;

const DEFAULT_SEEDS: &str = "0..3000";

/// Their modules are much larger than the one below, so they get one case in twenty.
const PROGRAMS: [&str; 3] = ["closure_shared_state", "failure_caught", "string_escapes"];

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

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % bound.max(1) as u64) as usize
    }

    fn mutate(&mut self, module: &[u8], edits: usize) -> Vec<u8> {
        let mut bytes = module.to_vec();
        for _ in 0..edits {
            let start = self.below(bytes.len());
            let span = start..bytes.len().min(start + 1 + self.below(12));
            match (self.below(12), bytes.get_mut(start)) {
                (0, _) => bytes.truncate(start),
                (1, _) => drop(bytes.drain(span)),
                (2, _) => drop(bytes.splice(start..start, bytes[span].to_vec())),
                (3, _) => bytes[span].fill(0xff),
                (4, _) => bytes[span].rotate_left(usize::from(start > 0)),
                (5..=7, Some(byte)) => *byte = byte.wrapping_add([1, 255][self.below(2)]),
                (_, Some(byte)) => *byte = self.below(256) as u8,
                (_, None) => {}
            }
        }
        bytes
    }
}

fn compiled(program: &str) -> Vec<u8> {
    let checkout = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let read = |name: &str| std::fs::read(checkout.join(name)).map_err(|error| error.to_string());
    let module = fixpoint::stage0::compile(
        &format!("corpus/run/core/{program}.mere"),
        "stage1/runtime/core.mere",
        &read,
    );
    module.unwrap_or_else(|refusal| panic!("{refusal}"))
}

fn check(old: &[u8], new: &[u8]) {
    let report = compare_bytes(old, new);
    assert_eq!(report.kind == Kind::Identical, old == new);
    let text = plain_text(&report);
    assert!(!text.contains(|character: char| character.is_control() && character != '\n'));
    assert!(!html(&report, &[report.old.clone(), report.new.clone()]).contains("<script"));
    let is_valid = report.old.problem.is_none() && report.new.problem.is_none();
    if is_valid && !report.kinds.iter().any(|kind| [Kind::Code, Kind::Data, Kind::Order].contains(kind)) {
        let (old, new) = (core_text(old), core_text(new));
        assert_eq!(old.iter().zip(&new).find(|(old, new)| old != new), None, "a real difference was missed");
        assert_eq!(old.len(), new.len());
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

#[test]
fn mutated_modules_compare_without_a_panic_or_a_false_match() {
    let seeds = std::env::var("FIXPOINT_FUZZ_SEEDS").unwrap_or(DEFAULT_SEEDS.to_owned());
    let (start, end) = seeds.split_once("..").expect("seeds are written START..END");
    let (small, programs) = (assemble(EVERY_SECTION), PROGRAMS.map(compiled));
    for seed in start.parse().unwrap()..end.parse().unwrap() {
        let mut random = Random(seed);
        let module = programs.get(random.below(20 * programs.len())).unwrap_or(&small);
        let edits = [random.below(4) / 3, 1 + random.below(3) * random.below(2)];
        let [old, new] = edits.map(|edits| random.mutate(module, edits));
        let (old, new) = if seed % 2 == 0 { (old, new) } else { (new, old) };
        let outcome = std::panic::catch_unwind(|| check(&old, &new));
        assert!(outcome.is_ok(), "seed {seed} fails");
    }
}
