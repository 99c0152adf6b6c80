//! Finds AWS keys, looking where the AWS CLI looks and in its order.

use jiff::Timestamp;
use serde_json::Value;

use super::Settings;
use super::profiles::{self, Section};
use crate::credentials::{Finder, Result, invalid};

pub const THROUGH_THE_CLI: &str =
    "use `credential_process = aws configure export-credentials --profile NAME` in another profile";

pub struct Keys {
    pub id: String,
    pub secret: String,
    pub token: Option<String>,
    pub expiry: Option<Timestamp>,
}

impl Keys {
    /// Reads keys under the names that AWS's services and helper programs give them.
    pub fn from_fields(origin: &str, field: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let token = field("SessionToken").or_else(|| field("Token"));
        let keys = Self::fixed(field("AccessKeyId"), field("SecretAccessKey"), token)?;
        let keys = keys.ok_or_else(|| invalid(format!("{origin} gave no AWS keys")))?;
        Ok(Self { expiry: field("Expiration").and_then(|text| text.parse().ok()), ..keys })
    }

    pub fn from_json(origin: &str, json: &Value) -> Result<Self> {
        Self::from_fields(origin, |name| json[name].as_str().map(str::to_owned))
    }

    fn written_in(section: &Section) -> Result<Option<Self>> {
        let value = |key: &str| section.get(key).cloned();
        let token = value("aws_security_token").or_else(|| value("aws_session_token"));
        Self::fixed(value("aws_access_key_id"), value("aws_secret_access_key"), token)
    }

    fn fixed(id: Option<String>, secret: Option<String>, token: Option<String>) -> Result<Option<Self>> {
        match (id, secret) {
            (Some(id), Some(secret)) => Ok(Some(Self { id, secret, token, expiry: None })),
            (None, None) => Ok(None),
            _ => Err(invalid("An AWS access key and its secret key must be given together")),
        }
    }
}

pub(super) struct Chain<'a> {
    pub finder: &'a Finder<'a>,
    pub settings: &'a Settings,
}

type Source = fn(&Chain) -> Result<Option<Keys>>;

pub(super) fn find(finder: &Finder, settings: &Settings) -> Result<Keys> {
    let chain = Chain { finder, settings };
    let sources: &[Source] = match finder.argument("profile") {
        // A task that names a profile must not end up in another account.
        Some(_) => &[|chain| chain.own_profile()],
        None => &[
            |chain| chain.arguments(),
            |chain| chain.environment(),
            |chain| chain.own_profile(),
            |chain| chain.older_files(),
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

    /// The profile in use. The variables of a web identity stand in for its settings, unless the task named it.
    fn own_profile(&self) -> Result<Option<Keys>> {
        let name = &self.settings.profile;
        match self.settings.profiles.get(name) {
            Some(profile) if assumes_role(profile) => self.role(name, profile, &mut Vec::new()).map(Some),
            _ => self.without_role(name, self.finder.argument("profile").is_none()),
        }
    }

    fn without_role(&self, name: &str, reads_variables: bool) -> Result<Option<Keys>> {
        let empty = Section::new();
        let profile = self.settings.profiles.get(name).unwrap_or(&empty);
        let setting = |key: &str| {
            let variable = self.finder.variable(&[&format!("AWS_{}", key.to_uppercase())]);
            variable.filter(|_| reads_variables).or_else(|| profile.get(key).cloned())
        };
        if let Some(path) = setting("web_identity_token_file") {
            let role =
                setting("role_arn").ok_or_else(|| invalid("A web identity needs AWS_ROLE_ARN, or `role_arn`"))?;
            self.web_identity(&role, setting("role_session_name").as_deref(), &path).map(Some)
        } else if profile.contains_key("sso_account_id") || profile.contains_key("sso_role_name") {
            self.single_sign_on(name, profile).map(Some)
        } else if let Some(keys) = Keys::written_in(self.settings.credentials.get(name).unwrap_or(&empty))? {
            Ok(Some(keys))
        } else if let Some(session) = profile.get("login_session") {
            self.login(name, session).map(Some)
        } else if let Some(process) = profile.get("credential_process") {
            let arguments = shlex::split(process)
                .ok_or_else(|| invalid(format!("`credential_process` of `{name}` has an open quote")))?;
            let printed = self.finder.run_helper(arguments, Vec::new(), "/Expiration", false)?;
            Keys::from_json("`credential_process`", &printed).map(Some)
        } else {
            Keys::written_in(profile)
        }
    }

    /// `above` holds the profiles whose roles are waiting for this one's keys.
    fn role(&self, name: &str, profile: &Section, above: &mut Vec<String>) -> Result<Keys> {
        let value = |key: &str| profile.get(key).map(String::as_str);
        let fault = |fault: &str| invalid(format!("The AWS profile `{name}` {fault}"));
        if above.iter().any(|earlier| earlier == name) {
            return Err(fault("is its own source"));
        } else if profile.contains_key("mfa_serial") {
            return Err(fault(&format!("has `mfa_serial`, which playbox does not support: {THROUGH_THE_CLI}")));
        }
        above.push(name.to_owned());
        let source = match (value("source_profile"), value("credential_source")) {
            (Some(source), None) => match self.settings.profiles.get(source) {
                Some(inner) if assumes_role(inner) && !inner.contains_key("aws_access_key_id") => {
                    Some(self.role(source, inner, above)?)
                }
                _ => self.without_role(source, false)?,
            },
            (Some(_), Some(_)) => return Err(fault("has both `source_profile` and `credential_source`")),
            (None, Some("Environment")) => self.environment()?,
            (None, Some("EcsContainer")) => self.container()?,
            (None, Some("Ec2InstanceMetadata")) => self.instance()?,
            (None, _) => None,
        };
        let source = source.ok_or_else(|| fault("has no source of keys to assume its role with"))?;
        let options = [("ExternalId", value("external_id")), ("DurationSeconds", value("duration_seconds"))];
        self.assume("AssumeRole", &profile["role_arn"], value("role_session_name"), &options, Some(&source))
    }

    /// Those of the first EC2 tools, and of boto 2.
    fn older_files(&self) -> Result<Option<Keys>> {
        let read = |path: &str| -> Result<String> {
            Ok(self.finder.read_optional(path)?.map(|(_, text)| playbox_spelling::into_text(text)).unwrap_or_default())
        };
        if let Some(path) = self.finder.variable(&["AWS_CREDENTIAL_FILE"]) {
            let mut values = profiles::read(&format!("[all]\n{}", read(&path)?), "").remove("all").unwrap_or_default();
            if let Some(keys) = Keys::fixed(values.remove("awsaccesskeyid"), values.remove("awssecretkey"), None)? {
                return Ok(Some(keys));
            }
        }
        let named = self.finder.variable(&["BOTO_CONFIG"]);
        for path in named.as_deref().map_or(vec!["/etc/boto.cfg", "~/.boto"], |path| vec![path]) {
            if let Some(keys) =
                Keys::written_in(&profiles::read(&read(path)?, "").remove("Credentials").unwrap_or_default())?
            {
                return Ok(Some(keys));
            }
        }
        Ok(None)
    }
}

fn assumes_role(profile: &Section) -> bool {
    profile.contains_key("role_arn") && !profile.contains_key("web_identity_token_file")
}
