//! What users of the last release have keeps working: their components, and the files in `tests/released`.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use playbox_tests::{Project, Response, Run, Server, repository};
use sha2::{Digest, Sha256};

const RELEASED: &str = "0.1.0";

/// A copy of the released project.
fn project() -> Project {
    let project = Project::new();
    Run::of(Command::new("cp").arg("-R").arg(repository().join("tests/released/project/.")).arg(project.root()))
        .succeeds();
    project
}

/// The same with its module, built against the released WIT and pinned by the released lock.
fn project_with_module() -> Project {
    let (project, guest) = (project(), playbox_tests::guest("playbox-released"));
    project.playbox(&format!("module build module --component '{}'", guest.display())).succeeds();
    let wasm = fs::read(project.path("module/note.wasm")).unwrap();
    assert!(String::from_utf8_lossy(&wasm).contains(&format!("playbox:module/files@{RELEASED}")));
    project.write("playbox.lock", project.read("playbox.lock").replace("@digest", &hex::encode(Sha256::digest(wasm))));
    project
}

fn run(project: &Project, flags: &str, tasks: &[&str]) -> Run {
    let tasks: String = tasks.iter().map(|task| format!("    - {task}\n")).collect();
    project.write("site.yml", format!("- hosts: localhost\n  gather_facts: false\n  tasks:\n{tasks}"));
    project.playbox(&format!("run site.yml {flags}"))
}

#[test]
fn a_component_runs_with_its_manifest_and_its_lock() {
    let (project, server) = (project_with_module(), Server::start(|_| Response::new(200, "served")));
    let tasks = [
        &format!("{{acme.tools.note: {{dest: motd, url: '{}', count: '3'}}, register: last}}", server.url()),
        r#"assert: {that: ["last.saved == 'served'", last.arguments.count == 3, "last.arguments.tone == 'plain'"]}"#,
        r#"assert: {that: ["'a' | shout == ['A']", "'A' is loud", "'a' is not loud"]}"#,
    ];
    run(&project, "-v", &tasks).succeeds().shows("saved the note");
    assert_eq!(project.read("motd"), "served");
    run(&project, "", &["note: {path: motd, text: a, tone: loud}"]).exits(4).shows("count");

    project.write("playbox.lock", project.read("playbox.lock").replace("- cat", "- tac"));
    run(&project, "", &["note: {path: motd, text: a}"]).exits(2).shows("run: [cat]");
}

#[test]
fn a_policy_allows_and_refuses_what_it_did() {
    let project = project_with_module()
        .file("../roles/readable", "shared")
        .file("../private", "kept")
        .file("../home/.ssh/deploy", "")
        .file("../home/.ssh/known_hosts", "")
        .file("../home/vault-password", "open sesame")
        .env("CI_JOB", "7");
    let tasks = [
        r#"note: {path: motd, text: "{{ lookup('file', '../roles/readable') }} {{ lookup('env', 'CI_JOB') }} {{ single }}"}"#,
        "slurp: {src: ../private}",
    ];
    run(&project, "--policy policy.yml", &tasks).exits(2).recaps("localhost", "changed=1 failed=1").shows("files.read");
    assert_eq!(project.read("motd"), "shared 7 from a value");
}

#[test]
fn vaults_open() {
    let project = project().file("password", "open sesame");
    fs::remove_file(project.path("playbox.lock")).unwrap();
    let task = "copy: {dest: out, content: '{{ whole }}, {{ single }}'}";
    run(&project, "-e @secrets.yml --vault-password-file password", &[task]).succeeds();
    assert_eq!(project.read("out"), "from a file, from a value");
}

#[test]
fn cached_facts_are_read() {
    let project = project().env("ANSIBLE_CACHE_PLUGIN", "jsonfile").env("ANSIBLE_CACHE_PLUGIN_CONNECTION", "facts");
    fs::remove_file(project.path("playbox.lock")).unwrap();
    let task = "debug: {msg: '{{ ansible_facts.distribution }} {{ ansible_facts.mounts[0].size_total + generation }}'}";
    run(&project, "", &[task]).succeeds().shows("Débian 5000000007");
}

#[test]
fn an_audit_log_gives_a_draft() {
    let project = project();
    project.write("audit.jsonl", project.read("audit.jsonl").replace("@project", project.root().to_str().unwrap()));
    let draft = project.playbox("policy suggest audit.jsonl").succeeds().hides("denied.example.org").stdout;
    let draft = draft.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in [
        "files: read: - . write: - facts",
        "environment: - CI_JOB programs: true network: - releases.example.org:443",
        "address: web1.example.org:22 users: - deploy become: true",
        "keys: - /home/operator/.ssh/deploy known_hosts: - /home/operator/.ssh/known_hosts",
        "- copy - python:acme.tools.ping",
        "5c5c ceiling: run: - cat",
    ] {
        assert!(draft.contains(part), "{part:?} is missing from {draft}");
    }
}

/// Each item in a folder of WIT, with its `@since`. Its key is its whole text, after the heads of those around it.
fn items(folder: &str) -> BTreeMap<String, Option<String>> {
    let paths = fs::read_dir(repository().join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.filter(|path| path.extension().is_some_and(|extension| extension == "wit"));
    let text: String = files.map(|path| fs::read_to_string(path).unwrap()).collect();
    let is_code = |line: &&str| !line.is_empty() && !line.starts_with("//") && !line.starts_with("package ");
    let mut lines = text.lines().map(str::trim).filter(is_code);
    let (mut items, mut around, mut since) = (BTreeMap::new(), Vec::new(), None);
    while let Some(line) = lines.next() {
        if let Some(version) = line.strip_prefix("@since(version = ") {
            since = Some(version.trim_end_matches(')').to_owned());
        } else if line == "}" {
            around.pop();
        } else {
            let mut item = [&around[..], &[line]].concat();
            match line.strip_suffix('{').and_then(|head| head.split(' ').next()) {
                Some("interface" | "world" | "resource") => around.push(line),
                Some(_) => item.extend(lines.by_ref().take_while(|line| *line != "}")),
                None => {}
            }
            items.insert(item.join(" "), since.take());
        }
    }
    items
}

#[test]
fn the_interface_only_grows_and_each_item_says_since_when() {
    let (released, today) = (items("tests/released/wit"), items("wit"));
    assert!(released.contains_key("interface types { enum effect { observes, changes,"), "{released:#?}");
    for item in released.keys() {
        assert!(today.contains_key(item), "this was released, so it cannot change: {item}");
    }
    for (item, since) in &today {
        let since = since.as_deref().unwrap_or_else(|| panic!("this needs a `@since`: {item}"));
        assert_eq!(since == RELEASED, released.contains_key(item), "this has the wrong `@since`: {item}");
    }
}
