//! Logging in: `.netrc`, and the Basic and Digest schemes.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use playbox_sdk::http::{self, Head, Login, Request};
use playbox_sdk::types::Algorithm;
use playbox_sdk::{clock, hashing, process, spelling};

/// The login that a `.netrc` file has for `host`, or else its default one.
pub fn from_netrc(text: &str, host: &str) -> Option<Login> {
    let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim_start().starts_with('#'));
    let mut words = lines.flat_map(netrc_words);
    let mut entries: Vec<(Option<String>, Login)> = Vec::new();
    while let Some(word) = words.next() {
        match (word.as_str(), entries.last_mut()) {
            ("machine", _) => entries.push((Some(words.next()?), Login::default())),
            ("default", _) => entries.push((None, Login::default())),
            ("login" | "user", Some((_, login))) => login.user = words.next()?,
            ("password", Some((_, login))) => login.password = words.next(),
            _ => {}
        }
    }
    let named = entries.iter().find(|(name, _)| name.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(host)));
    let (_, login) = named.or_else(|| entries.iter().find(|(name, _)| name.is_none()))?;
    login.password.is_some().then(|| login.clone())
}

/// Only double quotes group words there.
fn netrc_words(line: &str) -> Vec<String> {
    let quoted = line.contains(" \"").then(|| process::split("use_netrc", line).ok()).flatten();
    quoted.unwrap_or_else(|| line.split_whitespace().map(str::to_owned).collect())
}

pub fn basic(login: &Login) -> String {
    let pair = format!("{}:{}", login.user, login.password.as_deref().unwrap_or_default());
    format!("Basic {}", STANDARD.encode(spelling::into_bytes(pair)))
}

/// The `Authorization` header that meets a server's challenge.
pub fn answer(login: &Login, request: &Request, head: &Head) -> Option<String> {
    let challenges = || head.headers.iter().filter(|(name, _)| name == "www-authenticate").map(|(_, value)| value);
    let offers_basic =
        |challenge: &String| challenge.split(',').any(|part| part.trim().to_ascii_lowercase().starts_with("basic"));
    let by_digest = challenges().find_map(|challenge| digest(login, request, challenge));
    by_digest.or_else(|| challenges().any(offers_basic).then(|| basic(login)))
}

/// As RFC 7616 has it.
fn digest(login: &Login, request: &Request, challenge: &str) -> Option<String> {
    let (_, fields) = challenge.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("digest"))?;
    let field = |name| crate::reply::parameter(fields, ',', name);
    let (realm, nonce) = (field("realm")?, field("nonce")?);
    let name = field("algorithm").unwrap_or("MD5");
    let algorithm = Algorithm::named(&name.to_ascii_lowercase().replace('-', ""))?;
    let hash = |parts: &[&str]| hashing::digest(algorithm, &spelling::into_bytes(parts.join(":")));
    let target = Some(&request.url[http::origin(&request.url).len()..]).filter(|path| !path.is_empty()).unwrap_or("/");
    let secret = hash(&[&login.user, realm, login.password.as_deref().unwrap_or_default()]);
    let action = hash(&[&request.method, target]);
    let user = login.user.replace('\\', "\\\\").replace('"', "\\\"");
    let mut header =
        format!(r#"Digest username="{user}", realm="{realm}", nonce="{nonce}", uri="{target}", algorithm={name}"#);
    header.extend(field("opaque").map(|opaque| format!(r#", opaque="{opaque}""#)));
    if field("qop").is_none() {
        return Some(format!(r#"{header}, response="{}""#, hash(&[&secret, nonce, &action])));
    }
    let own = hashing::digest(Algorithm::Md5, &clock::random(16));
    let response = hash(&[&secret, nonce, "00000001", &own, "auth", &action]);
    Some(format!(r#"{header}, response="{response}", qop=auth, nc=00000001, cnonce="{own}""#))
}
