//! A wanted type in, a use of some name in scope out: a variable, or a partial, full or
//! over-full call, with type variables chosen to fit.

use super::Generator;
use super::scope::{Binding, Origin};
use super::types::Type::{Bool, Int, Str, Unit};
use super::types::{Class, Shape, Solution, Type};

/// The most steps that one call site may add to a program.
const BUDGET: usize = 4000;

/// A binding and the arguments that take it to the wanted type.
#[derive(Clone)]
struct Use {
    binding: Binding,
    parameters: Vec<Type>,
    solution: Solution,
}

impl Generator {
    /// A variable of exactly this type, more often a recent one.
    pub(super) fn variable(&mut self, wanted: &Type) -> Option<String> {
        let mut fitting = self.visible(Origin::Variable);
        fitting.retain(|binding| binding.kind == *wanted);
        let older = self.random.usize(..fitting.len().max(1));
        self.pick_if_any(&fitting[older..]).map(|binding| binding.text)
    }

    pub(super) fn call(&mut self, origin: Origin, wanted: &Type, depth: usize) -> Option<String> {
        let mut uses: Vec<Use> =
            self.affordable(origin).iter().flat_map(|binding| self.uses(binding, wanted)).collect();
        uses.retain(|found| origin != Origin::Variable || !found.parameters.is_empty());
        uses.retain(|found| !self.is_sealed || found.parameters.iter().all(|kind| kind.arrow().is_none()));
        let chosen = self.pick_if_any(&uses)?;
        Some(self.apply(chosen, depth).0)
    }

    /// `let NAME = CALL in`, for a full call of one of the program's functions, whose result is printed.
    pub(super) fn call_own_function(&mut self) -> String {
        let Some(binding) = self.pick_if_any(&self.affordable(Origin::Function)) else {
            return String::new();
        };
        let (mut parameters, mut result) = (Vec::new(), binding.kind.clone());
        while let Some((parameter, rest)) = result.arrow() {
            parameters.push(parameter.clone());
            result = rest.clone();
        }
        let (call, solution) = self.apply(Use { binding, parameters, solution: Solution::new() }, 2);
        let result = result.substitute(&solution);
        let name = self.bind_fresh(&result);
        let shown = if self.class_of(&result) == Class::Any || self.runs_often() {
            ""
        } else {
            &format!("let _ = print (show {name}) in\n")
        };
        format!("let {name} = {call} in\n{shown}")
    }

    fn affordable(&self, origin: Origin) -> Vec<Binding> {
        let mut bindings = self.visible(origin);
        bindings.retain(|binding| binding.cost * self.repeats <= BUDGET);
        bindings
    }

    fn uses(&self, binding: &Binding, wanted: &Type) -> Vec<Use> {
        let (mut uses, mut parameters, mut result) = (Vec::new(), Vec::new(), &binding.kind);
        loop {
            let mut solution = Solution::new();
            if self.solve(result, wanted, &binding.free, &mut solution) {
                uses.push(Use { binding: binding.clone(), parameters: parameters.clone(), solution });
            }
            let Some((parameter, rest)) = result.arrow() else {
                return uses;
            };
            parameters.push(parameter.clone());
            result = rest;
        }
    }

    fn apply(&mut self, chosen: Use, depth: usize) -> (String, Solution) {
        let Use { binding, parameters, mut solution } = chosen;
        for variable in &binding.free {
            if let Type::Variable(id, class) = variable {
                solution.entry(*id).or_insert_with(|| self.any_type(*class, 1));
            }
        }
        self.cost += binding.cost * self.repeats;
        let argument = |parameter: &Type| self.expression(&parameter.substitute(&solution), depth);
        let arguments = parameters.iter().map(argument).collect();
        (self.application(&binding.text, arguments), solution)
    }

    /// A call, sometimes written with a pipe.
    pub(super) fn application(&mut self, callee: &str, mut arguments: Vec<String>) -> String {
        let Some(last) = arguments.pop() else {
            return callee.to_owned();
        };
        let head = [callee.to_owned(), arguments.join(" ")].join(" ");
        match self.random.u8(..12) {
            0 => format!("({last} |> {head})"),
            1 => format!("({head} {} {last})", self.pick(&["<|", "@@"])),
            _ => format!("({} {last})", head.trim_end()),
        }
    }
}

/// The built-ins and the prelude's functions that programs call like any other.
pub fn library() -> Vec<Binding> {
    let classes = [Class::Any, Class::Any, Class::Plain, Class::Plain, Class::Showable];
    let free: Vec<Type> =
        classes.iter().zip(usize::MAX - 8..).map(|(class, id)| Type::Variable(id, *class)).collect();
    let [a, b, plain, key, showable] = &free[..] else { unreachable!("there are five classes") };
    let to = |parameters: &[&Type], result: &Type| {
        result.after(&parameters.iter().copied().cloned().collect::<Vec<_>>())
    };
    let pair = |left, right| Type::built(Shape::Tuple, &[left, right]);
    let (vec, map) = (&Type::built(Shape::Vec, &[plain]), &Type::built(Shape::Map, &[key, plain]));
    let groups = [
        ("min max bit_and bit_xor bit_or", to(&[&Int, &Int], &Int)),
        ("abs incr sign bit_not", to(&[&Int], &Int)),
        ("even", to(&[&Int], &Bool)),
        ("not", to(&[&Bool], &Bool)),
        ("str_of_int", to(&[&Int], &Str)),
        ("str_len", to(&[&Str], &Int)),
        ("str_rev to_upper", to(&[&Str], &Str)),
        ("str_contains", to(&[&Str, &Str], &Bool)),
        ("shown", to(&[showable], &Str)),
        ("id", to(&[a], a)),
        ("const", to(&[a, b], a)),
        ("fst", to(&[&pair(a, b)], a)),
        ("swap", to(&[&pair(a, b)], &pair(b, a))),
        ("flip", to(&[&to(&[a, plain], b), plain, a], b)),
        ("option_default", to(&[&a.option(), a], a)),
        ("option_map", to(&[&a.option(), &to(&[a], b)], &b.option())),
        ("result_default", to(&[&Type::built(Shape::Result, &[a, b]), a], a)),
        ("list_len", to(&[&a.list()], &Int)),
        ("list_rev", to(&[&a.list()], &a.list())),
        ("list_sort", to(&[&plain.list()], &plain.list())),
        ("list_map", to(&[&a.list(), &to(&[a], b)], &b.list())),
        ("list_filter", to(&[&a.list(), &to(&[a], &Bool)], &a.list())),
        ("list_find", to(&[&a.list(), &to(&[a], &Bool)], &a.option())),
        ("list_fold", to(&[&a.list(), plain, &to(&[plain, a], plain)], plain)),
        ("list_zip", to(&[&a.list(), &b.list()], &pair(a, b).list())),
        ("list_member", to(&[&plain.list(), plain], &Bool)),
        ("store", to(&[vec, plain], &Unit)),
        ("fetch", to(&[vec, &Int, plain], plain)),
        ("vec_len", to(&[vec], &Int)),
        ("vec_to_list", to(&[vec], &plain.list())),
        ("put", to(&[map, key, plain], &Unit)),
        ("map_delete", to(&[map, key], &Unit)),
        ("lookup", to(&[map, key], &plain.option())),
        ("entries", to(&[map], &pair(key, plain).list())),
    ];
    let binding = |name: &str, kind: &Type| Binding {
        text: name.to_owned(),
        kind: kind.clone(),
        free: free.clone(),
        cost: 0,
        origin: Origin::Library,
    };
    groups.iter().flat_map(|(names, kind)| names.split(' ').map(|name| binding(name, kind))).collect()
}
