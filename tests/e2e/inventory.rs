//! `playbox inventory`, and inventories that must be refused.

use playbox_tests::Project;
use serde_json::json;

fn project() -> Project {
    Project::new()
        .file("hosts", "lone\n[web]\nw[1:2] port=80\n[live:children]\nweb\nempty\n[empty]\n[live:vars]\nurl={{ port }}")
        .file("host_vars/w2.yml", "raw: !unsafe '{{ kept }}'")
}

#[test]
fn the_list_is_in_the_form_of_a_script_and_can_be_fed_back() {
    let project = project();
    let listing = project.playbox("inventory -i hosts --list").succeeds();
    let host_vars = json!({
        "w1": {"port": 80, "url": "{{ port }}"},
        "w2": {"port": 80, "url": "{{ port }}", "raw": {"__ansible_unsafe": "{{ kept }}"}},
    });
    let expected = json!({
        "_meta": {"hostvars": host_vars, "profile": "inventory_legacy"},
        "all": {"children": ["ungrouped", "live"]},
        "live": {"children": ["web", "empty"]},
        "ungrouped": {"hosts": ["lone"]},
        "web": {"hosts": ["w1", "w2"]},
    });
    assert_eq!(listing.json(), expected);
    let copy = Project::new().file("listing", &listing.stdout).script("script", "#!/bin/sh\ncat listing");
    assert_eq!(copy.playbox("inventory -i script --list").succeeds().json(), expected);
    assert_eq!(project.playbox("inventory -i hosts --host w1").succeeds().json(), host_vars["w1"]);
}

#[test]
fn the_current_folder_stands_in_for_the_playbooks() {
    let project = Project::new().file("stage/hosts", "w1").file("group_vars/all.yml", "zone: eu").file("other/x", "");
    assert_eq!(project.playbox("inventory -i stage/hosts --host w1").succeeds().json(), json!({"zone": "eu"}));
    assert_eq!(project.playbox("inventory -i stage/hosts --host w1 --playbook-dir other").succeeds().json(), json!({}));
}

#[test]
fn an_export_keeps_variables_on_their_groups() {
    let expected = "all:\n  children:\n    live:\n      children:\n        web:\n          hosts:\n            w1:\n              \
                    port: 80\n      vars:\n        url: '{{ port }}'\n";
    assert_eq!(project().playbox("inventory -i hosts --list --yaml --export -l w1").succeeds().stdout, expected);
}

#[test]
fn the_graph_shows_children_then_hosts_then_variables() {
    let project = project();
    let graph = "@all:\n  |--@ungrouped:\n  |  |--lone\n  |--@live:\n  |  |--@web:\n  |  |  |--w1\n  |  |  |--w2\n  |  |--@empty:\n";
    assert_eq!(project.playbox("inventory -i hosts --graph").succeeds().stdout, graph);
    project.playbox("inventory -i hosts --graph web --vars").shows("@web:\n  |--w1\n  |  |--{port = 80}\n");
}

#[test]
fn a_folder_may_hold_other_files_but_no_broken_inventory() {
    let project = Project::new()
        .file("inv/hosts", b"# caf\xe9\n[web]\nw1")
        .file("inv/README", "Inventory\n=========\n\nWrite hosts like this:\n\n[web]\nw9\n")
        .file("inv/LICENSE", "Permission is granted")
        .file("inv/key", b"\x00\x01 \xff\x02 '")
        .file("inv/play.yml", "- name: A play\n  hosts: all\n")
        .file("inv/requirements.yml", "roles: [a]\nrevision: 7\n");
    let run = project.playbox("inventory -i inv --graph").succeeds().shows("README is passed over");
    assert_eq!(run.stdout, "@all:\n  |--@ungrouped:\n  |--@web:\n  |  |--w1\n");
    for (name, text) in
        [("db", "[db]\nd1 port 1"), ("db", "d1 ansible_host=a b"), ("db.yml", "db:\n  hosts:\n    d1: [")]
    {
        project.write(&format!("inv/{name}"), text);
        project.playbox("inventory -i inv --graph").exits(4).shows(&format!("inv/{name}:"));
        std::fs::remove_file(project.path(&format!("inv/{name}"))).unwrap();
    }
}

#[test]
fn a_source_that_cannot_be_used_is_an_error_by_name() {
    for (name, text, complaint) in [
        ("cloud.yml", "plugin: amazon.aws.aws_ec2", "`amazon.aws.aws_ec2` is not supported"),
        ("hosts", "[web]\nw1 stray", "hosts:2:1"),
        ("hosts", "[web:children]\nundeclared", "`undeclared` is not declared"),
        ("hosts", "[a:children]\nb\n[b:children]\na", "its own ancestor"),
        ("hosts", "w[1:99999999999]", "more than 1000000 hosts"),
        ("hosts", "#!/bin/sh\necho {}", "make it executable"),
        ("hosts.yml", "all:\n  hosts: [\n", "hosts.yml:"),
        ("hosts.yml", "all:\n  vars: 3\n", "hosts.yml:2:9"),
        ("hosts.toml", "[web\n", "hosts.toml:1:"),
    ] {
        let run = Project::new().file(name, text).playbox(&format!("inventory -i {name} --list")).shows(complaint);
        assert!(matches!(run.code, Some(1 | 4)) && run.stdout.is_empty(), "{run}");
    }
    let project = Project::new().script("script", "#!/bin/sh\necho no token >&2; exit 3");
    project.playbox("inventory -i script --list").exits(1).shows("no token");
    project.playbox("inventory -i missing --list").exits(1).shows("missing");
}

#[test]
fn a_groups_vault_needs_no_password_until_one_of_its_hosts_runs() {
    let project = Project::new()
        .file("hosts", "[test]\nt1\n[live]\nl1")
        .file("group_vars/live.yml", include_str!("command_line/greeting.vault"));
    project.playbox("adhoc -i hosts test -m debug").succeeds();
    let run = project.playbox("adhoc -i hosts live -m debug").shows("live.yml");
    assert_ne!(run.code, Some(0), "{run}");
}

#[test]
fn an_error_does_not_quote_a_password() {
    let project = Project::new().file("hosts", "w1 ansible_ssh_pass=hunter22\nw2 ansible_password='hunter22");
    project.playbox("inventory -i hosts --list").exits(4).shows("2 w2 ansible_password=********").hides("hunter22");
}
