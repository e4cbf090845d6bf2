//! A [`Comparison`] in, a bar chart of its times out, as SVG.

use quick_xml::escape::escape;

use super::report::{Comparison, Row};
use crate::support::text;

const COLOURS: [&str; 5] = ["#0072b2", "#e69f00", "#999999", "#009e73", "#cc79a7"];
const LABEL_WIDTH: usize = 150;
const BAR_WIDTH: usize = 520;
const BAR_HEIGHT: usize = 13;
const TITLE_TOP: usize = 8;
const LEGEND_TOP: usize = 30;
const LEGEND_WIDTH: usize = 130;
const BARS_TOP: usize = 56;
/// Room for the time after the longest bar.
const VALUE_WIDTH: usize = 60;
/// Between a bar and the text beside it.
const GAP: usize = 5;

impl Comparison {
    /// A group of bars for each row, all on one scale.
    pub fn chart(&self) -> String {
        let figures = self.rows.iter().flat_map(|row| &row.cells).filter_map(|cell| cell.figure());
        let longest = figures.map(|figure| figure.seconds).fold(f64::MIN_POSITIVE, f64::max);
        let top_of = |row: usize| BARS_TOP + row * (self.columns.len() + 1) * BAR_HEIGHT;
        let (width, height) = (LABEL_WIDTH + BAR_WIDTH + VALUE_WIDTH, top_of(self.rows.len()));
        let mut svg = format!(
            "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' \
             font-family='sans-serif' font-size='12'>\n<rect width='100%' height='100%' fill='white'/>\n"
        );
        svg += &label(LABEL_WIDTH, TITLE_TOP, "start", "Median time of the whole process; shorter is faster");
        for (column, name) in self.columns.iter().enumerate() {
            svg += &labelled_bar(LABEL_WIDTH + column * LEGEND_WIDTH, LEGEND_TOP, BAR_HEIGHT, column, name);
        }
        svg.extend(self.rows.iter().enumerate().map(|(position, row)| group(row, top_of(position), longest)));
        svg + "</svg>\n"
    }
}

/// A row's name and bars. A time of `longest` seconds takes the full width.
fn group(row: &Row, top: usize, longest: f64) -> String {
    let mut shapes = label(LABEL_WIDTH - GAP, top, "end", &row.name);
    for (column, cell) in row.cells.iter().enumerate() {
        let seconds = cell.figure().map(|figure| figure.seconds);
        let length = (seconds.unwrap_or(0.0) / longest * BAR_WIDTH as f64).ceil() as usize;
        let value = seconds.map_or_else(|| "no result".to_owned(), |seconds| format!("{seconds:.2} s"));
        shapes += &labelled_bar(LABEL_WIDTH, top + column * BAR_HEIGHT, length, column, &value);
    }
    shapes
}

fn labelled_bar(left: usize, top: usize, length: usize, column: usize, words: &str) -> String {
    let (height, colour) = (BAR_HEIGHT - 1, COLOURS[column % COLOURS.len()]);
    let bar = format!("<rect x='{left}' y='{top}' width='{length}' height='{height}' fill='{colour}'/>\n");
    bar + &label(left + length + GAP, top, "start", words)
}

fn label(x: usize, top: usize, anchor: &str, words: &str) -> String {
    let (baseline, words) = (top + BAR_HEIGHT - 3, escape(text::printable(words)));
    format!("<text x='{x}' y='{baseline}' text-anchor='{anchor}'>{words}</text>\n")
}
