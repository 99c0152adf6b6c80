//! A policy file, as it is written. Whatever it leaves out is denied.

use std::num::NonZeroU64;
use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use crate::address::Destination;
use crate::modules::ModuleRule;

pub const VERSION: u32 = 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rules {
    pub version: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub files: Files,
    /// A name may end in `*`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub environment: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub programs: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub network: Vec<Destination>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub hosts: Vec<Host>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub ssh: Ssh,
    /// Files or scripts that give vault passwords, each as `[ID@]PATH`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub vault: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub modules: Vec<ModuleRule>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub limits: Limits,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Files {
    #[serde(skip_serializing_if = "is_default")]
    pub read: Vec<PathBuf>,
    /// What may be written may be read.
    #[serde(skip_serializing_if = "is_default")]
    pub write: Vec<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Host {
    pub address: Destination,
    /// Whom to log in as. `*` is anyone.
    pub users: Vec<String>,
    #[serde(default, rename = "become", skip_serializing_if = "is_default")]
    pub becomes: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ssh {
    #[serde(skip_serializing_if = "is_default")]
    pub keys: Vec<PathBuf>,
    /// Whether logins may use the operator's SSH agent.
    #[serde(skip_serializing_if = "is_default")]
    pub agent: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub known_hosts: Vec<PathBuf>,
    /// Whether a project may turn the check of host keys off.
    #[serde(skip_serializing_if = "is_default")]
    pub unknown_hosts: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub seconds: Option<NonZeroU64>,
    pub output_mib: Option<NonZeroU64>,
    pub memory_mib: Option<NonZeroU64>,
    pub processes: Option<NonZeroU64>,
    /// A delegated cgroup, in which each job gets one of its own.
    pub cgroup: Option<PathBuf>,
}

impl Rules {
    pub fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let text = text.trim_start_matches('\u{feff}');
        // First, since another version's keys would be unknown.
        let Versioned { version } = serde_yaml::from_str(text).map_err(|error| {
            // The error would quote the text, and a job's own flag may have named a file that is not a policy.
            let place = error.location().map(|at| format!(" (line {}, column {})", at.line(), at.column()));
            anyhow!("it is not a YAML mapping with a numeric `version`{}", place.unwrap_or_default())
        })?;
        ensure!(version == VERSION, "it has version {version}, and this playbox reads version {VERSION}");
        Ok(serde_yaml::from_str(text)?)
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_is_named_with_its_place() {
        for (text, fault) in [
            ("programs: true", "numeric `version`"),
            ("sesame", "numeric `version`"),
            ("version: 2\nnew: 1", "version 2"),
            ("version: 1\nfiles:\n  reed: [.]", "unknown field `reed`"),
            ("version: 1\nnetwork: [example.org]", "line 2"),
            ("version: 1\nhosts: [{address: 'a:22', users: [a], sudo: true}]", "unknown field `sudo`"),
            ("version: 1\nmodules: [{module: a, ceiling: {reed: []}}]", "unknown field `reed`"),
            ("version: 1\nmodules: [{module: a, roof: {}}]", "unknown field `roof`"),
            ("version: 1\nlimits: {seconds: 0}", "nonzero"),
            ("version: 1\nprograms: false\nprograms: true", "duplicate"),
        ] {
            let error = Rules::parse(text).unwrap_err().to_string();
            assert!(error.contains(fault) && !error.contains("sesame"), "{text}: {error}");
        }
    }

    #[test]
    fn a_file_saved_on_windows_means_the_same() {
        let text = "version: 1\nfiles:\n  write: [.]\n";
        assert_eq!(
            Rules::parse(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap(),
            Rules::parse(text).unwrap()
        );
    }
}
