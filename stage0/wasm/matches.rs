//! Pattern compilation: a subject and its arms in, code that leaves the chosen arm's value out.
//!
//! Arms are tried in order, and a test that fails branches to the next. A run of arms that all
//! start with a constructor or a small int is entered through one `br_table`, and there a failure
//! goes to the next pattern that starts the same way. Code is linear in the size of the arms.

use std::ops::Range;

use super::Generator;
use super::code::{Label, Position};
use super::layout::{payload_is_inline, tag_bits};
use crate::stage0::support::diagnostic::Outcome;
use crate::stage0::syntax::terms::Constant;
use crate::stage0::types::typed::{Arm, Binder, Constructor, Expr, Pattern};

/// Fewer patterns than this are as quick to test one by one.
const FEWEST_FOR_TABLE: usize = 4;
/// Engines limit the size of a `br_table`.
const LARGEST_KEY: usize = 50_000;
/// A table has at most this many entries for each pattern.
const SPARSENESS: usize = 64;

/// Where a value that is being matched can be found.
#[derive(Clone, Copy)]
enum Source {
    Local(u32),
    Field(u32, usize),
}

/// The locals with the whole subject, or with the items of a tuple that is never built.
struct Subject {
    locals: Vec<u32>,
    is_spread: bool,
}

/// What a pattern first demands of the subject, as an index into a table.
#[derive(Clone, Copy)]
enum Key {
    Tag(usize),
    Int(usize),
}

impl Subject {
    fn key(&self, pattern: &Pattern) -> Option<Key> {
        match pattern {
            Pattern::Fields(items) if self.is_spread => key_of(&items[0].1),
            _ => key_of(pattern),
        }
    }

    /// After a guard fails it must be known which pattern had matched.
    fn suits_table(&self, arm: &Arm) -> bool {
        (arm.guard.is_none() || arm.patterns.len() == 1)
            && arm.patterns.iter().all(|pattern| self.key(pattern).is_some())
    }
}

fn key_of(pattern: &Pattern) -> Option<Key> {
    match pattern {
        Pattern::Bind(_, inner) => key_of(inner),
        Pattern::Variant(constructor, _) => Some(Key::Tag(constructor.position)),
        Pattern::Constant(Constant::Int(value)) => usize::try_from(*value).ok().map(Key::Int),
        _ => None,
    }
}

impl Key {
    fn index(self) -> usize {
        let (Key::Tag(index) | Key::Int(index)) = self;
        index
    }
}

/// Whether a test of the pattern can fail.
fn is_refutable(pattern: &Pattern) -> bool {
    match pattern {
        Pattern::Any | Pattern::Constant(Constant::Unit) => false,
        Pattern::Bind(_, inner) => is_refutable(inner),
        Pattern::Fields(fields) => fields.iter().any(|(_, field)| is_refutable(field)),
        Pattern::Constant(_) | Pattern::Variant(..) => true,
    }
}

impl Generator<'_> {
    /// `let pattern = value`
    pub fn bind(&mut self, pattern: &Pattern, binders: Range<Binder>, value: &Expr) -> Outcome<()> {
        self.value(value)?;
        match pattern {
            Pattern::Any => _ = self.code.op().drop(),
            Pattern::Bind(binder, inner) if matches!(**inner, Pattern::Any) => self.define_variable(*binder),
            _ => self.destructure(pattern, binders)?,
        }
        Ok(())
    }

    /// Takes the value on the stack apart.
    fn destructure(&mut self, pattern: &Pattern, binders: Range<Binder>) -> Outcome<()> {
        let local = self.code.stash();
        self.open_variables(binders);
        let (matched, failed) = (self.code.block(), self.code.block());
        self.test(pattern, Source::Local(local), false, failed)?;
        self.code.branch(matched).end();
        self.no_match("_fail_pattern", is_refutable(pattern))?;
        self.code.end().release([local]);
        Ok(())
    }

    fn no_match(&mut self, failure: &str, is_possible: bool) -> Outcome<()> {
        if is_possible {
            return self.fail_with(failure);
        }
        self.code.op().unreachable();
        Ok(())
    }

    pub fn match_arms(&mut self, subject: &Expr, arms: &[Arm], position: Position) -> Outcome<()> {
        let subject = self.subject(subject, arms)?;
        let done = self.code.value_block();
        let runs = arms.chunk_by(|earlier, later| subject.suits_table(earlier) && subject.suits_table(later));
        for run in runs {
            let patterns = run.iter().flat_map(|arm| &arm.patterns);
            let keys: Vec<Key> = patterns.filter_map(|pattern| subject.key(pattern)).collect();
            let largest = keys.iter().map(|key| key.index()).max().unwrap_or(0);
            let is_dense =
                keys.len() >= FEWEST_FOR_TABLE && largest < LARGEST_KEY.min(SPARSENESS * keys.len());
            if is_dense && subject.suits_table(&run[0]) {
                self.run_of_arms(&subject, run, Some(&keys), position, done)?;
            } else {
                run.chunks(1).try_for_each(|arm| self.run_of_arms(&subject, arm, None, position, done))?;
            }
        }
        let may_fail = |arm: &Arm| arm.guard.is_some() || arm.patterns.iter().all(is_refutable);
        self.no_match("_fail_match", arms.iter().all(may_fail))?;
        self.code.end().release(subject.locals);
        Ok(())
    }

    fn subject(&mut self, subject: &Expr, arms: &[Arm]) -> Outcome<Subject> {
        let mut patterns = arms.iter().flat_map(|arm| &arm.patterns);
        let (parts, is_spread) = match subject {
            Expr::Tuple(items) if patterns.all(|pattern| !matches!(pattern, Pattern::Bind(..))) => {
                (&items[..], true)
            }
            _ => (std::slice::from_ref(subject), false),
        };
        let locals = parts.iter().map(|part| self.value(part).map(|()| self.code.stash()));
        Ok(Subject { locals: locals.collect::<Outcome<_>>()?, is_spread })
    }

    /// Goes to `done` with an arm's value, or falls through. `keys` has one key for each pattern
    /// when a table chooses among them.
    fn run_of_arms(
        &mut self,
        subject: &Subject,
        arms: &[Arm],
        keys: Option<&[Key]>,
        position: Position,
        done: Label,
    ) -> Outcome<()> {
        // One block ends before each pattern that is branched to, and before each shared body.
        let after = self.code.block();
        let (mut starts, mut bodies) = (Vec::new(), Vec::new());
        for arm in arms.iter().rev() {
            bodies.push((arm.patterns.len() > 1).then(|| self.code.block()));
            starts.extend(arm.patterns.iter().skip(usize::from(keys.is_none())).map(|_| self.code.block()));
        }
        starts.reverse();
        let failures = match keys {
            Some(keys) => self.dispatch(subject, keys, &starts, after),
            None => [starts, vec![after]].concat(),
        };
        let mut later_failures = &failures[..];
        for (arm, body) in arms.iter().zip(bodies.into_iter().rev()) {
            let failures = later_failures.split_off(..arm.patterns.len()).expect("one for each pattern");
            self.test_arm(arm, subject, keys.is_some(), failures, body)?;
            // No way leads from a body to a later arm, so it may have the subject's locals.
            self.code.release(subject.locals.iter().copied());
            self.expression(&arm.body, position)?;
            self.code.branch(done).reclaim(&subject.locals);
        }
        self.code.end();
        Ok(())
    }

    /// Tests an arm's patterns and guard, and ends the blocks that lead to them. Several patterns
    /// meet again at `body`.
    fn test_arm(
        &mut self,
        arm: &Arm,
        subject: &Subject,
        key_is_known: bool,
        failures: &[Label],
        body: Option<Label>,
    ) -> Outcome<()> {
        self.open_variables(arm.binders.clone());
        for (index, (pattern, failure)) in arm.patterns.iter().zip(failures).enumerate() {
            if key_is_known || index > 0 {
                self.code.end();
            }
            self.test_subject(pattern, subject, key_is_known, *failure)?;
            if let Some(body) = body {
                self.code.branch(body);
            }
        }
        if body.is_some() {
            self.code.end();
        }
        arm.guard.iter().try_for_each(|guard| self.jump(guard, false, failures[failures.len() - 1]))
    }

    /// Branches to the first pattern with the subject's key, and gives where each goes on failure.
    fn dispatch(&mut self, subject: &Subject, keys: &[Key], starts: &[Label], after: Label) -> Vec<Label> {
        let mut table = vec![after; keys.iter().map(|key| key.index() + 1).max().unwrap_or(0)];
        let mut failures = vec![after; keys.len()];
        for (row, key) in keys.iter().enumerate().rev() {
            failures[row] = std::mem::replace(&mut table[key.index()], starts[row]);
        }
        let first = subject.locals[0];
        if let Key::Tag(_) = keys[0] {
            self.code.get(first).tag();
        } else {
            self.code.get(first).tag().branch_if(after);
            self.code.get(first).op().i32_wrap_i64();
        }
        self.code.branch_table(&table, after);
        failures
    }

    fn test_subject(
        &mut self,
        pattern: &Pattern,
        subject: &Subject,
        key_is_known: bool,
        failure: Label,
    ) -> Outcome<()> {
        match pattern {
            Pattern::Fields(items) if subject.is_spread => items.iter().try_for_each(|(position, item)| {
                let source = Source::Local(subject.locals[*position]);
                self.test(item, source, key_is_known && *position == 0, failure)
            }),
            _ => self.test(pattern, Source::Local(subject.locals[0]), key_is_known, failure),
        }
    }

    /// Sets the pattern's variables, or branches to `failure`.
    fn test(&mut self, pattern: &Pattern, source: Source, key_is_known: bool, failure: Label) -> Outcome<()> {
        match (pattern, source) {
            (Pattern::Any | Pattern::Constant(Constant::Unit), _) => {}
            (Pattern::Constant(_) | Pattern::Variant(_, None), _) if key_is_known => {}
            (Pattern::Bind(binder, inner), _) => {
                if self.closures.reads(*binder) > 0 {
                    self.fetch(source);
                    self.code.op().local_set(self.locals[*binder]);
                }
                self.test(inner, source, key_is_known, failure)?;
            }
            (Pattern::Constant(constant), _) => {
                self.fetch(source);
                self.equals_constant(constant)?;
                self.code.op().i32_eqz();
                self.code.branch_if(failure);
            }
            (Pattern::Variant(constructor, None), _) => {
                self.fetch(source);
                self.code.constant(tag_bits(constructor.position)).op().i64_ne();
                self.code.branch_if(failure);
            }
            (Pattern::Fields(_) | Pattern::Variant(..), Source::Field(..)) => {
                self.fetch(source);
                let local = self.code.stash();
                self.test(pattern, Source::Local(local), key_is_known, failure)?;
                self.code.release([local]);
            }
            (Pattern::Fields(fields), Source::Local(local)) => {
                for (position, field) in fields {
                    self.test(field, Source::Field(local, *position), false, failure)?;
                }
            }
            (Pattern::Variant(constructor, Some(payload)), Source::Local(local)) => {
                if !key_is_known {
                    self.code.get(local).tag().op().i32_const(constructor.position as i32).i32_ne();
                    self.code.branch_if(failure);
                }
                self.test(payload, self.payload_source(*constructor, local), false, failure)?;
            }
        }
        Ok(())
    }

    fn payload_source(&self, constructor: Constructor, local: u32) -> Source {
        if payload_is_inline(&self.program.types, constructor) {
            Source::Local(local)
        } else {
            Source::Field(local, 0)
        }
    }

    /// Leaves the payload of the variant in `local`.
    pub fn fetch_payload(&mut self, constructor: Constructor, local: u32) {
        self.fetch(self.payload_source(constructor, local));
    }

    fn fetch(&mut self, source: Source) {
        match source {
            Source::Local(local) => self.code.get(local),
            Source::Field(local, position) => self.code.get(local).field(position),
        };
    }
}
