//! `relay`: which machines are a task's origin and host, and what may run on them.

use std::path::{Component, Path, PathBuf};

use playbox_manifest::Privilege;
use playbox_spelling::{path_text, text_path};
use playbox_transport::protocol::SessionSettings;
use playbox_transport::{Cancel, Connection, Machine};
use playbox_value::expand;

use super::wit::process::{Command, Output};
use super::wit::relay::{self, RemoteShell, Route, Ssh};
use super::{Answer, Call, Gate, relay as pass_on};
use crate::relay::{Relay, is_plain_words};
use crate::{Stop, Way};

impl Gate {
    fn way(&self, call: &'static str) -> Result<&Way, Stop> {
        self.require(call, Privilege::Relay, "run programs on the controller or a delegate")?;
        // This ends a trial, which must reach none of these machines.
        drop(self.task.machine.disturb()?);
        let unnamed = || format!("`{}` can only be run by a module that names it in full under `modules`", self.module);
        self.task.way.as_deref().ok_or_else(|| Stop::Trapped(unnamed()))
    }

    fn origin(&self) -> &Machine {
        let task = &self.task;
        if task.delegate.is_some() || task.machine.is_local() { &task.machine } else { &task.controller }
    }

    /// Whose `~`, variables and folder the origin's paths mean. On the controller, `become` has no say in that.
    fn owner_of_paths(&self) -> &Machine {
        if self.origin().is_local() { &self.task.controller } else { self.origin() }
    }

    fn expand_at_origin(&self, text: &str) -> Result<String, Stop> {
        let (machine, mut size) = (self.owner_of_paths(), text.len());
        let text = expand::variables(text, |name| {
            let value = self.task.variable(machine, name)?;
            size += value.as_ref().map_or(0, String::len);
            self.admit_size(size).map(|()| value)
        })?;
        self.task.expand_home(machine, &text)
    }
}

impl relay::Host for Gate {
    fn describe(&mut self) -> Call<Route> {
        let way = self.way("relay.describe")?;
        let settings = way.host.settings();
        let (address, ssh) = match &settings.connection {
            Connection::Local { .. } => (&self.task.host, None),
            Connection::Container(container) => (&container.name, None),
            Connection::Ssh(ssh) => (&ssh.host, Some(ssh)),
        };
        Ok(Route {
            is_one_machine: self.origin().settings().connection == settings.connection,
            origin_is_controller: self.origin().is_local(),
            host_is_controller: way.host.is_local(),
            address: address.clone(),
            user: settings.connection.user().cloned(),
            become_user: settings.escalation.as_ref().map(|escalation| escalation.user.clone()),
            ssh: ssh.map(|ssh| Ssh {
                port: ssh.port,
                private_key: ssh.private_key_file.clone(),
                arguments: format!("{} {} {}", ssh.args, ssh.common_args, ssh.extra_args),
                checks_host_key: ssh.host_key_checking,
            }),
            rsync: way.rsync.clone(),
        })
    }

    fn home(&mut self) -> Call<String> {
        Ok(self.way("relay.home")?.login.info(&self.task.cancel).map_err(Stop::from)?.home.clone())
    }

    fn expand(&mut self, text: String) -> Call<String> {
        self.way("relay.expand")?;
        Ok(self.expand_at_origin(&text)?)
    }

    fn locate(&mut self, path: String, search: bool) -> Call<String> {
        let way = self.way("relay.locate")?;
        let path = self.expand_at_origin(&path)?;
        if path.starts_with('/') {
            return Ok(path);
        }
        let (name, machine) = (text_path(&path), self.owner_of_paths());
        let exists = |candidate: &PathBuf| candidate.symlink_metadata().is_ok();
        let bases = way.search_path.iter().filter(|_| search && machine.is_local());
        let candidates: Vec<_> = bases.map(|base| text_path(base).join(&name)).collect();
        // Ansible tidies all but the first by their text. That decides what `site/.` and `../site` mean.
        if let Some(first) = candidates.first().filter(|first| exists(first)) {
            return Ok(path_text(first));
        }
        let folder = text_path(&machine.info(&self.task.cancel).map_err(Stop::from)?.directory);
        let found = candidates.iter().map(|candidate| tidy(candidate)).find(exists);
        let whole = found.unwrap_or_else(|| tidy(&folder.join(name)));
        Ok(path_text(&whole) + if path.ends_with('/') { "/" } else { "" })
    }

    fn run(&mut self, command: Command, shell: Option<RemoteShell>) -> Answer<Output> {
        const CALL: &str = "relay.run";
        let way = self.way(CALL)?;
        // The text for the host's shell can name any program.
        self.admit_program(CALL, "*")?;
        let command = self.admit_command(CALL, command)?;
        let session = |machine: &Machine, environment, cancel: &Cancel| {
            let settings = SessionSettings { environment, read_only: self.task.check, ..SessionSettings::default() };
            machine.session(settings, cancel.clone())
        };
        let origin = |cancel: &Cancel| session(self.origin(), self.task.environment.clone(), cancel);
        let Some(RemoteShell { variable, prefix, becomes }) = shell else {
            let outputs = origin(&self.task.cancel).run(vec![command], None);
            return pass_on(CALL, outputs.map(|mut outputs| outputs.remove(0)));
        };
        let login = way.login.info(&self.task.cancel).map_err(Stop::from)?;
        let is_ssh = matches!(way.login.settings().connection, Connection::Ssh(_));
        let shell = login.environment.iter().find(|(name, value)| is_ssh && name == "SHELL" && !value.is_empty());
        let is_trusted = self.origin().is_local();
        // If the host's agent is out of date, the origin's program has got no further than its remote shell.
        let answer = (if becomes { &way.host } else { &way.login }).run_task(&self.task.cancel, |host| {
            let cancel = self.task.cancel.child();
            let relay = Relay {
                origin: &origin(&cancel),
                host: &session(&host, Vec::new(), &cancel),
                cancel: &cancel,
                shell: shell.map_or("/bin/sh", |(_, shell)| shell),
                admits: &|text| text.strip_prefix(&prefix).is_some_and(|rest| is_trusted || is_plain_words(rest)),
            };
            relay.run(command.clone(), variable.clone())
        });
        pass_on(CALL, answer)
    }
}

fn tidy(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut whole, part| {
        if part == Component::ParentDir {
            whole.pop();
        } else {
            whole.push(part);
        }
        whole
    })
}
