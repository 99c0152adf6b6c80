//! Sending a request, and reading its response whole or bit by bit.

use std::io::{self, Read, Write};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use ureq::SendBody;
use ureq::http::{self, Uri, header};

use super::client::{Reach, Way, set_terms};
use super::stream::Patience;
use super::tls;
use crate::context::Context;
use crate::files::Incoming;
use crate::halt::{Describe, Halt, Outcome, fail};
use crate::protocol::{Error, ErrorKind, Head, Milliseconds, Request, Route, WHOLE_LIMIT};
use crate::wait::Deadline;
use crate::{Cancel, Sources};

type Body = Box<dyn Read + Send>;

/// With `words`, the body is only read if its type holds one of them.
pub(crate) fn fetch(
    context: Context,
    reach: Reach,
    request: &Request,
    words: Option<&[String]>,
    sources: &mut dyn Sources,
) -> Outcome<(Head, Vec<u8>)> {
    let (head, body, shown) = send(context, reach, request, sources)?;
    let mut bytes = Vec::new();
    let kind = head.headers.iter().find(|(name, _)| name == "content-type").map(|(_, kind)| kind.to_ascii_lowercase());
    if words.is_some_and(|words| !words.iter().any(|word| kind.as_ref().is_some_and(|kind| kind.contains(word)))) {
        return Ok((head, bytes));
    }
    body.take(WHOLE_LIMIT as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| failure("read the response from", &shown, error.into()))?;
    if bytes.len() > WHOLE_LIMIT {
        return fail(ErrorKind::TooLarge, format!("The response from {shown} is larger than 256 MiB"));
    }
    Ok((head, bytes))
}

/// Gives the response, and its URL as it may be shown: without the credentials and query.
fn send(context: Context, reach: Reach, request: &Request, sources: &mut dyn Sources) -> Outcome<(Head, Body, String)> {
    let address = request.url.split('#').next().unwrap_or_default().parse::<Uri>().ok();
    let Some(uri) = address.filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")) && uri.host().is_some())
    else {
        return fail(ErrorKind::Invalid, "The URL is not a valid http or https address");
    };
    let authority = uri.authority().and_then(|authority| authority.as_str().rsplit('@').next()).unwrap_or_default();
    let shown = format!("{}://{authority}{}", uri.scheme_str().unwrap_or_default(), uri.path());
    let invalid =
        |reason: String| Halt::Failed(Error::new(ErrorKind::Invalid, format!("Could not request {shown}: {reason}")));
    let client = reach
        .connections
        .client(&way(context, request, &uri)?, reach.clients)
        .map_err(|reason| invalid(reason.to_string()))?;
    let mut builder = http::Request::builder().method(request.method.as_str()).uri(uri);
    let framing =
        |name: &str| name.eq_ignore_ascii_case("content-length") || name.eq_ignore_ascii_case("transfer-encoding");
    for (name, value) in request.headers.iter().filter(|(name, _)| !framing(name)) {
        builder = builder.header(name, &*playbox_spelling::bytes(value));
    }
    let mut content = request
        .body
        .as_ref()
        .map(|body| Incoming::open(context, body, sources))
        .transpose()?
        .map(Incoming::into_reader);
    // Many servers refuse these methods without a length, or with a chunked body.
    if content.is_none() && matches!(request.method.as_str(), "POST" | "PUT" | "PATCH") {
        content = Some((Box::new(io::empty()), Some(0)));
    }
    if let Some((_, Some(length))) = content {
        builder = builder.header(header::CONTENT_LENGTH, length);
    }
    set_terms(Patience::of(context, Deadline::NEVER).tokens, Some(Duration::from_millis(request.timeout)));
    let response = match &mut content {
        Some((reader, _)) => builder.body(SendBody::from_reader(reader)).map(|outgoing| client.run(outgoing)),
        None => builder.body(()).map(|outgoing| client.run(outgoing)),
    };
    let response = response.map_err(|error| invalid(error.to_string()))?;
    let (parts, body) = response.map_err(|error| failure("request", &shown, error))?.into_parts();
    let text = |value: &http::HeaderValue| playbox_spelling::text(value.as_bytes()).into_owned();
    let head = Head {
        status: parts.status.as_u16(),
        headers: parts.headers.iter().map(|(name, value)| (name.to_string(), text(value))).collect(),
    };
    let gzipped = parts
        .headers
        .get(header::CONTENT_ENCODING)
        .is_some_and(|coding| coding.as_bytes().eq_ignore_ascii_case(b"gzip"));
    let empty = request.method == "HEAD" || matches!(head.status, 204 | 304) || body.content_length() == Some(0);
    let reader = body.into_reader();
    let body: Body = if request.decompress && gzipped && !empty {
        Box::new(Gunzip::Unread(Some(Box::new(reader))))
    } else {
        Box::new(reader)
    };
    Ok((head, body, shown))
}

/// flate2 reads a stream's header as soon as it is given one, which must wait until the body is wanted.
enum Gunzip {
    Unread(Option<Body>),
    Reading(Box<flate2::read::MultiGzDecoder<Body>>),
}

impl Read for Gunzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Self::Unread(body) = self
            && let Some(body) = body.take()
        {
            *self = Self::Reading(Box::new(flate2::read::MultiGzDecoder::new(body)));
        }
        match self {
            Self::Reading(decoder) => decoder.read(buffer),
            Self::Unread(_) => Ok(0),
        }
    }
}

fn way(context: Context, request: &Request, uri: &Uri) -> Outcome<Way> {
    let (proxy, socket) = match &request.route {
        Route::Environment => (environment_proxy(context, uri), None),
        Route::Direct => (None, None),
        Route::Proxy(url) => (Some(url.clone()), None),
        Route::UnixSocket(path) => (None, Some(context.scopes.socket(path)?)),
    };
    let secure = uri.scheme_str() == Some("https") || proxy.as_ref().is_some_and(|proxy| proxy.starts_with("https:"));
    let tls = secure.then(|| request.tls.clone());
    let uses_store = tls.as_ref().is_some_and(|tls| tls.verify && tls.authorities.is_none());
    let dated = |path: std::path::PathBuf| {
        let modified = path.metadata().and_then(|metadata| metadata.modified()).ok();
        (path, modified)
    };
    let store = if uses_store { tls::store_files(context).into_iter().map(dated).collect() } else { Vec::new() };
    Ok(Way { tls, store, proxy, socket })
}

fn environment_proxy(context: Context, uri: &Uri) -> Option<String> {
    let variable = |name: &str| context.variable(name).or_else(|| context.variable(&name.to_ascii_uppercase()));
    let proxy = variable(&format!("{}_proxy", uri.scheme_str()?)).filter(|proxy| !proxy.is_empty())?;
    let port = uri.port_u16().unwrap_or(if uri.scheme_str() == Some("https") { 443 } else { 80 });
    (!is_exempt_from_proxy(uri.host()?, port, variable("no_proxy").unwrap_or_default())).then(|| proxy.to_owned())
}

/// Whether a `no_proxy` list of names, domains and networks covers a server.
pub fn is_exempt_from_proxy(host: &str, port: u16, list: &str) -> bool {
    let host = host.trim_matches(['[', ']']).to_ascii_lowercase();
    let with_port = format!("{host}:{port}");
    list.split(',').map(str::trim).any(|entry| {
        let name = entry.trim_start_matches(['*', '.']).to_ascii_lowercase();
        let matches = |target: &String| *target == name || target.ends_with(&format!(".{name}"));
        let in_network = || Some(name.parse::<ipnet::IpNet>().ok()?.contains(&host.parse::<std::net::IpAddr>().ok()?));
        entry == "*" || (!name.is_empty() && (matches(&host) || matches(&with_port) || in_network() == Some(true)))
    })
}

/// Puts OpenSSL's words before a certificate's fault, since playbooks look for them.
fn reworded(cause: io::Error) -> io::Error {
    use rustls::CertificateError::{NotValidForName, NotValidForNameContext};
    let mismatch = match cause.get_ref().and_then(|inner| inner.downcast_ref()) {
        Some(rustls::Error::InvalidCertificate(NotValidForName | NotValidForNameContext { .. })) => {
            "Hostname mismatch, "
        }
        Some(rustls::Error::InvalidCertificate(_)) => "",
        _ => return cause,
    };
    io::Error::new(
        cause.kind(),
        format!("[SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: {mismatch}{cause}"),
    )
}

/// Likewise for a body that ends early.
fn cut_short(cause: io::Error) -> io::Error {
    match cause.kind() {
        io::ErrorKind::UnexpectedEof => io::Error::new(cause.kind(), format!("Incomplete read ({cause})")),
        _ => cause,
    }
}

fn failure(verb: &str, shown: &str, error: ureq::Error) -> Halt {
    let kind = match error {
        ureq::Error::Io(cause) => return Halt::Failed(Error::from_io(format_args!("{verb} {shown}"), reworded(cause))),
        ureq::Error::Timeout(_) => ErrorKind::TimedOut,
        ureq::Error::HostNotFound | ureq::Error::ConnectionFailed | ureq::Error::ConnectProxyFailed(_) => {
            ErrorKind::ConnectionFailed
        }
        ureq::Error::BadUri(_) | ureq::Error::Http(_) => ErrorKind::Invalid,
        _ => ErrorKind::Other,
    };
    Halt::Failed(Error::new(kind, format!("Could not {verb} {shown}: {error}")))
}

/// A body that a thread of its own reads ahead, so that a wait for it can time out and be taken up again.
pub(crate) struct Response {
    parts: Receiver<io::Result<Vec<u8>>>,
    reading: Cancel,
    shown: String,
    /// How it ended, once it has.
    end: Option<Result<(), Error>>,
}

impl Response {
    pub fn open(context: Context, reach: Reach, request: &Request, sources: &mut dyn Sources) -> Outcome<(Head, Self)> {
        let (head, mut body, shown) = send(context, reach, request, sources)?;
        let (sender, parts) = mpsc::sync_channel(8);
        let reading = context.host.closing.child();
        let token = reading.clone();
        let read_ahead = move || {
            set_terms(vec![token], None);
            let mut buffer = vec![0; 128 << 10];
            loop {
                let part = body.read(&mut buffer).map(|count| buffer[..count].to_vec());
                let last = !part.as_ref().is_ok_and(|part| !part.is_empty());
                if sender.send(part).is_err() || last {
                    return;
                }
            }
        };
        std::thread::Builder::new().spawn(read_ahead).describe("start", "a thread")?;
        Ok((head, Self { parts, reading, shown, end: None }))
    }

    pub fn read(&mut self, context: Context, timeout: Milliseconds) -> Outcome<Vec<u8>> {
        context.check()?;
        if self.end.is_none() {
            match context.receive(&self.parts, Deadline::from_timeout(timeout))? {
                None => return fail(ErrorKind::TimedOut, format!("Nothing came from {} in time", self.shown)),
                Some(Ok(part)) if !part.is_empty() => return Ok(part),
                Some(end) => {
                    let action = format_args!("read the response from {}", self.shown);
                    self.end = Some(end.map(drop).map_err(|cause| Error::from_io(action, cut_short(cause))));
                }
            }
        }
        self.end.clone().transpose().map(|_| Vec::new()).map_err(Halt::Failed)
    }

    pub fn save(&mut self, context: Context, timeout: Milliseconds) -> Outcome<String> {
        let (mut file, path) = crate::context::scratch_file(context)?;
        loop {
            let part = self.read(context, timeout)?;
            if part.is_empty() {
                return Ok(path);
            }
            file.write_all(&part).describe("write", &path)?;
        }
    }
}

impl Drop for Response {
    fn drop(&mut self) {
        self.reading.cancel();
    }
}
