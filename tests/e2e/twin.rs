//! The tool that compares playbox with Ansible on twin hosts.

use std::net::TcpListener;
use std::process::Command;

use playbox_tests::{Project, Run, playbox, repository};

const PLAYBOOK: &str = "
- hosts: all
  gather_facts: false
  tasks:
    - name: Write
      copy: {content: '{{ text | default(1) }} line', dest: /etc/twin, mode: \"{{ mode | default('0644') }}\"}
    - name: Scratch
      tempfile: {prefix: \"{{ prefix | default('own.') }}\", suffix: .conf}
";

#[test]
fn a_twin_run_reports_a_planted_difference_and_nothing_else() {
    let project = Project::new().file("site.yml", PLAYBOOK);
    let reservation = TcpListener::bind("127.0.0.1:0").expect("a free port");
    let port = reservation.local_addr().expect("the listener has an address").port();
    let twin = |flags: &str| {
        let mut command = Command::new(repository().join("tests/twin/twin"));
        command.current_dir(project.root()).arg("--playbox").arg(playbox()).arg("--keep").arg(project.path("kept"));
        command.args([format!("--port={port}"), format!("--playbox-flags={flags}")]);
        Run::of(command.args(["--passes=run,run", "--", "site.yml"]))
    };
    twin("").succeeds().shows("4 results (3 changed, 1 ok): 0 unlisted differences");
    twin("-e text=2 -e mode=0600 -e prefix=odd.")
        .exits(1)
        .shows("[1-run] node1: Write")
        .shows("[1-run] node1: Scratch")
        .shows("/etc/twin file.mode\n    Ansible: \"0644\"\n    playbox: \"0600\"")
        .shows("/etc/twin file.content\n    Ansible: \"1 line\"\n    playbox: \"2 line\"");
}

#[test]
fn generated_probes_of_the_language_are_compared() {
    let project = Project::new()
        .file("lines", "{{ 1 + 1 }}\n{{ missing }}\n{{ 'a' | length(1) }}\n{{ lipsum(1) | length > 0 }}\n");
    let reservation = TcpListener::bind("127.0.0.1:0").expect("a free port");
    let port = reservation.local_addr().expect("the listener has an address").port();
    let twin = |arguments: &[&str]| {
        let mut command = Command::new(repository().join("tests/twin/twin-language"));
        Run::of(
            command
                .current_dir(project.root())
                .arg("--playbox")
                .arg(playbox())
                .arg(format!("--port={port}"))
                .args(arguments),
        )
    };
    twin(&["expressions", "--lines=lines"]).exits(1).shows("lipsum").shows("4 expressions, seed 1: 1 unlisted");
    twin(&["statements", "--count=20"]).succeeds().shows("20 statements, seed 1: 0 unlisted");
}

#[test]
fn each_known_difference_has_its_row_in_the_docs() {
    Run::of(&mut Command::new(repository().join("tests/twin/known.py"))).succeeds();
}
