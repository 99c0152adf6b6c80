//! HTTP clients that keep their connections for a task, with ureq running over our own cancellable streams.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use rustls::pki_types::ServerName;
use rustls::{ClientConfig, ClientConnection, StreamOwned};
use ureq::config::{AutoHeaderValue, Config};
use ureq::http::Uri;
use ureq::unversioned::resolver::{ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{
    Buffers, ConnectProxyConnector, ConnectionDetails, Connector, LazyBuffers, NextTimeout, Transport, TransportAdapter,
};
use ureq::{Agent, Proxy};

use super::stream::{Dialer, Patience, Stream};
use super::tls;
use super::unusable::Unusable;
use crate::protocol::Tls;
use crate::wait::Deadline;
use crate::{Cancel, lock};

const MOST_CLIENTS: usize = 16;

thread_local! {
    /// A kept connection serves many calls, so it takes its terms from the thread that is using it.
    static TERMS: RefCell<(Vec<Cancel>, Option<Duration>)> = RefCell::default();
}

/// Sets what cancels this thread's requests, and the longest silence that they put up with.
pub(super) fn set_terms(tokens: Vec<Cancel>, silence: Option<Duration>) {
    TERMS.set((tokens, silence));
}

fn patience() -> Patience {
    TERMS.with_borrow(|(tokens, silence)| Patience {
        tokens: tokens.clone(),
        deadline: silence.map_or(Deadline::NEVER, Deadline::after),
    })
}

/// All that decides whether two requests may share a connection, besides their host and port.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Way {
    /// `None` if neither the URL nor the proxy is `https`.
    pub tls: Option<Tls>,
    /// The files of the machine's authorities, with their times, since a task may add an authority.
    pub store: Vec<(PathBuf, Option<SystemTime>)>,
    pub proxy: Option<String>,
    pub socket: Option<PathBuf>,
}

/// The TLS settings of an agent's clients. They outlast a task, as reading the machine's authorities is slow.
#[derive(Default)]
pub(crate) struct Clients(Mutex<HashMap<Way, Option<Arc<ClientConfig>>>>);

/// One task's clients, with their open connections. A later task must not meet these: the name may
/// have a new address by then, a balancer may have another server, and an idle one holds up a drain.
#[derive(Default)]
pub(crate) struct Connections {
    clients: Mutex<HashMap<Way, Agent>>,
    pub dialer: Option<Arc<dyn Dialer>>,
}

/// What a task connects through.
#[derive(Clone, Copy)]
pub(crate) struct Reach<'a> {
    pub connections: &'a Connections,
    pub clients: &'a Clients,
}

impl Connections {
    pub(super) fn client(&self, way: &Way, clients: &Clients) -> Result<Agent, Unusable> {
        let store: Vec<_> = way.store.iter().map(|(path, _)| path.clone()).collect();
        let configure = || way.tls.as_ref().map(|tls| tls::configure(tls, &store)).transpose();
        kept(&self.clients, way, || build(way, kept(&clients.0, way, configure)?, self.dialer.clone()))
    }
}

fn kept<T: Clone>(
    known: &Mutex<HashMap<Way, T>>,
    way: &Way,
    make: impl FnOnce() -> Result<T, Unusable>,
) -> Result<T, Unusable> {
    if let Some(found) = lock(known).get(way) {
        return Ok(found.clone());
    }
    let made = make()?;
    let mut known = lock(known);
    if known.len() >= MOST_CLIENTS {
        known.clear();
    }
    Ok(known.entry(way.clone()).or_insert(made).clone())
}

fn build(way: &Way, tls: Option<Arc<ClientConfig>>, dialer: Option<Arc<dyn Dialer>>) -> Result<Agent, Unusable> {
    let proxy = way.proxy.as_deref().filter(|url| !dialer.as_ref().is_some_and(|dialer| dialer.is_own_proxy(url)));
    // The proxy's URL may hold a password, so it is never quoted.
    let proxy = proxy.map(Proxy::new).transpose().map_err(|_| Unusable::ProxyUrl)?;
    if proxy
        .as_ref()
        .is_some_and(|proxy| !matches!(proxy.protocol(), ureq::ProxyProtocol::Http | ureq::ProxyProtocol::Https))
    {
        return Err(Unusable::Socks);
    }
    let secure = Secure {
        configuration: tls,
        server_name: way.tls.as_ref().and_then(|tls| tls.server_name.clone()),
        proxy: proxy.as_ref().map(|proxy| proxy.uri().clone()),
    };
    let configuration = Config::builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .max_redirects_will_error(false)
        .allow_non_standard_methods(true)
        .user_agent("playbox")
        .accept(AutoHeaderValue::None)
        .accept_encoding(AutoHeaderValue::None)
        .proxy(proxy)
        .build();
    let connector =
        ().chain(ConnectProxyConnector::default()).chain(Dial { socket: way.socket.clone(), dialer }).chain(secure);
    Ok(Agent::with_parts(configuration, connector, Deferred))
}

/// Leaves names to be looked up when a connection is made, so that a kept one costs no look-up.
#[derive(Debug)]
struct Deferred;

impl Resolver for Deferred {
    fn resolve(&self, _: &Uri, _: &Config, _: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let mut addresses = self.empty();
        addresses.push(SocketAddr::from((Ipv4Addr::UNSPECIFIED, 0)));
        Ok(addresses)
    }
}

#[derive(Debug)]
struct Dial {
    dialer: Option<Arc<dyn Dialer>>,
    socket: Option<PathBuf>,
}

impl<In: Transport> Connector<In> for Dial {
    type Out = Box<dyn Transport>;

    fn connect(&self, details: &ConnectionDetails, tunnel: Option<In>) -> Result<Option<Self::Out>, ureq::Error> {
        if let Some(tunnel) = tunnel {
            return Ok(Some(Box::new(tunnel)));
        }
        let patience = patience();
        let port = details.uri.port_u16().unwrap_or(if details.needs_tls() { 443 } else { 80 });
        let stream = match &self.socket {
            Some(path) => Stream::unix(path, &patience)?,
            None => Stream::dial(self.dialer.as_deref(), details.uri.host().unwrap_or_default(), port, &patience)?,
        };
        Ok(Some(Buffered::boxed(stream, details)))
    }
}

#[derive(Debug)]
struct Secure {
    configuration: Option<Arc<ClientConfig>>,
    server_name: Option<String>,
    proxy: Option<Uri>,
}

impl Connector<Box<dyn Transport>> for Secure {
    type Out = Box<dyn Transport>;

    fn connect(&self, details: &ConnectionDetails, plain: Option<Self::Out>) -> Result<Option<Self::Out>, ureq::Error> {
        let Some(configuration) = self.configuration.clone().filter(|_| details.needs_tls()) else { return Ok(plain) };
        let Some(plain) = plain else { return Ok(None) };
        let host = details.uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let name = self.server_name.as_deref().filter(|_| self.proxy.as_ref() != Some(details.uri)).unwrap_or(host);
        let name = ServerName::try_from(name.to_owned())
            .map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))?;
        let mut connection = ClientConnection::new(configuration, name).map_err(io::Error::other)?;
        let mut plain = TransportAdapter::new(plain, details.current_time.clone());
        connection.complete_io(&mut plain)?;
        Ok(Some(Buffered::boxed(StreamOwned::new(connection, plain), details)))
    }
}

/// A plain or encrypted stream of bytes.
trait Line: Read + Write + Send + Sync + 'static {
    const ENCRYPTED: bool;

    /// Called before each read and write.
    fn prepare(&mut self) {}

    fn is_open(&mut self) -> bool;
}

impl Line for Stream {
    const ENCRYPTED: bool = false;

    fn prepare(&mut self) {
        self.patience = patience();
    }

    fn is_open(&mut self) -> bool {
        self.is_idle()
    }
}

impl Line for StreamOwned<ClientConnection, TransportAdapter> {
    const ENCRYPTED: bool = true;

    fn is_open(&mut self) -> bool {
        self.sock.get_mut().is_open()
    }
}

struct Buffered<L> {
    line: L,
    buffers: LazyBuffers,
}

impl<L: Line> Buffered<L> {
    fn boxed(line: L, details: &ConnectionDetails) -> Box<dyn Transport> {
        Box::new(Self {
            line,
            buffers: LazyBuffers::new(details.config.input_buffer_size(), details.config.output_buffer_size()),
        })
    }
}

impl<L> std::fmt::Debug for Buffered<L> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Buffered")
    }
}

impl<L: Line> Transport for Buffered<L> {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, _: NextTimeout) -> Result<(), ureq::Error> {
        self.line.prepare();
        self.line.write_all(&self.buffers.output()[..amount])?;
        Ok(self.line.flush()?)
    }

    fn await_input(&mut self, _: NextTimeout) -> Result<bool, ureq::Error> {
        self.line.prepare();
        let count = match self.line.read(self.buffers.input_append_buf()) {
            // Many servers close without a TLS farewell. HTTP's own framing notices a cut body.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => 0,
            result => result?,
        };
        self.buffers.input_appended(count);
        Ok(count > 0)
    }

    fn is_open(&mut self) -> bool {
        self.line.is_open()
    }

    fn is_tls(&self) -> bool {
        L::ENCRYPTED
    }
}
