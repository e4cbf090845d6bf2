//! Reading a module from any compiler: its sections, names, lines, calls and blocks; and
//! instrumenting it. Nothing here runs one.

pub mod blocks;
pub mod calls;
pub mod changes;
pub mod counting;
pub mod extend;
pub mod hints;
pub(crate) mod interface;
pub mod item_kind;
pub mod lines;
pub mod memories;
pub mod mnemonics;
pub mod names;
pub mod proposals;
pub mod sections;
pub mod validity;
