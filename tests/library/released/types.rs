//! The released structs and enums, with their members and their traits.

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use fixpoint::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use toml::Spanned;

/// Each struct has just these fields, so that a literal builds it.
macro_rules! literals {
    ($($($name:ident)::+ { $($field:ident: $type:ty),* })*) => {
        $(const _: fn(($($type,)*)) -> $($name)::+ = |($($field,)*)| $($name)::+ { $($field),* };)*
    };
}

/// Each struct has at least these fields.
macro_rules! fields {
    ($($($name:ident)::+ { $($field:ident: $type:ty),* })*) => {
        $(const _: fn(&$($name)::+) = |value| { $(let _: &$type = &value.$field;)* };)*
    };
}

/// Each enum has just these variants, so that a `match` on them is whole.
macro_rules! variants {
    ($($($name:ident)::+ { $($variant:ident $({ $($field:tt: $type:ty),* })?),* })*) => {
        $(const _: () = {
            use $($name)::+ as Enum;
            let _: fn(&Enum) = |value| match value { $(Enum::$variant { .. } => {})* };
            $(let _ = || Enum::$variant { $($($field: any::<$type>()),*)? };)*
        };)*
    };
}

/// Each type has at least these traits.
macro_rules! traits {
    ($($($name:ident)::+: $first:ident $(+ $other:ident)*;)*) => {
        $(const _: () = {
            const fn has<T: $first $(+ $other)*>() {}
            has::<$($name)::+>()
        };)*
    };
}

/// A value for a closure that is never called.
fn any<T>() -> T {
    unreachable!()
}

literals! {
    bench::Comparison { title: String, columns: Vec<String>, rows: Vec<bench::Row>, summaries:
        Vec<bench::Summary> }
    bench::Figure { seconds: f64, peak_bytes: Option<u64> }
    bench::Growth { compiler: String, direction: &'static str, sizes: [usize; 2], cells: [bench::Cell; 2] }
    bench::Plan { parts: Vec<bench::Part>, folder: PathBuf, filter: String, runs: usize, peers:
        Vec<bench::Peer>, command: PathBuf }
    bench::Report { compiler: String, runs: usize, programs: Option<bench::Comparison>, recursion:
        Vec<bench::Comparison>, throughput: Vec<bench::Throughput>, commands: Vec<bench::Row>, scaling:
        Vec<bench::Growth>, notes: Vec<String> }
    bench::Row { name: String, cells: Vec<bench::Cell> }
    bench::Summary { column: String, rows: usize, geometric_mean: f64, least: f64, greatest: f64 }
    bench::Throughput { compiler: String, lines: usize, seconds: f64, lines_a_second: f64 }
    calls::Calls { return_calls: usize, loop_branches: usize, plain_before_return: usize }
    chain::Broken { number: usize, builder: String, build: Box<compiler::Build> }
    chain::Chain { stages: Vec<chain::Stage>, end: chain::End }
    chain::Stage { number: usize, module: artifact::Artifact, identity: digest::Digest, builder:
        compiler::Compiler, build: compiler::Build }
    compiler::Build { outcome: invocation::Outcome, output: Option<artifact::Artifact>, defect:
        Option<String>, failed_call: Option<String>, cached: bool }
    compiler::Compiler { name: String, code: compiler::Code }
    compiler::Job { steps: Vec<steps::Step>, input: Option<String>, sources: Vec<String>, content:
        digest::Digest, flags: Vec<String>, mounts: Vec<mounts::Mount>, limits: invocation::Limits, host:
        host::Host, varied: Vec<invocation::Factor>, cached: bool, exchange: Option<Vec<u8>> }
    corpus::Case { directives: corpus::Directives, stdout: Option<Vec<u8>>, stdin: Vec<u8> }
    corpus::Directives { exit: Option<i32>, stderr: Vec<String>, errors: Vec<String>, warnings: Vec<String>,
        first_stage: usize, build_args: Vec<String>, run_args: Vec<String>, run_stack: Option<quantity::Size>,
        skipped_variants: Vec<String> }
    corpus::probes::Batch { case: corpus::Case, probes: Vec<corpus::probes::Probe> }
    corpus::probes::Probe { name: String, expected: Option<String>, is_loop: bool }
    diff::Changes { changed: Vec<diff::Entry>, added: Vec<diff::Entry>, removed: Vec<diff::Entry>, renamed:
        Vec<diff::Renaming>, shifted: Vec<String>, moved: Vec<String>, reencoded: Vec<String>, same: usize,
        not_compared: usize }
    diff::DataChange { old: diff::Excerpt, new: diff::Excerpt }
    diff::DataChanges { places: usize, removed_bytes: usize, added_bytes: usize, shifted_bytes: usize,
        layout_differs: bool, changes: Vec<diff::DataChange> }
    diff::Entry { name: String, place: Option<String> }
    diff::Excerpt { location: String, length: usize, before: String, changed: String, after: String,
        omitted_bytes: usize }
    diff::Hunk { old_start: usize, new_start: usize, lines: Vec<diff::Line> }
    diff::ItemDiff { entry: diff::Entry, listing: diff::Listing }
    diff::Line { mark: diff::Mark, text: String }
    diff::Listing { changed_lines: usize, omitted_lines: usize, hunks: Vec<diff::Hunk> }
    diff::Options { function: Option<String>, most_diffs: usize, most_lines: usize }
    diff::Problem { offset: usize, message: String, function: Option<String>, read_up_to: Option<usize> }
    diff::Renaming { old: String, new: String }
    diff::Report { kind: diff::Kind, kinds: Vec<diff::Kind>, old: diff::Side, new: diff::Side,
        first_difference: Option<usize>, sections: Vec<diff::SectionChange>, functions: diff::Changes,
        declarations: diff::Changes, data: diff::DataChanges, diffs: Vec<diff::ItemDiff> }
    diff::SectionChange { name: String, old_size: Option<usize>, new_size: Option<usize> }
    diff::Side { label: String, size: usize, code_size: usize, data_size: usize, sha256: String, problem:
        Option<diff::Problem> }
    hunt::Bisection { failure: String, pass: Option<String>, decision: Option<BTreeMap<String, String>>,
        function: Option<hunt::Suspect> }
    hunt::DumpDifference { pass: String, endings: Option<[String; 2]>, heading: Option<String>, listing:
        Option<diff::Listing> }
    hunt::Dumps { labels: [String; 2], agreed: Vec<String>, difference: Option<hunt::DumpDifference> }
    hunt::NamedCall { caller: Option<String>, callee: String }
    hunt::Next { label: String, call: Option<hunt::NamedCall>, ending: Option<String>, backtrace: Vec<String>
        }
    hunt::ReduceOptions { output: Option<PathBuf>, time_limit: Option<Duration> }
    hunt::Reduction { path: PathBuf, text: String, original_lines: usize, tests: usize, ran_out_of_time: bool,
        has_expectation: bool }
    hunt::Suspect { name: String, place: Option<String> }
    hunt::Trace { functions: usize, common_calls: u64, recent_calls: Vec<hunt::NamedCall>, next:
        Option<[hunt::Next; 2]>, suspects: Vec<hunt::Suspect> }
    invocation::Invocation { args: Vec<String>, env: Vec<(String, String)>, mounts: Vec<mounts::Mount>,
        streams: invocation::Streams, limits: invocation::Limits, world: invocation::World, effort:
        invocation::Effort, profile: bool, exchange: Option<Vec<u8>> }
    invocation::Limits { stack: quantity::Size, memory: Option<quantity::Size>, output:
        Option<quantity::Size>, timeout: Option<quantity::Time>, fuel: Option<u64> }
    invocation::Outcome { ending: invocation::Ending, stdout: Vec<u8>, stderr: Vec<u8>, backtrace:
        Vec<String>, reads: mounts::Reads, elapsed: Duration, stderr_times: Vec<(usize, Duration)>, profile:
        Option<invocation::Profile>, exchange: Option<Vec<u8>> }
    invocation::Profile { json: Vec<u8>, functions: Vec<(String, Duration)> }
    lock::Lock { format: i64, sha256: String, size: usize }
    manifest::DebugTable { list_passes: Vec<String>, dump_pass: Vec<String>, skip_pass: Vec<String>,
        list_decisions: Vec<String>, limit_decisions: Vec<String>, trace_flags: Vec<String>, untraced:
        Vec<String>, fillers: Vec<String>, comment: Option<String>, reduced_cases: Option<PathBuf> }
    manifest::LockTable { folder: PathBuf }
    manifest::MountTable { guest: String, host: Option<PathBuf>, writable: bool }
    manifest::Stage0Table { builtin: Option<Spanned<String>>, wasm: Option<Spanned<PathBuf>>, command:
        Option<Vec<String>>, program_command: Option<Vec<String>> }
    mounts::Mount { host: PathBuf, guest: String, writable: bool }
    report::Check { name: &'static str, status: report::Status, summary: String, passed: Vec<String>,
        failures: Vec<report::Failure>, table: Option<report::Table>, notes: Vec<String>, seconds: f64 }
    report::Failure { verdict: report::Verdict, subject: String, message: String, file: Option<String>, next:
        String }
    report::Report { format: u32, verdict: report::Verdict, cause: String, next: String, partial: bool,
        limited_to: Option<String>, stages: Vec<report::StageRecord>, checks: Vec<report::Check>,
        not_configured: Vec<&'static str>, uncontrolled: Vec<String>, kept: Option<PathBuf>, seconds: f64 }
    report::StageRecord { name: String, sha256: digest::Digest, compared_by: digest::Digest, size: usize,
        built_by: String, builder: String, sources: digest::Digest, seconds: f64, compile_seconds: f64,
        cached: bool }
    report::Table { columns: Vec<String>, rows: Vec<Vec<String>> }
    sandbox::Sandbox { engine: Arc<engine::Engine>, root: PathBuf, mounts: Vec<mounts::Mount>, fresh_folders:
        Vec<String>, env: Vec<(String, String)>, emits: manifest::Emits }
    steps::Step { each: Vec<String>, args: Vec<String>, stdin: Vec<String>, output: Option<String> }
    verify::Options { scope: verify::Scope, selection: verify::Selection, locked: bool, node:
        Option<host::node::Node> }
    verify::Selection { filters: Vec<String>, shard: Option<verify::Shard> }
    verify::Verified { report: report::Report, chain: chain::Chain }
}

fields! {
    manifest::CompilerTable { sources: Spanned<Vec<Spanned<String>>>, emits: manifest::Emits, env:
        BTreeMap<String, String>, mounts: Vec<Spanned<manifest::MountTable>>, runner:
        Option<Spanned<Vec<String>>>, ignore_sections: Vec<String>, tail_call_report:
        Option<Spanned<Vec<String>>> }
    manifest::Manifest { format: u32, stage0: Spanned<manifest::Stage0Table>, compiler:
        Spanned<manifest::CompilerTable>, limits: manifest::LimitsTable, corpus:
        Option<Spanned<manifest::SuiteTable>>, probes: Option<Spanned<manifest::SuiteTable>>, lock:
        Option<manifest::LockTable>, debug: manifest::DebugTable }
    manifest::SuiteTable { programs: Vec<String>, flags: Vec<String>, variants: BTreeMap<String, Vec<String>>,
        limits: manifest::LimitsTable, runner: Option<Spanned<Vec<String>>> }
}

variants! {
    bench::Cell { Measured { 0: bench::Figure }, Failed { 0: String }, Absent }
    bench::Part { Programs, Recursion, Compiler, Scaling }
    chain::End { Settled { 0: usize }, Cycle { first: usize, period: usize }, Open, Broken { 0: chain::Broken
        } }
    compiler::Code { Wasm { 0: artifact::Artifact }, Native { 0: Arc<dyn compiler::NativeCompiler> }, Command
        { for_compiler: Vec<String>, for_program: Option<Vec<String>> } }
    diff::Kind { Identical, Unreadable, Code, Data, Order, Names, Custom, Encoding }
    diff::Mark { Context, Removed, Added }
    host::Host { Wasmtime, Node { 0: host::node::Node }, Runner { 0: Vec<String> } }
    invocation::Effort { Quick, Full }
    invocation::Ending { Exited { 0: i32 }, StackOverflow { 0: quantity::Size }, OutOfMemory { 0:
        quantity::Size }, TimedOut { 0: quantity::Time }, OutOfFuel { 0: u64 }, TooMuchOutput { 0:
        quantity::Size }, Trapped { 0: String }, NotRunnable { 0: String } }
    invocation::Factor { Clock, Randomness, Environment, DirectoryOrder }
    invocation::Streams { Captured { stdin: Vec<u8> }, Inherited }
    invocation::World { Real, Controlled { 0: Vec<invocation::Factor> } }
    manifest::Emits { Wasm, Wat }
    report::Status { Passed, Failed, Skipped, NotConfigured }
    report::Verdict { Broken, Nondeterministic, Cycle, Diverges, Late, Misbehaves, Untrusted, Stale, Fixpoint
        }
    verify::Scope { Bootstrap, Probes, Everything }
}

traits! {
    artifact::Artifact: Clone + Debug + Send + Sync;
    bench::Cell: Clone + Debug + Serialize + Send + Sync;
    bench::Comparison: Debug + Serialize + Send + Sync;
    bench::Figure: Clone + Copy + Debug + Serialize + DeserializeOwned + Send + Sync;
    bench::Growth: Debug + Serialize + Send + Sync;
    bench::Part: Clone + Copy + Debug + PartialEq + Eq + Send + Sync;
    bench::Peer: Clone + Debug + FromStr + Send + Sync;
    bench::Plan: Send + Sync;
    bench::Report: Debug + Default + Display + Serialize + Send + Sync;
    bench::Row: Debug + Serialize + Send + Sync;
    bench::Summary: Debug + Serialize + Send + Sync;
    bench::Throughput: Debug + Serialize + Send + Sync;
    cache::Cache: Send + Sync;
    calls::Calls: Clone + Copy + Debug + Default + PartialEq + Send + Sync;
    chain::Broken: Clone + Debug + Display + Error + Send + Sync;
    chain::Chain: Send + Sync;
    chain::End: Clone + Debug + Send + Sync;
    chain::Stage: Clone + Send + Sync;
    compiler::Build: Clone + Debug + Default + Send + Sync;
    compiler::Code: Clone + Send + Sync;
    compiler::Compiler: Clone + Send + Sync;
    compiler::Job: Clone + Send + Sync;
    corpus::Case: Clone + Debug + Default + Send + Sync;
    corpus::Directives: Clone + Debug + Default + Send + Sync;
    corpus::probes::Batch: Clone + Debug + Send + Sync;
    corpus::probes::Probe: Clone + Debug + Serialize + Send + Sync;
    diff::Changes: Debug + Default + Serialize + Send + Sync;
    diff::DataChange: Debug + Serialize + Send + Sync;
    diff::DataChanges: Debug + Default + Serialize + Send + Sync;
    diff::Entry: Clone + Debug + Serialize + Send + Sync;
    diff::Excerpt: Debug + Serialize + Send + Sync;
    diff::Hunk: Debug + Serialize + Send + Sync;
    diff::ItemDiff: Debug + Serialize + Send + Sync;
    diff::Kind: Clone + Copy + Debug + PartialEq + Eq + Serialize + Send + Sync;
    diff::Line: Debug + Serialize + Send + Sync;
    diff::Listing: Debug + Serialize + Send + Sync;
    diff::Mark: Clone + Copy + Debug + PartialEq + Eq + Serialize + Send + Sync;
    diff::Options: Clone + Debug + Default + Send + Sync;
    diff::Problem: Clone + Debug + Serialize + Send + Sync;
    diff::Renaming: Debug + Serialize + Send + Sync;
    diff::Report: Debug + Serialize + Send + Sync;
    diff::SectionChange: Debug + Serialize + Send + Sync;
    diff::Side: Clone + Debug + Serialize + Send + Sync;
    diff::TextReport: Send + Sync;
    digest::Digest: Clone + Copy + Debug + Display + PartialEq + Eq + Hash + Ord + Serialize + Send + Sync;
    engine::Engine: Send + Sync;
    host::Host: Clone + Debug + Default + Send + Sync;
    host::node::Node: Clone + Debug + Send + Sync;
    hunt::Bisection: Debug + Default + Serialize + Send + Sync;
    hunt::DumpDifference: Debug + Serialize + Send + Sync;
    hunt::Dumps: Debug + Serialize + Send + Sync;
    hunt::NamedCall: Clone + Debug + Display + Serialize + Send + Sync;
    hunt::Next: Debug + Display + Serialize + Send + Sync;
    hunt::ReduceOptions: Clone + Debug + Default + Send + Sync;
    hunt::Reduction: Debug + Send + Sync;
    hunt::Suspect: Debug + Display + Serialize + Send + Sync;
    hunt::Trace: Debug + Display + Serialize + Send + Sync;
    invocation::Effort: Clone + Copy + Debug + Default + PartialEq + Eq + Hash + Serialize + Send + Sync;
    invocation::Ending: Clone + Debug + Default + Display + PartialEq + Eq + Serialize + DeserializeOwned +
        Send + Sync;
    invocation::Factor: Clone + Copy + Debug + Display + PartialEq + Eq + Serialize + Send + Sync;
    invocation::Invocation: Clone + Default + Send + Sync;
    invocation::Limits: Clone + Copy + Debug + Default + Serialize + Send + Sync;
    invocation::Outcome: Clone + Debug + Default + Send + Sync;
    invocation::Profile: Clone + Debug + Default + Send + Sync;
    invocation::Streams: Clone + Default + Send + Sync;
    invocation::World: Clone + Debug + Default + PartialEq + Serialize + Send + Sync;
    lock::Lock: Debug + DeserializeOwned + Send + Sync;
    manifest::CompilerTable: Debug + DeserializeOwned + Send + Sync;
    manifest::DebugTable: Debug + Default + DeserializeOwned + Send + Sync;
    manifest::Emits: Clone + Copy + Debug + Default + PartialEq + Serialize + DeserializeOwned + Send + Sync;
    manifest::LimitsTable: Clone + Copy + Debug + Default + DeserializeOwned + Send + Sync;
    manifest::LockTable: Debug + DeserializeOwned + Send + Sync;
    manifest::Manifest: Debug + DeserializeOwned + Send + Sync;
    manifest::MountTable: Debug + DeserializeOwned + Send + Sync;
    manifest::Stage0Table: Debug + DeserializeOwned + Send + Sync;
    manifest::SuiteTable: Debug + DeserializeOwned + Send + Sync;
    mere::Stage0: Send + Sync;
    mounts::Mount: Clone + Debug + Send + Sync;
    mounts::Reads: Clone + Debug + Default + Serialize + DeserializeOwned + Send + Sync;
    project::Project: Send + Sync;
    quantity::Size: Clone + Copy + Debug + Display + PartialEq + Eq + Hash + Serialize + DeserializeOwned +
        FromStr + Send + Sync;
    quantity::Time: Clone + Copy + Debug + Display + PartialEq + Eq + Serialize + DeserializeOwned + FromStr +
        Send + Sync;
    report::Check: Clone + Debug + Serialize + Send + Sync;
    report::Failure: Clone + Debug + Serialize + Send + Sync;
    report::Report: Clone + Debug + Display + Serialize + Send + Sync;
    report::StageRecord: Clone + Debug + Serialize + Send + Sync;
    report::Status: Clone + Copy + Debug + PartialEq + Eq + Serialize + Send + Sync;
    report::Table: Clone + Debug + Serialize + Send + Sync;
    report::Verdict: Clone + Copy + Debug + Display + PartialEq + Eq + Ord + Serialize + Send + Sync;
    sandbox::Sandbox: Clone + Send + Sync;
    stage0::Diagnostic: Clone + Debug + Display + PartialEq + Eq + Error + Send + Sync;
    steps::Step: Clone + Debug + Default + DeserializeOwned + Send + Sync;
    verify::Options: Clone + Debug + Default + Send + Sync;
    verify::Scope: Clone + Copy + Debug + Default + PartialEq + Send + Sync;
    verify::Selection: Clone + Debug + Default + Send + Sync;
    verify::Shard: Clone + Copy + Debug + Display + FromStr + Send + Sync;
    verify::Verified: Send + Sync;
}
