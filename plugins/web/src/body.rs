//! Encodes the body of a `uri` request.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use playbox_sdk::files::{self, Content};
use playbox_sdk::sources::Source;
use playbox_sdk::types::Algorithm;
use playbox_sdk::{Map, Result, Value, clock, fail, hashing, http, path, python, spelling};

use crate::arguments::{Uri, UriBodyFormat as Format};

const FORM: &str = "application/x-www-form-urlencoded";

const MEDIA_TYPES: [(&str, &str); 18] = [
    (".txt", "text/plain"),
    (".json", "application/json"),
    (".xml", "text/xml"),
    (".html", "text/html"),
    (".csv", "text/csv"),
    (".png", "image/png"),
    (".pdf", "application/pdf"),
    (".zip", "application/zip"),
    (".jpg", "image/jpeg"),
    (".jpeg", "image/jpeg"),
    (".gif", "image/gif"),
    (".svg", "image/svg+xml"),
    (".jar", "application/java-archive"),
    (".tar", "application/x-tar"),
    (".tar.gz", "application/x-tar"),
    (".tar.bz2", "application/x-tar"),
    (".tar.xz", "application/x-tar"),
    (".tgz", "application/x-tar"),
];

/// The body, and its type.
pub fn encode(arguments: &Uri) -> Result<(Option<Content>, Option<String>)> {
    // Python's client calls any body a form, unless it is told otherwise, and servers have come to rely on that.
    let mut kind = if arguments.body_format == Format::Json { "application/json" } else { FORM }.to_owned();
    if arguments.body_format == Format::FormMultipart && !arguments.body.as_ref().is_some_and(Value::is_object) {
        fail!(parameter: "body", "failed to parse body as form-multipart: it must be a mapping");
    }
    if let Some(file) = &arguments.src {
        let content = match arguments.remote_src {
            true if file == "/dev/null" => Content::Bytes(Vec::new()),
            true => Content::File(file.clone()),
            false => Source::of("src").file("").content(),
        };
        return Ok((Some(content), Some(kind)));
    }
    let bytes = match (arguments.body_format, &arguments.body) {
        (Format::Json, None) if ["GET", "HEAD"].contains(&arguments.method.to_ascii_uppercase().as_str()) => {
            return Ok((None, Some(kind)));
        }
        (Format::Json, None) => b"null".to_vec(),
        (_, None) => return Ok((None, None)),
        (Format::FormMultipart, Some(Value::Object(parts))) => {
            let boundary = hashing::digest(Algorithm::Md5, &clock::random(16));
            kind = format!("multipart/form-data; boundary={boundary}");
            multipart(parts, &boundary, arguments.remote_src)?
        }
        (_, Some(Value::String(text))) => spelling::bytes(text).into(),
        (Format::FormUrlencoded, Some(fields)) => form(fields)?.into_bytes(),
        (Format::Raw, Some(Value::Array(elements))) if elements.is_empty() => Vec::new(),
        (Format::Raw, Some(Value::Object(entries))) if entries.is_empty() => Vec::new(),
        (_, Some(value)) => python::json(value).into_bytes(),
    };
    Ok((Some(Content::Bytes(bytes)), Some(kind)))
}

/// A value as Python's `str` spells it, if it is a scalar.
pub fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Bool(true) => "True".to_owned(),
        Value::Bool(false) => "False".to_owned(),
        other => python::json(other),
    }
}

fn form(body: &Value) -> Result<String> {
    fn pair(entry: &Value) -> Option<(String, &Value)> {
        let [name, value] = entry.as_array()?.as_slice() else { return None };
        Some((text(name), value))
    }
    let fields: Option<Vec<_>> = match body {
        Value::Object(fields) => Some(fields.iter().map(|(name, value)| (name.clone(), value)).collect()),
        other => other.as_array().and_then(|entries| entries.iter().map(pair).collect()),
    };
    let Some(fields) = fields else {
        fail!(parameter: "body", "failed to parse body as form_urlencoded: it must be a mapping or a list of pairs")
    };
    let mut pairs = Vec::new();
    for (name, value) in &fields {
        let values = value.as_array().map_or(std::slice::from_ref(*value), Vec::as_slice);
        pairs.extend(values.iter().filter(|value| !value.is_null()).map(|value| (name, text(value))));
    }
    Ok(http::form(&pairs).replace("%20", "+"))
}

fn multipart(parts: &Map, boundary: &str, on_host: bool) -> Result<Vec<u8>> {
    let quoted = |name: &str| name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
    let mut body = Vec::new();
    // Ansible sends them by name, and some servers mind the order.
    let mut parts: Vec<_> = (0..).zip(parts).collect();
    parts.sort_by_key(|(_, (name, _))| *name);
    for (index, (name, part)) in parts {
        let field = |key| part.get(key).filter(|value| !value.is_null()).map(text);
        let filename = field("filename");
        let mut content = match (field("content"), &filename) {
            _ if !part.is_object() => spelling::into_bytes(text(part)),
            (Some(content), _) => spelling::into_bytes(content),
            (None, Some(file)) if on_host => files::read(file)?.ok_or_else(|| format!("There is no file {file}"))?,
            (None, Some(_)) => Source { index, ..Source::of("body") }.file("").read()?,
            (None, None) => fail!(parameter: "body", "the part `{name}` needs `filename` or `content`"),
        };
        let mut head = format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{}\"", quoted(name));
        head.extend(filename.iter().map(|file| format!("; filename=\"{}\"", quoted(path::name(file)))));
        let guessed =
            MEDIA_TYPES.iter().find(|(ending, _)| filename.as_ref().is_some_and(|file| file.ends_with(ending)));
        let usual = if part.is_object() { "application/octet-stream" } else { "text/plain" };
        let kind = field("mime_type").unwrap_or_else(|| guessed.map_or(usual, |(_, kind)| kind).to_owned());
        head += &format!("\r\nContent-Type: {}\r\n", kind.replace(['\r', '\n'], " "));
        match field("multipart_encoding").as_deref() {
            None | Some("7or8bit") => {}
            Some("base64") => {
                head += "Content-Transfer-Encoding: base64\r\n";
                content = STANDARD.encode(content).as_bytes().chunks(76).collect::<Vec<_>>().join(&b"\r\n"[..]);
            }
            Some(other) => fail!(parameter: "body", "`multipart_encoding` is base64 or 7or8bit, not {other}"),
        }
        body.extend([&*spelling::bytes(&head), b"\r\n", &content, b"\r\n"].concat());
    }
    body.extend(format!("--{boundary}--\r\n").into_bytes());
    Ok(body)
}
