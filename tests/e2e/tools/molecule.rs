//! A role's Molecule scenario on a disposable host, with only playbox's links to call.

use playbox_tests::Fleet;
use playbox_tests::galaxy::Galaxy;
use serde_json::json;

use super::{linked, project, with_tools};

const TASKS: &str = "
- {name: Greet, copy: {dest: /etc/greeting, content: hello}}
- {name: Restless, command: 'true', when: \"lookup('env', 'RESTLESS') == 'yes'\"}
";

const CONVERGE: &str = "- {hosts: all, gather_facts: false, roles: [acme.base, acme.tools.hello, acme.web]}";

const VERIFY: &str = "
- hosts: all
  gather_facts: false
  tasks:
    - {slurp: {src: /etc/greeting}, register: file, failed_when: file.content | b64decode != 'hello'}
";

#[test]
fn a_scenario_passes_and_one_that_is_not_idempotent_fails() {
    let (fleet, galaxy) = (Fleet::up(1), Galaxy::start());
    galaxy.role("acme.base", "1.0", "{}");
    galaxy.collection("acme.tools", "1.0.0", json!({}));
    let login = json!({
        "ansible_host": fleet.address(1),
        "ansible_port": fleet.port().to_string(),
        "ansible_user": "root",
        "ansible_ssh_private_key_file": fleet.path("key"),
        "ansible_ssh_common_args": format!("-o UserKnownHostsFile={}", fleet.path("known_hosts").display()),
    });
    let scenario = json!({
        "driver": {"name": "default", "options": {"managed": false, "ansible_connection_options": login}},
        "platforms": [{"name": "instance"}],
    });
    let project = project().env("ANSIBLE_GALAXY_SERVER", &galaxy.url).env("NO_COLOR", "1");
    linked(&project, "ansible-galaxy role init . --force").succeeds();
    let meta = project.read("meta/main.yml").replace("author: your name", "author: acme\n  role_name: web");
    let project = project
        .file("meta/main.yml", meta)
        .file("tasks/main.yml", TASKS)
        .file("requirements.yml", "collections: [name: acme.tools]")
        .file("molecule/default/requirements.yml", "roles: [name: acme.base]")
        .file("molecule/default/molecule.yml", scenario.to_string())
        .file("molecule/default/converge.yml", CONVERGE)
        .file("molecule/default/verify.yml", VERIFY);

    let run = with_tools(&project, "molecule test").succeeds().hides("is ignored");
    run.shows("hello from acme.tools").shows("idempotence] Executed: Successful").shows("verify] Executed: Successful");
    assert_eq!(fleet.shell(1, "cat /etc/greeting"), "hello");

    let project = project.env("RESTLESS", "yes");
    with_tools(&project, "molecule test").exits(1).shows("=> acme.web : Restless");
}

#[test]
fn the_scenario_that_molecule_writes_for_a_collection_passes() {
    let project = project();
    linked(&project, "ansible-galaxy collection init acme.tools").succeeds();
    linked(&project, "cp -R acme/tools/. .").succeeds();
    with_tools(&project, "molecule init scenario").succeeds();
    let converge = "- {hosts: localhost, gather_facts: false, roles: [acme.tools.web]}";
    project.write("molecule/default/converge.yml", converge);
    project.write("roles/web/tasks/main.yml", "- debug: msg=reached");
    with_tools(&project, "molecule test").succeeds().shows("a source is left out").shows("reached");
}
