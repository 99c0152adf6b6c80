//! Connections whose every wait can time out or be cancelled.

use std::io::{self, Read, Write};
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use rustix::event::PollFlags;
use socket2::{SockAddr, Socket, Type};

use crate::wait::{self, Deadline};
use crate::{Cancel, TICK};

/// Connects for a process that is confined, and so has no network of its own.
pub trait Dialer: std::fmt::Debug + Send + Sync {
    /// Gives a stream that leads to the address. `await_answer` waits until one is readable, or gives up.
    fn dial(
        &self,
        host: &str,
        port: u16,
        await_answer: &dyn Fn(&UnixStream) -> io::Result<()>,
    ) -> io::Result<UnixStream>;

    /// The addresses of a host that may be reached on that port.
    fn look_up(
        &self,
        host: &str,
        port: u16,
        await_answer: &dyn Fn(&UnixStream) -> io::Result<()>,
    ) -> io::Result<Vec<IpAddr>>;

    /// Whether a proxy is the one by which programs reach this dialer, and so a detour.
    fn is_own_proxy(&self, url: &str) -> bool;
}

/// What ends a wait.
#[derive(Debug, Clone, Default)]
pub(super) struct Patience {
    pub tokens: Vec<Cancel>,
    pub deadline: Deadline,
}

impl Patience {
    pub fn of(context: crate::context::Context, deadline: Deadline) -> Self {
        Self { tokens: vec![context.cancel.clone(), context.host.closing.clone()], deadline }
    }

    fn check_tokens(&self) -> io::Result<()> {
        self.tokens.iter().try_for_each(Cancel::check).map_err(io::Error::other)
    }

    /// Tries `attempt`, for the time that it is given, until it has a result.
    fn until<T>(&self, mut attempt: impl FnMut(Duration) -> io::Result<Option<T>>) -> io::Result<T> {
        loop {
            self.check_tokens()?;
            if let Some(result) = attempt(self.deadline.within(TICK))? {
                return Ok(result);
            }
            if self.deadline.passed() {
                return Err(io::ErrorKind::TimedOut.into());
            }
        }
    }
}

/// Looks a host up. The static agent only knows /etc/hosts and DNS, so `getent` covers other services.
pub(crate) fn resolve(host: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
    (host, port).to_socket_addrs().map(Vec::from_iter).or_else(|_| {
        let listed = (!host.starts_with('-'))
            .then(|| crate::system::ask("getent", &["ahosts", host]))
            .flatten()
            .unwrap_or_default();
        let first_words = listed.lines().filter_map(|line| line.split_whitespace().next()?.parse().ok());
        let mut addresses: Vec<_> = first_words.map(|address| SocketAddr::new(address, port)).collect();
        addresses.dedup();
        let unknown = || io::Error::new(io::ErrorKind::HostUnreachable, format!("Name or service not known: {host}"));
        if addresses.is_empty() { Err(unknown()) } else { Ok(addresses) }
    })
}

/// The C library's look-up cannot be interrupted, so it gets a thread that can be left behind.
pub(super) fn resolve_within(host: &str, port: u16, patience: &Patience) -> io::Result<Vec<SocketAddr>> {
    let host = host.trim_start_matches('[').trim_end_matches(']').to_owned();
    if let Ok(address) = host.parse::<IpAddr>() {
        return Ok(vec![SocketAddr::new(address, port)]);
    }
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(resolve(&host, port)))?;
    patience.until(|time| match receiver.recv_timeout(time) {
        Err(RecvTimeoutError::Timeout) => Ok(None),
        received => received.map_err(io::Error::other)?.map(Some),
    })
}

#[derive(Debug)]
pub(super) struct Stream {
    pub socket: Socket,
    pub patience: Patience,
}

impl Stream {
    pub fn dial(dialer: Option<&dyn Dialer>, host: &str, port: u16, patience: &Patience) -> io::Result<Self> {
        let Some(dialer) = dialer else { return Self::tcp(&resolve_within(host, port, patience)?, patience) };
        let line = dialer.dial(host, port, &|line| Self::await_answer(line, patience))?;
        line.set_nonblocking(true)?;
        Ok(Self { socket: OwnedFd::from(line).into(), patience: patience.clone() })
    }

    pub fn await_answer(line: &UnixStream, patience: &Patience) -> io::Result<()> {
        Self::wait_on(line, PollFlags::IN, patience)
    }

    fn wait_on(socket: impl AsFd, flags: PollFlags, patience: &Patience) -> io::Result<()> {
        patience.until(|time| Ok(wait::ready(&socket, flags, time)?.then_some(())))
    }

    /// Tries each address in turn.
    pub fn tcp(addresses: &[SocketAddr], patience: &Patience) -> io::Result<Self> {
        let mut failure = io::ErrorKind::HostUnreachable.into();
        for (index, address) in addresses.iter().enumerate() {
            // A silent address must leave time for the others, as when IPv6 is not routed.
            let share = patience.deadline.within(Duration::from_secs(3600)) / (addresses.len() - index) as u32;
            match Self::connect(&(*address).into(), Patience { deadline: Deadline::after(share), ..patience.clone() }) {
                Ok(stream) => return stream.socket.set_tcp_nodelay(true).map(|()| stream),
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    pub fn unix(path: &Path, patience: &Patience) -> io::Result<Self> {
        Self::connect(&SockAddr::unix(path)?, patience.clone())
    }

    fn connect(address: &SockAddr, patience: Patience) -> io::Result<Self> {
        let socket = Socket::new(address.domain(), Type::STREAM, None)?;
        socket.set_nonblocking(true)?;
        let stream = Self { socket, patience };
        match stream.socket.connect(address) {
            Err(error) if error.raw_os_error() == Some(libc::EINPROGRESS) => {
                stream.wait(PollFlags::OUT)?;
                stream.socket.take_error()?.map_or(Ok(stream), Err)
            }
            result => result.map(|()| stream),
        }
    }

    fn wait(&self, flags: PollFlags) -> io::Result<()> {
        Self::wait_on(&self.socket, flags, &self.patience)
    }

    /// Whether the other end has neither closed nor sent anything unasked.
    pub fn is_idle(&self) -> bool {
        matches!(wait::ready(&self.socket, PollFlags::IN, Duration::ZERO), Ok(false))
    }

    fn retry(
        &mut self,
        flags: PollFlags,
        mut attempt: impl FnMut(&mut Socket) -> io::Result<usize>,
    ) -> io::Result<usize> {
        self.patience.check_tokens()?;
        loop {
            match attempt(&mut self.socket) {
                Err(error) if wait::is_transient(&error) => self.wait(flags)?,
                result => return result,
            }
        }
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.retry(PollFlags::IN, |socket| socket.read(buffer))
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.retry(PollFlags::OUT, |socket| socket.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
