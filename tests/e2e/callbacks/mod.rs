//! What other tools hear of a run: ansible-runner's events, and callbacks, both built in and in Python.

mod built_in;
mod python;
mod runner;

use std::process::Command;
use std::sync::LazyLock;

use playbox_tests::{Project, Run, repository};
use serde_json::Value;

use crate::python::ANSIBLE;

/// The folder of ansible-runner and ARA.
static TOOLS: LazyLock<String> =
    LazyLock::new(|| Run::of(&mut Command::new(repository().join("tests/lab/runner"))).succeeds().stdout.trim().into());

/// Adds the files of `tests/callbacks`.
fn with_playbook(project: Project) -> Project {
    Run::of(Command::new("cp").arg("-R").arg(repository().join("tests/callbacks/.")).arg(project.root())).succeeds();
    project
}

/// Runs that playbook with Ansible, and then with playbox. Gives what `read` makes of each.
fn with_both<T>(project: &Project, settings: &[(&str, &str)], read: impl Fn(Run) -> T) -> (T, T) {
    let run = |mut command: Command| read(Run::of(command.envs(settings.iter().copied())).exits(2));
    let arguments = ["-i", "hosts", "-f1", "site.yml"];
    let ansible = run(project.program(format!("{}/ansible-playbook", *ANSIBLE), arguments));
    (ansible, run(project.command(["run"].iter().chain(&arguments))))
}

/// With a mark in place of the values of these keys, at any depth.
fn without(value: &Value, keys: &[&str]) -> Value {
    let entry = |(key, value): (&String, &Value)| {
        (key.clone(), if keys.contains(&key.as_str()) { "varies".into() } else { without(value, keys) })
    };
    match value {
        Value::Object(fields) => fields.iter().map(entry).collect(),
        Value::Array(items) => items.iter().map(|item| without(item, keys)).collect(),
        other => other.clone(),
    }
}
