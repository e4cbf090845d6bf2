//! Each NAME.mere of a folder in; its times under stage2, ocamlopt and the peers out.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::context::Bench;
use super::plan::Peer;
use super::report::{Cell, Comparison, OCAML, Row};
use super::stopwatch::{Entry, execute};
use crate::support::{files, text};

/// The name and path of each Mere file directly in `folder`, in order.
pub(super) fn sources_in(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let mut sources = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
        let path = std::path::absolute(entry?.path())?;
        if let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".mere")) {
            sources.push((name.to_owned(), path));
        }
    }
    sources.sort();
    Ok(sources)
}

fn not_built(failure: impl Display) -> Entry {
    Err(format!("was not built: the compiler {failure}"))
}

impl Bench<'_> {
    pub(super) fn programs(&self, notes: &mut Vec<String>) -> Result<Option<Comparison>> {
        let mut columns = vec![self.stage2.name.clone()];
        let version = execute(&[OCAML.to_owned(), "-version".to_owned()], self.scratch.path());
        let version = version.ok().filter(|outcome| outcome.ending.is_success());
        match &version {
            Some(outcome) => notes.push(format!("{OCAML} is version {}.", text::excerpt(&outcome.stdout, 1))),
            None => notes.push(format!("{OCAML} is not installed, so the OCaml twins were not run.")),
        }
        columns.extend(version.is_some().then(|| OCAML.to_owned()));
        columns.extend(self.plan.peers.iter().map(|peer| peer.name.clone()));
        let mut rows = Vec::new();
        for (name, source) in sources_in(&self.plan.folder)? {
            if self.starts(&name) {
                rows.push(Row { name, cells: self.program_cells(&source, version.is_some())? });
            }
        }
        Ok((!rows.is_empty()).then(|| Comparison::new("program", columns, rows)))
    }

    fn program_cells(&self, source: &Path, has_ocaml: bool) -> Result<Vec<Cell>> {
        let expected = text::normalise(&text::read_bytes(&source.with_extension("out"))?);
        let twin = source.with_extension("ml");
        let mut entries = vec![self.build_with_stage2(source)?];
        if has_ocaml && twin.exists() {
            entries.push(self.build_with_ocaml(&twin)?);
        }
        for (number, peer) in self.plan.peers.iter().enumerate() {
            entries.push(self.build_with_peer(peer, source, &self.scratch_file(&format!("peer{number}")))?);
        }
        let mut cells = self.race(&entries, Some(expected))?;
        if has_ocaml && !twin.exists() {
            cells.insert(1, Cell::Absent);
        }
        Ok(cells)
    }

    pub(super) fn build_with_stage2(&self, source: &Path) -> Result<Entry> {
        match self.compile(self.stage2, source, true)?.module() {
            Ok(module) => self.runner_of("program.wasm", module.bytes()).map(Ok),
            Err(failure) => Ok(not_built(failure)),
        }
    }

    /// Saves a module, and gives the command that runs it. Arguments may follow.
    pub(super) fn runner_of(&self, name: &str, module: &[u8]) -> Result<Vec<String>> {
        files::write(&self.scratch_file(name), module)?;
        Ok(self.fixpoint(&["run", name, "--"]))
    }

    fn build_with_ocaml(&self, twin: &Path) -> Result<Entry> {
        files::write(&self.scratch_file("twin.ml"), &text::read_bytes(twin)?)?;
        let outcome =
            execute(&[OCAML, "-O3", "twin.ml", "-o", "twin"].map(str::to_owned), self.scratch.path())?;
        if !outcome.ending.is_success() {
            return Ok(not_built(outcome.describe()));
        }
        Ok(Ok(vec![self.scratch_file("twin").to_string_lossy().into_owned()]))
    }

    /// A module, binary or text, runs on the same engine as ours; anything else is an executable.
    fn build_with_peer(&self, peer: &Peer, source: &Path, output: &Path) -> Result<Entry> {
        // It need not exist yet; an earlier program must not stand in for this one.
        let _ = fs::remove_file(output);
        let (input, path) = (source.to_string_lossy(), output.to_string_lossy());
        let fill = |word: &String| text::fill(word, &[("{input}", &input), ("{output}", &path)]);
        let outcome = execute(&peer.words.iter().map(fill).collect::<Vec<_>>(), Path::new("."))?;
        if !outcome.ending.is_success() {
            return Ok(not_built(outcome.describe()));
        }
        let Ok(built) = fs::read(output) else {
            return Ok(not_built("wrote nothing"));
        };
        if !wat::Detect::from_bytes(&built).is_wasm() {
            return Ok(Ok(vec![path.into_owned()]));
        }
        match wat::parse_bytes(&built) {
            Ok(module) => self.runner_of(&format!("{path}.wasm"), &module).map(Ok),
            Err(error) => Ok(not_built(format!("wrote invalid text: {error}"))),
        }
    }
}
