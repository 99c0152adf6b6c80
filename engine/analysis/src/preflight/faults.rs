//! What can be seen to be wrong with one task.

use std::rc::Rc;
use std::sync::Arc;

use playbox_project::playbook::Task;
use playbox_project::short_name;
use playbox_runner::Action;
use playbox_runner::arguments::WrittenArguments;
use playbox_template::Engine;
use playbox_value::Diagnostic;

use super::templates::{Files, Reading};
use super::{Lack, Provider};
use crate::forecast::Sight;

#[derive(Clone)]
pub struct Fault {
    pub diagnostic: Diagnostic,
    pub certainty: Certainty,
    pub lack: Option<Lack>,
}

/// When a fault is sure to fail its task. The surest come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// Whatever the task's conditions come to.
    OnReaching,
    OnRunning,
    /// On running, unless an earlier task puts it right or the result makes it moot.
    /// `check` calls that an error, and `run` gives it its chance.
    Likely,
    /// Never: it may be in a part that is not evaluated.
    Possible,
    /// Never: it is in an argument that is written to be left out.
    UnlessOmitted,
}

impl Fault {
    pub fn new(diagnostic: Diagnostic, certainty: Certainty) -> Self {
        Self { diagnostic, certainty, lack: None }
    }

    /// Whether its task is left out of those that playbox can run.
    pub fn stops_task(&self) -> bool {
        self.certainty <= Certainty::Likely || self.lack.is_some()
    }
}

pub struct Inspection<'a> {
    pub task: &'a Arc<Task>,
    pub sight: &'a Sight,
    pub engine: &'a Engine,
    pub provider: Provider,
    pub arguments: WrittenArguments<'a>,
    pub faults: Vec<Fault>,
    pub readings: Vec<Rc<Reading>>,
    /// Those of them that are evaluated whenever the task runs.
    pub sure_readings: Vec<Rc<Reading>>,
    /// Those of the variables that the task reads.
    pub variable_readings: Vec<Reading>,
}

impl<'a> Inspection<'a> {
    pub fn new(task: &'a Arc<Task>, sight: &'a Sight) -> Self {
        let (provider, arguments) = (Provider::of(task, &sight.run.sandbox), WrittenArguments::of(task));
        let (faults, readings, sure_readings, variable_readings) = Default::default();
        Self {
            task,
            sight,
            engine: &sight.run.engine,
            provider,
            arguments,
            faults,
            readings,
            sure_readings,
            variable_readings,
        }
    }

    /// `has_unknown` says that some variables come from files that only a run can read.
    pub fn examine(&mut self, files: &mut Files, has_unknown: bool) {
        let action = &self.task.action;
        match (&self.provider, Action::named(&action.name)) {
            (Provider::Nothing, _) => {
                self.lacks("module", short_name(&action.written), self.unknown_module(), Certainty::OnRunning);
            }
            (Provider::Python, _) => self.python_module(),
            (Provider::Engine, Some(own)) => self.action_arguments(own, has_unknown),
            (Provider::Component(module), _) => self.declared_arguments(module.clone().signature(), has_unknown),
            _ => {}
        }
        self.template_files(files);
        self.templates();
        self.faults.extend(super::keywords::of_task(self.task, self.sight));
    }

    fn unknown_module(&self) -> Diagnostic {
        let action = &self.task.action;
        match short_name(&action.written) {
            "import_playbook" => Diagnostic::new("`import_playbook` is not a task").with_hint("put it among the plays"),
            _ => playbox_runner::unknown(&self.sight.run.sandbox, &action.written),
        }
        .at(&action.span)
    }

    pub fn add(&mut self, diagnostic: Diagnostic, certainty: Certainty) {
        self.faults.push(Fault::new(diagnostic, certainty));
    }

    pub fn lacks(&mut self, kind: &'static str, name: &str, diagnostic: Diagnostic, certainty: Certainty) {
        self.faults.push(Fault { diagnostic, certainty, lack: Some(Lack { kind, name: name.to_owned() }) });
    }
}
