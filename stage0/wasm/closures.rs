//! The typed tree in; what each function captures, and how often each variable is read, out.
//!
//! The members of a local group share one environment: a record of the values that they capture,
//! made where the group is defined. To call one of them is to use that record, which is therefore
//! a variable like any other.

use std::collections::HashMap;
use std::ops::Range;

use crate::stage0::types::typed::{Definition, Expr, MemberId, TypedProgram};

/// A binder, or a group's environment, which is numbered after all binders.
pub type Variable = usize;

#[derive(Clone, Copy)]
enum Home {
    Global,
    /// Inside this many functions.
    Local(usize),
}

#[derive(Clone, Default)]
pub struct Group {
    /// What the environment holds, in order.
    pub captured: Vec<Variable>,
    pub slots: HashMap<Variable, usize>,
    /// How many type variables the members around it quantify.
    pub outer_quantified: usize,
    is_lambda: bool,
}

pub struct Closures {
    binder_count: usize,
    homes: Vec<Home>,
    /// How many places in a variable's own function use it or capture it. For a global, in any.
    reads: Vec<usize>,
    /// By first member.
    groups: Vec<Group>,
    group_of: Vec<MemberId>,
}

impl Closures {
    pub fn variable_count(&self) -> usize {
        self.homes.len()
    }

    pub fn group(&self, member: MemberId) -> &Group {
        &self.groups[self.group_of[member]]
    }

    pub fn environment(&self, member: MemberId) -> Variable {
        self.binder_count + self.group_of[member]
    }

    /// Whether the member's code has a last parameter for its environment.
    pub fn takes_environment(&self, member: MemberId) -> bool {
        self.group(member).is_lambda || !self.group(member).captured.is_empty()
    }

    pub fn is_empty_environment(&self, variable: Variable) -> bool {
        variable.checked_sub(self.binder_count).is_some_and(|group| self.groups[group].captured.is_empty())
    }

    pub fn is_global(&self, variable: Variable) -> bool {
        matches!(self.homes[variable], Home::Global)
    }

    pub fn reads(&self, variable: Variable) -> usize {
        self.reads[variable]
    }
}

pub fn analyse(program: &TypedProgram) -> Closures {
    let variables = program.binder_count + program.members.len();
    let closures = Closures {
        binder_count: program.binder_count,
        homes: vec![Home::Global; variables],
        reads: vec![0; variables],
        groups: vec![Group::default(); program.members.len()],
        group_of: program.members.iter().map(|member| member.group).collect(),
    };
    let mut walk = Walk { program, closures, open: Vec::new(), quantified: 0 };
    for definition in &program.definitions {
        walk.definition(definition, Home::Global);
    }
    walk.expression(&program.result);
    walk.closures
}

struct Walk<'a> {
    program: &'a TypedProgram,
    closures: Closures,
    /// The groups around the place in hand, outermost first.
    open: Vec<MemberId>,
    /// How many type variables the members around it quantify.
    quantified: usize,
}

impl Walk<'_> {
    fn local_home(&self) -> Home {
        Home::Local(self.open.len())
    }

    fn definition(&mut self, definition: &Definition, home: Home) {
        match definition {
            Definition::Bind(_, binders, value) => {
                self.expression(value);
                self.closures.homes[binders.clone()].fill(home);
            }
            Definition::Define(members) => {
                let environment = self.closures.environment(members.start);
                self.closures.homes[environment] = home;
                self.group(members.clone());
            }
        }
    }

    fn group(&mut self, members: Range<MemberId>) {
        let outer = self.quantified;
        self.closures.groups[members.start].outer_quantified = outer;
        self.open.push(members.start);
        for member in &self.program.members[members] {
            let home = self.local_home();
            self.closures.homes[member.parameters.clone()].fill(home);
            self.quantified = outer + member.quantified.len();
            self.expression(&member.body);
        }
        self.open.pop();
        self.quantified = outer;
    }

    fn expression(&mut self, expr: &Expr) {
        match expr {
            Expr::Variable(binder) => self.note_use(*binder),
            Expr::Use(member, _) => {
                let may_capture_yet = self.open.contains(&self.closures.group_of[*member]);
                if may_capture_yet || self.closures.takes_environment(*member) {
                    self.note_use(self.closures.environment(*member));
                }
            }
            Expr::Lambda(member) => {
                self.closures.groups[*member].is_lambda = true;
                self.group(*member..*member + 1);
            }
            Expr::Let(definitions, body) => {
                for definition in definitions {
                    self.definition(definition, self.local_home());
                }
                self.expression(body);
            }
            _ => {
                if let Expr::Match(_, arms) = expr {
                    let home = self.local_home();
                    arms.iter().for_each(|arm| self.closures.homes[arm.binders.clone()].fill(home));
                }
                expr.each_part(&mut |part| self.expression(part));
            }
        }
    }

    /// Every function between a variable's home and its use captures it.
    fn note_use(&mut self, variable: Variable) {
        if let Home::Local(functions) = self.closures.homes[variable] {
            for &first in self.open[functions..].iter().rev() {
                let is_own = variable == self.closures.environment(first);
                let group = &mut self.closures.groups[first];
                if is_own || group.slots.contains_key(&variable) {
                    return;
                }
                group.slots.insert(variable, group.captured.len());
                group.captured.push(variable);
            }
        }
        self.closures.reads[variable] += 1;
    }
}
