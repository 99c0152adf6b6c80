//! ansible-lint finds the same with playbox's links as with Ansible's commands.

use playbox_tests::Run;

use super::{TOOLS, linked, project, run_with, with_tools};

/// Each playbook's name, and what follows its `hosts`.
const PLAYS: [(&str, &str); 7] = [
    ("sound", "tasks:\n    - name: Ping\n      ansible.builtin.ping:"),
    ("untidy", "become: true\n  become_method: nope\n  tasks:\n    - shell: ls"),
    ("parameter", "tasks:\n    - name: Copy\n      ansible.builtin.copy:\n        nope: '{{ unclosed'"),
    ("module", "tasks:\n    - name: Never\n      acme.tools.nope:\n      when: false"),
    ("role", "roles:\n    - nope"),
    ("keyword", "nope: 1"),
    ("python", "tasks:\n    - name: Own\n      greet:"),
];

/// Each one's file, line and rule.
fn findings(run: Run) -> Vec<String> {
    let describe = |finding: &serde_json::Value| {
        let place = &finding["location"];
        let line = place["lines"]["begin"].as_u64().or(place["positions"]["begin"]["line"].as_u64());
        format!("{}:{} {}", place["path"].as_str().unwrap(), line.unwrap(), finding["check_name"].as_str().unwrap())
    };
    run.exits(2).hides("PATH altered").json().as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn the_findings_are_the_same() {
    let project = project()
        .file(".ansible-lint", "---\noffline: true\n")
        .file("ansible.cfg", "[defaults]\ninventory = only-in-production\n")
        .file("playbooks/empty.yml", "---\n")
        .file("playbooks/library/greet.py", "from ansible.module_utils.basic import AnsibleModule\n")
        .file("roles/broken/tasks/main.yml", "---\n- name: Broken\n  nope:\n")
        .env("ANSIBLE_LINT_SKIP_SCHEMA_UPDATE", "1");
    for (name, rest) in PLAYS {
        project.write(&format!("playbooks/{name}.yml"), format!("---\n- name: Play\n  hosts: all\n  {rest}\n"));
    }
    let line = "ansible-lint --offline --format json";
    let own = findings(with_tools(&project, line));
    for expected in [
        "playbooks/empty.yml:1 syntax-check[empty-playbook]",
        "playbooks/module.yml:5 syntax-check[unknown-module]",
        "playbooks/parameter.yml:7 jinja[invalid]",
        "playbooks/untidy.yml:5 schema[playbook]",
    ] {
        assert!(own.iter().any(|finding| finding == expected), "{expected} is not in {own:#?}");
    }
    assert_eq!(own, findings(run_with(&project, &[&TOOLS, &crate::python::ANSIBLE], line)));
}

#[test]
fn only_the_link_checks_syntax_as_leniently_as_ansible() {
    let play = |rest: &str| format!("- {{hosts: all, {rest}}}");
    let project = project().file("site.yml", play("tasks: [ping: {nope: 1}]"));
    project.playbox("run --syntax-check site.yml").exits(4);
    linked(&project, "ansible-playbook --syntax-check site.yml").succeeds().shows("[WARNING]").shows("nope");
    for rest in ["tasks: [{ping: , with_nope: []}]", "gather_facts: banana", "handlers: [nope: ]"] {
        project.write("site.yml", play(rest));
        linked(&project, "ansible-playbook --syntax-check site.yml").exits(4);
    }
}
