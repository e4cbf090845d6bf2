//! The figures of each input in; out, their totals, the budgets held against those, and the largest moves.

use crate::manifest::{Budgets, Figure};
use crate::report::comparison::{Both, Budget, Measured, Move, Ranking, Scope, Total, Unit};

/// How many gains and how many losses a ranking keeps.
const RANKS: usize = 10;

const OF_AN_INPUT: [Figure; 4] =
    [Figure::ProgramSize, Figure::CompileFuel, Figure::CompileMemory, Figure::RunFuel];

/// The whole of two parts of a figure.
pub(super) fn together(figure: Figure, one: u64, other: u64) -> u64 {
    if figure == Figure::CompileMemory { one.max(other) } else { one.saturating_add(other) }
}

pub(super) fn totals(sizes: Both<u64>, compiler: &Measured, programs: &[Measured]) -> Vec<Total> {
    let total = |figure, of, inputs: &[Measured]| {
        let add = |sum: Both<u64>, next| sum.zip(&next).map(|(one, other)| together(figure, **one, **other));
        let values = inputs.iter().filter_map(|input| input.figure(figure)).reduce(add)?;
        Some(Total { figure, of, values })
    };
    let mut totals = vec![Total { figure: Figure::CompilerSize, of: Scope::Compiler, values: sizes }];
    for (of, inputs) in [(Scope::Corpus, programs), (Scope::SelfBuild, std::slice::from_ref(compiler))] {
        totals.extend(OF_AN_INPUT.iter().filter_map(|figure| total(*figure, of, inputs)));
    }
    totals
}

/// A budget for compiling holds for the corpus and for the compiler's own build, each by itself.
pub(super) fn budgets(budgets: &Budgets, totals: &[Total]) -> Vec<Budget> {
    let judge = |(&figure, growth): (&Figure, &crate::manifest::Growth)| {
        let is_of_programs = matches!(figure, Figure::ProgramSize | Figure::RunFuel);
        let applies =
            |total: &&Total| total.figure == figure && (total.of == Scope::Corpus || !is_of_programs);
        let held = Vec::from_iter(totals.iter().filter(applies).cloned());
        let checked = !held.is_empty();
        let passed_by = held.into_iter().filter(|total| !growth.allows(total.values.base, total.values.head));
        Budget { figure, allowed: growth.to_string(), checked, passed_by: passed_by.collect() }
    };
    budgets.iter().map(judge).collect()
}

pub(super) fn by_program<'a>(inputs: impl Iterator<Item = &'a Measured> + Clone) -> Vec<Ranking> {
    let moved = |input: &Measured, figure| {
        Some(Move { name: input.name.clone(), within: None, values: input.figure(figure)? })
    };
    let moves = |figure| inputs.clone().filter_map(move |input| moved(input, figure)).collect();
    OF_AN_INPUT.map(|figure| ranking(figure, Unit::Program, moves(figure))).into()
}

/// The largest of `moves`. Of equal ones, the earlier stays first.
pub(super) fn ranking(figure: Figure, by: Unit, mut moves: Vec<Move>) -> Ranking {
    let weight = |it: &Move| match by {
        Unit::Program => it.values.share().abs(),
        Unit::Function => it.values.growth().abs() as f64,
    };
    moves.sort_by(|one, other| weight(other).total_cmp(&weight(one)));
    let half =
        |sign| moves.iter().filter(|it| it.values.growth().signum() == sign).take(RANKS).cloned().collect();
    Ranking { figure, by, gains: half(-1), losses: half(1) }
}
