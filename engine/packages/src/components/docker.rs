//! The logins that `docker login` stores, in its configuration or with a credential helper.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use playbox_template::controller::Controller;
use playbox_value::{Error, Result};
use serde_json::Value;

pub enum Login {
    /// `USER:PASSWORD` in Base64.
    Password(String),
    /// Exchanged at the registry's token service.
    Token(String),
}

impl Login {
    pub fn basic(&self) -> Option<String> {
        if let Self::Password(encoded) = self { Some(format!("Basic {encoded}")) } else { None }
    }
}

pub fn login(controller: &dyn Controller, host: &str) -> Result<Option<Login>> {
    let home = || controller.env("HOME").map(|home| PathBuf::from(home).join(".docker"));
    let path =
        controller.env("DOCKER_CONFIG").map(PathBuf::from).or_else(home).map(|folder| folder.join("config.json"));
    let Some(path) = path.filter(|path| controller.is_file(path)) else { return Ok(None) };
    let text = controller.read(&path).map_err(|error| Error::io("cannot read", path.display(), &error))?;
    let configuration: Value = serde_json::from_slice(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text))
        .map_err(|error| Error::new(format!("{} is not JSON: {error}", path.display())))?;

    let server = if host == "docker.io" { "https://index.docker.io/v1/" } else { host };
    if let Some(helper) = given(&configuration["credHelpers"][server]).or(given(&configuration["credsStore"])) {
        return ask_helper(&format!("docker-credential-{helper}"), server);
    }
    let logins = &configuration["auths"];
    let entry = logins.get(server).unwrap_or(&logins[format!("https://{server}")]);
    Ok(given(&entry["identitytoken"]).map(Login::Token).or(given(&entry["auth"]).map(Login::Password)))
}

fn given(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

/// A helper that has no login fails, and prints no JSON.
fn ask_helper(program: &str, server: &str) -> Result<Option<Login>> {
    let ask = || {
        let mut child = Command::new(program).arg("get").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        // It may answer without reading.
        let _ = child.stdin.take().map(|mut input| input.write_all(server.as_bytes()));
        child.wait_with_output()
    };
    let output = ask().map_err(|error| Error::io("cannot run", program, &error))?;
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    Ok(given(&answer["Username"]).zip(given(&answer["Secret"])).map(|(user, secret)| match user.as_str() {
        "<token>" => Login::Token(secret),
        _ => Login::Password(BASE64_STANDARD.encode(format!("{user}:{secret}"))),
    }))
}
