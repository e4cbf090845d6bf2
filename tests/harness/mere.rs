//! The commands for Mere programs, the built-in project, and the strength of Mere's probes.

use fixpoint::Project;
use fixpoint::artifact::Artifact;
use fixpoint::corpus::probes::Batch;
use fixpoint::invocation::Ending;

use crate::support::built::{MERE, project_in};
use crate::support::{Folder, files_under, finish};

/// `module` with each tail call made a plain call and a return.
fn without_tail_calls(module: &Artifact) -> Artifact {
    let rewrite = |line: &str| match line.trim_start().strip_prefix("return_call") {
        Some(rest) => format!("call{rest} return\n"),
        None => format!("{line}\n"),
    };
    let text: String = wasmprinter::print_bytes(module.bytes()).unwrap().lines().map(rewrite).collect();
    Artifact::new(wat::parse_str(text).unwrap())
}

#[test]
fn every_probe_but_the_loops_overflows_once_its_tail_calls_are_plain_calls() {
    let project = &*MERE;
    let suite = project.manifest().probes.as_ref().unwrap().get_ref();
    let variants = suite.variants.values().map(|flags| (2, flags.clone()));
    let batches = files_under(&project.root().join("corpus/probes"));
    let mut overflowed = 0;
    for (stage, flags) in (0..=2).map(|stage| (stage, Vec::new())).chain(variants) {
        let compiler = project.stage(stage).unwrap().unwrap();
        for path in batches.iter().filter(|path| path.extension().unwrap() == "mere") {
            let batch = Batch::load(path).unwrap();
            if stage < batch.case.directives.first_stage {
                continue;
            }
            let job = batch.case.job_for_stage(project.program_job(path).unwrap(), suite, stage);
            let module = without_tail_calls(
                project.compile(&compiler, &job.with_flags(&flags)).unwrap().module().unwrap(),
            );
            for probe in batch.probes.iter().filter(|probe| !probe.is_loop) {
                let ending = project.engine().run(&module, probe.invocation(suite)).unwrap().ending;
                assert!(
                    matches!(ending, Ending::StackOverflow(_)),
                    "{} by stage{stage} {flags:?} {ending}",
                    probe.name
                );
                overflowed += 1;
            }
        }
    }
    assert!(overflowed > 400);
}

#[test]
fn an_empty_folder_bootstraps_and_verifies_the_built_in_sources() {
    let folder = Folder::for_mere();
    let blessed = folder.run("--version").stdout.rsplit("sha256:").next().unwrap().trim().to_owned();
    folder.run("bootstrap").exits(0).says("built-in").says(&blessed);
    folder.verify("--builtin --locked --shard 1/100", "fixpoint");
    assert!(files_under(&folder.root).is_empty());
}

#[test]
fn a_checkout_with_crlf_at_another_path_gives_the_same_stage() {
    let folder = Folder::for_mere();
    let checkout = &*MERE;
    for name in checkout.sources().iter().map(String::as_str).chain(["fixpoint.toml"]) {
        let text = folder.take(name).read(name);
        // The runtime is embedded as `read_file` would read it, which keeps a byte-order mark.
        let mark = if name.starts_with("stage1/runtime/") { "" } else { "\u{feff}" };
        folder.write(name, format!("{mark}{}", text.replace('\n', "\r\n")));
    }
    let copy = project_in(&folder.root);
    for stage in 1..=2 {
        let digest = |project: &Project| project.stage(stage).unwrap().unwrap().identity();
        assert_eq!(digest(&copy), digest(checkout));
    }
}

#[test]
fn a_program_gets_its_arguments_and_goes_half_a_million_deep() {
    let folder = Folder::for_mere();
    folder.write(
        "p.mere",
        "let rec depth = fn (n: int) -> if n == 0 then 0 else 1 + depth (n - 1);\n(args (), depth 500000)",
    );
    for stage in ["", "-O0", "--stage 0"] {
        folder.run(&format!("run {stage} p.mere -- -a b")).exits(0).prints("([\"-a\", \"b\"], 500000)\n");
    }
    folder.run("run --stack 64KiB p.mere").exits(1).says("stack overflow").says("depth");
}

#[test]
fn a_failure_shows_the_programs_own_frames_and_an_exit_shows_none() {
    let folder = Folder::for_mere();
    let checkout = MERE.root().join("fixpoint.toml");
    let run =
        |options: &str| folder.run(&format!("run --manifest {} --stage 2 {options}", checkout.display()));
    folder.write("app/lib.mere", "let share = fn (people: int) ->\n  100 / people;");
    folder.write("app/p.mere", "import \"lib.mere\";\nlet each = share (list_len (args ()));\nexit each");
    let frames = "backtrace, innermost first:\n  share (app/lib.mere:2:3)\n  <top level> (app/p.mere:2:12)";
    assert_eq!(run("app/p.mere").exits(1).stderr, format!("division by zero\n{frames}\n"));
    assert_eq!(run("app/p.mere one").exits(100).stderr, "");
    run("--backtrace app/p.mere").exits(1).says("_report (runtime/").says("share (app/lib.mere:2:3)");
    run("--strip app/p.mere").exits(1).says("division by zero").never_says("lib.mere:2:3");

    let walk =
        "let rec walk = fn (n: int, a: str) -> if n == 0 then 0 else walk (n - 1) (show n) + str_len a;";
    folder.write("deep.mere", format!("{walk}\nwalk 100000 \"\""));
    let overflowed = run("--root-stack 64KiB deep.mere");
    overflowed.exits(1).says("in `walk`").says("see --root-stack").says("walk (deep.mere:1:61)");

    // The lambda is inlined in a helper, which has no line and so no frame.
    let guarded = "let rec f = fn (n: int) -> try_or (fn () -> g n + 1) 0 + 1";
    folder.write("guarded.mere", format!("{guarded}\nand g = fn (n: int) -> f (n + 1) * 2;\nf 0"));
    run("--stack 1MiB --backtrace guarded.mere").exits(1).says("  <apply r -> i>");
    run("--stack 1MiB guarded.mere").exits(1).says("f.<fn> (guarded.mere:1:45)").never_says("<apply");
}

#[test]
fn the_limits_bind_the_program_and_never_the_compiler() {
    let folder = Folder::for_mere();
    folder.write("one.mere", "1").run("run --stack 16KiB --fuel 100000 one.mere").exits(0).prints("1\n");
    folder.write(
        "spin.mere",
        "let rec spin = fn (n: int) -> spin (n + 1);\nlet _ = print \"before\";\nlet _ = spin 0;",
    );
    // A busy host may stop it before it prints, so it gets longer and longer.
    let mut runs =
        ["200ms", "2s", "20s"].iter().map(|time| folder.run(&format!("run --timeout {time} spin.mere")));
    runs.find(|ran| !ran.stdout.is_empty()).unwrap().exits(1).prints("before\n").says("timed out");
}

#[test]
fn an_edit_to_an_import_is_never_hidden_by_the_cache() {
    let folder = Folder::for_mere();
    folder.write("p.mere", "import \"lib.mere\";\nanswer");
    for answer in ["1", "2"] {
        folder
            .write("lib.mere", format!("let answer = {answer};"))
            .run("run p.mere")
            .prints(&format!("{answer}\n"));
    }
}

#[test]
fn any_path_will_do_and_is_named_as_typed() {
    let folder = Folder::for_mere();
    folder
        .write("../far/src/main.mere", "import \"../lib.mere\";\nanswer")
        .write("../far/lib.mere", "let answer = 42;");
    folder.write("../far/src/bad.mere", "\n1 + true");
    folder.link("src", folder.outside("far/src")).link("main.mere", "../far/src/main.mere");
    let absolute = folder.outside("far/src");
    for prefix in ["../far/src", "src", absolute.to_str().unwrap()] {
        for stage in ["", "--stage 0"] {
            folder.run(&format!("run {stage} {prefix}/main.mere")).exits(0).prints("42\n");
            folder
                .run(&format!("check {stage} {prefix}/bad.mere"))
                .exits(1)
                .says(&format!(" {prefix}/bad.mere:2:"));
        }
    }
    folder.run("run main.mere").prints("42\n");
    folder.run("check gone.mere").exits(2).says("cannot read gone.mere");
}

#[test]
fn a_program_reaches_the_current_folder_and_those_of_dir() {
    let folder = Folder::for_mere();
    folder.write("cat.mere", "let _ = list_iter (args ()) (\\name -> print (read_file name));\nexit 0");
    folder.write("near", "near").write("../data/far", "far").link("link", folder.root.join("near"));
    folder.run("run cat.mere near link").exits(0).prints("near\nnear\n");
    folder.run("run cat.mere ../data/far").exits(1).prints("");
    finish(folder.command("run --dir ../data cat.mere ../data/far").arg(folder.outside("data/far")))
        .prints("far\nfar\n");
    folder.run("run --dir ../data::/in cat.mere /in/far").prints("far\n");
}

#[test]
fn check_gives_builds_diagnostics_and_neither_harms_a_file() {
    let folder = Folder::for_mere();
    folder.write("p.mere", "1 + true").write("p.wasm", "earlier");
    let (built, checked) = (folder.run("build p.mere -o p.wasm"), folder.run("check p.mere"));
    assert_eq!(built.exits(1).says("error[TYPE]").stderr, checked.exits(1).stderr);
    assert_eq!(folder.read("p.wasm"), "earlier");
    folder.write("p.mere", "2").run("build p.mere -o p.mere").exits(2);
    folder.run("check p.mere").exits(0).prints("");
    assert_eq!((files_under(&folder.root).len(), folder.read("p.wasm")), (2, "earlier".to_owned()));
    folder.run("build p.mere --timings").exits(0).says("\ntyped ").says("\ntotal ").never_says("pass typed");
    folder.run("run p.wasm").prints("2\n");
}

#[test]
fn explain_passes_the_format_and_the_flags_on() {
    let folder = Folder::for_mere();
    folder.write("p.mere", "let rec count = fn (n: int) -> if n == 0 then 0 else count (n - 1);\ncount 9");
    folder.run("explain --format tsv p.mere").exits(0).says("id\tkind\tplace\tdecision").says("\tloop\t");
    folder.run("check --dump no-such-pass p.mere").exits(2).says("no-such-pass");
}
