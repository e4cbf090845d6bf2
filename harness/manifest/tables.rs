//! The shape of `fixpoint.toml`, table by table, with the place of each key that can be wrong.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::Error;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::budgets::Budgets;
use super::debugging::Debugging;
use super::mutations::MutateTable;
use super::source::Source;
use super::widened::{SeedTable, Widened};
use crate::build::filters::Filter;
use crate::build::output::Form;
use crate::build::steps::Step;
use crate::exec::invocation::Limits;
use crate::support::quantity::{Size, Time};

const USUAL_SETTLE_BY: usize = 2;
const USUAL_LAST_STAGE: usize = 6;
const USUAL_OUTPUT_LIMIT: Size = Size::mib(256);
const USUAL_TIMEOUT: Time = Time::seconds(60);

/// How to bootstrap one compiler, and what to check.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// The version of the format.
    pub format: u32,
    /// The compiler that builds stage1.
    pub stage0: Spanned<Stage0Table>,
    /// How a stage builds the next.
    pub compiler: Spanned<CompilerTable>,
    /// What a compiler may use up.
    #[serde(default)]
    pub limits: LimitsTable,
    /// Programs with expected results.
    pub corpus: Option<Spanned<SuiteTable>>,
    /// Batches of tail-call probes.
    pub probes: Option<Spanned<SuiteTable>>,
    /// Where the blessed compiler is kept.
    pub lock: Option<LockTable>,
    /// How to ask the compiler about its passes and decisions.
    #[serde(skip)]
    pub debug: DebugTable,
    #[serde(default, rename = "debug")]
    pub(super) debugging: Debugging,
    #[serde(default)]
    pub(super) fuzz: FuzzTable,
    #[serde(default)]
    pub(super) mutate: MutateTable,
    #[serde(default)]
    pub(super) budgets: Budgets,
    #[serde(default)]
    pub(super) determinism: DeterminismTable,
    #[serde(skip)]
    pub(super) source: Source,
    #[serde(skip)]
    pub(super) widened: Widened,
}

/// `[stage0]`: exactly one of `builtin`, `wasm` and `command`.
#[derive(Debug, Deserialize)]
#[serde(from = "SeedTable")]
pub struct Stage0Table {
    /// The name of a compiler inside the harness.
    pub builtin: Option<Spanned<String>>,
    /// A module, binary or `.wat`, that is run like any other stage.
    pub wasm: Option<Spanned<PathBuf>>,
    /// A host command that writes stage1.
    pub command: Option<Vec<String>>,
    /// With `command`: a host command that builds one corpus program or probe batch.
    pub program_command: Option<Vec<String>>,
}

impl From<SeedTable> for Stage0Table {
    fn from(SeedTable { builtin, wasm, command, program_command, .. }: SeedTable) -> Stage0Table {
        Stage0Table { builtin, wasm, command, program_command }
    }
}

/// `[compiler]`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CompilerTable {
    /// Ordered globs for the files that the stages depend on.
    pub sources: Spanned<Vec<Spanned<String>>>,
    pub(super) args: Option<Spanned<Vec<String>>>,
    #[serde(default)]
    stdin: Vec<String>,
    #[serde(default)]
    steps: Vec<Spanned<Step>>,
    /// Whether the output is WebAssembly text. Any other form, wasm or not, is `Wasm` here.
    #[serde(default)]
    pub emits: Emits,
    /// The compiler's environment variables.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Folders that it reaches besides the project.
    #[serde(default)]
    pub mounts: Vec<Spanned<MountTable>>,
    /// A host command that runs the compiler's module in place of wasmtime.
    pub runner: Option<Spanned<Vec<String>>>,
    /// Custom sections that do not count when modules are compared.
    #[serde(default)]
    pub ignore_sections: Vec<String>,
    /// Flags that make the compiler print its tail calls as TSV, to be held against the binary.
    pub tail_call_report: Option<Spanned<Vec<String>>>,
    pub(super) settle_by: Option<Spanned<usize>>,
    pub(super) last_stage: Option<Spanned<usize>>,
    pub(super) entry: Option<Spanned<String>>,
    pub(super) adapter: Option<Spanned<PathBuf>>,
    #[serde(default)]
    pub(super) flags: Vec<String>,
    #[serde(default)]
    pub(super) artifacts: Vec<Spanned<String>>,
    pub(super) isolate: Option<Spanned<bool>>,
    #[serde(default)]
    pub(super) files: Vec<Spanned<String>>,
    #[serde(default)]
    pub(super) tools: Vec<String>,
    pub(super) name: Option<Spanned<String>>,
}

impl CompilerTable {
    pub(super) fn recipe(&self) -> Recipe<'_> {
        Recipe { args: self.args.as_ref(), stdin: &self.stdin, steps: &self.steps }
    }

    /// The calls that make up one stage.
    pub fn steps(&self) -> Vec<Step> {
        self.recipe().to_steps()
    }

    /// The stage that must equal its successor.
    pub fn settle_by(&self) -> usize {
        self.settle_by.as_ref().map_or(USUAL_SETTLE_BY, |stage| *stage.get_ref())
    }

    /// The last stage to build in search of two equal ones.
    pub fn last_stage(&self) -> usize {
        let usual = self.settle_by().saturating_add(1).max(USUAL_LAST_STAGE);
        self.last_stage.as_ref().map_or(usual, |stage| *stage.get_ref())
    }
}

/// The form of a compiler's output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase", from = "Form")]
pub enum Emits {
    /// A binary module.
    #[default]
    Wasm,
    /// The text format, which the harness assembles.
    Wat,
}

impl From<Form> for Emits {
    fn from(form: Form) -> Emits {
        if form == Form::Wat { Emits::Wat } else { Emits::Wasm }
    }
}

/// One of `mounts`: a host folder to read, or a fresh folder to write.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MountTable {
    /// The name that the compiler knows it by.
    pub guest: String,
    /// The folder, relative to the manifest.
    pub host: Option<PathBuf>,
    /// Whether it is a fresh, writable folder.
    #[serde(default)]
    pub writable: bool,
}

/// `[limits]`, `[corpus.limits]` and `[probes.limits]`.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LimitsTable {
    timeout: Option<Time>,
    stack: Option<Size>,
    memory: Option<Size>,
    output: Option<Size>,
}

impl LimitsTable {
    /// These limits, with the usual ones where the manifest is silent.
    pub fn with_default_stack(&self, stack: Size) -> Limits {
        Limits {
            stack: self.stack.unwrap_or(stack),
            memory: self.memory,
            output: self.output.or(Some(USUAL_OUTPUT_LIMIT)),
            timeout: self.timeout.or(Some(USUAL_TIMEOUT)),
            fuel: None,
        }
    }
}

/// `[corpus]` and `[probes]`: programs, and how to build and run one.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SuiteTable {
    /// Ordered globs for the programs.
    pub programs: Vec<String>,
    pub(super) args: Option<Spanned<Vec<String>>>,
    #[serde(default)]
    stdin: Vec<String>,
    #[serde(default)]
    steps: Vec<Spanned<Step>>,
    /// Arguments for every stage but stage0.
    #[serde(default)]
    pub flags: Vec<String>,
    /// Further builds by the settled stage, each a name and its arguments.
    #[serde(default)]
    pub variants: BTreeMap<String, Vec<String>>,
    /// What a program may use up when it runs.
    #[serde(default)]
    pub limits: LimitsTable,
    /// A host command that runs a program's module in place of wasmtime.
    pub runner: Option<Spanned<Vec<String>>>,
    pub(super) entry: Option<Spanned<String>>,
    pub(super) adapter: Option<Spanned<PathBuf>>,
    pub(super) emits: Option<Form>,
    pub(super) same_bytes_from: Option<Spanned<usize>>,
    #[serde(default)]
    pub(super) fixtures: Vec<Spanned<String>>,
    #[serde(default)]
    pub(super) filters: Vec<Filter>,
}

impl SuiteTable {
    pub(super) fn recipe(&self) -> Recipe<'_> {
        Recipe { args: self.args.as_ref(), stdin: &self.stdin, steps: &self.steps }
    }

    /// The calls that build one program.
    pub fn steps(&self) -> Vec<Step> {
        self.recipe().to_steps()
    }
}

/// `[fuzz]`.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FuzzTable {
    pub generator: Option<Spanned<Vec<String>>>,
    pub oracle: Option<Spanned<Vec<String>>>,
}

/// `[determinism]`.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct DeterminismTable {
    /// What the output may depend on.
    pub allow: Vec<Spanned<String>>,
}

/// `[lock]`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LockTable {
    /// The folder that holds `compiler.wasm` and `fixpoint.lock`.
    pub folder: PathBuf,
}

/// `[debug]`: how to ask a compiler about its insides. Each key is optional.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct DebugTable {
    /// Flags that print the passes, one a line, with ` optional` after those that can be skipped.
    pub list_passes: Vec<String>,
    /// Flags that print the program as `{pass}` leaves it.
    pub dump_pass: Vec<String>,
    /// Flags that leave out `{pass}`. They are repeated for each pass.
    pub skip_pass: Vec<String>,
    /// Flags that print the optimiser's decisions as TSV, with a header and an `id` column.
    pub list_decisions: Vec<String>,
    /// Flags that decline every decision whose id is above `{count}`.
    pub limit_decisions: Vec<String>,
    /// Flags with which a stage is built for tracing, so that every call is still a call.
    pub trace_flags: Vec<String>,
    /// Patterns for the names or source files of functions that are not traced.
    pub untraced: Vec<String>,
    /// Short expressions that `reduce` tries in place of long ones. The first should fit anywhere.
    pub fillers: Vec<String>,
    /// What starts a comment, for the directives of a reduced case.
    pub comment: Option<String>,
    /// The folder for reduced cases.
    pub reduced_cases: Option<PathBuf>,
}

impl From<Debugging> for DebugTable {
    fn from(all: Debugging) -> DebugTable {
        DebugTable {
            list_passes: all.list_passes,
            dump_pass: all.dump_pass,
            skip_pass: all.skip_pass,
            list_decisions: all.list_decisions,
            limit_decisions: all.limit_decisions,
            trace_flags: all.trace_flags,
            untraced: all.untraced,
            fillers: all.fillers,
            comment: all.comment,
            reduced_cases: all.reduced_cases,
        }
    }
}

/// The keys that `[compiler]`, `[corpus]` and `[probes]` share: one call, or several.
/// Each table declares them itself, because serde can neither flatten a struct with
/// spans nor then refuse unknown keys.
pub(super) struct Recipe<'a> {
    pub args: Option<&'a Spanned<Vec<String>>>,
    pub stdin: &'a [String],
    pub steps: &'a [Spanned<Step>],
}

impl Recipe<'_> {
    fn to_steps(&self) -> Vec<Step> {
        match self.args {
            Some(args) => vec![Step { stdin: self.stdin.to_vec(), ..Step::with_args(args.get_ref()) }],
            None => self.steps.iter().map(|step| step.get_ref().clone()).collect(),
        }
    }
}

impl Manifest {
    /// `[corpus]` and then `[probes]`, as far as it has them.
    pub(super) fn suites(&self) -> impl Iterator<Item = &Spanned<SuiteTable>> {
        self.corpus.iter().chain(&self.probes)
    }

    /// Whether a stage works in a copy of the declared files.
    pub(super) fn isolates(&self) -> bool {
        let table = self.compiler.get_ref();
        self.widened.compiler.emits == Form::Native
            || table.runner.is_some() && table.isolate.iter().any(|it| *it.get_ref())
    }

    /// An error that shows the manifest's line at `span`.
    pub fn error_at(&self, span: Range<usize>, message: impl std::fmt::Display) -> Error {
        self.source.error_at(span, &message.to_string())
    }
}
