//! `validate_argument_spec`: checks a role's variables by the same rules as a module's arguments.

use playbox_language::{Error, Map, Result, Value, bail};
use playbox_sandbox::check_parameters;
use playbox_sandbox::manifest::{Parameter, Parameters, Type};

use crate::keyword::one_or_many;
use crate::result::TaskResult;
use crate::task::Attempt;

pub fn validate(attempt: &Attempt) -> Result<TaskResult> {
    let spec =
        attempt.read("argument_spec", "a mapping", Value::to_map)?.ok_or_else(|| attempt.missing("argument_spec"))?;
    let provided = attempt.read("provided_arguments", "a mapping", Value::to_map)?.unwrap_or_default();
    let (scope, parameters) = (attempt.variables.scope(), parameters(&spec)?);
    let owner = attempt.task.role.as_ref().map_or("validate_argument_spec", |role| &role.name);

    // Each is checked alone, so that all the faults are found in one run.
    let (mut faults, mut unclaimed) = (Vec::new(), provided);
    for (name, parameter) in &parameters {
        let mut given = serde_json::Map::new();
        for spelling in parameter.aliases.iter().chain([name]) {
            let value = unclaimed.remove(spelling).map_or_else(|| scope.variable(spelling), |value| Ok(Some(value)))?;
            given.extend(value.filter(|value| !value.is_omit()).map(|value| (spelling.clone(), value.to_json())));
        }
        faults.extend(check_parameters(owner, &Parameters::from([(name.clone(), parameter.clone())]), given).err());
    }
    let unknown = unclaimed.keys().map(|name| format!("{name} is not one of the supported parameters"));
    let faults: Vec<String> = faults.into_iter().map(|fault| fault.message).chain(unknown).collect();

    let context = attempt.given("validate_args_context").cloned().unwrap_or_else(|| Map::new().into());
    let mut result = TaskResult::with([("validate_args_context", context)]);
    if faults.is_empty() {
        result.data.insert("msg", "The arg spec validation passed");
        return Ok(result);
    }
    result.data.extend([("argument_spec_data", Value::from(spec)), ("argument_errors", faults.iter().collect())]);
    Ok(result.failing(Error::new(format!("Validation of arguments failed:\n{}", faults.join("\n")))))
}

fn parameters(spec: &Map) -> Result<Parameters> {
    let entry = |(name, option): (&Value, &Value)| {
        let parameter = parameter(option).map_err(|error| error.context(format_args!("the option `{name}`")))?;
        Ok((name.to_str().into_owned(), parameter))
    };
    spec.iter().map(entry).collect()
}

fn parameter(option: &Value) -> Result<Parameter> {
    let given = |key| option.get(key).filter(|value| !value.is_none());
    let flag = |key| given(key).and_then(|value| value.to_boolean()).unwrap_or(false);
    let list = |key| given(key).map(|values| one_or_many(&values).to_vec()).unwrap_or_default();
    let kind = given("type").map(|name| kind(&name.to_str())).transpose()?.unwrap_or_default();
    let elements = given("elements").map(|name| self::kind(&name.to_str())).transpose()?;
    // A string's choices may be written as numbers, which the value has by then been turned from.
    let is_text = elements.unwrap_or(kind) == Type::Str;
    let choice = |choice: &Value| if is_text { choice.to_str().into() } else { choice.to_json() };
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
