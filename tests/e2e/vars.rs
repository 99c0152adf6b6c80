//! `playbox vars`: a value, the definition that wins, and those that lose.

use playbox_tests::Project;

fn project() -> Project {
    Project::new()
        .file("inventory.ini", "[web]\nweb1 port=1\n\n[web:vars]\nport=2\n")
        .file("group_vars/all.yml", "base: 8080\nport: 3\n")
        .file("host_vars/web1.yml", "port: '{{ base + 1 }}'\n")
        .file("roles/first/defaults/main.yml", "port: 4\nlevel: 1\n")
        .file("roles/second/defaults/main.yml", "\nlevel: 2\n")
        .file("roles/first/tasks/main.yml", "- {name: Start, ping: }\n")
        .file("extra.yml", "port: 6\n")
}

#[test]
fn the_inventory_is_explained_without_a_playbook() {
    let expected = r#"port = 8081
  wins  host_vars/web1.yml:1  host_vars: "{{ base + 1 }}"
  lost  inventory.ini:2       inventory, host: 1
  lost  group_vars/all.yml:2  group_vars, group all: 3
  lost  inventory.ini:5       inventory, group web: 2
"#;
    let project = project();
    assert_eq!(project.playbox("vars -i inventory.ini web1 port").succeeds().stdout, expected);
    project
        .playbox("vars -i inventory.ini web1 port -e port=9")
        .succeeds()
        .shows("port = \"9\"")
        .shows("extra variables");
    project.playbox("vars -i inventory.ini web1 group_names").succeeds().shows("[\"web\"]").shows("set by playbox");
    let view = &project.playbox("vars -i inventory.ini web1 port --output json").succeeds().json()[0];
    assert!(view["value"] == 8081 && view["definitions"][1]["place"] == "inventory.ini:2", "{view}");
    project.playbox("vars -i inventory.ini web1 prot").exits(1).shows("did you mean `port`?");
    project.playbox("vars -i inventory.ini web2 port").exits(1).shows("did you mean `web1`?");
}

#[test]
fn plays_and_roles_each_get_their_view() {
    let playbook = "\
- name: Deploy
  hosts: web
  vars: {port: 5}
  vars_files: [extra.yml]
  roles: [first, second]
  tasks:
    - set_fact: {level: 3}
";
    let project = project().file("site.yml", playbook);
    let expected = "\
In the play `Deploy`:
level = 2
  wins  roles/second/defaults/main.yml:2  role defaults: 2
  lost  roles/first/defaults/main.yml:2   role defaults: 1
  A task sets it during the run, at site.yml:7

In the play `Deploy`, as `first : Start` sees it:
level = 1
  wins  roles/first/defaults/main.yml:2   role defaults: 1
  lost  roles/second/defaults/main.yml:2  role defaults: 2
";
    assert_eq!(project.playbox("vars -i inventory.ini web1 level site.yml").succeeds().stdout, expected);
    let port = project.playbox("vars -i inventory.ini web1 port site.yml").succeeds().shows("port = 6").stdout;
    let places: Vec<_> = port.lines().skip(2).filter_map(|line| line.split_whitespace().nth(1)).collect();
    assert_eq!((places.len(), &places[..3]), (7, &["extra.yml:1", "site.yml:3", "host_vars/web1.yml:1"][..]), "{port}");
}

#[test]
fn an_encrypted_definition_that_loses_stays_hidden() {
    let project = project().file("password", "sesame").file("group_vars/web.yml", "port: hunter2\n");
    project.playbox("vault encrypt --vault-password-file password group_vars/web.yml").succeeds();
    let run = project.playbox("vars -i inventory.ini web1 port --vault-password-file password").succeeds();
    run.shows("group_vars, group web: (encrypted)").hides("hunter2");
}
