//! `playbox install`, from a Galaxy server on loopback, local repositories, archives and folders.

use std::process::Command;

use playbox_tests::Project;
use playbox_tests::galaxy::{Galaxy, TASKS, archive, collection};
use serde_json::{Value, json};

fn project(galaxy: &Galaxy) -> Project {
    Project::new()
        .env("ANSIBLE_GALAXY_SERVER", &galaxy.url)
        .env("ANSIBLE_ROLES_PATH", "vendor")
        .env("ANSIBLE_COLLECTIONS_PATH", "collections")
}

/// The installed collections, as `name version` with commas between.
fn installed(project: &Project) -> String {
    let folders = std::fs::read_dir(project.path("collections/ansible_collections/acme")).into_iter().flatten();
    let describe = |folder: std::fs::DirEntry| {
        let manifest: Value =
            serde_json::from_slice(&std::fs::read(folder.path().join("MANIFEST.json")).unwrap()).unwrap();
        format!("{} {}", folder.file_name().display(), manifest["collection_info"]["version"].as_str().unwrap())
    };
    let mut found: Vec<_> = folders.flatten().map(describe).collect();
    found.sort();
    found.join(", ")
}

pub fn commit(project: &Project, repository: &str, tag: &str) {
    let script =
        "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm . && git tag $0";
    let mut git = Command::new("sh");
    git.args(["-c", script, tag]).current_dir(project.path(repository)).env("GIT_CONFIG_GLOBAL", "/dev/null");
    assert!(git.status().unwrap().success());
}

#[test]
fn what_is_installed_from_galaxy_can_be_run() {
    let galaxy = Galaxy::start();
    for version in ["1.9", "1.10", "1.2"] {
        galaxy.role("acme.base", version, "{}");
        galaxy.role("acme.web", version, "dependencies: [acme.base, own]");
    }
    galaxy.collection("acme.tools", "1.0.0", json!({}));
    let project = project(&galaxy)
        .file("requirements.yml", "roles:\n- {name: site, src: acme.web, version: 1.10}\ncollections: [acme.tools]")
        .file("roles/own/tasks/main.yml", "");
    project.playbox("install -r requirements.yml").succeeds().shows("Installed the role site (1.10)");
    let run = project.run_playbook("- {hosts: localhost, gather_facts: false, roles: [site, acme.tools.hello]}");
    run.succeeds().shows("acme.web 1.10").shows("acme.base 1.10").shows("hello from acme.tools");

    let requests = galaxy.log().len();
    project.playbox("install -r requirements.yml").succeeds().hides("Installed");
    assert_eq!(galaxy.log().len(), requests, "nothing is asked when all is there");
    project.playbox("install acme.base,1.2").succeeds().shows("--force replaces it with 1.2");
    project.playbox("install acme.base,1.2 --force").succeeds();
    assert!(project.read("vendor/acme.base/tasks/main.yml").contains("1.2"));
    project.playbox("install acme.base,3 -f").exits(1).shows("there are: 1.9, 1.10, 1.2");
    project.playbox("install acme.nothing").exits(1).shows("there is no such role");
    project.playbox("install acme.web --no-deps -p other").succeeds().hides("acme.base");
    assert!(project.path("other/acme.web/meta/.galaxy_install_info").exists());
}

#[test]
fn versions_are_chosen_so_that_every_range_holds() {
    let galaxy = Galaxy::start();
    for version in ["1.0.0", "1.10.0", "1.9.0", "2.0.0", "3.0.0-beta.1"] {
        galaxy.collection("acme.base", version, json!({}));
    }
    galaxy.collection("acme.web", "1.0.0", json!({"acme.base": ">=1.0.0"}));
    galaxy.collection("acme.web", "2.0.0", json!({"acme.base": ">=2.0.0"}));
    galaxy.collection("acme.old", "1.0.0", json!({"acme.base": "<2.0.0"}));
    let project = project(&galaxy);
    let install = |arguments: &str| project.playbox(&format!("install --type collection {arguments}"));

    install("acme.web:2.0.0 acme.old").exits(1).shows("`>=2.0.0`, for acme.web (2.0.0), and `<2.0.0`, for acme.old");
    assert_eq!(installed(&project), "");
    for (arguments, expected) in [
        ("acme.old --no-deps", "old 1.0.0"),
        ("acme.web acme.old", "base 1.10.0, old 1.0.0, web 1.0.0"),
        ("'acme.base:>=1.0.0,!=1.10.0,<2'", "base 1.9.0, old 1.0.0, web 1.0.0"),
        ("acme.base", "base 1.9.0, old 1.0.0, web 1.0.0"),
        ("acme.web --upgrade", "base 2.0.0, old 1.0.0, web 2.0.0"),
        ("acme.base --force --pre", "base 3.0.0-beta.1, old 1.0.0, web 2.0.0"),
    ] {
        install(arguments).succeeds();
        assert_eq!(installed(&project), expected, "after {arguments}");
    }
}

#[test]
fn a_collection_that_fails_a_check_is_not_installed() {
    let galaxy = Galaxy::start();
    galaxy.collection("acme.good", "1.0.0", json!({}));
    galaxy.collection("acme.bad", "1.0.0", json!({}));
    galaxy.serve("/download/acme.bad-1.0.0.tar.gz", collection("acme.other", "1.0.0", &json!({}), TASKS));
    let project = project(&galaxy).file("edited.tar.gz", collection("acme.edited", "1.0.0", &json!({}), "[]"));
    project.playbox("install -t collection acme.good acme.bad").exits(1).shows("but the server says");
    project.playbox("install -t collection edited.tar.gz").exits(1).shows("main.yml does not match its checksum");
    assert_eq!(installed(&project), "");
}

#[test]
fn credentials_go_to_their_own_server_only() {
    let (private, single_sign_on, store) = (Galaxy::start(), Galaxy::start(), Galaxy::start());
    private.require("Token letmein");
    private.collection_on(&store, "acme.inner", "1.0.0", json!({"acme.outer": "*"}));
    single_sign_on.require("Bearer granted");
    single_sign_on.collection("acme.outer", "1.0.0", json!({}));
    let exchange = single_sign_on.serve("/token", r#"{"access_token": "granted"}"#);
    let configuration = format!(
        "[galaxy]\nserver_list = private, hub\n[galaxy_server.private]\nurl = {}/api/\ntoken = letmein\n\
         [galaxy_server.hub]\nurl = {}\nauth_url = {exchange}\n",
        private.url, single_sign_on.url
    );
    let project = project(&store).file("ansible.cfg", configuration).env("ANSIBLE_GALAXY_SERVER_HUB_TOKEN", "a b");
    project.playbox("install -t collection acme.inner -s private --token wrong").exits(1).shows("status 401");
    project.playbox("install -t collection acme.inner").succeeds().hides("letmein");
    assert_eq!(installed(&project), "inner 1.0.0, outer 1.0.0");
    assert_eq!(store.log(), [("/download/acme.inner-1.0.0.tar.gz".to_owned(), String::new())]);
    assert_eq!(single_sign_on.log()[0].1, "grant_type=refresh_token&client_id=cloud-services&refresh_token=a+b");
}

#[test]
fn repositories_archives_and_folders_are_installed() {
    let galaxy = Galaxy::start();
    let role = archive(&[("meta/main.yml", "{}"), ("tasks/main.yml", "[]"), ("vars/main.yml", "-> ../meta/main.yml")]);
    let description = |name| format!("{{namespace: acme, name: {name}, version: 1.0.0, build_ignore: ['*.log']}}");
    let project = project(&galaxy)
        .file("app/meta/main.yml", "version one")
        .file("many/nested/first/galaxy.yml", description("first"))
        .file("many/nested/second/galaxy.yml", description("second"))
        .file("draft/galaxy.yml", description("draft"))
        .file("draft/roles/hello/tasks/main.yml", TASKS)
        .file("draft/roles/build.log", "")
        .file("more.yml", format!("- {}", galaxy.serve("/packed.tar.gz", role)));
    commit(&project, "app", "v1");
    project.write("app/meta/main.yml", "version two");
    commit(&project, "app", "v2");
    commit(&project, "many", "v1");
    let root = project.root().display();
    let built = galaxy.serve("/built.tar.gz", collection("acme.built", "2.0.0", &json!({}), TASKS));
    project.write(
        "requirements.yml",
        format!(
            "roles:\n- git+file://{root}/app\n- {{src: {root}/app, scm: git, version: v1, name: old}}\n- include: more.yml\n\
             collections:\n- {{name: 'git+file://{root}/many#/nested', version: v1}}\n- {{source: draft, type: dir}}\n- {built}"
        ),
    );
    project.playbox("install -r requirements.yml").succeeds();
    let read = |role| project.read(&format!("vendor/{role}/meta/main.yml"));
    assert_eq!([read("app"), read("old")], ["version two", "version one"]);
    assert_eq!(project.read("vendor/packed/vars/main.yml"), "{}");
    assert_eq!(installed(&project), "built 2.0.0, draft 1.0.0, first 1.0.0, second 1.0.0");
    for left_out in ["vendor/app/.git", "collections/ansible_collections/acme/draft/roles/build.log"] {
        assert!(!project.path(left_out).exists(), "{left_out}");
    }
    // What was built here passes the checks of a built collection.
    project.playbox("install -t collection collections/ansible_collections/acme/draft -p again").succeeds();
}

#[test]
fn nothing_is_written_outside_the_role() {
    let project = project(&Galaxy::start());
    let absolute = project.path("escaped");
    for entries in [
        &[("../../../escaped", "x")][..],
        &[(absolute.to_str().unwrap(), "x")],
        &[("up", "-> ../../.."), ("up/escaped", "x")],
        &[("a/up", "-> .."), ("out", "-> a/up/../../../escaped")],
        &[("meta/.galaxy_install_info", &format!("-> {}", absolute.display()))],
    ] {
        project.write("role.tar.gz", archive(&[&[("meta/main.yml", "{}")], entries].concat()));
        project.playbox("install role.tar.gz").exits(1).shows("leads outside the archive");
    }
    project.write("role.tar.gz", archive(&[("meta/main.yml", "{}")]));
    project.playbox("install role.tar.gz,1,../escaped").exits(1).shows("inside the roles' folder");
    assert!(!absolute.exists());
    assert_eq!(std::fs::read_dir(project.path("vendor")).unwrap().count(), 0);

    project.write("vendor/role/notes.txt", "mine");
    project.playbox("install role.tar.gz --force").exits(1).shows("is not an installed role");
    assert_eq!(project.read("vendor/role/notes.txt"), "mine");
}

#[test]
fn a_faulty_requirement_is_shown_in_its_place() {
    let project = project(&Galaxy::start());
    for (text, place, message) in [
        ("colections: []", "1:1", "did you mean `collections`?"),
        ("collections:\n- {name: acme.x, version: latest}", "2:3", "`latest` is not a range of versions"),
        ("collections:\n- {name: acme.x, signatures: [a]}", "2:30", "cannot check collections' signatures"),
        ("collections:\n- acme.x", "2:3", "no version of the collection acme.x"),
        ("- {version: 1}", "1:3", "a role needs a `name` or a `src`"),
        ("- {src: x, scm: hg}", "1:3", "git is the only"),
    ] {
        project.write("wanted.yml", text);
        project.playbox("install -r wanted.yml").exits(1).shows(&format!("wanted.yml:{place}")).shows(message);
    }
}

#[test]
fn a_busy_server_is_asked_again_and_a_failing_one_is_passed_over() {
    let (first, second) = (Galaxy::start(), Galaxy::start());
    second.collection("acme.tools", "1.0.0", json!({}));
    second.role("acme.web", "1.0", "{}");
    second.fail_with(&[429, 429, 502, 520, 404, 0, 503]);
    let project = project(&second).env("ANSIBLE_GALAXY_SERVER_TIMEOUT", "3");
    project.playbox("install --type collection acme.tools").succeeds().hides("WARNING");
    assert_eq!(installed(&project), "tools 1.0.0");

    let list = format!(
        "[galaxy]\nserver_list = a, b\n[galaxy_server.a]\nurl = {}\n[galaxy_server.b]\nurl = {}",
        first.url, second.url
    );
    project.write("ansible.cfg", list);
    for (status, wanted) in
        [(500, "--type collection acme.tools"), (401, "--type collection acme.tools"), (503, "acme.web")]
    {
        first.fail_with(&[status; 100]);
        project
            .playbox(&format!("install -f {wanted}"))
            .succeeds()
            .shows("passing over the server a")
            .shows("Installed");
    }
    project.playbox("install acme.nothing").exits(1).shows("status 503");
}
