//! A module and a limit in; out, the module with no shared memory that can grow past the limit.
//!
//! Wasmtime asks the host before any other memory grows, but not before a shared one does.

use wasm_encoder::{MemorySection, MemoryType, Module, RawSection};
use wasmparser::{Parser, Payload};

/// `None` if `module` has no such memory, or cannot be read.
pub(crate) fn with_shared_bounded(module: &[u8], limit: u64) -> Option<Vec<u8>> {
    let (mut bounded, mut is_changed) = (Module::new(), false);
    for payload in Parser::new(0).parse_all(module) {
        let payload = payload.ok()?;
        if let Payload::MemorySection(memories) = payload {
            let mut section = MemorySection::new();
            for memory in memories {
                let wasmparser::MemoryType { memory64, shared, initial, maximum, page_size_log2 } =
                    memory.ok()?;
                let most = limit.checked_shr(page_size_log2.unwrap_or(16))?.max(initial);
                let bound = maximum.map(|maximum| if shared { maximum.min(most) } else { maximum });
                is_changed |= bound != maximum;
                section.memory(MemoryType {
                    minimum: initial,
                    maximum: bound,
                    memory64,
                    shared,
                    page_size_log2,
                });
            }
            bounded.section(&section);
        } else if let Some((id, range)) = payload.as_section() {
            bounded.section(&RawSection { id, data: module.get(range)? });
        }
    }
    is_changed.then(|| bounded.finish())
}
