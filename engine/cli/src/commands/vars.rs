//! `playbox vars`: one variable of one host, with the definition that wins and those that lose.

use playbox_project::playbook::Playbook;
use playbox_runner::{Definition, View};
use playbox_value::Value;
use serde_json::Value as Json;

use crate::execution::Execution;
use crate::failure::{ERROR, Result};
use crate::flags::{ExecutionFlags, ProjectFlags};
use crate::output::masking::withhold;
use crate::output::{Format, console, json, mask};
use crate::project::{Setup, current_folder, place};

#[derive(clap::Args)]
pub struct Arguments {
    /// A host of the inventory
    host: String,
    /// The variable
    name: String,
    /// Also look in the plays and roles of these playbooks
    #[arg(value_name = "PLAYBOOK")]
    playbooks: Vec<String>,
    #[command(flatten)]
    project: ProjectFlags,
    #[command(flatten)]
    execution: ExecutionFlags,
}

pub fn run(arguments: Arguments) -> Result<u8> {
    let mut setup = Setup::new()?;
    let settings = &mut setup.configuration.settings;
    arguments.execution.apply(settings);
    // So that the `group_vars` beside a playbook count, where the user is most likely to be.
    if settings.playbook_dir.is_none() && arguments.playbooks.is_empty() {
        settings.playbook_dir = Some(current_folder()?);
    }
    let execution = Execution::new(setup.open(&arguments.project)?, &arguments.project, &arguments.execution);
    let playbooks = arguments.playbooks.iter().map(|name| Ok(execution.loader.load(name)?));
    let playbooks: Vec<Playbook> = playbooks.collect::<Result<_>>()?;
    let views = execution.dry_runner().explain(&playbooks, &arguments.host, &arguments.name)?;
    console().print_data(&match arguments.execution.output.format {
        Format::Json => format!("{:#}", Json::from_iter(views.iter().map(report))),
        _ => views.iter().map(|view| describe(&arguments.name, view)).collect::<Vec<_>>().join("\n\n"),
    });
    let is_known = views.iter().any(|view| !view.definitions.is_empty() || !view.assignments.is_empty());
    Ok(if is_known { 0 } else { ERROR })
}

fn describe(name: &str, view: &View) -> String {
    let mut lines = Vec::from_iter(view.play.as_ref().map(|play| match &view.task {
        Some(task) => format!("In the play `{play}`, as `{task}` sees it:"),
        None => format!("In the play `{play}`:"),
    }));
    lines.push(match (&view.value, &view.similar) {
        (Ok(Some(value)), _) => format!("{name} = {}", json(&withhold(value), None)),
        (Ok(None), Some(similar)) => format!("{name} is not defined; did you mean `{similar}`?"),
        (Ok(None), None) => format!("{name} is not defined"),
        (Err(error), _) => format!("{name} cannot be rendered now: {}", mask(&error.to_string())),
    });
    let places: Vec<String> =
        view.definitions.iter().map(|one| one.span.as_ref().map(place).unwrap_or_default()).collect();
    let width = places.iter().map(|place| place.chars().count()).max().unwrap_or(0);
    for (index, (definition, place)) in view.definitions.iter().zip(&places).enumerate() {
        let verdict = match index {
            0 => "wins",
            _ if index < view.merged => "adds",
            _ => "lost",
        };
        lines.push(format!("  {verdict}  {place:width$}  {}: {}", definition.source, written(definition)));
    }
    lines.extend(view.assignments.iter().map(|span| format!("  A task sets it during the run, at {}", place(span))));
    lines.join("\n")
}

fn report(view: &View) -> Json {
    let definition = |one: &Definition| serde_json::json!({"source": one.source, "place": one.span.as_ref().map(place), "written": written(one)});
    serde_json::json!({
        "play": view.play,
        "task": view.task,
        "value": view.value.as_ref().ok().and_then(Option::as_ref).map(|value| withhold(value).to_json()),
        "error": view.value.as_ref().err().map(|error| mask(&error.to_string())),
        "definitions": Json::from_iter(view.definitions.iter().map(definition)),
        "assignments": Vec::from_iter(view.assignments.iter().map(place)),
    })
}

/// Only the value that was asked for is decrypted.
fn written(Definition { span, value, .. }: &Definition) -> String {
    let is_from_vault = span.as_ref().is_some_and(|span| span.source().is_secret() && span.path().is_absolute());
    match value {
        Value::Undefined(_) => "(not known yet)".into(),
        _ if is_from_vault || matches!(value, Value::Vault(_)) => "(encrypted)".into(),
        _ => json(value, None),
    }
}
