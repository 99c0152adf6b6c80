//! Renders what loading cannot wait for (imports, role names and tags), without a host.

use std::sync::PoisonError;

use playbox_value::{Diagnostic, ErrorKind, Map, Result, Span, Value};

use super::Reader;
use crate::playbook::Role;
use crate::playbook::scope::{PlayContext, Scope};

impl Reader<'_> {
    pub fn render(&self, value: &Value, span: &Span, scope: &Scope) -> Result<Value> {
        if !value.needs_rendering() {
            return Ok(value.clone());
        }
        let file_vars = scope.play.file_vars.get_or_init(|| self.read_vars_files(&scope.play, scope).0);
        self.loader.engine.scope(&self.variables(scope, file_vars)).render(value).map_err(|error| {
            let error = match error.is_undefined() {
                true => error.with_hint(
                    "imports, role names and tags are settled before any host is known, so they can use only \
                     `vars`, `vars_files`, role variables and `-e`",
                ),
                false => error,
            };
            error.at(span).with_kind(ErrorKind::Syntax)
        })
    }

    fn variables(&self, scope: &Scope, file_vars: &Map) -> Map {
        let exports = scope.play.exports.lock().unwrap_or_else(PoisonError::into_inner);
        let role = scope.role.as_deref();
        let options = &self.loader.options;
        let layers = (exports.iter().map(|(defaults, _)| defaults))
            .chain(role.map(|role| &role.defaults))
            .chain([&scope.play.vars, file_vars])
            .chain(exports.iter().map(|(_, vars)| vars))
            .chain(role.map(|role| &role.vars))
            .chain([&scope.vars])
            .chain(role.map(|role| &role.params))
            .chain([&scope.include_params, &options.extra_vars, &options.magic_vars]);
        let mut variables = self.combine(layers);
        let text = |path: &std::path::Path| Value::from(path.to_string_lossy().as_ref());
        variables.insert("playbook_dir", text(&scope.play.directory));
        variables.insert("ansible_search_path", scope.search_path.iter().map(|path| text(path)).collect::<Value>());
        variables.extend(scope.play.name.as_ref().map(|name| ("ansible_play_name", name.clone())));
        variables.extend(Role::VARIABLES.into_iter().filter_map(|name| Some((name, role?.variable(name)?))));
        variables
    }

    /// A file that cannot be named or read yet is left for the run to report.
    pub fn read_vars_files(&self, play: &PlayContext, scope: &Scope) -> (Map, Vec<Diagnostic>) {
        let (mut found, mut faults) = (Map::new(), Vec::new());
        for entry in &play.vars_files {
            let Ok(names) = self.loader.engine.scope(&self.variables(scope, &found)).render(&entry.value) else {
                continue;
            };
            let names = names.as_list().map_or(std::slice::from_ref(&names), |list| list);
            let names = names.iter().map(|name| self.loader.engine.controller.expand_home(&name.to_string()));
            let paths = names.flat_map(|name| [play.directory.join("vars").join(&name), play.directory.join(name)]);
            let is_there =
                |parsed: &Result<_>| parsed.as_ref().err().is_none_or(|error| error.kind == ErrorKind::Syntax);
            match paths.map(|path| self.loader.parse(&path).map(|node| node.to_value())).find(is_there) {
                Some(Ok(Value::Map(vars))) => found = self.combine([&found, &vars]),
                Some(Err(fault)) => faults.push(fault),
                _ => {}
            }
        }
        (found, faults)
    }

    /// Layers of variables as one, the weakest first, following `hash_behaviour`.
    pub(super) fn combine<'m>(&self, layers: impl IntoIterator<Item = &'m Map>) -> Map {
        let mut combined = Map::new();
        layers.into_iter().for_each(|layer| self.loader.settings.hash_behaviour.combine(&mut combined, layer));
        combined
    }
}
