//! A project whose gate passes in; out, the fate of any edit of it, which is kept in the cache so
//! that a run that was interrupted goes on where it stopped.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};

use super::baseline::{Baseline, Recorder};
use super::copy::Copy;
use super::replay::Replay;
use super::trial::{Listed, Trial};
use crate::build::compiler::Code;
use crate::build::session::ShellTrouble;
use crate::exec::artifact::Artifact;
use crate::project::Project;
use crate::report::Report;
use crate::report::mutation::{Fate, Outcome};
use crate::strength::edits::Site;
use crate::suite::probes::Batch;
use crate::suite::{Builder, Case, Transcript};
use crate::support::digest::Digest;
use crate::support::text;
use crate::verify::{Observer, Options, verify};

pub(super) struct Campaign<'a> {
    project: &'a Project,
    is_patient: bool,
    /// The copies that no mutant is using.
    idle: Mutex<Vec<Copy<'a>>>,
    baseline: Arc<Baseline>,
    baseline_root: PathBuf,
    /// The compilers that every mutant has in common with the baseline, or may have.
    lasting: HashSet<Digest>,
    corpus: Vec<Listed>,
    /// Stands for everything that a fate depends on, besides its edit.
    stamp: Digest,
}

impl<'a> Campaign<'a> {
    /// Runs the gate on the first of `copies`. If it fails there, every mutant would seem caught.
    pub(super) fn start(
        project: &'a Project,
        copies: Vec<Copy<'a>>,
        is_patient: bool,
        observer: &dyn Observer,
    ) -> Result<Result<Campaign<'a>, Report>> {
        let launch = &project.config().compiler.habits.launch;
        let manifest = Digest::of_value(&(Digest::of(text::read_bytes(project.manifest_path())?), launch));
        let recorder = Arc::new(Recorder::new(project.shared_engine(), manifest));
        let unedited = copies[0].open(project.shared_engine(), recorder.clone())?;
        ensure!(
            unedited.sources_digest() == project.sources_digest(),
            "the sources changed, so run it again"
        );
        let report = verify(&unedited, &Options::default(), observer)?.report;
        if !report.holds() {
            return Ok(Err(report));
        }
        let (baseline, corpus) = (recorder.finish(), corpus(&unedited)?);
        let cases = Vec::from_iter(
            corpus.iter().map(|program| format!("{:?}", (&program.case, &program.transcript))),
        );
        // What a host process reads is not known, so then every file counts.
        let files = (!project.config().is_sealed()).then(|| copies[0].stamp());
        let seed = Builder::blessed(&unedited)?.and_then(|seed| seed.compiler.module().map(Artifact::digest));
        let version = (env!("CARGO_PKG_VERSION"), project.engine().fingerprint()?, is_patient, seed);
        Ok(Ok(Campaign {
            stamp: Digest::of_value(&(
                version,
                manifest,
                baseline.stamp(),
                cases,
                batches(&unedited)?,
                files,
            )),
            project,
            is_patient,
            idle: Mutex::new(copies),
            lasting: baseline.compilers().chain(seed).collect(),
            baseline: Arc::new(baseline),
            baseline_root: unedited.root().to_owned(),
            corpus,
        }))
    }

    /// The fate of the mutant, and whether an earlier run had found it. An error is the host's,
    /// and leaves a copy unusable.
    pub(super) fn fate(&self, site: &Site) -> Result<(Fate, bool)> {
        let (cache, key) =
            (self.project.engine().cache(), Digest::of_value(&("mutant", self.stamp, &site.edit)));
        if let Some(fate) = cache.get(key).and_then(|entry| serde_json::from_slice(&entry).ok()) {
            return Ok((fate, true));
        }
        let copy = self.idle.lock().expect("no holder panics").pop().expect("each worker has a copy");
        let fate = match self.try_in(&copy, site, &site.edited()) {
            Err(error) if error.is::<ShellTrouble>() => self.after_trouble(&copy, site)?,
            fate => fate?,
        };
        copy.write(&site.source.name, &site.source.bytes)?;
        self.idle.lock().expect("no holder panics").push(copy);
        cache.put(key, &serde_json::to_vec(&fate)?);
        Ok((fate, false))
    }

    /// The trouble is the mutant's own if it goes away without the edit, and comes back with it.
    fn after_trouble(&self, copy: &Copy, site: &Site) -> Result<Fate> {
        self.try_in(copy, site, &site.source.bytes)?;
        self.try_in(copy, site, &site.edited()).or_else(|error| {
            let ShellTrouble { compiler, .. } = error.downcast()?;
            Ok(match compiler == self.project.stage0().name {
                true => Fate::of(Outcome::Unviable),
                false => Fate { caught_by: Some(compiler), ..Fate::of(Outcome::Caught) },
            })
        })
    }

    fn try_in(&self, copy: &Copy, site: &Site, source: &[u8]) -> Result<Fate> {
        copy.write(&site.source.name, source)?;
        let replay =
            Arc::new(Replay::new(self.baseline.clone(), Digest::of(&site.source.bytes), self.is_patient));
        let engine = self.project.shared_engine().for_a_while(self.lasting.clone())?;
        let project = &copy.open(Arc::new(engine), replay.clone())?;
        if matches!(project.stage0().code, Code::Command { .. }) {
            replay.remade.get_or_init(|| project.sandbox().clone());
        }
        let (corpus, baseline_root) = (&self.corpus, &self.baseline_root);
        Trial { project, replay: &replay, corpus, edited: &site.source.name, baseline_root }.fate()
    }
}

fn corpus(project: &Project) -> Result<Vec<Listed>> {
    let load = |path: String| {
        let file = project.root().join(&path);
        let (case, transcript) = (Case::load(&file)?, Transcript::beside(&file)?);
        Ok(Listed { path, case, transcript, size: file.metadata()?.len() })
    };
    let suite = project.config().corpus.as_ref();
    suite.map_or(Ok(Vec::new()), |suite| suite.select(project.root())?.files.into_iter().map(load).collect())
}

fn batches(project: &Project) -> Result<Vec<String>> {
    let load = |path: &String| Ok(format!("{:?}", Batch::load(&project.root().join(path))?));
    let suite = project.config().probes.as_ref();
    suite.map_or(Ok(Vec::new()), |suite| suite.select(project.root())?.files.iter().map(load).collect())
}
