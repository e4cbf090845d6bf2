//! A file of corpus/faults/ in; a copy of the project with that fault in it out.

use std::fs;
use std::path::Path;
use std::sync::OnceLock;

use serde::Deserialize;
use toml::{Table, Value};

use crate::support::{CHECKOUT, Folder};

const SEED: &str = "stage2/compiler.wasm";
const OWN_PROGRAM: &str = "corpus/run/own.mere";

/// corpus/faults/README.md describes each key.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    pub verdict: String,
    pub cause: Vec<String>,
    #[serde(default)]
    pub in_seed: bool,
    #[serde(default)]
    programs: Vec<String>,
    program: Option<OwnProgram>,
    #[serde(default)]
    probes: Vec<String>,
    edit: Vec<Edit>,
    #[serde(default)]
    pub leads_to: Vec<String>,
    #[serde(default)]
    pub hunt: Vec<Hunt>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OwnProgram {
    source: String,
    stdout: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Edit {
    file: String,
    find: String,
    replace: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hunt {
    pub command: String,
    pub prints: Vec<String>,
}

impl Edit {
    /// `text` with the edit made. Any white space in it matches any in `find`.
    fn apply(&self, text: &str) -> String {
        let words: Vec<&str> = self.find.split_whitespace().collect();
        let after_match = |start: usize| {
            let rest =
                words.iter().try_fold(&text[start..], |rest, word| rest.trim_start().strip_prefix(word));
            Some((start, rest?))
        };
        let matches: Vec<_> =
            text.match_indices(words[0]).filter_map(|(start, _)| after_match(start)).collect();
        let [(start, rest)] = matches[..] else {
            panic!("the edit no longer applies: {} has `{}` {} times", self.file, self.find, matches.len());
        };
        format!("{}{}{rest}", &text[..start], self.replace)
    }
}

impl Fault {
    pub fn load(name: &str) -> Fault {
        let path = Path::new(CHECKOUT).join(format!("corpus/faults/{name}.toml"));
        toml::from_str(&fs::read_to_string(path).unwrap()).unwrap()
    }

    /// A copy of the project that has the fault: in its sources, or else in its seed alone.
    pub fn seeded(&self) -> Folder {
        let copy = self.unedited_copy();
        self.plant(&copy);
        if !self.in_seed {
            return copy;
        }
        let clean = self.unedited_copy();
        clean.write(SEED, stage2(&copy));
        clean
    }

    /// Makes its edits in `copy`.
    pub fn plant(&self, copy: &Folder) {
        for edit in &self.edit {
            copy.write(&edit.file, edit.apply(&copy.read(&edit.file)));
        }
    }

    /// A copy of the compiler, with only the programs and probes that the fault needs.
    fn unedited_copy(&self) -> Folder {
        let copy = Folder::for_mere();
        copy.take("fixpoint.toml").take("stage1").take("corpus/lib");
        let mut manifest: Table = copy.read("fixpoint.toml").parse().unwrap();
        manifest["corpus"]["programs"] = Value::from(self.add_programs(&copy));
        if self.probes.is_empty() {
            manifest.remove("probes");
        } else {
            manifest["probes"]["programs"] = Value::from(vec![self.add_probes(&copy)]);
        }
        copy.write("fixpoint.toml", manifest.to_string());
        copy
    }

    /// Gives `copy` its corpus, which is never empty, and gives the programs' names.
    fn add_programs(&self, copy: &Folder) -> Vec<String> {
        let mut programs = self.programs.clone();
        for program in &programs {
            copy.take(program);
            if !program.starts_with("corpus/reject/") {
                copy.take(&program.replace(".mere", ".out"));
            }
        }
        if self.program.is_some() || programs.is_empty() {
            let (source, stdout) =
                self.program.as_ref().map_or(("6 * 7", "42\n"), |own| (&own.source, &own.stdout));
            copy.write(OWN_PROGRAM, source).write(&OWN_PROGRAM.replace(".mere", ".out"), stdout);
            programs.push(OWN_PROGRAM.to_owned());
        }
        programs
    }

    /// Copies the batch of direct calls, listing only the fault's probes and the controls, and gives its name.
    fn add_probes(&self, copy: &Folder) -> &'static str {
        let (batch, list) = ("corpus/probes/direct.mere", "corpus/probes/direct.probes");
        let all = copy.take(batch).take(list).read(list);
        let is_wanted = |line: &&str| {
            let (name, result) = line.split_once(' ').unwrap_or_default();
            result == "overflow" || self.probes.iter().any(|wanted| wanted == name)
        };
        copy.write(list, all.lines().filter(is_wanted).collect::<Vec<_>>().join("\n"));
        batch
    }
}

/// A copy of the project with no fault.
pub fn healthy() -> Folder {
    Fault::default().seeded()
}

/// Gives `copy` the healthy compiler as its blessed one, as a checkout has before an edit.
pub fn add_healthy_seed(copy: &Folder) {
    static HEALTHY: OnceLock<Vec<u8>> = OnceLock::new();
    copy.write(SEED, HEALTHY.get_or_init(|| stage2(&healthy())));
}

fn stage2(copy: &Folder) -> Vec<u8> {
    let ran = copy.run("bootstrap --out-dir stages");
    fs::read(copy.root.join("stages/stage2.wasm")).unwrap_or_else(|_| panic!("{}", ran.all()))
}
