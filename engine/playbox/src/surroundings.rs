//! What a run has from whoever starts it: a user, a policy, and a context of its own.

use std::path::PathBuf;
use std::sync::Arc;

use playbox_context::{Context, Listener};
use playbox_policy::Oversight;
use playbox_project::config::Settings;
use playbox_runner::Prompter;
use playbox_template::controller::Controller;
use playbox_value::{Error, Result};

/// The way to the user. With the methods as they are, nobody is there.
pub trait Frontend: Listener + Prompter {
    /// Told the settings as soon as they are read, before any warning about them.
    fn configure(&self, _controller: &dyn Controller, _settings: &Settings) {}

    /// `alternative` is the flag that gives the password without asking.
    fn password(&self, question: &str, _alternative: &str) -> Result<String> {
        Err(Error::new(format!("nobody is there to answer \"{}\"", question.trim_end_matches([':', ' ']))))
    }
}

struct Nobody;

impl Listener for Nobody {}
impl Prompter for Nobody {}
impl Frontend for Nobody {}

/// One for each run, unless they are to share their secrets. The default has no user and no policy.
#[derive(Clone)]
pub struct Surroundings {
    pub(crate) frontend: Arc<dyn Frontend>,
    pub(crate) oversight: Oversight,
    pub(crate) context: Context,
}

impl Default for Surroundings {
    fn default() -> Self {
        Self::new(Arc::new(Nobody), &Context::default())
    }
}

impl Surroundings {
    /// The run's secrets go into `context`, so that the caller can mask text of its own with them.
    pub fn new(frontend: Arc<dyn Frontend>, context: &Context) -> Self {
        Self { context: context.heard_by(frontend.clone()), frontend, oversight: Oversight::default() }
    }

    /// A typed password is masked from then on.
    pub(crate) fn password(&self, question: &str, alternative: &str) -> Result<String> {
        self.frontend.password(question, alternative).inspect(|password| self.context.secrets.hide(password))
    }
}

pub fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().map_err(|error| Error::io("cannot find", "the current folder", &error))
}
