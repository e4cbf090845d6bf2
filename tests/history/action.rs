//! The scripts of action.yml, run as GitHub runs them, in a clone as shallow as its checkouts are.

use std::path::Path;

use crate::support::manual::page;
use crate::support::{FIXPOINT, Folder, Ran, finish};
use crate::tiny::{self, LOCK};

/// Runs the step called `name` in `folder`, with these inputs.
fn step(name: &str, folder: &Folder, inputs: &[(&str, &str)]) -> Ran {
    let action = page("action.yml");
    let block = action.split_once(&format!("name: {name}\n")).unwrap().1.split_once("run: |\n").unwrap().1;
    let script = block.split("\n\n").next().unwrap();
    let path = format!("{}:{}", Path::new(FIXPOINT).parent().unwrap().display(), env!("PATH"));
    let mut bash = folder.program("bash");
    bash.args(["-eo", "pipefail", "-c", script])
        .env("PATH", path)
        .env("REPORTS", folder.outside("my reports"));
    finish(bash.envs(inputs.iter().copied()))
}

#[test]
fn the_action_keeps_a_build_only_for_the_same_sources_and_image() {
    let folder = Folder::new();
    let folders = ["harness/a", "stage0/a", "stage1/a", "stage2/a", "corpus/a"];
    for name in ["Cargo.toml", "Cargo.lock", "build.rs", "fixpoint.toml"].into_iter().chain(folders) {
        folder.write(name, name);
    }
    let places = [("GITHUB_ACTION_PATH", "."), ("RUNNER_TEMP", ".."), ("GITHUB_OUTPUT", "output")];
    let identify = |image, mode| {
        let inputs = [&places[..], &[("ImageOS", image), ("COMPARE", mode)]].concat();
        step("Identify this version of fixpoint", folder.write("output", ""), &inputs)
    };
    let version = |image| {
        identify(image, "enforce").exits(0);
        folder.read("output").lines().find(|line| line.starts_with("version=")).unwrap().to_owned()
    };
    let first = version("ubuntu24");
    assert_eq!(version("ubuntu24"), first);
    assert_ne!(version("ubuntu22"), first);
    folder.append("stage1/a", "edited");
    assert_ne!(version("ubuntu24"), first);
    identify("ubuntu24", "yes").exits(2).says("enforce, report or none");
}

#[test]
fn the_action_fails_with_the_gate_and_leaves_its_reports() {
    let folder = tiny::folder();
    folder.append("fixpoint.toml", LOCK);
    step("Verify", &folder, &[("ARGUMENTS", "--locked")]).exits(1).says("verdict: stale");
    step("Verify", &folder, &[("ARGUMENTS", "--shard 1/2")]).exits(0).says("only shard 1/2");
    assert!(folder.outside("my reports/junit.xml").exists());
}

#[test]
fn the_action_fetches_the_base_and_excuses_only_a_finding() {
    let upstream = tiny::folder();
    let base = upstream.miscompile().commit("Start");
    upstream.edit(tiny::COMPILER, r#""*" "i32.add""#, r#""*" "i32.mul""#).commit("Mend the product");
    let clone = Folder::for_mere();
    clone.git(&format!("clone --depth 1 'file://{}' .", upstream.root.display()));
    let compare = |base, mode| step("Compare with the base", &clone, &[("BASE", base), ("COMPARE", mode)]);
    compare(&base, "enforce").exits(1).says("behaviour changed");
    compare(&base, "report").exits(0).says("behaviour changed");
    assert!(clone.outside("my reports/compare.html").exists());
    clone.write("fixpoint.toml", "format = 9");
    compare(&base, "report").exits(2);
}
