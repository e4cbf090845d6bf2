//! Tab-separated text with a header in; its rows, with cells found by heading, out.

/// A table as a compiler printed it.
pub(crate) struct Tsv<'a> {
    pub headings: Vec<&'a str>,
    pub rows: Vec<Row<'a>>,
}

/// One line after the header. It may have more or fewer cells than there are headings.
pub(crate) struct Row<'a> {
    /// Its number in the text, from 1.
    pub line: usize,
    pub cells: Vec<&'a str>,
}

impl<'a> Tsv<'a> {
    pub(crate) fn read(text: &'a str) -> Tsv<'a> {
        let mut rows =
            (1..).zip(text.lines()).map(|(line, row)| Row { line, cells: row.split('\t').collect() });
        Tsv { headings: rows.next().map(|header| header.cells).unwrap_or_default(), rows: rows.collect() }
    }

    /// The position of the column under `heading`.
    pub(crate) fn column(&self, heading: &str) -> Option<usize> {
        self.headings.iter().position(|found| *found == heading)
    }
}
