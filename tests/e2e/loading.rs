//! What is refused or listed before any host is touched, and the `--list-*` flags.

use playbox_tests::{Project, Run};

/// Standard error, without the project's folder and the warnings about having no inventory.
fn reports(project: &Project, run: &Run) -> String {
    let lines = run.stderr.lines().filter(|line| !line.contains("inventory"));
    lines.collect::<Vec<_>>().join("\n").replace(&format!("{}/", project.root().display()), "").trim().to_owned()
}

fn play(tasks: &str) -> String {
    format!("- hosts: localhost\n  gather_facts: false\n  tasks:\n  - {tasks}\n")
}

#[test]
fn every_fault_of_a_playbook_is_shown_at_once() {
    let project = Project::new();
    let playbook = "\
- hosts: all
  delegate_to: db
  tasks:
    - command: uptime
      regster: load
";
    let run = project.run_playbook(playbook).exits(4);
    assert_eq!(run.stdout, "");
    let expected = "\
[ERROR]: `delegate_to` is not a keyword of a play
Origin: site.yml:2:3

1 - hosts: all
2   delegate_to: db
    ^ column 3

Hint: put it on each task, or on a `block` around the tasks

[ERROR]: `regster` is not a keyword of a task
Origin: site.yml:5:7

3   tasks:
4     - command: uptime
5       regster: load
        ^ column 7

Hint: did you mean `register`?";
    assert_eq!(reports(&project, &run), expected);
}

#[test]
fn a_faulty_task_is_refused_with_its_place_and_ansibles_exit_code() {
    let project = Project::new().file("roles/app/tasks/main.yml", "").file("map.yml", "a: 1");
    for (task, code, column, message) in [
        ("just text", 4, 5, "a task must be a map, but found a string"),
        ("name: nothing", 4, 5, "this task names no module"),
        ("{debug: , fail: }", 4, 15, "two actions, `debug` and `fail`"),
        ("{copy: , dest: x}", 4, 14, "indent it under `copy`"),
        ("{debug: , listen: x}", 4, 15, "only a handler takes it"),
        ("debug: [a]", 4, 12, "must be a map or a string"),
        ("shell: echo it's", 4, 12, "never closed"),
        ("{debug: , loop: [1], with_items: [2]}", 1, 26, "two loops"),
        ("{debug: , loop_control: {lable: x}}", 4, 30, "did you mean `label`?"),
        ("{debug: , register: a-b}", 4, 25, "not a valid variable name"),
        ("{debug: , vars: {a-b: 1}}", 1, 22, "not a valid variable name"),
        ("{block: [], loop: [1]}", 4, 17, "only a single task takes it"),
        ("rescue: []", 4, 5, "need a `block`"),
        ("meta: flush_handler", 1, 11, "did you mean `flush_handlers`?"),
        ("meta: end_role", 4, 11, "outside any role"),
        ("include: x.yml", 1, 5, "use `include_tasks` or `import_tasks`"),
        ("{include_tasks: x.yml, become: true}", 4, 28, "put it under `apply`"),
        ("import_tasks: absent.yml", 1, 19, "cannot read"),
        ("import_tasks: '{{ from_a_host }}.yml'", 4, 23, "before any host is known"),
        ("{import_tasks: map.yml, loop: [1]}", 4, 35, "use `include_tasks`"),
        ("import_role: {name: ap}", 1, 5, "did you mean `app`?"),
        ("import_role: {name: app, task_from: x}", 4, 30, "did you mean `tasks_from`?"),
        ("import_role: {name: app, tasks_from: ../../../map}", 1, 5, "outside the role's folder"),
        ("{debug: , module_defaults: {group/nope: {}}}", 4, 33, "no `module_defaults` group"),
        ("comand: uptime", 4, 5, "did you mean `command`?"),
        ("file: path=x stat=absent", 4, 18, "did you mean `state`?"),
        ("file: {path: x, state: gone}", 4, 21, "must be one of"),
        ("file: {state: absent}", 4, 5, "missing required arguments: path"),
        ("debug: msg=two words", 4, 12, "takes no free-form text"),
        ("debug: msg={{ 1 | uper }}", 4, 23, "did you mean `upper`?"),
        ("{debug: , become: enabled}", 4, 23, "give true or false"),
    ] {
        let run = project.run_playbook(&play(task)).exits(code).shows(message).shows(&format!("site.yml:4:{column}\n"));
        assert_eq!(run.stdout, "", "{task}");
    }
}

#[test]
fn a_faulty_play_is_refused() {
    let project = Project::new().file("roles/ring/meta/main.yml", "dependencies: [ring]");
    for (playbook, code, message) in [
        ("", 4, "the playbook has no plays"),
        ("hosts: all", 4, "expected a list of plays, but found a map"),
        ("- ping:", 4, "this is not a play"),
        ("- tasks: []", 4, "this play has no `hosts`"),
        ("- {hosts: all, vars: [a: 1]}", 4, "`vars` must be a map"),
        ("- {hosts: all, roles: [ring]}", 1, "the role `ring` depends on itself"),
        ("- {hosts: all, vars_prompt: [prompt: x]}", 4, "needs a `name`"),
        ("- {hosts: all, handlers: [include_role: {name: ring}]}", 4, "a handler cannot use `include_role`"),
        ("- {hosts: localhost, strategy: mitogen_linear}", 4, "does not support the strategy"),
        ("- import_playbook: absent.yml", 1, "absent.yml"),
    ] {
        project.run_playbook(playbook).exits(code).shows(message).hides("PLAY");
    }
    project.playbox("run absent.yml").exits(1).shows("the playbook absent.yml was not found");
}

#[test]
fn a_fault_that_may_be_excused_is_listed_first_and_fails_only_if_reached() {
    let project = Project::new().file("windows.yml", "- win_ping:\n- win_ping:\n");
    let tasks = "{win_ping: , when: windows}\n  - {include_tasks: windows.yml, when: windows}";
    project.write("site.yml", play(tasks));
    let listed =
        "[WARNING]: this will fail if it is reached: playbox has no module named `win_ping` (here and in 2 more)";
    project.playbox("run site.yml -e '{windows: false}'").succeeds().shows(listed).recaps("localhost", "skipped=2");
    project.playbox("run site.yml -e '{windows: true}'").exits(2).recaps("localhost", "failed=1");

    project.write("site.yml", play("{win_ping: , tags: windows}\n  - {name: last, debug: }"));
    project.playbox("run site.yml").exits(4);
    project.playbox("run site.yml --syntax-check").exits(4);
    project.playbox("run site.yml --skip-tags windows").succeeds().shows("if it is reached");
    project.playbox("run site.yml --start-at-task last").succeeds().shows("if it is reached");
}

#[test]
fn endless_and_explosive_imports_are_refused() {
    let project = Project::new()
        .file("import.yml", "- import_tasks: import.yml\n- import_tasks: import.yml")
        .file("include.yml", "- include_tasks: include.yml")
        .file("roles/ring/tasks/main.yml", "- import_role: {name: ring}");
    let too_deep = "nested more than 300 deep";
    project.run_playbook(&play("import_tasks: import.yml")).exits(1).shows(too_deep);
    project.run_playbook(&play("import_role: {name: ring}")).exits(1).shows(too_deep);
    project.run_playbook(&play("include_tasks: include.yml")).exits(2).shows(too_deep);
    project.run_playbook("- import_playbook: site.yml").exits(1).shows(too_deep);

    project.write("wide.yml", "- import_tasks: wider.yml\n".repeat(500));
    project.write("wider.yml", "- ping:\n".repeat(500));
    project.run_playbook(&play("import_tasks: wide.yml")).exits(1).shows("expands to more than 200000 tasks");
}

#[test]
fn a_file_that_the_play_rewrites_is_included_afresh() {
    let write = "- copy: {dest: '{{ playbook_dir }}/made.yml', content: '- debug: msg=number{{ item }}'}\n- include_tasks: made.yml";
    let project = Project::new().file("write.yml", write).file("made.yml", "- debug: msg=stale");
    let run = project.run_playbook(&play("{include_tasks: write.yml, loop: [1, 2]}"));
    run.succeeds().shows("number1").shows("number2").hides("stale");
}

#[test]
fn encrypted_task_files_are_read_and_never_quoted() {
    let project = Project::new()
        .file("password", "sesame")
        .file("good.yml", "- debug: msg=opened")
        .file("bad.yml", "- {debug: msg=hunter2, wen: x}");
    project.playbox("vault encrypt --vault-password-file password good.yml bad.yml").succeeds();
    let run = |file: &str| {
        project.write("site.yml", play(&format!("import_tasks: {file}")));
        project.playbox("run site.yml --vault-password-file password")
    };
    run("good.yml").succeeds().shows("opened");
    run("bad.yml").exits(4).shows("bad.yml:1:24").hides("hunter2");
}

#[test]
fn hosts_tasks_and_tags_are_listed_as_ansible_lists_them() {
    let playbook = "\
- name: Deploy {{ app }}
  hosts: [a, b]
  tags: all_of_it
  vars: {app: shop}
  roles: [{role: web, tags: web}]
  tasks:
    - block:
        - {name: 'Greet {{ app }}', debug: , tags: [z, greet]}
      always:
        - {name: Not listed, debug: }
    - {include_tasks: later.yml, tags: never}
";
    let project =
        Project::new().file("site.yml", playbook).file("roles/web/tasks/main.yml", "- {name: Start, ping: }\n- ping:");
    let list = |flags: &str| project.playbox(&format!("run -i a,b,c site.yml {flags}")).succeeds().stdout;
    let head = "\nplaybook: site.yml\n\n  play #1 (a,b): Deploy shop\tTAGS: [all_of_it]\n";
    let tasks = "    tasks:\n      web : Start\tTAGS: [all_of_it, web]\n      ping\tTAGS: [all_of_it, web]\n";
    assert_eq!(list("--syntax-check"), "\nplaybook: site.yml\n");
    assert_eq!(list("--list-hosts -l b"), format!("{head}    pattern: ['a', 'b']\n    hosts (1):\n      b\n"));
    assert_eq!(list("--list-tasks"), format!("{head}{tasks}      Greet {{{{ app }}}}\tTAGS: [all_of_it, greet, z]\n"));
    assert_eq!(list("--list-tags"), format!("{head}      TASK TAGS: [all_of_it, greet, never, web, z]\n"));
    assert_eq!(list("--list-tasks --list-tags -t web"), format!("{head}{tasks}      TASK TAGS: [all_of_it, web]\n"));
}
