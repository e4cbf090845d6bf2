//! Two components in; out, the first of their core modules that differ.

use wasmparser::{Parser, Payload};

/// What is said of a component that is not compared by a core module.
pub const NOT_CORE: &str = "it is a component, which cannot be listed as a core module";

pub struct CorePair<'a> {
    pub modules: [&'a [u8]; 2],
    /// Which they are, for a reader.
    pub remark: String,
}

/// Core modules are paired in order. There is nothing to give unless both are components and a pair differs.
pub fn first_differing<'a>(old: &'a [u8], new: &'a [u8]) -> Option<CorePair<'a>> {
    let (old, new) = (core_modules(old)?, core_modules(new)?);
    let differing: Vec<usize> = (0..old.len().min(new.len())).filter(|&at| old[at] != new[at]).collect();
    let first = *differing.first()?;
    let numbers: Vec<String> = differing.iter().map(|at| (at + 1).to_string()).collect();
    let remark = format!(
        "both are components, and only core module {} is compared here (they have {} and {}; differing: {})",
        first + 1,
        old.len(),
        new.len(),
        numbers.join(", ")
    );
    Some(CorePair { modules: [old[first], new[first]], remark })
}

fn core_modules(component: &[u8]) -> Option<Vec<&[u8]>> {
    let module = |payload| match payload {
        Payload::ModuleSection { unchecked_range, .. } => component.get(unchecked_range),
        _ => None,
    };
    let payloads = Parser::new(0).parse_all(component).map_while(Result::ok);
    Parser::is_component(component).then(|| payloads.filter_map(module).collect())
}
