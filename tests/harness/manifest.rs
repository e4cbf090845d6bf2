//! Finding, reading and refusing manifests.

use crate::support::{Folder, finish};
use crate::toy::Toy;

#[test]
fn an_error_shows_its_line() {
    let edits = [
        ("format = 1", "format = 2", 1, "format 2 is unknown"),
        ("format = 1", "", 1, "starts with `format = 1`"),
        ("wasm = \"seed.wat\"", "wasm = \"gone.wasm\"", 4, "cannot read"),
        ("wasm = \"seed.wat\"", "builtin = \"cobol\"", 4, "no stage0 called `cobol`"),
        ("wasm = \"seed.wat\"", "wasm = \"seed.wat\"\ncommand = [\"x\"]", 3, "exactly one of"),
        ("src/**", "scr/**", 7, "`scr/**` matches no file"),
        ("src/**", "src/**.wat", 7, "is not a glob"),
        ("src/**", "/etc/*", 7, "must be relative"),
        ("args = []", "arg = []", 8, "unknown field `arg`"),
        ("args = []", "args = \"-o\"", 8, "expected a sequence"),
        ("args = []", "args = [\"{ouput}\"]", 8, "{ouput} is unknown"),
        ("args = []", "args = [\"{input}\"]", 8, "a step with `each`"),
        ("args = []", "", 6, "either `args` or `steps`"),
        ("args = []", "args = []\nrunner = [\"node\"]", 9, "as {module}"),
        ("args = []", "args = []\nlast_stage = 2", 9, "must come after stage2"),
        ("args = []", "args = []\nmounts = [{ guest = \"/x\", host = \"gone\" }]", 9, "cannot open"),
        (
            "args = []",
            "args = []\nmounts = [{ guest = \"/x\", host = \"src\", writable = true }]",
            9,
            "either a `host`",
        ),
        ("\"wat\"\n", "\"wat\"\n[limits]\ntimeout = \"soon\"", 11, "`soon` is not a time"),
        ("\"wat\"\n", "\"wat\"\n[limits]\nstack = \"0\"", 11, "`0` is not a size"),
        ("\"wat\"\n", "\"wat\"\n[corpsu]", 10, "unknown field `corpsu`"),
        ("\"wat\"\n", "\"wat\"\n[corpus]\nprograms = []\nargs = []", 12, "must appear as {input}"),
        ("\"wat\"\n", "\"wat\n", 9, "string"),
    ];
    for (old, new, line, cause) in edits {
        let folder = Toy::sound().project();
        let ran = folder.edit("fixpoint.toml", old, new).run("verify");
        ran.exits(2).says(&format!("fixpoint.toml:{line}:")).says(&format!("line {line} |")).says(cause);
    }
}

#[test]
fn a_utf16_manifest_is_named_as_that() {
    let folder = Toy::sound().project();
    let wide: Vec<u8> = folder.read("fixpoint.toml").encode_utf16().flat_map(u16::to_le_bytes).collect();
    folder.write("fixpoint.toml", wide).run("bootstrap").exits(2).says("UTF-16");
}

#[test]
fn verify_and_bless_need_a_manifest() {
    let folder = Folder::new();
    folder.write("old.json", "{\"verdict\": \"fixpoint\"}");
    folder.run("verify --json old.json").exits(2).says("--builtin");
    assert!(!folder.root.join("old.json").exists());
    folder.run("bless").exits(2);
    folder.run("bootstrap --manifest gone.toml").exits(2).says("cannot read gone.toml");
}

#[test]
fn the_manifest_is_found_from_below_and_named_from_anywhere() {
    let folder = crate::toy::chain(&["b"], "a");
    finish(folder.command("verify").current_dir(folder.root.join("src"))).says("next: fixpoint diff stage2");
    std::os::unix::fs::symlink(&folder.root, folder.outside("link")).unwrap();
    let ran = finish(folder.command("verify --manifest link/fixpoint.toml").current_dir(folder.outside("")));
    ran.says("verdict: cycle").says("next: fixpoint --manifest '").says("my café/fixpoint.toml' diff stage2");
}

#[test]
fn init_writes_a_start_that_works_and_overwrites_nothing() {
    let folder = Folder::new();
    folder.run("init").exits(0);
    folder.run("init").exits(2).says("cannot create fixpoint.toml");
    folder.run("init --manifest 'a b.toml'").exits(0).says("`fixpoint bootstrap --manifest 'a b.toml'`");
    folder.run("bootstrap").exits(2).says("`src/**` matches no file");
    let seed = wat::parse_str(Toy::building("src/main.x").wat()).unwrap();
    folder.write("seed.wasm", &seed).write("src/main.x", &seed).edit(
        "fixpoint.toml",
        ", \"-o\", \"{output}\"]",
        "]",
    );
    folder.verdict("fixpoint");
}

#[test]
fn the_keys_that_init_leaves_in_comments_are_all_real() {
    let is_key = |line: &&str| line.starts_with('[') || line.contains(" = ") && !line.starts_with("command");
    let uncomment = |line: &'static str| {
        line.strip_prefix("# ").filter(is_key).filter(|key| !key.starts_with(' ')).unwrap_or(line)
    };
    let text: Vec<&str> = fixpoint::manifest::TEMPLATE.lines().map(uncomment).collect();
    let manifest = fixpoint::manifest::Manifest::parse("template", text.join("\n")).unwrap();
    assert!(manifest.corpus.is_some() && manifest.probes.is_some() && manifest.lock.is_some());
}
