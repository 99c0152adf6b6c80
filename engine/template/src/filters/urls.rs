//! URLs as Python's `urllib.parse` splits and quotes them, with nothing normalised.

use std::net::Ipv6Addr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use playbox_value::{Args, Error, Map, Result, Value, bail};

use crate::jinja::support::{bytes, simple, string, string_or};
use crate::jinja::{Library, Scope};

const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'.').remove(b'-').remove(b'~');
const IN_PATH: &AsciiSet = &IN_QUERY.remove(b'/');

pub fn register(library: &mut Library) {
    simple(library, "urlencode", encode);
    simple(library, "urldecode", |input| Ok(decode(&string(input)?.replace('+', " "))));
    library.filter("urlsplit", split);
}

pub fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn encode(input: &Value) -> Result<String> {
    let quote = |value: &Value| percent_encode(&bytes(value), IN_QUERY).to_string().replace("%20", "+");
    let field = |key: &Value, value: &Value| format!("{}={}", quote(key), quote(value));
    let from_pair = |pair: &Value| match &pair.iterate()?[..] {
        [key, value] => Ok(field(key, value)),
        _ => bail!("each item must be a key and a value"),
    };
    let fields: Vec<_> = match input {
        Value::Map(map) => map.iter().map(|(key, value)| field(key, value)).collect(),
        Value::List(pairs) | Value::Tuple(pairs) => pairs.iter().map(from_pair).collect::<Result<_>>()?,
        _ => return Ok(percent_encode(&bytes(input), IN_PATH).to_string()),
    };
    Ok(fields.join("&"))
}

pub struct Url {
    pub scheme: String,
    pub authority: String,
    path: String,
    query: String,
    fragment: String,
}

impl Url {
    pub fn parse(text: &str) -> Result<Url> {
        let text = text.trim_start_matches(|first| first <= ' ').replace(['\t', '\r', '\n'], "");
        let is_scheme = |scheme: &str| {
            scheme.starts_with(|first: char| first.is_ascii_alphabetic())
                && scheme.chars().all(|next| next.is_ascii_alphanumeric() || "+-.".contains(next))
        };
        let (scheme, rest) = text.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", &text));
        let (rest, fragment) = rest.split_once('#').unwrap_or((rest, ""));
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) =
            rest.strip_prefix("//").map_or(("", rest), |rest| rest.split_at(rest.find('/').unwrap_or(rest.len())));
        if authority.contains('[') != authority.contains(']') {
            bail!("the brackets of an IPv6 address in the URL do not match");
        }
        let bracketed =
            authority.rsplit('@').next().and_then(|address| address.strip_prefix('[')?.split([']', '%']).next());
        if let Some(host) = bracketed.filter(|host| !host.starts_with('v') && host.parse::<Ipv6Addr>().is_err()) {
            bail!("'{host}' is in brackets, but is not an IPv6 address");
        }
        let [authority, path, query, fragment] = [authority, path, query, fragment].map(String::from);
        Ok(Url { scheme: scheme.to_ascii_lowercase(), authority, path, query, fragment })
    }

    /// The user's name and password, still quoted.
    pub fn credentials(&self) -> (Option<&str>, Option<&str>) {
        let Some((user, _)) = self.authority.rsplit_once('@') else { return (None, None) };
        user.split_once(':').map_or((Some(user), None), |(name, password)| (Some(name), Some(password)))
    }

    pub fn host_and_port(&self) -> (&str, &str) {
        let address = self.authority.rsplit('@').next().unwrap_or_default();
        match address.split_once('[').and_then(|(_, bracketed)| bracketed.split_once(']')) {
            Some((host, rest)) => (host, rest.split_once(':').map_or("", |(_, port)| port)),
            None => address.split_once(':').unwrap_or((address, "")),
        }
    }
}

fn split(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [wanted, _] = args.bind(["query", "alias"])?;
    let url = Url::parse(string(input)?)?;
    let ((host, port), (user, password)) = (url.host_and_port(), url.credentials());
    let port =
        (!port.is_empty()).then(|| port.parse::<u16>().ok().filter(|_| !port.starts_with('+')).ok_or(())).transpose();
    let parts = Map::from([
        ("fragment", Value::from(&url.fragment)),
        ("hostname", (!host.is_empty()).then(|| host.to_lowercase()).into()),
        ("netloc", (&url.authority).into()),
        ("password", password.into()),
        ("path", (&url.path).into()),
        ("port", port.map_err(|()| Error::new("the URL's port is not a number up to 65535"))?.into()),
        ("query", (&url.query).into()),
        ("scheme", (&url.scheme).into()),
        ("username", user.into()),
    ]);
    match string_or(wanted, "")? {
        "" => Ok(parts.into()),
        name => parts.get(name).cloned().ok_or_else(|| {
            Error::new(format!("unknown URL component '{name}'")).suggest(name, parts.keys().filter_map(Value::as_str))
        }),
    }
}
