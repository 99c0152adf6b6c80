//! How a run ended.

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The hosts that failed or were unreachable, sorted.
    pub failed_hosts: Vec<String>,
    pub(crate) ending: Ending,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Ending {
    #[default]
    Succeeded,
    Aborted,
    Malformed,
    HostsFailed,
    HostsUnreachable,
    Cancelled,
}

impl Outcome {
    /// Something other than the user has stopped it.
    #[must_use]
    pub fn aborted(self) -> Self {
        Self { ending: Ending::Aborted, ..self }
    }

    /// Whatever the hosts did, it is no success.
    #[must_use]
    pub fn spoilt(self) -> Self {
        Self { ending: if self.ending == Ending::Succeeded { Ending::Aborted } else { self.ending }, ..self }
    }

    /// The status that `ansible-playbook` would exit with.
    pub fn exit_code(&self) -> u8 {
        match self.ending {
            Ending::Succeeded => 0,
            Ending::Aborted => 1,
            Ending::HostsFailed => 2,
            Ending::HostsUnreachable | Ending::Malformed => 4,
            Ending::Cancelled => 99,
        }
    }
}
