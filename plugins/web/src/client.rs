//! Sends a task's request: with its login and certificates, and through redirects.

use playbox_sdk::files::{self, Entry, Query};
use playbox_sdk::http::{self, Login, Request, Route};
use playbox_sdk::types::{Error, ErrorKind};
use playbox_sdk::{Result, Task, Value, env, fail, spelling};

use crate::arguments::Client as Options;
use crate::authentication;
use crate::cookies::Cookies;
use crate::reply::{Body, Reply, http_date};

const REDIRECT_LIMIT: usize = 10;

/// How the body of a response is taken.
#[derive(Clone, Copy)]
pub enum Taking {
    /// It is left on the machine until it is wanted.
    Stream,
    Whole,
    /// Whole if its type holds one of these words, and otherwise not at all.
    Typed(&'static [&'static str]),
}

pub struct Client<'a> {
    options: &'a Options,
    /// The task's URL, without its login.
    pub url: String,
    /// What every request starts from.
    pub template: Request,
    login: Option<Login>,
    netrc: String,
}

impl<'a> Client<'a> {
    /// Reads the files that requests need, and in the same round trip answers the module's own `queries`.
    pub fn new<const COUNT: usize>(
        task: &mut Task,
        options: &'a Options,
        timeout: i64,
        authorities: Option<&String>,
        queries: [Option<Query>; COUNT],
    ) -> Result<(Self, [Option<Entry>; COUNT])> {
        if options.use_gssapi {
            fail!(parameter: "use_gssapi", "playbox does not support GSSAPI authentication");
        }
        let (url, embedded) = http::split_login(options.url.trim());
        if let Some(password) = embedded.as_ref().and_then(|login| login.password.as_ref()) {
            task.mask(password);
        }
        let user = options.url_username.clone().filter(|user| !user.is_empty());
        let login = user.map(|user| Login { user, password: options.url_password.clone() }).or(embedded);

        let netrc = (options.use_netrc && login.is_none())
            .then(|| options.netrc_file.clone().unwrap_or_else(|| env::expand("~/.netrc")));
        let needed = [netrc.as_ref(), authorities, options.client_cert.as_ref(), options.client_key.as_ref()];
        let needed = needed.map(|path| path.filter(|path| !path.is_empty()));
        let reads = needed.map(|path| path.map(|path| Query::new(path).follow(true).content()));
        let all: Vec<Query> = reads.iter().chain(&queries).flatten().cloned().collect();
        let mut answers = if all.is_empty() { Vec::new() } else { files::inspect_all(&all) }.into_iter();
        let [netrc, pem @ ..] = needed.map(|path| path.and_then(|path| Some((path, answers.next()?))));
        let [authorities, certificate, key] = pem.map(|read| read.map(content).transpose());
        let mut entries = [const { None }; COUNT];
        for (entry, _) in entries.iter_mut().zip(&queries).filter(|(_, query)| query.is_some()) {
            *entry = answers.next().transpose()?.flatten();
        }

        let mut template = Request::new("GET", &url).header("User-Agent", &options.http_agent);
        template.close_afterwards();
        template.timeout = timeout.max(1).unsigned_abs().saturating_mul(1000);
        template.decompress = options.decompress;
        template.route = if options.use_proxy { Route::Environment } else { Route::Direct };
        template.tls.verify = options.validate_certs;
        (template.tls.authorities, template.tls.client_certificate) = (authorities?, certificate?);
        template.tls.client_key = key?.or_else(|| template.tls.client_certificate.clone());
        // Most hosts have none, and one that cannot be read counts as none.
        let netrc = spelling::into_text(netrc.and_then(|read| content(read).ok()).unwrap_or_default());
        Ok((Self { options, url, template, login, netrc }, entries))
    }

    /// A request that asks for nothing if `existing` is as new as what the server has.
    pub fn request(&self, method: &str, url: &str, existing: Option<&Entry>) -> Request {
        let Request { method, url, effect, .. } = Request::new(method, url);
        let request = Request { method, url, effect, ..self.template.clone() };
        match existing {
            _ if self.options.force => request.header("Cache-Control", "no-cache"),
            Some(entry) if entry.is_file() => request.header("If-Modified-Since", http_date(entry.modified.seconds)),
            _ => request,
        }
    }

    /// Sends a request with the task's own headers on top. `follows` is asked of each redirect's method and status.
    pub fn send(
        &self,
        mut request: Request,
        taking: Taking,
        follows: &dyn Fn(&str, u16) -> bool,
    ) -> std::result::Result<Reply, Error> {
        if request.url.starts_with("file://") {
            return Reply::from_file(request.url);
        }
        let (url, embedded) = http::split_login(&request.url);
        request.url = url;
        // A list of checksums may be on another server than the file, whose address held the login.
        let applies = self.options.url_username.is_some() || http::origin(&request.url) == http::origin(&self.url);
        let login = embedded.or_else(|| self.login.clone().filter(|_| applies));
        self.add_headers(&mut request, login.as_ref());
        let (first, mut answered, mut redirects) = (request.url.clone(), false, 0);
        let (mut cookies, mut at_home) = (Cookies::default(), true);
        let read = |(head, bytes)| (head, Body::Read(bytes));
        loop {
            let (head, body) = match taking {
                Taking::Stream => {
                    request.open().map(|(head, response)| (head, Body::Unread(response, request.timeout)))?
                }
                Taking::Whole => request.fetch().map(read)?,
                Taking::Typed(words) => request.fetch_typed(words).map(read)?,
            };
            cookies.keep(&request.url, &head);
            let asked = login.as_ref().filter(|_| head.status == 401 && at_home && !answered);
            if let Some(answer) = asked.and_then(|login| authentication::answer(login, &request, &head)) {
                set_header(&mut request, "Authorization", answer);
                answered = true;
            } else if follows(&request.method, head.status) && request.redirect(&head) {
                (answered, redirects) = (false, redirects + 1);
                if redirects > REDIRECT_LIMIT {
                    let message = format!("More than {REDIRECT_LIMIT} redirects");
                    return Err(Error { kind: ErrorKind::Other, message, code: None });
                }
                at_home &= http::origin(&request.url).eq_ignore_ascii_case(http::origin(&first));
                let dropped = &self.options.unredirected_headers;
                request.headers.retain(|(name, _)| !dropped.iter().any(|dropped| dropped.eq_ignore_ascii_case(name)));
            } else {
                return Ok(Reply { redirected: redirects > 0, url: request.url, head, body, cookies });
            }
            if at_home && self.given_header("Cookie").is_none() {
                request.headers.retain(|(name, _)| name != "Cookie");
                request.headers.extend(cookies.header_for(&request.url).map(|value| ("Cookie".to_owned(), value)));
            }
        }
    }

    fn given_header(&self, name: &str) -> Option<&Value> {
        self.options
            .headers
            .iter()
            .flatten()
            .find(|(given, _)| given.eq_ignore_ascii_case(name))
            .map(|(_, value)| value)
    }

    fn add_headers(&self, request: &mut Request, login: Option<&Login>) {
        let authority = http::origin(&request.url).rsplit('/').next().unwrap_or_default();
        let host = authority.rsplit_once(':').filter(|_| !authority.ends_with(']')).map_or(authority, |(host, _)| host);
        let unasked = match login {
            Some(login) => self.options.force_basic_auth.then(|| login.clone()),
            None => authentication::from_netrc(&self.netrc, host),
        };
        if let Some(login) = unasked {
            set_header(request, "Authorization", authentication::basic(&login));
        }
        // A multipart form's type holds its boundary, which the task cannot know.
        let is_multipart = request.headers.iter().any(|(_, value)| value.starts_with("multipart/form-data; boundary="));
        for (name, value) in self.options.headers.iter().flatten() {
            if !(is_multipart && name.eq_ignore_ascii_case("content-type")) {
                set_header(request, name, crate::body::text(value));
            }
        }
    }
}

fn content((path, answer): (&String, files::Answer)) -> Result<Vec<u8>> {
    Ok(answer?.and_then(|entry| entry.content).ok_or_else(|| format!("There is no file {path}"))?)
}

pub fn set_header(request: &mut Request, name: &str, value: String) {
    request.headers.retain(|(known, _)| !known.eq_ignore_ascii_case(name));
    request.headers.push((name.to_owned(), value));
}
