//! Calls on their way to Python, where `playbox/plugins/records.py` makes objects of them.

use std::collections::HashMap;
use std::sync::Arc;

use playbox_runner::events::{Counts, Recap};
use playbox_value::{Map, Value};

use crate::call::{Call, PlayRecord, TaskRecord};
use crate::choice::Role;
use crate::invocation::Invocation;

pub fn opening(invocation: &Invocation, role: Role) -> Map {
    let role = match role {
        Role::Stdout => "stdout",
        Role::Enabled => "enabled",
        Role::Found => "found",
    };
    Map::from([("role", Value::from(role)), ("arguments", invocation.arguments.clone().into())])
}

/// The play's tasks that a callback has been told of, by their ids.
#[derive(Default)]
pub struct Told(HashMap<String, Arc<TaskRecord>>);

impl Told {
    pub fn message(&mut self, call: &Call, time: jiff::Timestamp) -> Value {
        let mut message = match call {
            Call::PlaybookStart { file, path, plays } => Map::from([
                ("file", Value::from(file)),
                ("path", path.as_path().into()),
                ("plays", plays.iter().collect()),
            ]),
            Call::VarsPrompt(question) => Map::from([("question", question.clone())]),
            Call::PlayStart(record) => {
                self.0.clear();
                Map::from([("play", play(record))])
            }
            Call::NoHostsMatched | Call::NoHostsRemaining => Map::new(),
            Call::TaskStart(task) => Map::from([("task", self.task(task))]),
            Call::HostStart { task, host } | Call::Notify { handler: task, host } => {
                Map::from([("task", self.task(task)), ("host", host.into())])
            }
            Call::Include { task, file, hosts, item } => Map::from([
                ("task", self.task(task)),
                ("file", file.into()),
                ("hosts", hosts.iter().collect()),
                ("item", item.clone().into()),
            ]),
            Call::Result(_, result) => Map::from([
                ("task", self.task(&result.task)),
                ("host", (&result.host).into()),
                ("result", result.data.clone().into()),
                ("error", result.error.as_ref().into()),
                ("ignored", result.ignored.into()),
            ]),
            Call::Stats(recap) => Map::from([("stats", stats(recap))]),
        };
        message.insert("name", call.name());
        message.insert("time", time.as_duration().as_secs_f64());
        message.into()
    }

    /// Only its id, after the first time.
    fn task(&mut self, task: &Arc<TaskRecord>) -> Value {
        if self.0.insert(task.id.clone(), task.clone()).is_some_and(|known| Arc::ptr_eq(&known, task)) {
            return (&task.id).into();
        }
        let role = task.role.as_ref().map(|role| {
            Map::from([
                ("name", Value::from(&role.name)),
                ("full_name", (&role.full_name).into()),
                ("path", role.path.as_path().into()),
            ])
        });
        Value::from(Map::from([
            ("id", Value::from(&task.id)),
            ("title", (&task.title).into()),
            ("resolved_action", (&task.resolved_action).into()),
            ("path", (&task.path).into()),
            ("role", role.into()),
            ("is_handler", task.is_handler.into()),
            ("fields", task.fields.clone().into()),
        ]))
    }
}

fn play(play: &PlayRecord) -> Map {
    Map::from([
        ("id", Value::from(&play.id)),
        ("name", (&play.name).into()),
        ("patterns", play.patterns.iter().collect()),
        ("hosts", play.hosts.iter().collect()),
        ("path", (&play.path).into()),
        ("strategy", play.strategy.into()),
        ("check", play.check.into()),
        (
            "variables",
            play.variables.iter().map(|layer| layer.keys().map(Value::untrusted).collect::<Value>()).collect(),
        ),
    ])
}

fn stats(recap: &Recap) -> Map {
    let mut custom: Map = recap.custom_by_host.iter().map(|(host, own)| (host, own.clone())).collect();
    custom.extend((!recap.custom.is_empty()).then(|| ("_run", recap.custom.clone())));
    let mut stats = Counts::by_kind(&recap.hosts);
    stats.insert("custom", custom);
    stats
}
