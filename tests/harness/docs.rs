//! The commands, programs, manifests and outputs that the manual and the help show are real.
//! The hunts of docs/debugging.md need a seeded fault, and are replayed in tests/faults/.

use std::collections::BTreeSet;
use std::path::Path;

use fixpoint::corpus::probes::Batch;
use fixpoint::manifest::Manifest;

use crate::fuzzing::GENERATOR;
use crate::reference::commands;
use crate::support::manual::{blocks, page, pages, prose, replay, timeless};
use crate::support::{CHECKOUT, Folder, Ran, finish};
use crate::toy::{LOCK, PRINT, program};

/// The pages whose `console` blocks are sessions in examples/tiny.
const SESSIONS_IN_TINY: [&str; 6] = [
    "docs/fuzzing.md",
    "docs/testing.md",
    "docs/stages.md",
    "docs/manifest.md",
    "docs/own-compiler.md",
    "docs/strength.md",
];

/// The README and the whole manual, as one text.
fn manual() -> String {
    pages().iter().map(|name| page(name)).collect()
}

#[test]
fn the_readme_shows_what_its_first_commands_print() {
    let readme = page("README.md");
    replay(blocks(&readme, "console").next().unwrap(), &Folder::for_mere(), timeless);
}

#[test]
fn the_readmes_walk_through_gives_the_output_shown() {
    let (readme, folder) = (page("README.md"), Folder::tiny());
    folder.git("init");
    folder.git("config user.name A");
    folder.git("config user.email a@example.org");
    blocks(&readme, "console").skip(1).for_each(|session| replay(session, &folder, timeless));
    assert!(folder.read("change.html").contains("+24.61%"), "docs/compare.png shows this page");
}

#[test]
fn the_sessions_in_the_manual_give_the_output_shown() {
    for name in SESSIONS_IN_TINY {
        let page = page(name);
        assert!(blocks(&page, "console").next().is_some(), "{name} has no session");
        blocks(&page, "console").for_each(|session| replay(session, &Folder::tiny(), timeless));
    }
}

#[test]
fn the_session_with_an_adapter_gives_the_output_shown() {
    replay(blocks(&page("docs/hosts.md"), "console").next().unwrap(), &Folder::example("imports"), timeless);
}

#[test]
fn the_manifests_in_the_manual_are_valid() {
    let start = "format = 1\n[stage0]\nwasm = 'seed.wasm'\n";
    let compiler = "[compiler]\nsources = ['src/**']\nargs = []\n";
    let manual = manual();
    assert!(blocks(&manual, "toml").count() >= 4);
    for text in blocks(&manual, "toml") {
        let start = if text.contains("format = 1") { "" } else { start };
        let compiler = if text.contains("[compiler]") { "" } else { compiler };
        Manifest::parse("the manual", format!("{start}{text}{compiler}")).unwrap();
    }
}

#[test]
fn the_list_of_probes_in_the_manual_has_each_kind() {
    let folder = Folder::new();
    folder.write("b.x", "").write("b.probes", blocks(&page("docs/testing.md"), "text").next().unwrap());
    let probes = Batch::load(&folder.root.join("b.x")).unwrap().probes;
    let kinds = Vec::from_iter(probes.iter().map(|probe| (probe.is_loop, probe.is_control())));
    assert_eq!(kinds, [(false, false), (true, false), (false, true)]);
}

#[test]
fn the_rust_in_the_manual_is_the_librarys_doc_test() {
    let (manual, library) = (manual(), page("harness/lib.rs").replace("//! ", "").replace("//!", ""));
    let examples = Vec::from_iter(blocks(&manual, "rust"));
    assert!(!examples.is_empty() && examples.iter().all(|example| library.contains(example)));
}

/// Has stage2 of the checkout do `command` with `source`, which is saved as `name`.
fn with_stage2(command: &str, name: &str, source: &str) -> Ran {
    let folder = Folder::for_mere();
    finish(
        folder.write(name, source).command(&format!("{command} {name} --stage 2 --manifest")).arg(CHECKOUT),
    )
}

/// A comment on a program's last line is the value that it prints.
#[test]
fn the_programs_in_the_manual_run_cleanly_and_print_what_they_say() {
    let manual = manual();
    assert!(blocks(&manual, "mere").count() >= 5);
    for source in blocks(&manual, "mere") {
        let ran = with_stage2("run", "example.mere", source);
        assert_eq!((ran.status, ran.stderr.as_str()), (Some(0), ""), "for:\n{source}");
        if let Some((_, value)) = source.lines().last().unwrap().split_once("// ") {
            assert_eq!(ran.stdout.lines().last(), Some(value), "for:\n{source}");
        }
    }
}

#[test]
fn the_diagnostic_in_the_manual_is_the_compilers() {
    let ran = with_stage2("check", "greet.mere", "let age = 3;\nprint \"age: {age}\"\n");
    let manual = page("docs/diagnostics.md");
    assert!(blocks(&manual, "text").any(|shown| shown == ran.exits(1).stderr), "{}", ran.stderr);
}

/// Each example in the help of the command and of its subcommands.
fn commands_in_the_help() -> Vec<String> {
    let help = |command: &str| Folder::new().run(&format!("{command} --help")).exits(0).stdout.clone();
    let examples = |name: &str| {
        let text = help(name);
        let found = Vec::from_iter(text.lines().filter(|line| line.starts_with("  fixpoint ")));
        assert!(found.len() >= 2, "`fixpoint {name} --help` has too few examples");
        Vec::from_iter(found.iter().map(|line| line.trim().to_owned()))
    };
    std::iter::once("").chain(commands().iter().map(String::as_str)).flat_map(examples).collect()
}

/// Each command in the manual's prose, tables and `sh` blocks.
fn commands_in_the_manual() -> Vec<String> {
    let manual = manual();
    let in_prose = prose(&manual).flat_map(|prose| prose.split('`').skip(1).step_by(2));
    let in_blocks = blocks(&manual, "sh").flat_map(str::lines);
    let commands = in_prose.chain(in_blocks).filter(|code| code.starts_with("fixpoint "));
    commands.map(|code| code.split(" #").next().unwrap().trim().replace('\n', " ")).collect()
}

#[test]
fn every_command_that_is_shown_has_real_options() {
    for command in BTreeSet::from_iter([commands_in_the_help(), commands_in_the_manual()].concat()) {
        let words = Vec::from_iter(command.split([' ', '=', '[', ']']));
        let help = Folder::new().run(&format!("{} --help", words[1]));
        for option in words.iter().skip(2).filter(|word| word.starts_with("--") && word.len() > 2) {
            let is_listed = help.stdout.split([' ', '[', '\n']).any(|word| word == *option);
            assert!(is_listed, "`{command}`: there is no option {option}");
        }
        help.exits(0);
    }
}

/// A folder in which `command` makes sense, with the files that it names.
fn folder_for(command: &str) -> Folder {
    let folder = match command {
        _ if command.starts_with("fixpoint init") => Folder::new(),
        _ if command.starts_with("fixpoint fuzz") => {
            let folder = Folder::tiny();
            folder.append("fixpoint.toml", GENERATOR);
            folder
        }
        _ if command.contains(".mere") || command.contains("Lexer") => Folder::for_mere(),
        _ => {
            let folder = Folder::tiny();
            folder.append("fixpoint.toml", LOCK).run("bless").exits(0);
            folder.commit("Start");
            folder.commit("Go on");
            folder
        }
    };
    for word in command.split(' ') {
        match Path::new(word).extension().and_then(|extension| extension.to_str()) {
            Some("mere") => folder.write(word, "print \"hello\""),
            Some("wasm") => folder.write(word, wat::parse_str(program("hello\n", PRINT)).unwrap()),
            _ => continue,
        };
    }
    folder
}

/// The benchmark takes minutes, and has tests of its own. Prose also names a bare command,
/// or gives its form with words in capitals.
#[test]
fn every_whole_command_that_is_shown_works() {
    let is_placeholder = |word: &str| word.contains(char::is_uppercase) && word == word.to_uppercase();
    let is_whole =
        |command: &String| command.split(' ').count() > 2 && !command.split(' ').any(is_placeholder);
    let mut commands = BTreeSet::from_iter(commands_in_the_help());
    commands.extend(commands_in_the_manual().into_iter().filter(is_whole));
    for command in commands.iter().filter(|command| !command.starts_with("fixpoint bench")) {
        let ran = folder_for(command).shell(command);
        let has_nothing_to_do =
            command.starts_with("fixpoint reduce") && ran.all().contains("nothing to reduce");
        assert!(ran.status == Some(0) || has_nothing_to_do, "`{command}` fails:\n{}", ran.all());
    }
}

#[test]
fn only_a_gap_lets_a_page_leave_lines_out() {
    let lines = |text: &str| Vec::from_iter(text.split(' ').map(str::to_owned));
    for (shown, holds) in [("a b", true), ("a ... d", true), ("... b c", true), ("a c", false), ("b", false)]
    {
        assert_eq!(
            crate::support::manual::starts_as_shown(&lines("a b c d"), &lines(shown)),
            holds,
            "{shown}"
        );
    }
}
