//! Connections to servers: they end with their task, and take the curves that real authorities use.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use playbox_tests::{Project, Run};
use serde_json::json;

use super::each;

#[test]
fn authorities_servers_and_clients_may_use_p521() {
    let project = Project::new().env("no_proxy", "*");
    let script = r#"
        make() { openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-521 -nodes -keyout $1.key -out $1.crt -subj /CN="$@"; }
        leaf='-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE'
        make ca; make other; make client $leaf -sha512; make server $leaf -sha256 -addext subjectAltName=IP:127.0.0.1
        exec openssl s_server -accept 127.0.0.1:0 -www -naccept 2 -cert server.crt -key server.key -CAfile ca.crt -Verify 1 -verify_return_error"#;
    let mut server =
        project.program("sh", ["-ec", script]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(server.stdout.take().unwrap()).lines();
    let address = said.find_map(|line| Some(line.unwrap().strip_prefix("ACCEPT ")?.to_owned())).unwrap();
    let get = |authority| json!({"uri": {"url": format!("https://{address}/"), "ca_path": authority, "client_cert": "client.crt", "client_key": "client.key"}});
    let results = each(&project, ["ca.crt", "other.crt"].map(get));
    let _ = server.kill();
    let log = Run::finish(server);
    assert!(
        results[0]["status"] == 200 && results[1]["msg"].as_str().unwrap().contains("certificate"),
        "{results:?}\n{log}"
    );
}
