//! A file of corpus/faults/ in; a copy of the project with that fault in it out.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use serde::Deserialize;
use tempfile::TempDir;
use toml::{Table, Value};
use walkdir::WalkDir;

pub const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");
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

impl Fault {
    pub fn load(name: &str) -> Fault {
        let path = Path::new(CHECKOUT).join(format!("corpus/faults/{name}.toml"));
        toml::from_str(&fs::read_to_string(path).unwrap()).unwrap()
    }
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

/// A copy of the compiler, with only the programs and probes that one fault needs.
pub struct Copy {
    folder: TempDir,
}

pub struct Ran {
    pub status: Option<i32>,
    /// Standard output, then standard error.
    pub text: String,
}

impl Copy {
    pub fn healthy() -> Copy {
        Copy::for_fault(&Fault::default())
    }

    pub fn with(fault: &Fault) -> Copy {
        let copy = Copy::for_fault(fault);
        for edit in &fault.edit {
            copy.write(&edit.file, edit.apply(&copy.read(&edit.file)));
        }
        if !fault.in_seed {
            return copy;
        }
        let clean = Copy::for_fault(fault);
        clean.write("stage2/compiler.wasm", copy.stage2());
        clean
    }

    fn for_fault(fault: &Fault) -> Copy {
        let copy = Copy { folder: TempDir::new().unwrap() };
        copy.take("stage1");
        copy.take("corpus/lib");
        let mut programs = fault.programs.clone();
        for program in &programs {
            copy.take(program);
            copy.take(&program.replace(".mere", ".out"));
        }
        if fault.program.is_some() || programs.is_empty() {
            let (source, stdout) =
                fault.program.as_ref().map_or(("6 * 7", "42\n"), |own| (&own.source, &own.stdout));
            copy.write(OWN_PROGRAM, source);
            copy.write(&OWN_PROGRAM.replace(".mere", ".out"), stdout);
            programs.push(OWN_PROGRAM.to_owned());
        }
        let mut manifest: Table =
            fs::read_to_string(Path::new(CHECKOUT).join("fixpoint.toml")).unwrap().parse().unwrap();
        manifest["corpus"]["programs"] = Value::from(programs);
        if fault.probes.is_empty() {
            manifest.remove("probes");
        } else {
            manifest["probes"]["programs"] = Value::from(vec![copy.take_probes(&fault.probes)]);
        }
        copy.write("fixpoint.toml", manifest.to_string());
        copy
    }

    /// Copies the batch of direct calls, listing only `wanted` and the controls.
    fn take_probes(&self, wanted: &[String]) -> &'static str {
        let (batch, list) = ("corpus/probes/direct.mere", "corpus/probes/direct.probes");
        self.take(batch);
        self.take(list);
        let all = self.read(list);
        let is_wanted = |line: &&str| {
            line.split_once(' ')
                .is_some_and(|(name, result)| result == "overflow" || wanted.iter().any(|it| it == name))
        };
        self.write(list, all.lines().filter(is_wanted).collect::<Vec<_>>().join("\n"));
        batch
    }

    /// Copies a file or folder of the checkout.
    pub fn take(&self, name: &str) {
        for entry in WalkDir::new(Path::new(CHECKOUT).join(name)).into_iter().map(Result::unwrap) {
            if entry.file_type().is_file() {
                let name = entry.path().strip_prefix(CHECKOUT).unwrap().to_str().unwrap();
                self.write(name, fs::read(entry.path()).unwrap());
            }
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// Gives the copy the healthy compiler as its blessed one, as a checkout has before an edit.
    pub fn add_healthy_seed(&self) {
        static SEED: OnceLock<Vec<u8>> = OnceLock::new();
        self.write("stage2/compiler.wasm", SEED.get_or_init(|| Copy::healthy().stage2()));
    }

    fn stage2(&self) -> Vec<u8> {
        let ran = self.fixpoint("bootstrap --out-dir stages");
        fs::read(self.path("stages/stage2.wasm")).unwrap_or_else(|_| panic!("{}", ran.text))
    }

    /// Runs the command. All the copies share one cache.
    pub fn fixpoint(&self, words: &str) -> Ran {
        let output = Command::new(env!("CARGO_BIN_EXE_fixpoint"))
            .args(words.split(' '))
            .current_dir(self.folder.path())
            .env("FIXPOINT_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("faults-cache"))
            .env_remove("GITHUB_ACTIONS")
            .env("NO_COLOR", "1")
            .output()
            .unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        println!("$ fixpoint {words}\n{text}");
        Ran { status: output.status.code(), text }
    }
}

impl Ran {
    #[track_caller]
    pub fn expect(&self, status: i32, texts: &[impl AsRef<str>]) {
        for text in texts.iter().map(AsRef::as_ref) {
            assert!(self.text.contains(text), "the output lacks `{text}`");
        }
        assert_eq!(self.status, Some(status));
    }
}
