//! The commands, manifests and outputs that the manual and the help show are real.

use std::fs;
use std::path::Path;

use fixpoint::manifest::Manifest;

use crate::support::{CHECKOUT, Folder, files_under};
use crate::toy::LOCK;

/// The pages whose `console` blocks are sessions in examples/tiny.
const SESSIONS_IN_TINY: [&str; 3] = ["docs/stages.md", "docs/manifest.md", "docs/own-compiler.md"];

fn page(name: &str) -> String {
    fs::read_to_string(Path::new(CHECKOUT).join(name)).unwrap()
}

/// Each fenced block's language and text.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

/// Output without the times, which no two runs share.
fn timeless(output: &str) -> Vec<String> {
    let is_time =
        |word: &&str| matches!(*word, "s" | "cached") || word.contains('.') && word.parse::<f64>().is_ok();
    let line =
        |line: &str| line.split_whitespace().filter(|word| !is_time(word)).collect::<Vec<_>>().join(" ");
    output.lines().map(line).collect()
}

#[test]
fn the_sessions_in_the_manual_give_the_output_shown() {
    let mut commands = 0;
    for name in SESSIONS_IN_TINY {
        for (_, session) in blocks(&page(name)).filter(|(language, _)| *language == "console") {
            let folder = Folder::tiny();
            for step in format!("\n{session}").split("\n$ ").skip(1) {
                let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
                let output =
                    timeless(&folder.shell(&format!("fixpoint() {{ \"$0\" \"$@\"; }}; {command}")).all());
                let mut rest = output.iter();
                for line in timeless(shown).iter().filter(|line| *line != "...") {
                    assert!(
                        rest.any(|printed| printed == line),
                        "{name}: `{command}` does not print `{line}`:\n{output:#?}"
                    );
                }
                commands += 1;
            }
        }
    }
    assert!(commands >= 4);
}

#[test]
fn the_manifests_in_the_manual_are_valid() {
    let start = "format = 1\n[stage0]\nwasm = 'seed.wasm'\n";
    let compiler = "[compiler]\nsources = ['src/**']\nargs = []\n";
    let mut manifests = 0;
    for name in SESSIONS_IN_TINY {
        for (_, text) in blocks(&page(name))
            .filter(|(language, text)| *language == "toml" && !text.contains("dependencies]"))
        {
            let start = if text.contains("format = 1") { "" } else { start };
            let compiler = if text.contains("[compiler]") { "" } else { compiler };
            Manifest::parse(name, format!("{start}{text}{compiler}")).unwrap();
            manifests += 1;
        }
    }
    assert!(manifests >= 4);
}

#[test]
fn every_command_in_the_manual_and_the_workflows_has_real_options() {
    let mut paths =
        vec![Path::new(CHECKOUT).join("README.md"), Path::new(CHECKOUT).join("examples/workflow.yml")];
    paths.extend(
        files_under(&Path::new(CHECKOUT).join("docs"))
            .into_iter()
            .filter(|path| path.extension().unwrap() == "md"),
    );
    let folder = Folder::new();
    for path in paths {
        let text = fs::read_to_string(&path).unwrap().replace("${{ matrix.shard }}", "1/2");
        let code: Vec<&str> = match text.contains("```") {
            true => blocks(&text)
                .filter(|(language, _)| matches!(*language, "sh" | "console"))
                .flat_map(|(_, code)| code.lines())
                .collect(),
            false => text.lines().filter_map(|line| Some(line.split_once("run: ")?.1)).collect(),
        };
        for words in code.iter().filter_map(|line| line.trim_start_matches("$ ").strip_prefix("fixpoint ")) {
            let words = [" -- ", " #", " |", " >", " &"]
                .iter()
                .fold(words, |words, end| words.split(end).next().unwrap());
            // The parser reads from the left, so it meets any mistake before it meets `--help`.
            folder.run(&format!("{words} --help")).exits(0);
        }
    }
}

#[test]
fn the_examples_in_each_commands_help_work() {
    let (tiny, mere) = (Folder::tiny(), Folder::for_mere());
    tiny.append("fixpoint.toml", LOCK).run("bless").exits(0);
    mere.write("hello.mere", "print \"hello\"");
    let commands = [
        "",
        "bootstrap",
        "verify",
        "probe",
        "bless",
        "build",
        "check",
        "run",
        "explain",
        "init",
        "cache",
        "completions",
    ];
    for command in commands {
        let help = tiny.run(&format!("{command} --help")).stdout;
        let examples: Vec<&str> = help.lines().filter_map(|line| line.strip_prefix("  fixpoint ")).collect();
        assert!(examples.len() >= 2, "`{command}` has no examples");
        for example in examples {
            let empty = Folder::new();
            let folder = if example.contains(".mere") {
                &mere
            } else if command == "init" {
                &empty
            } else {
                &tiny
            };
            folder.shell(&format!("\"$0\" {example}")).exits(0);
        }
    }
}
