//! `env`, `system` and `clock`.

use std::time::Duration;

use indexmap::IndexMap;
use playbox_manifest::Privilege;
use playbox_value::expand;

use super::convert::Convert;
use super::wit::clock::{self, LocalTime};
use super::wit::env;
use super::wit::files::Query;
use super::wit::system::{self, Findings, Group, Identity, Network, User};
use super::{Answer, Call, Gate, denied, relay};
use crate::Stop;

const RANDOM_LIMIT: u32 = 1 << 20;

impl Gate {
    fn refuse_trial(&self) -> Result<(), Stop> {
        if self.task.machine.is_trial() { Err(Stop::Cancelled) } else { Ok(()) }
    }

    fn variable(&self, call: &'static str, name: &str) -> Result<Option<String>, Stop> {
        match self.grant.allows_reading_variable(name) {
            true => self.task.variable(&self.task.machine, name),
            false => Err(denied(call, format!("read the variable {name}"), "env", name)),
        }
    }
}

impl env::Host for Gate {
    fn get(&mut self, name: String) -> Call<Option<String>> {
        Ok(self.variable("env.get", &name)?)
    }

    fn all(&mut self) -> Call<Vec<(String, String)>> {
        let info = self.task.machine.info(&self.task.cancel).map_err(Stop::from)?;
        let variables = info.environment.iter().chain(&self.task.environment);
        let granted: IndexMap<_, _> =
            variables.filter(|(name, _)| self.grant.allows_reading_variable(name)).cloned().collect();
        Ok(granted.into_iter().collect())
    }

    fn of_task(&mut self) -> Call<Vec<(String, String)>> {
        Ok(self.task.environment.iter().filter(|(name, _)| self.grant.allows_reading_variable(name)).cloned().collect())
    }

    fn expand(&mut self, text: String) -> Call<String> {
        let mut size = text.len();
        let text = expand::variables(&text, |name| {
            let value = self.variable("env.expand", name)?;
            size += value.as_ref().map_or(0, String::len);
            self.admit_size(size).map(|()| value)
        })?;
        Ok(self.task.expand_home(&self.task.machine, &text)?)
    }
}

impl system::Host for Gate {
    fn accounts(&mut self, users: Vec<String>, groups: Vec<String>) -> Call<(Vec<Option<User>>, Vec<Option<Group>>)> {
        const CALL: &str = "system.accounts";
        self.require(CALL, Privilege::System, "look up accounts")?;
        relay(CALL, self.machine.accounts(users, groups))
    }

    fn identify(&mut self) -> Call<Identity> {
        const CALL: &str = "system.identify";
        self.require(CALL, Privilege::System, "identify the machine")?;
        relay(CALL, self.machine.identify())
    }

    fn survey(&mut self, inspect: Vec<Query>, measure: Vec<String>, network: bool) -> Call<Findings> {
        const CALL: &str = "system.survey";
        self.require(CALL, Privilege::System, "survey the machine")?;
        relay(CALL, self.machine.survey(inspect.convert(), measure, network))
    }

    fn describe_network(&mut self) -> Answer<Network> {
        const CALL: &str = "system.describe-network";
        self.require(CALL, Privilege::System, "list the machine's addresses")?;
        relay(CALL, self.machine.describe_network())
    }
}

impl clock::Host for Gate {
    fn now(&mut self) -> Call<LocalTime> {
        relay("clock.now", self.machine.now())
    }

    fn from_local(&mut self, seconds: i64) -> Call<i64> {
        relay("clock.from-local", self.machine.local_to_epoch(seconds))
    }

    fn elapsed(&mut self) -> Call<u64> {
        self.refuse_trial()?;
        Ok(self.started.elapsed().as_millis() as u64)
    }

    fn sleep(&mut self, duration: u64) -> Call<()> {
        Ok(crate::guest::Guest::sleep(self, Duration::from_millis(duration))?)
    }

    fn random(&mut self, length: u32) -> Call<Vec<u8>> {
        self.refuse_trial()?;
        if length > RANDOM_LIMIT {
            return Err(
                Stop::Trapped(format!("the module asked for more than {RANDOM_LIMIT} random bytes at once")).into()
            );
        }
        let mut bytes = vec![0; length as usize];
        getrandom::fill(&mut bytes)
            .map_err(|error| Stop::Trapped(format!("the controller has no randomness: {error}")))?;
        Ok(bytes)
    }
}
