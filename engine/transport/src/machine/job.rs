//! `async` jobs, which belong to their machine: each has a file there, and its programs need no connection.

use std::fs::File;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use playbox_agent::lock;
use playbox_agent::protocol::{Call, Command, Effect, Error, Output, Reply, SessionSettings};
use playbox_agent::remote::job::{self, Keeping, Orders, Report, Request};

use crate::machine::login::Endpoint;
use crate::remote::RemoteSession;
use crate::{Answer, Cancel, Failure, Machine};

/// What a job's machine does differently.
#[derive(Clone)]
pub(crate) enum Role {
    /// Its programs outlive the run.
    Detached,
    HandingOver(Arc<Handover>),
}

/// Takes the one program that a module exists to run, so that the machine can run it alone.
///
/// The module is told that the program printed a line break and succeeded.
#[derive(Default)]
pub struct Handover {
    program: Mutex<Option<(SessionSettings, Command)>>,
    /// If set, the module is told this instead.
    refusal: Option<Error>,
}

impl Handover {
    /// Has the module word why its program could not be started.
    pub fn refusing(error: Error) -> Self {
        Self { refusal: Some(error), ..Self::default() }
    }

    pub fn has_program(&self) -> bool {
        lock(&self.program).is_some()
    }
}

impl Machine {
    /// The same machine, for a job whose module the controller carries to its end.
    pub fn detached(&self) -> Self {
        Self { role: Some(Role::Detached), ..self.clone() }
    }

    pub fn handing_over(&self, handover: &Arc<Handover>) -> Self {
        Self { role: Some(Role::HandingOver(handover.clone())), ..self.clone() }
    }

    pub(crate) fn is_detached(&self) -> bool {
        matches!(self.role, Some(Role::Detached))
    }

    /// Takes out of `call` a program that is handed over. The rest still goes, and tests the agent as any call does.
    pub(crate) fn hand_over(&self, settings: &SessionSettings, mut call: Call) -> Call {
        if let (Some(Role::HandingOver(handover)), Call::Run { commands, .. }) = (&self.role, &mut call)
            && let [Command { effect: Effect::Changes, .. }] = commands[..]
        {
            let settings = SessionSettings { temporary: self.settings.shell.folders.clone(), ..settings.clone() };
            *lock(&handover.program) = commands.pop().map(|command| (settings, command));
        }
        call
    }

    /// Adds to the reply to such a call what the module is told of its program.
    pub(crate) fn stand_in(&self, mut reply: Reply) -> Reply {
        if let (Some(Role::HandingOver(handover)), Reply::Ran(outputs)) = (&self.role, &mut reply)
            && outputs.is_empty()
        {
            let output = Output { stdout: b"\n".into(), ..Output::default() };
            outputs.push(handover.refusal.clone().map_or(Ok(output), Err));
        }
        reply
    }
}

/// The file of one job. Its path is absolute.
#[derive(Clone)]
pub struct JobFile {
    pub machine: Machine,
    pub path: String,
}

/// While it is held, the job counts as running.
#[derive(Default)]
pub struct Claim {
    local: Option<File>,
    remote: Option<RemoteSession>,
}

impl JobFile {
    /// Starts the program that `handover` took. `known` and `strips` are as in [`Orders`].
    pub fn start(
        &self,
        handover: &Handover,
        (known, strips): (String, bool),
        limit: Duration,
        cancel: &Cancel,
    ) -> Answer<Report> {
        let (settings, command) = lock(&handover.program).take().unwrap_or_default();
        let machine = self.machine.detached();
        let directory = machine.info(cancel)?.directory.clone();
        let orders = Orders { settings, command, directory, limit, known, strips };
        self.ask(&machine, Request::Start(Box::new(orders)), &mut Claim::default(), cancel)
    }

    pub fn claim(&self, cancel: &Cancel) -> Answer<Claim> {
        let mut claim = Claim::default();
        Ok(self.ask(&self.machine.detached(), Request::Claim, &mut claim, cancel)?.map(|_| claim))
    }

    /// `result` is a JSON object.
    pub fn finish(&self, result: String, cancel: &Cancel) -> Answer<Report> {
        self.ask(&self.machine, Request::Finish(result), &mut Claim::default(), cancel)
    }

    /// Waits at most `patience` for a running job to end.
    pub fn read(&self, patience: Duration, cancel: &Cancel) -> Answer<Report> {
        self.ask(&self.machine, Request::Read(patience), &mut Claim::default(), cancel)
    }

    pub fn erase(&self, cancel: &Cancel) -> Answer<Report> {
        self.ask(&self.machine, Request::Erase, &mut Claim::default(), cancel)
    }

    fn ask(&self, machine: &Machine, request: Request, claim: &mut Claim, cancel: &Cancel) -> Answer<Report> {
        let _disturbance = machine.disturb()?;
        let answer = match machine.endpoint(cancel)? {
            Endpoint::Local(_) => job::answer(&self.path, request, Keeping::Thread, &mut claim.local, cancel),
            Endpoint::Remote(remote) => {
                let settings = SessionSettings { detached: true, ..SessionSettings::default() };
                claim.remote.insert(RemoteSession::new(remote, settings)).ask_of_job(&self.path, request, cancel)?
            }
        };
        if answer == Ok(Report::Running) {
            cancel.check().map_err(Failure::from)?;
        }
        Ok(answer)
    }
}
