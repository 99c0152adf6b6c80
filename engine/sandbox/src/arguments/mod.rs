//! Checks a task's arguments against a manifest, so that modules in every language give the same errors.

mod coerce;

use std::collections::HashSet;

use playbox_manifest::{self as manifest, IfNull, Parameter, Parameters, Type};
use serde_json::{Map, Value};

pub(crate) use coerce::python_text;

const NULL_HINT: &str = "a null does not leave an argument out, but `omit` does";

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ArgumentError {
    pub message: String,
    /// The argument at fault, as the task spelled it.
    pub parameter: Option<String>,
    pub hint: Option<String>,
}

impl ArgumentError {
    fn new(message: String, parameter: Option<&str>) -> Self {
        Self { message, parameter: parameter.map(str::to_owned), hint: None }
    }
}

/// Arguments under their own names, coerced, with defaults filled in.
#[derive(Debug, Default)]
pub(crate) struct Arguments {
    pub values: Map<String, Value>,
    /// Those that the task gave, as opposed to defaults.
    pub supplied: HashSet<String>,
}

/// The parameters and rules of a module, or of one of the engine's own actions.
#[derive(Clone, Copy)]
pub struct Signature<'a>(pub &'a manifest::Module);

impl<'a> Signature<'a> {
    /// The arguments under their own names, coerced, with defaults filled in.
    pub fn check(self, given: Map<String, Value>) -> Result<Map<String, Value>, ArgumentError> {
        Ok(check(self.0, given)?.values)
    }

    /// Checks one argument before a run. `value` is `None` where it is still a template.
    pub fn check_argument(self, name: &str, value: Option<&Value>) -> Result<(), ArgumentError> {
        let spec = self.0;
        match (lookup(&spec.parameters, name), value) {
            (None, _) if spec.open => Ok(()),
            (None, _) => Err(unknown_to(spec, name)),
            (Some((_, parameter)), Some(value)) => read(name, parameter, value.clone()).map(drop),
            (Some(_), _) => Ok(()),
        }
    }

    /// Checks, before a run, that arguments are enough and go together. `templates` have values that are not known
    /// yet, and those in `doubtful` may also turn out not to be given.
    pub fn check_together(
        self,
        literals: Map<String, Value>,
        templates: &[&str],
        doubtful: &[&str],
    ) -> Result<(), ArgumentError> {
        let spec = self.0;
        let mut converted = convert_for(spec, literals)?;
        for spelling in templates.iter().chain(doubtful) {
            let Some((name, parameter)) = self.parameter(spelling) else { continue };
            if templates.contains(spelling) || !converted.values.contains_key(name) {
                // No rule waits for this value.
                converted.values.insert(name.clone(), Value::Null);
                converted.doubtful.extend((!templates.contains(spelling) || takes_null(parameter)).then_some(name));
            }
        }
        check_converted(spec, converted, takes_null).map(drop)
    }

    /// By its name or an alias.
    pub fn parameter(self, name: &str) -> Option<(&'a String, &'a Parameter)> {
        lookup(&self.0.parameters, name)
    }
}

/// Checks values against parameters that belong to no module, such as a role's.
pub fn check_parameters(owner: &str, parameters: &Parameters, given: Map<String, Value>) -> Result<(), ArgumentError> {
    fill_defaults(parameters, &mut convert_closed(owner, parameters, given)?.values)
}

/// Checks which of some values may go together, by the rules of `spec`. As in Ansible, a null meets any rule.
pub fn check_rules(spec: &manifest::Module, given: Map<String, Value>) -> Result<(), ArgumentError> {
    check_with(spec, given, |_| true).map(drop)
}

/// A module may count on the values that its rules require, so there a null is only enough where it says so.
pub(crate) fn check(spec: &manifest::Module, given: Map<String, Value>) -> Result<Arguments, ArgumentError> {
    check_with(spec, given, takes_null)
}

fn takes_null(parameter: &Parameter) -> bool {
    parameter.if_null == Some(IfNull::AsOmitted)
}

fn check_with(
    spec: &manifest::Module,
    given: Map<String, Value>,
    null_is_enough: fn(&Parameter) -> bool,
) -> Result<Arguments, ArgumentError> {
    check_converted(spec, convert_for(spec, given)?, null_is_enough)
}

fn check_converted(
    spec: &manifest::Module,
    Converted { mut values, nulls, doubtful }: Converted,
    null_is_enough: fn(&Parameter) -> bool,
) -> Result<Arguments, ArgumentError> {
    let supplied: HashSet<String> = values.keys().filter(|name| !doubtful.contains(name)).cloned().collect();
    let is_omitted = |name: &String| spec.parameters.get(name).is_some_and(takes_null);
    let is_named = |name: &&String| supplied.contains(*name) || nulls.contains(name) && !is_omitted(name);
    if let Some(set) = spec.exclusive.iter().find(|set| set.iter().filter(is_named).count() > 1) {
        let last = set.iter().rfind(is_named).map(String::as_str);
        return Err(ArgumentError::new(format!("parameters are mutually exclusive: {}", set.join("|")), last));
    }
    fill_defaults(&spec.parameters, &mut values)?;
    let has = |name: &String| {
        values.contains_key(name) || nulls.contains(&name) && spec.parameters.get(name).is_some_and(null_is_enough)
    };
    check_combinations(spec, &values, &doubtful, has)?;
    Ok(Arguments { values, supplied })
}

fn check_combinations(
    spec: &manifest::Module,
    values: &Map<String, Value>,
    doubtful: &[&String],
    has: impl Fn(&String) -> bool + Copy,
) -> Result<(), ArgumentError> {
    let broken = |message| Err(ArgumentError::new(message, None));
    let surely_has = |name: &String| has(name) && !doubtful.contains(&name);
    if let Some(set) = spec.together.iter().find(|set| set.iter().any(surely_has) && !set.iter().all(has)) {
        return broken(format!("parameters are required together: {}", set.join(", ")));
    }
    if let Some(set) = spec.one_of.iter().find(|set| !set.iter().any(has)) {
        return broken(format!("one of the following is required: {}", set.join(", ")));
    }
    for (name, others) in spec.required_by.iter().filter(|(name, _)| surely_has(name)) {
        let missing: Vec<&str> = others.iter().filter(|other| !has(other)).map(String::as_str).collect();
        if !missing.is_empty() {
            return broken(format!("missing parameter(s) required by '{name}': {}", missing.join(", ")));
        }
    }
    for rule in spec.required_if.iter().filter(|rule| values.get(&rule.parameter) == Some(&rule.value)) {
        let missing: Vec<&str> = rule.requires.iter().filter(|name| !has(name)).map(String::as_str).collect();
        if if rule.any { missing.len() == rule.requires.len() } else { !missing.is_empty() } {
            let (value, amount) = (python_text(&rule.value), if rule.any { "any" } else { "all" });
            return broken(format!(
                "{} is {value} but {amount} of the following are missing: {}",
                rule.parameter,
                missing.join(", ")
            ));
        }
    }
    Ok(())
}

fn lookup<'a>(parameters: &'a Parameters, name: &str) -> Option<(&'a String, &'a Parameter)> {
    let aliased = || parameters.iter().find(|(_, parameter)| parameter.aliases.iter().any(|alias| alias == name));
    parameters.get_key_value(name).or_else(aliased)
}

#[derive(Default)]
struct Converted<'a> {
    values: Map<String, Value>,
    /// The parameters that a null left unset.
    nulls: Vec<&'a String>,
    /// Before a run, those in `values` that may turn out not to be given.
    doubtful: Vec<&'a String>,
}

fn convert_for(spec: &manifest::Module, given: Map<String, Value>) -> Result<Converted<'_>, ArgumentError> {
    convert_all(&spec.parameters, given, |name| (!spec.open).then(|| unknown_to(spec, name)))
}

/// For parameters that take no others, and have no manifest around them.
fn convert_closed<'a>(
    owner: &str,
    parameters: &'a Parameters,
    given: Map<String, Value>,
) -> Result<Converted<'a>, ArgumentError> {
    convert_all(parameters, given, |name| Some(unknown(owner, parameters, name)))
}

fn convert_all<'a>(
    parameters: &'a Parameters,
    given: Map<String, Value>,
    refuse_other: impl Fn(&str) -> Option<ArgumentError>,
) -> Result<Converted<'a>, ArgumentError> {
    // Of several spellings of one parameter, Ansible takes the last of its aliases.
    let is_overridden = |spelling: &&String| {
        let aliases = lookup(parameters, spelling).into_iter().flat_map(|(_, parameter)| &parameter.aliases);
        aliases.rev().find(|alias| given.contains_key(*alias)).is_some_and(|alias| alias != *spelling)
    };
    let overridden: Vec<String> = given.keys().filter(is_overridden).cloned().collect();
    let mut converted = Converted::default();
    for (spelling, value) in given.into_iter().filter(|(spelling, _)| !overridden.contains(spelling)) {
        match lookup(parameters, &spelling) {
            None if let Some(error) = refuse_other(&spelling) => return Err(error),
            None => drop(converted.values.insert(spelling, value)),
            Some((name, parameter)) => match read(&spelling, parameter, value)? {
                Some(value) => drop(converted.values.insert(name.clone(), value)),
                None => converted.nulls.push(name),
            },
        }
    }
    Ok(converted)
}

/// What a parameter becomes when a task gives it `value`, unless that is a null which leaves it unset.
fn read(name: &str, parameter: &Parameter, value: Value) -> Result<Option<Value>, ArgumentError> {
    let names_no_file = parameter.source.is_some() && takes_null(parameter) && value == "";
    if !value.is_null() && !names_no_file {
        return convert(name, parameter, value).map(Some);
    }
    let needs_value = parameter.required || parameter.default.is_some();
    match parameter.if_null {
        _ if parameter.unsupported.is_some() => Ok(None),
        Some(IfNull::AsOmitted) => Ok(None),
        Some(IfNull::AsFalse) => convert(name, parameter, false.into()).map(Some),
        Some(IfNull::Refused) => Err(ArgumentError::new(format!("argument '{name}' cannot be null"), Some(name))),
        None if needs_value && parameter.kind != Type::Mode => convert(name, parameter, value).map(Some),
        None => refine(name, parameter, value).map(|_| None),
    }
    .map_err(|error| ArgumentError { hint: Some(NULL_HINT.to_owned()), ..error })
}

fn fill_defaults(parameters: &Parameters, values: &mut Map<String, Value>) -> Result<(), ArgumentError> {
    for (name, parameter) in parameters {
        if let Some(default) = &parameter.default
            && !values.contains_key(name)
        {
            values.insert(name.clone(), convert(name, parameter, default.clone())?);
        }
    }
    require(parameters, |name| values.contains_key(name))
}

fn require(parameters: &Parameters, given: impl Fn(&str) -> bool) -> Result<(), ArgumentError> {
    let required = parameters.iter().filter(|(name, parameter)| parameter.required && !given(name));
    let mut missing: Vec<&str> = required.map(|(name, _)| name.as_str()).collect();
    missing.sort_unstable();
    match missing.is_empty() {
        true => Ok(()),
        false => Err(ArgumentError::new(format!("missing required arguments: {}", missing.join(", ")), None)),
    }
}

fn convert(name: &str, parameter: &Parameter, value: Value) -> Result<Value, ArgumentError> {
    if let Some(reason) = &parameter.unsupported {
        return Err(ArgumentError::new(
            format!("playbox does not support the parameter `{name}`: {reason}"),
            Some(name),
        ));
    }
    match (coerce_argument(name, parameter, parameter.kind, value)?, parameter.kind) {
        (Value::Array(elements), Type::List) => {
            let kind = parameter.elements.unwrap_or(Type::Raw);
            let convert = |element| refine(name, parameter, coerce_argument(name, parameter, kind, element)?);
            elements.into_iter().map(convert).collect()
        }
        (value, _) => refine(name, parameter, value),
    }
}

fn coerce_argument(name: &str, parameter: &Parameter, kind: Type, value: Value) -> Result<Value, ArgumentError> {
    if let Some(wanted) = coerce::other_kind(kind, &value).filter(|_| parameter.strict) {
        let message = format!("the '{name}' option must be {wanted}, got: {}", quoted(parameter, &value));
        return Err(ArgumentError::new(message, Some(name)));
    }
    coerce::to(kind, value).map_err(|value| {
        let given = match &value {
            Value::Null => "NoneType",
            Value::Bool(_) => "bool",
            Value::Number(number) if number.is_f64() => "float",
            Value::Number(_) => "int",
            Value::String(_) => "str",
            Value::Array(_) => "list",
            Value::Object(_) => "dict",
        };
        let (wanted, value) = (kind.name(), quoted(parameter, &value));
        let article = if wanted.starts_with('i') { "an" } else { "a" };
        // Playbooks look for these words.
        let message = format!(
            "argument '{name}' is of type {given} and we were unable to convert to {wanted}: \
             {value} cannot be converted to {article} {wanted}"
        );
        ArgumentError::new(message, Some(name))
    })
}

/// Applies `options` and `choices` to a value, or to one element of a list.
fn refine(name: &str, parameter: &Parameter, value: Value) -> Result<Value, ArgumentError> {
    match value {
        Value::Object(given) if !parameter.options.is_empty() => {
            let nested =
                convert_closed(name, &parameter.options, given).and_then(|Converted { mut values, .. }| {
                    fill_defaults(&parameter.options, &mut values)?;
                    Ok(Value::Object(values))
                });
            nested.map_err(|error| ArgumentError {
                message: format!("{} found in {name}", error.message),
                parameter: Some(name.to_owned()),
                hint: error.hint,
            })
        }
        value if parameter.choices.is_empty() || parameter.choices.contains(&value) => Ok(value),
        value => coerce::boolean_choice(&value, &parameter.choices).ok_or_else(|| {
            let choices: Vec<String> =
                parameter.choices.iter().map(python_text).filter(|choice| !choice.is_empty()).collect();
            let message =
                format!("value of {name} must be one of: {}, got: {}", choices.join(", "), shown(parameter, &value));
            ArgumentError::new(message, Some(name))
        }),
    }
}

fn shown(parameter: &Parameter, value: &Value) -> String {
    if parameter.secret { "a secret value".to_owned() } else { python_text(value) }
}

fn unknown_to(spec: &manifest::Module, name: &str) -> ArgumentError {
    let error = unknown(&spec.name, &spec.parameters, name);
    match &spec.if_unknown {
        Some(message) => ArgumentError { message: message.replace("{parameter}", name), ..error },
        None => error,
    }
}

fn unknown(owner: &str, parameters: &Parameters, name: &str) -> ArgumentError {
    let supported = parameters.iter().filter(|(_, parameter)| parameter.unsupported.is_none());
    let mut known: Vec<&str> =
        supported.flat_map(|(name, parameter)| parameter.aliases.iter().chain([name])).map(String::as_str).collect();
    known.sort_unstable();
    let nearest = known.iter().map(|known| (strsim::damerau_levenshtein(name, known), known)).min();
    let hint = match nearest {
        Some((distance, known)) if distance <= name.len().div_ceil(3) => format!("did you mean `{known}`?"),
        _ if known.is_empty() => format!("`{owner}` takes no parameters"),
        _ => format!("`{owner}` takes: {}", known.join(", ")),
    };
    let message = format!("Unsupported parameters for ({owner}) module: {name}");
    ArgumentError { message, parameter: Some(name.to_owned()), hint: Some(hint) }
}

/// The text in every secret argument, at any depth.
pub(crate) fn secrets(parameters: &Parameters, values: &Map<String, Value>, found: &mut Vec<String>) {
    for (name, value) in values {
        let Some((_, parameter)) = lookup(parameters, name) else { continue };
        if parameter.secret {
            leaves(value, found);
        } else if !parameter.options.is_empty() {
            let elements = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            elements.iter().filter_map(Value::as_object).for_each(|nested| secrets(&parameter.options, nested, found));
        }
    }
}

fn leaves(value: &Value, found: &mut Vec<String>) {
    match value {
        Value::String(text) if !text.is_empty() => found.push(text.clone()),
        Value::Number(number) => found.push(number.to_string()),
        Value::Array(elements) => elements.iter().for_each(|element| leaves(element, found)),
        Value::Object(entries) => entries.values().for_each(|entry| leaves(entry, found)),
        _ => {}
    }
}

/// Quotes show an empty text, and let a short secret be masked.
fn quoted(parameter: &Parameter, value: &Value) -> String {
    if parameter.secret { shown(parameter, value) } else { playbox_value::Value::from(value).repr() }
}
