//! What Ansible accepts, and then does in a way that its author seldom meant.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use playbox_project::playbook::{ActionKind, Meta, Role, Setting, Task};
use playbox_runner::flow::Once;
use playbox_runner::keyword::one_or_many;
use playbox_sandbox::manifest::Type;
use playbox_template::Hyphen;
use playbox_value::{Diagnostic, Severity, Span, Value};

use super::Provider;
use super::faults::Inspection;
use super::templates::mentions;

/// A task that reads one of these knows about batches.
const BATCH_VARIABLES: [&str; 4] = ["ansible_play_batch", "play_hosts", "ansible_play_hosts", "ansible_play_hosts_all"];

/// Usual modes whose decimal spelling has only octal digits, as tools that speak JSON write them.
const DELIBERATE_MODES: [i128; 10] = [0o400, 0o500, 0o550, 0o555, 0o640, 0o644, 0o660, 0o664, 0o777, 0o1777];

pub fn run_once_in_batches(Inspection { task, readings, .. }: &Inspection) -> Option<Diagnostic> {
    let keyword = task.keywords.run_once.as_ref().filter(|set| Once::read(&set.value) == Some(Some(Once::InBatch)))?;
    let is_meant = readings.iter().any(|reading| reading.reads_any(&BATCH_VARIABLES).is_some())
        || task.keywords.when.iter().any(|condition| mentions(&condition.value, &["inventory_hostname"]));
    let trap = Diagnostic::warning("this play has `serial`, so `run_once` runs once for each batch, not once in all");
    let hint = "write `run_once: play`, or move the task to a play of its own; \
        if `serial` only limits the load, use `forks` or `throttle` in its place";
    (!is_meant && !matches!(task.action.kind, ActionKind::Meta(_))).then(|| trap.at(&keyword.span).with_hint(hint))
}

pub fn subtraction(Hyphen { head, key, tail, span }: &Hyphen) -> Diagnostic {
    let (left, right) = key.split_once('-').unwrap_or_default();
    Diagnostic::warning(format!("`{head}.{key}{tail}` subtracts `{right}{tail}` from `{head}.{left}`"))
        .at(span)
        .with_hint(format!("write `{head}['{key}']{tail}`, or put spaces around a real minus sign"))
}

/// `mode: 644`, written on the task, in its loop's items or in a variable of the playbook.
pub fn decimal_modes(inspection: &Inspection) -> Vec<Diagnostic> {
    let play_vars = &inspection.sight.play.vars;
    let (task, Provider::Component(module)) = (inspection.task, &inspection.provider) else { return Vec::new() };
    let is_mode = |name: &str| module.signature().parameter(name).is_some_and(|(_, known)| known.kind == Type::Mode);
    let mut written = Vec::new();
    for (name, value) in inspection.arguments.iter().filter(|(name, _)| is_mode(name)) {
        written.push((inspection.arguments.span_of(name), value));
        let Some(variable) = value.as_str().and_then(|text| text.strip_prefix("{{")?.strip_suffix("}}")) else {
            continue;
        };
        let entries: Vec<_> = match (variable.trim().strip_prefix("item."), &task.repeat) {
            (Some(field), Some(repeat)) => {
                one_or_many(&repeat.items.value).iter().filter_map(|item| item.as_map()?.get_key_value(field)).collect()
            }
            _ => {
                let role = task.role.as_deref();
                let layers = [role.map(|role| &role.params), Some(&task.vars), role.map(|role| &role.vars)];
                let mut layers = layers.into_iter().flatten().chain([play_vars]).chain(role.map(|role| &role.defaults));
                Vec::from_iter(layers.find_map(|layer| layer.get_key_value(variable.trim())))
            }
        };
        written.extend(entries.into_iter().filter_map(|(key, value)| Some((key.span()?, value))));
    }
    written.into_iter().filter_map(|(key, value)| decimal_mode(key, value)).collect()
}

fn decimal_mode(key: &Span, value: &Value) -> Option<Diagnostic> {
    let Value::Int(number @ 100..=7777) = *value else { return None };
    // A number has no position of its own, and only its spelling tells 420 from 0644.
    let (source, digits) = (key.source(), number.to_string());
    let rest = source.text()[key.range().end..].trim_start_matches([':', ' ', '\t']);
    let start = source.text().len() - rest.len();
    (rest.starts_with(&digits) && !digits.contains(['8', '9']) && !DELIBERATE_MODES.contains(&number)).then(|| {
        Diagnostic::warning(format!("the mode {number} is a decimal number, and means 0{number:o}"))
            .at(&source.span(start..start + digits.len()))
            .with_hint(format!("write \"{number:04}\", with the quotes"))
    })
}

/// The registered results of commands that `--check` skips.
#[derive(Default)]
pub struct SkippedResults(HashMap<String, (String, Span)>);

impl SkippedResults {
    pub fn visit(&mut self, inspection: &Inspection) -> Vec<Diagnostic> {
        let task = inspection.task;
        let is_aware = inspection.readings.iter().any(|reading| reading.reads_any(&["ansible_check_mode"]).is_some());
        let is_skipped = !is_aware && is_skipped_by_check(inspection);
        let mut traps = Vec::new();
        playbox_runner::task::assigned_names(task).for_each(|name| drop(self.0.remove(name)));
        // A command that is itself skipped comes to no harm.
        for reading in inspection.readings.iter().filter(|_| !is_aware && !is_skipped) {
            for used in &reading.usage.variables {
                let reads_output =
                    || mentions(&reading.written, &["stdout", "stdout_lines", "stderr", "stderr_lines", "rc"]);
                if !self.0.contains_key(&used.name)
                    || (mentions(&reading.written, &["changed"]) && !reads_output())
                    || inspection.readings.iter().any(|reading| mentions(&reading.written, &["skipped", "skip"]))
                {
                    continue;
                }
                let Some((module, span)) = self.0.remove(&used.name) else { continue };
                let file = used.span.path().file_name().unwrap_or_default().display();
                let message = format!(
                    "under --check this `{module}` is skipped, so {file}:{} finds no output in `{}`",
                    used.span.line(),
                    used.name
                );
                let hint = "if it only reads, add `check_mode: false`; \
                    otherwise give the tasks that use its result `when: not ansible_check_mode`";
                traps.push(Diagnostic::warning(message).at(&span).with_hint(hint));
            }
        }
        for register in task.register.iter().filter(|_| is_skipped) {
            self.0.insert(register.name.clone(), (task.action.name.clone(), task.action.span.clone()));
        }
        traps
    }
}

fn is_skipped_by_check(inspection: &Inspection) -> bool {
    let task = inspection.task;
    matches!(&inspection.provider, super::Provider::Component(module) if module.spec().command_line)
        && task.keywords.check_mode.as_ref().is_none_or(|set| set.value.to_boolean() == Some(true))
        && !inspection.arguments.iter().any(|(name, _)| matches!(name, "creates" | "removes"))
}

/// The roles whose handlers have been notified since the last flush.
#[derive(Default)]
pub struct LateHandlers {
    /// Each role that is under way, with its first `notify`.
    open: Vec<(Arc<Role>, Option<Setting>)>,
    ended: Vec<(Arc<Role>, Setting)>,
    noted: HashSet<String>,
}

impl LateHandlers {
    pub fn enter(&mut self, role: &Arc<Role>) {
        self.open.push((role.clone(), None));
    }

    pub fn leave(&mut self) {
        self.ended.extend(self.open.pop().and_then(|(role, notify)| Some((role, notify?))));
    }

    pub fn flush(&mut self) {
        self.open.iter_mut().for_each(|(_, notify)| *notify = None);
        self.ended.clear();
    }

    pub fn visit(&mut self, task: &Task) -> Vec<Diagnostic> {
        match task.action.kind {
            ActionKind::Meta(Meta::FlushHandlers) => self.flush(),
            _ if task.is_handler || task.action.name == "validate_argument_spec" => return Vec::new(),
            _ => {}
        }
        let Some((later, notify)) = self.open.last_mut() else { return Vec::new() };
        if notify.is_none() {
            notify.clone_from(&task.keywords.notify);
        }
        let passed = self.ended.extract_if(.., |(role, _)| role.path != later.path);
        let note = |(role, notify): (Arc<Role>, Setting)| {
            let message = format!(
                "the handlers that the role `{}` notifies run after all roles and tasks, so `{}` starts before they have run",
                role.full_name, later.full_name
            );
            let hint = format!(
                "if `{}` needs their effect, end `{}` with `meta: flush_handlers`",
                later.full_name, role.full_name
            );
            let is_new = self.noted.insert(role.full_name.clone());
            is_new.then(|| Diagnostic::new(message).with_severity(Severity::Note).at(&notify.span).with_hint(hint))
        };
        passed.filter_map(note).collect()
    }
}
