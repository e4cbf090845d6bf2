//! The blessed seed and its lock: `untrusted`, `stale`, and `bless`.

use std::fs;

use crate::support::Folder;
use crate::toy::{self, LOCK, Toy};

fn blessed_project() -> Folder {
    let folder = Toy::sound().project();
    folder.append("fixpoint.toml", LOCK).run("bless").exits(0).says("went past the verdict `stale`");
    folder
}

fn seed(folder: &Folder) -> Vec<u8> {
    fs::read(folder.root.join("stage2/compiler.wasm")).unwrap()
}

#[test]
fn a_missing_seed_is_a_skip_unless_locked() {
    let folder = Toy::sound().project();
    folder.run("verify --locked").exits(2).says("no [lock] table");
    folder.append("fixpoint.toml", LOCK);
    folder.verdict("fixpoint").says("skip  trust").says("next: fixpoint bless");
    folder.verify("--locked", "stale").0.says("the blessed compiler is missing");
}

#[test]
fn a_change_of_the_sources_makes_the_seed_stale_until_it_is_blessed() {
    let folder = blessed_project();
    folder.verify("--locked", "fixpoint");
    folder.write("src/a.wat", Toy { text: "new", ..Toy::sound() }.wat());
    folder.verdict("fixpoint").says("reaches the same fixpoint");
    folder.verify("--locked", "stale").0.says("next: fixpoint bless");
    folder.run("bless").exits(0).never_says("FAIL");
    folder.verify("--locked", "fixpoint");
}

#[test]
fn a_seed_that_reinserts_its_own_change_is_untrusted() {
    let folder = blessed_project();
    let poisoned = Toy::building("poison.wat").wat();
    folder.write("poison.wat", &poisoned).write("stage2/compiler.wasm", wat::parse_str(&poisoned).unwrap());
    folder.verdict("untrusted").says("next: fixpoint diff blessed stage2");
    folder.verify("--locked", "untrusted");
    folder.run("bless").exits(0).says("went past the verdict `untrusted`").never_says("FAIL");
    assert!(!folder.read("stage2/fixpoint.lock").contains("passed"));
    folder.verify("--locked", "fixpoint");
}

#[test]
fn a_seed_that_is_only_too_old_is_reported_as_that() {
    let folder = blessed_project();
    let moved = Toy::building("src/moved.wat").wat();
    fs::remove_file(folder.root.join("src/a.wat")).unwrap();
    folder.write("src/moved.wat", &moved).write("seed.wat", &moved);
    folder.verdict("fixpoint").says("skip  trust        the blessed seed is too old");
    folder.verify("--locked", "stale").0.says("too old");
}

#[test]
fn a_damaged_seed_is_not_excused_as_old() {
    let folder = blessed_project();
    folder.write("stage2/compiler.wasm", &seed(&folder)[..100]);
    folder.verdict("untrusted").says("damaged");
    folder.verify("--locked", "stale");
}

#[test]
fn the_lock_must_describe_the_seed_in_a_known_format() {
    let folder = blessed_project();
    let lock = folder.read("stage2/fixpoint.lock");
    folder.write("stage2/fixpoint.lock", format!("\u{feff}{}", lock.trim_end().replace('\n', "\r\n")));
    folder.verify("--locked", "fixpoint");
    folder.write("stage2/fixpoint.lock", lock.replace("sha256 = \"", "sha256 = \"0"));
    folder.verify("--locked", "stale").0.says("does not describe");
    folder.write("stage2/fixpoint.lock", lock.replace("format = 1", "format = 2"));
    folder.verify("--locked", "stale").0.says("has format 2");
}

#[test]
fn a_compiler_that_fails_the_gate_is_not_blessed() {
    let folder = blessed_project();
    let before = seed(&folder);
    toy::add_corpus(&folder);
    folder.write("src/a.wat", Toy { text: "new", ..Toy::sound() }.wat()).write("corpus/hello.out", "other\n");
    folder.run("bless").exits(1).says("verdict: misbehaves").says("nothing was blessed");
    assert_eq!(seed(&folder), before);
}

#[test]
fn a_full_disk_leaves_the_seed_and_the_cache_sound() {
    let folder = blessed_project();
    let (before, lock) = (seed(&folder), folder.read("stage2/fixpoint.lock"));
    folder.write("src/a.wat", Toy { text: "new", ..Toy::sound() }.wat());
    // With nothing cached the scratch folder fills up, and after that the seed's own folder does.
    for _ in 0..2 {
        folder.shell("ulimit -f 1; fixpoint bless").exits(2).says("cannot write");
        assert_eq!((seed(&folder), folder.read("stage2/fixpoint.lock")), (before.clone(), lock.clone()));
        assert_eq!(fs::read_dir(folder.root.join("stage2")).unwrap().count(), 2);
        folder.verdict("fixpoint");
    }
}
