//! How to act as another user.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A password. It never shows in debugging output.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Secret(pub String);

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("********")
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BecomeMethod {
    #[default]
    Sudo,
    Su,
    Doas,
}

impl BecomeMethod {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sudo => "sudo",
            Self::Su => "su",
            Self::Doas => "doas",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Become {
    pub method: BecomeMethod,
    /// If empty, the program chooses, which as a rule means root.
    pub user: String,
    pub password: Option<Secret>,
    /// `become_flags`, as shell words. `None` is the method's default.
    pub flags: Option<String>,
    /// `become_exe`, as shell words. `None` is the method's name.
    pub executable: Option<String>,
    /// The folder to change to first: `ansible_sudo_chdir`.
    pub directory: Option<String>,
}

impl Default for Become {
    fn default() -> Self {
        Self {
            method: BecomeMethod::Sudo,
            user: "root".into(),
            password: None,
            flags: None,
            executable: None,
            directory: None,
        }
    }
}
