//! The policy that the host is configured with, and its files.

use playbox_sdk::files::{self, Lines, Query};
use playbox_sdk::{Result, fail};

use crate::ENFORCE;

pub struct Store {
    policy: String,
    pub is_running: bool,
}

impl Store {
    /// Unless `even_if_off`, SELinux must be on.
    pub fn open(even_if_off: bool) -> Result<Self> {
        let [enforce, configuration] =
            files::inspect([ENFORCE, "/etc/selinux/config"].map(|path| Query::new(path).follow(true).content()));
        let is_running = enforce?.is_some();
        if !is_running && !even_if_off {
            fail!("SELinux is disabled on this host.");
        }
        let configuration = configuration?.and_then(|entry| entry.content).unwrap_or_default();
        let policy = Lines::new(&configuration).variable("SELINUXTYPE").unwrap_or_else(|| "targeted".to_owned());
        Ok(Self { policy, is_running })
    }

    /// One of the files in which `semanage` keeps the host's own settings. Older systems have them below /etc.
    pub fn local(&self, name: &str) -> Result<Vec<u8>> {
        let policy = &self.policy;
        let [newer, older] = read(["/var/lib", "/etc"].map(|root| format!("{root}/selinux/{policy}/active/{name}")))?;
        Ok(if newer.is_empty() { older } else { newer })
    }

    /// The files that `restorecon` goes by, each named by what follows `file_contexts`.
    pub fn file_contexts<const COUNT: usize>(&self, endings: [&str; COUNT]) -> Result<[Vec<u8>; COUNT]> {
        read(endings.map(|ending| format!("/etc/selinux/{}/contexts/files/file_contexts{ending}", self.policy)))
    }
}

/// One that is not there is empty.
fn read<const COUNT: usize>(paths: [String; COUNT]) -> Result<[Vec<u8>; COUNT]> {
    let mut contents = std::array::from_fn(|_| Vec::new());
    for (content, answer) in contents.iter_mut().zip(files::inspect(paths.map(|path| Query::new(path).content()))) {
        *content = answer?.and_then(|entry| entry.content).unwrap_or_default();
    }
    Ok(contents)
}

/// The words of each line that is no comment.
pub fn records(text: &str) -> impl DoubleEndedIterator<Item = Vec<&str>> {
    text.lines().filter(|line| !line.starts_with('#')).map(|line| line.split_whitespace().collect())
}

/// Refuses what `semanage` would take for more than one name.
pub fn require_name(parameter: &str, name: &str) -> Result {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
    if name.is_empty() || name.starts_with('-') || !name.bytes().all(is_plain) {
        fail!(parameter: parameter, "`{name}` is not a name in an SELinux policy");
    }
    Ok(())
}
