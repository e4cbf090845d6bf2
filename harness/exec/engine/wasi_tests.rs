//! Seeded sequences of WASI calls: the wrappers held against stock wasmtime-wasi, and the
//! cache's record of reads held against making the calls again after the files were edited.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;
use wasmtime::{Instance, Linker, Module, Store, Val, ValType};
use wasmtime_wasi::p1::types::Errno;

use super::guest::{Capture, Guest, WASI};
use super::{Engine, Settings};
use crate::exec::cache::Cache;
use crate::exec::conditions::Conditions;
use crate::exec::invocation::{Invocation, World};
use crate::exec::mounts::Mount;
use crate::support::files::scratch_folder;

/// Each function of preview 1, with a letter for each argument or pair of them: see [`Call::random`].
const FUNCTIONS: &str = "args_get:oB args_sizes_get:oB environ_get:oB environ_sizes_get:oB clock_res_get:co \
    clock_time_get:cno fd_advise:fnnc fd_allocate:fnn fd_close:f fd_datasync:f fd_fdstat_get:fo \
    fd_fdstat_set_flags:fl fd_fdstat_set_rights:frr fd_filestat_get:fo fd_filestat_set_size:fn \
    fd_filestat_set_times:fnnk fd_pread:fvno fd_prestat_get:fo fd_prestat_dir_name:fb fd_pwrite:fvno fd_read:fvo \
    fd_readdir:fblo fd_renumber:ff fd_seek:fnco fd_sync:f fd_tell:fo fd_write:fvo path_create_directory:dp \
    path_filestat_get:dlpo path_filestat_set_times:dlpnnk path_link:dlpdP path_open:dlpkrrlo path_readlink:dpbo \
    path_remove_directory:dp path_rename:dpdp path_symlink:pdp path_unlink_file:dp poll_oneoff:so proc_exit:n \
    proc_raise:n sched_yield: random_get:b sock_accept:flo sock_recv:fvloo sock_send:fvlo sock_shutdown:fl";

const NAMES: [&str; 5] = ["file", "folder", "link", "way", "new"];

/// Where the arguments and results lie in memory.
const VECTOR: usize = 512;
const SUBSCRIPTION: usize = 576;
const RESULT: usize = 768;
const BUFFER: usize = 1024;
const END: usize = 2048;

#[derive(Debug)]
struct Call {
    name: &'static str,
    arguments: Vec<i64>,
    paths: Vec<String>,
    /// What is put in memory beforehand, besides the paths.
    data: Vec<(usize, Vec<u8>)>,
}

fn functions() -> impl Iterator<Item = (&'static str, &'static str)> {
    FUNCTIONS.split_whitespace().filter_map(|entry| entry.split_once(':'))
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn random_path(rng: &mut Rng) -> String {
    let shapes = [
        "N", "N", "N", "N", "N/N", "N/N", "N/", "N/.", "./N", "N/..", "N/../N", "N//N", "../N", ".", "", "/N",
    ];
    let shape = pick(rng, &shapes);
    let part = |letter: char| if letter == 'N' { pick(rng, &NAMES).to_owned() } else { letter.into() };
    shape.chars().map(part).collect()
}

impl Call {
    fn random(rng: &mut Rng, (name, letters): (&'static str, &'static str)) -> Call {
        let mut call = Call { name, arguments: Vec::new(), paths: Vec::new(), data: Vec::new() };
        for letter in letters.chars() {
            let arguments = match letter {
                'f' => vec![pick(rng, &[0, 1, 3, 4, 5, 5, 5, 6, 6, 7])],
                'd' => vec![pick(rng, &[1, 3, 3, 3, 3, 3, 3, 4, 5, 6])],
                'l' => vec![rng.i64(0..2)],
                'c' => vec![rng.i64(0..5)],
                'n' => vec![rng.i64(0..40)],
                'k' => vec![pick(rng, &[0, 0, 0, 0, 1, 1, 2, 5, 8, 9, 16])],
                'r' => vec![pick(rng, &[2, 2, 64, 66])],
                'o' if rng.u8(..40) == 0 => vec![pick(rng, &[RESULT as i64 + 1, 1 << 20])],
                'o' => vec![RESULT as i64],
                'B' => vec![BUFFER as i64],
                'b' => vec![BUFFER as i64, pick(rng, &[0, 3, 30, 1000, 1000])],
                'p' => {
                    vec![256 * call.paths.len() as i64, call.paths.push_mut(random_path(rng)).len() as i64]
                }
                'P' => vec![256, call.paths.push_mut(format!("new{}", random_path(rng))).len() as i64],
                'v' => {
                    call.data.push((VECTOR, [BUFFER as u32, rng.u32(..20)].map(u32::to_le_bytes).concat()));
                    call.data.push((BUFFER, b"some text that is written".into()));
                    vec![VECTOR as i64, 1]
                }
                's' => {
                    let fields = [7, rng.u64(..4), rng.u64(..6), rng.u64(..1000), 0, rng.u64(..2)];
                    call.data.push((SUBSCRIPTION, fields.map(u64::to_le_bytes).concat()));
                    vec![SUBSCRIPTION as i64, BUFFER as i64, rng.i64(0..2)]
                }
                _ => panic!("no argument is called {letter}"),
            };
            call.arguments.extend(arguments);
        }
        call
    }
}

/// A call's error number, or `None` for a trap; and the memory that it may have written.
type Answer = (Option<i32>, Vec<u8>);

/// The wrappers, stock wasmtime-wasi, and a module that exports a caller of each function.
struct Bench {
    wrapped: std::sync::Arc<Linker<Guest>>,
    stock: Linker<Guest>,
    module: Module,
}

struct Running(Store<Guest>, Instance);

impl Bench {
    fn new() -> Result<Bench> {
        let settings = Settings::of(&Invocation::default(), &Conditions::default());
        let wrapped = Engine::new(Cache::temporary()?).linker(settings)?;
        let mut stock = Linker::new(wrapped.engine());
        wasmtime_wasi::p1::add_to_linker_sync(&mut stock, |guest: &mut Guest| &mut guest.wasi)?;
        let mut store = Store::new(stock.engine(), guest(&Invocation::default())?);
        let offered: Vec<_> =
            stock.iter(&mut store).filter_map(|(_, name, it)| Some((name, it.into_func()?))).collect();
        let names = BTreeSet::from_iter(offered.iter().map(|(name, _)| *name));
        assert_eq!(names, functions().map(|(name, _)| name).collect());
        let (mut imports, mut callers) = (String::new(), String::new());
        for (name, function) in offered {
            let kind = function.ty(&store);
            let params: String = kind.params().map(|each| format!("(param {each})")).collect();
            let signature =
                params + &String::from_iter(kind.results().map(|each| format!("(result {each})")));
            let passed: String = (0..kind.params().len()).map(|at| format!("(local.get {at})")).collect();
            imports += &format!("(import {WASI:?} {name:?} (func ${name} {signature}))");
            callers += &format!("(func (export {name:?}) {signature} (call ${name} {passed}))");
        }
        let binary = wat::parse_str(format!("{imports} (memory (export \"memory\") 1) {callers}"))?;
        Ok(Bench { module: Module::from_binary(stock.engine(), &binary)?, wrapped, stock })
    }

    fn start(&self, linker: &Linker<Guest>, mounts: &[Mount], world: World) -> Result<Running> {
        let (args, env) = (vec!["name".to_owned()], vec![("A".to_owned(), "b".to_owned())]);
        let invocation = Invocation { args, env, mounts: mounts.to_vec(), world, ..Invocation::default() };
        let mut store = Store::new(linker.engine(), guest(&invocation)?);
        let instance = linker.instantiate(&mut store, &self.module)?;
        Ok(Running(store, instance))
    }
}

fn guest(invocation: &Invocation) -> Result<Guest> {
    Guest::new(invocation, &Conditions::default(), &Capture::new())
}

impl Running {
    fn make(&mut self, call: &Call) -> Answer {
        let Running(store, instance) = self;
        let memory = instance.get_memory(&mut *store, "memory").unwrap();
        memory.data_mut(&mut *store)[..END].fill(0);
        let paths = call.paths.iter().enumerate().map(|(number, path)| (256 * number, path.clone().into()));
        for (address, bytes) in paths.chain(call.data.clone()) {
            memory.write(&mut *store, address, &bytes).unwrap();
        }
        let function = instance.get_func(&mut *store, call.name).unwrap();
        let kind = function.ty(&*store);
        let typed = |(kind, value): (ValType, &i64)| {
            if kind.is_i64() { Val::I64(*value) } else { Val::I32(*value as i32) }
        };
        assert_eq!(kind.params().len(), call.arguments.len(), "{call:?}");
        let arguments: Vec<Val> = kind.params().zip(&call.arguments).map(typed).collect();
        let mut results = vec![Val::I32(0); kind.results().len()];
        match function.call(&mut *store, &arguments, &mut results) {
            Ok(()) => (results[0].i32(), memory.data(&*store)[RESULT..END].to_vec()),
            Err(_) => (None, Vec::new()),
        }
    }
}

/// `answer` without what differs between two hosts, or is pinned.
fn comparable(call: &Call, (errno, mut memory): Answer) -> Answer {
    const IN_BUFFER: usize = BUFFER - RESULT;
    match call.name {
        _ if errno != Some(0) => memory.clear(),
        "clock_time_get" | "clock_res_get" | "random_get" => memory.clear(),
        // WASI gives a clock's event no count of bytes.
        "poll_oneoff" => memory[IN_BUFFER + 16] = 0,
        "fd_filestat_get" | "path_filestat_get" if memory[16] == 3 => memory = vec![3],
        "fd_filestat_get" | "path_filestat_get" => memory = [&memory[16..17], &memory[32..40]].concat(),
        "fd_readdir" if call.arguments[2] < 1000 => memory.truncate(4),
        "fd_readdir" => {
            let (mut entries, mut rest) = (BTreeSet::new(), &memory[IN_BUFFER..]);
            while rest[16] > 0 {
                let entry;
                (entry, rest) = rest.split_at(24 + usize::from(rest[16]));
                entries.insert(&entry[16..]);
            }
            memory = entries.into_iter().flatten().copied().collect();
        }
        _ => {}
    }
    (errno, memory)
}

fn plant(top: &Path) -> Result<()> {
    fs::create_dir_all(top.join("folder/folder"))?;
    fs::write(top.join("file"), "content")?;
    fs::write(top.join("folder/file"), "content")?;
    symlink("file", top.join("link"))?;
    symlink("folder", top.join("way"))?;
    Ok(symlink("../file", top.join("folder/link"))?)
}

/// A writable folder and a read-only one.
fn mounts_in(top: &Path) -> Result<[Mount; 2]> {
    let [own, other] = ["own/top", "other/top"].map(|name| top.join(name));
    plant(&own).and(plant(&other))?;
    Ok([Mount::writable(&own, ".")?, Mount::read_only(&other, "/other")?])
}

#[test]
fn every_call_answers_as_stock_wasmtime_does() -> Result<()> {
    let bench = Bench::new()?;
    let opens = functions().filter(|(name, _)| *name == "path_open").flat_map(|open| [open; 10]);
    let choices: Vec<_> =
        functions().chain(functions().filter(|(name, _)| name.starts_with("path_"))).chain(opens).collect();
    let mut successes = BTreeSet::new();
    for seed in 0..200 {
        let (rng, folder) = (&mut Rng::with_seed(seed), scratch_folder()?);
        let world = if seed % 2 == 0 { World::default() } else { World::Real };
        let mut ours = bench.start(&bench.wrapped, &mounts_in(&folder.path().join("ours"))?, world)?;
        let mut stock = bench.start(&bench.stock, &mounts_in(&folder.path().join("stock"))?, World::Real)?;
        for _ in 0..100 {
            let function = pick(rng, &choices);
            let call = Call::random(rng, function);
            let places = &ours.0.data().places;
            let is_opened =
                |folder: &i64| places.get(&(*folder as i32)).is_some_and(|place| !place.path.is_empty());
            let may_leave_folder = !call.paths.is_empty() && call.arguments.iter().any(is_opened);
            let [found, expected] = [&mut ours, &mut stock].map(|side| comparable(&call, side.make(&call)));
            // Links and `..` may lead anywhere within the mounts, and then the two have parted.
            if found != expected && expected.0 == Some(Errno::Perm as i32) && may_leave_folder {
                break;
            }
            assert_eq!(found, expected, "seed {seed}: {call:?}");
            successes.extend((found.0 == Some(0)).then_some(call.name));
        }
    }
    let never = ["fd_allocate", "fd_fdstat_set_rights", "proc_", "sock_"];
    let mut unproved = functions().map(|(name, _)| name).filter(|name| !successes.contains(name));
    assert_eq!(unproved.find(|name| !never.iter().any(|start| name.starts_with(start))), None);
    Ok(())
}

/// Replaces a name with nothing, a file, a folder, or a link of either kind. Many an edit fails, harmlessly.
fn edit(rng: &mut Rng, top: &Path) {
    let name = top.join(pick(rng, &["", "", "folder"])).join(pick(rng, &NAMES));
    let _ = fs::remove_file(&name).or_else(|_| fs::remove_dir_all(&name));
    let _ = match rng.u8(..6) {
        0 => Ok(()),
        1 => fs::write(name, pick(rng, &["content", "another", ""])),
        2 => fs::create_dir(name),
        3 => fs::hard_link(top.join("file"), name),
        4 => symlink(top.join(pick(rng, &NAMES)), name),
        _ => symlink(
            pick(rng, &["file", "./file", "folder", "folder/file", "../file", "link", "new", "."]),
            name,
        ),
    };
}

#[test]
fn reads_that_still_hold_give_the_same_answers_again() -> Result<()> {
    let bench = Bench::new()?;
    let looks =
        ["path_open", "path_filestat_get", "path_readlink", "fd_readdir", "fd_filestat_get", "fd_read"];
    let choices: Vec<_> = functions().filter(|(name, _)| looks.contains(name)).collect();
    let (mut hits, mut changes) = (0, 0);
    for seed in 0..150 {
        let (rng, folder) = (&mut Rng::with_seed(seed), scratch_folder()?);
        let top = folder.path().join("top");
        plant(&top)?;
        let mounts = [Mount::read_only(&top, ".")?];
        for round in 0..20 {
            let mut calls = Vec::new();
            for _ in 0..8 {
                let function = pick(rng, &choices);
                calls.push(Call::random(rng, function));
            }
            let run = || {
                let mut running = bench.start(&bench.wrapped, &mounts, World::default())?;
                let answers: Vec<Answer> = calls.iter().map(|call| running.make(call)).collect();
                anyhow::Ok((answers, running.0.into_data().reads))
            };
            let (warm, reads) = run()?;
            edit(rng, &top);
            let (is_hit, cold) = (reads.still_hold(&mounts), run()?.0);
            for ((call, warm), cold) in calls.iter().zip(&warm).zip(&cold).filter(|_| is_hit) {
                assert_eq!(warm, cold, "seed {seed}, round {round}: {call:?}");
            }
            hits += usize::from(is_hit);
            changes += usize::from(warm != cold);
        }
    }
    assert!(hits > 300 && changes > 300, "{hits} hits and {changes} changes are too few to show anything");
    Ok(())
}
