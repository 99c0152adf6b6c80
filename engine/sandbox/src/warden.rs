//! Where a policy or an audit log has its say over modules.

use std::sync::Arc;

use playbox_transport::{Forbidden, Guard, Machine};

use crate::task::Task;
use crate::{Denial, Module, Stop};

/// A module that is about to run. The machine's context says for which task.
pub struct Subject<'a> {
    pub module: &'a Module,
    pub machine: &'a Machine,
}

pub trait Warden: Send + Sync {
    /// Gives what will see the module's calls.
    fn admit(&self, subject: &Subject) -> Result<Arc<dyn Guard>, Forbidden>;

    /// Hears that a module went beyond its grant, or made a change in check mode.
    fn note_denial(&self, subject: &Subject, call: &str, attempt: &str);

    /// A chance to put a component into a cache that this process cannot write.
    fn fill_cache(&self, digest: &str);
}

/// Runs a task's module under the warden, if there is one.
pub(crate) fn oversee<T>(
    mut task: Task,
    module: &Module,
    run: impl FnOnce(Task) -> Result<T, Stop>,
) -> Result<T, Stop> {
    let Some(warden) = task.sandbox.0.warden.clone() else { return run(task) };
    let machine = task.machine.clone();
    let subject = Subject { module, machine: &machine };
    let guard = warden.admit(&subject).map_err(|Forbidden(reason)| Denial::Policy(reason))?;
    if let Some(way) = &mut task.way {
        // A delegated task reaches its own host too, so that login must be allowed as well.
        let of_host = match way.host.settings() == machine.settings() {
            true => guard.clone(),
            false => warden
                .admit(&Subject { machine: &way.host, ..subject })
                .map_err(|Forbidden(reason)| Denial::Policy(reason))?,
        };
        (way.host, way.login) = (way.host.guarded(of_host.clone()), way.login.guarded(of_host));
    }
    (task.machine, task.controller) = (task.machine.guarded(guard.clone()), task.controller.guarded(guard));
    run(task).inspect_err(|stop| {
        if let Stop::Denied(Denial::Grant { call, attempt, .. } | Denial::CheckMode { call, attempt }) = stop {
            warden.note_denial(&subject, call, attempt);
        }
    })
}
