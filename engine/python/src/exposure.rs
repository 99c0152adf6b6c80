//! What a sandboxed plugin may learn of the run, and set in it, without a grant.

/// Variables that say where a task is, and how its host is reached.
const PUBLIC: [&str; 24] = [
    "ansible_check_mode",
    "ansible_collection_name",
    "ansible_connection",
    "ansible_diff_mode",
    "ansible_host",
    "ansible_managed",
    "ansible_play_name",
    "ansible_port",
    "ansible_role_name",
    "ansible_search_path",
    "ansible_ssh_user",
    "ansible_user",
    "ansible_verbosity",
    "ansible_version",
    "group_names",
    "inventory_dir",
    "inventory_file",
    "inventory_hostname",
    "inventory_hostname_short",
    "omit",
    "playbook_dir",
    "role_name",
    "role_names",
    "role_path",
];

/// In the place of a setting's value. The guest then reads the file itself, which takes a grant.
const WITHHELD: &str = "<withheld>";

pub fn is_public(variable: &str) -> bool {
    PUBLIC.contains(&variable)
}

/// Whether a variable can make the engine start a program of its choosing, or run a host's tasks on the controller.
pub fn chooses_a_program(variable: &str) -> bool {
    let endings = ["_exe", "_executable", "_args", "_flags", "_interpreter", "_interpreter_fallback", "_rsync_path"];
    let choices = ["_connection", "_become_method", "_provider", "_env_vars", "_kubeconfig", "_kubectl_config"];
    variable.starts_with("ansible_") && endings.iter().chain(&choices).any(|ending| variable.ends_with(ending))
}

/// Whether a file of filters or tests has Jinja pass its context, and with that the variables.
pub fn takes_context(source: &str) -> bool {
    ["pass_context", "contextfilter", "contextfunction"].iter().any(|decorator| source.contains(decorator))
}

/// An `ansible.cfg` without its comments, and without the values that may be secret, but for those in the section `own`.
pub fn without_secrets(config: &str, own: Option<&str>) -> String {
    let (mut kept, mut section, mut is_withheld) = (String::new(), "", false);
    for line in config.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with(['#', ';'])) {
        let setting = line.split_once(['=', ':']).filter(|_| !line.starts_with(char::is_whitespace));
        if line.starts_with('[') {
            (section, is_withheld) = (line, false);
        } else if let Some((key, value)) = setting {
            is_withheld = section.starts_with("[galaxy") || Some(section.trim()) != own && may_be_secret(key, value);
            kept.extend(is_withheld.then(|| format!("{key}= {WITHHELD}\n")));
        } else if let Some((key, _)) = line.split_once('=').filter(|(key, value)| may_be_secret(key, value)) {
            kept.extend((!std::mem::replace(&mut is_withheld, true)).then(|| format!("{key}= {WITHHELD}\n")));
        }
        kept.extend((!is_withheld).then(|| format!("{line}\n")));
    }
    kept
}

fn may_be_secret(key: &str, value: &str) -> bool {
    let key = key.to_lowercase();
    ["pass", "pw", "token", "secret", "key", "auth", "cred", "jwt", "webhook"].iter().any(|word| key.contains(word))
        || value.contains('@')
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_configuration_loses_its_secrets_and_keeps_the_rest() {
        let config =
            "[lookup_x]\nhost = a,\n  b\n# old_token = c\nToken: d\n  e\nurl = https://u:f@h\n[galaxy]\nid = g\n";
        let kept = "[lookup_x]\nhost = a,\n  b\nToken= <withheld>\nurl = <withheld>\n[galaxy]\nid = <withheld>\n";
        assert_eq!(super::without_secrets(config, None), kept);
        let config = "[callback_a]\ntoken = b\nto = d@e\n";
        assert_eq!(super::without_secrets(config, Some("[callback_a]")), config);
        let kept = "[callback_a]\ntoken = <withheld>\nto = <withheld>\n";
        assert_eq!(super::without_secrets(config, Some("[callback_c]")), kept);
    }
}
