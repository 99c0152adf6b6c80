//! Where the two ends are, and how `rsync` gets from one to the other.

use playbox_sdk::relay::{self, RemoteShell, Route};
use playbox_sdk::{Result, fail, process};

use crate::arguments::{Synchronize, SynchronizeMode};
use crate::options::Extras;

const DAEMON: &str = "rsync://";
const SSH_PORT: u16 = 22;

pub struct Ends {
    pub source: String,
    pub dest: String,
    pub options: Vec<String>,
    /// The task's own connection, if that is the way.
    pub shell: Option<RemoteShell>,
}

/// A path at the other end.
#[derive(Clone, Copy)]
struct Far<'a> {
    user: Option<&'a str>,
    address: &'a str,
    path: &'a str,
}

impl<'a> Far<'a> {
    /// Reads `[USER@]HOST:PATH`. As for `rsync`, a colon after a slash is part of a name.
    fn parse(text: &'a str) -> Option<Self> {
        let start = text.split('/').next().unwrap_or_default();
        let colon = start.find("]:").filter(|_| start.contains('[')).map(|end| end + 1).or_else(|| start.find(':'))?;
        let (user, address) =
            text[..colon].rsplit_once('@').map_or((None, &text[..colon]), |(user, rest)| (Some(user), rest));
        Some(Self { user, address: address.trim_matches(['[', ']']), path: &text[colon + 1..] })
    }

    fn spell(self) -> String {
        let user = self.user.map(|user| format!("{user}@")).unwrap_or_default();
        let address = if self.address.contains(':') { format!("[{}]", self.address) } else { self.address.to_owned() };
        // With a slash in it, `rsync` would take the whole for a local path.
        format!("{}:{}", (user + &address).replace('/', "_"), self.path)
    }
}

impl Ends {
    pub fn new(arguments: &Synchronize, route: &Route, extras: &Extras) -> Result<Self> {
        for (parameter, path) in [("src", &arguments.src), ("dest", &arguments.dest)] {
            if path.is_empty() {
                fail!(parameter: parameter, "{parameter} is empty. For the folder where relative paths start, write `./`");
            }
        }
        let pulls = arguments.mode == SynchronizeMode::Pull;
        let (near, far) = if pulls { (&arguments.dest, &arguments.src) } else { (&arguments.src, &arguments.dest) };
        let mut trip = Trip { arguments, route, extras, pulls, options: Vec::new(), shell: None };
        let (near, far) = (trip.end(near, false)?, trip.end(far, !route.is_one_machine)?);
        let (source, dest) = if pulls { (far, near) } else { (near, far) };
        Ok(Self { source, dest, options: trip.options, shell: trip.shell })
    }
}

struct Trip<'a> {
    arguments: &'a Synchronize,
    route: &'a Route,
    extras: &'a Extras,
    pulls: bool,
    options: Vec<String>,
    shell: Option<RemoteShell>,
}

impl Trip<'_> {
    /// One end as `rsync` is given it. `on_host` says where a plain path is.
    fn end(&mut self, given: &str, on_host: bool) -> Result<String> {
        let (arguments, route) = (self.arguments, self.route);
        if given.starts_with(DAEMON) {
            return Ok(relay::expand(given));
        }
        let user = route.user.as_deref().filter(|_| arguments.set_remote_user && !route.is_one_machine);
        let far = match Far::parse(given) {
            Some(named) => Far { user: named.user.or(user), ..named },
            None if on_host => Far { user, address: &route.address, path: given },
            None => return Ok(relay::locate(given, true)),
        };
        let rsync_path = self.extras.rsync_path.as_deref();
        if !on_host || !self.is_own_login(far)? {
            self.log_in_anew(rsync_path.is_none());
            return Ok(relay::expand(&far.spell()));
        }
        // Ansible's `become` is a `sudo` in `--rsync-path`, so a task that sets that option has none.
        let becomes = route.become_user.is_some() && (rsync_path.is_none() || route.ssh.is_none());
        let prefix =
            format!("{} --server {}", rsync_path.unwrap_or("rsync"), if self.pulls { "--sender " } else { "" });
        self.shell = Some(RemoteShell { variable: "RSYNC_RSH".to_owned(), prefix, becomes });
        // Behind the `x`, only variables are expanded. A `~` is for the host to read.
        let path = relay::expand(&format!("x{}", far.path))[1..].to_owned();
        Ok(Far { path: &if becomes { self.in_login_home(path) } else { path }, ..far }.spell())
    }

    /// Whether the task asks for just the login that its connection has.
    fn is_own_login(&self, far: Far) -> Result<bool> {
        let (arguments, route) = (self.arguments, self.route);
        // To a delegate, this name means the delegate itself.
        let is_loopback = route.host_is_controller && ["localhost", "127.0.0.1", "::1"].contains(&far.address);
        if self.extras.name_a_shell || far.address != route.address || far.path.starts_with(':') || is_loopback {
            return Ok(false);
        }
        let Some(ssh) = &route.ssh else {
            let given =
                [("dest_port", arguments.dest_port.is_some()), ("private_key", arguments.private_key.is_some())];
            if let Some((parameter, _)) = given.iter().find(|(_, given)| *given) {
                fail!(parameter: parameter, "{parameter} is for SSH, and {} is not reached by that", route.address);
            }
            return Ok(true);
        };
        let whole = |key: &String| relay::locate(key, false);
        let key = arguments.private_key.as_ref().filter(|key| !key.is_empty());
        Ok(far.user == route.user.as_deref()
            && arguments.dest_port.is_none_or(|port| port == i64::from(ssh.port.unwrap_or(SSH_PORT)))
            && key.is_none_or(|key| Some(whole(key)) == ssh.private_key.as_ref().map(whole))
            && (ssh.checks_host_key || !arguments.verify_host))
    }

    /// `~` and relative paths mean the login's home, whomever the task becomes.
    fn in_login_home(&self, path: String) -> String {
        match path.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => relay::home() + rest,
            // With `--relative`, the dot marks where a source's name begins.
            None if !path.starts_with('/') => format!("{}/{}{path}", relay::home(), if self.pulls { "./" } else { "" }),
            _ => path,
        }
    }

    /// Has `rsync` run `ssh`, as Ansible always does.
    fn log_in_anew(&mut self, may_become: bool) {
        let (arguments, ssh) = (self.arguments, self.route.ssh.as_ref());
        if let Some(user) = self.route.become_user.as_ref().filter(|_| may_become && !self.route.is_one_machine) {
            self.options.push(format!("--rsync-path=sudo -u {} rsync", process::quote(user)));
        }
        if self.extras.name_a_shell {
            return;
        }
        let mut words = vec!["ssh".to_owned()];
        if !arguments.ssh_connection_multiplexing {
            words.extend(["-S", "none"].map(str::to_owned));
        }
        if let Some(key) = arguments.private_key.as_ref().or(ssh.and_then(|ssh| ssh.private_key.as_ref())) {
            words.extend(["-i".to_owned(), relay::expand(key)]);
        }
        if let Some(port) = arguments.dest_port.or(ssh.and_then(|ssh| ssh.port).map(i64::from)) {
            words.extend(["-o".to_owned(), format!("Port={port}")]);
        }
        if !arguments.verify_host {
            words.extend(["-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null"].map(str::to_owned));
        }
        let further = ssh.filter(|_| arguments.use_ssh_args).map_or("", |ssh| ssh.arguments.trim());
        self.options.push(format!("--rsh={} {further}", process::join(&words)).trim_end().to_owned());
    }
}
