//! `package`: hands the task to the module for the machine's package manager.

use playbox_sdk::{Result, Task, Value, fail, managers};

playbox_sdk::modules! { package => package }

fn package(task: &mut Task, arguments: arguments::Package) -> Result {
    let module = match arguments.r#use.as_str() {
        "auto" => managers::detect(managers::package_manager),
        named => named.rsplit('.').next().unwrap_or(named),
    };
    match module {
        "apt" | "dnf" | "dnf5" | "yum" | "apk" | "zypper" | "pacman" => {}
        "unknown" => fail!(parameter: "use", "Could not detect a package manager. Name one with `use`."),
        other => {
            fail!(parameter: "use", "Could not find a matching action for the package manager `{other}` in playbox")
        }
    }
    let mut passed = arguments.others;
    for (name, value) in [("name", arguments.name), ("state", arguments.state.map(Value::from))] {
        passed.extend(value.map(|value| (name.to_owned(), value)));
    }
    task.forward(module, passed)
}
