//! What all the plays of a run share.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread::JoinHandle;

use parking_lot::Mutex;
use playbox_context::Secrets;
use playbox_project::config::Settings;
use playbox_project::playbook::{Loader, TagFilter};
use playbox_sandbox::Sandbox;
use playbox_template::Engine;
use playbox_transport::{Cancel, Disturbance, Pool};
use playbox_value::{Diagnostic, Map, Text};

use crate::events::{Event, Observer, Recap};
use crate::hosts::Hosts;
use crate::prompt::{Floor, Prompter};
use crate::slice::{Assigned, Slicing};
use crate::vars_files::VarsFiles;
use crate::workers::Workers;

/// How many hosts work at once unless `forks` is set.
pub(crate) const DEFAULT_FORKS: usize = 64;

/// What only the command line can say.
#[derive(Clone, Default)]
pub struct RunOptions {
    pub check: bool,
    pub extra_vars: Map,
    /// The text of `--limit`, for `ansible_limit`.
    pub limit: Option<String>,
    pub connection_password: Option<String>,
    pub start_at_task: Option<String>,
    pub step: bool,
    /// Report what commands print while they run.
    pub stream: bool,
    /// Forget the cached facts of every host.
    pub flush_cache: bool,
    /// From the preflight. Under `--slice`, these cannot be read from another slice's hosts.
    pub assigned: Assigned,
}

pub struct Run {
    pub settings: Arc<Settings>,
    pub options: RunOptions,
    pub loader: Arc<Loader>,
    pub engine: Arc<Engine>,
    pub sandbox: Sandbox,
    pub machines: Arc<Pool>,
    pub observer: Arc<dyn Observer>,
    pub(crate) prompter: Mutex<Arc<dyn Prompter>>,
    pub(crate) floor: Floor,
    pub cancel: Cancel,

    pub hosts: Hosts,
    pub workers: Workers,
    pub(crate) jobs: Jobs,
    pub slicing: Option<Slicing>,
    pub vars_files: VarsFiles,
    pub tags: TagFilter,
    pub forks: usize,
    /// The magic variables that are the same throughout.
    pub magic: Map,
    /// The task to start at, until a play has it.
    pub start_at_task: Mutex<Option<String>>,
    pub stepping: AtomicBool,
    /// The variables that tasks with `no_log` have set, which the debugger does not show.
    pub(crate) unlogged: Mutex<HashSet<Text>>,
    /// What `set_stats` recorded, for the run (`None`) and for each host.
    pub statistics: Mutex<BTreeMap<Option<String>, Map>>,
}

/// The `async` jobs that the run has started.
#[derive(Default)]
pub(crate) struct Jobs {
    /// By id, those that may be changing their hosts.
    pub on_hosts: Mutex<HashMap<String, Disturbance>>,
    pub carried: Mutex<Vec<JoinHandle<()>>>,
}

impl Run {
    pub fn secrets(&self) -> &Secrets {
        &self.engine.context.secrets
    }

    /// Every wait goes through here, since a machine may change meanwhile.
    pub fn wait(&self, duration: std::time::Duration, cancel: &Cancel) -> playbox_value::Result<()> {
        let _waiting = self.machines.disturb();
        cancel.sleep(duration).map_err(|_| cancelled())
    }

    /// Like [`Self::wait`], but the user may cut it short. Of pauses that overlap, that holds for the first.
    pub fn pause(&self, duration: std::time::Duration, cancel: &Cancel) -> playbox_value::Result<()> {
        let _waiting = self.machines.disturb();
        let attended = self.prompter.try_lock().map_or(Ok(false), |prompter| prompter.attend_pause(duration, cancel));
        let attended = attended.map_err(|error| Diagnostic::io("cannot read", "the terminal", &error))?;
        self.wait(if attended { std::time::Duration::ZERO } else { duration }, cancel)?;
        cancel.check().map_err(|_| cancelled())
    }

    /// Drops what was fetched ahead if a lookup, which may have changed something, has run since the last call.
    pub fn heed_lookups(&self) {
        if self.engine.has_looked_outside.swap(false, std::sync::atomic::Ordering::SeqCst) {
            drop(self.machines.disturb());
        }
    }

    /// Masks the event, where it does not do that itself. A line of `Output` must have been masked with its stream.
    pub(crate) fn emit(&self, event: Event<'_>) {
        let (secrets, send) = (self.secrets(), |event: Event<'_>| self.observer.observe(&event));
        let is_progress = matches!(
            event,
            Event::TaskStarted { .. } | Event::Retrying { .. } | Event::ItemFinished(_) | Event::HostFinished(_)
        );
        let _turn = is_progress.then(|| self.floor.wait());
        match event {
            Event::Log { task, host, line } => send(Event::Log { task, host, line: &secrets.mask(line) }),
            Event::Progress { task, host, status } => {
                send(Event::Progress { task, host, status: &secrets.mask(status) })
            }
            Event::Included { task, target, hosts, item } => {
                let item = item.map(|item| secrets.mask_value(item));
                send(Event::Included { task, target: &secrets.mask(target), hosts, item: item.as_ref() })
            }
            Event::Notice(text) => send(Event::Notice(&secrets.mask_notice(text))),
            Event::Warning(text) => send(Event::Warning(&secrets.mask(text))),
            Event::Aborted(error) => send(Event::Aborted(&secrets.mask_diagnostic(error))),
            Event::Recap(recap) => {
                let mask = |values: &Map| secrets.mask_value(&values.clone().into()).to_map().unwrap_or_default();
                let custom_by_host = recap.custom_by_host.iter().map(|(host, own)| (host.clone(), mask(own))).collect();
                let artifacts = self.settings.is_under_runner.then(|| secrets.withhold(&recap.custom.clone().into()));
                let artifacts = artifacts.and_then(|artifacts| artifacts.to_map()).unwrap_or_default();
                send(Event::Recap(&Recap {
                    hosts: recap.hosts.clone(),
                    custom: mask(&recap.custom),
                    custom_by_host,
                    artifacts,
                }))
            }
            event => send(event),
        }
    }

    pub fn warn(&self, message: &str) {
        self.emit(Event::Warning(message));
    }

    /// A line for the debugger, whose prompt has been masked.
    pub(crate) fn ask_command(&self, prompt: &str) -> Result<Option<String>, Diagnostic> {
        let _waiting = self.machines.disturb();
        self.prompter.lock().ask_command(prompt).map_err(|error| Diagnostic::io("cannot read", "the command", &error))
    }

    /// `None` if nobody is there to answer.
    pub fn ask(&self, question: &str, echo: bool) -> Result<Option<String>, Diagnostic> {
        let _waiting = self.machines.disturb();
        let answer = self.prompter.lock().ask(&self.secrets().mask_notice(question), echo);
        let answer = answer.map_err(|error| Diagnostic::io("cannot read", "the answer", &error))?;
        Ok(answer.inspect(|typed| {
            if !echo {
                self.secrets().hide(typed)
            }
        }))
    }
}

pub(crate) fn forks(settings: &Settings) -> usize {
    settings.forks.unwrap_or(DEFAULT_FORKS).max(1)
}

pub fn tag_filter(settings: &Settings) -> TagFilter {
    TagFilter { only: settings.tags.clone(), skip: settings.skip_tags.clone() }
}

pub fn cancelled() -> Diagnostic {
    Diagnostic::new("the run was interrupted")
}
