//! What identifies a machine. Equal settings share one login and one agent.

use std::path::PathBuf;
use std::time::Duration;

pub use playbox_agent::protocol::{Become, BecomeMethod, Secret, Shell};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Settings {
    pub connection: Connection,
    /// Ansible's `become`, which is a reserved word in Rust.
    pub escalation: Option<Become>,
    pub shell: Shell,
}

impl Settings {
    /// The controller itself, with relative paths starting at `directory`.
    pub fn local(directory: impl Into<PathBuf>) -> Self {
        Self {
            connection: Connection::Local { directory: directory.into() },
            escalation: None,
            shell: Shell::default(),
        }
    }

    pub fn ssh(ssh: Ssh) -> Self {
        Self { connection: Connection::Ssh(Box::new(ssh)), escalation: None, shell: Shell::default() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Connection {
    Local { directory: PathBuf },
    Ssh(Box<Ssh>),
    Container(Box<Container>),
}

impl Connection {
    /// Whether Ansible's tasks would share one login, which its own `ssh_args` ask for and others may not.
    pub(crate) fn is_shared(&self) -> bool {
        let persists = |words: &&String| words.to_lowercase().contains("controlpersist");
        matches!(self, Self::Ssh(ssh) if ssh.args.is_empty() || [&ssh.args, &ssh.common_args, &ssh.extra_args].iter().any(persists))
    }

    /// Whom it logs in as, where the settings say.
    pub fn user(&self) -> Option<&String> {
        match self {
            Self::Local { .. } => None,
            Self::Ssh(ssh) => ssh.user.as_ref(),
            Self::Container(container) => container.user.as_ref(),
        }
    }
}

/// A running container, entered by its engine's `exec`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Container {
    pub engine: ContainerEngine,
    pub executable: String,
    /// The container, or for kubectl, the pod.
    pub name: String,
    pub user: Option<String>,
    /// Shell words that go before `exec`.
    pub extra_args: String,
    /// More options of `exec`, each a single word.
    pub options: Vec<String>,
    /// Variables for the engine's program, on the controller.
    pub local_environment: Vec<(String, String)>,
    /// As for ssh.
    pub timeout: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ContainerEngine {
    Docker,
    Podman,
    Kubectl,
}

impl ContainerEngine {
    pub fn name(self) -> &'static str {
        match self {
            Self::Docker => "docker",
            Self::Podman => "podman",
            Self::Kubectl => "kubectl",
        }
    }
}

/// A login by the system's OpenSSH client. What is `None` is left to `~/.ssh/config`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Ssh {
    pub host: String,
    pub port: Option<u16>,
    pub user: Option<String>,
    pub private_key_file: Option<String>,
    pub password: Option<Secret>,
    /// Part of the question that the password answers, if that is not the usual one.
    pub password_prompt: Option<String>,
    /// `ssh_args`, `ssh_common_args` and `ssh_extra_args`, each as shell words. All are empty by default.
    pub args: String,
    pub common_args: String,
    pub extra_args: String,
    pub executable: String,
    pub host_key_checking: bool,
    /// The longest wait to connect. A connection that is silent for four times as long is lost.
    pub timeout: Duration,
    /// How many more times to try a login that could not connect.
    pub retries: u32,
}

impl Ssh {
    /// Ansible's defaults.
    pub fn new(host: impl Into<String>) -> Self {
        Self {
            host: host.into(),
            port: None,
            user: None,
            private_key_file: None,
            password: None,
            password_prompt: None,
            args: String::new(),
            common_args: String::new(),
            extra_args: String::new(),
            executable: "ssh".into(),
            host_key_checking: true,
            timeout: Duration::from_secs(10),
            retries: 0,
        }
    }
}
