//! The `url` lookup.

use std::io::ErrorKind;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use playbox_value::{Args, Denial, Error, Result, Value, bail};

use super::options::{Options, all_terms};
use crate::controller::{Controller, Request};
use crate::filters::numbers::to_number;
use crate::filters::urls::{Url, decode};
use crate::jinja::Scope;
use crate::jinja::support::{dictionary, spelled};

const UNSUPPORTED: [&str; 4] = ["ciphers", "unix_socket", "unredirected_headers", "use_gssapi"];
/// Options that `ansible_lookup_url_NAME` or the same in the environment can also set.
const AMBIENT: [&str; 10] = [
    "ca_path",
    "ciphers",
    "follow_redirects",
    "force",
    "http_agent",
    "timeout",
    "unix_socket",
    "unredirected_headers",
    "use_gssapi",
    "use_netrc",
];

pub fn lookup(scope: &Scope, args: &Args) -> Result<Vec<Value>> {
    let mut options = Options::new(args);
    for name in AMBIENT.into_iter().filter(|name| args.keyword(name).is_none()) {
        let variable = format!("ansible_lookup_url_{}", name.replace("http_", "").replace("unredirected", "unredir"));
        options.set(
            name,
            scope.variable(&variable)?.or_else(|| scope.controller().env(&variable.to_uppercase()).map(Value::from)),
        );
    }
    if let Some(name) = UNSUPPORTED
        .iter()
        .find(|name| options.get(name).is_some_and(|value| value.to_boolean().unwrap_or(value.is_truthy())))
    {
        bail!("the option {name} is not supported");
    }
    all_terms(args, |address| {
        let body = fetch(scope.controller(), address, &options)?;
        Ok(if options.flag("split_lines", true) {
            playbox_spelling::text(&body).lines().map(Value::from).collect()
        } else {
            vec![spelled(body)]
        })
    })
}

fn fetch(controller: &dyn Controller, address: &str, options: &Options) -> Result<Vec<u8>> {
    let url = Url::parse(address)?;
    // Credentials travel in a header, and stay out of error messages.
    let address = url
        .authority
        .rsplit_once('@')
        .map_or_else(|| address.to_owned(), |(user, _)| address.replacen(&format!("{user}@"), "", 1));
    let failed = |error| Error::io("cannot fetch", &address, &error);
    if let Some(path) = address.strip_prefix("file://") {
        return controller.read(decode(path).as_ref()).map_err(failed);
    }
    let seconds = options.get("timeout").map_or(Ok(10.0), to_number)?;
    let authorities = options
        .get("ca_path")
        .map(ToString::to_string)
        .map(|path| controller.read(path.as_ref()).map_err(|error| Error::io("cannot read", &path, &error)));
    let mut request = Request {
        validate_certs: options.flag("validate_certs", true),
        authorities: authorities.transpose()?,
        use_proxy: options.flag("use_proxy", true),
        follow_redirects: !matches!(options.text("follow_redirects", "all").as_str(), "no" | "none" | "False"),
        timeout: Duration::try_from_secs_f64(seconds).map_err(|_| Error::new("timeout must be a number of seconds"))?,
        ..Request::new(&address)
    };
    let own = options.get("headers").map(dictionary).transpose()?.unwrap_or_default();
    request.headers.extend(own.iter().map(|(name, value)| (name.to_string(), value.to_string())));
    let mut login = credentials(controller, &url, options)
        .map(|(user, password)| format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))));
    // A login from `.netrc` was written down for this very host, and goes at once. Any other waits to be asked for.
    let is_given = options.get("username").is_some() || url.credentials().0.is_some();
    let withheld = login.take_if(|_| is_given && !options.flag("force_basic_auth", false));
    for (name, value) in [
        ("User-Agent", Some(options.text("http_agent", "ansible-httpget"))),
        ("Cache-Control", options.flag("force", false).then(|| "no-cache".into())),
        ("Authorization", login),
    ] {
        let is_set = request.headers.iter().any(|(own, _)| own.eq_ignore_ascii_case(name));
        request.headers.extend(value.filter(|_| !is_set).map(|value| (name.into(), value)));
    }
    match (controller.fetch(&request), withheld) {
        (Err(error), Some(login)) if error.kind() == ErrorKind::PermissionDenied && !Denial::is(&error) => {
            request.headers.retain(|(name, _)| !name.eq_ignore_ascii_case("authorization"));
            request.headers.push(("Authorization".into(), login));
            controller.fetch(&request).map_err(failed)
        }
        (answer, _) => answer.map_err(failed),
    }
}

fn credentials(controller: &dyn Controller, url: &Url, options: &Options) -> Option<(String, String)> {
    match (options.get("username"), url.credentials()) {
        (Some(user), _) => Some((user.to_string(), options.text("password", ""))),
        (None, (Some(user), password)) => Some((decode(user), decode(password.unwrap_or_default()))),
        _ if options.flag("use_netrc", true) => {
            let file = controller
                .read(&controller.expand_home(&controller.env("NETRC").unwrap_or_else(|| "~/.netrc".into())))
                .ok()?;
            from_netrc(&String::from_utf8_lossy(&file), url.host_and_port().0)
        }
        _ => None,
    }
}

fn from_netrc(text: &str, host: &str) -> Option<(String, String)> {
    let words: Vec<_> =
        text.lines().filter(|line| !line.trim_start().starts_with('#')).flat_map(str::split_whitespace).collect();
    let entries = || words.chunk_by(|_, next| !matches!(*next, "machine" | "default"));
    let entry = entries()
        .find(|entry| entry.starts_with(&["machine", host]))
        .or_else(|| entries().find(|entry| entry[0] == "default"))?;
    let field = |name| entry.windows(2).find(|pair| pair[0] == name).map(|pair| pair[1].trim_matches('"').to_owned());
    field("login").zip(field("password"))
}
