//! A generated program in; out, what its comments tell the fuzzer: its twin, and the refusals that are right.

/// What follows `key` and a colon, where those open a comment on `line`.
fn after<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let (before, rest) = line.split_once(key)?;
    let follows_marker = before.strip_suffix(' ')?.ends_with(|last: char| last.is_ascii_punctuation());
    rest.strip_prefix(':').filter(|_| follows_marker)
}

/// What stage0 builds in the place of `text`: each line that has a `twin` is replaced by that.
pub(crate) fn twin(text: &str) -> String {
    text.split_inclusive('\n').map(|line| after(line, "twin").unwrap_or(line)).collect()
}

/// Whether each line of `candidate` that has a twin is a line of `original`. Only then do the two mean the same.
pub(super) fn keeps_twins(original: &str, candidate: &str) -> bool {
    let mut twinned = candidate.lines().filter(|line| after(line, "twin").is_some());
    twinned.all(|line| original.lines().any(|known| known.trim() == line.trim()))
}

/// Whether `diagnostics` hold the text of a `may-refuse` line.
pub(super) fn foresees(text: &str, diagnostics: &str) -> bool {
    let mut foreseen = text.lines().filter_map(|line| after(line, "may-refuse")).map(str::trim);
    foreseen.any(|wanted| !wanted.is_empty() && diagnostics.contains(wanted))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "# may-refuse: E1\n# may-refuse:\nsize x // twin: size_1 x\r\nmy twin: 2\n} ; twin:\n";

    #[test]
    fn a_twin_replaces_its_whole_line() {
        assert_eq!(twin(TEXT), "# may-refuse: E1\n# may-refuse:\n size_1 x\r\nmy twin: 2\n\n");
    }

    #[test]
    fn a_line_with_a_twin_may_go_but_not_change() {
        assert!(keeps_twins(TEXT, "size x // twin: size_1 x\nanything"));
        assert!(!keeps_twins(TEXT, "size 0 // twin: size_1 x\n"));
    }

    #[test]
    fn only_a_named_refusal_is_foreseen() {
        assert!(foresees(TEXT, "error E1: no"));
        assert!(!foresees(TEXT, "error E2: no"));
    }
}
