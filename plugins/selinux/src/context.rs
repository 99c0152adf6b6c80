//! `sefcontext`.

use playbox_sdk::process::Command;
use playbox_sdk::{Result, Task, fail, spelling};

use crate::arguments::{Sefcontext, SefcontextState as State};
use crate::store::{Store, records, require_name};

/// As a type, it says that a path is to be left alone.
const NONE: &str = "<<none>>";

/// What `semanage fcontext` is to be told, and the lines of the diff.
struct Order {
    options: Vec<String>,
    before: Option<String>,
    after: Option<String>,
}

pub fn sefcontext(task: &mut Task, arguments: Sefcontext) -> Result {
    let target = arguments.target.as_str();
    if target.is_empty() || target.contains(char::is_whitespace) {
        fail!(parameter: "target", "`target` cannot be empty or hold white space: write a space as \\s");
    }
    if let Some(setype) = arguments.setype.as_deref().filter(|setype| *setype != NONE) {
        require_name("setype", setype)?;
    }
    task.set("target", target);
    task.set("ftype", arguments.ftype.as_str());
    task.set("setype", arguments.setype.clone());
    task.set("substitute", arguments.substitute.clone());
    task.set("state", arguments.state.as_str());

    let store = Store::open(arguments.ignore_selinux_state)?;
    let [policy, local, substitutes] = store.file_contexts(["", ".local", ".subs"])?.map(spelling::into_text);
    let mut orders = Vec::new();
    if arguments.setype.is_none() {
        let current = records(&substitutes).find(|words| words.len() == 2 && words[0] == target);
        orders.extend(substitution(&arguments, current.map(|words| words[1])));
    }
    if arguments.substitute.is_none() {
        let current = [&local, &policy].into_iter().find_map(|text| context_in(text, &arguments));
        orders.extend(mapping(task, &arguments, current));
    }
    for Order { options, before, after } in orders {
        let line = |sign, text: Option<String>| text.map(|text| format!("{sign}{target} {text}\n")).unwrap_or_default();
        task.diff_prepared(line('-', before) + &line('+', after));
        let command = Command::changing("semanage").argument("fcontext").arguments(options);
        task.run(&command.flag("-N", !arguments.reload || !store.is_running).operands([target]))?;
    }
    Ok(())
}

/// Each line is an expression, a mark unless it is for every kind of file, and a context.
fn context_in<'a>(text: &'a str, arguments: &Sefcontext) -> Option<&'a str> {
    let mark = match arguments.ftype.as_str() {
        "a" => String::new(),
        "f" => "--".to_owned(),
        letter => format!("-{letter}"),
    };
    records(text).rev().find_map(|words| match words[..] {
        [target, context] if target == arguments.target && mark.is_empty() => Some(context),
        [target, given, context] if target == arguments.target && given == mark => Some(context),
        _ => None,
    })
}

fn substitution(arguments: &Sefcontext, current: Option<&str>) -> Option<Order> {
    let (action, path) = match (arguments.state, current, arguments.substitute.as_deref()) {
        (State::Present, None, Some(wanted)) => ("-a", wanted),
        (State::Present, Some(current), Some(wanted)) if current != wanted => ("-m", wanted),
        (State::Absent, Some(current), wanted) if wanted.is_none_or(|wanted| wanted == current) => ("-d", current),
        _ => return None,
    };
    Some(Order {
        options: vec![action.to_owned(), format!("--equal={path}")],
        before: current.map(|path| format!("= {path}")),
        after: (action != "-d").then(|| format!("= {path}")),
    })
}

fn mapping(task: &mut Task, arguments: &Sefcontext, current: Option<&str>) -> Option<Order> {
    let ftype = arguments.ftype.as_str();
    let (mut options, before) = (vec![format!("--ftype={ftype}")], current.map(|context| format!("{ftype} {context}")));
    let Some(setype) = arguments.setype.as_deref().filter(|_| arguments.state == State::Present) else {
        options.push("-d".to_owned());
        return current.map(|_| Order { options, before, after: None });
    };
    options.extend([if current.is_some() { "-m" } else { "-a" }.to_owned(), format!("--type={setype}")]);
    let old: Vec<&str> = current.filter(|context| *context != NONE).iter().flat_map(|it| it.splitn(4, ':')).collect();
    let user = arguments.seuser.as_deref().or(old.first().copied()).unwrap_or("system_u");
    // A policy without levels has none in its contexts.
    let level = arguments.selevel.as_deref().or(if old.is_empty() { Some("s0") } else { old.get(3).copied() });
    let mut wanted = NONE.to_owned();
    if setype != NONE {
        options.push(format!("--seuser={user}"));
        options.extend(level.map(|level| format!("--range={level}")));
        let role = old.get(1).copied().unwrap_or("object_r");
        wanted = [user, role, setype].into_iter().chain(level).collect::<Vec<_>>().join(":");
    }
    if current == Some(wanted.as_str()) {
        return None;
    }
    task.set("seuser", (setype != NONE).then_some(user));
    task.set("serange", level.filter(|_| setype != NONE));
    Some(Order { options, before, after: Some(format!("{ftype} {wanted}")) })
}
