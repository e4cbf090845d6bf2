//! A checked manifest and its folder in, a [`Config`] out. A key that names something
//! that is not there is an error that shows its line.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use toml::Spanned;

use super::config::{Config, Fuzz, Stages, Suite};
use super::tables::{Emits, Manifest, SuiteTable};
use crate::build::built_in;
use crate::build::compiler::{Code, Compiler};
use crate::build::output::Form;
use crate::exec::artifact::Artifact;
use crate::exec::host::Host;
use crate::exec::mounts::Mount;
use crate::support::quantity::Size;
use crate::support::{files, text};

const COMPILER_STACK: Size = Size::mib(512);

impl Manifest {
    /// What this manifest means in the folder `root`, which is a real path.
    pub(crate) fn resolve(&self, root: &Path) -> Result<Config> {
        let suite = |table: &Spanned<SuiteTable>| Suite::from(table.get_ref());
        Ok(Config {
            compiler: stages(self, root)?,
            stage0: stage0(self, root)?,
            stage0_is_seed: stage0_is_seed(self, root).unwrap_or(false),
            built_in: self.stage0.get_ref().builtin.clone().map(Spanned::into_inner),
            corpus: self.corpus.as_ref().map(suite),
            probes: self.probes.as_ref().map(suite),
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
            host: host(&table.runner),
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

fn host(runner: &Option<Spanned<Vec<String>>>) -> Host {
    runner.as_ref().map_or(Host::Wasmtime, |words| Host::Runner(words.get_ref().clone()))
}

fn stages(manifest: &Manifest, root: &Path) -> Result<Stages> {
    let table = manifest.compiler.get_ref();
    let sources = list_sources(manifest, root)?;
    let fresh = table.mounts.iter().map(Spanned::get_ref).filter(|mount| mount.host.is_none());
    Ok(Stages {
        source_globs: table.sources.get_ref().iter().map(|glob| glob.get_ref().clone()).collect(),
        steps: table.steps(),
        form: table.emits.into(),
        host: host(&table.runner),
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

fn list_sources(manifest: &Manifest, root: &Path) -> Result<Vec<String>> {
    let list = &manifest.compiler.get_ref().sources;
    let globs = list.get_ref();
    let found = files::select(root, globs.iter().map(|glob| glob.get_ref().as_str()))?;
    match found.unmatched.first().map(|&position| &globs[position]) {
        Some(glob) => Err(manifest.error_at(glob.span(), format!("`{glob}` matches no file"))),
        None if found.files.is_empty() => Err(manifest.error_at(list.span(), "`sources` leaves no file")),
        None => Ok(found.files),
    }
}

fn stage0(manifest: &Manifest, root: &Path) -> Result<Compiler> {
    let table = manifest.stage0.get_ref();
    let code = if let Some(name) = &table.builtin {
        let found = built_in::stage0(name.get_ref());
        Code::Native(found.map_err(|error| manifest.error_at(name.span(), error))?)
    } else if let Some(file) = &table.wasm {
        let bytes = read_seed(&root.join(file.get_ref()));
        let bytes = bytes.map_err(|error| manifest.error_at(file.span(), format!("{error:#}")))?;
        Code::Wasm(Artifact::new(bytes))
    } else {
        Code::Command {
            for_compiler: table.command.clone().unwrap_or_default(),
            for_program: table.program_command.clone(),
        }
    };
    Ok(Compiler { name: "stage0".to_owned(), code })
}

fn stage0_is_seed(manifest: &Manifest, root: &Path) -> Option<bool> {
    let real = |path: &Path| root.join(path).canonicalize().ok();
    let file = real(manifest.stage0.get_ref().wasm.as_ref()?.get_ref())?;
    Some(file == real(&manifest.lock.as_ref()?.folder.join("compiler").with_extension(file.extension()?))?)
}

fn read_seed(path: &Path) -> Result<Vec<u8>> {
    match path.extension() {
        Some(extension) if extension == "wat" => Ok(wat::parse_str(text::read(path)?)?),
        _ => text::read_bytes(path),
    }
}

fn mounts(manifest: &Manifest, root: &Path, sources: &[String]) -> Result<Vec<Mount>> {
    let mut mounts = Vec::new();
    for entry in &manifest.compiler.get_ref().mounts {
        if let Some(host) = &entry.get_ref().host {
            let mount = Mount::read_only(&root.join(host), &entry.get_ref().guest);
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
