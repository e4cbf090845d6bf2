//! What is varied, under the engine and under a runner; that each dependence is named alone; and that no more is claimed.

use crate::support::Folder;
use crate::toy::{self, Toy, with_runner};

const DRAW: &str = "(drop (call $random (i32.const 1024) (i32.const 8)))";

/// Copies to address 1024 the variable whose text starts with the four bytes at address 500, if there is one.
const VARIABLE: &str = "(func $variable (local $entry i32) (local $at i32)
  (drop (call $variables (i32.const 2048) (i32.const 2304)))
  (loop (if (local.tee $entry (i32.load offset=2048 (local.get $at))) (then
    (if (i32.eq (i32.load (local.get $entry)) (i32.load (i32.const 500)))
      (then (memory.copy (i32.const 1024) (local.get $entry) (call $length (local.get $entry)))))
    (local.set $at (i32.add (local.get $at) (i32.const 4)))
    (br 1)))))";

/// A project whose compiler runs `body`, and stamps what that leaves at address 1024 on its output.
fn stamping(text: &str, body: &str) -> Folder {
    let folder = Toy { text, after: &format!("{body} (call $stamp)"), ..Toy::sound() }.project();
    folder.append("src/a.wat", VARIABLE);
    folder
}

/// A project whose runner stamps what the shell's `fact` prints on the output.
fn runner_stamping(fact: &str) -> Folder {
    with_runner(&format!("cat src/a.wat; printf '(@custom \"fact\" \"%s\")' \"$({fact} | cksum)\""))
}

#[track_caller]
fn depends_on(folder: &Folder, cause: &str) {
    let (_, report) = folder.verify("", "nondeterministic");
    assert_eq!(report["cause"].as_str().unwrap().split_once(": its output depends on ").unwrap().1, cause);
}

#[test]
fn a_variable_is_named_alone_and_can_be_allowed_or_set() {
    let variables = [
        ("PWD=", "the working folder (PWD)", "folder"),
        ("TMPD", "the temporary folder (TMPDIR)", "temporary_folder"),
        ("LC_A", "the locale (LC_ALL)", "locale"),
        ("TZ=P", "the time zone (TZ)", "time_zone"),
        ("USER", "the environment variable USER", "USER"),
    ];
    for (start, cause, key) in variables {
        let folder = stamping(start, "(call $variable)");
        depends_on(&folder, cause);
        folder.append("fixpoint.toml", &format!("[determinism]\nallow = ['{key}']\n"));
        folder.verdict("fixpoint").says(&format!("because the manifest allows it: {key}"));
    }
    let folder = stamping("USER", "(call $variable)");
    folder.append("fixpoint.toml", "env = { USER = 'me' }\n").verdict("fixpoint");
    folder.append("fixpoint.toml", "[determinism]\nallow = ['moon']\n");
    folder.run("verify").exits(2).says("`moon` is not something that is varied").says("file_times");
}

#[test]
fn what_is_not_a_variable_is_named_alone() {
    let field = |offset| {
        format!(
            "(drop (call $stat (i32.const 3) (i32.const 2048))) (i64.store (i32.const 1024) (i64.load (i32.const {offset})))"
        )
    };
    depends_on(&stamping("", &field(2048 + 8)), "inode numbers");
    depends_on(&stamping("", &field(2048 + 48)), "file times");
    depends_on(
        &stamping("", "(drop (call $words (i32.const 2048) (i32.const 1024)))"),
        "the compiler's own path",
    );
}

#[test]
fn randomness_shows_however_little_of_it_is_kept_and_however_it_is_mixed() {
    let keep = |bits: &str| format!("{DRAW} (i64.store (i32.const 1024) (i64.extend_i32_u {bits}))");
    depends_on(
        &stamping("", &keep("(i32.xor (i32.load (i32.const 1024)) (i32.load (i32.const 1028)))")),
        "randomness",
    );
    for bit in [1, 2, 4, 8, 16] {
        let one_bit = keep(&format!("(i32.and (i32.load (i32.const 1024)) (i32.const {bit}))"));
        depends_on(&stamping("", &one_bit), "randomness");
    }
}

#[test]
fn a_corpus_program_and_its_diagnostics_must_repeat_too() {
    let complaint = "(call $write (i32.const 2) (i32.const 1024) (i32.const 8))";
    for (program, detail) in [("(call $stamp)", "stamp"), (complaint, "line 1 of its diagnostics")] {
        let folder = Toy { program: &format!("{DRAW} {program}"), ..Toy::sound() }.project();
        toy::add_corpus(&folder);
        let (ran, report) = folder.verify("", "nondeterministic");
        assert_eq!(report["cause"], "stage2 on corpus/hello.wat: its output depends on randomness");
        ran.says(detail);
    }
}

#[test]
fn a_variants_build_must_repeat_too() {
    let program = format!(
        "(drop (call $arguments (i32.const 64) (i32.const 68)))
         (if (i32.gt_u (i32.load (i32.const 64)) (i32.const 2)) (then {DRAW} (call $stamp)))"
    );
    let folder = Toy { program: &program, ..Toy::sound() }.project();
    toy::add_corpus(&folder);
    folder.append("fixpoint.toml", "[corpus.variants]\nsound = ['-a']\n");
    folder.verdict("fixpoint").says("for 1 program, and for 1 build by its variants");
    let (_, report) = folder.append("fixpoint.toml", "fast = ['-a', '-b']\n").verify("", "nondeterministic");
    assert_eq!(report["cause"], "stage2 fast on corpus/hello.wat: its output depends on randomness");
}

#[test]
fn a_diagnostic_in_any_encoding_may_repeat_the_name_of_the_output() {
    let folder =
        with_runner("if grep -q unbound; then printf 'unbound \\351 %s' $3 >&2; exit 1; fi; cat src/a.wat");
    folder
        .append("fixpoint.toml", "[corpus]\nprograms = ['p.x']\nargs = ['{output}']\nstdin = ['{input}']\n");
    folder.write("p.x", "// first-stage: 1\n// expect-error: unbound\n").verdict("fixpoint");
}

#[test]
fn a_stage_gets_the_canonical_nan() {
    let before = "(if (i64.ne (i64.const 0x7ff8000000000000) (i64.reinterpret_f64
        (f64.div (f64.load (i32.const 64)) (f64.load (i32.const 72))))) (then unreachable))";
    Toy { before, ..Toy::sound() }.project().verdict("fixpoint");
}

#[test]
fn an_output_that_nothing_compares_is_named() {
    let before = "(drop (call $open (i32.const 4) (i32.const 500) (i32.const 1)))";
    let folder = Toy { before, text: "second.wasm", ..Toy::sound() }.project();
    folder.verdict("fixpoint").says("nothing compares: {scratch}/second.wasm");
}

#[test]
fn under_a_runner_each_fact_of_the_machine_is_caught_or_listed() {
    let facts = [
        ("pwd -P", "the working folder", true),
        ("umask", "the umask", true),
        ("date -u -r src/a.wat +%s", "file times", true),
        ("echo $SOURCE_DATE_EPOCH", "the environment variable SOURCE_DATE_EPOCH", true),
        ("nproc", "the number of cores", false),
        ("ls -f src | grep '[.]txt'", "directory order", false),
    ];
    let (_, sound) = runner_stamping("true").verify("", "fixpoint");
    let listed = sound["uncontrolled"][0].as_str().unwrap();
    let of_runner = sound["checks"][1]["summary"].as_str().unwrap();
    assert!(listed.contains("the clock") && !of_runner.contains("clock"), "{sound}");
    for (fact, cause, is_always_varied) in facts {
        let folder = runner_stamping(fact);
        folder.write("src/one.txt", "").write("src/two.txt", "");
        match listed.contains(cause) {
            true => assert!(!is_always_varied && !of_runner.contains(cause), "{sound}"),
            false => depends_on(&folder, cause),
        }
    }
    let folder = runner_stamping("pwd -P");
    let (_, report) =
        folder.append("fixpoint.toml", "[determinism]\nallow = ['folder']\n").verify("", "fixpoint");
    assert!(report["uncontrolled"][0].as_str().unwrap().contains("file times"));
}

#[test]
#[cfg(target_os = "linux")]
fn the_zone_and_the_locale_really_change_unless_the_manifest_settles_them() {
    let facts =
        [("date +%z", "TZ=UTC TZDIR=/nowhere", "time zone"), ("locale charmap", "LC_ALL=C.utf8", "locale")];
    for (fact, machine, cause) in facts {
        let ran = runner_stamping(fact).shell(&format!("{machine} fixpoint verify"));
        ran.exits(1).says(&format!("depends on the {cause}"));
    }
    let folder = runner_stamping("echo ${LC_ALL:-$LANG} ${TMPDIR:-$TMP}");
    folder.append("fixpoint.toml", "env = { LANG = 'C', TMP = '/tmp' }\n");
    let (_, report) = folder.verify("", "fixpoint");
    assert!(
        report["uncontrolled"][0].as_str().unwrap().contains("the locale, the temporary folder"),
        "{report}"
    );
}

#[test]
fn a_runner_that_is_tied_to_its_checkout_is_no_alarm() {
    let folder = with_runner("cat ../beside.wat");
    folder.write("../beside.wat", Toy::sound().wat()).verdict("fixpoint").never_says("note:");
    folder.write("run.sh", format!("test \"$(pwd -P)\" -ef '{}' && cat src/a.wat", folder.root.display()));
    let (ran, report) = folder.verify("", "fixpoint");
    ran.says("was rebuilt in the checkout itself");
    assert!(report["uncontrolled"][0].as_str().unwrap().contains("the working folder"));
}

#[test]
fn what_a_runner_leaves_in_the_checkout_is_named() {
    let (_, report) = with_runner("mkdir -p _build; tee _build/kept <src/a.wat").verify("", "fixpoint");
    assert!(report["uncontrolled"][1].as_str().unwrap().ends_with(": _build/kept"), "{report}");
}
