//! The grammar of tags.

use std::sync::Arc;

use playbox_value::Text;

use super::ast::{Application, Binding, Block, Body, Expression, For, Kind, Macro, Statement, Target};
use super::lexer::Token;
use super::literal::convert_newlines;
use super::parser::{Parser, Role};
use super::{Parse, Place, fault};

const TAGS: [&str; 17] = [
    "if", "for", "set", "with", "filter", "macro", "call", "include", "import", "from", "extends", "block", "do",
    "print", "break", "continue", "raw",
];

impl<'a> Parser<'a> {
    /// Statements up to a tag named in `enders`, whose name is consumed and returned. `opener` is
    /// the tag that they are inside.
    pub(super) fn body(&mut self, enders: &[&str], opener: &Place) -> Parse<(Body, &'a str)> {
        let (depth, mut body) = (self.depth, Vec::new());
        loop {
            self.depth = depth;
            let token = self.peek().clone();
            self.advance();
            match token {
                Token::Text(text) => body.push(Statement::Text(convert_newlines(text, self.newline).into())),
                Token::OutputStart => {
                    body.push(Statement::Output(self.tuple(Self::expression)?));
                    self.expect_tag_end()?;
                }
                Token::StatementStart => {
                    let (place, name) = (self.place(), self.name()?);
                    if enders.contains(&name) {
                        return Ok((body, name));
                    }
                    body.push(self.nested(|parser| parser.statement(name, &place, enders))?);
                    self.expect_tag_end()?;
                }
                _ => {
                    let unclosed = |ender| Err(fault(format!("this tag has no `{ender}`"), opener.clone()));
                    return enders.last().map_or(Ok((body, "")), unclosed);
                }
            }
        }
    }

    /// The end of an opening tag, then its body.
    fn inner(&mut self, enders: &[&str], opener: &Place) -> Parse<(Body, &'a str)> {
        self.eat(":");
        self.expect_tag_end()?;
        self.body(enders, opener)
    }

    /// A body whose output is captured, and that `break` cannot leave.
    fn enclosed(&mut self, ender: &str, opener: &Place) -> Parse<Body> {
        let in_loop = std::mem::take(&mut self.in_loop);
        let (body, _) = self.inner(&[ender], opener)?;
        self.in_loop = in_loop;
        Ok(body)
    }

    fn statement(&mut self, name: &str, place: &Place, enders: &[&str]) -> Parse<Statement> {
        Ok(match name {
            "if" => self.conditional(place)?,
            "for" => self.for_loop(place)?,
            "set" => self.set(place)?,
            "with" => self.with(place)?,
            "filter" => {
                let first = self.filter()?;
                Statement::FilterBlock(self.filters(vec![first])?, self.enclosed("endfilter", place)?)
            }
            "macro" => {
                let (name, parameters) = (self.new_name()?, self.parameters()?);
                Statement::Macro(self.macro_body(name, parameters, "endmacro", place)?)
            }
            "call" => self.call_block(place)?,
            "include" => {
                let name = self.expression()?;
                let ignore_missing = self.eat("ignore") && self.expect("missing").map(|()| true)?;
                Statement::Include { name, ignore_missing, with_context: self.context().unwrap_or(true) }
            }
            "import" | "from" => self.import(name == "import")?,
            "extends" => Statement::Extends(self.expression()?),
            "block" => self.block(place)?,
            "print" => Statement::Output(self.expression()?),
            "do" => Statement::Do(self.tuple(Self::expression)?),
            // Ansible never escapes HTML, so this tag only opens a scope.
            "autoescape" => self
                .expression()
                .and_then(|_| Ok(Statement::With(Vec::new(), self.inner(&["endautoescape"], place)?.0)))?,
            "break" if self.in_loop => Statement::Break,
            "continue" if self.in_loop => Statement::Continue,
            "break" | "continue" => return Err(fault(format!("`{name}` is outside a loop"), place.clone())),
            _ => {
                let mut fault = fault(format!("unexpected tag `{name}`"), place.clone());
                fault.error.hint = enders.last().map(|ender| format!("the innermost open tag ends with `{ender}`"));
                fault.error = fault.error.suggest(name, TAGS.iter().chain(enders));
                return Err(fault);
            }
        })
    }

    fn conditional(&mut self, place: &Place) -> Parse<Statement> {
        let (depth, mut branches) = (self.depth, Vec::new());
        loop {
            let condition = self.tuple(Self::or)?;
            self.depth = depth;
            let (body, ender) = self.inner(&["elif", "else", "endif"], place)?;
            branches.push((condition, body));
            match ender {
                "else" => return Ok(Statement::If(branches, self.inner(&["endif"], place)?.0)),
                "endif" => return Ok(Statement::If(branches, Vec::new())),
                _ => {}
            }
        }
    }

    fn for_loop(&mut self, place: &Place) -> Parse<Statement> {
        let target = self.targets()?;
        self.expect("in")?;
        let items = self.tuple(Self::or)?;
        let filter = self.eat("if").then(|| self.expression()).transpose()?;
        let recursive = self.eat("recursive");
        let in_loop = std::mem::replace(&mut self.in_loop, true);
        let (body, ender) = self.inner(&["else", "endfor"], place)?;
        self.in_loop = in_loop;
        let otherwise = if ender == "else" { self.inner(&["endfor"], place)?.0 } else { Vec::new() };
        Ok(Statement::For(Arc::new(For { target, items, filter, recursive, body, otherwise })))
    }

    fn targets(&mut self) -> Parse<Target> {
        let (start, first) = (self.place().start, self.target()?);
        if !self.at(",") {
            return Ok(first);
        }
        let mut targets = vec![first];
        while self.eat(",") && !["in", "=", ")"].iter().any(|end| self.at(end)) {
            targets.push(self.target()?);
        }
        Ok(Target::Tuple(targets, self.since(start)))
    }

    fn target(&mut self) -> Parse<Target> {
        if self.eat("(") {
            let inner = self.nested(Self::targets)?;
            return self.expect(")").map(|()| inner);
        }
        let (place, name) = (self.place(), self.new_name()?);
        if self.eat(".") {
            return Ok(Target::Attribute(Box::new(Expression { kind: Kind::Name(name), place }), self.name()?.into()));
        }
        Ok(Target::Name(name))
    }

    fn filters(&mut self, mut filters: Vec<Application>) -> Parse<Vec<Application>> {
        while self.eat("|") {
            filters.push(self.filter()?);
        }
        Ok(filters)
    }

    fn set(&mut self, place: &Place) -> Parse<Statement> {
        let target = self.targets()?;
        if self.eat("=") {
            return Ok(Statement::Set(target, self.tuple(Self::expression)?));
        }
        Ok(Statement::SetBlock(target, self.filters(Vec::new())?, self.enclosed("endset", place)?))
    }

    fn with(&mut self, place: &Place) -> Parse<Statement> {
        let mut assignments = Vec::new();
        while self.peek() != &Token::TagEnd && (assignments.is_empty() || self.eat(",")) {
            let target = self.targets()?;
            self.expect("=")?;
            assignments.push((target, self.expression()?));
        }
        Ok(Statement::With(assignments, self.inner(&["endwith"], place)?.0))
    }

    fn parameters(&mut self) -> Parse<Vec<(Text, Option<Expression>)>> {
        self.expect("(")?;
        self.separated(")", |parser| {
            Ok((parser.new_name()?, parser.eat("=").then(|| parser.expression()).transpose()?))
        })
    }

    fn macro_body(
        &mut self,
        name: Text,
        parameters: Vec<(Text, Option<Expression>)>,
        ender: &str,
        place: &Place,
    ) -> Parse<Arc<Macro>> {
        let earlier = self.parsed.mentions.len();
        let body = self.enclosed(ender, place)?;
        let reads = |name| {
            self.parsed.mentions[earlier..].iter().any(|mention| mention.role == Role::Read && mention.name == name)
        };
        Ok(Arc::new(Macro { name, parameters, takes_varargs: reads("varargs"), takes_kwargs: reads("kwargs"), body }))
    }

    fn call_block(&mut self, place: &Place) -> Parse<Statement> {
        let parameters = if self.at("(") { self.parameters()? } else { Vec::new() };
        let call = self.expression()?;
        if !matches!(call.kind, Kind::Call(..) | Kind::Method(..)) {
            return Err(fault("expected a call", call.place));
        }
        Ok(Statement::Call(call, self.macro_body("caller".into(), parameters, "endcall", place)?))
    }

    /// `with context` or `without context`, if either is here.
    fn context(&mut self) -> Option<bool> {
        let with = self.at("with");
        let is_here = self.peek_second() == &Token::Name("context") && (self.eat("with") || self.eat("without"));
        (is_here && self.eat("context")).then_some(with)
    }

    fn import(&mut self, whole: bool) -> Parse<Statement> {
        let name = self.expression()?;
        self.expect(if whole { "as" } else { "import" })?;
        let binding = if whole {
            Binding::Module(self.new_name()?)
        } else {
            let mut names = Vec::new();
            while names.is_empty() || (self.eat(",") && self.peek_second() != &Token::Name("context")) {
                let exported = self.new_name()?;
                names.push((exported.clone(), if self.eat("as") { self.new_name()? } else { exported }));
            }
            Binding::Names(names)
        };
        Ok(Statement::Import { name, binding, with_context: self.context().unwrap_or(false) })
    }

    fn block(&mut self, place: &Place) -> Parse<Statement> {
        let name = self.name()?;
        let (scoped, required) = (self.eat("scoped"), self.eat("required"));
        let body = self.enclosed("endblock", place)?;
        self.eat(name);
        let block = Arc::new(Block { name: name.into(), scoped, required, body });
        if self.parsed.blocks.insert(block.name.clone(), block.clone()).is_some() {
            return Err(fault(format!("the block `{name}` is defined twice"), place.clone()));
        }
        Ok(Statement::Block(block))
    }
}
