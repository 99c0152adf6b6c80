//! The entry point: runs playbooks in turn, and sums them up.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;
use playbox_project::config::Settings;
use playbox_project::fact_cache::FactCache;
use playbox_project::inventory::Inventory;
use playbox_project::playbook::{Loader, Playbook, TagFilter};
use playbox_sandbox::manifest::Service;
use playbox_sandbox::{Module, Sandbox};
use playbox_template::Engine;
use playbox_transport::{Cancel, Pool};
use playbox_value::{Map, Value};

use crate::batch::Halt;
use crate::events::{Counts, Ending, Event, Observer, Outcome, Recap};
use crate::host::Standing;
use crate::hosts::Hosts;
use crate::prompt::Prompter;
use crate::run::{Jobs, Run, RunOptions, forks, tag_filter};
use crate::slice::Slicing;
use crate::vars_files::VarsFiles;
use crate::walk::tasks_of;
use crate::workers::{self, Workers};
use crate::{play, variables};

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

pub struct Runner(pub Arc<Run>);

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
            floor: Default::default(),
            unlogged: Mutex::default(),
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
        playbox_python::Bridge::of(&run.engine).inspect(|python| python.heed(&run.cancel));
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
            artifacts: Map::new(),
            custom: statistics.remove(&None).unwrap_or_default(),
            custom_by_host: statistics.into_iter().filter_map(|(host, values)| Some((host?, values))).collect(),
        }
    }
}

/// Has the modules that the playbooks name loaded in the background. A run does so itself, unless it was done earlier.
pub fn prepare_modules(playbooks: &[Playbook], sandbox: &Sandbox, engine: &Engine, settings: &Settings, hosts: usize) {
    sandbox.prepare(hosts.min(forks(settings)), || named_modules(playbooks, sandbox, engine, &tag_filter(settings)));
}

fn named_modules(playbooks: &[Playbook], sandbox: &Sandbox, engine: &Engine, tags: &TagFilter) -> Vec<Module> {
    let (mut names, mut gathers) = (indexmap::IndexSet::new(), false);
    for play in playbooks.iter().flat_map(|playbook| &playbook.plays) {
        if play.gather_facts.as_ref().is_none_or(|setting| setting.value.to_boolean() != Some(false)) {
            gathers = true;
        }
        let tasks = play.sections().into_iter().flat_map(tasks_of).chain(&play.handlers);
        names.extend(tasks.filter(|task| tags.selects(task)).map(|task| task.action.name.as_str()));
    }
    let catalogue = sandbox.catalogue();
    let bridge = |name| {
        let bridge = playbox_python::Bridge::of(engine)?;
        let module = bridge.known_module(name)?;
        if bridge.is_bridged(&module) { catalogue.serving(Service::Python) } else { bridge.sandboxed(&module).ok() }
    };
    let named = names.into_iter().filter_map(|name| catalogue.find(name).or_else(|| bridge(name)));
    gathers.then(|| catalogue.serving(Service::Facts)).flatten().into_iter().chain(named).collect()
}
