//! Coverage in; lcov's tracefile out. A count is of programs, and a branch is a block.

use std::collections::{BTreeMap, HashSet};

use super::coverage::{Coverage, Function, Line, Reach};
use crate::support::text::one_line;

/// Functions without a place go under the stage's own name, where a function's line is its index plus one.
pub(crate) fn render(coverage: &Coverage) -> String {
    let module = format!("{}.wasm", coverage.stage);
    let mut files: BTreeMap<&str, (Vec<&Function>, Vec<Line>)> = BTreeMap::new();
    for file in &coverage.files {
        files.entry(&file.file).or_default().1.clone_from(&file.lines);
    }
    for function in &coverage.functions {
        let (functions, lines) = files.entry(function.file.as_ref().unwrap_or(&module)).or_default();
        functions.push(function);
        if function.file.is_none() {
            lines.push(Line { line: line_of(function), visits: function.visits, blocks: function.blocks });
        }
    }
    files.into_iter().map(|(file, (functions, lines))| record(file, &functions, lines)).collect()
}

fn line_of(function: &Function) -> u32 {
    function.line.unwrap_or(function.index + 1)
}

fn record(file: &str, functions: &[&Function], mut lines: Vec<Line>) -> String {
    lines.sort_by_key(|line| line.line);
    let mut records = vec!["TN:".to_owned(), format!("SF:{}", one_line(file))];
    let mut names = HashSet::new();
    for function in functions {
        // A name ends at a comma, and stands for one function of its file.
        let (line, name) = (line_of(function), one_line(&function.name).replace(',', ";"));
        let name = if names.insert(name.clone()) { name } else { format!("{name}@{line}") };
        records.extend([format!("FN:{line},{name}"), format!("FNDA:{},{name}", function.visits.programs)]);
    }
    let hit = functions.iter().filter(|function| function.visits.programs > 0).count();
    records.extend([format!("FNF:{}", functions.len()), format!("FNH:{hit}")]);
    for Line { line, blocks, .. } in &lines {
        let branch = |number| format!("BRDA:{line},0,{number},{}", u8::from(number < blocks.reached));
        records.extend((0..blocks.total).map(branch));
    }
    let blocks: Reach = lines.iter().map(|line| line.blocks).sum();
    records.extend([format!("BRF:{}", blocks.total), format!("BRH:{}", blocks.reached)]);
    records.extend(lines.iter().map(|line| format!("DA:{},{}", line.line, line.visits.programs)));
    let hit = lines.iter().filter(|line| line.visits.programs > 0).count();
    records.extend([format!("LF:{}", lines.len()), format!("LH:{hit}"), "end_of_record\n".to_owned()]);
    records.join("\n")
}
