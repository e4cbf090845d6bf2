//! What a compiler's output must not depend on, and the single changes by which each such thing is varied.

use std::fmt;

use serde::Serialize;

use super::invocation::Factor;
use Circumstance::*;

/// Something that differs between two builds of one source. It is finer than a [`Factor`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) enum Circumstance {
    Clock,
    Randomness,
    Environment,
    Locale,
    TimeZone,
    Folder,
    TemporaryFolder,
    CompilerPath,
    DirectoryOrder,
    FileTimes,
    Inodes,
    Umask,
    Cores,
}

/// Each one, with its name in a manifest and in a sentence.
const NAMES: [(Circumstance, &str, &str); 13] = [
    (Clock, "clock", "the clock"),
    (Randomness, "randomness", "randomness"),
    (Environment, "environment", "the environment"),
    (Locale, "locale", "the locale"),
    (TimeZone, "time_zone", "the time zone"),
    (Folder, "folder", "the working folder"),
    (TemporaryFolder, "temporary_folder", "the temporary folder"),
    (CompilerPath, "compiler_path", "the compiler's own path"),
    (DirectoryOrder, "directory_order", "directory order"),
    (FileTimes, "file_times", "file times"),
    (Inodes, "inodes", "inode numbers"),
    (Umask, "umask", "the umask"),
    (Cores, "cores", "the number of cores"),
];

impl Circumstance {
    pub(crate) fn all() -> impl Iterator<Item = Circumstance> {
        NAMES.iter().map(|names| names.0)
    }

    /// What `[determinism] allow` calls it.
    pub(crate) fn key(self) -> &'static str {
        NAMES[self as usize].1
    }
}

impl fmt::Display for Circumstance {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(NAMES[*self as usize].2)
    }
}

/// One thing that a rebuild alters, and the least that a difference is traced to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Change {
    pub circumstance: Circumstance,
    /// The variable that it sets, if that is all that it does.
    pub variable: Option<Variable>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Variable {
    pub name: &'static str,
    pub value: &'static str,
}

/// Where a guest is told that its working folder and its temporary files are. Both can be opened.
pub(crate) const OTHER_FOLDER: &str = "/elsewhere/checkout";
pub(crate) const OTHER_TEMPORARY_FOLDER: &str = "/elsewhere/tmp";

impl Change {
    /// A variable that no compiler knows: whatever sees it sees the whole environment.
    pub(crate) const ANY_VARIABLE: Change = Change::setting(Environment, "FIXPOINT_VARIED", "1");

    const VARIABLES: [Change; 14] = [
        Change::ANY_VARIABLE,
        Change::setting(Environment, "USER", "someone-else"),
        Change::setting(Environment, "LOGNAME", "someone-else"),
        Change::setting(Environment, "HOSTNAME", "another-host"),
        Change::setting(Environment, "HOME", "/home/someone-else"),
        Change::setting(Environment, "PATH", "/opt/elsewhere/bin"),
        Change::setting(Environment, "SOURCE_DATE_EPOCH", "1234567891"),
        Change::setting(Locale, "LANG", "tr_TR.UTF-8"),
        Change::setting(Locale, "LC_ALL", "tr_TR.UTF-8"),
        Change::setting(Locale, "LANGUAGE", "tr"),
        Change::setting(TimeZone, "TZ", "Pacific/Kiritimati"),
        Change::setting(TemporaryFolder, "TMPDIR", OTHER_TEMPORARY_FOLDER),
        Change::setting(TemporaryFolder, "TMP", OTHER_TEMPORARY_FOLDER),
        Change::setting(TemporaryFolder, "TEMP", OTHER_TEMPORARY_FOLDER),
    ];

    pub(crate) const fn of(circumstance: Circumstance) -> Change {
        Change { circumstance, variable: None }
    }

    const fn setting(circumstance: Circumstance, name: &'static str, value: &'static str) -> Change {
        Change { circumstance, variable: Some(Variable { name, value }) }
    }

    /// All that is varied under the engine. WASI has no umask and no cores, and no folder but `PWD`.
    pub(crate) fn for_engine() -> Vec<Change> {
        let served = [Clock, Randomness, TemporaryFolder, CompilerPath, DirectoryOrder, FileTimes, Inodes];
        let folder = Change::setting(Folder, "PWD", OTHER_FOLDER);
        served.map(Change::of).into_iter().chain([folder]).chain(Change::VARIABLES).collect()
    }

    /// All that is varied for a host process, on a machine that allows it all.
    pub(crate) fn for_process() -> Vec<Change> {
        let made = [Folder, DirectoryOrder, FileTimes, Umask, Cores];
        made.map(Change::of).into_iter().chain(Change::VARIABLES).collect()
    }

    /// Whether it needs a host process to work in a copy of the checkout.
    pub(crate) fn needs_replica(&self) -> bool {
        self.variable.is_none() && matches!(self.circumstance, Folder | DirectoryOrder | FileTimes)
    }

    /// Whether a manifest that sets the variable `name` has settled what this would change. Several
    /// variables choose the locale, or the temporary folder, and to set one is to override another.
    pub(crate) fn is_settled_by(&self, name: &str) -> bool {
        let chooses_the_same = match self.circumstance {
            Locale => name == "LANG" || name.starts_with("LC_"),
            TemporaryFolder => ["TMPDIR", "TMP", "TEMP"].contains(&name),
            _ => false,
        };
        self.variable.is_some_and(|variable| variable.name == name || chooses_the_same)
    }

    /// The narrowest word of `[determinism] allow` that accepts it.
    pub(crate) fn key(&self) -> &'static str {
        match self.variable {
            Some(variable) if self.circumstance == Environment && *self != Change::ANY_VARIABLE => {
                variable.name
            }
            _ => self.circumstance.key(),
        }
    }

    /// Whether `word`, of `[determinism] allow`, accepts it.
    pub(crate) fn is_called(&self, word: &str) -> bool {
        let names_it = |variable: Variable| word == variable.name || word == Environment.key();
        word == self.circumstance.key() || self.variable.is_some_and(names_it)
    }
}

impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.variable.filter(|_| *self != Change::ANY_VARIABLE) {
            Some(variable) if self.circumstance == Environment => {
                write!(out, "the environment variable {}", variable.name)
            }
            Some(variable) => write!(out, "{} ({})", self.circumstance, variable.name),
            None => self.circumstance.fmt(out),
        }
    }
}

/// The changes that one run is made under.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Variation {
    pub changes: Vec<Change>,
    pub stream: Stream,
}

/// What the random source gives when it is varied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(crate) enum Stream {
    /// It has nothing to do with the usual one, so no way of mixing its bits cancels the change.
    #[default]
    Independent,
    /// Every bit is the opposite of the usual one, so that any one bit shows a dependence.
    Complement,
    AnotherIndependent,
}

impl Variation {
    /// These changes, and those that `factors` stand for.
    pub(crate) fn with(&self, factors: &[Factor]) -> Variation {
        let is_part = |change: &Change| {
            factors.iter().any(|factor| match factor {
                Factor::Clock => matches!(change.circumstance, Clock | FileTimes),
                Factor::Randomness => change.circumstance == Randomness,
                Factor::Environment => matches!(change.circumstance, Environment | Locale | TimeZone),
                Factor::DirectoryOrder => change.circumstance == DirectoryOrder,
            })
        };
        let added = Change::for_engine().into_iter().filter(is_part);
        let added: Vec<Change> = added.filter(|change| !self.changes.contains(change)).collect();
        Variation { changes: [&self.changes[..], &added].concat(), stream: self.stream }
    }

    /// Whether `circumstance` is varied by some other means than a variable.
    pub(crate) fn changes(&self, circumstance: Circumstance) -> bool {
        self.changes.contains(&Change::of(circumstance))
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = Variable> {
        self.changes.iter().filter_map(|change| change.variable)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_circumstance_has_its_own_names_and_is_varied_somewhere() {
        let changes = [Change::for_engine(), Change::for_process()].concat();
        for (position, circumstance) in Circumstance::all().enumerate() {
            assert_eq!(circumstance as usize, position);
            assert!(changes.iter().any(|change| change.circumstance == circumstance));
        }
    }
}
