//! What sandboxed Python is granted: by its task, by playbox, by the lock, by `--learn` and by a question.

mod asking;
mod hostile;
mod learning;
mod named;

use playbox_tests::{Project, Run};

use crate::python::ANSIBLE;

pub fn project() -> Project {
    Project::new().env("PATH", &format!("/usr/bin:/bin:{}", *ANSIBLE))
}

/// A module that takes any arguments as `p`, runs `body`, and returns `seen`.
pub fn module(body: &str) -> String {
    format!(
        "import json, os, socket, subprocess, tempfile\n\
         from ansible.module_utils.basic import AnsibleModule, _load_params\n\
         given = [name for name in _load_params() if not name.startswith('_')]\n\
         module = AnsibleModule({{name: {{'type': 'raw', 'no_log': False}} for name in given}}, supports_check_mode=True)\n\
         p, seen = module.params, None\n\
         {body}\n\
         module.exit_json(seen=seen)\n"
    )
}

/// One play on the implicit localhost, each of whose tasks may fail.
fn play(tasks: &[impl AsRef<str>]) -> String {
    let tasks: String = tasks.iter().map(|task| format!("  - {}\n", task.as_ref())).collect();
    format!("- hosts: localhost\n  gather_facts: false\n  ignore_errors: true\n  tasks:\n{tasks}")
}

/// `@root` in a task stands for the project's folder.
fn run(project: &Project, flags: &str, tasks: &[impl AsRef<str>]) -> Run {
    project.write("site.yml", rooted(project, &play(tasks)));
    project.playbox(&format!("run site.yml -v {flags}"))
}

fn rooted(project: &Project, text: &str) -> String {
    text.replace("@root", &project.root().display().to_string())
}

fn write_module(project: &Project, name: &str, body: &str) {
    project.write(&format!("library/{name}.py"), rooted(project, &module(body)));
}

/// The lock's entries for Python, without their digests.
fn grants(project: &Project) -> String {
    let lock = project.read("playbox.lock");
    assert!(lock.contains("\nformat: 1\n") && lock.contains("  digest: sha256:"), "{lock}");
    let lines = lock.lines().skip_while(|line| *line != "grants:").skip(1).filter(|line| !line.contains("digest:"));
    let words: Vec<_> = lines.flat_map(str::split_whitespace).collect();
    words.join(" ").replace(project.root().to_str().unwrap(), "@root")
}
