//! The checks' results in, a [`Report`] out: the one verdict, its cause, and the command to run next.

use std::time::Instant;

use super::gate::Gate;
use super::options::Scope;
use super::trust;
use crate::build::compiler::{Code, Compiler};
use crate::build::output::Form;
use crate::exec::host::{Host, runner};
use crate::manifest::Suite;
use crate::project::Origin;
use crate::project::chain::Chain;
use crate::report::advice::{Advice, Command};
use crate::report::determinism::{Control, Scrutiny, left_in_checkout};
use crate::report::{Check, Failure, Report, StageRecord, Verdict};

/// What the report calls a host command, which compilers it runs, and how far it is controlled.
type HostCommand = (&'static str, fn(&Compiler) -> bool, Control);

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
            uncontrolled: Vec::new(),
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

    pub(super) fn host_commands(&self) -> Vec<HostCommand> {
        let config = self.project.config();
        let is_command = |compiler: &Compiler| matches!(compiler.code, Code::Command { .. });
        let mut commands: Vec<HostCommand> = Vec::new();
        if is_command(self.project.stage0()) {
            let is_isolated = config.compiler.habits.command_isolation.is_some();
            commands.push(("stage0's command", is_command, Control { is_isolated, ..Control::default() }));
        }
        if let host @ Host::Runner(words) = &config.compiler.host {
            let is_native = config.compiler.form == Form::Native;
            let who = if is_native {
                "the native stages, which are not sandboxed"
            } else {
                "the compiler's runner"
            };
            let is_isolated = config.compiler.habits.isolation.is_some();
            let control =
                Control { is_isolated, is_node: runner::is_node(words), has_stack_limit: host.is_system() };
            commands.push((who, |it| it.module().is_some(), control));
        }
        let suites = [
            (&config.corpus, "the corpus's runner", "the corpus's native programs, which are not sandboxed"),
            (&config.probes, "the probes' runner", "the native probes, which are not sandboxed"),
        ];
        for (suite, with_runner, native) in suites {
            if let Some(Suite { host: host @ Host::Runner(_), .. }) = suite {
                let control = Control { has_stack_limit: host.is_system(), ..Control::default() };
                commands.push((if host.is_system() { native } else { with_runner }, |_| false, control));
            }
        }
        commands
    }

    /// What was neither fixed nor varied for each host command, and the files that they `touched`.
    pub(super) fn uncontrolled(&self, scrutiny: &Scrutiny, touched: &[String]) -> Vec<String> {
        let commands = self
            .host_commands()
            .into_iter()
            .map(|(who, runs, control)| scrutiny.beyond_control(who, runs, control));
        commands.chain((!touched.is_empty()).then(|| left_in_checkout(touched))).collect()
    }
}
