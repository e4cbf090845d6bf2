//! A compiler, a job and its first build in; out, whether a varied rebuild differs, and through what.

use anyhow::Result;

use crate::build::built::Built;
use crate::build::compiler::{Build, Code, Compiler, Job};
use crate::build::replica::Replica;
use crate::exec::conditions::Conditions;
use crate::exec::host::{Host, machine, runner};
use crate::exec::invocation::Ending;
use crate::exec::variation::{Change, Circumstance, Stream, Variation};
use crate::project::Project;
use crate::report::finding::Dependence;
use crate::support::files::SCRATCH_PREFIX;

/// A change, and which others it is part of.
type Group = (Change, fn(&Change) -> bool);

/// One compiler, and all that is varied for it.
pub(super) struct Rebuilder<'a> {
    project: &'a Project,
    pub compiler: Compiler,
    pub changes: Vec<Change>,
    pub is_outside: bool,
    /// Where a host process makes every rebuild that has all the changes.
    replica: Option<Replica>,
}

/// A job, and what came of it with nothing varied.
pub(super) struct Original<'a> {
    pub job: Job,
    pub build: &'a Build,
}

/// The last rebuild that was made, and how it compares.
pub(super) struct Rebuilt {
    pub built: Built,
    pub differs: bool,
    stream: Stream,
}

impl<'a> Rebuilder<'a> {
    /// Nothing is varied that the manifest sets or allows, or that this machine cannot vary.
    pub(super) fn new(project: &'a Project, compiler: &Compiler) -> Result<Rebuilder<'a>> {
        let config = project.config();
        let is_outside = compiler.runs_outside(&config.compiler.host);
        let mut changes = match compiler.code {
            Code::Native(_) => Vec::new(),
            _ if is_outside => Change::for_process().into_iter().filter(machine::can_make).collect(),
            _ => Change::for_engine(),
        };
        if let (Host::Runner(words), Some(_)) = (&config.compiler.host, compiler.module())
            && runner::is_node(words)
        {
            changes.extend([Circumstance::Clock, Circumstance::Randomness].map(Change::of));
        }
        let is_allowed =
            |change: &Change| config.allowed_dependences.iter().any(|word| change.is_called(word));
        let is_set = |change: &Change| config.compiler.env.iter().any(|(name, _)| change.is_settled_by(name));
        changes.retain(|change| !is_allowed(change) && !is_set(change));
        let mut rebuilder =
            Rebuilder { project, compiler: compiler.clone(), changes, is_outside, replica: None };
        // No copy has the checkout's own path, or its inode numbers.
        if [Circumstance::Folder, Circumstance::Inodes].map(Change::of).iter().any(is_allowed) {
            rebuilder.stay_in_checkout();
        } else if is_outside {
            rebuilder
                .changes
                .retain(|it| it.circumstance != Circumstance::DirectoryOrder || Replica::can_vary_order());
            rebuilder.replica = rebuilder.replica_for(&rebuilder.changes)?;
        }
        Ok(rebuilder)
    }

    fn stay_in_checkout(&mut self) {
        self.changes.retain(|change| !(self.is_outside && change.needs_replica()));
        self.replica = None;
    }

    /// A command may be tied to its checkout in ways that no copy can keep. If it gives nothing
    /// even in a plain copy, it is rebuilt in the checkout from now on, and this gives that failure.
    pub(super) fn give_up_replica_if_unusable(&mut self, original: &Original) -> Result<Option<Build>> {
        if self.replica.is_none() {
            return Ok(None);
        }
        let moved =
            self.rebuild(original, &[Change::of(Circumstance::Folder)], Stream::default())?.built.build;
        Ok(moved.product().is_none().then_some(moved).inspect(|_| self.stay_in_checkout()))
    }

    /// Rebuilds with everything varied: once, or with each random stream if the compiler draws on it.
    pub(super) fn rebuild_varied(&self, original: &Original) -> Result<Rebuilt> {
        let mut rebuilt = self.rebuild(original, &self.changes, Stream::Independent)?;
        // A busy machine must not make a compiler nondeterministic.
        if matches!(rebuilt.built.build.outcome.ending, Ending::TimedOut(_)) {
            rebuilt = self.rebuild(original, &self.changes, Stream::Independent)?;
        }
        let varies_randomness = self.changes.contains(&Change::of(Circumstance::Randomness));
        for stream in [Stream::Complement, Stream::AnotherIndependent] {
            if varies_randomness && rebuilt.built.drew_randomness && !rebuilt.differs {
                rebuilt = self.rebuild(original, &self.changes, stream)?;
            }
        }
        Ok(rebuilt)
    }

    /// The single changes that make `rebuilt` differ.
    pub(super) fn cause(&self, original: &Original, rebuilt: &Rebuilt) -> Result<Dependence> {
        let matters = |changes: &[Change]| Ok(self.rebuild(original, changes, rebuilt.stream)?.differs);
        if matters(&[])? {
            return Ok(if names_scratch(original.build) {
                Dependence::ScratchPath
            } else {
                Dependence::Unknown
            });
        }
        let (mut causes, mut suspects) = (Vec::new(), self.changes.clone());
        // Each of these two is part of every change of its group, and would get them all blamed.
        let groups: [Group; 2] = [
            (Change::ANY_VARIABLE, |change| change.variable.is_some()),
            (Change::of(Circumstance::Folder), Change::needs_replica),
        ];
        for (leader, is_member) in groups {
            if suspects.contains(&leader) && matters(&[leader])? {
                causes.push(leader);
                suspects.retain(|change| !is_member(change));
            }
        }
        causes.extend(culprits(&suspects, &matters)?);
        Ok(if causes.is_empty() { Dependence::Combination } else { Dependence::On(causes) })
    }

    fn replica_for(&self, changes: &[Change]) -> Result<Option<Replica>> {
        // An isolated build makes a copy for itself.
        let stages = &self.project.config().compiler;
        let is_isolated = stages.habits.isolation_of(&self.compiler, &stages.host).is_some();
        if is_isolated || !self.is_outside || !changes.iter().any(Change::needs_replica) {
            return Ok(None);
        }
        let (root, mut listed) = (self.project.root(), self.project.sources().to_vec());
        if let Some(corpus) = &self.project.config().corpus {
            listed.extend(corpus.select(root)?.files);
        }
        Replica::of(root, &listed, &Variation { changes: changes.to_vec(), ..Variation::default() }).map(Some)
    }

    fn rebuild(&self, original: &Original, changes: &[Change], stream: Stream) -> Result<Rebuilt> {
        let shared = self.replica.as_ref().filter(|_| changes == self.changes);
        let own = if shared.is_none() { self.replica_for(changes)? } else { None };
        let conditions = Conditions {
            varied: Variation { changes: changes.to_vec(), stream },
            replica: shared.or(own.as_ref()).map(|replica| replica.folder.clone()),
            ..Conditions::default()
        };
        // What is varied is part of a build's key, so only a plain rebuild could be the original itself.
        let job = Job { cached: original.job.cached && !changes.is_empty(), ..original.job.clone() };
        let built = self.project.compile_under(&self.compiler, &job, &conditions)?;
        // A command may well say how long the compiler took to build, so only a program's diagnostics count.
        let result = |build: &Build| {
            let identity = build.product().map(|artifact| self.project.identity(artifact));
            (build.outcome.ending.clone(), identity, job.input.is_some().then(|| build.diagnostics()))
        };
        Ok(Rebuilt { differs: result(original.build) != result(&built.build), built, stream })
    }
}

/// Those of `suspects` that matter alone. Most often there is one, and a single rebuild clears all that follow it.
fn culprits(mut suspects: &[Change], matters: &impl Fn(&[Change]) -> Result<bool>) -> Result<Vec<Change>> {
    let mut found = Vec::new();
    while let Some(at) = first_culprit(suspects, matters)? {
        found.push(suspects[at]);
        suspects = &suspects[at + 1..];
    }
    Ok(found)
}

/// The position of the first of `suspects` that matters alone, found by halves.
fn first_culprit(suspects: &[Change], matters: &impl Fn(&[Change]) -> Result<bool>) -> Result<Option<usize>> {
    if suspects.is_empty() || !matters(suspects)? {
        return Ok(None);
    }
    let (some, others) = suspects.split_at(suspects.len() / 2);
    if some.is_empty() {
        return Ok(Some(0));
    }
    Ok(match first_culprit(some, matters)? {
        None => first_culprit(others, matters)?.map(|at| some.len() + at),
        found => found,
    })
}

/// Whether a host process put one of the paths that it was given into what it built or said.
fn names_scratch(build: &Build) -> bool {
    let holds =
        |bytes: &[u8]| bytes.windows(SCRATCH_PREFIX.len()).any(|part| part == SCRATCH_PREFIX.as_bytes());
    build.output.as_ref().is_some_and(|output| holds(output.bytes())) || holds(&build.diagnostics())
}
