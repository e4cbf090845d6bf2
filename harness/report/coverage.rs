//! What the corpus and the probes reach in the compiler, as data and in words. Its JSON form is this
//! file's structure.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::iter::Sum;

use serde::{Deserialize, Serialize};

use super::gate::Table;
use super::terminal;
use crate::support::text::{count, grouped, indent, one_line, shell_words};

const MOST_FUNCTIONS_SHOWN: usize = 15;
const MOST_FILES_SHOWN: usize = 10;
const MOST_RANGES_SHOWN: usize = 6;
const INSTRUCTIONS_A_LINE: usize = 5;

/// What is said to hold an instruction that is in the next stage.
pub(crate) const COMPILER: &str = "the compiler";

/// Who reached a block, a line or a function.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Visits {
    /// How many corpus programs and batches of probes; for several blocks, the most for any one.
    pub programs: usize,
    pub self_compile: bool,
}

impl Visits {
    pub(crate) fn or(self, other: Visits) -> Visits {
        Visits {
            programs: self.programs.max(other.programs),
            self_compile: self.self_compile || other.self_compile,
        }
    }
}

/// How many of some things were reached.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Reach {
    pub total: usize,
    /// By the corpus and the probes.
    pub reached: usize,
    /// By the compiler compiling itself, and by nothing else.
    pub self_compile_only: usize,
}

impl Reach {
    pub(crate) fn of(all: impl Iterator<Item = Visits>) -> Reach {
        let mut reach = Reach::default();
        all.for_each(|visits| reach.add(visits));
        reach
    }

    pub(crate) fn add(&mut self, visits: Visits) {
        self.total += 1;
        self.reached += usize::from(visits.programs > 0);
        self.self_compile_only += usize::from(visits.programs == 0 && visits.self_compile);
    }

    pub(crate) fn unreached(&self) -> usize {
        self.total - self.reached
    }

    /// Rounded down, so that 100% is all.
    pub(crate) fn percent(&self) -> String {
        let thousandths = (1000 * self.reached).checked_div(self.total).unwrap_or(1000);
        format!("{}.{}%", thousandths / 10, thousandths % 10)
    }
}

impl Sum for Reach {
    fn sum<I: Iterator<Item = Reach>>(all: I) -> Reach {
        all.fold(Reach::default(), |sum, one| Reach {
            total: sum.total + one.total,
            reached: sum.reached + one.reached,
            self_compile_only: sum.self_compile_only + one.self_compile_only,
        })
    }
}

/// A function, with any copies that were made of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Function {
    pub name: String,
    pub index: u32,
    pub file: Option<String>,
    pub line: Option<u32>,
    #[serde(flatten)]
    pub visits: Visits,
    pub blocks: Reach,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct File {
    pub file: String,
    pub blocks: Reach,
    /// Those that have code. If only functions have places, each one's first line stands for all of it.
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Line {
    pub line: u32,
    #[serde(flatten)]
    pub visits: Visits,
    /// Those that start in it.
    pub blocks: Reach,
}

/// A wasm instruction that the compiler emitted, and that no program executed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Unexecuted {
    pub instruction: String,
    /// The programs that hold it, smallest first.
    pub emitted_in: Vec<String>,
}

/// The result of `fixpoint coverage`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Coverage {
    /// The version of this structure.
    pub format: u32,
    pub stage: String,
    /// The manifest's `trace_flags`, with which that stage was built.
    pub built_with: Vec<String>,
    pub programs: usize,
    pub probe_batches: usize,
    /// Those that the stage did not build, or refuse, as expected.
    pub failing: Vec<String>,
    pub function_count: Reach,
    pub block_count: Reach,
    /// Further blocks, which the stage's own branch hints call unlikely.
    pub unlikely_block_count: Reach,
    /// There is none unless the stage has the place of each instruction.
    pub line_count: Option<Reach>,
    /// The names of those that no corpus program or probe reaches.
    pub unreached_functions: Vec<String>,
    /// There is no list if a `runner` runs the programs.
    pub unexecuted_instructions: Option<Vec<Unexecuted>>,
    /// Those that nothing holds, though something holds the same one for the other signedness.
    #[serde(default)]
    pub unemitted_instructions: Vec<String>,
    pub functions: Vec<Function>,
    pub files: Vec<File>,
    #[serde(skip)]
    pub sources: BTreeMap<String, Vec<u8>>,
}

impl Function {
    /// Its name, its place if it has one, and whether the self-compile reaches what no program does.
    pub(super) fn describe(&self) -> String {
        let place = self.file.as_ref().zip(self.line).map(|(file, line)| format!("  {file}:{line}"));
        let is_apart = self.blocks.self_compile_only == self.blocks.unreached();
        let remark = match self.blocks.self_compile_only {
            0 => "",
            _ if is_apart => "  (the self-compile reaches them)",
            _ => "  (the self-compile reaches some)",
        };
        format!("{}{}{remark}", self.name, place.unwrap_or_default())
    }
}

impl File {
    /// The runs of lines with code in which some is not reached, the longest first.
    fn gaps(&self) -> Vec<String> {
        let is_gap = |line: &Line| line.visits.programs == 0 || line.blocks.unreached() > 0;
        let runs = self.lines.chunk_by(|one, other| is_gap(one) == is_gap(other));
        let mut runs = Vec::from_iter(runs.filter(|run| is_gap(&run[0])));
        runs.sort_by_key(|run| Reverse(run.iter().map(|line| line.blocks.unreached()).sum::<usize>()));
        let range = |run: &[Line]| match run {
            [first, .., last] => format!("{}-{}", first.line, last.line),
            _ => run[0].line.to_string(),
        };
        runs.into_iter().map(range).collect()
    }
}

impl Coverage {
    pub(super) fn headline(&self) -> String {
        let flags = match self.built_with.is_empty() {
            true => String::new(),
            false => format!(" (built with {})", shell_words(&self.built_with)),
        };
        let batches = if self.probe_batches == 1 { "batch" } else { "batches" };
        format!(
            "{} and {} {batches} of probes reach {} of the blocks of {}{flags}",
            count(self.programs, "program"),
            self.probe_batches,
            self.block_count.percent(),
            self.stage
        )
    }

    pub(super) fn totals(&self) -> Table {
        let counts = [
            ("functions", Some(self.function_count)),
            ("blocks", Some(self.block_count)),
            ("unlikely blocks", Some(self.unlikely_block_count).filter(|reach| reach.total > 0)),
            ("lines", self.line_count),
        ];
        let row = |(name, reach): (&str, Option<Reach>)| {
            let reach = reach?;
            let never = reach.unreached() - reach.self_compile_only;
            let numbers =
                [reach.total, reach.reached, reach.self_compile_only, never].map(|it| grouped(it as u64));
            Some([name.to_owned()].into_iter().chain(numbers).chain([reach.percent()]).collect())
        };
        Table {
            columns: ["", "in all", "reached", "self-compile only", "never", "share"]
                .map(String::from)
                .into(),
            rows: counts.into_iter().filter_map(row).collect(),
        }
    }

    /// The functions that are `wholly` unreached, or those that are partly so; the most unreached blocks first.
    pub(super) fn wanting(&self, wholly: bool) -> Vec<&Function> {
        let is_wanting = |it: &&Function| match it.visits.programs {
            0 => wholly,
            _ => !wholly && it.blocks.unreached() > 0,
        };
        let mut functions = Vec::from_iter(self.functions.iter().filter(is_wanting));
        functions.sort_by_key(|function| Reverse(function.blocks.unreached()));
        functions
    }

    /// The most unreached blocks first.
    pub(super) fn ranked_files(&self) -> Vec<&File> {
        let mut files = Vec::from_iter(&self.files);
        files.sort_by_key(|file| Reverse(file.blocks.unreached()));
        files
    }

    pub(super) fn notes(&self) -> Vec<String> {
        let failing = self.failing.first().map(|first| match self.failing.len() - 1 {
            0 => format!("{first} does not build as expected: `fixpoint verify` says why"),
            more => format!(
                "{first} and {} do not build as expected: `fixpoint verify` says why",
                count(more, "other")
            ),
        });
        let lines = match (&self.line_count, self.files.is_empty()) {
            (Some(_), _) => None,
            (None, true) => Some("the stage has no line table, so there are no places"),
            (None, false) => Some("the stage has a line only for each function"),
        };
        let instructions =
            "a `runner` runs the programs, so the instructions that they execute were not counted";
        let instructions = self.unexecuted_instructions.is_none().then_some(instructions);
        failing.into_iter().chain(lines.into_iter().chain(instructions).map(str::to_owned)).collect()
    }
}

impl Unexecuted {
    pub(super) fn holders(&self) -> String {
        match self.emitted_in.len() - 1 {
            0 => format!("in {}", self.emitted_in[0]),
            more => format!("in {}, and {}", self.emitted_in[0], count(more, "other")),
        }
    }
}

/// A heading and at most `most` lines; nothing if there are none.
fn list(out: &mut fmt::Formatter, heading: &str, most: usize, lines: Vec<String>) -> fmt::Result {
    if lines.is_empty() {
        return Ok(());
    }
    writeln!(out, "{heading}")?;
    lines.iter().take(most).try_for_each(|line| writeln!(out, "{}", indent(&one_line(line), 2)))?;
    match lines.len().saturating_sub(most) {
        0 => Ok(()),
        more => writeln!(out, "  ... and {more} more, which `--html FILE` and `--json FILE` list"),
    }
}

/// Many names, several to a line.
fn in_columns<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    let cells = Vec::from_iter(names.map(|name| format!("{name:<19} ")));
    cells.chunks(INSTRUCTIONS_A_LINE).map(<[String]>::concat).collect()
}

impl Coverage {
    fn list_instructions(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (apart, held): (Vec<_>, Vec<_>) =
            self.unexecuted_instructions.iter().flatten().partition(|it| it.emitted_in == [COMPILER]);
        let lists = [
            (
                "instructions that are emitted, and that no program executes:",
                held.iter().map(|it| format!("{:<20}  {}", it.instruction, it.holders())).collect(),
            ),
            (
                "instructions that the compiler holds, and no program:",
                in_columns(apart.iter().map(|it| &it.instruction)),
            ),
            (
                "instructions that are never emitted, though their signed or unsigned twin is:",
                in_columns(self.unemitted_instructions.iter()),
            ),
        ];
        lists.into_iter().try_for_each(|(heading, lines)| list(out, heading, usize::MAX, lines))
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{}\n{}", one_line(&self.headline()), terminal::table(&self.totals()))?;
        let functions = |wholly| {
            let line =
                |function: &Function| format!("{:>5}  {}", function.blocks.unreached(), function.describe());
            self.wanting(wholly).into_iter().map(line).collect()
        };
        list(
            out,
            "functions that no program reaches, with their blocks:",
            MOST_FUNCTIONS_SHOWN,
            functions(true),
        )?;
        list(out, "functions with the most unreached blocks:", MOST_FILES_SHOWN, functions(false))?;
        let file = |file: &File| {
            let gaps = file.gaps();
            let more = if gaps.len() > MOST_RANGES_SHOWN { ", ..." } else { "" };
            let gaps = gaps[..gaps.len().min(MOST_RANGES_SHOWN)].join(", ");
            format!("{:>5}  {}: {gaps}{more}", file.blocks.unreached(), file.file)
        };
        let files = self.ranked_files().into_iter().filter(|file| file.blocks.unreached() > 0).map(file);
        list(
            out,
            "files with the most unreached blocks, and their lines:",
            MOST_FILES_SHOWN,
            files.collect(),
        )?;
        self.list_instructions(out)?;
        self.notes().iter().try_for_each(|note| writeln!(out, "note: {}", one_line(note)))
    }
}
