//! Disposable SSH hosts, started by `lab/fleet`. They need root, `sshd` and `sudo`.

use std::fs;
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::Run;

/// Hosts `node1`, `node2`... in the group `fleet`, stopped and erased on drop. `root` and `deploy`
/// log in by key; `deploy` also takes the password `deploy`, which its sudo asks for.
pub struct Fleet {
    scratch: TempDir,
    /// Held on 127.0.0.1, so that nobody else is given the port that the hosts use on their own addresses.
    reservation: TcpListener,
}

impl Fleet {
    pub fn up(count: usize) -> Self {
        Self::start(count, "")
    }

    /// Hosts that boot systemd.
    pub fn with_systemd(count: usize) -> Self {
        Self::start(count, "1")
    }

    fn start(count: usize, systemd: &str) -> Self {
        let fleet = Self {
            scratch: tempfile::tempdir().expect("a scratch folder"),
            reservation: TcpListener::bind("127.0.0.1:0").expect("a free port"),
        };
        let size = [count.to_string(), fleet.port().to_string()];
        let run = Run::of(fleet.script("up").args(size).env("FLEET_SYSTEMD", systemd));
        assert_eq!(run.code, Some(0), "the hosts did not start; they need root, openssh-server and sudo\n{run}");
        fleet
    }

    fn script(&self, action: &str) -> Command {
        let mut command = Command::new(crate::repository().join("tests/lab/fleet"));
        command.arg(action).arg(self.path(""));
        command
    }

    /// One of the fleet's own files: `inventory.ini`, `key` or `known_hosts`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join("fleet").join(name).components().collect()
    }

    pub fn port(&self) -> u16 {
        self.reservation.local_addr().expect("the listener has an address").port()
    }

    /// The address of `node{number}`.
    pub fn address(&self, number: usize) -> String {
        format!("127.77.{}.{}", number / 250, number % 250 + 1)
    }

    /// The text of an INI inventory that logs in as root, by key. It ends inside `[fleet:vars]`.
    pub fn inventory(&self) -> String {
        fs::read_to_string(self.path("inventory.ini")).expect("the fleet wrote its inventory")
    }

    /// Runs a shell command as root on `node{number}`, without playbox, and returns what it printed.
    #[track_caller]
    pub fn shell(&self, number: usize, command: &str) -> String {
        let mut ssh = Command::new("ssh");
        ssh.args(["-n", "-F", "none", "-o", "BatchMode=yes", "-o", "IdentitiesOnly=yes", "-p"]);
        ssh.arg(self.port().to_string()).arg("-i").arg(self.path("key"));
        ssh.arg(format!("-oUserKnownHostsFile={}", self.path("known_hosts").display()));
        Run::of(ssh.arg(format!("root@{}", self.address(number))).arg(command)).succeeds().stdout
    }

    /// Ends `node{number}` without warning, and returns once it has booted again from its files.
    pub fn reboot(&self, number: usize) {
        Run::of(self.script("reboot").arg(number.to_string())).succeeds();
    }

    /// Cuts every open connection.
    pub fn hang_up(&self) {
        Run::of(&mut self.script("hangup")).succeeds();
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        // A panic here would hide the failure that is already unwinding.
        let _ = self.script("down").output();
    }
}
