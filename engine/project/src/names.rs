//! The rules for the names of variables, plug-ins and roles.

/// Whether a playbook may give a variable this name.
pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
        && !["True", "False", "None", "true", "false", "none", "not"].contains(&name)
}

/// A name without `ansible.builtin.` or `ansible.legacy.` before it.
pub fn short_name(name: &str) -> &str {
    name.strip_prefix("ansible.builtin.").or_else(|| name.strip_prefix("ansible.legacy.")).unwrap_or(name)
}

/// What a role is called when only its source, such as a repository's address, is given.
pub fn role_name_of_source(source: &str) -> &str {
    let source = source.split(',').next().unwrap_or(source);
    if !source.contains("://") && !source.contains('@') {
        return source;
    }
    let last = source.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or(source);
    last.strip_suffix(".git").or_else(|| last.strip_suffix(".tar.gz")).unwrap_or(last)
}
