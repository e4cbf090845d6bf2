//! A module in; out, the proposals beyond WebAssembly 2.0 that it cannot do without.

use wasmparser::{Validator, WasmFeatures as Features};

/// Each proposal, its name, and whether the engine runs it.
const PROPOSALS: [(Features, &str, bool); 18] = [
    (Features::TAIL_CALL, "tail calls", true),
    (Features::EXCEPTIONS, "exception handling", true),
    (Features::GC, "garbage collection", true),
    (Features::FUNCTION_REFERENCES.union(Features::GC), "typed function references", true),
    (Features::MULTI_MEMORY, "multiple memories", true),
    (Features::MEMORY64, "memory64", true),
    (Features::EXTENDED_CONST, "extended constant expressions", true),
    (Features::RELAXED_SIMD, "relaxed SIMD", true),
    (Features::THREADS, "threads", true),
    (Features::WIDE_ARITHMETIC, "wide arithmetic", true),
    (Features::CUSTOM_PAGE_SIZES, "custom page sizes", true),
    (Features::LEGACY_EXCEPTIONS, "legacy exceptions", false),
    (Features::STACK_SWITCHING, "stack switching", false),
    (Features::SHARED_EVERYTHING_THREADS, "shared-everything threads", false),
    (Features::MEMORY_CONTROL, "memory control", false),
    (Features::CUSTOM_DESCRIPTORS, "custom descriptors", false),
    (Features::COMPACT_IMPORTS, "compact imports", false),
    (Features::COMPONENT_MODEL, "the component model", false),
];

/// The names of those that a valid module uses.
pub(crate) fn used_by(module: &[u8]) -> Vec<&'static str> {
    used_among(module, PROPOSALS.iter())
}

/// The names of those that a valid module uses and the engine does not run.
pub(crate) fn unsupported_in(module: &[u8]) -> Vec<&'static str> {
    used_among(module, PROPOSALS.iter().filter(|(_, _, is_supported)| !is_supported))
}

fn used_among(
    module: &[u8],
    proposals: impl Iterator<Item = &'static (Features, &'static str, bool)>,
) -> Vec<&'static str> {
    let needs =
        |features| Validator::new_with_features(Features::all() - features).validate_all(module).is_err();
    proposals.filter(|(features, _, _)| needs(*features)).map(|(_, name, _)| *name).collect()
}
