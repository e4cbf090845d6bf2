//! A checked manifest and its folder in; out, its stage0 as a compiler.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use toml::Spanned;

use super::tables::Manifest;
use crate::build::built_in;
use crate::build::compiler::{Code, Compiler};
use crate::exec::artifact::{Artifact, Kind};
use crate::support::bundle::Bundle;
use crate::support::digest::Digest;
use crate::support::{files, text};

/// The folder beside a seed, blessed or not, that holds its further files.
pub(crate) const ARTIFACTS_FOLDER: &str = "artifacts";

pub(super) fn stage0(manifest: &Manifest, root: &Path) -> Result<Compiler> {
    let table = &manifest.widened.stage0;
    let code = if let Some(name) = &table.builtin {
        let found = built_in::stage0(name.get_ref());
        Code::Native(found.map_err(|error| manifest.error_at(name.span(), error))?)
    } else if let Some(file) = &table.wasm {
        Code::Wasm(seed(manifest, root, file)?)
    } else {
        Code::Command {
            for_compiler: table.command.clone().unwrap_or_default(),
            for_program: table.program_command.clone(),
        }
    };
    Ok(Compiler { name: "stage0".to_owned(), code })
}

fn seed(manifest: &Manifest, root: &Path, file: &Spanned<PathBuf>) -> Result<Artifact> {
    let (table, path) = (&manifest.widened.stage0, root.join(file.get_ref()));
    let at_file = |error| manifest.error_at(file.span(), format!("{error:#}"));
    let bytes = text::read_bytes(&path).map_err(at_file)?;
    let is_text = files::has_extension(&path, "wat");
    let seed = match manifest.widened.compiler.emits.kind() {
        _ if is_text => {
            Artifact::new(text::read(&path).and_then(|text| Ok(wat::parse_str(text)?)).map_err(at_file)?)
        }
        _ if bytes.starts_with(b"\0asm") => Artifact::of_kind(Kind::Wasm, &bytes[..]),
        kind => Artifact::of_kind(kind, &bytes[..]),
    };
    if let Some(wanted) = &table.sha256 {
        // A checkout may have changed a text's line ends.
        let same = [Digest::of(&bytes), seed.digest()]
            .into_iter()
            .chain(is_text.then(|| Digest::of(text::normalise(&bytes))));
        if !same.into_iter().any(|digest| digest.to_string().eq_ignore_ascii_case(wanted.get_ref())) {
            let message =
                format!("{} does not have this sha256, but {}", file.get_ref().display(), Digest::of(&bytes));
            return Err(manifest.error_at(wanted.span(), message));
        }
    }
    let folder = match &table.artifacts {
        Some(folder) if !root.join(folder.get_ref()).is_dir() => {
            bail!(
                manifest
                    .error_at(folder.span(), format!("there is no folder {}", folder.get_ref().display()))
            )
        }
        Some(folder) => root.join(folder.get_ref()),
        None => path.with_file_name(ARTIFACTS_FOLDER),
    };
    let globs =
        Vec::from_iter(manifest.compiler.get_ref().artifacts.iter().map(|glob| glob.get_ref().clone()));
    if !globs.is_empty() && is_taken_by_bless(manifest, root, &path, &folder) == Some(true) {
        let message = "`bless` would replace this seed's artifacts: give [lock] another folder";
        bail!(manifest.error_at(file.span(), message));
    }
    Ok(seed.with_companions(Bundle::select(&folder, &globs)?))
}

/// Whether the blessed compiler's further files go in `folder`, though `seed` is another compiler.
fn is_taken_by_bless(manifest: &Manifest, root: &Path, seed: &Path, folder: &Path) -> Option<bool> {
    let home = dunce::canonicalize(root.join(&manifest.lock.as_ref()?.folder)).ok()?;
    let is_at_home =
        |path: &Path| path.parent().and_then(|it| dunce::canonicalize(it).ok()).is_some_and(|it| it == home);
    let is_blessed = is_at_home(seed) && seed.file_stem()? == "compiler";
    Some(!is_blessed && is_at_home(folder) && folder.ends_with(ARTIFACTS_FOLDER))
}
