//! The text, the JSON and the page.

use fixpoint::diff::{Side, compare_texts, html, summary};

use super::*;

fn pair_named(name: &str) -> (Vec<u8>, Vec<u8>) {
    let module = |step| {
        assemble(&format!(
            r#"(module (memory 1) (func $f (@name "{name}") {step} call $f)
                 (data (i32.const 0) "{name} {step}"))"#
        ))
    };
    (module("nop"), module("unreachable"))
}

#[test]
fn the_text_reads_as_a_summary_and_a_unified_diff() {
    let module = |step| format!("(module (func $count (param i32) loop local.get 0 {step} 0 end))");
    let text = plain_text(&compare_wat(&module("br_if"), &module("br")));
    let without_hashes: Vec<&str> = text.lines().filter(|line| !line.contains("sha256")).collect();
    let expected = "\
old and new differ: code
  sections   code
  functions  1 changed
  changed    count

--- old: count
+++ new: count
@@ -1,6 +1,6 @@
 (func (param $0 i32)
   loop
     local.get $0
-    br_if 0
+    br 0
   end
 )";
    assert_eq!(without_hashes.join("\n"), expected);
}

#[test]
fn names_cannot_drive_a_terminal() {
    let (old, new) = pair_named("\\1b[2J\\0a::error::\\u{202e}");
    let text = plain_text(&compare_bytes(&old, &new)) + &summary("old", &old, "new", &new);
    assert!(text.contains("\\u{1b}[2J\\n::error::\\u{202e}"));
    assert!(!text.contains(['\x1b', '\u{202e}']) && !text.contains("\n::"));
}

#[test]
fn colour_is_used_only_on_request() {
    let (old, new) = pair_named("f");
    let report = compare_bytes(&old, &new);
    assert!(TextReport::new(true).details(&report).finish().contains("\x1b[31m-  nop\x1b[0m"));
    assert!(!plain_text(&report).contains('\x1b'));
}

#[test]
fn names_stay_text_on_the_page() {
    let (old, new) = pair_named("<script>alert(\\22&\\22)</script>");
    let report = compare(("<b>old", &old), ("new", &new), &Options::default());
    let page = html(&report, &[Side::of("<b>old", &old), Side::of("\"><img>", &new)]);
    assert!(page.contains("&lt;script&gt;alert(&quot;&amp;&quot;)&lt;/script&gt;"));
    for markup in ["<script", "<img", "<b><b>", "src=", "href="] {
        assert!(!page.contains(markup), "{markup}");
    }
}

#[test]
fn the_page_marks_equal_stages_and_sets_lines_side_by_side() {
    let (old, new) = pair_named("f");
    let chain = [Side::of("old", &old), Side::of("new", &new), Side::of("again", &old)];
    let page = html(&compare_bytes(&old, &new), &chain);
    assert!(page.contains("same as old"));
    assert!(page.contains(r#"<td class="removed">  nop</td><th>2</th><td class="added">  unreachable"#));
}

#[test]
fn the_json_has_the_kind_and_the_lists() {
    let (old, new) = pair_named("f");
    let json = serde_json::to_value(compare_bytes(&old, &new)).unwrap();
    assert_eq!(json["kinds"], serde_json::json!(["code", "data"]));
    assert_eq!(json["functions"]["changed"][0]["name"], "f");
    assert_eq!(json["diffs"][0]["hunks"][0]["lines"][1]["mark"], "removed");
}

#[test]
fn long_texts_are_aligned_around_their_changes() {
    let old: String = (0..20_000).map(|number| format!("line {number}\n")).collect();
    let new = old.replace("line 5\n", "").replace("line 15000\n", "line 15000\nextra\n");
    let listing = compare_texts(&old, &new, 40);
    assert_eq!((listing.changed_lines, listing.hunks.len()), (2, 2));
    assert_eq!((listing.hunks[1].old_start, listing.hunks[1].new_start), (14_999, 14_998));
}
