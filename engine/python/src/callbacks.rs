//! Finds callback plugins, and runs one for as long as it is fed events.

use std::path::{Path, PathBuf};

use playbox_template::Engine;
use playbox_transport::Cancel;
use playbox_value::{Map, Result, Value};

use super::Bridge;
use super::confined::Terms;
use super::conversation::{Feed, Plugin, Request};
use super::search::plain;

const KIND: &str = "callback";

/// What a callback starts with.
pub struct Opening {
    /// For `playbox/plugins/callback.py`.
    pub keywords: Map,
    /// Its section of `ansible.cfg`, whose addresses it may reach, and `playbook_dir`. Its grant can refer to them.
    pub options: Map,
    pub cancel: Cancel,
}

impl Bridge {
    fn own_callback_files(&self) -> Vec<PathBuf> {
        let folders = self.own_folders("callback_plugins", &self.configured.callback_plugins);
        folders.iter().flat_map(|folder| self.python_files(folder)).collect()
    }

    /// The names of the project's callbacks that need not be enabled.
    pub fn own_callbacks(&self, runs_unasked: fn(&str) -> bool) -> Vec<String> {
        let is_unasked =
            |file: &&PathBuf| runs_unasked(&String::from_utf8_lossy(&self.controller.read(file).unwrap_or_default()));
        let files = self.own_callback_files();
        files.iter().filter(is_unasked).filter_map(|file| Some(file.file_stem()?.to_string_lossy().into())).collect()
    }

    /// With a dot in its name, it could pass for a collection's, and get the grant that ships for that.
    pub fn own_callback(&self, name: &str) -> Option<Plugin> {
        let name = plain(name).filter(|name| !name.contains('.'))?;
        let file = self.own_callback_files().into_iter().find(|file| file.file_stem().is_some_and(|it| it == name))?;
        Some(Plugin { kind: KIND, name: name.into(), folder: file.parent().map(Path::to_owned) })
    }

    pub fn installed_callback(&self, name: &str) -> Option<Plugin> {
        let plugin = Plugin { kind: KIND, name: self.redirects(KIND, plain(name)?).pop()?, folder: None };
        (!self.plugin_files(&plugin).is_empty()).then_some(plugin)
    }

    /// Returns once `feed` has no more events.
    pub fn call_back(&self, engine: &Engine, plugin: &Plugin, opening: Opening, feed: &mut dyn Feed) -> Result<()> {
        let Opening { keywords, options, cancel } = opening;
        let (variables, request) = (Map::new(), Request { plugin, positional: Value::None, keywords });
        let scope = engine.scope(&variables);
        if self.bridges_plugin(&plugin.name) {
            return self.feed_helper(&scope, &request, feed).map(drop);
        }
        // `smtphost` goes with `smtpport` as `smtp_host` does with `smtp_port`.
        let spaced = |key: &str| {
            ["host", "port"]
                .iter()
                .find_map(|end| Some(format!("{}_{end}", key.strip_suffix(end)?.trim_end_matches('_'))))
        };
        let named = |(key, value): (&Value, &Value)| {
            (spaced(&key.to_str()).map_or_else(|| key.clone(), Value::from), value.clone())
        };
        let terms = Terms {
            arguments: options.iter().map(named).collect(),
            cancel: Some(cancel),
            feed: Some(feed),
            ..Terms::default()
        };
        self.ask_sandbox(&scope, &request, terms).map(drop)
    }
}
