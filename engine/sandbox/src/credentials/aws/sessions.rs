//! Keys from what `aws sso login` and `aws login` leave in the user's cache.

use std::sync::Mutex;

use jiff::{SignedDuration, Timestamp};
use playbox_agent::lock;
use playbox_transport::protocol::{Content, Request, Route};
use serde_json::{Value, json};
use sha1::Sha1;
use sha2::{Digest, Sha256};

use super::is_label;
use super::keys::{Chain, Keys, THROUGH_THE_CLI};
use super::profiles::Section;
use crate::credentials::{Result, invalid, is_fresh};

/// A refresh token may be good for one use, so tasks take turns.
static REFRESHING: Mutex<()> = Mutex::new(());

impl Chain<'_> {
    pub(super) fn single_sign_on(&self, name: &str, profile: &Section) -> Result<Keys> {
        let missing = |what: &str| invalid(format!("The AWS profile `{name}` lacks {what}"));
        let session = profile.get("sso_session");
        let section =
            |session| self.settings.sessions.get(session).ok_or_else(|| missing(&format!("[sso-session {session}]")));
        let shared = session.map(section).transpose()?.unwrap_or(profile);
        let setting = |key: &str| shared.get(key).or(profile.get(key)).ok_or_else(|| missing(&format!("`{key}`")));
        let region = Some(setting("sso_region")?).filter(|region| is_label(region));
        let region = region.ok_or_else(|| missing("a valid `sso_region`"))?;
        let (account, role) = (setting("sso_account_id")?, setting("sso_role_name")?);
        let expired = || {
            invalid(format!(
                "The SSO session of the AWS profile `{name}` has ended: run `aws sso login --profile {name}`"
            ))
        };
        let token = self.access_token(session.unwrap_or(setting("sso_start_url")?), region)?.ok_or_else(expired)?;

        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("role_name", role), ("account_id", account)])
            .finish();
        let url =
            format!("{}/federation/credentials?{query}", self.settings.endpoint(self.finder, "portal.sso", region));
        let request = self.request("GET", url, vec![("x-amz-sso_bearer_token".to_owned(), token)], 30_000);
        let (status, text) = self.persist(&Request { route: Route::Environment, ..request })?;
        let answer: Value = text.parse().unwrap_or_default();
        match status {
            200 => {
                let fields = &answer["roleCredentials"];
                let expiry = fields["expiration"].as_i64().and_then(|time| Timestamp::from_millisecond(time).ok());
                Ok(Keys { expiry, ..keys_in("SSO", fields)? })
            }
            401 => Err(expired()),
            _ => {
                let message = answer["message"].as_str().unwrap_or_default();
                Err(invalid(format!("SSO gave no keys for {role} in {account}: {message} (HTTP {status})")))
            }
        }
    }

    /// `None` if the user must log in again. A token that has expired is renewed and saved, as the AWS CLI does.
    fn access_token(&self, key: &str, region: &str) -> Result<Option<String>> {
        let _turn = lock(&REFRESHING);
        let path = format!("~/.aws/sso/cache/{}.json", hex::encode(Sha1::digest(key)));
        let Some((path, mut cached)) = self.cached(&path)? else { return Ok(None) };
        if !time(&cached["expiresAt"]).is_some_and(is_fresh) {
            if let Some(renewed) = self.refresh(&cached, region)? {
                let lifetime = SignedDuration::from_secs(renewed["expiresIn"].as_i64().unwrap_or(0));
                let expiry = Timestamp::now().checked_add(lifetime).unwrap_or_default();
                cached["expiresAt"] = format!("{expiry:.0}").into();
                for field in ["accessToken", "refreshToken"].into_iter().filter(|field| renewed[field].is_string()) {
                    cached[field] = renewed[field].clone();
                }
                self.finder.update_cache(&path, cached.to_string().into());
            } else if time(&cached["expiresAt"]).is_none_or(|expiry| expiry <= Timestamp::now()) {
                return Ok(None);
            }
        }
        Ok(cached["accessToken"].as_str().map(str::to_owned))
    }

    fn refresh(&self, cached: &Value, region: &str) -> Result<Option<Value>> {
        let mut body = json!({"grantType": "refresh_token"});
        for field in ["clientId", "clientSecret", "refreshToken"] {
            let Some(value) = cached[field].as_str() else { return Ok(None) };
            body[field] = value.into();
        }
        let url = format!("{}/token", self.settings.endpoint(self.finder, "oidc", region));
        let request =
            self.request("POST", url, vec![("Content-Type".to_owned(), "application/json".to_owned())], 30_000);
        let body = Some(Content::Bytes(body.to_string().into()));
        let (status, text) = self.persist(&Request { body, route: Route::Environment, ..request })?;
        Ok(text.parse::<Value>().ok().filter(|answer| status == 200 && answer["accessToken"].is_string()))
    }

    /// Never falls through to another source, which would be another account.
    pub(super) fn login(&self, name: &str, session: &str) -> Result<Keys> {
        let folder =
            self.finder.variable(&["AWS_LOGIN_CACHE_DIRECTORY"]).unwrap_or_else(|| "~/.aws/login/cache".to_owned());
        match self.cached(&format!("{folder}/{}.json", hex::encode(Sha256::digest(session))))? {
            Some((_, cached)) if time(&cached["accessToken"]["expiresAt"]).is_some_and(is_fresh) => {
                let fields = &cached["accessToken"];
                Ok(Keys { expiry: time(&fields["expiresAt"]), ..keys_in("`aws login`", fields)? })
            }
            _ => Err(invalid(format!(
                "The AWS profile `{name}` has no current keys for its `login_session`, and playbox does not renew them: \
                 run `aws login`, or {THROUGH_THE_CLI}"
            ))),
        }
    }

    fn cached(&self, path: &str) -> Result<Option<(String, Value)>> {
        let parse = |(path, text): (String, Vec<u8>)| Some((path, Value::Object(serde_json::from_slice(&text).ok()?)));
        Ok(self.finder.read_optional(path)?.and_then(parse))
    }
}

/// These spell the usual fields with a small first letter.
fn keys_in(origin: &str, fields: &Value) -> Result<Keys> {
    Keys::from_fields(origin, |name| fields[name[..1].to_lowercase() + &name[1..]].as_str().map(str::to_owned))
}

/// Older versions of the CLI end a time with `UTC`.
fn time(value: &Value) -> Option<Timestamp> {
    value.as_str()?.replace("UTC", "Z").parse().ok()
}
