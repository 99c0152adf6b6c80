//! The cookies that servers set during one task.

use playbox_sdk::http::{self, Head};
use playbox_sdk::{Map, clock};

use crate::reply::{parameter, parse_date};

struct Cookie {
    name: String,
    value: String,
    path: String,
}

#[derive(Default)]
pub struct Cookies(Vec<Cookie>);

impl Cookies {
    /// Takes those that the answer to `url` sets, and forgets those that it withdraws.
    pub fn keep(&mut self, url: &str, head: &Head) {
        for (_, header) in head.headers.iter().filter(|(name, _)| name == "set-cookie") {
            let (pair, attributes) = header.split_once(';').unwrap_or((header, ""));
            let Some((name, value)) = pair.split_once('=') else { continue };
            let folder = path_of(url).rsplit_once('/').unwrap_or_default().0;
            let path = parameter(attributes, ';', "path").filter(|path| path.starts_with('/')).unwrap_or(folder);
            let [name, value, path] = [name.trim(), value.trim(), path.trim_end_matches('/')].map(str::to_owned);
            self.0.retain(|known| (&known.name, &known.path) != (&name, &path));
            if !has_expired(attributes) {
                self.0.push(Cookie { name, value, path });
            }
        }
    }

    pub fn header_for(&self, url: &str) -> Option<String> {
        let applies = |cookie: &&Cookie| {
            path_of(url).strip_prefix(&cookie.path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        Some(join(self.0.iter().filter(applies))).filter(|header| !header.is_empty())
    }

    pub fn text(&self) -> String {
        join(self.0.iter())
    }

    pub fn by_name(&self) -> Map {
        self.0.iter().map(|cookie| (cookie.name.clone(), cookie.value.as_str().into())).collect()
    }
}

fn path_of(url: &str) -> &str {
    url[http::origin(url).len()..].split(['?', '#']).next().unwrap_or_default()
}

fn has_expired(attributes: &str) -> bool {
    match parameter(attributes, ';', "max-age").and_then(|age| age.parse::<i64>().ok()) {
        Some(age) => age <= 0,
        None => parameter(attributes, ';', "expires")
            .and_then(parse_date)
            .is_some_and(|end| end <= clock::now().time.seconds),
    }
}

fn join<'a>(cookies: impl Iterator<Item = &'a Cookie>) -> String {
    cookies.map(|cookie| format!("{}={}", cookie.name, cookie.value)).collect::<Vec<_>>().join("; ")
}
