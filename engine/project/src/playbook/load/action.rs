//! Finds a task's module, and gathers its arguments from the several ways to write them.

use playbox_value::key_value::{RAW_PARAMS, SplitError, split_action, split_key_values};
use playbox_value::yaml::Node;
use playbox_value::{Diagnostic, Result, Span, Text, Value};

use super::vocabulary::Place;
use super::{Reader, given, malformed, text_of, wrong_type};
use crate::names::short_name;
use crate::playbook::scope::Scope;
use crate::playbook::{Action, ActionKind, Meta, Setting, TextForm};

/// Those of the loader's own actions that take free-form text.
const FREE_FORM: [&str; 3] = ["import_tasks", "include_tasks", "meta"];
/// The actions that the loader itself knows.
const STRUCTURAL: [&str; 5] = ["import_role", "import_tasks", "include_role", "include_tasks", "meta"];

/// An action, before its kind is settled.
pub(super) struct Call<'n> {
    pub action: Action,
    /// The key of the task that holds it.
    pub key: &'n Node,
    form: TextForm,
    /// The arguments that were written as YAML.
    pub nodes: Vec<(&'n str, &'n Node)>,
}

impl Reader<'_> {
    pub(super) fn call<'n>(&mut self, task: &'n Node, scope: &Scope) -> Result<Call<'n>> {
        let (key, value) = self.action_entry(task, scope)?;
        let is_spelled_out = matches!(key.as_str(), Some("action" | "local_action"));
        let (module, inline) = if is_spelled_out { spelled_out(value)? } else { (Setting::from(key), None) };
        let written = module.value.as_str().map_or_else(|| module.value.to_string(), str::to_owned);
        let span = module.span.clone();
        let kind = if module.value.needs_rendering() { ActionKind::Templated(module) } else { ActionKind::Unknown };
        let module = short_name(&written);
        let form = if FREE_FORM.contains(&module) { TextForm::Free } else { self.loader.modules.text_form(module) };
        let action = Action::bare(written, span, kind);
        let mut call = Call { action, key, form, nodes: Vec::new() };

        match given(task.get("args")) {
            Some(args) if matches!(args.as_scalar(), Some(Value::Template(_))) => {
                call.action.templated_arguments.push(args.into());
            }
            Some(args) if args.as_map().is_some() => call.add(args, &[])?,
            Some(args) => return Err(wrong_type(args, "`args` must be a map, or a template that gives one")),
            None => {}
        }
        match inline {
            None => call.add(value, &[])?,
            Some(inline) if value.as_map().is_none() => call.add_text(&inline, &value.span)?,
            Some(inline) => {
                call.add(value, &["module", "args"])?;
                call.add_text(&inline, &value.span)?;
                value.get("args").map_or(Ok(()), |args| call.add(args, &[]))?;
            }
        }
        Ok(call)
    }

    /// The one entry of a task that is no keyword, or else its `action`.
    fn action_entry<'n>(&mut self, task: &'n Node, scope: &Scope) -> Result<&'n (Node, Node)> {
        let is_spelled_out = |name: &str| matches!(name, "action" | "local_action");
        let is_candidate =
            |name: &str| is_spelled_out(name) || !(Place::HANDLER.takes(name) || name.starts_with("with_"));
        let entries = task.as_map().unwrap_or_default().iter();
        let candidates: Vec<_> = entries.filter(|(key, _)| key.as_str().is_none_or(is_candidate)).collect();
        let is_known = |key: &Node| {
            let name = text_of(key);
            is_spelled_out(&name)
                || STRUCTURAL.contains(&short_name(&name))
                || self.loader.resolve_module(&name, &scope.keywords.collections).is_some()
        };
        let chosen = match candidates[..] {
            [] => {
                return Err(malformed(&task.span, "this task names no module")
                    .with_hint("check the indentation of the lines after it"));
            }
            [only] => return Ok(only),
            [first, ..] => candidates.iter().copied().find(|(key, _)| is_known(key)).unwrap_or(first),
        };
        let module = text_of(&chosen.0);
        let others = candidates.iter().filter(|other| !std::ptr::eq(**other, chosen));
        let faults: Vec<_> = others.map(|(key, _)| stray_key(key, &module, is_known(key), scope)).collect();
        faults.into_iter().for_each(|fault| self.report(fault));
        Ok(chosen)
    }

    /// Settles the kind of an action that is neither an import nor an include.
    pub(super) fn resolve(&self, action: &mut Action, scope: &Scope) -> Result<()> {
        match short_name(&action.written) {
            _ if matches!(action.kind, ActionKind::Templated(_)) => {}
            "meta" => (action.kind, action.name) = (ActionKind::Meta(meta(action, scope)?), "meta".into()),
            "include" => {
                let fault = Diagnostic::new("`include` has been removed from Ansible").at(&action.span);
                return Err(fault.with_hint("use `include_tasks` or `import_tasks`"));
            }
            _ => {
                if let Some(name) = self.loader.resolve_module(&action.written, &scope.keywords.collections) {
                    (action.kind, action.name) = (ActionKind::Module, name);
                }
            }
        }
        Ok(())
    }
}

impl<'n> Call<'n> {
    /// Adds arguments that are written as a map, but for the keys in `except`, or as text.
    fn add(&mut self, node: &'n Node, except: &[&str]) -> Result<()> {
        if let Some(text) = node.as_scalar().and_then(Value::as_text) {
            return self.add_text(text, &node.span);
        }
        if node.as_map().is_none() && !node.is_null() {
            let expectation = format!("the arguments of `{}` must be a map or a string", self.action.written);
            return Err(wrong_type(node, &expectation));
        }
        for (key, value) in node.as_map().unwrap_or_default() {
            if !key.as_str().is_some_and(|name| except.contains(&name)) {
                let name = key.as_scalar().filter(|name| name.as_str().is_some()).cloned();
                self.insert(name.unwrap_or_else(|| text_of(key).into()), value.to_value(), &key.span)?;
                self.nodes.extend(key.as_str().map(|name| (name, value)));
            }
        }
        Ok(())
    }

    fn add_text(&mut self, text: &Text, span: &Span) -> Result<()> {
        let (is_command_line, takes_text) = (self.form == TextForm::CommandLine, self.form != TextForm::Pairs);
        for (key, value) in split_key_values(text, is_command_line).map_err(|error| unsplittable(&error, span))? {
            let is_all_template =
                ["{{", "{%"].iter().any(|open| value.starts_with(open)) && value.trim_end().ends_with('}');
            match text.derive(&value) {
                value @ Value::Template(_) if key == RAW_PARAMS && is_all_template && !takes_text => {
                    self.action.templated_arguments.insert(0, Setting::new(value, span));
                }
                value => self.insert(text.derive(&key), value, &pair_span(&key, span))?,
            }
        }
        Ok(())
    }

    /// The key stays a template if it is one, for `set_fact`.
    fn insert(&mut self, key: Value, value: Value, span: &Span) -> Result<()> {
        let name = key.as_str().unwrap_or_default().to_owned();
        if name.starts_with("_ansible_") {
            return Err(
                Diagnostic::new(format!("`{name}` is not an argument: `_ansible_` is a reserved prefix")).at(span)
            );
        }
        self.action.arguments.insert(key, value);
        self.action.argument_spans.insert(name, span.clone());
        Ok(())
    }
}

/// The module of `action: NAME TEXT` or of `action: {module: NAME TEXT}`, and the text.
fn spelled_out(value: &Node) -> Result<(Setting, Option<Text>)> {
    let node = value.get("module").unwrap_or(value);
    let Some(text) = node.as_scalar().and_then(Value::as_text).filter(|text| !text.trim().is_empty()) else {
        return Err(malformed(&value.span, "`action` must start with the name of a module"));
    };
    let (module, arguments) = split_action(text).map_err(|error| unsplittable(&error, &node.span))?;
    let module = Setting::new(text.derive(&module), &node.span);
    Ok((module, text.derive(&arguments).as_text().cloned()))
}

fn unsplittable(error: &SplitError, span: &Span) -> Diagnostic {
    malformed(span, error.to_string()).with_hint("write the arguments as a map, with a command line under `cmd`")
}

/// Where `key=` stands in the text at `span`, or else all of that text.
fn pair_span(key: &str, span: &Span) -> Span {
    let (text, start) = (span.text(), span.range().start);
    let starts_pair = |at: &usize| {
        text[at + key.len()..].starts_with('=')
            && !text[..*at].ends_with(|last: char| last.is_alphanumeric() || last == '_')
    };
    let found = text.match_indices(key).map(|(at, _)| at).find(starts_pair);
    found.map_or_else(|| span.clone(), |at| span.source().span(start + at..start + at + key.len()))
}

/// The fault of a key that stands beside a task's module.
fn stray_key(key: &Node, module: &str, is_module: bool, scope: &Scope) -> Diagnostic {
    if is_module {
        let fault = malformed(&key.span, format!("this task has two actions, `{module}` and `{}`", text_of(key)));
        return fault.with_hint("start a new task with `- `, or indent an argument under its module");
    }
    let fault = if scope.in_handlers { Place::HANDLER } else { Place::TASK }.refuse(key);
    match fault.hint {
        Some(_) => fault,
        None => fault.with_hint(format!("if it is an argument, indent it under `{module}`")),
    }
}

fn meta(action: &Action, scope: &Scope) -> Result<Meta> {
    let name = action.arguments.get(RAW_PARAMS).and_then(Value::as_str).unwrap_or_default().trim();
    let span = action.span_of(RAW_PARAMS);
    match Meta::NAMED.iter().find(|(known, _)| *known == name) {
        Some((_, Meta::EndRole)) if scope.in_handlers => Err(malformed(span, "a handler cannot use `end_role`")),
        Some((_, Meta::EndRole)) if scope.role.is_none() => Err(malformed(span, "`end_role` is outside any role")),
        Some((_, meta)) => Ok(*meta),
        None => {
            let names = Meta::NAMED.map(|(name, _)| name);
            let fault = Diagnostic::new(format!("`{name}` is not a `meta` action")).at(span);
            Err(fault.with_hint(format!("use one of: {}", names.join(", "))).suggest(name, names))
        }
    }
}
