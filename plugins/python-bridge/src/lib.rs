//! Runs a module that was written for Ansible, and gives what it printed.

mod script;
mod warm;

use playbox_sdk::bindings::playbox::module::process::find;
use playbox_sdk::process::Command;
use playbox_sdk::sources::Source;
use playbox_sdk::types::Effect;
use playbox_sdk::{Result, Task, fail};

use arguments::{PythonBridge, PythonBridgeStyle};

playbox_sdk::modules! { python_bridge => bridge }

/// What a module printed, and how it ended.
struct Ended {
    status: i32,
    stdout: String,
    stderr: String,
}

fn bridge(task: &mut Task, mut module: PythonBridge) -> Result {
    if !module.candidates.is_empty() {
        let Some(found) = find(&module.candidates).into_iter().flatten().next() else {
            fail!("the host has no Python (tried {}): set `ansible_python_interpreter`", module.candidates.join(", "))
        };
        task.set("interpreter", found.as_str());
        module.interpreter.insert(0, found);
    }
    // In check mode the module is told so, and is trusted to change nothing.
    let effect = task.effect();
    let ended = match module.style {
        PythonBridgeStyle::Python => warm::run(&module, effect)?,
        _ => script::run(&module, effect)?,
    };
    task.set("status", ended.status);
    task.set("stdout", ended.stdout);
    task.set("stderr", ended.stderr);
    Ok(())
}

fn code() -> Result<Vec<u8>> {
    Source::of("code").file("").read()
}

fn command(arguments: Vec<String>, effect: Effect) -> Command {
    Command { arguments, effect, ..Command::observing("") }
}
