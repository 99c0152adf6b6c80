//! A module's page, made from its manifest. It is Markdown that also reads well on a terminal.

use std::path::Path;

use playbox::Result;
use playbox::documentation::BUILTIN;
use playbox::manifest::{Module, Parameter, Parameters, Type};
use playbox_devkit::write;
use serde_json::{Value as Json, json};

use crate::output::needs;

pub fn write_reference<'a>(folder: &Path, modules: impl Iterator<Item = &'a Module>) -> Result<()> {
    let mut index =
        "# Modules\n\n`make reference` writes these pages from the manifests, and `playbox doc NAME` prints them.\n\n\
        | Module | Summary |\n| --- | --- |\n"
            .to_owned();
    for module in modules {
        index += &format!("| [`{0}`]({0}.md) | {1} |\n", module.name, module.summary.replace('|', "\\|"));
        write(&folder.join(format!("{}.md", module.name)), page(module))?;
    }
    Ok(write(&folder.join("README.md"), index)?)
}

pub fn page(module: &Module) -> String {
    let check =
        if module.check_mode { "It predicts its changes in check mode." } else { "It is skipped in check mode." };
    let mut about = vec![check.to_owned()];
    about.extend((!module.aliases.is_empty()).then(|| format!("Also named {}.", quoted(&module.aliases))));
    about.extend(module.free_form.iter().map(|name| format!("Free-form text is `{name}`.")));
    let mut parts =
        vec![format!("# {}", module.name), module.summary.clone(), module.description.clone(), about.join(" ")];

    let returns = module.returns.iter().map(|(key, text)| format!("- `{key}`: {}\n", text.trim()));
    let needs: String = needs::describe(&module.needs).iter().map(|need| format!("- {need}\n")).collect();
    let examples = Some(module.examples.trim_end()).filter(|text| !text.is_empty());
    let sections = [
        ("Parameters", format!("{}\n{}", parameters(&module.parameters, ""), rules(module).join(" "))),
        ("Results", returns.collect()),
        ("Examples", examples.map(|text| format!("```yaml\n{text}\n```")).unwrap_or_default()),
        ("Needs", if needs.is_empty() { "Nothing.".to_owned() } else { format!("It may:\n\n{needs}") }),
    ];
    let filled = sections.iter().filter(|(_, text)| !text.trim().is_empty());
    parts.extend(filled.map(|(title, text)| format!("## {title}\n\n{}", text.trim())));
    parts.iter().map(|part| part.trim()).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n") + "\n"
}

fn parameters(all: &Parameters, indent: &str) -> String {
    let item = |(name, parameter): (&String, &Parameter)| match &parameter.unsupported {
        Some(reason) => format!("{indent}- `{name}` is not supported: {}\n", reason.trim()),
        None => {
            let text = parameter.description.trim().replace('\n', " ");
            let line = format!("{indent}- `{name}` ({}) {text}", traits(parameter));
            format!("{}\n{}", line.trim_end(), parameters(&parameter.options, &format!("{indent}  ")))
        }
    };
    all.iter().map(item).collect()
}

fn traits(parameter: &Parameter) -> String {
    let shown = |value: &serde_json::Value| {
        value.as_str().filter(|text| is_plain(text)).map_or(value.to_string(), str::to_owned)
    };
    let elements = parameter.elements.map(|kind| format!(" of {}", kind.name())).unwrap_or_default();
    let mut traits = vec![format!("{}{elements}", parameter.kind.name())];
    let flags = [
        (parameter.required, "required"),
        (parameter.secret, "secret"),
        (parameter.source.is_some(), "a file of the project"),
    ];
    traits.extend(flags.iter().filter(|(is_set, _)| *is_set).map(|(_, word)| word.to_string()));
    traits.extend(parameter.default.iter().map(|value| format!("default `{}`", shown(value))));
    traits.extend(
        (!parameter.choices.is_empty()).then(|| format!("one of {}", quoted(parameter.choices.iter().map(shown)))),
    );
    traits.extend((!parameter.aliases.is_empty()).then(|| format!("also {}", quoted(&parameter.aliases))));
    traits.join("; ")
}

fn is_plain(text: &str) -> bool {
    !text.is_empty() && text.trim() == text && !text.contains(char::is_control)
}

fn rules(module: &Module) -> Vec<String> {
    let sets =
        [(&module.exclusive, "at most one"), (&module.together, "all or none"), (&module.one_of, "at least one")];
    let sets = sets
        .into_iter()
        .flat_map(|(sets, amount)| sets.iter().map(move |set| format!("Give {amount} of {}.", quoted(set))));
    let conditions = module.required_if.iter().map(|rule| {
        let amount = if rule.any { "one of " } else { "" };
        format!("When `{}` is `{}`, give {amount}{}.", rule.parameter, rule.value, quoted(&rule.requires))
    });
    let dependents = module.required_by.iter().map(|(name, others)| format!("With `{name}`, give {}.", quoted(others)));
    sets.chain(conditions).chain(dependents).collect()
}

pub fn quoted(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

/// The name that Ansible lists it by.
pub fn full_name(module: &Module) -> String {
    let is_own = |alias: &&String| alias.rsplit_once('.').is_some_and(|(_, short)| short == module.name);
    match module.aliases.iter().find(is_own) {
        Some(alias) => alias.clone(),
        None if playbox::is_action(&module.name) => format!("{BUILTIN}.{}", module.name),
        None => module.name.clone(),
    }
}

/// The same page in the form of `ansible-doc --json`.
pub fn data(module: &Module) -> Json {
    let name = full_name(module);
    let returns = module.returns.iter().map(|(key, text)| (key.clone(), json!({"description": text.trim()})));
    json!({
        "doc": {
            "attributes": {"check_mode": {"support": if module.check_mode { "full" } else { "none" }}},
            "collection": name.rsplit_once('.').map_or("", |(collection, _)| collection),
            "description": paragraphs(if module.description.is_empty() { &module.summary } else { &module.description }),
            "module": module.name,
            "options": options(&module.parameters),
            "plugin_name": name,
            "short_description": module.summary,
        },
        "examples": module.examples,
        "metadata": null,
        "return": Json::Object(returns.collect()),
    })
}

/// Those that playbox refuses are left out.
fn options(parameters: &Parameters) -> Json {
    let type_name = |kind: Type| match kind {
        Type::ControllerPath => "path",
        Type::Mode => "raw",
        kind => kind.name(),
    };
    let option = |(name, parameter): (&String, &Parameter)| {
        let entries = [
            ("description", Some(json!(paragraphs(&parameter.description)))),
            ("type", Some(type_name(parameter.kind).into())),
            ("elements", parameter.elements.map(|kind| type_name(kind).into())),
            ("required", parameter.required.then_some(true.into())),
            ("default", parameter.default.clone()),
            ("choices", (!parameter.choices.is_empty()).then(|| json!(parameter.choices))),
            ("aliases", (!parameter.aliases.is_empty()).then(|| json!(parameter.aliases))),
            ("suboptions", (!parameter.options.is_empty()).then(|| options(&parameter.options))),
        ];
        (name.clone(), entries.into_iter().filter_map(|(key, value)| Some((key, value?))).collect::<Json>())
    };
    parameters.iter().filter(|(_, parameter)| parameter.unsupported.is_none()).map(option).collect()
}

fn paragraphs(text: &str) -> Vec<String> {
    text.trim().split("\n\n").map(|paragraph| paragraph.replace('\n', " ")).collect()
}
