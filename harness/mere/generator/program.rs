//! A seed in, a [`Program`] out; and programs in, the text of a module out.

use super::Generator;
use super::types::{Class, Type};

const PRELUDE: &str = include_str!("prelude.mere");

/// How deep the deep recursions of a program that stands alone go.
const DEPTH_ALONE: usize = 10_000;

/// When a compiler that acts on pragmas is right to turn a program down.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Refusal {
    /// The codes that it may give. With none, it must build the program.
    pub codes: Vec<&'static str>,
    /// Whether building the program is wrong too.
    pub is_certain: bool,
}

impl Refusal {
    pub(super) fn allow(&mut self, code: &'static str) {
        if !self.codes.contains(&code) {
            self.codes.push(code);
        }
    }

    pub(super) fn demand(&mut self, code: &'static str) {
        self.allow(code);
        self.is_certain = true;
    }
}

/// The part of a program that is aimed at one thing.
#[derive(Clone, Default)]
pub(super) struct Section {
    pub definitions: String,
    /// Expressions to print.
    pub uses: Vec<String>,
    /// What the pragmas in the definitions call for. No other part of a program may be refused.
    pub refusal: Refusal,
}

/// The declarations that one seed gives.
#[derive(Clone)]
#[non_exhaustive]
pub struct Program {
    seed: u64,
    opening: String,
    section: Section,
    main: String,
}

impl Program {
    /// The program of `seed`.
    pub fn new(seed: u64) -> Program {
        Generator::new(seed).program()
    }

    /// The seed that gave it.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// When it is right to refuse it.
    pub fn refusal(&self) -> &Refusal {
        &self.section.refusal
    }

    /// The same program without the pragmas that may be refused.
    pub fn without_doubt(mut self) -> Program {
        let lines = self.section.definitions.split_inclusive('\n');
        self.section.definitions = lines.filter(|line| !line.starts_with("//@")).collect();
        self.section.refusal = Refusal::default();
        self
    }

    fn text(&self) -> String {
        format!("\n// ---- Seed {}\n{}\n{}\n{}", self.seed, self.opening, self.section.definitions, self.main)
    }

    /// A whole file that runs it, with directives for the refusal.
    pub fn alone(&self) -> String {
        let directives = match self.refusal() {
            Refusal { codes, is_certain: true } if codes.len() == 1 => {
                format!("// first-stage: 1\n// expect-error: error[{}]\n", codes[0])
            }
            Refusal { codes, .. } => {
                codes.iter().map(|code| format!("// may-refuse: error[{code}]\n")).collect()
            }
        };
        let deep = format!("let deep = {DEPTH_ALONE} + list_len (args ());\nlet leave = exit;");
        format!("{directives}{deep}\n{PRELUDE}{}main_{} ()\n", indented(&self.text()), self.seed)
    }
}

/// `text` with each declaration's later lines indented by their brackets, which shows a reducer what can go as one.
fn indented(text: &str) -> String {
    let (mut depth, mut is_between) = (0, true);
    let indent = |line: &str| {
        let code = line.split("//").next().unwrap_or(line).trim();
        let columns = if is_between { 0 } else { 2 * depth + 2 };
        depth = depth + code.matches(['(', '[', '{']).count() - code.matches([')', ']', '}']).count();
        if !code.is_empty() {
            is_between = depth == 0 && (code.ends_with(';') || code == "}");
        }
        format!("{:columns$}{}\n", "", line.trim())
    };
    text.lines().filter(|line| !line.trim().is_empty()).map(indent).collect()
}

/// A file whose arguments are a depth and some of the seeds. It runs those programs in turn, and only the
/// last may end the process.
pub fn module(programs: &[Program]) -> String {
    let arms: String =
        programs.iter().map(|Program { seed, .. }| format!("| {seed} -> main_{seed} ()\n")).collect();
    let programs: String = programs.iter().map(Program::text).collect();
    format!(
        "let (deep, seeds) = match list_map (args ()) int_of_str with | [first, ...others] -> (first, others) | [] -> exit 2;
let is_last = (vec_new () : unit Vec);
let leave = fn (status: int) -> if vec_len is_last > 0 then exit status else status;
{PRELUDE}{programs}
let start = fn (seed: int) -> match {{ vec_set journal 0 0; seed }} with\n{arms}| _ -> exit 2;
let rec run = fn (waiting: int list) -> match waiting with
| [seed] -> {{ vec_push is_last (); start seed }}
| [seed, ...later] -> {{ observe (fn () -> show (start seed)); run later }}
| [] -> exit 2;
run seeds\n"
    )
}

/// What stage0 builds in the place of `text`.
pub fn twin(text: &str) -> String {
    crate::strength::fuzz::twin(text)
}

impl Generator {
    fn program(&mut self) -> Program {
        let mut opening = self.several(1..4, Self::declare_type);
        opening.extend(self.several(0..2, Self::constant));
        let aim = self.random.u8(..32);
        // Methods come into scope first, so that any code may call them.
        let (traits, mut uses) = if aim < 5 { self.trait_with_impls() } else { Default::default() };
        opening.push(traits);
        let most = if aim < 28 { 2 } else { 5 };
        opening.extend(self.several(1..most, |this| this.definition(3) + ";"));
        let mut statements = self.several(1..most, Self::observation);
        let section = match aim {
            5..=13 => self.any_recursion(),
            14..=18 => self.guarded_loop(),
            19..=26 => self.deep_recursion(),
            27 => self.large_heap(),
            28 | 29 => self.vector_loops(),
            30 | 31 => self.stored_closures(),
            _ => Section::default(),
        };
        uses.extend(section.uses.iter().cloned());
        statements.extend(uses.iter().map(|value| format!("observe (fn () -> show {value})")));
        statements.push(self.ending());
        let main = format!(
            "//@inline never\nlet main_{} = fn () -> {{\n{} }};\n",
            self.seed,
            statements.join(";\n")
        );
        Program { seed: self.seed, opening: opening.join("\n"), section, main }
    }

    /// A top-level value. It has no effect, since every program of the module evaluates it.
    fn constant(&mut self) -> String {
        let kind = self.any_type(Class::Comparable, 2);
        let value = self.construct(&kind, 0);
        format!("let {} = {value};", self.bind_fresh(&kind))
    }

    /// Prints the result of one of the functions, and then a value that may depend on it.
    fn observation(&mut self) -> String {
        let kind = self.any_type(Class::Showable, 1);
        let value = self.scoped(|this| this.call_own_function() + &this.expression(&kind, 3));
        format!("observe (fn () ->\nshow ({value}))")
    }

    /// The last statement, where a failure is not caught.
    fn ending(&mut self) -> String {
        let value = self.expression(&Type::Int, 3);
        match self.random.u8(..8) {
            0 => format!("leave (bit_and {value} 63)"),
            1 => format!("if even {value} then fail \"even\" else 0"),
            _ => value,
        }
    }
}
