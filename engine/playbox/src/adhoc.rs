//! One task, as a play of its own.

use playbox_project::playbook::{Playbook, TextForm};
use playbox_value::yaml::{self, Node, Trust};
use playbox_value::{Diagnostic, Error, Map, Source, Span, Value};

use crate::failure::{Failure, Result};
use crate::project::Project;
use crate::surroundings::current_folder;

impl Project {
    /// The names of the hosts that an ad hoc task would run on.
    pub fn select(&self, pattern: &str) -> Result<Vec<String>> {
        self.check_limit(pattern)?;
        let hosts = self.masked(self.inventory.select(pattern))?;
        if hosts.is_empty() {
            self.engine.warn(Diagnostic::warning("No hosts matched, nothing to do"));
        }
        Ok(hosts.iter().map(|host| host.name.to_string()).collect())
    }

    /// A playbook that runs the settings' `module_name` with their `module_args`. With `background`, that is a job
    /// which may take so many seconds.
    pub fn adhoc(&self, pattern: &str, background: Option<u64>) -> Result<Playbook> {
        let settings = &self.settings;
        let (module, text) = (&*settings.module_name, settings.module_args.as_deref().unwrap_or_default());
        if text.is_empty() && playbox_runner::text_form(&self.sandbox, module) == TextForm::CommandLine {
            let error = Error::new(format!("the `{module}` module needs arguments"));
            return Err(Failure::options(error.with_hint("give them with -a, or choose another module with -m")));
        }
        // Arguments often carry passwords, so errors don't quote them.
        let source = Source::secret(format!("<adhoc '{module}' task>"), text);
        let span = source.span(0..text.len());
        let module_arguments = match serde_json::from_str::<serde_json::Value>(text) {
            Ok(json) if json.is_object() => yaml::parse(&source, Trust::Trusted, &mut Vec::new())?.to_value(),
            _ => Value::trusted(text, span.clone()),
        };
        let mut task = Map::from([(module, module_arguments)]);
        if let Some(seconds) = background {
            task.extend([("async", seconds), ("poll", settings.poll_interval)]);
        }
        if settings.bin_ansible_callbacks {
            self.choose_callbacks()?;
        }
        self.lone_task(pattern, task, &span)
    }

    /// A playbook that runs a module on the controller. The arguments are data: none is taken for a template.
    pub fn local_task(&self, module: &str, arguments: Map) -> Result<Playbook> {
        let local = Map::from([("ansible_connection", "local")]);
        let task = Map::from([(module, Value::from(arguments).untrusted()), ("vars", local.into())]);
        self.lone_task("localhost", task, &Source::secret(format!("<'{module}' task>"), "").span(0..0))
    }

    fn lone_task(&self, pattern: &str, task: Map, span: &Span) -> Result<Playbook> {
        let play = Map::from([
            ("name", "Ansible Ad-Hoc".into()),
            ("hosts", pattern.into()),
            ("gather_facts", false.into()),
            ("tasks", Value::from_iter([task])),
        ]);
        let folder = current_folder()?.join(self.settings.playbook_dir.clone().unwrap_or_default());
        self.load_plays(&Node::from_value(&Value::from_iter([play]), span), &folder.join("adhoc"))
    }
}
