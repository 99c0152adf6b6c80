//! The `debugger` keyword. Of Ansible's debugger there is only the stop, and the choice to go on or not.

use super::settle::Dispatch;
use crate::batch::Halt;
use crate::events::Event;
use crate::result::TaskResult;

impl Dispatch {
    pub(super) fn stop_at_breakpoint(&self, host: &str, result: &TaskResult) {
        let run = &self.batch.run;
        let is_due = match self.debugger.as_deref() {
            Some("always") => true,
            Some("on_failed") => result.failed && !result.is_ignored(),
            Some("on_unreachable") => result.unreachable,
            Some("on_skipped") => result.skipped,
            _ => false,
        };
        if !is_due {
            return;
        }
        while !run.cancel.is_cancelled() {
            let answer = match run.ask(&format!("[{host}] TASK: {} (debug)> ", self.name), true) {
                Ok(Some(answer)) => answer,
                Ok(None) => return run.warn("`debugger` cannot stop the run, as there is no terminal"),
                Err(error) => return self.batch.stop(Halt::Aborted(error)),
            };
            match answer.trim() {
                "c" | "continue" => return,
                "q" | "quit" => run.cancel.cancel(),
                other => {
                    run.emit(Event::Notice(&format!("playbox has no command `{other}`, only (c)ontinue and (q)uit")))
                }
            }
        }
    }
}
