//! Where a policy or an audit log has its say over modules.

use std::sync::Arc;

use playbox_transport::{Forbidden, Guard, Machine};

use crate::Module;

/// A module that is about to run. The machine's context says for which task.
pub struct Subject<'a> {
    pub module: &'a Module,
    pub machine: &'a Machine,
    /// For Python, the paths that its arguments name, as they were written.
    pub named: &'a [String],
}

pub trait Warden: Send + Sync {
    /// Gives what will see the module's calls.
    fn admit(&self, subject: &Subject) -> Result<Arc<dyn Guard>, Forbidden>;

    /// Hears that a module went beyond its grant, or made a change in check mode.
    fn note_denial(&self, subject: &Subject, call: &str, attempt: &str);

    /// A chance to put a component into a cache that this process cannot write.
    fn fill_cache(&self, digest: &str);
}
