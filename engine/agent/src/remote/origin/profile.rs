//! What a login's shell sets up before it runs a command, and whether it still would.
//!
//! A profile is a program, and can look at anything. So the only way to tell is to run it again, as sshd would.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use playbox_spelling::text_path;

use super::versions::{Versions, locate, read_settings};
use crate::process::Launch;
use crate::protocol::{Info, User, quote};
use crate::remote::wire::Inbox;
use crate::remote::{Peer, Watch, bootstrap};
use crate::{Cancel, lock};

/// What sshd itself reads for each command.
const SSHD: &str = "~/.ssh/environment ~/.ssh/rc /etc/ssh/sshrc";

/// The variables that sshd and PAM give a shell, by how their names begin, and the files that name more.
const GIVEN: [&str; 10] = ["HOME", "USER", "LOGNAME", "SHELL", "MAIL", "SSH_", "LANG", "LC_", "XDG_", "TZ"];
const GIVERS: &str = "/etc/environment /etc/security/pam_env.conf ~/.pam_environment ~/.ssh/environment";
const PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// How distributions begin a profile that is only for a terminal, without spaces.
const GUARDS: [&str; 5] = [
    "case$-in*i*);;*)return;;esac",
    "[-z\"$PS1\"]&&return",
    "[-z\"${PS1-}\"]&&return",
    "[[$-!=*i*]]&&return",
    "if[[$-!=*i*]];thenreturnfi",
];

/// The agent answers nothing meanwhile. A slower profile counts as changed, and is run by a new login.
const PATIENCE: Duration = Duration::from_secs(3);

const END: &str = "end of the profile";

/// Each variable, and as one more piece the limits, the umask and the folder.
type Effects = BTreeSet<Vec<u8>>;

pub(super) struct Profile {
    files: Versions,
    /// `None` if the shell does nothing for a command.
    shell: Option<Shell>,
}

struct Shell {
    program: String,
    home: PathBuf,
    variables: Vec<(String, String)>,
    /// `None` if they could not be seen.
    effects: Option<Effects>,
    /// The epoch in which they were last compared, and whether they have always held.
    compared: Mutex<(Option<u64>, bool)>,
}

/// What each shell reads when it is given a command.
fn files_of(shell: &str) -> &'static str {
    match shell.rsplit('/').next().unwrap_or_default() {
        "bash" => "~/.bashrc /etc/bash.bashrc",
        "zsh" => "~/.zshenv /etc/zshenv /etc/zsh/zshenv",
        "csh" | "tcsh" => "~/.cshrc ~/.tcshrc /etc/csh.cshrc",
        "fish" => "~/.config/fish/config.fish ~/.config/fish/conf.d/* /etc/fish/config.fish /etc/fish/conf.d/*",
        _ => "",
    }
}

fn does_nothing(text: &str) -> bool {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let code: String = lines.flat_map(str::split_whitespace).collect();
    code.is_empty() || GUARDS.iter().any(|guard| code.starts_with(guard))
}

impl Profile {
    /// It is `None` unless sshd started this process, through the user's shell.
    pub fn of(info: &Info, user: &User) -> Option<Self> {
        info.environment.iter().find(|(name, _)| name == "SSH_CLIENT")?;
        let scripts = locate(files_of(&user.shell), &user.home);
        let files = Versions::of(scripts.iter().cloned().chain(locate(SSHD, &user.home)), None);
        let is_active = scripts.iter().any(|script| !does_nothing(&read_settings(script)));
        Some(Self { files, shell: is_active.then(|| Shell::of(info, user)) })
    }

    pub fn is_active(&self) -> bool {
        self.shell.is_some()
    }

    pub fn is_unedited(&self) -> bool {
        self.files.hold()
    }

    /// Whether a new shell would come out the same. That is tried once in an epoch, and each time outside one.
    pub fn holds(&self, epoch: Option<u64>) -> bool {
        self.is_unedited() && self.shell.as_ref().is_none_or(|shell| shell.holds(epoch))
    }

    /// Notes that the shell was started in `epoch`.
    pub fn date(&self, epoch: Option<u64>) {
        self.shell.iter().for_each(|shell| lock(&shell.compared).0 = epoch);
    }
}

impl Shell {
    fn of(info: &Info, user: &User) -> Self {
        // What the shell was given is gone. What it added must not be given back, or its removal would not show.
        let givers: String = locate(GIVERS, &user.home).iter().map(|path| read_settings(path) + "\n").collect();
        let named: Vec<_> = givers.split(['=', ' ', '\t', '\n']).collect();
        let was_given =
            |name: &str| name != "PATH" && (GIVEN.iter().any(|start| name.starts_with(start)) || named.contains(&name));
        let given = info.environment.iter().filter(|(name, _)| was_given(name)).cloned();
        let shell = Self {
            program: user.shell.clone(),
            home: Some(text_path(&user.home)).filter(|home| home.is_dir()).unwrap_or("/".into()),
            variables: given.chain([("PATH".into(), PATH.into())]).collect(),
            effects: None,
            compared: Mutex::new((None, true)),
        };
        Self { effects: shell.run(), ..shell }
    }

    fn holds(&self, epoch: Option<u64>) -> bool {
        let mut compared = lock(&self.compared);
        if compared.1 && (epoch.is_none() || compared.0 != epoch) {
            *compared = (epoch, self.comes_out_the_same().unwrap_or(false));
        }
        compared.1
    }

    fn comes_out_the_same(&self) -> Option<bool> {
        let (known, now) = (self.effects.as_ref()?, self.run()?);
        if *known == now {
            return Some(true);
        }
        // A variable that differs each time, such as a process id, is as good as any other value of it.
        let name = |piece: &Vec<u8>| piece.split(|byte| *byte == b'=').next().map(<[u8]>::to_vec);
        let fickle: Vec<_> = now.symmetric_difference(&self.run()?).map(name).collect();
        let is_fickle = |piece| fickle.contains(&name(piece)) && known.iter().any(|old| name(old) == name(piece));
        Some(known.symmetric_difference(&now).all(is_fickle))
    }

    fn run(&self) -> Option<Effects> {
        let start = bootstrap::announcement("profile");
        let report = format!("{start}; cat /proc/self/environ /proc/self/limits; umask; pwd; printf %s '{END}'");
        let command = format!("exec /bin/sh -c {}", quote(&report));
        let words = ["/bin/sh", "-c", r#"umask 022; exec "$0" -c "$1""#, &self.program, &command];
        let launch = Launch {
            environment: self
                .variables
                .iter()
                .map(|(name, value)| (text_path(name).into_os_string(), text_path(value).into_os_string()))
                .collect(),
            directory: Some(self.home.clone()),
            ..Launch::spelled(words).ok()?
        };
        let (mut peer, cancel) = (Peer::start(launch).ok()?, Cancel::new().with_timeout(PATIENCE));
        let mut watch = Watch { cancel: &cancel, patience: PATIENCE, answer: &mut |_| Ok(false) };
        let pieces = |inbox: &mut Inbox| {
            let report = inbox.unread().strip_suffix(END.as_bytes());
            Ok(report.map(|report| report.split(|byte| *byte == 0).map(<[u8]>::to_vec).collect()))
        };
        peer.next_line(&mut watch).and_then(|_| peer.receive(&mut watch, pieces)).ok()
    }
}
