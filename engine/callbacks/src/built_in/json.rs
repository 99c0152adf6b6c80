//! `ansible.posix.json`, one document at the end of a playbook, and `jsonl`, one for each event.

use jiff::Timestamp;
use playbox_runner::events::{Counts, Recap};
use playbox_value::json::Style;
use playbox_value::{Map, Result, Value};

use super::Started;
use super::options::Options;
use crate::call::{Call, ResultKind, ResultRecord, TaskRecord};
use crate::callback::{Callback, Screen};
use crate::invocation::Invocation;
use crate::text;

struct Json {
    screen: Screen,
    style: Style,
    is_lines: bool,
    with_custom_stats: bool,
    plays: Vec<Play>,
    /// Otherwise hosts go at their own pace, and each gets an entry of its own for each task.
    is_lockstep: bool,
}

struct Play {
    head: Head,
    tasks: Vec<Task>,
}

struct Task {
    head: Head,
    /// The only host that it is for.
    owner: Option<String>,
    hosts: Map,
}

struct Head {
    id: String,
    name: String,
    path: String,
    start: Timestamp,
    end: Option<Timestamp>,
}

pub fn document(invocation: &Invocation, screen: Screen) -> Started {
    start(invocation, screen, false)
}

pub fn lines(invocation: &Invocation, screen: Screen) -> Started {
    start(invocation, screen, true)
}

fn start(invocation: &Invocation, screen: Screen, is_lines: bool) -> Started {
    let options = Options { invocation, section: "defaults" };
    let width = options.read("ANSIBLE_JSON_INDENT", "json_indent", "a whole number", |text| text.parse::<i8>().ok())?;
    let width = usize::try_from(width.unwrap_or(if is_lines { 0 } else { 4 })).ok().filter(|width| *width > 0);
    let style = Style {
        indent: width.map(|width| " ".repeat(width)),
        item_separator: if width.is_some() || is_lines { "," } else { ", " }.into(),
        key_separator: if is_lines { ":" } else { ": " }.into(),
        sort_keys: true,
        ..Style::default()
    };
    let with_custom_stats = invocation.settings.show_custom_stats;
    Ok(Box::new(Json { screen, style, is_lines, with_custom_stats, plays: Vec::new(), is_lockstep: true }))
}

impl Callback for Json {
    fn hear(&mut self, call: &Call) -> Result<()> {
        let entry = match call {
            Call::PlayStart(play) => {
                self.is_lockstep = play.strategy == "linear";
                self.plays.retain(|_| !self.is_lines);
                self.plays.push(Play { head: Head::new(&play.id, &play.name, &play.path), tasks: Vec::new() });
                self.plays.last().map(Play::entry)
            }
            Call::TaskStart(task) if self.is_lockstep => self.open(task, None),
            Call::HostStart { task, host } if !self.is_lockstep => self.open(task, Some(host)),
            Call::Result(kind, result) if kind.is_final() => self.settle(*kind, result),
            Call::Stats(recap) => Some(self.summary(recap)),
            _ => None,
        };
        let Some(mut entry) = entry.filter(|_| self.is_lines || matches!(call, Call::Stats(_))) else { return Ok(()) };
        if self.is_lines {
            entry.extend([("_event", format!("v2_{}", call.name())), ("_timestamp", moment(Timestamp::now()))]);
        }
        self.screen.print(&text::json(&entry.into(), &self.style));
        Ok(())
    }
}

impl Json {
    fn open(&mut self, task: &TaskRecord, owner: Option<&String>) -> Option<Map> {
        let tasks = &mut self.plays.last_mut()?.tasks;
        tasks.push(Task {
            head: Head::new(&task.id, &task.title, &task.path),
            owner: owner.cloned(),
            hosts: Map::new(),
        });
        tasks.last().map(Task::entry)
    }

    fn settle(&mut self, kind: ResultKind, result: &ResultRecord) -> Option<Map> {
        let is_its =
            |task: &Task| task.head.id == result.task.id && task.owner.as_ref().is_none_or(|it| *it == result.host);
        let play = self.plays.last_mut()?;
        let task = play.tasks.iter_mut().rfind(|task| is_its(task))?;
        let mut data = result.data.clone();
        data.insert("action", &result.task.action);
        data.extend((kind == ResultKind::Failed).then_some(("failed", true)));
        data.extend((kind == ResultKind::Skipped).then_some(("skipped", true)));
        task.hosts.insert(&result.host, data);
        task.head.end = Some(Timestamp::now());
        play.head.end = task.head.end;
        let entry = self.is_lines.then(|| task.entry())?;
        task.hosts = Map::new();
        Some(entry)
    }

    fn summary(&self, recap: &Recap) -> Map {
        let counts = |&Counts { ok, changed, unreachable, failed, skipped, rescued, ignored }| {
            let names = ["ok", "changed", "unreachable", "failures", "skipped", "rescued", "ignored"];
            names.into_iter().zip([ok, changed, unreachable, failed, skipped, rescued, ignored]).collect::<Map>()
        };
        let by_host =
            recap.custom_by_host.iter().filter(|_| self.with_custom_stats).map(|(host, own)| (host, own.clone()));
        let mut summary = Map::from([
            ("stats", recap.hosts.iter().map(|(host, of_host)| (host, counts(of_host))).collect::<Map>()),
            ("custom_stats", by_host.collect()),
            ("global_custom_stats", if self.with_custom_stats { recap.custom.clone() } else { Map::new() }),
        ]);
        summary.extend((!self.is_lines).then(|| ("plays", self.plays.iter().map(Play::entry).collect::<Value>())));
        summary
    }
}

impl Play {
    fn entry(&self) -> Map {
        Map::from([
            ("play", self.head.entry().into()),
            ("tasks", self.tasks.iter().map(Task::entry).collect::<Value>()),
        ])
    }
}

impl Task {
    fn entry(&self) -> Map {
        Map::from([("task", self.head.entry()), ("hosts", self.hosts.clone())])
    }
}

impl Head {
    fn new(id: &str, name: &str, path: &str) -> Self {
        Self { id: id.into(), name: name.into(), path: path.into(), start: Timestamp::now(), end: None }
    }

    fn entry(&self) -> Map {
        let mut duration = Map::from([("start", moment(self.start))]);
        duration.extend(self.end.map(|end| ("end", moment(end))));
        let mut entry = Map::from([("id", &self.id), ("name", &self.name), ("path", &self.path)]);
        entry.insert("duration", duration);
        entry
    }
}

fn moment(time: Timestamp) -> String {
    format!("{time:.6}")
}
