//! Modules that are invalid, cut short, or not modules at all.

use fixpoint::diff::Kind;

use super::*;

const THREE: &str = r#"(module (memory 1)
  (func $first (result i32) i32.const 11 call $third i32.add)
  (func $second (result i32) i32.const 22)
  (func $third (result i32) i32.const 33 i32.const 44 i32.add)
  (data (i32.const 0) "some data"))"#;

fn offset_of(module: &[u8], bytes: &[u8]) -> usize {
    module.windows(bytes.len()).position(|window| window == bytes).unwrap()
}

#[test]
fn an_invalid_module_is_compared_whole_and_the_fault_is_placed() {
    let new = assemble(&THREE.replace("i32.const 44", "i64.const 44"));
    let report = compare_bytes(&assemble(THREE), &new);
    let problem = report.new.problem.as_ref().unwrap();
    assert_eq!(problem.offset, offset_of(&new, &[0x42, 44]) + 2);
    assert_eq!((problem.function.as_deref(), problem.read_up_to), (Some("third"), None));
    assert_eq!(changed_lines(&report), ["-i32.const 44", "+i64.const 44"]);
}

#[test]
fn a_truncated_module_is_compared_as_far_as_it_goes() {
    let new = assemble(&THREE.replace("22", "23"));
    let cut = offset_of(&new, &[0x41, 44]);
    let report = compare_bytes(&assemble(THREE), &new[..cut]);
    assert_eq!(report.kinds, [Kind::Unreadable, Kind::Code]);
    assert_eq!(names(&report.functions.changed), ["second"]);
    assert_eq!((report.functions.same, report.functions.not_compared), (1, 1));
    assert!(report.functions.removed.is_empty() && report.data.places == 0);
    assert!(plain_text(&report).contains("compared up to offset"));
}

#[test]
fn no_prefix_of_a_module_equals_it_or_shows_a_changed_function() {
    let whole = assemble(THREE);
    for length in 0..whole.len() {
        let report = compare_bytes(&whole, &whole[..length]);
        assert_eq!(report.first_difference, Some(length));
        assert_ne!(report.kind, Kind::Identical);
        assert!(report.functions.changed.is_empty(), "{length}: {}", plain_text(&report));
    }
}

#[test]
fn an_unknown_instruction_ends_the_comparison_at_its_offset() {
    let mut new = assemble(THREE);
    let offset = offset_of(&new, &[0x41, 22]);
    new[offset] = 0xff;
    let report = compare_bytes(&assemble(THREE), &new);
    assert_eq!(report.kinds, [Kind::Unreadable]);
    assert_eq!(report.new.problem.unwrap().read_up_to, Some(offset));
}

#[test]
fn what_is_not_a_module_is_said_to_be_that() {
    let text = plain_text(&compare_bytes(b"", b"(module)"));
    assert!(text.contains("the file is empty") && text.contains("not a binary wasm module"));
    let component = plain_text(&compare_wat("(component)", "(module)"));
    assert!(component.contains("cannot be listed as a core module"));
}

#[test]
fn a_module_whose_text_would_be_vast_is_read_in_part() {
    let (mut types, mut functions, mut code) = (
        wasm_encoder::TypeSection::new(),
        wasm_encoder::FunctionSection::new(),
        wasm_encoder::CodeSection::new(),
    );
    types.ty().function([], []);
    for _ in 0..10_000 {
        let mut function = wasm_encoder::Function::new([(50_000, wasm_encoder::ValType::I32)]);
        function.instructions().end();
        functions.function(0);
        code.function(&function);
    }
    let mut module = wasm_encoder::Module::new();
    module.section(&types).section(&functions).section(&code);
    assert_eq!(compare_bytes(module.as_slice(), &assemble(THREE)).kind, Kind::Unreadable);
}
