//! The confined process: it takes its terms, has the kernel confine it, and asks the broker for the rest.

mod proxy;

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context as _, Result};
use playbox_agent::process::Process;
use playbox_context::Context;
use playbox_transport::{Become, Connection, Failure, Ssh};
use playbox_value::limits::FILE_SIZE;

use crate::address::Endpoint;
use crate::audit::{Asker, Kind, Record, asker};
use crate::checks::{Checks, endpoint_of, refuse_container, user_of};
use crate::folders::resolve;
use crate::policy::{Login, split_vault};
use crate::refusal::Refusal;
use crate::wire::{self, Answer, JOB_NAME, PROXY, Request, SshRequest, Terms, Trouble};
use crate::{kernel, ssh_options};

/// The confined process's way to its broker.
#[derive(Clone)]
pub struct Job {
    lifeline: Arc<UnixStream>,
    vaults: Arc<[PathBuf]>,
    checks: Arc<Checks>,
}

pub fn is_job() -> bool {
    std::env::args_os().next().is_some_and(|name| name == JOB_NAME)
}

impl Job {
    pub fn join() -> Result<Self> {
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
        let dialer = Dialer { lifeline: Arc::new(lifeline), asker: None };
        if policy.has_network() && policy.allows_programs() {
            proxy::start(dialer.clone()).context("cannot start the proxy for programs")?;
        }
        let audit = is_audited.then(|| ask(&dialer.lifeline, &Request::Audit, &None, &[])).transpose()?;
        let audit = audit.map(|line| Mutex::new(OwnedFd::from(line).into()));
        Ok(Self { lifeline: dialer.lifeline, vaults, checks: Arc::new(Checks { policy: Some(policy), hidden, audit }) })
    }

    pub(crate) fn checks(&self) -> Arc<Checks> {
        self.checks.clone()
    }

    pub fn broker(&self) -> Arc<dyn playbox_transport::Broker> {
        Arc::new(self.clone())
    }

    pub fn holds_password(&self, path: &Path) -> bool {
        self.vaults.contains(&resolve(path, true).end)
    }

    pub fn decrypt(&self, ciphertext: &str, context: &Context) -> Option<io::Result<Vec<u8>>> {
        self.vaults.first()?;
        Some(ask(&self.lifeline, &Request::Decrypt, &asker(context), &[]).and_then(|line| {
            wire::send_frame(&line, ciphertext.as_bytes())?;
            wire::receive::<Answer>(&line)??;
            wire::receive_frame(&line, FILE_SIZE)
        }))
    }

    pub fn fill_cache(&self, digest: &str) {
        let line = ask(&self.lifeline, &Request::Compile { digest: digest.to_owned() }, &None, &[]);
        // Without it, the job compiles the module for itself.
        let _ = line.and_then(|line| wire::receive::<Answer>(&line));
    }
}

/// Makes a request, and gives the socket on which it is answered.
fn ask(lifeline: &UnixStream, request: &Request, asker: &Asker, streams: &[OwnedFd]) -> io::Result<UnixStream> {
    let (ours, theirs) = UnixStream::pair()?;
    let descriptors: Vec<_> = [theirs.as_fd()].into_iter().chain(streams.iter().map(AsFd::as_fd)).collect();
    wire::send_descriptors(lifeline, &descriptors)?;
    drop(theirs);
    wire::send(&ours, &(request, asker)).map(|()| ours)
}

#[derive(Clone, Debug)]
struct Dialer {
    lifeline: Arc<UnixStream>,
    asker: Asker,
}

impl Dialer {
    fn request(&self, host: &str, port: u16) -> io::Result<UnixStream> {
        ask(&self.lifeline, &Request::Connect { host: host.to_owned(), port }, &self.asker, &[])
    }

    /// After the broker's answer, the line leads to the server.
    fn answer(line: UnixStream) -> io::Result<UnixStream> {
        wire::receive::<Answer>(&line)??;
        Ok(line)
    }
}

impl playbox_agent::Dialer for Dialer {
    fn dial(
        &self,
        host: &str,
        port: u16,
        await_answer: &dyn Fn(&UnixStream) -> io::Result<()>,
    ) -> io::Result<UnixStream> {
        let line = self.request(host, port)?;
        await_answer(&line)?;
        Self::answer(line)
    }

    fn look_up(
        &self,
        host: &str,
        port: u16,
        await_answer: &dyn Fn(&UnixStream) -> io::Result<()>,
    ) -> io::Result<Vec<std::net::IpAddr>> {
        let line = ask(&self.lifeline, &Request::LookUp { host: host.to_owned(), port }, &self.asker, &[])?;
        await_answer(&line)?;
        let listed = wire::receive::<Answer>(&line)??.unwrap_or_default();
        Ok(listed.split(' ').flat_map(str::parse).collect())
    }

    fn is_own_proxy(&self, url: &str) -> bool {
        Endpoint::from_url(url).is_some_and(|endpoint| endpoint.to_string() == PROXY)
    }
}

impl playbox_transport::Broker for Job {
    fn dialer(&self, context: &Context) -> Arc<dyn playbox_agent::Dialer> {
        Arc::new(Dialer { lifeline: self.lifeline.clone(), asker: asker(context) })
    }

    fn start_ssh(
        &self,
        ssh: &Ssh,
        text: &str,
        timeout: Duration,
        streams: [OwnedFd; 2],
        context: &Context,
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
            let line = ask(&self.lifeline, &request, &asker(context), &streams)?;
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

    fn admit_escalation(&self, connection: &Connection, escalation: &Become, context: &Context) -> Result<(), Failure> {
        let verdict = match connection {
            Connection::Local { .. } => {
                Err(Refusal::for_good("hosts", format_args!("become {} on the runner", escalation.user)))
            }
            Connection::Container(container) => Err(refuse_container(container)),
            Connection::Ssh(ssh) => self.checks.ask(|policy| {
                policy.admit_login(&Login { endpoint: &endpoint_of(ssh), user: &user_of(ssh), becomes: true }, None)
            }),
        };
        let noted = verdict.or_else(|refusal| {
            self.checks.settle(context, Err(refusal), || Record::on_runner("become", Kind::Other, &escalation.user))
        });
        noted.map_err(|refusal| Failure::Forbidden(refusal.to_string()))
    }
}
