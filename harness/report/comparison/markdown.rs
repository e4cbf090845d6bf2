//! A comparison in; out, Markdown that fits a comment on a pull request, or a step's summary.

use super::Comparison;
use super::outline::{self, Body, Room, Section};
use crate::report::github::{code_block, literal};
use crate::support::text::one_line;

const ROOM: Room = Room { ranks: 5, items: 10 };

/// GitHub takes 65,536 characters in a comment.
const MOST_BYTES: usize = 60_000;

pub(crate) fn render(comparison: &Comparison) -> String {
    // The verdict is all our own words, and a bot may look for them.
    let mut page = format!("### {}\n\n{}\n", comparison.verdict, literal(&outline::sides(comparison)));
    let next = comparison.next.iter().map(|next| format!("\nNext:\n\n{}\n", code_block(next)));
    for part in outline::sections(comparison, ROOM).iter().map(section).chain(next) {
        match page.len() + part.len() <= MOST_BYTES {
            true => page += &part,
            false => page += "\nOne section is left out for its length: `--json FILE` has it.\n",
        }
    }
    page
}

fn section(Section { title, is_vital, body }: &Section) -> String {
    let body = match body {
        Body::Figures(table, _) => {
            let row = |cells: &Vec<String>| format!("| {} | {} |\n", name(&cells[0]), cells[1..].join(" | "));
            let rule = format!("|---|{}\n", "--:|".repeat(table.columns.len() - 1));
            row(&table.columns) + &rule + &table.rows.iter().map(row).collect::<String>()
        }
        Body::Items(items) => {
            let item = |(line, detail): &(String, String)| match detail.is_empty() {
                true => format!("{}\n", name(line)),
                false => format!("{}\n\n{}\n", name(line), code_block(detail)),
            };
            Vec::from_iter(items.iter().map(item)).join("\n")
        }
    };
    match is_vital {
        true => format!("\n#### {title}\n\n{body}"),
        false => format!("\n<details><summary>{title}</summary>\n\n{body}\n</details>\n"),
    }
}

/// Text that may hold a user's names. Unless it is plain words it is a code span, which is all that
/// keeps GitHub from taking `@name` for a mention. What could end the span or its cell is escaped instead.
fn name(text: &str) -> String {
    let text = one_line(text);
    match text.chars().all(|it| it.is_alphanumeric() || " ':,".contains(it)) {
        true => text.into_owned(),
        false if text.contains(['`', '|', '<']) => literal(&text),
        false => format!("`{text}`"),
    }
}
