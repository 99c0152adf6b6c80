//! Finds the user's credentials for a service, on the task's machine.
//!
//! This is the engine's job and not a module's, because the credentials decide which files are read,
//! which helper runs and which address is reached, and a module's word for those would grant anything.

pub mod aws;
mod kubeconfig;
pub mod kubernetes;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use jiff::{SignedDuration, Timestamp};
use playbox_agent::lock;
use playbox_transport::protocol::{self, Command, Details, Error, ErrorKind, Info, Query, Scope, SessionSettings};
use playbox_transport::{Failure, NoSources, Session, Settings};
use serde_json::{Map, Value};

use crate::Stop;
use crate::task::Task;

/// Credentials are renewed this long before they expire.
const MARGIN: SignedDuration = SignedDuration::from_secs(60);

pub(crate) enum Problem {
    /// For the module to report.
    Error(Error),
    Stop(Stop),
}

type Result<T> = std::result::Result<T, Problem>;

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl From<Stop> for Problem {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Self {
        Self::Stop(failure.into())
    }
}

fn invalid(message: impl Into<String>) -> Problem {
    Error::new(ErrorKind::Invalid, message).into()
}

fn is_fresh(expiry: Timestamp) -> bool {
    Timestamp::now().duration_until(expiry) > MARGIN
}

/// A helper program as one machine runs it: the machine, the arguments and the environment.
type Helper = (Settings, Vec<String>, Vec<(String, String)>);

/// What helper programs have printed, kept for the run until it expires, since they take a second to start.
#[derive(Default)]
pub(crate) struct Issued(Mutex<HashMap<Helper, (Value, Timestamp)>>);

/// Looks things up on the task's machine, with the engine's own reach.
pub(crate) struct Finder<'a> {
    task: &'a Task,
    arguments: &'a Map<String, Value>,
    info: Arc<Info>,
    session: Session,
}

impl<'a> Finder<'a> {
    pub fn new(task: &'a Task, arguments: &'a Map<String, Value>) -> Result<Self> {
        let environment = task.environment.clone();
        let settings =
            SessionSettings { environment, read: vec![Scope::tree("/")], read_only: true, ..Default::default() };
        let (info, session) = (task.machine.info(&task.cancel)?, task.machine.session(settings, task.cancel.clone()));
        Ok(Self { task, arguments, info, session })
    }

    fn argument(&self, name: &str) -> Option<String> {
        self.arguments.get(name).map(crate::arguments::python_text).filter(|text| !text.is_empty())
    }

    /// The first of some variables that is set and not empty.
    fn variable(&self, names: &[&str]) -> Option<String> {
        let variables = self.info.environment.iter().chain(&self.task.environment);
        let value = |name: &&str| variables.clone().rfind(|(known, _)| known == name).map(|(_, value)| value.clone());
        names.iter().filter_map(value).find(|value| !value.is_empty())
    }

    /// A file's absolute path and content, if it exists.
    fn read_optional(&self, path: &str) -> Result<Option<(String, Vec<u8>)>> {
        let mut path = self.task.expand_home(&self.task.machine, path)?;
        if !path.starts_with('/') {
            path = format!("{}/{path}", self.info.directory);
        }
        let details = Details { follow: true, content: true, access: false, extended: false };
        let entry =
            self.session.inspect(vec![Query { path: path.clone(), details, checksum: None }])?.pop().transpose()?;
        Ok(entry.flatten().map(|entry| (path, entry.content.unwrap_or_default())))
    }

    fn read(&self, path: &str) -> Result<Vec<u8>> {
        let missing = || Error::new(ErrorKind::NotFound, format!("{path} does not exist"));
        Ok(self.read_optional(path)?.ok_or_else(missing)?.1)
    }

    fn read_token(&self, path: &str) -> Result<String> {
        Ok(playbox_spelling::text(&self.read(path)?).trim().to_owned())
    }

    /// Runs a program that prints credentials as JSON, in which `expiry` points at when they expire.
    fn run_helper(
        &self,
        arguments: Vec<String>,
        environment: Vec<(String, String)>,
        expiry: &str,
        renew: bool,
    ) -> Result<Value> {
        let issued = &self.task.sandbox.0.issued.0;
        let helper = (
            self.task.machine.settings().clone(),
            arguments.clone(),
            [&self.task.environment[..], &environment].concat(),
        );
        if let Some((printed, _)) = lock(issued).get(&helper).filter(|(_, expiry)| !renew && is_fresh(*expiry)) {
            return Ok(printed.clone());
        }
        let program = arguments.first().cloned().unwrap_or_default();
        let command = Command { arguments, environment, effect: protocol::Effect::Observes, ..Default::default() };
        let output =
            self.session.run(vec![command], None)?.pop().ok_or_else(|| invalid("the helper did not run"))??;
        if output.status != 0 {
            let said = playbox_spelling::text(&output.stderr);
            return Err(invalid(format!(
                "The credential helper {program} failed with status {}: {}",
                output.status,
                said.trim()
            )));
        }
        let printed: Value = serde_json::from_slice(&output.stdout)
            .map_err(|error| invalid(format!("The credential helper {program} did not print JSON: {error}")))?;
        if let Some(expiry) = printed.pointer(expiry).and_then(Value::as_str).and_then(|text| text.parse().ok()) {
            lock(issued).insert(helper, (printed.clone(), expiry));
        }
        Ok(printed)
    }

    /// Replaces a file that only its user may read. Nothing rests on it, so a failure is passed over.
    fn update_cache(&self, path: &str, content: Vec<u8>) {
        let settings = SessionSettings { write: vec![Scope::file(path)], ..Default::default() };
        let write = protocol::Write {
            path: path.to_owned(),
            content: protocol::Content::Bytes(content),
            attributes: protocol::Attributes { mode: Some(0o600), ..Default::default() },
            follow: true,
            backup: false,
            exclusive: false,
            in_place_fallback: false,
            validate: Vec::new(),
        };
        let session = self.task.machine.session(settings, self.task.cancel.clone());
        let _ = session.apply(vec![protocol::Change::Write(write)], &mut NoSources);
    }

    fn fetch(&self, request: protocol::Request) -> Result<(u16, String)> {
        let (head, body) = self.session.fetch(request, &mut NoSources)??;
        Ok((head.status, playbox_spelling::into_text(body)))
    }
}

/// Reads a switch that may be an argument, a variable or a setting in a file.
fn is_on(text: &str) -> bool {
    playbox_value::Value::from(text).to_boolean() != Some(false)
}
