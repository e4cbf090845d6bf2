//! A [`Report`] in, its tables as text out.

use std::fmt;

use super::report::{Cell, Comparison, Growth, Report, Row, Throughput, WithGate};
use crate::report::{Table, terminal};
use crate::support::text;

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for comparison in self.programs.iter().chain(&self.recursion) {
            write_comparison(out, comparison)?;
        }
        let throughput = self.throughput.iter().map(throughput_line);
        write_table(out, &["compiling the compiler", "lines", "time", "lines a second"], throughput)?;
        let commands =
            self.commands.iter().map(|row| vec![row.name.clone(), time(&row.cells[0]), peak(&row.cells[0])]);
        write_table(out, &["command", "time", "peak"], commands)?;
        let headings = ["ten times the input", "size", "time", "ratio", "peak", "ratio"];
        write_table(out, &headings, self.scaling.iter().map(growth_line))?;
        for failure in self.failures() {
            writeln!(out, "{}", text::printable(&failure.account))?;
        }
        writeln!(out, "Times are medians of {}; peaks are resident memory.", text::count(self.runs, "run"))?;
        self.notes.iter().try_for_each(|note| writeln!(out, "{note}"))
    }
}

impl fmt::Display for WithGate {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.gate.iter().try_for_each(|table| write_rows(out, table))?;
        for failure in self.failures_of_gate() {
            writeln!(out, "{}", text::printable(&failure.account))?;
        }
        self.rest.fmt(out)
    }
}

fn write_rows(out: &mut fmt::Formatter, table: &Comparison) -> fmt::Result {
    let mut headings = vec![&*table.title, &table.columns[0], "peak"];
    headings.extend(table.columns[1..].iter().flat_map(|column| [column, "ratio", "peak"]));
    write_table(out, &headings, table.rows.iter().map(comparison_line))
}

fn write_comparison(out: &mut fmt::Formatter, table: &Comparison) -> fmt::Result {
    write_rows(out, table)?;
    for summary in &table.summaries {
        let (first, other, mean) = (&table.columns[0], &summary.column, summary.geometric_mean);
        let (least, greatest, rows) = (summary.least, summary.greatest, text::count(summary.rows, "row"));
        writeln!(
            out,
            "{other} / {first}: {mean:.2}x (geometric mean of {rows}), from {least:.2}x to {greatest:.2}x"
        )?;
        writeln!(
            out,
            "{first} / {other}: {:.2}x, from {:.2}x to {:.2}x\n",
            1.0 / mean,
            1.0 / greatest,
            1.0 / least
        )?;
    }
    Ok(())
}

fn comparison_line(row: &Row) -> Vec<String> {
    let mut line = vec![row.name.clone(), time(&row.cells[0]), peak(&row.cells[0])];
    for (column, cell) in row.cells.iter().enumerate().skip(1) {
        line.extend([time(cell), times(row.ratio(column)), peak(cell)]);
    }
    line
}

fn throughput_line(row: &Throughput) -> Vec<String> {
    vec![
        row.compiler.clone(),
        row.lines.to_string(),
        milliseconds(row.seconds),
        format!("{:.0}", row.lines_a_second),
    ]
}

fn growth_line(growth: &Growth) -> Vec<String> {
    let [small, large] = &growth.cells;
    let figures = small.figure().zip(large.figure());
    vec![
        format!("{}: {}", growth.compiler, growth.direction),
        format!("{} to {}", growth.sizes[0], growth.sizes[1]),
        format!("{} to {}", time(small), time(large)),
        times(figures.map(|(small, large)| large.seconds / small.seconds)),
        format!("{} to {}", peak(small), peak(large)),
        times(figures.and_then(|(small, large)| Some(large.peak_bytes? as f64 / small.peak_bytes? as f64))),
    ]
}

fn milliseconds(seconds: f64) -> String {
    format!("{:.0} ms", seconds * 1e3)
}

fn time(cell: &Cell) -> String {
    match cell {
        Cell::Measured(figure) => milliseconds(figure.seconds),
        Cell::Failed(_) => "failed".to_owned(),
        Cell::Absent => "-".to_owned(),
    }
}

fn peak(cell: &Cell) -> String {
    let bytes = cell.figure().and_then(|figure| figure.peak_bytes);
    bytes.map_or_else(|| "-".to_owned(), |bytes| format!("{:.0} MB", bytes as f64 / 1e6))
}

fn times(ratio: Option<f64>) -> String {
    ratio.map_or_else(|| "-".to_owned(), |ratio| format!("{ratio:.2}x"))
}

/// Writes nothing if there are no lines.
fn write_table(
    out: &mut fmt::Formatter,
    headings: &[&str],
    lines: impl Iterator<Item = Vec<String>>,
) -> fmt::Result {
    let columns = headings.iter().map(|heading| (*heading).to_owned()).collect();
    let table = Table { columns, rows: lines.collect() };
    if table.rows.is_empty() {
        return Ok(());
    }
    writeln!(out, "{}\n", text::printable(&terminal::table(&table)))
}
