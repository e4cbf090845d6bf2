//! Inputs that a host process builds or runs in; out, the CPU time of that, with its spread.
//!
//! The two sides take turns, and nothing else runs meanwhile, so that the time of this
//! process's children is the time of the work.

use anyhow::Result;

use super::Progress;
use super::input::Running;
use super::measure::Measurement;
use super::side::Side;
use crate::build::compiler::Job;
use crate::exec::invocation::Ending;
use crate::manifest::Figure;
use crate::project::Project;
use crate::report::comparison::{Both, Spread, Timing};
use crate::support::platform;
use crate::support::quantity::median;

type Work<'a> = Box<dyn Fn() -> Result<()> + 'a>;

/// The times of each piece of work that differs between the sides and has no fuel, and of all of them.
pub(super) fn timings(
    measured: &[Measurement],
    rounds: usize,
    progress: &dyn Progress,
) -> Result<Vec<Timing>> {
    let mut timings = Vec::new();
    for figure in [Figure::CompileFuel, Figure::RunFuel] {
        let work = if figure == Figure::CompileFuel { compiling } else { running };
        let pieces = Vec::from_iter(measured.iter().filter_map(|it| Some((&it.input.name, work(it)?))));
        if pieces.is_empty() || children_seconds().is_none() {
            continue;
        }
        let mut samples = vec![Both::<Vec<f64>>::default(); pieces.len()];
        for round in 1..=rounds {
            progress.milestone(&format!("no {}, so timing round {round} of {rounds}", figure.words()));
            for ((name, work), samples) in pieces.iter().zip(&mut samples) {
                progress.activity(name);
                // Whichever goes second finds the files warm.
                let mut turns = [(&work.base, &mut samples.base), (&work.head, &mut samples.head)];
                turns.rotate_left(round % 2);
                turns.into_iter().try_for_each(|(work, samples)| seconds(work).map(|it| samples.push(it)))?;
            }
        }
        let sums = |side: fn(&Both<Vec<f64>>) -> &Vec<f64>| {
            (0..rounds).map(|round| samples.iter().map(|piece| side(piece)[round]).sum()).collect()
        };
        timings.push(timing(figure, None, &Both { base: sums(|it| &it.base), head: sums(|it| &it.head) }));
        let parts = pieces.iter().zip(&samples);
        timings.extend(parts.map(|((name, _), samples)| timing(figure, Some(name.to_string()), samples)));
    }
    Ok(timings)
}

fn compiling<'a>(measured: &'a Measurement) -> Option<Both<Work<'a>>> {
    let input = &measured.input;
    measured.built.map(|built| built.build.product().filter(|_| built.usage.is_none())).whole()?;
    let work = |side: &'a Side, caller: &'a Project, job: &Job| -> Work<'a> {
        let job = Job { cached: false, ..job.clone() };
        Box::new(move || caller.compile(&side.builder.compiler, &job).map(drop))
    };
    (!input.is_same_work()).then(|| Both {
        base: work(input.sides.base, input.callers.base, &input.jobs.base),
        head: work(input.sides.head, input.callers.head, &input.jobs.head),
    })
}

fn running<'a>(measured: &'a Measurement) -> Option<Both<Work<'a>>> {
    let runs = measured.runs.map(Option::as_ref).whole()?;
    let is_timed = runs.map(|run| run.usage.is_none() && matches!(run.outcome.ending, Ending::Exited(_)));
    let modules = measured.changed_modules().filter(|_| is_timed.base && is_timed.head)?;
    Some(modules.map(|&module| -> Work {
        Box::new(move || measured.input.run(module, Running::default()).map(drop))
    }))
}

fn seconds(work: &Work) -> Result<f64> {
    let before = children_seconds();
    work()?;
    Ok(children_seconds().zip(before).map_or(0.0, |(after, before)| after - before))
}

/// The CPU time of all the processes that this one has waited for.
fn children_seconds() -> Option<f64> {
    platform::cost_of_children().map(|cost| cost.processor_seconds)
}

fn timing(figure: Figure, name: Option<String>, samples: &Both<Vec<f64>>) -> Timing {
    let seconds = samples.map(|samples| {
        let mut sorted = samples.clone();
        sorted.sort_by(f64::total_cmp);
        Spread { least: sorted[0], most: sorted[sorted.len() - 1], median: median(sorted) }
    });
    let within_spread = seconds.base.least <= seconds.head.most && seconds.head.least <= seconds.base.most;
    Timing { figure, name, seconds, within_spread }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_counts_only_when_the_ranges_are_apart() {
        let judged = |head: [f64; 3]| {
            timing(Figure::RunFuel, None, &Both { base: vec![3., 1., 2.], head: head.into() })
        };
        assert!(judged([9., 2.5, 8.]).within_spread);
        assert!(!judged([9., 3.5, 8.]).within_spread && !judged([0.1, 0.9, 0.5]).within_spread);
        assert_eq!(judged([9., 2.5, 8.]).seconds.head.median, 8.);
    }
}
