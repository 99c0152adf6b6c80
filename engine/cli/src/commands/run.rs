//! `playbox run`: loads playbooks, and runs them if nothing is wrong with any.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use playbox_project::config::Settings;
use playbox_project::inventory::Slice;
use playbox_project::playbook::Playbook;
use playbox_runner::preflight::{Findings, Preflight, Purpose};
use playbox_runner::{Observer, prepare_modules, tag_filter};

use crate::execution::Execution;
use crate::failure::{BAD_INPUT, Failure, Result};
use crate::flags::{ExecutionFlags, ProjectFlags};
use crate::listing::Listing;
use crate::output::{self, Format, RetryFiles, console};
use crate::project::{Project, Setup};
use crate::secrets;

#[derive(clap::Args)]
pub struct Arguments {
    /// Files, or playbooks in collections by their names
    #[arg(required = true, value_name = "PLAYBOOK")]
    pub playbooks: Vec<String>,
    /// Run only the tasks with one of these tags (repeatable)
    #[arg(short, long, value_delimiter = ',')]
    tags: Vec<String>,
    /// Leave out the tasks with any of these tags (repeatable)
    #[arg(long, value_name = "TAGS", value_delimiter = ',')]
    skip_tags: Vec<String>,
    /// Skip everything before the task with this name
    #[arg(long, value_name = "NAME")]
    start_at_task: Option<String>,
    /// Run only share I of N of the hosts, so that N controllers can divide them
    #[arg(long, value_name = "I/N")]
    slice: Option<Slice>,
    /// Ask before each task
    #[arg(long)]
    step: bool,
    /// Run notified handlers even on hosts that have failed
    #[arg(long)]
    force_handlers: bool,
    /// Load the playbooks, and run nothing
    #[arg(long)]
    syntax_check: bool,
    /// Show each play's hosts, and run nothing
    #[arg(long)]
    list_hosts: bool,
    /// Show each play's tasks, and run nothing
    #[arg(long)]
    list_tasks: bool,
    /// Show each play's tags, and run nothing
    #[arg(long)]
    list_tags: bool,
    #[command(flatten)]
    pub project: ProjectFlags,
    #[command(flatten)]
    execution: ExecutionFlags,
}

impl Arguments {
    pub fn apply(&self, settings: &mut Settings) {
        self.execution.apply(settings);
        settings.force_handlers |= self.force_handlers;
        // The flags add to the settings' tags, as in Ansible.
        for (tags, given) in [(&mut settings.tags, &self.tags), (&mut settings.skip_tags, &self.skip_tags)] {
            tags.extend(given.iter().map(|tag| tag.trim().to_owned()));
        }
        // It stands in for a playbook only where there is none.
        settings.playbook_dir = None;
    }

    /// Reads the inventory and the variables.
    pub fn open(&self, setup: &mut Setup) -> Result<Execution> {
        let files = self.playbooks.iter().filter_map(|name| std::path::absolute(name).ok());
        setup.playbook_folders = files.filter_map(|file| Some(file.parent()?.to_owned())).collect();
        let mut project = setup.open(&self.project)?;
        project.check_limit("all", &self.project)?;
        project.inventory.slice = self.slice;
        let mut execution = Execution::new(project, &self.project, &self.execution);
        execution.options.start_at_task.clone_from(&self.start_at_task);
        execution.options.step = self.step;
        Ok(execution)
    }

    pub fn load(&self, setup: &mut Setup, execution: &Execution) -> Result<Vec<Playbook>> {
        let playbooks = self.playbooks.iter().map(|name| Ok(execution.loader.load(name)?));
        let playbooks: Vec<Playbook> = playbooks.collect::<Result<_>>()?;
        setup.refuse_unsupported(folders(&playbooks), &self.project.waive)?;
        Ok(playbooks)
    }

    /// Lists the traps and the tasks that may fail, and stops if some are sure to.
    pub fn refuse_faults(&self, execution: &mut Execution, playbooks: &[Playbook]) -> Result<()> {
        let purpose = if self.syntax_check { Purpose::SyntaxCheck } else { Purpose::Run };
        let Findings { errors, warnings, assigned, .. } =
            execution.preflight(playbooks, Preflight { purpose, has_gaps: false });
        execution.options.assigned = assigned;
        warnings.iter().for_each(|group| console().report(&group.summary()));
        if errors.is_empty() { Ok(()) } else { Err(Failure { diagnostics: errors, code: BAD_INPUT }) }
    }

    pub fn wants_json(&self) -> bool {
        self.execution.output.format == Format::Json
    }

    fn lists(&self) -> bool {
        self.list_hosts || self.list_tasks || self.list_tags
    }
}

pub fn run(arguments: Arguments) -> Result<u8> {
    let mut setup = Setup::new()?;
    arguments.apply(&mut setup.configuration.settings);
    setup.refuse_unsupported([], &arguments.project.waive)?;
    let runs = !arguments.syntax_check && !arguments.lists();
    arguments.execution.output.begin(runs)?;
    let settings = &mut setup.configuration.settings;
    let password = if runs { secrets::login_passwords(&*setup.controller, settings)? } else { None };
    let mut execution = arguments.open(&mut setup)?;
    let playbooks = arguments.load(&mut setup, &execution)?;
    if runs {
        let Project { engine, settings, inventory, .. } = &execution.project;
        prepare_modules(&playbooks, &execution.sandbox, engine, settings, inventory.hosts().len());
    }
    if runs || arguments.syntax_check {
        arguments.refuse_faults(&mut execution, &playbooks)?;
    }
    if !runs {
        let asked = [arguments.list_hosts, arguments.list_tasks, arguments.list_tags];
        let [hosts, tasks, tags] = asked.map(|is_asked| is_asked && !arguments.syntax_check);
        let filter = tag_filter(&execution.project.settings);
        let listing =
            Listing { hosts, tasks, tags, filter, loader: &execution.loader, inventory: &execution.project.inventory };
        arguments.playbooks.iter().zip(&playbooks).try_for_each(|(name, playbook)| listing.print(name, playbook))?;
        return Ok(0);
    }

    execution.options.connection_password = password;
    let (settings, controller) = (&execution.project.settings, &setup.controller);
    let text = output::configured(settings, controller, arguments.execution.check);
    let mut observer: Arc<dyn Observer> = arguments.execution.output.observer(text, true)?;
    if settings.retry_files_enabled {
        observer = Arc::new(RetryFiles::new(observer, controller.clone(), settings.retry_files_save_path.clone()));
    }
    Ok(execution.run(&playbooks, observer))
}

/// The folders in which Ansible would pick up plugins.
pub fn folders(playbooks: &[Playbook]) -> BTreeSet<&Path> {
    let plays = || playbooks.iter().flat_map(|playbook| &playbook.plays);
    let roles = plays().flat_map(|play| &play.roles).map(|role| &*role.path);
    plays().map(|play| &*play.directory).chain(roles).collect()
}
