//! Sources in one language in; out, how they write comments, in which an edit would test nothing.

const LINE_MARKERS: [&str; 5] = ["//", ";", "#", "--", "%"];
const BRACKETS: [(&str, &str); 4] = [("/*", "*/"), ("(*", "*)"), ("(;", ";)"), ("{-", "-}")];

/// How many plain words after a marker show that it starts a comment.
const WORDS_OF_PROSE: usize = 3;

/// What starts each kind of comment, and what ends it if the line does not.
pub(super) struct Comments(Vec<(String, Option<String>)>);

impl Comments {
    /// Each of `markers` is `"//"`, or `"/* */"`.
    pub(super) fn given(markers: &[String]) -> Comments {
        let split = |marker: &String| {
            let mut words = marker.split_whitespace().map(str::to_owned);
            Some((words.next()?, words.next()))
        };
        Comments(markers.iter().filter_map(split).collect())
    }

    /// The usual markers with which a line of `sources` starts a comment, and `known`.
    pub(super) fn seen_in(sources: &[&[u8]], known: Option<&String>) -> Comments {
        let texts = Vec::from_iter(sources.iter().map(|source| String::from_utf8_lossy(source)));
        let lines = || {
            texts
                .iter()
                .flat_map(|text| text.lines())
                .map(|line| line.trim_start_matches([' ', '\t', '\u{feff}']))
        };
        let brackets = BRACKETS.iter().filter(|(start, end)| {
            lines().any(|line| line.starts_with(start)) && texts.iter().any(|text| text.contains(end))
        });
        let markers = LINE_MARKERS.iter().filter(|marker| {
            lines()
                .filter_map(|line| line.strip_prefix(**marker))
                .any(|rest| **marker == "//" || is_prose(rest))
        });
        let brackets = brackets.map(|(start, end)| format!("{start} {end}"));
        Comments::given(&Vec::from_iter(
            brackets.chain(markers.map(|it| it.to_string())).chain(known.cloned()),
        ))
    }

    /// The length of the comment that `rest` starts with, if it does.
    pub(super) fn length_at(&self, rest: &[u8]) -> Option<usize> {
        let (start, end) = self.0.iter().find(|(start, _)| rest.starts_with(start.as_bytes()))?;
        let end = end.as_deref().unwrap_or("\n").as_bytes();
        let found = rest[start.len()..].windows(end.len()).position(|window| window == end);
        Some(found.map_or(rest.len(), |inside| start.len() + inside + end.len()))
    }
}

fn is_prose(rest: &str) -> bool {
    let rest = rest.trim_start_matches(|it: char| it.is_ascii_punctuation());
    let is_plain = |word: &&str| word.trim_end_matches([',', '.', ':']).chars().all(char::is_alphabetic);
    rest.starts_with(' ') && rest.split_whitespace().take_while(is_plain).count() >= WORDS_OF_PROSE
}
