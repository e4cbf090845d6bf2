//! A module in; out, which instructions each of its blocks holds, by their names in the text format.

use std::collections::BTreeSet;
use std::fmt;

use wasmparser::{Operator, Result};

use super::blocks::{self, Block, Layout};

/// What comes before a dot in a name.
const FAMILIES: [&str; 24] = [
    "i32", "i64", "f32", "f64", "v128", "i8x16", "i16x8", "i32x4", "i64x2", "f32x4", "f64x2", "local",
    "global", "memory", "table", "data", "elem", "ref", "struct", "array", "any", "extern", "i31", "atomic",
];

/// An instruction, short of its immediates. It displays as `i32.load16_s`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mnemonic(&'static str);

impl Mnemonic {
    fn of(operator: &Operator) -> Mnemonic {
        macro_rules! name_of_its_visitor {
            ($(@$proposal:ident $variant:ident $({ $($field:tt)* })? => $visitor:ident ($($arity:tt)*))*) => {
                match operator {
                    $(Operator::$variant { .. } => stringify!($visitor),)*
                    _ => "unknown",
                }
            };
        }
        Mnemonic(wasmparser::for_each_operator!(name_of_its_visitor))
    }

    /// The same instruction for the other signedness: `i32.div_u` for `i32.div_s`.
    pub(crate) fn of_other_sign(self) -> Option<Mnemonic> {
        macro_rules! names_of_all_visitors {
            ($(@$proposal:ident $variant:ident $({ $($field:tt)* })? => $visitor:ident ($($arity:tt)*))*) => {
                &[$(stringify!($visitor),)*]
            };
        }
        const ALL: &[&str] = wasmparser::for_each_operator!(names_of_all_visitors);
        let other = match self.0.rsplit_once('_')? {
            (stem, "s") => format!("{stem}_u"),
            (stem, "u") => format!("{stem}_s"),
            _ => return None,
        };
        ALL.iter().copied().find(|name| *name == other).map(Mnemonic)
    }
}

impl fmt::Display for Mnemonic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let name = self.0.trim_start_matches("visit_");
        match name.split_once('_') {
            Some((family, rest)) if FAMILIES.contains(&family) => write!(out, "{family}.{rest}"),
            _ => out.write_str(name),
        }
    }
}

/// Each block of a valid module, with the instructions in it that do work.
pub fn by_block(module: &[u8]) -> Result<Vec<(Block, BTreeSet<Mnemonic>)>> {
    let blocks = blocks::blocks(module)?;
    let mut held = vec![BTreeSet::new(); blocks.len()];
    for (_, body) in Layout::of(module)?.bodies {
        for (operator, range) in blocks::instructions(&body)? {
            if let Some(block) =
                blocks::holding(&blocks, range.start).filter(|_| blocks::does_work(&operator))
            {
                held[block].insert(Mnemonic::of(&operator));
            }
        }
    }
    Ok(blocks.into_iter().zip(held).collect())
}
