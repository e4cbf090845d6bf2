//! A module in; out, what it imports and exports, and the module changed so that another can be linked to it.

use anyhow::{Result, ensure};
use wasm_encoder::{Encode, ExportKind, Module, RawSection, SectionId};
use wasmparser::{
    Export, ExportSectionReader, ExternalKind, GlobalSectionReader, Import, ImportSectionReader,
    MemorySectionReader, Operator, TableInit, TableSectionReader, TagSectionReader, TypeRef,
};

use super::sections::{self, Section};

/// What a module exports its start function as, when the host is to choose the moment for it.
pub(crate) const DEFERRED_START: &str = "fixpoint.start";

/// The module from which one that has been [split](Interface::split) imports what it used to define.
pub(crate) const STATE: &str = "fixpoint.state";

pub(crate) struct Interface<'a> {
    sections: Vec<Section<'a>>,
    pub imports: Vec<Import<'a>>,
    pub exports: Vec<Export<'a>>,
}

/// The content of a section that is a list.
#[derive(Default)]
struct List {
    count: u32,
    entries: Vec<u8>,
}

impl<'a> Interface<'a> {
    pub(crate) fn of(module: &'a [u8]) -> Result<Interface<'a>> {
        let mut found =
            Interface { sections: sections::split(module), imports: Vec::new(), exports: Vec::new() };
        if let Some(reader) = found.section(SectionId::Import).map(Section::reader) {
            found.imports = ImportSectionReader::new(reader)?.into_imports().collect::<Result<_, _>>()?;
        }
        if let Some(reader) = found.section(SectionId::Export).map(Section::reader) {
            found.exports = ExportSectionReader::new(reader)?.into_iter().collect::<Result<_, _>>()?;
        }
        Ok(found)
    }

    pub(crate) fn export(&self, name: &str) -> Option<&Export<'a>> {
        self.exports.iter().find(|export| export.name == name)
    }

    /// The module with its start function exported and not run, and its first memory exported as `memory`.
    /// There is none if it is so already.
    pub(crate) fn opened(&self) -> Result<Option<Vec<u8>>> {
        let mut exports = self.list(SectionId::Export)?;
        let imports_memory = self.imports.iter().any(|import| matches!(import.ty, TypeRef::Memory(_)));
        if self.export("memory").is_none() && (imports_memory || self.list(SectionId::Memory)?.count > 0) {
            exports.add_export("memory", ExportKind::Memory, 0);
        }
        if let Some(start) = self.section(SectionId::Start) {
            exports.add_export(DEFERRED_START, ExportKind::Func, start.reader().read_var_u32()?);
        }
        let is_changed = exports.count as usize > self.exports.len();
        Ok(is_changed.then(|| self.rebuilt(SectionId::Export, &exports, &[SectionId::Start])))
    }

    /// Two modules: one that defines all this one's items of `kinds` and imports nothing, and this one
    /// with those imported from [`STATE`]. Imports are numbered first, so no index changes.
    pub(crate) fn split(&self, kinds: &[ExternalKind]) -> Result<[Vec<u8>; 2]> {
        let (mut imports, mut exports) = (self.list(SectionId::Import)?, List::default());
        let (mut state, mut moved) = (Module::new(), Vec::new());
        if let Some(types) = self.section(SectionId::Type) {
            state.section(&RawSection { id: types.id, data: types.contents });
        }
        let all = [
            (SectionId::Table, ExternalKind::Table, ExportKind::Table),
            (SectionId::Memory, ExternalKind::Memory, ExportKind::Memory),
            (SectionId::Tag, ExternalKind::Tag, ExportKind::Tag),
            (SectionId::Global, ExternalKind::Global, ExportKind::Global),
        ];
        for (id, kind, encoded) in all {
            let Some(section) = self.section(id).filter(|_| kinds.contains(&kind)) else { continue };
            state.section(&RawSection { id: section.id, data: section.contents });
            moved.push(id);
            let imported = self.imports.iter().filter(|import| kind_of(import) == kind).count() as u32;
            for (index, description) in (0..).zip(descriptions(section, kind)?) {
                let name = state_name(kind, imported + index);
                exports.add_export(&name, encoded, index);
                [STATE, &name].iter().for_each(|part| part.encode(&mut imports.entries));
                encoded.encode(&mut imports.entries);
                imports.entries.extend(description);
                imports.count += 1;
            }
        }
        state.section(&RawSection { id: SectionId::Export.into(), data: &exports.content() });
        Ok([state.finish(), self.rebuilt(SectionId::Import, &imports, &moved)])
    }

    fn section(&self, id: SectionId) -> Option<&Section<'a>> {
        self.sections.iter().find(|section| section.is(id))
    }

    fn list(&self, id: SectionId) -> Result<List> {
        let Some(mut reader) = self.section(id).map(Section::reader) else {
            return Ok(List::default());
        };
        Ok(List {
            count: reader.read_var_u32()?,
            entries: reader.read_bytes(reader.bytes_remaining())?.to_vec(),
        })
    }

    /// The module with `list` as its section `id`, and without the sections `dropped`.
    fn rebuilt(&self, id: SectionId, list: &List, dropped: &[SectionId]) -> Vec<u8> {
        let (mut module, mut pending) = (Module::new(), Some(list.content()));
        // The tag section has the highest number, and stands before the globals.
        let rank = |section: &Section| {
            if section.is(SectionId::Tag) { SectionId::Global.into() } else { section.id }
        };
        for section in &self.sections {
            if let Some(data) = pending.take_if(|_| rank(section) >= u8::from(id)) {
                module.section(&RawSection { id: id.into(), data: &data });
            }
            let mut data = Vec::new();
            section.custom_name.iter().for_each(|name| name.encode(&mut data));
            data.extend(section.contents);
            if !section.is(id) && !dropped.iter().any(|id| section.is(*id)) {
                module.section(&RawSection { id: section.id, data: &data });
            }
        }
        if let Some(data) = pending {
            module.section(&RawSection { id: id.into(), data: &data });
        }
        module.finish()
    }
}

impl List {
    fn add_export(&mut self, name: &str, kind: ExportKind, index: u32) {
        name.encode(&mut self.entries);
        kind.encode(&mut self.entries);
        index.encode(&mut self.entries);
        self.count += 1;
    }

    fn content(&self) -> Vec<u8> {
        let mut content = Vec::new();
        self.count.encode(&mut content);
        content.extend(&self.entries);
        content
    }
}

pub(crate) fn kind_of(import: &Import) -> ExternalKind {
    match import.ty {
        TypeRef::Func(_) | TypeRef::FuncExact(_) => ExternalKind::Func,
        TypeRef::Table(_) => ExternalKind::Table,
        TypeRef::Memory(_) => ExternalKind::Memory,
        TypeRef::Global(_) => ExternalKind::Global,
        TypeRef::Tag(_) => ExternalKind::Tag,
    }
}

/// The name in [`STATE`] of the item that had `index` before the split.
pub(crate) fn state_name(kind: ExternalKind, index: u32) -> String {
    format!("{kind:?} {index}")
}

/// The type of each item that `section` defines, encoded as it is in an import.
fn descriptions<'a>(section: &Section<'a>, kind: ExternalKind) -> Result<Vec<&'a [u8]>> {
    let (reader, mut starts, mut ends) = (section.reader(), Vec::new(), Vec::new());
    match kind {
        ExternalKind::Memory => {
            starts.extend(MemorySectionReader::new(reader)?.into_iter_with_offsets().flatten().map(|it| it.0))
        }
        ExternalKind::Tag => {
            starts.extend(TagSectionReader::new(reader)?.into_iter_with_offsets().flatten().map(|it| it.0))
        }
        ExternalKind::Table => {
            for (start, table) in TableSectionReader::new(reader)?.into_iter_with_offsets().flatten() {
                ensure!(matches!(table.init, TableInit::RefNull), "its tables must start out null");
                starts.push(start);
            }
        }
        _ => {
            for (start, global) in GlobalSectionReader::new(reader)?.into_iter_with_offsets().flatten() {
                let refers = |step| matches!(step, Operator::GlobalGet { .. } | Operator::RefFunc { .. });
                ensure!(
                    !global.init_expr.get_operators_reader().into_iter().flatten().any(refers),
                    "its globals must start as constants: give them other values in a start function"
                );
                starts.push(start);
                ends.push(global.init_expr.get_binary_reader().original_position());
            }
        }
    }
    if ends.is_empty() {
        ends.extend(starts.iter().skip(1).chain([&section.range.end]));
    }
    let base = section.range.end - section.contents.len();
    Ok(starts.iter().zip(ends).map(|(start, end)| &section.contents[start - base..end - base]).collect())
}
