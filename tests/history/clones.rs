//! Repositories as people really have them. None of the commands may change one.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Folder, Ran, files_under, finish};
use crate::tiny::{self, COMPILER, LOCK};

/// Three commits: the seed, slower code, and a miscompilation, whose hash this gives.
fn history(folder: &Folder) -> String {
    folder.append("fixpoint.toml", LOCK).run("bless").exits(0);
    folder.commit("Start");
    folder.slow_down().commit("Slow down");
    folder.miscompile().commit("Miscompile")
}

fn run_in(folder: &Folder, place: &Path, words: &str) -> Ran {
    finish(folder.command(words).current_dir(place))
}

fn contents(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    files_under(folder).into_iter().map(|file| (file.clone(), fs::read(file).unwrap())).collect()
}

/// Each command works from `place`, and leaves every byte in and beside the folder as it was.
#[track_caller]
fn all_work(folder: &Folder, place: &Path, culprit: &str) {
    let before = contents(&folder.outside(""));
    run_in(folder, place, "compare HEAD~2 HEAD~1").exits(0).says("2 programs changed");
    run_in(folder, place, "compare HEAD --expect-same").exits(0);
    run_in(folder, place, "diff HEAD:stage2 stage2").exits(0);
    run_in(folder, place, "bisect --git HEAD~2..HEAD").exits(1).says(culprit);
    run_in(folder, place, "audit").exits(0).says("1 of 1 seed rebuilt");
    assert!(before == contents(&folder.outside("")), "the checkout or its git folder changed");
}

#[test]
fn a_project_in_a_subfolder_of_a_linked_worktree() {
    let mut folder = tiny::folder();
    let top = folder.outside("top");
    fs::create_dir(&top).unwrap();
    fs::rename(&folder.root, top.join("a [b] é")).unwrap();
    folder.root = top.join("a [b] é");
    folder.git("init --initial-branch main ..");
    let culprit = history(&folder);
    folder.git("config core.splitIndex true");
    folder.write("staged", "").git("add staged");
    all_work(&folder, &folder.root.join("src"), &culprit);
    folder.git("worktree add ../../linked");
    all_work(&folder, &folder.outside("linked/a [b] é"), &culprit);
}

#[test]
fn attributes_and_line_ends_hide_no_file_and_change_no_code() {
    let folder = tiny::folder();
    folder.append(COMPILER, "(def stamp () \"$Format:%H$\")\n");
    folder.write(".gitattributes", "corpus export-ignore\nseed.wat export-ignore\nsrc/* export-subst\n");
    let culprit = history(&folder);
    folder.git("config core.autocrlf true");
    all_work(&folder, &folder.root, &culprit);
    folder.git("clone --config core.autocrlf=true . ../crlf");
    let clone = folder.outside("crlf");
    assert!(fs::read_to_string(clone.join(COMPILER)).unwrap().contains("\r\n"));
    all_work(&folder, &clone, &culprit);
}

#[test]
fn a_commit_gets_the_line_ends_that_git_gave_the_working_tree_and_no_others() {
    let folder = tiny::folder();
    // The compiler prints how many bytes of source it was given.
    let start = r#"(read-all source)"#;
    let sized =
        r#"(put "(@producers (processed-by \"size\" \"") (put-number (read-all source)) (put "\"))")"#;
    folder.edit(COMPILER, r#"(put "(module\n")"#, "").edit(
        COMPILER,
        start,
        &format!(r#"(put "(module\n") {sized}"#),
    );
    folder.commit("Start");
    folder.git("clone --config core.autocrlf=true . ../crlf");
    run_in(&folder, &folder.outside("crlf"), "diff HEAD:stage2 stage2").exits(0);
    folder
        .write(COMPILER, folder.read(COMPILER).replace('\n', "\r\n"))
        .run("diff HEAD:stage2 stage2")
        .exits(1);
    folder.git("checkout .");
    folder.git("config core.autocrlf true");
    folder.run("diff HEAD:stage2 stage2").exits(0);
}

#[test]
fn sources_in_a_submodule_come_from_the_commit_that_was_recorded() {
    let (folder, mut inner) = (tiny::folder(), tiny::folder());
    inner.root.push("src");
    inner.commit("Start");
    fs::remove_dir_all(folder.root.join("src")).unwrap();
    folder.git("init --initial-branch main");
    folder.git(&format!("submodule add --name 'the sources' '{}' src", inner.root.display()));
    folder.append("fixpoint.toml", LOCK).run("bless").exits(0);
    folder.commit("Start");
    let mut culprit = String::new();
    for change in [Folder::slow_down, Folder::miscompile] {
        change(&folder).git("-C src commit --all --message Change");
        culprit = folder.commit("Take the change");
    }
    all_work(&folder, &folder.root, &culprit);

    folder.git("worktree add ../linked");
    run_in(&folder, &folder.outside("linked"), "compare HEAD~2 HEAD~1").exits(0).says("2 programs changed");
    folder.git("clone . ../other");
    let other = folder.outside("other");
    run_in(&folder, &other, "compare HEAD~2 HEAD~1").exits(2).says("git submodule update --init");
    folder.git("-C ../other checkout HEAD~2");
    folder.git("-C ../other submodule update --init");
    run_in(&folder, &other, "compare main")
        .exits(2)
        .says("the submodule src lacks its commit")
        .says("git fetch");
}

#[test]
fn a_shallow_clone_is_told_what_to_fetch() {
    let folder = tiny::folder();
    history(&folder);
    folder.git(&format!("clone --depth 2 'file://{}' ../shallow", folder.root.display()));
    let run = |words| run_in(&folder, &folder.outside("shallow"), words);
    for words in ["compare HEAD~2", "diff HEAD~2:stage2 stage2", "bisect --git HEAD~2..HEAD", "audit"] {
        run(words).exits(2).says("shallow clone").says("git fetch --unshallow");
    }
    run("compare HEAD~1").exits(1).says("behaviour changed");
    run("bisect --git HEAD~1..HEAD").exits(1).says("the first bad commit");
}

#[test]
fn a_hooks_index_is_not_the_one_that_is_written() {
    let folder = tiny::repository();
    folder.slow_down().git("add --all");
    let before = contents(&folder.root);
    let mut command = folder.command("compare HEAD");
    command.env("GIT_DIR", ".git").env("GIT_INDEX_FILE", ".git/index");
    finish(&mut command).exits(0).says("2 programs changed");
    assert!(before == contents(&folder.root));
}
