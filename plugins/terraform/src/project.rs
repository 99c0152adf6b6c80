//! Running Terraform in a project: finding the program, `init`, workspaces and outputs.

use playbox_sdk::files::{self, Attributes, Change, Content, Query, Write};
use playbox_sdk::process::{self, Command, Output};
use playbox_sdk::{Failure, Result, Task, Value, env, fail, serde_json};

use crate::arguments::Terraform;
use crate::hcl;

/// How long an interrupted Terraform has to finish what it began and write its state.
const GRACE: u64 = 600_000;

const DEFAULT_WORKSPACE: &str = "default";

pub struct Project<'a> {
    pub arguments: &'a Terraform,
    pub workspace: String,
    program: String,
}

impl<'a> Project<'a> {
    pub fn open(arguments: &'a Terraform) -> Result<Self> {
        if !Query::new(&arguments.project_path).follow(true).inspect()?.is_some_and(|entry| entry.is_directory()) {
            fail!(parameter: "project_path", "{} is not a folder", arguments.project_path);
        }
        let program = match &arguments.binary_path {
            Some(path) => path,
            None => match process::find(["terraform", "tofu"]) {
                [Some(_), _] => "terraform",
                [_, Some(_)] => "tofu",
                _ => fail!("Neither terraform nor tofu is on the PATH: install one, or set `binary_path`"),
            },
        };
        let workspace =
            arguments.workspace.clone().or_else(|| env::get("TF_WORKSPACE")).filter(|name| !name.is_empty());
        Ok(Self {
            arguments,
            workspace: workspace.unwrap_or_else(|| DEFAULT_WORKSPACE.to_owned()),
            program: program.to_owned(),
        })
    }

    /// A subcommand in the task's workspace, which only looks unless the caller says otherwise.
    pub fn command(&self, subcommand: &[&str]) -> Command {
        let command = Command::observing(&self.program).arguments(subcommand.iter().copied());
        let command = command.directory(&self.arguments.project_path).flag("-no-color", self.arguments.no_color);
        Command { grace: Some(GRACE), ..command }
            .variable("TF_IN_AUTOMATION", "1")
            .variable("TF_WORKSPACE", &self.workspace)
    }

    /// Terraform refuses to manage workspaces while a variable overrides the selected one.
    fn outside_workspace(&self, subcommand: &[&str]) -> Command {
        let mut command = self.command(subcommand);
        command.environment.pop();
        command.variable("TF_WORKSPACE", "")
    }

    /// The options of every subcommand that takes the state's lock.
    pub fn with_state(&self, command: Command) -> Command {
        let arguments = self.arguments;
        (command.argument("-input=false").argument(format!("-lock={}", arguments.lock)))
            .arguments(arguments.lock_timeout.map(|seconds| format!("-lock-timeout={seconds}s")))
            .arguments(arguments.parallelism.map(|count| format!("-parallelism={count}")))
            .arguments(self.state_file())
    }

    fn state_file(&self) -> Option<String> {
        self.arguments.state_file.as_ref().map(|path| format!("-state={path}"))
    }

    /// It runs in check mode too, as no plan can be made without it, and it touches no infrastructure.
    pub fn initialise(&self, task: &mut Task) -> Result {
        let arguments = self.arguments;
        let backend = format!("{}/.terraform/terraform.tfstate", arguments.project_path);
        if !arguments.force_init || (!arguments.overwrite_init && files::exists(&backend)?) {
            return Ok(());
        }
        let settings = hcl::file("backend_config", &arguments.backend_config, &[])?;
        let settings = (!settings.is_empty()).then(|| private_file("backend.hcl", settings)).transpose()?;
        let command = (self.outside_workspace(&["init"]).argument("-input=false"))
            .flag("-reconfigure", arguments.init_reconfigure)
            .flag("-upgrade", arguments.provider_upgrade)
            .arguments(
                settings.iter().chain(&arguments.backend_config_files).map(|path| format!("-backend-config={path}")),
            )
            .arguments(arguments.plugin_paths.iter().map(|path| format!("-plugin-dir={path}")));
        task.require(&command).map(drop)
    }

    /// Whether the task's workspace exists, and which one the project has selected.
    pub fn workspaces(&self, task: &mut Task) -> Result<(bool, String)> {
        if self.workspace == DEFAULT_WORKSPACE {
            return Ok((true, String::new()));
        }
        let output = task.require(&self.outside_workspace(&["workspace", "list"]))?;
        let listed = output.stdout_text();
        let selected = listed.lines().find_map(|line| line.strip_prefix("* ")).unwrap_or(DEFAULT_WORKSPACE);
        Ok((listed.lines().any(|line| line.trim_start_matches('*').trim() == self.workspace), selected.to_owned()))
    }

    /// Creates the workspace, and leaves the project's own selection as it was.
    pub fn create_workspace(&self, task: &mut Task, selected: &str) -> Result {
        task.run(&changing(self.outside_workspace(&["workspace", "new"]).operands([&self.workspace])))?;
        task.run(&changing(self.outside_workspace(&["workspace", "select"]).operands([selected]))).map(drop)
    }

    pub fn purge_workspace(&self, task: &mut Task, selected: &str) -> Result {
        if self.workspace == DEFAULT_WORKSPACE {
            return Ok(());
        } else if selected == self.workspace {
            task.run(&changing(self.outside_workspace(&["workspace", "select"]).operands([DEFAULT_WORKSPACE])))?;
        }
        task.run(&changing(self.outside_workspace(&["workspace", "delete"]).operands([&self.workspace]))).map(drop)
    }

    pub fn report_outputs(&self, task: &mut Task) -> Result {
        let outputs = json(&self.command(&["output"]).argument("-json").arguments(self.state_file()))?;
        let sensitive = outputs.as_object().into_iter().flatten().filter(|(_, output)| output["sensitive"] == true);
        sensitive.for_each(|(_, output)| mask(task, &output["value"]));
        task.set("outputs", outputs);
        Ok(())
    }
}

pub fn changing(command: Command) -> Command {
    Command { effect: playbox_sdk::types::Effect::Changes, ..command }
}

/// What a command prints as JSON. That holds sensitive values, so it stays out of the result.
pub fn json(command: &Command) -> Result<Value> {
    let output = command.output()?;
    if !output.succeeded() {
        return Err(failure(command, &output));
    }
    serde_json::from_slice(&output.stdout)
        .map_err(|error| Failure::new(format!("`{}` did not print JSON: {error}", command.display())))
}

pub fn failure(command: &Command, output: &Output) -> Failure {
    Failure::new(format!("`{}` failed:\n{}", command.arguments[..2].join(" "), output.stderr_text().trim()))
}

/// Writes a file that only the task's user can read, and that goes when the task ends.
pub fn private_file(name: &str, text: String) -> Result<String> {
    let path = scratch(name)?;
    let attributes = Attributes { mode: Some(0o600), ..Attributes::NONE };
    files::apply(&[Change::Write(Write::new(&path, Content::Bytes(text.into()), attributes))])?;
    Ok(path)
}

pub fn scratch(name: &str) -> Result<String> {
    Ok(format!("{}/{name}", files::scratch()?))
}

fn mask(task: &mut Task, value: &Value) {
    match value {
        Value::String(text) => task.mask(text),
        Value::Number(number) => task.mask(number.to_string()),
        Value::Array(items) => items.iter().for_each(|item| mask(task, item)),
        Value::Object(entries) => entries.values().for_each(|entry| mask(task, entry)),
        Value::Bool(_) | Value::Null => {}
    }
}
