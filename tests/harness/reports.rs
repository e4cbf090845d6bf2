//! JUnit, GitHub and terminal output, in which a program's text must stay text.

use quick_xml::Reader;
use quick_xml::events::Event;

use crate::support::{Folder, finish};
use crate::toy::{self, Toy, program};

const NAME: &str = "corpus/a,b: <i>&100%.wat";
const FAIL: &str = "(call $say (i32.const 2)) (call $exit (i32.const 1))";

/// A project with one passing program, and one that fails with awkward text.
fn failing_project() -> Folder {
    let folder = Toy::sound().project();
    toy::add_corpus(&folder);
    let text = "]]>\u{1b}[2J\0\r\u{ffff}~ 5%\n::warning::x\n";
    // The `~` becomes a byte that is not UTF-8.
    let source = program(text, FAIL).replace(r"\7e", r"\ff");
    folder.write(NAME, source).write(&NAME.replace(".wat", ".out"), "");
    folder
}

#[test]
fn junit_is_well_formed_and_its_counts_are_true() {
    let folder = failing_project();
    folder.run("verify --junit reports/junit.xml").exits(1);
    let xml = folder.read("reports/junit.xml");
    assert!(!xml.contains(|character: char| character.is_control() && character != '\n'));
    assert!(xml.contains("\\r\u{fffd}\u{fffd} 5%"), "{xml}");
    let mut elements = Vec::new();
    let mut reader = Reader::from_str(&xml);
    loop {
        match reader.read_event().unwrap() {
            Event::Start(element) | Event::Empty(element) => elements.push(element),
            Event::Eof => break,
            _ => {}
        }
    }
    let attribute = |position: usize, name| {
        elements[position].try_get_attribute(name).unwrap().unwrap().unescape_value().unwrap().into_owned()
    };
    let named = |tag: &str| {
        (0..elements.len()).filter(|at| elements[*at].name().0 == tag.as_bytes()).collect::<Vec<_>>()
    };
    for (total, tag) in [("tests", "testcase"), ("failures", "failure"), ("skipped", "skipped")] {
        let in_suites =
            named("testsuite").into_iter().map(|at| attribute(at, total).parse::<usize>().unwrap());
        assert_eq!(in_suites.sum::<usize>(), named(tag).len());
    }
    assert_eq!(attribute(0, "tests"), named("testcase").len().to_string());
    // The schema's root has these attributes and no others.
    let of_root = Vec::from_iter(elements[0].attributes().map(|found| found.unwrap().key.0));
    assert_eq!(of_root, ["name", "tests", "failures", "errors", "time"].map(str::as_bytes));
    let failures = named("failure");
    assert_eq!(failures.len(), 1);
    assert_eq!(attribute(failures[0] - 1, "name"), NAME);
    assert_eq!(attribute(failures[0], "type"), "misbehaves");
}

#[test]
fn on_github_each_failure_is_one_escaped_annotation() {
    let folder = failing_project();
    folder.run("verify").never_says("::error");
    let mut command = folder.command("verify");
    command.env("GITHUB_ACTIONS", "true").env("GITHUB_WORKSPACE", folder.outside(""));
    let ran = finish(command.env("GITHUB_STEP_SUMMARY", "summary.md"));
    let commands: Vec<&str> = ran.stdout.lines().filter(|line| line.trim_start().starts_with("::")).collect();
    assert_eq!(commands.len(), 1, "{commands:?}");
    assert!(
        commands[0].starts_with("::error file=my café/corpus/a%2Cb%3A <i>&100%25.wat,title=misbehaves%3A ")
    );
    assert!(commands[0].contains(" 5%25%0A"));
    let summary = folder.read("summary.md");
    assert!(summary.starts_with("## Verdict: misbehaves") && summary.contains(r"\<i\>"));
    assert!(summary.lines().all(|line| !line.contains("<i>") || line.starts_with("    ")));
}

#[test]
fn escapes_reach_the_output_only_as_colour_that_was_asked_for() {
    let folder = failing_project();
    folder.run("verify").never_says("\u{1b}").says(r"\u{1b}[2J");
    finish(folder.command("verify").env("CLICOLOR_FORCE", "1")).says("\u{1b}[31m").never_says("\u{1b}[2J");
    finish(folder.command("verify").env("CLICOLOR_FORCE", "1").env("NO_COLOR", "1")).never_says("\u{1b}");
}

#[test]
fn a_closed_pipe_is_quiet() {
    let folder = Toy::sound().project();
    for words in ["verify", "completions bash", "--version"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(finish(folder.command(words).stdout(writer)).stderr, "");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_stream_is_an_error_and_not_a_panic() {
    let folder = Folder::tiny();
    for words in ["verify", "diff stage1 stage2 --json", "bisect", "cache", "completions bash", "--version"] {
        let ran = folder.shell(&format!("fixpoint {words} >/dev/full"));
        ran.exits(2).says("cannot write to stdout: No space left");
    }
    folder.shell("fixpoint verify no-such-program 2>/dev/full").exits(2);
}

#[test]
fn on_github_no_command_lets_quoted_text_command_the_runner() {
    let folder = Toy::sound().project();
    toy::add_corpus(&folder);
    let source = program("\n::warning::x ##[error]y\n", FAIL);
    folder.write("corpus/hello.wat", source).append("fixpoint.toml", toy::LOCK);
    for words in ["bless", "bisect", "bisect --json >/dev/null"] {
        let ran = folder.shell(&format!("export GITHUB_ACTIONS=true; fixpoint {words}"));
        ran.exits(1).says(": :warning::x ## [error]y").never_says("::warning").never_says("##[");
    }
}

#[test]
fn a_run_that_ends_in_trouble_leaves_no_report() {
    let folder = Toy::sound().project();
    let on_github = "export GITHUB_ACTIONS=true GITHUB_STEP_SUMMARY=no/summary;";
    let scripts = [
        format!("{on_github} fixpoint verify --json a.json --junit a.xml"),
        "echo old >a.xml; fixpoint verify --json src --junit a.xml".to_owned(),
    ];
    for script in scripts {
        folder.shell(&script).exits(2).never_says("verdict:");
        assert!(!folder.root.join("a.json").exists() && !folder.root.join("a.xml").exists(), "{script}");
    }
}

#[test]
fn the_step_summary_fits_in_what_github_takes() {
    let folder = Toy::sound().project();
    toy::add_corpus(&folder);
    let noise = format!(
        "(loop (call $say (i32.const 2)) (br_if 0 (i32.lt_u (memory.grow (i32.const 1)) (i32.const 40)))) {FAIL}"
    );
    for number in 0..32 {
        folder
            .write(&format!("corpus/{number}.wat"), program(&format!("{}\n", "\u{1b}".repeat(210)), &noise));
        folder.write(&format!("corpus/{number}.out"), "");
    }
    for earlier in [0, (1 << 20) - 5000] {
        folder.write("summary.md", "x".repeat(earlier));
        folder.shell("export GITHUB_ACTIONS=true GITHUB_STEP_SUMMARY=summary.md; fixpoint verify").exits(1);
        let summary = folder.read("summary.md");
        assert!(summary.len() <= 1 << 20 && summary.contains("## Verdict: misbehaves"), "{}", summary.len());
    }
}
