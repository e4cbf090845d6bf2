//! Every input's measurement in; out, what a reviewer wants of them: rankings, examples and caveats.

use std::collections::BTreeSet;

use anyhow::Result;

use super::functions::{self, Changed};
use super::measure::Measurement;
use super::side::Side;
use super::{Progress, instructions, totals};
use crate::diff;
use crate::exec::artifact::Artifact;
use crate::manifest::Figure;
use crate::project::past::Past;
use crate::report::advice::{Command, Operand};
use crate::report::comparison::remarks::Note;
use crate::report::comparison::{Both, Measured, Ranking, Rewrite, Unit};
use crate::support::{parallel, text};

/// So many of the largest gains in run fuel, and so many losses, are run again to count their functions.
const PROFILED: usize = 3;

/// How many inputs have their code shown.
const SHOWN: usize = 6;

/// All the inputs, the compiler first, each with its record.
pub(super) struct Summary<'a> {
    pub sides: Both<&'a Side>,
    pub measured: &'a [Measurement<'a>],
    pub records: &'a [Measured],
    pub progress: &'a dyn Progress,
}

impl Summary<'_> {
    fn jobs(&self) -> usize {
        self.sides.head.project.engine().jobs()
    }

    /// The inputs in which `figure` moved, from the largest gain to the largest loss.
    fn movers(&self, figure: Figure) -> Vec<(i128, &Measurement<'_>)> {
        let growths = self.records.iter().map(|record| record.figure(figure).map_or(0, Both::growth));
        let mut movers = Vec::from_iter(growths.zip(self.measured).filter(|(growth, _)| *growth != 0));
        movers.sort_by_key(|(growth, _)| *growth);
        movers
    }

    pub(super) fn rankings(&self, notes: &mut Vec<String>) -> Result<Vec<Ranking>> {
        let changed = self.measured.iter().filter_map(|it| Some((it, it.changed_modules()?))).collect();
        let changed = without_the_compiler(changed, |(measured, _)| measured).into_iter();
        let sizes = changed.map(|(measured, modules)| within(measured, functions::sizes(modules)));
        let own_sizes = functions::sizes(self.sides.map(|side| &side.module));
        let mut rankings = totals::by_program(self.records.iter());
        rankings.extend([
            functions::ranked(Figure::ProgramSize, &Vec::from_iter(sizes)),
            functions::ranked(Figure::CompilerSize, &[(None, own_sizes)]),
        ]);

        let compiled = self.movers(Figure::CompileFuel).into_iter().max_by_key(|(growth, _)| growth.abs());
        let ran = without_the_compiler(self.movers(Figure::RunFuel), |(_, measured)| measured);
        let gains = ran.iter().filter(|(growth, _)| *growth < 0).take(PROFILED);
        let losses = ran.iter().rev().filter(|(growth, _)| *growth > 0).take(PROFILED);
        let profiled = Vec::from_iter(gains.chain(losses).map(|(_, measured)| *measured));
        if compiled.is_some() || !profiled.is_empty() {
            self.progress.milestone("counting fuel by function");
        }
        if let Some((_, measured)) = compiled {
            let changed = functions::compile_fuel(measured)?.unwrap_or_default();
            rankings.push(functions::ranked(Figure::CompileFuel, &[within(measured, changed)]));
        }
        let counted = parallel::map(self.jobs(), &profiled, |measured| {
            Ok(functions::run_fuel(measured)?.map(|changed| within(measured, changed)))
        });
        let counted = counted.into_iter().filter_map(Result::transpose).collect::<Result<Vec<_>>>()?;
        notes.extend((counted.len() < ran.len()).then(|| Note::Profiled(counted.len()).to_string()));
        rankings.push(functions::ranked(Figure::RunFuel, &counted));

        rankings.retain(|ranking| ranking.gains.len() + ranking.losses.len() > 0);
        let place =
            |figure| [Figure::RunFuel, Figure::ProgramSize].iter().rposition(|first| *first == figure);
        rankings
            .sort_by_key(|it| (place(it.figure).unwrap_or(usize::MAX), it.figure, it.by == Unit::Function));
        Ok(rankings)
    }

    /// A program makes a plainer example than the compiler does, so that comes last.
    pub(super) fn instructions(&self) -> Vec<Rewrite> {
        self.progress.activity("comparing the instructions");
        let mut found = parallel::map(self.jobs(), self.measured, |measured| {
            measured.changed_modules().map(|modules| instructions::rewrites(&measured.input.name, modules))
        });
        found.rotate_left(1);
        instructions::commonest(found.into_iter().flatten())
    }

    /// The code of the inputs whose behaviour changed, and then of those whose size or fuel moved most.
    pub(super) fn code(&self) -> Vec<(String, diff::Report)> {
        let weight = |record: &Measured| match record.behaviour {
            Some(_) => f64::INFINITY,
            None => {
                let figures = [Figure::ProgramSize, Figure::RunFuel].map(|figure| record.figure(figure));
                figures.into_iter().flatten().map(|values| values.share().abs()).sum()
            }
        };
        let mut inputs = Vec::from_iter(self.records.iter().zip(self.measured));
        inputs.sort_by(|one, other| weight(other.0).total_cmp(&weight(one.0)));
        let changed = inputs.into_iter().filter_map(|(record, it)| Some((record, it.changed_modules()?)));
        let shown = changed.take(SHOWN);
        shown
            .filter_map(|(record, modules)| Some((record.name.clone(), instructions::sample(modules)?)))
            .collect()
    }

    /// What has changed, and is the head's on both sides: a source of the compiler that programs read
    /// too, a file that is declared for every isolated build, or an adapter.
    pub(super) fn shared_sources(&self) -> Result<Vec<String>> {
        let isolation = &self.sides.head.project.config().compiler.habits.isolation;
        let mut read = BTreeSet::from_iter(isolation.iter().flat_map(|it| &it.files));
        for measured in &self.measured[1..] {
            read.extend(self.sides.head.project.listed_reads(&measured.built.head.build)?);
        }
        let differs = |name: &&String| {
            let contents = self.sides.map(|side| text::read_bytes(&side.project.root().join(name)).ok());
            contents.base != contents.head
        };
        let adapters = self.sides.map(|side| {
            let config = side.project.config();
            let of_corpus = config.corpus.as_ref().and_then(|corpus| corpus.launch.adapter.as_ref());
            [config.compiler.habits.launch.adapter.as_ref(), of_corpus].map(|it| it.map(Artifact::digest))
        });
        let adapter = (adapters.base != adapters.head).then(|| "adapter".to_owned());
        Ok(read.into_iter().filter(differs).cloned().chain(adapter).collect())
    }

    /// The command that shows how the sides part on one program. Its file must be the working tree's.
    pub(super) fn next(&self) -> Option<String> {
        let Both { base, head } = self.sides;
        let programs = self.records[1..].iter();
        let first = programs.filter(|it| it.has_changed()).min_by_key(|it| it.behaviour.is_none())?;
        let old = match base.project.revision() {
            Some(revision) => Operand::Past(Past::stage(revision.commit.short(), base.builder.number)),
            None => Operand::Blessed,
        };
        let command = Command::DiffOn {
            sides: [old, Operand::Stage(head.builder.number)],
            program: Some(first.name.clone()),
        };
        (head.is_working_tree() && !base.is_from_seed && !head.is_from_seed)
            .then(|| command.line(&head.project))
    }
}

fn within<'a>(measured: &'a Measurement, changed: Changed) -> (Option<&'a str>, Changed) {
    (Some(&measured.input.name), changed)
}

/// The compiler's functions would drown those of the programs, so it stays only if it is alone.
fn without_the_compiler<'a, T>(mut inputs: Vec<T>, measured: impl Fn(&T) -> &Measurement<'a>) -> Vec<T> {
    if inputs.len() > 1 {
        inputs.retain(|input| measured(input).input.program.is_some());
    }
    inputs
}
