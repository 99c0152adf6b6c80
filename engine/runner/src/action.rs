//! The actions that change the run itself, and so live in the engine. Their parameters are in `actions.yml`.

use std::sync::LazyLock;

use playbox_sandbox::Signature;
use playbox_sandbox::manifest::{Manifest, Module};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    AddHost,
    Assert,
    AsyncStatus,
    Debug,
    Fail,
    GatherFacts,
    GroupBy,
    IncludeVars,
    Pause,
    SetFact,
    SetStats,
    ValidateArgumentSpec,
    WaitForConnection,
}

impl Action {
    pub const NAMED: [(&str, Action); 13] = [
        ("add_host", Action::AddHost),
        ("assert", Action::Assert),
        ("async_status", Action::AsyncStatus),
        ("debug", Action::Debug),
        ("fail", Action::Fail),
        ("gather_facts", Action::GatherFacts),
        ("group_by", Action::GroupBy),
        ("include_vars", Action::IncludeVars),
        ("pause", Action::Pause),
        ("set_fact", Action::SetFact),
        ("set_stats", Action::SetStats),
        ("validate_argument_spec", Action::ValidateArgumentSpec),
        ("wait_for_connection", Action::WaitForConnection),
    ];

    /// By its short name.
    pub fn named(name: &str) -> Option<Self> {
        Self::NAMED.iter().find(|(known, _)| *known == name).map(|(_, action)| *action)
    }

    pub fn spec(self) -> &'static Module {
        static MANIFEST: LazyLock<Manifest> =
            LazyLock::new(|| Manifest::parse(include_str!("actions.yml")).expect("a test parses this manifest"));
        &MANIFEST.modules[self as usize]
    }

    pub fn signature(self) -> Signature<'static> {
        Signature(self.spec())
    }

    /// Whether it needs its host's connection.
    pub fn connects(self) -> bool {
        matches!(self, Self::AsyncStatus | Self::GatherFacts | Self::WaitForConnection)
    }

    pub fn runs_on_first_host_only(self) -> bool {
        matches!(self, Self::AddHost | Self::Pause)
    }

    pub(crate) fn never_waits(self) -> bool {
        !matches!(self, Self::AsyncStatus | Self::GatherFacts | Self::Pause | Self::WaitForConnection)
    }

    /// Whether a template in the place of its arguments may give a whole map of them.
    pub(crate) fn takes_map_as_text(self) -> bool {
        matches!(self, Self::AddHost | Self::GroupBy | Self::SetFact)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_action_has_its_own_manifest() {
        for (name, action) in super::Action::NAMED {
            assert_eq!(action.spec().name, name);
        }
    }
}
