//! A trait, impls of it for types that differ only somewhere inside, and code that is generic over it.
//!
//! Stage0 has no traits. So each line that mentions one also gives its twin, in which an impl's
//! method is a function with a name of its own, and generic code is handed the method.

use super::Generator;
use super::scope::{Binding, Origin};
use super::types::{Class, Shape, Type};

/// Code for the compiler under test, and what stands in its place in the twin.
fn twinned(code: &str, twin: &str) -> String {
    format!("\n{code} // twin: {twin}\n")
}

/// A method, or a generic function. `None` is the type of the impl.
#[derive(Clone)]
struct Method {
    name: String,
    parameters: Vec<Option<Type>>,
    result: Option<Type>,
    /// What one call of generic code costs beyond its method.
    cost: usize,
}

impl Method {
    fn parameters_at(&self, own: &Type) -> Vec<Type> {
        self.parameters.iter().map(|kind| kind.as_ref().unwrap_or(own).clone()).collect()
    }

    fn result_at(&self, own: &Type) -> Type {
        self.result.as_ref().unwrap_or(own).clone()
    }

    fn suits_dyn(&self) -> bool {
        self.parameters[0].is_none() && self.result.is_some()
    }
}

/// A function of one value that works at some impl's type, and its name in the twin.
struct Instance {
    name: String,
    twin: String,
    own: Type,
}

impl Generator {
    /// The declarations, whose functions come into scope, and expressions that use every impl.
    pub(super) fn trait_with_impls(&mut self) -> (String, Vec<String>) {
        let name = self.fresh_name("Trait");
        let mut methods = vec![self.method_of_one_value("method")];
        methods.extend(self.several(0..2, Self::any_method));
        let first = methods[0].clone();
        let mut text = twinned(&format!("trait {name} 'a {{"), "");
        for method in &methods {
            text += &twinned(&format!("{} : {};", method.name, self.signature(method)), "");
        }
        let default = self.one_in(2).then(|| {
            let (default, body) = self.generic(&first, &first);
            let heading = format!("{} : {} =", default.name, self.signature(&default));
            text += &twinned(&heading, &format!("let {} = fn {} ->", default.name, first.name));
            text += &format!("{body};");
            default
        });
        text += &twinned("}", "");

        let (kinds, mut instances, mut dearest) = (self.related_types(), Vec::new(), 0);
        for (number, own) in kinds.iter().enumerate() {
            let given = default.iter().filter(|_| self.one_in(3));
            let given: Vec<Method> = methods.iter().chain(given).cloned().collect();
            text += &twinned(&format!("impl {name} ({}) {{", self.type_text(own)), "");
            let bodies: Vec<_> = given.iter().map(|method| self.implementation(method, own)).collect();
            for (method, (body, cost)) in given.iter().zip(bodies) {
                let twin = format!("{}_{number}", method.name);
                text += &twinned(&format!("{} =", method.name), &format!("let {twin} ="));
                text += &format!("{body};");
                dearest = dearest.max(cost);
                instances.extend(self.offer(method, twin, own, cost));
            }
            text += &twinned("}", "");
            if let Some(default) = default.as_ref().filter(|_| given.len() == methods.len()) {
                instances.extend(self.offer_generic(default, &first, (number, own), dearest));
            }
        }

        let mut inner = first.clone();
        for _ in 0..self.random.usize(..3) {
            let (generic, body) = self.generic(&first, &inner);
            text +=
                &format!("let {} ={}{body};\n", generic.name, twinned("", &format!("fn {} ->", first.name)));
            for each in kinds.iter().enumerate() {
                instances.extend(self.offer_generic(&generic, &first, each, dearest));
            }
            inner = generic;
        }

        let mut uses = vec![self.direct_uses(&instances)];
        if methods.iter().all(Method::suits_dyn) && self.one_in(2) {
            uses.push(self.objects(&name, &first, &kinds));
        }
        (text.replace("\n\n", "\n"), uses)
    }

    /// Two or more types, most of which come from an earlier one by a change at any depth.
    fn related_types(&mut self) -> Vec<Type> {
        let (mut kinds, count) = (vec![self.writable_type(Class::Any, 2)], self.random.usize(2..5));
        while kinds.len() < count {
            let model = self.pick(&kinds);
            let kind = self.relative(&model, Class::Any);
            if !kinds.contains(&kind) {
                kinds.push(kind);
            }
        }
        kinds
    }

    fn relative(&mut self, model: &Type, class: Class) -> Type {
        match model.clone() {
            Type::Built(Shape::Tuple, mut parts) if self.one_in(6) => {
                parts.push(self.writable_type(class, 0));
                Type::Built(Shape::Tuple, parts)
            }
            Type::Built(shape, mut parts) if !self.one_in(8) => {
                let class = if shape == Shape::Vec { Class::Plain } else { class };
                let changed = self.random.usize(..parts.len());
                parts[changed] = self.relative(&parts[changed], class);
                Type::Built(shape, parts)
            }
            _ => self.writable_type(class, 1),
        }
    }

    fn method_of_one_value(&mut self, stem: &str) -> Method {
        let result = Some(self.writable_type(Class::Plain, 0));
        Method { name: self.fresh_name(stem), parameters: vec![None], result, cost: 0 }
    }

    /// The impl may be told by an argument or by the result.
    fn any_method(&mut self) -> Method {
        let (method, other) = (self.method_of_one_value("method"), Some(self.writable_type(Class::Plain, 0)));
        match self.random.u8(..4) {
            0 => Method { parameters: vec![other], result: None, ..method },
            1 => Method { parameters: vec![other, None], ..method },
            _ => Method { parameters: vec![None, other], ..method },
        }
    }

    fn signature(&self, method: &Method) -> String {
        let part = |kind: &Option<Type>| kind.as_ref().map_or("'a".to_owned(), |kind| self.type_text(kind));
        method.parameters.iter().chain([&method.result]).map(part).collect::<Vec<_>>().join(" -> ")
    }

    /// A lambda that leaves its own mark in the journal, and its cost.
    fn implementation(&mut self, method: &Method, own: &Type) -> (String, usize) {
        self.measured(|this| {
            let parameter =
                |kind: &Type| format!("fn ({}: {}) -> ", this.bind_fresh(kind), this.type_text(kind));
            let header: String = method.parameters_at(own).iter().map(parameter).collect();
            let result = method.result_at(own);
            format!("{header}({} : {})", this.traced(&result, 1), this.type_text(&result))
        })
    }

    /// A function over every impl, and its lambda. That calls `inner`: the method `first`, or such a function.
    fn generic(&mut self, first: &Method, inner: &Method) -> (Method, String) {
        let generic = self.method_of_one_value("generic");
        let callee = match inner.name == first.name {
            true => first.name.clone(),
            false => format!("({})", twinned(&inner.name, &format!("{} {}", inner.name, first.name))),
        };
        let (body, cost) = self.measured(|this| {
            let own = this.fresh_type_variable(Class::Any);
            let (value, given) = (this.bind_fresh(&own), inner.result_at(&own));
            let (call, kind) = match this.random.u8(..4) {
                0 => (format!("list_map [{value}, {value}] {callee}"), given.list()),
                1 => (format!("let local = fn other -> {callee} other in local {value}"), given),
                _ => (format!("{callee} {value}"), given),
            };
            let (name, result) = (this.bind_fresh(&kind), generic.result_at(&own));
            let rest = this.expression(&result, 1);
            format!(
                "fn {value} -> let {name} = ({call}) in\n(note (mix 0 {name}) {rest} : {})",
                this.type_text(&result)
            )
        });
        (Method { cost: cost + 2 * inner.cost, ..generic }, body)
    }

    /// Brings `method`, at the type `own`, into scope.
    fn offer(&mut self, method: &Method, twin: String, own: &Type, cost: usize) -> Option<Instance> {
        let kind = method.result_at(own).after(&method.parameters_at(own));
        let text = format!("({}: {})", twinned(&method.name, &twin), self.type_text(&kind));
        self.scope.push(Binding { text, kind, free: Vec::new(), cost, origin: Origin::Function });
        (method.parameters == [None]).then(|| Instance { name: method.name.clone(), twin, own: own.clone() })
    }

    fn offer_generic(
        &mut self,
        generic: &Method,
        first: &Method,
        (number, own): (usize, &Type),
        method_cost: usize,
    ) -> Option<Instance> {
        let twin = format!("{} {}_{number}", generic.name, first.name);
        self.offer(generic, twin, own, generic.cost + 4 * method_cost)
    }

    fn annotated_value(&mut self, kind: &Type) -> String {
        format!("({} : {})", self.leaf(kind), self.type_text(kind))
    }

    /// Calls in which only the argument tells the impl.
    fn direct_uses(&mut self, instances: &[Instance]) -> String {
        let call = |Instance { name, twin, own }: &Instance| {
            format!("{}{}", twinned(name, twin), self.annotated_value(own))
        };
        format!("({})", instances.iter().map(call).collect::<Vec<_>>().join(","))
    }

    /// A list of trait objects, each of which is asked for `method`. In the twin an object is a thunk.
    fn objects(&mut self, name: &str, method: &Method, kinds: &[Type]) -> String {
        let object = |(number, own): (usize, &Type)| {
            let thunk = format!("(fn value -> fn () -> {}_{number} value)", method.name);
            format!("{}{}", twinned(&format!("dyn {name}"), &thunk), self.annotated_value(own))
        };
        let objects: Vec<String> = kinds.iter().enumerate().map(object).collect();
        let ask = twinned(&format!("{} object", method.name), "object ()");
        format!("(list_map [{}] (fn object ->{ask}))", objects.join(","))
    }
}
