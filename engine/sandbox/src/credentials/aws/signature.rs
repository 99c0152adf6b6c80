//! AWS Signature Version 4. The official crate would bring the SDK's async runtime with it.

use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use sha2::{Digest, Sha256};

use super::keys::Keys;

/// A request whose path and query are already encoded.
pub struct Unsigned<'a> {
    pub method: &'a str,
    pub uri: &'a http::Uri,
    pub body: &'a [u8],
    pub service: &'a str,
    pub region: &'a str,
}

/// Adds the headers that authenticate a request, signing those that it has too.
pub fn sign(request: &Unsigned, headers: &mut Vec<(String, String)>, keys: &Keys, now: Timestamp) {
    let time = now.strftime("%Y%m%dT%H%M%SZ").to_string();
    let payload = hex::encode(Sha256::digest(request.body));
    headers.push(("Host".to_owned(), request.uri.authority().map(ToString::to_string).unwrap_or_default()));
    headers.push(("X-Amz-Date".to_owned(), time.clone()));
    headers.extend(keys.token.clone().map(|token| ("X-Amz-Security-Token".to_owned(), token)));
    // S3 alone wants the payload's hash in a header, and its path encoded only once.
    let path = if request.service == "s3" {
        headers.push(("X-Amz-Content-Sha256".to_owned(), payload.clone()));
        request.uri.path().to_owned()
    } else {
        request.uri.path().replace('%', "%25")
    };

    let pairs = request.uri.query().into_iter().flat_map(|query| query.split('&'));
    let mut query: Vec<(&str, &str)> = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, ""))).collect();
    query.sort_unstable();
    let query = query.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("&");
    let mut signed: Vec<(String, &str)> =
        headers.iter().map(|(name, value)| (name.to_lowercase(), value.trim())).collect();
    signed.sort();
    let lines: String = signed.iter().map(|(name, value)| format!("{name}:{value}\n")).collect();
    let names = signed.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(";");
    let canonical = [request.method, &path, &query, &lines, &names, &payload].join("\n");

    let scope = [&time[..8], request.region, request.service, "aws4_request"];
    let key = scope.iter().fold(format!("AWS4{}", keys.secret).into_bytes(), |key, part| hmac(&key, part));
    let scope = scope.join("/");
    let signature = hex::encode(hmac(
        &key,
        &format!("AWS4-HMAC-SHA256\n{time}\n{scope}\n{}", hex::encode(Sha256::digest(canonical))),
    ));
    let credential =
        format!("AWS4-HMAC-SHA256 Credential={}/{scope}, SignedHeaders={names}, Signature={signature}", keys.id);
    headers.push(("Authorization".to_owned(), credential));
}

fn hmac(key: &[u8], text: &str) -> Vec<u8> {
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.chain_update(text).finalize().into_bytes().to_vec()
}
