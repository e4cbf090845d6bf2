//! The checks' results in, a [`Report`] out: the one verdict, its cause, and the command to run next.

use std::time::Instant;

use super::{Gate, Scope, trust};
use crate::chain::Chain;
use crate::compiler::Code;
use crate::host::BEYOND_CONTROL;
use crate::manifest::SuiteTable;
use crate::report::{Check, Failure, Report, StageRecord, Verdict};

impl Gate<'_> {
    pub(super) fn conclude(
        &self,
        chain: &Chain,
        stages: Vec<StageRecord>,
        checks: Vec<Check>,
        started: Instant,
    ) -> Report {
        let failures = checks.iter().flat_map(|check| &check.failures);
        let worst: Option<&Failure> = failures.min_by_key(|failure| failure.verdict);
        let manifest = self.project.manifest();
        let tables = [
            ("corpus", manifest.corpus.is_some()),
            ("probes", manifest.probes.is_some()),
            ("lock", manifest.lock.is_some()),
        ];
        let limited_to = self.options.selection.describe();
        Report {
            format: 1,
            verdict: worst.map_or(Verdict::Fixpoint, |failure| failure.verdict),
            cause: worst.map_or_else(|| checks[0].summary.clone(), Failure::headline),
            next: worst.map_or_else(|| self.next_after_success(chain), |failure| failure.next.clone()),
            partial: limited_to.is_some() || self.options.scope != Scope::Everything,
            limited_to,
            not_configured: tables.iter().filter(|table| !table.1).map(|table| table.0).collect(),
            uncontrolled: self.uncontrolled(),
            kept: worst.and_then(|_| self.project.keep(chain)),
            seconds: started.elapsed().as_secs_f64(),
            stages,
            checks,
        }
    }

    fn next_after_success(&self, chain: &Chain) -> String {
        let project = self.project;
        if self.options.scope != Scope::Everything || self.options.selection.describe().is_some() {
            return self.command(if project.is_unpacked() { "verify --builtin" } else { "verify" });
        }
        let has_lock = project.manifest().lock.is_some() && !project.is_unpacked();
        match chain.fixpoint() {
            Some(fixpoint) if has_lock && trust::staleness(project, fixpoint).is_some() => {
                self.command("bless")
            }
            _ => "nothing is left to do".to_owned(),
        }
    }

    fn uncontrolled(&self) -> Vec<String> {
        let manifest = self.project.manifest();
        let has_runner = |suite: &Option<toml::Spanned<SuiteTable>>| {
            suite.as_ref().is_some_and(|suite| suite.get_ref().runner.is_some())
        };
        let outside = [
            (matches!(self.project.stage0().code, Code::Command { .. }), "stage0's command"),
            (manifest.compiler.get_ref().runner.is_some(), "the compiler's runner"),
            (has_runner(&manifest.corpus), "the corpus's runner"),
            (has_runner(&manifest.probes), "the probes' runner"),
        ];
        let outside = outside.iter().filter(|(applies, _)| *applies);
        outside.map(|(_, who)| format!("for {who}, {BEYOND_CONTROL}")).collect()
    }
}
