//! Types, and the store that holds what inference has learnt about them.

use std::collections::HashMap;
use std::rc::Rc;

use crate::stage0::syntax::terms::Name;

/// A position in the store's declarations.
pub type TypeId = usize;

// The first declarations of every store. Functions and tuples are declared like any other type,
// so that every type is either a variable or a declaration applied to arguments.
pub const FUNCTION: TypeId = 0;
pub const TUPLE: TypeId = 1;
pub const INT: TypeId = 2;
pub const BOOL: TypeId = 3;
pub const UNIT: TypeId = 4;
pub const STR: TypeId = 5;
pub const WIDE: TypeId = 8;
const PRIMITIVES: [(&str, usize); 9] = [
    ("->", 2),
    ("*", 0),
    ("int", 0),
    ("bool", 0),
    ("unit", 0),
    ("str", 0),
    ("bytes", 0),
    ("RtArray", 1),
    ("RtWide", 0),
];

/// The level of a generalised variable.
pub const GENERIC: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ty(usize);

#[derive(Clone, Debug)]
pub enum Shape {
    /// `level` counts the `let`s around the outermost place that knows the variable. It is
    /// `observed` when it is part of a type that `show`, `==`, `<` or a hash follows: only such
    /// variables make a function need copies.
    Variable {
        level: u32,
        observed: bool,
    },
    Applied(TypeId, Rc<[Ty]>),
}

enum Slot {
    Known(Shape),
    Link(Ty),
}

pub enum TypeForm {
    Primitive,
    Record(Vec<(Name, Ty)>),
    Variant(Vec<(Name, Option<Ty>)>),
    Alias(Ty),
    /// Named by an earlier declaration, and not yet declared itself.
    Awaited,
}

pub struct TypeDeclaration {
    pub name: Name,
    /// The variables that stand in `form` for the type's arguments.
    pub parameters: Vec<Ty>,
    pub form: TypeForm,
    pub field_positions: HashMap<Name, usize>,
    pub in_runtime: bool,
}

pub struct TypeStore {
    pub declarations: Vec<TypeDeclaration>,
    slots: Vec<Slot>,
}

impl TypeStore {
    pub fn new() -> TypeStore {
        let mut store = TypeStore { declarations: Vec::new(), slots: Vec::new() };
        // The first slots are the types that `primitive` gives.
        for id in 0..PRIMITIVES.len() {
            store.apply(id, &[]);
        }
        for (name, arity) in PRIMITIVES {
            store.declare(name.into(), arity, TypeForm::Primitive, true);
        }
        store
    }

    pub fn declare(&mut self, name: Name, arity: usize, form: TypeForm, in_runtime: bool) -> TypeId {
        let parameters = (0..arity).map(|_| self.variable(GENERIC, false)).collect();
        let field_positions = HashMap::new();
        self.declarations.push(TypeDeclaration { name, parameters, form, field_positions, in_runtime });
        self.declarations.len() - 1
    }

    /// `int`, `bool`, `unit` or `str`.
    pub fn primitive(id: TypeId) -> Ty {
        Ty(id)
    }

    fn add(&mut self, shape: Shape) -> Ty {
        self.slots.push(Slot::Known(shape));
        Ty(self.slots.len() - 1)
    }

    pub fn variable(&mut self, level: u32, observed: bool) -> Ty {
        self.add(Shape::Variable { level, observed })
    }

    pub fn apply(&mut self, id: TypeId, arguments: &[Ty]) -> Ty {
        self.add(Shape::Applied(id, arguments.into()))
    }

    pub fn function(&mut self, parameters: &[Ty], result: Ty) -> Ty {
        parameters.iter().rfold(result, |result, parameter| self.apply(FUNCTION, &[*parameter, result]))
    }

    /// Follows solved variables until the outermost layer of the type is known.
    pub fn resolve(&self, mut ty: Ty) -> (Ty, Shape) {
        loop {
            match &self.slots[ty.0] {
                Slot::Link(solution) => ty = *solution,
                Slot::Known(shape) => return (ty, shape.clone()),
            }
        }
    }

    /// The same, and it shortens the way for the next time.
    pub fn compress(&mut self, mut ty: Ty) -> (Ty, Shape) {
        let (end, shape) = self.resolve(ty);
        while let Slot::Link(next) = &mut self.slots[ty.0] {
            ty = std::mem::replace(next, end);
        }
        (end, shape)
    }

    pub fn shape(&self, ty: Ty) -> Shape {
        self.resolve(ty).1
    }

    pub fn solve(&mut self, variable: Ty, solution: Ty) {
        self.slots[variable.0] = Slot::Link(solution);
    }

    pub fn update(&mut self, variable: Ty, level: u32, observed: bool) {
        self.slots[variable.0] = Slot::Known(Shape::Variable { level, observed });
    }

    /// A type's parameters, when it is a function, and what is left after them.
    pub fn signature(&self, mut ty: Ty) -> (Vec<Ty>, Ty) {
        let mut parameters = Vec::new();
        while let Shape::Applied(FUNCTION, parts) = self.shape(ty) {
            parameters.push(parts[0]);
            ty = parts[1];
        }
        (parameters, ty)
    }

    pub fn is(&self, ty: Ty, id: TypeId) -> bool {
        matches!(self.shape(ty), Shape::Applied(found, _) if found == id)
    }
}

impl TypeDeclaration {
    pub fn fields(&self) -> &[(Name, Ty)] {
        if let TypeForm::Record(fields) = &self.form { fields } else { &[] }
    }

    pub fn constructors(&self) -> &[(Name, Option<Ty>)] {
        if let TypeForm::Variant(constructors) = &self.form { constructors } else { &[] }
    }

    /// Whether the first parameter is a region, which stage0 ignores.
    pub fn is_container(&self) -> bool {
        self.in_runtime && matches!(&*self.name, "Vec" | "Map" | "StrBuf" | "ByteBuf")
    }
}
