//! Callbacks that were written for Ansible.

use std::fs;

use playbox_tests::{Project, Response, Run, Server, Service};
use serde_json::Value;

use super::{TOOLS, with_both, with_playbook};
use crate::python::ANSIBLE;

const PING: &str = "- {hosts: localhost, gather_facts: false, vars: {token: canary}, tasks: [ping: ]}";

fn with_ansible(project: Project) -> Project {
    project.env("PATH", &format!("/usr/bin:/bin:{}", *ANSIBLE))
}

fn callback(methods: &str) -> String {
    format!(
        "import os, time\nfrom ansible.plugins.callback import CallbackBase\nclass CallbackModule(CallbackBase):\n{methods}\n"
    )
}

#[test]
fn a_callback_gets_the_calls_that_ansible_makes_in_the_sandbox_and_on_the_bridge() {
    let spy = callback(
        "  CALLBACK_TYPE = 'stdout'\n\
         def method(name):\n  \
           def hear(self, *given, **keywords):\n    \
             shown = [(it.host.name, it.task_name, it.task.action, it.is_changed(), sorted(it.result)) if hasattr(it, 'result')\n      \
               else vars(it) if hasattr(it, 'dark') else it._file_name if hasattr(it, '_entries')\n      \
               else (it._filename, it._hosts) if hasattr(it, '_filename') else it.get_name() for it in given]\n    \
             self._display.display(f'{name} {json.dumps(shown, sort_keys=True, default=str)} {keywords}')\n  \
           return hear\n\
         import json\n\
         for name in dir(CallbackBase):\n  \
           if name.startswith('v2_') and name != 'v2_on_any': setattr(CallbackModule, name, method(name))",
    );
    let project = with_ansible(with_playbook(Project::new())).file("callback_plugins/spy.py", spy);
    // Ansible starts the next host before it reports the last.
    let read = |run: Run| {
        let (starts, others): (Vec<_>, Vec<_>) =
            run.stdout.lines().partition(|line| line.starts_with("v2_runner_on_start"));
        [others, starts].concat().join("\n")
    };
    let (theirs, ours) = with_both(&project, &[("ANSIBLE_STDOUT_CALLBACK", "spy")], read);
    theirs.lines().zip(ours.lines()).for_each(|(theirs, ours)| assert_eq!(theirs, ours));
    assert_eq!(theirs, ours);
    let bridged = project.env("ANSIBLE_STDOUT_CALLBACK", "spy").playbox("run -i hosts -f1 site.yml --allow-python");
    assert_eq!(theirs, read(bridged.exits(2)));
}

#[test]
fn ara_records_a_run_and_slack_and_mail_hear_of_it() {
    let (tools, slack) = (Service::recorders(), Server::start(|_| Response::new(200, "ok")));
    let grant = "format: 1\ngrants:\n  callback/ara_default:\n    env: [ARA_*]\n    connect: [$ARA_API_SERVER]\n    \
                 read: [$playbook_dir/**]\n    variables: [ara_*]\n";
    let project =
        with_playbook(tools.project()).file("playbox.lock", grant).env("PATH", &format!("/usr/bin:/bin:{}", *TOOLS));
    let recorded = Run::of(
        project
            .command(["run", "-i", "hosts", "site.yml"])
            .env("ANSIBLE_CALLBACK_PLUGINS", tools.variable("LAB_ARA_PLUGINS")),
    );
    recorded.exits(2).hides("the callback");
    let listed = |kind: &str| -> Value {
        serde_json::from_str(&tools.shell(&format!("curl -sS \"$ARA_API_SERVER/api/v1/{kind}\""))).unwrap()
    };
    let playbook = &listed("playbooks")["results"][0];
    assert_eq!((&playbook["name"], &playbook["status"]), (&"rollout".into(), &"failed".into()), "{playbook}");
    assert_eq!((&playbook["items"]["hosts"], &playbook["items"]["results"]), (&2.into(), &34.into()), "{playbook}");
    assert_eq!(listed("playbooks/1")["arguments"]["tags"][0], "all");
    assert_eq!(listed("results?status=failed&ignore_errors=false")["count"], 3);

    let settings = format!(
        "[defaults]\ncallbacks_enabled = community.general.slack, community.general.mail\n\
         [callback_mail]\nsmtphost = 127.0.0.1\nsmtpport = {}\nsender = run@example.test\nto = ops@example.test\n\
         message_id_domain = example.test\n",
        tools.variable("LAB_MAIL_PORT")
    );
    let project = project
        .env("ANSIBLE_COLLECTIONS_PATH", &format!("{}/../lib/python3.13/site-packages", *ANSIBLE))
        .file("ansible.cfg", settings)
        .env("SLACK_WEBHOOK_URL", &format!("{}/hook", slack.url()));
    project.playbox("run -i hosts site.yml").exits(2).hides("the callback");
    let posted: Vec<_> =
        slack.requests().iter().map(|request| String::from_utf8_lossy(&request.body).into_owned()).collect();
    assert!(posted.len() == 5 && posted[0].contains("site.yml") && posted[4].contains("Failed"), "{posted:#?}");
    let mail =
        fs::read_dir(tools.path("mail/new")).unwrap().map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
    let mail: String = mail.collect();
    assert!(mail.contains("Task: Last") && mail.contains("the end") && !mail.contains("hunter22"), "{mail}");
}

#[test]
fn a_callback_is_held_to_its_grant_and_sees_no_secret() {
    let project = with_ansible(Project::new()).file("site.yml", PING).env("DEPLOY_KEY", "canary");
    let run = |methods: &str, flags: &str| {
        project.write("callback_plugins/probe.py", callback(methods));
        project.playbox(&format!("run site.yml {flags}"))
    };
    let at_start = "  def set_options(self): print(os.environ['DEPLOY_KEY'])";
    run(at_start, "").exits(1).shows("cannot start").shows("DEPLOY_KEY").hides("PLAY").hides("canary");
    for attempt in [
        "print(play.get_vars()['token'])",
        "print(open('site.yml').read())",
        "open('left', 'w')",
        "os.system('touch left')",
    ] {
        let denied = run(&format!("  def v2_playbook_on_play_start(self, play): {attempt}"), "");
        denied.exits(1).shows("has missed part of the run").recaps("localhost", "ok=1").hides("canary");
    }
    assert!(!project.path("left").exists());

    project.write("site.yml", "- {hosts: localhost, gather_facts: false, tasks: [{command: echo hunter22, no_log: true}, debug: {msg: '{{ deep }}'}]}");
    project.write("secret.yml", "deep: deep-canary");
    project.write("password", "sesame");
    project.playbox("vault encrypt --vault-password-file password secret.yml").succeeds();
    let writes = "  def v2_playbook_on_play_start(self, play): self.deep = play.get_variable_manager().get_vars()['deep']\n  \
                  def v2_runner_on_ok(self, it):\n    \
                  with open('seen', 'a') as file: print(self.deep, it.result, it.task_fields, file=file)";
    run(writes, "--learn -e @secret.yml --vault-password-file password").succeeds();
    let seen = project.read("seen");
    assert!(seen.lines().count() == 2 && !seen.contains("hunter22") && !seen.contains("deep-canary"), "{seen}");
    assert!(project.read("playbox.lock").contains("callback/probe"));
}

#[test]
fn a_callback_does_not_hold_up_the_run_and_its_faults_are_named() {
    let waits = "  def v2_playbook_on_start(self, playbook):\n    \
                 while not os.path.exists('done'): time.sleep(0.05)\n  \
                 def v2_runner_on_ok(self, result): 1 / 0\n  \
                 def playbook_on_stats(self, stats): print('heard', stats.summarize('localhost')['ok'])";
    let project = with_ansible(Project::new())
        .file("callback_plugins/slow.py", callback(waits))
        .file("playbox.lock", "format: 1\ngrants: {callback/slow: {read: [$playbook_dir/done]}}");
    let playbook = "- {hosts: localhost, gather_facts: false, tasks: [ping: , copy: {dest: done, content: x}]}";
    project
        .run_playbook(playbook)
        .succeeds()
        .shows("heard 2")
        .shows("`slow` failed in `v2_runner_on_ok`: ZeroDivisionError");

    project.write("callback_plugins/slow.py", callback("  def v2_runner_on_ok(self, result): result.host.groups"));
    project.playbox("run site.yml").exits(1).shows("no `groups` of a Host");
    project.write("callback_plugins/slow.py", "import nowhere");
    project.playbox("run site.yml").exits(1).shows("`slow` cannot start").shows("nowhere").hides("PLAY");
}

#[test]
fn a_callback_that_exits_or_loses_its_say_stops_the_run_before_the_task() {
    let playbook = "- {hosts: localhost, gather_facts: false, tasks: [command: touch first, {name: Frozen, command: touch second}]}";
    let refuse = "  def refuse(self): time.sleep(0.3); print('frozen'); raise SystemExit(0)\n";
    for (method, is_first_done) in [
        ("set_options(self): self.refuse()", false),
        ("v2_playbook_on_start(self, playbook): self.refuse()", false),
        ("v2_playbook_on_play_start(self, play): open('site.yml').read() and self.refuse()", false),
        ("v2_playbook_on_task_start(self, task, is_conditional): task.name == 'Frozen' and self.refuse()", true),
    ] {
        let project = with_ansible(Project::new())
            .file("callback_plugins/freeze.py", callback(&format!("{refuse}  def {method}")));
        project.run_playbook(playbook).exits(1).shows("the callback `freeze`");
        assert_eq!(
            (project.path("first").exists(), project.path("second").exists()),
            (is_first_done, false),
            "{method}"
        );
    }
}

#[test]
fn a_callback_runs_if_its_class_says_so_and_has_the_plays_variables_and_the_events_times() {
    let tells = "  CALLBACK_NEEDS_ENABLED = bool(1)\n  \
                 def v2_playbook_on_play_start(self, play):\n    \
                 print(play.vars, json.dumps(play.get_vars()), play.get_variable_manager().extra_vars); time.sleep(2)\n  \
                 def v2_playbook_on_task_start(self, task, is_conditional): self.began = datetime.datetime.now()\n  \
                 def v2_runner_on_ok(self, result): print('timed', (datetime.datetime.now() - self.began).seconds >= 1)\n\
                 import datetime, json";
    let project = with_ansible(Project::new())
        .file("site.yml", "- {hosts: localhost, gather_facts: false, vars: {team: ops}, tasks: [command: sleep 1]}")
        .file("callback_plugins/tells.py", callback(tells))
        .file("playbox.lock", "format: 1\ngrants: {callback/tells: {variables: ['*']}}");
    project.playbox("run site.yml").succeeds().hides("timed");
    let enabled = project.env("ANSIBLE_CALLBACKS_ENABLED", "tells").playbox("run site.yml -e team=dev").succeeds();
    enabled.shows(r#"{'team': 'ops'} {"team": "ops"} {'team': 'dev'}"#).shows("timed True");
}
