//! The process that the operator started. It starts the job, holds it to its limits, and answers its requests.

mod cgroup;
mod network;
mod preparation;
mod requests;
mod ssh;

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use playbox_value::vault::Keyring;
use rustix::event::PollFlags;
use rustix::io::Errno;
use rustix::process::{Resource, Rlimit};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::audit::{Kind, Record};
use crate::refusal::{Refusal, Verdict};
use crate::wire::{self, JOB_NAME};
use crate::{Policy, Services};
use cgroup::Cgroup;

struct Broker {
    policy: Policy,
    lifeline: UnixStream,
    audit: Option<File>,
    /// One decryption at a time, which bounds the memory that a job can make the broker use.
    keyring: Mutex<Keyring>,
    cache: Option<PathBuf>,
    compile: Box<dyn Fn(&str) + Send + Sync>,
    askpass: OnceLock<io::Result<playbox_transport::Askpass>>,
    /// Bytes of output and of the audit log.
    written: AtomicU64,
    /// Why the broker ended the job, or must count it as failed.
    fault: OnceLock<String>,
}

/// Runs playbox again as a job under `policy`, and gives its exit code.
pub fn supervise(policy: Policy, services: Services) -> Result<u8> {
    let (terms, audit) = preparation::prepare(&policy, &services)?;
    let cgroup = Cgroup::create(&policy.limits())?;
    let (lifeline, outputs, mut child) = start(&policy, &services).context("cannot start the job")?;
    // The job waits for its terms, so it has done nothing yet.
    cgroup.as_ref().map_or(Ok(()), |cgroup| cgroup.admit(child.id()))?;
    wire::send(&lifeline, &terms).context("the job did not take its terms")?;
    // Each login and connection takes descriptors here.
    let most = rustix::process::getrlimit(Resource::Nofile).maximum;
    let _ = rustix::process::setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most });

    let broker = Arc::new(Broker {
        policy,
        lifeline,
        audit,
        keyring: Mutex::new(services.keyring),
        cache: terms.cache,
        compile: services.compile,
        askpass: OnceLock::new(),
        written: AtomicU64::new(0),
        fault: OnceLock::new(),
    });
    broker.watch_signals_and_time()?;
    let runtime = requests::runtime()?;
    let standard = (io::stdout(), io::stderr());
    thread::scope(|scope| {
        for (output, to) in outputs.iter().zip([standard.0.as_fd(), standard.1.as_fd()]) {
            let broker = &broker;
            scope.spawn(move || broker.relay(output, to));
        }
        requests::serve(&broker, runtime);
    });
    let status = child.wait()?;
    if let Some(Ok(askpass)) = broker.askpass.get() {
        askpass.remove();
    }
    if cgroup.is_some_and(|cgroup| cgroup.ran_out_of_memory()) {
        broker.end_at_limit("limits.memory_mib", "use more memory");
    }
    match broker.fault.get() {
        Some(fault) => bail!("{fault}"),
        None => Ok(status.code().map_or(1, |code| code as u8)),
    }
}

/// Gives the lifeline, and the job's output and errors. Those are sockets, so that it cannot reach the terminal or
/// reopen a log, and they are one if the broker's are, so that their order is kept.
fn start(policy: &Policy, services: &Services) -> io::Result<(UnixStream, Vec<UnixStream>, Child)> {
    let identity = |stream: BorrowedFd| rustix::fs::fstat(stream).map(|status| (status.st_dev, status.st_ino));
    let ((lifeline, their_lifeline), (output, their_output)) = (UnixStream::pair()?, UnixStream::pair()?);
    let (outputs, their_errors) = if identity(io::stdout().as_fd()) == identity(io::stderr().as_fd()) {
        (vec![output], their_output.try_clone()?)
    } else {
        UnixStream::pair().map(|(errors, theirs)| (vec![output, errors], theirs))?
    };
    let child = Command::new("/proc/self/exe")
        .arg0(JOB_NAME)
        .args(services.arguments)
        .env_clear()
        .envs(preparation::environment(policy, services.colour))
        .current_dir(&policy.directory)
        .stdin(OwnedFd::from(their_lifeline))
        .stdout(OwnedFd::from(their_output))
        .stderr(OwnedFd::from(their_errors))
        .spawn()?;
    Ok((lifeline, outputs, child))
}

impl Broker {
    fn watch_signals_and_time(self: &Arc<Self>) -> io::Result<()> {
        let hang_up = (!playbox_transport::is_ignored(SIGHUP)).then_some(SIGHUP);
        let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM].into_iter().chain(hang_up))?;
        let broker = self.clone();
        thread::spawn(move || {
            let requests = signals.forever().enumerate().filter(|(earlier, signal)| *signal != SIGHUP || *earlier == 0);
            for (earlier, _) in requests.enumerate() {
                // The engine leaves at the second. A program may have stopped it, so there is a third.
                if earlier >= 2 || (&broker.lifeline).write_all(&[0]).is_err() {
                    broker.end("interrupted".into());
                }
            }
        });
        if let Some(seconds) = self.policy.limits().seconds {
            let broker = self.clone();
            thread::spawn(move || {
                thread::sleep(Duration::from_secs(seconds.get()));
                broker.end_at_limit("limits.seconds", &format!("run for more than {seconds} s"));
            });
        }
        Ok(())
    }

    /// Kills every process of the job.
    fn end(&self, fault: String) {
        self.fault.get_or_init(|| fault);
        let _ = self.lifeline.shutdown(Shutdown::Both);
    }

    fn end_at_limit(&self, rule: &str, attempt: &str) {
        let is_first = self.fault.get().is_none();
        self.end(Refusal::new(rule, attempt, "To allow it, raise that limit").to_string());
        if is_first {
            self.append(&Record::on_runner("limit", Kind::Other, attempt).refused_by(Some(rule)).into_line());
        }
    }

    /// Counts bytes against the limit of output, and gives how many of them are within it.
    fn allowance(&self, count: usize) -> usize {
        let Some(mebibytes) = self.policy.limits().output_mib else { return count };
        let left = mebibytes
            .get()
            .saturating_mul(1 << 20)
            .saturating_sub(self.written.fetch_add(count as u64, Ordering::Relaxed));
        if left < count as u64 {
            self.end_at_limit("limits.output_mib", &format!("print more than {mebibytes} MiB"));
        }
        left.min(count as u64) as usize
    }

    fn relay(&self, mut from: &UnixStream, to: BorrowedFd) {
        let mut buffer = vec![0; 64 << 10];
        loop {
            let count = match from.read(&mut buffer) {
                Ok(count @ 1..) => count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                _ => return,
            };
            let mut rest = &buffer[..self.allowance(count)];
            while !rest.is_empty() {
                match rustix::io::write(to, rest) {
                    Ok(count) => rest = &rest[count..],
                    Err(Errno::AGAIN | Errno::INTR) => {
                        drop(playbox_agent::wait::ready(to, PollFlags::OUT, Duration::from_secs(1)))
                    }
                    // As without a policy, the run goes on unseen.
                    Err(Errno::PIPE) => break,
                    Err(error) => {
                        self.fault.get_or_init(|| format!("cannot write the output: {error}"));
                        break;
                    }
                }
            }
        }
    }

    fn note(&self, record: Record) {
        if self.audit.is_some() {
            let line = record.into_line();
            if self.allowance(line.len()) == line.len() {
                self.append(&line);
            }
        }
    }

    fn append(&self, line: &[u8]) {
        if let Some(Err(error)) = self.audit.as_ref().map(|mut audit| audit.write_all(line)) {
            self.end(format!("cannot write the audit log: {error}"));
        }
    }

    /// Notes a verdict and passes it on.
    fn settle(&self, verdict: Verdict, record: Record) -> Verdict {
        self.note(record.refused_by(verdict.as_ref().err().map(|refusal| &*refusal.rule)));
        verdict
    }
}
