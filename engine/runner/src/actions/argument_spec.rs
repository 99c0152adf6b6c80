//! `validate_argument_spec`: checks a role's variables by the same rules as a module's arguments.

use playbox_sandbox::manifest::{Module, Parameter, Parameters, RequiredIf, Type};
use playbox_sandbox::{check_parameters, check_rules};
use playbox_template::Scope;
use playbox_value::{Args, Error, Map, Result, Value, bail};
use serde_json::Value as Json;

use crate::attempt::Attempt;
use crate::keyword::one_or_many;
use crate::result::TaskResult;

pub fn validate(attempt: &Attempt) -> Result<TaskResult> {
    let (spec, provided) = (attempt.mapping("argument_spec"), attempt.mapping("provided_arguments"));
    let (scope, parameters) = (attempt.variables.scope(), parameters(&spec)?);
    let owner = attempt.task.role.as_ref().map_or("validate_argument_spec", |role| &role.name);

    // Each is checked alone, so that all the faults are found in one run.
    let (mut faults, mut unclaimed) = (Vec::new(), provided);
    for (name, parameter) in &parameters {
        let mut given = serde_json::Map::new();
        for spelling in parameter.aliases.iter().chain([name]) {
            let value = unclaimed.remove(spelling).map_or_else(|| scope.variable(spelling), |value| Ok(Some(value)))?;
            // A null does for a string that is required, as an empty one.
            let is_text = parameter.required && parameter.kind == Type::Str;
            let value = value.map(|value| if is_text && value.is_none() { "".into() } else { value });
            given.extend(value.filter(|value| !value.is_omit()).map(|value| (spelling.clone(), value.to_json())));
        }
        match (
            check_parameters(owner, &Parameters::from([(name.clone(), parameter.clone())]), given.clone()),
            spec.get(name),
        ) {
            (Err(fault), _) => faults.push(fault.message),
            (Ok(()), Some(option)) => {
                for value in given.values() {
                    broken_rules(name, option, parameter, value, &mut faults);
                    wrong_types(&scope, name, option, value, &mut faults);
                }
            }
            (Ok(()), None) => {}
        }
    }
    let unknown = unclaimed.keys().map(|name| format!("{name} is not one of the supported parameters"));
    faults.extend(unknown);

    let context = attempt.given("validate_args_context").cloned().unwrap_or_else(|| Map::new().into());
    let mut result = TaskResult::with([("validate_args_context", context)]);
    if faults.is_empty() {
        result.data.insert("msg", "The arg spec validation passed");
        return Ok(result);
    }
    result.data.extend([("argument_spec_data", Value::from(spec)), ("argument_errors", faults.iter().collect())]);
    Ok(result.failing(Error::new(format!("Validation of arguments failed:\n{}", faults.join("\n")))))
}

/// Checks the types that only roles have, which the rules for modules took for `raw`.
fn wrong_types(scope: &Scope, name: &str, option: &Value, value: &Json, faults: &mut Vec<String>) {
    let is_size = |value: &Json, bits: bool| {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let args = Args { positional: vec![Value::None, bits.into()], ..Args::default() };
        scope.call_filter("human_to_bytes", &text.into(), &args).is_ok()
    };
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let typed = items.iter().map(|item| ("elements", item)).chain([("type", value)]);
    for (key, value) in typed.filter(|(_, value)| !value.is_null()) {
        let kind = option.get(key).unwrap_or_default();
        let fits = match kind.as_str() {
            Some(unit @ ("bytes" | "bits")) => is_size(value, unit == "bits"),
            Some("json" | "jsonarg") => !value.is_number() && !value.is_boolean(),
            _ => true,
        };
        faults.extend((!fits).then(|| format!("argument '{name}' must be of type {kind}")));
    }
    for (name, value) in items.iter().filter_map(Json::as_object).flatten() {
        if let Some(option) = option.get("options").and_then(|all| all.get(name)) {
            wrong_types(scope, name, &option, value, faults);
        }
    }
}

/// Applies `mutually_exclusive` and the like, of an option and of those under it, to the option's value.
fn broken_rules(path: &str, option: &Value, parameter: &Parameter, value: &Json, faults: &mut Vec<String>) {
    if parameter.options.is_empty() {
        return;
    }
    let rules = rules(option, parameter);
    let required_by = option.get("required_by").and_then(|rules| rules.to_map()).unwrap_or_default();
    for given in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Json::as_object)
    {
        let value_of = |name: &str| {
            let known = parameter.options.get(name)?;
            let mut spellings = known.aliases.iter().map(String::as_str).chain([name]);
            spellings
                .find_map(|spelling| given.get(spelling))
                .or(known.default.as_ref())
                .filter(|value| !value.is_null())
        };
        let mut broken = Vec::from_iter(check_rules(&rules, given.clone()).err().map(|fault| fault.message));
        for (name, needed) in required_by.iter().filter(|(name, _)| value_of(&name.to_str()).is_some()) {
            let missing: Vec<String> = names(needed).into_iter().filter(|name| value_of(name).is_none()).collect();
            if !missing.is_empty() {
                broken.push(format!("missing parameter(s) required by '{name}': {}", missing.join(", ")));
            }
        }
        faults.extend(broken.iter().map(|message| format!("{message} found in {path}")));
        for (name, inner) in &parameter.options {
            if let Some((value, option)) = value_of(name).zip(option.get("options").and_then(|all| all.get(name))) {
                broken_rules(&format!("{path} -> {name}"), &option, inner, value, faults);
            }
        }
    }
}

fn rules(option: &Value, parameter: &Parameter) -> Module {
    let entries = |key| option.get(key).and_then(|entries| entries.as_list().cloned()).unwrap_or_default();
    let sets = |key| entries(key).iter().map(names).collect();
    let condition = |rule: &Value| match one_or_many(rule) {
        [name, value, requires, any @ ..] => Some(RequiredIf {
            parameter: name.to_string(),
            value: value.to_json(),
            requires: names(requires),
            any: any.first().is_some_and(Value::is_truthy),
        }),
        _ => None,
    };
    Module {
        parameters: parameter.options.clone(),
        exclusive: sets("mutually_exclusive"),
        together: sets("required_together"),
        one_of: sets("required_one_of"),
        required_if: entries("required_if").iter().filter_map(condition).collect(),
        ..Module::default()
    }
}

fn names(list: &Value) -> Vec<String> {
    one_or_many(list).iter().map(Value::to_string).collect()
}

fn parameters(spec: &Map) -> Result<Parameters> {
    let entry = |(name, option): (&Value, &Value)| {
        let parameter = parameter(option).map_err(|error| error.context(format_args!("the option `{name}`")))?;
        Ok((name.to_str().into_owned(), parameter))
    };
    spec.iter().map(entry).collect()
}

fn parameter(option: &Value) -> Result<Parameter> {
    if !option.is_mapping() && !option.is_none() {
        bail!("expected a mapping, such as {{type: str}}, but got {option:?}");
    }
    let given = |key| option.get(key).filter(|value| !value.is_none());
    let flag = |key| given(key).and_then(|value| value.to_boolean()).unwrap_or(false);
    let list = |key| given(key).map(|values| one_or_many(&values).to_vec()).unwrap_or_default();
    let kind = given("type").map(|name| kind(&name.to_str())).transpose()?.unwrap_or_default();
    let elements = given("elements").map(|name| self::kind(&name.to_str())).transpose()?;
    // A string's choices may be written as numbers, which the value has by then been turned from.
    let is_text = elements.unwrap_or(kind) == Type::Str;
    let choice = |choice: &Value| if is_text && !choice.is_none() { choice.to_str().into() } else { choice.to_json() };
    Ok(Parameter {
        kind,
        elements,
        required: flag("required"),
        secret: flag("no_log"),
        default: given("default").map(|default| default.to_json()),
        aliases: list("aliases").iter().map(|alias| alias.to_str().into_owned()).collect(),
        choices: list("choices").iter().map(choice).collect(),
        options: parameters(&given("options").and_then(|options| options.to_map()).unwrap_or_default())?,
        ..Parameter::default()
    })
}

fn kind(name: &str) -> Result<Type> {
    Ok(match name {
        "str" | "path" => Type::Str,
        "bool" => Type::Bool,
        "int" => Type::Int,
        "float" => Type::Float,
        "list" => Type::List,
        "dict" => Type::Dict,
        "raw" | "json" | "jsonarg" | "bytes" | "bits" => Type::Raw,
        _ => bail!("`{name}` is not a type"),
    })
}
