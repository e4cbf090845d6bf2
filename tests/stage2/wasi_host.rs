//! A program under a host that does the worst that WASI preview 1 allows: it interrupts every call,
//! moves a few bytes at a time, and may refuse to write.

use std::collections::{HashMap, VecDeque};

use wasmtime::{Caller, Engine, Linker, Module, Store};

use crate::compile::{build_with, module_of};
use crate::support::built::{STAGE0, STAGE2};

const WASI: &str = "wasi_snapshot_preview1";

// From the specification's `errno`.
const SUCCESS: u32 = 0;
const AGAIN: u32 = 6;
const BAD_DESCRIPTOR: u32 = 8;
const INTERRUPTED: u32 = 27;
const NO_SPACE: u32 = 51;
const NOT_SUPPORTED: u32 = 58;
const NOT_PERMITTED: u32 = 63;
const BROKEN_PIPE: u32 = 64;

const STDIN: u32 = 0;
const STDOUT: u32 = 1;
const STDERR: u32 = 2;
const FOLDER: u32 = 3;
const FILE: u32 = 4;
const BYTES_AT_A_TIME: usize = 3;

#[derive(Default)]
struct Host {
    /// By descriptor. What is written to one can be read from it, and every path is the one file.
    streams: HashMap<u32, VecDeque<u8>>,
    /// The error that each write to a descriptor gets.
    refusals: HashMap<u32, u32>,
    calls: usize,
    status: u32,
}

impl Host {
    /// Gives each of `answers` in turn.
    fn answer(&mut self, answers: &[u32]) -> u32 {
        let answer = answers[self.calls];
        self.calls = (self.calls + 1) % answers.len();
        answer
    }

    fn text(&self, descriptor: u32) -> String {
        String::from_utf8(self.streams.get(&descriptor).cloned().unwrap_or_default().into()).unwrap()
    }
}

type Guest<'a> = Caller<'a, Host>;

fn memory<'a>(guest: &'a mut Guest) -> (&'a mut [u8], &'a mut Host) {
    guest.get_export("memory").unwrap().into_memory().unwrap().data_and_store_mut(guest)
}

fn word(memory: &mut [u8], address: u32) -> &mut [u8; 4] {
    memory[address as usize..].first_chunk_mut().unwrap()
}

/// Lets `work` move the first few bytes of a read or a write, at its third attempt.
fn transfer(mut guest: Guest, vector: u32, moved: u32, work: impl Fn(&mut Host, &mut [u8]) -> usize) -> u32 {
    let (memory, host) = memory(&mut guest);
    let answer = host.answer(&[INTERRUPTED, AGAIN, SUCCESS]);
    if answer == SUCCESS {
        let [start, length] = [vector, vector + 4].map(|at| u32::from_le_bytes(*word(memory, at)) as usize);
        let count = work(host, &mut memory[start..start + length.min(BYTES_AT_A_TIME)]);
        *word(memory, moved) = (count as u32).to_le_bytes();
    }
    answer
}

fn read(guest: Guest, descriptor: u32, vector: u32, _: u32, moved: u32) -> u32 {
    transfer(guest, vector, moved, |host, buffer| {
        std::io::Read::read(host.streams.entry(descriptor).or_default(), buffer).unwrap()
    })
}

fn write(guest: Guest, descriptor: u32, vector: u32, _: u32, moved: u32) -> u32 {
    if let Some(refusal) = guest.data().refusals.get(&descriptor) {
        return *refusal;
    }
    transfer(guest, vector, moved, |host, buffer| {
        host.streams.entry(descriptor).or_default().extend(&*buffer);
        buffer.len()
    })
}

/// Puts `words` at `address`, and succeeds.
fn reply(guest: &mut Guest, address: u32, words: &[u32]) -> u32 {
    for (at, value) in (address..).step_by(4).zip(words) {
        *word(memory(guest).0, at) = value.to_le_bytes();
    }
    SUCCESS
}

fn linker(engine: &Engine) -> wasmtime::Result<Linker<Host>> {
    let mut linker = Linker::new(engine);
    linker.func_wrap(WASI, "fd_read", read)?.func_wrap(WASI, "fd_write", write)?;
    linker.func_wrap(WASI, "poll_oneoff", |_: u32, _: u32, _: u32, _: u32| NOT_PERMITTED)?;
    linker.func_wrap(WASI, "fd_close", |_: u32| SUCCESS)?;
    linker.func_wrap(WASI, "fd_fdstat_get", |_: u32, _: u32| NOT_SUPPORTED)?;
    linker.func_wrap(WASI, "fd_filestat_get", |_: u32, _: u32| NOT_SUPPORTED)?;
    // The one folder is named "." and a NUL.
    linker.func_wrap(
        WASI,
        "fd_prestat_get",
        |mut guest: Guest, descriptor: u32, at: u32| match descriptor {
            FOLDER => reply(&mut guest, at, &[0, 2]),
            _ => BAD_DESCRIPTOR,
        },
    )?;
    linker.func_wrap(WASI, "fd_prestat_dir_name", |mut guest: Guest, _: u32, at: u32, _: u32| {
        memory(&mut guest).0[at as usize..][..2].copy_from_slice(b".\0");
        SUCCESS
    })?;
    let open = |mut guest: Guest, _: u32, _: u32, _: u32, _: u32, _: u32, _: u64, _: u64, _: u32, at: u32| {
        match guest.data_mut().answer(&[INTERRUPTED, INTERRUPTED, SUCCESS]) {
            SUCCESS => reply(&mut guest, at, &[FILE]),
            error => error,
        }
    };
    linker.func_wrap(WASI, "path_open", open)?;
    linker.func_wrap(WASI, "proc_exit", |mut guest: Guest, status: u32| -> wasmtime::Result<()> {
        guest.data_mut().status = status;
        wasmtime::bail!("exited")
    })?;
    Ok(linker)
}

fn run(module: &[u8], host: Host) -> Host {
    let engine = Engine::default();
    let module = Module::new(&engine, module).unwrap();
    let (mut linker, mut store) = (linker(&engine).unwrap(), Store::new(&engine, host));
    linker.define_unknown_imports_as_traps(&module).unwrap();
    let instance = linker.instantiate(&mut store, &module).unwrap();
    let ending = instance.get_typed_func::<(), ()>(&mut store, "_start").unwrap().call(&mut store, ());
    assert!(ending.is_ok() || store.data().status != 0, "{ending:?}");
    store.into_data()
}

/// Runs what stage0 and stage2 make of `source`, with one descriptor refusing every write.
fn runs(source: &str, refusal: Option<(u32, u32)>) -> [Host; 2] {
    [&*STAGE0, &*STAGE2].map(|compiler| {
        let host = Host { refusals: refusal.into_iter().collect(), ..Host::default() };
        run(module_of(&build_with(compiler, source, &[])).bytes(), host)
    })
}

#[test]
fn interrupted_and_short_transfers_lose_nothing() {
    let source = r#"{ write_file "f" (str_repeat "héllo " 2000); print_err "saved"; read_file "f" }"#;
    for host in runs(source, None) {
        assert_eq!(host.text(STDOUT), format!("\"{}\"\n", "héllo ".repeat(2000)));
        assert_eq!((host.status, host.text(STDERR)), (0, "saved\n".to_owned()));
    }
}

#[test]
fn lines_of_input_may_arrive_in_pieces() {
    let module = module_of(&build_with(&STAGE2, "(read_line (), read_line (), read_stdin ())", &[]));
    let streams = HashMap::from([(STDIN, VecDeque::from(*b"first line\nsecond\nthe rest\nof it"))]);
    let host = run(module.bytes(), Host { streams, ..Host::default() });
    assert_eq!(host.text(STDOUT), "(\"first line\", \"second\", \"the rest\\nof it\")\n");
}

/// Node answers so when stdin is a file.
#[test]
fn input_that_cannot_be_polled_is_ready() {
    let module = module_of(&build_with(&STAGE2, "(stdin_byte (), stdin_byte ())", &[]));
    let streams = HashMap::from([(STDIN, VecDeque::from(*b"a"))]);
    assert_eq!(run(module.bytes(), Host { streams, ..Host::default() }).text(STDOUT), "(97, -1)\n");
}

#[test]
fn a_write_that_fails_is_never_a_success() {
    for (source, refusal, complaint) in [
        ("1", (STDOUT, BROKEN_PIPE), ""),
        ("1", (STDOUT, NO_SPACE), "cannot write to stdout\n"),
        (r#"write_file "f" "text""#, (FILE, NO_SPACE), "write_file: f: No space left on device\n"),
    ] {
        for host in runs(source, Some(refusal)) {
            assert_eq!((host.status, host.text(STDERR).as_str()), (1, complaint));
        }
    }
}
