//! The gaps between two aligned listings in; the hunks of a unified diff out.

use super::align::{self, Gap};
use super::matching::hash_of;
use super::prose::cut_to;
use super::report::{Hunk, Line, Listing, Mark};

const CONTEXT: usize = 3;

/// Longer lines are cut.
const LONGEST_LINE: usize = 400;

/// One side of a diff.
pub trait Lines {
    fn count(&self) -> usize;
    fn text(&self, line: usize) -> String;
}

impl Lines for Vec<&str> {
    fn count(&self) -> usize {
        self.len()
    }

    fn text(&self, line: usize) -> String {
        self[line].to_owned()
    }
}

/// A unified diff of two texts, of about `most_lines` lines at most.
pub fn compare_texts(old: &str, new: &str, most_lines: usize) -> Listing {
    let [old, new] = [old, new].map(|text| text.split('\n').collect::<Vec<_>>());
    let [old_keys, new_keys] = [&old, &new].map(|lines| lines.iter().map(hash_of).collect::<Vec<_>>());
    let runs = align::common_runs(&old_keys, &new_keys, align::LINES);
    listing(&old, &new, &align::gaps(&runs, old.len(), new.len()), most_lines)
}

pub fn listing(old: &dyn Lines, new: &dyn Lines, gaps: &[Gap], most_lines: usize) -> Listing {
    let changed_lines = gaps.iter().map(|gap| gap.old.len() + gap.new.len()).sum();
    let mut hunks = Vec::new();
    let mut room = most_lines;
    for close in gaps.chunk_by(|a, b| b.old.start - a.old.end <= 2 * CONTEXT) {
        if room <= 2 * CONTEXT && !hunks.is_empty() {
            break;
        }
        let hunk = hunk(old, new, close, room);
        room = room.saturating_sub(hunk.lines.len());
        hunks.push(hunk);
    }
    let lines = hunks.iter().flat_map(|hunk| &hunk.lines);
    let shown = lines.filter(|line| line.mark != Mark::Context).count();
    Listing { changed_lines, omitted_lines: changed_lines - shown, hunks }
}

/// One hunk for `gaps`, which lie close together. It ends early when it has `room` lines.
fn hunk(old: &dyn Lines, new: &dyn Lines, gaps: &[Gap], room: usize) -> Hunk {
    let lead = gaps[0].new.start.min(CONTEXT);
    let mut context_from = gaps[0].new.start - lead;
    let mut lines = Vec::new();
    let line = |mark, side: &dyn Lines, number| Line { mark, text: cut_to(&side.text(number), LONGEST_LINE) };
    for gap in gaps {
        lines.extend((context_from..gap.new.start).map(|number| line(Mark::Context, new, number)));
        // When a gap does not fit, both sides get a share of what is left.
        let left = room.saturating_sub(lines.len()).max(2);
        let removed = gap.old.len().min((left / 2).max(left.saturating_sub(gap.new.len())));
        let added = gap.new.len().min(left - removed);
        lines.extend(gap.old.clone().take(removed).map(|number| line(Mark::Removed, old, number)));
        lines.extend(gap.new.clone().take(added).map(|number| line(Mark::Added, new, number)));
        if lines.len() >= room {
            context_from = new.count();
            break;
        }
        context_from = gap.new.end;
    }
    let trail = (context_from..new.count()).take(CONTEXT);
    lines.extend(trail.map(|number| line(Mark::Context, new, number)));
    Hunk { old_start: gaps[0].old.start - lead + 1, new_start: gaps[0].new.start - lead + 1, lines }
}
