//! HTTP from the controller, for lookups and installing. It goes through the local machine, so that it
//! trusts the same authorities and uses the same proxies as a module does.

use std::io;
use std::sync::LazyLock;

use playbox_language::controller::{Fetcher, Request};
use playbox_transport::protocol::{self, Content, Effect, Route, SessionSettings, Tls};
use playbox_transport::{Cancel, NoSources, Pool, Session, Settings};
use url::Url;

const MOST_REDIRECTS: usize = 10;

pub fn fetcher() -> Fetcher {
    let client = LazyLock::new(Client::new);
    Box::new(move |request| match client.send(request, None)? {
        (200..300, body) => Ok(body),
        (status, _) => Err(io::Error::other(format!("the server answered with status {status}"))),
    })
}

pub struct Client(Pool);

impl Client {
    pub fn new() -> Self {
        Self(Pool::new(Vec::new()))
    }

    /// The status and the body of the answer to a GET, or to a POST if there is an encoded form.
    pub fn send(&self, request: &Request, form: Option<String>) -> io::Result<(u16, Vec<u8>)> {
        let mut request = request.clone();
        request
            .headers
            .extend(form.iter().map(|_| ("Content-Type".into(), "application/x-www-form-urlencoded".into())));
        let method = if form.is_some() { "POST" } else { "GET" };
        let reply = self.exchange(method, &request, form.as_ref().map(String::as_bytes), &|_| Ok(()))?;
        Ok((reply.status, reply.body))
    }

    /// Follows redirects if there is no body. `admit` is asked about each address.
    pub fn exchange(&self, method: &str, request: &Request, body: Option<&[u8]>, admit: Admit) -> io::Result<Reply> {
        let session = self.0.machine(&Settings::local("/")).session(SessionSettings::default(), Cancel::new());
        send(&session, method, request, body, admit)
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
        let (head, body) = answer.map_err(|error| io::Error::other(error.message))?;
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
