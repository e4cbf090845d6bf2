//! Types in, their text for a diagnostic out.

use super::store::{FUNCTION, Shape, TUPLE, Ty, TypeStore};

/// A longer type is cut short.
const LONGEST: usize = 200;

/// How tightly a piece of a type holds together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Tightness {
    Arrow,
    Product,
    Atom,
}

/// Names variables in the order met, and alike in every type that it prints.
pub struct TypePrinter<'a> {
    store: &'a TypeStore,
    variables: Vec<Ty>,
    text: String,
}

impl<'a> TypePrinter<'a> {
    pub fn new(store: &'a TypeStore) -> Self {
        TypePrinter { store, variables: Vec::new(), text: String::new() }
    }

    pub fn print(&mut self, ty: Ty) -> String {
        self.write(ty, Tightness::Arrow, 0);
        std::mem::take(&mut self.text)
    }

    fn write(&mut self, ty: Ty, needed: Tightness, depth: usize) {
        if self.text.len().max(depth) > LONGEST {
            return self.text.push_str("...");
        }
        match self.store.resolve(ty) {
            (variable, Shape::Variable { .. }) => self.write_variable(variable),
            (_, Shape::Applied(FUNCTION, parts)) => self.enclose(needed > Tightness::Arrow, |printer| {
                printer.write(parts[0], Tightness::Product, depth + 1);
                printer.text.push_str(" -> ");
                printer.write(parts[1], Tightness::Arrow, depth + 1);
            }),
            (_, Shape::Applied(TUPLE, parts)) => self.enclose(needed > Tightness::Product, |printer| {
                printer.write_all(&parts, " * ", Tightness::Atom, depth);
            }),
            (_, Shape::Applied(id, parts)) => {
                let declaration = &self.store.declarations[id];
                let shown = &parts[usize::from(declaration.is_container())..];
                let needed = if shown.len() == 1 { Tightness::Atom } else { Tightness::Arrow };
                self.enclose(shown.len() > 1, |printer| printer.write_all(shown, ", ", needed, depth));
                self.text.push_str(if shown.is_empty() { "" } else { " " });
                self.text.push_str(&declaration.name);
            }
        }
    }

    fn write_all(&mut self, types: &[Ty], separator: &str, needed: Tightness, depth: usize) {
        for (position, ty) in types.iter().enumerate() {
            self.text.push_str(if position == 0 { "" } else { separator });
            let is_full = self.text.len() > LONGEST;
            self.write(*ty, needed, depth + 1);
            if is_full {
                break;
            }
        }
    }

    fn enclose(&mut self, in_parentheses: bool, inside: impl FnOnce(&mut Self)) {
        self.text.push_str(if in_parentheses { "(" } else { "" });
        inside(self);
        self.text.push_str(if in_parentheses { ")" } else { "" });
    }

    fn write_variable(&mut self, variable: Ty) {
        let position = self.variables.iter().position(|known| *known == variable).unwrap_or_else(|| {
            self.variables.push(variable);
            self.variables.len() - 1
        });
        self.text.push_str(&match ('a'..='z').nth(position) {
            Some(letter) => format!("'{letter}"),
            None => format!("'t{position}"),
        });
    }
}
