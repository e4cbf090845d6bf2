//! What the benchmark found, as plain data. Its JSON is this, field for field.

use serde::{Deserialize, Serialize};

/// The heading of the column that the programs' OCaml twins fill, and the command that builds them.
pub(super) const OCAML: &str = "ocamlopt";

/// Every figure of one benchmark run. It displays as tables.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    /// The hash of the compiler that was measured.
    pub compiler: String,
    /// How many runs each median is taken from.
    pub runs: usize,
    /// Generated code: ours first, then ocamlopt and the peers.
    pub programs: Option<Comparison>,
    /// For each recursive program: the plain form first, then the others.
    pub recursion: Vec<Comparison>,
    /// The stages compiling the compiler.
    pub throughput: Vec<Throughput>,
    /// Whole commands, with one cell each.
    pub commands: Vec<Row>,
    /// Ten times the input.
    pub scaling: Vec<Growth>,
    /// What was or was not there to compare with.
    pub notes: Vec<String>,
}

/// A [`Report`], and what that cannot gain a field for.
#[derive(Debug, Serialize)]
pub(crate) struct WithGate {
    #[serde(flatten)]
    pub rest: Report,
    /// The gate: the baseline first if there is one, then this build of the command.
    pub gate: Option<Comparison>,
}

/// The cost of doing something once.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Figure {
    /// Time on the wall clock.
    pub seconds: f64,
    /// The process's greatest resident memory, where the system tells it.
    pub peak_bytes: Option<u64>,
}

/// One contestant's result in one row.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Cell {
    /// Every run gave the right result.
    Measured(Figure),
    /// What went wrong: "printed a wrong result".
    Failed(String),
    /// It has no version of this program.
    Absent,
}

/// One task.
#[derive(Debug, Serialize)]
pub struct Row {
    /// What was done.
    pub name: String,
    /// A cell for each column.
    pub cells: Vec<Cell>,
}

/// Several contestants doing the same tasks.
#[derive(Debug, Serialize)]
pub struct Comparison {
    /// What the rows are.
    pub title: String,
    /// The contestants. The others are compared with the first.
    pub columns: Vec<String>,
    /// The tasks.
    pub rows: Vec<Row>,
    /// One for each later column that has a row in common with the first.
    pub summaries: Vec<Summary>,
}

/// A column's times divided by those of the first column.
#[derive(Debug, Serialize)]
pub struct Summary {
    /// The column.
    pub column: String,
    /// How many rows both columns have a time for.
    pub rows: usize,
    /// The geometric mean of the ratios.
    pub geometric_mean: f64,
    /// The least ratio.
    pub least: f64,
    /// The greatest ratio.
    pub greatest: f64,
}

/// A stage compiling the compiler.
#[derive(Debug, Serialize)]
pub struct Throughput {
    /// The stage.
    pub compiler: String,
    /// The compiler's lines, without the runtime.
    pub lines: usize,
    /// The median time.
    pub seconds: f64,
    /// The first divided by the second.
    pub lines_a_second: f64,
}

/// A stage compiling a program and one ten times its size.
#[derive(Debug, Serialize)]
pub struct Growth {
    /// The stage.
    pub compiler: String,
    /// What there is more of.
    pub direction: &'static str,
    /// How many.
    pub sizes: [usize; 2],
    /// The cost at each size.
    pub cells: [Cell; 2],
}

impl Cell {
    /// The figure, if there is one.
    pub fn figure(&self) -> Option<Figure> {
        match self {
            Cell::Measured(figure) => Some(*figure),
            Cell::Failed(_) | Cell::Absent => None,
        }
    }
}

impl Row {
    /// A column's time divided by that of the first.
    pub fn ratio(&self, column: usize) -> Option<f64> {
        Some(self.cells[column].figure()?.seconds / self.cells[0].figure()?.seconds)
    }
}

impl Comparison {
    pub(super) fn new(title: &str, columns: Vec<String>, rows: Vec<Row>) -> Comparison {
        let summarise = |column: usize| {
            let ratios: Vec<f64> = rows.iter().filter_map(|row| row.ratio(column)).collect();
            Some(Summary {
                column: columns[column].clone(),
                rows: ratios.len(),
                least: ratios.iter().copied().reduce(f64::min)?,
                greatest: ratios.iter().copied().reduce(f64::max)?,
                geometric_mean: (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64)
                    .exp(),
            })
        };
        let summaries = (1..columns.len()).filter_map(summarise).collect();
        Comparison { title: title.to_owned(), columns, rows, summaries }
    }

    fn cells(&self) -> impl Iterator<Item = (&str, &String, &Cell)> {
        let rows = self.rows.iter();
        rows.flat_map(|row| {
            self.columns.iter().zip(&row.cells).map(|(column, cell)| (&*row.name, column, cell))
        })
    }
}

/// A cell without a figure.
pub(super) struct Failure {
    pub(super) account: String,
    /// A peer's failure is a finding, and not a fault of this project.
    is_of_peer: bool,
}

impl Report {
    /// Whether nothing was measured.
    pub fn is_empty(&self) -> bool {
        self.programs.is_none()
            && self.recursion.is_empty()
            && self.throughput.is_empty()
            && self.commands.is_empty()
            && self.scaling.is_empty()
    }

    /// Whether everything but the peers gave its right result.
    pub fn holds(&self) -> bool {
        self.failures().iter().all(|failure| failure.is_of_peer)
    }

    pub(super) fn failures(&self) -> Vec<Failure> {
        let mut failures = Vec::new();
        let mut check = |place: String, cell: &Cell, is_of_peer| {
            if let Cell::Failed(reason) = cell {
                failures.push(Failure { account: format!("{place} {reason}"), is_of_peer });
            }
        };
        if let Some(table) = &self.programs {
            for (row, column, cell) in table.cells() {
                check(format!("{row} by {column}"), cell, *column != table.columns[0] && column != OCAML);
            }
        }
        for table in &self.recursion {
            table.cells().for_each(|(row, column, cell)| {
                check(format!("{} as {column} at {row}", table.title), cell, false)
            });
        }
        self.commands.iter().for_each(|row| check(row.name.clone(), &row.cells[0], false));
        for growth in &self.scaling {
            for (size, cell) in growth.sizes.iter().zip(&growth.cells) {
                check(format!("{} on {size} {}", growth.compiler, growth.direction), cell, false);
            }
        }
        failures
    }
}

impl WithGate {
    pub(crate) fn is_empty(&self) -> bool {
        self.rest.is_empty() && self.gate.is_none()
    }

    pub(crate) fn holds(&self) -> bool {
        self.rest.holds() && self.failures_of_gate().iter().all(|failure| failure.is_of_peer)
    }

    /// The baseline counts as a peer.
    pub(super) fn failures_of_gate(&self) -> Vec<Failure> {
        let ours = self.gate.as_ref().and_then(|table| table.columns.last());
        let failure = |(row, column, cell): (&str, &String, &Cell)| match cell {
            Cell::Failed(reason) => Some(Failure {
                account: format!("{row}: {column} {reason}"),
                is_of_peer: Some(column) != ours,
            }),
            Cell::Measured(_) | Cell::Absent => None,
        };
        self.gate.iter().flat_map(Comparison::cells).filter_map(failure).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_summary_is_geometric_and_counts_only_rows_that_both_finished() {
        let took = |seconds| Cell::Measured(Figure { seconds, peak_bytes: None });
        let cells =
            [[took(1.0), took(8.0)], [took(4.0), took(2.0)], [took(1.0), Cell::Failed("trapped".into())]];
        let rows = cells.map(|cells| Row { name: String::new(), cells: cells.into() });
        let table = Comparison::new("program", vec!["ours".into(), "theirs".into()], rows.into());
        let summary = &table.summaries[0];
        assert_eq!((summary.rows, summary.least, summary.greatest), (2, 0.5, 8.0));
        assert!((summary.geometric_mean - 2.0).abs() < 1e-9);
    }
}
