//! The module: functions, imports and static data in, the bytes of a WASI command out.

use std::collections::HashMap;

use wasm_encoder::{
    CodeSection, ConstExpr, DataSection, ElementSection, Elements, EntityType, ExportKind, ExportSection,
    FunctionSection, GlobalSection, GlobalType, ImportSection, MemorySection, MemoryType, NameMap,
    NameSection, RefType, TableSection, TableType, TagKind, TagSection, TagType, TypeSection, ValType,
};

use super::code::Code;
use super::layout::{DATA_ADDRESS, PAGE_SHIFT, SLACK, StaticData};
use crate::stage0::types::typed::MOST_PARAMETERS;

/// The slots before this one are for the `<curry N>` helpers, from 1 on.
const FIRST_CLOSURE_SLOT: usize = MOST_PARAMETERS;
/// The heap that a program starts with.
const FIRST_HEAP_PAGES: i64 = 16;

pub struct Function {
    pub name: String,
    pub code: Code,
}

type Signature = (Vec<ValType>, Option<ValType>);

#[derive(Default)]
pub struct Module {
    signatures: Vec<Signature>,
    /// WASI functions, by name and signature.
    imports: Vec<(String, u32)>,
    /// With their signatures. Until the module is linked, a function's number leaves out imports.
    functions: Vec<Option<(Function, u32)>>,
    code_bytes: usize,
    closure_functions: Vec<u32>,
    slots: HashMap<u32, usize>,
    pub curry_functions: Vec<u32>,
    /// Whether a failure can be caught. Without that, the module needs no exception handling.
    pub has_tag: bool,
}

/// The position of `item` in a short list, which gains it if need be.
fn position_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> u32 {
    let position = list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    });
    position as u32
}

impl Module {
    pub fn word_signature(&mut self, parameters: usize, has_result: bool) -> u32 {
        let signature = (vec![ValType::I64; parameters], has_result.then_some(ValType::I64));
        position_in(&mut self.signatures, signature)
    }

    pub fn import(&mut self, name: &str, parameters: Vec<ValType>, result: Option<ValType>) -> u32 {
        let signature = position_in(&mut self.signatures, (parameters, result));
        position_in(&mut self.imports, (name.to_owned(), signature))
    }

    pub fn reserve_function(&mut self) -> u32 {
        self.functions.push(None);
        self.functions.len() as u32 - 1
    }

    pub fn define(&mut self, number: u32, function: Function) {
        let signature = self.word_signature(function.code.parameters, function.code.has_result);
        self.code_bytes += function.code.len() + function.name.len();
        self.functions[number as usize] = Some((function, signature));
    }

    pub fn function_count(&self) -> usize {
        self.imports.len() + self.functions.len()
    }

    pub fn code_bytes(&self) -> usize {
        self.code_bytes
    }

    pub fn table_slot(&mut self, function: u32) -> usize {
        *self.slots.entry(function).or_insert_with(|| {
            self.closure_functions.push(function);
            FIRST_CLOSURE_SLOT + self.closure_functions.len() - 1
        })
    }

    pub fn link(mut self, data: &StaticData, start: u32, flush: u32) -> Vec<u8> {
        let tag = TagType { kind: TagKind::Exception, func_type_idx: self.word_signature(0, false) };
        let (declared, bodies, names) = self.function_sections();
        let (memory, globals) = memory_sections(data);
        let (table, elements) = self.table_sections();
        let mut module = wasm_encoder::Module::new();
        module.section(&self.type_section()).section(&self.import_section());
        module.section(&declared).section(&table).section(&memory);
        if self.has_tag {
            module.section(TagSection::new().tag(tag));
        }
        let mut exports = ExportSection::new();
        exports.export("memory", ExportKind::Memory, 0);
        exports.export("_start", ExportKind::Func, self.index(start));
        exports.export("_flush", ExportKind::Func, self.index(flush));
        module.section(&globals).section(&exports).section(&elements).section(&bodies);
        let data_address = ConstExpr::i32_const(DATA_ADDRESS as i32);
        module.section(DataSection::new().active(0, &data_address, data.bytes().iter().copied()));
        module.section(&names);
        module.finish()
    }

    fn index(&self, function: u32) -> u32 {
        self.imports.len() as u32 + function
    }

    fn type_section(&self) -> TypeSection {
        let mut section = TypeSection::new();
        for (parameters, result) in &self.signatures {
            section.ty().function(parameters.iter().copied(), *result);
        }
        section
    }

    fn import_section(&self) -> ImportSection {
        let mut section = ImportSection::new();
        for (name, signature) in &self.imports {
            section.import("wasi_snapshot_preview1", name, EntityType::Function(*signature));
        }
        section
    }

    fn function_sections(&self) -> (FunctionSection, CodeSection, NameSection) {
        let (mut declared, mut bodies, mut names) =
            (FunctionSection::new(), CodeSection::new(), NameMap::new());
        for (defined, number) in self.functions.iter().zip(0..) {
            let (function, signature) = defined.as_ref().expect("every function that was asked for has code");
            declared.function(*signature);
            bodies.function(&function.code.encode(self.index(0)));
            names.append(self.index(number), &function.name);
        }
        let mut name_section = NameSection::new();
        name_section.functions(&names);
        (declared, bodies, name_section)
    }

    fn table_sections(&self) -> (TableSection, ElementSection) {
        let size = (FIRST_CLOSURE_SLOT + self.closure_functions.len()) as u64;
        let (mut table, mut elements) = (TableSection::new(), ElementSection::new());
        table.table(TableType {
            element_type: RefType::FUNCREF,
            table64: false,
            minimum: size,
            maximum: Some(size),
            shared: false,
        });
        for (first_slot, functions) in
            [(1, &self.curry_functions), (FIRST_CLOSURE_SLOT, &self.closure_functions)]
        {
            let indices = functions.iter().map(|function| self.index(*function)).collect();
            elements.active(None, &ConstExpr::i32_const(first_slot as i32), Elements::Functions(indices));
        }
        (table, elements)
    }
}

/// The memory, and the globals `HEAP` and `HEAP_LIMIT`.
fn memory_sections(data: &StaticData) -> (MemorySection, GlobalSection) {
    let pages = (data.end() >> PAGE_SHIFT) + FIRST_HEAP_PAGES;
    let (mut memory, mut globals) = (MemorySection::new(), GlobalSection::new());
    memory.memory(MemoryType {
        minimum: pages as u64,
        maximum: None,
        memory64: false,
        shared: false,
        page_size_log2: None,
    });
    for address in [data.end(), (pages << PAGE_SHIFT) - SLACK] {
        let variable = GlobalType { val_type: ValType::I64, mutable: true, shared: false };
        globals.global(variable, &ConstExpr::i64_const(address));
    }
    (memory, globals)
}
