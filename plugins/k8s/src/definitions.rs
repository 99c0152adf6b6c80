//! Gathers the objects that a task defines: inline, from a file or URL, from templates, or by name alone.

use playbox_sdk::http::Request;
use playbox_sdk::sources::Source;
use playbox_sdk::types::Algorithm;
use playbox_sdk::{Failure, Result, Value, connection, env, fail, files, hashing, json, yaml};

use crate::arguments::{Definitions, Identity};
use crate::resource::{list, name_of, text};

pub fn gather(definitions: &Definitions, template: Option<&Value>, identity: &Identity) -> Result<Vec<Value>> {
    let (parameter, documents) = match (&definitions.resource_definition, &definitions.src, template) {
        (Some(inline), _, _) => ("resource_definition", vec![inline.clone()]),
        (_, Some(source), _) => ("src", vec![read(source)?]),
        (_, _, Some(template)) => {
            let indexes = 0..template.as_array().map_or(1, Vec::len) as u32;
            let render = |index| Source { index, ..Source::of("template") }.file("").read().and_then(as_text);
            ("template", indexes.map(render).collect::<Result<_>>()?)
        }
        _ => ("kind", vec![json!({})]),
    };
    let mut objects = Vec::new();
    for document in documents {
        flatten(document, true, &mut objects).map_err(|failure| Failure::of(parameter, failure.message))?;
    }
    objects.into_iter().map(|object| complete(object, identity, parameter)).collect()
}

fn read(source: &str) -> Result<Value> {
    if source.starts_with("http://") || source.starts_with("https://") {
        let (head, body) = Request::new("GET", source).follow(Request::fetch)?;
        if !head.succeeded() {
            fail!(parameter: "src", "The URL answered HTTP {}", head.status);
        }
        as_text(body)
    } else if connection::is_local() {
        let source = Source::of("src");
        source.describe(true)?;
        as_text(source.file("").read()?)
    } else {
        let path = if source.starts_with('~') { env::expand(source) } else { source.to_owned() };
        as_text(files::read(&path)?.ok_or_else(|| Failure::of("src", format!("{path} does not exist on the host")))?)
    }
}

fn as_text(bytes: Vec<u8>) -> Result<Value> {
    String::from_utf8(bytes)
        .map(Value::from)
        .map_err(|error| Failure::new(format!("The definition is not UTF-8: {error}")))
}

/// Opens up YAML text, lists and `List` kinds.
fn flatten(mut value: Value, may_be_yaml: bool, objects: &mut Vec<Value>) -> Result {
    match value {
        Value::Null => Ok(()),
        Value::String(text) if may_be_yaml => flatten(yaml::parse(&text)?.into(), false, objects),
        Value::Array(values) => values.into_iter().try_for_each(|value| flatten(value, may_be_yaml, objects)),
        Value::Object(_) if text(&value["kind"]).ends_with("List") && value.get("items").is_some() => {
            let (kind, api_version) =
                (text(&value["kind"]).trim_end_matches("List").to_owned(), value["apiVersion"].clone());
            let typed = value["items"].as_array_mut().filter(|_| !kind.is_empty());
            for item in typed.into_iter().flatten().filter_map(Value::as_object_mut) {
                item.entry("kind").or_insert(kind.as_str().into());
                item.entry("apiVersion").or_insert(api_version.clone());
            }
            flatten(value["items"].take(), false, objects)
        }
        Value::Object(_) => {
            objects.push(value);
            Ok(())
        }
        _ => fail!("A definition must be a mapping, with `kind` and `metadata`"),
    }
}

/// Fills in from the task what the object leaves out.
fn complete(mut object: Value, identity: &Identity, parameter: &str) -> Result<Value> {
    let fill = |value: &mut Value, key: &str, given: Option<&String>| {
        if let Some(given) = given.filter(|given| value[key].is_null() && !given.is_empty()) {
            value[key] = given.as_str().into();
        }
    };
    if !matches!(object["metadata"], Value::Null | Value::Object(_)) {
        fail!(parameter: parameter, "An object's `metadata` must be a mapping");
    }
    fill(&mut object, "apiVersion", Some(&identity.api_version));
    fill(&mut object, "kind", identity.kind.as_ref());
    fill(&mut object["metadata"], "name", identity.name.as_ref());
    fill(&mut object["metadata"], "namespace", identity.namespace.as_ref());
    if !object["kind"].is_string() {
        fail!(parameter: parameter, "An object needs a `kind`");
    }
    // A name that is not text would otherwise count as no name, which selects more.
    match ["name", "namespace"]
        .into_iter()
        .find(|key| !matches!(object["metadata"][key], Value::Null | Value::String(_)))
    {
        Some(key) => {
            fail!(parameter: parameter, "`metadata.{key}` must be a string, not {}: quote it", object["metadata"][key])
        }
        None => Ok(object),
    }
}

/// Names a ConfigMap or Secret after its content, as `kubernetes.core` does, so that both give the same name.
pub fn append_hash(object: &mut Value) {
    let keys: &[&str] = match text(&object["kind"]) {
        "ConfigMap" => &["data", "kind"],
        "Secret" => &["data", "kind", "type"],
        _ => return,
    };
    let Some(name) = name_of(object).map(str::to_owned) else { return };
    let mut content = json!({"name": name});
    keys.iter().for_each(|key| content[key] = object.get(key).cloned().unwrap_or_else(|| "".into()));
    content.sort_all_objects();
    let escape = |unit: u16| if unit < 0x80 { char::from(unit as u8).to_string() } else { format!("\\u{unit:04x}") };
    let ascii: String = content.to_string().encode_utf16().map(escape).collect();
    // Kubernetes swaps these characters, so that a hash cannot spell a word.
    let swap = |digit| "013ae".find(digit).map_or(digit, |index| char::from(b"ghkmt"[index]));
    let hash: String = hashing::digest(Algorithm::Sha256, ascii.as_bytes()).chars().take(10).map(swap).collect();
    object["metadata"]["name"] = format!("{name}-{hash}").into();
}

/// Whether one of `objects` is a CustomResourceDefinition for `kind`.
pub fn define(objects: &[Value], kind: &str) -> bool {
    let defines =
        |object: &Value| object["spec"]["names"]["kind"] == kind && !list(&object["spec"]["versions"]).is_empty();
    objects.iter().any(|object| object["kind"] == "CustomResourceDefinition" && defines(object))
}
