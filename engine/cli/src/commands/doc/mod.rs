//! `playbox doc`: the pages of playbox's own modules, and of the modules and plugins that were written for Ansible.

mod manifest;
mod text;

use std::collections::BTreeMap;
use std::path::PathBuf;

use playbox::documentation::{Plugins, TYPES};
use playbox::manifest::Module;
use playbox::value::{Error, Severity, Value};
use playbox::{Failure, Result, Workshop};
use serde_json::Value as Json;

use crate::output::{self, Printer};
use crate::terminal::Terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// Modules or plugins, or with --list, collections or namespaces. Without any, playbox's own modules are listed
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// The type of plugin
    #[arg(short = 't', long = "type", value_name = "TYPE", default_value = "module", value_parser = TYPES)]
    kind: String,
    /// List all that a run would find, by their full names
    #[arg(short, long)]
    list: bool,
    /// List them with their files
    #[arg(short = 'F', long = "list_files")]
    list_files: bool,
    /// Write JSON, as ansible-doc does
    #[arg(short, long)]
    json: bool,
    /// Show a task with all of a module's parameters
    #[arg(short, long, conflicts_with_all = ["list", "list_files", "json"])]
    snippet: bool,
    /// More folders to look for modules in, separated by colons (repeatable)
    #[arg(short = 'M', long, value_name = "FOLDERS", value_delimiter = ':')]
    module_path: Vec<PathBuf>,
    /// Also look beside a playbook in this folder
    #[arg(long, value_name = "FOLDER")]
    playbook_dir: Option<PathBuf>,
    /// Write a page for each built-in into this folder
    #[arg(long, value_name = "FOLDER", conflicts_with = "names")]
    reference: Option<PathBuf>,
    /// Has no effect, since all is shown
    #[arg(short, long, action = clap::ArgAction::Count)]
    verbose: u8,
}

enum Entry {
    Own(Box<Module>),
    /// With its full name and its file.
    Python(String, PathBuf),
}

struct Pages {
    /// Only for modules. As in a run, playbox's own come before Python of the same name.
    workshop: Option<Workshop>,
    plugins: Plugins,
}

pub fn run(arguments: Arguments, terminal: &Terminal) -> Result<u8> {
    let (setup, printer) = (terminal.setup()?, &terminal.printer);
    let workshop = setup.workshop(&arguments.module_path);
    if let Some(folder) = &arguments.reference {
        return manifest::write_reference(folder, workshop.modules().iter()).map(|()| 0);
    }
    workshop.read_project()?;
    let (is_module, lists) = (arguments.kind == "module", arguments.list || arguments.list_files);
    if arguments.snippet && !is_module {
        return Err(Failure::options(Error::new("--snippet is only for modules")));
    }
    if arguments.names.is_empty() && !lists {
        if !is_module || arguments.json || arguments.snippet {
            return Err(Failure::options(Error::new("name what to show, or give --list")));
        }
        workshop.modules().iter().for_each(|module| printer.print(&format!("{:<24} {}", module.name, module.summary)));
        return Ok(0);
    }
    let plugins = setup.plugins(&arguments.kind, arguments.playbook_dir.as_deref(), &arguments.module_path)?;
    let pages = Pages { workshop: is_module.then_some(workshop), plugins };
    if lists { list(&pages, &arguments, printer) } else { show(&pages, &arguments, printer) }.map(|()| 0)
}

impl Pages {
    fn find(&self, kind: &str, name: &str) -> std::result::Result<Entry, Error> {
        let own = match &self.workshop {
            Some(workshop) => workshop.module(name).map(|module| Entry::Own(module.into())),
            None => Err(Error::new(format!("there is no {kind} plugin named `{name}`"))),
        };
        own.or_else(|error| self.plugins.find(name).map(|(name, file)| Entry::Python(name, file)).ok_or(error))
    }

    fn all(&self) -> BTreeMap<String, Entry> {
        let python = self.plugins.all().into_iter().map(|(name, file)| (name.clone(), Entry::Python(name, file)));
        let mut all: BTreeMap<_, _> = python.collect();
        for module in self.workshop.iter().flat_map(|workshop| [workshop.modules(), workshop.actions()]).flatten() {
            let names = module.aliases.iter().filter(|alias| alias.contains('.')).cloned();
            for name in names.chain([manifest::full_name(&module)]) {
                all.insert(name, Entry::Own(module.clone().into()));
            }
        }
        all
    }

    fn data(&self, entry: &Entry) -> std::result::Result<Json, Error> {
        match entry {
            Entry::Own(module) => Ok(manifest::data(module)),
            Entry::Python(name, file) => self.plugins.page(name, file),
        }
    }
}

fn list(pages: &Pages, arguments: &Arguments, printer: &Printer) -> Result<()> {
    let mut all = pages.all();
    let is_in = |name: &str, group: &str| name.strip_prefix(group).is_some_and(|rest| rest.starts_with('.'));
    all.retain(|name, _| arguments.names.is_empty() || arguments.names.iter().any(|group| is_in(name, group)));
    let detail = |entry: &Entry| match (entry, arguments.list_files) {
        (Entry::Own(module), false) => module.summary.clone(),
        (Entry::Own(_), true) => "(built into playbox)".into(),
        (Entry::Python(_, file), false) => pages.plugins.summary(file).unwrap_or_else(|| "UNDOCUMENTED".into()),
        (Entry::Python(_, file), true) => file.display().to_string(),
    };
    let rows = all.iter().map(|(name, entry)| (name, detail(entry)));
    if arguments.json {
        printer.print(&output::json(&Value::Map(rows.collect()), Some(4)));
    } else {
        let width = all.keys().map(String::len).max().unwrap_or_default();
        rows.for_each(|(name, detail)| printer.print(&format!("{name:<width$} {}", detail.replace('\n', " "))));
    }
    Ok(())
}

fn show(pages: &Pages, arguments: &Arguments, printer: &Printer) -> Result<()> {
    let mut data = serde_json::Map::new();
    for name in &arguments.names {
        match pages.find(&arguments.kind, name) {
            // A tool learns of a missing plugin from the JSON, as it does with Ansible.
            Err(missing) if arguments.json => printer.report(&missing.with_severity(Severity::Warning)),
            Err(missing) => return Err(missing.into()),
            Ok(entry) if arguments.json => data.extend([(name.clone(), pages.data(&entry)?)]),
            Ok(entry) if arguments.snippet => printer.print(&text::snippet(name, &pages.data(&entry)?)),
            Ok(Entry::Own(module)) => printer.print(manifest::page(&module).trim_end()),
            Ok(entry) => printer.print(&text::page(&pages.data(&entry)?)),
        }
    }
    if arguments.json {
        printer.print(&output::json(&Value::from(&Json::Object(data)), Some(4)));
    }
    Ok(())
}
