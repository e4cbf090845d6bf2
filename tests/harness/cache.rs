//! The cache never gives a stale pass, and survives corruption, rivals and kills.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::{Folder, files_under};
use crate::toy::{self, LOCK, PRINT, Toy, program};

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

const RECALLED: &str = "1 of 1 run came from the cache";

fn with_corpus() -> Folder {
    let folder = Toy::sound().project();
    toy::add_corpus(&folder);
    folder
}

#[test]
fn a_passing_run_is_not_made_again_and_the_report_says_so() {
    let folder = with_corpus();
    folder.run("verify").exits(0).never_says("came from the cache");
    folder.run("verify").exits(0).says(RECALLED).says("rebuilds came from the cache");
    folder.run("verify --no-cache").exits(0).never_says("cache");
    folder.write("corpus/hello.out", "goodbye\n").run("verify").exits(1).never_says(RECALLED);
}

#[test]
fn a_run_is_made_again_when_anything_that_it_is_given_changes() {
    let changes = [
        ("corpus/hello.in", "input"),
        ("corpus/hello.expect", "run-args: one"),
        ("corpus/hello.expect", "run-stack: 1MiB"),
        ("corpus/hello.files/data", "one"),
        ("corpus/hello.files/data", "two"),
    ];
    let folder = with_corpus();
    folder.run("verify").exits(0);
    for (file, content) in changes {
        folder.write(file, content).run("verify").exits(0).never_says(RECALLED);
        folder.run("verify").exits(0).says(RECALLED);
    }
    folder
        .append("fixpoint.toml", "limits = { output = '2 B' }\n")
        .run("verify")
        .exits(1)
        .says("passed the output limit");
}

#[test]
fn a_run_that_saw_the_host_is_always_made_again() {
    let calls: [(&str, &[&str]); 7] = [
        ("clock_time_get", &["i32 0", "i64 0", "i32 512"]),
        ("clock_res_get", &["i32 0", "i32 512"]),
        ("random_get", &["i32 512", "i32 8"]),
        ("poll_oneoff", &["i32 512", "i32 1024", "i32 1", "i32 2048"]),
        ("fd_filestat_get", &["i32 3", "i32 512"]),
        ("path_filestat_get", &["i32 3", "i32 0", "i32 400", "i32 1", "i32 512"]),
        ("fd_readdir", &["i32 3", "i32 512", "i32 256", "i64 0", "i32 1024"]),
    ];
    let folder = with_corpus();
    for (name, operands) in calls {
        let types = String::from_iter(operands.iter().map(|operand| &operand[..4]));
        let values = String::from_iter(
            operands.iter().map(|operand| format!("({})", operand.replace(' ', ".const "))),
        );
        let import =
            format!(r#"(import "wasi_snapshot_preview1" "{name}" (func $ask (param {types}) (result i32)))"#);
        let body = format!("(if (call $ask {values}) (then unreachable)) {PRINT}");
        folder
            .write("corpus/hello.wat", import + &program("hello\n", &body) + r#"(data (i32.const 400) ".")"#);
        folder.run("verify").exits(0);
        folder.run("verify").exits(0).never_says(RECALLED);
    }
}

#[test]
fn a_compiler_whose_lines_have_only_moved_is_not_asked_again() {
    let with_section =
        |name: &str, content: &str| format!("{}\n(@custom \"{name}\" \"{content}\")", Toy::sound().wat());
    let folder = Toy::sound().project();
    folder.write("seed.wat", with_section(".debug_line", "one")).run("bootstrap").exits(0);
    folder.write("seed.wat", with_section(".debug_line", "two")).run("bootstrap").says("by stage0  cached");
    folder
        .write("seed.wat", with_section("other", "two"))
        .run("bootstrap")
        .exits(0)
        .never_says("by stage0  cached");
}

#[test]
fn the_last_fixpoint_neither_speaks_for_the_new_stages_nor_holds_them_up() {
    let folder = Toy::building("src/b.wat").project();
    folder.append("fixpoint.toml", "[limits]\ntimeout = '1h'\n");
    folder.write("src/b.wat", Toy::building("src/b.wat").wat()).run("bootstrap -j 2").exits(0);
    // The last fixpoint builds src/b.wat, which now never ends, and which the new stages do not use.
    folder.write("src/b.wat", Toy { before: "(loop (br 0))", ..Toy::sound() }.wat());
    folder.write("src/a.wat", Toy { text: "new", ..Toy::sound() }.wat()).run("bootstrap -j 2").exits(0);
    // Here the guess is right, and what it does is the stage's own doing.
    let then_traps = Toy::building("src/b.wat").wat();
    folder.write("src/b.wat", TRAPS.wat()).write("src/a.wat", then_traps);
    folder.run("bootstrap -j 2").exits(1).says("stage3 could not be built");
}

#[test]
fn nor_does_the_seed_that_stands_in_for_it() {
    for seed in
        [Toy { before: "(loop (br 0))", ..Toy::sound() }.wat(), Toy { text: "old", ..Toy::sound() }.wat()]
    {
        let folder = Toy::sound().project();
        folder.append("fixpoint.toml", "[limits]\ntimeout = '1h'\n[lock]\nfolder = 'seed'\n");
        folder.write("seed/compiler.wasm", wat::parse_str(seed).unwrap());
        folder.run("bootstrap -j 2").exits(0);
    }
    let folder = Toy::building("src/b.wat").project();
    folder.append("fixpoint.toml", "[lock]\nfolder = 'seed'\n").write("src/b.wat", TRAPS.wat());
    folder.write("seed/compiler.wasm", wat::parse_str(Toy::sound().wat()).unwrap());
    folder.run("bootstrap -j 2").exits(1).says("could not be built");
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
            scope.spawn(move || {
                folder.run(words).exits(0);
            });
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
    use crate::support::finish;
    use std::os::unix::fs::PermissionsExt;
    let folder = Toy::sound().project();
    finish(folder.command("bootstrap").env_remove("FIXPOINT_CACHE_DIR").env("XDG_CACHE_HOME", &folder.cache))
        .exits(0);
    let store = fs::metadata(folder.cache.join("fixpoint/store-1")).unwrap();
    assert_eq!(store.permissions().mode() & 0o777, 0o700);
}
