//! Finds a task's AWS profile, region and endpoints, and signs its requests.

use std::collections::HashMap;

use jiff::Timestamp;

use super::aws_keys::{self, Keys};
use super::signature::{self, Unsigned};
use super::{Finder, Result, invalid, is_fresh, is_on};
use crate::gate::wit::files::Content;
use crate::gate::wit::net::{Request, Route, Tls};

pub type Profile = HashMap<String, String>;

/// What one task has found, kept between its requests.
pub struct Account {
    settings: Settings,
    keys: Keys,
}

pub struct Settings {
    pub profiles: HashMap<String, Profile>,
    /// The name of the profile in use.
    pub profile: String,
    pub region: String,
    pub verify: bool,
    pub authorities: Option<Vec<u8>>,
}

pub fn sign(finder: &Finder, known: &mut Option<Account>, service: &str, mut request: Request) -> Result<Request> {
    // Both become part of the address that the module is granted.
    if !is_label(service) || !request.url.starts_with('/') {
        return Err(invalid("A request to AWS needs a service's name, and a path that begins with a slash"));
    }
    let account = match known.take().filter(|account| account.keys.expiry.is_none_or(is_fresh)) {
        Some(account) => account,
        None => {
            let settings = Settings::find(finder)?;
            Account { keys: aws_keys::find(finder, &settings)?, settings }
        }
    };
    let Account { settings, keys } = known.insert(account);
    let body = match &request.body {
        None => &[][..],
        Some(Content::Bytes(bytes)) => bytes,
        Some(_) => return Err(invalid("Only a body of bytes can be signed")),
    };
    request.url = settings.sign(finder, keys, (service, &request.method, &request.url), body, &mut request.headers)?;
    let (verify, authorities) = (settings.verify, settings.authorities.clone());
    let tls = Tls { verify, authorities, client_certificate: None, client_key: None, server_name: None };
    Ok(Request { tls, route: Route::Environment, ..request })
}

impl Settings {
    fn find(finder: &Finder) -> Result<Self> {
        let mut profiles = HashMap::new();
        let files = [
            ("AWS_CONFIG_FILE", "~/.aws/config", "profile "),
            ("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials", ""),
        ];
        for (variable, default, prefix) in files {
            if let Some((_, text)) = finder.read_optional(finder.variable(&[variable]).as_deref().unwrap_or(default))? {
                read_profiles(&String::from_utf8_lossy(&text), prefix, &mut profiles);
            }
        }
        let named = finder.argument("profile").or_else(|| finder.variable(&["AWS_PROFILE", "AWS_DEFAULT_PROFILE"]));
        if let Some(name) = named.as_ref().filter(|name| !profiles.contains_key(*name)) {
            return Err(invalid(format!("There is no AWS profile `{name}`")));
        }
        let profile = named.unwrap_or_else(|| "default".to_owned());
        let setting = |argument, variables: &[&str], key: &str| {
            let in_profile = || profiles.get(&profile).and_then(|profile: &Profile| profile.get(key).cloned());
            finder.argument(argument).or_else(|| finder.variable(variables)).or_else(in_profile)
        };
        let region =
            setting("region", &["AWS_REGION", "AWS_DEFAULT_REGION"], "region").filter(|region| is_label(region));
        let region = region.ok_or_else(|| invalid("No valid AWS region is set: give `region`, or set AWS_REGION"))?;
        let authorities =
            setting("aws_ca_bundle", &["AWS_CA_BUNDLE"], "ca_bundle").map(|path| finder.read(&path)).transpose()?;
        let verify = finder.argument("validate_certs").is_none_or(|verify| is_on(&verify));
        Ok(Self { profiles, profile, region, verify, authorities })
    }

    pub fn endpoint(&self, finder: &Finder, service: &str) -> String {
        let identifier = if service == "elasticloadbalancing" { "elastic_load_balancing_v2" } else { service };
        let own = format!("AWS_ENDPOINT_URL_{}", identifier.to_uppercase().replace('-', "_"));
        let in_profile = || self.profiles.get(&self.profile)?.get("endpoint_url").cloned();
        let given = finder
            .argument("endpoint_url")
            .or_else(|| finder.variable(&[&own, "AWS_ENDPOINT_URL"]))
            .or_else(in_profile);
        let domain = if self.region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
        given.map_or_else(
            || format!("https://{service}.{}.{domain}", self.region),
            |url| url.trim_end_matches('/').to_owned(),
        )
    }

    /// Signs a request, which is given as its service, method and path, and returns its URL.
    pub fn sign(
        &self,
        finder: &Finder,
        keys: &Keys,
        request: (&str, &str, &str),
        body: &[u8],
        headers: &mut Vec<(String, String)>,
    ) -> Result<String> {
        let (service, method, path) = request;
        let url = format!("{}{path}", self.endpoint(finder, service));
        let uri = url.parse().map_err(|error| invalid(format!("The AWS endpoint is not a valid URL: {error}")))?;
        signature::sign(
            &Unsigned { method, uri: &uri, body, service, region: &self.region },
            headers,
            keys,
            Timestamp::now(),
        );
        Ok(url)
    }
}

fn is_label(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|character| character.is_ascii_alphanumeric() || character == '-')
}

/// Adds a file's profiles, whose sections begin with `prefix`. Indented lines under a key with no
/// value are a service's own settings, and are passed over.
fn read_profiles(text: &str, prefix: &str, profiles: &mut HashMap<String, Profile>) {
    let (mut section, mut nested_below) = (None, None);
    for line in text.trim_start_matches('\u{feff}').lines() {
        let (indent, line) = (line.len() - line.trim_start().len(), line.trim());
        if line.is_empty() || line.starts_with(['#', ';']) || nested_below.is_some_and(|outer| indent > outer) {
            continue;
        }
        nested_below = None;
        if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            let name = if name == "default" { Some(name) } else { name.strip_prefix(prefix) };
            section = name.map(|name| profiles.entry(name.trim().trim_matches('"').to_owned()).or_default());
        } else if let Some((key, value)) = line.split_once('=') {
            match (&mut section, value.trim()) {
                (_, "") => nested_below = Some(indent),
                (Some(profile), value) => drop(profile.insert(key.trim().to_lowercase(), value.to_owned())),
                (None, _) => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn profiles_are_read_as_windows_saves_them_too() {
        let text = "[default]\nregion = eu-west-1\ns3 =\n  region = other\n[sso-session x]\nregion = no\n[profile ci]\n  Region=us-east-2";
        for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            let mut profiles = HashMap::new();
            read_profiles(&text, "profile ", &mut profiles);
            assert_eq!(
                (profiles.len(), &*profiles["default"]["region"], &*profiles["ci"]["region"]),
                (2, "eu-west-1", "us-east-2")
            );
        }
    }
}
