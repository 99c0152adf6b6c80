//! What recorded cases cannot show of orchestration: concurrency, interruption, caches and deliberate differences.

use std::process::Stdio;
use std::time::Duration;

use playbox_tests::{Project, Run};

fn project(playbook: &str) -> Project {
    Project::new().file("hosts", "n[1:3] ansible_connection=local\n").file("site.yml", playbook)
}

fn wait_for(project: &Project, name: &str) {
    for _ in 0..1200 {
        if project.path(name).exists() {
            return;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    panic!("{name} never appeared");
}

#[test]
fn hosts_work_side_by_side_unless_throttled() {
    let playbook = "
- hosts: all
  gather_facts: false
  timeout: 60
  tasks:
    - shell: touch {{ inventory_hostname }}; until [ -e n1 -a -e n2 -a -e n3 ]; do sleep 0.02; done
    - shell: mkdir turn && sleep 0.1 && rmdir turn
      throttle: 1
";
    for strategy in ["linear", "free"] {
        project(playbook).env("ANSIBLE_STRATEGY", strategy).playbox("run -i hosts site.yml").succeeds();
    }
}

#[test]
fn under_the_free_strategy_a_host_runs_ahead() {
    let playbook = "
- hosts: n1:n2
  gather_facts: false
  strategy: free
  timeout: 60
  tasks:
    - shell: until [ -e finished ]; do sleep 0.02; done
      when: inventory_hostname == 'n1'
    - command: touch finished
";
    project(playbook).playbox("run -i hosts site.yml").succeeds().recaps("n1", "ok=2");
}

#[test]
fn an_interrupt_stops_the_running_task_and_still_recaps() {
    let project = project(
        "
- hosts: n1
  gather_facts: false
  tasks:
    - block:
        - shell: touch started; sleep 600
      always:
        - command: touch later
",
    );
    let mut command = project.command(["run", "-i", "hosts", "site.yml"]);
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_for(&project, "started");
    assert!(std::process::Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap().success());
    Run::finish(child).exits(99).recaps("n1", "failed=1");
    assert!(!project.path("later").exists());
}

#[test]
fn a_job_that_is_not_polled_outlives_the_run() {
    let project = project(
        "
- hosts: n1
  gather_facts: false
  tasks:
    - shell: for _ in $(seq 1200); do [ -e go ] && break; sleep 0.05; done; echo output; touch survived
      async: 120
      poll: 0
",
    );
    project.playbox("run -i hosts site.yml").succeeds();
    assert!(!project.path("survived").exists());
    project.write("go", "");
    wait_for(&project, "survived");
}

fn cached(project: Project) -> Project {
    let folder = project.path("cache").display().to_string();
    project.env("ANSIBLE_CACHE_PLUGIN", "jsonfile").env("ANSIBLE_CACHE_PLUGIN_CONNECTION", &folder)
}

#[test]
fn smart_gathering_uses_the_cache_until_it_is_flushed() {
    let playbook = "[{hosts: n1, tasks: [debug: {msg: '{{ ansible_system }} {{ ansible_facts.system }}'}]}]";
    let project = cached(project(playbook)).env("ANSIBLE_GATHERING", "smart");
    project.playbox("run -i hosts site.yml").succeeds().shows("Gathering Facts");
    assert!(project.read("cache/s1_n1").starts_with(r#"{"__payload__":"#));
    project.playbox("run -i hosts site.yml").succeeds().hides("Gathering Facts").shows("Linux Linux");
    project.playbox("run -i hosts site.yml --flush-cache").succeeds().shows("Gathering Facts");
}

#[test]
fn a_delegate_that_comes_out_empty_keeps_the_task_off_its_own_host() {
    let playbook = "[{hosts: n1, gather_facts: false, tasks: [{command: touch ran, delegate_to: '{{ leader }}'}]}]";
    let project = project(playbook).file("null.yml", "leader:");
    for leader in ["leader=", "@null.yml"] {
        project.playbox(&format!("run -i hosts site.yml -e {leader}")).shows("Empty hostname");
    }
    assert!(!project.path("ran").exists());
}

#[test]
fn a_run_cannot_start_in_a_rescue() {
    let playbook =
        "[{hosts: n1, tasks: [{block: [ping: {}], rescue: [{name: Undo, ping: {}}]}, {name: Later, ping: {}}]}]";
    project(playbook).playbox("run -i hosts site.yml --start-at-task Undo").hides("TASK [Later]");
}

#[test]
fn a_flush_reaches_the_hosts_that_the_run_leaves_alone() {
    let playbook = "[{hosts: all, gather_facts: false, tasks: [set_fact: {kept: 1, cacheable: true}]}]";
    let project = cached(project(playbook));
    project.playbox("run -i hosts site.yml").succeeds();
    project.playbox("run -i hosts site.yml --flush-cache --limit n1").succeeds();
    assert!(project.read("cache/s1_n1").contains("kept"));
    assert!(!project.read("cache/s1_n2").contains("kept"));
}

#[test]
fn facts_are_never_templates_and_never_steer_a_connection() {
    let tagged = serde_json::json!({
        "value": "{{ 6 * 7 }}",
        "tags": [{"__ansible_type": "TrustedAsTemplate"}],
        "__ansible_type": "_AnsibleTaggedStr",
    });
    let facts = serde_json::json!({"motto": tagged, "ansible_connection": "winrm", "ansible_become": true});
    let playbook = "
- hosts: n1
  gather_facts: false
  tasks:
    - ping:
    - debug:
        msg: '{{ motto }} {{ ansible_connection }} {{ ansible_become is defined }}'
";
    let project =
        project(playbook).file("cache/s1_n1", serde_json::json!({"__payload__": facts.to_string()}).to_string());
    cached(project).playbox("run -i hosts site.yml").succeeds().shows("{{ 6 * 7 }} local False");
}

#[test]
fn statistics_add_up_across_hosts() {
    let playbook = "[{hosts: all, gather_facts: false, tasks: [set_stats: {data: {visits: 2}}]}]";
    let project = project(playbook).env("ANSIBLE_SHOW_CUSTOM_STATS", "true");
    project.playbox("run -i hosts site.yml").succeeds().shows(r#""visits": 6"#);
}

#[test]
fn a_rescue_takes_in_every_host_of_a_failed_run_once_and_a_failed_include() {
    let playbook = "
- hosts: all
  gather_facts: false
  tasks:
    - block: [{fail: , run_once: true}]
      rescue: [debug: ]
    - block: [include_tasks: absent.yml]
      rescue: [debug: ]
";
    project(playbook).playbox("run -i hosts site.yml").succeeds().recaps("n1", "rescued=1").recaps("n3", "ok=2");
}

#[test]
fn every_batch_starts_at_the_given_task_and_renders_its_own_names() {
    let playbook = "
- hosts: all
  gather_facts: false
  serial: 1
  tasks:
    - fail:
    - {name: 'Drain {{ inventory_hostname }}', debug: }
";
    project(playbook).playbox("run -i hosts site.yml --start-at-task Drain*").succeeds().shows("TASK [Drain n3]");
}

#[test]
fn a_prompt_that_nobody_can_answer_stops_the_run() {
    let playbook = "[{hosts: all, gather_facts: false, vars_prompt: [name: release], tasks: [debug: ]}]";
    project(playbook).playbox("run -i hosts site.yml").exits(1).shows("-e release=VALUE").hides("TASK");
}

#[test]
fn variables_that_lead_back_to_themselves_through_hostvars_fail_the_task() {
    let playbook = "[{hosts: n1, gather_facts: false, tasks: [debug: {msg: '{{ echo }}'}]}]";
    let project = project(playbook).file("group_vars/all.yml", "echo: '{{ hostvars[inventory_hostname].echo }}'");
    project.playbox("run -i hosts site.yml").exits(2).recaps("n1", "failed=1");
}

#[test]
fn an_include_that_includes_itself_is_stopped() {
    let playbook = "[{hosts: n1, gather_facts: false, tasks: [include_tasks: again.yml]}]";
    let project = project(playbook).file("again.yml", "- include_tasks: again.yml");
    project.playbox("run -i hosts site.yml").exits(2).recaps("n1", "failed=1");
}

#[test]
fn a_host_that_was_unreachable_catches_up_once_errors_are_cleared() {
    let playbook = "
- hosts: n1:n2
  gather_facts: false
  tasks:
    - block:
        - ping:
          vars:
            ansible_connection: \"{{ 'ssh' if inventory_hostname == 'n2' else 'local' }}\"
            ansible_ssh_executable: '{{ playbook_dir }}/refuse'
        - shell: echo missed >> {{ inventory_hostname }}
    - meta: clear_host_errors
    - shell: echo after >> {{ inventory_hostname }}
";
    let project = project(playbook).script("refuse", "#!/bin/sh\nexit 255\n");
    project.playbox("run -i hosts site.yml").succeeds().recaps("n2", "unreachable=1");
    assert_eq!([project.read("n1"), project.read("n2")], ["missed\nafter\n"; 2]);
}

#[test]
fn too_many_failures_stop_the_run_only_after_always() {
    let playbook = "
- hosts: all
  gather_facts: false
  max_fail_percentage: 10
  tasks:
    - block: [{fail: , when: inventory_hostname == 'n1'}]
      always: [debug: {msg: 'tidied {{ inventory_hostname }}'}]
    - debug: {msg: carried on}
";
    project(playbook)
        .playbox("run -i hosts site.yml")
        .exits(2)
        .shows("tidied n1")
        .shows("tidied n3")
        .hides("carried on");
}

#[test]
fn expanduser_knows_other_users() {
    let that = "['~root/a', '~no-such-user/a'] | map('expanduser') == ['/root/a', '~no-such-user/a']";
    Project::new()
        .run_playbook(&format!("[{{hosts: localhost, gather_facts: false, tasks: [assert: {{that: \"{that}\"}}]}}]"))
        .succeeds();
}

#[test]
fn two_runs_get_the_same_new_passwords() {
    let task = r#"copy: {dest: "used{{ n }}", content: "{{ query('password', *range(200) | map('string')) }}"}"#;
    let project =
        Project::new().file("site.yml", format!("[{{hosts: localhost, gather_facts: false, tasks: [{task}]}}]"));
    std::thread::scope(|scope| {
        for number in 1..=2 {
            let project = &project;
            scope.spawn(move || project.playbox(&format!("run site.yml -e n={number}")).succeeds());
        }
    });
    assert_eq!(project.read("used1"), project.read("used2"));
    assert!(project.read("used1").contains(project.read("199").trim()));
}

#[test]
fn the_fact_cache_keeps_long_integers_and_any_bytes() {
    let project =
        Project::new().file("ansible.cfg", "[defaults]\nfact_caching = jsonfile\nfact_caching_connection = facts");
    let run =
        |task: &str| project.run_playbook(&format!("[{{hosts: localhost, gather_facts: false, tasks: [{task}]}}]"));
    run(r#"set_fact: {long: "{{ 3 ** 99 }}", latin: "{{ '6Q==' | b64decode }}", cacheable: true}"#).succeeds();
    run(r#"assert: {that: [long == 3 ** 99, "latin | b64encode == '6Q=='"]}"#).succeeds();
}

#[test]
fn a_template_that_comes_out_empty_does_not_choose_hosts_or_batches() {
    for (keywords, code, message) in [
        ("hosts: '{{ empty }}'", 4, "cannot have empty values"),
        ("hosts: 'localhost:!{{ empty }}'", 1, "a name must follow `!`"),
        ("hosts: localhost, serial: '{{ none }}'", 1, "`serial` came out as null"),
    ] {
        let play = format!("- {{{keywords}, gather_facts: false, vars: {{empty: ''}}, tasks: [debug: {{msg: ran}}]}}");
        Project::new().run_playbook(&play).exits(code).shows(message);
    }
}

#[test]
fn text_for_serial_must_be_a_whole_number() {
    let play = |size| format!("- {{hosts: all, gather_facts: false, serial: '{size}', tasks: [debug: ]}}");
    project(&play("2")).playbox("run -i hosts site.yml").succeeds();
    project(&play("1.5")).playbox("run -i hosts site.yml").exits(4).shows("whole numbers or percentages");
}

#[test]
fn every_host_runs_always_after_a_task_that_runs_once_has_failed() {
    let playbook = "
- hosts: all
  gather_facts: false
  tasks:
    - block: [{fail: , run_once: true}]
      always: [debug: {msg: 'tidied {{ inventory_hostname }}'}]
";
    project(playbook).playbox("run -i hosts site.yml").exits(2).shows("tidied n1").shows("tidied n3");
}
