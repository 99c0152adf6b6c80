//! Package indexes: which are configured for pip, and what files they list (PEP 503 and 691).

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use pep440_rs::{Version, VersionSpecifiers};
use playbox_template::controller::{Controller, Request};
use playbox_value::{Error, Result, Value};
use serde_json::Value as Json;
use url::Url;

use super::marker::PYTHON;
use crate::fetch::Client;
use crate::install::retry::persistently;
use crate::install::{failed, without_credentials};
use crate::outside::Outside;

const DEFAULT_INDEX: &str = "https://pypi.org/simple";
const ACCEPTED: &str =
    "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1";

#[derive(Clone)]
pub struct Link {
    pub file: String,
    pub url: Url,
    pub sha256: Option<String>,
    /// It is not withdrawn, and supports the sandbox's Python.
    pub is_offered: bool,
}

pub struct Index<'a> {
    outside: &'a Outside,
    client: Client,
    indexes: Vec<Url>,
    /// Folders and pages that list files of any library.
    flat: Vec<Url>,
    authorities: Option<PathBuf>,
    trusted_hosts: Vec<String>,
    checks_certificates: bool,
    timeout: Duration,
}

impl<'a> Index<'a> {
    pub fn configured(outside: &'a Outside, checks_certificates: bool) -> Result<Self> {
        let controller = &*outside.controller;
        let in_files = pip_configuration(controller);
        let variable = |name: &str| controller.env(name).filter(|value| !value.is_empty());
        let in_environment = |key: &str| variable(&format!("PIP_{}", key.to_uppercase().replace('-', "_")));
        let option = |key: &str| in_environment(key).or_else(|| in_files.get(key).cloned());
        let words = |key: &str| Vec::from_iter(option(key).unwrap_or_default().split_whitespace().map(str::to_owned));
        let first = in_environment("index-url")
            .or_else(|| ["UV_DEFAULT_INDEX", "UV_INDEX_URL"].into_iter().find_map(variable))
            .or_else(|| option("index-url"));
        let mut indexes = [vec![first.unwrap_or_else(|| DEFAULT_INDEX.into())], words("extra-index-url")].concat();
        if option("no-index").and_then(|text| Value::from(text).to_boolean()) == Some(true) {
            indexes.clear();
        }
        let seconds = option("timeout").or_else(|| option("default-timeout")).and_then(|text| text.parse().ok());
        let addresses = |list: &[String]| list.iter().map(|text| address(outside, text)).collect::<Result<Vec<_>>>();
        Ok(Self {
            outside,
            client: outside.client(),
            indexes: addresses(&indexes)?,
            flat: addresses(&words("find-links"))?,
            authorities: option("cert").map(|path| controller.expand_home(&path)),
            trusted_hosts: words("trusted-host"),
            checks_certificates,
            timeout: Duration::from_secs(seconds.unwrap_or(15)),
        })
    }

    /// The files of a library, among those of others.
    pub fn links(&self, name: &str) -> Result<Vec<Link>> {
        let mut links = Vec::new();
        for place in &self.flat {
            links.extend(self.page(place)?);
        }
        for index in &self.indexes {
            let mut page = index.clone();
            page.set_path(&format!("{}/{name}/", index.path().trim_end_matches('/')));
            links.extend(self.page(&page)?);
        }
        Ok(links)
    }

    pub fn download(&self, link: &Link) -> Result<Vec<u8>> {
        let found = self.get(&link.url, "*/*")?;
        found.map(|(_, content)| content).ok_or_else(|| unreachable(&link.url, "there is nothing at that address"))
    }

    fn page(&self, url: &Url) -> Result<Vec<Link>> {
        let controller = &self.outside.controller;
        if let Some(folder) = local(url).filter(|path| controller.is_dir(path)) {
            let files = controller.list(&folder).map_err(failed("cannot list", &folder))?;
            return Ok(files.iter().filter_map(|file| link(Url::from_file_path(file).ok()?, None, false)).collect());
        }
        let Some((base, content)) = self.get(url, ACCEPTED)? else { return Ok(Vec::new()) };
        let mut links = match serde_json::from_slice::<Json>(&content) {
            Ok(page) => from_json(&base, &page),
            Err(_) => from_html(&base, &String::from_utf8_lossy(&content)),
        };
        // A server has no say over the controller's files.
        links.retain(|link| link.url.scheme() != "file" || url.scheme() == "file");
        Ok(links)
    }

    /// With the address that it came from in the end. `None` if there is nothing there.
    fn get(&self, url: &Url, accepted: &str) -> Result<Option<(Url, Vec<u8>)>> {
        let controller = &self.outside.controller;
        let read = |path: &Path| controller.read(path).map_err(failed("cannot read", path));
        if let Some(path) = local(url) {
            return controller.exists(&path).then(|| Ok((url.clone(), read(&path)?))).transpose();
        }
        let host = url.host_str().unwrap_or_default();
        let with_port = format!("{host}:{}", url.port_or_known_default().unwrap_or_default());
        let is_trusted = self.trusted_hosts.iter().any(|trusted| trusted == host || *trusted == with_port);
        let mut request = Request {
            headers: vec![("Accept".into(), accepted.into())],
            validate_certs: self.checks_certificates && !is_trusted,
            authorities: self.authorities.as_deref().filter(|_| url.scheme() == "https").map(read).transpose()?,
            timeout: self.timeout,
            ..Request::new(without_credentials(url.as_str()))
        };
        // An index may point at files elsewhere, and those get no credentials.
        let mut own = self.indexes.iter().chain(&self.flat).filter(|index| index.origin() == url.origin());
        if let Some(index) = own.find(|index| index.authority().contains('@')) {
            let login = unquoted(&format!("{}:{}", index.username(), index.password().unwrap_or_default()));
            request.headers.push(("Authorization".into(), format!("Basic {}", BASE64_STANDARD.encode(login))));
        }
        let reply = persistently(|| self.client.send(&request, None)).map_err(|error| unreachable(url, error))?;
        match reply.status {
            200..300 => Ok(Some((reply.url, reply.body))),
            404 => Ok(None),
            status => Err(unreachable(url, format!("the server answered with status {status}"))),
        }
    }
}

pub fn admits_python(range: &str) -> bool {
    // Like pip, this ignores a range that it cannot read.
    range.parse::<VersionSpecifiers>().map_or(true, |range| range.contains(&Version::new(PYTHON)))
}

/// The options of pip's files, of which later ones win.
fn pip_configuration(controller: &dyn Controller) -> HashMap<String, String> {
    let named = controller.env("PIP_CONFIG_FILE").map(PathBuf::from);
    if named.as_deref() == Some(Path::new("/dev/null")) {
        return HashMap::new();
    }
    let settings = controller.env("XDG_CONFIG_HOME").map_or_else(|| controller.expand_home("~/.config"), PathBuf::from);
    let usual = ["/etc/xdg/pip/pip.conf", "/etc/pip.conf", "~/.pip/pip.conf"].map(|path| controller.expand_home(path));
    let [mut global, mut install] = [HashMap::new(), HashMap::new()];
    for file in usual.into_iter().chain([settings.join("pip/pip.conf")]).chain(named) {
        let text = String::from_utf8_lossy(&controller.read(&file).unwrap_or_default()).into_owned();
        let (mut section, mut key) = ("", String::new());
        for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
            section = if line.starts_with('[') { line.trim() } else { section };
            let options: &mut HashMap<String, String> = match section {
                "[global]" => &mut global,
                "[install]" => &mut install,
                _ => continue,
            };
            if line.starts_with([' ', '\t']) {
                options.entry(key.clone()).or_default().push_str(line);
            } else if let Some((name, value)) = line.split_once(['=', ':']) {
                key = name.trim().to_lowercase().replace('_', "-");
                options.insert(key.clone(), value.trim().into());
            }
        }
    }
    global.into_iter().chain(install).collect()
}

fn address(outside: &Outside, text: &str) -> Result<Url> {
    let url = match text.contains("://") {
        true => Url::parse(text.trim()).ok(),
        false => std::path::absolute(outside.controller.expand_home(text.trim()))
            .ok()
            .and_then(|path| Url::from_file_path(path).ok()),
    };
    let url = url.ok_or_else(|| Error::new(format!("`{}` is not an index's address", without_credentials(text))))?;
    url.password().iter().for_each(|password| outside.context.secrets.hide(password));
    Ok(url)
}

fn local(url: &Url) -> Option<PathBuf> {
    url.to_file_path().ok().filter(|_| url.scheme() == "file")
}

fn link(mut url: Url, python: Option<&str>, is_withdrawn: bool) -> Option<Link> {
    let sha256 = url.fragment().and_then(|fragment| fragment.strip_prefix("sha256=")).map(str::to_lowercase);
    url.set_fragment(None);
    let file = unquoted(url.path_segments()?.next_back()?);
    Some(Link { file, url, sha256, is_offered: !is_withdrawn && python.is_none_or(admits_python) })
}

fn from_json(base: &Url, page: &Json) -> Vec<Link> {
    let read = |entry: &Json| {
        let is_withdrawn = !matches!(entry["yanked"], Json::Null | Json::Bool(false));
        let found = link(base.join(entry["url"].as_str()?).ok()?, entry["requires-python"].as_str(), is_withdrawn)?;
        let sha256 = entry["hashes"]["sha256"].as_str().map(str::to_lowercase);
        Some(Link { file: entry["filename"].as_str()?.into(), sha256, ..found })
    };
    page["files"].as_array().into_iter().flatten().filter_map(read).collect()
}

fn from_html(base: &Url, page: &str) -> Vec<Link> {
    let read = |tag: &str| {
        let attributes = attributes(tag.strip_prefix(['a', 'A'])?.strip_prefix(char::is_whitespace)?);
        let python = attributes.get("data-requires-python").map(String::as_str);
        link(base.join(attributes.get("href")?).ok()?, python, attributes.contains_key("data-yanked"))
    };
    page.match_indices('<').filter_map(|(at, _)| read(&page[at + 1..])).collect()
}

/// Those of the tag that `rest` starts in.
fn attributes(mut rest: &str) -> HashMap<String, String> {
    let mut found = HashMap::new();
    let until = |text: &str, ends: &[char]| text.find(|c: char| c.is_whitespace() || ends.contains(&c));
    loop {
        rest = rest.trim_start();
        let Some(end) = until(rest, &['=', '>', '<']).filter(|end| *end > 0) else { return found };
        let (name, after) = rest.split_at(end);
        let (value, after) = match after.trim_start().strip_prefix('=').map(str::trim_start) {
            Some(quoted) if quoted.starts_with(['"', '\'']) => quoted[1..].split_once(&quoted[..1]).unwrap_or_default(),
            Some(bare) => bare.split_at(until(bare, &['>']).unwrap_or(bare.len())),
            None => ("", after),
        };
        let entities = [("&lt;", "<"), ("&gt;", ">"), ("&#60;", "<"), ("&#62;", ">"), ("&#61;", "="), ("&amp;", "&")];
        let value = entities.iter().fold(value.to_owned(), |text, (entity, letter)| text.replace(entity, letter));
        found.insert(name.to_lowercase(), value);
        rest = after;
    }
}

fn unquoted(text: &str) -> String {
    let escaped = text.replace('+', "%2B").replace('&', "%26").replace('=', "%3D");
    url::form_urlencoded::parse(escaped.as_bytes()).map(|(text, _)| text).collect()
}

fn unreachable(url: &Url, reason: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot fetch {}: {reason}", without_credentials(url.as_str())))
}
