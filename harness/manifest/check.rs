//! The manifest's rules beyond its shape. Each broken rule is an error that shows its line.

use std::ops::Range;

use anyhow::Result;
use serde::Deserialize;
use toml::Spanned;

use super::source::Source;
use super::tables::{Manifest, Recipe, SuiteTable};
use crate::build::output::Form;
use crate::build::steps::{ARTIFACTS, PLACEHOLDERS, PREVIOUS, Step};
use crate::exec::host::runner::MODULE;
use crate::exec::variation::{Change, Circumstance};

const FORMAT: u32 = 1;

/// Looks at `format` alone, so that a newer manifest is not blamed for keys that this version lacks.
pub(super) fn format(source: &Source) -> Result<()> {
    #[derive(Deserialize)]
    struct Header {
        format: Option<Spanned<u32>>,
    }
    let header: Header = toml::from_str(&source.text).map_err(|error| source.toml_error(&error))?;
    match header.format {
        Some(format) if *format.get_ref() == FORMAT => Ok(()),
        Some(format) => {
            let message = format!("format {format} is unknown: this fixpoint reads format {FORMAT}");
            Err(source.error_at(format.span(), &message))
        }
        None => Err(source.error_at(0..0, &format!("a manifest starts with `format = {FORMAT}`"))),
    }
}

pub(super) fn rules(manifest: &Manifest) -> Result<()> {
    let rules = Rules(manifest);
    rules.stage0()?;
    rules.compiler()?;
    rules.mounts()?;
    rules.seed()?;
    rules.artifacts()?;
    rules.name()?;
    rules.isolation()?;
    rules.same_bytes()?;
    rules.stage_numbers()?;
    rules.determinism()?;
    rules.fuzz()?;
    manifest.suites().try_for_each(|suite| rules.suite(suite))
}

struct Rules<'a>(&'a Manifest);

impl Rules<'_> {
    fn demand(&self, holds: bool, span: Range<usize>, message: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.0.error_at(span, message)) }
    }

    fn stage0(&self) -> Result<()> {
        let (span, table) = (self.0.stage0.span(), self.0.stage0.get_ref());
        let given = [table.builtin.is_some(), table.wasm.is_some(), table.command.is_some()];
        self.demand(
            given.iter().filter(|given| **given).count() == 1,
            span.clone(),
            "[stage0] takes exactly one of `builtin`, `wasm` and `command`",
        )?;
        self.demand(
            table.command.is_some() || table.program_command.is_none(),
            span.clone(),
            "`program_command` goes with `command`",
        )?;
        let mut commands = [&table.command, &table.program_command].into_iter().flatten();
        self.demand(commands.all(|words| !words.is_empty()), span, "a command needs a program to run")
    }

    fn seed(&self) -> Result<()> {
        let table = &self.0.widened.stage0;
        table.files.iter().try_for_each(|glob| self.glob(glob.get_ref(), glob.span()))?;
        if let Some(key) = &table.isolate {
            let message = "this key is for a `command`: a file is run as [compiler] says";
            self.demand(table.command.is_some(), key.span(), message)?;
        }
        self.demand(
            table.isolates() || table.files.is_empty() && table.tools.is_empty(),
            self.0.stage0.span(),
            "`files` and `tools` are for a `command` with `isolate = true`",
        )?;
        let mut of_file =
            table.sha256.iter().map(Spanned::span).chain(table.artifacts.iter().map(Spanned::span));
        of_file.try_for_each(|span| {
            self.demand(table.wasm.is_some(), span, "this key is for a stage0 that is a file")
        })
    }

    fn artifacts(&self) -> Result<()> {
        let table = self.0.compiler.get_ref();
        table.artifacts.iter().try_for_each(|glob| self.inner_glob(glob))?;
        let mut steps = self.0.suites().flat_map(|suite| suite.get_ref().steps()).chain(table.steps());
        let mut hosts = table.mounts.iter().flat_map(|mount| &mount.get_ref().host);
        let mut runner = table.runner.iter().flat_map(Spanned::get_ref);
        let are_used = steps.any(|step| step.mentions(ARTIFACTS))
            || hosts.any(|host| host.starts_with(ARTIFACTS))
            || runner.any(|word| word.contains(ARTIFACTS));
        let message = "{artifacts} is used, and this table lists no `artifacts`";
        self.demand(!are_used || !table.artifacts.is_empty(), self.0.compiler.span(), message)
    }

    fn name(&self) -> Result<()> {
        self.0.compiler.get_ref().name.iter().try_for_each(|name| {
            let is_plain = |step: &str| !matches!(step, "" | "." | "..") && !step.contains(['\\', ':', '\0']);
            let message = "`name` is a file's name, or a path down to one, such as `cc` or `bin/cc`";
            self.demand(name.get_ref().split('/').all(is_plain), name.span(), message)
        })
    }

    fn isolation(&self) -> Result<()> {
        let (span, table) = (self.0.compiler.span(), self.0.compiler.get_ref());
        table.files.iter().try_for_each(|glob| self.glob(glob.get_ref(), glob.span()))?;
        let declares = !table.files.is_empty() || !table.tools.is_empty();
        self.demand(
            self.0.isolates() || !declares,
            span,
            "`files` and `tools` are for a native stage, or a `runner` with `isolate = true`",
        )?;
        let is_native = self.0.widened.compiler.emits == Form::Native;
        table.isolate.iter().try_for_each(|it| {
            self.demand(*it.get_ref() || !is_native, it.span(), "a native stage is always isolated")
        })
    }

    fn same_bytes(&self) -> Result<()> {
        for stage in self.0.probes.iter().flat_map(|probes| &probes.get_ref().same_bytes_from) {
            self.demand(false, stage.span(), "`same_bytes_from` belongs in [corpus]")?;
        }
        let Some(stage) = self.0.corpus.as_ref().and_then(|corpus| corpus.get_ref().same_bytes_from.as_ref())
        else {
            return Ok(());
        };
        let (stage0, last) = (self.0.stage0.get_ref(), self.0.compiler.get_ref().settle_by());
        self.demand(
            *stage.get_ref() <= last,
            stage.span(),
            &format!("no stage after stage{last} builds the corpus"),
        )?;
        let builds_programs = stage0.command.is_none() || stage0.program_command.is_some();
        self.demand(
            *stage.get_ref() > 0 || builds_programs,
            stage.span(),
            "stage0 has no `program_command`, so it builds no program",
        )
    }

    /// A glob that is applied in a folder other than the manifest's.
    fn inner_glob(&self, glob: &Spanned<String>) -> Result<()> {
        let stays = !glob.get_ref().starts_with('/') && glob.get_ref().split('/').all(|step| step != "..");
        self.demand(stays, glob.span(), &format!("`{glob}` must stay inside its folder"))?;
        self.glob(glob.get_ref(), glob.span())
    }

    fn compiler(&self) -> Result<()> {
        let (span, table) = (self.0.compiler.span(), self.0.compiler.get_ref());
        let sources = &table.sources;
        self.demand(!sources.get_ref().is_empty(), sources.span(), "`sources` is empty")?;
        sources.get_ref().iter().try_for_each(|glob| self.glob(glob.get_ref(), glob.span()))?;
        self.recipe(span.clone(), table.recipe())?;
        let steps = table.steps();
        self.demand(
            steps.iter().all(|step| !step.each.is_empty() || !step.names_its_input()),
            table.args.as_ref().map_or(span, Spanned::span),
            "in [compiler], {input} and {stem} belong in a step with `each`",
        )?;
        if let Some(report) = &table.tail_call_report {
            self.demand(
                steps.iter().all(|step| step.mentions("{output}")),
                report.span(),
                "the report comes on stdout, so the module must go to {output}",
            )?;
        }
        self.runner(&table.runner, &[MODULE, ARTIFACTS])
    }

    fn suite(&self, suite: &Spanned<SuiteTable>) -> Result<()> {
        let (span, table) = (suite.span(), suite.get_ref());
        table.programs.iter().try_for_each(|glob| self.glob(glob, span.clone()))?;
        table.fixtures.iter().try_for_each(|glob| self.inner_glob(glob))?;
        self.recipe(span.clone(), table.recipe())?;
        self.demand(
            table.steps().iter().any(|step| step.each.is_empty() && step.names_its_input()),
            table.args.as_ref().map_or(span, Spanned::span),
            "the program to build must appear as {input}, in `args` or `stdin`",
        )?;
        self.runner(&table.runner, &[MODULE])
    }

    fn recipe(&self, table: Range<usize>, Recipe { args, stdin, steps }: Recipe) -> Result<()> {
        let has_one_form = args.is_some() == steps.is_empty();
        self.demand(has_one_form, table.clone(), "this table takes either `args` or `steps`")?;
        self.demand(args.is_some() || stdin.is_empty(), table, "with `steps`, `stdin` belongs in a step")?;
        if let Some(args) = args {
            self.placeholders(args.get_ref().iter().chain(stdin), args.span())?;
        }
        steps.iter().try_for_each(|step| self.step(step.get_ref(), step.span()))?;
        steps.last().map_or(Ok(()), |last| {
            let message = "the last step writes the one module, so it cannot have `each`";
            self.demand(last.get_ref().each.is_empty(), last.span(), message)
        })
    }

    fn step(&self, step: &Step, span: Range<usize>) -> Result<()> {
        step.each.iter().try_for_each(|glob| self.glob(glob, span.clone()))?;
        self.demand(
            step.output.iter().all(|name| !name.contains(['/', '\\']) && !name.is_empty()),
            span.clone(),
            "`output` is the name of a file in the scratch folder, not a path",
        )?;
        self.placeholders(step.args.iter().chain(&step.stdin).chain(&step.output), span)
    }

    fn placeholders<'a>(&self, words: impl Iterator<Item = &'a String>, span: Range<usize>) -> Result<()> {
        for word in words {
            for placeholder in placeholders_in(word) {
                let known = [&PLACEHOLDERS[..], &[PREVIOUS, ARTIFACTS]].concat();
                let message = format!("{placeholder} is unknown: the placeholders are {}", known.join(", "));
                self.demand(known.contains(&placeholder), span.clone(), &message)?;
            }
        }
        Ok(())
    }

    fn glob(&self, glob: &str, span: Range<usize>) -> Result<()> {
        let message = format!("`{glob}` must be relative to the manifest's folder");
        self.demand(!glob.trim_start_matches('!').starts_with('/'), span.clone(), &message)?;
        let parsed = glob::Pattern::new(glob).map(drop);
        parsed.map_err(|error| self.0.error_at(span, format!("`{glob}` is not a glob: {}", error.msg)))
    }

    /// Any of `ways` leads it to the module: a stage's own loader may be among its artifacts.
    fn runner(&self, runner: &Option<Spanned<Vec<String>>>, ways: &[&str]) -> Result<()> {
        runner.as_ref().map_or(Ok(()), |runner| {
            let names_module = runner.get_ref().iter().any(|word| ways.iter().any(|way| word.contains(way)));
            self.demand(names_module, runner.span(), "a runner must be given the module to run, as {module}")
        })
    }

    fn fuzz(&self) -> Result<()> {
        for (command, own) in [(&self.0.fuzz.generator, "{seed}"), (&self.0.fuzz.oracle, "{input}")] {
            let Some(command) = command else { continue };
            let (span, words) = (command.span(), command.get_ref());
            self.demand(!words.is_empty(), span.clone(), "a command needs a program to run")?;
            // Braces inside a longer word may be a script's own.
            let is_stray = |word: &&String| *word != own && placeholders_in(word).any(|found| found == *word);
            if let Some(stray) = words.iter().find(is_stray) {
                return Err(self
                    .0
                    .error_at(span, format!("{stray} is unknown: this command is given {own}")));
            }
        }
        Ok(())
    }

    fn mounts(&self) -> Result<()> {
        let table = self.0.compiler.get_ref();
        table.mounts.iter().try_for_each(|mount| {
            self.demand(
                table.runner.is_none() && self.0.widened.compiler.emits != Form::Native,
                mount.span(),
                "a native stage or a `runner` sees the host's own files, so it takes no `mounts`",
            )?;
            self.demand(
                mount.get_ref().host.is_some() != mount.get_ref().writable,
                mount.span(),
                "a mount has either a `host` folder to read, or `writable = true` for a fresh one",
            )
        })
    }

    fn determinism(&self) -> Result<()> {
        let variables = Change::for_engine().into_iter().filter_map(|change| Some(change.variable?.name));
        let known: Vec<&str> = Circumstance::all().map(Circumstance::key).chain(variables).collect();
        self.0.determinism.allow.iter().try_for_each(|word| {
            let message = format!("`{word}` is not something that is varied: those are {}", known.join(", "));
            self.demand(known.contains(&word.get_ref().as_str()), word.span(), &message)
        })
    }

    fn stage_numbers(&self) -> Result<()> {
        let table = self.0.compiler.get_ref();
        if let Some(stage) = &table.settle_by {
            self.demand(*stage.get_ref() >= 1, stage.span(), "`settle_by` is at least 1")?;
        }
        table.last_stage.as_ref().map_or(Ok(()), |last| {
            let message =
                format!("`last_stage` must come after stage{}, to compare with it", table.settle_by());
            self.demand(*last.get_ref() > table.settle_by(), last.span(), &message)
        })
    }
}

/// Each run of small letters in braces, with the braces. Other braces are plain text.
fn placeholders_in(word: &str) -> impl Iterator<Item = &str> {
    word.match_indices('{').filter_map(|(start, _)| {
        let name = word[start + 1..].split_once('}')?.0;
        let is_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_lowercase());
        is_name.then(|| &word[start..start + name.len() + "{}".len()])
    })
}
