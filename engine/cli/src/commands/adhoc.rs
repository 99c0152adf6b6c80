//! `playbox adhoc`: one task, run as a play of its own.

use std::path::PathBuf;
use std::sync::Arc;

use playbox::config::Settings;
use playbox::{Options, Result};

use crate::flags::{ExecutionFlags, ProjectFlags, replace};
use crate::output::{self, MinimalOutput};
use crate::terminal::Terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// The hosts to run on
    pattern: String,
    /// The module to run [default: command]
    #[arg(short, long, value_name = "MODULE")]
    module_name: Option<String>,
    /// Its arguments: key=value pairs, a command line, or JSON
    #[arg(short, long)]
    args: Option<String>,
    /// Show each result on one line
    #[arg(short, long)]
    one_line: bool,
    /// Also write each host's result to a file in this folder
    #[arg(short, long, value_name = "FOLDER")]
    tree: Option<PathBuf>,
    /// Run in the background, for at most this long
    #[arg(short = 'B', long, value_name = "SECONDS")]
    background: Option<u64>,
    /// With -B, how often to look whether it is done [default: 15]
    #[arg(short = 'P', long, value_name = "SECONDS")]
    poll: Option<u64>,
    /// Fail the task if it takes longer than this
    #[arg(long, value_name = "SECONDS")]
    task_timeout: Option<u64>,
    /// Show the hosts, and run nothing
    #[arg(long)]
    list_hosts: bool,
    /// Where to find group_vars, host_vars, roles and files
    #[arg(long, value_name = "FOLDER")]
    playbook_dir: Option<PathBuf>,
    #[command(flatten)]
    project: ProjectFlags,
    #[command(flatten)]
    execution: ExecutionFlags,
}

impl Arguments {
    fn apply(&self, settings: &mut Settings) {
        self.project.apply(settings);
        self.execution.apply(settings);
        replace(&mut settings.module_name, &self.module_name);
        replace(&mut settings.module_args, &self.args);
        replace(&mut settings.poll_interval, &self.poll);
        replace(&mut settings.task_timeout, &self.task_timeout);
        replace(&mut settings.playbook_dir, &self.playbook_dir);
        // There are no tags to choose among, and `tags.run` would leave the one task out.
        settings.tags.clear();
    }
}

pub fn run(arguments: Arguments, terminal: &Terminal) -> Result<u8> {
    let (mut setup, printer) = (terminal.setup()?, &terminal.printer);
    arguments.apply(setup.settings());
    let Arguments { pattern, one_line, tree, background, list_hosts, project, execution, .. } = arguments;
    setup.refuse_unsupported_settings(&project.waive)?;
    execution.output.begin(printer, &mut setup, !list_hosts)?;
    let names_output = setup.is_given("DEFAULT_STDOUT_CALLBACK");
    let is_configured = setup.settings().bin_ansible_callbacks && names_output && !one_line && tree.is_none();
    let mut options = Options { only_looks: list_hosts, ..execution.options(&project) };
    options.heeds_stdout_callback &= is_configured;
    let project = setup.open(options)?;

    let hosts = project.select(&pattern)?;
    if list_hosts {
        printer.print(&format!("  hosts ({}):", hosts.len()));
        hosts.iter().for_each(|host| printer.print(&format!("    {host}")));
        return Ok(0);
    }
    let playbook = project.adhoc(&pattern, background)?;
    let text = if is_configured {
        output::configured(printer, &project, execution.check)
    } else {
        Arc::new(MinimalOutput::new(printer, &project, one_line, tree))
    };
    Ok(super::run::play(&project, &[playbook], execution.output.observer(printer, text, false)?, terminal))
}
