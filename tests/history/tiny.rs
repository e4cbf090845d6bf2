//! Changes to Tiny's compiler, of each kind that a history holds.

use std::fs;

use serde_json::Value;

use crate::support::{Folder, Ran, finish, shared_cache};

pub const COMPILER: &str = "src/compiler.tiny";
pub const FACTORIAL: &str = "corpus/factorial.tiny";
pub const LOCK: &str = "\n[lock]\nfolder = \"stage2\"\n";

/// examples/tiny, not yet in a repository. Its stages recur from test to test, so they share a cache.
pub fn folder() -> Folder {
    let mut folder = Folder::tiny();
    folder.cache = shared_cache();
    folder
}

/// examples/tiny with one commit, whose tag is `start`.
pub fn repository() -> Folder {
    let folder = folder();
    folder.commit("Start");
    folder.git("tag start");
    folder
}

impl Folder {
    /// Changes the compiler, and nothing that it emits.
    pub fn refactor(&self, name: &str) -> &Folder {
        self.append(COMPILER, &format!("(def {name} () 0)\n"))
    }

    /// Has each number computed with two more instructions.
    pub fn slow_down(&self) -> &Folder {
        self.edit(COMPILER, r#"" (i32.const " at ")""#, r#"" (i32.add (i32.const " at ") (i32.const 0))""#)
    }

    /// Miscompiles `*`, which the compiler itself does not use.
    pub fn miscompile(&self) -> &Folder {
        self.edit(COMPILER, "i32.mul", "i32.add")
    }

    pub fn break_syntax(&self) -> &Folder {
        self.edit(COMPILER, "(def main ()", "(def (main ()")
    }

    pub fn mend_syntax(&self) -> &Folder {
        self.edit(COMPILER, "(def (main ()", "(def main ()")
    }

    /// Adds the operator `name`, such as `and`, to the language.
    pub fn teach(&self, name: &str) -> &Folder {
        let last = r#"(operator "<" "i32.lt_s")"#;
        self.edit(COMPILER, last, &format!(r#"{last} (operator "{name}" "i32.{name}")"#))
    }

    /// Uses that operator in the compiler, which stage0 can then no longer build.
    pub fn rely_on(&self, name: &str) -> &Folder {
        self.append(COMPILER, &format!("(def uses-{name} () ({name} 1 1))\n"))
    }

    /// Runs a command that takes `--json FILE`, and gives that too.
    #[track_caller]
    pub fn report(&self, words: &str) -> (Ran, Value) {
        let path = self.outside("report.json");
        let ran = finish(self.command(&format!("{words} --json")).arg(&path));
        let report = fs::read(path).unwrap_or_else(|_| panic!("no report after:\n{}", ran.all()));
        (ran, serde_json::from_slice(&report).unwrap())
    }
}

/// The entry of a JSON list whose `key` is `value`.
#[track_caller]
pub fn entry<'a>(list: &'a Value, key: &str, value: &str) -> &'a Value {
    let found = list.as_array().unwrap().iter().find(|entry| entry[key] == value);
    found.unwrap_or_else(|| panic!("no {key} `{value}` in {list:#}"))
}

pub fn growth(figure: &Value) -> i64 {
    figure["head"].as_i64().unwrap() - figure["base"].as_i64().unwrap()
}
