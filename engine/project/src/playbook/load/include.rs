//! Imports, which are expanded at once, and dynamic includes, which are loaded when they are reached.

use std::path::{Path, PathBuf};

use playbox_value::key_value::RAW_PARAMS;
use playbox_value::yaml::Node;
use playbox_value::{Diagnostic, ErrorKind, Map, Result, Span, Value};

use super::action::Call;
use super::inherit::overlay;
use super::task::repeat;
use super::vocabulary::Place;
use super::{Reader, is_empty, malformed, wrong_type};
use crate::names::short_name;
use crate::playbook::scope::Scope;
use crate::playbook::{Action, Include, Step};

/// The arguments that choose a role's files, and the folder of each.
const ENTRY_POINTS: [(&str, &str); 4] =
    [("tasks_from", "tasks"), ("vars_from", "vars"), ("defaults_from", "defaults"), ("handlers_from", "handlers")];

/// The arguments of `import_role` or `include_role`.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::playbook) struct RoleRequest {
    pub name: String,
    /// A folder of the role, and the file to read there instead of `main`.
    pub(super) entry_points: Vec<(&'static str, String)>,
    pub(super) allow_duplicates: bool,
    pub(super) public: Option<bool>,
    pub(super) validate: bool,
}

impl RoleRequest {
    pub fn read(arguments: &Map, action: &Action) -> Result<RoleRequest> {
        let given = |name| arguments.get(name).filter(|value| !value.is_none());
        let flag = |name: &'static str| {
            let not_boolean = || malformed(action.span_of(name), format!("`{name}` must be true or false"));
            given(name).map(|value| value.to_boolean().ok_or_else(not_boolean)).transpose()
        };
        let name = given("name").or_else(|| given("role")).ok_or_else(|| missing(action, "the `name` of a role"))?;
        let chosen = ENTRY_POINTS.iter().filter_map(|(argument, part)| Some((*part, given(argument)?.to_string())));
        Ok(RoleRequest {
            name: name.to_string(),
            entry_points: chosen.filter(|(_, file)| !file.is_empty()).collect(),
            allow_duplicates: flag("allow_duplicates")?.unwrap_or(true),
            public: flag("public")?,
            validate: flag("rolespec_validate")?.unwrap_or(true),
        })
    }
}

impl Reader<'_> {
    pub(super) fn import(&mut self, task: &Node, action: &Action, scope: Scope) -> Result<Vec<Step>> {
        let name = short_name(&action.written);
        if let Some(repeat) = repeat(task)? {
            let fault = malformed(&repeat.items.span, format!("`{name}` cannot have a loop"));
            return Err(fault.with_hint(format!("use `{}`", name.replace("import", "include"))));
        }
        check_arguments(action)?;
        let mut arguments = action.arguments.clone();
        arguments.remove("apply");
        let arguments = self.render(&Value::Map(arguments), &action.span, &scope)?.to_map().unwrap_or_default();
        if name == "import_role" {
            let (request, vars) = (RoleRequest::read(&arguments, action)?, self.vars(task));
            return Ok(self.requested_role(&request, &action.span, &scope.keywords.collections, vars, &scope, true));
        }
        let path = self.task_file(&arguments, action, &scope, true)?;
        Ok(self.included_tasks(&path, action.span_of(RAW_PARAMS), &scope, true))
    }

    pub(super) fn dynamic_include(&mut self, task: &Node, call: &mut Call, outer: &Scope) -> Result<Include> {
        check_arguments(&call.action)?;
        let apply = call.nodes.iter().rfind(|(name, _)| *name == "apply").map(|(_, node)| (*node).clone());
        if let Some(value) = call.action.arguments.remove("apply").filter(|value| !value.is_mapping()) {
            let node = apply.unwrap_or_else(|| Node::from_value(&value, call.action.span_of("apply")));
            return Err(wrong_type(&node, "`apply` must be a map of keywords"));
        }
        let (own_vars, mut scope) = (self.vars(task), outer.clone());
        overlay(&mut scope.vars, &own_vars);
        overlay(&mut scope.include_params, &own_vars);
        Ok(Include { is_role: short_name(&call.action.written) == "include_role", scope, own_vars, apply })
    }

    /// The scope of what a dynamic include brings in. Its own keywords are not handed down.
    pub fn included_scope(&mut self, include: &Include, loop_vars: &Map) -> Scope {
        let mut scope = include.scope.clone();
        overlay(&mut scope.include_params, loop_vars);
        let Some(apply) = &include.apply else { return scope };
        self.check_keywords(apply, Place::APPLY);
        self.enter(apply, Place::APPLY, &scope)
    }

    pub fn task_file(&self, arguments: &Map, action: &Action, scope: &Scope, is_import: bool) -> Result<PathBuf> {
        let name = arguments.get(RAW_PARAMS).or_else(|| arguments.get("file")).filter(|name| name.is_truthy());
        let name = name.ok_or_else(|| missing(action, "a file"))?.to_string();
        Ok(self.find_tasks(name.trim(), &action.span, scope, is_import))
    }

    pub fn included_tasks(&mut self, path: &Path, span: &Span, scope: &Scope, is_import: bool) -> Vec<Step> {
        let parsed = self.loader.parse(path).map_err(|error| error.at(span));
        let tasks = self.check(parsed).filter(|tasks| !is_empty(tasks));
        if let Some(other) = tasks.as_ref().filter(|tasks| tasks.as_list().is_none() && !is_import) {
            // This fails the hosts that include the file, while a malformed task in it ends the run.
            self.report(wrong_type(other, "expected a list of tasks").with_kind(ErrorKind::Other));
            return Vec::new();
        }
        self.steps(tasks.as_ref(), &scope.in_included_file(path).deeper())
    }
}

fn missing(action: &Action, what: &str) -> Diagnostic {
    malformed(&action.span, format!("`{}` needs {what}", short_name(&action.written)))
}

/// Checks the names of the arguments of an import or an include.
fn check_arguments(action: &Action) -> Result<()> {
    let name = short_name(&action.written);
    let (naming, what) = match name.ends_with("role") {
        true => (["name", "role"], "the `name` of a role"),
        false => (["file", RAW_PARAMS], "a file"),
    };
    if !naming.iter().any(|argument| action.arguments.get(argument).is_some()) {
        return Err(missing(action, what));
    }
    let mut known = naming.to_vec();
    if name.ends_with("role") {
        known.extend(ENTRY_POINTS.map(|(argument, _)| argument));
        known.extend(["allow_duplicates", "public", "rolespec_validate"]);
    }
    match name {
        "include_role" => known.extend(["apply", "rescuable"]),
        "include_tasks" => known.push("apply"),
        // Ansible lets an empty `apply` pass here.
        _ if action.arguments.get("apply").is_some_and(|apply| !apply.is_truthy()) => known.push("apply"),
        _ => {}
    }
    match action.argument_spans.iter().find(|(argument, _)| !known.contains(&argument.as_str())) {
        Some((argument, span)) => {
            let fault = malformed(span, format!("`{argument}` is not an argument of `{name}`"));
            Err(fault.with_hint("variables go under the task's `vars`").suggest(argument, known))
        }
        None => Ok(()),
    }
}
