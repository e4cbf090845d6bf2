//! The released functions and constants.

#![allow(clippy::type_complexity, reason = "each signature is written out whole")]

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use fixpoint::*;
use glob::Pattern;

/// Each item has this type.
macro_rules! items {
    ($($($item:ident)::+: $type:ty;)*) => { $(const _: $type = $($item)::+;)* };
}

items! {
    artifact::Artifact::new: fn(Vec<u8>) -> artifact::Artifact;
    artifact::Artifact::bytes: fn(&artifact::Artifact) -> &[u8];
    artifact::Artifact::digest: fn(&artifact::Artifact) -> digest::Digest;
    artifact::Artifact::digest_without: fn(&artifact::Artifact, &[String]) -> digest::Digest;
    artifact::Artifact::defect: fn(&artifact::Artifact) -> Option<String>;
    bench::Cell::figure: fn(&bench::Cell) -> Option<bench::Figure>;
    bench::Comparison::chart: fn(&bench::Comparison) -> String;
    bench::Plan::takes: fn(&bench::Plan, bench::Part) -> bool;
    bench::Report::is_empty: fn(&bench::Report) -> bool;
    bench::Report::holds: fn(&bench::Report) -> bool;
    bench::Row::ratio: fn(&bench::Row, usize) -> Option<f64>;
    bench::STOPWATCH_OPTION: &str;
    bench::run: fn(&project::Project, Arc<engine::Engine>, &compiler::Compiler, &bench::Plan, &dyn Fn(&str))
        -> Result<bench::Report>;
    bench::stopwatch: fn(&Path, &[String]) -> Result<u8>;
    cache::Cache::DEFAULT_LIMIT: quantity::Size;
    cache::Cache::at: fn(&Path, quantity::Size) -> cache::Cache;
    cache::Cache::of_user: fn(quantity::Size) -> Result<cache::Cache>;
    cache::Cache::temporary: fn() -> Result<cache::Cache>;
    cache::Cache::is_lasting: fn(&cache::Cache) -> bool;
    cache::Cache::folder: fn(&cache::Cache) -> &Path;
    cache::Cache::size: fn(&cache::Cache) -> u64;
    cache::Cache::clear: fn(&cache::Cache) -> Result<()>;
    calls::by_function: fn(&[u8]) -> wasmparser::Result<BTreeMap<String, calls::Calls>>;
    chain::Chain::stage: fn(&chain::Chain, usize) -> Option<&chain::Stage>;
    chain::Chain::fixpoint: fn(&chain::Chain) -> Option<&chain::Stage>;
    chain::Chain::write_to: fn(&chain::Chain, &Path) -> Result<()>;
    chain::Stage::name: fn(&chain::Stage) -> String;
    chain::Stage::compiler: fn(&chain::Stage) -> compiler::Compiler;
    compiler::Build::module: fn(&compiler::Build) -> Result<&artifact::Artifact, String>;
    compiler::Build::was_refused: fn(&compiler::Build) -> bool;
    compiler::Compiler::from_wasm: fn(String, artifact::Artifact) -> compiler::Compiler;
    compiler::Compiler::module: fn(&compiler::Compiler) -> Option<&artifact::Artifact>;
    compiler::Compiler::builds_programs: fn(&compiler::Compiler) -> bool;
    compiler::Compiler::identity: fn(&compiler::Compiler) -> String;
    compiler::Job::with_flags: fn(compiler::Job, &[String]) -> compiler::Job;
    corpus::Case::load: fn(&Path) -> Result<corpus::Case>;
    corpus::Case::read: fn(&Path) -> Result<corpus::Case>;
    corpus::Case::must_be_refused: fn(&corpus::Case) -> bool;
    corpus::Case::job_for_stage: fn(&corpus::Case, compiler::Job, &manifest::SuiteTable, usize) ->
        compiler::Job;
    corpus::Case::fault_in_build: fn(&corpus::Case, &compiler::Build, usize) -> Option<String>;
    corpus::Case::invocation: fn(&corpus::Case, &manifest::SuiteTable) -> invocation::Invocation;
    corpus::Case::run: fn(&corpus::Case, &project::Project, &manifest::SuiteTable, &artifact::Artifact) ->
        Result<invocation::Outcome>;
    corpus::Case::fault_in_run: fn(&corpus::Case, &invocation::Outcome) -> Option<String>;
    corpus::Directives::parse: fn(&[u8]) -> Result<corpus::Directives>;
    corpus::probes::Batch::load: fn(&Path) -> Result<corpus::probes::Batch>;
    corpus::probes::Batch::run: fn(&corpus::probes::Batch, &project::Project, &manifest::SuiteTable,
        &host::Host, &artifact::Artifact) -> Result<Vec<Option<String>>>;
    corpus::probes::Probe::position: fn(&corpus::probes::Probe) -> &str;
    corpus::probes::Probe::is_control: fn(&corpus::probes::Probe) -> bool;
    corpus::probes::Probe::invocation: fn(&corpus::probes::Probe, &manifest::SuiteTable) ->
        invocation::Invocation;
    corpus::probes::limits: fn(&manifest::SuiteTable) -> invocation::Limits;
    diff::Side::of: fn(&str, &[u8]) -> diff::Side;
    diff::TextReport::new: fn(bool) -> diff::TextReport;
    diff::TextReport::finish: fn(diff::TextReport) -> String;
    diff::TextReport::summary: fn(diff::TextReport, &diff::Report) -> diff::TextReport;
    diff::TextReport::details: fn(diff::TextReport, &diff::Report) -> diff::TextReport;
    diff::TextReport::diffs: fn(diff::TextReport, &diff::Report) -> diff::TextReport;
    diff::TextReport::listing: fn(diff::TextReport, &str, &str, &diff::Listing) -> diff::TextReport;
    diff::compare: fn((&str, &[u8]), (&str, &[u8]), &diff::Options) -> diff::Report;
    diff::compare_texts: fn(&str, &str, usize) -> diff::Listing;
    diff::html: fn(&diff::Report, &[diff::Side]) -> String;
    diff::printable: fn(&str) -> Cow<str>;
    diff::summary: fn(&str, &[u8], &str, &[u8]) -> String;
    digest::Digest: fn([u8; 32]) -> digest::Digest;
    digest::Digest::of: fn(Vec<u8>) -> digest::Digest;
    digest::Digest::of_value: fn(&u8) -> digest::Digest;
    digest::Digest::short: fn(&digest::Digest) -> String;
    engine::Engine::new: fn(cache::Cache) -> engine::Engine;
    engine::Engine::with_jobs: fn(cache::Cache, NonZeroUsize) -> engine::Engine;
    engine::Engine::jobs: fn(&engine::Engine) -> usize;
    engine::Engine::cache: fn(&engine::Engine) -> &cache::Cache;
    engine::Engine::run: fn(&engine::Engine, &artifact::Artifact, invocation::Invocation) ->
        Result<invocation::Outcome>;
    engine::Engine::run_once: fn(&engine::Engine, &artifact::Artifact, invocation::Invocation) ->
        Result<invocation::Outcome>;
    files::ensure_writable: fn(&Path) -> Result<()>;
    files::remove_stale: fn(&Path) -> Result<()>;
    files::write: fn(&Path, &[u8]) -> Result<()>;
    host::BEYOND_CONTROL: &str;
    host::Host::run: fn(&host::Host, &engine::Engine, &artifact::Artifact, invocation::Invocation, &Path) ->
        Result<invocation::Outcome>;
    host::node::Node::find: fn(&str) -> Result<host::node::Node>;
    host::node::Node::version: fn(&host::node::Node) -> &str;
    host::node::Node::run_each: fn(&host::node::Node, &artifact::Artifact, &[invocation::Invocation]) ->
        Result<Vec<invocation::Outcome>>;
    hunt::Dumps::render: fn(&hunt::Dumps, bool) -> String;
    hunt::bisect: fn(&project::Project, Option<&Path>, &dyn Fn(&str)) -> Result<Option<hunt::Bisection>>;
    hunt::first_differing_dump: fn(&project::Project, &[compiler::Compiler; 2], &compiler::Job) ->
        Result<Option<hunt::Dumps>>;
    hunt::reduce: fn(&project::Project, &Path, &hunt::ReduceOptions, &dyn Fn(&str)) ->
        Result<hunt::Reduction>;
    hunt::same_result: fn(&project::Project, &compiler::Build, &compiler::Build) -> bool;
    hunt::stage_for_tracing: fn(&project::Project, usize) -> Result<compiler::Compiler>;
    hunt::trace: fn([(&str, &artifact::Artifact); 2], &[Pattern], hunt::Run) -> Result<hunt::Trace>;
    hunt::trace_compilers: fn(&project::Project, &[compiler::Compiler; 2], &compiler::Job) ->
        Result<hunt::Trace>;
    invocation::Ending::is_success: fn(&invocation::Ending) -> bool;
    invocation::Factor::ALL: [invocation::Factor; 4];
    invocation::Outcome::of: fn(invocation::Ending) -> invocation::Outcome;
    invocation::Outcome::describe: fn(&invocation::Outcome) -> String;
    invocation::Outcome::describe_backtrace: fn(&invocation::Outcome) -> String;
    invocation::World::varies: fn(&invocation::World, invocation::Factor) -> bool;
    lock::LOCK_FILE: &str;
    lock::Lock::load: fn(&Path) -> Result<lock::Lock>;
    lock::Lock::describes: fn(&lock::Lock, &artifact::Artifact) -> bool;
    lock::MODULE_FILE: &str;
    manifest::CompilerTable::steps: fn(&manifest::CompilerTable) -> Vec<steps::Step>;
    manifest::CompilerTable::settle_by: fn(&manifest::CompilerTable) -> usize;
    manifest::CompilerTable::last_stage: fn(&manifest::CompilerTable) -> usize;
    manifest::FILE_NAME: &str;
    manifest::LimitsTable::with_default_stack: fn(&manifest::LimitsTable, quantity::Size) ->
        invocation::Limits;
    manifest::Manifest::load: fn(&Path) -> Result<manifest::Manifest>;
    manifest::Manifest::parse: fn(&str, String) -> Result<manifest::Manifest>;
    manifest::Manifest::find: fn(&Path) -> Option<PathBuf>;
    manifest::Manifest::error_at: fn(&manifest::Manifest, Range<usize>, String) -> anyhow::Error;
    manifest::SuiteTable::steps: fn(&manifest::SuiteTable) -> Vec<steps::Step>;
    manifest::TEMPLATE: &str;
    mere::Stage0: mere::Stage0;
    mere::blessed: fn() -> Option<compiler::Compiler>;
    mere::compile: fn(Arc<engine::Engine>, &compiler::Compiler, &Path, &[String], bool) ->
        Result<compiler::Build>;
    mere::is_language_of: fn(&project::Project) -> bool;
    mere::project: fn(Arc<engine::Engine>) -> Result<project::Project>;
    mounts::Mount::read_only: fn(&Path, &str) -> Result<mounts::Mount>;
    mounts::Mount::writable: fn(&Path, &str) -> Result<mounts::Mount>;
    parallel::map: fn(usize, &[u8], fn(&u8) -> u8) -> Vec<u8>;
    project::Project::stage: fn(&project::Project, usize) -> Result<Result<compiler::Compiler,
        chain::Broken>>;
    project::Project::next_stage: fn(&project::Project, &compiler::Compiler, usize) ->
        Result<Result<chain::Stage, chain::Broken>>;
    project::Project::last_stage: fn(&project::Project) -> usize;
    project::Project::chain: fn(&project::Project, &compiler::Compiler, usize, fn(&chain::Stage)) ->
        Result<chain::Chain>;
    project::Project::keep: fn(&project::Project, &chain::Chain) -> Option<PathBuf>;
    project::Project::kept_folder: fn(&project::Project) -> Option<PathBuf>;
    project::Project::lock_folder: fn(&project::Project) -> Result<PathBuf>;
    project::Project::blessed: fn(&project::Project) -> Result<Option<compiler::Compiler>>;
    project::Project::open: fn(PathBuf, engine::Engine) -> Result<project::Project>;
    project::Project::is_unpacked: fn(&project::Project) -> bool;
    project::Project::manifest: fn(&project::Project) -> &manifest::Manifest;
    project::Project::manifest_path: fn(&project::Project) -> &Path;
    project::Project::root: fn(&project::Project) -> &Path;
    project::Project::engine: fn(&project::Project) -> &engine::Engine;
    project::Project::stage0: fn(&project::Project) -> &compiler::Compiler;
    project::Project::sources: fn(&project::Project) -> &[String];
    project::Project::sources_digest: fn(&project::Project) -> digest::Digest;
    project::Project::settle_by: fn(&project::Project) -> usize;
    project::Project::identity: fn(&project::Project, &artifact::Artifact) -> digest::Digest;
    project::Project::compile: fn(&project::Project, &compiler::Compiler, &compiler::Job) ->
        Result<compiler::Build>;
    project::Project::compiler_job: fn(&project::Project) -> compiler::Job;
    project::Project::program_job: fn(&project::Project, &Path) -> Result<compiler::Job>;
    project::Project::suite_job: fn(&project::Project, &manifest::SuiteTable, &str) -> Result<compiler::Job>;
    quantity::Size: fn(u64) -> quantity::Size;
    quantity::Size::kib: fn(u64) -> quantity::Size;
    quantity::Size::mib: fn(u64) -> quantity::Size;
    quantity::Size::bytes: fn(quantity::Size) -> usize;
    quantity::Time: fn(Duration) -> quantity::Time;
    quantity::Time::seconds: fn(u64) -> quantity::Time;
    report::Failure::headline: fn(&report::Failure) -> String;
    report::Report::holds: fn(&report::Report) -> bool;
    report::github::annotations: fn(&report::Report, &Path) -> Vec<String>;
    report::github::inert: fn(&str) -> String;
    report::github::summary: fn(&report::Report) -> String;
    report::junit::render: fn(&report::Report) -> io::Result<Vec<u8>>;
    report::terminal::check: fn(&report::Check, bool) -> String;
    report::terminal::conclusion: fn(&report::Report) -> String;
    report::terminal::partiality: fn(&report::Report) -> Option<String>;
    report::terminal::stage: fn(&report::StageRecord) -> String;
    report::terminal::table: fn(&report::Table) -> String;
    sandbox::SCRATCH: &str;
    sandbox::Sandbox::compile: fn(&sandbox::Sandbox, &compiler::Compiler, &compiler::Job) ->
        Result<compiler::Build>;
    stage0::Diagnostic::code: fn(&stage0::Diagnostic) -> &'static str;
    stage0::compile: fn(&str, &str, stage0::ReadFile) -> Result<Vec<u8>, stage0::Diagnostic>;
    steps::PLACEHOLDERS: [&str; 7];
    steps::Step::with_args: fn(&[String]) -> steps::Step;
    text::clip: fn(&str) -> String;
    text::count: fn(usize, &str) -> String;
    text::excerpt: fn(&[u8], usize) -> String;
    text::indent: fn(&str, usize) -> String;
    text::normalise: fn(&[u8]) -> Vec<u8>;
    text::printable: fn(&str) -> String;
    text::read: fn(&Path) -> Result<String>;
    text::read_bytes: fn(&Path) -> Result<Vec<u8>>;
    text::shell_word: fn(&str) -> String;
    verify::bless: fn(&project::Project, Option<host::node::Node>, &dyn verify::Observer) ->
        Result<(verify::Verified, bool)>;
    verify::verify: fn(&project::Project, &verify::Options, &dyn verify::Observer) ->
        Result<verify::Verified>;
}

const _: fn(&Report) -> Option<(&report::Check, &report::Failure)> = |report| report.failures().next();
