//! A checked manifest and its folder in, a [`Config`] out. A key that names something
//! that is not there is an error that shows its line.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use toml::Spanned;

use super::config::{Config, Fuzz, Stages, Suite};
use super::hosting::Hosting;
use super::seed;
use super::tables::{CompilerTable, Emits, Manifest, SuiteTable};
use crate::build::isolation::Isolation;
use crate::build::output::Form;
use crate::build::sandbox::Habits;
use crate::build::steps::ARTIFACTS;
use crate::exec::conditions::Launch;
use crate::exec::host::Host;
use crate::exec::mounts::Mount;
use crate::exec::variation::Circumstance;
use crate::support::files;
use crate::support::quantity::Size;

const COMPILER_STACK: Size = Size::mib(512);

impl Manifest {
    /// What this manifest means in the folder `root`, which is a real path.
    pub(crate) fn resolve(&self, root: &Path) -> Result<Config> {
        let suite = |table| suite(self, table, root);
        Ok(Config {
            compiler: stages(self, root)?,
            stage0: seed::stage0(self, root)?,
            stage0_takes_flags: self.widened.stage0.same_compiler,
            stage0_is_seed: stage0_is_seed(self, root).unwrap_or(false),
            built_in: self.stage0.get_ref().builtin.clone().map(Spanned::into_inner),
            corpus: self.corpus.as_ref().map(suite).transpose()?,
            probes: self.probes.as_ref().map(suite).transpose()?,
            lock_folder: self.lock.as_ref().map(|lock| lock.folder.clone()),
            debug: self.debugging.clone(),
            mutate: self.mutate.resolve(&self.source, root)?,
            budgets: self.budgets.clone(),
            allowed_dependences: self.determinism.allow.iter().map(|word| word.get_ref().clone()).collect(),
            fuzz: Fuzz {
                generator: self.fuzz.generator.clone().map(Spanned::into_inner),
                oracle: self.fuzz.oracle.clone().map(Spanned::into_inner),
            },
        })
    }
}

impl From<&SuiteTable> for Suite {
    fn from(table: &SuiteTable) -> Suite {
        Suite {
            programs: table.programs.clone(),
            steps: table.steps(),
            flags: table.flags.clone(),
            variants: table.variants.clone(),
            limits: table.limits,
            host: table.runner.as_ref().map_or(Host::Wasmtime, |words| Host::Runner(words.get_ref().clone())),
            launch: Launch::default(),
            form: table.emits.unwrap_or_default(),
            filters: table.filters.clone(),
            fixtures: texts(&table.fixtures),
            flags_from: 1,
            same_bytes_from: table.same_bytes_from.clone().map(Spanned::into_inner),
        }
    }
}

impl From<Emits> for Form {
    fn from(emits: Emits) -> Form {
        match emits {
            Emits::Wasm => Form::Wasm,
            Emits::Wat => Form::Wat,
        }
    }
}

fn texts(list: &[Spanned<String>]) -> Vec<String> {
    list.iter().map(|text| text.get_ref().clone()).collect()
}

fn suite(manifest: &Manifest, table: &Spanned<SuiteTable>, root: &Path) -> Result<Suite> {
    let SuiteTable { runner, entry, adapter, emits, .. } = table.get_ref();
    let (plain, form) = (Suite::from(table.get_ref()), emits.unwrap_or(manifest.widened.compiler.emits));
    let hosting = Hosting { table: table.span(), form, runner, entry, adapter, steps: &plain.steps };
    let (host, launch) = hosting.resolve(manifest, root)?;
    Ok(Suite { host, launch, form, flags_from: usize::from(!manifest.widened.stage0.same_compiler), ..plain })
}

fn stages(manifest: &Manifest, root: &Path) -> Result<Stages> {
    let table = manifest.compiler.get_ref();
    let sources = list_sources(manifest, root)?;
    let fresh = table.mounts.iter().map(Spanned::get_ref).filter(|mount| mount.host.is_none());
    let CompilerTable { runner, entry, adapter, .. } = table;
    let (form, steps) = (manifest.widened.compiler.emits, table.steps());
    let hosting = Hosting { table: manifest.compiler.span(), form, runner, entry, adapter, steps: &steps };
    let (host, launch) = hosting.resolve(manifest, root)?;
    Ok(Stages {
        source_globs: texts(table.sources.get_ref()),
        steps,
        form,
        host,
        habits: habits(manifest, root, launch)?,
        flags: table.flags.clone(),
        limits: manifest.limits.with_default_stack(COMPILER_STACK),
        env: table.env.clone().into_iter().collect(),
        mounts: mounts(manifest, root, &sources)?,
        fresh_folders: fresh.map(|mount| mount.guest.clone()).collect(),
        ignore_sections: table.ignore_sections.clone(),
        tail_call_report: table.tail_call_report.clone().map(Spanned::into_inner),
        settle_by: table.settle_by(),
        last_stage: table.last_stage(),
        sources,
    })
}

fn habits(manifest: &Manifest, root: &Path, launch: Launch) -> Result<Habits> {
    let (table, seed) = (manifest.compiler.get_ref(), &manifest.widened.stage0);
    let isolation = |is_isolated: bool, globs: &[Spanned<String>], tools: &[String]| {
        select(manifest, root, globs)
            .map(|files| is_isolated.then(|| Isolation { files, tools: tools.to_vec() }))
    };
    let mut allowed = manifest.determinism.allow.iter().map(Spanned::get_ref);
    Ok(Habits {
        launch: Launch { name: table.name.clone().map(Spanned::into_inner), ..launch },
        artifacts: texts(&table.artifacts),
        isolation: isolation(manifest.isolates(), &table.files, &table.tools)?,
        command_isolation: isolation(seed.isolates(), &seed.files, &seed.tools)?,
        may_hold_scratch: allowed.any(|word| word == Circumstance::TemporaryFolder.key()),
        filters: Vec::new(),
    })
}

fn list_sources(manifest: &Manifest, root: &Path) -> Result<Vec<String>> {
    let list = &manifest.compiler.get_ref().sources;
    let files = select(manifest, root, list.get_ref())?;
    if files.is_empty() { Err(manifest.error_at(list.span(), "`sources` leaves no file")) } else { Ok(files) }
}

fn select(manifest: &Manifest, root: &Path, globs: &[Spanned<String>]) -> Result<Vec<String>> {
    let found = files::select(root, globs.iter().map(|glob| glob.get_ref().as_str()))?;
    match found.unmatched.first().map(|&position| &globs[position]) {
        Some(glob) => Err(manifest.error_at(glob.span(), format!("`{glob}` matches no file"))),
        None => Ok(found.files),
    }
}

/// A stage's `{artifacts}`, and a folder that stage0's command may yet make, are found when a stage runs.
fn mounts(manifest: &Manifest, root: &Path, sources: &[String]) -> Result<Vec<Mount>> {
    let mut mounts = Vec::new();
    for entry in &manifest.compiler.get_ref().mounts {
        if let Some(host) = &entry.get_ref().host {
            let guest = &entry.get_ref().guest;
            let later = |host| Ok(Mount { host, guest: guest.clone(), writable: false });
            let mount = match Mount::read_only(&root.join(host), guest) {
                _ if host.starts_with(ARTIFACTS) => later(host.clone()),
                Err(_) if manifest.stage0.get_ref().command.is_some() => later(root.join(host)),
                found => found,
            };
            mounts.push(mount.map_err(|error| manifest.error_at(entry.span(), format!("{error:#}")))?);
        }
    }
    for (number, target) in linked_from_outside(manifest, root, sources)?.iter().enumerate() {
        mounts.push(Mount::read_only(target, &format!("/.linked/{number}"))?);
    }
    Ok(mounts)
}

/// What the manifest's own files lead to outside the root, through links or `..`.
/// Listing a file is what lets a stage reach it; any other link out of the root is refused.
fn linked_from_outside(manifest: &Manifest, root: &Path, sources: &[String]) -> Result<BTreeSet<PathBuf>> {
    let globs = manifest.suites().flat_map(|suite| &suite.get_ref().programs).map(String::as_str);
    let programs = files::select(root, globs.filter(|glob| !glob.starts_with('!')))?.files;
    let mut ways: BTreeSet<&Path> = BTreeSet::new();
    for name in sources.iter().chain(&programs).map(Path::new) {
        ways.extend(name.ancestors().take_while(|way| way.file_name().is_some()));
    }
    let mut targets = BTreeSet::new();
    for way in ways {
        let real = files::real_path(&root.join(way))?;
        if !real.starts_with(root) && !targets.iter().any(|target| real.starts_with(target)) {
            targets.insert(real);
        }
    }
    Ok(targets)
}

fn stage0_is_seed(manifest: &Manifest, root: &Path) -> Option<bool> {
    let real = |path: &Path| dunce::canonicalize(root.join(path)).ok();
    let file = real(manifest.stage0.get_ref().wasm.as_ref()?.get_ref())?;
    Some(file == real(&manifest.lock.as_ref()?.folder.join("compiler").with_extension(file.extension()?))?)
}
