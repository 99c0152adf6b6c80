//! A client for OCI registries, in the Wasm artifact layout: a Wasm configuration, and the component as the one layer.

use playbox_sandbox::{Digest, Package};
use playbox_template::controller::Controller;
use playbox_value::{Error, Result, bail};
use serde_json::{Value, json};
use url::Url;

use super::docker::{self, Login};
use super::source::{is_loopback, send};
use crate::fetch::{Client, Reply};
use crate::outside::Outside;

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
const CONFIGURATION: &str = "application/vnd.wasm.config.v0+json";
const LAYER: &str = "application/wasm";

/// `HOST/REPOSITORY`, and then `:TAG` or `@DIGEST`.
pub struct Reference {
    host: String,
    repository: String,
    version: String,
    /// The repository's place in the registry's API.
    base: Url,
}

impl Reference {
    pub fn parse(text: &str) -> Result<Self> {
        Self::read(text).ok_or_else(|| Error::new(format!("`{text}` is not a reference of the form HOST/NAME:TAG")))
    }

    fn read(text: &str) -> Option<Self> {
        let is_host =
            |host: &str| (host.contains(['.', ':']) || host == "localhost") && !host.contains(['@', '?', '#']);
        let (host, rest) = text.split_once('/').filter(|(host, _)| is_host(host))?;
        let (tagged, digest) = rest.split_once('@').map_or((rest, None), |(tagged, digest)| (tagged, Some(digest)));
        let (repository, tag) = tagged.split_once(':').unwrap_or((tagged, "latest"));
        let is_word = |word: &str| {
            word.starts_with(|first: char| first.is_ascii_alphanumeric())
                && word.chars().all(|character| character.is_ascii_alphanumeric() || "._-".contains(character))
        };
        let is_digest = |digest: &str| Digest::try_from(digest.to_owned()).is_ok();
        if !repository.split('/').chain([tag]).all(is_word) || !digest.is_none_or(is_digest) {
            return None;
        }
        let server = if host == "docker.io" { "registry-1.docker.io" } else { host };
        let mut base = Url::parse(&format!("https://{server}/v2/{repository}/")).ok()?;
        // As for Docker, a registry on this machine speaks plain HTTP.
        if is_loopback(&base) {
            base.set_scheme("http").ok()?;
        }
        Some(Self { host: host.into(), repository: repository.into(), version: digest.unwrap_or(tag).into(), base })
    }

    fn is_digest(&self) -> bool {
        self.version.contains(':')
    }
}

impl std::fmt::Display for Reference {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            formatter,
            "{}/{}{}{}",
            self.host,
            self.repository,
            if self.is_digest() { '@' } else { ':' },
            self.version
        )
    }
}

pub struct Registry<'a> {
    controller: &'a dyn Controller,
    reference: &'a Reference,
    /// What a token is asked for.
    actions: &'static str,
    client: Client,
    authorization: Option<String>,
}

impl<'a> Registry<'a> {
    pub fn new(outside: &'a Outside, reference: &'a Reference, actions: &'static str) -> Self {
        Self { controller: &*outside.controller, reference, actions, client: outside.client(), authorization: None }
    }

    pub fn pull(&mut self, digest: Option<&Digest>) -> Result<Vec<u8>> {
        let digest = digest.cloned().map_or_else(|| self.layer(), Ok)?;
        let wasm = self.call("GET", &format!("blobs/{digest}"), None)?.body;
        if Digest::of(&wasm) != digest {
            bail!("the registry sent something other than {digest}");
        }
        Ok(wasm)
    }

    fn layer(&mut self) -> Result<Digest> {
        let version = &self.reference.version;
        let body = self.call("GET", &format!("manifests/{version}"), None)?.body;
        if self.reference.is_digest() && Digest::of(&body).to_string() != *version {
            bail!("the registry sent something other than {version}");
        }
        let manifest: Value = serde_json::from_slice(&body).unwrap_or_default();
        let layer =
            manifest["layers"].as_array().and_then(|layers| layers.iter().find(|layer| layer["mediaType"] == LAYER));
        let Some(digest) = layer.and_then(|layer| layer["digest"].as_str()) else {
            bail!("it has no layer of type {LAYER}")
        };
        Digest::try_from(digest.to_owned()).map_err(|fault| Error::new(fault.to_string()))
    }

    pub fn push(&mut self, package: &Package) -> Result<()> {
        let configuration = json!({
            "created": jiff::Timestamp::now().to_string(),
            "architecture": "wasm",
            "os": "wasip2",
            "layerDigests": [package.locked_digest()],
            "component": {"imports": package.imports, "exports": package.exports},
        });
        let manifest = json!({
            "schemaVersion": 2,
            "mediaType": MANIFEST,
            "config": self.upload(CONFIGURATION, configuration.to_string().as_bytes())?,
            "layers": [self.upload(LAYER, &package.wasm)?],
        });
        let path = format!("manifests/{}", self.reference.version);
        self.call("PUT", &path, Some((MANIFEST, manifest.to_string().as_bytes()))).map(drop)
    }

    /// Gives the blob's descriptor.
    fn upload(&mut self, media_type: &str, blob: &[u8]) -> Result<Value> {
        const BYTES: &str = "application/octet-stream";
        let digest = Digest::of(blob);
        let started = self.call("POST", "blobs/uploads/", Some((BYTES, &[])))?;
        let Some(place) = started.header("location") else { bail!("the registry gave no place to upload to") };
        let joint = if place.contains('?') { '&' } else { '?' };
        self.call("PUT", &format!("{place}{joint}digest={digest}"), Some((BYTES, blob)))?;
        Ok(json!({"mediaType": media_type, "digest": digest, "size": blob.len()}))
    }

    fn call(&mut self, method: &str, place: &str, body: Option<(&str, &[u8])>) -> Result<Reply> {
        let url = self.reference.base.join(place).map_err(|error| Error::new(error.to_string()))?;
        let attempt = |registry: &Self| {
            let authorization =
                registry.authorization.as_deref().filter(|_| url.origin() == registry.reference.base.origin());
            let headers =
                [("Accept", Some(MANIFEST)), ("Content-Type", body.unzip().0), ("Authorization", authorization)];
            let headers = headers.into_iter().filter_map(|(name, value)| Some((name.into(), value?.into())));
            send(&registry.client, method, &url, headers.collect(), body.unzip().1)
        };
        let mut reply = attempt(self)?;
        // A challenge from wherever a redirect led would ask for the registry's password.
        let is_own = reply.url.origin() == self.reference.base.origin();
        if let Some(challenge) = reply.header("www-authenticate").filter(|_| reply.status == 401 && is_own) {
            self.authorization = self.answer(challenge)?;
            reply = attempt(self)?;
        }
        match reply.status {
            401 | 403 => {
                reply.require().map_err(|error| error.with_hint(format!("run `docker login {}`", self.reference.host)))
            }
            _ => reply.require(),
        }
    }

    fn answer(&self, challenge: &str) -> Result<Option<String>> {
        let login = docker::login(self.controller, &self.reference.host)?;
        let basic = login.as_ref().and_then(Login::basic);
        let field = |name: &str| Some(challenge.split_once(&format!("{name}=\""))?.1.split_once('"')?.0);
        let Some(realm) = field("realm").filter(|_| challenge.to_ascii_lowercase().starts_with("bearer")) else {
            return Ok(basic);
        };
        let mut url = Url::parse(realm).map_err(|error| Error::new(format!("its token service is no URL: {error}")))?;
        let scope = format!("repository:{}:{}", self.reference.repository, self.actions);
        let mut wanted = vec![("service", field("service").unwrap_or_default()), ("scope", &scope)];
        let reply = if let Some(Login::Token(token)) = &login {
            wanted.extend([("grant_type", "refresh_token"), ("client_id", "playbox"), ("refresh_token", token)]);
            let form = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(wanted).finish();
            let headers = vec![("Content-Type".into(), "application/x-www-form-urlencoded".into())];
            send(&self.client, "POST", &url, headers, Some(form.as_bytes()))?
        } else {
            url.query_pairs_mut().extend_pairs(wanted);
            send(&self.client, "GET", &url, Vec::from_iter(basic.map(|basic| ("Authorization".into(), basic))), None)?
        };
        let issued: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        Ok(issued["token"].as_str().or(issued["access_token"].as_str()).map(|token| format!("Bearer {token}")))
    }
}
