//! playbox in the places where Ansible was: under its commands' names, in shells, and in containers.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown, symlink};

use playbox_tests::{Fleet, Project, Run};

fn through_link(project: &Project, line: &str) -> Run {
    let words = shlex::split(line).unwrap();
    let link = project.path(&words[0]);
    if !link.exists() {
        symlink(playbox_tests::playbox(), &link).unwrap();
    }
    Run::of(&mut project.program(link, &words[1..]))
}

#[test]
fn a_link_acts_as_the_command_that_it_is_named_after() {
    let project = Project::new()
        .file("site.yml", "- {hosts: all, gather_facts: false, tasks: [ping: ]}")
        .file("password", "open sesame");
    let run = |line| through_link(&project, line).succeeds();
    run("ansible-playbook -i n1, -c local site.yml").recaps("n1", "ok=1");
    run("ansible localhost -a 'echo hello'").shows("localhost | CHANGED | rc=0 >>\nhello");
    run("ansible-inventory -i n1, --graph").shows("|--n1");
    run("ansible-vault encrypt_string --vault-password-file password hush").shows("$ANSIBLE_VAULT;");
    assert!(run("ansible-playbook --version").stdout.starts_with("ansible-playbook [core 2."));
}

#[test]
fn a_link_named_ansible_galaxy_installs_and_refuses_what_it_lacks() {
    let manifest = "{namespace: acme, name: tools, version: 1.0.0, readme: README.md, authors: [acme]}";
    let project = Project::new().file("source/galaxy.yml", manifest).file("web/meta/main.yml", "galaxy_info: {}");
    through_link(&project, "ansible-galaxy collection install -vv ./source -p found").succeeds();
    assert!(project.path("found/ansible_collections/acme/tools").is_dir());
    Run::of(&mut project.program("tar", ["-czf", "web.tar.gz", "web"])).succeeds();
    project.write("requirements.yml", "- {src: web.tar.gz, name: web}");
    for (action, folder) in [("install", "plain"), ("role install", "typed")] {
        through_link(&project, &format!("ansible-galaxy {action} -r requirements.yml -p {folder}")).succeeds();
        assert!(project.path(folder).join("web/meta/main.yml").exists());
    }
    through_link(&project, "ansible-galaxy role search web").exits(5).shows("`ansible-galaxy search`");
}

#[test]
fn bash_completes_a_flag() {
    let project = Project::new();
    project.write("completions", project.playbox("completions bash").succeeds().stdout);
    let script =
        ". ./completions; COMP_WORDS=(playbox run --jun); COMP_CWORD=2; _playbox playbox --jun run; echo $COMPREPLY";
    assert_eq!(Run::of(&mut project.program("bash", ["-c", script])).succeeds().stdout, "--junit\n");
}

#[test]
fn every_command_has_a_man_page() {
    let project = Project::new();
    project.playbox("manuals man1").succeeds();
    assert!(project.read("man1/playbox.1").contains("playbox\\-run(1)"));
    assert!(project.read("man1/playbox-run.1").contains("\\-\\-limit"));
    assert!(project.read("man1/playbox-vault-rekey.1").contains("\\-\\-new\\-vault\\-id"));
}

#[test]
fn it_works_under_a_user_id_with_no_account_and_a_read_only_home() {
    const NAMELESS: u32 = 54_321_987;
    let playbook = "
- hosts: localhost, fleet
  tasks:
    - {command: id -u, register: user}
    - debug: msg='{{ inventory_hostname }} as {{ user.stdout }}'
";
    let fleet = Fleet::up(1);
    let fleet_folder = fleet.path("").display().to_string();
    let project = Project::new().file("site.yml", playbook);
    project.write("hosts", fleet.inventory().replace(&fleet_folder, &project.root().to_string_lossy()));
    for name in ["key", "known_hosts"] {
        fs::copy(fleet.path(name), project.path(name)).unwrap();
        chown(project.path(name), Some(NAMELESS), None).unwrap();
    }
    // The checkout may be in a folder that this user cannot enter.
    Run::of(&mut project.program("cp", [playbox_tests::playbox(), &project.path("playbox")])).succeeds();
    fs::set_permissions(project.root().parent().unwrap(), Permissions::from_mode(0o755)).unwrap();

    let line = format!("--reuid {NAMELESS} --regid {NAMELESS} --clear-groups ./playbox run -i hosts site.yml");
    let mut command = project.program("setpriv", line.split(' '));
    for name in ["XDG_CACHE_HOME", "XDG_RUNTIME_DIR", "USER", "LOGNAME"] {
        command.env_remove(name);
    }
    let run = Run::of(&mut command).succeeds().shows(&format!("localhost as {NAMELESS}")).shows("node1 as 0");
    assert_eq!(run.stderr, "");
}
