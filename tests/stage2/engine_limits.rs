//! What engines accept of one function: a module that is measured to be at the limit is valid, and one more
//! is refused.

use fixpoint::artifact::Artifact;
use fixpoint::compiler::Compiler;
use wasmparser::{FunctionBody, Parser, Payload};

use crate::compile::{build_with, joined, module_of};
use crate::limits::assert_past;
use crate::support::built::{STAGE0, STAGE2};

const LOCALS: usize = 50_000;
const BYTES: usize = 7_654_321;

type Measure = fn(&FunctionBody, usize) -> usize;

/// The greatest measure of a function, from its body and its number of parameters.
fn most(module: &Artifact, measure: Measure) -> usize {
    let (mut arities, mut types, mut bodies) = (Vec::new(), Vec::new(), Vec::new());
    for payload in Parser::new(0).parse_all(module.bytes()) {
        match payload.unwrap() {
            Payload::TypeSection(all) => {
                arities.extend(all.into_iter_err_on_gc_types().map(|ty| ty.unwrap().params().len()));
            }
            Payload::FunctionSection(all) => types.extend(all.into_iter().map(|ty| ty.unwrap() as usize)),
            Payload::CodeSectionEntry(body) => bodies.push(body),
            _ => {}
        }
    }
    bodies.iter().zip(types).map(|(body, ty)| measure(body, arities[ty])).max().unwrap()
}

/// The measure grows by one with each unit of the padding that `program` is given.
#[track_caller]
fn assert_reaches(
    compiler: &Compiler,
    flags: &[&str],
    limit: usize,
    measure: Measure,
    program: impl Fn(usize) -> String,
) {
    let build = |padding: usize| build_with(compiler, &program(padding), flags);
    let padding = limit - most(&module_of(&build(0)), measure);
    let module = module_of(&build(padding));
    assert_eq!(most(&module, measure), limit);
    assert_eq!(module.defect(), None);
    assert_past(build(padding + 1), &format!("more than {limit} "));
}

fn locals(body: &FunctionBody, parameters: usize) -> usize {
    let runs = body.get_locals_reader().unwrap().into_iter();
    parameters + runs.map(|run| run.unwrap().0 as usize).sum::<usize>()
}

fn bytes(body: &FunctionBody, _parameters: usize) -> usize {
    body.as_bytes().len()
}

#[test]
fn the_locals_of_a_function() {
    assert_reaches(&STAGE0, &[], LOCALS, locals, |padding| {
        let count = 49_900 + padding;
        let values = joined(count, |i| format!("let a{i} = x in"), " ");
        format!("let f = fn (x: int) -> {values} {}; f 1", joined(count, |i| format!("a{i}"), " + "))
    });
    // The self-hosted compiler cuts that chain up, but not an arm that two patterns share.
    assert_reaches(&STAGE2, &["-O0"], LOCALS, locals, |padding| {
        let fields = joined(25_000, |i| format!("f{i}: int"), ", ");
        let names = joined(25_000, |i| format!("f{i} = a{i}"), ", ");
        // No int's local can hold a float, so each of these takes one more.
        let floats = joined(10 + padding, |i| format!("let p{i} = half () in"), " ");
        let sum = joined(10 + padding, |i| format!("p{i}"), " + ");
        format!(
            "type R = {{ {fields} }}; type t = A of R | B of R; let half = fn () -> 0.5;
            let f = fn (x: t) -> match x with A (R {{ {names} }}) | B (R {{ {names} }}) -> {floats} (a0, {sum});
            f (vec_get (vec_new ()) 0)"
        )
    });
}

#[test]
fn the_bytes_of_a_function() {
    let parameters = joined(100, |i| format!("a{i}: int"), ", ");
    let calls = format!("g{};\n", " 0x4000000000000000".repeat(100)).repeat(6_925);
    assert_reaches(&STAGE2, &["-O0"], BYTES, bytes, |padding| {
        // A constant takes one more byte for each seven bits.
        let constant = |i: usize| format!(" {}", 1_u64 << (7 * padding.saturating_sub(8 * i).min(8)));
        let padded = joined(20, |row| format!("g{};", joined(100, |i| constant(100 * row + i), "")), "\n");
        let body = format!("{{ if c then {{ {calls}{padded} () }}; 0 }}");
        format!("let g = fn ({parameters}) -> (); let f = fn (c: bool) -> {body}; f true")
    });
}
