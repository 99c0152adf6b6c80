//! Reads lists of tasks, blocks and single tasks.

use std::sync::Arc;

use playbox_value::yaml::Node;
use playbox_value::{Diagnostic, ErrorKind, Result};

use super::inherit::{overlay, set, variable_name};
use super::vocabulary::Place;
use super::{Reader, given, malformed, one_or_many, setting, settings, text_of, wrong_type};
use crate::names::short_name;
use crate::playbook::scope::Scope;
use crate::playbook::{Action, ActionKind, Block, Loop, LoopControl, Meta, Register, Step, Task};

impl Reader<'_> {
    pub(super) fn steps(&mut self, list: Option<&Node>, scope: &Scope) -> Vec<Step> {
        let mut steps = Vec::new();
        for node in self.list(list, "tasks").iter().filter(|node| !node.is_null()) {
            if !self.admit(scope.depth, &node.span) {
                break;
            }
            if node.as_map().is_none() {
                self.report(wrong_type(node, "a task must be a map"));
            } else if ["block", "rescue", "always"].iter().any(|key| node.get(key).is_some()) {
                steps.push(self.block(node, scope));
            } else {
                let read = self.task(node, scope);
                steps.extend(self.check(read).unwrap_or_default());
            }
        }
        steps
    }

    /// Handlers stand alone: a block only hands down its keywords.
    pub(super) fn handlers(&mut self, list: Option<&Node>, scope: &Scope) -> Vec<Arc<Task>> {
        let mut pending = self.steps(list, &Scope { in_handlers: true, ..scope.clone() });
        pending.reverse();
        let mut handlers = Vec::new();
        while let Some(step) = pending.pop() {
            match step {
                Step::Task(task) => handlers.push(task),
                Step::Block(block) => {
                    if !block.rescue.is_empty() || !block.always.is_empty() {
                        self.warn(
                            Diagnostic::new("`rescue` and `always` never run in a block of handlers").at(&block.span),
                        );
                    }
                    pending.extend(block.block.iter().rev().cloned());
                }
                Step::Role(role) => pending.extend(role.steps.iter().rev().cloned()),
            }
        }
        handlers
    }

    fn block(&mut self, node: &Node, outer: &Scope) -> Step {
        self.check_keywords(node, Place::BLOCK);
        match node.get("block") {
            None => self.report(malformed(&node.span, "`rescue` and `always` need a `block` beside them")),
            Some(tasks) if tasks.is_null() => self.report(wrong_type(tasks, "`block` must be a list of tasks")),
            Some(_) => {}
        }
        let scope = self.enter(node, Place::BLOCK, outer).deeper();
        let [block, rescue, always] = ["block", "rescue", "always"].map(|key| self.steps(node.get(key), &scope));
        let retry = self.block_retry(node, scope);
        Step::Block(Arc::new(Block { span: node.span.clone(), block, rescue, always, retry }))
    }

    fn block_retry(&mut self, node: &Node, scope: Scope) -> Option<Arc<Task>> {
        let first = |keywords: [&str; 2]| keywords.into_iter().find_map(|keyword| given(node.get(keyword)));
        let Some(rule) = first(["until", "retries"]) else {
            let pause = first(["delay", "backoff"])?;
            self.report(malformed(
                &pause.span,
                "`delay` and `backoff` on a block need `until` or `retries` beside them",
            ));
            return None;
        };
        if scope.in_handlers {
            let fault = malformed(&rule.span, "a block of handlers cannot be retried");
            self.report(
                fault.with_hint("put the block in a file, and make the handler an `include_tasks` of that file"),
            );
        }
        let action = Action::bare("block".into(), node.span.clone(), ActionKind::Meta(Meta::Noop));
        Some(self.finish_task(node, action, scope))
    }

    /// One task, or all that an import stands for.
    pub(super) fn task(&mut self, node: &Node, outer: &Scope) -> Result<Vec<Step>> {
        let mut call = self.call(node, outer)?;
        let name = short_name(&call.action.written).to_owned();
        let is_include = matches!(name.as_str(), "include_tasks" | "include_role");
        let place = match (is_include, outer.in_handlers) {
            (false, false) => Place::TASK,
            (false, true) => Place::HANDLER,
            (true, false) => Place::INCLUDE,
            (true, true) => Place::HANDLER_INCLUDE,
        };
        self.check_task_keywords(node, call.key, place);
        if outer.in_handlers && matches!(name.as_str(), "import_role" | "include_role") {
            let fault = malformed(&call.action.span, format!("a handler cannot use `{name}`"));
            return Err(fault.with_hint("use `include_tasks` with the role's file"));
        }

        let mut scope = self.enter(node, place, outer);
        if call.key.as_str() == Some("local_action") {
            set(&mut scope, "delegate_to", &Node::from_value(&"localhost".into(), &call.key.span));
        }
        if matches!(name.as_str(), "import_tasks" | "import_role") {
            return self.import(node, &call.action, scope);
        }
        if is_include {
            let include = self.dynamic_include(node, &mut call, outer)?;
            overlay(&mut scope.include_params, &include.own_vars);
            (call.action.kind, call.action.name) = (ActionKind::Include(Box::new(include)), name);
        } else {
            self.resolve(&mut call.action, &scope)?;
        }
        Ok(vec![Step::Task(self.finish_task(node, call.action, scope))])
    }

    /// Refuses the keywords that only another kind of task takes.
    fn check_task_keywords(&mut self, node: &Node, action: &Node, place: Place) {
        for (key, _) in node.as_map().unwrap_or_default() {
            let is_misplaced = |name: &str| !place.takes(name) && Place::HANDLER.takes(name);
            if !std::ptr::eq(key, action) && key.as_str().is_some_and(is_misplaced) {
                match self.loader.settings.invalid_task_attribute_failed {
                    true => self.report(place.refuse(key)),
                    false => self.warn(place.refuse(key)),
                }
            }
        }
    }

    pub(super) fn finish_task(&mut self, node: &Node, action: Action, scope: Scope) -> Arc<Task> {
        let repeat = repeat(node);
        Arc::new(Task {
            number: self.loader.task_count.fetch_add(1, std::sync::atomic::Ordering::Relaxed),
            span: node.span.clone(),
            name: setting(node, "name"),
            action,
            repeat: self.check(repeat).flatten(),
            loop_control: given(node.get("loop_control")).map(|control| self.loop_control(control)),
            register: self.register(node.get("register")),
            changed_when: settings(node, "changed_when"),
            failed_when: settings(node, "failed_when"),
            until: settings(node, "until"),
            retries: setting(node, "retries"),
            delay: setting(node, "delay"),
            backoff: setting(node, "backoff"),
            async_limit: setting(node, "async"),
            poll: setting(node, "poll"),
            is_handler: scope.in_handlers,
            listen: one_or_many(node.get("listen")).iter().map(text_of).collect(),
            keywords: scope.keywords,
            vars: scope.vars,
            include_params: scope.include_params,
            role: scope.role,
            search_path: scope.search_path,
        })
    }

    fn loop_control(&mut self, node: &Node) -> Box<LoopControl> {
        self.check_keywords(node, Place::LOOP_CONTROL);
        Box::new(LoopControl {
            loop_var: setting(node, "loop_var"),
            index_var: setting(node, "index_var"),
            label: setting(node, "label"),
            pause: setting(node, "pause"),
            extended: setting(node, "extended"),
            extended_allitems: setting(node, "extended_allitems"),
            break_when: settings(node, "break_when"),
        })
    }

    fn register(&mut self, node: Option<&Node>) -> Vec<Register> {
        let Some(node) = given(node) else { return Vec::new() };
        let entries: Vec<_> = match node.as_map() {
            Some(entries) => entries.iter().map(|(name, projection)| (name, Some(projection.into()))).collect(),
            None => vec![(node, None)],
        };
        let read = |(name, projection)| {
            let name = self.check(variable_name(name).map_err(|fault| fault.with_kind(ErrorKind::Syntax)))?;
            Some(Register { name: name.to_owned(), projection })
        };
        entries.into_iter().filter_map(read).collect()
    }
}

/// A task's `loop` or `with_*`.
pub(super) fn repeat(task: &Node) -> Result<Option<Loop>> {
    let mut found = None;
    for (key, items) in task.as_map().unwrap_or_default() {
        let lookup = match key.as_str() {
            Some("loop") if !items.is_null() => None,
            Some(name) if name.starts_with("with_") => Some(name["with_".len()..].to_owned()),
            _ => continue,
        };
        if items.is_null() {
            return Err(key.error(format!("`{}` has nothing to loop over", text_of(key))));
        }
        if found.replace(Loop { lookup, items: items.into() }).is_some() {
            return Err(key.error("this task has two loops"));
        }
    }
    Ok(found)
}
