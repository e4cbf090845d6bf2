//! A stage and what reached each of its blocks in; out, the same by function, by file and by line.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};

use anyhow::Result;

use crate::exec::artifact::Artifact;
use crate::report::coverage::{File, Function, Line, Reach, Visits};
use crate::wasm::blocks::Block;
use crate::wasm::lines::SourcePlace;
use crate::wasm::names::FunctionName;
use crate::wasm::{hints, names};

/// A file of the project, as far as it is known, and a line of it.
type Spot = (String, u32);

pub(super) struct Placed {
    pub functions: Vec<Function>,
    pub files: Vec<File>,
    /// The blocks that the stage hints are unlikely, which are in no function's or line's count.
    pub unlikely: Reach,
}

/// `visits` goes with `blocks`. The copies that a compiler made of a function count as one function.
pub(super) fn place(
    stage: &Artifact,
    blocks: &[Block],
    visits: &[Visits],
    sources: &[String],
) -> Result<Placed> {
    let (table, hinted, mut unlikely) = (stage.lines(), hints::unlikely(stage.bytes())?, Reach::default());
    let named = names::function_names(stage.bytes());
    let names: HashMap<u32, &FunctionName> =
        named.iter().map(|function| (function.index, function)).collect();
    let mut namesakes: HashMap<&str, usize> = HashMap::new();
    let mut known: HashMap<String, String> = HashMap::new();
    let mut spot = |place: SourcePlace| -> Spot {
        let file = known.entry(place.file.to_owned()).or_insert_with(|| source_called(place.file, sources));
        (file.clone(), place.line)
    };
    let mut functions: BTreeMap<(Option<Spot>, String, usize), Function> = BTreeMap::new();
    let mut lines: BTreeMap<Spot, Line> = BTreeMap::new();
    let counted = Vec::from_iter(blocks.iter().zip(visits.iter().copied()));
    for body in counted.chunk_by(|(one, _), (other, _)| one.function == other.function) {
        let index = body[0].0.function;
        let start = table.of_function(index).map(&mut spot);
        // With no place to tell them apart, two of one name are two functions, and only `$2` marks a copy.
        let (name, namesake) = match names.get(&index) {
            None => (format!("function {index}"), 0),
            Some(it) if start.is_some() || is_numbered_copy(it) => (it.source_name.to_owned(), 0),
            Some(it) => (it.name.to_owned(), *namesakes.entry(it.name).and_modify(|n| *n += 1).or_default()),
        };
        let (file, line) = start.clone().unzip();
        let unvisited = Function { name: name.clone(), index, file, line, ..Function::default() };
        let function = functions.entry((start.clone(), name, namesake)).or_insert(unvisited);
        function.visits = function.visits.or(body[0].1);
        for &(block, visits) in body.iter().filter(|(block, _)| block.instructions > 0) {
            let offsets = block.range.clone().filter(|_| stage.places_instructions());
            let mut places = Vec::from_iter(offsets.filter_map(|offset| table.at(offset)));
            places.dedup_by_key(|place| (place.file, place.line));
            let spots = Vec::from_iter(places.into_iter().map(&mut spot));
            let next_hinted = hinted.get(hinted.partition_point(|arm| arm.end <= block.range.start));
            // A block that only follows a call has lines of its own, but is no choice that a program makes.
            if !block.follows_call && next_hinted.is_some_and(|arm| arm.contains(&block.range.start)) {
                unlikely.add(visits);
            } else if !block.follows_call {
                function.blocks.add(visits);
                if let Some(home) = spots.first().or(start.as_ref()) {
                    let line = line_at(&mut lines, home.clone(), visits);
                    line.blocks.add(visits);
                }
            }
            for spot in BTreeSet::from_iter(spots) {
                line_at(&mut lines, spot, visits);
            }
        }
    }
    Ok(Placed { functions: functions.into_values().collect(), files: by_file(lines), unlikely })
}

fn is_numbered_copy(function: &FunctionName) -> bool {
    function.name[function.source_name.len()..].strip_prefix('$').is_some_and(|it| it.parse::<u32>().is_ok())
}

fn line_at(lines: &mut BTreeMap<Spot, Line>, spot: Spot, visits: Visits) -> &mut Line {
    let number = spot.1;
    let line = lines.entry(spot).or_insert(Line { line: number, ..Line::default() });
    line.visits = line.visits.or(visits);
    line
}

fn by_file(lines: BTreeMap<Spot, Line>) -> Vec<File> {
    let mut files: BTreeMap<String, Vec<Line>> = BTreeMap::new();
    for ((file, _), line) in lines {
        files.entry(file).or_default().push(line);
    }
    let file = |(file, lines): (String, Vec<Line>)| File {
        file,
        blocks: lines.iter().map(|line| line.blocks).sum::<Reach>(),
        lines,
    };
    files.into_iter().map(file).collect()
}

/// The source that a line table means by `name`, which may start from another folder than the root.
fn source_called(name: &str, sources: &[String]) -> String {
    let tail =
        PathBuf::from_iter(Path::new(name).components().filter(|step| matches!(step, Component::Normal(_))));
    let inside =
        sources.iter().filter(|source| Path::new(source).ends_with(&tail)).min_by_key(|source| source.len());
    let outside = || sources.iter().filter(|source| tail.ends_with(source)).max_by_key(|source| source.len());
    inside.or_else(outside).map_or(name, String::as_str).to_owned()
}
