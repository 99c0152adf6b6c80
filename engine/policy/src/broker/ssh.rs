//! Logins for the job. The broker writes all of ssh's command line itself, and ssh reads no configuration.

use std::io::{self, Write};
use std::net::IpAddr;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::task::{Context, Poll};

use playbox_transport::Askpass;
use rustix::process::{Pid, PidfdFlags, Signal};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

use super::{Broker, network, preparation};
use crate::Policy;
use crate::address::{Endpoint, is_name};
use crate::audit::{Asker, Kind, Record};
use crate::folders::{expand, resolve};
use crate::format::Ssh;
use crate::policy::Login;
use crate::refusal::{Refusal, require};
use crate::ssh_options::Wishes;
use crate::wire::{SshRequest, Trouble};

/// Gives the command for ssh, and with a password the mark of its questions.
pub(super) fn command(
    broker: &Broker,
    request: &SshRequest,
    asker: &Asker,
    streams: Vec<OwnedFd>,
) -> Result<(Command, Option<String>), Trouble> {
    let [stream, errors] =
        <[OwnedFd; 2]>::try_from(streams).map_err(|_| io::Error::from(io::ErrorKind::InvalidInput))?;
    let endpoint = Endpoint::new(&request.host, request.port);
    let record =
        Record::on_runner("broker.login", Kind::Other, format_args!("{}@{endpoint}", request.user)).asked_by(asker);
    let credentials = match choose(&broker.policy, request) {
        Ok(credentials) => credentials,
        Err(refusal) => {
            broker.note(record.refused_by(Some(&refusal.rule)));
            return Err(refusal.into());
        }
    };
    let login = Login { endpoint: &endpoint, user: &request.user, becomes: false };
    let addresses =
        network::admitted(broker, &endpoint, record, |resolved| broker.policy.admit_login(&login, resolved))?;
    // ssh can be given only one, and IPv4 is the likelier to be routed.
    let address =
        addresses.into_iter().min_by_key(IpAddr::is_ipv6).ok_or(io::Error::from(io::ErrorKind::HostUnreachable))?;

    let mut command = Command::new("ssh");
    command
        .args(["-F", "none", "-T"])
        .args(options(request, &endpoint, &credentials).iter().flat_map(|option| ["-o", option]));
    command.args(["--", &address.to_string(), &request.text]);
    command.env_clear().env("PATH", preparation::PATH).current_dir("/");
    command.envs(std::env::var_os("SSH_AUTH_SOCK").filter(|_| credentials.agent).map(|path| ("SSH_AUTH_SOCK", path)));
    command.envs(playbox_transport::account_variables());
    let askpass = request.has_password.then(|| askpass(broker)).transpose()?;
    command.envs(askpass.iter().flat_map(|askpass| askpass.variables()));
    command.stdin(stream.try_clone()?).stdout(stream).stderr(errors);
    Ok((command, askpass.map(|askpass| askpass.mark.clone())))
}

/// Checks what the project asks for, and gives the part of the policy's credentials that this login uses.
fn choose(policy: &Policy, request: &SshRequest) -> Result<Ssh, Refusal> {
    let (mut ssh, wishes) = (policy.ssh(), Wishes::read(&request.arguments)?);
    require(["ssh", "/usr/bin/ssh"].contains(&request.executable.as_str()), || {
        Refusal::for_good("ssh", format_args!("run {} in place of ssh", request.executable))
    })?;
    require(is_name(&request.user), || Refusal::for_good("hosts", format_args!("log in as {:?}", request.user)))?;
    let listed = |rule, list: &[PathBuf], path: &Path| {
        let path = policy.directory.join(expand(path));
        let found = list.iter().find(|listed| **listed == resolve(&path, true).end).cloned();
        found.ok_or_else(|| Refusal::lacking(rule, format_args!("have ssh read {}", path.display()), path.display()))
    };
    if let Some(key) = &request.key {
        ssh.keys = vec![listed("ssh.keys", &ssh.keys, key)?];
    }
    for file in &wishes.known_hosts {
        listed("ssh.known_hosts", &ssh.known_hosts, file)?;
    }
    let skips = wishes.skips_host_key || !request.checks_host_key;
    require(ssh.unknown_hosts || !skips, || {
        Refusal::switched_off("ssh.unknown_hosts", "skip the check of a host's key")
    })?;
    Ok(Ssh { unknown_hosts: skips, ..ssh })
}

fn options(request: &SshRequest, endpoint: &Endpoint, credentials: &Ssh) -> Vec<String> {
    let (seconds, switch) = (request.seconds.clamp(1, 3600), |is_on| if is_on { "yes" } else { "no" });
    let quoted = |paths: &[PathBuf]| -> Vec<String> {
        let escaped =
            |path: &PathBuf| path.to_string_lossy().replace('%', "%%").replace('\\', "\\\\").replace('"', "\\\"");
        // Without any, ssh would fall back on the operator's own.
        if paths.is_empty() {
            vec!["/dev/null".into()]
        } else {
            paths.iter().map(|path| format!("\"{}\"", escaped(path))).collect()
        }
    };
    let Endpoint { host, port } = endpoint;
    let mut options = vec![
        format!("Port={port}"),
        format!("User={}", request.user),
        // ssh connects to the address that was checked, but the host's key is filed under its name.
        if *port == 22 { format!("HostKeyAlias={host}") } else { format!("HostKeyAlias=[{host}]:{port}") },
        "CheckHostIP=no".into(),
        "UpdateHostKeys=no".into(),
        format!("StrictHostKeyChecking={}", switch(!credentials.unknown_hosts)),
        // ssh adds an unknown host to the first file, where the next job would trust it.
        format!("UserKnownHostsFile=/dev/null {}", quoted(&credentials.known_hosts).join(" ")),
        format!("BatchMode={}", switch(!request.has_password)),
        format!("ConnectTimeout={seconds}"),
        format!("ServerAliveInterval={seconds}"),
        "ServerAliveCountMax=4".into(),
    ];
    options.extend(quoted(&credentials.keys).iter().map(|key| format!("IdentityFile={key}")));
    options
}

/// It is kept with the compiled modules, where the job cannot change it.
fn askpass(broker: &Broker) -> io::Result<&Askpass> {
    let create = || Askpass::create_in(broker.cache.clone().ok_or(io::Error::other("there is no cache folder"))?);
    broker
        .askpass
        .get_or_init(create)
        .as_ref()
        .map_err(|error| io::Error::other(format!("cannot give ssh a password: {error}")))
}

/// Starts a program without a terminal, which the kernel kills if this thread ends first.
#[expect(unsafe_code)]
pub(super) fn spawn_dependent(mut command: Command) -> io::Result<Child> {
    let detach = || {
        Ok(rustix::process::setsid()
            .and_then(|_| rustix::process::set_parent_process_death_signal(Some(Signal::KILL)))?)
    };
    // SAFETY: between `fork` and `exec` it only makes system calls.
    unsafe { command.pre_exec(detach) }.spawn()
}

#[expect(unsafe_code)]
fn watch(descriptor: OwnedFd) -> io::Result<AsyncFd<OwnedFd>> {
    // SAFETY: it owns the descriptor, so nothing can close or replace that.
    Ok(unsafe { AsyncFd::register_with_interest(descriptor, Interest::READABLE) }?)
}

/// Waits for ssh to end or the job to let go of it, and sends its status.
pub(super) async fn accompany(mut child: Child, mut line: UnixStream) -> io::Result<()> {
    let either_ends = async {
        let ending = rustix::process::pidfd_open(Pid::from_child(&child), PidfdFlags::empty())?;
        let _ = ending.try_clone().map(playbox_transport::hasten_login);
        let (ending, line) = (watch(ending)?, watch(line.try_clone()?.into())?);
        let is_ready =
            |waker: &mut Context| ending.poll_read_ready(waker).is_ready() || line.poll_read_ready(waker).is_ready();
        std::future::poll_fn(|waker| if is_ready(waker) { Poll::Ready(io::Result::Ok(())) } else { Poll::Pending })
            .await
    };
    let _ = either_ends.await;
    child.kill()?;
    line.write_all(&[child.wait()?.code().map_or(255, |code| code as u8)])
}
