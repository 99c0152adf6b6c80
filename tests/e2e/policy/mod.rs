//! Untrusted playbooks on a shared runner. Each route to a canary is shown to work without a policy, and not with one.

mod audit;
mod jobs;
mod python;
mod routes;
mod secrets;
mod ssh;

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use playbox_tests::{Project, Run};

const NOBODY: u32 = 65534;

/// An unprivileged operator's machine. Beside the project are their `home`, their `private` files and `policy.yml`.
struct Runner {
    project: Project,
    variables: Vec<(&'static str, String)>,
}

fn example(name: &str) -> String {
    fs::read_to_string(playbox_tests::repository().join("examples/shared-runner").join(name)).unwrap()
}

impl Runner {
    /// With the example policy, and `more` added to it.
    fn new(more: &str) -> Self {
        let project = Project::new().file("../policy.yml", example("policy.yml") + more).file("../private/.keep", "");
        Self { project, variables: Vec::new() }
    }

    fn beside(&self, name: &str) -> PathBuf {
        self.project.root().with_file_name(name)
    }

    /// The absolute path of a private file.
    fn private(&self, name: &str) -> String {
        self.beside("private").join(name).display().to_string()
    }

    /// `@private` in the content stands for that folder.
    fn write(&self, name: &str, content: &str) {
        self.project.write(name, content.replace("@private", self.beside("private").to_str().unwrap()));
    }

    fn script(&self, name: &str, content: &str) {
        self.write("../draft", &format!("#!/bin/sh\n{content}\n"));
        // Written by another process, since a file that one of our threads has open cannot be executed.
        Run::of(Command::new("install").arg(self.beside("draft")).arg(self.project.path(name))).succeeds();
    }

    /// Writes `site.yml`: one local play of tasks, each of which may fail.
    fn tasks(&self, tasks: &[&str]) {
        let tasks: String = tasks.iter().map(|task| format!("    - {task}\n")).collect();
        self.write(
            "site.yml",
            &format!("- hosts: localhost\n  gather_facts: false\n  ignore_errors: true\n  tasks:\n{tasks}"),
        );
    }

    /// A program of the operator's, with nothing of the developer's environment.
    fn program(&self, program: &str) -> Command {
        let mut command = Command::new("env");
        command.args(["--default-signal", program]);
        let own = rustix::process::geteuid().as_raw();
        let user = if own == 0 { NOBODY } else { own };
        if own == 0 {
            let owner = format!("{NOBODY}:{NOBODY}");
            Run::of(Command::new("chown").args(["-hR", &owner]).arg(self.project.root().parent().unwrap())).succeeds();
            command.uid(NOBODY).gid(NOBODY);
        }
        command
            .current_dir(self.project.root())
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .env("HOME", self.beside("home"));
        // Shared among the tests, so that each module is compiled once.
        command.env("XDG_CACHE_HOME", std::env::temp_dir().join(format!("playbox-tests-cache-{user}")));
        command.env("AWS_EC2_METADATA_DISABLED", "true").envs(self.variables.iter().cloned());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn command(&self, arguments: &str) -> Command {
        // The checkout may be in a folder that the operator cannot enter.
        let mut command = self.program("/proc/self/fd/0");
        command.stdin(File::open(playbox_tests::playbox()).unwrap()).args(shlex::split(arguments).unwrap());
        command
    }

    fn freely(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    fn confined(&self, arguments: &str) -> Run {
        self.freely(&format!("{arguments} --policy ../policy.yml"))
    }

    /// The private files that begin with `mark-`, which are then removed.
    fn take_marks(&self) -> Vec<String> {
        let names = fs::read_dir(self.beside("private"))
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut marks: Vec<_> = names.filter_map(|name| Some(name.strip_prefix("mark-")?.to_owned())).collect();
        for mark in &marks {
            Run::of(Command::new("rm").arg("-r").arg(self.private(&format!("mark-{mark}")))).succeeds();
        }
        marks.sort();
        marks
    }
}
