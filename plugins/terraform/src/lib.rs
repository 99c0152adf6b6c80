//! `terraform`: makes a plan, and applies that plan.

mod hcl;
mod project;

use playbox_sdk::process::{Command, Output};
use playbox_sdk::{Map, Result, Task, Value, fail, json};

use arguments::{Terraform, TerraformState};
use project::Project;

playbox_sdk::modules! { terraform => terraform }

/// What `plan -detailed-exitcode` ends with when there is something to do.
const HAS_CHANGES: i32 = 2;

/// How Terraform and OpenTofu refuse a variable that a saved plan has another value for. Nothing has been done by then.
const DIFFERS_FROM_PLAN: [&str; 2] =
    ["Can't change variable when applying a saved plan", "Mismatch between input and plan variable value"];

struct Plan {
    path: String,
    has_changes: bool,
    /// The variables whose strings were read as HCL.
    expressions: Vec<String>,
}

fn terraform(task: &mut Task, arguments: Terraform) -> Result {
    let (mut project, state) = (Project::open(&arguments)?, arguments.state);
    task.set("state", state.as_str());
    task.set("outputs", json!({}));
    let initialised = project.initialise(task);
    task.set("workspace", project.workspace.as_str());
    initialised?;

    let existing = project.workspaces(task)?;
    let exists = existing.contains(&project.workspace);
    if !exists && state == TerraformState::Absent {
        return Ok(());
    } else if !exists {
        project.create_workspace(task, &existing)?;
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
        // An apply that fails has often done part of its work.
        task.attempt(|task| apply(task, &project, &plan))?;
    }
    project.report_outputs(task)?;
    if state == TerraformState::Absent && arguments.purge_workspace {
        project.purge_workspace(task, &existing)?;
    }
    Ok(())
}

fn make_plan(task: &mut Task, project: &Project, path: String) -> Result<Plan> {
    let arguments = project.arguments;
    let mut expressions = Vec::new();
    loop {
        let command = (project.with_state(project.command(&["plan"])).argument("-detailed-exitcode"))
            .argument(format!("-out={path}"))
            .flag("-destroy", arguments.state == TerraformState::Absent)
            .arguments(variable_options(&arguments.variables_files, &arguments.variables, &expressions)?)
            .arguments(arguments.targets.iter().map(|target| format!("-target={target}")));
        let outcome = run(task, &command, &[0, HAS_CHANGES]);
        let mistyped = mistyped(arguments, &complaint(&outcome), &expressions);
        if mistyped.is_empty() {
            let output = outcome?;
            refuse_undeclared(arguments, &output)?;
            let has_changes = output.status == HAS_CHANGES;
            if has_changes {
                task.diff_prepared(changes_in(&output.stdout_text()));
            }
            return Ok(Plan { path, has_changes, expressions });
        }
        expressions.extend(mistyped);
    }
}

/// A plan holds no ephemeral variable, so `apply` is given the variables again, less those that Terraform refuses.
fn apply(task: &mut Task, project: &Project, plan: &Plan) -> Result<Output> {
    let arguments = project.arguments;
    let (mut files, mut variables) = (&arguments.variables_files[..], arguments.variables.clone());
    let mut expressions = plan.expressions.clone();
    loop {
        let command = project.with_state(project.command(&["apply"]));
        let command = command.arguments(variable_options(files, &variables, &expressions)?).operands([&plan.path]);
        let outcome = run(task, &project::changing(command), &[0]);
        let (complaint, count) = (complaint(&outcome), variables.len());
        let mistyped = mistyped(arguments, &complaint, &expressions);
        if count == 0 && files.is_empty() {
            return outcome;
        } else if complaint.contains("Can't set variables when applying a saved plan") {
            // This version is older than ephemeral variables.
            (files, variables) = (&[], Map::new());
        } else if !mistyped.is_empty() {
            expressions.extend(mistyped);
        } else if DIFFERS_FROM_PLAN.iter().any(|refusal| complaint.contains(refusal)) {
            let is_named = |name: &str| {
                [format!("variable {name} cannot"), format!("variable \"{name}\"")]
                    .iter()
                    .any(|words| complaint.contains(words))
            };
            let differing: Vec<String> = variables.keys().filter(|name| is_named(name.as_str())).cloned().collect();
            variables.retain(|name, _| !differing.contains(name));
            match (differing.is_empty(), files.is_empty()) {
                (true, true) => return outcome,
                (true, false) => {
                    task.warn("The plan's own values are applied, and not those in `variables_files`");
                    files = &[];
                }
                (false, _) => task.warn(format!("The plan's own value is applied for {}", differing.join(", "))),
            }
        } else {
            return outcome;
        }
        task.data.shift_remove("rc");
    }
}

fn variable_options(files: &[String], variables: &Map, expressions: &[String]) -> Result<Vec<String>> {
    let text = hcl::file("variables", variables, expressions)?;
    let own = (!text.is_empty()).then(|| project::private_file("playbox.tfvars", text)).transpose()?;
    Ok(files.iter().chain(&own).map(|path| format!("-var-file={path}")).collect())
}

fn complaint(outcome: &Result<Output>) -> String {
    outcome.as_ref().err().map(|failure| words(&failure.message)).unwrap_or_default()
}

/// `-var` reads a string as HCL when the variable's type is a collection. Only Terraform knows the type.
fn mistyped(arguments: &Terraform, complaint: &str, expressions: &[String]) -> Vec<String> {
    let mistyped = arguments.variables.iter().filter(|(name, value)| {
        let is_collection = value.as_str().is_some_and(|text| text.trim_start().starts_with(['[', '{']));
        is_collection && complaint.contains(&format!("not suitable for var.{name} ")) && !expressions.contains(name)
    });
    mistyped.filter(|_| !arguments.complex_vars).map(|(name, _)| name.clone()).collect()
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
    if !project.arguments.targets.is_empty() {
        task.warn("The plan's own targets are applied, and not `targets`");
    }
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
    Ok(Plan { path: path.to_owned(), has_changes, expressions: Vec::new() })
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
