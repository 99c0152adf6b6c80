//! `playbox adhoc`: one task, run as a play of its own.

use std::path::PathBuf;
use std::sync::Arc;

use playbox_project::config::Settings;
use playbox_project::short_name;
use playbox_value::yaml::{self, Node, Trust};
use playbox_value::{Diagnostic, Error, Map, Source, Value};

use crate::execution::Execution;
use crate::failure::{Failure, Result};
use crate::flags::{ExecutionFlags, ProjectFlags, replace};
use crate::output::{self, MinimalOutput, console};
use crate::project::{Setup, current_folder};
use crate::secrets;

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

pub fn run(arguments: Arguments) -> Result<u8> {
    let mut setup = Setup::new()?;
    arguments.apply(&mut setup.configuration.settings);
    setup.refuse_unsupported([], &arguments.project.waive)?;
    arguments.execution.output.begin(!arguments.list_hosts)?;
    let settings = &mut setup.configuration.settings;
    let password = if arguments.list_hosts { None } else { secrets::login_passwords(&*setup.controller, settings)? };
    let project = setup.open(&arguments.project)?;
    project.check_limit(&arguments.pattern, &arguments.project)?;

    let hosts = project.inventory.select(&arguments.pattern)?;
    if hosts.is_empty() {
        console().report(&Diagnostic::warning("No hosts matched, nothing to do"));
    }
    if arguments.list_hosts {
        console().print(&format!("  hosts ({}):", hosts.len()));
        hosts.iter().for_each(|host| console().print(&format!("    {}", host.name)));
        return Ok(0);
    }

    let settings = project.settings.clone();
    let mut execution = Execution::new(project, &arguments.project, &arguments.execution);
    execution.options.connection_password = password;
    let folder = current_folder()?.join(settings.playbook_dir.clone().unwrap_or_default());
    let playbook = execution.loader.load_plays(&play(&arguments, &settings)?, &folder.join("adhoc"))?;
    let Arguments { one_line, tree, .. } = arguments;
    let names_output = setup.configuration.is_given(&*setup.controller, "DEFAULT_STDOUT_CALLBACK");
    let observer = if settings.bin_ansible_callbacks && names_output && !one_line && tree.is_none() {
        output::configured(&settings, &setup.controller, arguments.execution.check)
    } else {
        Arc::new(MinimalOutput::new(settings, setup.controller, one_line, tree))
    };
    Ok(execution.run(&[playbook], arguments.execution.output.observer(observer, false)?))
}

fn play(arguments: &Arguments, settings: &Settings) -> Result<Node> {
    let (module, text) = (&*settings.module_name, settings.module_args.as_deref().unwrap_or_default());
    if text.is_empty() && matches!(short_name(module), "command" | "shell" | "raw" | "script") {
        let error = Error::new(format!("the `{module}` module needs arguments"));
        return Err(Failure::options(error.with_hint("give them with -a, or choose another module with -m")));
    }
    // Arguments often carry passwords, so errors don't quote them.
    let source = Source::secret(format!("<adhoc '{module}' task>"), text);
    let span = source.span(0..text.len());
    let module_arguments = match serde_json::from_str::<serde_json::Value>(text) {
        Ok(json) if json.is_object() => yaml::parse(&source, Trust::Trusted, &mut Vec::new())?.to_value(),
        _ => Value::trusted(text, span.clone()),
    };
    let mut task = Map::from([(module, module_arguments)]);
    if let Some(seconds) = arguments.background {
        task.extend([("async", seconds), ("poll", settings.poll_interval)]);
    }
    let play = Map::from([
        ("name", "Ansible Ad-Hoc".into()),
        ("hosts", arguments.pattern.as_str().into()),
        ("gather_facts", false.into()),
        ("tasks", Value::from_iter([task])),
    ]);
    Ok(Node::from_value(&Value::from_iter([play]), &span))
}
