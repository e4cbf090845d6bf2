//! The cache never gives a stale pass, and survives corruption, rivals and kills.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::{Folder, files_under, finish};
use crate::toy::{LOCK, Toy};

const TRAPS: Toy = Toy { next: "src/a.wat", before: "unreachable", after: "", program: "", text: "" };

#[test]
fn an_unchanged_bootstrap_builds_nothing_unless_told_to() {
    let folder = Toy::sound().project();
    folder.run("bootstrap").exits(0).never_says("by stage0  cached");
    folder.run("bootstrap").exits(0).says("by stage0  cached").says("by stage2  cached");
    folder.run("bootstrap --no-cache").exits(0).never_says("cached");
    folder.append("fixpoint.toml", "[limits]\noutput = '100 B'\n").verdict("broken");
}

#[test]
fn a_changed_seed_is_never_served_from_the_cache() {
    let folder = Toy::sound().project();
    folder.verdict("fixpoint");
    folder.write("seed.wat", TRAPS.wat()).run("bootstrap").exits(1).says("verdict: broken");
}

#[test]
fn a_file_that_sources_does_not_list_is_followed_anyway() {
    let reads_unlisted = Toy::building("unlisted.wat");
    let folder = reads_unlisted.project();
    folder.write("unlisted.wat", reads_unlisted.wat());
    folder.run("bootstrap").exits(0).says("does not list (the cache follows them anyway): unlisted.wat");
    folder.write("unlisted.wat", TRAPS.wat()).run("bootstrap").exits(1);
    folder.write("unlisted.wat", reads_unlisted.wat()).run("bootstrap").exits(0);
    fs::remove_file(folder.root.join("unlisted.wat")).unwrap();
    folder.run("bootstrap").exits(1);
}

#[test]
fn a_new_file_in_a_folder_that_a_stage_listed_is_noticed() {
    let after = "(drop (call $list (i32.const 3) (i32.const 1024) (i32.const 256) (i64.const 0) (i32.const 8))) (call $stamp)";
    let folder = Toy { after, ..Toy::sound() }.project();
    let stage2 =
        || folder.run("bootstrap").stdout.lines().nth(1).unwrap().split("  by").next().unwrap().to_owned();
    let before = stage2();
    assert_eq!(stage2(), before);
    folder.write("another", "");
    assert_ne!(stage2(), before);
}

#[test]
fn a_corrupt_entry_is_rebuilt() {
    let folder = Folder::tiny();
    let (_, sound) = folder.verify("", "fixpoint");
    let damages: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes.clear(),
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| *bytes.last_mut().unwrap() ^= 1,
    ];
    for damage in damages {
        for entry in files_under(&folder.cache) {
            let mut bytes = fs::read(&entry).unwrap();
            damage(&mut bytes);
            fs::write(entry, bytes).unwrap();
        }
        let (_, report) = folder.verify("", "fixpoint");
        assert_eq!(report["stages"][0]["cached"], false);
        assert_eq!(report["stages"][1]["sha256"], sound["stages"][1]["sha256"]);
    }
}

#[test]
fn runs_at_the_same_time_all_succeed() {
    let folder = Folder::tiny();
    folder.append("fixpoint.toml", LOCK);
    std::thread::scope(|scope| {
        for words in ["bless", "bless", "bootstrap", "bless", "cache clear"] {
            let folder = &folder;
            scope.spawn(move || assert!(folder.run(words).status == Some(0) || words == "cache clear"));
        }
    });
    folder.verify("--locked", "fixpoint");
}

#[test]
fn a_run_that_is_killed_at_any_point_harms_nothing() {
    let folder = Folder::tiny();
    folder.append("fixpoint.toml", LOCK).run("bless").exits(0);
    for lines_before_kill in 0..10 {
        folder.run("cache clear").exits(0);
        let mut child =
            folder.command("bless").env("TMPDIR", folder.outside("")).stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).lines().take(lines_before_kill).for_each(drop);
        child.kill().unwrap();
        child.wait().unwrap();
        folder.verify("--locked", "fixpoint");
    }
}

#[test]
fn the_cache_is_bounded_and_clearing_it_spares_its_neighbours() {
    let folder = Folder::tiny();
    let size =
        || files_under(&folder.cache).iter().map(|file| fs::metadata(file).unwrap().len()).sum::<u64>();
    folder.run("verify --cache-limit 50kB").exits(0);
    assert!((1..=50_000).contains(&size()));
    fs::write(folder.cache.join("mine"), "four").unwrap();
    folder.run("cache clear").exits(0).says("removed");
    assert_eq!(size(), 4);
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_time() {
    let folder = Toy::sound().project();
    fs::write(&folder.cache, "a file in the way").unwrap();
    folder.verdict("fixpoint").says("cannot be written, so work will be repeated");
}

#[test]
fn a_cache_that_others_can_write_is_not_used() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Toy::sound().project();
    folder.run("bootstrap").exits(0);
    for open in [folder.cache.join("store-1"), folder.cache.clone()] {
        fs::set_permissions(&open, fs::Permissions::from_mode(0o777)).unwrap();
        let warning = format!("others can write in {}:", open.display());
        folder.run("bootstrap").exits(0).says(&warning).never_says("cached");
        fs::set_permissions(&open, fs::Permissions::from_mode(0o700)).unwrap();
        folder.run("bootstrap").says("by stage0  cached").never_says("warning");
    }
}

#[test]
fn eviction_leaves_no_empty_folder() {
    let folder = crate::toy::chain(&["b"], "a");
    folder.run("bootstrap --cache-limit 1B").exits(1).says("the stages are kept in");
    assert_eq!(fs::read_dir(folder.cache.join("store-1")).unwrap().count(), 0);
}

#[test]
#[cfg(target_os = "linux")]
fn the_cache_is_where_the_platform_keeps_caches_and_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Toy::sound().project();
    finish(folder.command("bootstrap").env_remove("FIXPOINT_CACHE_DIR").env("XDG_CACHE_HOME", &folder.cache))
        .exits(0);
    let store = fs::metadata(folder.cache.join("fixpoint/store-1")).unwrap();
    assert_eq!(store.permissions().mode() & 0o777, 0o700);
}
