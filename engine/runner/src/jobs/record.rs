//! A job's file on its host: where it is, and the results that go into it and come out of it.

use std::convert::Infallible;
use std::time::Duration;

use playbox_template::splitlines;
use playbox_transport::protocol::Info;
use playbox_transport::{Answer, Cancel, Failure, JobFile, JobReport, Machine};
use playbox_value::{Error, Map, Result, Value, expand};
use serde_json::Value as Json;

use crate::attempt::Attempt;
use crate::keyword;
use crate::result::{Rank, TaskResult};
use crate::run::cancelled;

const USUAL_FOLDER: &str = "~/.ansible_async";
/// A policy's job has no home, and a temporary folder of its own.
const CONFINED_FOLDER: &str = "$TMPDIR/.ansible_async";

const LOST: &str = "The job ended without a result: its host rebooted, it was killed, or the run that carried its \
    module was cut short. Its work may be partly done";

/// Why a job's file could not be used.
pub enum Trouble {
    Unreachable(String),
    Other(Error),
}

impl std::fmt::Display for Trouble {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Unreachable(message) => message.fmt(formatter),
            Self::Other(error) => error.fmt(formatter),
        }
    }
}

impl From<Error> for Trouble {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl From<Failure> for Trouble {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Unreachable(message) => Self::Unreachable(message),
            Failure::Cancelled | Failure::TimedOut => Self::Other(cancelled()),
            failure => Self::Other(Error::new(failure.to_string())),
        }
    }
}

pub fn settle(outcome: Result<TaskResult, Trouble>) -> Result<TaskResult> {
    match outcome {
        Ok(result) => Ok(result),
        Err(Trouble::Unreachable(message)) => Ok(TaskResult::unreachable(message)),
        Err(Trouble::Other(error)) => Err(error),
    }
}

pub fn require<T>(answer: Answer<T>) -> Result<T, Trouble> {
    let hint = "`ansible_async_dir` names the folder for the files of `async` jobs";
    Ok(answer?.map_err(|error| Error::new(error.message).with_hint(hint))?)
}

#[derive(Clone)]
pub struct Record {
    pub id: String,
    pub file: JobFile,
}

impl Record {
    pub fn locate(attempt: &Attempt, machine: Machine, id: String) -> Result<Self, Trouble> {
        let variables = attempt.variables.target();
        let written =
            variables.defined("ansible_async_dir").map(|value| variables.scope().render(&value)).transpose()?;
        let named = written.filter(|value| !value.is_omit()).as_ref().and_then(keyword::scalar_text);
        let folder = match named.as_ref().or(attempt.run.settings.async_dir.as_ref()) {
            Some(folder) if machine.is_under_policy() && folder != USUAL_FOLDER => {
                let message = "Under a policy, `async_dir` cannot be set: it would let any task write in any folder";
                return Err(Error::new(message).into());
            }
            _ if machine.is_under_policy() && machine.is_local() => CONFINED_FOLDER,
            folder => folder.map_or(USUAL_FOLDER, String::as_str),
        };
        let folder = resolve(folder, &machine, &*machine.info(attempt.cancel)?, attempt.cancel)?;
        Ok(Self { file: JobFile { machine, path: format!("{}/{id}", folder.trim_end_matches('/')) }, id })
    }

    /// Only such a name is looked for, so that `async_status` can neither read nor remove any other file.
    fn is_well_named(&self) -> bool {
        let numbers = self.id.strip_prefix('j').unwrap_or(&self.id).split_once('.');
        let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        numbers.is_some_and(|(first, second)| is_number(first) && is_number(second))
    }

    pub fn store(&self, result: &TaskResult, cancel: &Cancel) -> Result<(), Trouble> {
        let mut data = result.to_map();
        for derived in ["exception", "stdout_lines", "stderr_lines"] {
            data.remove(derived);
        }
        require(self.file.finish(Value::from(data).to_json().to_string(), cancel)).map(drop)
    }

    /// The job's result, if it ends within `patience`.
    pub fn read(&self, patience: Duration, cancel: &Cancel) -> Result<Option<TaskResult>, Trouble> {
        let report = if self.is_well_named() { require(self.file.read(patience, cancel))? } else { JobReport::Missing };
        let content = match report {
            JobReport::Running => return Ok(None),
            JobReport::Content(content) => content,
            JobReport::Lost => return Ok(Some(TaskResult::failure(Error::new(LOST)))),
            _ => return Ok(Some(missing())),
        };
        // Ansible's own file is empty for a moment.
        if content.is_empty() {
            return Ok(None);
        }
        let data = serde_json::from_slice::<Json>(&content).ok().and_then(|json| Value::from(&json).to_map());
        let data = data.ok_or_else(|| Error::new(format!("{} does not hold a job's result", self.file.path)))?;
        let is_running =
            data.contains_key("started") && data.get("finished").and_then(Value::to_boolean) == Some(false);
        Ok((!is_running).then(|| revive(data)))
    }

    /// Removes the file. A job that is running goes on.
    pub fn erase(&self, cancel: &Cancel) -> Result<TaskResult, Trouble> {
        let is_erased = self.is_well_named() && require(self.file.erase(cancel))? == JobReport::Done;
        let mut result = self.describe(Some(if is_erased { TaskResult::default() } else { missing() }));
        result.data.remove("results_file");
        result.data.insert("erased", &self.file.path);
        result.data.extend(["started", "finished"].map(|key| (key, !is_erased)));
        Ok(result)
    }

    /// What `async_status` gives for a job with this result, or with none yet.
    pub fn describe(&self, result: Option<TaskResult>) -> TaskResult {
        let (is_finished, mut result) = (result.is_some(), result.unwrap_or_default());
        for (text, lines) in [("stdout", "stdout_lines"), ("stderr", "stderr_lines")] {
            let text = result.data.make_mut().entry(text.into()).or_insert_with(|| "".into()).clone();
            let split = || splitlines(text.as_str().unwrap_or_default()).into_iter().collect();
            result.data.make_mut().entry(lines.into()).or_insert_with(split);
        }
        result.data.extend(&self.marks(is_finished));
        result
    }

    pub fn marks(&self, is_finished: bool) -> Map {
        Map::from([
            ("ansible_job_id", Value::from(&self.id)),
            ("started", true.into()),
            ("finished", is_finished.into()),
            ("results_file", (&self.file.path).into()),
        ])
    }
}

/// The absolute path of `folder`, as the task's user on the machine reads it.
fn resolve(folder: &str, machine: &Machine, info: &Info, cancel: &Cancel) -> Result<String, Failure> {
    let variable =
        |name: &str| info.environment.iter().rfind(|(known, _)| known == name).map(|(_, value)| value.clone());
    let Ok(folder) = expand::variables(folder, |name| Ok::<_, Infallible>(variable(name)));
    let folder = expand::home(&folder, |user| {
        if user.is_empty() {
            return Ok(Some(info.home.clone()));
        }
        let (mut users, _) =
            machine.session(Default::default(), cancel.clone()).accounts(vec![user.into()], Vec::new())?;
        Ok::<_, Failure>(users.pop().flatten().map(|user| user.home))
    })?;
    Ok(if folder.starts_with('/') { folder } else { format!("{}/{folder}", info.directory.trim_end_matches('/')) })
}

fn missing() -> TaskResult {
    TaskResult::failure(Error::new("could not find job"))
}

fn revive(mut data: Map) -> TaskResult {
    let mut flag = |name| data.remove(name).as_ref().and_then(Value::to_boolean);
    let (changed, skipped, failed) = (flag("changed") == Some(true), flag("skipped") == Some(true), flag("failed"));
    // Only the connection can say that.
    data.remove("unreachable");
    let failed =
        failed.unwrap_or_else(|| data.get("rc").is_some_and(|status| !status.is_none() && status.to_str() != "0"));
    let message = data.get("msg").map_or_else(|| "The job failed".into(), |message| message.to_str().into_owned());
    let facts = data.get("ansible_facts").and_then(Value::to_map);
    let result = TaskResult { changed, skipped, data, ..TaskResult::default() };
    let result = facts.into_iter().fold(result, |result, facts| result.assigning(Rank::Fact, facts));
    if failed { result.failing(Error::new(message)) } else { result }
}
