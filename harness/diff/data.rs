//! Two aligned data images in; out, the bytes that really changed. A word that
//! holds a shifted address or table slot is counted, not shown.

use std::ops::Range;

use super::align::{self, Gap};
use super::image::Image;
use super::report::{DataChange, DataChanges, Excerpt};
use super::shifts::Shifts;

const CONTEXT: usize = 16;
const WORD: usize = 4;

/// Changes closer together than this are shown as one.
const JOIN_WITHIN: usize = 8;

/// How much of the data to describe.
pub struct DataLimits {
    pub changes: usize,
    pub bytes_each: usize,
    /// One side could not be read to its end, so bytes missing from its end are no change.
    pub ignore_tail: bool,
}

pub fn compare(shifts: &Shifts, limits: &DataLimits) -> DataChanges {
    let (old, new) = (shifts.old, shifts.new);
    let mut sieve = Sieve { shifts, changes: Vec::new(), shifted_bytes: 0 };
    for gap in align::gaps(&shifts.runs, old.bytes.len(), new.bytes.len()) {
        let is_tail = gap.old.start == old.bytes.len() || gap.new.start == new.bytes.len();
        if !(limits.ignore_tail && is_tail) {
            sieve.sift(gap);
        }
    }
    let describe = |gap: &Gap| DataChange {
        old: excerpt(old, gap.old.clone(), limits.bytes_each),
        new: excerpt(new, gap.new.clone(), limits.bytes_each),
    };
    DataChanges {
        places: sieve.changes.len(),
        removed_bytes: sieve.changes.iter().map(|gap| gap.old.len()).sum(),
        added_bytes: sieve.changes.iter().map(|gap| gap.new.len()).sum(),
        shifted_bytes: sieve.shifted_bytes,
        layout_differs: !limits.ignore_tail && !old.layout().eq(new.layout()),
        changes: sieve.changes.iter().take(limits.changes).map(describe).collect(),
    }
}

/// Separates real changes from shifted addresses.
struct Sieve<'a> {
    shifts: &'a Shifts<'a>,
    changes: Vec<Gap>,
    shifted_bytes: usize,
}

impl Sieve<'_> {
    fn sift(&mut self, Gap { mut old, mut new }: Gap) {
        if old.len() == new.len() {
            for (old, new) in old.zip(new) {
                if !self.pass_over(old, new) {
                    self.keep(Gap { old: old..old + 1, new: new..new + 1 });
                }
            }
            return;
        }
        while !old.is_empty() && !new.is_empty() && self.pass_over(old.start, new.start) {
            (old.start, new.start) = (old.start + 1, new.start + 1);
        }
        while !old.is_empty() && !new.is_empty() && self.pass_over(old.end - 1, new.end - 1) {
            (old.end, new.end) = (old.end - 1, new.end - 1);
        }
        self.keep(Gap { old, new });
    }

    /// Whether these two bytes are equal, or belong to a word that only shifted.
    fn pass_over(&mut self, old: usize, new: usize) -> bool {
        let Shifts { old: old_image, new: new_image, .. } = self.shifts;
        if old_image.bytes[old] == new_image.bytes[new] {
            return true;
        }
        let into_word = old_image.address(old).unwrap_or(0) as usize % WORD;
        let word = |image: &Image, position: usize| {
            let bytes = image.bytes[position.checked_sub(into_word)?..].first_chunk()?;
            Some(u32::from_le_bytes(*bytes))
        };
        let words = word(old_image, old).zip(word(new_image, new));
        let shifted = words.is_some_and(|(old, new)| self.shifts.explain_word(old, new));
        self.shifted_bytes += usize::from(shifted);
        shifted
    }

    fn keep(&mut self, change: Gap) {
        match self.changes.last_mut() {
            Some(last) if change.old.start - last.old.end < JOIN_WITHIN => {
                (last.old.end, last.new.end) = (change.old.end, change.new.end);
            }
            _ => self.changes.push(change),
        }
    }
}

fn excerpt(image: &Image, range: Range<usize>, most: usize) -> Excerpt {
    let shown = range.start..range.end.min(range.start + most);
    let after = if shown == range { CONTEXT } else { 0 };
    Excerpt {
        location: image.location(range.start),
        length: range.len(),
        before: escaped(&image.bytes[range.start.saturating_sub(CONTEXT)..range.start]),
        changed: escaped(&image.bytes[shown.clone()]),
        after: escaped(&image.bytes[range.end..image.bytes.len().min(range.end + after)]),
        omitted_bytes: range.end - shown.end,
    }
}

/// As in a WAT string.
fn escaped(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b'\n' => "\\n".to_owned(),
        b'\t' => "\\t".to_owned(),
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:02x}"),
    };
    bytes.iter().map(escape).collect()
}
