//! `playbox config`: the settings, in the forms that tools read from `ansible-config`.

use std::path::PathBuf;

use playbox::config::{Described, Effective, Provenance, Treatment};
use playbox::value::{Error, Map, Source, Value};
use playbox::{MASK, Result};

use crate::output;
use crate::terminal::Terminal;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Show each setting's value, and where it comes from
    Dump {
        /// Leave out what has its default
        #[arg(long, alias = "changed-only")]
        only_changed: bool,
        #[arg(short, long, default_value = "display", value_parser = ["display", "json", "yaml"])]
        format: String,
        #[command(flatten)]
        common: Common,
    },
    /// Show each setting's keys, variables and default, and what playbox does with it
    List {
        #[arg(short, long, default_value = "yaml", value_parser = ["json", "yaml"])]
        format: String,
        #[command(flatten)]
        common: Common,
    },
    /// Show the ansible.cfg that is read
    View(Common),
}

#[derive(clap::Args)]
pub struct Common {
    /// Read this file in the place of ansible.cfg
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Has no effect, since the settings of playbox's plugins are among its own
    #[arg(short = 't', long = "type", value_name = "TYPE", value_parser = ["base", "all"])]
    kind: Option<String>,
}

pub fn run(action: Action, terminal: &Terminal) -> Result<u8> {
    let (Action::Dump { common, .. } | Action::List { common, .. } | Action::View(common)) = &action;
    let setup = terminal.setup()?;
    let controller = setup.controller().clone();
    let configuration = setup.configuration(common.config.clone())?;
    let text = match &action {
        Action::Dump { only_changed, format, .. } => {
            let mut settings = configuration.effective(&*controller);
            settings.retain(|setting| !only_changed || setting.provenance != Provenance::Default);
            let servers = configuration.galaxy_servers(&*controller);
            if format == "display" { display(&settings, &servers) } else { data(format, &dump(&settings, &servers))? }
        }
        Action::List { format, .. } => {
            let all = Described::all(&*controller);
            data(format, &all.iter().map(|setting| (setting.names.name, describe(setting))).collect::<Map>().into())?
        }
        Action::View(_) => {
            let file = configuration.settings.config_file.ok_or_else(|| Error::new("there is no ansible.cfg"))?;
            let bytes = controller.read(&file).map_err(|error| Error::io("cannot read", file.display(), &error))?;
            Source::from_bytes(file, bytes, false)?.text().replace("\r\n", "\n")
        }
    };
    terminal.printer.lock().print_data(&text);
    Ok(0)
}

fn data(format: &str, value: &Value) -> Result<String> {
    Ok(if format == "json" { output::json(value, Some(4)) } else { output::yaml(value)? })
}

/// A dump is often pasted into a report, so it holds no password.
fn shown(setting: &Effective) -> Value {
    if setting.is_secret() { MASK.into() } else { setting.value.clone() }
}

/// Tools read the values with Python's `literal_eval`.
fn display(settings: &[Effective], servers: &[(&str, Vec<Effective>)]) -> String {
    let lines = |settings: &[Effective]| -> String {
        settings.iter().map(|it| format!("{}({}) = {}\n", it.name, it.provenance, shown(it))).collect()
    };
    let server = |(name, options): &(&str, Vec<_>)| format!("\n{name}\n{}\n{}", "=".repeat(name.len()), lines(options));
    format!("{}\nGALAXY_SERVERS:\n{}", lines(settings), servers.iter().map(server).collect::<String>())
}

fn dump(settings: &[Effective], servers: &[(&str, Vec<Effective>)]) -> Value {
    let entry = |setting: &Effective| {
        let origin = setting.provenance.to_string();
        Value::from(Map::from([("name", setting.name.into()), ("origin", origin.into()), ("value", shown(setting))]))
    };
    let servers: Map =
        servers.iter().map(|(name, options)| (*name, Value::from_iter(options.iter().map(entry)))).collect();
    settings.iter().map(entry).chain([Map::from([("GALAXY_SERVERS", servers)]).into()]).collect()
}

fn describe(Described { names, treatment, default }: &Described) -> Value {
    let (word, description) = match treatment {
        Treatment::Honoured => ("honoured", "It works as in Ansible."),
        Treatment::Unsupported { .. } => ("unsupported", "It stops a run, unless it has its default or is waived."),
        Treatment::Display { .. } => ("display only", "It is ignored, with a warning."),
        Treatment::Irrelevant => ("irrelevant", "It tunes a part of Ansible that playbox does not have."),
    };
    let variables = names.variables.split_whitespace().map(|name| Map::from([("name", name)]));
    let keys = names.keys.split_whitespace().filter_map(|key| key.split_once('.'));
    let mut entry = Map::from([("description", description), ("playbox", word)]);
    entry.insert("env", Value::from_iter(variables));
    entry.insert("ini", Value::from_iter(keys.map(|(section, key)| Map::from([("key", key), ("section", section)]))));
    entry.extend(default.iter().map(|value| ("default", value.clone())));
    entry.into()
}
