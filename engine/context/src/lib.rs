//! What goes with every act of a run: the run's secrets, who hears its warnings, the task that acts,
//! and whether this is only a trial.
//!
//! Templates, machines and modules each carry a [`Context`], and show it to a policy or an audit log.

mod secrets;
mod trial;

use std::sync::Arc;

use playbox_value::{Diagnostic, Severity};

pub use secrets::{MASK, Secrets, StreamMask, is_password_variable, is_secret_name};
pub use trial::{Trial, Tried};

/// A new one is that of a new run, which knows no secret yet. Clones share the run's secrets.
#[derive(Clone, Default)]
pub struct Context {
    pub secrets: Secrets,
    listener: Option<Arc<dyn Listener>>,
    activity: Option<Arc<Activity>>,
    trial: Option<Arc<Trial>>,
}

/// Hears what is said to the user apart from a run's events. It has been masked.
pub trait Listener: Send + Sync {
    fn warn(&self, _warning: &Diagnostic) {}

    /// What a command has done, such as installing a role.
    fn say(&self, _text: &str) {}
}

/// A task at work, by its name and its host's.
#[derive(Clone, Debug)]
pub struct Activity {
    pub task: String,
    pub host: String,
}

impl Context {
    #[must_use]
    pub fn heard_by(&self, listener: Arc<dyn Listener>) -> Self {
        Self { listener: Some(listener), ..self.clone() }
    }

    pub fn warn(&self, warning: Diagnostic) {
        if let Some(listener) = self.listener.as_ref().filter(|_| !self.is_trial()) {
            listener.warn(&self.secrets.mask_diagnostic(&warning.with_severity(Severity::Warning)));
        }
    }

    pub fn say(&self, text: &str) {
        self.listener.iter().for_each(|listener| listener.say(&self.secrets.mask_written(text)));
    }

    #[must_use]
    pub fn for_task(&self, task: &str, host: &str) -> Self {
        Self { activity: Some(Arc::new(Activity { task: task.to_owned(), host: host.to_owned() })), ..self.clone() }
    }

    /// For what outlasts the task that began it.
    #[must_use]
    pub fn for_run(&self) -> Self {
        Self { activity: None, trial: None, ..self.clone() }
    }

    /// For doing work ahead of its time, only to see what it would ask for. A trial leaves no trace: it reaches no
    /// machine, gives no warning, and is not in the audit log. Lookups, the clock and chance fail in it.
    #[must_use]
    pub fn on_trial(&self) -> Self {
        Self { trial: Some(Arc::default()), ..self.clone() }
    }

    pub fn activity(&self) -> Option<&Activity> {
        self.activity.as_deref()
    }

    pub fn trial(&self) -> Option<&Trial> {
        self.trial.as_deref()
    }

    pub fn is_trial(&self) -> bool {
        self.trial.is_some()
    }
}
