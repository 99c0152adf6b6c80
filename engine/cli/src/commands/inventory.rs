//! `playbox inventory`: hosts, groups and variables as JSON, YAML or a tree.

use std::collections::HashSet;
use std::path::PathBuf;

use playbox::analysis::InventoryView;
use playbox::value::{Error, Map, Value, has_jinja};
use playbox::{Failure, Options, Result, current_folder};

use crate::flags::{ProjectFlags, replace};
use crate::output;
use crate::terminal::Terminal;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("action").required(true))]
pub struct Arguments {
    /// Show every group and host, in the form that inventory scripts use
    #[arg(long, group = "action")]
    list: bool,
    /// Show one host's variables
    #[arg(long, group = "action")]
    host: Option<String>,
    /// Show the groups as a tree
    #[arg(long, group = "action")]
    graph: bool,
    /// Where the tree starts
    #[arg(default_value = "all")]
    group: String,
    /// Write YAML instead of JSON
    #[arg(short, long)]
    yaml: bool,
    /// Put variables in the tree
    #[arg(long)]
    vars: bool,
    /// Leave group variables on their groups, instead of showing what each host ends up with
    #[arg(long)]
    export: bool,
    /// Write to this file instead of standard output
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also read the group_vars and host_vars in this folder
    #[arg(long, value_name = "FOLDER")]
    playbook_dir: Option<PathBuf>,
    #[command(flatten)]
    project: ProjectFlags,
}

pub fn run(arguments: Arguments, terminal: &Terminal) -> Result<u8> {
    let mut setup = terminal.setup()?;
    replace(&mut setup.settings().playbook_dir, &arguments.playbook_dir);
    arguments.project.apply(setup.settings());
    let mut project = setup.open(Options { only_looks: true, ..arguments.project.options() })?;
    let (settings, controller, inventory) =
        (project.settings().clone(), project.controller().clone(), project.inventory());
    if settings.playbook_dir.is_none() {
        inventory.set_playbook_dir(&current_folder()?);
    }
    let secrets = arguments.output.is_none().then_some(&terminal.printer.secrets);
    let view = InventoryView::new(inventory, arguments.export || settings.inventory_export, secrets)?;
    let dump = |map| match arguments.yaml {
        true => output::yaml(&Value::Map(map)),
        false => Ok(output::json(&marked(&Value::Map(map)), Some(4))),
    };
    let text = if let Some(pattern) = &arguments.host {
        match inventory.matching(pattern)?[..] {
            [host] => dump(view.host_vars(host)?)?,
            _ => {
                return Err(Failure::options(Error::new(format!("--host needs one host, and `{pattern}` is not one"))));
            }
        }
    } else {
        let name = if arguments.graph { &arguments.group } else { "all" };
        let root =
            inventory.group(name).ok_or_else(|| Failure::options(Error::new(format!("there is no group `{name}`"))))?;
        match (arguments.graph, arguments.yaml) {
            (true, _) => view.graph(root, 0, arguments.vars)?,
            (false, true) => dump(Map::from([("all", view.tree(root, &mut HashSet::new(), &mut HashSet::new())?)]))?,
            (false, false) => dump(view.listing()?)?,
        }
    };
    match &arguments.output {
        Some(path) => (controller.write(path, &playbox_spelling::bytes(&text), 0o644))
            .map_err(|error| Error::io("cannot write", path.display(), &error))?,
        None => terminal.printer.lock().print_data(&text),
    }
    Ok(0)
}

/// Marks vault strings and text that must not become a template, as inventory scripts do.
fn marked(value: &Value) -> Value {
    match value {
        Value::Str(text) if has_jinja(text) => Map::from([("__ansible_unsafe", value.clone())]).into(),
        Value::Vault(vault) => Map::from([("__ansible_vault", &*vault.ciphertext)]).into(),
        Value::Template(text) => text.as_str().into(),
        Value::List(items) => items.iter().map(marked).collect(),
        Value::Map(map) => Value::Map(map.iter().map(|(key, value)| (key.clone(), marked(value))).collect()),
        _ => value.clone(),
    }
}
