//! A run as ansible-runner, and so AWX, expects it: an event for each call that a callback would get.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use jiff::Timestamp;
use playbox::Project;
use playbox::callbacks::{Call, ResultKind, ResultRecord, TaskRecord, Translator, new_id};
use playbox::events::{Counts, Event, Observer};
use playbox::value::{Map, Value};
use serde_json::{Value as Json, json};

use super::frames::{Frame, Setting, moment};
use super::{Printer, diff};

/// The places in a frame's context.
const PLAYBOOK: usize = 0;
const PLAY: usize = 1;
const TASK: usize = 2;

pub struct RunnerEvents {
    printer: Printer,
    /// Prints each event's text.
    text: Arc<dyn Observer>,
    /// `None` if that text has no diffs.
    diff_context: Option<usize>,
    is_ad_hoc: bool,
    state: Mutex<State>,
}

struct State {
    translator: Translator,
    /// By their ids, the play's tasks so far.
    tasks: HashMap<String, Known>,
}

struct Known {
    task: Arc<TaskRecord>,
    setting: Setting,
    starts: usize,
}

impl RunnerEvents {
    pub fn new(printer: &Printer, project: &Project, text: Arc<dyn Observer>) -> Self {
        let (invocation, settings) = (project.invocation(), project.settings());
        let has_diffs = !project.has_output_callback() && settings.stdout_callback != "oneline";
        Self {
            printer: printer.clone(),
            text,
            diff_context: has_diffs.then_some(settings.diff_context),
            is_ad_hoc: invocation.is_ad_hoc(),
            state: Mutex::new(State { translator: Translator::new(invocation), tasks: HashMap::new() }),
        }
    }

    /// Also moves the context on. An ad hoc task has no events for its play and its start.
    fn frame<'a>(&self, call: &Call, tasks: &'a mut HashMap<String, Known>) -> Option<Frame<'a>> {
        let enter = |place, setting| self.printer.lock().enter(place, setting);
        let plain = |fields| Frame { name: call.name(), id: None, task: None, fields };
        Some(match call {
            Call::PlaybookStart { file, .. } => {
                let id = new_id();
                enter(PLAYBOOK, Setting::new(&id, &json!({"playbook": file, "playbook_uuid": id})));
                Frame { id: Some(id), ..plain(json!({})) }
            }
            Call::PlayStart(_) if self.is_ad_hoc => return None,
            Call::PlayStart(play) => {
                tasks.retain(|_, _| play.batch > 0);
                let (id, pattern) = (nth(&play.id, play.batch + 1), play.patterns.join(","));
                let name = Some(play.name.trim()).filter(|name| !name.is_empty()).unwrap_or(&pattern);
                enter(PLAY, Setting::new(&id, &json!({"play": name, "play_uuid": id, "play_pattern": pattern})));
                Frame { id: Some(id), ..plain(json!({"name": name, "pattern": pattern})) }
            }
            Call::TaskStart(task) => {
                let known = known(tasks, task);
                known.starts += 1;
                enter(TASK, known.setting.clone());
                let fields =
                    (!self.is_ad_hoc).then(|| json!({"name": task.title, "is_conditional": task.is_handler}))?;
                Frame { name: "playbook_on_task_start", id: Some(nth(&task.id, known.starts)), ..plain(fields) }
            }
            Call::VarsPrompt(question) => plain(Value::from(question.clone()).to_json()),
            Call::NoHostsMatched | Call::NoHostsRemaining => plain(json!({})),
            Call::HostStart { task, host } => {
                Frame { task: Some(&known(tasks, task).setting), ..plain(json!({"host": host})) }
            }
            Call::Notify { handler, host } => plain(json!({"host": host, "handler": handler.title})),
            Call::Include { task, file, .. } => {
                Frame { task: Some(&known(tasks, task).setting), ..plain(json!({"included_file": file})) }
            }
            Call::Result(kind, result) => Frame {
                name: if *kind == ResultKind::Diff { "runner_on_file_diff" } else { call.name() },
                task: Some(&known(tasks, &result.task).setting),
                ..plain(result_fields(*kind, result))
            },
            Call::Stats(recap) => {
                enter(PLAY, Setting::default());
                let mut stats = Counts::by_kind(&recap.hosts);
                stats.insert("artifact_data", recap.artifacts.clone());
                plain(Value::from(stats).to_json())
            }
        })
    }

    /// A diff is an event of its own, ahead of its result.
    fn print(&self, event: &Event, is_diff: bool) {
        match (event, self.diff_context) {
            (Event::HostFinished(result) | Event::ItemFinished(result), Some(context)) if is_diff => {
                diff::show(&mut self.printer.lock(), result, context)
            }
            _ if is_diff => {}
            (Event::HostFinished(result), _) => self.text.observe(&Event::HostFinished(result.without_diffs())),
            (Event::ItemFinished(result), _) => self.text.observe(&Event::ItemFinished(result.without_diffs())),
            _ => self.text.observe(event),
        }
    }
}

impl Observer for RunnerEvents {
    fn observe(&self, event: &Event<'_>) {
        let State { translator, tasks } = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let calls = translator.calls(event);
        if calls.is_empty() {
            self.text.observe(event);
        }
        for call in calls {
            let is_framed = self.frame(&call, tasks).map(|frame| self.printer.lock().open_event(frame)).is_some();
            self.print(event, matches!(call, Call::Result(ResultKind::Diff, _)));
            if is_framed {
                self.printer.lock().close_event();
            }
        }
    }
}

/// A task whose name is a template can have another each time.
fn known<'a>(tasks: &'a mut HashMap<String, Known>, task: &Arc<TaskRecord>) -> &'a mut Known {
    let new = |starts| Known { task: task.clone(), setting: setting(task), starts };
    let known = tasks.entry(task.id.clone()).or_insert_with(|| new(0));
    if !Arc::ptr_eq(&known.task, task) {
        *known = new(known.starts);
    }
    known
}

/// Each event needs an id of its own, also that of a play or a task that starts again.
fn nth(id: &str, count: usize) -> String {
    if count == 1 { id.to_owned() } else { format!("{id}_{count}") }
}

fn setting(task: &TaskRecord) -> Setting {
    let mut fields = json!({
        "task": if task.name.is_empty() { &task.action } else { &task.name },
        "task_uuid": task.id,
        "task_action": task.action,
        "resolved_action": task.resolved_action,
        "task_args": "",
        "task_path": task.path,
    });
    if let Some(role) = &task.role {
        fields["role"] = role.name.as_str().into();
        if role.full_name != role.name {
            fields["resolved_role"] = role.full_name.as_str().into();
        }
    }
    Setting::new(&task.id, &fields)
}

fn result_fields(kind: ResultKind, result: &ResultRecord) -> Json {
    let (mut fields, field) = (json!({"host": result.host}), |key| result.data.get(key).map(Value::to_json).into());
    match kind {
        ResultKind::Diff => fields["diff"] = field("diff"),
        ResultKind::Skipped => {}
        _ => fields["res"] = Value::from(recorded(&result.data)).to_json(),
    }
    if matches!(kind, ResultKind::AsyncPoll | ResultKind::AsyncOk | ResultKind::AsyncFailed) {
        fields["jid"] = field("ansible_job_id");
    }
    if kind.is_final() {
        let now = Timestamp::now();
        fields["remote_addr"] = result.host.as_str().into();
        (fields["start"], fields["end"]) = (moment(result.started).into(), moment(now).into());
        fields["duration"] = (now.duration_since(result.started).as_micros() as f64 / 1e6).into();
        if kind != ResultKind::Unreachable {
            fields["event_loop"] = result.task.fields.get("loop_with").map(Value::to_json).into();
        }
    }
    if kind == ResultKind::Failed {
        fields["ignore_errors"] = result.ignored.into();
    }
    fields
}

/// Of a hidden result there is only the note, and of a host's facts, all but its environment.
fn recorded(data: &Map) -> Map {
    if data.contains_key("_ansible_no_log") {
        return data.iter().filter(|(key, _)| key.as_str() == Some("censored")).collect();
    }
    let mut data = data.clone();
    let is_gathered = data.contains_key("_ansible_verbose_override");
    if let Some(mut facts) = data.get("ansible_facts").and_then(Value::to_map).filter(|_| is_gathered) {
        facts.make_mut().retain(|key, _| key.as_str() != Some("ansible_env"));
        data.insert("ansible_facts", facts);
    }
    if let Some(items) = data.get("results").and_then(Value::as_list) {
        let item = |item: &Value| item.as_map().map_or_else(|| item.clone(), |item| recorded(item).into());
        data.insert("results", items.iter().map(item).collect::<Value>());
    }
    data
}
