//! Where AWS keys come from, against a stand-in for STS, SSO and its token service.

use std::os::unix::fs::PermissionsExt;

use playbox_tests::{Project, Request, Response, Run, Server};
use serde_json::{Value, json};

use super::{each, offline};

const CONFIG: &str = "
[profile written]
aws_access_key_id = WRITTEN
aws_secret_access_key = s
mfa_serial = only-for-roles
[profile role]
role_arn = arn:role
source_profile = written
[profile routed]
role_arn = arn:role
source_profile = written
services = own
[services own]
sts =
  endpoint_url = URL/routed
[profile process]
aws_access_key_id = WRITTEN
aws_secret_access_key = s
credential_process = echo '{\"Version\": 1, \"AccessKeyId\": \"PROCESS\", \"SecretAccessKey\": \"s\"}'
[profile sso]
sso_session = work
sso_account_id = 1
sso_role_name = Admin
[sso-session work]
sso_start_url = https://work.example
sso_region = eu-west-1
[profile older]
sso_start_url = https://older.example
sso_region = eu-west-1
sso_account_id = 1
sso_role_name = Admin
[profile through-sso]
role_arn = arn:role
source_profile = sso
[profile login]
login_session = ann
[profile logged-out]
login_session = bob
";

fn digest(project: &Project, program: &str, text: &str) -> String {
    let run = Run::of(&mut project.program("sh", ["-c", r#"printf %s "$1" | $0"#, program, text])).succeeds();
    run.stdout.split(' ').next().unwrap().to_owned()
}

/// As `aws sso login` does. Gives the file's path.
pub fn cache_token(project: &Project, session: &str, token: &Value) -> String {
    let path = format!("../home/.aws/sso/cache/{}.json", digest(project, "sha1sum", session));
    project.write(&path, token.to_string());
    path
}

fn signer(request: &Request) -> &str {
    request.header("authorization").and_then(|header| header.split(['=', '/']).nth(1)).unwrap_or("WEB")
}

/// The waited-for cluster is named after the key that asked for it. STS fails twice before each success.
fn aws() -> Server {
    let mut assumed = 0;
    Server::start(move |request| match request.target.as_str() {
        "/task/clusters/main" => Response::json(200, json!({"cluster": {"status": "ACTIVE", "name": signer(request)}})),
        service @ ("/sts/" | "/routed/") => {
            assumed += 1;
            let keys = format!(
                "<AccessKeyId>{}-{}</AccessKeyId><SecretAccessKey>s</SecretAccessKey>",
                service.trim_matches('/'),
                signer(request)
            );
            match assumed % 3 {
                1 => Response::new(400, "<Error><Code>Throttling</Code></Error>"),
                2 => Response::new(503, ""),
                _ => Response::new(200, format!("<Credentials>{keys}</Credentials>")),
            }
        }
        "/oidc/token" if serde_json::from_slice::<Value>(&request.body).unwrap()["refreshToken"] == "first" => {
            Response::json(200, json!({"accessToken": "RENEWED", "refreshToken": "second", "expiresIn": 3600}))
        }
        "/sso/federation/credentials?role_name=Admin&account_id=1" => match request.header("x-amz-sso_bearer_token") {
            Some("REVOKED") => Response::json(401, json!({})),
            token => Response::json(
                200,
                json!({"roleCredentials": {"accessKeyId": token, "secretAccessKey": "s", "sessionToken": "t"}}),
            ),
        },
        "/container" => Response::json(200, json!({"AccessKeyId": "MACHINE", "SecretAccessKey": "s"})),
        _ => Response::json(400, json!({})),
    })
}

#[test]
fn keys_come_from_where_botocore_takes_them() {
    let server = aws();
    let url = server.url();
    let project = (offline(&server).file("../home/.aws/config", CONFIG.replace("URL", &url)).file("token", "proof"))
        .file("boto.cfg", "[Credentials]\naws_access_key_id: BOTO\naws_secret_access_key: s")
        .env("AWS_ENDPOINT_URL_STS", &format!("{url}/sts"))
        .env("AWS_ENDPOINT_URL_SSO", &format!("{url}/sso"))
        .env("AWS_ENDPOINT_URL_SSO_OIDC", &format!("{url}/oidc"))
        .env("AWS_CONTAINER_CREDENTIALS_FULL_URI", &format!("{url}/container"));
    let expired = json!({"accessToken": "OLD", "expiresAt": "2000-01-01T00:00:00Z", "clientId": "i", "clientSecret": "s", "refreshToken": "first"});
    let cache = cache_token(&project, "work", &expired);
    cache_token(
        &project,
        "https://older.example",
        &json!({"accessToken": "OLDER", "expiresAt": "2999-01-01T00:00:00UTC"}),
    );
    let keys = json!({"accessKeyId": "LOGIN", "secretAccessKey": "s", "sessionToken": "t", "expiresAt": "2999-01-01T00:00:00Z"});
    let name = digest(&project, "sha256sum", "ann");
    project.write(&format!("../home/.aws/login/cache/{name}.json"), json!({"accessToken": keys}).to_string());

    let check = |cases: &[(Value, Value, &str)]| {
        let task = |(own, environment, _): &(Value, Value, &str)| {
            let mut wait = json!({"service": "eks", "waiter": "cluster-active", "params": {"name": "main"}, "endpoint_url": format!("{url}/task")});
            wait.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
            json!({"aws_wait": wait, "environment": environment})
        };
        for ((own, environment, expected), result) in cases.iter().zip(each(&project, cases.iter().map(task))) {
            let is_right = match result["msg"].as_str() {
                Some(message) => message.contains(expected) && expected.contains(' '),
                None => result["response"]["cluster"]["name"] == *expected,
            };
            assert!(is_right, "{own} with {environment} should give {expected}: {result}");
        }
    };
    let (none, profile) = (|| json!({}), |name: &str| json!({"AWS_PROFILE": name}));
    let web = json!({"AWS_PROFILE": "written", "AWS_ROLE_ARN": "arn:role", "AWS_WEB_IDENTITY_TOKEN_FILE": "token"});
    check(&[
        (none(), none(), "MACHINE"),
        (none(), json!({"BOTO_CONFIG": "boto.cfg"}), "BOTO"),
        (none(), profile("written"), "WRITTEN"),
        (none(), profile("process"), "PROCESS"),
        (none(), web.clone(), "sts-WEB"),
        (json!({"profile": "written"}), web.clone(), "WRITTEN"),
        (json!({"access_key": "TASK", "secret_key": "hush", "session_token": "ticket"}), web, "TASK"),
        (none(), profile("role"), "sts-WRITTEN"),
        (none(), json!({"AWS_PROFILE": "routed", "AWS_ENDPOINT_URL_STS": ""}), "routed-WRITTEN"),
        (none(), profile("sso"), "RENEWED"),
        (none(), profile("through-sso"), "sts-RENEWED"),
        (none(), profile("older"), "OLDER"),
        (none(), profile("login"), "LOGIN"),
        (none(), profile("logged-out"), "run `aws login`"),
        (json!({"params": {"Name": "main"}}), none(), "does not take `Name`"),
    ]);
    let requests = server.requests();
    assert!(
        requests
            .iter()
            .any(|request| signer(request) == "TASK" && request.header("x-amz-security-token") == Some("ticket"))
    );
    assert_eq!(requests.iter().filter(|request| request.target == "/oidc/token").count(), 1);
    assert!(project.read(&cache).contains(r#""refreshToken":"second""#));
    assert_eq!(project.path(&cache).metadata().unwrap().permissions().mode() & 0o777, 0o600);

    cache_token(&project, "work", &json!({"accessToken": "REVOKED", "expiresAt": "2999-01-01T00:00:00Z"}));
    cache_token(
        &project,
        "https://older.example",
        &json!({"accessToken": "OLDER", "expiresAt": "2000-01-01T00:00:00Z"}),
    );
    check(&[
        (none(), profile("sso"), "aws sso login --profile sso"),
        (none(), profile("older"), "aws sso login --profile older"),
    ]);
}
