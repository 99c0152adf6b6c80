//! `log` and `modules`: what a module does within its own task.

use playbox_value::{Map, Value};

use super::wit::task::{Diff, Failure, Outcome, TextDiff};
use super::wit::{log, modules};
use super::{Call, Gate, denied};
use crate::Stop;
use crate::task::Task;

/// How deep modules may run one another.
const DEPTH_LIMIT: u8 = 4;

impl Gate {
    /// Refuses to build an answer that the module's memory could not hold.
    pub(super) fn admit_size(&self, size: usize) -> Result<(), Stop> {
        match size > self.task.sandbox.0.limits.memory {
            true => {
                Err(Stop::Trapped("the module asked for an answer that is larger than its limit on memory".to_owned()))
            }
            false => Ok(()),
        }
    }
}

impl log::Host for Gate {
    fn write(&mut self, line: String) -> Call<()> {
        Ok(self.log.write_line(&line)?)
    }

    fn progress(&mut self, mut status: String) -> Call<()> {
        if let Some(observer) = &self.task.observer {
            status.truncate(status.floor_char_boundary(500));
            observer.progress(&status);
        }
        Ok(())
    }
}

impl modules::Host for Gate {
    fn run(&mut self, name: String, arguments: String) -> Call<Outcome> {
        let module = self.task.sandbox.catalogue().find(&name);
        let name = module.as_ref().map_or(name.as_str(), |module| module.name());
        if !self.grant.allows_module(name) {
            return Err(denied("modules.run", format!("run the module {name}"), "modules", name).into());
        }
        if self.task.depth == DEPTH_LIMIT {
            return Err(Stop::Trapped(format!("`{}` runs modules more than {DEPTH_LIMIT} deep", self.module)).into());
        }
        let (Some(module), Ok(mut arguments)) = (&module, serde_json::from_str::<serde_json::Map<_, _>>(&arguments))
        else {
            let problem = if module.is_some() { "takes a JSON object" } else { "is not a module that playbox has" };
            return Ok(failed(format!("`{name}` {problem}"), None));
        };
        // A built-in passes on the task's own nulls. To any other module, a null is how JSON says "none".
        arguments.retain(|_, value| self.builtin || !value.is_null());
        match (Task { depth: self.task.depth + 1, ..self.task.clone() }).run(module, arguments, None) {
            Ok(mut outcome) => {
                std::mem::take(&mut outcome.log).into_iter().try_for_each(|line| log::Host::write(self, line))?;
                Ok(hand_back(outcome))
            }
            Err(Stop::Arguments(error)) => Ok(failed(error.message, error.parameter)),
            Err(stop) => Err(stop.into()),
        }
    }
}

fn failed(message: String, parameter: Option<String>) -> Outcome {
    hand_back(crate::Outcome { failure: Some(crate::Failure { message, parameter }), ..Default::default() })
}

fn hand_back(outcome: crate::Outcome) -> Outcome {
    Outcome {
        changed: outcome.changed,
        skipped: outcome.skipped,
        failure: outcome.failure.map(|crate::Failure { message, parameter }| Failure { message, parameter }),
        data: encode(&outcome.data.into()),
        facts: outcome.facts.map(|facts| encode(&facts.into())),
        diffs: outcome.diffs.iter().map(hand_back_diff).collect(),
        warnings: outcome.warnings,
        secrets: outcome.secrets,
    }
}

fn encode(value: &Value) -> String {
    value.to_json().to_string()
}

fn hand_back_diff(diff: &Map) -> Diff {
    let text = |key: &str| diff.get(key).and_then(Value::as_str).unwrap_or_default().to_owned();
    match (diff.get("before"), diff.get("after")) {
        (Some(before @ Value::Map(_)), Some(after)) => Diff::State((encode(before), encode(after))),
        (Some(_), _) => Diff::Text(TextDiff {
            before_header: text("before_header"),
            after_header: text("after_header"),
            before: text("before"),
            after: text("after"),
        }),
        (None, _) => Diff::Prepared(text("prepared")),
    }
}
