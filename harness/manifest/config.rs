//! What a manifest means, as the layers above see it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::budgets::Budgets;
use super::debugging::Debugging;
use super::mutations::Mutations;
use super::tables::LimitsTable;
use crate::build::compiler::{Code, Compiler};
use crate::build::filters::Filter;
use crate::build::output::Form;
use crate::build::sandbox::Habits;
use crate::build::steps::Step;
use crate::exec::conditions::{Conditions, Launch};
use crate::exec::host::Host;
use crate::exec::invocation::Limits;
use crate::exec::mounts::Mount;
use crate::support::files::{self, Selection};

/// How to bootstrap one compiler, and what to check.
pub(crate) struct Config {
    pub stage0: Compiler,
    /// The name of stage0, if it is built in.
    pub built_in: Option<String>,
    /// Whether stage0 is the blessed compiler's own file, and so changes with each `bless`.
    pub stage0_is_seed: bool,
    /// Whether stage0 is given the arguments that are otherwise for later stages only.
    pub stage0_takes_flags: bool,
    pub compiler: Stages,
    pub corpus: Option<Suite>,
    pub probes: Option<Suite>,
    /// Where the blessed compiler is kept, from the root.
    pub lock_folder: Option<PathBuf>,
    pub debug: Debugging,
    pub budgets: Budgets,
    /// The circumstances and variables on which a compiler's output may depend.
    pub allowed_dependences: Vec<String>,
    pub fuzz: Fuzz,
    pub mutate: Mutations,
}

/// How a stage runs, and how it builds the next.
pub(crate) struct Stages {
    pub source_globs: Vec<String>,
    /// The files that those found, from the root.
    pub sources: Vec<String>,
    pub steps: Vec<Step>,
    pub form: Form,
    pub habits: Habits,
    /// Arguments with which every stage but stage0 builds the next.
    pub flags: Vec<String>,
    pub host: Host,
    pub limits: Limits,
    pub env: Vec<(String, String)>,
    /// What it may read besides the root.
    pub mounts: Vec<Mount>,
    /// Guest paths that are fresh, writable folders in each build.
    pub fresh_folders: Vec<String>,
    pub ignore_sections: Vec<String>,
    pub tail_call_report: Option<Vec<String>>,
    /// The stage that must equal its successor.
    pub settle_by: usize,
    /// The last stage to build in search of two equal ones.
    pub last_stage: usize,
}

/// The corpus or the probes: programs, and how to build and run one.
pub(crate) struct Suite {
    /// Ordered globs.
    pub programs: Vec<String>,
    pub steps: Vec<Step>,
    /// Arguments for every stage but stage0.
    pub flags: Vec<String>,
    /// Further builds by the settled stage, each a name and its arguments.
    pub variants: BTreeMap<String, Vec<String>>,
    /// What a program may use up. The usual stack is the suite's own affair.
    pub limits: LimitsTable,
    /// What runs a program.
    pub host: Host,
    pub launch: Launch,
    /// The form in which a program is written.
    pub form: Form,
    pub filters: Vec<Filter>,
    /// Globs for the files that a program finds in its folder, from the folder of its source.
    pub fixtures: Vec<String>,
    /// The first stage that is given `flags` and a program's own arguments.
    pub flags_from: usize,
    /// The first stage that must build a program to the settled stage's bytes, if the manifest says.
    pub same_bytes_from: Option<usize>,
}

/// The fuzzer's host commands.
pub(crate) struct Fuzz {
    /// Prints the program of `{seed}`.
    pub generator: Option<Vec<String>>,
    /// Runs the program at `{input}`, and so says what it should do.
    pub oracle: Option<Vec<String>>,
}

impl Config {
    /// The corpus and then the probes, as far as there are any.
    pub(crate) fn suites(&self) -> impl Iterator<Item = &Suite> {
        self.corpus.iter().chain(&self.probes)
    }

    /// Whether all is done inside the engine, so that the harness sees every file that is read.
    pub(crate) fn is_sealed(&self) -> bool {
        let mut hosts = self.suites().map(|suite| &suite.host).chain([&self.compiler.host]);
        !matches!(self.stage0.code, Code::Command { .. }) && hosts.all(|host| matches!(host, Host::Wasmtime))
    }

    /// The suite that says how any one program is built.
    pub(crate) fn suite_for_programs(&self) -> Result<&Suite> {
        self.suites().next().context("the manifest has no [corpus] table to say how a program is built")
    }
}

impl Suite {
    /// The conditions of a plain run of one of its programs.
    pub(crate) fn conditions(&self) -> Conditions {
        Conditions { launch: self.launch.clone(), ..Conditions::default() }
    }

    /// The programs that its globs find under `root`.
    pub(crate) fn select(&self, root: &Path) -> Result<Selection> {
        files::select(root, self.programs.iter().map(String::as_str))
    }
}
