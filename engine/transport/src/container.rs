//! Reaching a container through its engine's `exec`, which then stands where ssh would.

use playbox_agent::process::Launch;
use playbox_agent::protocol::Error;
use playbox_agent::remote::Peer;
use playbox_spelling::text_path;

use crate::{Container, ContainerEngine, Failure};

impl Container {
    /// Starts a shell in the container, running `text`.
    pub(crate) fn start(&self, text: &str, is_under_policy: bool) -> Result<Peer, Failure> {
        let engine = self.engine.name();
        // Whoever can use a container engine can usually become root on the controller.
        if is_under_policy {
            return Err(Failure::Forbidden(format!("The `{engine}` connection cannot be used under a policy")));
        }
        let started = Launch::spelled(self.command(text)?).and_then(|mut launch| {
            let variables = &self.local_environment;
            launch.environment.retain(|(name, _)| variables.iter().all(|(ours, _)| name != ours.as_str()));
            launch.environment.extend(
                variables
                    .iter()
                    .map(|(name, value)| (text_path(name).into_os_string(), text_path(value).into_os_string())),
            );
            Peer::start(launch)
        });
        started.map_err(|error| self.unreachable(Error::from_io(format_args!("run {}", self.executable), error)))
    }

    fn command(&self, text: &str) -> Result<Vec<String>, Failure> {
        if self.name.starts_with('-') {
            return Err(self.unreachable("a container's name cannot begin with `-`"));
        }
        let extra = shlex::split(&self.extra_args)
            .ok_or_else(|| self.unreachable("its extra arguments have a quote that is never closed"))?;
        let mut words = vec![self.executable.clone()];
        words.extend(extra);
        // Input stays open, and there is no terminal, which would garble the protocol.
        words.extend(["exec", "-i"].map(Into::into));
        words.extend(self.user.iter().map(|user| format!("--user={user}")));
        words.extend(self.options.iter().cloned());
        words.push(self.name.clone());
        words.extend((self.engine == ContainerEngine::Kubectl).then(|| "--".into()));
        words.extend(["/bin/sh", "-c", text].map(Into::into));
        Ok(words)
    }

    pub(crate) fn unreachable(&self, reason: impl std::fmt::Display) -> Failure {
        Failure::Unreachable(format!("Failed to connect to {} via {}: {reason}", self.name, self.engine.name()))
    }
}
