//! The back end: the typed tree in, a WebAssembly module out.
//!
//! Code is made on demand, starting from the top-level definitions, so only what is reached is
//! linked. Every value is an i64 (see `layout`), and every function takes and gives i64s.

mod calls;
mod closures;
mod code;
mod construct;
mod derive;
mod expressions;
mod helpers;
mod intrinsics;
mod layout;
mod link;
mod matches;
mod operators;
mod specialise;

use std::collections::HashMap;

use self::closures::Closures;
use self::code::{Code, Position};
use self::derive::Operation;
use self::helpers::Helper;
use self::layout::StaticData;
use self::link::{Function, Module};
use self::specialise::{Ground, Grounds, Instance, Substitution};
use super::support::diagnostic::{self, Outcome, refuse};
use super::support::limits;
use super::support::source::Span;
use super::types::store::UNIT;
use super::types::typed::{Definition, MemberId, TypedProgram};

/// The top level is cut into functions of about this size, so that none outgrows an engine.
const TOP_LEVEL_BYTES: usize = 8 << 10;

/// A function of the module, by what it does.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Target {
    Member(Instance),
    /// Lets a closure call a member that takes no environment.
    Adapter(Instance),
    Derived(Operation, Ground),
    Helper(Helper),
}

struct Generator<'a> {
    program: &'a TypedProgram,
    closures: &'a Closures,
    grounds: Grounds,
    data: StaticData,
    module: Module,
    /// Every function that has been asked for, and those of them that have no code yet.
    requested: HashMap<Target, u32>,
    pending: Vec<(u32, Target)>,
    /// How many instances of each member have code, and how many functions are further instances or derived.
    instances: Vec<usize>,
    copies: usize,
    /// The most parameters that any closure has.
    widest_closure: usize,

    // The function in hand.
    code: Code,
    member: Option<MemberId>,
    substitution: Substitution,
    /// The wasm local of each variable that is in scope and belongs to it.
    locals: Vec<u32>,
    /// How many reads of each of those variables have no code yet.
    reads_left: Vec<usize>,
}

pub fn generate(program: &TypedProgram) -> Outcome<Vec<u8>> {
    let closures = closures::analyse(program);
    let mut generator = Generator::new(program, &closures);
    let parts = generator.top_level()?;
    let flush = generator.entry_point("<flush>", &[])?;
    let start = generator.entry_point("<start>", &parts)?;
    generator.emit_pending()?;
    generator.request_last_helpers();
    generator.emit_pending()?;
    Ok(generator.module.link(&generator.data, start, flush))
}

impl<'a> Generator<'a> {
    fn new(program: &'a TypedProgram, closures: &'a Closures) -> Self {
        Generator {
            program,
            closures,
            grounds: Grounds::new(&program.types),
            data: StaticData::default(),
            module: Module::default(),
            requested: HashMap::new(),
            pending: Vec::new(),
            instances: vec![0; program.members.len()],
            copies: 0,
            widest_closure: 0,
            code: Code::new(0),
            member: None,
            substitution: Substitution::default(),
            locals: vec![0; closures.variable_count()],
            reads_left: vec![0; closures.variable_count()],
        }
    }

    /// The functions that run the definitions and print the result, in order.
    fn top_level(&mut self) -> Outcome<Vec<u32>> {
        let mut parts = Vec::new();
        for definition in &self.program.definitions {
            if let Definition::Bind(pattern, binders, value) = definition {
                self.bind_globals(pattern, binders.clone(), value)?;
            }
            if self.code.len() > TOP_LEVEL_BYTES {
                self.code.constant(0);
                parts.push(self.finish_top_level()?);
            }
        }
        self.expression(&self.program.result, Position::Inner)?;
        let ground = self.ground(self.program.result_type)?;
        let printer = if self.grounds.head(ground) == UNIT { "_print_unit" } else { "_print_result" };
        let printer = self.hook(printer, 1, Some(ground))?;
        self.code.call(printer, Position::Inner);
        parts.push(self.finish_top_level()?);
        Ok(parts)
    }

    fn finish_top_level(&mut self) -> Outcome<u32> {
        let function = self.module.reserve_function();
        self.finish(function, "<top level>".to_owned())?;
        Ok(function)
    }

    /// A function for the host to call, which runs `parts` and then flushes the output.
    fn entry_point(&mut self, name: &str, parts: &[u32]) -> Outcome<u32> {
        self.code = Code::entry_point();
        for part in parts {
            self.code.call(*part, Position::Inner).op().drop();
        }
        self.call_with_unit("_flush")?;
        self.code.op().drop();
        let function = self.module.reserve_function();
        self.finish(function, name.to_owned())?;
        Ok(function)
    }

    /// The function for `target`, whose code will be made later if it has not been yet.
    fn function(&mut self, target: Target) -> u32 {
        *self.requested.entry(target).or_insert_with_key(|target| {
            let function = self.module.reserve_function();
            self.pending.push((function, target.clone()));
            function
        })
    }

    fn emit_pending(&mut self) -> Outcome<()> {
        while let Some((function, target)) = self.pending.pop() {
            self.member = None;
            let name = match target {
                Target::Member(instance) => self.emit_member(instance)?,
                Target::Adapter(instance) => self.emit_adapter(instance),
                Target::Derived(operation, ground) => {
                    self.count_copy()?;
                    self.emit_derived(operation, ground)?
                }
                Target::Helper(helper) => self.emit_helper(helper)?,
            };
            self.finish(function, name)?;
        }
        Ok(())
    }

    /// Gives the function's name.
    fn emit_member(&mut self, instance: Instance) -> Outcome<String> {
        let member = &self.program.members[instance.member];
        let takes_environment = self.closures.takes_environment(instance.member);
        self.code = Code::new(member.parameters.len() + usize::from(takes_environment));
        (self.member, self.substitution) = (Some(instance.member), instance.substitution);
        for (binder, local) in member.parameters.clone().zip(0..) {
            self.open_variable(binder, local);
        }
        self.expression(&member.body, Position::Tail)?;

        let earlier = self.instances[instance.member];
        self.instances[instance.member] += 1;
        if earlier == 0 {
            return Ok(member.name.clone());
        }
        self.count_copy()?;
        Ok(format!("{}${earlier}", member.name))
    }

    fn count_copy(&mut self) -> Outcome<()> {
        self.copies += 1;
        self.within(self.copies, limits::COPIES, "specialisation makes", "copies of functions")
    }

    /// Makes the code in hand the body of `function`.
    fn finish(&mut self, function: u32, name: String) -> Outcome<()> {
        let code = std::mem::replace(&mut self.code, Code::new(0));
        let subject = format!("`{name}` needs");
        self.within(code.local_count(), limits::LOCALS, &subject, "variables at one time")?;
        self.within(code.len(), limits::FUNCTION_BYTES, &subject, "bytes of code")?;
        self.module.define(function, Function { name, code });
        self.within(self.module.function_count(), limits::FUNCTIONS, "the program needs", "functions")?;
        let bytes = self.module.code_bytes() + self.data.len();
        self.within(bytes, limits::MODULE_BYTES, "the program needs", "bytes")
    }

    fn within(&self, amount: usize, limit: usize, subject: &str, unit: &str) -> Outcome<()> {
        if amount > limit {
            let message = format!("{subject} more than {limit} {unit}");
            return Err(refuse(diagnostic::Code::Limit, self.span(), message));
        }
        Ok(())
    }

    /// The best place there is for a report about the function in hand.
    fn span(&self) -> Span {
        self.member.map_or(self.program.result_span, |member| self.program.members[member].span)
    }
}
