//! What becomes of each setting that ansible-core documents and `settings.rs` doesn't honour.

/// What a setting is called. Lists are separated by spaces, and the later names win.
#[derive(Clone, Copy, Debug)]
pub struct Names {
    /// As the `config` lookup knows it.
    pub name: &'static str,
    /// In `ansible.cfg`, each as `section.key`.
    pub keys: &'static str,
    /// In the environment.
    pub variables: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    Honoured,
    /// It tunes a part of Ansible that playbox doesn't have, or one whose use is refused anyway.
    Irrelevant,
    /// It would change only what is shown or logged. Another value than `harmless` warns.
    Display {
        harmless: &'static str,
    },
    /// It would change what a run does. Another value than `harmless` stops the run unless waived.
    Unsupported {
        harmless: &'static str,
    },
}

/// Every setting, with its treatment.
pub fn table() -> impl Iterator<Item = (Names, Treatment)> {
    let names = |name, keys, variables| Names { name, keys, variables };
    let honoured = super::settings::HONOURED.iter().map(|names| (*names, Treatment::Honoured));
    let unsupported = UNSUPPORTED.iter().map(move |&(name, keys, variables, harmless)| {
        (names(name, keys, variables), Treatment::Unsupported { harmless })
    });
    let display = DISPLAY
        .iter()
        .map(move |&(name, keys, variables, harmless)| (names(name, keys, variables), Treatment::Display { harmless }));
    let irrelevant =
        IRRELEVANT.iter().map(move |&(name, keys, variables)| (names(name, keys, variables), Treatment::Irrelevant));
    honoured.chain(unsupported).chain(display).chain(irrelevant)
}

/// Name, keys, variables, and the values that ask for nothing but what playbox does.
const UNSUPPORTED: &[(&str, &str, &str, &str)] = &[
    ("ALLOW_EMBEDDED_TEMPLATES", "defaults.allow_embedded_templates", "ANSIBLE_ALLOW_EMBEDDED_TEMPLATES", "true"),
    (
        "BECOME_ALLOW_SAME_USER",
        "privilege_escalation.become_allow_same_user",
        "ANSIBLE_BECOME_ALLOW_SAME_USER",
        "false",
    ),
    ("DEFAULT_ALLOW_UNSAFE_LOOKUPS", "defaults.allow_unsafe_lookups", "", "false"),
    (
        "DEFAULT_JINJA2_EXTENSIONS",
        "defaults.jinja2_extensions",
        "ANSIBLE_JINJA2_EXTENSIONS",
        "jinja2.ext.loopcontrols jinja2.ext.do",
    ),
    ("DOAS_EXE", "doas_become_plugin.executable", "ANSIBLE_DOAS_EXE", "doas"),
    ("DOAS_FLAGS", "doas_become_plugin.flags", "ANSIBLE_DOAS_FLAGS", ""),
    ("DOAS_PASS", "doas_become_plugin.password", "ANSIBLE_DOAS_PASS", ""),
    ("DOAS_USER", "doas_become_plugin.user", "ANSIBLE_DOAS_USER", "root"),
    (
        "FACTS_MODULES",
        "defaults.facts_modules",
        "ANSIBLE_FACTS_MODULES",
        "smart setup ansible.builtin.setup ansible.legacy.setup",
    ),
    ("GALAXY_GPG_KEYRING", "galaxy.gpg_keyring", "ANSIBLE_GALAXY_GPG_KEYRING", ""),
    (
        "GENERATOR_USE_EXTRA_VARS",
        "inventory_plugin_generator.use_extra_vars",
        "ANSIBLE_GENERATOR_USE_EXTRA_VARS",
        "false",
    ),
    ("HOST_GROUP_VARS_STAGE", "vars_host_group_vars.stage", "ANSIBLE_VARS_PLUGIN_STAGE", "task all"),
    ("INJECT_INVOCATION", "defaults.inject_invocation", "ANSIBLE_INJECT_INVOCATION", "false"),
    ("PLAYBOOK_VARS_ROOT", "defaults.playbook_vars_root", "ANSIBLE_PLAYBOOK_VARS_ROOT", "top"),
    ("PLUGIN_FILTERS_CFG", "defaults.plugin_filters_cfg", "", ""),
    ("PODMAN_HOST", "defaults.remote_addr", "ANSIBLE_PODMAN_HOST", ""),
    ("PYTHON_MODULE_RLIMIT_NOFILE", "defaults.python_module_rlimit_nofile", "ANSIBLE_PYTHON_MODULE_RLIMIT_NOFILE", "0"),
    ("RUN_VARS_PLUGINS", "defaults.run_vars_plugins", "ANSIBLE_RUN_VARS_PLUGINS", "demand"),
    ("SSH_AGENT", "connection.ssh_agent", "ANSIBLE_SSH_AGENT", "none"),
    ("SSH_PKCS11_PROVIDER", "ssh_connection.pkcs11_provider", "ANSIBLE_PKCS11_PROVIDER", ""),
    ("SSH_PRIVATE_KEY", "", "ANSIBLE_PRIVATE_KEY", ""),
    ("SSH_PRIVATE_KEY_PASSPHRASE", "", "ANSIBLE_PRIVATE_KEY_PASSPHRASE", ""),
    ("SUDO_CHDIR", "sudo_become_plugin.chdir", "ANSIBLE_SUDO_CHDIR", ""),
    ("SUDO_EXE", "sudo_become_plugin.executable", "ANSIBLE_SUDO_EXE", "sudo"),
    ("SUDO_FLAGS", "sudo_become_plugin.flags", "ANSIBLE_SUDO_FLAGS", "-H -S -n"),
    ("SUDO_PASS", "sudo_become_plugin.password", "ANSIBLE_SUDO_PASS", ""),
    ("SUDO_USER", "sudo_become_plugin.user", "ANSIBLE_SUDO_USER", "root"),
    ("SU_EXE", "su_become_plugin.executable", "ANSIBLE_SU_EXE", "su"),
    ("SU_FLAGS", "su_become_plugin.flags", "ANSIBLE_SU_FLAGS", ""),
    ("SU_PASS", "su_become_plugin.password", "ANSIBLE_SU_PASS", ""),
    ("SU_PROMPT_L10N", "su_become_plugin.localized_prompts", "ANSIBLE_SU_PROMPT_L10N", ""),
    ("SU_USER", "su_become_plugin.user", "ANSIBLE_SU_USER", "root"),
    ("URL_CA_PATH", "url_lookup.ca_path", "ANSIBLE_LOOKUP_URL_CA_PATH", ""),
    ("URL_CIPHERS", "url_lookup.ciphers", "ANSIBLE_LOOKUP_URL_CIPHERS", ""),
    ("URL_FOLLOW_REDIRECTS", "url_lookup.follow_redirects", "ANSIBLE_LOOKUP_URL_FOLLOW_REDIRECTS", "urllib2"),
    ("URL_FORCE", "url_lookup.force", "ANSIBLE_LOOKUP_URL_FORCE", "false"),
    ("URL_FORCE_BASIC_AUTH", "url_lookup.force_basic_auth", "ANSIBLE_LOOKUP_URL_FORCE_BASIC_AUTH", "false"),
    ("URL_HTTP_AGENT", "url_lookup.agent", "ANSIBLE_LOOKUP_URL_AGENT", "ansible-httpget"),
    ("URL_TIMEOUT", "url_lookup.timeout", "ANSIBLE_LOOKUP_URL_TIMEOUT", "10"),
    ("URL_UNIX_SOCKET", "url_lookup.unix_socket", "ANSIBLE_LOOKUP_URL_UNIX_SOCKET", ""),
    ("URL_UNREDIRECTED_HEADERS", "url_lookup.unredirected_headers", "ANSIBLE_LOOKUP_URL_UNREDIR_HEADERS", ""),
    ("URL_USE_GSSAPI", "url_lookup.use_gssapi", "ANSIBLE_LOOKUP_URL_USE_GSSAPI", "false"),
    ("URL_USE_NETRC", "url_lookup.use_netrc", "ANSIBLE_LOOKUP_URL_USE_NETRC", "true"),
    ("YAML_EXTENSIONS", "inventory_plugin_yaml.yaml_valid_extensions", "ANSIBLE_INVENTORY_PLUGIN_EXTS", ""),
];

/// In the same form.
const DISPLAY: &[(&str, &str, &str, &str)] = &[
    ("AGNOSTIC_BECOME_PROMPT", "privilege_escalation.agnostic_become_prompt", "ANSIBLE_AGNOSTIC_BECOME_PROMPT", "true"),
    ("COLOR_CHANGED", "colors.changed", "ANSIBLE_COLOR_CHANGED", "yellow"),
    ("COLOR_DEPRECATE", "colors.deprecate", "ANSIBLE_COLOR_DEPRECATE", "purple"),
    ("COLOR_DIFF_ADD", "colors.diff_add", "ANSIBLE_COLOR_DIFF_ADD", "green"),
    ("COLOR_DIFF_LINES", "colors.diff_lines", "ANSIBLE_COLOR_DIFF_LINES", "cyan"),
    ("COLOR_DIFF_REMOVE", "colors.diff_remove", "ANSIBLE_COLOR_DIFF_REMOVE", "red"),
    ("COLOR_ERROR", "colors.error", "ANSIBLE_COLOR_ERROR", "red"),
    ("COLOR_HIGHLIGHT", "colors.highlight", "ANSIBLE_COLOR_HIGHLIGHT", "white"),
    ("COLOR_INCLUDED", "colors.included", "ANSIBLE_COLOR_INCLUDED", "cyan"),
    ("COLOR_OK", "colors.ok", "ANSIBLE_COLOR_OK", "green"),
    ("COLOR_SKIP", "colors.skip", "ANSIBLE_COLOR_SKIP", "cyan"),
    ("COLOR_UNREACHABLE", "colors.unreachable", "ANSIBLE_COLOR_UNREACHABLE", "bright red"),
    ("COLOR_VERBOSE", "colors.verbose", "ANSIBLE_COLOR_VERBOSE", "blue"),
    ("COLOR_WARN", "colors.warn", "ANSIBLE_COLOR_WARN", "bright purple"),
    ("DEFAULT_DEBUG", "defaults.debug", "ANSIBLE_DEBUG", "false"),
    ("DEFAULT_LOG_FILTER", "defaults.log_filter", "ANSIBLE_LOG_FILTER", ""),
    (
        "DEFAULT_RESULT_YAML_LINE_WIDTH",
        "defaults.callback_result_yaml_line_width",
        "ANSIBLE_CALLBACK_YAML_LINE_WIDTH",
        "default",
    ),
    ("DEFAULT_SHOW_PER_HOST_START", "defaults.show_per_host_start", "ANSIBLE_SHOW_PER_HOST_START", "false"),
    ("DISPLAY_ARGS_TO_STDOUT", "defaults.display_args_to_stdout", "ANSIBLE_DISPLAY_ARGS_TO_STDOUT", "false"),
    ("DISPLAY_TRACEBACK", "defaults.display_traceback", "ANSIBLE_DISPLAY_TRACEBACK", "never"),
    ("LOG_VERBOSITY", "defaults.log_verbosity", "ANSIBLE_LOG_VERBOSITY", ""),
    ("MAX_FILE_SIZE_FOR_DIFF", "defaults.max_diff_size", "ANSIBLE_MAX_DIFF_SIZE", "104448"),
    ("SSH_VERBOSITY", "ssh_connection.verbosity", "ANSIBLE_SSH_VERBOSITY", "0"),
    ("TARGET_LOG_INFO", "defaults.target_log_info", "ANSIBLE_TARGET_LOG_INFO", ""),
];

/// Name, keys and variables.
const IRRELEVANT: &[(&str, &str, &str)] = &[
    ("ACTION_WARNINGS", "defaults.action_warnings", "ANSIBLE_ACTION_WARNINGS"),
    ("ANSIBLE_CONNECTION_PATH", "persistent_connection.ansible_connection_path", "ANSIBLE_CONNECTION_PATH"),
    ("ANSIBLE_COW_ACCEPTLIST", "defaults.cowsay_enabled_stencils", "ANSIBLE_COW_ACCEPTLIST"),
    ("ANSIBLE_COW_PATH", "defaults.cowpath", "ANSIBLE_COW_PATH"),
    ("ANSIBLE_COW_SELECTION", "defaults.cow_selection", "ANSIBLE_COW_SELECTION"),
    ("ANSIBLE_NOCOWS", "defaults.nocows", "ANSIBLE_NOCOWS"),
    ("CMD_ASYNC_DIR", "powershell.async_dir", ""),
    ("CMD_REMOTE_TMP", "powershell.remote_tmp", ""),
    (
        "COLLECTIONS_ON_ANSIBLE_VERSION_MISMATCH",
        "defaults.collections_on_ansible_version_mismatch",
        "ANSIBLE_COLLECTIONS_ON_ANSIBLE_VERSION_MISMATCH",
    ),
    ("COLLECTIONS_SCAN_SYS_PATH", "defaults.collections_scan_sys_path", "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH"),
    ("COLOR_CONSOLE_PROMPT", "colors.console_prompt", "ANSIBLE_COLOR_CONSOLE_PROMPT"),
    ("COLOR_DEBUG", "colors.debug", "ANSIBLE_COLOR_DEBUG"),
    ("COLOR_DOC_CONSTANT", "colors.doc_constant", "ANSIBLE_COLOR_DOC_CONSTANT"),
    ("COLOR_DOC_DEPRECATED", "colors.doc_deprecated", "ANSIBLE_COLOR_DOC_DEPRECATED"),
    ("COLOR_DOC_LINK", "colors.doc_link", "ANSIBLE_COLOR_DOC_LINK"),
    ("COLOR_DOC_MODULE", "colors.doc_module", "ANSIBLE_COLOR_DOC_MODULE"),
    ("COLOR_DOC_PLUGIN", "colors.doc_plugin", "ANSIBLE_COLOR_DOC_PLUGIN"),
    ("COLOR_DOC_REFERENCE", "colors.doc_reference", "ANSIBLE_COLOR_DOC_REFERENCE"),
    ("DEFAULT_CACHE_PLUGIN_PATH", "defaults.cache_plugins", "ANSIBLE_CACHE_PLUGINS"),
    ("DEFAULT_CLICONF_PLUGIN_PATH", "defaults.cliconf_plugins", "ANSIBLE_CLICONF_PLUGINS"),
    ("DEFAULT_HTTPAPI_PLUGIN_PATH", "defaults.httpapi_plugins", "ANSIBLE_HTTPAPI_PLUGINS"),
    ("DEFAULT_INTERNAL_POLL_INTERVAL", "defaults.internal_poll_interval", ""),
    ("DEFAULT_JINJA2_NATIVE", "defaults.jinja2_native", "ANSIBLE_JINJA2_NATIVE"),
    ("DEFAULT_KEEP_REMOTE_FILES", "defaults.keep_remote_files", "ANSIBLE_KEEP_REMOTE_FILES"),
    ("DEFAULT_LIBVIRT_LXC_NOSECLABEL", "selinux.libvirt_lxc_noseclabel", "ANSIBLE_LIBVIRT_LXC_NOSECLABEL"),
    ("DEFAULT_LOCAL_TMP", "defaults.local_tmp", "ANSIBLE_LOCAL_TEMP"),
    ("DEFAULT_NETCONF_PLUGIN_PATH", "defaults.netconf_plugins", "ANSIBLE_NETCONF_PLUGINS"),
    ("DEFAULT_NULL_REPRESENTATION", "defaults.null_representation", "ANSIBLE_NULL_REPRESENTATION"),
    ("DEFAULT_SU", "defaults.su", "ANSIBLE_SU"),
    ("DEFAULT_TERMINAL_PLUGIN_PATH", "defaults.terminal_plugins", "ANSIBLE_TERMINAL_PLUGINS"),
    ("DEFAULT_UNDEFINED_VAR_BEHAVIOR", "defaults.error_on_undefined_vars", "ANSIBLE_ERROR_ON_UNDEFINED_VARS"),
    ("DEPRECATION_WARNINGS", "defaults.deprecation_warnings", "ANSIBLE_DEPRECATION_WARNINGS"),
    ("REMOVED", "defaults.callback_whitelist ssh_connection.scp_if_ssh", ""),
    ("DEVEL_WARNING", "defaults.devel_warning", "ANSIBLE_DEVEL_WARNING"),
    ("DOAS_ALLOW_PIPELINING", "doas_become_plugin.allow_pipelining", "ANSIBLE_DOAS_ALLOW_PIPELINING"),
    ("DOAS_PROMPT_L10N", "doas_become_plugin.localized_prompts", "ANSIBLE_DOAS_PROMPT_L10N"),
    ("DOCSITE_ROOT_URL", "defaults.docsite_root_url", ""),
    ("DOC_FRAGMENT_PLUGIN_PATH", "defaults.doc_fragment_plugins", "ANSIBLE_DOC_FRAGMENT_PLUGINS"),
    ("GALAXY_CACHE_DIR", "galaxy.cache_dir", "ANSIBLE_GALAXY_CACHE_DIR"),
    ("GALAXY_COLLECTIONS_PATH_WARNING", "galaxy.collections_path_warning", "ANSIBLE_GALAXY_COLLECTIONS_PATH_WARNING"),
    ("GALAXY_COLLECTION_IMPORT_POLL_FACTOR", "", "ANSIBLE_GALAXY_COLLECTION_IMPORT_POLL_FACTOR"),
    ("GALAXY_COLLECTION_IMPORT_POLL_INTERVAL", "", "ANSIBLE_GALAXY_COLLECTION_IMPORT_POLL_INTERVAL"),
    ("GALAXY_DISABLE_GPG_VERIFY", "galaxy.disable_gpg_verify", "ANSIBLE_GALAXY_DISABLE_GPG_VERIFY"),
    ("GALAXY_DISPLAY_PROGRESS", "galaxy.display_progress", "ANSIBLE_GALAXY_DISPLAY_PROGRESS"),
    (
        "GALAXY_IGNORE_INVALID_SIGNATURE_STATUS_CODES",
        "galaxy.ignore_signature_status_codes",
        "ANSIBLE_GALAXY_IGNORE_SIGNATURE_STATUS_CODES",
    ),
    (
        "GALAXY_REQUIRED_VALID_SIGNATURE_COUNT",
        "galaxy.required_valid_signature_count",
        "ANSIBLE_GALAXY_REQUIRED_VALID_SIGNATURE_COUNT",
    ),
    ("MODULE_IGNORE_EXTS", "defaults.module_ignore_exts", "ANSIBLE_MODULE_IGNORE_EXTS"),
    ("MODULE_STRICT_UTF8_RESPONSE", "defaults.module_strict_utf8_response", "ANSIBLE_MODULE_STRICT_UTF8_RESPONSE"),
    ("NETCONF_SSH_CONFIG", "netconf_connection.ssh_config", "ANSIBLE_NETCONF_SSH_CONFIG"),
    ("NETWORK_GROUP_MODULES", "defaults.network_group_modules", "ANSIBLE_NETWORK_GROUP_MODULES"),
    ("OLD_PLUGIN_CACHE_CLEARING", "defaults.old_plugin_cache_clear", "ANSIBLE_OLD_PLUGIN_CACHE_CLEAR"),
    ("PERSISTENT_COMMAND_TIMEOUT", "persistent_connection.command_timeout", "ANSIBLE_PERSISTENT_COMMAND_TIMEOUT"),
    (
        "PERSISTENT_CONNECT_RETRY_TIMEOUT",
        "persistent_connection.connect_retry_timeout",
        "ANSIBLE_PERSISTENT_CONNECT_RETRY_TIMEOUT",
    ),
    ("PERSISTENT_CONNECT_TIMEOUT", "persistent_connection.connect_timeout", "ANSIBLE_PERSISTENT_CONNECT_TIMEOUT"),
    ("PERSISTENT_CONTROL_PATH_DIR", "persistent_connection.control_path_dir", "ANSIBLE_PERSISTENT_CONTROL_PATH_DIR"),
    ("PODMAN_MOUNT_DETECTION", "", "ANSIBLE_PODMAN_MOUNT_DETECTION"),
    ("RUNAS_FLAGS", "runas_become_plugin.flags", "ANSIBLE_RUNAS_FLAGS"),
    ("RUNAS_PASS", "runas_become_plugin.password", "ANSIBLE_RUNAS_PASS"),
    ("RUNAS_USER", "runas_become_plugin.user", "ANSIBLE_RUNAS_USER"),
    ("SH_ADMIN_USERS", "defaults.admin_users", "ANSIBLE_ADMIN_USERS"),
    ("SH_COMMON_REMOTE_GROUP", "defaults.common_remote_group", "ANSIBLE_COMMON_REMOTE_GROUP"),
    ("SH_WORLD_READABLE_TEMP", "defaults.allow_world_readable_tmpfiles", "ANSIBLE_SHELL_ALLOW_WORLD_READABLE_TEMP"),
    ("SSH_AGENT_EXECUTABLE", "connection.ssh_agent_executable", "ANSIBLE_SSH_AGENT_EXECUTABLE"),
    ("SSH_AGENT_KEY_LIFETIME", "connection.ssh_agent_key_lifetime", "ANSIBLE_SSH_AGENT_KEY_LIFETIME"),
    ("SSH_CONTROL_PATH", "ssh_connection.control_path", "ANSIBLE_SSH_CONTROL_PATH"),
    ("SSH_CONTROL_PATH_DIR", "ssh_connection.control_path_dir", "ANSIBLE_SSH_CONTROL_PATH_DIR"),
    ("SSH_PIPELINING", "ssh_connection.pipelining", "ANSIBLE_SSH_PIPELINING"),
    ("SSH_SCP_EXECUTABLE", "ssh_connection.scp_executable", "ANSIBLE_SCP_EXECUTABLE"),
    ("SSH_SCP_EXTRA_ARGS", "ssh_connection.scp_extra_args", "ANSIBLE_SCP_EXTRA_ARGS"),
    ("SSH_SFTP_BATCH_MODE", "ssh_connection.sftp_batch_mode", "ANSIBLE_SFTP_BATCH_MODE"),
    ("SSH_SFTP_EXECUTABLE", "ssh_connection.sftp_executable", "ANSIBLE_SFTP_EXECUTABLE"),
    ("SSH_SFTP_EXTRA_ARGS", "ssh_connection.sftp_extra_args", "ANSIBLE_SFTP_EXTRA_ARGS"),
    ("SSH_TRANSFER_METHOD", "ssh_connection.transfer_method", "ANSIBLE_SSH_TRANSFER_METHOD"),
    ("STRING_TYPE_FILTERS", "jinja2.dont_type_filters", "ANSIBLE_STRING_TYPE_FILTERS"),
    ("SYSTEM_WARNINGS", "defaults.system_warnings", "ANSIBLE_SYSTEM_WARNINGS"),
    ("TREE_DIRECTORY", "callback_tree.directory", "ANSIBLE_CALLBACK_TREE_DIR"),
    ("USE_PERSISTENT_CONNECTIONS", "defaults.use_persistent_connections", "ANSIBLE_USE_PERSISTENT_CONNECTIONS"),
    (
        "VALIDATE_ACTION_GROUP_METADATA",
        "defaults.validate_action_group_metadata",
        "ANSIBLE_VALIDATE_ACTION_GROUP_METADATA",
    ),
    ("WINRM_KINIT_ENV_VARS", "winrm.kinit_env_vars", ""),
    ("WIN_ASYNC_STARTUP_TIMEOUT", "defaults.win_async_startup_timeout", "ANSIBLE_WIN_ASYNC_STARTUP_TIMEOUT"),
    ("WORKER_SESSION_ISOLATION", "defaults.worker_session_isolation", "ANSIBLE_WORKER_SESSION_ISOLATION"),
    ("WORKER_SHUTDOWN_POLL_COUNT", "", "ANSIBLE_WORKER_SHUTDOWN_POLL_COUNT"),
    ("WORKER_SHUTDOWN_POLL_DELAY", "", "ANSIBLE_WORKER_SHUTDOWN_POLL_DELAY"),
];
