//! How to act as another user.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Shell;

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
    /// The same user, by a shell that may set things up first.
    Shell,
}

impl BecomeMethod {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sudo => "sudo",
            Self::Su => "su",
            Self::Doas => "doas",
            Self::Shell => "shell",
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
    pub shell: Shell,
    /// On the controller, how long the program may take to let the user in.
    pub local_patience: Option<Duration>,
}

impl Become {
    /// Whether a shell may read a profile on the way, as with `sudo -i` or `su -`.
    pub fn reads_profile(&self) -> bool {
        let asks = |word: &str| match word.strip_prefix('-') {
            Some("" | "-login") => true,
            Some(letters) => letters.chars().all(|letter| letter.is_ascii_alphabetic()) && letters.contains(['i', 'l']),
            None => false,
        };
        let mut words = [&self.executable, &self.flags].into_iter().flatten().flat_map(|text| text.split_whitespace());
        words.any(asks) || !self.shell.is_plain()
    }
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
            shell: Shell::default(),
            local_patience: None,
        }
    }
}
