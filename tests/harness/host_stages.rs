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
