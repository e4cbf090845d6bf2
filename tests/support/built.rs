//! One engine for a whole test program, and the Mere compiler's stages on it.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use fixpoint::compiler::Compiler;
use fixpoint::{Cache, Engine, Project};

use super::{CHECKOUT, shared_cache};

pub static ENGINE: LazyLock<Arc<Engine>> =
    LazyLock::new(|| Arc::new(Engine::new(Cache::at(&shared_cache(), Cache::DEFAULT_LIMIT))));

pub static MERE: LazyLock<Project> = LazyLock::new(|| project_in(Path::new(CHECKOUT)));
pub static STAGE0: LazyLock<Compiler> = LazyLock::new(|| stage(0));
pub static STAGE2: LazyLock<Compiler> = LazyLock::new(|| stage(2));

pub fn project_in(folder: &Path) -> Project {
    Project::open(folder.join("fixpoint.toml"), ENGINE.clone()).unwrap()
}

fn stage(number: usize) -> Compiler {
    MERE.stage(number).unwrap().unwrap_or_else(|broken| panic!("{broken}"))
}
