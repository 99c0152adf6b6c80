//! The part of `playbox.lock` that pins Python libraries.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Digest;

/// By the wheel's file name.
pub type Pins = BTreeMap<String, Digest>;

#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Libraries {
    /// What the user asked for, as pip would take it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub named: Vec<String>,
    /// Those, and what they require. They come before the user's own Python environment.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub wheels: Pins,
    /// ansible-core and what the collections require, for a controller with no ansible-core of its own.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub without_ansible: Pins,
    /// What is required and has no pure wheel.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
}

impl Libraries {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
