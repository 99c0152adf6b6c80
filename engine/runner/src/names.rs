//! The names on banners, and other text that is shown even if part of it cannot be rendered.

use playbox_project::playbook::{ActionKind, Task};
use playbox_template::Scope;
use playbox_value::Value;

/// `own` is the task's name, if it has one.
pub fn full_name(task: &Task, own: Option<&str>) -> String {
    let (action, own) = (&task.action, own.filter(|name| !name.is_empty()));
    let includes_role = matches!(&action.kind, ActionKind::Include(include) if include.is_role);
    match (&task.role, own) {
        (_, None) if includes_role => {
            let role = action.arguments.get("name").or_else(|| action.arguments.get("role"));
            format!("{} : {}", action.written, role.map(Value::to_str).unwrap_or_default())
        }
        (Some(role), _) if !includes_role => format!("{} : {}", role.full_name, own.unwrap_or(&action.written)),
        _ => own.unwrap_or(&action.written).to_owned(),
    }
}

pub fn banner_name(scope: &Scope, task: &Task) -> String {
    full_name(task, task.name.as_ref().map(|name| lenient_text(scope, &name.value)).as_deref())
}

/// Renders a name. What fails gives way to a note of its error.
pub fn lenient_text(scope: &Scope, value: &Value) -> String {
    let (name, errors) = scope.render_noting_errors(value);
    errors.into_iter().for_each(|error| scope.engine().warn(error.at(value.span())));
    if name.is_none() || name.is_omit() { String::new() } else { name.to_str().into_owned() }
}
