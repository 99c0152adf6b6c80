//! A module's own connection, over TCP or a Unix socket, on which it may start TLS.

use std::io::{self, Read, Write};
use std::net::SocketAddr;

use rustix::event::{PollFd, PollFlags};
use rustls::ClientConnection;

use super::handshake;
use super::stream::{Patience, Stream};
use crate::context::Context;
use crate::halt::{Describe, Outcome};
use crate::protocol::{Arrival, Destination, Ends, Error, Handshake, Milliseconds, Secured, TlsFailure};
use crate::wait::{self, Deadline};

/// About the most that one socket gives at once.
const PIECE: usize = 1 << 20;

pub(crate) struct Socket {
    stream: Stream,
    address: String,
    tls: Option<Box<ClientConnection>>,
    /// What came behind the last data.
    ending: Option<Arrival>,
}

impl Socket {
    pub fn connect(
        context: Context,
        reach: super::Reach,
        destination: &Destination,
        timeout: Option<Milliseconds>,
    ) -> Outcome<Self> {
        let patience = Patience::of(context, Deadline::from_timeout(timeout));
        let (stream, address) = match destination {
            Destination::Unix(path) => (Stream::unix(&context.scopes.socket(path)?, &patience), path.clone()),
            Destination::Tcp { host, address, port } => {
                let stream = match (address, reach.connections.dialer.as_deref()) {
                    (Some(address), None) => Stream::tcp(&[SocketAddr::new(*address, *port)], &patience),
                    (_, dialer) => Stream::dial(dialer, host, *port, &patience),
                };
                (stream, format!("{host}:{port}"))
            }
        };
        Ok(Self { stream: stream.describe("connect to", &address)?, address, tls: None, ending: None })
    }

    pub fn ends(&self) -> Ends {
        let socket = &self.stream.socket;
        Some((socket.local_addr().ok()?.as_socket()?, socket.peer_addr().ok()?.as_socket()?))
    }

    pub fn secure(&mut self, context: Context, asked: Handshake) -> Outcome<Result<Secured, TlsFailure>> {
        if self.tls.is_some() {
            return Ok(Err(handshake::failure("PROTOCOL_ERROR", "TLS inside TLS is not supported")));
        }
        self.stream.patience = Patience::of(context, Deadline::from_timeout(asked.timeout));
        let tls = match handshake::client(context, asked) {
            Ok(tls) => self.tls.insert(Box::new(tls)),
            Err(failure) => return Ok(Err(failure)),
        };
        while tls.is_handshaking() || tls.wants_write() {
            let Err(error) = tls.complete_io(&mut self.stream) else { continue };
            return match error.get_ref().and_then(|inner| inner.downcast_ref()) {
                Some(refusal) => Ok(Err(handshake::explain(refusal))),
                None if error.kind() == io::ErrorKind::UnexpectedEof => {
                    Ok(Err(handshake::failure("UNEXPECTED_EOF_WHILE_READING", "EOF occurred in violation of protocol")))
                }
                None => Err(error).describe("start TLS with", &self.address),
            };
        }
        Ok(Ok(Secured {
            certificate: tls.peer_certificates().and_then(<[_]>::first).map(|der| der.to_vec()).unwrap_or_default(),
            suite: tls.negotiated_cipher_suite().map_or(0, |suite| suite.suite().into()),
            protocol: tls.alpn_protocol().map(|name| String::from_utf8_lossy(name).into_owned()),
        }))
    }

    /// `silence` is the longest that the other end may go without taking any.
    pub fn send(&mut self, context: Context, mut data: &[u8], silence: Option<Milliseconds>) -> Outcome<()> {
        while !data.is_empty() {
            self.stream.patience = Patience::of(context, Deadline::from_timeout(silence));
            let written = match &mut self.tls {
                // After a handshake that failed, it would only keep the data.
                Some(tls) if tls.is_handshaking() => Err(io::ErrorKind::NotConnected.into()),
                Some(tls) => tls.writer().write(data).and_then(|count| self.flush().map(|()| count)),
                None => self.stream.write(data),
            };
            let written =
                written.and_then(|count| if count > 0 { Ok(count) } else { Err(io::ErrorKind::WriteZero.into()) });
            data = &data[written.describe("send to", &self.address)?..];
        }
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        while let Some(tls) = self.tls.as_mut().filter(|tls| tls.wants_write()) {
            tls.write_tls(&mut self.stream)?;
        }
        Ok(())
    }

    /// Tells the other end that no more will come.
    pub fn finish(&mut self, context: Context, silence: Option<Milliseconds>) -> Outcome<()> {
        self.stream.patience = Patience::of(context, Deadline::from_timeout(silence));
        if let Some(tls) = &mut self.tls {
            tls.send_close_notify();
        }
        self.flush()
            .and_then(|()| self.stream.socket.shutdown(std::net::Shutdown::Write))
            .describe("close", &self.address)
    }

    pub fn receive(&mut self, context: Context, timeout: Milliseconds) -> Outcome<Vec<u8>> {
        self.stream.patience = Patience::of(context, Deadline::from_timeout(timeout));
        let mut bytes = vec![0; 64 << 10];
        let count = self.stream.read(&mut bytes).describe("receive from", &self.address)?;
        bytes.truncate(count);
        Ok(bytes)
    }

    /// What has arrived, without waiting.
    pub fn arrival(&mut self) -> Option<Arrival> {
        let mut data = Vec::new();
        while self.ending.is_none() && data.len() < PIECE {
            match self.read_some(&mut data) {
                Ok(ending) => self.ending = ending,
                Err(error) if wait::is_transient(&error) => break,
                Err(error) => {
                    self.ending =
                        Some(Arrival::Failed(Error::from_io(format_args!("receive from {}", self.address), error)));
                }
            }
        }
        if data.is_empty() { self.ending.clone() } else { Some(Arrival::Data(data)) }
    }

    /// Adds to `data`, or gives how the stream has ended.
    fn read_some(&mut self, data: &mut Vec<u8>) -> io::Result<Option<Arrival>> {
        let mut block = [0; 16 << 10];
        let count = match &mut self.tls {
            None => self.stream.socket.read(&mut block)?,
            Some(tls) => match tls.reader().read(&mut block) {
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(Some(Arrival::Cut)),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    tls.read_tls(&mut self.stream.socket)?;
                    let refusal = tls.process_new_packets().err();
                    // Data may have come before an alert.
                    if refusal.is_some() {
                        let _ = tls.reader().read_to_end(data);
                    }
                    return Ok(refusal.map(|error| Arrival::Refused(handshake::explain(&error))));
                }
                count => count?,
            },
        };
        data.extend_from_slice(&block[..count]);
        Ok((count == 0).then_some(Arrival::End))
    }

    /// Waits for something to arrive on any of `sockets`, and gives what has on each. After the deadline, that is nothing.
    pub fn await_any(context: Context, sockets: &mut [&mut Self], deadline: Deadline) -> Outcome<Vec<Option<Arrival>>> {
        loop {
            let arrivals: Vec<_> = sockets.iter_mut().map(|socket| socket.arrival()).collect();
            if arrivals.iter().any(Option::is_some) || deadline.passed() {
                return Ok(arrivals);
            }
            context.check()?;
            let mut descriptors: Vec<_> =
                sockets.iter().map(|it| PollFd::new(&it.stream.socket, PollFlags::IN)).collect();
            let time = deadline.within(context.cancel.tick());
            wait::poll(&mut descriptors, time).describe("wait for", "a connection")?;
        }
    }
}
