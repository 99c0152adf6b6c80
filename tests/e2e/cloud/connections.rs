//! Connections to servers: they end with their task, and take the curves that real authorities use.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use playbox_tests::{Fleet, Project, Run};
use serde_json::json;

use super::each;

/// Answers with its own address, and never closes a connection. Gives how many it has accepted.
fn serve(listener: TcpListener) -> Arc<AtomicUsize> {
    let (accepted, address) = (Arc::<AtomicUsize>::default(), listener.local_addr().unwrap().ip().to_string());
    let count = accepted.clone();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            count.fetch_add(1, SeqCst);
            let address = address.clone();
            thread::spawn(move || {
                let mut status = "200 OK";
                for line in BufReader::new(&stream).lines().map_while(Result::ok) {
                    if line.contains(" HTTP/1.1") {
                        status = if line.contains("/moved") { "302 Found\r\nLocation: /" } else { "200 OK" };
                    } else if line.is_empty() {
                        let _ =
                            write!(&stream, "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n{address}", address.len());
                    }
                }
            });
        }
    });
    accepted
}

#[test]
fn a_task_never_meets_an_earlier_tasks_connection() {
    let old = TcpListener::bind("127.0.9.1:0").unwrap();
    let port = old.local_addr().unwrap().port();
    let (to_old, _) = (serve(old), serve(TcpListener::bind(("127.0.9.2", port)).unwrap()));
    let fleet = Fleet::up(1);
    let playbook = r#"
- hosts: all
  gather_facts: false
  tasks:
    - {lineinfile: {path: /etc/hosts, regexp: app.test, line: 127.0.9.1 app.test}, become: true}
    - uri: {url: "http://app.test:{{ port }}/"}
    - {uri: {url: "http://127.0.9.1:{{ port }}/"}, delegate_to: localhost}
    - debug: {msg: "{{ lookup('url', 'http://127.0.9.1:' ~ port ~ '/moved', use_proxy=false) }}"}
    - wait_for: {host: 127.0.9.1, port: "{{ port }}", state: drained, timeout: 30, active_connection_states: [ESTABLISHED]}
    - {lineinfile: {path: /etc/hosts, regexp: app.test, line: 127.0.9.2 app.test}, become: true}
    - {uri: {url: "http://app.test:{{ port }}/", return_content: true}, register: moved}
    - assert: {that: moved.content == '127.0.9.2'}
"#;
    let project = Project::new().env("no_proxy", "*").file("hosts", fleet.inventory()).file("site.yml", playbook);
    project.playbox(&format!("run -i hosts site.yml -e port={port}")).succeeds();
    assert_eq!(to_old.load(SeqCst), 3, "a redirect stays on its connection");
}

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

#[test]
fn a_login_goes_only_where_it_is_asked_for_or_written_down() {
    let server = playbox_tests::Server::start(|request| match request.header("authorization") {
        None if request.target == "/private" => playbox_tests::Response::new(401, ""),
        login => playbox_tests::Response::new(200, login.unwrap_or("nobody")),
    });
    let playbook = r#"
- hosts: localhost
  gather_facts: false
  tasks:
    - assert:
        that:
          - lookup('url', 'SERVER/public', username='u', password='p', use_proxy=false) == 'nobody'
          - lookup('url', 'SERVER/private', username='u', password='p', use_proxy=false) == 'Basic dTpw'
          - lookup('url', 'SERVER/public', username='u', password='p', use_proxy=false, force_basic_auth=true) == 'Basic dTpw'
    - uri: {url: SERVER/private, use_proxy: false}
      environment: {NETRC: "{{ playbook_dir }}/logins"}
"#;
    Project::new()
        .file("logins", "default login u password p\n")
        .file("site.yml", playbook.replace("SERVER", &server.url()))
        .playbox("run site.yml")
        .succeeds();
}
