//! What to do next, as data; and its words, in which a command works from the user's folder.

use std::path::{Path, PathBuf};

use crate::manifest::Manifest;
use crate::project::Project;
use crate::project::past::Past;
use crate::support::text::{one_line, shell_word};

/// The step that follows a verdict or a failure.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Advice {
    Run(Command),
    /// No tool would tell more: the message says what to mend.
    MendThen(Command),
    RemoveDependence,
    /// A file, from the root.
    MendFile(String),
    /// The globs of this table of the manifest.
    MendPrograms(&'static str),
    /// A hunt has ended, and this is the most that it found.
    LookAt(Clue),
    Nothing,
}

/// What a hunt leaves its user with.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Clue {
    /// With the pass that it leads to.
    IrCheck(Option<String>),
    /// One, or two between which nothing decides.
    Passes(Vec<String>),
    /// The places of the edits that bring the failure.
    EditsAt(Vec<String>),
    /// The compiler's edits since it was blessed are few, and have been listed. With any pass that was named.
    Edits(Option<String>),
    /// With its place.
    Function(String),
    Differences,
    Output,
    /// No compiler makes the program do what is expected of it.
    Expectation,
    ReducedCase,
}

/// How all advice for a failure starts that is not a command.
const NO_FURTHER: &str = "the tools can go no further";

/// A command of the harness. A program is a path from the root.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Command {
    Bootstrap,
    Verify,
    VerifyBuiltIn,
    VerifyOnV8,
    Bless,
    Probe { name: String },
    Diff([Operand; 2]),
    DiffOn { sides: [Operand; 2], program: Option<String> },
    Trace([Operand; 2]),
    Bisect { program: Option<String> },
    Reduce { program: String },
    Fuzz { seed: u64 },
}

/// One side of a `diff`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Operand {
    Stage(usize),
    Blessed,
    Past(Past),
    File(PathBuf),
}

impl Operand {
    /// Stage `number` and its successor.
    pub(crate) fn stages_from(number: usize) -> [Operand; 2] {
        [Operand::Stage(number), Operand::Stage(number + 1)]
    }

    fn word(&self) -> String {
        match self {
            Operand::Stage(number) => format!("stage{number}"),
            Operand::Blessed => "blessed".to_owned(),
            Operand::Past(past) => shell_word(&past.to_string()),
            Operand::File(path) => path_word(path),
        }
    }
}

impl Advice {
    pub(crate) fn words(&self, project: &Project) -> String {
        let what = match self {
            Advice::Run(command) => return command.line(project),
            Advice::Nothing => return "nothing is left to do".to_owned(),
            Advice::MendThen(command) => format!("mend that, then {}", command.line(project)),
            Advice::RemoveDependence => {
                format!("remove that dependence, then {}", Command::Verify.line(project))
            }
            Advice::MendFile(file) => format!("mend {file}"),
            Advice::MendPrograms(table) => format!("mend `programs` under [{table}] in the manifest"),
            Advice::LookAt(Clue::IrCheck(pass)) => {
                let pass = pass.as_ref().map(|name| format!(", in {}", the_pass(name)));
                format!("start from what the IR check says{}", pass.unwrap_or_default())
            }
            Advice::LookAt(Clue::Passes(names)) => {
                format!(
                    "look in {}",
                    Vec::from_iter(names.iter().map(|name| the_pass(name))).join(", and then in ")
                )
            }
            Advice::LookAt(Clue::EditsAt(places)) => {
                format!(
                    "look at the edit{} at {}",
                    if places.len() == 1 { "" } else { "s" },
                    places.join(", ")
                )
            }
            Advice::LookAt(Clue::Edits(pass)) => {
                let pass = pass.as_ref().map(|name| format!(", which first shows in {}", the_pass(name)));
                format!("look at what has changed since the last bless{}", pass.unwrap_or_default())
            }
            Advice::LookAt(Clue::Function(name)) => format!("look at how {name} is compiled"),
            Advice::LookAt(Clue::Output) => "look at how the compiler writes its output".to_owned(),
            Advice::LookAt(Clue::Differences) => "start from the differences above".to_owned(),
            Advice::LookAt(Clue::Expectation) => {
                "check what is expected, and then what the compilers share".to_owned()
            }
            Advice::LookAt(Clue::ReducedCase) => "start from the reduced case".to_owned(),
        };
        format!("{NO_FURTHER}: {what}")
    }
}

impl Command {
    /// The whole command, for a shell.
    pub(crate) fn line(&self, project: &Project) -> String {
        let file = |program: &String| {
            let path = project.root().join(program);
            let relative = project.users_folder().and_then(|here| path.strip_prefix(here).ok());
            let path = relative.unwrap_or(&path);
            let guard = if path.to_string_lossy().starts_with('-') { "./" } else { "" };
            format!("{guard}{}", path_word(path))
        };
        let diff = |[one, other]: &[Operand; 2]| format!("diff {} {}", one.word(), other.word());
        let words = match self {
            Command::Bootstrap if !project.has_own_stage0() => {
                format!("bootstrap --from {}", shell_word(&project.stage0().name))
            }
            Command::Bootstrap => "bootstrap".to_owned(),
            Command::Verify => "verify".to_owned(),
            Command::VerifyBuiltIn => "verify --builtin".to_owned(),
            Command::VerifyOnV8 => "verify --v8".to_owned(),
            Command::Bless => "bless".to_owned(),
            Command::Probe { name } => format!("probe {}", shell_word(name)),
            Command::Diff(sides) => diff(sides),
            Command::DiffOn { sides, program: None } => format!("{} --on", diff(sides)),
            Command::DiffOn { sides, program: Some(program) } => {
                format!("{} --on {}", diff(sides), file(program))
            }
            Command::Trace(sides) => format!("{} --trace", diff(sides)),
            // The files of a project that is no checkout are gone with the command.
            Command::Bisect { program: Some(program) } if project.is_checkout() => {
                format!("bisect {}", file(program))
            }
            Command::Bisect { .. } => "bisect".to_owned(),
            Command::Reduce { program } => format!("reduce {}", file(program)),
            Command::Fuzz { seed } => format!("fuzz --seed {seed} --count 1"),
        };
        match is_found_unaided(project) {
            true => format!("fixpoint {words}"),
            false => format!("fixpoint --manifest {} {words}", path_word(project.manifest_path())),
        }
    }
}

/// Whether a command with no `--manifest` leads to `project`.
fn is_found_unaided(project: &Project) -> bool {
    let nearest = project.users_folder().and_then(|here| dunce::canonicalize(Manifest::find(here)?).ok());
    !project.is_checkout() || nearest.as_deref() == Some(project.manifest_path())
}

fn the_pass(name: &str) -> String {
    format!("the pass `{}`", one_line(name))
}

fn path_word(path: &Path) -> String {
    shell_word(&path.to_string_lossy())
}
