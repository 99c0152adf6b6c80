//! Which tasks need their host's connection.

use playbox_language::playbook::{ActionKind, Meta, Task};

use crate::Action;

/// Whether a task needs its host's connection.
pub fn connects(task: &Task) -> bool {
    match task.action.kind {
        ActionKind::Meta(meta) => meta == Meta::ResetConnection,
        ActionKind::Include(_) | ActionKind::Unknown => false,
        ActionKind::Module | ActionKind::Templated(_) => Action::named(&task.action.name).is_none_or(Action::connects),
    }
}
