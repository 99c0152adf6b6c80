//! `alternatives`: which of several programs a common name runs.

mod group;

use playbox_sdk::process::Command;
use playbox_sdk::{Map, Result, Task, Value, fail, files};

use crate::arguments::{Alternatives as Arguments, AlternativesState as State, AlternativesSubcommands as Follower};
use crate::group::{Choice, Group};

playbox_sdk::modules! { alternatives => alternatives }

const PROGRAM: &str = "update-alternatives";

/// A run of the program, with what it changes for the diff.
struct Step {
    words: Vec<String>,
    message: String,
    key: &'static str,
    sides: [Value; 2],
}

fn alternatives(task: &mut Task, mut arguments: Arguments) -> Result {
    // As in Ansible, these count as left out when they are empty.
    for text in [&mut arguments.link, &mut arguments.family] {
        text.take_if(|text| text.is_empty());
    }
    let (name, path) = (arguments.name.as_str(), arguments.path.as_deref());
    let target = path.or(arguments.family.as_deref()).unwrap_or_default();
    // It exits with an error for a group that it does not know.
    let group = Group::parse(
        &Command::observing(PROGRAM).untranslated().arguments(["--display", name]).output()?.stdout_text(),
    );
    let choice = group.choice(path);

    let step = |words: &[&str], message: String, key, sides| Step {
        words: words.iter().map(|&word| word.to_owned()).collect(),
        message,
        key,
        sides,
    };
    let mut steps = Vec::new();
    if let Some(path) = path.filter(|_| arguments.state != State::Absent)
        && choice.is_none_or(|choice| differs(&arguments, &group, choice))
    {
        steps.push(install(&arguments, &group, path)?);
    }
    let current_family = group.choice(group.current.as_deref()).and_then(|choice| choice.family.as_deref());
    let is_current = if path.is_some() { group.current.as_deref() == path } else { current_family == Some(target) };
    // In automatic mode, a new priority may hand the choice to another program.
    let outranks = |other: &Choice| {
        Some(other.path.as_str()) != path && arguments.priority.is_some_and(|new| new < other.priority)
    };
    let may_move = !group.is_manual && choice.is_some() && group.choices.iter().any(outranks);
    steps.extend(match arguments.state {
        State::Selected if !is_current || may_move => {
            let sides = [group.current.clone().into(), target.into()];
            Some(step(&["--set", name, target], format!("Set alternative '{target}' for '{name}'."), "path", sides))
        }
        State::Auto if group.is_manual => Some(step(
            &["--auto", name],
            format!("Set alternative to auto for '{name}'."),
            "mode",
            ["manual".into(), "auto".into()],
        )),
        State::Absent if choice.is_some() => {
            let message = format!("Remove alternative '{target}' from '{name}'.");
            Some(step(&["--remove", name, target], message, "state", ["present".into(), "absent".into()]))
        }
        _ => None,
    });

    let [mut before, mut after] = [Map::new(), Map::new()];
    task.set("msg", steps.iter().map(|step| step.message.as_str()).collect::<Vec<_>>().join(" "));
    for Step { words, key, sides: [old, new], .. } in steps {
        // Each option takes a fixed number of words, whatever they begin with.
        task.run(&Command::changing(PROGRAM).arguments(words))?;
        before.insert(key.to_owned(), old);
        after.insert(key.to_owned(), new);
    }
    if !task.diff {
        task.set("diff", playbox_sdk::json!({"before": {}, "after": {}}));
    } else if task.changed {
        task.diff_state(before, after);
    }
    Ok(())
}

fn differs(arguments: &Arguments, group: &Group, choice: &Choice) -> bool {
    let is_there = |follower: &Follower| {
        choice.followers.iter().any(|(name, path)| *name == follower.name && *path == follower.path)
            && group.follower_links.iter().all(|(name, link)| *name != follower.name || *link == follower.link)
    };
    let followers = arguments.subcommands.as_ref();
    arguments.priority.is_some_and(|priority| priority != choice.priority)
        || followers.is_some_and(|wanted| wanted.len() != choice.followers.len() || !wanted.iter().all(is_there))
}

fn install(arguments: &Arguments, group: &Group, path: &str) -> Result<Step> {
    if !files::exists(path)? {
        fail!(parameter: "path", "Specified path {path} does not exist");
    }
    let (name, old) = (&arguments.name, group.choice(Some(path)));
    let Some(link) = arguments.link.as_ref().or(group.link.as_ref()) else {
        fail!("`link` is needed to install an alternative for '{name}'");
    };
    let priority = arguments.priority.or(old.map(|choice| choice.priority)).unwrap_or(50);
    let mut words = ["--install", link, name, path, &priority.to_string()].map(str::to_owned).to_vec();
    words.extend(arguments.family.iter().flat_map(|family| ["--family".to_owned(), family.clone()]));
    let mut follow =
        |link: &str, name: &str, path: &str| words.extend(["--slave", link, name, path].map(str::to_owned));
    match &arguments.subcommands {
        Some(followers) => followers.iter().for_each(|follower| follow(&follower.link, &follower.name, &follower.path)),
        // Installing again drops the followers that are not repeated.
        None => {
            for (name, path) in old.iter().flat_map(|choice| &choice.followers) {
                group
                    .follower_links
                    .iter()
                    .filter(|(known, _)| known == name)
                    .for_each(|(_, link)| follow(link, name, path));
            }
        }
    }
    let sides = [old.map(|choice| choice.priority).into(), priority.into()];
    Ok(Step { words, message: format!("Install alternative '{path}' for '{name}'."), key: "priority", sides })
}
