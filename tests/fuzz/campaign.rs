//! A target in; its cases are run, seed after seed, and a count of how they ended comes out.
//!
//! `FIXPOINT_FUZZ_FIRST` is the first seed. With `FIXPOINT_FUZZ_SECONDS` a target goes on until
//! the process has used that much CPU time, so choose one target at a time.
//!
//! A case is written to `target/tmp/fuzz/TARGET-FIRST/current` before it runs, so that it is there
//! even after a crash. When it fails, that folder is renamed to its seed.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use fastrand::Rng;

/// A case that is still running after this long ends the process.
const TIME_CAP: Duration = Duration::from_secs(120);
const MOST_FAULTS: usize = 50;

/// How a case ended, in a word; or else what is wrong.
pub type Verdict = Result<String, String>;

pub trait Target {
    type Case;

    const NAME: &str;
    /// How many cases an ordinary `cargo test` runs.
    const QUICK_CASES: u64;
    /// Endings that some case must reach, or the mutations are too wild or too tame.
    const ENDINGS: &[&str];

    fn generate(&self, random: &mut Rng) -> Self::Case;

    /// The files that reproduce a case, by name.
    fn files(case: &Self::Case) -> Vec<(&str, &[u8])>;

    fn check(&self, case: &Self::Case) -> Verdict;
}

#[derive(Default)]
struct Tally {
    endings: BTreeMap<String, u64>,
    faults: usize,
    /// The longest time of a case, and its seed.
    slowest: (Duration, u64),
}

pub fn run<T: Target>(target: &T) {
    let first = setting("FIXPOINT_FUZZ_FIRST").unwrap_or(0);
    let budget = setting("FIXPOINT_FUZZ_SECONDS").map(Duration::from_secs);
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("fuzz/{}-{first}", T::NAME));
    let _ = fs::remove_dir_all(&folder);
    let watchdog = start_watchdog(folder.join("current"));
    let (mut tally, mut seed, start) = (Tally::default(), first, cpu_time());
    let goes_on = |seed| budget.map_or(seed < first + T::QUICK_CASES, |budget| cpu_time() - start < budget);
    while goes_on(seed) && tally.faults < MOST_FAULTS {
        watchdog.send(()).unwrap();
        run_case(target, seed, &folder, &mut tally);
        seed += 1;
    }
    let (spent, Tally { endings, faults, slowest: (longest, slowest_seed) }) = (cpu_time() - start, tally);
    println!("{}: {} cases from seed {first} in {spent:.0?} of CPU time: {endings:?}", T::NAME, seed - first);
    println!("the slowest was seed {slowest_seed}, at {longest:.1?}");
    assert!(faults == 0, "{faults} cases failed, and are saved in {}", folder.display());
    for ending in T::ENDINGS {
        assert!(endings.contains_key(*ending), "no case ended as `{ending}`");
    }
}

fn run_case<T: Target>(target: &T, seed: u64, folder: &Path, tally: &mut Tally) {
    let case = target.generate(&mut Rng::with_seed(seed));
    let current = folder.join("current");
    fs::create_dir_all(&current).unwrap();
    T::files(&case).into_iter().for_each(|(name, content)| write_anew(&current.join(name), content));
    let start = Instant::now();
    let verdict = catch_unwind(AssertUnwindSafe(|| target.check(&case)));
    tally.slowest = tally.slowest.max((start.elapsed(), seed));
    match verdict.unwrap_or_else(|_| Err("a panic".to_owned())) {
        Ok(ending) => *tally.endings.entry(ending).or_default() += 1,
        Err(fault) => {
            println!("seed {seed}: {fault}");
            fs::rename(current, folder.join(seed.to_string())).unwrap();
            tally.faults += 1;
        }
    }
}

/// Overwriting a file makes some file systems wait for the disk, which a new file does not.
pub fn write_anew(path: &Path, content: &[u8]) {
    let _ = fs::remove_file(path);
    fs::write(path, content).unwrap();
}

fn setting(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

/// Ends the process unless it is sent a message within each `TIME_CAP`, or is dropped.
fn start_watchdog(case: PathBuf) -> Sender<()> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let silence = std::iter::repeat_with(|| receiver.recv_timeout(TIME_CAP)).find_map(Result::err);
        if silence == Some(RecvTimeoutError::Timeout) {
            // The test runner would keep `eprintln!` back, and the exit would lose it.
            let _ = writeln!(std::io::stderr(), "{} has run for {TIME_CAP:?}", case.display());
            std::process::exit(1);
        }
    });
    sender
}

fn cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only fills in `time`.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) }, 0);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
