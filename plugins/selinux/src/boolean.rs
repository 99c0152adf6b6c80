//! `seboolean`.

use playbox_sdk::files::Lines;
use playbox_sdk::process::Command;
use playbox_sdk::{Result, Task, fail};

use crate::arguments::Seboolean;
use crate::store::Store;

pub fn seboolean(task: &mut Task, arguments: Seboolean) -> Result {
    let name = arguments.name.as_str();
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        fail!(parameter: "name", "`{name}` is not the name of an SELinux boolean");
    }
    task.set("name", name);
    task.set("persistent", arguments.persistent);
    task.set("state", arguments.state);

    let store = Store::open(arguments.ignore_selinux_state)?;
    let is_running = store.is_running;
    let (name, mut wrong) = match is_running
        .then(|| Command::observing("getsebool").argument(name).output())
        .transpose()?
    {
        // A boolean that was renamed answers under its new name.
        Some(output) => match output.stdout_text().trim().split_once(" --> ") {
            Some((name, value)) => (name.to_owned(), value.starts_with("on") != arguments.state),
            None => fail!(parameter: "name", "SELinux boolean {name} does not exist: {}", output.stderr_text().trim()),
        },
        None => (name.to_owned(), false),
    };
    if arguments.persistent && !wrong {
        wrong = stored(&store, &name)? != Some(arguments.state);
    }
    if wrong {
        let command = Command::changing("setsebool").flag("-P", arguments.persistent).flag("-N", !is_running);
        task.run(&command.arguments([name.as_str(), if arguments.state { "on" } else { "off" }]))?;
    }
    Ok(())
}

/// The value that the next boot would give, if that can be told.
fn stored(store: &Store, name: &str) -> Result<Option<bool>> {
    if let Some(value) = Lines::new(&store.local("booleans.local")?).variable(name) {
        return Ok(Some(value == "1"));
    }
    // It is then the policy's default, which only this slow program tells: `name (now, at boot) description`.
    let Ok(listing) = Command::observing("semanage").untranslated().arguments(["boolean", "--list"]).output() else {
        return Ok(None);
    };
    let listing = listing.stdout_text();
    let line = listing.lines().find(|line| line.split([' ', '(']).next() == Some(name));
    Ok(line.and_then(|line| line.split([',', ')']).nth(1)).map(|value| value.trim() == "on"))
}
