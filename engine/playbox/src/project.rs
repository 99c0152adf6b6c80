//! An open project: its variables, inventory and modules, ready to load playbooks and to plan or run them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use playbox_analysis::outline::Outline;
use playbox_analysis::preflight::{Findings, Preflight, Purpose};
use playbox_analysis::{Listing, View};
use playbox_callbacks::Chosen;
use playbox_packages::LockFile;
use playbox_project::config::{InventorySources, Settings};
use playbox_project::inventory::Inventory;
use playbox_project::playbook::{LoadOptions, Loader, Playbook};
use playbox_python::{Bridge, Permission};
use playbox_runner::{Environment, Event, Observer, Outcome, RunOptions, Runner};
use playbox_sandbox::{Package, Sandbox};
use playbox_template::Engine;
use playbox_template::controller::Controller;
use playbox_transport::{Cancel, Pool, PoolOptions};
use playbox_value::yaml::Node;
use playbox_value::{Diagnostic, Error, Map};

use crate::components::{Components, Extensions};
use crate::failure::exit::BAD_INPUT;
use crate::failure::{Failure, Result};
use crate::grants::{Manner, PythonGrants};
use crate::options::Options;
use crate::setup::Setup;
use crate::surroundings::current_folder;
use crate::{extra_vars, passwords};

const NO_LEARNING: &str = "learn the grants in a run without one, and commit playbox.lock";

pub struct Project {
    pub(crate) setup: Setup,
    pub(crate) options: Options,
    pub(crate) settings: Arc<Settings>,
    pub(crate) engine: Arc<Engine>,
    pub(crate) inventory: Inventory,
    pub(crate) loader: Arc<Loader>,
    pub(crate) sandbox: Sandbox,
    components: Arc<Components>,
    run_options: RunOptions,
    /// Chosen once the playbooks are loaded, since those bring folders of plugins.
    pub(crate) callbacks: OnceLock<Chosen>,
}

impl Setup {
    /// Asks for the passwords, and reads the variables and the inventory.
    pub fn open(self, options: Options) -> Result<Project> {
        let secrets = self.outside.context.secrets.clone();
        Project::open(self, options).map_err(|failure| failure.masked(&secrets))
    }

    fn bridge(&self, options: &Options, sandbox: &Sandbox, playbook_dir: Option<&PathBuf>) -> Result<Arc<Bridge>> {
        // The inventory may need the plugins beside a playbook before any is loaded.
        let files = options.playbooks.iter().filter_map(|name| std::path::absolute(name).ok());
        let folders: Vec<PathBuf> =
            files.filter_map(|file| Some(file.parent()?.to_owned())).chain(playbook_dir.cloned()).collect();
        // A lock that cannot be used grants nothing. The loader says why.
        let (current, oversight) = (current_folder()?, self.surroundings.oversight.clone());
        let locked: Vec<_> = [current].into_iter().chain(folders.clone()).collect();
        let locks: Vec<_> = locked.iter().flat_map(|folder| LockFile::open(&self.outside, folder)).collect();
        let manner = match (oversight.has_policy(), options.learn) {
            (true, true) => {
                return Err(Failure::options(Error::new("a policy refuses `--learn`").with_hint(NO_LEARNING)));
            }
            (true, false) => Manner::Refuse,
            (false, true) => Manner::Learn,
            (false, false) => Manner::Ask,
        };
        let mut configured = self.configuration.settings.python_folders();
        locks.iter().for_each(|file| file.add_wheels(&mut configured.wheels));
        let permission = Permission {
            everything: options.allow_python,
            granted: locks.iter().flat_map(|file| file.lock.python.clone()).collect(),
            grants: locks.iter().flat_map(|file| file.lock.grants.clone()).map(|(name, it)| (name, it.needs)).collect(),
            policy: Some(Arc::new(move |name, context| oversight.admit_python(name, context))),
        };
        let bridge = Bridge::new(self.controller().clone(), configured, permission);
        folders.iter().for_each(|folder| bridge.visit(folder));
        let (outside, frontend) = (self.outside.clone(), self.surroundings.frontend.clone());
        sandbox.consult(Box::new(PythonGrants::new(manner, locked, outside, frontend, Arc::downgrade(&bridge))));
        Ok(bridge)
    }

    fn engine(
        &self,
        options: &Options,
        settings: &Arc<Settings>,
        sandbox: &Sandbox,
        playbook_dir: Option<&PathBuf>,
    ) -> Result<Engine> {
        let mut engine = Engine::new(self.controller().clone(), playbox_project::library(settings.clone()));
        let keyring = passwords::keyring(self, &options.vault)?;
        engine.context = self.outside.context.clone();
        engine.vaults = Some(Arc::new(passwords::Vaults { keyring, oversight: self.surroundings.oversight.clone() }));
        engine.allow_broken_conditionals = settings.allow_broken_conditionals;
        engine.ansible_managed = settings.ansible_managed.as_str().into();
        let bridge = self.bridge(options, sandbox, playbook_dir)?;
        bridge.surround(playbox_python::Surroundings {
            sandbox: sandbox.clone(),
            machines: Pool::new(PoolOptions { broker: self.outside.broker.clone(), ..PoolOptions::default() }),
            settings: settings.for_plugins(),
            config_file: settings.config_file.clone(),
        });
        engine.foreign = Some(bridge);
        engine.plugins = Some(Arc::new(Extensions(sandbox.clone())));
        Ok(engine)
    }
}

fn inventory(engine: &Arc<Engine>, settings: &Arc<Settings>, extra_vars: &Map, options: &Options) -> Result<Inventory> {
    let mut inventory = Inventory::load(engine.clone(), settings.clone(), extra_vars)?;
    if inventory.sources().is_empty() && settings.inventory_unparsed_is_failed {
        return Err(Error::new("no inventory was given, and `unparsed_is_failed` is set").into());
    } else if inventory.sources().is_empty() && settings.inventory_unparsed_warning {
        engine.warn(Diagnostic::warning("No inventory was parsed, only implicit localhost is available"));
    }
    engine.context.secrets.note_hosts(inventory.hosts().map(|host| host.name.as_str()).chain(["localhost"]));
    if let Some(limit) = &options.limit {
        inventory.set_limit(limit)?;
    }
    Ok(inventory)
}

impl Project {
    fn open(mut setup: Setup, options: Options) -> Result<Self> {
        if !options.inventory.is_empty() {
            setup.settings().inventory = InventorySources(options.inventory.clone());
        }
        let playbook_dir = setup.settings().playbook_dir.as_ref().map(std::path::absolute).transpose();
        let playbook_dir = playbook_dir.map_err(|error| Error::io("cannot find", "--playbook-dir", &error))?;
        setup.refuse_unsupported(playbook_dir.as_deref(), &options.waive)?;
        let connection_password = if options.only_looks { None } else { passwords::for_logins(&mut setup)? };

        let (settings, sandbox) = (Arc::new(setup.settings().clone()), setup.sandbox(options.limits));
        let engine = Arc::new(setup.engine(&options, &settings, &sandbox, playbook_dir.as_ref())?);
        let extra_vars = extra_vars::read(&engine, &settings, &current_folder()?, &options.extra_vars)?;
        let mut inventory = inventory(&engine, &settings, &extra_vars, &options)?;
        playbook_dir.iter().for_each(|folder| inventory.set_playbook_dir(folder));

        let run_options = RunOptions {
            check: options.check,
            extra_vars: extra_vars.clone(),
            limit: options.limit.clone(),
            connection_password,
            start_at_task: options.start_at_task.clone(),
            step: options.step,
            stream: options.stream,
            flush_cache: options.flush_cache,
            ..RunOptions::default()
        };
        let components = Arc::new(Components::new(sandbox.clone(), setup.outside.clone(), settings.library.clone()));
        let mut magic_vars = playbox_runner::run_variables(&settings, &run_options);
        magic_vars.insert("groups", inventory.groups_value());
        let load_options = LoadOptions { extra_vars, magic_vars };
        let loader = Arc::new(Loader::new(engine.clone(), settings.clone(), components.clone(), load_options));
        Ok(Self {
            setup,
            options,
            settings,
            engine,
            inventory,
            loader,
            sandbox,
            components,
            run_options,
            callbacks: OnceLock::new(),
        })
    }

    pub fn settings(&self) -> &Arc<Settings> {
        &self.settings
    }

    /// The machine that playbox runs on, under the run's policy.
    pub fn controller(&self) -> &Arc<dyn Controller> {
        self.setup.controller()
    }

    pub fn inventory(&mut self) -> &mut Inventory {
        &mut self.inventory
    }

    /// Reads the playbooks, and fails if a run of them is sure to.
    pub fn load(&mut self) -> Result<Vec<Playbook>> {
        let playbooks = self.read()?;
        self.choose_callbacks()?;
        let hosts = self.inventory.hosts().len();
        playbox_runner::prepare_modules(&playbooks, &self.sandbox, &self.engine, &self.settings, hosts);
        self.refuse_faults(&playbooks, Purpose::Run).map(|()| playbooks)
    }

    /// Only reads the playbooks.
    pub fn read(&mut self) -> Result<Vec<Playbook>> {
        self.choose_hosts()?;
        let playbooks = self.read_unchecked()?;
        self.setup.refuse_unsupported(folders(&playbooks), &self.options.waive).map(|()| playbooks)
    }

    fn read_unchecked(&self) -> Result<Vec<Playbook>> {
        self.options.playbooks.iter().map(|name| self.masked(self.loader.load(name))).collect()
    }

    pub(crate) fn choose_hosts(&mut self) -> Result<()> {
        self.check_limit("all").map(|()| self.inventory.slice = self.options.slice)
    }

    /// Warns of the traps and the tasks that may fail, and fails if some are sure to.
    pub fn refuse_faults(&mut self, playbooks: &[Playbook], purpose: Purpose) -> Result<()> {
        let Findings { errors, warnings, assigned, .. } =
            self.preflight(playbooks, Preflight { purpose, has_gaps: false });
        self.run_options.assigned = assigned;
        warnings.iter().for_each(|group| self.engine.warn(group.summary()));
        self.masked(if errors.is_empty() { Ok(()) } else { Err(Failure { diagnostics: errors, code: BAD_INPUT }) })
    }

    /// Once `cancel` is cancelled, nothing new starts, running modules stop, and the recap follows.
    pub fn run(&self, playbooks: &[Playbook], observer: Arc<dyn Observer>, cancel: Cancel) -> Outcome {
        self.with_callbacks(observer, &cancel, |observer| {
            self.runner(self.run_options.clone(), observer, cancel.clone()).run(playbooks)
        })
    }

    /// What a run would do, and in what order. It touches no host.
    pub fn plan(&self, playbooks: &[Playbook]) -> Result<Outline> {
        self.masked(playbox_analysis::outline::of(&self.idle_runner(true), playbooks))
    }

    /// What `--list-hosts`, `--list-tasks` and `--list-tags` show.
    pub fn listing(&self, [hosts, tasks, tags]: [bool; 3]) -> Listing<'_> {
        let filter = playbox_runner::tag_filter(&self.settings);
        Listing { hosts, tasks, tags, filter, loader: &self.loader, inventory: &self.inventory }
    }

    /// Where a host's variable comes from, in each play of the playbooks. The values are not masked.
    pub fn explain(&self, host: &str, name: &str) -> Result<Vec<View>> {
        self.masked(playbox_analysis::explain(&self.idle_runner(true), &self.read_unchecked()?, host, name))
    }

    /// A YAML file of the project's own, decrypted if it is a vault.
    pub fn read_yaml(&self, file: &Path) -> Result<Node> {
        self.masked(self.engine.read_source(file).and_then(|source| self.settings.parse_yaml(&self.engine, &source)))
    }

    /// Loads plays that come from no file, as if they were in the playbook `path`.
    pub fn load_plays(&self, plays: &Node, path: &Path) -> Result<Playbook> {
        self.masked(self.loader.load_plays(plays, path))
    }

    /// Leaves the current folder's lock unread, as when it pins an earlier build of a module under test.
    pub fn ignore_lock(&self) -> Result<()> {
        Ok(self.components.skip_lock(&current_folder()?)?)
    }

    /// Adds a component, and grants it all that it asks for.
    pub fn trust_component(&self, package: Package, origin: &str) -> Result<()> {
        let grants = package.needs();
        Ok(self.components.add(package, origin, Some(&grants))?)
    }

    /// Whatever it might warn of, the findings or the run itself will.
    pub(crate) fn preflight(&self, playbooks: &[Playbook], preflight: Preflight) -> Findings {
        playbox_analysis::preflight::of(&self.idle_runner(false), playbooks, preflight)
    }

    pub(crate) fn masked<T>(&self, result: std::result::Result<T, impl Into<Failure>>) -> Result<T> {
        result.map_err(|error| error.into().masked(&self.engine.context.secrets))
    }

    /// A limit that leaves no host at all is a slip, unless the inventory is empty anyway.
    pub(crate) fn check_limit(&self, pattern: &str) -> Result<()> {
        if self.inventory.hosts().len() == 0 {
            if self.settings.localhost_warning && pattern != "localhost" {
                let message =
                    "the inventory has no hosts; only the implicit localhost is there, and `all` leaves it out";
                self.engine.warn(Diagnostic::warning(message));
            }
        } else if self.options.limit.is_some() && self.inventory.select(pattern)?.is_empty() {
            return Err(Error::new("the host pattern and --limit together leave no host to run on").into());
        }
        Ok(())
    }

    fn idle_runner(&self, warns: bool) -> Runner {
        let options = RunOptions { flush_cache: false, ..self.run_options.clone() };
        self.runner(options, Arc::new(Warnings(warns.then(|| self.engine.clone()))), Cancel::default())
    }

    fn runner(&self, options: RunOptions, observer: Arc<dyn Observer>, cancel: Cancel) -> Runner {
        let (told, secrets) = (observer.clone(), self.engine.context.secrets.clone());
        let traced = (self.settings.verbosity >= 3).then(|| observer.clone());
        let machines = Pool::new(PoolOptions {
            agents: playbox_embedded::agents(),
            prefetching: self.options.prefetch,
            broker: self.setup.outside.broker.clone(),
            warn: Some(Box::new(move |message| told.observe(&Event::Warning(&secrets.mask(message))))),
            trace: traced.map(|observer| Box::new(move |line: &str| observer.observe(&Event::Notice(line))) as _),
        });
        let environment = Environment {
            settings: self.settings.clone(),
            inventory: self.inventory.clone(),
            loader: self.loader.clone(),
            engine: self.engine.clone(),
            sandbox: self.sandbox.clone(),
            machines: Arc::new(machines),
            observer,
            prompter: self.setup.surroundings.frontend.clone(),
            cancel,
        };
        Runner::new(environment, options)
    }
}

/// Passes on only the warnings, if it has an engine to give them to.
struct Warnings(Option<Arc<Engine>>);

impl Observer for Warnings {
    fn observe(&self, event: &Event<'_>) {
        if let (Some(engine), Event::Warning(message)) = (&self.0, event) {
            engine.warn(Diagnostic::warning(*message));
        }
    }
}

/// The folders in which Ansible would pick up plugins.
pub(crate) fn folders(playbooks: &[Playbook]) -> BTreeSet<&Path> {
    let plays = || playbooks.iter().flat_map(|playbook| &playbook.plays);
    let roles = plays().flat_map(|play| &play.roles).map(|role| &*role.path);
    plays().map(|play| &*play.directory).chain(roles).collect()
}
