//! Finds AWS keys, looking where the AWS CLI looks and in its order.

use jiff::Timestamp;
use playbox_transport::protocol::{Content, Effect, ErrorKind, Request, Route, Tls};
use serde_json::Value;

use super::aws::{Profile, Settings};
use super::{Finder, Problem, Result, invalid, is_on};

const CONTAINER_SERVICE: &str = "http://169.254.170.2";
const INSTANCE_SERVICE: &str = "http://169.254.169.254";

pub struct Keys {
    pub id: String,
    pub secret: String,
    pub token: Option<String>,
    pub expiry: Option<Timestamp>,
}

impl Keys {
    /// Reads keys under the names that AWS's services and helper programs give them.
    fn from_fields(origin: &str, field: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let token = field("SessionToken").or_else(|| field("Token"));
        let keys = Self::fixed(field("AccessKeyId"), field("SecretAccessKey"), token)?;
        let keys = keys.ok_or_else(|| invalid(format!("{origin} gave no AWS keys")))?;
        Ok(Self { expiry: field("Expiration").and_then(|text| text.parse().ok()), ..keys })
    }

    fn from_json(origin: &str, json: &Value) -> Result<Self> {
        Self::from_fields(origin, |name| json[name].as_str().map(str::to_owned))
    }

    fn fixed(id: Option<String>, secret: Option<String>, token: Option<String>) -> Result<Option<Self>> {
        match (id, secret) {
            (Some(id), Some(secret)) => Ok(Some(Self { id, secret, token, expiry: None })),
            (None, None) => Ok(None),
            _ => Err(invalid("An AWS access key and its secret key must be given together")),
        }
    }
}

struct Chain<'a> {
    finder: &'a Finder<'a>,
    settings: &'a Settings,
}

type Source = fn(&Chain) -> Result<Option<Keys>>;

pub fn find(finder: &Finder, settings: &Settings) -> Result<Keys> {
    let chain = Chain { finder, settings };
    let sources: &[Source] = match finder.argument("profile") {
        // A task that names a profile must not end up in another account.
        Some(_) => &[|chain| chain.profile(&chain.settings.profile, &mut Vec::new())],
        None => &[
            |chain| chain.arguments(),
            |chain| chain.environment(),
            |chain| chain.profile(&chain.settings.profile, &mut Vec::new()),
            |chain| chain.web_identity_from_environment(),
            |chain| chain.container(),
            |chain| chain.instance(),
        ],
    };
    let found = sources.iter().find_map(|source| source(&chain).transpose());
    found.unwrap_or_else(|| {
        Err(invalid("There are no AWS credentials in the task, the environment, the profile or a role"))
    })
}

impl Chain<'_> {
    fn arguments(&self) -> Result<Option<Keys>> {
        Keys::fixed(
            self.finder.argument("access_key"),
            self.finder.argument("secret_key"),
            self.finder.argument("session_token"),
        )
    }

    fn environment(&self) -> Result<Option<Keys>> {
        let variable = |names| self.finder.variable(names);
        Keys::fixed(
            variable(&["AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY"]),
            variable(&["AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY"]),
            variable(&["AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN"]),
        )
    }

    /// `above` holds the profiles whose roles are waiting for this one's keys.
    fn profile(&self, name: &str, above: &mut Vec<String>) -> Result<Option<Keys>> {
        let Some(profile) = self.settings.profiles.get(name) else { return Ok(None) };
        let value = |key: &str| profile.get(key).cloned();
        let own = Keys::fixed(value("aws_access_key_id"), value("aws_secret_access_key"), value("aws_session_token"))?;
        if let Some(key) =
            ["sso_session", "sso_start_url", "mfa_serial"].into_iter().find(|key| profile.contains_key(*key))
        {
            let advice =
                "use `credential_process = aws configure export-credentials --profile NAME` in another profile";
            return Err(invalid(format!("playbox does not support `{key}` in the AWS profile `{name}`: {advice}")));
        }
        match (profile.get("role_arn"), profile.get("credential_process")) {
            (Some(role), _) if above.is_empty() || own.is_none() => self.role(name, profile, role, above).map(Some),
            (_, Some(process)) if own.is_none() => {
                let arguments = shlex::split(process)
                    .ok_or_else(|| invalid(format!("`credential_process` of `{name}` has an open quote")))?;
                Keys::from_json(
                    "`credential_process`",
                    &self.finder.run_helper(arguments, Vec::new(), "/Expiration", false)?,
                )
                .map(Some)
            }
            _ => Ok(own),
        }
    }

    fn role(&self, name: &str, profile: &Profile, role: &str, above: &mut Vec<String>) -> Result<Keys> {
        let value = |key: &str| profile.get(key).map(String::as_str);
        if let Some(path) = value("web_identity_token_file") {
            return self.web_identity(role, value("role_session_name"), path);
        } else if above.iter().any(|earlier| earlier == name) {
            return Err(invalid(format!("The AWS profile `{name}` is its own source")));
        }
        above.push(name.to_owned());
        let source = match (value("source_profile"), value("credential_source")) {
            (Some(source), _) => self.profile(source, above)?,
            (None, Some("Environment")) => self.environment()?,
            (None, Some("EcsContainer")) => self.container()?,
            (None, Some("Ec2InstanceMetadata")) => self.instance()?,
            _ => None,
        };
        let source = source.ok_or_else(|| {
            invalid(format!("The AWS profile `{name}` has no source of keys to assume its role with"))
        })?;
        let options = [("ExternalId", value("external_id")), ("DurationSeconds", value("duration_seconds"))];
        self.assume("AssumeRole", role, value("role_session_name"), &options, Some(&source))
    }

    fn web_identity_from_environment(&self) -> Result<Option<Keys>> {
        let variable = |name| self.finder.variable(&[name]);
        let (Some(role), Some(path)) = (variable("AWS_ROLE_ARN"), variable("AWS_WEB_IDENTITY_TOKEN_FILE")) else {
            return Ok(None);
        };
        self.web_identity(&role, variable("AWS_ROLE_SESSION_NAME").as_deref(), &path).map(Some)
    }

    fn web_identity(&self, role: &str, session: Option<&str>, path: &str) -> Result<Keys> {
        let token = self.finder.read_token(path)?;
        self.assume("AssumeRoleWithWebIdentity", role, session, &[("WebIdentityToken", Some(&token))], None)
    }

    fn assume(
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
        let url = match keys {
            Some(keys) => self.settings.sign(self.finder, keys, ("sts", "POST", "/"), body.as_bytes(), &mut headers)?,
            None => format!("{}/", self.settings.endpoint(self.finder, "sts")),
        };
        let request = Request {
            body: Some(Content::Bytes(body.into())),
            route: Route::Environment,
            ..self.request("POST", url, headers, 30_000)
        };
        let (status, text) = self.finder.fetch(request)?;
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

    fn container(&self) -> Result<Option<Keys>> {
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
    fn instance(&self) -> Result<Option<Keys>> {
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
        match self.finder.fetch(request)? {
            (200, text) => Keys::from_json(origin, &text.parse().unwrap_or_default()),
            (status, _) => Err(invalid(format!("{origin} answered HTTP {status}"))),
        }
    }

    fn request(&self, method: &str, url: String, headers: Vec<(String, String)>, timeout: u64) -> Request {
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
