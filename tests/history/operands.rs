//! A compiler of another commit: `REV:stage2`, and `bootstrap --from`.

use crate::tiny::{self, FACTORIAL, LOCK};

#[test]
fn diff_and_build_take_a_stage_of_any_revision() {
    let folder = tiny::repository();
    folder.slow_down().commit("Slow down");
    folder.run("diff HEAD:stage2 stage2").exits(0);
    folder.run("diff start:stage2 ':/Slow:stage2'").exits(1).says("start:stage2 and :/Slow:stage2 differ");
    folder.run("diff start:blessed stage2").exits(2).says("at start").says("no [lock]");
    folder.run("diff nowhere:stage2 stage2").exits(2).says("no commit `nowhere`");
    for (stage, name) in [("start:stage2", "old"), ("HEAD:stage2", "new"), ("2", "today")] {
        folder.run(&format!("build {FACTORIAL} --stage {stage} -o {name}.wasm")).exits(0);
    }
    folder.run("diff new.wasm today.wasm").exits(0);
    folder.run("diff old.wasm today.wasm").exits(1);
}

#[test]
fn a_language_that_has_outgrown_its_stage0_starts_from_another_compiler() {
    let folder = tiny::repository();
    folder.append("fixpoint.toml", LOCK).run("bootstrap --from blessed").exits(2).says("no blessed compiler");
    folder.teach("and").run("bless").exits(0);
    folder.commit("Teach");
    folder.rely_on("and").run("bootstrap").exits(1).says("verdict: broken");
    for first in ["blessed", "HEAD", "HEAD:stage1", "HEAD:blessed"] {
        let ran = folder.run(&format!("bootstrap --from {first}"));
        ran.exits(0).says(&format!("by {first} ")).says("verdict: fixpoint").never_says("stage0");
    }
    folder
        .run("bootstrap --from start")
        .exits(1)
        .says("its builder, start,")
        .says("then fixpoint bootstrap --from start");
    folder
        .run("compare HEAD")
        .exits(0)
        .says("stage0 cannot build the working tree, so its blessed compiler began");
}
