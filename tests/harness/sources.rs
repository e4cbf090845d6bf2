//! Where `run`, `build` and `check` take a program and its imports from, and which compiler they use.

use serde_json::Value;

use crate::support::{CHECKOUT, Folder, Ran};

/// Runs `script` in a shell where `mere COMMAND` is that command with the checkout's stage2.
fn shell(folder: &Folder, script: &str) -> Ran {
    let options = format!("--manifest '{CHECKOUT}/fixpoint.toml' --stage ${{STAGE:-2}}");
    folder.shell(&format!("mere() {{ word=$1; shift; fixpoint $word {options} \"$@\"; }}; {script}"))
}

#[test]
fn a_program_may_be_in_no_file() {
    let folder = Folder::for_mere();
    folder.write("lib.mere", "let three = 3;");
    for (script, printed) in [
        ("mere run -e '-1 + 3'", "2\n"),
        ("mere run -e 'args ()' one two -- -3", "[\"one\", \"two\", \"-3\"]\n"),
        ("echo 'import \"./lib.mere\"; (three, args ())' | mere run - one", "(3, [\"one\"])\n"),
        ("echo '1 + 2' | mere run /dev/stdin", "3\n"),
        ("echo '1 + 2' | mere run /dev/fd/3 3<&0", "3\n"),
        ("STAGE=0; mere run -e 'import \"lib.mere\"; three'", "3\n"),
        ("printf a > input; mere run -e '(stdin_byte (), stdin_byte ())' < input", "(97, -1)\n"),
        ("mere build -e 7 -o seven.wasm && fixpoint run seven.wasm", "7\n"),
        ("mere check --types -e 'let twice = fn x -> [x, x];'", "twice : 'a -> 'a list\n- : unit\n"),
    ] {
        shell(&folder, script).exits(0).prints(printed);
    }
    shell(&folder, "echo 'not 1' | mere check -").exits(1).says("--> <stdin>:1:5");
    shell(&folder, "mere check -e 'not 1'").exits(1).says("--> <text>:1:5");
    shell(&folder, "mere build -e 1").exits(2).says("name an output with -o");
    shell(&folder, "mere check -e 1 lib.mere").exits(2).says("not both");
    shell(&folder, "mere check").exits(2).says("<FILE>");
}

#[test]
fn imports_are_looked_for_beside_the_file_and_then_in_each_folder_given() {
    let folder = Folder::for_mere();
    folder.write("main.mere", "import \"lib.mere\"; found");
    folder
        .write("one/lib.mere", "let found = match 1 with | 1 -> 1;")
        .write("two/lib.mere", "let found = 2;");
    shell(&folder, "mere run main.mere").exits(1).says("cannot find `lib.mere`");
    shell(&folder, "mere run -I two -I one main.mere").exits(0).prints("2\n");
    shell(&folder, "mere run -I one -I two main.mere").exits(0).says("warning[MATCH_GAP]");
    shell(&folder, "mere run -I \"$PWD/one\" --warnings entry main.mere").exits(0).prints("1\n");
    shell(&folder, "mere run -I three main.mere").exits(2).says("-I three: there is no such folder");
    folder.write("lib.mere", "let found = 0;");
    shell(&folder, "mere run -I two -I one main.mere").exits(0).prints("0\n");
}

#[test]
fn each_line_of_the_json_is_a_diagnostic() {
    let folder = Folder::for_mere();
    folder.write("a \"é\\.mere", "let a = not 1;\nlet b = \t`;");
    let ran = shell(&folder, "mere check --error-format json a*.mere");
    let reports = ran.exits(1).stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let places = Vec::from_iter(reports.map(|it| format!("{} {} {}", it["code"], it["file"], it["line"])));
    assert_eq!(places, [r#""SYNTAX" "a \"é\\.mere" 2"#, r#""TYPE" "a \"é\\.mere" 1"#]);
}

#[test]
fn the_blessed_stage_is_the_projects_own_seed() {
    let folder = Folder::tiny();
    folder.append("fixpoint.toml", "\n[lock]\nfolder = \"seed\"\n");
    folder.run("run --stage blessed corpus/factorial.tiny").exits(2).says("there is no blessed compiler");
    folder.run("bless").exits(0);
    // No stage can be built from these sources.
    folder.write("src/compiler.tiny", "(");
    let expected = folder.read("corpus/factorial.out");
    folder.run("run --stage blessed corpus/factorial.tiny").exits(0).prints(&expected);
    folder.shell("fixpoint run --stage blessed - < corpus/factorial.tiny").exits(0).prints(&expected);
}
