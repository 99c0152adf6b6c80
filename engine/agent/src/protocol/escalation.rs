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
    /// Whether more may run on the way than the method's own program: a user's shell with its profile, as with `su`,
    /// `sudo -i` or `sudo -s`, or a wrapper.
    pub fn runs_scripts(&self) -> bool {
        let starts_shell = |flag: &str| match flag.strip_prefix('-') {
            Some("-login" | "-shell") => true,
            Some(letters) => letters.chars().all(|letter| letter.is_ascii_alphabetic()) && letters.contains(['i', 's']),
            None => false,
        };
        let is_wrapped =
            self.executable.as_deref().is_some_and(|words| !["", self.method.name()].contains(&words.trim()));
        let mut flags = self.flags.iter().flat_map(|flags| flags.split_whitespace());
        self.method == BecomeMethod::Su || is_wrapped || flags.any(starts_shell) || !self.shell.is_plain()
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
