//! A module in, the decoded instructions of each of its functions out, by name.

use std::collections::BTreeMap;

use fixpoint::artifact::Artifact;
use wasmparser::{KnownCustom, Name, Operator, Parser, Payload};

/// An instruction is written as wasmparser names it, and a call with its callee: `Call fibonacci`.
pub struct Code {
    pub functions: BTreeMap<String, Vec<String>>,
}

impl Code {
    pub fn of(module: &Artifact) -> Code {
        let mut names = Vec::new();
        let mut bodies = Vec::new();
        for payload in Parser::new(0).parse_all(module.bytes()) {
            match payload.unwrap() {
                Payload::ImportSection(imports) => {
                    names.extend(imports.into_imports().map(|import| import.unwrap().name));
                }
                Payload::CodeSectionEntry(body) => bodies.push(body),
                Payload::CustomSection(section) => names.extend(function_names(section.as_known())),
                _ => {}
            }
        }
        let own_names = &names[names.len() - bodies.len()..];
        let functions = own_names.iter().zip(bodies).map(|(name, body)| {
            let operators = body.get_operators_reader().unwrap().into_iter();
            let instructions = operators.map(|operator| describe(&operator.unwrap(), &names));
            ((*name).to_owned(), instructions.collect())
        });
        Code { functions: functions.collect() }
    }

    pub fn has(&self, function: &str) -> bool {
        self.functions.contains_key(function)
    }

    pub fn body(&self, function: &str) -> &[String] {
        let body = self.functions.get(function);
        body.unwrap_or_else(|| panic!("no `{function}` among {:?}", self.functions.keys()))
    }

    /// The instructions of a function that start with any of these texts.
    pub fn only(&self, function: &str, starts: &[&str]) -> Vec<&str> {
        let instructions = self.body(function).iter().map(String::as_str);
        instructions.filter(|instruction| starts.iter().any(|start| instruction.starts_with(start))).collect()
    }

    pub fn calls(&self, function: &str) -> Vec<&str> {
        self.only(function, &["Call", "ReturnCall"])
    }

    /// The functions that hold an instruction that starts with this text.
    pub fn holding(&self, start: &str) -> Vec<&str> {
        let names = self.functions.keys().map(String::as_str);
        names.filter(|name| !self.only(name, &[start]).is_empty()).collect()
    }
}

fn function_names(section: KnownCustom<'_>) -> Vec<&str> {
    let KnownCustom::Name(subsections) = section else {
        return Vec::new();
    };
    let mut names = Vec::new();
    for subsection in subsections {
        if let Name::Function(map) = subsection.unwrap() {
            names.extend(map.into_iter().map(|naming| naming.unwrap().name));
        }
    }
    names
}

fn describe(operator: &Operator, names: &[&str]) -> String {
    match *operator {
        Operator::Call { function_index } => format!("Call {}", names[function_index as usize]),
        Operator::ReturnCall { function_index } => {
            format!("ReturnCall {}", names[function_index as usize])
        }
        Operator::If { .. } => "If".to_owned(),
        _ => format!("{operator:?}"),
    }
}
