//! `playbox check`: its findings, its traps and their examples, and what it must not report.

use playbox_tests::Project;
use serde_json::{Value, json};

fn play(keywords: &str, tasks: &[&str]) -> String {
    format!("- hosts: localhost\n  gather_facts: false\n  {keywords}\n  tasks:\n  - {}\n", tasks.join("\n  - "))
}

/// Each finding of a playbook, as its severity, line and message.
fn findings(project: &Project, playbook: &str) -> Vec<String> {
    project.write("site.yml", playbook);
    let report = project.playbox("check site.yml --json").json();
    let line = |one: &Value| {
        format!("{} {} {}", one["severity"].as_str().unwrap(), one["line"], one["message"].as_str().unwrap())
    };
    report["findings"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn each_trap_is_reported_as_in_its_snapshot() {
    let project = Project::new().example("traps");
    for (name, snapshot, strict_code) in [
        ("run-once", include_str!("check/run-once.txt"), 1),
        ("role-handlers", include_str!("check/role-handlers.txt"), 0),
        ("hyphen", include_str!("check/hyphen.txt"), 1),
        ("check-mode", include_str!("check/check-mode.txt"), 1),
        ("decimal-mode", include_str!("check/decimal-mode.txt"), 1),
    ] {
        let run = project.playbox(&format!("check -i inventory.ini {name}.yml")).succeeds();
        assert_eq!(run.stdout.replace(&format!("{}/", project.root().display()), ""), snapshot);
        project.playbox(&format!("check -i inventory.ini {name}.yml --strict")).exits(strict_code);
    }
    assert!(!project.path("out").exists());
}

#[test]
fn each_trap_is_real_and_run_warns_of_it_first() {
    let run = |arguments: &str| Project::new().example("traps").playbox(&format!("run -i inventory.ini {arguments}"));
    for (arguments, code, warning) in [
        ("run-once.yml", 2, "once for each batch"),
        ("hyphen.yml", 2, "subtracts"),
        ("check-mode.yml --check", 2, "is skipped"),
        ("decimal-mode.yml", 0, "means 01204"),
    ] {
        let run = run(arguments).exits(code);
        assert!(run.stderr.lines().next().is_some_and(|line| line.contains(warning)), "{run}");
    }
    assert_eq!(run("check-mode.yml").succeeds().stderr, "");
    let late = run("role-handlers.yml").succeeds();
    assert!(late.stderr.is_empty() && late.stdout.find("\"started") < late.stdout.find("\"restarted"), "{late}");
}

#[test]
fn an_include_that_starts_at_the_projects_own_folders_is_looked_into() {
    let includes = "
- include_tasks: '{{ role_path }}/tasks/inner.yml'
- include_role: {name: '{{ role_path }}/roles/nested'}
- include_tasks: '{{ playbook_dir }}/beside.yml'
- include_tasks: '{{ role_path }}/tasks/{{ family | default(\"inner\") }}.yml'
- include_tasks: '{{ role_path }}/tasks/{{ lookup(\"pipe\", \"touch ran\") }}inner.yml'
";
    let project = Project::new()
        .file("site.yml", "- {hosts: localhost, gather_facts: false, roles: [outer]}")
        .file("roles/outer/tasks/main.yml", includes)
        .file("roles/outer/tasks/inner.yml", "- {name: Inner, debug: {msg: '{{ 1 | uper }}'}}")
        .file("roles/outer/roles/nested/tasks/main.yml", "- {name: Nested, ping: }")
        .file("beside.yml", "- {name: Beside, ping: }");
    project.playbox("check site.yml").exits(1).shows("did you mean `upper`?").shows("2 dynamic includes");
    project.playbox("plan site.yml").succeeds().shows("Inner").shows("Nested").shows("Beside");
    assert!(!project.path("ran").exists());
}

#[test]
fn everything_is_reported_at_once_with_the_share_that_can_run() {
    let project = Project::new()
        .file("templates/broken.j2", "fine\n{% if x %}\n")
        .file("group_vars/all.yml", "a: '{{ b | absent }}'");
    let tasks = [
        "{command: uptime, regster: load}",
        "comand: uptime",
        "file: {path: x, stat: absent}",
        "debug: {msg: '{{ 1 | uper }}'}",
        "{ping: , notify: Restrat}",
        "template: {src: broken.j2, dest: x}",
        "{ping: , name: a, name: b}",
        "{win_ping: , when: windows}",
        "include_tasks: '{{ family }}.yml'",
    ];
    project.write("site.yml", play("handlers: [{name: Restart, ping: }]", &tasks));
    let mut run = project.playbox("check site.yml").exits(1);
    for fix in ["register", "command", "state", "upper", "Restart"] {
        run = run.shows(&format!("did you mean `{fix}`?"));
    }
    run.shows("broken.j2:2")
        .shows("playbox can run 3 of 10 tasks (30%).")
        .shows("1 dynamic include")
        .shows("  module win_ping (1 use)");

    let report = project.playbox("check site.yml --json").exits(1).json();
    assert_eq!([&report["errors"], &report["warnings"], &report["notes"]], [6, 3, 0], "{report:#}");
    assert_eq!(report["missing"][0], json!({"kind": "filter", "name": "absent", "uses": 1}));
    let first = json!({
        "severity": "error",
        "message": "`regster` is not a keyword of a task",
        "file": project.path("site.yml"),
        "line": 5,
        "column": 23,
        "source": "  - {command: uptime, regster: load}",
        "hint": "did you mean `register`?",
    });
    assert_eq!(report["findings"][0], first);
    assert_eq!(project.playbox("check absent.yml --output json").exits(1).json()["errors"], 1);
}

#[test]
fn faults_are_found_wherever_they_are_written() {
    let project = Project::new()
        .file("slip.j2", "id = {{ out.ec2-id }}")
        .file("more.yml", "- comand: x")
        .file("slip.yml", "a: '{{ out.web-1.value }}'")
        .file("broken.yml", "a: [");
    for (keywords, task, expected) in [
        ("", "template: {src: slip.j2, dest: x}", "warning 1 `out.ec2-id` subtracts"),
        ("", "template: {src: absent.j2, dest: x}", "warning 5 this will fail if it is reached: Could not find"),
        ("vars_files: [slip.yml]", "ping:", "warning 1 `out.web-1.value` subtracts"),
        ("vars_files: [broken.yml]", "ping:", "error"),
        ("", "{ping: , when: reply.content-type == 'x'}", "warning 5 `reply.content-type` subtracts"),
        ("", "include_tasks: more.yml", "error 1 playbox has no module named `comand`"),
        ("", "assert: {that: ['1 ==']}", "error 5 Syntax error"),
        ("", "{ping: , notify: nobody}", "error 5 no handler is named `nobody`"),
        ("", "{ping: , retries: 1, backoff: fast}", "error 5 Error processing keyword 'backoff': expected a factor"),
        ("", "{block: [ping: ], until: 1 ==}", "error 5 Syntax error"),
        ("vars: {wanted: 755}", "file: {path: x, mode: '{{ wanted }}'}", "warning 3 the mode 755"),
        ("", "{file: {path: x, mode: '{{ item.mode }}'}, loop: [mode: 600]}", "warning 5 the mode 600"),
        ("serial: '{{ size }}'", "{block: [ping: , ping: ], run_once: true}", "warning 5 this play has `serial`"),
    ] {
        let found = findings(&project, &play(keywords, &[task]));
        assert!(found.len() == 1 && found[0].starts_with(expected), "{task}: {found:#?}");
    }
}

#[test]
fn what_is_meant_is_not_reported() {
    let project = Project::new()
        .file("odd.j2", "{{ [% x %]")
        .file("roles/first/tasks/main.yml", "- {ping: , notify: Restart}\n- meta: flush_handlers")
        .file("roles/first/handlers/main.yml", "- {name: Restart, ping: }")
        .file("roles/last/tasks/main.yml", "- {ping: , notify: 'first : Restart'}")
        .file("group_vars/all.yml", "offset: 1");
    let registers = "{command: date, register: now}";
    for (keywords, tasks) in [
        ("serial: 1", &["{ping: , run_once: play}", "{debug: {var: ansible_play_batch}, run_once: true}"][..]),
        ("serial: 1", &["{ping: , run_once: true}  # playbox: intended"]),
        ("serial: 100%", &["{ping: , run_once: true}"]),
        ("roles: [first, last]", &["ping:"]),
        ("", &["include_role: {name: first}", "{ping: , notify: Restart}"]),
        ("", &["include_role: {name: '{{ any }}'}", "{ping: , notify: Restart}"]),
        (
            "handlers: [{name: 'Restart {{ x }}', ping: }, {listen: all, ping: }]",
            &["{ping: , notify: [Restart web, all]}"],
        ),
        (
            "",
            &[
                "debug: {msg: '{{ a.b - c }} {{ a.b-1 }} {{ a.b-1.5 }} {{ a.b-offset }} {{ item.end-item.start }} a.b-c'}",
            ],
        ),
        ("", &["debug: {msg: '{% for n in a %}{{ a.b-n }}{{ a.b-loop.index }}{{ a.b-}}{% endfor %}'}"]),
        (
            "",
            &[
                "file: {path: x, mode: 0644}",
                "file: {path: x, mode: '644'}",
                "file: path=x mode=644",
                "file: {path: x, mode: 420}",
            ],
        ),
        ("", &["file: {path: x, mode: 0755}", "file: {path: x, mode: 493}", "file: {path: x, mode: 0700}"]),
        ("", &["{command: date, register: now, check_mode: false}", "debug: {var: now.stdout}"]),
        ("", &["{command: date, register: now, changed_when: now.rc == 1}", "{ping: , when: now is changed}"]),
        (
            "",
            &[registers, "{debug: {var: now.stdout}, when: not ansible_check_mode}", "command: echo {{ now.stdout }}"],
        ),
        ("", &[registers, "{debug: {var: now.stdout}, when: now is not skipped}"]),
        ("", &["template: {src: odd.j2, dest: x, variable_start_string: '[%', variable_end_string: '%]'}"]),
    ] {
        assert_eq!(findings(&project, &play(keywords, tasks)), [""; 0], "{tasks:?}");
        project.playbox("check site.yml --strict").succeeds();
    }
}

#[test]
fn a_password_that_looks_like_a_template_is_not_quoted() {
    let project = Project::new()
        .file("password", "sesame")
        .file("group_vars/all.yml", "key: '{{a hunter2}}'")
        .file("site.yml", play("", &["ping:"]));
    project.playbox("vault encrypt --vault-password-file password group_vars/all.yml").succeeds();
    project.playbox("check site.yml --vault-password-file password").succeeds().shows("!unsafe").hides("hunter2");
    project.playbox("check site.yml").succeeds().shows("no vault password");
}

#[test]
fn a_connection_is_judged_by_each_hosts_variables_and_no_password_is_shown() {
    let inventory = "linux\nwin[1:3] ansible_connection=winrm ansible_password=hunter2\n";
    let playbook = "- hosts: all\n  tasks:\n  - ping:\n  - {ping: , delegate_to: localhost}\n";
    let project = Project::new().file("hosts", inventory).file("site.yml", playbook);
    project
        .playbox("check -i hosts site.yml")
        .exits(1)
        .shows("[ERROR]: on win1 and 2 more: playbox does not support the connection `winrm`")
        .shows("1 error, 0 warnings")
        .shows("  connection winrm (1 use)")
        .hides("100%")
        .hides("hunter2");
    project.playbox("check -i hosts site.yml --limit linux --strict").succeeds().shows("(100%)");
}

#[test]
fn an_argument_that_is_written_to_be_omitted_is_only_a_note() {
    let project = Project::new().file("group_vars/all.yml", "ciphers: '{{ chosen | default(omit) }}'");
    for value in ["chosen | default(omit)", "ciphers"] {
        let task = format!("uri: {{url: 'http://127.0.0.1:9', ciphers: '{{{{ {value} }}}}'}}");
        let found = findings(&project, &play("", &[&task]));
        assert!(found.len() == 1 && found[0].starts_with("note 5 this will fail unless it is omitted"), "{found:?}");
        project.playbox("check site.yml --strict").succeeds().shows("(100%)").hides("Missing");
    }
}

#[test]
fn an_error_is_never_shown_beside_a_full_share() {
    let project = Project::new().file("action_plugins/ping.py", "").file("site.yml", play("", &["ping:"]));
    project.playbox("check site.yml").exits(1).shows("cannot run this until the errors are fixed").hides("100%");
}

#[test]
fn python_that_only_variables_use_is_listed() {
    let project = Project::new()
        .file(
            "filter_plugins/own.py",
            "class FilterModule:\n    def filters(self):\n        return {'shout': 1, 'hum': 2}\n",
        )
        .file("vars/more.yml", "unread: \"{{ words | map('hum') }}\"")
        .file(
            "site.yml",
            play("vars: {loud: '{{ 1 | shout }}'}", &["debug: {msg: '{{ loud }}'}", "include_vars: more.yml"]),
        );
    let check = project.playbox("check site.yml").exits(1);
    check.shows("the filter shout at site.yml:5").shows("the filter hum at vars/more.yml:1");
    project.playbox("plan site.yml").succeeds().shows("debug [uses Python");
}

#[test]
fn warnings_that_are_alike_are_shown_once() {
    let tasks = (1..=5).map(|number| {
        format!(
            "{{command: date, register: now{number}}}\n  - debug: {{var: now{number}.stdout}}\n  \
             - {{absent_{number}: , when: false}}"
        )
    });
    let tasks: Vec<String> = tasks.collect();
    let project = Project::new().file("site.yml", play("", &tasks.iter().map(String::as_str).collect::<Vec<_>>()));
    let run = project.playbox("run -i localhost, -c local site.yml --check").succeeds();
    assert_eq!(run.stderr.matches("[WARNING]").count(), 2, "{run}");
    assert_eq!(run.stderr.matches("(and 4 more like it, which `playbox check` lists)").count(), 2, "{run}");
    let check = project.playbox("check site.yml").succeeds();
    assert_eq!(check.stdout.matches("[WARNING]").count(), 2, "{check}");
    check.shows("Likewise in 4 more places:\n  site.yml:8: under --check").shows("0 errors, 10 warnings");
    assert_eq!(project.playbox("check site.yml --json").json()["findings"].as_array().unwrap().len(), 10);
}

#[test]
fn a_use_of_a_role_that_is_left_out_is_not_refused() {
    let project = Project::new()
        .file("roles/base/tasks/main.yml", "- ping:\n- win_ping:")
        .file("roles/lenient/meta/main.yml", "dependencies: [base]");
    let playbook = play("roles: [{role: lenient, ignore_errors: true}, base]", &["ping:"]);
    project.run_playbook(&playbook).succeeds().recaps("localhost", "ignored=1");
    project.playbox("check site.yml").succeeds();
}

#[test]
fn listings_name_an_included_role_and_hide_never_as_ansible_does() {
    let project = Project::new()
        .file("roles/outer/tasks/main.yml", "- {name: Bring it, include_role: {name: inner}}")
        .file("site.yml", play("roles: [outer]", &["{ping: , tags: [never, rare]}"]));
    project.playbox("run site.yml --list-tasks").succeeds().shows("\n      Bring it\tTAGS");
    project.playbox("run site.yml --list-tags --skip-tags other").succeeds().shows("TASK TAGS: []");
}

#[test]
fn a_roles_arguments_are_checked_as_far_as_they_are_known() {
    let spec = "argument_specs: {main: {options: {size: {type: int, required: true}}}}";
    let project = Project::new().file("roles/app/meta/argument_specs.yml", spec);
    let found = findings(&project, &play("roles: [{role: app, size: large}]", &["ping:"]));
    assert!(found.len() == 1 && found[0].starts_with("warning 3") && found[0].contains("'size'"), "{found:?}");
    for tasks in [
        &["set_fact: {size: 1}", "import_role: {name: app}"][..],
        &["include_vars: '{{ family }}.yml'", "import_role: {name: app}"],
        &["{import_role: {name: app}, vars: {size: '{{ ansible_processor_count }}'}}"],
    ] {
        assert_eq!(findings(&project, &play("", tasks)), [""; 0], "{tasks:?}");
    }
}

#[test]
fn a_group_that_the_run_will_make_is_no_cause_for_a_warning() {
    let playbook = play("", &["add_host: {name: new, groups: made}"]) + "- {hosts: made, tasks: []}\n";
    Project::new().file("site.yml", playbook).playbox("check site.yml -i one,").succeeds().hides("Could not match");
}
