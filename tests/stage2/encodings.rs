//! A file that is not UTF-8 text is refused with its cause.

use std::fs;

use crate::compile::{STAGE2, build_file};

#[test]
fn the_cause_is_named() {
    let cases: [(&[u8], &str); 6] = [
        (b"\xFF\xFE1\0", "is UTF-16 text"),
        (b"\xFE\xFF\x001", "is UTF-16 text"),
        (b"l\0e\0t\0", "is UTF-16 text"),
        (b"\0asm\x01\0\0\0", "is a binary file"),
        (b"let caf\xE9 = 1;", "byte 233 is not UTF-8"),
        (b"\x1B[32m1 + 1", "byte 27 is a control character"),
    ];
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("main.mere");
    for (bytes, cause) in cases {
        fs::write(&file, bytes).unwrap();
        let diagnostics = String::from_utf8(build_file(&STAGE2, &file, &[]).outcome.stderr).unwrap();
        for part in ["error[ENCODING]", "main.mere:1:", cause] {
            assert!(diagnostics.contains(part), "no `{part}` in {diagnostics}");
        }
    }
}
