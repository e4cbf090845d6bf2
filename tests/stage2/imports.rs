//! Both compilers look for an import in the package, beside the file, and then among the vendored modules.

use fixpoint::files;
use fixpoint::invocation::Limits;

use crate::compile::{build_file, module_of, printed};
use crate::support::built::{STAGE0, STAGE2};

/// Each file defines `found` as its own name. The first that is there must win.
const PLACES: [&str; 4] = [
    "app/lib.mere",
    "app/src/host/app/lib.mere",
    "app/src/.mere_modules/host/app/lib.mere",
    ".mere_modules/host/app/lib.mere",
];

#[test]
fn the_nearest_meaning_of_an_import_wins() {
    for first in 0..PLACES.len() {
        let folder = tempfile::tempdir().unwrap();
        let write =
            |name: &str, text: &str| files::write(&folder.path().join(name), text.as_bytes()).unwrap();
        write("app/mere.toml", "[package]\r\npath = 'host/app' # where it is published\r\n");
        write("app/src/main.mere", "import \"host/app/lib.mere\";\nfound");
        PLACES[first..].iter().for_each(|place| write(place, &format!("let found = {place:?};")));
        for compiler in [&*STAGE0, &*STAGE2] {
            let build = build_file(compiler, &folder.path().join("app/src/main.mere"), &[]);
            let found = printed(&module_of(&build), &[], Limits::default());
            assert_eq!(found, format!("{:?}", PLACES[first]), "{}", compiler.name);
        }
    }
}
