//! When a task stops in the debugger, and running it again from there.

use playbox_project::playbook::Task;
use playbox_value::Result;

use super::settle::Dispatch;
use crate::batch::{Halt, Member};
use crate::debugger::{Choice, Debugger};
use crate::events::{Event, Status};
use crate::keyword::{Keyword, Render};
use crate::result::TaskResult;
use crate::task::{Execution, Finished};

/// A value of the `debugger` keyword.
#[derive(Clone, Copy, PartialEq)]
pub enum Breakpoint {
    Always,
    Never,
    OnFailed,
    OnUnreachable,
    OnSkipped,
}

impl Breakpoint {
    pub fn of(task: &Task, scope: &dyn Render) -> Result<Option<Self>> {
        task.keywords.debugger.read(scope, "always, never, on_failed, on_unreachable or on_skipped", |value| {
            Some(match value.as_str()? {
                "always" => Self::Always,
                "never" => Self::Never,
                "on_failed" => Self::OnFailed,
                "on_unreachable" => Self::OnUnreachable,
                "on_skipped" => Self::OnSkipped,
                _ => return None,
            })
        })
    }
}

impl Dispatch {
    /// Runs the task as often as the user asks. Only the last result counts. Also says whether it has been reported.
    pub(super) fn run_with_debugger(&self, member: &Member) -> (Finished, bool) {
        let (run, execution) = (&self.batch.run, self.execution(member));
        let mut finished = execution.run();
        if self.task.keywords.debugger.is_none() && !self.batch.plan.stops_at_failures {
            return (finished, false);
        }
        let mut variables = execution.variables();
        // A file that cannot be loaded has failed the task.
        let _ = variables.load_files();
        let breakpoint = Breakpoint::of(&self.task, &variables.scope()).unwrap_or_else(|error| {
            self.batch.stop(Halt::Aborted(error));
            None
        });
        let mut debugger = Debugger::new(self.reference(), &member.host.name, variables);
        while self.stops_at(breakpoint, &finished.result) {
            let floor = run.floor.take();
            if !finished.includes() {
                self.report(member, &finished.result, self.is_rescuable);
            }
            match debugger.converse(&finished.result) {
                Ok(Choice::Redo) => drop(floor),
                choice => {
                    match choice {
                        Ok(Choice::Quit) => run.cancel.cancel(),
                        Err(error) if !run.cancel.is_cancelled() => self.batch.stop(Halt::Aborted(error)),
                        _ => {}
                    }
                    return (finished, true);
                }
            }
            // The next run may find nothing left to change.
            if !self.notify(member, &finished.result) {
                return (finished, true);
            }
            run.emit(Event::Redo { task: self.reference(), host: &member.host.name });
            run.emit(Event::HostStarted { task: self.reference(), host: &member.host.name });
            let again = Execution { upcoming: &[], arguments: Some(&debugger.arguments), ..self.execution(member) };
            finished = again.run_with(debugger.variables.clone());
        }
        (finished, false)
    }

    fn stops_at(&self, breakpoint: Option<Breakpoint>, result: &TaskResult) -> bool {
        let (batch, status) = (&self.batch, result.status());
        let is_excused = result.is_ignored() && batch.run.settings.task_debugger_ignore_errors;
        let (has_failed, is_unreachable) = (status == Status::Failed && !is_excused, status == Status::Unreachable);
        match breakpoint {
            _ if batch.run.cancel.is_cancelled() || batch.halt().is_some() => false,
            Some(Breakpoint::Never) => false,
            Some(Breakpoint::Always) => true,
            Some(Breakpoint::OnFailed) if has_failed => true,
            Some(Breakpoint::OnUnreachable) if is_unreachable => true,
            Some(Breakpoint::OnSkipped) if status == Status::Skipped => true,
            _ => batch.plan.stops_at_failures && (has_failed || is_unreachable),
        }
    }
}
