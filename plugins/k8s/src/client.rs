//! Requests to the API server, riding out throttling and an expired token.

use playbox_sdk::credentials::{self, Cluster};
use playbox_sdk::http::{self, Head, Request};
use playbox_sdk::{Failure, Result, Value, clock, fail, serde_json, spelling};

pub const JSON: &str = "application/json";
pub const MERGE_PATCH: &str = "application/merge-patch+json";

/// How often a request is tried while the server throttles it, or while other writers get there first.
pub const TRIES: u32 = 10;

pub type Query = Vec<(&'static str, String)>;

pub struct Client {
    cluster: Cluster,
    /// Writes are dry runs.
    pub check: bool,
    /// What the server warned of, such as a deprecated version.
    pub warnings: Vec<String>,
}

pub struct Reply {
    pub status: u16,
    pub body: Value,
}

impl Client {
    pub fn new(check: bool) -> Result<Self> {
        Ok(Self { cluster: credentials::kubernetes(false)?, check, warnings: Vec::new() })
    }

    pub fn request(&self, method: &str, path: &str, query: &[(&str, String)]) -> Request {
        let separator = if query.is_empty() { "" } else { "?" };
        let Cluster { server, headers, tls, route } = self.cluster.clone();
        let request = Request::new(method, format!("{server}{path}{separator}{}", http::form(query)));
        Request { headers, tls, route, timeout: 60_000, ..request }
            .header("Accept", JSON)
            .header("User-Agent", "playbox")
    }

    pub fn get(&mut self, path: &str, query: &[(&str, String)]) -> Result<Reply> {
        self.send(TRIES, |client| client.request("GET", path, query))
    }

    pub fn write(&mut self, method: &str, path: &str, query: Query, content_type: &str, body: &Value) -> Result<Reply> {
        self.write_within(TRIES, (method, path), query, content_type, body)
    }

    /// Like `write`, but gives back a 429 after `tries`.
    pub fn write_within(
        &mut self,
        tries: u32,
        call: (&str, &str),
        mut query: Query,
        content_type: &str,
        body: &Value,
    ) -> Result<Reply> {
        if spelling::has_escapes(&body.to_string()) {
            fail!("The object has text that is not UTF-8: give it in base64, as `binaryData` or a Secret's `data`");
        }
        let mut body = body.clone();
        if self.check {
            query.push(("dryRun", "All".to_owned()));
            // A deletion that has a body takes its options from there alone, and would really happen.
            match (call.0, body["kind"].as_str()) {
                ("DELETE", _) => body["dryRun"] = ["All"].into(),
                (_, Some("Eviction")) => body["deleteOptions"]["dryRun"] = ["All"].into(),
                _ => {}
            }
        }
        self.send(tries, |client| {
            let request = client.request(call.0, call.1, &query).body(content_type, body.to_string());
            if client.check { request.observing() } else { request }
        })
    }

    fn send(&mut self, tries: u32, build: impl Fn(&Self) -> Request) -> Result<Reply> {
        let (mut tried, mut renewed) = (0, false);
        loop {
            let (head, body) = build(self).fetch()?;
            tried += 1;
            match head.status {
                401 if !renewed => (self.cluster, renewed) = (credentials::kubernetes(true)?, true),
                429 if tried < tries => clock::sleep(retry_after(&head).unwrap_or(100 << tried).min(10_000)),
                status => {
                    self.note_warnings(&head);
                    let body = serde_json::from_slice(&body).unwrap_or_else(|_| spelling::text(&body).into());
                    return Ok(Reply { status, body });
                }
            }
        }
    }

    fn note_warnings(&mut self, head: &Head) {
        for (_, value) in head.headers.iter().filter(|(name, _)| name == "warning") {
            let text = value.trim_start_matches("299 - ");
            let text = text
                .parse::<Value>()
                .ok()
                .and_then(|quoted| quoted.as_str().map(str::to_owned))
                .unwrap_or_else(|| text.to_owned());
            if !self.warnings.contains(&text) {
                self.warnings.push(text);
            }
        }
    }
}

fn retry_after(head: &Head) -> Option<u64> {
    head.header("retry-after")?.parse::<u64>().ok().map(|seconds| seconds.saturating_mul(1000))
}

impl Reply {
    pub fn succeeded(&self) -> bool {
        (200..300).contains(&self.status) && self.body.is_object()
    }

    /// Whether another writer got there first, so that looking again may help. A conflict between
    /// field managers has causes, and would only recur.
    pub fn lost_race(&self) -> bool {
        self.status == 409 && self.body["details"]["causes"].is_null()
    }

    pub fn message(&self) -> &str {
        self.body["message"].as_str().or(self.body.as_str()).unwrap_or_default().trim()
    }

    /// The body, if the server did what `action` says.
    pub fn require(self, action: &str) -> Result<Value> {
        match self.succeeded() {
            true => Ok(self.body),
            false => Err(Failure::new(format!("Could not {action}: {} (HTTP {})", self.message(), self.status))),
        }
    }

    /// The same, with `None` for something that does not exist.
    pub fn optional(self, action: &str) -> Result<Option<Value>> {
        if self.status == 404 { Ok(None) } else { self.require(action).map(Some) }
    }
}
