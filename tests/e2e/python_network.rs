//! Sandboxed Python on the network, against real servers. `tests/python/record` made the expected results with Ansible.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::process::Command;

use playbox_tests::{Fleet, Project, Proxy, Response, Run, Server, Service, repository};
use serde_json::{Value, json};

use crate::python::ANSIBLE;

fn with_ansible(project: Project) -> Project {
    project.env("PATH", &format!("/usr/bin:/bin:{}", *ANSIBLE))
}

/// Runs a playbook of `tests/python/network` on a host that has no Python, and compares all that it saw.
fn matches_ansible(name: &str, project: Project) {
    let fleet = Fleet::up(1);
    let project = with_ansible(project).file("hosts", fleet.inventory());
    Run::of(Command::new("cp").arg("-R").arg(repository().join("tests/python/.")).arg(project.root())).succeeds();
    let (out, interpreter) = (project.path("seen.json"), "ansible_python_interpreter=/nowhere");
    let arguments = format!("run -i hosts --learn -e out={} -e {interpreter} network/{name}.yml", out.display());
    let run = project.playbox(&arguments).succeeds();
    // The shipped grants are enough for the collections' modules.
    let learnt = std::fs::read_to_string(project.path("playbox.lock")).unwrap_or_default();
    assert!(!["ansible.", "amazon.", "community.", "kubernetes."].iter().any(|name| learnt.contains(name)), "{learnt}");
    let read = |file: &str| serde_json::from_str::<Value>(&project.read(file)).expect("the file is JSON");
    let (seen, expected) = (read("seen.json"), read(&format!("expected/{name}.json")));
    for (key, value) in expected.as_object().expect("the recording is an object") {
        assert_eq!(&seen[key], value, "{key}\n{run}");
    }
}

#[test]
fn sockets_certificates_and_client_libraries_give_cpythons_results() {
    matches_ansible("sockets", Project::new());
}

#[test]
fn mariadb_users_and_databases() {
    matches_ansible("mariadb", Project::new());
}

#[test]
fn postgresql_users_databases_logins_and_values() {
    matches_ansible("postgresql", Project::new());
}

#[test]
fn an_ec2_network_an_instance_and_an_s3_object_over_tls() {
    let aws = Service::aws_over_tls();
    matches_ansible("aws", aws.project());
}

#[test]
fn helm_and_the_kubernetes_client() {
    let helm = Run::of(Command::new(repository().join("tests/lab/peers")).arg("helm")).succeeds().stdout;
    let cluster = Service::kubernetes();
    matches_ansible("helm", cluster.project().env("HELM", &format!("{}/helm", helm.trim())));
}

/// A project whose one task runs `code`, with the task's `host` and `url` as variables.
fn running(code: &str, arguments: &Value) -> Project {
    let source = format!(
        "import socket, time\nfrom ansible.module_utils.basic import AnsibleModule\n\
        module = AnsibleModule({{'host': {{}}, 'url': {{}}, 'count': {{'type': 'int'}}}})\n{code}\nmodule.exit_json()\n"
    );
    let play = json!([{"hosts": "all", "gather_facts": false, "tasks": [{"talk": arguments}]}]);
    let project = Project::new().file("library/talk.py", source).file("site.yml", play.to_string());
    with_ansible(project).file("hosts", "here ansible_connection=local")
}

fn listen() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

fn heard(listener: &TcpListener) -> Option<String> {
    listener.set_nonblocking(true).unwrap();
    let (line, _) = listener.accept().ok()?;
    std::io::read_to_string(line).ok()
}

#[test]
fn a_grant_covers_the_name_that_was_looked_up_and_nothing_else() {
    let ((named, port), (other, other_port)) = (listen(), listen());
    let arguments = json!({"url": format!("http://localhost:{port}/")});
    let run = |code: &str| running(code, &arguments).playbox("run -i hosts site.yml");
    // It is never closed, and still arrives.
    run(&format!("line = socket.create_connection(('localhost', {port})); line.send(b'hello')")).succeeds();
    assert_eq!(heard(&named).as_deref(), Some("hello"));
    run(&format!("socket.create_connection(('localhost', {other_port}))"))
        .exits(2)
        .shows(&format!("localhost:{other_port}"));
    run(&format!("socket.create_connection(('127.0.0.1', {port}))")).exits(2).shows(&format!("127.0.0.1:{port}"));
    assert_eq!((heard(&named), heard(&other)), (None, None));

    let folder = Project::new();
    let unix = UnixListener::bind(folder.path("socket")).unwrap();
    run(&format!("socket.socket(socket.AF_UNIX).connect({:?})", folder.path("socket"))).exits(2).shows("write: [");
    unix.set_nonblocking(true).unwrap();
    assert!(unix.accept().is_err());
}

#[test]
fn a_look_up_needs_a_grant() {
    // The name is in the host's own file, so no name server is ever asked.
    let fleet = Fleet::up(1);
    fleet.shell(1, "echo 127.0.0.9 private.test >>/etc/hosts");
    let code = "assert socket.gethostbyname('private.test') == '127.0.0.9'";
    let run = |arguments| running(code, &arguments).file("hosts", fleet.inventory()).playbox("run -i hosts site.yml");
    run(json!({})).exits(2).shows("look up private.test").shows("private.test:*");
    run(json!({"host": "private.test"})).succeeds();
}

#[test]
fn listening_and_udp_are_refused_by_name_even_if_the_module_catches_errors() {
    for (code, words) in
        [("socket.create_server(('127.0.0.1', 0))", "listening"), ("socket.socket(type=socket.SOCK_DGRAM)", "UDP")]
    {
        let project = running(&format!("try: {code}\nexcept BaseException: pass"), &json!({}));
        project.playbox("run -i hosts site.yml").exits(2).shows(&format!("the sandbox does not support {words}"));
    }
}

#[test]
fn a_policy_bounds_sockets_and_the_audit_log_shows_them() {
    let (listener, port) = listen();
    let code = format!("socket.create_connection(('127.0.0.1', {port})).sendall(b'hello')");
    let (project, outside) = (running(&code, &json!({"host": "127.0.0.1"})), Project::new());
    let under = |network: Value| {
        let files = json!({"read": [Path::new(&*ANSIBLE).parent(), project.root()]});
        let rules = json!({"version": 1, "files": files, "network": network, "environment": ["PATH"], "modules": ["builtin", "library:*"]});
        outside.write("policy.yml", rules.to_string());
        let (policy, audit) = (outside.path("policy.yml"), outside.path("audit.jsonl"));
        project.playbox(&format!("run -i hosts site.yml --policy {} --audit {}", policy.display(), audit.display()))
    };
    under(json!([])).exits(2).shows(&format!("connect to 127.0.0.1:{port}"));
    assert_eq!(heard(&listener), None);
    under(json!([format!("127.0.0.1:{port}")])).succeeds();
    assert_eq!(heard(&listener).as_deref(), Some("hello"));
    assert!(
        outside
            .read("audit.jsonl")
            .contains(&format!(r#""kind":"connect","target":"127.0.0.1:{port}","denied":false"#))
    );
}

#[test]
fn the_proxy_in_a_tasks_environment_may_be_reached() {
    let proxy = Server::start(|_| Response::new(200, "relayed"));
    let code = "from urllib.request import urlopen\nassert urlopen(module.params['url']).read() == b'relayed'";
    let task = json!({
        "talk": {"url": "http://behind.test/"},
        "environment": {"http_proxy": format!("http://127.0.0.1:{}", proxy.port), "https_proxy": "", "all_proxy": ""},
    });
    let project = running(code, &json!({}));
    project.write("site.yml", json!([{"hosts": "all", "gather_facts": false, "tasks": [task]}]).to_string());
    project.playbox("run -i hosts site.yml").succeeds();
}

#[test]
fn a_module_that_asks_nothing_of_its_host_costs_no_round_trip() {
    let fleet = Fleet::up(1);
    let proxy = Proxy::start(&fleet);
    let [_, few, many] = [1, 1, 41].map(|count| {
        let task = json!({"talk": {}, "loop": Vec::from_iter(0..count)});
        let play = json!([{"hosts": "all", "gather_facts": false, "tasks": [task]}]);
        let project = running("", &json!({})).file("hosts", fleet.inventory()).file("site.yml", play.to_string());
        project.playbox(&format!("run -i hosts -e ansible_port={} site.yml", proxy.port)).succeeds();
        proxy.take_messages()
    });
    assert!(many < few + 20, "{few} messages for one task, {many} for 41");
}

#[test]
fn sends_and_the_receive_after_them_cost_one_round_trip() {
    let (listener, port) = listen();
    std::thread::spawn(move || {
        for mut line in listener.incoming().flatten() {
            while line.read_exact(&mut [0; 2]).and_then(|()| line.write_all(b"yes")).is_ok() {}
        }
    });
    let fleet = Fleet::up(1);
    let proxy = Proxy::start(&fleet);
    let code = format!(
        "line = socket.create_connection(('127.0.0.1', {port}))\nfor _ in range(module.params['count']):\n  \
        line.send(b'a'); line.send(b'b'); assert line.recv(1) + line.recv(2) == b'yes'"
    );
    let [_, few, many] = [0, 1, 101].map(|count| {
        let project = running(&code, &json!({"host": "127.0.0.1", "count": count})).file("hosts", fleet.inventory());
        project.playbox(&format!("run -i hosts -e ansible_port={} site.yml", proxy.port)).succeeds();
        proxy.take_messages()
    });
    assert!((80..130).contains(&(many - few)), "{few} messages for one exchange, {many} for 101");
}
