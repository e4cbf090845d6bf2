//! What belongs to a stage and how it is asked for: artifacts, named outputs, flags, and late mounts.

use crate::support::Folder;
use crate::toy::{self, LOCK, Toy};

const COPY_TO_STDOUT: &str = "[[compiler.steps]]\nargs = []\n";

/// A toy whose first step copies src/lib.wat to the artifact `lib`.
fn with_library() -> Folder {
    let folder = Toy::sound().project();
    let steps =
        "artifacts = ['lib']\n[[compiler.steps]]\nargs = []\nstdin = ['src/lib.wat']\noutput = 'lib'\n";
    folder
        .edit("fixpoint.toml", "args = []\n", "")
        .append("fixpoint.toml", steps)
        .append("fixpoint.toml", COPY_TO_STDOUT);
    folder.write("src/lib.wat", toy::program("hello\n", ""));
    folder
}

#[test]
fn artifacts_are_given_to_programs_and_blessed_with_the_stage() {
    let folder = with_library();
    toy::add_corpus(&folder);
    folder.edit("fixpoint.toml", "[\"{input}\"]", "['{artifacts}/l*', '{input}']");
    folder.write("corpus/hello.wat", "(func $go (call $say (i32.const 1))) (start $go)");
    folder
        .append("fixpoint.toml", LOCK)
        .write("artifacts/lib", folder.read("src/lib.wat"))
        .run("bless")
        .exits(0);
    assert_eq!(folder.read("stage2/artifacts/lib"), folder.read("src/lib.wat"));
    folder.verify("--locked", "fixpoint");
    folder.append("src/lib.wat", ";; new\n").verify("--locked", "stale");
    folder.run("diff blessed stage2").exits(1).says("stage2's lib").says(";; new");
    folder
        .write("src/lib.wat", toy::program("other\n", ""))
        .verdict("misbehaves")
        .says("with stage1, line 1");
    folder.edit("fixpoint.toml", "['lib']", "['lib', 'absent']").verdict("broken").says("wrote no `absent`");
}

#[test]
fn a_mount_may_be_a_stages_artifacts_or_be_made_by_stage0() {
    let opening = |number| format!("(drop (call $open (i32.const {number}) (i32.const 500) (i32.const 0)))");
    let folder = with_library();
    folder.write("src/a.wat", Toy { before: &(opening(5) + &opening(6)), text: "lib", ..Toy::sound() }.wat());
    let mounts =
        "mounts = [{ guest = '/a', host = '{artifacts}' }, { guest = '/b', host = 'made' }]\nartifacts =";
    folder.edit("fixpoint.toml", "artifacts =", mounts).run("bootstrap").exits(2).says("made");
    let command =
        "command = ['sh', '-c', 'mkdir -p made; touch made/lib $1/lib; cat src/a.wat', '-', '{scratch}']";
    folder.edit("fixpoint.toml", "wasm = \"seed.wat\"", command).run("bootstrap").exits(0);
}

#[test]
fn a_compiler_may_name_its_own_output() {
    let folder = Toy::sound().project();
    let step = "runner = ['sh', '-c', 'echo busy; cp src/a.wat $1/own.wat', '{module}']\n\
                [[compiler.steps]]\nargs = ['{scratch}']\noutput = 'own.wat'\n";
    folder.edit("fixpoint.toml", "args = []\n", "").append("fixpoint.toml", step).run("bootstrap").exits(0);
}

#[test]
fn flags_reach_the_seed_only_if_it_is_the_same_compiler() {
    let demanding = |count| {
        let before = format!(
            "(drop (call $arguments (i32.const 1024) (i32.const 1028)))
             (if (i32.ne (i32.load (i32.const 1024)) (i32.const {count})) (then unreachable))"
        );
        Toy { before: &before, ..Toy::sound() }.wat()
    };
    let folder = Toy::sound().project();
    folder.write("seed.wat", demanding(1)).write("src/a.wat", demanding(2)).verdict("broken");
    folder.append("fixpoint.toml", "flags = ['--mode']\n").verdict("fixpoint");
    folder.edit("fixpoint.toml", "[stage0]\n", "[stage0]\nsame_compiler = true\n").verdict("broken");
    folder.write("seed.wat", demanding(2)).verdict("fixpoint");
}

#[test]
fn the_seed_may_be_held_to_the_same_bytes() {
    let folder = Toy::sound().project();
    toy::add_corpus(&folder);
    folder.write("seed.wat", Toy { program: "(call $stamp)", ..Toy::sound() }.wat()).verdict("fixpoint");
    folder.append("fixpoint.toml", "same_bytes_from = 0\n").verdict("misbehaves").says("diff stage0 stage1");
}

#[test]
fn bless_may_not_replace_the_artifacts_of_another_seed() {
    let folder = with_library();
    folder.append("fixpoint.toml", "[lock]\nfolder = '.'\n").write("artifacts/lib", "the seed's");
    folder.run("bless").exits(2).says("this seed's artifacts");
    assert_eq!(folder.read("artifacts/lib"), "the seed's");
}

#[test]
fn a_stage_that_equals_the_seed_is_still_varied_under_its_flags() {
    let after = "(drop (call $arguments (i32.const 1024) (i32.const 1028)))
                 (drop (call $environment (i32.const 1032) (i32.const 1036)))
                 (if (i32.eq (i32.load (i32.const 1024)) (i32.const 2))
                   (then (if (i32.load (i32.const 1032)) (then (call $stamp)))))";
    let folder = Toy { after, ..Toy::sound() }.project();
    folder.write("seed.wat", folder.read("src/a.wat")).verdict("fixpoint");
    folder.append("fixpoint.toml", "flags = ['--mode']\n").verdict("nondeterministic");
}
