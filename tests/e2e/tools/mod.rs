//! Molecule and ansible-lint on playbox's links, and the commands that they and their users call.

mod config;
mod doc;
mod galaxy;
mod lint;
mod molecule;
mod pull;

use std::os::unix::fs::symlink;
use std::process::Command;
use std::sync::LazyLock;

use playbox_tests::{Project, Run, playbox, repository};

const COMMANDS: [&str; 8] = ["", "-config", "-doc", "-galaxy", "-inventory", "-playbook", "-pull", "-vault"];

/// The folder of `molecule` and `ansible-lint`, which has none of Ansible's commands.
static TOOLS: LazyLock<String> = LazyLock::new(|| {
    Run::of(Command::new(repository().join("tests/lab/peers")).arg("tools")).succeeds().stdout.trim().to_owned()
});

/// A project whose Galaxy server is a closed port, with playbox's links in a folder beside it.
fn project() -> Project {
    let project = Project::new().env("ANSIBLE_GALAXY_SERVER", "http://127.0.0.1:9");
    let links = project.root().with_file_name("links");
    std::fs::create_dir(&links).unwrap();
    COMMANDS.iter().for_each(|name| symlink(playbox(), links.join(format!("ansible{name}"))).unwrap());
    project
}

fn run_with(project: &Project, folders: &[&str], line: &str) -> Run {
    let words = shlex::split(line).unwrap();
    Run::of(project.program(&words[0], &words[1..]).env("PATH", [folders, &["/usr/bin:/bin"]].concat().join(":")))
}

fn links(project: &Project) -> String {
    project.root().with_file_name("links").display().to_string()
}

/// Runs a command with only playbox's links on the PATH.
fn linked(project: &Project, line: &str) -> Run {
    run_with(project, &[&links(project)], line)
}

/// The same with Molecule and ansible-lint.
fn with_tools(project: &Project, line: &str) -> Run {
    run_with(project, &[&links(project), &TOOLS], line)
}

/// Runs one of Ansible's own commands.
fn real(project: &Project, line: &str) -> Run {
    run_with(project, &[&crate::python::ANSIBLE], line)
}
