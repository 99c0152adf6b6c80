//! One call to an AWS API, in whichever protocol the service speaks.

use playbox_sdk::http::{self, Head, Request};
use playbox_sdk::types::ErrorKind;
use playbox_sdk::{Failure, Map, Result, Value, credentials, fail, json, spelling};

use crate::waiters::Service;
use crate::xml;

/// Each holds the API's version, or for JSON, the prefix of its actions.
#[derive(Clone, Copy)]
pub enum Protocol {
    Ec2(&'static str),
    Query(&'static str),
    Json(&'static str),
    Rest,
}

pub enum Answer {
    Found(Value),
    /// The error's code, or for HEAD its status, and what the service said.
    Refused(String, String),
    /// Throttling, or a fault of the service or the network.
    Busy(String),
}

const THROTTLING: [&str; 5] = ["Throttl", "RequestLimitExceeded", "TooManyRequests", "SlowDown", "RequestTimeout"];

pub fn call(service: &Service, action: &str, parameters: &Map) -> Result<Answer> {
    let request = credentials::sign_for_aws(service.endpoint, &request(service, action, parameters)?.observing())?;
    let (head, body) = match request.fetch() {
        Ok(response) => response,
        Err(error) if matches!(error.kind, ErrorKind::ConnectionFailed | ErrorKind::TimedOut) => {
            return Ok(Answer::Busy(error.message));
        }
        Err(error) => return Err(error.into()),
    };
    let text = spelling::text(&body);
    let body = match text.trim_start().chars().next() {
        None if request.method == "HEAD" => {
            Some(head.headers.iter().map(|(name, value)| (name.clone(), json!(value))).collect())
        }
        Some('<') => xml::parse(&text, matches!(service.protocol, Protocol::Ec2(_))),
        _ => text.parse().ok(),
    };
    match body {
        Some(mut body @ Value::Object(_)) if head.succeeded() => {
            Ok(Answer::Found(body.get_mut(format!("{action}Result")).map(Value::take).unwrap_or(body)))
        }
        _ if head.succeeded() => fail!("The answer to {action} is not one that AWS gives"),
        body => refusal(action, request.method == "HEAD", &head, &body.unwrap_or_default()),
    }
}

fn refusal(action: &str, has_no_body: bool, head: &Head, body: &Value) -> Result<Answer> {
    let error = [&body["Errors"][0], &body["Errors"]["Error"], &body["Error"]]
        .into_iter()
        .find(|error| error.is_object())
        .unwrap_or(body);
    let code =
        error["Code"].as_str().or(error["__type"].as_str()).or(head.header("x-amzn-errortype")).unwrap_or_default();
    let code = code.rsplit('#').next().and_then(|code| code.split(':').next()).unwrap_or_default();
    let message = error["Message"].as_str().or(error["message"].as_str()).unwrap_or_default();
    let said = format!("{code} {message} (HTTP {})", head.status).trim_start().to_owned();
    if head.status == 429 || head.status >= 500 || THROTTLING.iter().any(|name| code.contains(name)) {
        Ok(Answer::Busy(said))
    } else if code == "ValidationError" && message.contains("validation error") {
        // CloudFormation has one code for a malformed request and for a stack that does not exist.
        fail!("AWS refused {action}: {said}")
    } else if has_no_body {
        let region = head.header("x-amz-bucket-region").filter(|_| head.status == 301);
        Ok(Answer::Refused(head.status.to_string(), region.map_or(said, |region| format!("the bucket is in {region}"))))
    } else {
        Ok(Answer::Refused(code.to_owned(), said))
    }
}

fn request(service: &Service, action: &str, parameters: &Map) -> Result<Request> {
    Ok(match service.protocol {
        Protocol::Ec2(version) | Protocol::Query(version) => {
            let mut pairs = vec![("Action".to_owned(), action.to_owned()), ("Version".to_owned(), version.to_owned())];
            parameters.iter().for_each(|(name, value)| flatten(service, "", name, value, &mut pairs));
            Request::new("POST", "/").body("application/x-www-form-urlencoded; charset=utf-8", http::form(&pairs))
        }
        Protocol::Json(prefix) => Request::new("POST", "/")
            .header("X-Amz-Target", format!("{prefix}.{action}"))
            .body("application/x-amz-json-1.1", Value::Object(parameters.clone()).to_string()),
        Protocol::Rest => rest(action, parameters.clone())?,
    })
}

fn rest(action: &str, mut parameters: Map) -> Result<Request> {
    let (method, template) = action.split_once(' ').unwrap_or_default();
    let mut path = String::new();
    for segment in template.split('/').skip(1) {
        let Some(name) = segment.strip_prefix('{').map(|name| name.trim_end_matches(['+', '}'])) else {
            path.extend(["/", segment]);
            continue;
        };
        let value = parameters.shift_remove(name).map(|value| plain(&value)).filter(|value| !value.is_empty());
        let value = http::encode(
            &value.ok_or_else(|| Failure::of("params", format!("This waiter needs `{name}` in `params`")))?,
        );
        path += &format!("/{}", if segment.ends_with("+}") { value.replace("%2F", "/") } else { value });
    }
    let name = |name: String| if name == "VersionId" { "versionId".to_owned() } else { name };
    let query = http::form(&parameters.into_iter().map(|(key, value)| (name(key), plain(&value))).collect::<Vec<_>>());
    Ok(Request::new(method, format!("{path}{}{query}", if query.is_empty() { "" } else { "?" })))
}

/// Spells a parameter as the query protocols do, such as `Filter.1.Value.2`.
fn flatten(service: &Service, prefix: &str, name: &str, value: &Value, pairs: &mut Vec<(String, String)>) {
    match value {
        Value::Null => {}
        Value::Array(items) => {
            let singular = name.strip_suffix('s').unwrap_or(name);
            let name = match (service.endpoint, name) {
                ("ec2", "OwnerIds") => "Owner".to_owned(),
                ("ec2", "ExecutableUsers") => "ExecutableBy".to_owned(),
                ("ec2", "RestorableByUserIds") => "RestorableBy".to_owned(),
                ("ec2", _) => singular.to_owned(),
                ("rds", _) => format!("{name}.{singular}"),
                _ => format!("{name}.member"),
            };
            (1..)
                .zip(items)
                .for_each(|(number, item)| flatten(service, prefix, &format!("{name}.{number}"), item, pairs));
        }
        Value::Object(entries) => {
            entries.iter().for_each(|(key, entry)| flatten(service, &format!("{prefix}{name}."), key, entry, pairs))
        }
        _ => pairs.push((format!("{prefix}{name}"), plain(value))),
    }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
