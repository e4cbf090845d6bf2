//! What `build`, `check`, `run` and `explain` share: a file and the compiler's options in, a module out.

use std::sync::Arc;

use crate::build::compiler::{Build, Job};
use crate::exec::engine::Engine;
use crate::exec::invocation::Ending;
use crate::mere;
use crate::report::terminal;
use crate::support::files::guest_path;
use anyhow::{Context, Result, bail, ensure};

use super::source::Source;
use super::stage::Stage;
use super::{Global, global, output, timings};

#[derive(clap::Args)]
#[command(next_help_heading = "Compiler options", about = None, long_about = None)]
pub struct Compile {
    /// Use stage N of the current sources, their `blessed` seed, or REV:stageN, in place of the built-in compiler
    #[arg(long, value_name = "N")]
    stage: Option<Stage>,
    /// Also look for imports in DIR
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<String>,
    /// How to give errors and warnings on stderr; json is one object a line
    #[arg(long, value_name = "FORM", value_parser = ["text", "json"])]
    error_format: Option<String>,
    /// Which files to warn of; entry silences those that are imported
    #[arg(long, value_name = "SCOPE", value_parser = ["all", "entry", "none"])]
    warnings: Option<String>,
    /// -O0 skips the optional passes
    #[arg(short = 'O', value_name = "LEVEL", value_parser = ["0", "1"])]
    optimisation: Option<String>,
    /// Which tail calls become return_call
    #[arg(long, value_name = "POLICY", value_parser = ["all", "required", "none"])]
    tail_calls: Option<String>,
    /// Neither inline nor specialise functions
    #[arg(long)]
    no_inline: bool,
    /// Collect at every allocation, and poison what is freed
    #[arg(long)]
    gc_stress: bool,
    /// Leave the DWARF and the names of locals out of the module
    #[arg(long)]
    strip: bool,
    /// The size of the collector's root stack
    #[arg(long, value_name = "SIZE")]
    root_stack: Option<crate::support::quantity::Size>,
    /// Check the IR after every pass
    #[arg(long)]
    check_ir: bool,
    /// Print the names of the passes
    #[arg(long)]
    list_passes: bool,
    /// Print the program as PASS leaves it
    #[arg(long, value_name = "PASS")]
    dump: Option<String>,
    /// Leave out an optional pass
    #[arg(long, value_name = "PASS")]
    skip: Vec<String>,
    /// Decline the optimiser's decisions after the first N
    #[arg(long, value_name = "N")]
    max_decisions: Option<u64>,
    /// Give the compiler any other argument
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    flag: Vec<String>,
    /// Show the time of each pass, on stderr
    #[arg(long)]
    timings: bool,
}

/// How a command uses the compiler.
#[derive(Default)]
pub struct Purpose<'a> {
    pub flags: &'a [&'a str],
    /// Whether an unchanged program's module may come from the cache.
    pub cached: bool,
}

impl Compile {
    /// Compiles `source` and passes on what the compiler printed.
    /// `None` means that it failed, and that the user has been told.
    pub fn build(
        &self,
        global: &Global,
        engine: &Arc<Engine>,
        source: &Source,
        purpose: Purpose,
    ) -> Result<Option<Build>> {
        let Some(mut build) = self.invoke(global, engine, source, purpose)? else {
            return Ok(None);
        };
        let timings = self.timings.then(|| timings::take_passes(&mut build.outcome));
        output::emit(&build.outcome.stdout);
        let diagnostics = std::mem::take(&mut build.outcome.stderr);
        if !diagnostics.is_empty() {
            let text = String::from_utf8_lossy(&diagnostics);
            output::remark(text.strip_suffix('\n').unwrap_or(&text));
        }
        if let Some(table) = timings {
            output::remark(terminal::table(&table));
        }
        let only_prints = (self.dump.is_some() || self.list_passes) && build.output.is_none();
        match (&build.outcome.ending, build.module()) {
            (_, Ok(_)) => return Ok(Some(build)),
            (Ending::Exited(0), _) if only_prints => return Ok(Some(build)),
            (Ending::Exited(1), _) => {}
            (Ending::Exited(2), _) => bail!("the compiler does not take these options"),
            (_, Err(failure)) => output::error(format_args!("the compiler {failure}")),
        }
        Ok(None)
    }

    /// `None` if the stage that was asked for is broken.
    fn invoke(
        &self,
        global: &Global,
        engine: &Arc<Engine>,
        source: &Source,
        purpose: Purpose,
    ) -> Result<Option<Build>> {
        let mut flags = self.flags();
        flags.extend(purpose.flags.iter().map(|flag| flag.to_string()));
        let cached = purpose.cached && !self.timings;
        let here = global::current_folder()?;
        for folder in &self.include {
            ensure!(here.join(folder).is_dir(), "-I {folder}: there is no such folder");
        }
        let (file, stored_at) = (&source.name, source.stored_at());
        let as_mere = |compiler| match &stored_at {
            Some(stored_at) => {
                mere::compile_text_in(&here, engine.clone(), &compiler, file, stored_at, &flags)
            }
            None => mere::compile_in(&here, engine.clone(), &compiler, file, &flags, cached),
        };
        let Some(stage) = &self.stage else {
            let missing = "this command was built before the first `fixpoint bless`: add --stage 2";
            return as_mere(mere::blessed().context(missing)?).map(Some);
        };
        let project = global.project_on(engine.clone())?;
        ensure!(
            !stage.is_stage0() || flags.is_empty(),
            "stage0 takes no options, such as {}",
            flags.join(" ")
        );
        let Ok(compiler) = stage.compiler(&project)?.inspect_err(|broken| output::error(broken)) else {
            return Ok(None);
        };
        if mere::is_language_of(&project) {
            return as_mere(compiler).map(Some);
        }
        let job = project.program_job(stored_at.as_ref().unwrap_or(file))?.with_flags(&flags);
        project.compile(&compiler, &Job { cached: cached && stored_at.is_none(), ..job }).map(Some)
    }

    fn flags(&self) -> Vec<String> {
        let switches = [
            ("-O0", self.optimisation.as_deref() == Some("0")),
            ("--no-inline", self.no_inline),
            ("--gc-stress", self.gc_stress),
            ("--strip", self.strip),
            ("--check-ir", self.check_ir),
            ("--list-passes", self.list_passes),
            ("--announce-passes", self.timings && !self.stage.as_ref().is_some_and(Stage::is_stage0)),
        ];
        let values = [
            ("--root-stack", self.root_stack.map(|size| size.0.to_string())),
            ("--error-format", self.error_format.clone()),
            ("--warnings", self.warnings.clone()),
            ("--dump", self.dump.clone()),
            ("--max-decisions", self.max_decisions.map(|most| most.to_string())),
        ];
        let skips = self.skip.iter().map(|pass| ("--skip", Some(pass.clone())));
        let folders = self.include.iter().map(|folder| ("-I", Some(guest_path(folder.as_ref()))));
        let values = values
            .into_iter()
            .chain(skips)
            .chain(folders)
            .filter_map(|(flag, value)| Some([flag.to_owned(), value?]));
        let switches = switches.iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.to_string());
        let policy = self.tail_calls.iter().map(|policy| format!("--tail-calls={policy}"));
        switches.chain(values.flatten()).chain(policy).chain(self.flag.clone()).collect()
    }
}
