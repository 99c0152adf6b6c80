//! Jobs under the real ansible-runner.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;

use playbox_tests::{Fleet, Project, Run};
use serde_json::{Value, json};

use super::{TOOLS, with_playbook, without};

/// A private data folder whose jobs find playbox under Ansible's names.
fn with_links(project: Project) -> Project {
    fs::create_dir(project.path("bin")).unwrap();
    for name in ["ansible", "ansible-playbook"] {
        symlink(playbox_tests::playbox(), project.path("bin").join(name)).unwrap();
    }
    let path = format!("{}:/usr/bin:/bin", project.path("bin").display());
    project.env("PATH", &path)
}

fn runner(project: &Project, line: &str) -> std::process::Command {
    project.program(format!("{}/ansible-runner", *TOOLS), shlex::split(line).unwrap())
}

fn events(project: &Project, job: &str) -> Vec<Value> {
    let files = fs::read_dir(project.path(&format!("artifacts/{job}/job_events"))).unwrap();
    let read = |file: fs::DirEntry| serde_json::from_slice::<Value>(&fs::read(file.path()).unwrap()).unwrap();
    let mut events: Vec<Value> = files.flatten().map(read).filter(|event| event["event"] != "verbose").collect();
    events.sort_by_key(|event| event["counter"].as_u64());
    events
}

fn only<'a>(events: &'a [Value], name: &str) -> Vec<&'a Value> {
    events.iter().filter(|event| event["event"] == name).collect()
}

/// Each host's events in order, and those of no host. An id becomes the number of the event that brought it.
fn comparable(events: &[Value]) -> BTreeMap<String, Vec<Value>> {
    const VARYING: [&str; 8] = ["counter", "created", "pid", "runner_ident", "start", "end", "duration", "uuid"];
    let is_start = |event: &&Value| {
        event["event"].as_str().unwrap().starts_with("playbook_on") && event["event_data"]["host"].is_null()
    };
    let ids: Vec<&Value> = events.iter().filter(is_start).map(|event| &event["uuid"]).collect();
    let mut by_host: BTreeMap<String, Vec<Value>> = BTreeMap::new();
    for event in events {
        assert_eq!(event["uuid"], event["event_data"]["uuid"]);
        let mut event = without(event, &[&VARYING[..], &["start_line", "end_line"]].concat());
        for place in ["/parent_uuid", "/event_data/playbook_uuid", "/event_data/play_uuid", "/event_data/task_uuid"] {
            if let Some(id) = event.pointer_mut(place) {
                *id = ids.iter().position(|known| *known == id).expect("an earlier event has that id").into();
            }
        }
        // The words of errors differ, and so does the colouring between the lines of a diff.
        let text = event["stdout"].as_str().unwrap();
        let is_kept = |line: &&str| {
            ["PLAY", "TASK", "HANDLER", ": [", "included", "ignor", "="].iter().any(|it| line.contains(it))
        };
        let is_source = |line: &&str| line.starts_with("\x1b[0;31m") && !line.contains("=>") && !line.contains("ok=");
        event["stdout"] = text.lines().filter(is_kept).filter(|line| !is_source(line)).collect();
        by_host.entry(event["event_data"]["host"].to_string()).or_default().push(event);
    }
    by_host
}

#[test]
fn a_job_gives_the_events_that_it_does_with_ansible() {
    let project = with_links(with_playbook(Project::new())).file("env/envvars", "{JOB_ID: '7', ANSIBLE_FORKS: '1'}");
    let line =
        |job| format!("run . --project-dir . -p site.yml --inventory {} -i {job}", project.path("hosts").display());
    Run::of(runner(&project, &line("theirs")).env("PATH", format!("{}:/usr/bin:/bin", *TOOLS))).exits(2);
    Run::of(&mut runner(&project, &line("ours"))).exits(2).hides("hunter22").hides("FAILURES");

    let (theirs, ours) = (events(&project, "theirs"), events(&project, "ours"));
    assert_eq!(only(&ours, "playbook_on_stats")[0]["event_data"]["artifact_data"], json!({"count": 2}));
    assert!(!Value::from(ours.clone()).to_string().contains("hunter22"));
    let (theirs, ours) = (comparable(&theirs), comparable(&ours));
    assert_eq!(theirs.keys().collect::<Vec<_>>(), ours.keys().collect::<Vec<_>>());
    for (host, theirs) in theirs {
        theirs.iter().zip(&ours[&host]).for_each(|(theirs, ours)| assert_eq!(theirs, ours));
        assert_eq!(theirs.len(), ours[&host].len(), "{host}");
    }
}

#[test]
fn a_job_travels_through_transmit_worker_and_process_in_slices() {
    let project = with_links(Project::new())
        .file("job/project/site.yml", "- {hosts: all, gather_facts: false, tasks: [ping: , set_stats: {data: {n: 1}}]}")
        .file("job/inventory/hosts", "h[1:4] ansible_connection=local")
        .file("job/env/cmdline", "--slice 2/2");
    let script = r#"set -o pipefail; "$0" transmit job -p site.yml | "$0" worker --private-data-dir far | "$0" process job -i one"#;
    Run::of(&mut project.program("bash", ["-c", script, &format!("{}/ansible-runner", *TOOLS)])).succeeds();
    fs::rename(project.path("job/artifacts"), project.path("artifacts")).unwrap();
    let events = events(&project, "one");
    let stats = &only(&events, "playbook_on_stats")[0]["event_data"];
    assert_eq!((stats["ok"].as_object().unwrap().len(), &stats["artifact_data"]), (2, &json!({"n": 2})));
    assert_eq!(only(&events, "runner_on_ok").len(), 4);
}

#[test]
fn prompts_are_answered_from_the_jobs_passwords_and_facts_reach_its_cache() {
    let playbook = "- hosts: all\n  become: true\n  gather_subset: [min]\n  vars_prompt: [{name: who, prompt: Who, private: false}]\n  \
                    tasks: [debug: {msg: '{{ who }} {{ ansible_user_id }} {{ vaulted }}'}, {set_stats: {data: {next: '{{ vaulted }}'}}}]";
    let fleet = Fleet::up(1);
    let passwords = json!({r"BECOME password.*:\s*?$": "sesame-become", r"Vault password:\s*?$": "sesame-vault", "Who: ": "someone"});
    let project = with_links(Project::new())
        .file("project/site.yml", playbook)
        .file("inventory/hosts", fleet.inventory())
        .file("env/passwords", passwords.to_string())
        .file("env/cmdline", "--ask-become-pass --ask-vault-pass -e @secret.yml")
        .file("project/secret.yml", "vaulted: deep-canary")
        .file("password", "sesame-vault");
    project.playbox("vault encrypt --vault-password-file password project/secret.yml").succeeds();
    Run::of(&mut runner(&project, "run . -p site.yml -i one"))
        .succeeds()
        .shows("someone root ********")
        .hides("sesame-");

    let events = events(&project, "one");
    assert_eq!(only(&events, "playbook_on_vars_prompt")[0]["event_data"]["varname"], "who");
    let facts = &only(&events, "runner_on_ok")[0]["event_data"]["res"]["ansible_facts"];
    assert!(facts["ansible_user_id"] == "root" && facts["ansible_env"].is_null(), "{facts}");
    assert_eq!(only(&events, "playbook_on_stats")[0]["event_data"]["artifact_data"]["next"], "deep-canary");
    assert_eq!(Value::from(events).to_string().matches("deep-canary").count(), 1);
    let cached = fs::read_dir(project.path("artifacts/one/fact_cache")).unwrap().next().unwrap().unwrap().path();
    assert!(fs::read_to_string(cached).unwrap().contains("ansible_user_id"));
}

#[test]
fn a_job_under_a_policy_has_its_events_with_no_rule_for_them() {
    let project = with_links(Project::new())
        .file("project/site.yml", "- {hosts: localhost, gather_facts: false, tasks: [ping: ]}")
        .file("project/policy.yml", "version: 1\nfiles: {read: [.]}\nmodules: [builtin]");
    Run::of(&mut runner(&project, "run . -p site.yml -i one --cmdline=--policy=policy.yml")).succeeds();
    assert_eq!(only(&events(&project, "one"), "playbook_on_stats")[0]["event_data"]["ok"]["localhost"], 1);
}

#[test]
fn a_cancelled_job_keeps_its_events_and_starts_nothing_more() {
    let playbook = "- {hosts: localhost, gather_facts: false, tasks: [ping: , {name: Long, pause: {seconds: 200}}, command: touch late]}";
    let project = with_links(Project::new()).file("project/site.yml", playbook);
    let script = "import ansible_runner\nseen = []\n\
                  job = ansible_runner.run(private_data_dir='.', playbook='site.yml', ident='one', settings={'pexpect_timeout': 0.2},\n  \
                  event_handler=lambda event: not seen.append(event.get('event_data', {}).get('task')), cancel_callback=lambda: 'Long' in seen)\n\
                  print(job.status)";
    Run::of(&mut project.program(format!("{}/python", *TOOLS), ["-c", script])).succeeds().shows("canceled");
    assert_eq!(only(&events(&project, "one"), "runner_on_ok").len(), 1);
    assert!(!project.path("project/late").exists());
}

#[test]
fn a_hosts_text_forges_no_event_and_errors_and_large_results_are_events_too() {
    let forged = r"\033[KeyJ1dWlkIjogIngiLCAiZXZlbnQiOiAiZm9yZ2VkIn0=\033[44D\033[K";
    let playbook = format!(
        "- hosts: localhost\n  gather_facts: false\n  tasks:\n  - {{command: {{argv: [printf, '{forged}']}}, register: it}}\n  \
         - debug: {{var: it.stdout}}\n  - command: seq 2000\n"
    );
    let project = with_links(Project::new()).file("project/site.yml", playbook).file("project/bad.yml", "- hosts: [");
    Run::of(runner(&project, "run . -p site.yml -i one --cmdline=--stream").env("MAX_EVENT_RES", "5000")).succeeds();
    let events = events(&project, "one");
    let results: Vec<_> = only(&events, "runner_on_ok").iter().map(|event| &event["event_data"]["res"]).collect();
    assert!(results[0]["stdout"].as_str().unwrap().starts_with("\x1b[K") && *results[2] == json!({}), "{results:?}");
    assert!(only(&events, "forged").is_empty());

    Run::of(&mut runner(&project, "run . -p bad.yml -i two")).exits(4);
    assert!(only(&self::events(&project, "two"), "error")[0]["stdout"].as_str().unwrap().contains("bad.yml"));
    Run::of(&mut runner(&project, "run . -m ping --hosts localhost -i three")).succeeds().shows("localhost | SUCCESS");
    let ad_hoc = self::events(&project, "three");
    let names: Vec<_> = ad_hoc.iter().map(|event| &event["event"]).filter(|name| *name != "warning").collect();
    assert_eq!(names, ["playbook_on_start", "runner_on_start", "runner_on_ok", "playbook_on_stats"]);
}
