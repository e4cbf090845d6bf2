//! The one module that owns wasmtime: a module and an [`Invocation`] in, an [`Outcome`] out.
//!
//! This file turns wasm into native code, at most once for each hash and
//! configuration. Its neighbours run that code and serve its WASI calls.

mod detour;
mod file_calls;
mod functions;
mod guest;
mod linking;
mod path_calls;
mod paths;
mod pinned;
mod profiler;
mod run;
mod settings;
mod stop;
mod system_calls;
#[cfg(all(test, unix))]
mod wasi_tests;
mod watch;
mod write_calls;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Result, bail, ensure};
use wasmtime::{Linker, Module};

use crate::exec::artifact::Artifact;
use crate::exec::assembly::Assembly;
use crate::exec::cache::Cache;
use crate::exec::conditions::{Conditions, Run};
use crate::exec::invocation::{Effort, Ending, Invocation, Outcome};
use crate::support::digest::Digest;
use crate::support::quantity::Size;
use crate::wasm::{memories, proposals};
use functions::Functions;
use guest::Guest;
use linking::Linked;
use settings::Settings;

const LARGEST_STACK: Size = Size::mib(64 << 10);

/// Runs wasm modules. It can be shared among threads, but not used from a rayon job.
pub struct Engine {
    cache: Cache,
    jobs: usize,
    linkers: Mutex<HashMap<Settings, Arc<Linker<Guest>>>>,
    modules: Mutex<HashMap<(Digest, Settings), Slot>>,
    /// For each [`Effort`], so that the many small modules do not crowd out the few that last.
    functions: [Arc<Functions>; 2],
    /// The engine that this one stands in for, and the modules that are left to it.
    parent: Option<(Arc<Engine>, HashSet<Digest>)>,
}

/// Native code, or the engine's reason for refusing the module.
type Compiled = Result<Module, Refusal>;

/// Why there is no native code, by whose fault that is.
#[derive(Clone)]
enum Refusal {
    Module(String),
    Host(String),
}

/// Filled by the first thread that needs a module, while the others wait.
type Slot = Arc<OnceLock<Compiled>>;

impl Engine {
    /// An engine that keeps its results in `cache`, and does as many things at once as there are cores.
    pub fn new(cache: Cache) -> Engine {
        let cores = std::thread::available_parallelism();
        Engine::with_jobs(cache, cores.unwrap_or(NonZeroUsize::MIN))
    }

    /// An engine whose users run at most `jobs` programs at once.
    pub fn with_jobs(cache: Cache, jobs: NonZeroUsize) -> Engine {
        Engine {
            cache,
            jobs: jobs.get(),
            linkers: Mutex::default(),
            modules: Mutex::default(),
            functions: Default::default(),
            parent: None,
        }
    }

    /// An engine for one job among very many, whose modules are near copies of one another. It keeps
    /// nothing when it is dropped but the code of each function; this engine runs the `lasting` modules.
    pub(crate) fn for_a_while(self: Arc<Engine>, lasting: HashSet<Digest>) -> Result<Engine> {
        let engine = Engine::with_jobs(Cache::temporary()?, NonZeroUsize::MIN);
        Ok(Engine { functions: self.functions.clone(), parent: Some((self, lasting)), ..engine })
    }

    /// How many programs to run at once.
    pub fn jobs(&self) -> usize {
        self.jobs
    }

    /// The cache of native code and builds.
    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    #[doc(hidden)]
    /// Runs `module`, and keeps its native code for the next time.
    ///
    /// Whatever the module does is an [`Outcome`]; an error means that the host failed.
    pub fn run(&self, module: &Artifact, invocation: Invocation) -> Result<Outcome> {
        Ok(self.run_under(module, invocation, &Conditions::default())?.outcome)
    }

    /// [`Engine::run`], under further conditions.
    pub(crate) fn run_under(
        &self,
        module: &Artifact,
        invocation: Invocation,
        conditions: &Conditions,
    ) -> Result<Run> {
        if let Some((parent, _)) = self.parent.as_ref().filter(|(_, own)| own.contains(&module.digest())) {
            return parent.run_under(module, invocation, conditions);
        }
        self.start(module, invocation, conditions, |engine, part, settings| {
            let slot = {
                let mut modules = self.modules.lock().expect("no holder panics");
                modules.entry((part.digest(), settings)).or_default().clone()
            };
            slot.get_or_init(|| {
                self.load_or_compile(
                    engine,
                    part,
                    conditions.lineage.filter(|_| part.digest() == module.digest()),
                )
            })
            .clone()
        })
    }

    #[doc(hidden)]
    /// Runs a module that will not be seen again, and keeps nothing.
    pub fn run_once(&self, module: &Artifact, invocation: Invocation) -> Result<Outcome> {
        Ok(self.run_once_under(module, invocation, &Conditions::default())?.outcome)
    }

    /// [`Engine::run_once`], under further conditions.
    pub(crate) fn run_once_under(
        &self,
        module: &Artifact,
        invocation: Invocation,
        conditions: &Conditions,
    ) -> Result<Run> {
        self.start(module, invocation, conditions, |engine, part, _| compile(engine, part))
    }

    /// Runs a module whose result is to be kept. Its native code is many times the size of that,
    /// so it is kept only if the result will not do for another time.
    pub(crate) fn run_for_result(
        &self,
        module: &Artifact,
        invocation: Invocation,
        conditions: &Conditions,
    ) -> Result<Run> {
        let new = RefCell::new(Vec::new());
        let run =
            self.start(module, invocation, conditions, |engine, part, _| match self.load(engine, part) {
                Some(loaded) => Ok(loaded),
                None => {
                    compile(engine, part).inspect(|code| new.borrow_mut().push((part.clone(), code.clone())))
                }
            })?;
        new.take().iter().filter(|_| !run.is_repeatable).for_each(|(part, code)| self.keep(part, code));
        Ok(run)
    }

    /// Runs `module` and whatever it is linked to, with the native code that `code_of` gives for each.
    fn start(
        &self,
        module: &Artifact,
        invocation: Invocation,
        conditions: &Conditions,
        code_of: impl Fn(&wasmtime::Engine, &Artifact, Settings) -> Compiled,
    ) -> Result<Run> {
        let settings = Settings::for_module(module, &invocation, conditions);
        let linker = self.linker(settings)?;
        let link = || {
            let refusal = |error| module.flaw().map_or(format!("{error:#}"), |flaw| format!("it is {flaw}"));
            let mut assembly =
                Assembly::of(module, &conditions.launch).map_err(refusal).map_err(Refusal::Module)?;
            assembly.parts.iter_mut().for_each(|part| part.module = bounded(&part.module, &invocation));
            let modules = assembly.parts.iter().map(|part| code_of(linker.engine(), &part.module, settings));
            Ok(Linked { modules: modules.collect::<Result<_, _>>()?, assembly })
        };
        let linked = match link() {
            Ok(linked) => linked,
            Err(Refusal::Host(reason)) => bail!(reason),
            Err(Refusal::Module(reason)) => return Ok(Outcome::of(Ending::NotRunnable(reason)).into()),
        };
        let guest = linked.assembly.parts[linked.assembly.guest_position()].module.clone();
        let mut run = run::supervise(linker, linked, invocation, conditions.clone())?;
        run.outcome.stack_mut().module = Some(guest);
        Ok(run)
    }

    /// Changes with the harness's own code, with wasmtime's version and with the host's processor.
    pub(crate) fn fingerprint(&self) -> Result<(&'static str, u64)> {
        static OF_WASMTIME: OnceLock<u64> = OnceLock::new();
        let linker = self.linker(Settings::of(&Invocation::default(), &Conditions::default()))?;
        Ok((env!("HARNESS_FINGERPRINT"), *OF_WASMTIME.get_or_init(|| compatibility(linker.engine()))))
    }

    fn linker(&self, settings: Settings) -> Result<Arc<Linker<Guest>>> {
        let stack = settings.stack;
        ensure!(stack.0 <= LARGEST_STACK.0, "a stack of {stack} is above the limit of {LARGEST_STACK}");
        let mut linkers = self.linkers.lock().expect("no holder panics");
        if let Some(linker) = linkers.get(&settings) {
            return Ok(linker.clone());
        }
        let mut config = settings.config();
        config.enable_incremental_compilation(self.functions[settings.effort as usize].clone())?;
        let mut linker = Linker::new(&wasmtime::Engine::new(&config)?);
        wasmtime_wasi::p1::add_to_linker_sync(&mut linker, |guest: &mut Guest| &mut guest.wasi)?;
        linker.allow_shadowing(true);
        system_calls::add_to(&mut linker)?;
        file_calls::add_to(&mut linker)?;
        path_calls::add_to(&mut linker)?;
        write_calls::add_to(&mut linker)?;
        Ok(linkers.entry(settings).or_insert(Arc::new(linker)).clone())
    }

    fn load_or_compile(
        &self,
        engine: &wasmtime::Engine,
        module: &Artifact,
        lineage: Option<Digest>,
    ) -> Compiled {
        if let Some(loaded) = self.load(engine, module) {
            return Ok(loaded);
        }
        let compiled = match lineage.filter(|_| self.cache.is_lasting()) {
            Some(lineage) => self.compile_successor(engine, module, lineage),
            None => compile(engine, module),
        };
        compiled.inspect(|code| self.keep(module, code))
    }

    fn load(&self, engine: &wasmtime::Engine, module: &Artifact) -> Option<Module> {
        let code = self.cache.get(key_of_code(engine, module))?;
        // SAFETY: wasmtime trusts these bytes to be what `serialize` wrote. The cache has
        // checked them against their key and checksum, in a folder that only this user writes.
        unsafe { Module::deserialize(engine, code) }.ok()
    }

    fn keep(&self, module: &Artifact, code: &Module) {
        if self.cache.is_lasting()
            && let Ok(bytes) = code.serialize()
        {
            self.cache.put(key_of_code(code.engine(), module), &bytes);
        }
    }

    /// Compiles `module` with the functions of the last one of its `lineage` at hand, and leaves its own for the next.
    /// Cranelift takes only those whose keys match, so a wrong lineage costs nothing but time.
    fn compile_successor(&self, engine: &wasmtime::Engine, module: &Artifact, lineage: Digest) -> Compiled {
        let key = Digest::of_value(&("native functions", lineage, compatibility(engine)));
        let functions = &self.functions[Effort::Full as usize];
        let start = functions.unpack(&self.cache.get(key).unwrap_or_default());
        compile(engine, module).inspect(|_| self.cache.put(key, &functions.pack(start)))
    }
}

/// `module`, with its shared memories held to the limit.
fn bounded(module: &Artifact, invocation: &Invocation) -> Artifact {
    let bounded =
        invocation.limits.memory.and_then(|limit| memories::with_shared_bounded(module.bytes(), limit.0));
    bounded.map_or_else(|| module.clone(), Artifact::new)
}

fn compile(engine: &wasmtime::Engine, module: &Artifact) -> Compiled {
    Module::from_binary(engine, module.bytes()).map_err(|error| {
        if wasmparser::Parser::is_component(module.bytes()) {
            let reason = "it is a component, and only core modules for WASI preview 1 are run";
            return Refusal::Module(format!("{reason}: the component model is not supported"));
        }
        if let Some(flaw) = module.flaw() {
            return Refusal::Module(format!("it is {flaw}"));
        }
        match proposals::unsupported_in(module.bytes()).join(" and ") {
            names if !names.is_empty() => Refusal::Host(format!(
                "a module is valid, but uses {names}, which the engine does not support"
            )),
            _ if guest::is_from_system(&error) => {
                Refusal::Host(format!("cannot make native code: {error:#}"))
            }
            _ => Refusal::Module(format!("wasmtime refuses it: {error:#}")),
        }
    })
}

fn key_of_code(engine: &wasmtime::Engine, module: &Artifact) -> Digest {
    Digest::of_value(&("native code", module.digest(), compatibility(engine)))
}

fn compatibility(engine: &wasmtime::Engine) -> u64 {
    let mut hasher = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut hasher);
    hasher.finish()
}
