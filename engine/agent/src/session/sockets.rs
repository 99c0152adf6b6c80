//! One round trip's work on a task's sockets.

use super::{Resource, Session};
use crate::context::Context;
use crate::halt::{Outcome, fail, item};
use crate::lock;
use crate::net::Socket;
use crate::protocol::{Afterwards, ErrorKind, Handle, Sending, Transfer, Transferred};
use crate::wait::Deadline;

impl Session {
    pub(super) fn transfer(&self, context: Context, transfer: Transfer) -> Outcome<Transferred> {
        let Transfer { send, mut receive, timeout } = transfer;
        let unsent = send.map(|sending| item(self.send(context, &sending))).transpose()?.and_then(Result::err);
        // Each is locked once, and in one order.
        receive.sort_by_key(|handle| handle.0);
        receive.dedup();
        let has_waited = receive.is_empty() || unsent.as_ref().is_some_and(|error| error.kind == ErrorKind::TimedOut);
        let deadline = Deadline::from_timeout(if has_waited { Some(0) } else { timeout });
        let arrivals = self.with_sockets(&receive, |sockets| Socket::await_any(context, sockets, deadline))?;
        let arrivals = receive.into_iter().zip(arrivals).filter_map(|(handle, arrival)| Some((handle, arrival?)));
        Ok(Transferred { unsent, arrivals: arrivals.collect() })
    }

    fn send(&self, context: Context, sending: &Sending) -> Outcome<()> {
        let sent = self.with_sockets(&[sending.socket], |sockets| {
            sockets[0].send(context, &sending.data, sending.timeout)?;
            if sending.then == Afterwards::Finish { sockets[0].finish(context, sending.timeout) } else { Ok(()) }
        });
        if sending.then == Afterwards::Close {
            let resource = lock(&self.handles).remove(&sending.socket);
            drop(resource);
        }
        sent
    }

    fn with_sockets<T>(&self, handles: &[Handle], work: impl FnOnce(&mut [&mut Socket]) -> Outcome<T>) -> Outcome<T> {
        let resources: Vec<_> = handles.iter().filter_map(|handle| lock(&self.handles).get(handle).cloned()).collect();
        let mut held: Vec<_> = resources.iter().map(|resource| lock(resource)).collect();
        let sockets = held.iter_mut().filter_map(|held| match &mut **held {
            Resource::Socket(socket) => Some(socket),
            _ => None,
        });
        let mut sockets: Vec<_> = sockets.collect();
        if sockets.len() == handles.len() {
            work(&mut sockets)
        } else {
            fail(ErrorKind::Invalid, "The handle is not open")
        }
    }
}
