//! Playbooks: the model that the runner executes, and the [`Loader`] that reads it.
//!
//! Loading expands imports and roles and settles inheritance, so a [`Task`] holds all that applies
//! to it. Templates are left for the runner, except where loading needs their values.

mod key_value;
mod keywords;
mod load;
mod loader;
mod play;
mod role;
mod scope;
mod tags;
mod task;

pub use key_value::{RAW_PARAMS, SplitError, split_key_values};
pub use keywords::{Keywords, Setting};
pub use loader::{IncludeTarget, Included, LoadError, LoadOptions, Loader, Modules, Salvaged};
pub use play::{Play, Playbook, Prompt};
pub use role::{Role, RoleKey};
pub use tags::TagFilter;
pub use task::{Action, ActionKind, Block, Include, Loop, LoopControl, Meta, Register, RoleSteps, Step, Task};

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
