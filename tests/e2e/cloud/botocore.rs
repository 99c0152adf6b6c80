//! `aws_wait` against the data of the botocore that the lab installs: each waiter's verdicts, and each endpoint.

use std::collections::BTreeMap;

use playbox_tests::{Project, Response, Run, Server, Service};
use serde_json::{Value, json};

use super::{each, offline};

/// Where botocore passes for what is missing, or waits for what has happened.
const OTHER_VERDICTS: [(&str, &str, &str); 2] =
    [("db-snapshot-completed", "!DBSnapshotNotFound", "waits"), ("target-deregistered", "empty", "passes")];

/// States that never lead to the wanted one, in which botocore only fails once its time is up.
const DEAD_ENDS: [&str; 7] = ["shutting-down", "deleting", "error", "invalid", "deregistered", "failed", "DELETING"];

fn expectations(aws: &Service, arguments: &[&str]) -> Vec<Value> {
    let python = aws.path("bin/aws").canonicalize().unwrap().with_file_name("python");
    let project = Project::new().file("expectations.py", include_str!("expectations.py"));
    let run = Run::of(&mut project.program(python, ["expectations.py"].iter().chain(arguments))).succeeds();
    serde_json::from_str(&run.stdout).unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn keyed(server: &Server) -> Project {
    offline(server).env("AWS_ACCESS_KEY_ID", "ID").env("AWS_SECRET_ACCESS_KEY", "secret")
}

fn waiters(project: &Project) -> BTreeMap<&'static str, Vec<String>> {
    let services = ["ec2", "rds", "elbv2", "cloudformation", "ecs", "eks", "lambda", "s3"];
    let refusals = each(project, services.map(|service| json!({"aws_wait": {"service": service, "waiter": "none"}})));
    let names =
        |refusal: Value| text(&refusal["msg"]).split_once("has: ").unwrap().1.split(", ").map(str::to_owned).collect();
    services.into_iter().zip(refusals.into_iter().map(names)).collect()
}

#[test]
fn waiters_and_endpoints_are_botocores() {
    let aws = Service::aws(0);
    let proxy = Server::start(|_| Response::new(403, ""));
    let ours = waiters(&keyed(&proxy));
    let (cases, endpoints) =
        (expectations(&aws, &["waiters", &json!(ours).to_string()]), expectations(&aws, &["endpoints"]));
    drop(aws);
    verdicts_agree(&cases);
    endpoints_agree(&cases, &endpoints, &proxy);
}

fn verdicts_agree(cases: &[Value]) {
    let served = cases.to_vec();
    let server = Server::start(move |request| {
        let case = &served[request.target.split('/').nth(1).unwrap().parse::<usize>().unwrap()];
        let sent = format!(
            "{} {:?} {}",
            request.target,
            request.header("x-amz-target"),
            String::from_utf8_lossy(&request.body)
        );
        let answer = &case["answer"];
        let status = if sent.contains(text(&case["action"])) { answer["status"].as_u64().unwrap() } else { 418 };
        let response = Response::new(status as u16, text(&answer["body"]));
        answer["headers"]
            .as_object()
            .unwrap()
            .iter()
            .fold(response, |response, (name, value)| response.header(name, text(value)))
    });
    let wait = |(number, case): (usize, &Value)| {
        let mut arguments = json!({"service": case["service"], "waiter": case["waiter"], "params": case["params"]});
        arguments["endpoint_url"] = format!("{}/{number}", server.url()).into();
        if case["verdict"] != "success"
            || OTHER_VERDICTS.iter().any(|row| case["waiter"] == row.0 && case["label"] == row.1)
        {
            arguments["timeout"] = 0.into();
        }
        json!({"aws_wait": arguments})
    };
    let (mut wrong, mut limits) = (Vec::new(), BTreeMap::new());
    for (case, result) in cases.iter().zip(each(&keyed(&server), cases.iter().enumerate().map(wait))) {
        let (waiter, label, message) = (text(&case["waiter"]), text(&case["label"]), text(&result["msg"]));
        let ours = match message {
            "" => "passes",
            _ if message.contains("Timed out") => "waits",
            _ => "fails",
        };
        let is_right =
            match (OTHER_VERDICTS.iter().find(|row| (row.0, row.1) == (waiter, label)), text(&case["verdict"])) {
                (Some((_, _, verdict)), _) => ours == *verdict,
                (None, "success") => ours == "passes",
                (None, "retry") => ours == "waits",
                (None, "unmatched") => ours == "waits" || ours == "fails" && DEAD_ENDS.contains(&label),
                // botocore follows the redirect, and finds the bucket still there.
                (None, "error") if (waiter, label) == ("bucket-not-exists", "HTTP 301") => ours == "waits",
                (None, _) => ours == "fails",
            };
        wrong.extend(
            (!is_right)
                .then(|| format!("{waiter} on {label}: botocore has {}, but it {ours}: {message}", case["verdict"])),
        );
        let limit = limits.entry(waiter).or_insert((0.0, case["seconds"].as_f64().unwrap()));
        limit.0 = result["timeout"].as_f64().unwrap().max(limit.0);
    }
    assert_eq!(wrong, [""; 0]);
    limits.retain(|_, (ours, theirs)| ours != theirs);
    assert_eq!(limits, BTreeMap::new());
}

/// The proxy refuses each tunnel, so no name is ever looked up.
fn endpoints_agree(cases: &[Value], endpoints: &[Value], proxy: &Server) {
    let project = keyed(proxy).env("AWS_MAX_ATTEMPTS", "1").file("token", "proof");
    let mut config = "[profile sts]\nrole_arn = role\nweb_identity_token_file = token\n".to_owned();
    let token = |expiry| json!({"accessToken": "a", "expiresAt": expiry, "clientId": "i", "clientSecret": "s", "refreshToken": "r"});
    super::credentials::cache_token(&project, "sso", &token("2999-01-01T00:00:00Z"));
    super::credentials::cache_token(&project, "sso-oidc", &token("2000-01-01T00:00:00Z"));
    let mut tasks = Vec::new();
    for (number, endpoint) in endpoints.iter().enumerate() {
        let (service, region) = (text(&endpoint["service"]), text(&endpoint["region"]));
        let own = cases.iter().find(|case| case["service"] == service);
        let case = own.unwrap_or(&cases[0]);
        let mut wait = json!({"service": case["service"], "waiter": case["waiter"], "params": case["params"], "region": region, "timeout": 0});
        if service.starts_with("sso") {
            config += &format!(
                "[profile p{number}]\nsso_start_url={service}\nsso_region={region}\nsso_account_id=1\nsso_role_name=r\n"
            );
            wait["profile"] = format!("p{number}").into();
        } else if own.is_none() {
            wait["profile"] = service.into();
        }
        let switches =
            json!({"AWS_USE_FIPS_ENDPOINT": endpoint["fips"], "AWS_USE_DUALSTACK_ENDPOINT": endpoint["dual_stack"]});
        tasks.push(json!({"aws_wait": wait, "environment": switches}));
    }
    project.write("../home/.aws/config", config);
    each(&project, tasks);
    let asked =
        proxy.requests().into_iter().map(|request| format!("https://{}", request.target.trim_end_matches(":443")));
    assert_eq!(Vec::from_iter(asked), Vec::from_iter(endpoints.iter().map(|endpoint| text(&endpoint["url"]))));
}
