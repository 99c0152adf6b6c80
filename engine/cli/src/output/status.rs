//! The status area under a terminal's output: where the run is, and what its slowest hosts are waiting for.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use playbox::events::{Event, JobState};
use unicode_width::UnicodeWidthStr;

use super::Printer;
use super::reports::{Finished, Report};
use super::style::{Style, shorten};

const REFRESH: Duration = Duration::from_millis(100);
/// A host that is done sooner would only flicker.
const SLOW: Duration = Duration::from_millis(500);
const MOST_HOSTS: usize = 5;
const BAR_WIDTH: usize = 20;

pub struct StatusArea {
    printer: Printer,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// `None` outside a play, when there is no area.
    play: Option<String>,
    batch: String,
    /// `None` where hosts go at their own pace.
    task: Option<Step>,
    running: HashMap<String, Host>,
    failed: usize,
}

struct Step {
    name: String,
    hosts: usize,
    done: usize,
}

struct Host {
    task: String,
    started: Instant,
    items: usize,
    activity: Activity,
}

enum Activity {
    Working,
    Retrying { left: u64, since: Instant, delay: Duration },
    Saying(String),
    Transferring { done: u64, size: Option<u64> },
}

impl StatusArea {
    pub fn start(printer: &Printer) -> Self {
        let (state, began) = (Arc::<Mutex<State>>::default(), Instant::now());
        printer.lock().open_footer();
        let (watched, drawer) = (Arc::downgrade(&state), printer.clone());
        std::thread::spawn(move || {
            while let Some(state) = watched.upgrade() {
                std::thread::sleep(REFRESH);
                lock(&state).draw(&drawer, began);
            }
        });
        Self { printer: printer.clone(), state }
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Report for StatusArea {
    fn hear(&mut self, event: &Event) {
        let state = &mut *lock(&self.state);
        match *event {
            Event::BatchStarted(ref batch) => {
                state.play = Some(batch.name.into());
                let number = (batch.count > 1).then(|| format!("batch {}/{}", batch.index + 1, batch.count));
                (state.batch, state.task) = (number.unwrap_or_default(), None);
                state.running.clear();
            }
            Event::TaskStarted { task, hosts, lockstep: true } => {
                state.task = Some(Step { name: task.name.into(), hosts, done: 0 });
                state.running.clear();
            }
            Event::HostStarted { task, host } => {
                let fresh =
                    Host { task: task.name.into(), started: Instant::now(), items: 0, activity: Activity::Working };
                state.running.insert(host.into(), fresh);
            }
            Event::Retrying { result, retries_left: left, delay } => {
                state.note(result.host, Activity::Retrying { left, since: Instant::now(), delay });
            }
            Event::Progress { host, status, .. } => state.note(host, Activity::Saying(status.to_owned())),
            Event::Job { host, id, state: JobState::Running, .. } => {
                state.note(host, Activity::Saying(format!("waiting for job {id}")));
            }
            Event::Transfer { host, done, size, .. } => state.note(host, Activity::Transferring { done, size }),
            Event::ItemFinished(result) => {
                if let Some(host) = state.running.get_mut(result.host) {
                    (host.items, host.activity) = (host.items + 1, Activity::Working);
                }
            }
            Event::Included { hosts, .. } => hosts.iter().for_each(|host| drop(state.running.remove(*host))),
            Event::Recap(_) | Event::Aborted(_) | Event::Ended(_) => {
                state.play = None;
                self.printer.lock().set_footer(Vec::new());
            }
            _ => {}
        }
    }

    fn finish(&mut self, finished: &Finished) {
        let state = &mut *lock(&self.state);
        state.running.remove(finished.result.host);
        state.failed += usize::from(finished.is_fatal());
        if let Some(task) = &mut state.task {
            task.done += 1;
        }
    }
}

impl State {
    fn note(&mut self, host: &str, activity: Activity) {
        if let Some(host) = self.running.get_mut(host) {
            host.activity = activity;
        }
    }

    fn draw(&self, printer: &Printer, began: Instant) {
        let Some(play) = self.play.as_ref().filter(|_| began.elapsed() >= SLOW) else { return };
        let console = &mut printer.lock();
        let fit = |text: &str, width| shorten(&super::printable(text), width);
        let (columns, rows) = super::footer::size();
        let failed = if self.failed > 0 { format!("{} failed", self.failed) } else { String::new() };
        let facts = joined([self.batch.clone(), failed, clock(began.elapsed())]);
        let title = fit(play, columns.saturating_sub(facts.width() + 10));
        let heading = format!("── {title} · {facts} ");
        let rule = "─".repeat(columns.saturating_sub(heading.width() + 1));
        let mut lines = vec![(Style::Skipped, heading + &rule), (Style::Plain, self.progress())];

        let mut slow: Vec<_> = self.running.iter().filter(|(_, host)| host.started.elapsed() >= SLOW).collect();
        slow.sort_unstable_by_key(|(name, host)| (host.started, *name));
        let hidden = slow.split_off(slow.len().min(MOST_HOSTS.min(rows / 4))).len();
        let names: Vec<_> = slow.iter().map(|(name, _)| fit(name, columns / 3)).collect();
        let widest = names.iter().map(|name| name.width()).max().unwrap_or(0);
        for (name, (_, host)) in names.iter().zip(slow) {
            let style = if matches!(host.activity, Activity::Retrying { .. }) { Style::Changed } else { Style::Plain };
            let (padding, time) = (" ".repeat(widest - name.width()), clock(host.started.elapsed()));
            lines.push((style, format!("  {name}{padding} {time:>6}  {}", host.describe(self.task.is_none()))));
        }
        lines.extend((hidden > 0).then(|| (Style::Faint, format!("  and {hidden} more"))));
        lines.truncate(rows.saturating_sub(1));
        let lines = lines.into_iter().map(|(style, line)| (style, fit(&line, columns.saturating_sub(1)))).collect();
        console.set_footer(lines);
    }

    fn progress(&self) -> String {
        let Some(Step { name, hosts, done }) = &self.task else { return format!("{} running", self.running.len()) };
        let filled = (BAR_WIDTH * done / hosts.max(&1)).min(BAR_WIDTH);
        format!("{}{} {done}/{hosts} hosts done · {name}", "█".repeat(filled), "░".repeat(BAR_WIDTH - filled))
    }
}

impl Host {
    fn describe(&self, with_task: bool) -> String {
        let activity = match &self.activity {
            Activity::Working => String::new(),
            Activity::Retrying { left, since, delay } => match delay.checked_sub(since.elapsed()) {
                Some(wait) => format!("retry in {}, {left} left", clock(wait.saturating_add(Duration::from_secs(1)))),
                None => format!("retrying, {left} left"),
            },
            Activity::Saying(status) => status.clone(),
            Activity::Transferring { done, size: Some(size) } => {
                format!("sent {} of {} ({}%)", bytes(*done), bytes(*size), done * 100 / size.max(&1))
            }
            Activity::Transferring { done, size: None } => format!("received {}", bytes(*done)),
        };
        let item = if self.items > 0 { format!("item {}", self.items + 1) } else { String::new() };
        joined([if with_task { self.task.clone() } else { String::new() }, item, activity])
    }
}

fn joined(parts: [String; 3]) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
}

fn clock(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

fn bytes(count: u64) -> String {
    let (shift, unit) =
        [(30, "GiB"), (20, "MiB")].into_iter().find(|(shift, _)| count >> shift > 0).unwrap_or((10, "KiB"));
    format!("{:.1} {unit}", count as f64 / f64::from(1 << shift))
}
