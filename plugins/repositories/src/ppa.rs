//! Ubuntu's personal package archives.

use playbox_sdk::http::{self, Request};
use playbox_sdk::{Map, Result, Task, Value, fail, files, serde_json, spelling};

use crate::arguments::AptRepository;

pub const HOST: &str = "https://ppa.launchpadcontent.net/";
/// Sources that were added before 2022 name this one.
pub const OLD_HOST: &str = "http://ppa.launchpad.net/";

pub struct Ppa<'a> {
    owner: &'a str,
    name: &'a str,
    codename: String,
}

impl<'a> Ppa<'a> {
    pub fn parse(arguments: &'a AptRepository) -> Result<Option<Self>> {
        let Some(path) = arguments.repo.trim().strip_prefix("ppa:") else { return Ok(None) };
        let (owner, name) = path.split_once('/').unwrap_or((path, "ppa"));
        let is_plain = |character: char| character.is_ascii_alphanumeric() || "+-._".contains(character);
        if [owner, name].iter().any(|part| part.is_empty() || !part.chars().all(is_plain)) {
            fail!(parameter: "repo", "Invalid repository string: {}", arguments.repo);
        }
        Ok(Some(Self { owner, name, codename: arguments.codename.clone().map_or_else(codename, Ok)? }))
    }

    pub fn source(&self) -> String {
        format!("deb {HOST}{}/{}/ubuntu {} main", self.owner, self.name, self.codename)
    }

    /// What its files are named after.
    pub fn label(&self) -> String {
        format!("ppa {} {} {}", self.owner, self.name, self.codename)
    }

    /// Has apt trust the key that Launchpad names for it.
    pub fn trust(&self, task: &mut Task, stem: &str, verify: bool) -> Result {
        let url = format!("https://api.launchpad.net/1.0/~{}/+archive/ubuntu/{}", self.owner, self.name);
        let description: Value =
            serde_json::from_slice(&http::get("repo", &url, verify, Request::fetch)?).unwrap_or_default();
        let Some(fingerprint) = description["signing_key_fingerprint"].as_str() else {
            fail!(parameter: "repo", "Launchpad names no signing key for this PPA")
        };
        let arguments = [
            ("id", Value::from(fingerprint)),
            ("keyserver", "hkps://keyserver.ubuntu.com".into()),
            ("keyring", format!("/etc/apt/trusted.gpg.d/{stem}.gpg").into()),
            ("validate_certs", verify.into()),
        ];
        forward_quietly(task, "apt_key", arguments)
    }
}

/// Runs another module, and keeps its keys out of the result unless it fails.
pub fn forward_quietly<const COUNT: usize>(task: &mut Task, module: &str, arguments: [(&str, Value); COUNT]) -> Result {
    let own = task.data.clone();
    task.forward(module, arguments.into_iter().map(|(name, value)| (name.to_owned(), value)).collect::<Map>())?;
    task.data = own;
    Ok(())
}

fn codename() -> Result<String> {
    let release = files::read("/etc/os-release")?.unwrap_or_default();
    let release = spelling::text(&release);
    let find = |key: &str| release.lines().find_map(|line| line.strip_prefix(key));
    match find("UBUNTU_CODENAME=").or_else(|| find("VERSION_CODENAME=")) {
        Some(name) => Ok(name.trim_matches(['"', '\'']).to_owned()),
        None => fail!(parameter: "repo", "The host's release has no name. Give one as `codename`"),
    }
}
