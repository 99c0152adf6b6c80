//! The entry point, and what all the plays of a run share.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;
use playbox_project::config::Settings;
use playbox_project::fact_cache::FactCache;
use playbox_project::inventory::Inventory;
use playbox_project::playbook::{Loader, Playbook, Step, TagFilter, Task};
use playbox_sandbox::{Module, Sandbox};
use playbox_template::Engine;
use playbox_transport::{Cancel, Pool};
use playbox_value::{Diagnostic, Map, Value};

use crate::batch::Halt;
use crate::events::{Counts, Event, Observer, Recap};
use crate::host::Standing;
use crate::hosts::Hosts;
use crate::jobs::Jobs;
use crate::slice::{Assigned, Slicing};
use crate::variables::{self, VarsFiles};
use crate::workers::{self, Workers};
use crate::{Prompter, play};

/// How many hosts work at once unless `forks` is set.
pub(crate) const DEFAULT_FORKS: usize = 64;

/// What a run works with.
pub struct Environment {
    /// `ansible.cfg` and `ANSIBLE_*`, with the command line's flags laid over them.
    pub settings: Arc<Settings>,
    /// With `--limit` applied.
    pub inventory: Inventory,
    pub loader: Arc<Loader>,
    pub engine: Arc<Engine>,
    pub sandbox: Sandbox,
    pub machines: Arc<Pool>,
    pub observer: Arc<dyn Observer>,
    pub prompter: Arc<dyn Prompter>,
    /// Once cancelled, nothing new starts, running modules stop, and the recap follows.
    pub cancel: Cancel,
}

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

/// How a run ended.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The hosts that failed or were unreachable, sorted.
    pub failed_hosts: Vec<String>,
    ending: Ending,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Ending {
    #[default]
    Succeeded,
    Aborted,
    Malformed,
    HostsFailed,
    HostsUnreachable,
    Cancelled,
}

impl Outcome {
    /// The status that `ansible-playbook` would exit with.
    pub fn exit_code(&self) -> u8 {
        match self.ending {
            Ending::Succeeded => 0,
            Ending::Aborted => 1,
            Ending::HostsFailed => 2,
            Ending::HostsUnreachable | Ending::Malformed => 4,
            Ending::Cancelled => 99,
        }
    }
}

pub(crate) struct Run {
    pub settings: Arc<Settings>,
    pub options: RunOptions,
    pub loader: Arc<Loader>,
    pub engine: Arc<Engine>,
    pub sandbox: Sandbox,
    pub machines: Arc<Pool>,
    pub observer: Arc<dyn Observer>,
    prompter: Mutex<Arc<dyn Prompter>>,
    pub cancel: Cancel,

    pub hosts: Hosts,
    pub workers: Workers,
    pub jobs: Jobs,
    pub slicing: Option<Slicing>,
    pub vars_files: VarsFiles,
    pub tags: TagFilter,
    pub forks: usize,
    /// The magic variables that are the same throughout.
    pub magic: Map,
    /// The task to start at, until a play has it.
    pub start_at_task: Mutex<Option<String>>,
    pub stepping: AtomicBool,
    /// What `set_stats` recorded, for the run (`None`) and for each host.
    pub statistics: Mutex<BTreeMap<Option<String>, Map>>,
}

pub struct Runner(pub(crate) Arc<Run>);

impl Runner {
    pub fn new(environment: Environment, options: RunOptions) -> Self {
        let Environment { settings, inventory, loader, engine, sandbox, machines, observer, prompter, cancel } =
            environment;
        let cache = FactCache::new(&settings, engine.controller.clone(), options.flush_cache);
        let mut magic = variables::run_variables(&settings, &options);
        magic.insert("ansible_playbook_python", playbox_python::Bridge::playbook_python(&engine));
        magic.insert("ansible_inventory_sources", inventory.sources().iter().collect::<Value>());
        Self(Arc::new(Run {
            slicing: inventory.slice.map(|slice| Slicing::new(slice, &options.assigned)),
            hosts: Hosts::new(inventory, cache),
            workers: Workers::default(),
            jobs: Jobs::default(),
            vars_files: VarsFiles::default(),
            tags: tag_filter(&settings),
            forks: forks(&settings),
            magic,
            start_at_task: Mutex::new(options.start_at_task.clone()),
            stepping: AtomicBool::new(options.step),
            statistics: Mutex::default(),
            prompter: Mutex::new(prompter),
            settings,
            options,
            loader,
            engine,
            sandbox,
            machines,
            observer,
            cancel,
        }))
    }

    /// Runs the playbooks in order, stopping after one in which a host fails, then closes the machines.
    pub fn run(self, playbooks: &[Playbook]) -> Outcome {
        let run = &self.0;
        let hosts = run.hosts.inventory.read().hosts().len();
        prepare_modules(playbooks, &run.sandbox, &run.engine, &run.settings, hosts);
        let ending = workers::with_large_stack(|| {
            let mut endings = playbooks.iter().map(|playbook| run.playbook(playbook));
            endings.find(|ending| *ending != Ending::Succeeded).unwrap_or_default()
        });
        run.jobs.let_go(run);
        let ending = if run.cancel.is_cancelled() { Ending::Cancelled } else { ending };
        run.machines.close();

        let hosts = run.hosts.seen().into_iter().filter(|host| host.standing() != Standing::Healthy);
        let mut failed_hosts: Vec<String> = hosts.map(|host| host.name.to_string()).collect();
        failed_hosts.sort();
        let outcome = Outcome { failed_hosts, ending };
        run.emit(Event::Ended(&outcome));
        outcome
    }
}

impl Run {
    /// Every wait goes through here, since a machine may change meanwhile.
    pub fn wait(&self, duration: std::time::Duration, cancel: &Cancel) -> playbox_value::Result<()> {
        let _waiting = self.machines.disturb();
        cancel.sleep(duration).map_err(|_| crate::task::cancelled())
    }

    /// Like [`Self::wait`], but the user may cut it short. Of pauses that overlap, that holds for the first.
    pub fn pause(&self, duration: std::time::Duration, cancel: &Cancel) -> playbox_value::Result<()> {
        let _waiting = self.machines.disturb();
        let attended = self.prompter.try_lock().map_or(Ok(false), |prompter| prompter.attend_pause(duration, cancel));
        let attended = attended.map_err(|error| Diagnostic::io("cannot read", "the terminal", &error))?;
        self.wait(if attended { std::time::Duration::ZERO } else { duration }, cancel)?;
        cancel.check().map_err(|_| crate::task::cancelled())
    }

    /// Drops what was fetched ahead if a lookup, which may have changed something, has run since the last call.
    pub fn heed_lookups(&self) {
        if self.engine.has_looked_outside.swap(false, std::sync::atomic::Ordering::SeqCst) {
            drop(self.machines.disturb());
        }
    }

    pub fn emit(&self, event: Event<'_>) {
        self.observer.observe(&event);
    }

    pub fn warn(&self, message: &str) {
        self.emit(Event::Warning(message));
    }

    /// `None` if nobody is there to answer.
    pub fn ask(&self, question: &str, echo: bool) -> Result<Option<String>, Diagnostic> {
        let _waiting = self.machines.disturb();
        self.prompter.lock().ask(question, echo).map_err(|error| Diagnostic::io("cannot read", "the answer", &error))
    }

    fn playbook(self: &Arc<Self>, playbook: &Playbook) -> Ending {
        self.emit(Event::PlaybookStarted(playbook));
        let mut halt = None;
        for play in &playbook.plays {
            halt = play::run(self, play).err();
            if halt.is_some() {
                break;
            }
        }
        if let Some(Halt::Aborted(error) | Halt::Malformed(error)) = &halt {
            self.emit(Event::Aborted(error));
            return if matches!(halt, Some(Halt::Aborted(_))) { Ending::Aborted } else { Ending::Malformed };
        }
        self.emit(Event::Recap(&self.recap()));

        let hosts = self.hosts.seen();
        let any = |standing| hosts.iter().any(|host| host.standing() == standing);
        match halt {
            _ if self.cancel.is_cancelled() => Ending::Cancelled,
            Some(Halt::TooManyFailed) => Ending::HostsFailed,
            _ if any(Standing::Unreachable) => Ending::HostsUnreachable,
            _ if any(Standing::Failed) => Ending::HostsFailed,
            _ => Ending::Succeeded,
        }
    }

    fn recap(&self) -> Recap {
        let counts = self.hosts.seen().into_iter().map(|host| (host.name.to_string(), *host.counts.lock()));
        let mut statistics = self.statistics.lock().clone();
        Recap {
            hosts: counts.filter(|(_, counts)| *counts != Counts::default()).collect(),
            custom: statistics.remove(&None).unwrap_or_default(),
            custom_by_host: statistics.into_iter().filter_map(|(host, values)| Some((host?, values))).collect(),
        }
    }
}

fn forks(settings: &Settings) -> usize {
    settings.forks.unwrap_or(DEFAULT_FORKS).max(1)
}

/// Has the modules that the playbooks name loaded in the background. A run does so itself, unless it was done earlier.
pub fn prepare_modules(playbooks: &[Playbook], sandbox: &Sandbox, engine: &Engine, settings: &Settings, hosts: usize) {
    sandbox.prepare(hosts.min(forks(settings)), || named_modules(playbooks, sandbox, engine, &tag_filter(settings)));
}

fn named_modules(playbooks: &[Playbook], sandbox: &Sandbox, engine: &Engine, tags: &TagFilter) -> Vec<Module> {
    let mut names = indexmap::IndexSet::new();
    for play in playbooks.iter().flat_map(|playbook| &playbook.plays) {
        if play.gather_facts.as_ref().is_none_or(|setting| setting.value.to_boolean() != Some(false)) {
            names.insert("setup");
        }
        let tasks = play.sections().into_iter().flat_map(tasks_of).chain(&play.handlers);
        names.extend(tasks.filter(|task| tags.selects(task)).map(|task| task.action.name.as_str()));
    }
    let catalogue = sandbox.catalogue();
    let bridge = |name| {
        playbox_python::Bridge::of(&engine)?.known_module(name)?;
        catalogue.find(playbox_python::COMPONENT)
    };
    names.into_iter().filter_map(|name| catalogue.find(name).or_else(|| bridge(name))).collect()
}

pub fn tag_filter(settings: &Settings) -> TagFilter {
    TagFilter { only: settings.tags.clone(), skip: settings.skip_tags.clone() }
}

/// Every task under `steps`, in the order written.
pub(crate) fn tasks_of(steps: &[Step]) -> Vec<&Arc<Task>> {
    fn inside(step: &Step) -> Vec<&Arc<Task>> {
        match step {
            Step::Task(task) => vec![task],
            Step::Block(block) => [&block.block, &block.rescue, &block.always].map(|steps| tasks_of(steps)).concat(),
            Step::Role(role) => tasks_of(&role.steps),
        }
    }
    steps.iter().flat_map(inside).collect()
}
