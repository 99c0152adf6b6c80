//! What an agent's process was made from, to tell when a new one would differ: the account, the files that PAM or sudo
//! read for it, and its login's profile.

#[cfg(target_os = "linux")]
mod memory;
mod profile;
mod session_files;
mod versions;

use std::ffi::CString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use playbox_spelling::{path_text, text_path};

use self::profile::Profile;
use self::versions::Versions;
use crate::agent::{Agent, Aging};
use crate::host::START_VARIABLE;
use crate::lock;
use crate::protocol::{Freshness, Info, Timestamp, User};
use crate::system::AccountFiles;

const ACCOUNTS: [&str; 3] = ["/etc/passwd", "/etc/group", SHADOW];
const SHADOW: &str = "/etc/shadow";

pub(crate) struct Origin {
    is_login: bool,
    user: Option<User>,
    /// Whose password or expiry may have let it in, and their lines in the shadow file.
    admitted: Vec<(String, Option<String>)>,
    /// sudo's rules can depend on it.
    host_name: CString,
    /// As they were when the accounts above were last seen to be the same.
    accounts: Mutex<Versions>,
    session: Versions,
    profile: Option<Profile>,
}

impl Agent {
    /// The agent of a process that does nothing else, and has no other thread yet. It lets go of every mount.
    pub(crate) fn of_process() -> Self {
        #[cfg(target_os = "linux")]
        memory::leave_mount();
        let (start, here) = (Start::of_process(), std::env::current_dir().unwrap_or("/".into()));
        let meant = start.as_ref().filter(|_| here == Path::new("/")).map(|start| start.directory.clone());
        let mut agent = Self::new(meant.unwrap_or(here));
        let _ = std::env::set_current_dir("/");
        let origin = Origin::of(&agent.host.info, &agent.host.accounts, start.as_ref());
        agent.host.info = Arc::new(Info { has_profile: origin.has_active_profile(), ..(*agent.host.info).clone() });
        Self { origin: Some(Box::new(origin)), ..agent }
    }
}

impl Aging for Origin {
    /// Whether a file has changed that every task asks after.
    fn is_due(&self, accounts: &AccountFiles) -> bool {
        let is_edited = self.profile.as_ref().is_some_and(|profile| !profile.is_unedited());
        is_edited || (!self.is_login && !self.session_holds(accounts))
    }

    fn holds(&self, freshness: Freshness, accounts: &AccountFiles) -> bool {
        let profile_holds = |epoch| self.profile.as_ref().is_none_or(|profile| profile.holds(epoch));
        match freshness {
            Freshness::Any => true,
            Freshness::New(epoch) => {
                self.profile.iter().for_each(|profile| profile.date(epoch));
                true
            }
            Freshness::Profile(epoch) => profile_holds(epoch),
            Freshness::Session(epoch) => self.session_holds(accounts) && profile_holds(epoch),
        }
    }
}

impl Origin {
    /// `start` is `None` for a login's own agent.
    pub fn of(info: &Info, accounts: &AccountFiles, start: Option<&Start>) -> Self {
        let (since, is_login) = (start.map(|start| start.time), start.is_none());
        let versions = Mutex::new(Versions::of(ACCOUNTS.map(PathBuf::from), since));
        let user = account(&info.uid.to_string(), accounts);
        let home = user.as_ref().map_or(&info.home, |user| &user.home);
        let session = Versions::of(session_files::all(is_login, home), since);
        let profile = user.as_ref().filter(|_| is_login).and_then(|user| Profile::of(info, user));
        let callers = info.environment.iter().filter(|(name, _)| name == "SUDO_USER" || name == "DOAS_USER");
        let names = callers.map(|(_, caller)| caller).chain(&info.user).filter(|_| !is_login);
        let admitted = names.map(|name| (name.clone(), shadow_line(name))).collect();
        Self { is_login, accounts: versions, admitted, host_name: host_name(), session, profile, user }
    }

    pub fn has_active_profile(&self) -> bool {
        self.profile.as_ref().is_some_and(Profile::is_active)
    }

    fn session_holds(&self, accounts: &AccountFiles) -> bool {
        self.session.hold() && self.host_name == host_name() && self.is_same_user(accounts)
    }

    /// Other accounts come and go all the time, and make no difference.
    fn is_same_user(&self, accounts: &AccountFiles) -> bool {
        let mut known = lock(&self.accounts);
        if known.hold() {
            return true;
        }
        let versions = Versions::of(ACCOUNTS.map(PathBuf::from), None);
        let is_same = |user: &User| account(&user.name, accounts).as_ref() == Some(user);
        let is_still_admitted = || self.admitted.iter().all(|(name, line)| shadow_line(name) == *line);
        !known.are_doubtful && self.user.as_ref().is_some_and(is_same) && is_still_admitted() && {
            *known = versions;
            true
        }
    }
}

fn shadow_line(user: &str) -> Option<String> {
    let lines = playbox_spelling::into_text(std::fs::read(SHADOW).ok()?);
    lines.lines().find(|line| line.split(':').next() == Some(user)).map(str::to_owned)
}

fn host_name() -> CString {
    rustix::system::uname().nodename().into()
}

fn account(key: &str, accounts: &AccountFiles) -> Option<User> {
    let user = accounts.load().look_up(&[key.to_owned()], &[]).0.pop()??;
    Some(User { comment: String::new(), ..user })
}

/// What an agent that another starts is told of its start, in a variable.
pub(crate) struct Start {
    pub time: Timestamp,
    /// Where it would have been started, were that not to hold a mount.
    pub directory: PathBuf,
}

impl Start {
    pub fn text(&self) -> String {
        let Self { time, directory } = self;
        format!("{} {} {}", time.seconds, time.nanoseconds, path_text(directory))
    }

    pub fn of_process() -> Option<Self> {
        let text = path_text(std::env::var_os(START_VARIABLE)?);
        let [seconds, nanoseconds, directory] = text.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let time = Timestamp { seconds: seconds.parse().ok()?, nanoseconds: nanoseconds.parse().ok()? };
        Some(Self { time, directory: text_path(directory) })
    }
}
