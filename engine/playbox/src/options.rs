//! What to open and how to run it, beyond what `ansible.cfg` can say.

use playbox_project::inventory::Slice;
use playbox_sandbox::Limits;
use playbox_transport::Prefetching;

/// Each field is the flag of that name. The rest of the flags are in [`crate::Setup::settings`].
#[derive(Clone, Default)]
pub struct Options {
    /// Files, or playbooks in collections by their names.
    pub playbooks: Vec<String>,
    /// Without any, the settings name the sources.
    pub inventory: Vec<String>,
    pub limit: Option<String>,
    pub slice: Option<Slice>,
    /// Each is `key=value` pairs, YAML or JSON, or `@FILE`.
    pub extra_vars: Vec<String>,
    pub vault: VaultOptions,
    /// The settings and plugins to go on without, though playbox does not support them.
    pub waive: Vec<String>,
    pub allow_python: bool,
    pub learn: bool,
    pub flush_cache: bool,
    pub check: bool,
    pub start_at_task: Option<String>,
    pub step: bool,
    pub stream: bool,
    pub limits: Limits,
    pub prefetch: Prefetching,
    /// Nothing will be run, so no password for logging in is asked for.
    pub only_looks: bool,
    /// Whether `stdout_callback` may name a plugin that prints the run. This has no flag.
    pub heeds_stdout_callback: bool,
}

/// Where vault passwords come from, beside the settings.
#[derive(Clone, Default)]
pub struct VaultOptions {
    /// Each is `[ID@]SOURCE`, where the source is a file, a script or `prompt`.
    pub ids: Vec<String>,
    pub password_files: Vec<String>,
    pub asks: bool,
}
