//! All that the harness knows of Mere, but for its stage0: the built-in project, how to compile
//! one file, how its programs fail, the benchmark and the program generator.

pub(crate) mod bench;
mod embedded;
pub(crate) mod failure;
pub mod generator;
mod program;

pub use embedded::{blessed, project};
pub(crate) use program::{compile_in, compile_text_in};

use crate::build::built_in::MERE;
pub use crate::build::built_in::Stage0;
use crate::project::Project;
pub use crate::released::compile_here as compile;

/// Whether `project` is a Mere compiler, and so takes this one's command line.
pub fn is_language_of(project: &Project) -> bool {
    project.config().built_in.as_deref() == Some(MERE)
}
