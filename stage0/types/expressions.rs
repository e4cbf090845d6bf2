//! Inference for expressions: a tree in, a typed tree and its type out.

use super::infer::{Inference, Meaning};
use super::store::{BOOL, FUNCTION, INT, STR, Shape, TUPLE, Ty, TypeStore, UNIT};
use super::typed::{Arm, Expr};
use super::unify::Instantiation;
use crate::stage0::support::core::value_beyond_core;
use crate::stage0::support::diagnostic::{Code, Outcome, refuse};
use crate::stage0::support::source::Span;
use crate::stage0::syntax::terms::{Constant, Name, Operator};
use crate::stage0::syntax::tree::{Ast, AstArm, AstDefinition, AstNode, AstType};

pub type Typed = Outcome<(Expr, Ty)>;

pub fn type_of_constant(constant: &Constant) -> Ty {
    TypeStore::primitive(match constant {
        Constant::Int(_) => INT,
        Constant::Bool(_) => BOOL,
        Constant::Str(_) => STR,
        Constant::Unit => UNIT,
    })
}

impl Inference {
    pub fn expression(&mut self, tree: &Ast) -> Typed {
        self.by_form(tree).inspect(|(_, ty)| self.unmeasured.push((*ty, tree.span)))
    }

    fn by_form(&mut self, tree: &Ast) -> Typed {
        match &*tree.node {
            AstNode::Literal(constant) => Ok((Expr::Literal(constant.clone()), type_of_constant(constant))),
            AstNode::Name(name) => self.name(name, tree.span),
            AstNode::Lambda(..) => self.lambda(tree),
            AstNode::Apply(function, arguments) => self.application(function, arguments),
            AstNode::Let(definitions, body) => self.let_chain(definitions, body),
            AstNode::If(condition, yes, no) => self.conditional(condition, yes, no),
            AstNode::Match(subject, arms) => self.match_expression(subject, arms),
            AstNode::Binary(operator, left, right) if operator.is_comparison() => {
                self.comparison(*operator, left, right)
            }
            AstNode::Binary(operator, left, right) => self.arithmetic(*operator, left, right),
            AstNode::Negate(operand) => self.negation(operand),
            AstNode::Tuple(items) => self.tuple(items),
            AstNode::Variant(word, payload) => self.variant(word, payload.as_ref()),
            AstNode::List(items, rest) => self.list(items, rest, tree.span),
            AstNode::Record(word, fields) => self.record(word, fields),
            AstNode::Update(base, fields) => self.update(base, fields),
            AstNode::Project(record, field) => self.projection(record, field),
            AstNode::Annotate(inner, annotation) => self.annotated(inner, annotation),
        }
    }

    /// An expression that must have the type `expected`.
    pub fn checked(&mut self, tree: &Ast, expected: Ty) -> Outcome<Expr> {
        let (typed, found) = self.expression(tree)?;
        self.expect(expected, found, last_part(tree).span)?;
        Ok(typed)
    }

    fn annotated(&mut self, inner: &Ast, annotation: &AstType) -> Typed {
        let ty = self.annotation(annotation)?;
        Ok((self.checked(inner, ty)?, ty))
    }

    fn name(&mut self, name: &Name, span: Span) -> Typed {
        let Some((meaning, scheme)) = self.values.get(name) else {
            let unknown = || refuse(Code::Name, span, format!("unknown name `{name}`"));
            return Err(value_beyond_core(name, span).unwrap_or_else(unknown));
        };
        let (mut ty, mut chosen) = (scheme.ty, Instantiation::new());
        if scheme.is_polymorphic {
            ty = self.store.instantiate(ty, self.level, &mut chosen).map_err(|large| large.at(span))?;
        }
        let typed = match *meaning {
            Meaning::Variable(binder) => Expr::Variable(binder),
            Meaning::Member(member) => {
                Expr::Use(member, scheme.quantified.iter().map(|variable| chosen[variable]).collect())
            }
            Meaning::Intrinsic => Expr::Intrinsic(name.clone(), ty, Vec::new()),
        };
        Ok((typed, ty))
    }

    fn application(&mut self, function: &Ast, arguments: &[Ast]) -> Typed {
        let (callee, mut ty) = self.expression(function)?;
        let mut typed = Vec::with_capacity(arguments.len());
        for argument in arguments {
            let (parameter, result) = self.as_function(ty, function.span, typed.len())?;
            typed.push(self.checked(argument, parameter)?);
            ty = result;
        }
        Ok(match callee {
            Expr::Intrinsic(name, whole, earlier) if earlier.is_empty() => {
                (Expr::Intrinsic(name, whole, typed), ty)
            }
            _ => (Expr::Apply(Box::new(callee), typed), ty),
        })
    }

    /// The parameter and result of `ty`: the type of what is at `span`, after `given` arguments.
    fn as_function(&mut self, ty: Ty, span: Span, given: usize) -> Outcome<(Ty, Ty)> {
        match self.store.compress(ty).1 {
            Shape::Applied(FUNCTION, parts) => Ok((parts[0], parts[1])),
            Shape::Variable { .. } => {
                let (parameter, result) = (self.fresh(), self.fresh());
                let function = self.store.function(&[parameter], result);
                self.expect(function, ty, span)?;
                Ok((parameter, result))
            }
            Shape::Applied(..) => {
                let found = self.describe(ty);
                let message = match given {
                    0 => format!("expected a function, found `{found}`"),
                    _ => format!("this function has too many arguments: after {given} it gives `{found}`"),
                };
                Err(refuse(Code::Type, span, message))
            }
        }
    }

    fn let_chain(&mut self, definitions: &[AstDefinition], body: &Ast) -> Typed {
        self.scoped(|inference| {
            let typed = definitions.iter().map(|definition| inference.definition(definition, false));
            let typed = typed.collect::<Outcome<_>>()?;
            let (body, ty) = inference.expression(body)?;
            Ok((Expr::Let(typed, Box::new(body)), ty))
        })
    }

    fn conditional(&mut self, condition: &Ast, yes: &Ast, no: &Ast) -> Typed {
        let condition = self.checked(condition, TypeStore::primitive(BOOL))?;
        // The branch that `&&` or a missing `else` supplies is never the one at fault.
        let (yes, no, ty) =
            if let AstNode::Literal(constant @ (Constant::Unit | Constant::Bool(_))) = &*no.node {
                let ty = type_of_constant(constant);
                (self.checked(yes, ty)?, Expr::Literal(constant.clone()), ty)
            } else {
                let (yes, ty) = self.expression(yes)?;
                (yes, self.checked(no, ty)?, ty)
            };
        Ok((Expr::If(Box::new([condition, yes, no])), ty))
    }

    fn match_expression(&mut self, subject: &Ast, arms: &[AstArm]) -> Typed {
        let (subject, subject_type) = self.expression(subject)?;
        let result = self.fresh();
        let mut typed = Vec::with_capacity(arms.len());
        for arm in arms {
            typed.push(self.scoped(|inference| inference.arm(arm, subject_type, result))?);
        }
        Ok((Expr::Match(Box::new(subject), typed), result))
    }

    fn arm(&mut self, arm: &AstArm, subject: Ty, result: Ty) -> Outcome<Arm> {
        let (patterns, binders) = self.alternatives(&arm.patterns, subject, false)?;
        let guard =
            arm.guard.as_ref().map(|guard| self.checked(guard, TypeStore::primitive(BOOL))).transpose()?;
        Ok(Arm { patterns, binders, guard, body: self.checked(&arm.body, result)? })
    }

    fn comparison(&mut self, operator: Operator, left: &Ast, right: &Ast) -> Typed {
        let (first, ty) = self.expression(left)?;
        let second = self.checked(right, ty)?;
        if matches!(operator, Operator::Equal | Operator::NotEqual) && self.store.is(ty, FUNCTION) {
            return Err(refuse(Code::Type, left.span.join(right.span), "functions cannot be compared"));
        }
        self.store.observe(ty).map_err(|large| large.at(left.span))?;
        Ok((Expr::Binary(operator, ty, Box::new([first, second])), TypeStore::primitive(BOOL)))
    }

    fn arithmetic(&mut self, operator: Operator, left: &Ast, right: &Ast) -> Typed {
        let ty = TypeStore::primitive(if operator == Operator::Concatenate { STR } else { INT });
        let operands = [self.checked(left, ty)?, self.checked(right, ty)?];
        Ok((Expr::Binary(operator, ty, Box::new(operands)), ty))
    }

    fn negation(&mut self, operand: &Ast) -> Typed {
        let ty = TypeStore::primitive(INT);
        let operands = [Expr::Literal(Constant::Int(0)), self.checked(operand, ty)?];
        Ok((Expr::Binary(Operator::Subtract, ty, Box::new(operands)), ty))
    }

    fn tuple(&mut self, items: &[Ast]) -> Typed {
        let (typed, types): (Vec<_>, Vec<_>) =
            items.iter().map(|item| self.expression(item)).collect::<Outcome<_>>()?;
        Ok((Expr::Tuple(typed), self.store.apply(TUPLE, &types)))
    }
}

/// The part of an expression that gives it its type.
fn last_part(mut tree: &Ast) -> &Ast {
    while let AstNode::Let(_, body) = &*tree.node {
        tree = body;
    }
    tree
}
