//! A run as ansible-runner, and so AWX, expects it: an event for each call that a callback would get.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use jiff::Timestamp;
use playbox::Project;
use playbox::callbacks::{Call, PlayRecord, ResultKind, ResultRecord, TaskRecord, Translator, new_id};
use playbox::events::{Counts, Event, Observer};
use playbox::value::{Map, Value};
use serde_json::{Value as Json, json};

use super::frames::{Fields, moment};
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
    /// How often each of the play's tasks has started.
    starts: HashMap<String, usize>,
}

/// One event.
struct Frame {
    name: &'static str,
    /// Where it is not the task that started last.
    task: Option<Fields>,
    fields: Json,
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
            state: Mutex::new(State { translator: Translator::new(invocation), starts: HashMap::new() }),
        }
    }

    /// Also moves the context on. An ad hoc task has no events for its play and its start.
    fn frame(&self, call: &Call, starts: &mut HashMap<String, usize>) -> Option<Frame> {
        let enter = |place, fields| self.printer.lock().enter(place, fields);
        let (mut name, mut own_task) = (call.name(), None);
        let fields = match call {
            Call::PlaybookStart { file, .. } => {
                let id = new_id();
                enter(PLAYBOOK, fields(json!({"playbook": file, "playbook_uuid": id})));
                json!({"uuid": id})
            }
            Call::PlayStart(_) if self.is_ad_hoc => return None,
            Call::PlayStart(play) => {
                starts.retain(|_, _| play.batch > 0);
                let (context, own) = play_fields(play);
                enter(PLAY, context);
                own
            }
            Call::TaskStart(task) => {
                enter(TASK, task_fields(task));
                let count = starts.entry(task.id.clone()).or_default();
                (name, *count) = ("playbook_on_task_start", *count + 1);
                let own = json!({"name": task.title, "is_conditional": task.is_handler, "uuid": nth(&task.id, *count)});
                (!self.is_ad_hoc).then_some(own)?
            }
            Call::VarsPrompt(question) => Value::from(question.clone()).to_json(),
            Call::NoHostsMatched | Call::NoHostsRemaining => json!({}),
            Call::HostStart { task, host } => {
                own_task = Some(task);
                json!({"host": host})
            }
            Call::Notify { handler, host } => json!({"host": host, "handler": handler.title}),
            Call::Include { task, file, .. } => {
                own_task = Some(task);
                json!({"included_file": file})
            }
            Call::Result(kind, result) => {
                own_task = Some(&result.task);
                name = if *kind == ResultKind::Diff { "runner_on_file_diff" } else { name };
                result_fields(*kind, result)
            }
            Call::Stats(recap) => {
                enter(PLAY, Fields::new());
                let mut stats = Counts::by_kind(&recap.hosts);
                stats.insert("artifact_data", recap.artifacts.clone());
                Value::from(stats).to_json()
            }
        };
        Some(Frame { name, task: own_task.map(|task| task_fields(task)), fields })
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
        let State { translator, starts } = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let calls = translator.calls(event);
        if calls.is_empty() {
            self.text.observe(event);
        }
        for call in calls {
            let frame = self.frame(&call, starts);
            let is_framed = frame.is_some();
            if let Some(Frame { name, task, fields: own }) = frame {
                self.printer.lock().open_event(name, task, fields(own));
            }
            self.print(event, matches!(call, Call::Result(ResultKind::Diff, _)));
            if is_framed {
                self.printer.lock().close_event();
            }
        }
    }
}

fn fields(object: Json) -> Fields {
    if let Json::Object(fields) = object { fields } else { Fields::new() }
}

/// Each event needs an id of its own, also that of a play or a task that starts again.
fn nth(id: &str, count: usize) -> String {
    if count == 1 { id.to_owned() } else { format!("{id}_{count}") }
}

/// Those that later events have too, and those of its start.
fn play_fields(play: &PlayRecord) -> (Fields, Json) {
    let (id, name, pattern) = (nth(&play.id, play.batch + 1), play.name.trim(), play.patterns.join(","));
    let name = if name.is_empty() { &pattern } else { name };
    (
        fields(json!({"play": name, "play_uuid": id, "play_pattern": pattern})),
        json!({"name": name, "pattern": pattern, "uuid": id}),
    )
}

fn task_fields(task: &TaskRecord) -> Fields {
    let mut fields = fields(json!({
        "task": if task.name.is_empty() { &task.action } else { &task.name },
        "task_uuid": task.id,
        "task_action": task.action,
        "resolved_action": task.resolved_action,
        "task_args": "",
        "task_path": task.path,
    }));
    if let Some(role) = &task.role {
        fields.extend((role.full_name != role.name).then(|| ("resolved_role".into(), role.full_name.as_str().into())));
        fields.insert("role".into(), role.name.as_str().into());
    }
    fields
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
