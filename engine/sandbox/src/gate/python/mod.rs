//! The calls of sandboxed Python. They pass the same checks as a component's.

mod demands;
mod files;
mod net;
mod process;
mod state;
mod system;
mod widening;

use std::time::Duration;

use playbox_manifest::Privilege;

pub(super) use self::net::Sockets;
use super::Gate;
use crate::guest::Guest;
use crate::python::{Answers, Message};
use crate::{Denial, Module, Stop, outcome};
pub(super) use state::MachineState;

pub(crate) struct PythonGate<'a, 'b> {
    gate: Gate,
    module: Module,
    /// Gets the calls that the gate does not know.
    more: Option<&'a mut (dyn Answers + 'b)>,
    /// The facts that the module has asked to set, and may.
    pub facts: Vec<String>,
}

impl<'a, 'b> PythonGate<'a, 'b> {
    pub fn new(gate: Gate, module: &Module, more: Option<&'a mut (dyn Answers + 'b)>) -> Self {
        Self { gate, module: module.clone(), more, facts: Vec::new() }
    }

    /// Sends what is still held back.
    pub fn finish(&mut self) -> Result<(), Stop> {
        self.gate.send_held()
    }

    /// Takes the module's secrets out of why it was stopped.
    pub fn mask(&self, mut stop: Stop) -> Stop {
        stop.mask(&self.gate.machine_state.secrets);
        stop
    }

    fn admit_facts(&mut self, request: &Message) -> Result<Message, Stop> {
        let names: Vec<String> = Message::of(&request.head["names"]).fields()?;
        if !self.gate.grant.allows(Privilege::Facts) {
            let short = self.gate.module.rsplit('.').next().unwrap_or_default();
            outcome::check_facts(short, names.iter().map(String::as_str))?;
        }
        self.facts = names;
        Ok(Message::default())
    }

    fn dispatch(&mut self, call: &str, request: &Message) -> Result<Message, Stop> {
        if call.starts_with("net.") {
            return self.gate.answer_net(call, request);
        }
        self.gate.send_held()?;
        match (call.split_once('.').unwrap_or_default(), &mut self.more) {
            (("task", "facts"), _) => self.admit_facts(request),
            (("task", "secrets"), _) => self.gate.note_secrets(request),
            (("files", _), _) => self.gate.answer_files(call, request),
            (("process", _), _) => self.gate.answer_process(call, request),
            (("system", _), _) => self.gate.answer_system(call, request),
            ((family, _), Some(more)) => {
                // An action plugin that has reached its host must not be run again.
                if family == "host" {
                    self.gate.task.edit.note_change();
                }
                more.answer_granted(call, request, &self.gate)
            }
            (_, None) => Err(unknown(call)),
        }
    }
}

impl Answers for PythonGate<'_, '_> {
    /// The call is made again after each denial that the user overrules.
    fn answer(&mut self, call: &str, request: &Message) -> Result<Message, Stop> {
        let mut allowed = Vec::new();
        loop {
            match self.dispatch(call, request) {
                Err(Stop::Denied(Denial::Grant { call, attempt, want, .. })) if !allowed.contains(&want) => {
                    self.gate.appeal(&self.module, call, &attempt, &want)?;
                    allowed.push(want);
                }
                answer => return answer,
            }
        }
    }

    fn check_cancelled(&self) -> Result<(), Stop> {
        self.gate.check_cancelled()
    }

    fn sleep(&mut self, duration: Duration) -> Result<(), Stop> {
        self.gate.send_held()?;
        self.gate.sleep(duration)
    }
}

fn unknown(call: &str) -> Stop {
    Stop::Trapped(format!("there is no call `{call}`"))
}
