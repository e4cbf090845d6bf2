//! A cycle of functions of any shape under any pragma, whether or not that can keep its promise;
//! and with it, the refusals that docs/pragmas.md and docs/recursion.md allow or demand.

use super::Generator;
use super::builders::Builder;
use super::program::{Refusal, Section};
use super::steps::{BUFFERS, Buffer, Steps};

#[derive(Clone, Copy, PartialEq)]
enum Pragma {
    Absent,
    TailModCons,
    Stackless,
    MustTail,
    InlineAlways,
    Unroll,
}

/// The cycle, and what has been written into it so far.
struct Cycle {
    pragma: Pragma,
    members: Vec<(String, Builder)>,
    buffer: Buffer,
    /// Whether what it builds holds buffers, and not ints.
    holds_buffers: bool,
    /// What `//@tail_mod_cons` would have to say.
    shape: Refusal,
    prints: bool,
    has_waiting_call: bool,
    has_second_call: bool,
    passes_closure: bool,
}

impl Generator {
    pub(super) fn any_recursion(&mut self) -> Section {
        let pragma = match self.random.u8(..24) {
            0 | 1 => Pragma::Absent,
            2..=5 => Pragma::Stackless,
            6 => Pragma::MustTail,
            7 => self.pick(&[Pragma::InlineAlways, Pragma::Unroll, Pragma::Unroll]),
            _ => Pragma::TailModCons,
        };
        let most = self.pick(&[2, 2, 4]);
        let builders = [Builder::List, Builder::List, Builder::Vine, Builder::Sum, Builder::Sum];
        let mut cycle = Cycle {
            pragma,
            members: self.several(1..most, |this| (this.fresh_name("shape"), this.pick(&builders))),
            buffer: self.pick(&BUFFERS),
            holds_buffers: self.one_in(2),
            shape: Refusal::default(),
            prints: false,
            has_waiting_call: false,
            has_second_call: false,
            passes_closure: false,
        };
        let mut definitions = Vec::new();
        for index in 0..cycle.members.len() {
            let heading = self.heading(&mut cycle, index);
            definitions.push(heading + &self.shaped_body(&mut cycle, index));
        }
        let refusal = cycle.refusal();
        let ((name, builder), Buffer { new, size, .. }) = (&cycle.members[0], cycle.buffer);
        let shallow =
            format!("try_or (fn () -> show ({name} {} k 1 shared)) \"failed\"", self.random.u8(1..7));
        let mut uses =
            vec![format!("(list_map [0, 1, 3] (fn k -> let shared = {new} in ({shallow}, shared)))")];
        let takes_stack =
            cycle.has_waiting_call && !matches!(pragma, Pragma::TailModCons | Pragma::Stackless);
        let is_costly = cycle.prints || cycle.has_second_call || cycle.holds_buffers;
        if refusal.codes.is_empty() && !takes_stack && !is_costly {
            uses.push(format!(
                "(let shared = {new} in ({} ({name} deep 1 1 shared), {size} shared))",
                size_of(*builder)
            ));
        }
        Section { definitions: definitions.join("\n") + ";", uses, refusal }
    }

    fn heading(&mut self, cycle: &mut Cycle, index: usize) -> String {
        let pragma = match cycle.pragma {
            Pragma::TailModCons if index > 0 && self.one_in(20) => {
                cycle.shape.demand("TMC_CYCLE");
                ""
            }
            Pragma::TailModCons => "//@tail_mod_cons\n",
            Pragma::MustTail => "//@musttail\n",
            Pragma::Stackless if index == 0 || self.one_in(2) => "//@stackless\n",
            Pragma::InlineAlways if index == 0 => "//@inline always\n",
            Pragma::Unroll if index == 0 => "//@unroll 3\n",
            _ => "",
        };
        let (keyword, (name, builder)) = (if index == 0 { "let rec" } else { "and" }, &cycle.members[index]);
        format!(
            "{pragma}{keyword} {name} = fn (n: int, k: int, v: int, shared) ->\nif n <= 0 then {} else\n",
            empty(*builder)
        )
    }

    /// Steps, the call, more steps, and the result. Each member calls the next, so that all are one cycle.
    fn shaped_body(&mut self, cycle: &mut Cycle, index: usize) -> String {
        let (own, builder) = cycle.members[index].clone();
        let (next, next_builder) = cycle.members[(index + 1) % cycle.members.len()].clone();
        let mut steps = Steps::new(cycle.buffer);
        self.several(0..3, |this| this.step(&mut steps, false));
        let has_second_call = next_builder != builder || self.one_in(12);
        if has_second_call {
            let call = format!("{} ({next} (n - 1) k 2 shared)", size_of(next_builder));
            steps.bind_int("second", &call, &[], false);
        }
        let callee = if next_builder == builder { next } else { own };
        let call = self.shaped_call(cycle, &callee, &steps, has_second_call);
        let likes_tail_calls = matches!(cycle.pragma, Pragma::MustTail | Pragma::Unroll);
        let result = match !has_second_call && self.one_in(if likes_tail_calls { 2 } else { 12 }) {
            true => call,
            false => self.after_call(cycle, builder, &mut steps, &call),
        };
        cycle.prints |= steps.prints;
        cycle.has_second_call |= has_second_call;
        steps.text + &result
    }

    fn shaped_call(&mut self, cycle: &mut Cycle, callee: &str, steps: &Steps, has_rival: bool) -> String {
        let others = format!("k {} shared", self.int_of(steps).text);
        let is_tmc = cycle.pragma == Pragma::TailModCons;
        if !has_rival && (is_tmc || cycle.pragma == Pragma::Stackless) && self.one_in(40) {
            cycle.passes_closure = true;
            return format!("through (fn less -> {callee} less {others}) (n - 1)");
        }
        let is_chosen = has_rival && is_tmc && !self.one_in(10);
        if has_rival && !is_chosen {
            cycle.shape.allow("TMC_AMBIGUOUS");
            cycle.shape.demand("TMC_SHAPE");
        }
        format!("{}{callee} (n - 1) {others}", if is_chosen { "\n//@musttail\n" } else { "" })
    }

    fn after_call(&mut self, cycle: &mut Cycle, builder: Builder, steps: &mut Steps, call: &str) -> String {
        (cycle.has_waiting_call, steps.is_past_call) = (true, true);
        steps.text += &format!("let rest = {call} in\n");
        let mut carriers = vec!["rest".to_owned()];
        for _ in 0..self.pick(&[0, 1, 1, 2, 2, 3]) {
            if self.one_in(4) {
                let (name, wrapped) =
                    (self.fresh_name("rest"), self.carrying(cycle, builder, steps, &carriers, 1));
                steps.text += &format!("let {name} = {wrapped} in\n");
                carriers.push(name);
            } else {
                self.step(steps, cycle.holds_buffers && builder != Builder::Sum);
            }
        }
        if steps.needs_frame || steps.needs_replay && cycle.members.len() > 1 {
            cycle.shape.allow("TMC_SHAPE");
        }
        if !self.one_in(24) {
            return self.carrying(cycle, builder, steps, &carriers, 2);
        }
        cycle.shape.demand("TMC_SHAPE");
        self.pick::<&str>(match builder {
            Builder::List => &["list_rev rest", "(match rest with | [] -> rest | [_, ...later] -> later)"],
            Builder::Vine => &["(match rest with | Stem (_, inner, _) -> inner | _ -> rest)"],
            _ => &["n - rest", "rest * rest", "(if rest > v then n else rest + 1)"],
        })
        .to_owned()
    }

    /// The call's result, by one of its names, under constructors, arithmetic and tests.
    fn carrying(
        &mut self,
        cycle: &mut Cycle,
        builder: Builder,
        steps: &Steps,
        carriers: &[String],
        depth: usize,
    ) -> String {
        let Some(inner) = depth.checked_sub(1).filter(|_| !self.one_in(6)) else {
            let latest = &carriers[carriers.len() - 1];
            let chosen = match self.random.u8(..24) {
                0 => empty(builder).to_owned(),
                1..=12 => self.pick(carriers),
                _ => latest.clone(),
            };
            if chosen != *latest {
                cycle.shape.allow("TMC_SHAPE");
            }
            return chosen;
        };
        let (hole, form) = (self.carrying(cycle, builder, steps, carriers, inner), self.random.u8(..4));
        let is_buffer = cycle.holds_buffers && builder != Builder::Sum && form > 0;
        let operand = if is_buffer { self.buffer_of(steps) } else { self.int_of(steps) };
        if operand.is_late {
            cycle.shape.allow("TMC_SHAPE");
        }
        let item = operand.text;
        match (builder, form) {
            (_, 0) => format!(
                "(if {item} > 2 then {hole} else {})",
                self.carrying(cycle, builder, steps, carriers, inner)
            ),
            (Builder::List, _) => format!("({item} :: {hole})"),
            (Builder::Vine, 1) => format!("(Twist (Some ({hole}, {item})))"),
            (Builder::Vine, _) => format!("(Stem ({item}, {hole}, n))"),
            (_, 1) => format!("({hole} * {item})"),
            (_, 2) => format!("({hole} + {item})"),
            _ => format!("({item} + {hole})"),
        }
    }
}

impl Cycle {
    fn refusal(&self) -> Refusal {
        let mut refusal = Refusal::default();
        match self.pragma {
            Pragma::TailModCons if self.passes_closure => {
                refusal = self.shape.clone();
                refusal.demand("TMC_CYCLE");
            }
            Pragma::TailModCons => refusal = self.shape.clone(),
            Pragma::Stackless if self.passes_closure => refusal.demand("STACKLESS_CLOSURE"),
            Pragma::MustTail if self.has_waiting_call => refusal.demand("TAIL_POSITION"),
            Pragma::InlineAlways => refusal.demand("INLINE_RECURSIVE"),
            Pragma::Unroll if self.has_waiting_call || self.members.len() > 1 => {
                refusal.demand("UNROLL_BOUNDS")
            }
            Pragma::Unroll if self.prints => refusal.demand("EFFECT"),
            _ => {}
        }
        refusal
    }
}

fn empty(builder: Builder) -> &'static str {
    match builder {
        Builder::List => "[]",
        Builder::Vine => "Bud",
        Builder::Sum | Builder::Product => "v",
    }
}

/// The function that makes an int of what is built.
fn size_of(builder: Builder) -> &'static str {
    match builder {
        Builder::List => "size_list",
        Builder::Vine => "digest_vine 0",
        Builder::Sum | Builder::Product => "id",
    }
}
