//! Which compiler builds a program, and with which arguments.

use anyhow::Result;

use super::case::Case;
use crate::build::compiler::Compiler;
use crate::manifest::Suite;
use crate::project::Project;
use crate::project::chain::Stage;
use crate::support::text;

/// A stage, perhaps with further arguments.
#[derive(Clone)]
pub(crate) struct Builder {
    pub compiler: Compiler,
    /// 0 for stage0, which takes no flags.
    pub number: usize,
    pub flags: Vec<String>,
    /// The variant that the flags are, if they are one.
    variant: Option<String>,
}

impl Builder {
    pub(crate) fn plain(compiler: Compiler, number: usize) -> Builder {
        Builder { compiler, number, flags: Vec::new(), variant: None }
    }

    pub(crate) fn stage0(project: &Project) -> Builder {
        Builder::plain(project.stage0().clone(), 0)
    }

    pub(crate) fn of(stage: &Stage) -> Builder {
        Builder::plain(stage.compiler(), stage.number)
    }

    /// Stage `number`; `None` if it cannot be built.
    pub(crate) fn stage(project: &Project, number: usize) -> Result<Option<Builder>> {
        Ok(project.stage(number)?.ok().map(|compiler| Builder::plain(compiler, number)))
    }

    pub(crate) fn blessed(project: &Project) -> Result<Option<Builder>> {
        let compiler = if project.config().lock_folder.is_some() { project.blessed()? } else { None };
        Ok(compiler.map(|compiler| Builder::plain(compiler, project.settle_by())))
    }

    pub(crate) fn with_flags(&self, flags: &[String]) -> Builder {
        Builder { flags: [&self.flags, flags].concat(), ..self.clone() }
    }

    /// Another compiler in this one's place.
    pub(crate) fn with_compiler(&self, compiler: Compiler) -> Builder {
        Builder { compiler, ..self.clone() }
    }

    /// This stage under each variant of `suite`.
    pub(crate) fn variants(&self, suite: &Suite) -> Vec<Builder> {
        let vary = |(name, flags): (&String, &Vec<String>)| Builder {
            variant: Some(name.clone()),
            ..self.with_flags(flags)
        };
        suite.variants.iter().map(vary).collect()
    }

    /// The stage's name, and the variant's: `stage2 stress`.
    pub(crate) fn label(&self) -> String {
        match &self.variant {
            Some(name) => format!("{} {name}", self.compiler.name),
            None => self.compiler.name.clone(),
        }
    }

    /// The stage's name, and every flag: `stage1 --skip unroll`.
    pub(crate) fn command_line(&self) -> String {
        format!("{} {}", self.compiler.name, text::shell_words(&self.flags)).trim_end().to_owned()
    }

    /// Whether `case` is not for this builder.
    pub(crate) fn skips(&self, case: &Case) -> bool {
        self.number < case.directives.first_stage
            || !self.compiler.builds_programs()
            || self.is_idle_variant(case)
    }

    /// Whether this is a variant that `case` leaves out, or for which it has no code to vary.
    pub(crate) fn is_idle_variant(&self, case: &Case) -> bool {
        let is_idle = |name| case.must_be_refused() || case.directives.skipped_variants.contains(name);
        self.variant.as_ref().is_some_and(is_idle)
    }
}
