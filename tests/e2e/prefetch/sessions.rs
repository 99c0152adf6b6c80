//! Nor can a user see that agents and HTTP connections are kept: a new login for each task gives the same output.

use fastrand::Rng;
use playbox_tests::{Fleet, Project};

/// Answers at two addresses with the one that it was reached at, and keeps each connection open.
const SERVER: &str = r#"
import http.server, os, sys, threading
class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    def do_GET(self):
        self.send_response(200); self.send_header("Content-Length", "10"); self.end_headers()
        self.wfile.write(self.server.server_address[0].encode())
servers = [http.server.ThreadingHTTPServer((f"127.77.9.{n}", int(sys.argv[1])), Handler) for n in (1, 2)]
if os.fork() == 0:
    for server in servers: threading.Thread(target=server.serve_forever).start()
    threading.Event().wait()
"#;

const RESET: &str =
    "usermod -G '' deploy; rm -f /etc/security/limits.d/a.conf; : >/etc/environment; : >~deploy/.profile
    sed -i /service.test/d /etc/hosts; echo 127.77.9.1 service.test >>/etc/hosts";

fn task(random: &mut Rng, port: u16) -> String {
    let (number, group) = (random.u8(1..=2), random.choice(["adm", "mail"]).unwrap());
    let deploy = "become: true, become_user: deploy";
    let action = match random.u8(..13) {
        0 => format!("copy: {{dest: /etc/security/limits.d/a.conf, content: \"deploy - nofile {number}00\\n\"}}"),
        1 => format!("lineinfile: {{path: /etc/environment, regexp: ^SHADE, line: SHADE={number}}}"),
        2 => format!("user: {{name: deploy, groups: {group}}}"),
        3 => format!("shell: echo export TINT={number} >/home/deploy/.profile"),
        4 => format!("lineinfile: {{path: /etc/hosts, regexp: service.test, line: 127.77.9.{number} service.test}}"),
        5 => format!("command: usermod -G {group} deploy"),
        6 | 7 => format!("shell: id -Gn; ulimit -n; echo $SHADE, {deploy}"),
        8 => format!("shell: printenv TINT || true, become_flags: -i, {deploy}"),
        9 | 10 => format!("slurp: {{src: /srv/{group}}}, {deploy}"),
        _ => format!("uri: {{url: 'http://service.test:{port}', return_content: true, use_proxy: false}}"),
    };
    let shown = "shown {{ [seen.failed, seen.changed, seen.stdout | default(''), seen.content | default('')] }}";
    format!("    - {{{action}, register: seen}}\n    - debug: {{msg: \"{shown}\"}}\n")
}

#[test]
fn random_playbooks_give_the_same_output_with_every_reuse_on_and_off() {
    let fleet = Fleet::up(1);
    fleet.shell(
        1,
        "cd /srv; for group in adm mail; do echo $group >$group; chgrp $group $group; chmod 640 $group; done",
    );
    fleet.shell(1, &format!("python3 -c '{SERVER}' {} >/dev/null 2>&1", fleet.port()));
    let project = Project::new().file("hosts", fleet.inventory());
    for seed in 0..4 {
        let mut random = Rng::with_seed(seed);
        let tasks: Vec<_> = (0..25).map(|_| task(&mut random, fleet.port())).collect();
        let [off, on] = [("never", "    - meta: reset_connection\n"), ("always", "")].map(|(when, between)| {
            fleet.shell(1, RESET);
            let tasks = tasks.join(between);
            project.write(
                "site.yml",
                format!("- hosts: all\n  gather_facts: false\n  ignore_errors: true\n  tasks:\n{tasks}"),
            );
            let run = project.playbox(&format!("run -i hosts --prefetch {when} site.yml")).succeeds();
            run.stdout.lines().filter(|line| line.contains("\"shown [")).map(str::to_owned).collect::<Vec<_>>()
        });
        assert!(off.len() == tasks.len() && off.iter().any(|line| line.contains("127.77.9.")), "seed {seed}: {off:#?}");
        let difference = off.iter().zip(&on).enumerate().find(|(_, (off, on))| off != on);
        assert!(off == on, "seed {seed}: {difference:#?}\n{}", tasks.concat());
    }
}
