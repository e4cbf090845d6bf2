//! `compare` on compilers that are not plain WASI commands.

use crate::support::Folder;
use crate::tiny::{entry, growth};

/// A compiler in shell that puts its library, which is an artifact, and the declared `header` before a program.
const WITH_A_LIBRARY: &str = "format = 1
[stage0]
file = 'main.sh'
[compiler]
sources = ['main.sh', 'lib.sh']
emits = 'bytes'
runner = ['sh', '{module}']
isolate = true
files = ['header']
artifacts = ['lib']
steps = [{ args = ['lib.sh'], output = 'lib' }, { args = ['main.sh'] }]
[corpus]
programs = ['corpus/*.sh']
args = ['header', '{artifacts}/lib', '{input}']
runner = ['sh', '{module}']
[budgets]
compiler_size = 4
";

fn with_a_library() -> Folder {
    let folder = Folder::new();
    folder.write("fixpoint.toml", WITH_A_LIBRARY).write("main.sh", "cat \"$@\"\n").write("header", "");
    folder.write("lib.sh", "add() { echo $(($1 + $2)); }\n");
    folder.write("corpus/zero.sh", "add 2 0\n").write("corpus/zero.out", "2\n").commit("Start");
    folder
}

#[test]
fn a_stages_artifacts_count_towards_its_size_and_reach_its_programs() {
    let folder = with_a_library();
    folder
        .edit("lib.sh", "+", "-")
        .run("compare HEAD --rounds 3")
        .exits(0)
        .says("same size\n  corpus/zero.sh");
    let (ran, report) = folder.append("lib.sh", "# new\n").report("compare HEAD --rounds 3");
    ran.exits(1).says("over budget: compiler_size");
    assert_eq!(growth(entry(&report["totals"], "figure", "compiler_size")), 6);
    folder.edit("lib.sh", "- $2", "* $2").run("compare HEAD --rounds 3").exits(1).says("behaviour changed");
}

#[test]
fn a_declared_file_that_both_sides_get_is_named() {
    let folder = with_a_library();
    folder.run("compare HEAD --rounds 3").never_says("not compared");
    let ran = folder.write("header", "# new\n").run("compare HEAD --rounds 3");
    ran.says("not compared: the change to 1 library file").says("the head's header");
}

#[test]
fn a_compiler_with_an_adapter_has_fuel_and_a_change_to_the_adapter_is_named() {
    let folder = Folder::example("imports");
    folder.commit("Start");
    let (ran, report) = folder
        .edit("src/wasm.rune", "` local.get 0`", "` i32.const 0 drop local.get 0`")
        .report("compare HEAD");
    ran.exits(0).never_says("not compared");
    assert!(growth(&entry(&report["programs"], "name", "corpus/reverse.rune")["run_fuel"]) > 0);
    folder
        .edit("host.wat", "(i32.const 1024)", "(i32.const 2048)")
        .run("compare HEAD")
        .says("the head's adapter");
}
