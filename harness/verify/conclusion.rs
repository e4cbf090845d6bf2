//! The checks' results in, a [`Report`] out: the one verdict, its cause, and the command to run next.

use std::time::Instant;

use super::gate::Gate;
use super::options::Scope;
use super::trust;
use crate::build::compiler::Code;
use crate::exec::host::{BEYOND_CONTROL, Host};
use crate::manifest::Suite;
use crate::project::Origin;
use crate::project::chain::Chain;
use crate::report::advice::{Advice, Command};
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
        let config = self.project.config();
        let tables = [
            ("corpus", config.corpus.is_some()),
            ("probes", config.probes.is_some()),
            ("lock", config.lock_folder.is_some()),
        ];
        let limited_to = self.options.selection.describe();
        Report {
            format: 1,
            verdict: worst.map_or(Verdict::Fixpoint, |failure| failure.verdict),
            cause: worst.map_or_else(|| checks[0].summary.clone(), Failure::headline),
            next: worst.map_or_else(
                || self.advice_after_success(chain).words(self.project),
                |failure| failure.next.clone(),
            ),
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

    fn advice_after_success(&self, chain: &Chain) -> Advice {
        let project = self.project;
        if self.options.scope != Scope::Everything || self.options.selection.describe().is_some() {
            return Advice::Run(match project.origin() {
                Origin::BuiltIn { .. } => Command::VerifyBuiltIn,
                Origin::Folder | Origin::Revision(_) => Command::Verify,
            });
        }
        let can_bless = project.config().lock_folder.is_some() && project.is_checkout();
        match chain.fixpoint() {
            Some(fixpoint) if can_bless && trust::staleness(project, fixpoint).is_some() => {
                Advice::Run(Command::Bless)
            }
            _ => Advice::Nothing,
        }
    }

    fn uncontrolled(&self) -> Vec<String> {
        let config = self.project.config();
        let has_runner = |suite: &Option<Suite>| matches!(suite, Some(Suite { host: Host::Runner(_), .. }));
        let outside = [
            (matches!(self.project.stage0().code, Code::Command { .. }), "stage0's command"),
            (matches!(config.compiler.host, Host::Runner(_)), "the compiler's runner"),
            (has_runner(&config.corpus), "the corpus's runner"),
            (has_runner(&config.probes), "the probes' runner"),
        ];
        let outside = outside.iter().filter(|(applies, _)| *applies);
        outside.map(|(_, who)| format!("for {who}, {BEYOND_CONTROL}")).collect()
    }
}
