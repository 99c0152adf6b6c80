//! `net`: which addresses a module may reach. The agent follows no redirect, so each hop comes here.

use playbox_manifest::Privilege;
use playbox_transport::protocol;
use wasmtime::component::Resource;

use super::convert::Convert;
use super::files::{Side, relay_bytes};
use super::sources::Streams;
use super::wit::net::{self, Head, Request, Route};
use super::wit::types::{Effect, ErrorKind};
use super::{Answer, Call, Gate, Open, denied, ended, relay, wit};
use crate::Stop;
use crate::grant::Address;

impl Gate {
    pub(super) fn admit_address(&self, call: &'static str, host: &str, port: u16) -> Result<(), Stop> {
        if self.grant.allows_address(host, port) {
            return Ok(());
        }
        let address = if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") };
        Err(denied(call, format!("connect to {address}"), "connect", &address))
    }

    fn pass_head(&mut self, head: protocol::Head) -> Head {
        if (300..400).contains(&head.status) && self.grant.allows(Privilege::Redirects) {
            for (_, location) in head.headers.iter().filter(|(name, _)| name == "location") {
                // A location without a scheme keeps that of its request.
                let schemes: &[&str] = if location.starts_with("//") { &["http:", "https:"] } else { &[""] };
                schemes.iter().for_each(|scheme| self.grant.add_url(&format!("{scheme}{location}")));
            }
        }
        head.convert()
    }

    /// Checks a request and sends it with `send`.
    fn request<T>(
        &self,
        call: &'static str,
        request: Request,
        send: impl FnOnce(protocol::Request, &mut Streams) -> playbox_transport::Answer<T>,
    ) -> Answer<T> {
        let proxy = if let Route::Proxy(url) = &request.route { Some(url) } else { None };
        for url in proxy.into_iter().chain([&request.url]) {
            let Some((host, port)) = Address::from_url(url) else {
                // The URL is left out, as it may hold a password.
                let message = "The URL is not a valid http or https address".to_owned();
                return Ok(Err(wit::types::Error { kind: ErrorKind::Invalid, message, code: None }));
            };
            if !matches!(request.route, Route::UnixSocket(_)) {
                self.admit_address(call, &host, port)?;
            }
        }
        self.admit_effect(call, request.effect, || format!("send a {} request to make a change", request.method))?;
        let mut streams = Streams::new(self);
        let request = protocol::Request {
            method: request.method,
            url: request.url,
            headers: request.headers,
            body: request.body.map(|body| streams.add(body, Side::Machine)),
            tls: request.tls.convert(),
            route: request.route.convert(),
            timeout: request.timeout,
            decompress: request.decompress,
            effect: request.effect.convert(),
        };
        Ok(send(request, &mut streams).map_err(ended(call))?.map_err(Convert::convert))
    }
}

impl net::Host for Gate {
    fn fetch(&mut self, request: Request) -> Answer<(Head, Vec<u8>)> {
        let answer = self.request("net.fetch", request, |request, streams| self.machine.fetch(request, streams))?;
        Ok(answer.map(|(head, body)| (self.pass_head(head), body)))
    }

    fn fetch_typed(&mut self, request: Request, words: Vec<String>) -> Answer<(Head, Vec<u8>)> {
        let send = |request, streams: &mut Streams| self.machine.fetch_typed(request, words, streams);
        let answer = self.request("net.fetch-typed", request, send)?;
        Ok(answer.map(|(head, body)| (self.pass_head(head), body)))
    }
}

impl net::HostResponse for Gate {
    fn open(&mut self, request: Request) -> Answer<(Head, Resource<Open>)> {
        match self
            .request("net.response.open", request, |request, streams| self.machine.response_open(request, streams))?
        {
            Ok((head, handle)) => Ok(Ok((self.pass_head(head), self.keep(handle)?))),
            Err(error) => Ok(Err(error)),
        }
    }

    fn read(&mut self, response: Resource<Open>, timeout: u64) -> Answer<Vec<u8>> {
        relay_bytes("net.response.read", self.machine.response_read(self.handle(&response)?, timeout))
    }

    fn save(&mut self, response: Resource<Open>, timeout: u64) -> Answer<String> {
        relay("net.response.save", self.machine.response_save(self.handle(&response)?, timeout))
    }

    fn drop(&mut self, response: Resource<Open>) -> Call<()> {
        self.close(response)
    }
}

impl net::HostSocket for Gate {
    fn connect(&mut self, host: String, port: u16, timeout: u64) -> Answer<Resource<Open>> {
        const CALL: &str = "net.socket.connect";
        self.admit_address(CALL, &host, port)?;
        let answer =
            self.machine.socket_connect(protocol::Destination::Tcp { host, address: None, port }, Some(timeout));
        self.keep_answer(CALL, answer.map(|answer| answer.map(|(socket, _)| socket)))
    }

    fn send(&mut self, socket: Resource<Open>, data: Vec<u8>, effect: Effect) -> Answer<()> {
        const CALL: &str = "net.socket.send";
        self.admit_effect(CALL, effect, || "send data to make a change".to_owned())?;
        relay(CALL, self.machine.socket_send(self.handle(&socket)?, data))
    }

    fn receive(&mut self, socket: Resource<Open>, timeout: u64) -> Answer<Vec<u8>> {
        relay_bytes("net.socket.receive", self.machine.socket_receive(self.handle(&socket)?, timeout))
    }

    fn drop(&mut self, socket: Resource<Open>) -> Call<()> {
        self.close(socket)
    }
}
