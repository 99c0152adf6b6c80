//! Puts together what `run` and `adhoc` need: the modules, the loader, the machines and the runner.

use std::path::PathBuf;
use std::sync::Arc;

use playbox_project::playbook::{LoadOptions, Loader, Playbook};
use playbox_runner::preflight::{Findings, Preflight};
use playbox_runner::{Environment, Event, Observer, RunOptions, Runner};
use playbox_sandbox::{Catalogue, Limits, Sandbox};
use playbox_template::controller::Controller;
use playbox_transport::{Cancel, Pool};
use playbox_value::Diagnostic;

use crate::components::Components;
use crate::flags::{ExecutionFlags, ProjectFlags};
use crate::output::console;
use crate::project::Project;
use crate::{prompt, signals};

#[derive(Clone)]
pub struct Execution {
    pub project: Project,
    pub options: RunOptions,
    pub sandbox: Sandbox,
    pub components: Arc<Components>,
    prefetching: playbox_transport::Prefetching,
    pub loader: Arc<Loader>,
}

impl Execution {
    pub fn new(project: Project, flags: &ProjectFlags, execution: &ExecutionFlags) -> Self {
        let options = RunOptions {
            check: execution.check,
            extra_vars: project.extra_vars.clone(),
            limit: flags.limit.clone(),
            flush_cache: flags.flush_cache,
            stream: execution.output.stream,
            ..RunOptions::default()
        };
        let controller = &project.engine.controller;
        let sandbox = sandbox(&**controller, execution.limits());
        project.extensions.0.get_or_init(|| sandbox.clone());
        let components =
            Arc::new(Components::new(sandbox.clone(), controller.clone(), project.settings.library.clone()));

        let mut magic_vars = playbox_runner::run_variables(&project.settings, &options);
        magic_vars.insert("groups", project.inventory.groups_value());
        let loader = Arc::new(Loader::new(
            project.engine.clone(),
            project.settings.clone(),
            components.clone(),
            LoadOptions { extra_vars: project.extra_vars.clone(), magic_vars },
        ));
        Self { project, options, sandbox, components, loader, prefetching: execution.prefetch }
    }

    /// Gives the exit code.
    pub fn run(self, playbooks: &[Playbook], observer: Arc<dyn Observer>) -> u8 {
        let settings = &self.project.settings;
        if settings.verbosity > 0 {
            console().print(&match &settings.config_file {
                Some(path) => format!("Using {} as config file", path.display()),
                None => "No config file found; using defaults".into(),
            });
        }
        self.runner(observer, signals::cancellation()).run(playbooks).exit_code()
    }

    /// A runner to ask what a run would do.
    pub fn dry_runner(&self) -> Runner {
        self.idle_runner(Arc::new(Warnings))
    }

    /// Whatever it might warn of, the findings or the run itself will.
    pub fn preflight(&self, playbooks: &[Playbook], preflight: Preflight) -> Findings {
        self.idle_runner(Arc::new(Silence)).preflight(playbooks, preflight)
    }

    fn idle_runner(&self, observer: Arc<dyn Observer>) -> Runner {
        let mut copy = self.clone();
        copy.options.flush_cache = false;
        copy.runner(observer, Cancel::default())
    }

    fn runner(self, observer: Arc<dyn Observer>, cancel: Cancel) -> Runner {
        let Self {
            project: Project { settings, engine, inventory, .. }, options, sandbox, loader, prefetching, ..
        } = self;
        let told = observer.clone();
        let machines = Pool::with_prefetching(playbox_embedded::agents(), prefetching)
            .warning(move |message| told.observe(&Event::Warning(message)));
        let environment = Environment {
            settings,
            inventory,
            loader,
            engine,
            sandbox,
            machines: Arc::new(machines),
            observer,
            prompter: Arc::new(prompt::Terminal),
            cancel,
        };
        Runner::new(environment, options)
    }
}

struct Silence;

impl Observer for Silence {
    fn observe(&self, _: &Event<'_>) {}
}

struct Warnings;

impl Observer for Warnings {
    fn observe(&self, event: &Event<'_>) {
        if let Event::Warning(message) = event {
            console().report(&Diagnostic::warning(*message));
        }
    }
}

pub fn sandbox(controller: &dyn Controller, limits: Limits) -> Sandbox {
    let catalogue = Catalogue::new(playbox_embedded::BUILTINS).with_precompiled(playbox_embedded::precompiled);
    Sandbox::new(catalogue, cache_folder(controller), limits)
}

/// Where compiled and downloaded modules are kept between runs.
pub fn cache_folder(controller: &dyn Controller) -> Option<PathBuf> {
    let folder = |name| controller.env(name).map(PathBuf::from).filter(|path| path.is_absolute());
    Some(folder("XDG_CACHE_HOME").or_else(|| Some(folder("HOME")?.join(".cache")))?.join("playbox"))
}
