//! The confined process: it takes its terms, has the kernel confine it, and asks the broker for the rest.

mod proxy;

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};
use playbox_agent::process::Process;
use playbox_template::activity::Activity;
use playbox_transport::{Become, Connection, Failure, Ssh};
use playbox_value::limits::FILE_SIZE;

use crate::address::Endpoint;
use crate::audit::Kind;
use crate::checks::{Checks, Mask, endpoint_of, of_engine, refuse_container, user_of};
use crate::folders::resolve;
use crate::policy::{Login, split_vault};
use crate::refusal::Refusal;
use crate::wire::{self, Answer, Asker, JOB_NAME, PROXY, Request, SshRequest, Terms, Trouble};
use crate::{kernel, ssh_options};

struct Job {
    lifeline: UnixStream,
    vaults: Vec<PathBuf>,
}

static JOB: OnceLock<Job> = OnceLock::new();

pub fn is_job() -> bool {
    std::env::args_os().next().is_some_and(|name| name == JOB_NAME)
}

/// If a broker started this process, confines it, and says so. There must be no other thread, and no open file.
pub fn join_if_job(mask: Mask) -> Result<bool> {
    if !is_job() {
        return Ok(false);
    }
    kernel::close_inherited().context("a policy needs Linux 5.13")?;
    let lifeline = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    let terms: Terms = wire::receive(&lifeline).context("the broker sent no terms")?;
    // Leaves the operator's terminal behind.
    rustix::process::setsid()?;
    kernel::confine(&terms, &lifeline)?;
    // The old one is on a mount of the runner's, where its mode could be changed through /proc.
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;

    let Terms { policy, hidden, is_audited, .. } = terms;
    let vaults = policy.vault_sources().iter().map(|source| split_vault(source).1.to_owned()).collect();
    JOB.get_or_init(|| Job { lifeline, vaults });
    if policy.has_network() && policy.allows_programs() {
        proxy::start().context("cannot start the proxy for programs")?;
    }
    let audit = is_audited.then(|| ask(&Request::Audit, &[])).transpose()?;
    let audit = audit.map(|line| Mutex::new(OwnedFd::from(line).into()));
    let checks = Checks { policy: Some(policy), hidden, audit, mask, fill_cache }.install();
    playbox_transport::log_in_through(Box::new(Logins(checks)));
    playbox_agent::dial_through(Box::new(Dialer));
    Ok(true)
}

/// Whether a vault password's file is one that the broker holds.
pub fn is_operators_vault(path: &Path) -> bool {
    JOB.get().is_some_and(|job| job.vaults.contains(&resolve(path, true).end))
}

/// Has the broker decrypt vault text, if it holds any password.
pub fn operators_vault(ciphertext: &str) -> Option<io::Result<Vec<u8>>> {
    JOB.get().filter(|job| !job.vaults.is_empty())?;
    Some(ask(&Request::Decrypt, &[]).and_then(|line| {
        wire::send_frame(&line, ciphertext.as_bytes())?;
        wire::receive::<Answer>(&line)??;
        wire::receive_frame(&line, FILE_SIZE)
    }))
}

/// Makes a request, and gives the socket on which it is answered.
fn ask(request: &Request, streams: &[OwnedFd]) -> io::Result<UnixStream> {
    let job = JOB.get().ok_or(io::ErrorKind::NotConnected)?;
    let (ours, theirs) = UnixStream::pair()?;
    let descriptors: Vec<_> = [theirs.as_fd()].into_iter().chain(streams.iter().map(AsFd::as_fd)).collect();
    wire::send_descriptors(&job.lifeline, &descriptors)?;
    drop(theirs);
    let asker: Asker = Activity::current();
    wire::send(&ours, &(request, asker)).map(|()| ours)
}

fn fill_cache(digest: &str) {
    // Without it, the job compiles the module for itself.
    let _ = ask(&Request::Compile { digest: digest.to_owned() }, &[]).and_then(|line| wire::receive::<Answer>(&line));
}

struct Dialer;

impl playbox_agent::Dialer for Dialer {
    fn dial(
        &self,
        host: &str,
        port: u16,
        await_answer: &dyn Fn(&UnixStream) -> io::Result<()>,
    ) -> io::Result<UnixStream> {
        let line = ask(&Request::Connect { host: host.to_owned(), port }, &[])?;
        await_answer(&line)?;
        wire::receive::<Answer>(&line)??;
        Ok(line)
    }

    fn is_own_proxy(&self, url: &str) -> bool {
        Endpoint::from_url(url).is_some_and(|endpoint| endpoint.to_string() == PROXY)
    }
}

struct Logins(&'static Checks);

impl playbox_transport::Broker for Logins {
    fn start_ssh(
        &self,
        ssh: &Ssh,
        text: &str,
        timeout: Duration,
        streams: [OwnedFd; 2],
    ) -> Result<(Process, Option<String>), Failure> {
        let Endpoint { host, port } = endpoint_of(ssh);
        let request = Request::Ssh(SshRequest {
            host,
            port,
            user: user_of(ssh),
            key: ssh.private_key_file.as_ref().map(PathBuf::from),
            executable: ssh.executable.clone(),
            arguments: ssh_options::arguments_of(ssh),
            checks_host_key: ssh.host_key_checking,
            has_password: ssh.password.is_some(),
            seconds: timeout.as_secs(),
            text: text.to_owned(),
        });
        let start = || -> Result<_, Trouble> {
            let line = ask(&request, &streams)?;
            let mark = wire::receive::<Answer>(&line)??;
            Ok((Process::brokered(line)?, mark))
        };
        start().map_err(|trouble| match trouble {
            Trouble::Refused(refusal) => Failure::Forbidden(refusal.to_string()),
            Trouble::Failed(_, reason) => {
                Failure::Unreachable(format!("Failed to connect to the host via ssh: {reason}"))
            }
        })
    }

    fn admit_escalation(&self, connection: &Connection, escalation: &Become) -> Result<(), Failure> {
        let verdict = match connection {
            Connection::Local { .. } => {
                Err(Refusal::for_good("hosts", format_args!("become {} on the runner", escalation.user)))
            }
            Connection::Container(container) => Err(refuse_container(container)),
            Connection::Ssh(ssh) => self.0.ask(|policy| {
                policy.admit_login(&Login { endpoint: &endpoint_of(ssh), user: &user_of(ssh), becomes: true }, None)
            }),
        };
        let noted = verdict
            .or_else(|refusal| self.0.settle(Err(refusal), || of_engine("become", Kind::Other, &escalation.user)));
        noted.map_err(|refusal| Failure::Forbidden(refusal.to_string()))
    }
}
