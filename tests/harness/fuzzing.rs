//! `fixpoint fuzz` on examples/tiny, sound and with planted bugs, and on Mere's own generator.

use serde_json::Value;

use crate::support::{CHECKOUT, Folder, Ran, files_under, finish};

pub const GENERATOR: &str = "\n[fuzz]\ngenerator = ['sh', 'generate.sh', '{seed}']\n";

/// Tiny, with `script` as its generator.
fn tiny_with(script: &str) -> Folder {
    let folder = Folder::tiny();
    folder.append("fixpoint.toml", GENERATOR).write("generate.sh", script);
    folder
}

/// Makes `<` unsigned, which neither the compiler nor the corpus would notice.
fn with_bug(folder: Folder) -> Folder {
    folder.edit("src/compiler.tiny", "i32.lt_s", "i32.lt_u");
    folder
}

fn fuzz(folder: &Folder, options: &str, status: i32) -> (Ran, Value) {
    let path = folder.outside("fuzz.json");
    let ran = finish(folder.command(&format!("fuzz {options} --json")).arg(&path));
    ran.exits(status);
    assert_eq!(path.exists(), status != 2);
    (ran, std::fs::read(path).map_or(Value::Null, |report| serde_json::from_slice(&report).unwrap()))
}

#[test]
fn a_sound_compiler_passes_and_nothing_is_written() {
    let folder = Folder::tiny();
    let before = files_under(&folder.append("fixpoint.toml", GENERATOR).root);
    let (ran, _) = fuzz(&folder, "--seed 3 --count 5", 0);
    ran.says("agreed: stage1 5, stage2 5\n5 programs, seeds 3 to 7, against stage0: 0 differed, 5 agreed\n");
    assert_eq!(files_under(&folder.root), before);
    ran.says("the same bytes as stage0, so no run could differ");
    folder.edit(
        "src/compiler.tiny",
        r#"" (i32.const " at ")""#,
        r#"" (i32.add (i32.const " at ") (i32.const 0))""#,
    );
    fuzz(&folder, "--count 1", 0).0.never_says("no run could differ");
}

#[test]
fn a_bug_that_the_gate_misses_becomes_a_small_case_that_fails_until_it_is_mended() {
    let folder = with_bug(Folder::tiny());
    folder.append("fixpoint.toml", GENERATOR).verdict("fixpoint");
    let (_, report) = fuzz(&folder, "--count 12 --reduce-time 1h", 1);
    let finding = &report["findings"][0];
    assert_eq!(finding["kind"], "wrong-output");
    let case = folder.read(finding["case"].as_str().unwrap());
    assert!(case.contains("(<") && case.matches("put-number").count() == 1 && case.len() < 80, "{case}");
    folder
        .shell(&format!("{} --reduce-time 1ms", finding["replay"].as_str().unwrap()))
        .exits(1)
        .says("1 differed");
    assert_eq!(folder.read(finding["case"].as_str().unwrap()), case, "a replay wrote over the case");
    folder.verdict("misbehaves");
    folder.edit("src/compiler.tiny", "i32.lt_u", "i32.lt_s").verdict("fixpoint");
}

#[test]
fn a_wrong_status_is_found_and_the_case_expects_the_right_one() {
    let folder = with_bug(tiny_with("echo '(def main () (exit (+ 4 (< (- 0 1) 1))))'"));
    folder.append("fixpoint.toml", "[debug]\ncomment = ';'\n");
    let (_, report) = fuzz(&folder, "--count 3 --reduce-time 1ms", 1);
    assert_eq!((&report["findings"][0]["kind"], &report["repeated"]), (&"wrong-ending".into(), &2.into()));
    folder.verdict("misbehaves").says("must exit with status 5");
    folder.edit("src/compiler.tiny", "i32.lt_u", "i32.lt_s").verdict("fixpoint");
}

#[test]
fn a_generator_that_fails_or_prints_nothing_is_the_environments_fault() {
    tiny_with("echo '(def main () 0)'; echo broken >&2; exit 3")
        .run("fuzz")
        .exits(2)
        .says("status 3")
        .says("broken");
    tiny_with("echo").run("fuzz").exits(2).says("printed nothing");
    Folder::tiny().run("fuzz").exits(2).says("names no generator");
    for (table, said) in [
        ("generator = ['./absent']", "cannot start"),
        ("generator = []", "needs a program"),
        ("generator = ['echo', '{sed}']", "{sed} is unknown"),
    ] {
        Folder::tiny().append("fixpoint.toml", &format!("[fuzz]\n{table}\n")).run("fuzz").exits(2).says(said);
    }
}

#[test]
fn what_was_found_before_the_generator_failed_is_kept() {
    let folder = with_bug(tiny_with("[ $1 = 0 ] && echo '(def main () (put-number (< (- 0 1) 1)))'"));
    fuzz(&folder, "--jobs 1 --reduce-time 1ms", 2).0.says("1 differed").says("generate.sh 1");
    assert_eq!(folder.read("corpus/fuzz_0.out"), "1");
}

#[test]
fn a_run_that_compared_nothing_does_not_pass() {
    for (program, why) in [
        ("(def main", "expected"),
        ("(def main () (/ 1 0))", "trapped"),
        ("; first-stage: 9\n(def main () 0)", "leaves out every stage"),
        ("; expect-error: expected\n(def main", "1 rightly refused"),
    ] {
        tiny_with(&format!("echo '{program}'"))
            .run("fuzz --count 1")
            .exits(2)
            .says(why)
            .says("no program was compared");
    }
    tiny_with("").run("fuzz --count 0").exits(2);
}

#[test]
fn an_oracle_judges_stage0_too_and_to_the_byte() {
    let folder = tiny_with("echo \"(def main () (put-number $1))\"");
    folder.append("fixpoint.toml", "oracle = ['sh', 'oracle.sh', '{input}']\n");
    fuzz(folder.write("oracle.sh", "tr -cd 0-9 < \"$1\""), "--count 2", 0).0.says("against the oracle");
    let (_, report) = fuzz(folder.append("oracle.sh", "; echo"), "--count 2 --reduce-time 1ms", 1);
    assert_eq!(report["findings"][0]["builders"], serde_json::json!(["stage0", "stage1", "stage2"]));
    fuzz(folder.write("oracle.sh", "exit 125"), "--count 2", 2).0.says("2 skipped");
    fuzz(folder.write("oracle.sh", "echo $$"), "--count 1", 2).0.says("two runs under the oracle differ");
}

#[test]
fn a_refusal_passes_only_if_the_program_foresees_it() {
    // Stage0 is given the twin, which it can build.
    let script =
        "echo '(def main () 0)'; [ $1 = 0 ] || printf '; may-refuse: %s\\n) ; twin:\\n' \"$(cat allowed)\"";
    let folder = tiny_with(script);
    fuzz(folder.write("allowed", "expected `(`"), "--count 2", 0).0.says("1 agreed, 1 rightly refused");
    let (_, report) = fuzz(folder.write("allowed", "not closed"), "--count 2 --reduce-time 1ms", 1);
    assert_eq!(report["findings"][0]["kind"], "wrong-refusal");
}

#[test]
fn a_stage_that_cannot_be_built_fails_the_run() {
    let folder = tiny_with("echo '(def main () 0)'");
    folder.append("src/compiler.tiny", "(def").run("fuzz").exits(1).says("failed to build stage1");
}

#[test]
fn a_time_limit_ends_a_run_that_has_no_count() {
    let (_, report) = fuzz(&tiny_with("echo \"(def main () $1)\""), "--time 1ms", 0);
    assert!(report["agreed"].as_u64() >= Some(1));
}

#[test]
fn mere_needs_no_generator_and_every_variant_is_held() {
    let ran = finish(Folder::for_mere().command("fuzz --count 2 --manifest").arg(CHECKOUT));
    ran.exits(0).says("agreed: stage1 2, stage2 2, stage2 O0 2, stage2 stress 2");
}

#[test]
fn an_oracle_that_may_have_been_cut_short_blames_no_stage() {
    let folder = tiny_with("echo '(def main () (exit 139))'");
    folder.append("fixpoint.toml", "oracle = ['sh', 'oracle.sh']\n");
    fuzz(folder.write("oracle.sh", "exit 139"), "--count 1", 0).0.says("1 agreed");
    for status in [124, 137] {
        let (ran, _) = fuzz(folder.write("oracle.sh", format!("exit {status}")), "--count 1", 2);
        ran.says("0 differed").says(&format!("status {status}, which may stand for a signal"));
    }
}

#[test]
fn a_case_that_the_corpus_does_not_take_is_said_to_be_outside_it() {
    let folder = with_bug(tiny_with("echo '(def main () (put-number (< (- 0 1) 1)))'"));
    fuzz(&folder, "--count 1 --reduce-time 1ms", 1).0.never_says("will not run it");
    folder.edit("fixpoint.toml", "corpus/*.tiny", "corpus/[sn]*.tiny");
    fuzz(&folder, "--count 1 --reduce-time 1ms", 1).0.says("`verify` will not run it");
}

#[test]
fn programs_are_built_and_run_through_an_adapter_or_natively() {
    let with_program_command = "program_command = ['sh', 'seed.sh', '{input}', '{output}']\ncommand =";
    let (imports, native) = (Folder::example("imports"), Folder::example("native"));
    imports.edit("src/wasm.rune", "i32.lt_s", "i32.lt_u");
    native.edit("fixpoint.toml", "command =", with_program_command);
    for folder in [&imports, &native] {
        folder
            .append("fixpoint.toml", GENERATOR)
            .write("generate.sh", "echo ':main 0 1 minus 3 less 48 plus put 0 ;'");
    }
    fuzz(&imports, "--count 1 --reduce-time 1ms", 1).0.says(r#"is "0", and must be "1""#);
    fuzz(&native, "--count 1", 0).0.says("agreed: stage1 1, stage2 1");
}

#[test]
fn a_trap_of_the_compiler_is_found_though_the_reference_has_no_answer() {
    let folder = tiny_with("printf '(def one () 1)\\n(def two () 2)\\n(fed)\\n'");
    fuzz(&folder, "--count 1", 2).0.says("1 skipped");
    folder.edit(
        "src/compiler.tiny",
        "(def refuse (message)",
        "(def refuse (message) (/ 1 0))\n(def unused (message)",
    );
    let (_, report) = fuzz(&folder, "--count 1", 1);
    assert_eq!(report["findings"][0]["kind"], "crash");
    assert!(!folder.read("corpus/fuzz_0.tiny").contains("two"));
    assert!(!folder.root.join("corpus/fuzz_0.out").exists());
}
