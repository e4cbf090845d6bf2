//! An ELF file in; out, its sections, and its functions as text in which no address appears.
//!
//! An address becomes the symbol that holds it, the string that it points at, or a label within the
//! function, so code that has only moved reads the same. Only x86 is disassembled.

use std::collections::{BTreeMap, BTreeSet};

use iced_x86::{Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, MemorySize, OpKind};
use object::{
    Architecture, File, Object, ObjectKind, ObjectSection, ObjectSegment, ObjectSymbol, ObjectSymbolTable,
    Relocation, RelocationTarget, SectionKind, SymbolKind,
};

const MAGIC: &[u8] = b"\x7fELF";

/// How a script, a PE file and a Mach-O file start.
const OTHER_EXECUTABLES: [&[u8]; 4] = [b"#!", b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];

/// No program is linked lower, so a smaller constant is a plain number.
const LOWEST_ADDRESS: u64 = 0x10000;
const LONGEST_STRING: usize = 60;

/// How the names start of the sections through which a library is called.
const STUBS: &str = ".plt";

pub(super) struct Elf<'a> {
    file: File<'a>,
    /// The sections or, in a file that lists none, the segments.
    pub regions: Vec<Region<'a>>,
    /// Each name and size, by address.
    symbols: BTreeMap<u64, (&'a str, u64)>,
    /// The name whose address the loader puts at each place.
    slots: BTreeMap<u64, &'a str>,
}

pub(super) struct Region<'a> {
    pub name: String,
    pub bytes: &'a [u8],
    address: u64,
    size: u64,
    is_code: bool,
}

impl<'a> Elf<'a> {
    pub(super) fn read(bytes: &'a [u8]) -> Option<Elf<'a>> {
        let file = File::parse(bytes).ok().filter(|_| bytes.starts_with(MAGIC))?;
        let mut regions = Vec::from_iter(file.sections().map(|section| Region {
            name: section.name().unwrap_or_default().to_owned(),
            bytes: section.data().unwrap_or_default(),
            address: section.address(),
            size: section.size(),
            is_code: section.kind() == SectionKind::Text,
        }));
        if regions.is_empty() {
            regions.extend((0..).zip(file.segments()).map(|(number, segment)| Region {
                name: format!("segment {number}"),
                bytes: segment.data().unwrap_or_default(),
                address: segment.address(),
                size: segment.size(),
                is_code: segment.permissions().executable(),
            }));
        }
        let defined = file.dynamic_symbols().chain(file.symbols());
        let defined = defined.filter(|it| {
            it.section_index().is_some() && !matches!(it.kind(), SymbolKind::Section | SymbolKind::Tls)
        });
        let named = defined.filter_map(|it| Some((it.address(), (it.name().ok()?, it.size()))));
        let mut named =
            Vec::from_iter(named.filter(|(_, (name, _))| !name.is_empty() && !name.starts_with(['.', '$'])));
        // Of the names for one address the last is kept, and a mere marker has no size.
        named.sort_by_key(|&(_, (name, size))| (size, name));
        let symbols = named.into_iter().collect();
        let slot = |(address, relocation): (u64, Relocation)| match relocation.target() {
            RelocationTarget::Symbol(index) => {
                Some((address, file.dynamic_symbol_table()?.symbol_by_index(index).ok()?.name().ok()?))
            }
            _ => None,
        };
        let slots = file.dynamic_relocations().into_iter().flatten().filter_map(slot).collect();
        Some(Elf { file, regions, symbols, slots })
    }

    /// The text of each function. Code before the first symbol is called after its section.
    pub(super) fn functions(&self) -> BTreeMap<String, String> {
        let mut functions = BTreeMap::new();
        for region in self.regions.iter().filter(|region| region.is_code && !region.name.starts_with(STUBS)) {
            let end = region.address.saturating_add(region.bytes.len() as u64);
            let mut starts = BTreeMap::from([(region.address, (region.name.as_str(), 0))]);
            starts.extend(self.symbols.range(region.address..end));
            let ends = starts.keys().skip(1).chain([&end]);
            for ((&start, &(name, size)), &next) in starts.iter().zip(ends) {
                let end = if size == 0 { next } else { next.min(start.saturating_add(size)) };
                let code = &region.bytes[(start - region.address) as usize..(end - region.address) as usize];
                let mut names = (1..).map(|n| if n == 1 { name.to_owned() } else { format!("{name} ({n})") });
                let name = names.find(|name| !functions.contains_key(name)).unwrap_or_default();
                functions.insert(name, self.text_of(code, start));
            }
        }
        functions
    }

    fn text_of(&self, code: &[u8], start: u64) -> String {
        let bits = match self.file.architecture() {
            Architecture::X86_64 => 64,
            Architecture::I386 => 32,
            _ => return code.chunks(4).map(|word| data_encoding::HEXLOWER.encode(word) + "\n").collect(),
        };
        let instructions = Vec::from_iter(Decoder::with_ip(bits, code, start, DecoderOptions::NONE));
        let inside =
            |target: &u64| target.checked_sub(start).is_some_and(|offset| offset < code.len() as u64);
        let targets =
            BTreeSet::from_iter(instructions.iter().map(Instruction::near_branch_target).filter(inside));
        let (mut formatter, mut text) = (IntelFormatter::new(), String::new());
        let options = formatter.options_mut();
        options.set_hex_prefix("0x");
        options.set_hex_suffix("");
        options.set_branch_leading_zeros(false);
        options.set_show_branch_size(false);
        options.set_space_after_operand_separator(true);
        for instruction in &instructions {
            let mut line = String::new();
            formatter.format(instruction, &mut line);
            for address in self.addresses_in(instruction) {
                let name = if inside(&address) {
                    Some(label(&targets, instruction.ip(), address))
                } else {
                    self.describe(address, width(instruction))
                };
                line = name.map_or(line.clone(), |name| line.replace(&format!("0x{address:X}"), &name));
            }
            let label = if targets.contains(&instruction.ip()) { "label:\n" } else { "" };
            text += &format!("{label}  {line}\n");
        }
        text
    }

    fn addresses_in(&self, instruction: &Instruction) -> Vec<u64> {
        let is_fixed = |value: &u64| self.file.kind() == ObjectKind::Executable && *value >= LOWEST_ADDRESS;
        let address = |operand| match instruction.op_kind(operand) {
            OpKind::NearBranch32 | OpKind::NearBranch64 => Some(instruction.near_branch_target()),
            OpKind::Memory if instruction.is_ip_rel_memory_operand() => {
                Some(instruction.ip_rel_memory_address())
            }
            OpKind::Memory => Some(instruction.memory_displacement64()).filter(is_fixed),
            _ => instruction.try_immediate(operand).ok().filter(is_fixed),
        };
        (0..instruction.op_count()).filter_map(address).collect()
    }

    /// What is at `address`, if it is in the file at all. `width` bytes are read there, or 0 if that is not known.
    fn describe(&self, address: u64, width: usize) -> Option<String> {
        let holds = |region: &&Region| address.checked_sub(region.address).is_some_and(|at| at < region.size);
        let region = self.regions.iter().filter(|region| region.address != 0).find(holds)?;
        let rest = region.bytes.get((address - region.address) as usize..).unwrap_or_default();
        // A call to a library goes through a stub, which jumps by way of a slot.
        let stub = Decoder::with_ip(64, rest, address, DecoderOptions::NONE).into_iter().take(2);
        let mut jumps = stub.filter(|it| region.name.starts_with(STUBS) && it.is_ip_rel_memory_operand());
        if let Some(name) = self.slots.get(&jumps.next().map_or(address, |jump| jump.ip_rel_memory_address()))
        {
            return Some(format!("<{name}>"));
        }
        let string = rest.split(|byte| *byte == 0).next().unwrap_or_default();
        let is_text =
            !region.is_code && !string.is_empty() && string.iter().all(|byte| (9..127).contains(byte));
        Some(match self.symbols.range(region.address..=address).next_back() {
            Some((&start, (name, _))) if start == address => format!("<{name}>"),
            Some((&start, (name, size))) if address - start < *size => {
                format!("<{name}+{}>", address - start)
            }
            _ if (1..=rest.len()).contains(&width) && region.name.starts_with(".rodata") => {
                format!("\"{}\"", rest[..width].escape_ascii())
            }
            _ if is_text => format!("\"{}\"", string[..string.len().min(LONGEST_STRING)].escape_ascii()),
            _ => format!("<{}>", region.name),
        })
    }
}

/// How many bytes of memory it reads or writes, up to 16.
fn width(instruction: &Instruction) -> usize {
    match instruction.memory_size() {
        MemorySize::Unknown => 0,
        MemorySize::UInt8 | MemorySize::Int8 => 1,
        MemorySize::UInt16 | MemorySize::Int16 => 2,
        MemorySize::UInt32 | MemorySize::Int32 | MemorySize::Float32 => 4,
        MemorySize::UInt64 | MemorySize::Int64 | MemorySize::Float64 => 8,
        _ => 16,
    }
}

/// The label at `target`, counted from `here`: `label+1` is the next one.
fn label(labels: &BTreeSet<u64>, here: u64, target: u64) -> String {
    match target > here {
        true => format!("label+{}", labels.range(here + 1..=target).count()),
        false => format!("label-{}", labels.range(target..=here).count()),
    }
}

pub(crate) fn why_not_executable(bytes: &[u8]) -> Option<String> {
    if !bytes.starts_with(MAGIC) {
        let is_other = OTHER_EXECUTABLES.iter().any(|magic| bytes.starts_with(magic));
        return (!is_other)
            .then(|| format!("it starts with \"{}\"", bytes[..bytes.len().min(24)].escape_ascii()));
    }
    match File::parse(bytes) {
        Ok(file) if matches!(file.kind(), ObjectKind::Executable | ObjectKind::Dynamic) => None,
        Ok(_) => Some("it is an object file, which is yet to be linked".to_owned()),
        Err(error) => Some(error.to_string()),
    }
}

/// The entry point and every section but the named ones; `None` unless it is ELF and lists its code.
pub(crate) fn without_sections(bytes: &[u8], ignored: &[String]) -> Option<Vec<u8>> {
    let elf = Elf::read(bytes).filter(|elf| elf.file.sections().any(|it| it.kind() == SectionKind::Text))?;
    let mut kept = elf.file.entry().to_le_bytes().to_vec();
    for Region { name, bytes, address, size, .. } in
        elf.regions.iter().filter(|it| !ignored.contains(&it.name))
    {
        kept.extend(format!("\n{name} {address} {size}\n").as_bytes().iter().chain(*bytes));
    }
    Some(kept)
}
