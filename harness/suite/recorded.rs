//! The outcome of recording a program's expectations, or its transcript.

use super::fault::Fault;

/// The statuses with which a shell tells of a command that it could not run, or that a signal ended.
pub(super) const CRASHES: std::ops::RangeInclusive<i32> = 126..=159;

/// What came of recording one program.
pub(crate) enum Recorded {
    /// All was there, and holds.
    Already,
    /// These files were written or removed, by their extensions; and these directives are new.
    Wrote(Vec<&'static str>, Vec<String>),
    /// An expectation that is there does not hold. Only the user can change one that is `in_source`.
    Contradicts {
        fault: Fault,
        in_source: bool,
    },
    /// The builders with these labels disagree.
    Disagree([String; 2]),
    /// Two runs of one build differ.
    Unrepeatable,
    /// The program or its build ended in no orderly way.
    Crashed {
        builder: String,
        fault: Fault,
    },
    NeverBuilt,
    /// What was written of its behaviour, and why its transcript was not.
    Partly(Box<[Recorded; 2]>),
}
