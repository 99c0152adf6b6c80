//! The modules that run programs and manage a system, on real hosts.

mod accounts;
mod alpine;
mod apt;
mod blanks;
mod connection;
mod cron;
mod debian;
mod editors;
mod expect;
mod facts;
mod files;
mod git;
mod mount_facts;
mod pip;
mod red_hat;
mod services;
mod subversion;
mod waiting;
mod web;

use playbox_tests::{Fleet, Project, Run};
use serde_json::json;

/// A play that is built step by step, and run on a host of its own. A task is one line of YAML,
/// without its braces, and its result is `last` until the next.
struct Scenario {
    fleet: Fleet,
    project: Project,
    tasks: String,
}

impl Scenario {
    fn new() -> Self {
        Self::on(Fleet::up(1))
    }

    fn on(fleet: Fleet) -> Self {
        let project = Project::new().file("hosts", fleet.inventory());
        Self { fleet, project, tasks: String::new() }
    }

    fn push(&mut self, task: &str) -> &mut Self {
        self.tasks += &format!("    - {{{task}}}\n");
        self
    }

    /// Runs shell text on the host, which must succeed.
    fn shell(&mut self, text: &str) -> &mut Self {
        self.push(&format!("shell: {{cmd: !unsafe {}}}", json!(format!("set -ex\n{text}"))))
    }

    fn holds(&mut self, condition: &str) -> &mut Self {
        self.push(&format!("assert: {{that: {}, fail_msg: '{{{{ last }}}}', quiet: true}}", json!(condition)))
    }

    fn task(&mut self, task: &str) -> &mut Self {
        self.push(&format!("name: !unsafe {}, {task}, register: last", json!(task)))
    }

    fn changes(&mut self, task: &str) -> &mut Self {
        self.task(task).holds("last is changed")
    }

    fn changes_nothing(&mut self, task: &str) -> &mut Self {
        self.task(task).holds("last is not changed")
    }

    /// Check, apply, and apply again. If the check changed anything, the first apply would not.
    fn converges(&mut self, task: &str) -> &mut Self {
        self.changes(&format!("{task}, check_mode: true")).changes(task).changes_nothing(task)
    }

    fn fails(&mut self, task: &str, message: &str) -> &mut Self {
        self.task(&format!("{task}, ignore_errors: true"))
            .holds(&format!("last is failed and {} in last.msg", json!(message)))
    }

    #[track_caller]
    fn run(&self) -> Run {
        self.project.write("site.yml", format!("- hosts: node1\n  gather_facts: false\n  tasks:\n{}", self.tasks));
        self.project.playbox("run -i hosts site.yml").succeeds()
    }
}
