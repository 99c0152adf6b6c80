//! A project's callbacks: choosing them, and running with them.

use std::sync::Arc;

use playbox_callbacks::{Chosen, Dispatcher, Invocation};
use playbox_runner::{Event, Observer, Outcome};
use playbox_transport::Cancel;
use playbox_value::{Map, Value};

use crate::failure::exit::BAD_OPTIONS;
use crate::failure::{Failure, Result};
use crate::project::Project;

impl Project {
    pub(crate) fn choose_callbacks(&self) -> Result<()> {
        let chosen = Chosen::of(&self.engine, &self.settings, &self.options.waive, self.options.heeds_stdout_callback);
        let chosen = self.masked(chosen.map_err(|diagnostics| Failure { diagnostics, code: BAD_OPTIONS }))?;
        self.callbacks.get_or_init(|| chosen);
        Ok(())
    }

    /// Whether a callback prints the run that was loaded, so that the observer should show only `Event::Printed`.
    pub fn has_output_callback(&self) -> bool {
        self.callbacks.get().is_some_and(Chosen::replaces_output)
    }

    /// What callbacks know of a run beside its events.
    pub fn invocation(&self) -> Invocation {
        Invocation {
            settings: self.settings.clone(),
            engine: self.engine.clone(),
            sandbox: self.sandbox.clone(),
            check: self.options.check,
            playbooks: self.options.playbooks.clone(),
            arguments: self.command_line(),
        }
    }

    pub(crate) fn with_callbacks(
        &self,
        observer: Arc<dyn Observer>,
        cancel: &Cancel,
        run: impl FnOnce(Arc<dyn Observer>) -> Outcome,
    ) -> Outcome {
        let Some(chosen) = self.callbacks.get().filter(|chosen| !chosen.is_empty()) else { return run(observer) };
        match Dispatcher::start(chosen, self.invocation(), observer.clone(), cancel.clone()).map(Arc::new) {
            Ok(dispatcher) => dispatcher.judge(&run(dispatcher.clone())),
            Err(error) => {
                let outcome = Outcome::default().aborted();
                observer.observe(&Event::Aborted(&self.engine.context.secrets.mask_diagnostic(&error)));
                observer.observe(&Event::Ended(&outcome));
                outcome
            }
        }
    }

    /// Of extra variables there are only the files' names, as the others may be secret and take a grant.
    fn command_line(&self) -> Map {
        let (settings, options) = (&self.settings, &self.options);
        let list = |items: &[String]| items.iter().collect::<Value>();
        let extra_vars =
            options.extra_vars.iter().map(|given| if given.starts_with('@') { given } else { crate::MASK });
        let inventory = self.inventory.sources().iter().map(|source| self.engine.context.secrets.mask_written(source));
        Map::from([
            ("args", list(&options.playbooks)),
            ("inventory", inventory.collect()),
            ("subset", options.limit.as_ref().into()),
            ("tags", if settings.tags.is_empty() { ["all"].into_iter().collect() } else { list(&settings.tags) }),
            ("skip_tags", list(&settings.skip_tags)),
            ("extra_vars", extra_vars.collect()),
            ("check", options.check.into()),
            ("diff", settings.diff.into()),
            ("verbosity", u64::from(settings.verbosity).into()),
            ("forks", settings.lookup("DEFAULT_FORKS").into()),
            ("connection", (&settings.connection).into()),
            ("remote_user", settings.remote_user.as_ref().into()),
            ("become", settings.r#become.into()),
            ("become_method", (&settings.become_method).into()),
            ("become_user", settings.lookup("DEFAULT_BECOME_USER").into()),
            ("force_handlers", settings.force_handlers.into()),
            ("flush_cache", options.flush_cache.into()),
            ("start_at_task", options.start_at_task.as_ref().into()),
            ("step", options.step.into()),
            ("syntax", false.into()),
        ])
    }
}
