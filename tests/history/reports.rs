//! `compare`'s comment, page and step summary.

use std::fs;

use crate::support::finish;
use crate::tiny::{self, FACTORIAL};

#[test]
fn names_stay_text_in_the_comment_and_the_page() {
    let folder = tiny::repository();
    folder.write("corpus/<b>|`x.tiny", "(def <i>@me () 1) (def main () (<i>@me))");
    folder.slow_down().run("compare HEAD --markdown out/comment.md --html out/page.html").exits(0);
    let (comment, page) = (folder.read("out/comment.md"), folder.read("out/page.html"));
    assert!(comment.starts_with("### 3 programs changed"), "{comment}");
    assert!(
        comment.contains(r"| corpus\/\<b\>\|\`x\.tiny |") && comment.contains(&format!("| `{FACTORIAL}` |"))
    );
    assert!(page.contains("corpus/&lt;b&gt;|") && page.contains("&lt;i&gt;@me"));
    assert!(!page.contains("<b>|") && !page.contains("<i>@") && !page.contains("<script"));
    assert!(page.contains("class=\"loss\"") && page.contains("<td class=\"added\">"));
}

#[test]
fn on_github_the_comment_is_added_to_the_step_summary() {
    let folder = tiny::repository();
    let on_github = |summary| {
        let mut command = folder.command("compare HEAD --markdown comment.md");
        finish(command.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", folder.outside(summary)))
    };
    fs::write(folder.outside("summary"), "earlier\n").unwrap();
    folder.slow_down();
    on_github("summary").exits(0);
    assert_eq!(
        fs::read_to_string(folder.outside("summary")).unwrap(),
        format!("earlier\n{}", folder.read("comment.md"))
    );
    fs::write(folder.outside("summary"), "x".repeat((1 << 20) - 100)).unwrap();
    on_github("summary").exits(0);
    let summary = fs::read_to_string(folder.outside("summary")).unwrap();
    assert!(
        summary.len() <= 1 << 20 && summary.ends_with("(The rest is in the log.)\n"),
        "{}",
        summary.len()
    );
    on_github("no/such/folder").exits(0).says("2 programs changed").says("cannot write");
}

#[test]
fn a_failed_comparison_leaves_no_earlier_report_to_be_taken_for_its_own() {
    let folder = tiny::repository();
    folder.write("comment.md", "all is well").run("compare nowhere --markdown comment.md").exits(2);
    assert!(!folder.root.join("comment.md").exists());
}
