//! The digest that a download must have.

use playbox_sdk::types::Algorithm;
use playbox_sdk::{Failure, Result, fail, http, path, spelling};

use crate::client::{Client, Taking};
use crate::reply::last_segment;

/// The algorithm, and the digest or its URL.
pub fn parse(text: &str) -> Result<Option<(Algorithm, &str)>> {
    let Some((name, value)) = text.split_once(':') else {
        return match text {
            "" => Ok(None),
            _ => fail!(parameter: "checksum", "The checksum parameter has to be in format <algorithm>:<checksum>"),
        };
    };
    match Algorithm::named(&name.trim().to_ascii_lowercase()) {
        Some(algorithm) => Ok(Some((algorithm, value.trim()))),
        None => {
            fail!(parameter: "checksum", "playbox has md5, sha1, sha224, sha256, sha384 and sha512, but not {name}")
        }
    }
}

/// The digest that `value` gives or leads to, in lower case.
pub fn resolve(client: &Client, value: &str) -> Result<String> {
    let listed = if value.contains("://") { download(client, value)? } else { value.to_owned() };
    // Digests get pasted with spaces, colons and invisible characters.
    let digest: String = listed.chars().filter(|character| character.is_alphanumeric()).collect();
    if digest.is_empty() || !digest.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        fail!(parameter: "checksum", "The checksum format is invalid");
    }
    Ok(digest.to_ascii_lowercase())
}

fn download(client: &Client, url: &str) -> Result<String> {
    let (shown, _) = http::split_login(url);
    let failed = |reason: String| Failure::of("checksum", format!("Request for {shown} failed: {reason}"));
    let reply = client
        .send(client.request("GET", url, None), Taking::Whole, &|_, _| true)
        .map_err(|error| failed(error.message))?;
    if !reply.head.succeeded() {
        return Err(failed(reply.message()));
    }
    let name = last_segment(&client.url);
    match find(&spelling::text(&reply.body.read()?), &http::decode(&name)) {
        Some(digest) => Ok(digest.to_owned()),
        None => fail!(parameter: "checksum", "Unable to find a checksum for file '{name}' in '{shown}'"),
    }
}

/// Reads a digest alone, or lines of `DIGEST  NAME` or `SHA256 (NAME) = DIGEST`.
fn find<'a>(list: &'a str, name: &str) -> Option<&'a str> {
    let list = list.trim_start_matches('\u{feff}').trim();
    if !list.is_empty() && !list.contains(char::is_whitespace) {
        return Some(list);
    }
    let entry = |line: &'a str| match line.split_once(" (").and_then(|(_, rest)| rest.rsplit_once(") = ")) {
        Some((file, digest)) => Some((digest, file)),
        None => {
            line.split_once(char::is_whitespace).map(|(digest, file)| (digest, file.trim().trim_start_matches('*')))
        }
    };
    let entries: Vec<_> = list.lines().map(str::trim).filter_map(entry).collect();
    let exact = entries.iter().find(|(_, file)| file.trim_start_matches("./") == name);
    exact.or_else(|| entries.iter().find(|(_, file)| path::name(file) == name)).map(|(digest, _)| *digest)
}

#[cfg(test)]
mod tests {
    use super::find;

    #[test]
    fn each_kind_of_list_is_read() {
        for list in
            ["ab\n", "\u{feff}00  b\r\nab *a b\r\n", "00  old/a b\nab  ./a b", "SHA256 (a b) = ab", "ab\tdist/a b"]
        {
            assert_eq!(find(list, "a b"), Some("ab"), "{list}");
        }
        assert_eq!(find("00  other", "a"), None);
    }
}
