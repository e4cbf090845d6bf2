//! Two builds of one program, and a way to run them, in; out, the first place
//! where their sequences of calls part.
//!
//! No run keeps its whole trace. The first pair of runs finds the first block of
//! calls whose hashes differ, the second stops after that block to read its
//! calls, and the third stops at the very call to get a backtrace.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use glob::Pattern;

use super::instrument::{BLOCK, Call, Instrumented, MOST_CALLS, Record, instrument};
use crate::exec::artifact::{Artifact, Kind};
use crate::exec::invocation::{Ending, Outcome};
use crate::report::endings::Room;
use crate::report::trace::{NamedCall, Next, PlacedTrace, Suspect, Trace};
use crate::support::parallel;
use crate::support::text::grouped;
use crate::wasm::names::{FunctionName, function_names, source_name};

/// How many of the calls before the parting are shown.
const RECENT_CALLS: u64 = 6;

/// Runs a module with these bytes in its exchange memory.
pub type Run<'a> = &'a (dyn Fn(&Artifact, Vec<u8>) -> Result<Outcome> + Sync);

/// Traces two labelled modules. Functions are left out if only one module has their
/// source name, if that holds `<`, or if it or their file matches one of `untraced`.
pub fn trace(modules: [(&str, &Artifact); 2], untraced: &[Pattern], run: Run) -> Result<Trace> {
    Ok(placed_trace(modules, untraced, run)?.trace)
}

/// [`trace`], with the places in the source at which the two part.
pub(super) fn placed_trace(
    modules: [(&str, &Artifact); 2],
    untraced: &[Pattern],
    run: Run,
) -> Result<PlacedTrace> {
    let lines = modules.map(|(_, module)| module.lines());
    let mut names = modules.map(|(_, module)| function_names(module.bytes()));
    for (names, lines) in names.iter_mut().zip(&lines) {
        names.iter_mut().for_each(|function| function.place = lines.of_function(function.index));
    }
    ensure!(
        modules.iter().all(|(_, module)| module.kind() == Kind::Wasm),
        "a trace needs wasm, and these are not wasm"
    );
    let functions = Functions::shared(&names, untraced);
    ensure!(
        !functions.0.is_empty(),
        "{} and {} have no function name in common, and a trace needs both to have a name section",
        modules[0].0,
        modules[1].0
    );
    let side = |side: usize| -> Result<Side> {
        let (label, module) = modules[side];
        let traced = instrument(module.bytes(), &functions.numbers(&names[side]));
        let instrumented = traced.with_context(|| format!("cannot trace {label}"))?;
        Ok(Side {
            label,
            original: module,
            module: module.altered(&instrumented.module[..]),
            instrumented,
            run,
        })
    };
    Tracer { sides: [side(0)?, side(1)?], functions }.compare()
}

/// The traced functions and their places. A function's number is its position, from 1.
struct Functions<'a>(Vec<(&'a str, Option<String>)>);

impl<'a> Functions<'a> {
    fn shared([old, new]: &[Vec<FunctionName<'a>>; 2], untraced: &[Pattern]) -> Self {
        let is_untraced = |function: &&FunctionName| {
            let texts = [Some(function.source_name), function.place.map(|place| place.file)];
            function.source_name.contains('<')
                || texts.iter().flatten().any(|text| untraced.iter().any(|it| it.matches(text)))
        };
        let source_name = |function: &FunctionName<'a>| function.source_name;
        let left_out: HashSet<_> = old.iter().chain(new).filter(is_untraced).map(source_name).collect();
        let [in_old, in_new] = [old, new].map(|side| side.iter().map(source_name).collect::<HashSet<_>>());
        let mut places = BTreeMap::new();
        for function in new.iter().chain(old) {
            let name = function.source_name;
            if in_old.contains(name) && in_new.contains(name) && !left_out.contains(name) {
                let place: &mut Option<String> = places.entry(name).or_default();
                *place = place.take().or(function.place.map(|place| place.to_string()));
            }
        }
        Self(places.into_iter().collect())
    }

    fn number(&self, name: &str) -> Option<u32> {
        let position = self.0.binary_search_by_key(&name, |(name, _)| name).ok()?;
        Some(position as u32 + 1)
    }

    fn numbers(&self, module: &[FunctionName]) -> HashMap<u32, u32> {
        let numbered = module.iter().map(|it| Some((it.index, self.number(it.source_name)?)));
        numbered.flatten().collect()
    }

    fn suspect(&self, number: u32) -> Option<Suspect> {
        let (name, place) = self.0.get(number.checked_sub(1)? as usize)?;
        Some(Suspect { name: (*name).to_owned(), place: place.clone() })
    }

    fn name_call(&self, call: Call) -> NamedCall {
        let name = |number| self.suspect(number).map(|function| function.name);
        NamedCall { caller: name(call.caller), callee: name(call.callee).unwrap_or_default() }
    }
}

/// One of the two modules, instrumented.
struct Side<'a> {
    label: &'a str,
    original: &'a Artifact,
    module: Artifact,
    instrumented: Instrumented,
    run: Run<'a>,
}

struct Stopped {
    record: Record,
    outcome: Outcome,
}

impl Side<'_> {
    fn run_until(&self, stop_at: u64) -> Result<Stopped> {
        let mut outcome = (self.run)(&self.module, Record::request(stop_at))?;
        let record = outcome.exchange.take().with_context(|| {
            let host =
                if outcome.ending.is_success() { ", which only the built-in engine can take" } else { "" };
            format!("{} left no trace{host}: it {}", self.label, outcome.ending)
        })?;
        Ok(Stopped { record: Record(record), outcome })
    }

    /// Makes the backtrace of `outcome` the original's. The recorder is no part of the program, and if
    /// `was_stopped` at a call, the callee has not begun.
    fn restore_backtrace(&self, outcome: &mut Outcome, was_stopped: bool) {
        let stack = outcome.stack_mut();
        let in_recorder = stack
            .positions
            .first()
            .copied()
            .flatten()
            .is_some_and(|it| it.function == self.instrumented.recorder);
        let foreign = stack.positions.len().min(usize::from(in_recorder) + usize::from(was_stopped));
        stack.module = Some(self.original.clone());
        stack.positions.drain(..foreign);
        for position in stack.positions.iter_mut().flatten() {
            position.offset = position.offset.and_then(|offset| self.instrumented.original_offset(offset));
        }
        outcome.backtrace.drain(..foreign.min(outcome.backtrace.len()));
    }
}

struct Tracer<'a> {
    sides: [Side<'a>; 2],
    functions: Functions<'a>,
}

impl Tracer<'_> {
    fn compare(&self) -> Result<PlacedTrace> {
        // The second need go no further than one call past the first, though it might never end.
        let old = self.sides[0].run_until(MOST_CALLS)?;
        let count = old.record.count();
        ensure!(count < MOST_CALLS, "the run makes more than {} calls", grouped(MOST_CALLS));
        let new = self.sides[1].run_until(count + 1)?;
        match (0..=count / BLOCK).find(|&block| old.record.hash(block) != new.record.hash(block)) {
            Some(block) => self.parting_in(block),
            None if old.outcome.ending != new.outcome.ending => Ok(self.parting_at(count, [old, new])),
            None => {
                let trace = Trace {
                    functions: self.functions.0.len(),
                    common_calls: count,
                    recent_calls: Vec::new(),
                    next: None,
                    suspects: Vec::new(),
                };
                let mut outcome = new.outcome;
                self.sides[1].restore_backtrace(&mut outcome, false);
                let shared_failure = (!outcome.ending.is_success()).then(|| outcome.account(Room::TIGHT));
                Ok(PlacedTrace { trace, frames: Default::default(), shared_failure })
            }
        }
    }

    fn run_both_until(&self, stop_at: u64) -> Result<[Stopped; 2]> {
        let mut runs = parallel::map(2, &self.sides, |side| side.run_until(stop_at));
        Ok([runs.remove(0)?, runs.remove(0)?])
    }

    fn parting_in(&self, block: u64) -> Result<PlacedTrace> {
        let mut calls = block * BLOCK..(block + 1) * BLOCK;
        let [old, new] = self.run_both_until(calls.end)?;
        let position = calls.find(|&position| old.record.call(position) != new.record.call(position));
        let position = position.context(
            "the traces parted, but not when they were run again: a run met its time limit or does not repeat",
        )?;
        Ok(self.parting_at(position, self.run_both_until(position + 1)?))
    }

    fn parting_at(&self, position: u64, mut stopped: [Stopped; 2]) -> PlacedTrace {
        let recent = position.saturating_sub(RECENT_CALLS)..position;
        let recent: Vec<Call> = recent.filter_map(|earlier| stopped[0].record.call(earlier)).collect();
        let next_calls = stopped.each_ref().map(|side| side.record.call(position));
        for ((side, stopped), call) in self.sides.iter().zip(&mut stopped).zip(next_calls) {
            side.restore_backtrace(&mut stopped.outcome, call.is_some());
        }
        let next = |side: usize| {
            let (call, outcome) = (next_calls[side], &stopped[side].outcome);
            Next {
                label: self.sides[side].label.to_owned(),
                call: call.map(|call| self.functions.name_call(call)),
                ending: call.is_none().then(|| outcome.ending.to_string()),
                backtrace: outcome.backtrace.clone(),
            }
        };
        let trace = Trace {
            functions: self.functions.0.len(),
            common_calls: position,
            recent_calls: recent.iter().map(|&call| self.functions.name_call(call)).collect(),
            next: Some([next(0), next(1)]),
            suspects: match stopped.iter().find_map(|side| self.recursing(&side.outcome)) {
                Some(function) => vec![function],
                None => self.suspects(recent.last(), next_calls),
            },
        };
        PlacedTrace {
            trace,
            frames: stopped.each_ref().map(|side| side.outcome.frames()),
            shared_failure: None,
        }
    }

    /// The traced function with the most frames on a stack that overflowed.
    fn recursing(&self, outcome: &Outcome) -> Option<Suspect> {
        let Ending::StackOverflow(_) = outcome.ending else {
            return None;
        };
        let frames = outcome.backtrace.iter().filter_map(|name| self.functions.number(source_name(name)));
        let frames: Vec<u32> = frames.collect();
        let most = frames.iter().max_by_key(|&number| frames.iter().filter(|&it| it == number).count())?;
        self.functions.suspect(*most)
    }

    /// The function entered last either chose differently, or returned to one that did.
    fn suspects(&self, last: Option<&Call>, next: [Option<Call>; 2]) -> Vec<Suspect> {
        let entered = last.map(|call| call.callee);
        let mut numbers: Vec<u32> = entered.into_iter().collect();
        if !next.iter().flatten().any(|call| Some(call.caller) == entered) {
            numbers.extend(next.iter().flatten().map(|call| call.caller));
        }
        numbers.dedup();
        numbers.into_iter().filter_map(|number| self.functions.suspect(number)).collect()
    }
}
