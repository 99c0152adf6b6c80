//! `process`: which programs a module may run, and with which variables.

use playbox_transport::protocol;
use wasmtime::component::Resource;

use super::convert::Convert;
use super::live::LiveOutput;
use super::wit::process::{self, Command, Event, Output};
use super::wit::types::Error;
use super::{Answer, Call, Gate, Open, denied, relay};
use crate::grant::Want;
use crate::{Denial, Stop};

impl Gate {
    pub(super) fn admit_program(&self, call: &'static str, program: &str) -> Result<(), Stop> {
        match self.grant.allows_program(program) {
            true => Ok(()),
            false => Err(denied(call, format!("run {program}"), "run", program)),
        }
    }

    pub(super) fn admit_command(&self, call: &'static str, command: Command) -> Result<protocol::Command, Stop> {
        let program = command.arguments.first().map_or("", String::as_str);
        if !self.grant.allows_command(&command.arguments) {
            let denial = Denial::lacking(call, format!("run {program}"), "run", program);
            return Err(denial.wanting(Want::Program(command.arguments)).into());
        }
        let relative = program.contains('/') && !program.starts_with('/');
        if relative && command.directory.is_some() && !self.builtin && !self.grant.allows_any_program() {
            return Err(denied(
                call,
                format!("run {program} from another folder, where it is another program"),
                "run",
                "*",
            ));
        }
        if let Some((name, _)) =
            command.environment.iter().find(|(name, value)| !self.grant.allows_setting_variable(name, value))
        {
            return Err(denied(call, format!("set {name} for {program}"), "set_env", name));
        }
        self.admit_effect(call, command.effect, || format!("run {program} to make a change"))?;
        let Command { arguments, directory, environment, stdin, umask, timeout, grace, effect } = command;
        let effect = effect.convert();
        let plain = protocol::Command::default();
        Ok(protocol::Command { arguments, directory, environment, stdin, umask, timeout, grace, effect, ..plain })
    }
}

impl process::Host for Gate {
    fn run(&mut self, commands: Vec<Command>) -> Call<Vec<Result<Output, Error>>> {
        const CALL: &str = "process.run";
        let commands =
            commands.into_iter().map(|command| self.admit_command(CALL, command)).collect::<Result<Vec<_>, _>>()?;
        // Other programs may print what the module marks as secret only when it ends.
        let is_shown = |command: &protocol::Command| {
            self.streams.iter().any(|word| word == "*" || Some(word) == command.arguments.get(1))
        };
        let observer = self.task.observer.as_deref().filter(|observer| observer.wants_output());
        let outputs = match observer.filter(|_| commands.iter().all(is_shown)) {
            Some(observer) => {
                let mut live = LiveOutput::new(observer);
                let outputs = self.machine.run(commands, Some(&mut |event| live.take(event)));
                if outputs.as_ref().is_ok_and(|outputs| outputs.iter().all(Result::is_ok)) {
                    live.finish();
                }
                outputs
            }
            None => self.machine.run(commands, None),
        };
        relay(CALL, outputs)
    }

    fn consult(&mut self, command: Command, request: Vec<u8>) -> Answer<Output> {
        const CALL: &str = "process.consult";
        let commands = vec![protocol::Command { request: Some(request), ..self.admit_command(CALL, command)? }];
        relay(CALL, self.machine.run(commands, None).map(|mut outputs| outputs.remove(0)))
    }

    fn find(&mut self, programs: Vec<String>) -> Call<Vec<Option<String>>> {
        const CALL: &str = "process.find";
        // Otherwise it would tell which files exist, anywhere.
        programs
            .iter()
            .filter(|program| program.contains('/'))
            .try_for_each(|program| self.admit_program(CALL, program))?;
        relay(CALL, self.machine.find(programs))
    }
}

impl process::HostChild for Gate {
    fn spawn(&mut self, command: Command) -> Answer<Resource<Open>> {
        const CALL: &str = "process.child.spawn";
        let command = self.admit_command(CALL, command)?;
        self.keep_answer(CALL, self.machine.child_spawn(command))
    }

    fn spawn_on_terminal(&mut self, command: Command, echo: bool) -> Answer<Resource<Open>> {
        const CALL: &str = "process.child.spawn-on-terminal";
        let terminal = Some(protocol::Terminal { echo });
        let command = protocol::Command { terminal, ..self.admit_command(CALL, command)? };
        self.keep_answer(CALL, self.machine.child_spawn(command))
    }

    fn write(&mut self, child: Resource<Open>, input: Vec<u8>, close: bool) -> Answer<()> {
        relay("process.child.write", self.machine.child_write(self.handle(&child)?, input, close))
    }

    fn read(&mut self, child: Resource<Open>, timeout: Option<u64>) -> Answer<Option<Event>> {
        relay("process.child.read", self.machine.child_read(self.handle(&child)?, timeout))
    }

    fn drop(&mut self, child: Resource<Open>) -> Call<()> {
        self.close(child)
    }
}
