//! The settings that playbox honours: one row each, giving the field, its default, Ansible's name
//! for it, its keys in `ansible.cfg` and its environment variables. In a row, later keys win.

use std::path::PathBuf;

use playbox_value::{Map, Value};

use super::parse::{Origin, Setting, choices};
use super::table::Names;

choices! {
    /// When a play that doesn't say gathers facts.
    Gathering { Implicit = "implicit", Explicit = "explicit", Smart = "smart" }
    /// What happens when two layers of variables give a mapping the same name.
    HashBehaviour { Replace = "replace", Merge = "merge" }
    /// How to treat something that is suspect but can be worked with.
    Strictness { Warn = "warning" | "warn", Error = "error", Ignore = "ignore" }
    /// What to do about a group name that is not a valid variable name.
    GroupNames { Warn = "never", Keep = "ignore", ReplaceAndWarn = "always", Replace = "silently" }
    /// How ssh is given a password, which playbox has its own way to do.
    PasswordMechanism { Askpass = "ssh_askpass" | "sshpass", Disable = "disable" }
    /// How results are written out.
    ResultFormat { Json = "json", Yaml = "yaml" }
}

/// Ansible's own `remote_tmp`, which therefore says nothing of where the user wants temporary files.
pub const USUAL_REMOTE_TMP: &str = "~/.ansible/tmp";

const SKELETON_IGNORE: &str = "^.git$ ^.*/.git_keep$";

/// Inventory sources: paths, or lists of hosts. Unlike search paths, they are separated by commas.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct InventorySources(pub Vec<String>);

macro_rules! settings {
    ($($(#[$doc:meta])* $field:ident: $type:ty = $default:expr, $name:literal, $keys:literal, $variables:literal;)*) => {
        /// Everything that `ansible.cfg` and `ANSIBLE_*` can say, with the command line's flags laid over it.
        #[derive(Clone, Debug)]
        pub struct Settings {
            /// The `ansible.cfg` that was read.
            pub config_file: Option<PathBuf>,
            /// All that it says, by section and key, for the options of plugins.
            pub sections: Map,
            /// Whether ansible-runner has started the run, and so wants its events.
            pub is_under_runner: bool,
            $($(#[$doc])* pub $field: $type,)*
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { config_file: None, sections: Map::new(), is_under_runner: false, $($field: $default,)* }
            }
        }

        pub(super) const HONOURED: &[Names] = &[$(Names { name: $name, keys: $keys, variables: $variables },)*];

        impl Settings {
    pub fn python_folders(&self) -> playbox_python::Folders {
        playbox_python::Folders {
            library: self.library.clone(),
            module_utils: self.module_utils.clone(),
            action_plugins: self.action_plugins.clone(),
            callback_plugins: self.callback_plugins.clone(),
            filter_plugins: self.filter_plugins.clone(),
            test_plugins: self.test_plugins.clone(),
            lookup_plugins: self.lookup_plugins.clone(),
            inventory_plugins: self.inventory_plugin_path.clone(),
            vars_plugins: self.vars_plugins.clone(),
            collections: self.collections_path.clone(),
            wheels: Default::default(),
        }
    }


            pub(super) fn set(&mut self, name: &str, text: &str, origin: &Origin) -> Result<(), super::parse::Expected> {
                match name {
                    $($name => self.$field = Setting::parse(text, origin)?,)*
                    _ => {}
                }
                Ok(())
            }

            /// An honoured setting by Ansible's name for it, as the `config` lookup returns it.
            pub(super) fn honoured(&self, name: &str) -> Option<Value> {
                match name {
                    $($name => Some(self.$field.to_value()),)*
                    _ => None,
                }
            }
        }
    };
}

fn words(text: &str) -> Vec<String> {
    text.split(' ').map(String::from).collect()
}

settings! {
    // Where things are. The search paths' defaults depend on `home`, and are filled in on loading.
    home: PathBuf = "~/.ansible".into(), "ANSIBLE_HOME", "defaults.home", "ANSIBLE_HOME";
    roles_path: Vec<PathBuf> = Vec::new(), "DEFAULT_ROLES_PATH", "defaults.roles_path", "ANSIBLE_ROLES_PATH";
    collections_path: Vec<PathBuf> = Vec::new(), "COLLECTIONS_PATHS",
        "defaults.collections_paths defaults.collections_path", "ANSIBLE_COLLECTIONS_PATHS ANSIBLE_COLLECTIONS_PATH";
    /// Folders of modules, besides the `library` beside a playbook or in a role.
    library: Vec<PathBuf> = Vec::new(), "DEFAULT_MODULE_PATH", "defaults.library", "ANSIBLE_LIBRARY";
    /// Searched only to name the Python plugins that Ansible would have run.
    callback_plugins: Vec<PathBuf> = Vec::new(), "DEFAULT_CALLBACK_PLUGIN_PATH", "defaults.callback_plugins",
        "ANSIBLE_CALLBACK_PLUGINS";
    vars_plugins: Vec<PathBuf> = Vec::new(), "DEFAULT_VARS_PLUGIN_PATH", "defaults.vars_plugins",
        "ANSIBLE_VARS_PLUGINS";
    connection_plugins: Vec<PathBuf> = Vec::new(), "DEFAULT_CONNECTION_PLUGIN_PATH", "defaults.connection_plugins",
        "ANSIBLE_CONNECTION_PLUGINS";
    become_plugins: Vec<PathBuf> = Vec::new(), "BECOME_PLUGIN_PATH", "defaults.become_plugins",
        "ANSIBLE_BECOME_PLUGINS";
    strategy_plugins: Vec<PathBuf> = Vec::new(), "DEFAULT_STRATEGY_PLUGIN_PATH", "defaults.strategy_plugins",
        "ANSIBLE_STRATEGY_PLUGINS";
    /// For the Python bridge, as are the next nine. Action plugins are only ever refused.
    action_plugins: Vec<PathBuf> = Vec::new(), "DEFAULT_ACTION_PLUGIN_PATH", "defaults.action_plugins",
        "ANSIBLE_ACTION_PLUGINS";
    filter_plugins: Vec<PathBuf> = Vec::new(), "DEFAULT_FILTER_PLUGIN_PATH", "defaults.filter_plugins",
        "ANSIBLE_FILTER_PLUGINS";
    test_plugins: Vec<PathBuf> = Vec::new(), "DEFAULT_TEST_PLUGIN_PATH", "defaults.test_plugins",
        "ANSIBLE_TEST_PLUGINS";
    lookup_plugins: Vec<PathBuf> = Vec::new(), "DEFAULT_LOOKUP_PLUGIN_PATH", "defaults.lookup_plugins",
        "ANSIBLE_LOOKUP_PLUGINS";
    inventory_plugin_path: Vec<PathBuf> = Vec::new(), "DEFAULT_INVENTORY_PLUGIN_PATH", "defaults.inventory_plugins",
        "ANSIBLE_INVENTORY_PLUGINS";
    module_utils: Vec<PathBuf> = Vec::new(), "DEFAULT_MODULE_UTILS_PATH", "defaults.module_utils",
        "ANSIBLE_MODULE_UTILS";
    interpreter_python: String = "auto".into(), "INTERPRETER_PYTHON", "defaults.interpreter_python",
        "ANSIBLE_PYTHON_INTERPRETER";
    syslog_facility: String = "LOG_USER".into(), "DEFAULT_SYSLOG_FACILITY", "defaults.syslog_facility",
        "ANSIBLE_SYSLOG_FACILITY";
    no_target_syslog: bool = false, "DEFAULT_NO_TARGET_SYSLOG", "defaults.no_target_syslog", "ANSIBLE_NO_TARGET_SYSLOG";
    selinux_special_filesystems: Vec<String> = words("fuse nfs vboxsf ramfs 9p vfat"), "DEFAULT_SELINUX_SPECIAL_FS",
        "selinux.special_context_filesystems", "ANSIBLE_SELINUX_SPECIAL_FS";
    /// Stands in for the playbook's folder in commands that have no playbook.
    playbook_dir: Option<PathBuf> = None, "PLAYBOOK_DIR", "defaults.playbook_dir", "ANSIBLE_PLAYBOOK_DIR";

    // Running plays.
    /// `None` leaves the number of hosts that work at once to the runner.
    forks: Option<usize> = None, "DEFAULT_FORKS", "defaults.forks", "ANSIBLE_FORKS";
    strategy: String = "linear".into(), "DEFAULT_STRATEGY", "defaults.strategy", "ANSIBLE_STRATEGY";
    gathering: Gathering = Gathering::Implicit, "DEFAULT_GATHERING", "defaults.gathering", "ANSIBLE_GATHERING";
    any_errors_fatal: bool = false, "ANY_ERRORS_FATAL", "defaults.any_errors_fatal", "ANSIBLE_ANY_ERRORS_FATAL";
    enable_task_debugger: bool = false,
        "ENABLE_TASK_DEBUGGER", "defaults.enable_task_debugger", "ANSIBLE_ENABLE_TASK_DEBUGGER";
    task_debugger_ignore_errors: bool = true,
        "TASK_DEBUGGER_IGNORE_ERRORS", "defaults.task_debugger_ignore_errors", "ANSIBLE_TASK_DEBUGGER_IGNORE_ERRORS";
    force_handlers: bool = false, "DEFAULT_FORCE_HANDLERS", "defaults.force_handlers", "ANSIBLE_FORCE_HANDLERS";
    error_on_missing_handler: bool = true, "ERROR_ON_MISSING_HANDLER", "defaults.error_on_missing_handler",
        "ANSIBLE_ERROR_ON_MISSING_HANDLER";
    invalid_task_attribute_failed: bool = true, "INVALID_TASK_ATTRIBUTE_FAILED",
        "defaults.invalid_task_attribute_failed", "ANSIBLE_INVALID_TASK_ATTRIBUTE_FAILED";
    /// In seconds; zero is no limit.
    task_timeout: u64 = 0, "TASK_TIMEOUT", "defaults.task_timeout", "ANSIBLE_TASK_TIMEOUT";
    /// Seconds between looks at an `async` task that gives no `poll`.
    poll_interval: u64 = 15, "DEFAULT_POLL_INTERVAL", "defaults.poll_interval", "ANSIBLE_POLL_INTERVAL";
    /// Where a host keeps the files of `async` jobs, if not in `~/.ansible_async`.
    async_dir: Option<String> = None, "SH_ASYNC_DIR", "defaults.async_dir", "ANSIBLE_ASYNC_DIR";
    no_log: bool = false, "DEFAULT_NO_LOG", "defaults.no_log", "ANSIBLE_NO_LOG";
    tags: Vec<String> = Vec::new(), "TAGS_RUN", "tags.run", "ANSIBLE_RUN_TAGS";
    skip_tags: Vec<String> = Vec::new(), "TAGS_SKIP", "tags.skip", "ANSIBLE_SKIP_TAGS";
    diff: bool = false, "DIFF_ALWAYS", "diff.always", "ANSIBLE_DIFF_ALWAYS";
    verbosity: u8 = 0, "DEFAULT_VERBOSITY", "defaults.verbosity", "ANSIBLE_VERBOSITY";
    verbose_to_stderr: bool = false, "VERBOSE_TO_STDERR", "defaults.verbose_to_stderr", "ANSIBLE_VERBOSE_TO_STDERR";
    retry_files_enabled: bool = false, "RETRY_FILES_ENABLED", "defaults.retry_files_enabled",
        "ANSIBLE_RETRY_FILES_ENABLED";
    retry_files_save_path: Option<PathBuf> = None, "RETRY_FILES_SAVE_PATH", "defaults.retry_files_save_path",
        "ANSIBLE_RETRY_FILES_SAVE_PATH";
    /// The module of `playbox adhoc` without `-m`, and its arguments without `-a`.
    module_name: String = "command".into(), "DEFAULT_MODULE_NAME", "defaults.module_name", "";
    module_args: Option<String> = None, "DEFAULT_MODULE_ARGS", "defaults.module_args", "ANSIBLE_MODULE_ARGS";

    // Variables and templates.
    hash_behaviour: HashBehaviour = HashBehaviour::Replace, "DEFAULT_HASH_BEHAVIOUR", "defaults.hash_behaviour",
        "ANSIBLE_HASH_BEHAVIOUR";
    private_role_vars: bool = false, "DEFAULT_PRIVATE_ROLE_VARS", "defaults.private_role_vars",
        "ANSIBLE_PRIVATE_ROLE_VARS";
    inject_facts_as_vars: bool = true, "INJECT_FACTS_AS_VARS", "defaults.inject_facts_as_vars",
        "ANSIBLE_INJECT_FACT_VARS";
    allow_broken_conditionals: bool = false, "ALLOW_BROKEN_CONDITIONALS", "defaults.allow_broken_conditionals",
        "ANSIBLE_ALLOW_BROKEN_CONDITIONALS";
    ansible_managed: String = "Ansible managed".into(), "DEFAULT_MANAGED_STR", "defaults.ansible_managed", "";
    duplicate_dict_key: Strictness = Strictness::Warn, "DUPLICATE_YAML_DICT_KEY", "defaults.duplicate_dict_key",
        "ANSIBLE_DUPLICATE_YAML_DICT_KEY";
    yaml_extensions: Vec<String> = words(".yml .yaml .json"), "YAML_FILENAME_EXTENSIONS",
        "defaults.yaml_valid_extensions", "ANSIBLE_YAML_FILENAME_EXT";
    /// `memory` or `jsonfile`, without a collection's name.
    fact_caching: String = "memory".into(), "CACHE_PLUGIN", "defaults.fact_caching", "ANSIBLE_CACHE_PLUGIN";
    fact_caching_connection: Option<PathBuf> = None, "CACHE_PLUGIN_CONNECTION", "defaults.fact_caching_connection",
        "ANSIBLE_CACHE_PLUGIN_CONNECTION";
    fact_caching_prefix: String = String::new(), "CACHE_PLUGIN_PREFIX", "defaults.fact_caching_prefix",
        "ANSIBLE_CACHE_PLUGIN_PREFIX";
    /// In seconds; zero is for ever.
    fact_caching_timeout: u64 = 86400, "CACHE_PLUGIN_TIMEOUT", "defaults.fact_caching_timeout",
        "ANSIBLE_CACHE_PLUGIN_TIMEOUT";

    // Inventory.
    /// Empty unless the user named a source.
    inventory: InventorySources = InventorySources::default(), "DEFAULT_HOST_LIST", "defaults.inventory", "ANSIBLE_INVENTORY";
    inventory_plugins: Vec<String> = words("host_list script auto yaml ini toml"), "INVENTORY_ENABLED",
        "inventory.enable_plugins", "ANSIBLE_INVENTORY_ENABLED";
    inventory_ignore_extensions: Vec<String> = words(".pyc .pyo .swp .bak ~ .rpm .md .txt .rst .orig .cfg .retry"),
        "INVENTORY_IGNORE_EXTS", "defaults.inventory_ignore_extensions inventory.ignore_extensions",
        "ANSIBLE_INVENTORY_IGNORE";
    inventory_ignore_patterns: Vec<String> = Vec::new(), "INVENTORY_IGNORE_PATTERNS",
        "defaults.inventory_ignore_patterns inventory.ignore_patterns", "ANSIBLE_INVENTORY_IGNORE_REGEX";
    inventory_unparsed_is_failed: bool = false, "INVENTORY_UNPARSED_IS_FAILED", "inventory.unparsed_is_failed",
        "ANSIBLE_INVENTORY_UNPARSED_FAILED";
    /// Unlike in Ansible, a faulty source is an error unless this is given as false.
    inventory_any_unparsed_is_failed: Option<bool> = None, "INVENTORY_ANY_UNPARSED_IS_FAILED",
        "inventory.any_unparsed_is_failed", "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED";
    inventory_unparsed_warning: bool = true, "INVENTORY_UNPARSED_WARNING", "inventory.inventory_unparsed_warning",
        "ANSIBLE_INVENTORY_UNPARSED_WARNING";
    inventory_export: bool = false, "INVENTORY_EXPORT", "inventory.export", "ANSIBLE_INVENTORY_EXPORT";
    inventory_use_extra_vars: bool = false, "INVENTORY_USE_EXTRA_VARS", "inventory_plugins.use_extra_vars",
        "ANSIBLE_INVENTORY_USE_EXTRA_VARS";
    inventory_script_stderr: bool = true, "INVENTORY_SCRIPT_STDERR", "inventory_plugin_script.always_show_stderr",
        "ANSIBLE_INVENTORY_PLUGIN_SCRIPT_STDERR";
    host_pattern_mismatch: Strictness = Strictness::Warn, "HOST_PATTERN_MISMATCH", "inventory.host_pattern_mismatch",
        "ANSIBLE_HOST_PATTERN_MISMATCH";
    group_names: GroupNames = GroupNames::Warn, "TRANSFORM_INVALID_GROUP_CHARS", "defaults.force_valid_group_names",
        "ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS";
    localhost_warning: bool = true, "LOCALHOST_WARNING", "defaults.localhost_warning", "ANSIBLE_LOCALHOST_WARNING";
    vars_plugins_enabled: Vec<String> = words("host_group_vars"), "VARIABLE_PLUGINS_ENABLED",
        "defaults.vars_plugins_enabled", "ANSIBLE_VARS_ENABLED";
    /// The order of the layers of group variables, weakest first.
    precedence: Vec<String> = words(
        "all_inventory groups_inventory all_plugins_inventory all_plugins_play groups_plugins_inventory \
         groups_plugins_play",
    ), "VARIABLE_PRECEDENCE", "defaults.precedence", "ANSIBLE_PRECEDENCE";

    // Connections. Keywords and variables override all of these.
    connection: String = "ssh".into(), "DEFAULT_TRANSPORT", "defaults.transport", "ANSIBLE_TRANSPORT";
    remote_user: Option<String> = None, "DEFAULT_REMOTE_USER", "defaults.remote_user", "ANSIBLE_REMOTE_USER";
    remote_port: Option<u16> = None, "DEFAULT_REMOTE_PORT", "defaults.remote_port", "ANSIBLE_REMOTE_PORT";
    private_key_file: Option<PathBuf> = None, "DEFAULT_PRIVATE_KEY_FILE", "defaults.private_key_file",
        "ANSIBLE_PRIVATE_KEY_FILE";
    /// Only read back, as `ansible_pipelining`.
    pipelining: bool = false, "ANSIBLE_PIPELINING", "defaults.pipelining connection.pipelining", "ANSIBLE_PIPELINING";
    /// Only read back, as `ansible_module_compression`.
    module_compression: String = "ZIP_DEFLATED".into(), "DEFAULT_MODULE_COMPRESSION", "defaults.module_compression",
        "ANSIBLE_MODULE_COMPRESSION";
    /// Seconds to wait for a login.
    timeout: u64 = 10, "DEFAULT_TIMEOUT", "defaults.timeout ssh_connection.timeout",
        "ANSIBLE_TIMEOUT ANSIBLE_SSH_TIMEOUT";
    use_tty: bool = true, "SSH_USE_TTY", "ssh_connection.usetty", "ANSIBLE_SSH_USETTY";
    host_key_checking: bool = true, "HOST_KEY_CHECKING", "defaults.host_key_checking ssh_connection.host_key_checking",
        "ANSIBLE_HOST_KEY_CHECKING ANSIBLE_SSH_HOST_KEY_CHECKING";
    ssh_executable: String = "ssh".into(), "SSH_EXECUTABLE", "ssh_connection.ssh_executable", "ANSIBLE_SSH_EXECUTABLE";
    ssh_args: Option<String> = None, "SSH_ARGS", "ssh_connection.ssh_args", "ANSIBLE_SSH_ARGS";
    ssh_common_args: Option<String> = None, "SSH_COMMON_ARGS", "ssh_connection.ssh_common_args",
        "ANSIBLE_SSH_COMMON_ARGS";
    ssh_extra_args: Option<String> = None, "SSH_EXTRA_ARGS", "ssh_connection.ssh_extra_args", "ANSIBLE_SSH_EXTRA_ARGS";
    /// Further attempts at a login that failed.
    ssh_retries: u32 = 0, "SSH_RETRIES", "connection.retries ssh_connection.retries", "ANSIBLE_SSH_RETRIES";
    password_mechanism: PasswordMechanism = PasswordMechanism::Askpass, "SSH_PASSWORD_MECHANISM",
        "ssh_connection.password_mechanism", "ANSIBLE_SSH_PASSWORD_MECHANISM";
    password_prompt: Option<String> = None, "SSH_SSHPASS_PROMPT", "ssh_connection.sshpass_prompt",
        "ANSIBLE_SSHPASS_PROMPT";
    ask_pass: bool = false, "DEFAULT_ASK_PASS", "defaults.ask_pass", "ANSIBLE_ASK_PASS";
    connection_password_file: Option<PathBuf> = None, "CONNECTION_PASSWORD_FILE", "defaults.connection_password_file",
        "ANSIBLE_CONNECTION_PASSWORD_FILE";

    // The shell on a host, and its temporary folders.
    executable: String = "/bin/sh".into(), "DEFAULT_EXECUTABLE", "defaults.executable", "ANSIBLE_EXECUTABLE";
    remote_tmp: String = USUAL_REMOTE_TMP.into(), "SH_REMOTE_TMP", "defaults.remote_tmp",
        "ANSIBLE_REMOTE_TEMP ANSIBLE_REMOTE_TMP";
    /// Empty unless the user named some.
    system_tmpdirs: Vec<String> = Vec::new(), "SH_SYSTEM_TMPDIRS", "defaults.system_tmpdirs", "ANSIBLE_SYSTEM_TMPDIRS";

    // Containers.
    docker_timeout: Option<u64> = None, "DOCKER_TIMEOUT", "docker_connection.timeout", "ANSIBLE_DOCKER_TIMEOUT";
    docker_extra_args: Option<String> = None, "DOCKER_EXTRA_ARGS", "docker_connection.extra_cli_args", "";
    docker_privileged: bool = false, "DOCKER_PRIVILEGED", "docker_connection.privileged", "ANSIBLE_DOCKER_PRIVILEGED";
    docker_working_dir: Option<String> = None, "DOCKER_WORKING_DIR", "docker_connection.working_dir",
        "ANSIBLE_DOCKER_WORKING_DIR";
    podman_timeout: Option<u64> = None, "PODMAN_TIMEOUT", "defaults.podman_timeout", "ANSIBLE_PODMAN_TIMEOUT";
    podman_executable: Option<String> = None, "PODMAN_EXECUTABLE", "defaults.podman_executable",
        "ANSIBLE_PODMAN_EXECUTABLE";
    podman_extra_args: Option<String> = None, "PODMAN_EXTRA_ARGS", "defaults.podman_extra_args",
        "ANSIBLE_PODMAN_EXTRA_ARGS";

    // Becoming another user.
    r#become: bool = false, "DEFAULT_BECOME", "privilege_escalation.become", "ANSIBLE_BECOME";
    become_method: String = "sudo".into(), "DEFAULT_BECOME_METHOD", "privilege_escalation.become_method",
        "ANSIBLE_BECOME_METHOD";
    become_user: String = "root".into(), "DEFAULT_BECOME_USER", "privilege_escalation.become_user",
        "ANSIBLE_BECOME_USER";
    become_exe: Option<String> = None, "DEFAULT_BECOME_EXE", "privilege_escalation.become_exe", "ANSIBLE_BECOME_EXE";
    become_flags: Option<String> = None, "DEFAULT_BECOME_FLAGS", "privilege_escalation.become_flags",
        "ANSIBLE_BECOME_FLAGS";
    become_ask_pass: bool = false, "DEFAULT_BECOME_ASK_PASS", "privilege_escalation.become_ask_pass",
        "ANSIBLE_BECOME_ASK_PASS";
    become_password_file: Option<PathBuf> = None, "BECOME_PASSWORD_FILE", "defaults.become_password_file",
        "ANSIBLE_BECOME_PASSWORD_FILE";
    become_password: Option<String> = None, "BECOME_PASS", "", "ANSIBLE_BECOME_PASS";

    // Vault.
    vault_password_file: Option<PathBuf> = None, "DEFAULT_VAULT_PASSWORD_FILE", "defaults.vault_password_file",
        "ANSIBLE_VAULT_PASSWORD_FILE";
    vault_identity_list: Vec<String> = Vec::new(), "DEFAULT_VAULT_IDENTITY_LIST", "defaults.vault_identity_list",
        "ANSIBLE_VAULT_IDENTITY_LIST";
    vault_identity: String = "default".into(), "DEFAULT_VAULT_IDENTITY", "defaults.vault_identity",
        "ANSIBLE_VAULT_IDENTITY";
    vault_encrypt_identity: Option<String> = None, "DEFAULT_VAULT_ENCRYPT_IDENTITY", "defaults.vault_encrypt_identity",
        "ANSIBLE_VAULT_ENCRYPT_IDENTITY";
    vault_id_match: bool = false, "DEFAULT_VAULT_ID_MATCH", "defaults.vault_id_match", "ANSIBLE_VAULT_ID_MATCH";
    vault_encrypt_salt: Option<String> = None, "VAULT_ENCRYPT_SALT", "defaults.vault_encrypt_salt",
        "ANSIBLE_VAULT_ENCRYPT_SALT";
    ask_vault_pass: bool = false, "DEFAULT_ASK_VAULT_PASS", "defaults.ask_vault_pass", "ANSIBLE_ASK_VAULT_PASS";
    editor: String = "vi".into(), "EDITOR", "defaults.editor", "EDITOR ANSIBLE_EDITOR";
    pager: String = "less".into(), "PAGER", "defaults.pager", "PAGER ANSIBLE_PAGER";

    // Galaxy.
    galaxy_server: String = "https://galaxy.ansible.com".into(), "GALAXY_SERVER", "galaxy.server",
        "ANSIBLE_GALAXY_SERVER";
    /// Each is described by a `[galaxy_server.NAME]` section: see `Configuration::option`.
    galaxy_server_list: Vec<String> = Vec::new(), "GALAXY_SERVER_LIST", "galaxy.server_list",
        "ANSIBLE_GALAXY_SERVER_LIST";
    galaxy_server_timeout: u64 = 60, "GALAXY_SERVER_TIMEOUT", "galaxy.server_timeout", "ANSIBLE_GALAXY_SERVER_TIMEOUT";
    galaxy_ignore_certs: bool = false, "GALAXY_IGNORE_CERTS", "galaxy.ignore_certs", "ANSIBLE_GALAXY_IGNORE";
    /// `None` is `galaxy_token` in `home`.
    galaxy_token_path: Option<PathBuf> = None, "GALAXY_TOKEN_PATH", "galaxy.token_path", "ANSIBLE_GALAXY_TOKEN_PATH";
    role_skeleton: Option<PathBuf> = None, "GALAXY_ROLE_SKELETON", "galaxy.role_skeleton",
        "ANSIBLE_GALAXY_ROLE_SKELETON";
    /// Regular expressions for the paths in a skeleton that are not copied.
    role_skeleton_ignore: Vec<String> = words(SKELETON_IGNORE), "GALAXY_ROLE_SKELETON_IGNORE",
        "galaxy.role_skeleton_ignore", "ANSIBLE_GALAXY_ROLE_SKELETON_IGNORE";
    collection_skeleton: Option<PathBuf> = None, "GALAXY_COLLECTION_SKELETON", "galaxy.collection_skeleton",
        "ANSIBLE_GALAXY_COLLECTION_SKELETON";
    collection_skeleton_ignore: Vec<String> = words(SKELETON_IGNORE), "GALAXY_COLLECTION_SKELETON_IGNORE",
        "galaxy.collection_skeleton_ignore", "ANSIBLE_GALAXY_COLLECTION_SKELETON_IGNORE";

    // Output.
    stdout_callback: String = "default".into(), "DEFAULT_STDOUT_CALLBACK", "defaults.stdout_callback",
        "ANSIBLE_STDOUT_CALLBACK";
    callbacks_enabled: Vec<String> = Vec::new(), "CALLBACKS_ENABLED", "defaults.callbacks_enabled",
        "ANSIBLE_CALLBACKS_ENABLED";
    /// Whether `playbox adhoc` follows `stdout_callback`.
    bin_ansible_callbacks: bool = false, "DEFAULT_LOAD_CALLBACK_PLUGINS", "defaults.bin_ansible_callbacks",
        "ANSIBLE_LOAD_CALLBACK_PLUGINS";
    result_format: ResultFormat = ResultFormat::Json, "RESULT_FORMAT",
        "defaults.result_format defaults.callback_result_format", "ANSIBLE_CALLBACK_RESULT_FORMAT";
    pretty_results: Option<bool> = None, "PRETTY_RESULTS", "defaults.callback_format_pretty",
        "ANSIBLE_CALLBACK_FORMAT_PRETTY";
    result_indentation: usize = 4, "RESULT_INDENTATION", "defaults.callback_result_indentation",
        "ANSIBLE_CALLBACK_RESULT_INDENTATION";
    display_ok_hosts: bool = true, "DISPLAY_OK_HOSTS", "defaults.display_ok_hosts", "ANSIBLE_DISPLAY_OK_HOSTS";
    display_skipped_hosts: bool = true, "DISPLAY_SKIPPED_HOSTS", "defaults.display_skipped_hosts",
        "ANSIBLE_DISPLAY_SKIPPED_HOSTS";
    display_included_hosts: bool = true, "DISPLAY_INCLUDED_HOSTS", "defaults.display_included_hosts",
        "ANSIBLE_DISPLAY_INCLUDED_HOSTS";
    display_failed_stderr: bool = false, "DISPLAY_FAILED_STDERR", "defaults.display_failed_stderr",
        "ANSIBLE_DISPLAY_FAILED_STDERR";
    check_mode_markers: bool = false, "CHECK_MODE_MARKERS", "defaults.check_mode_markers", "ANSIBLE_CHECK_MODE_MARKERS";
    show_custom_stats: bool = false, "SHOW_CUSTOM_STATS", "defaults.show_custom_stats", "ANSIBLE_SHOW_CUSTOM_STATS";
    show_task_path_on_failure: bool = false, "SHOW_TASK_PATH_ON_FAILURE", "defaults.show_task_path_on_failure",
        "ANSIBLE_SHOW_TASK_PATH_ON_FAILURE";
    diff_context: usize = 3, "DIFF_CONTEXT", "diff.context", "ANSIBLE_DIFF_CONTEXT";
    force_color: bool = false, "ANSIBLE_FORCE_COLOR", "defaults.force_color", "ANSIBLE_FORCE_COLOR";
    nocolor: bool = false, "ANSIBLE_NOCOLOR", "defaults.nocolor", "ANSIBLE_NOCOLOR";
    log_path: Option<PathBuf> = None, "DEFAULT_LOG_PATH", "defaults.log_path", "ANSIBLE_LOG_PATH";
}

impl Settings {
    /// The settings that Ansible's own code acts on when a plugin calls it, by their names there.
    pub fn for_plugins(&self) -> Map {
        let group_names = match self.group_names {
            GroupNames::Warn => "never",
            GroupNames::Keep => "ignore",
            GroupNames::ReplaceAndWarn => "always",
            GroupNames::Replace => "silently",
        };
        Map::from([
            (
                "DEFAULT_HASH_BEHAVIOUR",
                if self.hash_behaviour == HashBehaviour::Merge { "merge" } else { "replace" }.into(),
            ),
            ("DEFAULT_MANAGED_STR", self.ansible_managed.as_str().into()),
            ("DEFAULT_ROLES_PATH", self.roles_path.iter().map(PathBuf::as_path).collect()),
            ("DEFAULT_TIMEOUT", self.timeout.into()),
            ("TRANSFORM_INVALID_GROUP_CHARS", group_names.into()),
            ("YAML_FILENAME_EXTENSIONS", self.yaml_extensions.iter().collect::<Value>()),
        ])
    }
}
