//! A run's modules in; out, from where their thread may be diverted, and the trap to which it then goes.

use std::ops::Range;
use std::sync::OnceLock;

use anyhow::{Context, Result};
use wasmtime::Module;

use crate::support::platform;

pub(super) struct Detour {
    /// Each module, and where its own functions lie in its text, in order, without the trampolines that lead in and out.
    parts: Vec<(Module, Vec<Range<usize>>)>,
    trap: usize,
}

impl Detour {
    pub(super) fn of(modules: &[Module]) -> Result<Detour> {
        let functions = |module: &Module| {
            let mut functions = Vec::from_iter(module.functions().map(|it| it.offset..it.offset + it.len));
            functions.sort_by_key(|function| function.start);
            functions
        };
        Ok(Detour { parts: modules.iter().map(|it| (it.clone(), functions(it))).collect(), trap: trap()? })
    }

    /// Where a thread that stands at `address` may go. It neither locks nor allocates, and takes far less time
    /// than lies between two nudges.
    pub(super) fn trap_for(&self, address: usize) -> Option<usize> {
        let is_possible = self.parts.iter().any(|(module, functions)| {
            let offset = address.wrapping_sub(module.text().as_ptr() as usize);
            let function = functions.get(functions.partition_point(|function| function.end <= offset));
            function
                .filter(|function| function.contains(&offset))
                .is_some_and(|it| platform::has_own_frame(&module.text()[it.clone()], offset - it.start))
        });
        is_possible.then_some(self.trap)
    }
}

/// The address of an instruction that wasmtime takes for a trap, in whatever store it is reached.
fn trap() -> Result<usize> {
    static TRAPPING: OnceLock<Module> = OnceLock::new();
    if TRAPPING.get().is_none() {
        let engine = wasmtime::Engine::new(wasmtime::Config::new().parallel_compilation(false))?;
        let module = Module::from_binary(&engine, &wat::parse_str("(module (func unreachable))")?)?;
        TRAPPING.get_or_init(|| module);
    }
    let found = TRAPPING.get().and_then(|module| {
        let function = module.functions().next()?;
        let code = &module.text()[function.offset..][..function.len];
        let trap =
            code.windows(platform::TRAP_INSTRUCTION.len()).find(|it| *it == platform::TRAP_INSTRUCTION);
        trap.map(|trap| trap.as_ptr() as usize)
    });
    found.context("wasmtime compiles `unreachable` to no known trap")
}
