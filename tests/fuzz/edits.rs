//! A text in; the text with a few of its words, lines or bytes changed out.

use fastrand::Rng;

/// A piece may be repeated up to two to this power times, which is past the limit on nesting.
const MOST_DOUBLINGS: usize = 11;
/// A piece that earlier edits made long is repeated less, so that a mutant fits the cap on memory.
const MOST_REPEATED_BYTES: usize = 1 << 16;

pub fn pick<T: Copy>(random: &mut Rng, items: &[T]) -> T {
    items[random.usize(..items.len())]
}

/// Runs of letters and digits, and each other byte alone.
pub fn words(text: &[u8]) -> Vec<&[u8]> {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    text.chunk_by(|earlier, later| in_word(earlier) && in_word(later)).collect()
}

pub fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|byte| *byte == b'\n').collect()
}

fn bytes(text: &[u8]) -> Vec<&[u8]> {
    text.chunks(1).collect()
}

/// One to three edits, which may bring in pieces of `other`, or `fragments`.
pub fn mutate(random: &mut Rng, text: &[u8], other: &[u8], fragments: &[&[u8]]) -> Vec<u8> {
    let edits = pick(random, &[1, 1, 1, 2, 2, 3]);
    (0..edits).fold(text.to_vec(), |text, _| edit(random, &text, other, fragments))
}

/// Edits that swap like for like often leave a program that reaches the back end.
fn edit(random: &mut Rng, text: &[u8], other: &[u8], fragments: &[&[u8]]) -> Vec<u8> {
    let split = pick(random, &[words, words, lines, lines, bytes]);
    let (mut pieces, foreign) = (split(text), split(other));
    if pieces.is_empty() || foreign.is_empty() {
        return other.to_vec();
    }
    let (here, there) = (random.usize(..pieces.len()), random.usize(..pieces.len()));
    match random.usize(..13) {
        0 => pieces.truncate(here),
        1 => _ = pieces.remove(here),
        2 => pieces.swap(here, there),
        3 => pieces.insert(here, pieces[there]),
        4 => pieces.insert(here, pick(random, &foreign)),
        5..=7 => pieces.insert(here, pick(random, fragments)),
        8 => {
            let run = pieces[here..pieces.len().min(here + random.usize(1..=4))].to_vec();
            let most = MOST_REPEATED_BYTES / run.concat().len();
            pieces.splice(here..here, run.repeat(most.min(1 << random.usize(..=MOST_DOUBLINGS))));
        }
        _ => {
            let here = (here..pieces.len()).find(|&at| pieces[at] != b" ").unwrap_or(here);
            let alike = pieces[there..].iter().find(|piece| class(piece) == class(pieces[here]));
            pieces[here] = alike.unwrap_or(&pieces[here]);
        }
    }
    pieces.concat()
}

fn class(piece: &[u8]) -> [bool; 4] {
    let tests = [u8::is_ascii_lowercase, u8::is_ascii_uppercase, u8::is_ascii_digit, u8::is_ascii_whitespace];
    tests.map(|test| test(&piece[0]))
}
