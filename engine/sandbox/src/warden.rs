//! Where a policy or an audit log has its say over modules.

use std::sync::{Arc, OnceLock};

use playbox_manifest::Needs;
use playbox_transport::{Guard, Machine};

use crate::task::Task;
use crate::{Denial, Module, Stop};

/// A module that is about to run.
pub struct Subject<'a> {
    pub task: &'a str,
    pub host: &'a str,
    pub module: &'a Module,
    pub builtin: bool,
    pub granted: &'a Needs,
    pub machine: &'a Machine,
}

pub trait Warden: Send + Sync {
    /// Gives what will see the module's calls. An error is the reason that it may not run.
    fn admit(&self, subject: &Subject) -> Result<Arc<dyn Guard>, String>;

    /// Hears that a module went beyond its grant, or made a change in check mode.
    fn note_denial(&self, subject: &Subject, call: &str, attempt: &str);

    /// A chance to put a component into a cache that this process cannot write.
    fn fill_cache(&self, digest: &str);
}

pub(crate) static WARDEN: OnceLock<Box<dyn Warden>> = OnceLock::new();

/// It holds for every sandbox of the process, and for good.
pub fn appoint(warden: Box<dyn Warden>) {
    WARDEN.get_or_init(|| warden);
}

/// Runs a task's module under the warden, if there is one.
pub(crate) fn oversee<T>(
    mut task: Task,
    module: &Module,
    run: impl FnOnce(Task) -> Result<T, Stop>,
) -> Result<T, Stop> {
    let Some(warden) = WARDEN.get() else { return run(task) };
    let (observer, host, machine) = (task.observer.clone(), task.host.clone(), task.machine.clone());
    let subject = Subject {
        task: observer.as_ref().map_or("", |observer| observer.task()),
        host: &host,
        module,
        builtin: module.component.builtin,
        granted: module.granted(),
        machine: &machine,
    };
    let guard = warden.admit(&subject).map_err(Denial::Policy)?;
    if let Some(way) = &mut task.way {
        // A delegated task reaches its own host too, so that login must be allowed as well.
        let of_host = match way.host.settings() == machine.settings() {
            true => guard.clone(),
            false => warden.admit(&Subject { machine: &way.host, ..subject }).map_err(Denial::Policy)?,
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
