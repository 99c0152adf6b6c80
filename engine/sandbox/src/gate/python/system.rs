//! `system.*`: variables, accounts, names and the time zone. Each call tells one thing, so that hosts share images.

use indexmap::IndexMap;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use playbox_manifest::Privilege;
use playbox_transport::protocol::posix::Operation;
use playbox_transport::protocol::{Command, Effect, Identity};
use serde::Deserialize;
use serde_json::json;

use super::state::{Answered, dispatch, misfit};
use crate::Stop;
use crate::gate::{Gate, denied, ended};
use crate::python::Message;

const ACCOUNTS: &str = "system.accounts";

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    Variable {
        name: String,
    },
    /// Those that the module may read.
    Variables {},
    Uid {},
    Gid {},
    Groups {},
    Umask {},
    Directory {},
    Name {
        part: Part,
    },
    Processors {},
    /// By name, or else by number.
    User {
        key: String,
    },
    Group {
        key: String,
    },
    AllAccounts {
        of_groups: bool,
    },
    /// `zone` is the value of `TZ`.
    Offset {
        seconds: i64,
        zone: Option<String>,
    },
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Part {
    System,
    Node,
    Release,
    Version,
    Machine,
}

impl Gate {
    pub(super) fn answer_system(&mut self, call: &str, request: &Message) -> Result<Message, Stop> {
        dispatch(call, request, |asked| self.tell_of_system(asked))
    }

    fn tell_of_system(&mut self, request: Request) -> Answered {
        let info = self.task.machine.info(&self.task.cancel).map_err(Stop::from)?;
        Ok(match request {
            // Libraries try dozens of names, and that one is not set is no secret.
            Request::Variable { name } => match self.task.variable(&self.task.machine, &name)? {
                Some(_) if !self.grant.allows_reading_variable(&name) => {
                    return Err(denied("env.get", format!("read the variable {name}"), "env", &name).into());
                }
                value => Message::of(value),
            },
            Request::Variables {} => {
                let all = self.task_variables()?.into_iter();
                Message::of(Vec::from_iter(all.filter(|(name, _)| self.grant.allows_reading_variable(name))))
            }
            Request::Uid {} => Message::of(info.uid),
            Request::Gid {} => Message::of(info.gid),
            Request::Umask {} => Message::of(info.umask),
            Request::Directory {} => Message::of(&info.directory),
            // Only Linux gives an agent a boot's id, so this common question needs no round trip.
            Request::Name { part: Part::System } if !info.machine.trim().is_empty() => Message::of("Linux"),
            Request::Name { part } => {
                let identity = self.identity()?;
                Message::of(match part {
                    Part::System => &identity.system,
                    Part::Node => &identity.node_name,
                    Part::Release => &identity.release,
                    Part::Version => &identity.version,
                    Part::Machine => &identity.machine,
                })
            }
            Request::Processors {} => Message::of(self.identity()?.processors),
            Request::Groups {} => {
                let names = self.identity()?.user.iter().flat_map(|user| user.groups.clone()).collect();
                let (_, groups) = self.machine.accounts(Vec::new(), names).map_err(ended(ACCOUNTS))?;
                Message::of(Vec::from_iter(groups.into_iter().flatten().map(|group| group.gid).chain([info.gid])))
            }
            Request::User { key } => {
                Message::of(self.machine.accounts(vec![key], Vec::new()).map_err(ended(ACCOUNTS))?.0.pop().flatten())
            }
            Request::Group { key } => {
                Message::of(self.machine.accounts(Vec::new(), vec![key]).map_err(ended(ACCOUNTS))?.1.pop().flatten())
            }
            Request::AllAccounts { of_groups } => self.list_accounts(if of_groups { "group" } else { "passwd" })?,
            Request::Offset { seconds, zone } => {
                let moment = Timestamp::from_second(seconds).unwrap_or(Timestamp::UNIX_EPOCH);
                let zone = self.zone(zone)?;
                let there = zone.to_offset_info(moment);
                Message::of(json!([there.offset().seconds(), there.dst().is_dst(), there.abbreviation()]))
            }
        })
    }

    /// The login's variables, with the task's on top.
    pub(super) fn task_variables(&self) -> Result<IndexMap<String, String>, Stop> {
        let info = self.task.machine.info(&self.task.cancel)?;
        Ok(info.environment.iter().chain(&self.task.environment).cloned().collect())
    }

    fn identity(&mut self) -> Result<&Identity, Stop> {
        Ok(match &mut self.machine_state.identity {
            Some(identity) => identity,
            unknown => unknown.insert(self.machine.identify().map_err(ended("system.identify"))?),
        })
    }

    fn list_accounts(&self, database: &str) -> Answered {
        self.require(ACCOUNTS, Privilege::System, "list all accounts")?;
        let arguments = vec!["getent".to_owned(), database.to_owned()];
        let command = Command { arguments, effect: Effect::Observes, ..Command::default() };
        let output = self.machine.run(vec![command], None).map_err(ended(ACCOUNTS))?.pop().ok_or_else(misfit)??;
        if output.status != 0 {
            return Err(Stop::Machine(format!("`getent {database}` ended with status {}", output.status)).into());
        }
        Ok(Message::default().with(output.stdout))
    }

    /// As in the C library, a name is first a file's and then a rule, and what is neither means UTC.
    fn zone(&mut self, variable: Option<String>) -> Answered<TimeZone> {
        if let Some((_, zone)) = self.machine_state.zone.as_ref().filter(|(known, _)| *known == variable) {
            return Ok(zone.clone());
        }
        let name = variable.as_deref().map(|name| name.trim_start_matches(':'));
        let rules = self.pass_on("clock.now", Operation::Zone(name.map(str::to_owned)))?.body;
        let zone = TimeZone::tzif("local", &rules).or_else(|_| TimeZone::posix(name.unwrap_or_default()));
        let zone = zone.unwrap_or(TimeZone::UTC);
        self.machine_state.zone = Some((variable, zone.clone()));
        Ok(zone)
    }
}
