//! Flags that several subcommands share, and how they override the settings.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use clap::{ArgAction, Args};
use playbox::config::Settings;
use playbox::{Limits, Options, VaultOptions};

/// What to load: the inventory and the variables.
#[derive(Args)]
pub struct ProjectFlags {
    /// A file, a folder, a script, or hosts separated by commas (repeatable)
    #[arg(short, long, alias = "inventory-file", value_name = "SOURCE")]
    pub inventory: Vec<String>,
    /// Keep only the hosts that match this pattern, or that @FILE lists
    #[arg(short, long, value_name = "PATTERN")]
    pub limit: Option<String>,
    /// Variables that beat all others: key=value pairs, YAML or JSON, or @FILE (repeatable)
    #[arg(short, long, value_name = "VARS")]
    pub extra_vars: Vec<String>,
    /// Forget the hosts' cached facts
    #[arg(long)]
    pub flush_cache: bool,
    /// Go on without a setting or plugin that playbox doesn't support (repeatable)
    #[arg(long, env = "PLAYBOX_WAIVE", value_name = "NAME", value_delimiter = ',')]
    pub waive: Vec<String>,
    /// Run modules and plugins that were written for Ansible, outside the sandbox
    #[arg(long)]
    pub allow_python: bool,
    /// Allow what sandboxed Python asks for, and record the narrowest grants for it in playbox.lock
    #[arg(long)]
    pub learn: bool,
    /// Show more; repeat for more still
    #[arg(short, long, action = ArgAction::Count)]
    pub verbose: u8,
    #[command(flatten)]
    pub vault: VaultFlags,
}

impl ProjectFlags {
    pub fn apply(&self, settings: &mut Settings) {
        settings.verbosity = settings.verbosity.saturating_add(self.verbose);
    }

    pub fn options(&self) -> Options {
        Options {
            inventory: self.inventory.clone(),
            limit: self.limit.clone(),
            extra_vars: self.extra_vars.clone(),
            flush_cache: self.flush_cache,
            waive: self.waive.clone(),
            allow_python: self.allow_python,
            learn: self.learn,
            vault: self.vault.options(),
            ..Options::default()
        }
    }
}

#[derive(Args)]
pub struct VaultFlags {
    /// A vault password as [ID@]SOURCE, where the source is a file, a script or `prompt` (repeatable)
    #[arg(long, value_name = "ID@SOURCE", help_heading = "Vault")]
    pub vault_id: Vec<String>,
    /// A file or a script that gives a vault password (repeatable)
    #[arg(long, alias = "vault-pass-file", value_name = "FILE", help_heading = "Vault")]
    pub vault_password_file: Vec<String>,
    /// Ask for a vault password
    #[arg(short = 'J', long, alias = "ask-vault-pass", conflicts_with = "vault_password_file", help_heading = "Vault")]
    pub ask_vault_password: bool,
}

impl VaultFlags {
    pub fn options(&self) -> VaultOptions {
        let (ids, password_files) = (self.vault_id.clone(), self.vault_password_file.clone());
        VaultOptions { ids, password_files, asks: self.ask_vault_password }
    }
}

/// How to run tasks.
#[derive(Args)]
pub struct ExecutionFlags {
    /// Change nothing, and report what would change
    #[arg(short = 'C', long)]
    pub check: bool,
    /// For which hosts to fetch later tasks' reads ahead: `auto` (those that are slow to answer), `always` or `never`
    #[arg(long, env = "PLAYBOX_PREFETCH", value_name = "WHEN", default_value = "auto")]
    pub prefetch: playbox::Prefetching,
    /// Show how files change
    #[arg(short = 'D', long)]
    diff: bool,
    /// How many hosts work at once [default: 64]
    #[arg(short, long, value_name = "COUNT")]
    forks: Option<NonZeroUsize>,
    /// Folders to look for modules in first, separated by colons (repeatable)
    #[arg(short = 'M', long, value_name = "FOLDERS", value_delimiter = ':')]
    module_path: Vec<PathBuf>,
    /// The most memory that a module may use in one task [default: 1024]
    #[arg(long, env = "PLAYBOX_WASM_MEMORY", value_name = "MIB")]
    wasm_memory: Option<NonZeroUsize>,
    /// The longest that a module may compute in one task, not counting waits [default: 60]
    #[arg(long, env = "PLAYBOX_WASM_CPU", value_name = "SECONDS")]
    wasm_cpu: Option<NonZeroU64>,
    #[command(flatten)]
    connection: ConnectionFlags,
    #[command(flatten)]
    escalation: BecomeFlags,
    #[command(flatten)]
    pub output: crate::output::OutputFlags,
}

impl ExecutionFlags {
    pub fn options(&self, project: &ProjectFlags) -> Options {
        let (check, stream, prefetch) = (self.check, self.output.stream, self.prefetch);
        let heeds_stdout_callback = self.output.format != crate::output::Format::Json;
        Options { check, stream, prefetch, heeds_stdout_callback, limits: self.limits(), ..project.options() }
    }

    fn limits(&self) -> Limits {
        let default = Limits::default();
        Limits {
            memory: self.wasm_memory.map_or(default.memory, |mebibytes| mebibytes.get().saturating_mul(1 << 20)),
            cpu: self.wasm_cpu.map_or(default.cpu, |seconds| std::time::Duration::from_secs(seconds.get())),
        }
    }

    pub fn apply(&self, settings: &mut Settings) {
        settings.diff |= self.diff;
        settings.forks = self.forks.map(NonZeroUsize::get).or(settings.forks);
        settings.library.splice(..0, self.module_path.iter().cloned());
        self.connection.apply(settings);
        self.escalation.apply(settings);
        self.output.apply(settings);
    }
}

#[derive(Args)]
#[command(next_help_heading = "Connecting")]
struct ConnectionFlags {
    /// Log in as this user
    #[arg(short, long)]
    user: Option<String>,
    /// How to reach hosts [default: ssh]
    #[arg(short, long)]
    connection: Option<String>,
    /// Log in with this key
    #[arg(long, alias = "key-file", value_name = "FILE")]
    private_key: Option<PathBuf>,
    /// Ask for the login password
    #[arg(short = 'k', long)]
    ask_pass: bool,
    /// Read the login password from a file or a script, or with `-`, from standard input
    #[arg(long, alias = "conn-pass-file", value_name = "FILE", conflicts_with = "ask_pass")]
    connection_password_file: Option<PathBuf>,
    /// How long to wait for a login [default: 10]
    #[arg(short = 'T', long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// More arguments for ssh
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    ssh_common_args: Option<String>,
    /// More arguments for ssh, after the common ones
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    ssh_extra_args: Option<String>,
    /// Has no effect, since files travel over the login itself
    #[arg(long, alias = "sftp-extra-args", value_name = "ARGS", allow_hyphen_values = true)]
    scp_extra_args: Option<String>,
}

impl ConnectionFlags {
    fn apply(&self, settings: &mut Settings) {
        replace(&mut settings.remote_user, &self.user);
        replace(&mut settings.connection, &self.connection);
        replace(&mut settings.private_key_file, &self.private_key);
        replace(&mut settings.connection_password_file, &self.connection_password_file);
        replace(&mut settings.timeout, &self.timeout);
        replace(&mut settings.ssh_common_args, &self.ssh_common_args);
        replace(&mut settings.ssh_extra_args, &self.ssh_extra_args);
        settings.ask_pass = self.ask_pass || settings.ask_pass && self.connection_password_file.is_none();
    }
}

#[derive(Args)]
#[command(next_help_heading = "Becoming another user")]
struct BecomeFlags {
    /// Run tasks as another user
    #[arg(short = 'b', long = "become")]
    becomes: bool,
    /// Whom to become [default: root]
    #[arg(long, value_name = "USER")]
    become_user: Option<String>,
    /// sudo, su or doas [default: sudo]
    #[arg(long, value_name = "METHOD")]
    become_method: Option<String>,
    /// Ask for the password that it takes
    #[arg(short = 'K', long)]
    ask_become_pass: bool,
    /// Read that password from a file or a script, or with `-`, from standard input
    #[arg(long, alias = "become-pass-file", value_name = "FILE", conflicts_with = "ask_become_pass")]
    become_password_file: Option<PathBuf>,
}

impl BecomeFlags {
    fn apply(&self, settings: &mut Settings) {
        settings.r#become |= self.becomes;
        replace(&mut settings.become_user, &self.become_user);
        replace(&mut settings.become_method, &self.become_method);
        replace(&mut settings.become_password_file, &self.become_password_file);
        settings.become_ask_pass =
            self.ask_become_pass || settings.become_ask_pass && self.become_password_file.is_none();
    }
}

/// Overrides a setting if its flag was given.
pub fn replace<Flag: Clone + Into<Setting>, Setting>(setting: &mut Setting, flag: &Option<Flag>) {
    if let Some(value) = flag {
        *setting = value.clone().into();
    }
}
