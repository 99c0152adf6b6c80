//! `debconf` and `dpkg_selections`: what Debian records about a package, apart from its files.

use playbox_sdk::process::{self, Command};
use playbox_sdk::{Map, Result, Task, Value, fail, spelling};

use crate::arguments::{Debconf, DebconfVtype as Type, DpkgSelections};

playbox_sdk::modules! { debconf => debconf, dpkg_selections => dpkg_selections }

/// What `debconf-show` prints for a password.
const HIDDEN: &str = "(password omitted)";

fn dpkg_selections(task: &mut Task, DpkgSelections { name, selection }: DpkgSelections) -> Result {
    require_word("name", &name)?;
    let wanted = selection.as_str();
    let listing = Command::observing("dpkg").untranslated().arguments(["--get-selections", &name]).text()?;
    let packages: Vec<_> = listing.lines().filter_map(|line| line.split_once('\t')).collect();
    let wrong: Vec<_> = packages.iter().filter(|(_, mark)| mark.trim() != wanted).collect();
    let Some((_, before)) = wrong.first().copied().or(packages.first()) else {
        fail!(parameter: "name", "Failed to find package '{name}' to perform selection '{wanted}'.")
    };
    task.set("before", before.trim());
    task.set("after", wanted);
    if !wrong.is_empty() {
        task.diff_state(entry(&name, before.trim()), entry(&name, wanted));
        let input: String = wrong.iter().map(|(package, _)| format!("{package} {wanted}\n")).collect();
        task.run(&Command::changing("dpkg").argument("--set-selections").stdin(input))?;
    }
    Ok(())
}

fn debconf(task: &mut Task, arguments: Debconf) -> Result {
    let name = &arguments.name;
    require_word("name", name)?;
    let listing = Command::observing("debconf-show").untranslated().argument(name).text()?;
    let lines = listing.lines().filter_map(|line| line.split_once(':'));
    let answers: Map =
        lines.map(|(key, answer)| (key.trim_matches(['*', ' ']).to_owned(), answer.trim().into())).collect();
    task.set("msg", "");
    task.set("current", answers.clone());
    let (Some(question), Some(kind), Some(value)) = (&arguments.question, arguments.vtype, &arguments.value) else {
        return Ok(());
    };
    require_word("question", question)?;
    let current = answers.get(question).and_then(Value::as_str);
    let wanted = match spell(kind, value)? {
        // Ansible sorts the choices to compare them, and then stores them so.
        listed if value.is_array() && current.is_some() => choices(&listed).join(", "),
        wanted => wanted,
    };
    let is_right = match kind {
        Type::Password => {
            task.mask(&wanted);
            current.is_some() && password(question)? == wanted
        }
        Type::Seen => listing.lines().any(|line| line.starts_with(&format!("* {question}:"))) == (wanted == "true"),
        Type::Multiselect if value.is_array() => current.map(choices) == Some(choices(&wanted)),
        _ => current == Some(wanted.trim()),
    };
    if is_right {
        return Ok(());
    }
    let shown = if kind == Type::Password { HIDDEN } else { &wanted };
    let mut previous = answers;
    previous.entry(question).or_insert("".into());
    task.diff_state(previous.clone(), previous.clone().into_iter().chain(entry(question, shown)).collect());
    if !task.diff {
        task.set("diff", Map::new());
    }
    task.set("previous", previous);
    task.set("current", entry(question, shown));
    let line = format!("{name} {question} {} {wanted}\n", kind.as_str());
    task.run(
        &Command::changing("debconf-set-selections").flag("-u", arguments.unseen).stdin(spelling::into_bytes(line)),
    )
    .map(drop)
}

fn entry(key: &str, value: &str) -> Map {
    Map::from_iter([(key.to_owned(), value.into())])
}

/// These go in lines whose fields are apart by spaces.
fn require_word(parameter: &str, value: &str) -> Result {
    if value.is_empty() || value.contains(char::is_whitespace) {
        fail!(parameter: parameter, "`{parameter}` must be one word");
    }
    process::refuse_option(parameter, value)
}

fn spell(kind: Type, value: &Value) -> Result<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let answer = match (kind, value) {
        (Type::Multiselect, Value::Array(choices)) if !choices.iter().all(Value::is_string) => {
            fail!(parameter: "value", "Invalid value provided for a multiselect: each choice must be a string")
        }
        (Type::Multiselect, Value::Array(choices)) => choices.iter().map(text).collect::<Vec<_>>().join(", "),
        (_, Value::Array(_) | Value::Object(_)) => fail!(parameter: "value", "only a multiselect takes a list"),
        (Type::Boolean | Type::Seen, _) => text(value).to_lowercase(),
        _ => text(value),
    };
    // The rest would be read as the answer to another question.
    match answer.trim_end_matches('\n') {
        line if line.contains(['\n', '\r']) => fail!(parameter: "value", "an answer cannot have a line break"),
        line => Ok(line.to_owned()),
    }
}

fn choices(answer: &str) -> Vec<&str> {
    let mut choices: Vec<_> = answer.split(',').map(str::trim).collect();
    choices.sort_unstable();
    choices
}

fn password(question: &str) -> Result<String> {
    let reply = Command::observing("debconf-communicate").stdin(format!("GET {question}\n")).output()?;
    Ok(reply.stdout_text().trim_end_matches('\n').strip_prefix("0 ").unwrap_or_default().to_owned())
}
