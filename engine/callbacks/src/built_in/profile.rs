//! `profile_tasks`, `profile_roles` and `timer`, which say where a run's time went.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use playbox_value::{Error, Result};

use super::Started;
use super::options::Options;
use crate::call::{Call, TaskRecord};
use crate::callback::{Callback, Screen};
use crate::invocation::Invocation;

const WIDTH: usize = 79;
const USUAL_FORMAT: &str = "%A %d %B %Y  %H:%M:%S %z";

struct Profile {
    screen: Screen,
    by_role: bool,
    format: String,
    is_summary_only: bool,
    shows_paths: bool,
    order: Order,
    limit: usize,
    began: Instant,
    /// When the last task started, and the entry that its time goes to.
    last: (Instant, Option<usize>),
    entries: Vec<Entry>,
    places: HashMap<String, usize>,
}

struct Entry {
    name: String,
    path: String,
    time: Duration,
}

#[derive(Clone, Copy)]
enum Order {
    Descending,
    Ascending,
    AsRun,
}

pub fn tasks(invocation: &Invocation, screen: Screen) -> Started {
    let options = Options { invocation, section: "callback_profile_tasks" };
    let order =
        options.read("PROFILE_TASKS_SORT_ORDER", "sort_order", "descending, ascending or none", |text| match text {
            "descending" => Some(Order::Descending),
            "ascending" => Some(Order::Ascending),
            "none" => Some(Order::AsRun),
            _ => None,
        })?;
    let limit = options.read("PROFILE_TASKS_TASK_OUTPUT_LIMIT", "task_output_limit", "a number, or `all`", |text| {
        if text == "all" { Some(usize::MAX) } else { text.parse().ok() }
    })?;
    let format = match options.text("PROFILE_TASKS_DATETIME_FORMAT", "datetime_format").as_deref() {
        Some("iso8601") => "%Y-%m-%dT%H:%M:%S.%6f".into(),
        // Python's `%f` always has six digits.
        format => format.unwrap_or(USUAL_FORMAT).replace("%f", "%6f"),
    };
    let profile = Profile {
        format,
        is_summary_only: options.flag("PROFILE_TASKS_SUMMARY_ONLY", "summary_only")?.unwrap_or(false),
        shows_paths: invocation.settings.verbosity > 1,
        order: order.unwrap_or(Order::Descending),
        limit: limit.unwrap_or(20),
        ..Profile::new(screen)
    };
    profile.clock().map(|_| Box::new(profile) as _)
}

pub fn roles(invocation: &Invocation, screen: Screen) -> Started {
    let options = Options { invocation, section: "callback_profile_roles" };
    let is_summary_only = options.flag("PROFILE_ROLES_SUMMARY_ONLY", "summary_only")?.unwrap_or(false);
    Ok(Box::new(Profile { by_role: true, is_summary_only, ..Profile::new(screen) }))
}

impl Callback for Profile {
    fn hear(&mut self, call: &Call) -> Result<()> {
        match call {
            Call::TaskStart(task) => self.start(task),
            Call::Stats(_) => self.sum_up(),
            _ => Ok(()),
        }
    }
}

impl Profile {
    fn new(screen: Screen) -> Self {
        Self {
            screen,
            by_role: false,
            format: USUAL_FORMAT.into(),
            is_summary_only: false,
            shows_paths: false,
            order: Order::Descending,
            limit: usize::MAX,
            began: Instant::now(),
            last: (Instant::now(), None),
            entries: Vec::new(),
            places: HashMap::new(),
        }
    }

    /// The time of day, how long the last task took, and how long the run has.
    fn clock(&self) -> Result<String> {
        let now = jiff::fmt::strtime::format(&self.format, &jiff::ZonedDateTime::now());
        let now = now.map_err(|error| Error::new(format!("`datetime_format` is not a format of times: {error}")))?;
        let line = format!("{now} ({})       {} ", hours(self.last.0.elapsed()), hours(self.began.elapsed()));
        Ok(format!("{line:*<WIDTH$} "))
    }

    fn charge(&mut self, next: Option<usize>) {
        let (since, entry) = std::mem::replace(&mut self.last, (Instant::now(), next));
        entry.into_iter().for_each(|entry| self.entries[entry].time += since.elapsed());
    }

    fn start(&mut self, task: &TaskRecord) -> Result<()> {
        if !self.is_summary_only {
            self.screen.print(&self.clock()?);
        }
        let owner = task.role.as_ref().map_or(&task.action, |role| &role.name);
        let (key, name) = if self.by_role { (owner, owner) } else { (&task.id, &task.title) };
        let place = *self.places.entry(key.clone()).or_insert_with(|| {
            self.entries.push(Entry { name: name.clone(), path: task.path.clone(), time: Duration::ZERO });
            self.entries.len() - 1
        });
        self.charge(Some(place));
        Ok(())
    }

    fn sum_up(&mut self) -> Result<()> {
        self.screen.banner(if self.by_role { "ROLES RECAP" } else { "TASKS RECAP" });
        self.screen.print(&self.clock()?);
        self.screen.print(&format!("{} ", "=".repeat(WIDTH)));
        self.charge(None);
        let mut entries: Vec<&Entry> = self.entries.iter().collect();
        match self.order {
            Order::Descending => entries.sort_by_key(|entry| std::cmp::Reverse(entry.time)),
            Order::Ascending => entries.sort_by_key(|entry| entry.time),
            Order::AsRun => {}
        }
        for Entry { name, path, time } in entries.iter().take(self.limit) {
            self.screen.print(&row(name, *time));
            if self.shows_paths {
                self.screen.print(&format!("{:-<WIDTH$}", format!("{path} ")));
            }
        }
        if self.by_role {
            self.screen.print(&format!("{} ", "~".repeat(WIDTH)));
            self.screen.print(&row("total", entries.iter().map(|entry| entry.time).sum()));
        }
        Ok(())
    }
}

fn row(name: &str, time: Duration) -> String {
    format!("{:-<70}{:->9}", format!("{name} "), format!(" {:.2}s", time.as_secs_f64()))
}

fn hours(time: Duration) -> String {
    let seconds = time.as_secs();
    format!("{}:{:02}:{:02}.{:03}", seconds / 3600, seconds / 60 % 60, seconds % 60, time.subsec_millis())
}

struct Timer {
    screen: Screen,
    began: Instant,
}

pub fn timer(_: &Invocation, screen: Screen) -> Started {
    Ok(Box::new(Timer { screen, began: Instant::now() }))
}

impl Callback for Timer {
    fn hear(&mut self, call: &Call) -> Result<()> {
        if let Call::Stats(_) = call {
            let all = self.began.elapsed().as_secs();
            let (days, hours, minutes, seconds) = (all / 86400, all / 3600 % 24, all / 60 % 60, all % 60);
            self.screen.banner("PLAYBOOK RECAP");
            self.screen.print(&format!(
                "Playbook run took {days} days, {hours} hours, {minutes} minutes, {seconds} seconds\n\n"
            ));
        }
        Ok(())
    }
}
