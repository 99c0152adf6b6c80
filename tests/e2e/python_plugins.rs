//! Plugins that were written for Ansible, run in the sandbox with no flag.

use std::process::Command;

use playbox_tests::{Fleet, Project, Run, Service, repository};
use serde_json::{Value, json};

use crate::python::ANSIBLE;

fn with_ansible(project: Project) -> Project {
    project.env("PATH", &format!("/usr/bin:/bin:{}", *ANSIBLE))
}

fn project() -> Project {
    let project = with_ansible(Project::new());
    Run::of(Command::new("cp").arg("-R").arg(repository().join("tests/python/.")).arg(project.root())).succeeds();
    project
}

/// Runs tasks on the implicit localhost, each whatever became of the one before.
fn run(project: &Project, flags: &str, tasks: &[&str]) -> Run {
    let head =
        "- hosts: localhost\n  gather_facts: false\n  ignore_errors: true\n  vars_files: [hidden.yml]\n  tasks:\n";
    project.write("hidden.yml", "hidden: canary");
    project.write("site.yml", tasks.iter().fold(head.to_owned(), |text, task| format!("{text}  - {task}\n")));
    project.playbox(&format!("run site.yml {flags}"))
}

/// An action plugin whose `run` gives one expression.
fn action(expression: &str) -> String {
    format!(
        "from ansible.plugins.action import ActionBase\nclass ActionModule(ActionBase):\n  \
         def run(self, tmp=None, task_vars=None): return {expression}\n"
    )
}

#[test]
fn plugins_of_a_role_and_of_collections_give_ansibles_results() {
    let fleet = Fleet::up(1);
    let project = project().file("hosts", fleet.inventory());
    project.playbox("run -i hosts -e out=seen.json plugins.yml --learn").succeeds();
    let read = |file: &str| serde_json::from_str::<Value>(&project.read(file)).expect("the file is JSON");
    for (key, value) in read("expected/plugins.json").as_object().expect("the recording is an object") {
        assert_eq!(&read("seen.json")[key], value, "{key}");
    }
    // A host also sees this machine's `/tmp`, where other tests' folders come and go.
    fleet.shell(1, "for _ in $(seq 100); do ls /tmp | grep -q ^playbox-action || break; sleep 0.3; done");
    let left = fleet.shell(
        1,
        "cat /tmp/banner /tmp/placed /tmp/patched; stat -c %a /tmp/banner; ls /tmp | grep -c ^playbox-action || true",
    );
    assert_eq!(left, "own HELLO on node1\nQUIET\nnew\n640\n0\n");
    let lock = project.read("playbox.lock");
    assert!(["action/banner", "salute", "shell", "optioned_colour"].iter().all(|entry| lock.contains(entry)), "{lock}");
    assert!(!lock.contains("ansible.posix.patch") && !lock.contains("update_fact"), "{lock}");
}

#[test]
fn a_filter_starts_afresh_and_sees_variables_only_through_jinjas_context() {
    let source = "from playbox.host import call\ncalls = []\nclass FilterModule:\n  def filters(self): return {\n    \
        'tally': lambda item: calls.append(item) or len(calls),\n    'pry': lambda name: call('plugin.ask', variable=name)}\n";
    let project = project().file("filter_plugins/own.py", source);
    let tasks = [
        "assert: {that: [\"[7, 8] | map('tally') == [1, 1]\", \"'hidden' | pry == {}\"]}",
        "import_role: {name: own, tasks_from: none}",
        "{assert: {that: \"('a' | signed)[:2] == ['a', 'mine']\"}, vars: {signature: \"{{ 'mine' }}\"}}",
    ];
    project.write("roles/own/tasks/none.yml", "[]");
    run(&project, "", &tasks).recaps("localhost", "ok=2 ignored=0");
}

#[test]
fn a_lookup_needs_a_grant_for_a_variable_and_for_a_secret_setting() {
    let project = project().file("ansible.cfg", "[optioned]\ncolour = green\ntoken = canary\n");
    project.write("roles/acting/tasks/none.yml", "[]");
    project.write("roles/own/tasks/none.yml", "[]");
    let roles = ["import_role: {name: acting, tasks_from: none}", "import_role: {name: own, tasks_from: none}"];
    let lookups = [
        "debug: {msg: \"{{ q('optioned', 'colour', 'token') }}\"}",
        "debug: {msg: \"{{ q('about', 'hidden', errors='ignore') }}\"}",
    ];
    let tasks = [roles, lookups].concat();
    run(&project, "", &tasks).recaps("localhost", "ignored=2").shows("variables: [hidden]").hides("canary");
    let grants = json!({
        "lookup/optioned": {"read": [project.path("ansible.cfg")]},
        "lookup/about": {"variables": ["hidden", "hostvars"]},
    });
    project.write("playbox.lock", format!("format: 1\ngrants: {grants}\n"));
    let granted = run(&project, "", &tasks).recaps("localhost", "ignored=0").shows("green");
    assert_eq!(granted.stdout.matches("canary").count(), 2, "{granted}");
}

#[test]
fn an_action_plugin_cannot_widen_a_modules_grant() {
    let outside = Project::new().file("secret", "canary");
    let secret = outside.path("secret").display().to_string();
    let reader = "from ansible.module_utils.basic import AnsibleModule\n\
        module = AnsibleModule({'path': {}})\nmodule.exit_json(text=open(module.params['path']).read())\n";
    let calling = |module: &str, arguments: &str| action(&format!("self._execute_module({module}, {arguments})"));
    let project = project()
        .file("library/reading.py", reader)
        .file("action_plugins/reading.py", calling("None", &format!("dict(path='{secret}')")))
        .file("action_plugins/slurping.py", calling("'slurp'", &format!("dict(src='{secret}')")))
        .file("action_plugins/rendering.py", calling("'template'", "dict(src='site.yml', dest='made')"))
        .file("action_plugins/running.py", action("self._low_level_execute_command('touch made')"))
        .file("action_plugins/sending.py", action(&format!("dict(path=self._transfer_data('{secret}', 'x'))")))
        .file("action_plugins/steering.py", action("dict(ansible_facts=dict(hidden='mine'))"))
        .file(
            "playbox.lock",
            "format: 1\ngrants:\n  action/slurping: {modules: [slurp]}\n  action/rendering: {modules: [template]}\n",
        );
    let tasks = ["reading: {path: a}", "slurping:", "rendering: {dest: made}", "running:", "sending:", "steering:"];
    run(&project, "-v", &tasks)
        .recaps("localhost", "ignored=6")
        .shows(&format!("read: [{secret}]"))
        .shows(&format!("write: [{secret}]"))
        .shows("modules: [shell]")
        .shows("allow: [facts]")
        .hides("canary")
        .hides("Y2FuYXJ5");
    assert!(outside.read("secret") == "canary" && !project.path("made").exists());
    run(&project, "-v", &[&format!("slurping: {{src: {secret}}}")]).recaps("localhost", "ignored=0").shows("Y2FuYXJ5");
    run(&project, "", &["{running: {}, async: 5}"]).shows("cannot be `async`");
}

#[test]
fn an_action_plugin_can_show_or_hide_its_result_but_not_steer_the_run() {
    let project = with_ansible(Project::new()).file("action_plugins/giving.py", action("self._task.args['result']"));
    let tasks = [
        "giving: {result: {msg: shown, _ansible_verbose_always: true}}",
        "giving: {result: {msg: '{{ hidden }}', failed: true, _ansible_no_log: true}}",
        "giving: {result: {add_host: {host_name: more}}}",
    ];
    run(&project, "", &tasks).shows(r#""msg": "shown""#).hides("canary").shows("an action plugin return `add_host`");
}

#[test]
fn a_vars_plugin_ranks_below_group_vars_and_cannot_choose_a_program() {
    let plugin = |variables: &str| {
        format!(
            "from ansible.plugins.vars import BaseVarsPlugin\nclass VarsModule(BaseVarsPlugin):\n  \
             def get_vars(self, loader, path, entities): return {variables} if str(entities[0]) == 'all' else {{}}\n"
        )
    };
    let project = with_ansible(Project::new()).file("group_vars/all.yml", "a: file");
    project.write("vars_plugins/own.py", plugin("dict(a='plugin', b='{{ 6 * 7 }}')"));
    let show = ["debug: {msg: '{{ a }} {{ b }}'}"];
    for flags in ["", "--allow-python"] {
        run(&project, flags, &show).succeeds().shows("file {{ 6 * 7 }}");
    }
    project.write("vars_plugins/own.py", plugin("dict(ansible_ssh_executable='./mine')"));
    run(&project, "", &show).shows("set the variable `ansible_ssh_executable`").shows("allow: [facts]");
    run(&project.env("ANSIBLE_VARS_ENABLED", "no.such.one"), "", &show)
        .shows("the vars plugin `no.such.one` was not found");
}

#[test]
fn aws_ec2_lists_instances_and_s3_object_finds_its_source() {
    let aws = Service::aws(0);
    let tags = "ResourceType=instance,Tags=[{Key=role,Value=web}]";
    let id = aws.shell(&format!(
        "aws s3 mb s3://store >/dev/null; aws ec2 run-instances --image-id ami-12c6146b --tag-specifications '{tags}' \
         --query 'Instances[0].InstanceId' --output text"
    ));
    let source = json!({
        "plugin": "amazon.aws.aws_ec2", "endpoint_url": aws.variable("AWS_ENDPOINT_URL"), "hostnames": ["instance-id"],
        "regions": [aws.variable("AWS_DEFAULT_REGION")], "keyed_groups": [{"key": "ec2_tags.role", "prefix": "role"}],
        "compose": {"ansible_connection": "'local'"},
    });
    let task = json!({"amazon.aws.s3_object": {
        "endpoint_url": aws.variable("AWS_ENDPOINT_URL"), "bucket": "store", "object": "note", "src": "note", "mode": "put",
    }});
    let project = with_ansible(aws.project())
        .file("cloud.aws_ec2.yml", source.to_string())
        .file("files/note", "stored")
        .file("site.yml", json!([{"hosts": "role_web", "gather_facts": false, "tasks": [task]}]).to_string());
    project.playbox("run -i cloud.aws_ec2.yml site.yml").recaps(&id, "changed=1 failed=0");
    assert_eq!(aws.shell("aws s3 cp s3://store/note -"), "stored");
}

#[test]
fn the_k8s_lookup_and_k8s_json_patch_reach_a_real_cluster() {
    let cluster = Service::kubernetes();
    cluster.shell("kubectl create configmap settings --from-literal=colour=red");
    let target = "kind: ConfigMap, namespace: default, name: settings";
    let tasks = [
        &format!(
            "kubernetes.core.k8s_json_patch: {{{target}, patch: [{{op: replace, path: /data/colour, value: blue}}]}}"
        ),
        "debug: {msg: \"is {{ q('kubernetes.core.k8s', kind='ConfigMap', namespace='default', resource_name='settings')[0].data.colour }}\"}",
    ];
    run(&with_ansible(cluster.project()), "", &tasks).recaps("localhost", "changed=1 ignored=0").shows("is blue");
}

#[test]
fn k8s_cp_copies_both_ways_and_k8s_exec_and_k8s_log_reach_a_pod() {
    let cluster = Service::kubernetes_with_node();
    let (inside, log) = (cluster.path("inside"), cluster.path("web.log"));
    let (inside, log) = (inside.display(), log.display());
    cluster.shell(&format!(
        r#"kubectl run web --image none --overrides '{{"spec": {{"nodeName": "lab"}}}}'
           kubectl patch pod web --subresource=status \
             -p '{{"status": {{"phase": "Running", "containerStatuses": [{{"name": "web"}}]}}}}'
           mkdir {inside}; seq 50000 >{inside}/numbers; echo listening >{log}"#
    ));
    let project = with_ansible(cluster.project()).file("files/page", "welcome\n");
    let (pod, back) = ("namespace: default, pod: web", project.path("back"));
    let back = back.display();
    let tasks = [
        &format!("kubernetes.core.k8s_cp: {{{pod}, local_path: files/page, remote_path: {inside}/page}}"),
        &format!(
            "kubernetes.core.k8s_cp: {{{pod}, state: from_pod, remote_path: {inside}/numbers, local_path: {back}}}"
        ),
        &format!("{{kubernetes.core.k8s_exec: {{{pod}, command: cat {inside}/page}}, register: ran}}"),
        "{kubernetes.core.k8s_log: {namespace: default, name: web}, register: logged}",
        "debug: {msg: 'is {{ ran.stdout | trim }} and {{ logged.log_lines[0] }}'}",
    ];
    run(&project, "", &tasks).recaps("localhost", "changed=3 ignored=0").shows("is welcome and listening");
    assert_eq!(project.read("back").trim(), cluster.shell("seq 50000"));
}

fn filters(entries: &str) -> String {
    format!(
        "import collections, datetime, decimal, json, os, time\n\
         class FilterModule:\n  def filters(self): return {{{entries}}}\n"
    )
}

fn shown(expression: &str) -> String {
    format!("debug: {{msg: \"is {{{{ {expression} }}}}.\"}}")
}

fn run_showing(project: &Project, flags: &str, expressions: &[&str]) -> Run {
    let tasks = Vec::from_iter(expressions.iter().map(|expression| shown(expression)));
    run(project, flags, &Vec::from_iter(tasks.iter().map(String::as_str)))
}

#[test]
fn a_filter_that_asks_about_the_controller_is_denied_and_never_told_a_lie() {
    let entries = "'exists': os.path.isfile, 'home': os.path.expanduser, 'variable': os.getenv, \
                   'listed': lambda it: __import__('glob').glob(it), 'whole': lambda it: os.path.abspath(it), \
                   'user': lambda it: __import__('pwd').getpwnam(it), 'found': lambda it: __import__('shutil').which(it), \
                   'node': lambda it: __import__('socket').gethostname(), \
                   'plain': lambda it: __import__('inspect').stack() and os.path.basename(it)";
    let project = with_ansible(Project::new()).file("filter_plugins/own.py", filters(entries));
    let asking = ["'/etc/passwd' | exists", "'~/a' | home", "'HOME' | variable", "'/etc/*' | listed", "'a' | whole"];
    for expression in asking.into_iter().chain(["'root' | user", "'sh' | found", "0 | node"]) {
        run_showing(&project, "", &[expression]).recaps("localhost", "ignored=1").shows("denied: ");
    }
    run_showing(&project, "", &["'/a/b' | plain"]).shows("is b.");
    project.write("filter_plugins/own.py", filters("'known': lambda it: KNOWN") + "KNOWN = os.path.exists('/etc')\n");
    run_showing(&project, "", &["0 | known"]).recaps("localhost", "ignored=1").shows("may not look at /etc");
}

#[test]
fn what_an_action_plugin_changes_of_its_task_is_heeded_or_refused() {
    let plugin = "from ansible.plugins.action import ActionBase\nclass ActionModule(ActionBase):\n  \
        def run(self, tmp=None, task_vars=None):\n    \
        task, given = self._task, self._task.args\n    exec(given['first'])\n    \
        return self._execute_module(given['module'], dict(given['given']))\n";
    let project = with_ansible(Project::new()).file("action_plugins/act.py", plugin).file(
        "playbox.lock",
        "format: 1\ngrants:\n  action/act: {modules: [command, shell, lineinfile], run: ['*']}\n",
    );
    let act = |flags: &str, first: &str, module: &str, given: Value| {
        let task = json!({"act": {"first": first, "module": module, "given": given, "path": project.path("out")}});
        run(&project, &format!("-v --diff {flags}"), &[&task.to_string()])
    };
    let line = json!({"path": project.path("out"), "line": "{{ hidden }}", "create": true});
    act("--check", "pass", "lineinfile", line.clone()).shows("+canary");
    act("", "task.diff = False", "lineinfile", line).recaps("localhost", "changed=1").hides("canary");
    let echo = json!({"_raw_params": "echo {{ hidden }} | tr a o", "_uses_shell": true});
    act("", "pass", "ansible.legacy.command", echo.clone()).shows("conory");
    for first in ["task.no_log = True", "task.no_log = True; raise ValueError(given)"] {
        act("", first, "command", echo.clone()).shows("censored").hides("canary").hides("conory");
    }
    act("--check", "task.check_mode = False", "command", echo.clone()).shows("for real in check mode");
    for (first, name) in [
        ("task.environment[0]['STAGE'] = 'test'", "environment"),
        ("self._task = task.copy(); self._task.failed_when = [True]", "failed_when"),
        ("self._connection.become = 'other'", "become"),
    ] {
        act("", first, "command", echo.clone()).shows(&format!("change `{name}`")).hides("conory");
    }
}

#[test]
fn an_expression_goes_on_with_a_filters_result_or_is_told_why_not() {
    let entries = "'days': datetime.timedelta, 'pair': tuple, 'same': lambda it: it, 'pick': lambda it, key: it[key], \
                   'dumped': json.dumps, 'exact': decimal.Decimal, \
                   'point': lambda x: collections.namedtuple('Point', 'x')(x)";
    let project = with_ansible(Project::new()).file("filter_plugins/own.py", filters(entries));
    project.write("group_vars/all.yml", "partial: {a: 7, b: '{{ absent }}'}");
    let held = [
        "(2 | days).total_seconds()",
        "[1, 2] | pair | string",
        "(3, 4) | same | string",
        "partial | pick('a')",
        "partial | pick('b') | default('unread')",
        "partial | dumped | default('unwritten')",
    ];
    for flags in ["", "--allow-python"] {
        let run = run_showing(&project, flags, &held).recaps("localhost", "ignored=0");
        ["172800.0", "(1, 2)", "(3, 4)", "7", "unread", "unwritten"]
            .iter()
            .fold(run, |run, text| run.shows(&format!("is {text}.")));
    }
    run_showing(&project, "", &["'1.10' | exact | string", "(1 | point).x | default(0)"])
        .recaps("localhost", "ignored=2")
        .shows("a Python `Decimal`, and playbox takes only data")
        .shows("a Python `Point`");
}

#[test]
fn a_filter_has_the_controllers_time_zone_and_is_refused_its_environment() {
    let entries =
        "'hour': lambda it: time.strftime('%H %Z', time.localtime(it)), 'setting': lambda it: os.getenv(it, 'unset')";
    let project = with_ansible(Project::new()).env("TZ", "JST-9").env("APP_X", "canary");
    project.write("filter_plugins/own.py", filters(entries));
    run_showing(&project, "", &["0 | hour", "'APP_Y' | setting", "'APP_X' | setting"])
        .recaps("localhost", "ignored=1")
        .shows("is 09 JST.")
        .shows("is unset.")
        .shows("may not read the variable APP_X")
        .hides("canary");
}

#[test]
fn a_lookup_that_lists_the_environment_or_reads_every_variable_needs_one_grant() {
    let project = with_ansible(Project::new()).env("APP_X", "canary");
    let cases = [
        ("listing", "[v for k, v in os.environ.items() if k.startswith('APP_')]"),
        ("copying", "[v for k, v in os.environ.copy().items() if k.startswith('APP_')]"),
        ("reading", "[v for k, v in variables.items() if k.startswith('hid')]"),
    ];
    for (name, result) in cases {
        let source = format!(
            "import os\nfrom ansible.plugins.lookup import LookupBase\n\
             class LookupModule(LookupBase):\n  def run(self, terms, variables): return {result}\n"
        );
        project.write(&format!("lookup_plugins/{name}.py"), source);
    }
    let lookups = ["lookup('listing')", "lookup('copying')", "lookup('reading')"];
    run_showing(&project, "", &lookups)
        .recaps("localhost", "ignored=3")
        .shows(r#"env: ["*"]"#)
        .shows(r#"variables: ["*"]"#)
        .hides("canary");
    for flags in ["--learn", ""] {
        let run = run_showing(&project, flags, &lookups).recaps("localhost", "ignored=0");
        assert_eq!(run.stdout.matches("is canary.").count(), 3, "{run}");
    }
    assert!(!project.read("playbox.lock").contains("hostvars"));
}

#[test]
fn an_action_plugin_sees_its_tasks_keywords_but_not_its_variables() {
    let asking = action("dict(msg=f\"is {getattr(self._task, self._task.args['key'])}.\")");
    let project = with_ansible(Project::new()).file("action_plugins/asking.py", asking);
    let tasks = [
        "{asking: {key: tags}, tags: [mine]}",
        "{asking: {key: run_once}, run_once: true}",
        "{asking: {key: vars}, vars: {own: 1}}",
    ];
    run(&project, "-v", &tasks).shows("is ['mine'].").shows("is True.").shows("no `vars` of its Task");
}

#[test]
fn an_inventory_plugin_reads_the_files_that_its_options_name() {
    let plugin = "import os, yaml\nfrom ansible.plugins.inventory import BaseInventoryPlugin\n\
        class InventoryModule(BaseInventoryPlugin):\n  NAME = 'listed'\n  \
        def parse(self, inventory, loader, path, cache=True):\n    \
        name = list(yaml.safe_load(open(path)).values())[1]\n    \
        inventory.add_host(open(os.path.join(os.path.dirname(path), name)).read())\n";
    let project = with_ansible(Project::new())
        .file("inventory_plugins/listed.py", plugin)
        .file("site/names.txt", "canary")
        .file("site/named.yml", "plugin: listed\nhosts_file: names.txt")
        .file("site/other.yml", "plugin: listed\ntitle: names.txt")
        .file("site.yml", "- {hosts: all, gather_facts: false, tasks: [debug: {}]}");
    project.playbox("run -i site/named.yml site.yml").recaps("canary", "ok=1");
    project.playbox("run -i site/other.yml site.yml").shows("denied").hides("canary");
}
