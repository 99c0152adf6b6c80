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
        send(&self.0.machine(&Settings::local("/")).session(SessionSettings::default(), Cancel::new()), request, form)
    }
}

fn send(session: &Session, request: &Request, form: Option<String>) -> io::Result<(u16, Vec<u8>)> {
    let tls = Tls {
        verify: request.validate_certs,
        authorities: request.authorities.clone(),
        client_certificate: None,
        client_key: None,
        server_name: None,
    };
    let mut url = Url::parse(&request.url).map_err(io::Error::other)?;
    let mut headers = request.headers.clone();
    headers.extend(form.iter().map(|_| ("Content-Type".into(), "application/x-www-form-urlencoded".into())));
    for _ in 0..=MOST_REDIRECTS {
        let hop = protocol::Request {
            method: if form.is_some() { "POST" } else { "GET" }.into(),
            url: url.to_string(),
            headers: headers.clone(),
            body: form.clone().map(|form| Content::Bytes(form.into())),
            tls: tls.clone(),
            route: if request.use_proxy { Route::Environment } else { Route::Direct },
            timeout: request.timeout.as_millis().try_into().unwrap_or(u64::MAX),
            decompress: true,
            effect: Effect::Observes,
        };
        let answer = session.fetch(hop, &mut NoSources).map_err(io::Error::other)?;
        let (head, body) = answer.map_err(|error| io::Error::other(error.message))?;
        let location = head.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("location"));
        let next = match (head.status, location) {
            (300..400, Some((_, location))) if request.follow_redirects && form.is_none() => {
                url.join(location).map_err(io::Error::other)?
            }
            (status, _) => return Ok((status, body)),
        };
        // Any header may be a credential, and it was meant for the first server only.
        if next.origin() != url.origin() {
            headers.retain(|(name, _)| ["accept", "user-agent"].iter().any(|kept| name.eq_ignore_ascii_case(kept)));
        }
        url = next;
    }
    Err(io::Error::other(format!("there are more than {MOST_REDIRECTS} redirects")))
}
