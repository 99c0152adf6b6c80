//! `pamd`.

use playbox_sdk::files::{TextFile, Wanted, Writing};
use playbox_sdk::{Result, Task, fail, path};

use crate::arguments::{Pamd, PamdState as State};
use crate::rule::{self, Rule, Statement};

pub fn pamd(task: &mut Task, mut arguments: Pamd) -> Result {
    // As in Ansible, these count as left out when they are empty.
    for text in [&mut arguments.new_control, &mut arguments.new_module_path] {
        text.take_if(|text| text.is_empty());
    }
    let is_whole = arguments.new_control.is_some() && arguments.new_module_path.is_some();
    if matches!(arguments.state, State::Before | State::After) && !is_whole {
        fail!("a new rule's control and module cannot be empty");
    }
    let (sought, new) = rules(&arguments)?;
    let file = TextFile::read(&path::join(&arguments.path, &arguments.name), &Wanted::default())?;
    if !file.exists() {
        fail!(parameter: "name", "Unable to open/read PAM module file {}", file.path);
    }

    let mut lines = file.lines();
    let statements = rule::statements(&lines);
    let is_new = |index: Option<usize>| {
        index.and_then(|index| statements.get(index)?.rule.as_ref()).is_some_and(|neighbour| neighbour.is_like(&new))
    };
    let mut count = 0;
    // From the end, so that an edit moves no line that is still to come.
    for (index, Statement { lines: place, rule, comment }) in statements.iter().enumerate().rev() {
        let Some(old) = rule.as_ref().filter(|rule| rule.is_like(&sought)) else { continue };
        match arguments.state {
            State::Before if is_new(index.checked_sub(1)) => continue,
            State::After if is_new(Some(index + 1)) => continue,
            State::Before => lines.insert(place.start, &new.line("")),
            State::After => lines.insert(place.end, &new.line("")),
            State::Absent => lines.splice(place.clone(), &[]),
            State::Updated | State::ArgsPresent | State::ArgsAbsent => match edited(old, &new, &arguments) {
                rule if rule == *old => continue,
                rule => lines.splice(place.clone(), &[&rule.line(comment)]),
            },
        }
        count += 1;
    }
    let done = file.save(task, lines.to_bytes(), &Writing::new(Wanted::default(), arguments.backup, None)?)?;
    task.set("change_count", count);
    task.set("backupdest", done.backup.unwrap_or_default());
    Ok(())
}

/// The rule to find, and the one that the task's new parts make of it.
fn rules(arguments: &Pamd) -> Result<(Rule, Rule)> {
    let Pamd { r#type, control, module_path, new_type, new_control, new_module_path, module_arguments, .. } = arguments;
    let sought = Rule {
        kind: r#type.clone(),
        control: rule::control(control),
        module: module_path.clone(),
        arguments: Vec::new(),
    };
    let given = module_arguments.iter().flatten().flat_map(|text| rule::words(&text.replace(" = ", "=")));
    let new = Rule {
        kind: new_type.as_ref().unwrap_or(r#type).clone(),
        control: rule::control(new_control.as_ref().unwrap_or(control)),
        module: new_module_path.as_ref().unwrap_or(module_path).clone(),
        arguments: given.collect(),
    };
    if new_control.is_some() && !rule::is_control(&new.control) {
        fail!(parameter: "new_control", "Rule control, {}, is not valid", new.control);
    }
    if rule::words(&new.module).len() != 1 || new.line("").iter().any(|byte| b"\n#".contains(byte)) {
        fail!("a rule's module must be one word, and no part of it can hold `#` or a line break");
    }
    Ok((sought, new))
}

fn edited(old: &Rule, new: &Rule, arguments: &Pamd) -> Rule {
    let mut kept = old.arguments.clone();
    match arguments.state {
        State::ArgsAbsent => kept.retain(|argument| !new.arguments.contains(argument)),
        State::ArgsPresent => {
            // Ansible puts plain words before `key=value` pairs.
            let (pairs, words): (Vec<_>, Vec<_>) = new.arguments.iter().partition(|argument| key(argument).is_some());
            for argument in words.into_iter().chain(pairs) {
                let is_rival = |old: &String| old == argument || key(old).is_some_and(|old| Some(old) == key(argument));
                kept.iter_mut().filter(|old| is_rival(old)).for_each(|old| old.clone_from(argument));
                kept.extend((!kept.contains(argument)).then(|| argument.clone()));
            }
        }
        _ if arguments.module_arguments.is_some() => return new.clone(),
        _ => return Rule { arguments: kept, ..new.clone() },
    }
    Rule { arguments: kept, ..old.clone() }
}

fn key(argument: &str) -> Option<&str> {
    Some(argument.split_once('=')?.0)
}
