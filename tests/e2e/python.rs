//! Modules and plugins that were written for Ansible, run through the bridge with a real ansible-core.

use std::process::Command;
use std::sync::LazyLock;

use playbox_tests::{Fleet, Project, Response, Run, Server, repository};
use serde_json::{Value, json};

pub static ANSIBLE: LazyLock<String> = LazyLock::new(|| {
    Run::of(Command::new(repository().join("tests/lab/peers")).arg("ansible")).succeeds().stdout.trim().to_owned()
});

/// The playbooks and the role of `tests/python`, with Ansible on the PATH.
fn project() -> Project {
    let project = Project::new().env("PATH", &format!("/usr/bin:/bin:{}", *ANSIBLE));
    Run::of(Command::new("cp").arg("-R").arg(repository().join("tests/python/.")).arg(project.root())).succeeds();
    project
}

/// Runs tasks on the implicit localhost, with the role's modules and plugins in reach.
fn run(project: &Project, flags: &str, tasks: &[&str]) -> Run {
    let head = "- hosts: localhost\n  gather_facts: false\n  tasks:\n  - import_role: {name: own, tasks_from: none}\n";
    project.write("roles/own/tasks/none.yml", "[]");
    project.write("site.yml", tasks.iter().fold(head.to_owned(), |text, task| format!("{text}  - {task}\n")));
    project.playbox(&format!("run site.yml {flags}"))
}

/// Runs one of the playbooks over SSH, and compares all that it saw with what Ansible did.
fn matches_ansible(name: &str, fleet: &Fleet) -> Run {
    let project = project().file("hosts", fleet.inventory());
    let run = project.playbox(&format!("run -i hosts --allow-python -e out=seen.json {name}.yml")).succeeds();
    let read = |file: &str| serde_json::from_str::<Value>(&project.read(file)).expect("the file is JSON");
    let (seen, expected) = (read("seen.json"), read(&format!("expected/{name}.json")));
    for (key, value) in expected.as_object().expect("the recording is an object") {
        assert_eq!(&seen[key], value, "{key}");
    }
    run
}

#[test]
fn a_roles_own_modules_and_plugins_give_ansibles_results() {
    let fleet = Fleet::up(1);
    matches_ansible("own", &fleet).shows("+Hello, world").shows("we have not met").hides("whisper").hides("hunter2");
    assert_eq!(fleet.shell(1, "cat /tmp/greeting /home/deploy/greeting"), "Hello, world\nHello, stranger\n");
}

#[test]
fn modules_and_plugins_of_real_collections_give_ansibles_results() {
    matches_ansible("collections", &Fleet::up(1));
}

#[test]
fn nothing_runs_outside_the_sandbox_until_it_is_allowed() {
    let project = project();
    run(&project, "", &["copy: {content: a, dest: made}", "pairs:"])
        .exits(4)
        .shows("the module `pairs` was written for Ansible")
        .shows("allow it with `--allow-python`, or with `python: [pairs]` in playbox.lock");
    run(&project, "--allow-python", &["python_bridge:"]).exits(4).shows("no module named `python_bridge`");
    assert!(!project.path("made").exists());
}

#[test]
fn the_lock_allows_a_module_a_plugin_or_a_collection_and_nothing_else() {
    let filters = "import sys\nclass FilterModule:\n  \
        def filters(self): return {'listed': lambda _: 'playbox.boot' in sys.modules, 'unlisted': lambda _: 'playbox.boot' in sys.modules}\n";
    let project = project()
        .file("filter_plugins/where.py", filters)
        .file("playbox.lock", "format: 1\npython: [greeting, listed, community.general]\n");
    let show = "debug: {msg: \"{{ 'a' | community.general.dict_kv('key') }}, sandboxed: {{ 1 | listed }} {{ 1 | unlisted }}\"}";
    run(&project, "", &["greeting: {path: made, name: a}", show])
        .succeeds()
        .shows("{'key': 'a'}, sandboxed: False True");
    run(&project, "", &["pairs:"]).exits(4).shows("`python: [pairs]`");
}

#[test]
fn check_and_plan_list_the_tasks_that_would_use_python() {
    let project = project();
    run(&project, "--list-tasks", &["greeting:", "debug: {msg: \"{{ 'a' | shout }}\"}", "ping:"]).succeeds();
    let check = project.playbox("check site.yml --allow-python").succeeds();
    check
        .shows("Would use Python, outside the sandbox:\n  greeting at site.yml:5")
        .shows("the filter shout at site.yml:6");
    let plan = project.playbox("plan site.yml --allow-python").succeeds();
    assert_eq!(plan.stdout.matches("uses Python").count(), 2, "{plan}");
}

#[test]
fn a_plugin_that_replaces_a_built_in_is_never_passed_over() {
    let (project, task) = (project(), ["debug: {msg: \"{{ '/a/b' | basename }}\"}"]);
    run(&project, "", &task).succeeds().shows("\"ours\"");
    run(&project, "--allow-python", &task).succeeds().shows("\"ours\"");
    project.write("action_plugins/ping.py", "");
    run(&project, "--allow-python", &["ping:"]).exits(5).shows("replaces the module `ping`");
}

#[test]
fn omit_passes_through_a_filter_and_is_then_dropped() {
    let source = "class FilterModule:\n    def filters(self): return {'copied': dict}\n";
    let project = project().file("filter_plugins/copying.py", source);
    let tasks = [
        "set_fact: {folder: \"{{ {'path': 'logs', 'mode': omit} | copied }}\"}",
        "assert: {that: \"folder == {'path': 'logs'}\"}",
    ];
    run(&project, "--allow-python", &tasks).succeeds();
    run(&project, "", &tasks).succeeds();
}

#[test]
fn a_sandboxed_action_plugin_can_run_a_bridged_module() {
    let source = "from ansible.plugins.action import ActionBase\nclass ActionModule(ActionBase):\n  \
        def run(self, task_vars): return self._execute_module(module_args=self._task.args | {'name': 'plugin'})\n";
    let project = project().file("action_plugins/greeting.py", source);
    run(&project, "--allow-python", &["greeting: {path: made}"]).recaps("localhost", "changed=1");
    assert_eq!(project.read("made"), "Hello, plugin\n");
}

#[test]
fn a_run_that_uses_no_python_starts_none() {
    let project = project().script("python", "#!/bin/sh\ntouch started\n").env("PLAYBOX_ANSIBLE_PYTHON", "./python");
    run(&project, "--allow-python", &["ping:", "debug: {msg: \"{{ 'a' | upper }}\"}"]).succeeds();
    assert!(!project.path("started").exists());
}

#[test]
fn binaries_and_scripts_need_neither_ansible_nor_python() {
    let project = project().env("PATH", "/usr/bin:/bin").env("PLAYBOX_ANSIBLE_PYTHON", "/nowhere");
    // `cat` returns its arguments as its result.
    project.write("library/mirror", std::fs::read("/bin/cat").expect("there is a cat"));
    let show = "debug: {msg: '{{ back.word }} {{ back.huge }}'}";
    run(
        &project,
        "--allow-python",
        &["{mirror: {word: echo, huge: 123456789012345678901234567890}, register: back}", show],
    )
    .succeeds()
    .shows("echo 123456789012345678901234567890");
    run(&project, "--allow-python", &["greeting:"]).exits(4).shows("`greeting` needs ansible-core");
}

#[test]
fn one_discovered_interpreter_serves_every_task_and_sees_no_argument_on_its_command_line() {
    let source = "import os\nfrom ansible.module_utils.basic import AnsibleModule\n\
        AnsibleModule({'word': {}}).exit_json(parent=os.getppid(), line=open('/proc/self/cmdline').read())\n";
    let project = project().file("library/lineage.py", source);
    let check = "assert: {that: [\"all.results | map(attribute='parent') | unique | length == 1\", \
        \"'classified' not in all.results[0].line\", \"ansible_facts.discovered_interpreter_python is file\"]}";
    let tasks = ["{lineage: {word: classified}, loop: [1, 2, 3], register: all}", check];
    run(&project, "--allow-python -e ansible_python_interpreter=auto", &tasks).succeeds().shows("first Python found");
}

#[test]
fn a_timeout_stops_the_module_and_the_next_task_runs() {
    let project = project();
    let slow = "{greeting: {path: late, name: a, wait: 200}, timeout: 2, ignore_errors: true}";
    run(&project, "--allow-python", &[slow, "greeting: {path: made, name: b}"])
        .recaps("localhost", "ignored=1 changed=1");
    assert!(!project.path("late").exists());
}

#[test]
fn aws_ec2_lists_instances_whose_tags_are_never_templates() {
    let listing = "<DescribeInstancesResponse><reservationSet><item><ownerId>1</ownerId><reservationId>r-1</reservationId>\
        <instancesSet><item><instanceId>i-1</instanceId><privateIpAddress>127.0.0.9</privateIpAddress>\
        <launchTime>2020-01-02T03:04:05.000Z</launchTime><placement><availabilityZone>us-east-1a</availabilityZone></placement>\
        <tagSet><item><key>role</key><value>web</value></item><item><key>note</key><value>{{ 6 * 7 }}</value></item></tagSet>\
        </item></instancesSet></item></reservationSet></DescribeInstancesResponse>";
    let server = Server::start(move |_| Response::new(200, listing));
    let source = json!({
        "plugin": "amazon.aws.aws_ec2", "endpoint_url": server.url(), "regions": ["us-east-1"],
        "access_key": "test", "secret_key": "test", "hostnames": ["instance-id"],
        "keyed_groups": [{"key": "ec2_tags.role", "prefix": "role"}], "compose": {"address": "private_ip_address"},
    });
    let project = project().env("AWS_ENDPOINT_URL", &server.url()).file("cloud.aws_ec2.yml", source.to_string());
    let show = "adhoc role_web -i cloud.aws_ec2.yml -m debug -a 'msg=\"{{ address }} {{ ec2_tags.note }}\"'";
    for flags in ["", "--allow-python"] {
        project.playbox(&format!("{show} {flags}")).succeeds().shows("i-1 |").shows("127.0.0.9 {{ 6 * 7 }}");
    }
}

#[test]
fn a_policy_forbids_python_or_confines_it_and_the_audit_log_shows_it() {
    let outside = Project::new().file("secret", "canary");
    let filter = "class FilterModule:\n  def filters(self):\n    return {'peek': lambda path: open(path).read()}\n";
    let project =
        project().file("filter_plugins/peek.py", filter).env("PLAYBOX_ANSIBLE_PYTHON", &format!("{}/python", *ANSIBLE));
    let secret = outside.path("secret").display().to_string();
    let peek = format!("{{debug: {{msg: \"{{{{ '{secret}' | peek }}}}\"}}, ignore_errors: true}}");
    let overwrite = format!("{{greeting: {{path: {secret}, name: b}}, ignore_errors: true}}");
    let tasks = ["greeting: {path: made, name: a}", &peek, "debug: {msg: \"{{ 'a' | shout }}\"}", &overwrite];
    let under = |modules: &str| {
        let prefix = std::path::Path::new(&*ANSIBLE).parent();
        let files = json!({"read": [prefix], "write": [project.root()]});
        let rules = format!("version: 1\nfiles: {files}\nenvironment: [PLAYBOX_ANSIBLE_PYTHON]\nprograms: true\n");
        outside.write("policy.yml", format!("{rules}modules: {modules}\n"));
        let (policy, audit) = (outside.path("policy.yml"), outside.path("audit.jsonl"));
        run(&project, &format!("--allow-python --policy {} --audit {}", policy.display(), audit.display()), &tasks)
    };
    under("[builtin]").exits(4).shows("python:greeting");
    assert!(!project.path("made").exists());
    under("[builtin, 'python:*']").recaps("localhost", "ignored=2 changed=1").shows("A!").hides("canary");
    assert_eq!(outside.read("secret"), "canary");
    let audit = outside.read("audit.jsonl");
    assert!(["python_bridge", "\"greeting\"", "\"shout\""].iter().all(|entry| audit.contains(entry)), "{audit}");
    run(&project, "--allow-python", &tasks[1..2]).succeeds().shows("canary");
}

#[test]
fn what_a_plugin_prints_is_masked() {
    let source = "from ansible.utils.display import Display\n\
        class FilterModule:\n    def filters(self): return {'loud': lambda text: [print(text), Display().display(text)]}\n";
    let project =
        project().file("filter_plugins/loud.py", source).file("password", "x").file("vault", "a: hunter2-Xk9");
    project.playbox("vault encrypt --vault-password-file password vault").succeeds();
    for way in ["", "--allow-python"] {
        let flags = format!("{way} -e @vault --vault-password-file password");
        run(&project, &flags, &["debug: {var: a | loud}"]).succeeds().shows("printed: ********").hides("hunter2");
    }
}
