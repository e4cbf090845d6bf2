//! One column of a check's table: which compiler builds the programs, and with which arguments.

use crate::compiler::Compiler;
use crate::corpus::Case;

/// A stage, perhaps with the name and arguments of a variant.
#[derive(Clone)]
pub(super) struct Builder {
    pub(super) compiler: Compiler,
    pub(super) number: usize,
    variant: Option<(String, Vec<String>)>,
}

impl Builder {
    pub(super) fn plain(compiler: Compiler, number: usize) -> Builder {
        Builder { compiler, number, variant: None }
    }

    /// This stage under each of `variants`.
    pub(super) fn variants<'a>(
        &self,
        variants: impl IntoIterator<Item = (&'a String, &'a Vec<String>)>,
    ) -> Vec<Builder> {
        let vary = |(name, flags): (&String, &Vec<String>)| Builder {
            variant: Some((name.clone(), flags.clone())),
            ..self.clone()
        };
        variants.into_iter().map(vary).collect()
    }

    pub(super) fn label(&self) -> String {
        match &self.variant {
            Some((name, _)) => format!("{} {name}", self.compiler.name),
            None => self.compiler.name.clone(),
        }
    }

    pub(super) fn variant_flags(&self) -> &[String] {
        self.variant.as_ref().map_or(&[], |(_, flags)| flags)
    }

    pub(super) fn skips(&self, case: &Case) -> bool {
        let skips_variant = |(name, _): &(String, _)| {
            case.must_be_refused() || case.directives.skipped_variants.contains(name)
        };
        self.number < case.directives.first_stage
            || !self.compiler.builds_programs()
            || self.variant.as_ref().is_some_and(skips_variant)
    }
}
