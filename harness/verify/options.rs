//! How to run the gate, and who is told of it as it goes.

use super::selection::Selection;
use crate::exec::host::node::Node;
use crate::report::{Check, StageRecord};

/// Which checks to run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Scope {
    /// The stages, and the probes without their variants.
    Bootstrap,
    /// The probes, and only the stages that build them.
    Probes,
    /// Everything.
    #[default]
    Everything,
}

/// How to run the gate. The default is a plain `fixpoint verify`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Which checks.
    pub scope: Scope,
    /// Which corpus programs and probes.
    pub selection: Selection,
    /// Whether the blessed compiler must be what the sources give.
    pub locked: bool,
    /// The second engine, if it is wanted.
    pub node: Option<Node>,
}

/// Told of a run as it goes. `()` ignores it all.
pub trait Observer: Sync {
    /// Work has started on something.
    fn activity(&self, _what: &str) {}
    /// A stage has been built.
    fn stage(&self, _stage: &StageRecord) {}
    /// A check is over.
    fn check(&self, _check: &Check) {}
}

impl Observer for () {}
