//! `audit`.

use std::fs;

use serde_json::{Value, json};

use crate::support::Folder;
use crate::tiny::{self, COMPILER, LOCK};

const SEED: &str = "stage2/compiler.wasm";

fn blessed_repository() -> (Folder, String) {
    let folder = tiny::repository();
    folder.append("fixpoint.toml", LOCK).run("bless").exits(0);
    let first = folder.commit("Bless");
    (folder, first)
}

/// Makes the seed by hand, from `first`, for sources that stage0 cannot build.
fn reseed(folder: &Folder, first: &str) {
    folder.run(&format!("bootstrap --from {first} --out-dir ../stages")).exits(0);
    folder.write(SEED, fs::read(folder.outside("stages/stage2.wasm")).unwrap());
}

fn statuses(report: &Value) -> Vec<[&str; 2]> {
    let seeds = report["seeds"].as_array().unwrap().iter();
    seeds.map(|seed| ["commit", "status"].map(|key| seed[key].as_str().unwrap())).collect()
}

#[test]
fn a_seed_that_its_sources_do_not_give_is_named_among_honest_ones() {
    let (folder, first) = blessed_repository();
    let honest = fs::read(folder.root.join(SEED)).unwrap();
    let forged = folder.write(SEED, [&honest[..], b"\0\x02\x01x"].concat()).commit("Forge");
    folder.slow_down().commit("Slow down");
    folder.run("bless").exits(0);
    let last = folder.commit("Bless again");
    let (ran, report) = folder.report("audit");
    ran.exits(1).says("2 of 3 seeds rebuilt; 1 not what the sources give");
    assert_eq!(statuses(&report), [[&*first, "rebuilt"], [&forged, "differs"], [&last, "rebuilt"]]);
    assert_eq!(report["seeds"][1]["gives"], report["seeds"][0]["sha256"]);
    assert!(folder.read("stage2/fixpoint.lock").contains(report["seeds"][2]["sha256"].as_str().unwrap()));
    let (ran, report) = folder.report("audit HEAD~2..");
    assert_eq!((ran.status, statuses(&report)), (Some(0), vec![[&*last, "rebuilt"]]));
    folder.run("audit start").exits(0).says("nothing was audited");
}

#[test]
fn a_seed_that_is_too_old_steps_through_the_commits_between() {
    let (folder, first) = blessed_repository();
    let one = folder.teach("and").commit("Teach and");
    let two = folder.rely_on("and").teach("or").commit("Teach or");
    reseed(&folder, &one);
    folder.git("stash");
    folder.break_syntax().commit("Break");
    folder.git("stash pop");
    reseed(folder.mend_syntax().rely_on("or"), "blessed");
    let far = folder.commit("Use or");
    reseed(folder.refactor("idle"), "blessed");
    folder.commit("Refactor");
    let (ran, report) = folder.report("audit");
    ran.exits(0).says("3 of 3 seeds rebuilt");
    ran.says(&format!("from the seed of {}, through {}, {}\n", &first[..7], &one[..7], &two[..7]));
    assert_eq!(
        report["seeds"][2]["route"],
        json!({ "from": { "seed": { "commit": far, "subject": "Use or" } }, "through": [] })
    );
    // A range is audited from stage0 all the same.
    folder.run("audit HEAD~1..HEAD").exits(0).says("1 of 1 seed rebuilt").says("from stage0");
}

#[test]
fn a_seed_made_from_a_step_that_was_never_committed_is_unreachable() {
    let (folder, _) = blessed_repository();
    folder.teach("and").run("bless").exits(0);
    reseed(folder.rely_on("and"), "blessed");
    let leap = folder.commit("Leap");
    // Nor does it help that the seed is made its own stage0, or that the next is made from it.
    reseed(folder.refactor("idle"), "blessed");
    let next = folder.edit("fixpoint.toml", "seed.wat", SEED).commit("Start from the seed");
    folder.refactor("spare").commit("Refactor");
    folder.run("bless").exits(0);
    folder.commit("Bless");
    folder.run("audit HEAD~1..").exits(0).says("0 of 1 seed rebuilt");
    let (ran, report) = folder.report("audit");
    ran.exits(0).says("1 of 4 seeds rebuilt; 3 unreachable, so not checked").says("failed to build stage1");
    assert_eq!(statuses(&report)[1..3], [[&*leap, "unreachable"], [&next, "unreachable"]]);
    folder.run("audit --strict").exits(1);
}

#[test]
fn a_retired_stage0_is_still_where_the_chain_starts() {
    let (folder, _) = blessed_repository();
    folder.teach("and").run("bless").exits(0);
    let taught = folder.commit("Teach and");
    folder.rely_on("and").edit("fixpoint.toml", "seed.wat", SEED).run("bless").exits(0);
    folder.git("rm seed.wat");
    folder.commit("Retire stage0");
    folder.run("audit --strict").exits(0).says(&format!("from the seed of {}", &taught[..7]));
    folder.run("audit HEAD~1.. --strict").exits(0).says(&format!("), through {}", &taught[..7]));
}

#[test]
fn a_merge_brings_a_seed_only_if_neither_branch_had_it() {
    let (folder, first) = blessed_repository();
    folder.git("checkout -b side");
    folder.slow_down().run("bless").exits(0);
    let side = folder.commit("Slow down");
    folder.git("checkout -b plain main");
    folder.git("merge side --no-ff --no-edit");
    assert_eq!(statuses(&folder.report("audit").1), [[&*first, "rebuilt"], [&side, "rebuilt"]]);
    folder.git("checkout main");
    folder.refactor("idle").run("bless").exits(0);
    folder.commit("Refactor");
    folder.shell("git -c user.name=A -c user.email=a@example.org merge side").exits(1).says("CONFLICT");
    folder.run("bless").exits(0);
    let merge = folder.commit("Merge");
    let (ran, report) = folder.report("audit");
    ran.exits(0).says("4 of 4 seeds rebuilt");
    assert_eq!(statuses(&report)[3], [&*merge, "rebuilt"]);
}

#[test]
fn seeds_are_followed_from_one_folder_to_another() {
    tiny::repository().run("audit").exits(2).says("never had a [lock] table");
    let (folder, first) = blessed_repository();
    folder.git("rm -r stage2");
    folder.edit("fixpoint.toml", "\"stage2\"", "\"./boot/seed/\"").slow_down().run("bless").exits(0);
    let moved = folder.commit("Move");
    assert_eq!(statuses(&folder.report("audit").1), [[&*first, "rebuilt"], [&moved, "rebuilt"]]);
}

#[test]
fn a_source_beside_the_seed_is_no_seed_and_nor_is_a_move_or_a_mode() {
    let folder = tiny::repository();
    folder.append("fixpoint.toml", "[lock]\nfolder = 'src'\n").run("bless").exits(0);
    let first = folder.commit("Bless");
    folder.slow_down().commit("Slow down");
    folder.shell("chmod +x src/compiler.wasm").exits(0);
    folder.commit("Mode");
    folder.git("mv src/compiler.wasm src/fixpoint.lock .");
    folder.edit("fixpoint.toml", "'src'", "'.'").commit("Move");
    folder.run("bless").exits(0);
    let last = folder.commit("Bless again");
    assert_eq!(statuses(&folder.report("audit").1), [[&*first, "rebuilt"], [&last, "rebuilt"]]);
}

#[test]
fn a_seed_that_keeps_what_its_sources_have_lost_is_counted_apart() {
    let folder = tiny::repository();
    let last = r#"(operator "<" "i32.lt_s")"#;
    let built_in = r#"(put "(func $secret (result i32) (i32.const ") (put-number 7) (put "))\n")"#;
    folder.edit(COMPILER, last, &format!("{last} {built_in}")).append("fixpoint.toml", LOCK);
    folder.run("bless").exits(0);
    folder.commit("Seven");
    folder.edit(COMPILER, "(put-number 7)", "(put-number 8)").run("bootstrap --out-dir eight").exits(0);
    folder.edit("fixpoint.toml", "seed.wat", "eight/stage2.wasm");
    reseed(folder.edit(COMPILER, "(put-number 8)", "(put-number (secret))"), "blessed");
    folder.commit("Whatever the builder knows");
    folder.run("audit").exits(0).says("2 of 2 seeds rebuilt; 1 not what stage0 makes of the same sources");
    folder.run("audit --strict").exits(1);
}
