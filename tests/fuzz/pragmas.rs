//! Adds, garbles, moves, repeats and removes the `//@` lines of the corpus. Stage2 must answer as
//! it must for any mutant, and a program whose code is unchanged must still give its result.

use fastrand::Rng;
use fixpoint::artifact::Artifact;
use fixpoint::corpus::Case;
use fixpoint::invocation::Invocation;
use fixpoint::mounts::Mount;

use crate::campaign::{self, Target, Verdict};
use crate::corpus::{FILES, Mutant, PROGRAMS};
use crate::edits::{self, lines, pick, words};
use crate::stage2::{Answer, Job, Stage2, capped_limits};
use crate::support::built::{ENGINE, MERE};

const MARK: &[u8] = b"//@";
const PRAGMAS: &str = "musttail, inline always, inline never, hot, cold, unroll 1, unroll 2, unroll 3, \
    unroll 8, unroll 64, unroll 999999999, unroll never, tail_mod_cons, stackless, embed";
const GARBLE: &str =
    " ,\t,\r,\n,\0,\x1B,//,//@,@,\",{,`,\\,-,0,1.5,0x10,99999999999999999999,never,é,\u{FEFF}";

/// `musttail` chooses which of two recursive calls gives up its frame.
const STACK_SAVERS: [&[u8]; 3] = [b"tail_mod_cons", b"stackless", b"musttail"];

/// Running a module costs several times as much as building it.
const RUN_ONE_IN: usize = 4;

fn is_pragma(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with(MARK)
}

fn contains(text: &[u8], part: &[u8]) -> bool {
    text.windows(part.len()).any(|window| window == part)
}

fn any_pragma(random: &mut Rng) -> Vec<u8> {
    let pragmas: Vec<&str> = PRAGMAS.split(", ").collect();
    format!("//@{}\n", pick(random, &pragmas)).into_bytes()
}

/// The offset and text of each word that is before any string or comment on its line.
fn places(text: &[u8]) -> Vec<(usize, &[u8])> {
    let (mut places, mut offset, mut is_code) = (Vec::new(), 0, true);
    for word in words(text) {
        if is_code && !word.trim_ascii().is_empty() {
            places.push((offset, word));
        }
        is_code = match word {
            b"\n" => !text[..offset].ends_with(b"\\"),
            b"\"" | b"'" | b"/" => false,
            _ => is_code,
        };
        offset += word.len();
    }
    places
}

/// Puts `pragma` on a line before a binding or a loop, before a name, or before anything.
fn insert(random: &mut Rng, text: &[u8], pragma: &[u8]) -> Vec<u8> {
    let mut places = places(text);
    match random.usize(..8) {
        0..=2 => places.retain(|(_, word)| matches!(*word, b"let" | b"and")),
        3 | 4 => places.retain(|(at, word)| {
            matches!(*word, b"for" | b"while" | b"and") || text[*at..].starts_with(b"let rec")
        }),
        5 | 6 => places.retain(|(_, word)| word[0].is_ascii_lowercase()),
        _ => {}
    }
    let offset = random.choice(places).map_or(text.len(), |(offset, _)| offset);
    let line_start: &[u8] = pick(random, &["\n", "\n", "\n", "\n\n", "\n  ", "\n\t", "\r\n", " "]).as_bytes();
    [&text[..offset], line_start, pragma, &text[offset..]].concat()
}

fn garbled(random: &mut Rng, pragma: &[u8]) -> Vec<u8> {
    let fragments: Vec<&[u8]> = GARBLE.split(',').map(str::as_bytes).chain([&b"\xFF"[..]]).collect();
    let other = any_pragma(random);
    let request = &pragma.trim_ascii()[MARK.len()..];
    [MARK, &edits::mutate(random, request, &other[MARK.len()..], &fragments), b"\n"].concat()
}

fn edit(random: &mut Rng, text: &[u8]) -> Vec<u8> {
    let (lines, fresh) = (lines(text), any_pragma(random));
    let pragma_lines: Vec<usize> = (0..lines.len()).filter(|&at| is_pragma(lines[at])).collect();
    let Some(chosen) = random.choice(pragma_lines) else {
        return insert(random, text, &fresh);
    };
    let pragma = lines[chosen];
    let replaced = |with: &[u8]| [&lines[..chosen].concat(), with, &lines[chosen + 1..].concat()].concat();
    match random.usize(..12) {
        0 => replaced(b""),
        1 => replaced(&pragma.repeat(pick(random, &[2, 3, 1000]))),
        2 => replaced(&fresh),
        3 | 4 => replaced(&[pragma, &fresh].concat()),
        5..=7 => replaced(&garbled(random, pragma)),
        8 => insert(random, &replaced(b""), pragma),
        _ => insert(random, text, &fresh),
    }
}

/// What is left of a program without its white space and the pragmas that keep its result.
fn code(text: &[u8]) -> Vec<u8> {
    let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let before_pragma = |line: &[u8]| match line.windows(MARK.len()).position(|window| window == MARK) {
        Some(start) if !contains(line, b"embed") => line[..start].to_vec(),
        _ => line.to_vec(),
    };
    text.split(is_line_end).flat_map(before_pragma).filter(|byte| !byte.is_ascii_whitespace()).collect()
}

/// Each pragma on which a program's small stack may rest, after the length of the code before it.
fn stack_savers(text: &[u8]) -> Vec<(usize, &[u8])> {
    let (mut savers, mut length) = (Vec::new(), 0);
    for line in lines(text) {
        let words = line.trim_ascii().strip_prefix(MARK).unwrap_or_default();
        let saver =
            STACK_SAVERS.iter().find(|saver| words.split(u8::is_ascii_whitespace).next() == Some(**saver));
        savers.extend(saver.map(|saver| (length, *saver)));
        length += code(line).len();
    }
    savers
}

/// Whether `mutant` must still give the result of `original`.
fn keeps_result(original: &[u8], mutant: &[u8]) -> bool {
    let kept = stack_savers(mutant);
    code(mutant) == code(original) && stack_savers(original).iter().all(|saver| kept.contains(saver))
}

struct Pragmas {
    stage2: Stage2,
    /// The programs that run, and the others that have a pragma.
    programs: Vec<&'static str>,
}

impl Pragmas {
    fn run(&self, module: &Artifact, program: &str) -> Verdict {
        let case = Case::load(&self.stage2.path_of(program)).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let invocation = Invocation {
            mounts: vec![Mount::writable(folder.path(), ".").unwrap()],
            limits: capped_limits(),
            ..case.invocation(MERE.manifest().corpus.as_ref().unwrap().get_ref())
        };
        let outcome = ENGINE.run_once(module, invocation).unwrap();
        case.fault_in_run(&outcome).map_or(Ok("ran".to_owned()), Err)
    }
}

impl Target for Pragmas {
    /// A job, and whether to run its module.
    type Case = (Job, bool);

    const NAME: &str = "pragmas";
    const QUICK_CASES: u64 = 100;
    const ENDINGS: &[&str] = &["accepted", "ran", "ATTRIBUTE"];

    fn generate(&self, random: &mut Rng) -> Self::Case {
        let path = pick(random, &self.programs);
        let edits = pick(random, &[1, 1, 1, 2, 2, 3]);
        let text = (0..edits).fold(FILES[path].clone(), |text, _| edit(random, &text));
        let has_result = path.starts_with("corpus/run/") && keeps_result(&FILES[path], &text);
        (Job::new(random, Mutant { path, text }), has_result && random.usize(..RUN_ONE_IN) == 0)
    }

    fn files((job, _): &Self::Case) -> Vec<(&str, &[u8])> {
        job.files()
    }

    fn check(&self, (job, is_run): &Self::Case) -> Verdict {
        match self.stage2.compile(job)? {
            Answer::Module(module) if *is_run => self.run(&module, job.mutant.path),
            Answer::Module(_) => Ok("accepted".to_owned()),
            Answer::Refusal { code, .. } => Ok(code),
        }
    }
}

#[test]
fn mutated_requests_are_refused_at_a_place_or_keep_the_result() {
    let is_wanted = |path: &&str| path.starts_with("corpus/run/") || contains(&FILES[*path], MARK);
    let programs = PROGRAMS.iter().copied().filter(is_wanted).collect();
    campaign::run(&Pragmas { stage2: Stage2::prepare(), programs });
}
