//! Mutates the corpus at random. Stage0 must refuse each mutant with a placed diagnostic, or make
//! a module that validates.
//!
//! `FIXPOINT_FUZZ_SEEDS=START..END` runs other cases than the first few.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use fastrand::Rng;
use fixpoint::stage0;
use walkdir::WalkDir;

const DEFAULT_SEEDS: &str = "0..100";
const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// Loading the runtime is most of a small compilation, so more mutants go without it.
const MUTANTS_WITHOUT_RUNTIME: usize = 10;
const EMPTY_RUNTIME: &str = "empty runtime";

const FRAGMENTS: &[&[u8]] = &[
    b"(",
    b")",
    b"[",
    b"]",
    b"{",
    b"}",
    b"\"",
    b"'",
    b"\\",
    b"\"{",
    b"}\"",
    b"\\\n",
    b"\r",
    b"\0",
    b"\xFF",
    b"\xC3",
    b"\xEF\xBB\xBF",
    b"//",
    b"\n//@embed\n",
    b" let ",
    b" rec ",
    b" and ",
    b" in ",
    b";",
    b",",
    b"|",
    b" as x ",
    b" when ",
    b"...",
    b"..",
    b".",
    b"?",
    b"?!",
    b":",
    b"::",
    b" 'a ",
    b" _ ",
    b"()",
    b"[]",
    b"->",
    b" fn x -> ",
    b" type t = ",
    b" module M { ",
    b"import \"",
    b"0x",
    b"1e",
    b"99999999999999999999",
    b" show ",
    b"==",
    b"<",
    b">>",
    b"&",
    b" Nil ",
    b" Cons ",
    b" Vec[",
];

struct Sample {
    path: PathBuf,
    text: Vec<u8>,
}

fn corpus() -> Vec<Sample> {
    let files = WalkDir::new(format!("{ROOT}/corpus")).sort_by_file_name().into_iter();
    let paths = files.map(|entry| entry.unwrap().into_path());
    let sources = paths.filter(|path| path.extension().is_some_and(|extension| extension == "mere"));
    sources.map(|path| Sample { text: std::fs::read(&path).unwrap(), path }).collect()
}

fn pieces(text: &[u8], joined: impl Fn(u8, u8) -> bool) -> Vec<&[u8]> {
    text.chunk_by(|earlier, later| joined(*earlier, *later)).collect()
}

fn words(text: &[u8]) -> Vec<&[u8]> {
    let in_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    pieces(text, |earlier, later| in_word(earlier) && in_word(later))
}

fn bytes(text: &[u8]) -> Vec<&[u8]> {
    text.chunks(1).collect()
}

fn lines(text: &[u8]) -> Vec<&[u8]> {
    pieces(text, |earlier, _| earlier != b'\n')
}

/// One edit. Those that swap like for like often leave a program that reaches the back end.
fn mutate(random: &mut Rng, text: &[u8], other: &[u8]) -> Vec<u8> {
    let split = [words, lines, bytes][random.usize(..5) % 3];
    let (mut parts, foreign) = (split(text), split(other));
    if parts.is_empty() || foreign.is_empty() {
        return other.to_vec();
    }
    let (here, there) = (random.usize(..parts.len()), random.usize(..parts.len()));
    let class =
        |part: &[u8]| (part[0].is_ascii_lowercase(), part[0].is_ascii_uppercase(), part[0].is_ascii_digit());
    match random.usize(..12) {
        0 => parts.truncate(here),
        1 => _ = parts.remove(here),
        2 => parts.swap(here, there),
        3 => parts.insert(here, parts[there]),
        4 => parts.insert(here, foreign[random.usize(..foreign.len())]),
        5 | 6 => parts.insert(here, FRAGMENTS[random.usize(..FRAGMENTS.len())]),
        7 => _ = parts.splice(here..here, vec![parts[here]; 1 << random.usize(..11)]),
        _ => {
            let alike = parts[there..].iter().find(|part| class(part) == class(parts[here]));
            parts[here] = alike.copied().unwrap_or(parts[here]);
        }
    }
    parts.concat()
}

/// Gives whether the program was accepted.
fn check(sample: &Sample, mutant: &[u8], runtime: &str) -> Result<bool, String> {
    let entry = sample.path.to_str().unwrap();
    let read = |path: &str| match path {
        _ if path == entry => Ok(mutant.to_vec()),
        EMPTY_RUNTIME => Ok(Vec::new()),
        _ if path.starts_with(ROOT) => std::fs::read(path).map_err(|cause| cause.to_string()),
        _ => Err("outside the project".to_owned()),
    };
    let compiled = catch_unwind(AssertUnwindSafe(|| stage0::compile(entry, runtime, &read)));
    match compiled.map_err(|_| "stage0 panicked")? {
        Ok(module) => wasmparser::validate(&module).map(|_| true).map_err(|cause| cause.to_string()),
        Err(refusal) if runtime == EMPTY_RUNTIME || refusal.to_string().contains("--> ") => Ok(false),
        Err(refusal) => Err(format!("a diagnostic has no place: {refusal}")),
    }
}

#[test]
fn mutants_are_refused_or_validate() {
    let seeds = std::env::var("FIXPOINT_FUZZ_SEEDS").unwrap_or(DEFAULT_SEEDS.to_owned());
    let (start, end) = seeds.split_once("..").expect("seeds are START..END");
    let (corpus, runtime) = (corpus(), format!("{ROOT}/stage1/runtime/core.mere"));
    let (mut accepted, mut refused) = (0, 0);
    for seed in start.parse().unwrap()..end.parse().unwrap() {
        let random = &mut Rng::with_seed(seed);
        for runtime in [&*runtime].into_iter().chain([EMPTY_RUNTIME; MUTANTS_WITHOUT_RUNTIME]) {
            let [sample, other] = [(); 2].map(|()| &corpus[random.usize(..corpus.len())]);
            let edits = 1 + random.usize(..9) / 4;
            let mutant = (0..edits).fold(sample.text.clone(), |text, _| mutate(random, &text, &other.text));
            match check(sample, &mutant, runtime) {
                Ok(true) => accepted += 1,
                Ok(false) => refused += 1,
                Err(fault) => panic!("seed {seed}: {fault}\n{}", String::from_utf8_lossy(&mutant)),
            }
        }
    }
    println!("{accepted} mutants accepted, {refused} refused");
    assert!(accepted > 0 && refused > 0, "the mutants must reach both ends of the compiler");
}
