//! The sessions of docs/weekly.md are real.

use crate::support::manual::{blocks, page, replay, timeless};
use crate::tiny;

#[test]
fn the_weekly_jobs_give_the_output_shown() {
    let (folder, page) = (tiny::folder(), page("docs/weekly.md"));
    folder.git("init --initial-branch main");
    folder.git("config user.name A");
    folder.git("config user.email a@example.org");
    assert!(blocks(&page, "console").count() >= 5);
    blocks(&page, "console").for_each(|session| replay(session, &folder, timeless));
}
