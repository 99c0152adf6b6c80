//! Runs `for`.
//!
//! Items are taken one at a time, as in Python. So a loop's `if` sees what earlier passes did, which
//! is how templates stop early or skip repeats, and a loop over a list sees the list grow.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use playbox_value::{Result, Text, Value};

use super::super::budget;
use super::super::compile::Template;
use super::super::syntax::ast::For;
use super::Interpreter;
use super::objects::Loop;
use super::statement::Flow;

/// A loop that is under way.
pub(super) struct Running {
    state: Arc<Loop>,
    definition: Arc<For>,
    template: Arc<Template>,
    frame: Option<usize>,
    /// A list, and how many of its items have been taken.
    source: Value,
    taken: usize,
}

impl Interpreter<'_> {
    pub(super) fn run_loop(&mut self, definition: &Arc<For>, items: &Value, depth: usize) -> Result<Flow> {
        let source = Value::List(items.iterate().map_err(|error| self.locate(error, &definition.items.place))?);
        let recursion = definition.recursive.then(|| (definition.clone(), self.closure()));
        let state = Arc::new(Loop { depth, recursion, ..Loop::default() });
        let (template, frame) = (self.template.clone(), self.frame);
        self.loops.push(Running {
            state: state.clone(),
            definition: definition.clone(),
            template,
            frame,
            source,
            taken: 0,
        });
        let result = self.passes(definition, &state);
        self.loops.pop();
        result?;
        match state.item(0) {
            Some(_) => Ok(Flow::Done),
            None => self.in_frame(frame, |this| this.run(&definition.otherwise)),
        }
    }

    /// Each pass starts with fresh names, so a `set` in one is not seen by the next.
    fn passes(&mut self, definition: &For, state: &Arc<Loop>) -> Result<()> {
        let (level, name) = (self.loops.len() - 1, Text::from("loop"));
        for index in 0.. {
            self.take_items(level, index + 1)?;
            let Some(item) = state.item(index) else { break };
            state.index.store(index, Relaxed);
            let flow = self.in_frame(self.frame, |this| {
                this.assign(&definition.target, item)?;
                this.define(&name, Value::Object(state.clone()));
                this.run(&definition.body)
            })?;
            if flow == Flow::Break {
                break;
            }
        }
        Ok(())
    }

    /// Takes items until the loop has accepted `wanted` of them, or there are no more.
    fn take_items(&mut self, level: usize, wanted: usize) -> Result<()> {
        while self.loops[level].state.accepted() < wanted {
            let running = &mut self.loops[level];
            let Some(item) = self.changes.current(running.source.clone()).get_item(&running.taken.into()) else {
                break;
            };
            running.taken += 1;
            let Running { definition, template, frame, .. } = &*running;
            budget::spend(1).map_err(|error| error.at(&template.locate(&definition.items.place)))?;
            if definition.filter.is_some() {
                let (definition, template, frame) = (definition.clone(), template.clone(), *frame);
                if !self.in_template(&template, |this| this.in_frame(frame, |this| this.accepts(&definition, &item)))? {
                    continue;
                }
            }
            self.loops[level].state.accept(item);
        }
        Ok(())
    }

    fn accepts(&mut self, definition: &For, item: &Value) -> Result<bool> {
        self.assign(&definition.target, item.clone())?;
        definition.filter.as_ref().map_or(Ok(true), |filter| self.is_true(filter))
    }

    /// Takes the items that an attribute of `loop` depends on.
    pub(super) fn look_ahead(&mut self, state: &Loop, attribute: &str) -> Result<()> {
        let wanted = match attribute {
            "last" | "nextitem" => state.index.load(Relaxed) + 2,
            "length" | "revindex" | "revindex0" => usize::MAX,
            _ => return Ok(()),
        };
        let level = self.loops.iter().rposition(|running| std::ptr::eq(&*running.state, state));
        level.map_or(Ok(()), |level| self.take_items(level, wanted))
    }
}
