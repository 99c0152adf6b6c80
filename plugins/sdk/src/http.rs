//! HTTP, as the task's machine sees the network.

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode, percent_encode};

use crate::bindings::playbox::module::net;
pub use crate::bindings::playbox::module::net::{Head, Request, Response, Route, Socket, Tls};
use crate::files::Content;
use crate::types::{Effect, Error, ErrorKind};
use crate::{Failure, spelling};

const REDIRECT_LIMIT: usize = 10;

/// All that goes to another origin after a redirect. Any other header might hold a credential.
const PUBLIC_HEADERS: [&str; 8] = [
    "accept",
    "accept-encoding",
    "cache-control",
    "connection",
    "content-type",
    "if-modified-since",
    "range",
    "user-agent",
];

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const ILLEGAL: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

impl Request {
    /// `GET`, `HEAD` and `OPTIONS` count as observing, and so may be sent in check mode.
    pub fn new(method: &str, url: impl AsRef<str>) -> Self {
        Self {
            method: method.to_owned(),
            url: escape(url.as_ref().trim(), ILLEGAL),
            headers: Vec::new(),
            body: None,
            tls: Tls { verify: true, authorities: None, client_certificate: None, client_key: None, server_name: None },
            route: Route::Environment,
            timeout: 30_000,
            decompress: true,
            effect: if matches!(method, "GET" | "HEAD" | "OPTIONS") { Effect::Observes } else { Effect::Changes },
        }
    }

    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.to_owned(), value.into()));
        self
    }

    pub fn body(self, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { body: Some(Content::Bytes(body.into())), ..self }.header("Content-Type", content_type)
    }

    /// Says that the request changes nothing, whatever its method.
    pub fn observing(self) -> Self {
        Self { effect: Effect::Observes, ..self }
    }

    /// Sends the request and reads the whole response. It follows no redirect.
    pub fn fetch(&self) -> Result<(Head, Vec<u8>), Error> {
        net::fetch(self)
    }

    /// Like [`Self::fetch`], but the body is empty unless its type holds one of `words`, such as `json`.
    pub fn fetch_typed(&self, words: &[&str]) -> Result<(Head, Vec<u8>), Error> {
        net::fetch_typed(self, &Vec::from_iter(words.iter().map(|word| (*word).to_owned())))
    }

    /// Sends the request, and gives the response to read bit by bit. It follows no redirect.
    pub fn open(&self) -> Result<(Head, Response), Error> {
        Response::open(self)
    }

    /// Sends the request with `send`, which is `fetch` or `open`, following redirects. It is left as the last one sent.
    pub fn follow<T>(&mut self, send: impl Fn(&Self) -> Result<(Head, T), Error>) -> Result<(Head, T), Error> {
        self.close_afterwards();
        for _ in 0..=REDIRECT_LIMIT {
            let (head, body) = send(self)?;
            if !self.redirect(&head) {
                return Ok((head, body));
            }
        }
        Err(Error { kind: ErrorKind::Other, message: format!("More than {REDIRECT_LIMIT} redirects"), code: None })
    }

    /// Keeps the next request off this one's connection, which a server may be closing without saying so.
    pub fn close_afterwards(&mut self) {
        if !self.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("connection")) {
            self.headers.push(("Connection".to_owned(), "close".to_owned()));
        }
    }

    /// If `head` is a redirect, becomes the request that follows it. No credential goes to another origin.
    pub fn redirect(&mut self, head: &Head) -> bool {
        let (301..=303 | 307 | 308, Some(location)) = (head.status, head.header("location")) else { return false };
        let url = escape(&resolve(&self.url, location), ILLEGAL);
        if !origin(&url).eq_ignore_ascii_case(origin(&self.url)) {
            self.headers.retain(|(name, _)| PUBLIC_HEADERS.iter().any(|public| name.eq_ignore_ascii_case(public)));
            (self.tls.client_certificate, self.tls.client_key, self.tls.server_name) = (None, None, None);
        }
        if head.status < 307 {
            // A move for good only turns a POST into a GET.
            if self.method == "POST" || (head.status != 301 && self.method != "HEAD") {
                (self.method, self.effect) = ("GET".to_owned(), Effect::Observes);
            }
            self.body = None;
            self.headers.retain(|(name, _)| !name.to_ascii_lowercase().starts_with("content-"));
        }
        self.url = url;
        true
    }
}

impl Head {
    /// The first value of a header, whose name is given in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    pub fn succeeded(&self) -> bool {
        (200..300).contains(&self.status)
    }
}

/// Gets the URL that `parameter` gives, with `send` as for [`Request::follow`]. Any status but a success fails.
pub fn get<T>(
    parameter: &str,
    url: &str,
    verify: bool,
    send: impl Fn(&Request) -> Result<(Head, T), Error>,
) -> crate::Result<T> {
    let mut request = Request::new("GET", url);
    request.tls.verify = verify;
    let (head, body) = request.follow(send).map_err(|error| Failure::of(parameter, error.message))?;
    if !head.succeeded() {
        let (shown, _) = split_login(url.split('?').next().unwrap_or_default());
        crate::fail!(parameter: parameter, "Failure downloading {shown}: the server answered {}", head.status);
    }
    Ok(body)
}

/// A user's name and password.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Login {
    pub user: String,
    pub password: Option<String>,
}

/// A URL without its `user:password@`, and that login, decoded.
pub fn split_login(url: &str) -> (String, Option<Login>) {
    let (origin, rest) = url.split_at(origin(url).len());
    let parts = origin.split_once("://").and_then(|(scheme, authority)| Some((scheme, authority.rsplit_once('@')?)));
    let Some((scheme, (login, host))) = parts else { return (url.to_owned(), None) };
    let (user, password) = login.split_once(':').map_or((login, None), |(user, password)| (user, Some(password)));
    (format!("{scheme}://{host}{rest}"), Some(Login { user: decode(user), password: password.map(decode) }))
}

/// Undoes [`encode`].
pub fn decode(text: &str) -> String {
    spelling::into_text(percent_decode(&spelling::bytes(text)).collect())
}

/// Spells text so that it stays one part of a URL's path or query.
pub fn encode(text: &str) -> String {
    escape(text, RESERVED)
}

fn escape(text: &str, set: &'static AsciiSet) -> String {
    percent_encode(&spelling::bytes(text), set).collect()
}

/// A query string or form body.
pub fn form(pairs: &[(impl AsRef<str>, impl AsRef<str>)]) -> String {
    let pairs = pairs.iter().map(|(name, value)| format!("{}={}", encode(name.as_ref()), encode(value.as_ref())));
    pairs.collect::<Vec<_>>().join("&")
}

/// The scheme and authority of a URL.
pub fn origin(url: &str) -> &str {
    let start = url.find("://").map_or(0, |position| position + 3);
    &url[..url[start..].find(['/', '?', '#']).map_or(url.len(), |length| start + length)]
}

/// Where `location` leads from `base`.
pub fn resolve(base: &str, location: &str) -> String {
    let location = location.split('#').next().unwrap_or_default();
    let (origin, rest) = base.split_at(origin(base).len());
    let path = rest.split(['?', '#']).next().unwrap_or_default();
    let (target, query) = location.split_at(location.find('?').unwrap_or(location.len()));
    if target.split('/').next().is_some_and(|first| first.ends_with(':')) {
        return location.to_owned();
    } else if target.starts_with("//") {
        return format!("{}{location}", origin.split("//").next().unwrap_or_default());
    }
    let joined = match target.chars().next() {
        None => path.to_owned(),
        Some('/') => target.to_owned(),
        Some(_) => format!("{}/{target}", path.rsplit_once('/').map_or("", |(folder, _)| folder)),
    };
    let mut segments = Vec::new();
    for segment in joined.split('/').skip(1) {
        match segment {
            ".." => drop(segments.pop()),
            "." => {}
            _ => segments.push(segment),
        }
    }
    format!("{origin}/{}{query}", segments.join("/"))
}
