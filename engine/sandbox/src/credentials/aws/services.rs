//! The services that give out keys: STS, a container's, and an instance's.

use std::time::Duration;

use playbox_transport::Failure;
use playbox_transport::protocol::{Content, Effect, ErrorKind, Request, Route, Tls};

use super::keys::{Chain, Keys};
use crate::credentials::{Problem, Result, invalid, is_on};

const CONTAINER_SERVICE: &str = "http://169.254.170.2";
const INSTANCE_SERVICE: &str = "http://169.254.169.254";

const TRIES: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(200);

/// Parts of the codes of the refusals that pass.
const PASSING: [&str; 5] =
    ["Throttl", "RequestLimitExceeded", "TooManyRequests", "RequestTimeout", "IDPCommunicationError"];

impl Chain<'_> {
    /// Rides out throttling, and faults of the service or the network.
    pub(super) fn persist(&self, request: &Request) -> Result<(u16, String)> {
        let tries =
            self.settings.get(self.finder, "max_attempts").and_then(|count| count.parse().ok()).unwrap_or(TRIES);
        let mut tried = 1;
        loop {
            let answer = self.finder.fetch(request.clone());
            let may_pass = match &answer {
                Ok((429 | 500.., _)) => true,
                Ok((400.., text)) => PASSING.iter().any(|code| text.contains(code)),
                Err(Problem::Error(error)) => matches!(error.kind, ErrorKind::ConnectionFailed | ErrorKind::TimedOut),
                _ => false,
            };
            if !may_pass || tried >= tries {
                return answer;
            }
            self.finder.task.cancel.sleep(FIRST_PAUSE * (1 << (tried - 1).min(6))).map_err(Failure::from)?;
            tried += 1;
        }
    }

    pub(super) fn web_identity(&self, role: &str, session: Option<&str>, path: &str) -> Result<Keys> {
        let token = self.finder.read_token(path)?;
        self.assume("AssumeRoleWithWebIdentity", role, session, &[("WebIdentityToken", Some(&token))], None)
    }

    pub(super) fn assume(
        &self,
        action: &str,
        role: &str,
        session: Option<&str>,
        options: &[(&str, Option<&str>)],
        keys: Option<&Keys>,
    ) -> Result<Keys> {
        let body = form_urlencoded::Serializer::new(String::new())
            .extend_pairs([
                ("Action", action),
                ("Version", "2011-06-15"),
                ("RoleArn", role),
                ("RoleSessionName", session.unwrap_or("playbox")),
            ])
            .extend_pairs(options.iter().filter_map(|(name, value)| Some((name, (*value)?))))
            .finish();
        let mut headers = vec![("Content-Type".to_owned(), "application/x-www-form-urlencoded".to_owned())];
        let url = format!("{}/", self.settings.endpoint(self.finder, "sts", &self.settings.region));
        if let Some(keys) = keys {
            self.settings.sign(keys, ("sts", "POST", &url), body.as_bytes(), &mut headers)?;
        }
        let request = Request {
            body: Some(Content::Bytes(body.into())),
            route: Route::Environment,
            ..self.request("POST", url, headers, 30_000)
        };
        let (status, text) = self.persist(&request)?;
        let document = roxmltree::Document::parse(&text).ok();
        let field = |name: &str| {
            Some(document.as_ref()?.descendants().find(|node| node.tag_name().name() == name)?.text()?.to_owned())
        };
        if status != 200 {
            return Err(invalid(format!(
                "Could not assume {role}: {}",
                field("Message").unwrap_or_else(|| format!("HTTP {status}"))
            )));
        }
        Keys::from_fields("STS", field)
    }

    pub(super) fn container(&self) -> Result<Option<Keys>> {
        let variable = |name| self.finder.variable(&[name]);
        let relative =
            variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI").map(|path| format!("{CONTAINER_SERVICE}{path}"));
        let Some(url) = relative.or_else(|| variable("AWS_CONTAINER_CREDENTIALS_FULL_URI")) else { return Ok(None) };
        let token =
            variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE").map(|path| self.finder.read_token(&path)).transpose()?;
        let token = token.or_else(|| variable("AWS_CONTAINER_AUTHORIZATION_TOKEN"));
        let headers = Vec::from_iter(token.map(|token| ("Authorization".to_owned(), token)));
        self.served("The container's credential service", self.request("GET", url, headers, 5000)).map(Some)
    }

    /// The instance's role, by version 2 of the metadata service.
    pub(super) fn instance(&self) -> Result<Option<Keys>> {
        if self.finder.variable(&["AWS_EC2_METADATA_DISABLED"]).is_some_and(|disabled| is_on(&disabled)) {
            return Ok(None);
        }
        let service =
            self.finder.variable(&["AWS_EC2_METADATA_SERVICE_ENDPOINT"]).unwrap_or_else(|| INSTANCE_SERVICE.to_owned());
        let request = |method, path: &str, header: &str, value: &str| {
            let headers = vec![(format!("X-aws-ec2-metadata-{header}"), value.to_owned())];
            self.request(method, format!("{}/latest/{path}", service.trim_end_matches('/')), headers, 1000)
        };
        let token = match self.finder.fetch(request("PUT", "api/token", "token-ttl-seconds", "60")) {
            Ok((200, token)) => token,
            Err(Problem::Error(error)) if !matches!(error.kind, ErrorKind::ConnectionFailed | ErrorKind::TimedOut) => {
                return Err(error.into());
            }
            Err(Problem::Stop(stop)) => return Err(stop.into()),
            _ => return Ok(None),
        };
        let get = |role: &str| request("GET", &format!("meta-data/iam/security-credentials/{role}"), "token", &token);
        let (200, role) = self.finder.fetch(get(""))? else { return Ok(None) };
        self.served("The instance's metadata service", get(role.trim())).map(Some)
    }

    fn served(&self, origin: &str, request: Request) -> Result<Keys> {
        match self.persist(&request)? {
            (200, text) => Keys::from_json(origin, &text.parse().unwrap_or_default()),
            (status, _) => Err(invalid(format!("{origin} answered HTTP {status}"))),
        }
    }

    pub(super) fn request(&self, method: &str, url: String, headers: Vec<(String, String)>, timeout: u64) -> Request {
        let (verify, authorities) = (self.settings.verify, self.settings.authorities.clone());
        let tls = Tls { verify, authorities, client_certificate: None, client_key: None, server_name: None };
        let method = method.to_owned();
        Request {
            method,
            url,
            headers,
            body: None,
            tls,
            route: Route::Direct,
            timeout,
            decompress: false,
            effect: Effect::Observes,
        }
    }
}
