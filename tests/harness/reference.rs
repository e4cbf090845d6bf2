//! The manual's lists are whole, and its links lead somewhere. tests/diagnostics/ holds the list of
//! codes, and tests/stage2/ that of the built-ins.

use std::collections::BTreeSet;
use std::path::Path;

use fixpoint::manifest::Manifest;

use crate::support::manual::{blocks, page, pages, prose};
use crate::support::{CHECKOUT, Folder};

/// The text between the first heading that holds `title` and the next heading.
fn section<'a>(page: &'a str, title: &str) -> &'a str {
    let has_title = |section: &&str| section.lines().next().is_some_and(|heading| heading.contains(title));
    page.split("\n#").find(has_title).unwrap_or_else(|| panic!("no heading holds {title}"))
}

/// The first cell of each row of the tables in `text`.
fn first_cells(text: &str) -> String {
    text.lines().filter_map(|line| line.strip_prefix("| ")?.split('|').next()).collect()
}

/// The name of every subcommand.
pub fn commands() -> Vec<String> {
    let script = Folder::new().run("completions fish").exits(0).stdout.clone();
    let offers = script.lines().filter_map(|line| line.split_once("_needs_command\" -f -a \""));
    let names = offers.filter_map(|(_, rest)| rest.split('"').next()).filter(|name| *name != "help");
    let names = Vec::from_iter(names.map(str::to_owned));
    assert!(names.iter().any(|name| name == "verify"), "no commands in:\n{script}");
    names
}

fn long_options(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|it: char| !it.is_alphanumeric() && it != '-');
    words.filter(|word| word.starts_with("--") && word.len() > 2)
}

#[test]
fn the_page_of_commands_has_each_with_just_its_options() {
    let page = page("docs/commands.md");
    let everywhere = first_cells(section(&page, "Options for every command")) + " --help";
    let compiling = first_cells(section(&page, "Compiler options"));
    for name in commands() {
        let synopsis = blocks(section(&page, &format!("`{name}`")), "text").next().unwrap();
        let compiling = if synopsis.contains("COMPILER OPTIONS") { compiling.as_str() } else { "" };
        let listed =
            BTreeSet::from_iter([synopsis, &everywhere, compiling].into_iter().flat_map(long_options));
        let help = Folder::new().run(&format!("{name} --help")).stdout;
        let entries = help.lines().map(str::trim_start).filter(|line| line.starts_with('-'));
        let real =
            BTreeSet::from_iter(entries.filter_map(|line| long_options(line.split("  ").next()?).next()));
        assert_eq!(listed, real, "docs/commands.md, and `fixpoint {name} --help`");
    }
}

/// The keys that the parser offers when it meets an unknown one under `header`.
fn keys_under(header: &str) -> Vec<String> {
    let error =
        Manifest::parse("keys", format!("format = 1\n{header}\nunknown = 1\n")).unwrap_err().to_string();
    let offer = error.split_once("`unknown`, expected").unwrap_or_else(|| panic!("{error}")).1;
    offer.lines().next().unwrap().split('`').skip(1).step_by(2).map(str::to_owned).collect()
}

#[test]
fn the_page_of_the_manifest_has_every_key() {
    let page = page("docs/manifest.md");
    let tables = keys_under("").into_iter().filter(|key| key != "format");
    let tables = tables.map(|table| (format!("[{table}]"), format!("`[{table}]`")));
    let nested = [("[[compiler.steps]]", "Steps"), ("[[compiler.mounts]]", "What a stage reaches")];
    for (header, title) in tables.chain(nested.map(|(header, title)| (header.into(), title.into()))) {
        let cells = first_cells(section(&page, &title));
        let listed =
            Vec::from_iter(cells.split('`').skip(1).step_by(2).filter_map(|key| key.split(' ').next()));
        for key in keys_under(&header) {
            assert!(listed.contains(&key.as_str()), "docs/manifest.md has no row for `{key}` of {header}");
        }
    }
}

/// The anchor that GitHub gives each heading.
fn anchors(page: &str) -> Vec<String> {
    let headings = prose(page).flat_map(str::lines).filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|it: char| !it.is_alphanumeric() && it != '-' && it != '_', "")
    };
    headings.map(anchor).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for name in pages().into_iter().chain(["corpus/README.md", "corpus/faults/README.md"].map(String::from)) {
        let (here, text) = (Path::new(CHECKOUT).join(&name), page(&name));
        let links = prose(&text).flat_map(|prose| prose.split("](").skip(1));
        for link in
            links.filter_map(|rest| rest.split(')').next()).filter(|link| !link.starts_with("https://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { here.clone() } else { here.parent().unwrap().join(file) };
            let has_anchor = || anchors(&page(target.to_str().unwrap())).iter().any(|it| it == anchor);
            if !(target.exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{name}: {link}"));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_lists_every_page() {
    let listed = first_cells(section(&page("README.md"), "Manual"));
    for name in pages().iter().filter(|name| *name != "README.md") {
        assert!(listed.contains(&format!("]({name})")), "the README's table lacks {name}");
    }
}
