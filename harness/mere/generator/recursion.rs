//! Groups of recursive functions that count down to zero: tail calls, and the recursion that
//! `//@tail_mod_cons` and `//@stackless` must run in constant stack.

use super::Generator;
use super::builders::Builder;
use super::program::Section;
use super::scope::{Binding, Origin};
use super::site::{Member, Site};
use super::types::{Class, Type};

/// What the estimate takes `deep` to be.
const DEEP: usize = 10_000;

#[derive(Clone, Copy, PartialEq)]
enum Style {
    TailCalls,
    Building(Builder),
    General,
}

impl Generator {
    /// A group that goes a few calls deep. Its first member comes into scope with its count given.
    pub(super) fn shallow_recursion(&mut self, depth: usize) -> String {
        let count = self.random.usize(1..10);
        let style = self.style();
        let with_pragma = !self.one_in(3);
        // Any closure may come to call this group, so under `//@stackless` it can apply no unknown one.
        let was_sealed = self.is_sealed;
        self.is_sealed |= style == Style::General && with_pragma;
        let ((definition, first), cost) =
            self.measured(|this| this.repeated(count, |this| this.group(style, with_pragma, depth.min(2))));
        self.is_sealed = was_sealed;
        let call = format!("{} {count}", first.name);
        let (text, result) = match style {
            Style::Building(builder) => self.digested(builder, &call, &first),
            _ => (call, first.result.clone()),
        };
        let kind = result.after(&first.parameters);
        self.scope.push(Binding {
            text: format!("({text})"),
            kind,
            free: Vec::new(),
            cost,
            origin: Origin::Function,
        });
        definition
    }

    /// A group that goes as deep as the command line says. Only the main function calls it.
    pub(super) fn deep_recursion(&mut self) -> Section {
        let style = self.style();
        let with_pragma = style != Style::TailCalls || self.one_in(2);
        let (definition, first) = self.repeated(DEEP, |this| this.group(style, with_pragma, 1));
        let call = format!("({} deep {})", first.name, self.each(&first.parameters, 1).join(" "));
        let uses = vec![match style {
            Style::Building(builder) => format!("({} {call})", builder.digest(&first.result).0),
            _ => call,
        }];
        Section { definitions: definition + ";", uses, ..Section::default() }
    }

    fn style(&mut self) -> Style {
        let builder =
            self.pick(&[Builder::List, Builder::List, Builder::Vine, Builder::Sum, Builder::Product]);
        self.pick(&[
            Style::TailCalls,
            Style::TailCalls,
            Style::Building(builder),
            Style::Building(builder),
            Style::General,
        ])
    }

    /// A function that makes `call` with the member's other arguments, and digests what it builds.
    fn digested(&mut self, builder: Builder, call: &str, member: &Member) -> (String, Type) {
        let names: Vec<String> = member.parameters.iter().map(|_| self.fresh_name("x")).collect();
        let (digest, result) = builder.digest(&member.result);
        (format!("fn ({}) -> {digest} ({call} {})", names.join(", "), names.join(" ")), result)
    }

    fn group(&mut self, style: Style, with_pragma: bool, depth: usize) -> (String, Member) {
        let shared = self.any_type(Class::Plain, 1);
        let most = self.pick(&[2, 2, 4]);
        let members = self.several(1..most, |this| {
            let most = this.pick(&[3, 3, 8]);
            Member {
                name: this.fresh_name("again"),
                parameters: this.several(1..most, |this| this.any_type(Class::Plain, 1)),
                result: if style == Style::General { this.any_type(Class::Plain, 1) } else { shared.clone() },
            }
        });
        let pragma = match style {
            _ if !with_pragma => "",
            Style::TailCalls if members.len() == 1 && self.one_in(4) => "//@unroll never\n",
            Style::TailCalls => "//@musttail\n",
            Style::Building(_) => "//@tail_mod_cons\n",
            Style::General => "//@stackless\n",
        };
        let mut definitions = Vec::new();
        for (index, own) in members.iter().enumerate() {
            let keyword = if index == 0 { "let rec" } else { "and" };
            let function =
                self.scoped(|this| this.member(style, own, &members[(index + 1) % members.len()], depth));
            definitions.push(format!("{pragma}{keyword} {} = {function}", own.name));
        }
        (definitions.join("\n"), members[0].clone())
    }

    fn member(&mut self, style: Style, own: &Member, next: &Member, depth: usize) -> String {
        let count = &self.fresh_name("count");
        let header: String = own.parameters.iter().map(|kind| self.parameter(kind)).collect();
        // Bodies read the count through a second name, which they are free to shadow.
        let copy = self.bind_fresh(&Type::Int);
        let site = Site { next, count, own, depth };
        let (base, step) = match style {
            Style::TailCalls => (
                self.expression(&own.result, depth),
                self.in_tail_position(depth, &mut |this| this.recursive_call(&site)),
            ),
            Style::Building(builder) => {
                (self.builder_base(builder, &site), self.builder_step(builder, &site))
            }
            Style::General => (
                self.expression(&own.result, depth),
                self.in_tail_position(depth, &mut |this| this.general_step(&site)),
            ),
        };
        format!("fn {count} -> {header}\nlet {copy} = {count} in\nif {count} <= 0 then {base}\nelse {step}")
    }

    /// `inside` under up to two constructs that keep it in tail position.
    pub(super) fn in_tail_position(
        &mut self,
        depth: usize,
        inside: &mut dyn FnMut(&mut Self) -> String,
    ) -> String {
        match self.random.u8(..6) {
            0 | 1 => inside(self),
            2 => self.around(0, &mut |this| this.around(0, inside)),
            _ => self.around(depth, inside),
        }
    }

    pub(super) fn recursive_call(&mut self, site: &Site) -> String {
        self.call_with_count(site, format!("({} - 1)", site.count))
    }

    fn call_with_count(&mut self, site: &Site, count: String) -> String {
        let mut arguments = vec![count];
        arguments.extend(self.each(&site.next.parameters, site.depth));
        self.application(&site.next.name, arguments)
    }

    /// Work before and after one deep call, and perhaps a second, shallow one.
    fn general_step(&mut self, site: &Site) -> String {
        self.scoped(|this| {
            let mut text = this.let_binding(site.depth);
            let mut calls = vec![this.recursive_call(site)];
            if this.one_in(2) {
                calls.push(this.call_with_count(site, format!("(min ({} - 1) 1)", site.count)));
                this.random.shuffle(&mut calls);
            }
            let names: Vec<String> = calls.iter().map(|_| this.bind_fresh(&site.next.result)).collect();
            text += &format!("let ({}) = ({}) in\n", names.join(", "), calls.join(", "));
            format!(
                "({text}note (mix 0 ({})) {})",
                names.join(", "),
                this.expression(&site.own.result, site.depth)
            )
        })
    }
}
