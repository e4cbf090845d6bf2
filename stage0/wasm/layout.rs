//! How values and memory are laid out, and the data that is there before the program starts.
//!
//! | Value | Its 64 bits |
//! |---|---|
//! | int, bool, unit | The number; 0 or 1; 0 |
//! | tuple, record | Low half: the address of one word a field |
//! | str, bytes | Low half: the address of a 32-bit length and then the bytes |
//! | array | Low half: the address of a word with the length, and then one word a slot |
//! | variant | High half: the constructor's position. Low half: 0, the payload itself when that is declared to be a tuple, record or str, or else the address of a word that holds it |
//! | closure | From the top: 24 bits of table slot, 8 of arity, and the address of what it captured |
//!
//! Where only the low half is given, the high half may be anything.
//! Memory holds the runtime's scratch space, then the static data, then the heap.

use std::collections::HashMap;
use std::rc::Rc;

use super::code::{Code, at};
use crate::stage0::syntax::terms::Constant;
use crate::stage0::types::store::{STR, Shape, TUPLE, TypeForm, TypeStore};
use crate::stage0::types::typed::{Binder, Constructor};

pub const WORD: usize = 8;
pub const STR_HEADER: usize = 4;
const TAG_SHIFT: i64 = 32;
pub const ARITY_SHIFT: i64 = 32;
pub const SLOT_SHIFT: i64 = 40;

pub const SCRATCH_ADDRESS: i64 = 16;
const SCRATCH_BYTES: i64 = 64 << 10;
pub const DATA_ADDRESS: i64 = SCRATCH_ADDRESS + SCRATCH_BYTES;
pub const PAGE_SHIFT: i64 = 16;
/// Memory ends at least this far past the heap, because a read may run past a string's end.
pub const SLACK: i64 = 16;

/// About one string in so many, chosen by its text, starts at a round address. The gap takes up what an edit
/// adds before it, so most functions keep their addresses, and an engine can keep their native code.
const STRINGS_IN_A_GROUP: usize = 32;
const GROUP_ALIGNMENT: usize = 1024;

/// The indices of the globals with the heap's first free address, and the most that it may be.
pub const HEAP: u32 = 0;
pub const HEAP_LIMIT: u32 = 1;

pub fn tag_bits(position: usize) -> i64 {
    (position as i64) << TAG_SHIFT
}

pub fn closure_bits(slot: usize, arity: usize) -> i64 {
    (slot as i64) << SLOT_SHIFT | (arity as i64) << ARITY_SHIFT
}

/// Whether the payload is itself an address, and so needs no word of its own.
pub fn payload_is_inline(types: &TypeStore, constructor: Constructor) -> bool {
    constructor.payload(types).is_some_and(|payload| match types.shape(payload) {
        Shape::Applied(id, _) => {
            id == TUPLE || id == STR || matches!(types.declarations[id].form, TypeForm::Record(_))
        }
        Shape::Variable { .. } => false,
    })
}

/// Each of these replaces the value on the stack.
impl Code {
    /// With the low half, as an i32.
    pub fn address(&mut self) -> &mut Code {
        self.op().i32_wrap_i64();
        self
    }

    /// With the low half, as an i64.
    pub fn low_half(&mut self) -> &mut Code {
        self.op().i32_wrap_i64().i64_extend_i32_u();
        self
    }

    pub fn field(&mut self, position: usize) -> &mut Code {
        self.address().op().i64_load(at(WORD * position));
        self
    }

    /// With the constructor's position, as an i32.
    pub fn tag(&mut self) -> &mut Code {
        self.op().i64_const(TAG_SHIFT).i64_shr_u().i32_wrap_i64();
        self
    }

    /// With the same value, and `bits` in its empty high half.
    pub fn mark(&mut self, bits: i64) {
        if bits != 0 {
            self.op().i64_const(bits).i64_or();
        }
    }

    /// Takes an i32 address and a value.
    pub fn set_field(&mut self, position: usize) {
        self.op().i64_store(at(WORD * position));
    }
}

#[derive(Default)]
pub struct StaticData {
    bytes: Vec<u8>,
    strings: HashMap<Rc<[u8]>, i64>,
    globals: HashMap<Binder, i64>,
    one_byte_strings: Option<i64>,
}

impl StaticData {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    /// The next free address, which is a multiple of the word size.
    pub fn end(&self) -> i64 {
        DATA_ADDRESS + self.bytes.len() as i64
    }

    /// Stores words, and gives their address.
    pub fn words(&mut self, words: &[i64]) -> i64 {
        let address = self.end();
        self.bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        address
    }

    pub fn constant(&mut self, constant: &Constant) -> i64 {
        match constant {
            Constant::Int(value) => *value,
            Constant::Bool(truth) => i64::from(*truth),
            Constant::Str(text) => self.string(text),
            Constant::Unit => 0,
        }
    }

    pub fn string(&mut self, text: &[u8]) -> i64 {
        if let Some(address) = self.strings.get(text) {
            return *address;
        }
        if text.iter().map(|byte| usize::from(*byte)).sum::<usize>() % STRINGS_IN_A_GROUP == 1 {
            self.bytes.resize(self.bytes.len().next_multiple_of(GROUP_ALIGNMENT), 0);
        }
        let address = self.end();
        self.bytes.extend((text.len() as u32).to_le_bytes());
        self.bytes.extend_from_slice(text);
        self.bytes.resize(self.bytes.len().next_multiple_of(WORD), 0);
        self.strings.insert(text.into(), address);
        address
    }

    /// The address of 256 strings, a word each.
    pub fn one_byte_strings(&mut self) -> i64 {
        let address = match self.one_byte_strings {
            Some(address) => address,
            None => self.words(&(0..256).map(|byte| 1 | byte << (8 * STR_HEADER)).collect::<Vec<_>>()),
        };
        *self.one_byte_strings.insert(address)
    }

    /// The address of the word that holds a top-level variable.
    pub fn global(&mut self, binder: Binder) -> i32 {
        if !self.globals.contains_key(&binder) {
            let address = self.words(&[0]);
            self.globals.insert(binder, address);
        }
        self.globals[&binder] as i32
    }
}
