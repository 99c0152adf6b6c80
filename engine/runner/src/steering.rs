//! The variables that decide how a host is reached.

/// What follows `ansible_` in the names of variables that decide how a host is reached.
const STEERING: &str = "connection host port user password pass timeout pipelining private_key private_key_file \
    private_key_passphrase host_key_checking become executable shell_type shell_executable module_compression \
    network_os rsync_path playbook_python facts facts_modules async_dir remote_tmp system_tmpdirs \
    sshpass_prompt inject_invocation python_module_rlimit_nofile";
const STEERING_FAMILIES: &str = "ssh become sudo su doas local winrm psrp paramiko docker podman kubectl scp sftp \
    connection control_path";

/// Whether a variable has a say in how a host is reached, so that no fact may set it.
pub fn is_steering_variable(name: &str) -> bool {
    let Some(name) = name.strip_prefix("ansible_") else { return false };
    let is_of_family = |family| name.strip_prefix(family).is_some_and(|rest: &str| rest.starts_with('_'));
    // Network interfaces and the host's public keys are facts whose names happen to look alike.
    let is_plain_fact = name.ends_with("bridge") || (name.starts_with("ssh_host_key_") && name.contains("_public"));
    STEERING.split(' ').any(|steering| steering == name)
        || name.ends_with("_interpreter")
        || (!is_plain_fact && STEERING_FAMILIES.split(' ').any(is_of_family))
}

#[cfg(test)]
mod tests {
    use super::is_steering_variable;

    #[test]
    fn facts_that_would_steer_a_connection_are_told_from_ordinary_ones() {
        let steering = "host user become become_pass ssh_common_args ssh_host_key_checking python_interpreter sudo_exe";
        let ordinary = "hostname user_id local ssh_host_key_rsa_public ssh_host_key_rsa_public_keytype docker_gwbridge";
        for (names, expected) in [(steering, true), (ordinary, false)] {
            for name in names.split(' ') {
                assert_eq!(is_steering_variable(&format!("ansible_{name}")), expected, "{name}");
            }
        }
    }
}
