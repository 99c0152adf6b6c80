//! `terraform`: makes a plan, and applies that plan.

mod hcl;
mod project;

use playbox_sdk::process::{Command, Output};
use playbox_sdk::{Result, Task, Value, fail, json};

use arguments::{Terraform, TerraformState};
use project::Project;

playbox_sdk::modules! { terraform => terraform }

/// What `plan -detailed-exitcode` ends with when there is something to do.
const HAS_CHANGES: i32 = 2;

struct Plan {
    path: String,
    has_changes: bool,
}

fn terraform(task: &mut Task, arguments: Terraform) -> Result {
    let (project, state) = (Project::open(&arguments)?, arguments.state);
    task.set("state", state.as_str());
    task.set("workspace", project.workspace.as_str());
    task.set("outputs", json!({}));
    project.initialise(task)?;

    let (exists, selected) = project.workspaces(task)?;
    if !exists && state == TerraformState::Absent {
        return Ok(());
    } else if !exists {
        project.create_workspace(task, &selected)?;
        if task.check {
            task.warn(format!("There is no plan, as the workspace {} does not exist yet", project.workspace));
            return Ok(());
        }
    }

    let plan = match (&arguments.plan_file, state) {
        (Some(path), TerraformState::Present) => read_plan(task, &project, path)?,
        (Some(path), TerraformState::Planned) if !task.check => make_plan(task, &project, path.clone())?,
        _ => make_plan(task, &project, project::scratch("plan")?)?,
    };
    if plan.has_changes && arguments.check_destroy && state != TerraformState::Absent {
        refuse_destruction(&project, &plan)?;
    }
    if plan.has_changes && state != TerraformState::Planned {
        let apply = project::changing(project.with_state(project.command(&["apply"])).operands([&plan.path]));
        // An apply that fails has often done part of its work.
        task.changed = true;
        task.change(|task| run(task, &apply, &[0]))?;
    }
    project.report_outputs(task)?;
    if state == TerraformState::Absent && arguments.purge_workspace {
        project.purge_workspace(task, &selected)?;
    }
    Ok(())
}

fn make_plan(task: &mut Task, project: &Project, path: String) -> Result<Plan> {
    let arguments = project.arguments;
    let mut expressions = Vec::new();
    loop {
        let variables =
            project::private_file("playbox.tfvars", hcl::file("variables", &arguments.variables, &expressions)?)?;
        let command = (project.with_state(project.command(&["plan"])).argument("-detailed-exitcode"))
            .argument(format!("-out={path}"))
            .flag("-destroy", arguments.state == TerraformState::Absent)
            .arguments(arguments.variables_files.iter().chain([&variables]).map(|path| format!("-var-file={path}")))
            .arguments(arguments.targets.iter().map(|target| format!("-target={target}")));
        let outcome = run(task, &command, &[0, HAS_CHANGES]);
        // `-var` reads a string as HCL when the variable's type is a collection. Only Terraform knows the type.
        let complaint =
            outcome.as_ref().err().filter(|_| !arguments.complex_vars).map(|failure| words(&failure.message));
        let mistyped = arguments.variables.iter().filter(|(name, value)| {
            let is_collection = value.as_str().is_some_and(|text| text.trim_start().starts_with(['[', '{']));
            let named = complaint
                .as_ref()
                .is_some_and(|complaint| complaint.contains(&format!("not suitable for var.{name} ")));
            is_collection && named && !expressions.contains(name)
        });
        let mistyped: Vec<String> = mistyped.map(|(name, _)| name.clone()).collect();
        if mistyped.is_empty() {
            let output = outcome?;
            refuse_undeclared(arguments, &output)?;
            let has_changes = output.status == HAS_CHANGES;
            if has_changes {
                task.diff_prepared(changes_in(&output.stdout_text()));
            }
            return Ok(Plan { path, has_changes });
        }
        expressions.extend(mistyped);
    }
}

/// A misspelt variable in a file is only a warning to Terraform, which would then apply the default.
fn refuse_undeclared(arguments: &Terraform, output: &Output) -> Result {
    let said = words(&format!("{}{}", output.stdout_text(), output.stderr_text()));
    match arguments
        .variables
        .keys()
        .find(|name| said.contains(&format!("does not declare a variable named \"{name}\"")))
    {
        Some(name) => fail!(parameter: "variables", "The project declares no variable `{name}`"),
        None => Ok(()),
    }
}

fn read_plan(task: &mut Task, project: &Project, path: &str) -> Result<Plan> {
    let plan = describe(project, path)?;
    let outputs = plan["output_changes"].as_object().into_iter().flatten().map(|(_, change)| change);
    let mut changes = resource_changes(&plan).iter().map(|resource| &resource["change"]).chain(outputs);
    let moves = resource_changes(&plan).iter().any(|resource| resource.get("previous_address").is_some());
    let has_changes =
        moves || changes.any(|change| change["actions"] != json!(["no-op"]) || change.get("importing").is_some());
    if has_changes && task.diff {
        let shown = task.require(&project.command(&["show"]).operands([path]))?;
        task.diff_prepared(changes_in(&shown.stdout_text()));
    }
    Ok(Plan { path: path.to_owned(), has_changes })
}

fn refuse_destruction(project: &Project, plan: &Plan) -> Result {
    let plan = describe(project, &plan.path)?;
    let destroyed =
        resource_changes(&plan).iter().filter(|resource| resource["change"]["actions"] == json!(["delete"]));
    match destroyed.filter_map(|resource| resource["address"].as_str()).collect::<Vec<_>>() {
        addresses if addresses.is_empty() => Ok(()),
        addresses => fail!(parameter: "check_destroy", "The plan would destroy {}", addresses.join(", ")),
    }
}

fn describe(project: &Project, path: &str) -> Result<Value> {
    project::json(&project.command(&["show"]).argument("-json").operands([path]))
}

fn resource_changes(plan: &Value) -> &[Value] {
    plan["resource_changes"].as_array().map_or(&[], Vec::as_slice)
}

/// Runs the command that the result reports.
fn run(task: &mut Task, command: &Command, good: &[i32]) -> Result<Output> {
    let output = command.output()?;
    task.set("command", command.display());
    task.set("stdout", output.stdout_text());
    task.set("stderr", output.stderr_text());
    if good.contains(&output.status) {
        return Ok(output);
    }
    task.set("rc", output.status);
    Err(project::failure(command, &output))
}

/// A plan without the lines about refreshing before it.
fn changes_in(plan: &str) -> &str {
    let starts = ["used the selected providers", "will perform the following", "Changes to Outputs"];
    let start = starts.iter().filter_map(|marker| plan.find(marker)).min().unwrap_or(0);
    &plan[plan[..start].rfind('\n').map_or(0, |end| end + 1)..]
}

/// Terraform's words without its line breaks, and without the coloured rule beside them.
fn words(text: &str) -> String {
    text.split_whitespace()
        .filter(|word| !word.contains('│'))
        .map(|word| word.trim_start_matches("\x1b[0m"))
        .collect::<Vec<_>>()
        .join(" ")
}
