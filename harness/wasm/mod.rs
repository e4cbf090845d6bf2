//! Reading a module from any compiler: its sections, names, lines and calls. Nothing here runs one.

pub mod calls;
pub mod item_kind;
pub mod lines;
pub mod names;
pub mod sections;
pub mod validity;
