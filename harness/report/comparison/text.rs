//! A comparison in, lines for a terminal or a log out. They hold ANSI styles.

use anstyle::Style;

use super::Comparison;
use super::outline::{self, Body, Room};
use crate::report::terminal::{self, BAD, GOOD};
use crate::support::text::{indent, one_line, printable};

const ROOM: Room = Room { ranks: 3, items: 8 };
const TITLE: Style = Style::new().bold();

pub(crate) fn render(comparison: &Comparison) -> String {
    let style = if comparison.holds { GOOD } else { BAD };
    let mut lines = vec![format!("{style}{}{style:#}", comparison.verdict)];
    lines.push(one_line(&outline::sides(comparison)).into_owned());
    for section in outline::sections(comparison, ROOM) {
        lines.push(format!("\n{TITLE}{}{TITLE:#}", section.title));
        match &section.body {
            Body::Figures(table, _) => lines.push(indent(&terminal::table(table), 2)),
            Body::Items(items) => {
                for (line, detail) in items {
                    lines.push(indent(&one_line(line), 2));
                    lines.extend((!detail.is_empty()).then(|| indent(&printable(detail), 4)));
                }
            }
        }
    }
    lines.extend(comparison.next.iter().map(|next| format!("\nnext: {}", printable(next))));
    lines.join("\n")
}
