//! Running Terraform in a project: finding the program, `init`, workspaces and outputs.

use playbox_sdk::files::{self, Attributes, Change, Content, Query, Write};
use playbox_sdk::process::{self, Command, Output};
use playbox_sdk::{Failure, Result, Task, Value, env, fail, serde_json, spelling};

use crate::arguments::{Terraform, TerraformState};
use crate::hcl;

/// How long an interrupted Terraform has to finish what it began and write its state.
const GRACE: u64 = 600_000;

const DEFAULT_WORKSPACE: &str = "default";

pub struct Project<'a> {
    pub arguments: &'a Terraform,
    pub workspace: String,
    inherits_workspace: bool,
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
        let inherited = env::get("TF_WORKSPACE");
        let workspace = arguments.workspace.clone().or_else(|| inherited.clone()).filter(|name| !name.is_empty());
        Ok(Self {
            arguments,
            workspace: workspace.unwrap_or_else(|| DEFAULT_WORKSPACE.to_owned()),
            inherits_workspace: inherited.is_some(),
            program: program.to_owned(),
        })
    }

    /// A subcommand in the task's workspace, which only looks unless the caller says otherwise.
    pub fn command(&self, subcommand: &[&str]) -> Command {
        self.in_workspace(&self.workspace, subcommand)
    }

    fn in_workspace(&self, workspace: &str, subcommand: &[&str]) -> Command {
        let command = Command::observing(&self.program).arguments(subcommand.iter().copied());
        let command = command.directory(&self.arguments.project_path).flag("-no-color", self.arguments.no_color);
        let command = Command { grace: Some(GRACE), ..command }.variable("TF_IN_AUTOMATION", "1");
        // To a `cloud` block, even an empty variable conflicts with the name that it gives.
        if workspace.is_empty() && !self.inherits_workspace {
            command
        } else {
            command.variable("TF_WORKSPACE", workspace)
        }
    }

    /// Terraform refuses to select a workspace while a variable overrides the selection.
    fn outside_workspace(&self, subcommand: &[&str]) -> Command {
        self.in_workspace("", subcommand)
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
    pub fn initialise(&mut self, task: &mut Task) -> Result {
        let arguments = self.arguments;
        let backend = format!("{}/.terraform/terraform.tfstate", arguments.project_path);
        if arguments.force_init && (arguments.overwrite_init || !files::exists(&backend)?) {
            self.run_init(task)?;
        }
        // A `cloud` block that names its workspace has no default one.
        if self.workspace == DEFAULT_WORKSPACE {
            let saved: Value = serde_json::from_slice(&files::read(&backend)?.unwrap_or_default()).unwrap_or_default();
            let name = saved["backend"]["config"]["workspaces"]["name"].as_str();
            name.filter(|_| saved["backend"]["type"] == "cloud")
                .into_iter()
                .for_each(|name| self.workspace = name.to_owned());
        }
        Ok(())
    }

    /// `remote` and `cloud` backends need the workspace. Others create it in passing, or refuse one that is missing.
    fn run_init(&self, task: &mut Task) -> Result {
        let arguments = self.arguments;
        let settings = hcl::file("backend_config", &arguments.backend_config, &[])?;
        let settings = (!settings.is_empty()).then(|| private_file("backend.hcl", settings)).transpose()?;
        let init = |start: Command| {
            (start.argument("-input=false"))
                .flag("-reconfigure", arguments.init_reconfigure)
                .flag("-upgrade", arguments.provider_upgrade)
                .arguments(
                    settings
                        .iter()
                        .chain(&arguments.backend_config_files)
                        .map(|path| format!("-backend-config={path}")),
                )
                .arguments(arguments.plugin_paths.iter().map(|path| format!("-plugin-dir={path}")))
        };
        let (inside, outside) = (init(self.command(&["init"])), init(self.outside_workspace(&["init"])));
        if self.workspace == DEFAULT_WORKSPACE {
            return task.require(&outside).map(drop);
        }
        let may_create = !task.check && arguments.state != TerraformState::Absent;
        let lacks_workspace =
            |output: &Output| !output.succeeded() && output.stderr_text().to_lowercase().contains("workspace");
        for command in if may_create { [&inside, &outside] } else { [&outside, &inside] } {
            let output = command.output()?;
            if !lacks_workspace(&output) {
                return if output.succeeded() { Ok(()) } else { Err(failure(command, &output)) };
            }
        }
        // A backend with no workspace at all is set up by now, and `init` can finish once it has one.
        if may_create && changing(self.command(&["workspace", "new"]).operands([&self.workspace])).output()?.succeeded()
        {
            task.changed = true;
        }
        task.require(&inside).map(drop)
    }

    /// The workspaces that exist.
    pub fn workspaces(&self, task: &mut Task) -> Result<Vec<String>> {
        if self.workspace == DEFAULT_WORKSPACE {
            return Ok(vec![self.workspace.clone()]);
        }
        let listed = task.require(&self.command(&["workspace", "list"]))?.stdout_text().to_string();
        // A note about the variable follows the list.
        let names = listed.lines().take_while(|line| !line.trim().is_empty());
        Ok(names.map(|line| line.trim_start_matches('*').trim().to_owned()).collect())
    }

    fn selected(&self, task: &mut Task) -> Result<String> {
        Ok(task.require(&self.outside_workspace(&["workspace", "show"]))?.stdout_text().trim().to_owned())
    }

    /// Does nothing for one that does not exist, as `default` does not in a `remote` or `cloud` backend.
    fn select(&self, task: &mut Task, name: &str, existing: &[String]) -> Result {
        if existing.iter().any(|known| known == name) {
            task.run(&changing(self.outside_workspace(&["workspace", "select"]).operands([name])))?;
        }
        Ok(())
    }

    /// Creates the workspace, and leaves the project's own selection as it was.
    pub fn create_workspace(&self, task: &mut Task, existing: &[String]) -> Result {
        let selected = self.selected(task)?;
        task.run(&changing(self.command(&["workspace", "new"]).operands([&self.workspace])))?;
        self.select(task, &selected, existing)
    }

    pub fn purge_workspace(&self, task: &mut Task, existing: &[String]) -> Result {
        if self.workspace == DEFAULT_WORKSPACE {
            return Ok(());
        }
        // Terraform does not delete the workspace that it is in.
        let mut current = self.selected(task)?;
        if current == self.workspace {
            current = DEFAULT_WORKSPACE.to_owned();
            self.select(task, &current, existing)?;
        }
        task.run(&changing(self.in_workspace(&current, &["workspace", "delete"]).operands([&self.workspace]))).map(drop)
    }

    pub fn report_outputs(&self, task: &mut Task) -> Result {
        let outputs = match json(&self.command(&["output"]).argument("-json").arguments(self.state_file())) {
            // A `cloud` workspace that has no state yet.
            Err(failure) if failure.message.contains("state version outputs: resource not found") => return Ok(()),
            outputs => outputs?,
        };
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
    files::apply(&[Change::Write(Write::new(&path, Content::Bytes(spelling::into_bytes(text)), attributes))])?;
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
