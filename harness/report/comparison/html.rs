//! A comparison in; one self-contained page out, with charts and code side by side.
//! It has no script and loads nothing, and all that comes from a project is escaped.

use super::outline::{self, Body, Room, Section};
use super::{Comparison, Measured};
use crate::diff;
use crate::diff::html::{escaped, whole_page};
use crate::manifest::Figure;
use crate::report::gate::Table;
use crate::support::text::count;

const CHARTS: &str = include_str!("charts.css");
const ROOM: Room = Room { ranks: 10, items: 100 };

pub(crate) fn render(comparison: &Comparison) -> String {
    let mut body = format!("<p class=\"more\">{}</p>\n", escaped(&outline::sides(comparison)));
    body.extend(outline::sections(comparison, ROOM).iter().map(section));
    body.extend(comparison.code.iter().map(code));
    body += &every_program(&comparison.programs);
    body.extend(comparison.next.iter().map(|next| format!("<h2>Next</h2>\n<pre>{}</pre>\n", escaped(next))));
    let colour = if comparison.holds { "gain" } else { "loss" };
    whole_page(&comparison.verdict, &format!("{CHARTS}h1 {{ border-color: var(--{colour}); }}\n"), &body)
}

fn section(Section { title, body, .. }: &Section) -> String {
    let item = |(line, detail): &(String, String)| {
        let detail = Vec::from_iter(detail.lines().map(escaped)).join("\n");
        format!("<li>{}<pre>{detail}</pre></li>\n", escaped(line))
    };
    let body = match body {
        Body::Figures(cells, bars) => table(cells, bars),
        Body::Items(items) => format!("<ul>\n{}</ul>\n", items.iter().map(item).collect::<String>()),
    };
    diff::html::section(&escaped(title), &body)
}

/// A row's bar goes left from the middle for a gain, and right for a loss.
fn table(table: &Table, bars: &[f64]) -> String {
    let cells = |tag: &str, cells: &[String]| -> String {
        cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", escaped(cell))).collect()
    };
    let bar = |&length: &f64| match (length == 0.0, if length < 0.0 { "gain" } else { "loss" }) {
        (true, _) => "<td class=\"chart\"></td>".to_owned(),
        (_, class) => {
            format!(
                "<td class=\"chart\"><i class=\"{class}\" style=\"width:{:.2}%\"></i></td>",
                50.0 * length.abs()
            )
        }
    };
    let row = |(position, row): (usize, &Vec<String>)| {
        format!("<tr>{}{}</tr>\n", cells("td", row), bars.get(position).map(bar).unwrap_or_default())
    };
    let legend = if bars.is_empty() { "" } else { "<th class=\"chart\">less | more</th>" };
    let rows: String = table.rows.iter().enumerate().map(row).collect();
    let head = cells("th", &table.columns);
    format!("<div class=\"figures\"><table>\n<tr>{head}{legend}</tr>\n{rows}</table></div>\n")
}

fn code((name, report): &(String, diff::Report)) -> String {
    format!(
        "<section>\n<h2>The code of {}</h2>\n{}</section>\n",
        escaped(name),
        diff::html::plain_code(report)
    )
}

fn every_program(programs: &[Measured]) -> String {
    let figures = [Figure::ProgramSize, Figure::CompileFuel, Figure::CompileMemory, Figure::RunFuel];
    let row = |program: &Measured| {
        let state = if program.has_changed() { "changed" } else { "unchanged" };
        let changes = figures.map(|figure| program.figure(figure).map(|it| it.percent()).unwrap_or_default());
        [program.name.clone(), state.to_owned()].into_iter().chain(changes).collect()
    };
    let columns = [String::new(), String::new()].into_iter().chain(figures.map(Figure::words)).collect();
    let all = table(&Table { columns, rows: programs.iter().map(row).collect() }, &[]);
    let title = count(programs.len(), "program");
    format!("<h2>The corpus</h2>\n<details><summary>{title}</summary>\n{all}</details>\n")
}
