//! `net.*`: Python's sockets.
//!
//! What a module sends is held back, as a kernel would hold it, so that it can travel with the receive that follows.
//! It leaves before the module does anything else.

use std::collections::HashMap;
use std::net::IpAddr;

use playbox_transport::protocol::{
    Afterwards, Arrival, Destination, Error, Handle, Lookup, Milliseconds, Sending, Transfer,
};
use serde::Deserialize;
use serde_json::json;

use crate::Stop;
use crate::gate::{Gate, denied, ended};
use crate::python::Message;

/// The most that is held back.
const MOST_HELD: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Sockets {
    held: Option<Sending>,
    /// Why an earlier send failed. Each later one fails for the same reason.
    broken: HashMap<Handle, Error>,
    /// Each address that a look-up gave, with the name that was asked for. The latest comes last.
    found: Vec<(IpAddr, String)>,
}

#[derive(Deserialize)]
struct Name {
    host: String,
    port: u16,
    reverse: bool,
}

#[derive(Deserialize)]
struct Connect {
    to: Place,
    timeout: Option<Milliseconds>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Place {
    Unix(String),
    Tcp(IpAddr, u16),
}

#[derive(Deserialize)]
struct Outgoing {
    socket: Handle,
    timeout: Option<Milliseconds>,
    then: Afterwards,
}

#[derive(Deserialize)]
struct Incoming {
    sockets: Vec<Handle>,
    timeout: Option<Milliseconds>,
}

#[derive(Deserialize)]
struct Secure {
    socket: Handle,
}

impl Gate {
    pub(super) fn answer_net(&mut self, call: &str, request: &Message) -> Result<Message, Stop> {
        match call {
            "net.send" => return self.send_later(request.fields()?, &request.body),
            "net.receive" => return self.receive_any(request.fields()?),
            _ => self.send_held()?,
        }
        match call {
            "net.look_up" => self.look_up(request.fields()?),
            "net.connect" => self.connect_socket(request.fields()?),
            "net.secure" => {
                let Secure { socket } = request.fields()?;
                Ok(match self.machine.socket_secure(socket, request.fields()?).map_err(ended("net.socket.secure"))? {
                    Ok(Ok(it)) => Message::of(json!({"suite": it.suite, "protocol": it.protocol})).with(it.certificate),
                    Ok(Err(failure)) => Message::of(json!({ "refused": failure })),
                    Err(error) => Message::failed(error),
                })
            }
            _ => Err(super::unknown(call)),
        }
    }

    /// A question to a name server can carry data, so a name needs the grant that connecting to it would.
    fn look_up(&mut self, Name { host, port, reverse }: Name) -> Result<Message, Stop> {
        const CALL: &str = "net.look-up";
        let is_loopback = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
        let is_granted = if port == 0 { self.grant.allows_host(&host) } else { self.grant.allows_address(&host, port) };
        let may_be_own = port == 0 || !is_granted;
        let is_own = is_loopback || (may_be_own && self.machine.identify().map_err(ended(CALL))?.node_name == host);
        if !is_own && !is_granted {
            if port != 0 {
                self.admit_address(CALL, &host, port)?;
            }
            let address = if host.contains(':') { format!("[{host}]:*") } else { format!("{host}:*") };
            return Err(denied(CALL, format!("look up {host}"), "connect", &address));
        }
        let lookup = Lookup { host: host.clone(), port, reverse, is_own };
        Ok(match self.machine.look_up(lookup).map_err(ended(CALL))? {
            Ok(found) => {
                self.sockets.found.retain(|(_, name)| *name != host);
                self.sockets.found.extend(found.addresses.iter().map(|address| (*address, host.clone())));
                Message::of(found)
            }
            Err(error) => Message::failed(error),
        })
    }

    fn connect_socket(&mut self, Connect { to, timeout }: Connect) -> Result<Message, Stop> {
        const CALL: &str = "net.socket.connect";
        let destination = match to {
            Place::Unix(path) => Destination::Unix(path),
            Place::Tcp(address, port) => {
                // A grant names the host as the module did, before it looked that up.
                let asked = self.sockets.found.iter().rev().filter(|(found, _)| *found == address);
                let names: Vec<_> = asked.map(|(_, name)| name.clone()).chain([address.to_string()]).collect();
                let host = names.iter().find(|name| self.grant.allows_address(name, port)).unwrap_or(&names[0]);
                self.admit_address(CALL, host, port)?;
                Destination::Tcp { host: host.clone(), address: Some(address), port }
            }
        };
        Ok(match self.machine.socket_connect(destination, timeout).map_err(ended(CALL))? {
            Ok((socket, ends)) => {
                Message::of(json!({"socket": socket, "local": ends.map(|(local, _)| (local.ip(), local.port()))}))
            }
            Err(error) => Message::failed(error),
        })
    }

    fn send_later(&mut self, Outgoing { socket, timeout, then }: Outgoing, data: &[u8]) -> Result<Message, Stop> {
        if self.sockets.held.as_ref().is_some_and(|held| held.socket != socket) {
            self.send_held()?;
        }
        if let Some(error) = self.sockets.broken.get(&socket).filter(|_| then != Afterwards::Close) {
            return Ok(Message::failed(error.clone()));
        }
        let held = self.sockets.held.get_or_insert(Sending { socket, data: Vec::new(), timeout, then });
        held.data.extend_from_slice(data);
        (held.timeout, held.then) = (timeout, then);
        if then != Afterwards::Nothing || held.data.len() >= MOST_HELD {
            self.send_held()?;
        }
        let failure = self.sockets.broken.get(&socket).filter(|_| then != Afterwards::Close);
        Ok(failure.cloned().map(Message::failed).unwrap_or_default())
    }

    pub(super) fn send_held(&mut self) -> Result<(), Stop> {
        if self.sockets.held.is_some() {
            self.receive_any(Incoming { sockets: Vec::new(), timeout: None })?;
        }
        Ok(())
    }

    /// Gives each socket with what came: a count of the body's bytes, or how its stream ended.
    fn receive_any(&mut self, Incoming { sockets, timeout }: Incoming) -> Result<Message, Stop> {
        let send = self.sockets.held.take();
        let sender = send.as_ref().map(|send| send.socket);
        let answer = self.machine.socket_transfer(Transfer { send, receive: sockets, timeout });
        let transferred = match answer.map_err(ended("net.socket.receive"))? {
            Ok(transferred) => transferred,
            Err(error) => return Ok(Message::failed(error)),
        };
        self.sockets.broken.extend(sender.zip(transferred.unsent));
        let mut body = Vec::new();
        let arrivals = transferred.arrivals.into_iter().map(|(socket, arrival)| match arrival {
            Arrival::Data(data) => {
                body.extend_from_slice(&data);
                json!([socket, data.len()])
            }
            ending => json!([socket, ending]),
        });
        let arrivals: Vec<_> = arrivals.collect();
        Ok(Message::of(arrivals).with(body))
    }
}
