//! A module's own TCP connection.

use std::io::{Read, Write};

use super::stream::{Patience, Stream};
use crate::context::Context;
use crate::halt::{Describe, Outcome};
use crate::protocol::Milliseconds;
use crate::wait::Deadline;

pub(crate) struct Socket {
    stream: Stream,
    address: String,
}

impl Socket {
    pub fn connect(
        context: Context,
        reach: super::Reach,
        host: &str,
        port: u16,
        timeout: Milliseconds,
    ) -> Outcome<Self> {
        let address = format!("{host}:{port}");
        let patience = Patience::of(context, Deadline::from_timeout(timeout));
        let stream = Stream::dial(reach.connections.dialer.as_deref(), host, port, &patience);
        Ok(Self { stream: stream.describe("connect to", &address)?, address })
    }

    pub fn send(&mut self, context: Context, data: &[u8]) -> Outcome<()> {
        self.stream.patience = Patience::of(context, Deadline::NEVER);
        self.stream.write_all(data).describe("send to", &self.address)
    }

    pub fn receive(&mut self, context: Context, timeout: Milliseconds) -> Outcome<Vec<u8>> {
        self.stream.patience = Patience::of(context, Deadline::from_timeout(timeout));
        let mut bytes = vec![0; 64 << 10];
        let count = self.stream.read(&mut bytes).describe("receive from", &self.address)?;
        bytes.truncate(count);
        Ok(bytes)
    }
}
