//! Imports, embedded files, line ends and encodings.

use super::*;

#[test]
fn a_file_is_included_once_however_it_is_spelt() {
    let files = [
        ("app/main.mere", "import \"../lib/a.mere\"; import \"./../lib/./b.mere\"; a + b"),
        ("lib/a.mere", "import \"b.mere\"; let a = b + 1; print \"dropped\""),
        ("lib/b.mere", "let _ = print \"once\"; let b = 20;"),
    ];
    assert_eq!(printed(compile_files(&files)), "once\n41");
}

#[test]
fn imports_reach_the_own_package_and_vendored_ones() {
    let files = [
        ("src/deep/main.mere", "import \"host/me/lib/a.mere\"; import \"host/other/b.mere\"; (a, b)"),
        ("mere.toml", "\u{feff}[package]\r\nname = \"me\"\r\npath = \"host/me\"\r\n"),
        ("lib/a.mere", "let a = 1;"),
        ("../.mere_modules/host/other/b.mere", "let b = 2;"),
    ];
    assert_eq!(printed(compile_files(&files)), "(1, 2)");
}

#[test]
fn a_cycle_and_a_missing_file_are_named() {
    let files = [("./a.mere", "import \"b.mere\";"), ("b.mere", "import \"a.mere\";"), ("a.mere", "")];
    assert_refused(compile_files(&files), "IMPORT", "a.mere -> b.mere -> a.mere");
    assert_refused(compile("import \"sub/gone.mere\";"), "IMPORT", "sub/gone.mere: no such file");
}

#[test]
fn line_ends_and_a_byte_order_mark_change_no_byte_of_the_module() {
    let source = "// é\n//@embed\nlet text = read_file \"data\";\n\"a\\\n  b{text}\"\n";
    let plain = compile_files(&[("main.mere", source), ("data", "1\n2\n")]);
    let windows = format!("\u{feff}{}", source.replace('\n', "\r\n"));
    assert_eq!(plain, compile_files(&[("other/é é.mere", &*windows), ("data", "1\r\n2\r\n")]));
    assert_eq!(printed(plain), r#""ab1\n2\n""#);
}

#[test]
fn embed_is_the_only_pragma() {
    let source =
        "//@embed // why\n//@cold\nlet t = read_file \"data\";\n//@inline never\nlet f = fn x -> x; f t";
    assert_eq!(printed(compile_files(&[("main.mere", source), ("data", "x")])), "\"x\"");
    assert_refused(compile("//@embed\nlet t = read_file \"gone\";"), "IMPORT", "main.mere:2:19");
    assert_refused(compile("//@embed\nlet t = read_file (\"a\" ++ \"b\");"), "ATTRIBUTE", "main.mere:1:1");
    assert_refused(compile("1 +\n//@embed\n2"), "ATTRIBUTE", "main.mere:2:1");
}

#[test]
fn other_encodings_are_named() {
    let cases: [(&[u8], &str); 6] = [
        (b"\xFF\xFE1\0", "UTF-16"),
        (b"\xFE\xFF\x001", "UTF-16"),
        (b"l\0e\0t\0", "UTF-16"),
        (b"\0asm\x01\0\0\0", "binary file"),
        (b"let caf\xE9 = 1;", "byte 233 is not UTF-8"),
        (b"\x7FELF", "byte 127 is a control character"),
    ];
    for (bytes, cause) in cases {
        assert_refused(compile_files(&[("main.mere", bytes)]), "ENCODING", cause);
    }
    assert_eq!(output(""), "()");
}
