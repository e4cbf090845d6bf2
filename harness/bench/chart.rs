//! A [`Comparison`] in, a bar chart of its times out, as SVG.

use quick_xml::escape::escape;

use super::report::Comparison;
use crate::text;

const COLOURS: [&str; 5] = ["#0072b2", "#e69f00", "#999999", "#009e73", "#cc79a7"];
const LABEL_WIDTH: usize = 150;
const BAR_WIDTH: usize = 520;
const BAR_HEIGHT: usize = 13;
const TOP: usize = 56;

impl Comparison {
    /// A group of bars for each row, all on one scale.
    pub fn chart(&self) -> String {
        let figures = self.rows.iter().flat_map(|row| &row.cells).filter_map(|cell| cell.figure());
        let longest = figures.map(|figure| figure.seconds).fold(f64::MIN_POSITIVE, f64::max);
        let group_height = (self.columns.len() + 1) * BAR_HEIGHT;
        let mut shapes =
            vec![label(LABEL_WIDTH, 8, "start", "Median time of the whole process; shorter is faster")];
        for (column, name) in self.columns.iter().enumerate() {
            let left = LABEL_WIDTH + column * 130;
            shapes.extend([bar(left, 30, BAR_HEIGHT, column), label(left + 18, 30, "start", name)]);
        }
        for (position, row) in self.rows.iter().enumerate() {
            let top = TOP + position * group_height;
            shapes.push(label(LABEL_WIDTH - 8, top, "end", &row.name));
            for (column, cell) in row.cells.iter().enumerate() {
                let seconds = cell.figure().map(|figure| figure.seconds);
                let length = (seconds.unwrap_or(0.0) / longest * BAR_WIDTH as f64).ceil() as usize;
                let value =
                    seconds.map_or_else(|| "no result".to_owned(), |seconds| format!("{seconds:.2} s"));
                let top = top + column * BAR_HEIGHT;
                shapes.extend([
                    bar(LABEL_WIDTH, top, length, column),
                    label(LABEL_WIDTH + length + 5, top, "start", &value),
                ]);
            }
        }
        let (width, height) = (LABEL_WIDTH + BAR_WIDTH + 60, TOP + self.rows.len() * group_height);
        format!(
            "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' font-family='sans-serif' font-size='12'>
<rect width='100%' height='100%' fill='white'/>\n{}</svg>\n",
            shapes.concat()
        )
    }
}

fn bar(left: usize, top: usize, length: usize, column: usize) -> String {
    let (height, colour) = (BAR_HEIGHT - 1, COLOURS[column % COLOURS.len()]);
    format!("<rect x='{left}' y='{top}' width='{length}' height='{height}' fill='{colour}'/>\n")
}

fn label(x: usize, top: usize, anchor: &str, words: &str) -> String {
    let (baseline, words) = (top + BAR_HEIGHT - 3, escape(text::printable(words)));
    format!("<text x='{x}' y='{baseline}' text-anchor='{anchor}'>{words}</text>\n")
}
