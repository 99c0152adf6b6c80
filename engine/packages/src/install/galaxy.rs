//! Galaxy servers: which are configured, how to log in to them, and their JSON.

use std::cell::OnceCell;
use std::fs;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use playbox_context::Context;
use playbox_project::config::Configuration;
use playbox_template::controller::Request;
use playbox_value::{Error, Result, Value};
use serde_json::Value as Json;
use url::{Url, form_urlencoded};

use super::requirements::field;
use super::retry::persistently;
use super::{Order, failed, read_yaml, without_credentials};
use crate::fetch::{Client, Reply};
use crate::outside::Outside;

/// Pages of one list.
const PAGES: usize = 500;

pub struct Galaxy {
    /// Those that are asked, in order.
    pub servers: Vec<Rc<Server>>,
    configured: Vec<Rc<Server>>,
    /// The defaults of a server that is not configured.
    plain: Server,
}

#[derive(Clone)]
pub struct Server {
    name: String,
    url: String,
    login: Login,
    client: Rc<Client>,
    context: Context,
    checks_certificates: bool,
    timeout: Duration,
    authorization: OnceCell<Option<String>>,
    /// The API's root and the versions that it offers, or why the server is not asked again.
    api: OnceCell<Result<(String, Json)>>,
}

#[derive(Clone)]
enum Login {
    Anonymous,
    Token(String),
    Password(String, String),
    /// An OpenID Connect server's address, and the form that it exchanges for an access token.
    Exchange(String, Vec<(&'static str, String)>),
}

impl Galaxy {
    pub fn new(outside: &Outside, configuration: &Configuration, order: &Order) -> Result<Self> {
        let (controller, settings) = (&*outside.controller, &configuration.settings);
        let checks_certificates = !order.ignore_certs && !settings.galaxy_ignore_certs;
        let client = Rc::new(outside.client());
        let server = |name: &str, url, login, checks_certificates, seconds| Server {
            name: name.into(),
            url,
            login,
            client: client.clone(),
            context: outside.context.clone(),
            checks_certificates,
            timeout: Duration::from_secs(seconds),
            authorization: OnceCell::new(),
            api: OnceCell::new(),
        };
        let mut configured = Vec::new();
        for name in settings.galaxy_server_list.iter().filter(|name| !name.is_empty()) {
            let option = |key: &str| configuration.server_option(controller, name, key).map(|(text, _)| text);
            let url = option("url").ok_or_else(|| Error::new(format!("[galaxy_server.{name}] has no `url`")))?;
            let checks = option("validate_certs").and_then(|text| Value::from(text).to_boolean());
            let checks = checks.map_or(checks_certificates, |checks| checks && !order.ignore_certs);
            let seconds =
                option("timeout").and_then(|text| text.parse().ok()).unwrap_or(settings.galaxy_server_timeout);
            configured.push(Rc::new(server(name, url, Login::configured(option), checks, seconds)));
        }
        let plain = server("", String::new(), Login::Anonymous, checks_certificates, settings.galaxy_server_timeout);
        let mut galaxy = Self { servers: configured.clone(), configured, plain };

        if order.server.is_some() || galaxy.servers.is_empty() {
            let mut only = Server::clone(&galaxy.server(order.server.as_ref().unwrap_or(&settings.galaxy_server)));
            // The saved token is for the default server, and no other gets to see it.
            let token_file = settings.galaxy_token_file();
            let saved = || {
                field(&read_yaml(controller, &token_file).ok().filter(|_| only.url == settings.galaxy_server)?, "token")
            };
            if let Some(token) = order.token.clone().or_else(saved) {
                only.login = Login::Token(token);
            }
            galaxy.servers = vec![Rc::new(only)];
        }
        Ok(galaxy)
    }

    /// A configured server by its name or address, or else an anonymous one at that address.
    pub fn server(&self, wanted: &str) -> Rc<Server> {
        let is_wanted = |server: &&Rc<Server>| {
            server.name == wanted || server.url.trim_end_matches('/') == wanted.trim_end_matches('/')
        };
        let known = self.servers.iter().chain(&self.configured).find(is_wanted).cloned();
        known.unwrap_or_else(|| Rc::new(Server { url: wanted.to_owned(), ..self.plain.clone() }))
    }

    /// Downloads from an address that is on no Galaxy server.
    pub fn download(&self, url: &str, file: &Path) -> Result<()> {
        self.plain.download(url, file)
    }
}

/// Asks servers in turn until it has `enough` answers. One that fails is passed over, unless no other answers.
pub fn ask_each<'a, T>(
    servers: &'a [Rc<Server>],
    enough: usize,
    ask: impl Fn(&'a Rc<Server>) -> Result<Vec<T>>,
) -> Result<Vec<T>> {
    let (mut answers, mut failures) = (Vec::new(), Vec::new());
    for server in servers {
        match ask(server) {
            Ok(found) => answers.extend(found),
            Err(error) => failures.push((server, error)),
        }
        if answers.len() >= enough {
            break;
        }
    }
    let fatal = failures.pop_if(|_| answers.is_empty());
    for (server, error) in failures {
        server.context.warn(error.context(format!("passing over the server {}", server.name)));
    }
    fatal.map_or(Ok(answers), |(_, error)| Err(error))
}

impl Login {
    fn configured(option: impl Fn(&str) -> Option<String>) -> Login {
        match (option("username"), option("auth_url"), option("token")) {
            (Some(user), ..) => Login::Password(user, option("password").unwrap_or_default()),
            (None, Some(url), token) => {
                let grant = if token.is_some() { "refresh_token" } else { "client_credentials" };
                let client = option("client_id").unwrap_or_else(|| "cloud-services".into());
                let mut form = vec![("grant_type", grant.to_owned()), ("client_id", client)];
                form.extend(token.map(|token| ("refresh_token", token)));
                form.extend(option("client_secret").map(|secret| ("client_secret", secret)));
                Login::Exchange(url, form)
            }
            (None, None, token) => token.map_or(Login::Anonymous, Login::Token),
        }
    }
}

impl Server {
    pub fn address(&self) -> String {
        without_credentials(&self.url)
    }

    /// The address of `path` in a version of the API, if the server has that version.
    pub fn endpoint(&self, version: &str, path: &str) -> Result<Option<String>> {
        let (root, versions) = self.api.get_or_init(|| self.find_api()).as_ref().map_err(Error::clone)?;
        Ok(versions[version].as_str().map(|folder| format!("{root}/{}/{path}", folder.trim_matches('/'))))
    }

    fn find_api(&self) -> Result<(String, Json)> {
        let given = self.url.trim_end_matches('/');
        let mut first_error = None;
        for root in [given.to_owned(), format!("{given}/api")] {
            match self.json(&format!("{root}/"), &[]) {
                Ok(Some(mut index)) if index["available_versions"].is_object() => {
                    return Ok((root, index["available_versions"].take()));
                }
                Ok(_) => {}
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Err(first_error.unwrap_or_else(|| Error::new(format!("{} is not a Galaxy server", self.address()))))
    }

    /// `None` if there is nothing at that address.
    pub fn json(&self, url: &str, query: &[(&str, &str)]) -> Result<Option<Json>> {
        let url = if query.is_empty() { url.to_owned() } else { format!("{url}?{}", encode(query)) };
        Ok(self.get(&url)?.map(|body| as_json(&body)))
    }

    /// The entries on all the pages of a list, or none if there is no such list.
    pub fn list(&self, url: &str, query: &[(&str, &str)]) -> Result<Vec<Json>> {
        let (mut entries, mut page) = (Vec::new(), self.json(url, query)?);
        for _ in 0..PAGES {
            let Some(current) = page.take() else { return Ok(entries) };
            entries.extend(current["data"].as_array().or(current["results"].as_array()).into_iter().flatten().cloned());
            if let Some(next) = [&current["links"]["next"], &current["next_link"], &current["next"]]
                .iter()
                .find_map(|link| link.as_str())
            {
                page = self.json(&self.absolute(next), &[])?;
            }
        }
        Err(Error::limit(format!("the list at {} has more than {PAGES} pages", without_credentials(url))))
    }

    pub fn download(&self, url: &str, file: &Path) -> Result<()> {
        let url = self.absolute(url);
        let body = self.get(&url)?.ok_or_else(|| unreachable(&url, "there is nothing at that address"))?;
        fs::write(file, body).map_err(failed("cannot write", file))
    }

    fn absolute(&self, link: &str) -> String {
        Url::parse(&self.url).and_then(|base| base.join(link)).map_or_else(|_| link.to_owned(), String::from)
    }

    fn request(&self, url: &str) -> Request {
        Request { validate_certs: self.checks_certificates, timeout: self.timeout, ..Request::new(url) }
    }

    fn get(&self, url: &str) -> Result<Option<Vec<u8>>> {
        let mut request = self.request(url);
        let origin = |url| Url::parse(url).ok().map(|url| url.origin());
        // A server may point at archives and pages elsewhere, and those get no credentials.
        if origin(url) == origin(&self.url)
            && let Some(authorization) = remembered(&self.authorization, || self.log_in())?
        {
            request.headers.push(("Authorization".into(), authorization.clone()));
        }
        let Reply { status, body, .. } = self.send(&request, None)?;
        match (status, body) {
            (200..300, body) => Ok(Some(body)),
            (404, _) => Ok(None),
            (status @ (401 | 403), _) => Err(unreachable(url, format!("the server refused, with status {status}"))
                .with_hint("give its token with --token, or in a [galaxy_server.NAME] section of ansible.cfg")),
            (status, _) => Err(unreachable(url, format!("the server answered with status {status}"))),
        }
    }

    fn send(&self, request: &Request, form: Option<String>) -> Result<Reply> {
        persistently(|| self.client.send(request, form.clone())).map_err(|error| unreachable(&request.url, error))
    }

    fn log_in(&self) -> Result<Option<String>> {
        let (scheme, secret) = match &self.login {
            Login::Anonymous => return Ok(None),
            Login::Token(token) => ("Token", token.clone()),
            Login::Password(user, password) => ("Basic", BASE64_STANDARD.encode(format!("{user}:{password}"))),
            Login::Exchange(url, form) => {
                let Reply { status, body, .. } = self.send(&self.request(url), Some(encode(form)))?;
                let refused = || unreachable(url, format!("it gave no access token, but status {status}"));
                ("Bearer", as_json(&body)["access_token"].as_str().ok_or_else(refused)?.to_owned())
            }
        };
        self.context.secrets.hide(&secret);
        Ok(Some(format!("{scheme} {secret}")))
    }
}

fn encode(pairs: &[(&str, impl AsRef<str>)]) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}

/// A page that is not JSON, such as a server's front page, reads as null.
fn as_json(body: &[u8]) -> Json {
    serde_json::from_slice(body).unwrap_or_default()
}

fn unreachable(url: &str, reason: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot fetch {}: {reason}", without_credentials(url)))
}

fn remembered<T>(cell: &OnceCell<T>, find: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(known) => Ok(known),
        None => find().map(|found| cell.get_or_init(|| found)),
    }
}
