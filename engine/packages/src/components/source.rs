//! Where a component comes from: a file, an HTTPS server or an OCI registry.

use std::path::{Path, PathBuf};

use playbox_sandbox::{Digest, Package};
use playbox_template::controller::Request;
use playbox_value::{Error, Result, bail};
use url::{Host, Url};

use super::oci::{Reference, Registry};
use crate::fetch::{Client, Reply};
use crate::outside::Outside;

const PATIENCE: std::time::Duration = std::time::Duration::from_secs(60);

pub enum Source {
    File(PathBuf),
    Url(Url),
    Registry(Reference),
}

impl Source {
    /// Reads a source as the lock spells it.
    pub fn parse(text: &str) -> Result<Self> {
        match text.split_once("://") {
            None => Ok(Self::File(text.into())),
            Some(("oci", reference)) => Reference::parse(reference).map(Self::Registry),
            Some(_) => {
                let url = Url::parse(text).map_err(|error| Error::new(format!("the source is not a URL: {error}")))?;
                if !url.username().is_empty() || url.password().is_some() {
                    bail!("the source has a password or a user in it, which would be written to the lock");
                }
                require_secure(&url).map(|()| Self::Url(url))
            }
        }
    }

    /// On the command line, a reference needs no `oci://` before it.
    pub fn given(text: &str) -> Result<Self> {
        let is_file = text.ends_with(".wasm") || text.starts_with(['.', '/']) || Path::new(text).exists();
        match Reference::parse(text) {
            Ok(reference) if !is_file && !text.contains("://") => Ok(Self::Registry(reference)),
            _ => Self::parse(text),
        }
    }

    pub fn is_remote(&self) -> bool {
        !matches!(self, Self::File(_))
    }

    /// A registry is asked for `digest`, if it is known, so that a tag may move on.
    pub fn read(&self, outside: &Outside, folder: &Path, digest: Option<&Digest>) -> Result<Vec<u8>> {
        let read = match self {
            Self::File(path) => {
                return outside
                    .controller
                    .read(&folder.join(path))
                    .map_err(|error| Error::io("cannot read", self, &error));
            }
            Self::Url(url) => {
                send(&outside.client(), "GET", url, Vec::new(), None).and_then(Reply::require).map(|reply| reply.body)
            }
            Self::Registry(reference) => Registry::new(outside, reference, "pull").pull(digest),
        };
        read.map_err(|error| error.context(format!("cannot download {self}")))
    }

    pub fn push(&self, outside: &Outside, package: &Package) -> Result<()> {
        let Self::Registry(reference) = self else {
            return Err(Error::new(format!("`{self}` is not in a registry")).with_hint("write it as HOST/NAME:TAG"));
        };
        let pushed = Registry::new(outside, reference, "pull,push").push(package);
        pushed.map_err(|error| error.context(format!("cannot push to {self}")))
    }
}

impl std::fmt::Display for Source {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(formatter),
            Self::Url(url) => url.fmt(formatter),
            Self::Registry(reference) => write!(formatter, "oci://{reference}"),
        }
    }
}

pub(super) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

fn require_secure(url: &Url) -> Result<()> {
    if url.scheme() != "https" && !(url.scheme() == "http" && is_loopback(url)) {
        bail!(
            "{}://{} is not HTTPS, which only this machine's own addresses may go without",
            url.scheme(),
            url.host_str().unwrap_or("")
        );
    }
    Ok(())
}

pub(super) fn send(
    client: &Client,
    method: &str,
    url: &Url,
    headers: Vec<(String, String)>,
    body: Option<&[u8]>,
) -> Result<Reply> {
    if client.is_under_policy {
        let error = Error::new("nothing is downloaded or pushed under a policy");
        return Err(error.with_hint("have the operator run `playbox module fetch`, or keep the file in the project"));
    }
    let request = Request { headers, timeout: PATIENCE, use_proxy: !is_loopback(url), ..Request::new(url.as_str()) };
    let admit = |url: &Url| require_secure(url).map_err(|error| std::io::Error::other(error.to_string()));
    client.exchange(method, &request, body, &admit).map_err(|error| Error::new(error.to_string()))
}

impl Reply {
    pub(super) fn require(self) -> Result<Self> {
        if !(200..300).contains(&self.status) {
            let said: Option<serde_json::Value> = serde_json::from_slice(&self.body).ok();
            let said = said.as_ref().and_then(|said| said["errors"][0]["message"].as_str());
            bail!(
                "the server answered with status {}{}",
                self.status,
                said.map_or(String::new(), |said| format!(": {said}"))
            );
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sources_are_told_apart() {
        let read = |text| Source::given(text).map(|source| source.to_string()).ok();
        for text in ["a.b/c.wasm", "../x/y", "https://example.com/a", "http://[::1]:81/a"] {
            assert_eq!(read(text).as_deref(), Some(text));
        }
        assert_eq!(read("example.com/a/b").as_deref(), Some("oci://example.com/a/b:latest"));
        assert_eq!(read("localhost:5000/a:1.2").as_deref(), Some("oci://localhost:5000/a:1.2"));
        for text in
            ["http://example.com/a", "https://me:secret@example.com/a", "oci://example.com/../a", "ftp://localhost/a"]
        {
            assert_eq!(read(text), None);
        }
    }
}
