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
fn stages_may_link_a_program_with_the_libraries_that_their_builders_made() {
    let folder = with_library();
    toy::add_corpus(&folder);
    folder.edit("fixpoint.toml", "[\"{input}\"]", "['{artifacts}/lib', '{input}']");
    folder.write("corpus/hello.wat", "(func $go (call $say (i32.const 1))) (start $go)");
    let older =
        "command = ['sh', '-c', '(cat src/lib.wat; echo \"(func)\") > $0/lib; cat src/a.wat', '{scratch}']";
    folder.edit("fixpoint.toml", "wasm = \"seed.wat\"", older);
    folder
        .verdict("fixpoint")
        .says("1 program to the same bytes only when both use the later one's artifacts");
    let library = folder.read("src/lib.wat").len();
    let program = &format!("(if (i32.gt_u (local.get $length) (i32.const {library})) (then (call $stamp)))");
    folder.write("stamping.wat", Toy { program, ..Toy::sound() }.wat());
    folder.edit("fixpoint.toml", "cat src/a.wat", "cat stamping.wat").verdict("misbehaves");
    folder.edit("fixpoint.toml", "cat stamping.wat", "cat src/a.wat");
    folder.append("fixpoint.toml", "same_bytes_from = 1\n").verdict("misbehaves").says("different bytes");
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

#[test]
fn stages_that_are_written_out_leave_no_outdated_artifacts() {
    let folder = with_library();
    folder
        .write("mine/file", "kept")
        .write("out/stage1.artifacts/old/lib", "")
        .link("out/stage1.artifacts/link", "../../mine");
    folder
        .write("out/stage4.wasm", "")
        .write("out/stage4.artifacts/lib", "")
        .run("bootstrap --out-dir out")
        .exits(0);
    folder
        .shell("ls -d out/*.artifacts/*")
        .prints("out/stage1.artifacts/lib\nout/stage2.artifacts/lib\nout/stage3.artifacts/lib\n");
    assert!(!folder.root.join("out/stage4.artifacts").exists());
    assert_eq!(folder.read("mine/file"), "kept");
}

/// A toy that traps unless its arguments, with their terminators, are at most `most` bytes.
fn with_room_for_arguments(most: usize) -> Folder {
    let before = format!(
        "(drop (call $arguments (i32.const 1024) (i32.const 1028)))
         (if (i32.gt_u (i32.load (i32.const 1028)) (i32.const {most})) (then unreachable))"
    );
    Toy { before: &before, ..Toy::sound() }.project()
}

#[test]
fn a_name_is_argument_0_in_the_engine() {
    let folder = with_room_for_arguments("cc\0".len());
    folder.run("bootstrap").exits(1);
    folder.append("fixpoint.toml", "name = 'cc'\n").run("bootstrap").exits(0);
    folder.verdict("nondeterministic").says("argument 0 starts with /opt/elsewhere/bin/");
}

#[test]
fn a_compiler_that_fails_on_longer_paths_is_told_so_and_can_go_on() {
    let folder = with_room_for_arguments("compiler\0".len() + 5 * "/.fixpoint\0".len() + 30);
    folder.edit("fixpoint.toml", "args = []", &format!("args = [{}]", ["'{scratch}'"; 5].join(", ")));
    folder
        .verdict("nondeterministic")
        .says("stage1: whether it builds at all depends on the temporary folder")
        .says("each path in it is 8 bytes longer")
        .says("`allow = [\"temporary_folder\"]`");
    folder.append("fixpoint.toml", "[determinism]\nallow = ['temporary_folder']\n").verdict("fixpoint");
}

#[test]
fn a_long_call_that_fails_is_cut_short() {
    let folder = with_library();
    let long = format!("args = ['{}']\nstdin = ['src/lib.wat']", "x".repeat(5000));
    folder.edit("fixpoint.toml", "args = []\nstdin = ['src/lib.wat']", &long);
    folder.write("seed.wat", "(func (export \"_start\") unreachable)");
    folder.run("bootstrap").exits(1).says("x... (5,000 bytes in all)").never_says(&"x".repeat(300));
}

#[test]
fn a_difference_in_the_name_of_the_module_itself_is_shown() {
    let folder = Folder::new();
    folder.write("a.wat", "(module $one (func))").write("b.wat", "(module $two (func))");
    folder.run("diff a.wat b.wat").exits(1).says("module one -> module two");
}
