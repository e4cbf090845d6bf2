//! Finds the file that an `import` means: the importer's path and the path as written go in, and
//! that file's path and bytes come out. Paths are text, separated by `/`.

use crate::stage0::ReadFile;
use crate::stage0::support::source::without_byte_order_mark;

/// How far above the current folder a relative path is searched.
const HIGHEST_CLIMB: usize = 16;

/// Looks in the importer's own package, then beside the importer, then in each `.mere_modules`
/// above it. The error says why the file beside the importer could not be read.
pub fn locate(importer: &str, target: &str, read: ReadFile) -> Result<(String, Vec<u8>), String> {
    let open = |path: String| read(&path).map(|bytes| (path, bytes));
    if ["/", "./", "../"].iter().any(|anchor| target.starts_with(anchor)) {
        return open(beside(importer, target));
    }
    let nearest = |name: &str| upwards(importer, name).find_map(|path| open(path).ok());
    if target.contains('/')
        && let Some((manifest, bytes)) = nearest("mere.toml")
        && let Some(package) = package_path(&String::from_utf8_lossy(without_byte_order_mark(&bytes)))
        && let Some(inside) = target.strip_prefix(&format!("{package}/"))
        && let Ok(found) = open(beside(&manifest, inside))
    {
        return Ok(found);
    }
    open(beside(importer, target)).or_else(|cause| nearest(&format!(".mere_modules/{target}")).ok_or(cause))
}

/// `name` in the folder of `file`, and then in each folder above that.
fn upwards(file: &str, name: &str) -> impl Iterator<Item = String> {
    let folders = std::iter::successors(Some(beside(file, ".")), |folder| {
        let climbed = folder.split('/').filter(|part| *part == "..").count();
        (folder != "/" && climbed < HIGHEST_CLIMB).then(|| beside(folder, "."))
    });
    folders.map(move |folder| join(&folder, name))
}

/// `path` without any `.`, or any `..` that a folder before it cancels.
pub fn tidy(path: &str) -> String {
    let root = if path.starts_with('/') { "/" } else { "" };
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            ".." if root == "/" => {}
            _ => parts.push(part),
        }
    }
    [root, &parts.join("/")].concat()
}

fn join(folder: &str, path: &str) -> String {
    if folder.is_empty() || path.starts_with('/') { tidy(path) } else { tidy(&[folder, path].join("/")) }
}

/// Where `target` is, seen from the folder that holds `file`.
pub fn beside(file: &str, target: &str) -> String {
    join(&join(file, ".."), target)
}

/// The `path` key of a mere.toml's `[package]` table.
fn package_path(manifest: &str) -> Option<&str> {
    let lines = manifest.lines().map(str::trim);
    let table = lines.skip_while(|line| !line.starts_with("[package]")).skip(1);
    table.take_while(|line| !line.starts_with('[')).find_map(|line| {
        let (key, value) = line.split_once('=')?;
        value.split(['"', '\'']).nth(1).filter(|_| key.trim() == "path")
    })
}
