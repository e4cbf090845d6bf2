//! The grammar of a file: tokens in, top-level items and a final expression out.

use super::lexer::TokenKind;
use super::parser::{Parser, is_capitalised};
use super::sugar;
use super::terms::{Constant, Name, qualify};
use super::tree::{Ast, AstDefinition, AstItem, AstNode, AstTypeDeclaration, AstTypeForm, Word};
use crate::stage0::support::core::not_core;
use crate::stage0::support::diagnostic::{Code, Outcome, Report, refuse};
use crate::stage0::support::source::Span;

impl Parser<'_, '_> {
    /// Adds the file's items to the loader's, and gives its final expression.
    pub fn file(&mut self) -> Outcome<Ast> {
        let result = self.items()?;
        if *self.peek() != TokenKind::End {
            return Err(self.expected("the end of the file after its final expression"));
        }
        self.unused_embed_pragma().map_or(Ok(result), |pragma| Err(misplaced_embed(pragma)))
    }

    fn items(&mut self) -> Outcome<Ast> {
        while *self.peek() != TokenKind::End {
            if let Some(result) = self.apart(Self::item)? {
                return Ok(result);
            }
        }
        Ok(sugar::unit(self.span()))
    }

    /// Gives the final expression, once that is reached.
    fn item(&mut self) -> Outcome<Option<Ast>> {
        let start = self.span();
        let item = match self.fixed() {
            "import" => return self.import().map(|()| None),
            "type" => self.type_declaration(None)?,
            "module" => self.nested(Self::module)?,
            "extern" => self.intrinsic()?,
            "let" => {
                let definition = self.definition()?;
                if self.accept("in") {
                    let body = self.chained()?;
                    return Ok(Some(self.finish(start, AstNode::Let(vec![definition], body))));
                }
                if !self.accept(";") {
                    return Err(self.expected("`;` or `in`"));
                }
                AstItem::Definition(definition)
            }
            _ => return self.expression().map(Some),
        };
        self.loader.items.push(item);
        Ok(None)
    }

    fn import(&mut self) -> Outcome<()> {
        self.expect("import")?;
        let (TokenKind::Literal(Constant::Str(target)), span) = (self.peek().clone(), self.span()) else {
            return Err(self.expected("a path in quotes"));
        };
        self.advance();
        self.expect(";")?;
        self.loader.import(self.path, &String::from_utf8_lossy(&target), span)
    }

    fn intrinsic(&mut self) -> Outcome<AstItem> {
        if !self.loader.in_runtime {
            return Err(not_core(self.span(), "`extern`"));
        }
        self.expect("extern")?;
        self.expect("fn")?;
        let (word, ty) = self.field(":", Self::ty)?;
        self.expect(";")?;
        Ok(AstItem::Intrinsic(word, ty))
    }

    fn module(&mut self) -> Outcome<AstItem> {
        self.expect("module")?;
        let name = self.word("the module's name")?.name;
        self.loader.vocabulary.modules.insert(name.clone());
        self.expect("{")?;
        let mut items = Vec::new();
        while !self.accept("}") {
            items.push(self.apart(|parser| parser.member(&name))?);
        }
        self.accept(";");
        Ok(AstItem::Module(name, items))
    }

    fn member(&mut self, module: &Name) -> Outcome<AstItem> {
        match self.fixed() {
            "type" => self.type_declaration(Some(module)),
            "module" => Err(not_core(self.span(), "a nested module")),
            "let" => {
                let definition = self.definition()?;
                self.expect(";")?;
                Ok(AstItem::Definition(definition))
            }
            _ => Err(self.expected("`let`, `type` or `}`")),
        }
    }

    /// `let pattern = value` or `let rec name = value and ...`, without what follows it.
    pub fn definition(&mut self) -> Outcome<AstDefinition> {
        let embed = self.take_embed_pragma();
        self.expect("let")?;
        let definition = if self.accept("rec") {
            AstDefinition::Recursive(self.several("and", |parser| {
                let word = parser.word("the function's name")?;
                parser.expect("=")?;
                Ok((word, parser.expression()?))
            })?)
        } else {
            let pattern = self.pattern()?;
            self.expect("=")?;
            AstDefinition::Bind(pattern, self.expression()?)
        };
        match embed {
            Some(pragma) => self.embed(pragma, definition),
            None => Ok(definition),
        }
    }

    /// Puts a file's text in the place of `read_file "literal"`.
    fn embed(&mut self, pragma: Span, definition: AstDefinition) -> Outcome<AstDefinition> {
        if let AstDefinition::Bind(pattern, value) = definition
            && pattern.variable().is_some()
            && let AstNode::Apply(function, arguments) = &*value.node
            && matches!(&*function.node, AstNode::Name(name) if &**name == "read_file")
            && let [argument] = &arguments[..]
            && let AstNode::Literal(Constant::Str(path)) = &*argument.node
        {
            let text = self.loader.embed(&String::from_utf8_lossy(path), argument.span)?;
            let literal = AstNode::Literal(Constant::Str(text.into()));
            return Ok(AstDefinition::Bind(pattern, Ast::new(literal, value.span)));
        }
        Err(misplaced_embed(pragma))
    }

    fn type_declaration(&mut self, module: Option<&Name>) -> Outcome<AstItem> {
        self.expect("type")?;
        let parameters = match self.peek() {
            TokenKind::TypeVariable(_) => vec![self.type_variable()?],
            TokenKind::Fixed("(") => {
                self.advance();
                self.separated(")", Self::type_variable)?
            }
            _ => Vec::new(),
        };
        let word = self.word("the type's name")?;
        self.expect("=")?;
        let form = self.type_form()?;
        self.expect(";")?;
        self.learn(&word, &form, module);
        Ok(AstItem::Type(AstTypeDeclaration { word, parameters, form }))
    }

    fn type_form(&mut self) -> Outcome<AstTypeForm> {
        if self.accept("{") {
            return Ok(AstTypeForm::Record(self.separated("}", |parser| parser.field(":", Self::ty))?));
        }
        let starts_variant =
            self.at_constructor() && matches!(self.peek_ahead(1), TokenKind::Fixed("|" | "of"));
        if !(starts_variant || self.accept("|")) {
            return Ok(AstTypeForm::Alias(self.ty()?));
        }
        Ok(AstTypeForm::Variant(self.several("|", |parser| {
            if !parser.at_constructor() {
                return Err(parser.expected("a constructor, which starts with a capital letter"));
            }
            let word = parser.word("a constructor")?;
            Ok((word, parser.accept("of").then(|| parser.ty()).transpose()?))
        })?))
    }

    fn at_constructor(&self) -> bool {
        matches!(self.peek(), TokenKind::Name(name) if is_capitalised(name))
    }

    /// Notes the names that change how later text is parsed.
    fn learn(&mut self, word: &Word, form: &AstTypeForm, module: Option<&Name>) {
        let vocabulary = &mut self.loader.vocabulary;
        let spellings = |word: &Word| {
            module.map(|module| qualify(module, &word.name)).into_iter().chain([word.name.clone()])
        };
        match form {
            AstTypeForm::Alias(_) => {}
            AstTypeForm::Record(_) => vocabulary.records.extend(spellings(word)),
            AstTypeForm::Variant(constructors) => {
                for (constructor, payload) in constructors {
                    for name in spellings(constructor) {
                        match payload {
                            Some(_) => vocabulary.constructors_with_payload.insert(name),
                            None => vocabulary.constructors_with_payload.remove(&name),
                        };
                    }
                }
            }
        }
    }
}

fn misplaced_embed(pragma: Span) -> Box<Report> {
    refuse(Code::Attribute, pragma, "`//@embed` must come before `let name = read_file \"literal\"`")
}
