//! Variables that only name another one, such as `settings: "{{ site.defaults }}"`.
//!
//! Rendering one would render all of the list or dictionary that it names, and so run lookups in
//! entries that nobody reads. Following it leaves those entries as they were written.

use playbox_value::Value;

use super::super::compile::Template;
use super::super::methods;
use super::super::syntax::ast::{Expression, Kind, Statement};
use super::Interpreter;

/// A longer chain, or a cycle, is left to be rendered.
const MOST_FOLLOWED: usize = 32;

impl Interpreter<'_> {
    /// The list or dictionary that a template stands for, if it does nothing but name one.
    pub(super) fn aliased(&self, template: &Value) -> Option<Value> {
        // A template that changes things in place works on rendered copies.
        if self.changes.expected {
            return None;
        }
        let mut left = MOST_FOLLOWED;
        self.follow(template.clone(), &mut left).filter(|value| matches!(value, Value::List(_) | Value::Map(_)))
    }

    fn follow(&self, value: Value, left: &mut usize) -> Option<Value> {
        let Value::Template(text) = &value else { return Some(value) };
        *left = left.checked_sub(1)?;
        match &Template::from_string(text).ok()?.parsed.body[..] {
            [Statement::Output(expression)] => self.named(expression, left),
            _ => None,
        }
    }

    fn named(&self, expression: &Expression, left: &mut usize) -> Option<Value> {
        match &expression.kind {
            Kind::Name(name) => {
                self.scope.note_read(name);
                self.follow(self.scope.variables().get(name)?, left)
            }
            Kind::Path(base, steps) => steps.iter().try_fold(self.named(base, left)?, |value, step| {
                let Kind::Constant(key) = &step.key.kind else { return None };
                let is_method = step.dotted && key.as_str().is_some_and(methods::is_dictionary_method);
                self.follow(value.as_map().filter(|_| !is_method)?.get_value(key)?.clone(), left)
            }),
            _ => None,
        }
    }
}
