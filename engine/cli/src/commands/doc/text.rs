//! Documentation in the form of `ansible-doc --json`, as a page like those of playbox's own modules, or as a task.

use serde_json::Value as Json;

use super::manifest::quoted;

pub fn page(data: &Json) -> String {
    let doc = &data["doc"];
    let list = |key: &str| items(&doc[key]).iter().map(|item| format!("- {item}\n")).collect::<String>();
    let examples = data["examples"].as_str().map(str::trim).filter(|text| !text.is_empty());
    let mut parts = vec![format!("# {}", prose(&doc["plugin_name"])), prose(&doc["short_description"])];
    parts.extend(items(&doc["description"]));
    parts.push(format!("It was written for Ansible, and is in {}.", prose(&doc["filename"])));
    let sections = [
        ("Deprecated", ["why", "alternative"].map(|key| prose(&doc["deprecated"][key])).join(" ")),
        ("Parameters", entries(&doc["options"], "")),
        ("Requirements", list("requirements")),
        ("Notes", list("notes")),
        ("Results", entries(&data["return"], "")),
        ("Examples", examples.map(|text| format!("```yaml\n{text}\n```")).unwrap_or_default()),
    ];
    let filled = sections.iter().filter(|(_, text)| !text.trim().is_empty());
    parts.extend(filled.map(|(title, text)| format!("## {title}\n\n{}", text.trim())));
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

pub fn snippet(name: &str, data: &Json) -> String {
    let line = |(name, option): (&String, &Json)| {
        let required = if option["required"] == true { "(required) " } else { "" };
        format!("      {:<22} # {required}{}\n", format!("{name}:"), prose(&option["description"]))
    };
    let options: String = data["doc"]["options"].as_object().into_iter().flatten().map(line).collect();
    format!("- name: {}\n  {name}:\n{options}", Json::from(prose(&data["doc"]["short_description"])))
}

/// Options or results, each with those inside it.
fn entries(all: &Json, indent: &str) -> String {
    let item = |(name, entry): (&String, &Json)| {
        let inner = ["suboptions", "contains"].map(|key| entries(&entry[key], &format!("{indent}  "))).concat();
        format!("{indent}- `{name}`{} {}\n{inner}", traits(entry), prose(&entry["description"]))
    };
    all.as_object().into_iter().flatten().map(item).collect()
}

fn traits(entry: &Json) -> String {
    let mut traits = items(&entry["type"]);
    traits.extend(items(&entry["elements"]).iter().map(|kind| format!("of {kind}")));
    traits.extend((entry["required"] == true).then(|| "required".into()));
    traits.extend((!entry["default"].is_null()).then(|| format!("default `{}`", word(&entry["default"]))));
    let choices = match &entry["choices"] {
        Json::Object(described) => described.keys().cloned().collect(),
        listed => items(listed),
    };
    let variables = ["vars", "env"].iter().filter_map(|key| entry[key].as_array()).flatten();
    let variables = variables.map(|variable| word(&variable["name"])).collect();
    for (label, names) in [("one of", choices), ("also", items(&entry["aliases"])), ("set by", variables)] {
        traits.extend((!names.is_empty()).then(|| format!("{label} {}", quoted(names))));
    }
    if traits.is_empty() { String::new() } else { format!(" ({})", traits.join("; ")) }
}

/// A list's items, or a lone value as the only one, each on one line.
fn items(value: &Json) -> Vec<String> {
    let all = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    all.iter().filter(|item| !item.is_null()).map(|item| word(item).trim().replace('\n', " ")).collect()
}

fn prose(value: &Json) -> String {
    items(value).join(" ")
}

fn word(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
