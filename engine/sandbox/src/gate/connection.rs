//! `connection`: shell text below the agent.

use std::time::Duration;

use playbox_manifest::Privilege;

use super::wit::connection;
use super::wit::process::Output;
use super::wit::types::Effect;
use super::{Answer, Call, Gate, relay};
use crate::Stop;

impl Gate {
    fn admit_shell(&self, call: &'static str, effect: Effect) -> Result<(), Stop> {
        self.require(call, Privilege::Connection, "use the connection itself")?;
        self.admit_effect(call, effect, || "run shell text to make a change".to_owned())
    }
}

impl connection::Host for Gate {
    fn is_local(&mut self) -> Call<bool> {
        Ok(self.task.machine.is_local())
    }

    fn run(&mut self, text: String, shell: Option<String>, stdin: Vec<u8>, effect: Effect) -> Answer<Output> {
        const CALL: &str = "connection.run";
        self.admit_shell(CALL, effect)?;
        relay(CALL, self.task.machine.raw(&text, shell.as_deref(), &stdin, &self.task.cancel))
    }

    fn probe(&mut self, text: String, timeout: u64, effect: Effect) -> Answer<Output> {
        const CALL: &str = "connection.probe";
        self.admit_shell(CALL, effect)?;
        relay(CALL, self.machine.probe(&text, Duration::from_millis(timeout)))
    }
}
