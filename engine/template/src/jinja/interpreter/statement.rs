//! Runs tags.

use std::sync::Arc;

use playbox_value::{Error, Result, Value};

use super::super::budget;
use super::super::syntax::ast::{self, Application, Body, Expression, Statement, Target};
use super::Interpreter;
use super::objects::{Macro, Namespace, object};

/// How a body ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flow {
    Done,
    Break,
    Continue,
}

impl Interpreter<'_> {
    pub(super) fn run(&mut self, body: &[Statement]) -> Result<Flow> {
        budget::with_stack(|| {
            for statement in body {
                match self.statement(statement)? {
                    Flow::Done => {}
                    flow => return Ok(flow),
                }
            }
            Ok(Flow::Done)
        })
    }

    fn statement(&mut self, statement: &Statement) -> Result<Flow> {
        match statement {
            // After `extends`, only the parent writes.
            Statement::Text(_) | Statement::Output(_) | Statement::Block(_) if self.inheritance.muted => {}
            Statement::Text(text) => self.output.push_text(text)?,
            Statement::Output(expression) => self.emit(expression)?,
            Statement::If(branches, otherwise) => return self.conditional(branches, otherwise),
            Statement::For(definition) => {
                let items = self.unread(&definition.items)?;
                let items = self.checked(items, &definition.items)?;
                return self.run_loop(definition, &items, 0);
            }
            Statement::Set(target, value) => self.unread(value).and_then(|value| self.assign(target, value))?,
            Statement::SetBlock(target, filters, body) => {
                self.filtered(filters, body).and_then(|value| self.assign(target, value))?
            }
            Statement::FilterBlock(filters, body) => {
                self.filtered(filters, body).and_then(|value| self.write(value))?
            }
            Statement::With(assignments, body) => return self.with(assignments, body),
            Statement::Macro(definition) => {
                let value = self.macro_value(definition);
                self.define(&definition.name, value);
            }
            Statement::Call(call, body) => {
                let caller = self.macro_value(body);
                self.call(call, Some(caller))
                    .and_then(|value| self.write(value))
                    .map_err(|error| self.locate(error, &call.place))?;
            }
            Statement::Do(expression) => drop(self.evaluate(expression)?),
            Statement::Break => return Ok(Flow::Break),
            Statement::Continue => return Ok(Flow::Continue),
            Statement::Include { name, ignore_missing, with_context } => {
                self.include(name, *ignore_missing, *with_context)?
            }
            Statement::Import { name, binding, with_context } => self.import(name, binding, *with_context)?,
            Statement::Extends(name) => self.extend(name)?,
            Statement::Block(block) => self.place_block(block)?,
        }
        Ok(Flow::Done)
    }

    pub(super) fn emit(&mut self, expression: &Expression) -> Result<()> {
        let value = if self.notes.is_some() { self.evaluate(expression)? } else { self.require(expression)? };
        self.write(value).map_err(|error| self.locate(error, &expression.place))
    }

    fn write(&mut self, value: Value) -> Result<()> {
        let value = match &mut self.notes {
            Some(notes) => notes.finish(&value)?,
            None => value,
        };
        value.defined()?;
        self.output.push(value)
    }

    fn conditional(&mut self, branches: &[(Expression, Body)], otherwise: &Body) -> Result<Flow> {
        for (condition, body) in branches {
            if self.is_true(condition)? {
                return self.run(body);
            }
        }
        self.run(otherwise)
    }

    fn with(&mut self, assignments: &[(Target, Expression)], body: &Body) -> Result<Flow> {
        let values = assignments.iter().map(|(_, value)| self.unread(value)).collect::<Result<Vec<_>>>()?;
        self.in_frame(self.frame, |this| {
            assignments.iter().zip(values).try_for_each(|((target, _), value)| this.assign(target, value))?;
            this.run(body)
        })
    }

    fn filtered(&mut self, filters: &[Application], body: &Body) -> Result<Value> {
        let captured = self.in_frame(self.frame, |this| this.capture(|this| this.run(body).map(drop)))?;
        filters.iter().try_fold(captured, |value, filter| self.filter(&value, filter))
    }

    fn macro_value(&mut self, definition: &Arc<ast::Macro>) -> Value {
        object(Macro { definition: definition.clone(), closure: self.closure() })
    }

    pub(super) fn assign(&mut self, target: &Target, value: Value) -> Result<()> {
        match target {
            Target::Name(name) => self.define(name, value),
            Target::Tuple(targets, place) => {
                let items = self.open(value).iterate().map_err(|error| self.locate(error, place))?;
                if items.len() != targets.len() {
                    return Err(self.locate(
                        Error::new(format!("cannot unpack {} values into {} names", items.len(), targets.len())),
                        place,
                    ));
                }
                budget::with_stack(|| {
                    targets.iter().zip(&items).try_for_each(|(target, item)| self.assign(target, item.clone()))
                })?;
            }
            Target::Attribute(namespace, name) => match self.require(namespace)?.as_object::<Namespace>() {
                Some(namespace) => {
                    namespace.set(name, if value.needs_rendering() { self.settle(value)? } else { value })
                }
                None => {
                    let error = Error::new("only the attributes of a `namespace()` can be set");
                    return Err(self.locate(error.with_hint("for a dictionary, call `.update()`"), &namespace.place));
                }
            },
        }
        Ok(())
    }
}
