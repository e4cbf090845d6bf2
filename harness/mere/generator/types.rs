//! The types of generated programs: chosen at random, declared, matched and written.

use std::collections::HashMap;

use super::Generator;

#[derive(Clone, PartialEq)]
pub enum Type {
    Int,
    Bool,
    Str,
    Unit,
    Built(Shape, Vec<Type>),
    /// A position in `Generator::declarations`.
    Declared(usize),
    /// A type variable, and the widest class that it may stand for.
    Variable(usize, Class),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Tuple,
    List,
    Option,
    Result,
    Vec,
    Map,
    Function,
}

/// What may be done with a type's values. Each class includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// Cannot double in size at each turn of a loop.
    Plain,
    /// Adds recursive variants.
    Comparable,
    /// Adds containers.
    Showable,
    /// Adds functions.
    Any,
}

#[derive(Clone)]
pub struct Declaration {
    pub name: String,
    pub class: Class,
    pub members: Members,
}

#[derive(Clone)]
pub enum Members {
    Fields(Vec<(String, Type)>),
    /// The first one is never recursive.
    Constructors(Vec<(String, Option<Type>)>),
}

/// The types that type variables stand for.
pub type Solution = HashMap<usize, Type>;

impl Type {
    pub fn built(shape: Shape, parts: &[&Type]) -> Type {
        Type::Built(shape, parts.iter().copied().cloned().collect())
    }

    pub fn list(&self) -> Type {
        Type::built(Shape::List, &[self])
    }

    pub fn option(&self) -> Type {
        Type::built(Shape::Option, &[self])
    }

    /// The curried function from `parameters` to this type.
    pub fn after(&self, parameters: &[Type]) -> Type {
        let add = |result, parameter| Type::built(Shape::Function, &[parameter, &result]);
        parameters.iter().rev().fold(self.clone(), add)
    }

    /// The parameter and result of a function.
    pub fn arrow(&self) -> Option<(&Type, &Type)> {
        match self {
            Type::Built(Shape::Function, parts) => Some((&parts[0], &parts[1])),
            _ => None,
        }
    }

    pub fn substitute(&self, solution: &Solution) -> Type {
        match self {
            Type::Variable(id, _) => solution.get(id).unwrap_or(self).clone(),
            Type::Built(shape, parts) => {
                Type::Built(*shape, parts.iter().map(|part| part.substitute(solution)).collect())
            }
            _ => self.clone(),
        }
    }
}

impl Generator {
    /// A type within `class`, of which this scope can make a value.
    pub(super) fn any_type(&mut self, class: Class, depth: usize) -> Type {
        let class = if self.is_sealed { class.min(Class::Showable) } else { class };
        loop {
            let kind = self.unchecked_type(class, depth);
            if self.class_of(&kind) <= class {
                return kind;
            }
        }
    }

    fn unchecked_type(&mut self, class: Class, depth: usize) -> Type {
        let (shape, parts, class) = match self.random.u8(..if depth == 0 { 12 } else { 24 }) {
            0..=3 => return Type::Int,
            4 | 5 => return Type::Str,
            6 => return self.pick(&[Type::Bool, Type::Bool, Type::Unit]),
            7..=9 if !self.declarations.is_empty() => {
                return Type::Declared(self.random.usize(..self.declarations.len()));
            }
            7..=11 => {
                return self.pick_if_any(&self.type_variables()).unwrap_or(Type::Int);
            }
            12..=14 => (Shape::Tuple, 2..5, class),
            15 | 16 => (Shape::List, 1..2, class),
            17 => (Shape::Option, 1..2, class),
            18 => (Shape::Result, 2..3, class),
            19 => (Shape::Vec, 1..2, Class::Plain),
            20 => (Shape::Map, 2..3, Class::Plain),
            _ => (Shape::Function, 2..3, class),
        };
        Type::Built(shape, self.several(parts, |this| this.any_type(class, depth - 1)))
    }

    pub(super) fn class_of(&self, kind: &Type) -> Class {
        match kind {
            Type::Built(Shape::Function, _) => Class::Any,
            Type::Built(Shape::Vec | Shape::Map, _) => Class::Showable,
            Type::Built(_, parts) => {
                parts.iter().map(|part| self.class_of(part)).fold(Class::Plain, Class::max)
            }
            Type::Declared(index) => self.declarations[*index].class,
            Type::Variable(_, class) => *class,
            _ => Class::Plain,
        }
    }

    /// Whether the variables in `free` can be chosen so that `general` is `wanted`.
    pub(super) fn solve(
        &self,
        general: &Type,
        wanted: &Type,
        free: &[Type],
        solution: &mut Solution,
    ) -> bool {
        match (general, wanted) {
            (Type::Variable(id, class), _) if free.contains(general) => {
                self.class_of(wanted) <= *class
                    && solution.entry(*id).or_insert_with(|| wanted.clone()) == wanted
            }
            (Type::Built(shape, parts), Type::Built(other, others)) => {
                (shape, parts.len()) == (other, others.len())
                    && parts.iter().zip(others).all(|(part, other)| self.solve(part, other, free, solution))
            }
            _ => general == wanted,
        }
    }

    /// The type as an annotation, unless it holds a type variable or a map.
    pub(super) fn annotation(&self, kind: &Type) -> Option<String> {
        let (shape, parts) = match kind {
            Type::Int => return Some("int".into()),
            Type::Bool => return Some("bool".into()),
            Type::Str => return Some("str".into()),
            Type::Unit => return Some("unit".into()),
            Type::Declared(index) => return Some(self.declarations[*index].name.clone()),
            Type::Variable(..) => return None,
            Type::Built(shape, parts) => (shape, parts),
        };
        let parts: Vec<String> = parts.iter().map(|part| self.annotation(part)).collect::<Option<_>>()?;
        match shape {
            Shape::Tuple => Some(format!("({})", parts.join(" * "))),
            Shape::Function => Some(format!("({})", parts.join(" -> "))),
            Shape::List => Some(format!("{} list", parts[0])),
            Shape::Option => Some(format!("{} option", parts[0])),
            Shape::Result => Some(format!("({}) result", parts.join(", "))),
            Shape::Vec => Some(format!("{} Vec", parts[0])),
            Shape::Map => None,
        }
    }

    /// Declares a record or a variant.
    pub(super) fn declare_type(&mut self) -> String {
        if self.one_in(2) { self.declare_record() } else { self.declare_variant() }
    }

    fn declare_record(&mut self) -> String {
        let name = self.fresh_name("Record");
        let fields = self.several(1..5, |this| (this.fresh_name("field"), this.member_type()));
        let text = |(field, kind): &(String, Type)| format!("{field}: {}", self.type_text(kind));
        let body = fields.iter().map(text).collect::<Vec<_>>().join(", ");
        let class =
            self.class_of(&Type::Built(Shape::Tuple, fields.iter().map(|field| field.1.clone()).collect()));
        let text = format!("type {name} = {{ {body} }};");
        self.declarations.push(Declaration { name, class, members: Members::Fields(fields) });
        text
    }

    pub(super) fn declare_variant(&mut self) -> String {
        let name = self.fresh_name("variant");
        let mut cases = self
            .several(1..5, |this| (this.fresh_name("Case"), (!this.one_in(3)).then(|| this.member_type())));
        let payloads = cases.iter().filter_map(|case| case.1.clone());
        let mut class = self.class_of(&Type::Built(Shape::Tuple, payloads.collect()));
        if self.one_in(2) {
            let own = Type::Declared(self.declarations.len());
            let mut parts = vec![own.clone(), self.pick(&[own.clone(), own.list(), Type::Str]), Type::Int];
            self.random.shuffle(&mut parts);
            cases.push((self.fresh_name("Case"), Some(Type::Built(Shape::Tuple, parts))));
            class = class.max(Class::Comparable);
        }
        let members = Members::Constructors(cases.clone());
        self.declarations.push(Declaration { name: name.clone(), class, members });
        let text = |(case, payload): &(String, Option<Type>)| match payload {
            Some(kind) => format!(" | {case} of {}", self.type_text(kind)),
            None => format!(" | {case}"),
        };
        format!("type {name} ={};", cases.iter().map(text).collect::<String>())
    }

    fn member_type(&mut self) -> Type {
        let class = self.pick(&[Class::Plain, Class::Comparable, Class::Any]);
        self.writable_type(class, 1)
    }

    /// A type that has an annotation.
    pub(super) fn writable_type(&mut self, class: Class, depth: usize) -> Type {
        loop {
            let kind = self.any_type(class, depth);
            if self.annotation(&kind).is_some() {
                return kind;
            }
        }
    }

    pub(super) fn type_text(&self, kind: &Type) -> String {
        self.annotation(kind).expect("the type was chosen to be writable")
    }

    /// The constructors and payloads of an option, a result or a declared variant.
    pub(super) fn constructors(&self, kind: &Type) -> Option<Vec<(String, Option<Type>)>> {
        let with = |name: &str, payload: &Type| (name.to_owned(), Some(payload.clone()));
        match kind {
            Type::Built(Shape::Option, parts) => Some(vec![("None".into(), None), with("Some", &parts[0])]),
            Type::Built(Shape::Result, parts) => Some(vec![with("Ok", &parts[0]), with("Err", &parts[1])]),
            Type::Declared(index) => match &self.declarations[*index].members {
                Members::Constructors(cases) => Some(cases.clone()),
                Members::Fields(_) => None,
            },
            _ => None,
        }
    }
}
