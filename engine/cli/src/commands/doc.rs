//! `playbox doc`: a module's page, made from its manifest. It is Markdown that also reads well on a terminal.

use std::path::{Path, PathBuf};

use playbox::Result;
use playbox::manifest::{Module, Parameter, Parameters};
use playbox_devkit::write;

use crate::output::needs;
use crate::terminal::Terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// A built-in, or a module from playbox.lock or a library. Without one, all are listed
    name: Option<String>,
    /// More folders to look for modules in, separated by colons (repeatable)
    #[arg(short = 'M', long, value_name = "FOLDERS", value_delimiter = ':')]
    module_path: Vec<PathBuf>,
    /// Write a page for each built-in into this folder
    #[arg(long, value_name = "FOLDER", conflicts_with = "name")]
    reference: Option<PathBuf>,
}

pub fn run(arguments: Arguments, terminal: &Terminal) -> Result<u8> {
    let (workshop, printer) = (terminal.setup()?.workshop(&arguments.module_path), &terminal.printer);
    if let Some(folder) = &arguments.reference {
        return write_reference(folder, workshop.modules().iter()).map(|()| 0);
    }
    workshop.read_project()?;
    match &arguments.name {
        Some(name) => printer.print(page(&workshop.module(name)?).trim_end()),
        None => workshop
            .modules()
            .iter()
            .for_each(|module| printer.print(&format!("{:<24} {}", module.name, module.summary))),
    }
    Ok(0)
}

fn write_reference<'a>(folder: &Path, modules: impl Iterator<Item = &'a Module>) -> Result<()> {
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

fn page(module: &Module) -> String {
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

fn quoted(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
