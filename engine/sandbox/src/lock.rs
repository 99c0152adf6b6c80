//! `playbox.lock`: the components that a project uses, each with its digest and what the user granted it.

mod libraries;

use std::collections::BTreeMap;

use playbox_manifest::Needs;
use serde::{Deserialize, Serialize};

pub use libraries::{Libraries, Pins};

pub const LOCK_FILE: &str = "playbox.lock";

const FORMAT: u32 = 1;

const HEADING: &str =
    "# Written by `playbox module add` and `--learn`. A module may touch only what its grant lists.\n";

/// By module.
pub type Grants = BTreeMap<String, Needs>;

#[derive(Debug, thiserror::Error)]
pub enum LockError {
    #[error(transparent)]
    Syntax(#[from] serde_yaml::Error),
    #[error("it has format {0}, and this playbox reads format {FORMAT}")]
    Format(u32),
}

#[derive(Debug, Clone, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    format: u32,
    #[serde(default)]
    pub components: BTreeMap<String, Locked>,
    /// What sandboxed Python may touch beyond what it has anyway, by a module's name or a plugin's `kind/name`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub grants: BTreeMap<String, PythonGrant>,
    /// The modules, plugins and collections that were written for Ansible and may run, outside the sandbox.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub python: Vec<String>,
    #[serde(default, skip_serializing_if = "Libraries::is_empty")]
    pub libraries: Libraries,
}

#[derive(Debug, Clone, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Locked {
    /// A path from the lock's folder, a URL, or an `oci://` reference.
    pub source: String,
    pub digest: Digest,
    /// A module that is not here is granted nothing.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub grants: Grants,
}

/// Written as one mapping, with `digest` beside the lists of the grant.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "serde_yaml::Mapping")]
pub struct PythonGrant {
    /// Of the code that it was recorded for. Other code has the grant too, but `--learn` adds nothing for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<Digest>,
    #[serde(flatten)]
    pub needs: Needs,
}

impl TryFrom<serde_yaml::Mapping> for PythonGrant {
    type Error = serde_yaml::Error;

    // `flatten` would let an unknown key pass.
    fn try_from(mut mapping: serde_yaml::Mapping) -> Result<Self, Self::Error> {
        let digest = mapping.remove("digest").map(serde_yaml::from_value).transpose()?;
        Ok(Self { digest, needs: serde_yaml::from_value(mapping.into())? })
    }
}

impl PythonGrant {
    /// Adds to it, and drops what that makes needless.
    pub fn add(&mut self, more: &Needs) {
        crate::grant::merge(&mut self.needs, more);
        let Needs { read, write, .. } = &mut self.needs;
        read.retain(|scope| !write.contains(scope));
    }
}

/// A SHA-256, written as `sha256:` and 64 hexadecimal digits.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub struct Digest(String);

impl Default for Lock {
    fn default() -> Self {
        Self {
            format: FORMAT,
            components: BTreeMap::new(),
            grants: BTreeMap::new(),
            python: Vec::new(),
            libraries: Default::default(),
        }
    }
}

impl Lock {
    pub fn parse(text: &str) -> Result<Self, LockError> {
        let text = text.trim_start_matches('\u{feff}');
        match playbox_manifest::format_of(text) {
            Some(format) if format != FORMAT => Err(LockError::Format(format)),
            _ => Ok(serde_yaml::from_str(text)?),
        }
    }

    pub fn to_text(&self) -> Result<String, LockError> {
        Ok(format!("{HEADING}{}", serde_yaml::to_string(self)?))
    }
}

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self::from_hexadecimal(&hex::encode(<sha2::Sha256 as sha2::Digest>::digest(bytes)))
    }

    pub(crate) fn from_hexadecimal(digits: &str) -> Self {
        Self(format!("sha256:{digits}"))
    }

    pub fn hexadecimal(&self) -> &str {
        &self.0["sha256:".len()..]
    }
}

impl crate::Package {
    pub fn locked_digest(&self) -> Digest {
        Digest::from_hexadecimal(&self.digest)
    }

    /// All that its modules ask for.
    pub fn needs(&self) -> Grants {
        self.manifest.modules.iter().map(|module| (module.name.clone(), module.needs.clone())).collect()
    }
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not `sha256:` and 64 hexadecimal digits")]
pub struct NoDigest(String);

impl TryFrom<String> for Digest {
    type Error = NoDigest;

    fn try_from(text: String) -> Result<Self, NoDigest> {
        let is_digit = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
        match text.strip_prefix("sha256:") {
            Some(digits) if digits.len() == 64 && digits.bytes().all(is_digit) => Ok(Self(text)),
            _ => Err(NoDigest(text)),
        }
    }
}

impl std::fmt::Display for Digest {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}
