//! Real services from `lab/`: a Kubernetes API server, moto with Terraform and the AWS CLI, and ARA.

use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::{Project, Run};

/// A service that is stopped on drop.
pub struct Service {
    script: PathBuf,
    scratch: TempDir,
    /// What a client of the service needs in its environment.
    variables: Vec<(String, String)>,
}

impl Service {
    /// An empty cluster with no kubelet and no controllers, so tests set each status themselves.
    pub fn kubernetes() -> Self {
        Self::start("kube", &[], r#"export KUBECONFIG=$1/kubeconfig PATH=$1/bin:$PATH"#)
    }

    /// The same with the node `lab`, whose pods have logs and can run commands.
    pub fn kubernetes_with_node() -> Self {
        let cluster = Self::kubernetes();
        Run::of(&mut cluster.script("node")).succeeds();
        cluster
    }

    /// AWS, with signatures checked. A new instance is pending, and then initializing, for `polls` polls each.
    pub fn aws(polls: u32) -> Self {
        let polls = polls.to_string();
        Self::start("aws", &[("LAB_AWS_PENDING", &polls), ("LAB_AWS_INITIALIZING", &polls)], r#"source "$1/env""#)
    }

    /// AWS over TLS, with signatures checked. `AWS_CA_BUNDLE` names its certificate.
    pub fn aws_over_tls() -> Self {
        Self::start("aws", &[("LAB_AWS_TLS", "1")], r#"source "$1/env""#)
    }

    /// An ARA server and a mail server.
    pub fn recorders() -> Self {
        Self::start("runner", &[], r#"source "$1/env""#)
    }

    fn start(name: &str, settings: &[(&str, &str)], exports: &str) -> Self {
        let script = crate::repository().join("tests/lab").join(name);
        let mut service =
            Self { script, scratch: tempfile::tempdir().expect("a scratch folder"), variables: Vec::new() };
        // Not through `Run`, whose time limit is too short for the first start, which installs the service.
        let started = service.script("up").envs(settings.iter().copied()).output().expect("the script starts");
        assert!(started.status.success(), "lab/{name} did not start\n{}", String::from_utf8_lossy(&started.stderr));
        let mut shell = Command::new("bash");
        shell.env_clear().envs(std::env::var("PATH").map(|path| ("PATH", path)));
        let listed =
            Run::of(shell.args(["-c", &format!("{exports}; env"), "bash"]).arg(service.path(""))).succeeds().stdout;
        let variables = listed.lines().filter_map(|line| line.split_once('=')).filter(|(name, _)| *name != "PWD");
        service.variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        service
    }

    fn script(&self, action: &str) -> Command {
        let mut command = Command::new(&self.script);
        command.arg(action).arg(self.scratch.path());
        command
    }

    /// One of the service's own files.
    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn variable(&self, name: &str) -> &str {
        &self.variables.iter().find(|(known, _)| known == name).expect("the service sets the variable").1
    }

    /// A project whose runs are aimed at the service.
    pub fn project(&self) -> Project {
        self.variables.iter().fold(Project::new(), |project, (name, value)| project.env(name, value))
    }

    /// Runs a shell command that is aimed at the service, and returns what it printed.
    #[track_caller]
    pub fn shell(&self, command: &str) -> String {
        let mut shell = Command::new("sh");
        // Some of the CLI's services, such as `rds`, pass over the variable and would call AWS itself.
        let script = format!("aws() {{ command aws --endpoint-url \"$AWS_ENDPOINT_URL\" \"$@\"; }}\n{command}");
        shell.args(["-ec", &script]).envs(self.variables.iter().cloned()).env("HOME", self.path(""));
        Run::of(&mut shell).succeeds().stdout.trim().to_owned()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        // A panic here would hide the failure that is already unwinding.
        let _ = self.script("down").output();
    }
}

impl Project {
    /// Adds the content of a folder of `examples/`, without what running it there has left.
    pub fn example(self, name: &str) -> Self {
        self.add_example(name);
        self
    }

    pub fn add_example(&self, name: &str) {
        let mut copy = Command::new("bash");
        let script = r#"git ls-files -z --cached --others --exclude-standard | xargs -0 cp -P --parents -t "$0""#;
        copy.args(["-o", "pipefail", "-c", script]).arg(self.root());
        Run::of(copy.current_dir(crate::repository().join("examples").join(name))).succeeds();
    }
}
