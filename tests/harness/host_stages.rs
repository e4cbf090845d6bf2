//! Stages that are host processes: native ones, those that are text, and isolated runners.

use std::fs;

use crate::support::Folder;

/// A compiler that is a script: `runner` runs it, and it prints what it builds.
fn scripted(runner: &str, compiler: &str) -> Folder {
    let folder = Folder::new();
    let manifest = format!(
        "format = 1\n[stage0]\nfile = 'seed'\n[compiler]\nsources = ['main']\nargs = ['main']\nemits = 'bytes'\n\
         runner = ['{runner}', '{{module}}']\nisolate = true\n"
    );
    folder.write("fixpoint.toml", manifest).write("seed", compiler).write("main", compiler);
    folder
}

const CORPUS: &str =
    "[corpus]\nprograms = ['corpus/*.sh']\nargs = ['{input}']\nrunner = ['sh', '{module}']\n";

#[test]
fn the_native_example_is_gated_blessed_and_compared() {
    let folder = Folder::example("native");
    folder.append("fixpoint.toml", "[lock]\nfolder = 'blessed'\n").run("bless").exits(0).says("compiler.exe");
    let (ran, report) = folder.verify("--locked --v8", "fixpoint");
    ran.says("2 of 2 programs").says("2 of 2 hold").says("not sandboxed").says("the stages are not wasm");
    assert_eq!(report["stages"][2]["cached"], true);
    folder.run("coverage").exits(2).says("needs a wasm stage");
    folder.edit("src/compiler.rune", ":push      `PUSH(`", ":push      `PUSH( `");
    folder.run("diff blessed stage2").exits(1).says("+++ stage2 push_");
    folder.edit("src/compiler.rune", "`) return;`", "`) PUSH(0) top--;`").edit("runtime.h", "-O2", "-O0");
    folder.run("probe").exits(1).says("arms/mutual").says("stack overflow");
}

#[test]
fn a_tool_that_is_not_there_is_an_error() {
    let folder = Folder::example("native");
    folder.edit("fixpoint.toml", r#"tools = ["cc"]"#, r#"tools = ["cc", "asembler"]"#);
    folder.run("bootstrap").exits(2).says("`tools` names `asembler`");
}

#[test]
fn a_native_control_that_crashes_on_any_stack_has_not_overflowed() {
    let folder = Folder::example("native");
    folder.edit(
        "runtime.h",
        "PUSH(arguments[1][0])",
        "PUSH(arguments[1][0] == 'o' ? *(volatile int *)8 : 0)",
    );
    folder.run("probe").exits(1).says("operand/self").says("SIGSEGV");
}

#[test]
fn an_isolated_build_sees_what_is_declared_and_is_cached_by_that() {
    let elsewhere = Folder::new();
    let log = elsewhere.outside("log");
    let folder =
        scripted("sh", &format!("echo >> '{}'; test -z \"$SECRET\" && cat lib \"$1\"\n", log.display()));
    folder.write("lib", "").verdict("broken").says("isolated");
    folder.append("fixpoint.toml", "files = ['lib']\n").shell("SECRET=1 fixpoint bootstrap").exits(0);
    let runs = fs::read(&log).unwrap().len();
    folder.run("bootstrap").exits(0);
    assert_eq!(fs::read(&log).unwrap().len(), runs);
    folder.write("lib", "# new\n").run("diff stage0 stage2").exits(1).says("+# new");
}

#[test]
fn the_runners_own_program_is_in_the_key() {
    let folder = scripted("run", "cat \"$1\"\n");
    folder.write("bin/run", "#!/bin/sh\nexec sh \"$@\"\n");
    let bootstrap = "chmod +x bin/run; PATH=$PWD/bin:$PATH fixpoint bootstrap";
    folder.shell(bootstrap).exits(0);
    folder.write("bin/run", "#!/bin/sh\nexit 3\n").shell(bootstrap).exits(1).says("status 3");
}

#[test]
fn isolated_stages_agree_in_one_folder_and_are_tried_in_another() {
    let folder = scripted("sh", "cat \"$1\"; echo \"# $PWD\"\n");
    folder.verdict("nondeterministic").says("the working folder");
    folder.append("fixpoint.toml", "[determinism]\nallow = ['folder']\n").verdict("fixpoint");
}

#[test]
fn a_node_runner_has_its_clock_and_randomness_pinned_and_varied() {
    for (value, cause) in [("Date.now()", "the clock"), ("Math.random()", "randomness")] {
        let compiler = format!("console.log(require('fs').readFileSync(process.argv[2]) + '//' + {value})\n");
        let folder = scripted("node", &compiler);
        folder.run("bootstrap").exits(0);
        folder.verdict("nondeterministic").says(&format!("depends on {cause}"));
    }
}

#[test]
fn an_exception_that_ends_node_is_a_crash_and_no_refusal() {
    let compiler = "const text = require('fs').readFileSync(process.argv[2]) + ''\n\
                    if (process.argv[2] == 'main') process.stdout.write(text); else eval(text)\n";
    let folder = scripted("node", compiler);
    folder.append("fixpoint.toml", CORPUS).write("corpus/bad.expect", "expect-error");
    let refusals = ["process.exit(1)", "process.on('uncaughtException', () => process.exit(1)); null.field"];
    for refusal in refusals {
        folder.write("corpus/bad.sh", refusal).verdict("fixpoint");
    }
    for crash in ["null.field", "Promise.reject(new TypeError('late'))"] {
        folder.write("corpus/bad.sh", crash).verdict("misbehaves").says("nothing caught TypeError");
    }
}

#[test]
fn a_stage_has_the_name_that_the_manifest_gives_and_its_runner_may_start_an_artifact() {
    let compiler = "case $0 in */bin/cc) cp \"$1\" \"$2\"; echo 'exec sh \"${0%/*}/bin/cc\" \"$@\"' > \"$3/start\";; \
                    *) echo \"called $0\" >&2; exit 1;; esac\n";
    let folder = scripted("sh", compiler);
    folder.edit("fixpoint.toml", "args = ['main']", "args = ['main', '{output}', '{scratch}']");
    folder.run("bootstrap").exits(1).says("module.bin");
    folder
        .append("fixpoint.toml", "name = 'bin/cc'\nartifacts = ['start']\n")
        .run("bootstrap --out-dir out")
        .exits(0);
    folder.write("artifacts/start", folder.read("out/stage1.artifacts/start"));
    folder.edit("fixpoint.toml", "{module}", "{artifacts}/start").verdict("fixpoint");
    folder.edit("fixpoint.toml", "bin/cc", "../cc").run("bootstrap").exits(2).says("`name` is a file's name");
}

/// A project whose stage0 is the script `seed`, which writes stage1 to `$1`.
fn with_command(seed: &str, keys: &str) -> Folder {
    let folder = scripted("sh", "cat \"$1\"\n");
    let command = format!("command = ['sh', 'seed', '{{output}}']\n{keys}");
    folder.edit("fixpoint.toml", "file = 'seed'\n", &command).write("seed", seed);
    folder
}

#[test]
fn an_isolated_command_for_stage0_is_cached_by_what_is_declared() {
    let elsewhere = Folder::new();
    let log = elsewhere.outside("log");
    let seed = format!("echo >> '{}'; test -z \"$SECRET\" && cat main lib > \"$1\"\n", log.display());
    let folder = with_command(&seed, "isolate = true\n");
    folder.write("lib", "").verdict("broken").says("isolated");
    folder.edit("fixpoint.toml", "[stage0]\n", "[stage0]\nfiles = ['lib']\n");
    folder.shell("SECRET=1 fixpoint bootstrap").exits(0);
    let runs = || fs::read(&log).unwrap().len();
    let before = runs();
    folder.run("diff stage1 stage2").exits(0);
    assert_eq!(runs(), before);
    folder.verdict("fixpoint");
    assert_eq!(runs(), before + 1, "only the check of determinism runs it again");
    folder.write("lib", "# library\n").run("diff stage1 stage2").exits(1).says("-# library");
    folder.append("seed", "echo '# script' >> \"$1\"").run("diff stage1 stage2").exits(1).says("-# script");
    folder.edit("fixpoint.toml", "isolate = true\n[c", "[c");
    folder.run("bootstrap").exits(2).says("`files` and `tools` are for a `command`");
}

#[test]
fn a_command_may_be_allowed_to_keep_the_path_of_its_output() {
    let folder = with_command("(cat main; echo \"# $1\") > \"$1\"\n", "");
    folder.verdict("nondeterministic").says("`allow = [\"temporary_folder\"]`");
    folder.append("fixpoint.toml", "[determinism]\nallow = ['temporary_folder']\n").verdict("fixpoint");
    folder.append("seed", "echo \"# $$\" >> \"$1\"").verdict("nondeterministic");
}

#[test]
fn an_isolated_build_that_may_keep_the_path_of_its_output_still_moves() {
    let folder = with_command("(cat main; echo \"# $1\") > \"$1\"\n", "isolate = true\n");
    folder.append("fixpoint.toml", "[determinism]\nallow = ['temporary_folder']\n").verdict("fixpoint");
    folder.append("seed", "echo \"# $PWD\" >> \"$1\"").verdict("nondeterministic").says("the working folder");
}

#[test]
fn filters_hide_what_never_repeats_and_a_program_finds_its_fixtures() {
    let folder = scripted("sh", "test \"$1\" = main || echo \"warning: tmp$$\" >&2; cat \"$1\"\n");
    folder.append("fixpoint.toml", CORPUS).append("fixpoint.toml", "fixtures = ['*.txt']\n");
    folder.write("corpus/a.sh", "cat a.txt").write("corpus/a.txt", "text\n").write("corpus/a.out", "text\n");
    folder.verdict("nondeterministic");
    folder.append("fixpoint.toml", "filters = [['tmp\\d+', 'TMP']]\n").verdict("fixpoint");
    folder
        .edit("fixpoint.toml", "runner = ['sh', '{module}']\nfix", "fix")
        .run("verify")
        .exits(2)
        .says("needs a `runner`");
}

#[test]
fn an_elf_diff_hides_what_moved_and_shows_what_changed() {
    let folder = Folder::new();
    let rest = "int count; int kept(char *s) { return count++ ? puts(\"text\") : 0; }\n\
                int main(int n, char **words) { return kept(0) + LIBRARY(words[0]); }";
    folder.write("old.c", format!("int puts(), atoi();\n{}", rest.replace("LIBRARY", "atoi")));
    let added = "int puts(), atoi(), remove(); int first = 1; int added(void) { return atoi(\"12\"); }";
    folder.write("new.c", format!("{added}\n{}", rest.replace("LIBRARY", "remove")));
    let ran = folder.shell("cc -w old.c -o old && cc -w new.c -o new && fixpoint diff old new");
    ran.exits(1).says("functions added: added");
    if cfg!(target_arch = "x86_64") {
        ran.says("+  call <remove>").never_says("kept");
    }
    folder.run("diff old old").exits(0).says("identical");
}
