//! Works out hints for undefined names. It runs only once a template has failed, so `default` and
//! `is defined` pay nothing for it.

use playbox_value::{Error, Text, Value};

use super::super::syntax::ast::{Expression, Kind, Step};
use super::Interpreter;

impl Interpreter<'_> {
    /// The error of an expression that turned out undefined, with a close name if there is one.
    pub(super) fn explain(&mut self, error: &Error, mut expression: &Expression) -> Error {
        let error = self.locate(error.clone(), &expression.place);
        while let Kind::Filter(input, _) | Kind::Method(input, ..) | Kind::Test(input, _) = &expression.kind {
            expression = input;
        }
        if !error.is_undefined() || error.hint.is_some() {
            return error;
        }
        let (root, steps) = split_path(expression);
        match self.first_missing(root, steps) {
            Some((name, known)) => error.suggest(&name, known),
            None => error,
        }
    }

    /// The first name on a path of constant keys that does not exist, and those that do.
    fn first_missing(&mut self, root: &Expression, steps: &[Step]) -> Option<(Text, Vec<Text>)> {
        let Kind::Name(name) = &root.kind else { return None };
        let Some(mut value) = self.find(name) else { return Some((name.clone(), self.scope.variables().names())) };
        for step in steps {
            let Kind::Constant(key) = &step.key.kind else { return None };
            let container = self.open(value);
            value = match container.get_item(key) {
                Some(inner) => inner,
                None => return Some((key.as_text()?.clone(), keys(&container))),
            };
        }
        None
    }

    /// `outputs.ec2-id.value` subtracts `id.value` from `outputs.ec2`. If a key with the hyphen in
    /// it exists, the error says so and shows how to reach it.
    pub(super) fn explain_hyphen(&mut self, error: Error, left: &Expression) -> Error {
        let (root, steps) = split_path(left);
        let template = self.template.clone();
        let (start, known) = match (steps.split_last(), &root.kind) {
            (Some((last, earlier)), _) if last.dotted => (last.key.place.start, self.keys_at(root, earlier)),
            (None, Kind::Name(_)) => (root.place.start, self.scope.variables().names()),
            _ => return error,
        };
        let is_name = |character: char| character.is_alphanumeric() || character == '_' || character == '-';
        let written = &template.text[start..];
        let (key, after) = written.split_at(written.find(|character| !is_name(character)).unwrap_or(written.len()));
        if !key.contains('-') || !known.iter().any(|name| name == key) {
            return error;
        }
        let tail = &after[..after.find(|character| !is_name(character) && character != '.').unwrap_or(after.len())];
        let fixed = match steps.last() {
            Some(last) => format!("{}['{key}']{tail}", &template.text[left.place.start..last.place.start]),
            None => format!("lookup('vars', '{key}'){tail}"),
        };
        let message = format!("{error}; the key '{key}' exists, but a hyphen in a name is read as a subtraction");
        let place = left.place.start..start + key.len() + tail.len();
        self.locate(Error::undefined(message).with_hint(format!("write `{fixed}`")), &place)
    }

    fn keys_at(&mut self, root: &Expression, steps: &[Step]) -> Vec<Text> {
        let is_plain =
            |expression: &Expression| matches!(expression.kind, Kind::Name(_) | Kind::Constant(_) | Kind::Path(..));
        // Evaluating anything else a second time could run a lookup again.
        if !is_plain(root) || !steps.iter().all(|step| is_plain(&step.key)) {
            return Vec::new();
        }
        self.path(root, steps).map(|container| keys(&container)).unwrap_or_default()
    }
}

fn split_path(expression: &Expression) -> (&Expression, &[Step]) {
    match &expression.kind {
        Kind::Path(root, steps) => (root, steps),
        _ => (expression, &[]),
    }
}

fn keys(container: &Value) -> Vec<Text> {
    match container {
        Value::Map(map) => map.keys().filter_map(Value::as_text).cloned().collect(),
        Value::Lazy(map) => map.keys(),
        _ => Vec::new(),
    }
}
