//! The modules that a stage wrote in; out, the instructions that are in some of them, and that no
//! program executed in a run that was as expected.
//!
//! A module is run only if it holds an instruction that none has executed yet, so most are not.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use anyhow::Result;

use crate::exec::artifact::{Artifact, Kind};
use crate::report::coverage::Unexecuted;
use crate::wasm::counting::Counting;
use crate::wasm::mnemonics::{self, Mnemonic};

/// Runs an instrumented module as its program is checked, and gives the exchange memory of each run.
type Runs<'a> = &'a dyn Fn(&Artifact) -> Result<Vec<Vec<u8>>>;

#[derive(Default)]
pub(super) struct Instructions {
    /// Who holds each: a module's size, and what it was built from.
    emitted: Mutex<BTreeMap<Mnemonic, BTreeSet<(usize, String)>>>,
    executed: Mutex<BTreeSet<Mnemonic>>,
}

impl Instructions {
    /// Notes what `module` holds. `run` runs an instrumented form of it,
    /// and gives the exchange of each run that was as expected.
    pub(super) fn add(&self, name: &str, module: &Artifact, run: Option<Runs>) -> Result<()> {
        if module.kind() != Kind::Wasm {
            return Ok(());
        }
        let mut blocks = mnemonics::by_block(module.bytes())?;
        let held = BTreeSet::from_iter(blocks.iter().flat_map(|(_, held)| held).copied());
        for mnemonic in held {
            let mut emitted = self.emitted.lock().expect("no holder panics");
            emitted.entry(mnemonic).or_default().insert((module.bytes().len(), name.to_owned()));
        }
        let executed = self.executed.lock().expect("no holder panics").clone();
        blocks.retain(|(_, held)| !held.is_subset(&executed));
        let Some(run) = run.filter(|_| !blocks.is_empty()) else {
            return Ok(());
        };
        let (blocks, held): (Vec<_>, Vec<_>) = blocks.into_iter().unzip();
        let counting = Counting::of_blocks(module.bytes(), blocks)?;
        for exchange in run(&Artifact::new(counting.module.as_slice()))? {
            let entered = held.iter().zip(counting.counts(&exchange)).filter(|(_, count)| *count > 0);
            self.executed.lock().expect("no holder panics").extend(entered.flat_map(|(held, _)| held));
        }
        Ok(())
    }

    /// Those that no module holds, though one holds the same instruction for the other signedness.
    pub(super) fn unemitted(&self) -> Vec<String> {
        let emitted = self.emitted.lock().expect("no holder panics");
        let others = emitted.keys().filter_map(|mnemonic| mnemonic.of_other_sign());
        others.filter(|other| !emitted.contains_key(other)).map(|other| other.to_string()).collect()
    }

    pub(super) fn unexecuted(self) -> Vec<Unexecuted> {
        let executed = self.executed.into_inner().expect("no holder panics");
        let describe = |(mnemonic, holders): (Mnemonic, BTreeSet<(usize, String)>)| {
            let mut emitted_in: Vec<String> = Vec::new();
            for (_, name) in holders {
                if !emitted_in.contains(&name) {
                    emitted_in.push(name);
                }
            }
            Unexecuted { instruction: mnemonic.to_string(), emitted_in }
        };
        let emitted = self.emitted.into_inner().expect("no holder panics").into_iter();
        emitted.filter(|(mnemonic, _)| !executed.contains(mnemonic)).map(describe).collect()
    }
}
