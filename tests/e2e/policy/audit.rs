//! The audit log, and the policy that is drafted from it.

use playbox_tests::{Response, Server};
use serde_json::{Value, json};

use super::Runner;

pub fn has_record(runner: &Runner, wanted: Value) -> bool {
    let log = runner.project.read("../log");
    let mut records = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    records.any(|record| wanted.as_object().unwrap().iter().all(|(key, value)| record[key] == *value))
}

#[test]
fn a_draft_allows_the_run_that_it_came_from_and_no_more() {
    let server = Server::start(|_| Response::new(200, ""));
    let mut runner = Runner::new("");
    runner.variables.push(("STAGE", "test".into()));
    runner.write("../private/shared.txt", "shared");
    runner.write("../private/other.txt", "other");
    runner.write("out/.keep", "");
    runner.tasks(&[
        r#"{name: Write, copy: {content: "{{ lookup('file', '@private/shared.txt') }} {{ lookup('env', 'STAGE') }}", dest: out/a}}"#,
        &format!("uri: {{url: '{}/path?token=hush'}}", server.url()),
    ]);
    runner.freely("run site.yml --audit ../log").recaps("localhost", "ignored=0");
    let target = runner.project.path("out/a");
    assert!(has_record(
        &runner,
        json!({"task": "Write", "host": "localhost", "module": "copy", "call": "files.apply", "target": target})
    ));
    assert!(has_record(
        &runner,
        json!({"task": "Write", "call": "engine.open", "target": runner.private("shared.txt")})
    ));
    assert!(
        runner.project.read("../log").contains(r#""digest":"sha256:"#)
            && !runner.project.read("../log").contains("hush")
    );

    let draft = runner.freely("policy suggest ../log").succeeds().stdout;
    let expected = format!(
        "version: 1\nfiles:\n  read:\n  - {}\n  - .\n  write:\n  - out\nenvironment:\n- STAGE\nnetwork:\n- 127.0.0.1:{}\nmodules:\n- copy\n- uri\n",
        runner.private("shared.txt"),
        server.port
    );
    assert_eq!(draft.split_once('\n').unwrap().1, expected);
    runner.write("../policy.yml", &draft);
    runner.write("out/a", "stale");
    runner.confined("run site.yml").recaps("localhost", "changed=1 ignored=0");
    assert_eq!(runner.project.read("out/a"), "shared test");

    runner.tasks(&[r#"{name: Peek, debug: {msg: "{{ lookup('file', '@private/other.txt') }}"}}"#, "command: id"]);
    runner.confined("run site.yml --audit ../log").recaps("localhost", "ignored=2");
    assert!(has_record(
        &runner,
        json!({"task": "Peek", "denied": true, "rule": "files.read", "target": runner.private("other.txt")})
    ));
    assert!(has_record(&runner, json!({"module": "command", "denied": true, "rule": "modules"})));
    assert_eq!(runner.freely("policy suggest ../log").stdout, draft);
}

#[test]
fn nothing_happens_that_cannot_be_logged() {
    let runner = Runner::new("");
    runner.tasks(&["command: touch made"]);
    runner.freely("run site.yml --audit /dev/full").shows("without its audit log");
    assert!(!runner.project.path("made").exists());
}

#[test]
fn what_is_only_tried_ahead_is_not_logged() {
    let logs = ["never", "always"].map(|prefetch| {
        let runner = Runner::new("");
        runner.write("templates/first.j2", "first");
        runner.write("templates/second.j2", "second");
        runner.write("first", "first");
        runner.write("second", "second");
        runner.tasks(&[
            "{name: One, template: {src: first.j2, dest: first}}",
            "{name: Two, template: {src: second.j2, dest: second}}",
        ]);
        runner.freely(&format!("run site.yml --prefetch {prefetch} --audit ../log")).recaps("localhost", "changed=0");
        let root = runner.project.root().to_str().unwrap().to_owned();
        let entry = |line: &str| {
            let record: Value = serde_json::from_str(&line.replace(&root, "")).unwrap();
            json!([record["task"], record["call"], record["target"]])
        };
        let log = runner.project.read("../log");
        log.lines().map(entry).filter(|entry| !entry[0].is_null()).collect::<Vec<_>>()
    });
    assert!(logs[0].contains(&json!(["Two", "engine.open", "/templates/second.j2"])), "{logs:#?}");
    assert_eq!(logs[0], logs[1]);
}
