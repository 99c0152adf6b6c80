//! `playbox vars`: one variable of one host, with the definition that wins and those that lose.

use playbox::analysis::{Definition, View};
use playbox::exit::ERROR;
use playbox::value::Value;
use playbox::{Options, Result, current_folder};
use serde_json::Value as Json;

use crate::flags::{ExecutionFlags, ProjectFlags};
use crate::output::{Format, json, place};
use crate::terminal::Terminal;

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

pub fn run(arguments: Arguments, terminal: &Terminal) -> Result<u8> {
    let mut setup = terminal.setup()?;
    let settings = setup.settings();
    arguments.project.apply(settings);
    arguments.execution.apply(settings);
    // So that the `group_vars` beside a playbook count, where the user is most likely to be.
    if settings.playbook_dir.is_none() && arguments.playbooks.is_empty() {
        settings.playbook_dir = Some(current_folder()?);
    }
    let options =
        Options { playbooks: arguments.playbooks, only_looks: true, ..arguments.execution.options(&arguments.project) };
    let views = setup.open(options)?.explain(&arguments.host, &arguments.name)?;
    terminal.printer.lock().print_data(&match arguments.execution.output.format {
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
        (Ok(Some(value)), _) => format!("{name} = {}", json(value, None)),
        (Ok(None), Some(similar)) => format!("{name} is not defined; did you mean `{similar}`?"),
        (Ok(None), None) => format!("{name} is not defined"),
        (Err(error), _) => format!("{name} cannot be rendered now: {error}"),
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
        "value": view.value.as_ref().ok().and_then(Option::as_ref).map(Value::to_json),
        "error": view.value.as_ref().err().map(ToString::to_string),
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
