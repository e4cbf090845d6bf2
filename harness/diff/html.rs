//! A report and the chain of stages in; one self-contained page out. It loads
//! nothing, its only script is its own, and all that comes from a module is escaped.

use sha2::{Digest, Sha256};

use super::account::{Account, Detail, Notes};
use super::prose;
use super::report::{DataChange, Excerpt, Hunk, ItemDiff, Line, Mark, Report, Side};
use crate::support::text::{counted, grouped, one_line};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
const CONTROLS: &str = r#"<p class="controls">
<input id="filter" type="search" placeholder="Filter by name, file or change" aria-label="Filter">
<label>Sort by <select id="order">
<option value="lines">fewest changed lines</option><option value="size">largest change in size</option>
<option value="grew">grew most</option><option value="shrank">shrank most</option></select></label>
<label><input id="alike" type="checkbox" checked> Changes that many share</label>
<output id="count"></output></p>
"#;
const NAMES_IN_SUMMARY: usize = 60;
const HASH_DIGITS: usize = 12;

/// How many diffs start unfolded.
const OPEN_DIFFS: usize = 20;

/// The page for `report`. `chain` lists the modules to show at the top, in order.
pub fn html(report: &Report, chain: &[Side]) -> String {
    render(report, &Notes::default(), chain)
}

/// [`html`], with the places and sizes, by which the changes can be filtered and sorted.
pub(crate) fn page(account: &Account, chain: &[Side]) -> String {
    render(&account.report, &account.notes, chain)
}

fn render(report: &Report, notes: &Notes, chain: &[Side]) -> String {
    let body = [
        section("Stages", &stages(report, chain)),
        section("Size", &size_chart(chain)),
        section("Summary", &summary(report, notes)),
        section("Code", &code(report, notes)),
        section("Data", &data(report)),
    ];
    whole_page(&prose::headline(report), "", &body.concat())
}

/// A page under `headline`, with `style` after the usual one. It can run no script but this folder's own.
pub(crate) fn whole_page(headline: &str, style: &str, body: &str) -> String {
    let (headline, hash) = (escaped(headline), data_encoding::BASE64.encode(&Sha256::digest(SCRIPT)));
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" \
         content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{hash}'\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{headline}</title>\n<style>\n{STYLE}{style}</style>\n<h1>{headline}</h1>\n{body}</html>\n"
    )
}

pub(crate) fn escaped(text: &str) -> String {
    let text = one_line(text).replace('&', "&amp;").replace('<', "&lt;");
    text.replace('>', "&gt;").replace('"', "&quot;")
}

pub(crate) fn section(heading: &str, body: &str) -> String {
    if body.is_empty() {
        return String::new();
    }
    format!("<section>\n<h2>{heading}</h2>\n{body}</section>\n")
}

fn stages(report: &Report, chain: &[Side]) -> String {
    let mut html = String::from("<ol class=\"chain\">\n");
    for (position, side) in chain.iter().enumerate() {
        let is_compared = [&report.old, &report.new].iter().any(|it| it.label == side.label);
        let twin = chain[..position].iter().find(|earlier| earlier.sha256 == side.sha256);
        let twin = twin.map(|twin| format!("<em>same as {}</em>", escaped(&twin.label)));
        html += &format!(
            "<li class=\"{} {}\"><b>{}</b><code title=\"{}\">{}</code>{}</li>\n",
            if is_compared { "compared" } else { "other" },
            // Only a stage was built by the one before it, and gets an arrow.
            if side.label == format!("stage{}", position + 1) { "stage" } else { "apart" },
            escaped(&side.label),
            side.sha256,
            &side.sha256[..HASH_DIGITS],
            twin.unwrap_or_default(),
        );
    }
    html + "</ol>\n"
}

fn size_chart(chain: &[Side]) -> String {
    let largest = chain.iter().map(|side| side.size).max().unwrap_or(0).max(1);
    let mut html = String::from("<table class=\"sizes\">\n");
    for side in chain {
        let rest = side.size - side.code_size - side.data_size;
        let parts = [("code", side.code_size), ("data", side.data_size), ("rest", rest)];
        let bars = parts.map(|(class, size)| {
            let (width, size) = (100.0 * size as f64 / largest as f64, counted(size, "byte"));
            format!("<i class=\"{class}\" style=\"width:{width:.2}%\" title=\"{class}: {size}\"></i>")
        });
        html += &format!(
            "<tr><th>{}</th><td class=\"bar\">{}</td><td>{}</td></tr>\n",
            escaped(&side.label),
            bars.concat(),
            counted(side.size, "byte"),
        );
    }
    html + "</table>\n<p class=\"legend\"><i class=\"code\"></i>code <i class=\"data\"></i>data \
            <i class=\"rest\"></i>other sections</p>\n"
}

fn summary(report: &Report, notes: &Notes) -> String {
    let row =
        |(topic, sentence): (&str, String)| format!("<dt>{topic}</dt><dd>{}</dd>\n", escaped(&sentence));
    let rows: String = prose::rows(report, notes, NAMES_IN_SUMMARY).into_iter().map(row).collect();
    if rows.is_empty() { rows } else { format!("<dl>\n{rows}</dl>\n") }
}

/// The functions that changed, side by side, for another page.
pub(crate) fn plain_code(report: &Report) -> String {
    code(report, &Notes::default())
}

fn code(report: &Report, notes: &Notes) -> String {
    let change = |(position, diff)| change(report, notes, position, diff);
    let changes: String = report.diffs.iter().enumerate().map(change).collect();
    let rest = left_out(prose::diffs_left_out(report, notes), "other change");
    match notes.details.is_empty() {
        true => changes + &rest,
        false => {
            format!("{CONTROLS}<div id=\"changes\">\n{changes}</div>\n{rest}<script>{SCRIPT}</script>\n")
        }
    }
}

fn change(report: &Report, notes: &Notes, position: usize, ItemDiff { entry, listing }: &ItemDiff) -> String {
    let none = Detail::default();
    let detail = notes.details.get(position).unwrap_or(&none);
    let [old, new] = detail.sizes.map(|size| size.unwrap_or(0) as i64);
    let group = detail.group.map(|group| format!("alike: {}", notes.groups[group].change));
    let size = match detail.sizes {
        [None, None] => None,
        [None, _] => Some(format!("added, {new:+} bytes")),
        [_, None] => Some(format!("removed, {:+} bytes", -old)),
        _ => Some(format!("{:+} bytes", new - old)),
    };
    let remarks = [entry.place.clone(), Some(counted(listing.changed_lines, "changed line")), size, group];
    let remarks =
        remarks.iter().flatten().map(|it| format!(" <span>{}</span>", escaped(&prose::shortened(it))));
    let hunks = listing
        .hunks
        .iter()
        .enumerate()
        .map(|(at, it)| hunk(it, detail.places.get(at).and_then(prose::hunk_place)));
    format!(
        "<details data-growth=\"{}\"{}{}><summary><b>{}</b>{}</summary>\n{}{}</details>\n",
        new - old,
        if detail.group.is_some() { " data-alike" } else { "" },
        if position < OPEN_DIFFS && detail.group.is_none() { " open" } else { "" },
        escaped(&prose::shortened(&entry.name)),
        remarks.collect::<String>(),
        side_by_side(report, &hunks.collect::<String>()),
        left_out(listing.omitted_lines, "more changed line"),
    )
}

fn left_out(count: usize, noun: &str) -> String {
    match count {
        0 => String::new(),
        _ => format!("<p class=\"more\">{} not shown</p>\n", counted(count, noun)),
    }
}

fn side_by_side(report: &Report, rows: &str) -> String {
    format!(
        "<table class=\"diff\"><col class=\"at\"><col><col class=\"at\"><col>\n\
         <thead><tr><th colspan=\"2\">{}</th><th colspan=\"2\">{}</th></tr></thead>\n{rows}</table>\n",
        escaped(&report.old.label),
        escaped(&report.new.label),
    )
}

fn hunk(hunk: &Hunk, place: Option<String>) -> String {
    let (mut old_number, mut new_number) = (hunk.old_start, hunk.new_start);
    let mut html = String::from("<tbody>\n");
    html.extend(
        place.map(|place| format!("<tr><td class=\"place\" colspan=\"4\">{}</td></tr>\n", escaped(&place))),
    );
    let is_context = |line: &Line| line.mark == Mark::Context;
    for block in hunk.lines.chunk_by(|a, b| is_context(a) == is_context(b)) {
        let without = |mark| block.iter().filter(|line| line.mark != mark).collect::<Vec<_>>();
        let (old, new) = (without(Mark::Added), without(Mark::Removed));
        for row in 0..old.len().max(new.len()) {
            let old = cell(old.get(row).copied(), &mut old_number);
            html += &format!("<tr>{old}{}</tr>\n", cell(new.get(row).copied(), &mut new_number));
        }
    }
    html + "</tbody>\n"
}

fn cell(line: Option<&Line>, number: &mut usize) -> String {
    let Some(line) = line else {
        return "<th></th><td class=\"absent\"></td>".to_owned();
    };
    let class = match line.mark {
        Mark::Context => "context",
        Mark::Removed => "removed",
        Mark::Added => "added",
    };
    *number += 1;
    format!("<th>{}</th><td class=\"{class}\">{}</td>", *number - 1, escaped(&line.text))
}

fn data(report: &Report) -> String {
    let row = |DataChange { old, new }: &DataChange| {
        format!("<tbody><tr>{}{}</tr></tbody>\n", excerpt(old, "removed"), excerpt(new, "added"))
    };
    let rows: String = report.data.changes.iter().map(row).collect();
    if rows.is_empty() {
        return rows;
    }
    side_by_side(report, &rows) + &left_out(report.data.places - report.data.changes.len(), "more change")
}

fn excerpt(excerpt: &Excerpt, class: &str) -> String {
    let after = match excerpt.omitted_bytes {
        0 => escaped(&excerpt.after),
        omitted => format!(" and {} more", grouped(omitted as u64)),
    };
    format!(
        "<th>{}</th><td>{}<mark class=\"{class}\">{}</mark>{after}</td>",
        escaped(&excerpt.location),
        escaped(&excerpt.before),
        escaped(&excerpt.changed),
    )
}
