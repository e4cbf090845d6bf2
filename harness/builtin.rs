//! The stage0 compilers that a manifest can name with `builtin`.
//!
//! This is the only way from the harness's core to any one language.

use std::sync::Arc;

use anyhow::{Result, bail};

use crate::compiler::NativeCompiler;
use crate::mere;

pub(crate) fn stage0(name: &str) -> Result<Arc<dyn NativeCompiler>> {
    match name {
        mere::NAME => Ok(Arc::new(mere::Stage0)),
        _ => bail!("no stage0 called `{name}` is built in: the only one is {:?}", mere::NAME),
    }
}
