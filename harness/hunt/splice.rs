//! A good and a bad build that differ only in function bodies in; out, mixtures
//! of the two, by which the one bad function is found.

use wasm_encoder::{CodeSection, Section as _, SectionId};

use crate::exec::artifact::Artifact;
use crate::wasm::sections::{self, Section};

pub struct Splicer<'a> {
    good: &'a Artifact,
    code: std::ops::Range<usize>,
    /// The good and the bad body of each function.
    bodies: Vec<[&'a [u8]; 2]>,
    /// The positions in `bodies` at which they differ.
    differing: Vec<usize>,
    imported_functions: u32,
}

impl<'a> Splicer<'a> {
    /// There is none unless every index and address means the same in both modules.
    pub fn new(good: &'a Artifact, bad: &'a Artifact) -> Option<Self> {
        let modules = [good.bytes(), bad.bytes()];
        let [good_sections, bad_sections] = modules.map(sections::split);
        if !layout(&good_sections).eq(layout(&bad_sections)) {
            return None;
        }
        let [good_code, bad_code] =
            [&good_sections, &bad_sections].map(|all| all.iter().find(|it| it.is(SectionId::Code)));
        let ranges = sections::bodies(good_code?).into_iter().zip(sections::bodies(bad_code?));
        let bodies: Vec<_> = ranges.map(|(good, bad)| [&modules[0][good], &modules[1][bad]]).collect();
        let types = wasmparser::Validator::new_with_features(wasmparser::WasmFeatures::all())
            .validate_all(modules[0]);
        Some(Self {
            good,
            code: good_code?.range.clone(),
            differing: (0..bodies.len()).filter(|&at| bodies[at][0] != bodies[at][1]).collect(),
            imported_functions: types.ok()?.as_ref().function_count() - bodies.len() as u32,
            bodies,
        })
    }

    /// How many functions differ.
    pub fn count(&self) -> usize {
        self.differing.len()
    }

    /// The index of the differing function `number`, from 1.
    pub fn function_index(&self, number: usize) -> u32 {
        self.imported_functions + self.differing[number - 1] as u32
    }

    /// The good module, with the bad bodies of the first `count` differing functions.
    pub fn with_bad(&self, count: usize) -> Artifact {
        let mut code = CodeSection::new();
        let first_good = self.differing.get(count).copied().unwrap_or(usize::MAX);
        for (position, [good, bad]) in self.bodies.iter().enumerate() {
            code.raw(if position < first_good { bad } else { good });
        }
        let mut module = self.good.bytes()[..self.code.start].to_vec();
        code.append_to(&mut module);
        module.extend(&self.good.bytes()[self.code.end..]);
        self.good.altered(module)
    }
}

fn layout<'a>(sections: &'a [Section]) -> impl Iterator<Item = (u8, &'a [u8])> {
    let others = sections.iter().filter(|it| !it.is_custom() && !it.is(SectionId::Code));
    others.map(|section| (section.id, section.contents))
}
