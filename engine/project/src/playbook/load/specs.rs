//! The implicit tasks that check a role's or a play's variables against its argument specification.

use playbox_value::yaml::Node;
use playbox_value::{Map, Result, Span, Value};

use super::{Reader, given, malformed, text_of};
use crate::playbook::scope::Scope;
use crate::playbook::{Role, Step};

impl Reader<'_> {
    pub(super) fn role_validation(
        &mut self,
        role: &Role,
        meta: Option<&Node>,
        entry_point: &str,
        params: &Map,
        scope: &Scope,
    ) -> Result<Vec<Step>> {
        let file = self.with_extension(&role.path.join("meta/argument_specs"), &[".yml", ".yaml", ".json"], false);
        let file = file.map(|path| self.loader.parse(&path)).transpose()?;
        let spec = file.as_ref().or(meta).and_then(|file| file.get("argument_specs")?.get(entry_point));
        let Some(spec) = spec.filter(|spec| spec.as_map().is_some_and(|entries| !entries.is_empty())) else {
            return Ok(Vec::new());
        };
        let mut name = format!("Validating arguments against arg spec '{entry_point}'");
        if let Some(description) = given(spec.get("short_description")) {
            name = format!("{name} - {}", text_of(description));
        }
        let path = role.path.to_string_lossy();
        let context = [("type", "role"), ("name", &role.name), ("argument_spec_name", entry_point), ("path", &path)];
        self.validation(name, spec, Some(params), context, &scope.in_file(spec.span.path()))
    }

    /// For the play keyword `validate_argspec`, whose specifications are in a file beside the playbook.
    pub(super) fn play_validation(&mut self, play: &Node, scope: &Scope) -> Result<Vec<Step>> {
        let Some(keyword) = given(play.get("validate_argspec")) else { return Ok(Vec::new()) };
        let span = &keyword.span;
        let choice = self.render(&keyword.to_value(), span, scope)?;
        let name = match choice.to_boolean() {
            Some(false) => return Ok(Vec::new()),
            Some(true) => {
                let name = given(play.get("name")).ok_or_else(|| unnamed(span))?;
                self.render(&name.to_value(), &name.span, scope)?.to_string()
            }
            None => choice.to_string(),
        };
        let stem = span.path().with_extension("meta");
        let path = self.with_extension(&stem, &[".yml", ".yaml", ".json", ""], false);
        let path =
            path.ok_or_else(|| malformed(span, format!("`validate_argspec` needs the file {}.yml", stem.display())))?;
        let file = self.loader.parse(&path)?;
        let spec =
            file.get("argument_specs").and_then(|specs| specs.get(&name)).filter(|spec| spec.get("options").is_some());
        let spec =
            spec.ok_or_else(|| malformed(span, format!("{} has no `argument_specs.{name}.options`", path.display())))?;
        let path = path.to_string_lossy();
        let context = [("type", "play"), ("name", &name), ("argument_spec_name", &name), ("path", &path)];
        self.validation(format!("Validating arguments against arg spec {name}"), spec, None, context, scope)
    }

    fn validation(
        &mut self,
        name: String,
        spec: &Node,
        provided: Option<&Map>,
        context: [(&str, &str); 4],
        scope: &Scope,
    ) -> Result<Vec<Step>> {
        let options = spec.get("options").and_then(|options| options.to_value().to_map()).unwrap_or_default();
        let arguments = Map::from([
            ("argument_spec", with_plain_descriptions(&options)),
            ("provided_arguments", provided.cloned().unwrap_or_default()),
            ("validate_args_context", Map::from(context)),
        ]);
        let task = Map::from([
            ("name", Value::from(name)),
            ("ansible.builtin.validate_argument_spec", Value::Map(arguments)),
            ("tags", Value::from("always")),
        ]);
        self.task(&Node::from_value(&Value::Map(task), &spec.span), scope)
    }
}

fn unnamed(span: &Span) -> playbox_value::Diagnostic {
    malformed(span, "`validate_argspec: true` needs the play to have a name")
        .with_hint("or give the specification's name")
}

/// Descriptions often quote Jinja that is not meant to be rendered.
fn with_plain_descriptions(options: &Map) -> Map {
    let field = |(key, value): (&Value, &Value)| match (key.as_str(), value) {
        (Some("description"), _) => (key.clone(), value.untrusted()),
        (Some("options"), Value::Map(nested)) => (key.clone(), Value::Map(with_plain_descriptions(nested))),
        _ => (key.clone(), value.clone()),
    };
    let option = |value: &Value| {
        value.as_map().map_or_else(|| value.clone(), |fields| Value::Map(fields.iter().map(field).collect()))
    };
    options.iter().map(|(name, value)| (name.clone(), option(value))).collect()
}
