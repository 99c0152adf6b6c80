//! The library as a program that embeds it would use it.

use std::fs;
use std::sync::{Arc, Mutex};

use playbox::value::vault::Secret;
use playbox::{Cancel, Event, MASK, Observer, Options, Setup, Surroundings, VaultOptions};

const PLAYBOOK: &str = "
- hosts: localhost
  connection: local
  gather_facts: false
  vars_files: [vault.yml]
  tasks:
    - file: {path: '{{ meeting }}/{{ own }}', state: touch}
    - wait_for: {path: '{{ meeting }}/{{ other }}', timeout: 60}
    - debug: {msg: '{{ token }} and {{ others_token }}'}
    - command: echo {{ token }}
    - {fail: {msg: 'no {{ item }}'}, loop: ['{{ token }}'], ignore_errors: true}
    - {copy: {content: '{{ token }}', dest: '{{ playbook_dir }}/copy'}, diff: true}
    - set_stats: {data: {token: '{{ token }}'}}
";

/// Keeps all the text that it can get at.
#[derive(Default)]
struct Transcript(Mutex<String>);

impl Observer for Transcript {
    fn observe(&self, event: &Event<'_>) {
        let text = match event {
            Event::HostFinished(result) | Event::ItemFinished(result) => {
                let parts = (result.data(), result.shown(), result.field("stdout"), result.item(), result.error());
                format!("{parts:?} {:?} {:?}", result.diffs(), result.diff_lines(3))
            }
            Event::Output { line, .. } => format!("streamed {line}"),
            Event::Recap(recap) => format!("{recap:?}"),
            _ => return,
        };
        self.0.lock().unwrap().extend([&text, "\n"]);
    }
}

fn token(team: &str) -> String {
    format!("{team}-Xq7vK2pLm9")
}

fn run(meeting: &str, own: &str, other: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, content: &str| {
        let path = folder.path().join(name);
        fs::write(&path, content).unwrap();
        path.to_str().unwrap().to_owned()
    };
    let password = format!("password of {own}");
    let vault = Secret::new("default", password.clone()).encrypt(format!("token: {}", token(own)).as_bytes());
    write("vault.yml", &vault.unwrap());
    let options = Options {
        playbooks: vec![write("site.yml", PLAYBOOK)],
        inventory: vec!["localhost,".into()],
        extra_vars: vec![format!("meeting={meeting} own={own} other={other} others_token={}", token(other))],
        vault: VaultOptions { password_files: vec![write("password", &password)], ..VaultOptions::default() },
        stream: true,
        ..Options::default()
    };
    let mut project = Setup::new(Surroundings::default()).unwrap().open(options).unwrap();
    let (playbooks, transcript) = (project.load().unwrap(), Arc::new(Transcript::default()));
    let outcome = project.run(&playbooks, transcript.clone(), Cancel::new());
    let transcript = transcript.0.lock().unwrap().clone();
    assert_eq!(outcome.exit_code(), 0, "{transcript}");
    assert_eq!(fs::read_to_string(folder.path().join("copy")).unwrap(), token(own));
    transcript
}

#[test]
fn an_error_in_a_vault_has_its_position_and_not_the_vaults_text() {
    let folder = tempfile::tempdir().unwrap();
    let [playbook, password] = ["site.yml", "password"].map(|name| folder.path().join(name).display().to_string());
    let text = format!("- name: {}\n  hosts: all\n  taskss: []\n", token("shop"));
    fs::write(&playbook, Secret::new("default", "open".to_owned()).encrypt(text.as_bytes()).unwrap()).unwrap();
    fs::write(&password, "open").unwrap();
    let vault = VaultOptions { password_files: vec![password], ..VaultOptions::default() };
    let options = Options { playbooks: vec![playbook], vault, ..Options::default() };
    let failure = Setup::new(Surroundings::default()).unwrap().open(options).unwrap().load().err().unwrap();
    let spans: Vec<_> = failure.diagnostics.iter().filter_map(|error| error.span.as_ref()).collect();
    assert!(spans.iter().any(|span| (span.line(), span.column()) == (3, 3)), "{spans:?}");
    assert!(spans.iter().all(|span| span.source().text().trim().is_empty()));
}

#[test]
fn two_runs_share_a_process_and_nothing_else() {
    let meeting = tempfile::tempdir().unwrap();
    let meeting = meeting.path().to_str().unwrap();
    std::thread::scope(|scope| {
        for (own, other) in [("shop", "bank"), ("bank", "shop")] {
            scope.spawn(move || {
                let transcript = run(meeting, own, other);
                assert!(!transcript.contains(&token(own)), "{transcript}");
                // The other run has opened its vault by then, and that is nothing to this one.
                assert!(transcript.contains(&format!("{MASK} and {}", token(other))), "{transcript}");
                assert!(transcript.contains(&format!("streamed {MASK}")), "{transcript}");
            });
        }
    });
}
