//! `playbox run`: loads playbooks, and runs them if nothing is wrong with any.

use std::sync::Arc;

use playbox::analysis::preflight::Purpose;
use playbox::config::Settings;
use playbox::{Observer, Options, Playbook, Project, Result, Slice};

use crate::flags::{ExecutionFlags, ProjectFlags};
use crate::output::{self, Format, Printer, RetryFiles};
use crate::terminal::Terminal;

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
    /// With --syntax-check, fail only where Ansible's check does, and warn of the other faults
    #[arg(long, requires = "syntax_check")]
    like_ansible: bool,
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
        self.project.apply(settings);
        self.execution.apply(settings);
        settings.force_handlers |= self.force_handlers;
        // The flags add to the settings' tags, as in Ansible.
        for (tags, given) in [(&mut settings.tags, &self.tags), (&mut settings.skip_tags, &self.skip_tags)] {
            tags.extend(given.iter().map(|tag| tag.trim().to_owned()));
        }
        // It stands in for a playbook only where there is none.
        settings.playbook_dir = None;
    }

    pub fn options(&self) -> Options {
        let (playbooks, start_at_task) = (self.playbooks.clone(), self.start_at_task.clone());
        Options {
            playbooks,
            start_at_task,
            slice: self.slice,
            step: self.step,
            ..self.execution.options(&self.project)
        }
    }

    pub fn purpose(&self) -> Purpose {
        if self.syntax_check { Purpose::SyntaxCheck } else { Purpose::Run }
    }

    pub fn wants_json(&self) -> bool {
        self.execution.output.format == Format::Json
    }

    fn lists(&self) -> bool {
        self.list_hosts || self.list_tasks || self.list_tags
    }
}

pub fn run(arguments: Arguments, terminal: &Terminal) -> Result<u8> {
    let (mut setup, printer) = (terminal.setup()?, &terminal.printer);
    arguments.apply(setup.settings());
    setup.refuse_unsupported_settings(&arguments.project.waive)?;
    let runs = !arguments.syntax_check && !arguments.lists();
    arguments.execution.output.begin(printer, &mut setup, runs)?;
    let mut project = setup.open(Options { only_looks: !runs, ..arguments.options() })?;
    if !runs {
        return list(&arguments, &mut project, printer).map(|()| 0);
    }
    let playbooks = project.load()?;
    let text = output::configured(printer, &project, arguments.execution.check);
    let mut observer = arguments.execution.output.observer(printer, text, true)?;
    if project.settings().retry_files_enabled {
        observer = Arc::new(RetryFiles::new(observer, printer, &project, terminal.cancellation()));
    }
    Ok(play(&project, &playbooks, observer, terminal))
}

/// Gives the exit code.
pub fn play(project: &Project, playbooks: &[Playbook], observer: Arc<dyn Observer>, terminal: &Terminal) -> u8 {
    let settings = project.settings();
    if settings.verbosity > 0 {
        terminal.printer.lock().detail(&match &settings.config_file {
            Some(path) => format!("Using {} as config file", path.display()),
            None => "No config file found; using defaults".into(),
        });
    }
    project.run(playbooks, observer, terminal.cancellation()).exit_code()
}

fn list(arguments: &Arguments, project: &mut Project, printer: &Printer) -> Result<()> {
    let playbooks = if arguments.like_ansible { project.check_syntax()? } else { project.read()? };
    if arguments.syntax_check && !arguments.like_ansible {
        project.refuse_faults(&playbooks, Purpose::SyntaxCheck)?;
    }
    let asked = [arguments.list_hosts, arguments.list_tasks, arguments.list_tags];
    let listing = project.listing(asked.map(|is_asked| is_asked && !arguments.syntax_check));
    for (name, playbook) in arguments.playbooks.iter().zip(&playbooks) {
        printer.print(&format!("\nplaybook: {name}"));
        listing.plays(playbook).try_for_each(|text| text.map(|text| printer.print(&text)))?;
    }
    Ok(())
}
