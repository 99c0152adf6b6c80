//! `ansible-pull`, from a repository on this machine.

use playbox_tests::{Project, Run};

use super::{linked, project};
use crate::install::commit;

fn playbook(message: &str) -> String {
    format!(
        "- {{hosts: all, gather_facts: false, tasks: [debug: {{msg: '{message} on {{{{ inventory_hostname }}}}'}}]}}"
    )
}

/// Its name would be a template, or several arguments, if it were not kept as text.
const ORIGIN: &str = "a {{ b }} dest=c";

fn origin() -> Project {
    let project = project()
        .file(&format!("{ORIGIN}/local.yml"), playbook("first {{ word | default(1) }}"))
        .file(&format!("{ORIGIN}/ansible.cfg"), "[defaults]\ninventory = hosts\n")
        .file(&format!("{ORIGIN}/hosts"), "localhost\nelsewhere\n");
    commit(&project, ORIGIN, "v1");
    project
}

fn pull(project: &Project, flags: &str) -> Run {
    linked(project, &format!("ansible-pull -U '{}' -d checkout {flags}", project.path(ORIGIN).display()))
}

#[test]
fn it_runs_the_checkouts_playbook_for_this_machine_when_that_has_changed() {
    let project = origin().file("vars.yml", "word: mine");
    pull(&project, "-o -e @vars.yml").succeeds().shows("first mine on localhost").hides("elsewhere");
    pull(&project, "-o").succeeds().shows("has not changed").hides("PLAY");
    pull(&project, "-l elsewhere").succeeds().shows("first 1 on elsewhere");

    let name = linked(&project, "ansible localhost -m setup -a filter=ansible_fqdn -o").stdout;
    let name = name.split("\"ansible_fqdn\": \"").nth(1).unwrap().split(['.', '"']).next().unwrap();
    project.write(&format!("{ORIGIN}/{name}.yml"), playbook("named"));
    commit(&project, ORIGIN, "v2");
    pull(&project, "-o").succeeds().shows("named on localhost");
    pull(&project, "local.yml").succeeds().shows("first 1");
    pull(&project, "-C v1 --purge").succeeds().shows("first 1");
    assert!(!project.path("checkout").exists());
}

#[test]
fn a_checkout_that_fails_stops_it_unless_it_is_forced() {
    let project = origin();
    pull(&project, "missing.yml").exits(5).shows("has no playbook missing.yml");
    project.write("checkout/local.yml", playbook("edited"));
    pull(&project, "").exits(2).hides("PLAY");
    pull(&project, "--force").succeeds().shows("edited on localhost");
    pull(&project, "--clean").succeeds().shows("first 1");
    pull(&project, "-m subversion --verify-commit").exits(5).shows("only for git");

    project.write("mine/local.yml", playbook("mine"));
    pull(&project, "-d mine -i localhost, --force --purge").succeeds().shows("mine on localhost");
    assert!(project.path("mine/local.yml").exists(), "a folder that is no checkout is not purged");
}

#[test]
fn it_takes_a_playbook_from_subversion() {
    let project = project().file("source/local.yml", playbook("first"));
    let url = format!("file://{}", project.path("repository").display());
    linked(&project, "svnadmin create repository").succeeds();
    linked(&project, &format!("svn import -q -m first source {url}")).succeeds();
    let line = format!("ansible-pull -m subversion -U {url} -d checkout -i localhost,");
    linked(&project, &line).succeeds().shows("first on localhost");
    linked(&project, &format!("{line} -o")).succeeds().hides("PLAY");
}
