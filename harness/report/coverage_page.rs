//! Coverage in; one self-contained page out, with each source folded under its share.

use super::coverage::{Coverage, File, Function, Line, Reach, Unexecuted};
use crate::diff::html::{self, escaped, section};
use crate::support::text::{self, count};

const STYLE: &str = include_str!("coverage.css");

/// A longer list of functions starts folded.
const MOST_UNFOLDED: usize = 20;

pub(crate) fn render(coverage: &Coverage) -> String {
    let notes =
        coverage.notes().into_iter().map(|note| format!("<p class=\"more\">Note: {}.</p>\n", escaped(&note)));
    let instruction = |it: &Unexecuted| {
        format!("<dt><code>{}</code></dt><dd>{}</dd>\n", it.instruction, escaped(&it.holders()))
    };
    let instructions: String = coverage.unexecuted_instructions.iter().flatten().map(instruction).collect();
    let instructions =
        if instructions.is_empty() { instructions } else { format!("<dl>\n{instructions}</dl>\n") };
    let twins: String =
        coverage.unemitted_instructions.iter().map(|it| format!("<code>{it}</code>\n")).collect();
    let files: String = coverage.ranked_files().into_iter().map(|file| source(coverage, file)).collect();
    let body = [
        totals(coverage),
        notes.collect(),
        section("Instructions that are emitted, and that no program executes", &instructions),
        section("Instructions that are never emitted, though their signed or unsigned twin is", &twins),
        section("Functions that no program reaches", &functions(&coverage.wanting(true))),
        section("Functions that are partly reached", &functions(&coverage.wanting(false))),
        section("Sources, most unreached blocks first", &files),
    ];
    html::whole_page(&coverage.headline(), STYLE, &body.concat())
}

fn totals(coverage: &Coverage) -> String {
    let table = coverage.totals();
    let row = |cells: &[String], tag: &str| {
        let cells: String = cells.iter().map(|cell| format!("<{tag}>{cell}</{tag}>")).collect();
        format!("<tr>{cells}</tr>\n")
    };
    let rows: String = table.rows.iter().map(|cells| row(cells, "td")).collect();
    format!(
        "<table class=\"totals\">\n{}{rows}</table>\n<p class=\"legend\"><i class=\"reached\"></i>reached\
         <i class=\"partly\"></i>partly reached<i class=\"apart\"></i>only by the self-compile\
         <i class=\"never\"></i>never</p>\n",
        row(&table.columns, "th")
    )
}

fn bar(reach: Reach) -> String {
    let never = reach.unreached() - reach.self_compile_only;
    let parts = [("reached", reach.reached), ("apart", reach.self_compile_only), ("never", never)];
    let parts = parts.map(|(class, size)| format!("<i class=\"{class}\" style=\"flex:{size}\"></i>"));
    format!("<span class=\"share\">{}</span>", parts.concat())
}

fn functions(functions: &[&Function]) -> String {
    if functions.is_empty() {
        return String::new();
    }
    let row = |function: &&Function| {
        let Reach { total, reached, .. } = function.blocks;
        let described = escaped(&function.describe());
        format!(
            "<li>{}<span class=\"count\">{reached}/{total}</span><code>{described}</code></li>\n",
            bar(function.blocks)
        )
    };
    format!(
        "<details{}><summary>{}, with the blocks that are reached</summary>\n<ul>\n{}</ul></details>\n",
        if functions.len() <= MOST_UNFOLDED { " open" } else { "" },
        count(functions.len(), "function"),
        functions.iter().map(row).collect::<String>()
    )
}

fn source(coverage: &Coverage, file: &File) -> String {
    let bytes = coverage.sources.get(&file.file).map(|bytes| text::normalise(bytes)).unwrap_or_default();
    let written = String::from_utf8_lossy(&bytes);
    let row = |number: u32, text: &str| {
        let known = file.lines.binary_search_by_key(&number, |line| line.line).ok().map(|at| &file.lines[at]);
        let (class, remark) = known.map(judge).unwrap_or_default();
        let text = escaped(&text.replace('\t', "    "));
        format!("<tr class=\"{class}\"><th>{number}</th><th>{remark}</th><td>{text}</td></tr>\n")
    };
    let rows: String = match written.is_empty() {
        true => file.lines.iter().map(|line| row(line.line, "")).collect(),
        false => (1..).zip(written.lines()).map(|(number, text)| row(number, text)).collect(),
    };
    format!(
        "<details><summary>{}<span class=\"count\">{}</span><b>{}</b><span>{} unreached</span></summary>\n\
         <table class=\"source\"><thead><tr><th>line</th><th>reach</th><td></td></tr></thead>\n{rows}</table></details>\n",
        bar(file.blocks),
        file.blocks.percent(),
        escaped(&file.file),
        count(file.blocks.unreached(), "block")
    )
}

/// A line's colour, and the same in words.
fn judge(Line { visits, blocks, .. }: &Line) -> (&'static str, String) {
    match visits.programs {
        0 if visits.self_compile => ("apart", "self-compile".to_owned()),
        0 => ("never", "never".to_owned()),
        _ if blocks.unreached() > 0 => ("partly", format!("{}/{} blocks", blocks.reached, blocks.total)),
        programs => ("reached", count(programs, "program")),
    }
}
