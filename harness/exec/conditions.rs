//! What a run is given beyond its [`Invocation`](super::invocation::Invocation), and what it gives
//! back beyond its [`Outcome`]. Callers of the library build those two by literal, so they cannot
//! gain a field. These can.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde::{Deserialize, Serialize};

use super::artifact::Artifact;
use super::invocation::Outcome;
use super::variation::Variation;
use crate::support::bundle::Bundle;
use crate::support::digest::Digest;
use crate::support::quantity::Time;

/// How a run differs from a plain one. What is not skipped is part of a build's key in the cache.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Conditions {
    /// Whether to count its [`Usage`].
    pub metered: bool,
    /// A limit on its own share of the processor, which a busy host does not use up. It needs a timeout too.
    /// The run's `elapsed` is then that share too.
    /// A build that it stops is never cached, so it is no part of the key.
    #[serde(skip)]
    pub processor_time: Option<Time>,
    /// Whether every NaN is the canonical one, whatever the processor would give. That slows floats down.
    pub portable: bool,
    /// What is changed in a controlled world, or for a host process.
    pub varied: Variation,
    /// The copy of the checkout that a host process works in, if it is not to work in the checkout.
    #[serde(skip)]
    pub replica: Option<PathBuf>,
    pub launch: Launch,
    /// The files that a program finds in its folder.
    pub fixtures: Bundle,
    /// Where a runner finds the artifact, if not in a scratch folder of its own.
    #[serde(skip)]
    pub home: Option<PathBuf>,
    /// Is the same for the module's earlier versions, whose native code may serve for most of its functions.
    #[serde(skip)]
    pub lineage: Option<Digest>,
    /// Is set once nobody wants the result, which ends the run as its timeout would.
    #[serde(skip)]
    pub is_withdrawn: Option<Arc<AtomicBool>>,
}

/// How an artifact is started.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Launch {
    /// The export to call, if it is not `_start`.
    pub entry: Option<String>,
    /// A module that supplies the imports that WASI does not.
    pub adapter: Option<Artifact>,
    /// What the name of its file ends in for a runner, if its kind does not say.
    pub extension: Option<String>,
    /// Its own name: argument 0 in the engine, and for a host process the path of its file from its home.
    pub name: Option<String>,
    /// Whether a host process gets no variables but its invocation's.
    pub is_isolated: bool,
}

/// All that came of a run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Run {
    pub outcome: Outcome,
    /// There is none unless it was asked for, and wasmtime ran the module.
    pub usage: Option<Usage>,
    /// Whether it asked a controlled world for random bytes.
    pub drew_randomness: bool,
    /// Whether the engine saw all that it did, and it learnt nothing that may be different another time.
    pub is_repeatable: bool,
}

impl From<Outcome> for Run {
    fn from(outcome: Outcome) -> Run {
        Run { outcome, ..Run::default() }
    }
}

/// What a run cost, in measures that are the same on any machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Usage {
    /// Roughly, wasm instructions.
    pub fuel: u64,
    /// The bytes of linear memory that it had at the end, which is the most that it ever had.
    pub memory: u64,
}

impl Usage {
    /// The cost of this run and then `later`.
    pub(crate) fn then(self, later: Usage) -> Usage {
        Usage { fuel: self.fuel + later.fuel, memory: self.memory.max(later.memory) }
    }
}
