//! The one kit of all the tests. Here, a scratch folder in which to run the command, and what came
//! of running it; in `built`, the stages through the library; in `manual`, the pages' examples.

#![allow(dead_code, reason = "each test program uses a part of it")]

pub mod built;
mod git;
pub mod manual;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

pub const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");
pub const FIXPOINT: &str = env!("CARGO_BIN_EXE_fixpoint");

const SET_BY_CI: [&str; 5] =
    ["GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "GITHUB_WORKSPACE", "CLICOLOR_FORCE", "NO_COLOR"];

/// A working folder, whose name has a space and an accent, beside its cache.
pub struct Folder {
    outer: TempDir,
    pub root: PathBuf,
    pub cache: PathBuf,
}

pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Folder {
        let outer = TempDir::new().unwrap();
        let (root, cache) = (outer.path().join("my café"), outer.path().join("cache"));
        fs::create_dir(&root).unwrap();
        Folder { outer, root, cache }
    }

    /// A folder that shares its cache with other tests, so that Mere's stages are built once.
    pub fn for_mere() -> Folder {
        Folder { cache: shared_cache(), ..Folder::new() }
    }

    /// A copy of examples/tiny.
    pub fn tiny() -> Folder {
        Folder::example("tiny")
    }

    /// A copy of one of the examples.
    pub fn example(name: &str) -> Folder {
        let (folder, name) = (Folder::new(), format!("examples/{name}"));
        folder.copy(&name, &name);
        folder
    }

    /// Copies a file or folder of the checkout to the same place here.
    pub fn take(&self, name: &str) -> &Folder {
        self.copy(name, "");
        self
    }

    /// Copies `name` from the checkout, in which the folder `base` stands for this one.
    fn copy(&self, name: &str, base: &str) {
        let files = files_under(&Path::new(CHECKOUT).join(name));
        assert!(!files.is_empty(), "the checkout has no {name}");
        for file in files {
            let name = file.strip_prefix(Path::new(CHECKOUT).join(base)).unwrap();
            self.write(name.to_str().unwrap(), fs::read(&file).unwrap());
        }
    }

    /// A path beside the working folder.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.outer.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Folder {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    pub fn append(&self, name: &str, text: &str) -> &Folder {
        self.write(name, self.read(name) + text)
    }

    pub fn edit(&self, name: &str, old: &str, new: &str) -> &Folder {
        let text = self.read(name);
        assert!(text.contains(old), "{name} does not hold `{old}`");
        self.write(name, text.replacen(old, new, 1))
    }

    #[cfg(unix)]
    pub fn link(&self, name: &str, target: impl AsRef<Path>) -> &Folder {
        std::os::unix::fs::symlink(target, self.root.join(name)).unwrap();
        self
    }

    /// `program`, set to run here and to know nothing of the CI that runs the tests.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env("FIXPOINT_CACHE_DIR", &self.cache);
        for name in SET_BY_CI {
            command.env_remove(name);
        }
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    pub fn command(&self, words: &str) -> Command {
        let mut command = self.program(FIXPOINT);
        command.args(shlex::split(words).unwrap());
        command
    }

    pub fn run(&self, words: &str) -> Ran {
        finish(&mut self.command(words))
    }

    /// Runs `script` in a shell that has the command, and a home of its own.
    /// Both streams are in the result's stdout, in the order that a terminal would show.
    pub fn shell(&self, script: &str) -> Ran {
        let script = format!("fixpoint() {{ \"$0\" \"$@\"; }}; exec 2>&1; {script}");
        let home = self.outside("home");
        fs::create_dir_all(&home).unwrap();
        finish(self.program("sh").env("HOME", home).args(["-c", &script, FIXPOINT]))
    }

    /// Runs `verify` with `options`, and demands `verdict` of its report, its output and its status.
    #[track_caller]
    pub fn verify(&self, options: &str, verdict: &str) -> (Ran, Value) {
        let path = self.outside("report.json");
        let ran = finish(self.command(&format!("verify {options} --json")).arg(&path));
        ran.says(&format!("verdict: {verdict} ")).exits(i32::from(verdict != "fixpoint"));
        let report: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        assert_eq!(report["verdict"], verdict);
        (ran, report)
    }

    /// [`Folder::verify`] with no options.
    #[track_caller]
    pub fn verdict(&self, verdict: &str) -> Ran {
        self.verify("", verdict).0
    }
}

pub fn shared_cache() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")
}

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
}

pub fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    // These lines come and go with the speed of the host.
    let timeless = |stream: &[u8]| {
        let text = String::from_utf8_lossy(stream);
        text.split_inclusive('\n').filter(|line| !line.starts_with("still at work: ")).collect()
    };
    Ran { status: output.status.code(), stdout: timeless(&output.stdout), stderr: timeless(&output.stderr) }
}

impl Ran {
    pub fn all(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(&self, status: i32) -> &Ran {
        assert_eq!(self.status, Some(status), "after:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Ran {
        assert!(self.all().contains(text), "no `{text}` in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn never_says(&self, text: &str) -> &Ran {
        assert!(!self.all().contains(text), "`{text}` in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn prints(&self, stdout: &str) -> &Ran {
        assert_eq!(self.stdout, stdout, "stderr:\n{}", self.stderr);
        self
    }
}
