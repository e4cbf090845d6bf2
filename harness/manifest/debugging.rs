//! The `[debug]` table: how to ask a compiler about its insides.

use std::path::PathBuf;

use serde::Deserialize;

/// Every key of `[debug]`, each optional. `DebugTable` describes those that the library shows.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Debugging {
    /// Flags with which the compiler checks its own IR, and fails if that is wrong.
    pub check_ir: Vec<String>,
    pub list_passes: Vec<String>,
    pub dump_pass: Vec<String>,
    pub skip_pass: Vec<String>,
    pub list_decisions: Vec<String>,
    pub limit_decisions: Vec<String>,
    pub trace_flags: Vec<String>,
    pub untraced: Vec<String>,
    pub fillers: Vec<String>,
    pub comment: Option<String>,
    pub reduced_cases: Option<PathBuf>,
}

impl Debugging {
    /// Whether a hunt can name a pass.
    pub(crate) fn knows_passes(&self) -> bool {
        let can_tell_apart = !self.dump_pass.is_empty() || !self.skip_pass.is_empty();
        can_tell_apart && !self.list_passes.is_empty()
    }
}
