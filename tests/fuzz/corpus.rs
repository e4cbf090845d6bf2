//! The corpus and the runtime, read once; mutants of the corpus's programs come out.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use fastrand::Rng;
use walkdir::WalkDir;

use crate::edits::{self, pick};
use crate::support::CHECKOUT;

/// Pieces of Mere, with spaces between them.
const SYMBOLS: &str = r#"( ) [ ] { } " ' \ "{ }" // ; , | ... .. . ? ?! : :: () [] -> <- = == < >> << & && |> <|
    @@ ++ - * / % 'a' '\n' 0x 1e 1.5 1e999 0xFFFFFFFFFFFFFFFF 9223372036854775807 99999999999999999999"#;
/// These get a space on each side.
const PHRASES: &str = r#"let, rec, and, in, as x, when, 'a, _, fn x ->, \x ->, type t =, module M {, import ",
    show, Nil, Cons, Vec[, of, if, then, else, match, with, for x in, while, do, extern fn, signature, open,
    using, region R {, view, drop, trait, impl, dyn, derive, &mut, true, try_or, to_json, len, fail """#;
const AWKWARD_BYTES: [&[u8]; 11] = [
    b"\n",
    b"\\\n",
    b"\r",
    b"\r\n",
    b"\t",
    b"\0",
    b"\x1B",
    b"\xFF",
    b"\xC3",
    b"\xEF\xBB\xBF",
    b"\n//@embed\n",
];

static FRAGMENTS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let symbols = SYMBOLS.split_whitespace().map(Vec::from);
    let phrases = PHRASES.split(',').map(|phrase| format!(" {} ", phrase.trim()).into_bytes());
    symbols.chain(phrases).chain(AWKWARD_BYTES.map(Vec::from)).collect()
});

/// Each file's content, by its path in the checkout. A long run does not see later changes.
pub static FILES: LazyLock<BTreeMap<String, Vec<u8>>> = LazyLock::new(|| {
    let entries =
        ["corpus", "stage1/runtime"].iter().flat_map(|name| WalkDir::new(Path::new(CHECKOUT).join(name)));
    let paths = entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
    let name = |path: &Path| path.strip_prefix(CHECKOUT).unwrap().to_str().unwrap().to_owned();
    paths.map(|path| (name(&path), fs::read(path).unwrap())).collect()
});

/// The paths of the corpus's sources.
pub static PROGRAMS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let paths = FILES.keys().map(String::as_str);
    paths.filter(|path| path.starts_with("corpus/") && path.ends_with(".mere")).collect()
});

/// A text that stands in for the program at `path`, and so has its imports.
pub struct Mutant {
    pub path: &'static str,
    pub text: Vec<u8>,
}

impl Mutant {
    pub fn of_any_program(random: &mut Rng) -> Mutant {
        let [path, other] = [(); 2].map(|()| pick(random, &PROGRAMS));
        let fragments: Vec<&[u8]> = FRAGMENTS.iter().map(Vec::as_slice).collect();
        Mutant { path, text: edits::mutate(random, &FILES[path], &FILES[other], &fragments) }
    }

    pub fn files(&self) -> Vec<(&str, &[u8])> {
        vec![("mutant.mere", &self.text), ("origin", self.path.as_bytes())]
    }
}
