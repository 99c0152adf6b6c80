//! `ansible_failed_task`: a task's arguments, its keywords as they were written, and the defaults of the others.

use playbox_project::config::Settings;
use playbox_project::playbook::{LoopControl, Setting, Task};
use playbox_value::{Map, Value};

/// `banner` is the task's rendered name, after that of its role. Without `arguments`, they are as written too.
pub fn of(settings: &Settings, check: bool, task: &Task, banner: &str, arguments: Option<&Map>) -> Map {
    let keywords = &task.keywords;
    let prefix = task.role.as_ref().map(|role| format!("{} : ", role.full_name)).unwrap_or_default();
    let name = task.name.as_ref().map_or("", |_| banner.strip_prefix(&prefix).unwrap_or(banner));
    let defaults = keywords.defaults_for(&task.action.name).map(|layer| layer.value.untrusted());
    Map::from([
        ("name", name.into()),
        ("action", Value::from(&task.action.written)),
        ("args", Value::from(arguments.unwrap_or(&task.action.arguments).clone()).untrusted()),
        ("vars", Value::from(task.vars.clone()).untrusted()),
        ("tags", keywords.tags.iter().collect()),
        ("collections", keywords.collections.iter().collect()),
        ("module_defaults", defaults.map(|arguments| Map::from([(task.action.name.as_str(), arguments)])).collect()),
        ("environment", many(&keywords.environment)),
        ("when", many(&keywords.when)),
        ("changed_when", many(&task.changed_when)),
        ("failed_when", many(&task.failed_when)),
        ("until", many(&task.until)),
        ("retries", one(&task.retries)),
        ("delay", or(&task.delay, 5.0)),
        ("async", or(&task.async_limit, 0)),
        ("poll", or(&task.poll, settings.poll_interval)),
        ("timeout", or(&keywords.timeout, settings.task_timeout)),
        ("throttle", or(&keywords.throttle, 0)),
        ("register", task.register.first().map(|register| &register.name).into()),
        ("loop", task.repeat.as_ref().map(|repeat| repeat.items.value.untrusted()).into()),
        ("loop_with", task.repeat.as_ref().and_then(|repeat| repeat.lookup.as_ref()).into()),
        ("loop_control", loop_control(task.loop_control.as_deref().unwrap_or(&LoopControl::default())).into()),
        ("notify", one(&keywords.notify)),
        ("delegate_to", one(&keywords.delegate_to)),
        ("delegate_facts", one(&keywords.delegate_facts)),
        ("connection", or(&keywords.connection, &settings.connection)),
        ("port", one(&keywords.port)),
        ("remote_user", one(&keywords.remote_user)),
        ("become", or(&keywords.becomes, settings.r#become)),
        ("become_method", or(&keywords.become_method, &settings.become_method)),
        ("become_user", one(&keywords.become_user)),
        ("become_flags", one(&keywords.become_flags)),
        ("become_exe", one(&keywords.become_exe)),
        ("run_once", one(&keywords.run_once)),
        ("no_log", or(&keywords.no_log, false)),
        ("ignore_errors", or(&keywords.ignore_errors, false)),
        ("ignore_unreachable", or(&keywords.ignore_unreachable, false)),
        ("any_errors_fatal", or(&keywords.any_errors_fatal, settings.any_errors_fatal)),
        ("check_mode", or(&keywords.check_mode, check)),
        ("diff", or(&keywords.diff, settings.diff)),
        ("debugger", one(&keywords.debugger)),
    ])
}

fn loop_control(control: &LoopControl) -> Map {
    Map::from([
        ("loop_var", or(&control.loop_var, "item")),
        ("index_var", one(&control.index_var)),
        ("label", one(&control.label)),
        ("pause", or(&control.pause, 0.0)),
        ("extended", one(&control.extended)),
        ("extended_allitems", or(&control.extended_allitems, true)),
        ("break_when", many(&control.break_when)),
    ])
}

fn or(setting: &Option<Setting>, default: impl Into<Value>) -> Value {
    setting.as_ref().map_or_else(|| default.into(), |setting| setting.value.untrusted())
}

fn one(setting: &Option<Setting>) -> Value {
    or(setting, Value::None)
}

fn many(settings: &[Setting]) -> Value {
    settings.iter().map(|setting| setting.value.untrusted()).collect()
}
