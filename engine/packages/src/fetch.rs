//! HTTP from the controller, for lookups and installing. It goes through the local machine, so that it
//! trusts the same authorities and uses the same proxies as a module does.

use std::io;
use std::sync::{Arc, LazyLock};

use playbox_context::Context;
use playbox_template::controller::{Fetcher, Request};
use playbox_transport::protocol::{self, Content, Effect, ErrorKind, Route, SessionSettings, Tls};
use playbox_transport::{Broker, Cancel, NoSources, Pool, PoolOptions, Session, Settings};
use url::Url;

const MOST_REDIRECTS: usize = 10;

pub fn fetcher(broker: Option<Arc<dyn Broker>>) -> Fetcher {
    let pool = LazyLock::new(|| Arc::new(pool(broker)));
    // A client for each lookup, so that none meets an earlier one's connection.
    Arc::new(move |request, context| match Client::on(Arc::clone(&pool), context).send(request, None)? {
        Reply { status: 200..300, body, .. } => Ok(body),
        Reply { status, .. } => {
            // By this kind, the lookup knows that the server asks for a login.
            let kind = if status == 401 { io::ErrorKind::PermissionDenied } else { io::ErrorKind::Other };
            Err(io::Error::new(kind, format!("the server answered with status {status}")))
        }
    })
}

fn pool(broker: Option<Arc<dyn Broker>>) -> Pool {
    Pool::new(PoolOptions { broker, ..PoolOptions::default() })
}

/// It keeps its connections for as long as it lives.
pub struct Client {
    pub is_under_policy: bool,
    session: Session,
    _pool: Arc<Pool>,
}

impl Client {
    pub fn new(broker: Option<Arc<dyn Broker>>, context: &Context) -> Self {
        Self::on(Arc::new(pool(broker)), context)
    }

    fn on(pool: Arc<Pool>, context: &Context) -> Self {
        let machine = pool.machine(&Settings::local("/"), context);
        let session = machine.session(SessionSettings::default(), Cancel::new());
        Self { is_under_policy: machine.is_under_policy(), session, _pool: pool }
    }

    /// The answer to a GET, or to a POST if there is an encoded form.
    pub fn send(&self, request: &Request, form: Option<String>) -> io::Result<Reply> {
        let mut request = request.clone();
        request
            .headers
            .extend(form.iter().map(|_| ("Content-Type".into(), "application/x-www-form-urlencoded".into())));
        let method = if form.is_some() { "POST" } else { "GET" };
        self.exchange(method, &request, form.as_ref().map(String::as_bytes), &|_| Ok(()))
    }

    /// Follows redirects if there is no body. `admit` is asked about each address.
    pub fn exchange(&self, method: &str, request: &Request, body: Option<&[u8]>, admit: Admit) -> io::Result<Reply> {
        send(&self.session, method, request, body, admit)
    }
}

type Admit<'a> = &'a dyn Fn(&Url) -> io::Result<()>;

pub struct Reply {
    /// Where it came from, after any redirects.
    pub url: Url,
    pub status: u16,
    headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }
}

fn send(session: &Session, method: &str, request: &Request, sent: Option<&[u8]>, admit: Admit) -> io::Result<Reply> {
    let tls = Tls {
        verify: request.validate_certs,
        authorities: request.authorities.clone(),
        client_certificate: None,
        client_key: None,
        server_name: None,
    };
    let mut url = Url::parse(&request.url).map_err(io::Error::other)?;
    let mut headers = request.headers.clone();
    for _ in 0..=MOST_REDIRECTS {
        admit(&url)?;
        let hop = protocol::Request {
            method: method.into(),
            url: url.to_string(),
            headers: headers.clone(),
            body: sent.map(|bytes| Content::Bytes(bytes.into())),
            tls: tls.clone(),
            route: if request.use_proxy { Route::Environment } else { Route::Direct },
            timeout: request.timeout.as_millis().try_into().unwrap_or(u64::MAX),
            decompress: true,
            effect: Effect::Observes,
        };
        let answer = session.fetch(hop, &mut NoSources).map_err(io::Error::other)?;
        let (head, body) = answer.map_err(|error| io::Error::new(kind_of(&error), error.message))?;
        let reply = Reply { url: url.clone(), status: head.status, headers: head.headers, body };
        let next = match (reply.status, reply.header("location")) {
            (300..400, Some(location)) if request.follow_redirects && sent.is_none() => {
                url.join(location).map_err(io::Error::other)?
            }
            _ => return Ok(reply),
        };
        // Any header may be a credential, and it was meant for the first server only.
        if next.origin() != url.origin() {
            headers.retain(|(name, _)| ["accept", "user-agent"].iter().any(|kept| name.eq_ignore_ascii_case(kept)));
        }
        url = next;
    }
    Err(io::Error::other(format!("there are more than {MOST_REDIRECTS} redirects")))
}

/// Tells the failures that may pass from the rest.
fn kind_of(error: &protocol::Error) -> io::ErrorKind {
    match (error.kind, error.code) {
        (ErrorKind::TimedOut, _) => io::ErrorKind::TimedOut,
        (ErrorKind::ConnectionFailed, Some(code)) => io::Error::from_raw_os_error(code).kind(),
        (ErrorKind::ConnectionFailed, None) => io::ErrorKind::UnexpectedEof,
        _ => io::ErrorKind::Other,
    }
}
