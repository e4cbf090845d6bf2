//! A project as people keep one: saved on Windows, read-only, or reached through links.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;

use crate::support::{FIXPOINT, Folder, files_under, finish};
use crate::toy::LOCK;

#[test]
fn files_saved_on_windows_give_the_same_hashes() {
    let (clean, saved) = (Folder::tiny(), Folder::tiny());
    for file in files_under(&saved.root) {
        let text = fs::read_to_string(&file).unwrap();
        let (is_source, is_input) = (file.extension().unwrap() == "tiny", file.extension().unwrap() == "in");
        let text = if is_source || is_input { &text } else { text.trim_end() };
        // What a source may start with is its own compiler's business.
        let mark = if is_source { "" } else { "\u{feff}" };
        fs::write(&file, format!("{mark}{}", text.replace('\n', "\r\n"))).unwrap();
    }
    let (clean, saved) = (clean.verify("", "fixpoint").1, saved.verify("", "fixpoint").1);
    assert_eq!(clean["stages"][1]["sha256"], saved["stages"][1]["sha256"]);
    assert_eq!(clean["checks"][3]["table"], saved["checks"][3]["table"]);
}

#[test]
fn verifying_writes_nothing_in_the_checkout() {
    let folder = Folder::tiny();
    let state = || {
        files_under(&folder.root)
            .into_iter()
            .map(|file| (fs::metadata(&file).unwrap().modified().unwrap(), file))
            .collect::<Vec<_>>()
    };
    let before = state();
    folder.verdict("fixpoint");
    assert_eq!(state(), before);
}

#[test]
fn a_read_only_checkout_serves_every_command_that_only_reads() {
    const NOBODY: u32 = 65534;
    let folder = Folder::tiny();
    folder.append("fixpoint.toml", LOCK).run("bless --no-cache").exits(0);
    // Root may write anywhere, so under root another user runs a copy of the command.
    let is_root = fs::metadata(&folder.root).unwrap().uid() == 0;
    let copy = folder.outside("fixpoint");
    finish(folder.program("cp").arg(FIXPOINT).arg(&copy)).exits(0);
    folder.shell("chmod -R a+rX,a-w . && chmod a+rwx .. ../fixpoint").exits(0);
    let run = |words: &str| {
        let mut command = folder.program(copy.to_str().unwrap());
        if is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        finish(command.env("TMPDIR", folder.outside("")).args(words.split(' ')))
    };
    for words in
        ["bootstrap", "verify --locked", "diff blessed stage2", "run --stage 2 corpus/factorial.tiny"]
    {
        run(words).exits(0);
    }
    run("verify --json report.json").exits(2).says("cannot write report.json").never_says("stage1");
    run("bless").exits(2).says("cannot write").says("Permission denied");
    folder.shell("chmod -R u+w .").exits(0);
}

#[test]
fn an_earlier_report_is_never_left_behind_a_link() {
    let folder = Folder::tiny();
    folder.write("../kept.json", "").link("report.json", "../kept.json");
    folder.run("verify --json report.json").exits(0);
    assert!(folder.root.join("report.json").is_symlink() && folder.read("../kept.json").contains("fixpoint"));
    folder.run("verify --json report.json no-such-program").exits(2);
    assert_eq!(folder.read("../kept.json"), "");
}
