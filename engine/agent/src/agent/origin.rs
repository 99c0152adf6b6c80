//! What an agent's process was made from, to tell when a new one would differ: the account, and the files that a
//! shell, PAM or sudo read for it.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::lock;
use crate::protocol::{Folder, Freshness, Info, Timestamp, User};
use crate::spelling::{to_path, to_text};
use crate::system::{self, AccountFiles};

const ACCOUNTS: [&str; 2] = ["/etc/passwd", "/etc/group"];

/// What `sudo`, `su`, `doas` or `sshd` read to begin a session. A `*` is all that is in a folder.
const SESSION: &str = "/etc/environment /etc/default/locale /etc/locale.conf /etc/login.defs /etc/nsswitch.conf \
    /etc/security/limits.conf /etc/security/limits.d/* /etc/security/pam_env.conf /etc/security/group.conf \
    ~/.pam_environment /etc/sudoers /etc/sudoers.d/* /etc/doas.conf /etc/pam.d /etc/pam.d/sudo /etc/pam.d/sudo-i \
    /etc/pam.d/su /etc/pam.d/su-l /etc/pam.d/doas /etc/pam.d/sshd /etc/pam.d/common-session \
    /etc/pam.d/common-session-noninteractive /etc/pam.d/system-auth /etc/pam.d/password-auth";

/// What sshd reads for each command.
const SSHD: &str = "~/.ssh/environment ~/.ssh/rc /etc/ssh/sshrc";

/// What each shell reads when it is given a command, and what more it reads as a login shell.
fn profiles(shell: &str) -> [&'static str; 2] {
    match shell.rsplit('/').next().unwrap_or_default() {
        "bash" => {
            ["~/.bashrc /etc/bash.bashrc", "/etc/profile /etc/profile.d/* ~/.bash_profile ~/.bash_login ~/.profile"]
        }
        "zsh" => ["~/.zshenv /etc/zshenv /etc/zsh/zshenv", "~/.zprofile ~/.zlogin /etc/zprofile /etc/zsh/zprofile"],
        "csh" | "tcsh" => ["~/.cshrc ~/.tcshrc /etc/csh.cshrc", "~/.login /etc/csh.login"],
        "fish" => ["~/.config/fish/config.fish ~/.config/fish/conf.d/* /etc/fish/config.fish /etc/fish/conf.d/*", ""],
        _ => ["", "/etc/profile /etc/profile.d/* ~/.profile"],
    }
}

pub(crate) struct Origin {
    /// What every task asks of it.
    pub least_freshness: Freshness,
    user: Option<User>,
    /// As they were when `user` was last seen to be the same.
    accounts: Mutex<Versions>,
    session: Versions,
    profile: Versions,
}

impl Origin {
    /// `start` is `None` for a login's own agent.
    pub fn of(info: &Info, accounts: &AccountFiles, start: Option<&Start>) -> Self {
        let since = start.map(|start| start.time);
        let versions = Versions::of(ACCOUNTS.map(PathBuf::from), since);
        let user = account(&info.uid.to_string(), accounts);
        let home = user.as_ref().map_or(&info.home, |user| &user.home);
        let [always, at_login] = profiles(user.as_ref().map_or("", |user| &user.shell));
        let mut profile = match start {
            None => locate(&format!("{always} {SSHD}"), home),
            Some(start) if start.reads_profile => locate(&format!("{always} {at_login}"), home),
            Some(_) => Vec::new(),
        };
        add_sourced(&mut profile, home);
        let session = Versions::of(locate(SESSION, home), since);
        let least_freshness = if start.is_some() { Freshness::Session } else { Freshness::Profile };
        Self { least_freshness, accounts: Mutex::new(versions), session, profile: Versions::of(profile, since), user }
    }

    pub fn holds(&self, freshness: Freshness, accounts: &AccountFiles) -> bool {
        match freshness {
            Freshness::Any => true,
            Freshness::Profile => self.profile.hold(),
            Freshness::Session => self.profile.hold() && self.session.hold() && self.is_same_user(accounts),
        }
    }

    /// Other accounts come and go all the time, and make no difference.
    fn is_same_user(&self, accounts: &AccountFiles) -> bool {
        let mut known = lock(&self.accounts);
        if known.hold() {
            return true;
        }
        let versions = Versions::of(ACCOUNTS.map(PathBuf::from), None);
        let is_same = |user: &User| account(&user.name, accounts).as_ref() == Some(user);
        !known.are_doubtful && self.user.as_ref().is_some_and(is_same) && {
            *known = versions;
            true
        }
    }
}

fn account(key: &str, accounts: &AccountFiles) -> Option<User> {
    let user = accounts.load().look_up(&[key.to_owned()], &[]).0.pop()??;
    Some(User { comment: String::new(), ..user })
}

fn locate(patterns: &str, home: &str) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for pattern in patterns.split_whitespace() {
        let path = pattern.trim_end_matches("/*");
        let path = path.strip_prefix("~/").map_or_else(|| to_path(path), |rest| to_path(home).join(rest));
        if pattern.ends_with("/*") {
            paths.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path()));
        }
        paths.push(path);
    }
    paths
}

/// Adds the files that profiles read in their turn, by `.`, `source` or a loop over a folder.
fn add_sourced(paths: &mut Vec<PathBuf>, home: &str) {
    const MOST_PATHS: usize = 200;
    const LONGEST_PROFILE: u64 = 1 << 20;
    let mut next = 0;
    while let Some(path) = paths.get(next).filter(|_| paths.len() < MOST_PATHS) {
        let is_text = fs::metadata(path).is_ok_and(|status| status.is_file() && status.len() < LONGEST_PROFILE);
        let text = if is_text { fs::read(path).unwrap_or_default() } else { Vec::new() };
        let text = playbox_spelling::into_text(text);
        let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        let words: Vec<_> =
            lines.flat_map(|line| line.split([' ', '\t', ';'])).filter(|word| !word.is_empty()).collect();
        for pair in words.windows(2).filter(|pair| matches!(pair[0], "." | "\\." | "source" | "in")) {
            let written = Folder(pair[1].replace(['"', '\''], ""));
            let named = written.expand(|_| Some(home.to_owned()), |name| Some(if name == "HOME" { home } else { "?" }));
            let Some(named) = named.filter(|named| named.starts_with('/') && !named.contains('?')) else { continue };
            let pattern = named.split_once("/*").map_or(named.clone(), |(folder, _)| format!("{folder}/*"));
            let found = locate(&pattern, home).into_iter().filter(|found| !paths.contains(found)).collect::<Vec<_>>();
            paths.extend(found);
        }
        next += 1;
    }
}

/// A file's inode, size and time of last change.
type Version = Option<(u64, u64, (i64, i64))>;

struct Versions {
    files: Vec<(PathBuf, Version)>,
    /// Whether one changed while the process was being made, and so perhaps after it was read.
    are_doubtful: bool,
}

impl Versions {
    fn of(paths: impl IntoIterator<Item = PathBuf>, since: Option<Timestamp>) -> Self {
        let files: Vec<_> = paths.into_iter().map(|path| (path.clone(), version(&path))).collect();
        let moment = |time: Timestamp| (time.seconds, i64::from(time.nanoseconds));
        let meanwhile = since.map(|since| moment(since)..=moment(system::timestamp()));
        let is_doubtful = |(_, version): &(_, Version)| {
            meanwhile.as_ref().zip(version.as_ref()).is_some_and(|(meanwhile, (.., time))| meanwhile.contains(time))
        };
        Self { are_doubtful: files.iter().any(is_doubtful), files }
    }

    fn hold(&self) -> bool {
        !self.are_doubtful && self.files.iter().all(|(path, known)| version(path) == *known)
    }
}

fn version(path: &Path) -> Version {
    fs::metadata(path).ok().map(|status| (status.ino(), status.size(), (status.ctime(), status.ctime_nsec())))
}

/// What an agent that another starts is told of its start, in a variable.
pub(crate) struct Start {
    pub time: Timestamp,
    pub reads_profile: bool,
    /// Where it would have been started, were that not to hold a mount.
    pub directory: PathBuf,
}

impl Start {
    pub const VARIABLE: &str = "PLAYBOX_AGENT_START";

    pub fn text(&self) -> String {
        let Self { time, reads_profile, directory } = self;
        format!("{} {} {reads_profile} {}", time.seconds, time.nanoseconds, to_text(directory))
    }

    pub fn of_process() -> Option<Self> {
        let text = to_text(std::env::var_os(Self::VARIABLE)?);
        let [seconds, nanoseconds, reads_profile, directory] = text.splitn(4, ' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let time = Timestamp { seconds: seconds.parse().ok()?, nanoseconds: nanoseconds.parse().ok()? };
        Some(Self { time, reads_profile: reads_profile.parse().ok()?, directory: to_path(directory) })
    }
}
