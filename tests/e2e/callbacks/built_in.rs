//! The built-in callbacks, beside their namesakes.

use std::fs;

use playbox_tests::{Project, Run};
use serde_json::Value;

use super::{with_both, with_playbook, without};

const VARYING: [&str; 4] = ["id", "start", "end", "_timestamp"];

/// Reads a folder's files in the order of their names, and removes it for the next run.
fn take(project: &Project, folder: &str) -> String {
    let mut files: Vec<_> = fs::read_dir(project.path(folder)).unwrap().map(|file| file.unwrap().path()).collect();
    files.sort();
    let text = files.iter().map(|file| fs::read_to_string(file).unwrap()).collect();
    fs::remove_dir_all(project.path(folder)).map(|()| text).unwrap()
}

fn without_digits(text: &str) -> String {
    text.replace(|character: char| character.is_ascii_digit(), "0")
}

#[test]
fn json_junit_and_the_log_say_what_ansibles_do() {
    let project = with_playbook(Project::new()).file("ansible.cfg", "[callback_log_plays]\nlog_folder = log");
    let settings = [
        ("ANSIBLE_STDOUT_CALLBACK", "json"),
        ("ANSIBLE_SHOW_CUSTOM_STATS", "true"),
        ("ANSIBLE_CALLBACKS_ENABLED", "junit,community.general.log_plays"),
        ("JUNIT_OUTPUT_DIR", "junit"),
        ("JUNIT_TASK_CLASS", "true"),
        ("JUNIT_FAIL_ON_IGNORE", "true"),
        ("JUNIT_TASK_RELATIVE_PATH", "roles"),
    ];
    let cases = "import glob, xml.etree.ElementTree as tree\nsuite = tree.parse(*glob.glob('junit/site-*.xml')).getroot()[0]\n\
                 print([suite.get(key) for key in ('name', 'tests', 'errors', 'failures', 'skipped')])\n\
                 for case in suite: print(case.get('classname'), case.get('name'), case[0].tag)";
    let read = |run: Run| {
        let cases = Run::of(&mut project.program("python3", ["-c", cases])).succeeds().stdout;
        assert!(!take(&project, "junit").contains("hunter22"));
        let entry = |line: &str| {
            let (head, result) = line.split_once(" - {")?;
            Some((head.split_once(" - ")?.1.to_owned(), serde_json::from_str::<Value>(&format!("{{{result}")).ok()?))
        };
        let log: Vec<_> = take(&project, "log").lines().filter_map(entry).collect();
        (without(&run.json(), &VARYING), run.stdout.lines().count(), cases, log)
    };
    let (theirs, ours) = with_both(&project, &settings, read);
    assert!(ours.3.len() > 20);
    assert_eq!((&theirs.0, theirs.1), (&ours.0, ours.1));
    assert_eq!(theirs.2, ours.2);
    assert_eq!(theirs.3, ours.3);
}

#[test]
fn json_lines_and_the_profiles_print_what_ansibles_do() {
    let settings = [
        ("ANSIBLE_STDOUT_CALLBACK", "ansible.posix.jsonl"),
        ("ANSIBLE_CALLBACKS_ENABLED", "ansible.posix.timer,profile_tasks"),
        ("PROFILE_TASKS_SORT_ORDER", "none"),
        ("PROFILE_TASKS_TASK_OUTPUT_LIMIT", "9"),
        ("PROFILE_TASKS_DATETIME_FORMAT", "iso8601"),
    ];
    let line = |line: &str| match serde_json::from_str(line) {
        Ok(event) => without(&event, &VARYING),
        // On a busy machine, a time can have more digits.
        Err(_) => without_digits(line.trim()).replace("00 seconds", "0 seconds").replace("- 00.", "-- 0.").into(),
    };
    let read = |run: Run| run.stdout.lines().map(line).collect::<Vec<_>>();
    let (theirs, ours) = with_both(&with_playbook(Project::new()), &settings, read);
    theirs.iter().zip(&ours).for_each(|(theirs, ours)| assert_eq!(theirs, ours));
    assert_eq!(theirs.len(), ours.len());
}

#[test]
fn the_profile_of_roles_sums_up_by_role_and_by_action() {
    let settings = "[defaults]\ncallbacks_enabled = profile_roles\n[callback_profile_roles]\nsummary_only = yes";
    let run = with_playbook(Project::new()).file("ansible.cfg", settings).playbox("run -i hosts site.yml").exits(2);
    let (tasks, recap) = run.stdout.split_once("ROLES RECAP").unwrap();
    assert!(!tasks.contains("(0:00:"), "{run}");
    let mut rows: Vec<_> = recap.lines().filter_map(|line| Some(line.split_once(" --")?.0)).collect();
    rows.sort_unstable();
    assert_eq!(
        rows,
        ["assert", "debug", "fail", "file", "include_tasks", "meta", "set_fact", "set_stats", "total", "web"]
    );
}

#[test]
fn standard_output_holds_nothing_but_the_json_that_was_asked_for() {
    let playbook = "- {hosts: localhost, gather_facts: false, strategy: free, tasks: [pause: {seconds: 1}, ping: ]}";
    let project = Project::new().env("ANSIBLE_STDOUT_CALLBACK", "json").file("site.yml", playbook);
    let document = project.playbox("run -vv site.yml").succeeds().shows("Pausing").json();
    assert_eq!(document["plays"][0]["tasks"][1]["hosts"]["localhost"]["ping"], "pong");
    let ad_hoc = project.env("ANSIBLE_LOAD_CALLBACK_PLUGINS", "1").playbox("adhoc localhost -m ping").succeeds();
    assert_eq!(ad_hoc.json()["stats"]["localhost"]["ok"], 1);
}

#[test]
fn a_report_has_no_secret_argument_and_does_not_pass_over_a_lost_host() {
    let playbook = "- hosts: all\n  gather_facts: false\n  tasks: [uri: {url: 'http://x', url_password: hunter22}]";
    let project = Project::new()
        .file("site.yml", playbook)
        .file("hosts", "gone ansible_ssh_executable=/bin/false")
        .env("ANSIBLE_CALLBACKS_ENABLED", "junit")
        .env("JUNIT_OUTPUT_DIR", "junit");
    project.playbox("run -i hosts site.yml").exits(4);
    let report = take(&project, "junit");
    assert!(report.contains(r#"errors="1""#) && report.contains("url_password=********"), "{report}");
}

#[test]
fn a_callback_that_is_missing_misset_or_cannot_write_fails_the_run() {
    let project = Project::new().file("site.yml", "- {hosts: localhost, gather_facts: false, tasks: [ping: ]}");
    let run = |settings: [(&str, &str); 2]| Run::of(project.command(["run", "site.yml"]).envs(settings));
    let (stdout, enabled) = ("ANSIBLE_STDOUT_CALLBACK", "ANSIBLE_CALLBACKS_ENABLED");
    run([(stdout, "acme.tools.xml"), (enabled, "timer")])
        .exits(5)
        .shows("`acme.tools.xml` was not found")
        .hides("PLAY");
    run([(stdout, "junit"), (enabled, "timer")]).exits(5).shows("not a stdout callback");
    run([(enabled, "profile_tasks"), ("PROFILE_TASKS_SORT_ORDER", "up")]).exits(1).shows("SORT_ORDER").hides("PLAY");
    run([(enabled, "log_plays"), ("ANSIBLE_LOG_FOLDER", "site.yml/log")])
        .exits(1)
        .shows("cannot write")
        .recaps("localhost", "ok=1");
}
