//! Paths as text, separated by `/`: a file's path and what it imports go in, a path comes out.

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
    format!("{root}{}", parts.join("/"))
}

/// Where `target` is, seen from the folder that holds `file`.
pub fn beside(file: &str, target: &str) -> String {
    if target.starts_with('/') {
        tidy(target)
    } else {
        tidy(&format!("{file}/../{target}"))
    }
}

/// The `path` key of a mere.toml's `[package]` table.
pub fn package_path(manifest: &str) -> Option<&str> {
    let lines = manifest.lines().map(str::trim);
    let table = lines
        .skip_while(|line| !line.starts_with("[package]"))
        .skip(1);
    table
        .take_while(|line| !line.starts_with('['))
        .find_map(|line| {
            let (key, value) = line.split_once('=')?;
            value.split('"').nth(1).filter(|_| key.trim() == "path")
        })
}
