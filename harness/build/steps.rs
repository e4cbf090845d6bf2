//! The steps of a build, as the manifest writes them, in; the calls to make, with real names, out.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

pub(crate) use crate::exec::host::runner::ARTIFACTS;
use crate::support::files;
use crate::support::text::fill;

/// What a step's words may hold. The last three stand for lists, and are words of their own.
pub const PLACEHOLDERS: [&str; 7] =
    ["{input}", "{stem}", "{output}", "{scratch}", "{sources}", "{outputs}", "{flags}"];

/// The results of the step before, as a list.
pub(crate) const PREVIOUS: &str = "{previous}";

/// One call of a compiler, or one for each file that `each` matches.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// Ordered globs. The step is made once for each file, which is its `{input}`.
    #[serde(default)]
    pub each: Vec<String>,
    /// The arguments.
    pub args: Vec<String>,
    /// The files whose contents, joined, are its standard input.
    #[serde(default)]
    pub stdin: Vec<String>,
    /// The name of its `{output}` in the scratch folder.
    pub output: Option<String>,
}

impl Step {
    /// A single call with these arguments.
    pub fn with_args(args: &[impl AsRef<str>]) -> Step {
        Step { args: args.iter().map(|arg| arg.as_ref().to_owned()).collect(), ..Step::default() }
    }

    pub(crate) fn mentions(&self, placeholder: &str) -> bool {
        self.args.iter().chain(&self.stdin).any(|word| word.contains(placeholder))
    }

    pub(crate) fn names_its_input(&self) -> bool {
        self.mentions("{input}") || self.mentions("{stem}")
    }
}

/// One call, ready to make.
#[derive(Debug, Serialize)]
pub(crate) struct Call {
    pub(crate) args: Vec<String>,
    /// The files whose contents, joined, are its standard input.
    pub(crate) stdin: Vec<String>,
    /// The name of its result in the scratch folder.
    pub(crate) output: String,
    /// Whether that result comes on standard output.
    pub(crate) prints_output: bool,
    /// Whether the compiler may write that file of its own accord, in place of printing it.
    pub(crate) may_name_output: bool,
}

/// The values of the placeholders for one build.
pub(crate) struct Names<'a> {
    /// The folder in which `each` looks.
    pub(crate) root: &'a Path,
    /// The scratch folder, as the compiler sees it.
    pub(crate) scratch: &'a str,
    /// The folder of the working stage's further files, as it sees it, and their names.
    pub(crate) artifacts: (&'a str, Vec<&'a str>),
    pub(crate) input: &'a str,
    pub(crate) sources: &'a [String],
    pub(crate) flags: &'a [String],
}

impl Names<'_> {
    /// The calls that `steps` stand for. Unless a step places `{flags}`, they follow the first step's arguments.
    pub(crate) fn expand(&self, steps: &[Step]) -> Result<Vec<Call>> {
        let places_flags = steps.iter().any(|step| step.mentions("{flags}"));
        let (mut calls, mut previous) = (Vec::<Call>::new(), 0);
        for (position, step) in steps.iter().enumerate() {
            let earlier: Vec<String> = calls.iter().map(|call| self.path_of(&call.output)).collect();
            for input in self.inputs_of(step)? {
                let unnamed = match position + 1 == steps.len() {
                    true => "module.wasm".to_owned(),
                    false => format!("{}.o", calls.len() + 1),
                };
                let mut call =
                    self.call(step, &input, step.output.as_ref().unwrap_or(&unnamed), &earlier, previous);
                if position == 0 && !places_flags {
                    call.args.extend_from_slice(self.flags);
                }
                calls.push(call);
            }
            previous = earlier.len();
        }
        let mut taken = HashSet::new();
        if let Some(call) = calls.iter().find(|call| !taken.insert(&call.output)) {
            bail!("two calls would both write `{}`: give their steps another `output`", call.output);
        }
        Ok(calls)
    }

    fn inputs_of(&self, step: &Step) -> Result<Vec<String>> {
        if step.each.is_empty() {
            return Ok(vec![self.input.to_owned()]);
        }
        let found = files::select(self.root, step.each.iter().map(String::as_str))?;
        if let Some(&position) = found.unmatched.first() {
            bail!("`{}` in a step's `each` matches no file", step.each[position]);
        }
        ensure!(!found.files.is_empty(), "a step's `each` leaves no file");
        Ok(found.files)
    }

    /// The results of the step before start at `previous` among the `earlier` ones.
    fn call(&self, step: &Step, input: &str, output: &str, earlier: &[String], previous: usize) -> Call {
        let stem = Path::new(input).file_stem().unwrap_or_default().to_string_lossy();
        let output = fill(output, &[("{stem}", &stem)]);
        let path = self.path_of(&output);
        let values = [
            ("{input}", input),
            ("{stem}", &stem),
            ("{output}", &path),
            ("{scratch}", self.scratch),
            (ARTIFACTS, self.artifacts.0),
        ];
        let expand = |word: &String| match word.as_str() {
            "{sources}" => self.sources.to_vec(),
            "{outputs}" => earlier.to_vec(),
            PREVIOUS => earlier[previous..].to_vec(),
            "{flags}" => self.flags.to_vec(),
            word => self.matching_artifacts(word).unwrap_or_else(|| vec![fill(word, &values)]),
        };
        Call {
            args: step.args.iter().flat_map(expand).collect(),
            stdin: step.stdin.iter().flat_map(expand).collect(),
            prints_output: !step.mentions("{output}"),
            may_name_output: step.output.is_some(),
            output,
        }
    }

    /// What a word such as `{artifacts}/*.o` stands for.
    fn matching_artifacts(&self, word: &str) -> Option<Vec<String>> {
        let glob = word.strip_prefix(ARTIFACTS)?.strip_prefix('/').filter(|glob| glob.contains('*'))?;
        let (pattern, (folder, names)) = (glob::Pattern::new(glob).ok()?, &self.artifacts);
        Some(
            names
                .iter()
                .filter(|name| pattern.matches(name))
                .map(|name| format!("{folder}/{name}"))
                .collect(),
        )
    }

    fn path_of(&self, output: &str) -> String {
        format!("{}/{output}", self.scratch)
    }
}
