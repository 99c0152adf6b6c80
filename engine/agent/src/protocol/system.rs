//! The WIT's `system` and `clock.now`, and what a machine says of itself when it is reached.

use serde::{Deserialize, Serialize};

use super::{Entry, Error, Path, Timestamp, Usage};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct User {
    pub name: String,
    pub uid: u32,
    pub gid: u32,
    pub comment: String,
    pub home: Path,
    pub shell: Path,
    #[serde(deserialize_with = "super::bounded::list")]
    pub groups: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Group {
    pub name: String,
    pub gid: u32,
    #[serde(deserialize_with = "super::bounded::list")]
    pub members: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub system: String,
    pub node_name: String,
    pub release: String,
    pub version: String,
    pub machine: String,
    pub uid: u32,
    pub gid: u32,
    pub user: Option<User>,
    pub umask: u32,
    pub directory: Path,
    pub processors: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address {
    pub device: String,
    pub address: String,
    pub prefix: u8,
    pub broadcast: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Network {
    pub fully_qualified_name: String,
    #[serde(deserialize_with = "super::bounded::list")]
    pub addresses: Vec<Address>,
    pub default_ipv4: Option<String>,
    pub default_ipv6: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LocalTime {
    pub time: Timestamp,
    pub utc_offset: i32,
    pub zone: String,
    pub summer_zone: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Findings {
    pub identity: Identity,
    pub time: LocalTime,
    #[serde(deserialize_with = "super::bounded::list")]
    pub entries: Vec<Result<Option<Entry>, Error>>,
    #[serde(deserialize_with = "super::bounded::list")]
    pub usages: Vec<Result<Usage, Error>>,
    pub network: Option<Network>,
}

/// What holds for as long as an agent runs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Info {
    /// The login's variables, or after `become`, those that it left.
    #[serde(deserialize_with = "super::bounded::list")]
    pub environment: Vec<(String, String)>,
    pub uid: u32,
    pub gid: u32,
    pub umask: u32,
    /// The name of `uid`, if it has one.
    pub user: Option<String>,
    /// The first of `PYTHONS` that the machine had when the agent started.
    pub python: Option<Path>,
    /// `HOME`, or else the account's home.
    pub home: Path,
    /// Where relative paths start.
    pub directory: Path,
    /// The same for all agents that can see each other's processes.
    pub machine: String,
    /// Whether it is a login's, whose shell runs a profile for each command.
    pub has_profile: bool,
}

impl Info {
    /// Whether it differs from `other` in no more than any two sessions of a user do.
    pub fn is_like(&self, other: &Self) -> bool {
        let essence = |info: &Self| {
            let lasting = info.environment.iter().filter(|(name, _)| name != "XDG_SESSION_ID");
            Self { environment: lasting.cloned().collect(), ..info.clone() }
        };
        essence(self) == essence(other)
    }
}
