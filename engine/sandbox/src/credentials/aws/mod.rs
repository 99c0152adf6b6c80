//! Finds a task's AWS profile, region and endpoints, and signs its requests.

mod endpoints;
mod keys;
mod profiles;
mod services;
mod sessions;
mod signature;

use std::collections::HashMap;

use jiff::Timestamp;

use super::{Finder, Result, invalid, is_fresh, is_on};
use crate::bindings::wit::files::Content;
use crate::bindings::wit::net::{Request, Route, Tls};
use endpoints::Variant;
use keys::Keys;
use profiles::Section;
use signature::Unsigned;

/// What one task has found, kept between its requests.
pub struct Account {
    settings: Settings,
    keys: Keys,
}

#[derive(Default)]
struct Settings {
    /// From both files.
    profiles: HashMap<String, Section>,
    /// From `~/.aws/credentials` alone.
    credentials: HashMap<String, Section>,
    sessions: HashMap<String, Section>,
    services: HashMap<String, Section>,
    /// The name of the profile in use.
    profile: String,
    region: String,
    variant: Variant,
    verify: bool,
    authorities: Option<Vec<u8>>,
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
            Account { keys: keys::find(finder, &settings)?, settings }
        }
    };
    let Account { settings, keys } = known.insert(account);
    let body = match &request.body {
        None => &[][..],
        Some(Content::Bytes(bytes)) => bytes,
        Some(_) => return Err(invalid("Only a body of bytes can be signed")),
    };
    let endpoint =
        finder.argument("endpoint_url").unwrap_or_else(|| settings.endpoint(finder, service, &settings.region));
    request.url.insert_str(0, endpoint.trim_end_matches('/'));
    settings.sign(keys, (service, &request.method, &request.url), body, &mut request.headers)?;
    let (verify, authorities) = (settings.verify, settings.authorities.clone());
    let tls = Tls { verify, authorities, client_certificate: None, client_key: None, server_name: None };
    Ok(Request { tls, route: Route::Environment, ..request })
}

impl Settings {
    fn find(finder: &Finder) -> Result<Self> {
        let read = |variable, default| -> Result<String> {
            let found = finder.read_optional(finder.variable(&[variable]).as_deref().unwrap_or(default))?;
            Ok(found.map(|(_, text)| playbox_spelling::into_text(text)).unwrap_or_default())
        };
        let config = read("AWS_CONFIG_FILE", "~/.aws/config")?;
        let credentials = profiles::read(&read("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials")?, "");
        let mut profiles = profiles::read(&config, "profile");
        credentials.iter().for_each(|(name, own)| profiles.entry(name.clone()).or_default().extend(own.clone()));
        let named = finder.argument("profile").or_else(|| finder.variable(&["AWS_PROFILE", "AWS_DEFAULT_PROFILE"]));
        if let Some(name) = named.as_ref().filter(|name| !profiles.contains_key(*name)) {
            return Err(invalid(format!("There is no AWS profile `{name}`")));
        }
        let mut settings = Self {
            profiles,
            credentials,
            sessions: profiles::read(&config, "sso-session"),
            services: profiles::read(&config, "services"),
            profile: named.unwrap_or_else(|| "default".to_owned()),
            verify: finder.argument("validate_certs").is_none_or(|verify| is_on(&verify)),
            ..Self::default()
        };
        let region = finder.argument("region").or_else(|| finder.variable(&["AWS_REGION", "AWS_DEFAULT_REGION"]));
        let region = region.or_else(|| settings.get(finder, "region")).filter(|region| is_label(region));
        let region = region.ok_or_else(|| invalid("No valid AWS region is set: give `region`, or set AWS_REGION"))?;
        // `us-east-1-fips` and `fips-us-east-1` are older ways to ask for FIPS.
        settings.region = region.replace("fips-", "").replace("-fips", "");
        settings.variant = Variant {
            fips: settings.region != region || settings.is_on(finder, "use_fips_endpoint"),
            dual_stack: settings.is_on(finder, "use_dualstack_endpoint"),
        };
        let bundle = finder.argument("aws_ca_bundle").or_else(|| settings.get(finder, "ca_bundle"));
        settings.authorities = bundle.map(|path| finder.read(&path)).transpose()?;
        Ok(settings)
    }

    /// A setting of the profile, unless the variable of its name is set.
    fn get(&self, finder: &Finder, key: &str) -> Option<String> {
        finder.variable(&[&format!("AWS_{}", key.to_uppercase())]).or_else(|| self.in_profile(key).cloned())
    }

    fn in_profile(&self, key: &str) -> Option<&String> {
        self.profiles.get(&self.profile)?.get(key)
    }

    fn is_on(&self, finder: &Finder, key: &str) -> bool {
        self.get(finder, key).is_some_and(|switch| switch.eq_ignore_ascii_case("true"))
    }

    /// Where the settings send a service's requests. The task's `endpoint_url` is for its own service alone.
    fn endpoint(&self, finder: &Finder, service: &str, region: &str) -> String {
        let identifier = endpoints::identifier(service);
        let in_services = || {
            let services = self.services.get(self.in_profile("services")?)?;
            services.get(&format!("{identifier}.endpoint_url")).cloned()
        };
        (finder.variable(&[&format!("AWS_ENDPOINT_URL_{}", identifier.to_uppercase()), "AWS_ENDPOINT_URL"]))
            .or_else(in_services)
            .or_else(|| self.in_profile("endpoint_url").cloned())
            .filter(|_| !self.is_on(finder, "ignore_configured_endpoint_urls"))
            .map_or_else(|| endpoints::url(service, region, self.variant), |url| url.trim_end_matches('/').to_owned())
    }

    /// Signs a request, which is given as its service, method and URL.
    fn sign(
        &self,
        keys: &Keys,
        request: (&str, &str, &str),
        body: &[u8],
        headers: &mut Vec<(String, String)>,
    ) -> Result<()> {
        let (service, method, url) = request;
        let uri = url.parse().map_err(|error| invalid(format!("The AWS endpoint is not a valid URL: {error}")))?;
        let unsigned = Unsigned { method, uri: &uri, body, service, region: &self.region };
        signature::sign(&unsigned, headers, keys, Timestamp::now());
        Ok(())
    }
}

fn is_label(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|character| character.is_ascii_alphanumeric() || character == '-')
}
