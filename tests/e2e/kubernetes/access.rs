//! The ways into a cluster: client certificates, proxies, and a pod's own account.

use std::fs;

use playbox_tests::{Response, Run, Server, Service};
use serde_json::{Value, json};

use crate::cloud::{each, results};

fn server(cluster: &Service) -> String {
    cluster.shell("kubectl config view -o jsonpath='{..server}'")
}

/// A request that only an administrator may make. Its refusal names the user.
fn read(mut options: Value, environment: Value) -> Value {
    (options["kind"], options["name"]) = ("Namespace".into(), "default".into());
    json!({"k8s_info": options, "environment": environment})
}

#[track_caller]
fn assert_outcomes(results: &[Value], expected: &[&str]) {
    assert_eq!(results.len(), expected.len());
    for (number, (result, expected)) in results.iter().zip(expected).enumerate() {
        assert!(
            result["msg"].as_str().unwrap_or("allowed").contains(expected),
            "{number} should have {expected}: {result}"
        );
    }
}

pub fn old_and_strong_certificates_are_presented(cluster: &Service) {
    let folder = cluster.path("").display().to_string();
    cluster.shell(&format!(
        r#"cd {folder}
        openssl genrsa -traditional -out old.key; openssl ecparam -name secp521r1 -genkey -out sec1.key; openssl pkey -in sec1.key -out pkcs8.key
        for name in old sec1 pkcs8; do
          openssl req -x509 -config /dev/null $(openssl req -help 2>&1 | grep -o -- -x509v1) -key $name.key -CA ca.crt -CAkey ca.key -subj /O=system:masters/CN=$name -out $name.crt
        done
        openssl x509 -in old.crt -text | grep 'Version: 1'"#
    ));
    let server = server(cluster);
    let with = |(certificate, key)| {
        let [ca, certificate, key] =
            ["ca.crt".into(), format!("{certificate}.crt"), format!("{key}.key")].map(|name| cluster.path(&name));
        read(json!({"host": server, "ca_cert": ca, "client_cert": certificate, "client_key": key}), json!({}))
    };
    let tasks = [("old", "old"), ("sec1", "sec1"), ("pkcs8", "pkcs8"), ("client", "server")].map(with);
    assert_outcomes(&each(&cluster.project(), tasks), &["allowed", "allowed", "allowed", "does not belong"]);
}

/// Each outcome is Ansible's.
pub fn the_proxy_variables_count(cluster: &Service) {
    let proxy = Server::start(|_| Response::new(418, ""));
    let (url, own) = (proxy.url(), "127.0.0.1");
    let tasks = [
        read(json!({}), json!({"HTTPS_PROXY": url})),
        read(json!({}), json!({"HTTP_PROXY": url})),
        read(json!({}), json!({"https_proxy": url, "NO_PROXY": "127.0.0.0/8"})),
        read(json!({"no_proxy": own}), json!({"https_proxy": url})),
        read(json!({"proxy": url}), json!({})),
        read(json!({"proxy": url}), json!({"NO_PROXY": own})),
        read(json!({"no_proxy": "other"}), json!({"https_proxy": url, "NO_PROXY": own})),
        read(json!({"proxy_headers": {"user_agent": "x"}}), json!({})),
    ];
    let expected = ["418", "allowed", "allowed", "allowed", "418", "allowed", "418", "proxy_headers"];
    assert_outcomes(&each(&cluster.project(), tasks), &expected);
    assert_eq!(format!("https://{}", proxy.requests()[0].target), server(cluster));
}

pub fn a_pods_account_goes_first(cluster: &Service) {
    let token = cluster.shell("kubectl create serviceaccount pod >/dev/null; kubectl create token pod");
    let admin = fs::read_to_string(cluster.path("tokens.csv")).unwrap().split(',').next().unwrap().to_owned();
    let tasks = [
        read(json!({}), json!({})),
        read(json!({"validate_certs": true}), json!({"KUBECONFIG": ""})),
        read(json!({"context": "lab"}), json!({})),
        read(json!({"kubeconfig": cluster.path("kubeconfig")}), json!({})),
        read(json!({"api_key": admin}), json!({})),
        json!({"command": "rm /var/run/secrets/kubernetes.io/serviceaccount/token"}),
        read(json!({}), json!({})),
    ];
    let play = json!([{"hosts": "localhost", "gather_facts": false, "ignore_errors": true, "tasks": tasks}]);
    let project = (cluster.project().file("site.yml", play.to_string()))
        .file("../home/.kube/config", fs::read(cluster.path("kubeconfig")).unwrap())
        .file("account/token", token)
        .file("account/ca.crt", fs::read(cluster.path("ca.crt")).unwrap())
        .env("KUBERNETES_SERVICE_HOST", "127.0.0.1")
        .env("KUBERNETES_SERVICE_PORT", server(cluster).rsplit(':').next().unwrap());
    // The account is mounted where only this run sees it.
    let script = r#"mount -t tmpfs tmpfs /run; mkdir -p /run/secrets/kubernetes.io; cp -r account /run/secrets/kubernetes.io/serviceaccount
        exec "$0" run site.yml --output json"#;
    let run =
        Run::of(project.program("unshare", ["--mount", "sh", "-ec", script]).arg(playbox_tests::playbox())).succeeds();
    let pod = "serviceaccount:default:pod";
    assert_outcomes(&results(&run), &[pod, pod, "allowed", "allowed", "allowed", "", "allowed"]);
}
