//! `ansible-galaxy`, beyond plain installing.

use std::os::unix::fs::symlink;

use playbox_tests::galaxy::Galaxy;
use serde_json::{Value, json};

use super::{linked, project, real};

#[test]
fn listings_are_those_of_ansible() {
    let manifest = json!({"collection_info": {"namespace": "a", "name": "b", "version": "1.2.3", "dependencies": {}}});
    let project = project()
        .file("found/ansible_collections/a/b/MANIFEST.json", manifest.to_string())
        .file("found/ansible_collections/a/without_a_version/README.md", "")
        .file("vendor/web/meta/main.yml", "galaxy_info: {}")
        .file("vendor/web/meta/.galaxy_install_info", "version: v2")
        .file("vendor/no_role/README.md", "")
        .env("ANSIBLE_COLLECTIONS_SCAN_SYS_PATH", "no");
    for line in ["collection list -p found", "collection list -p found --format=json", "list -p vendor"] {
        let [own, expected] = [linked, real].map(|run| run(&project, &format!("ansible-galaxy {line}")).succeeds());
        assert!(own.stdout.contains("1.2.3") || own.stdout.contains("web, v2"), "{own}");
        assert_eq!(own.stdout, expected.stdout);
    }
    assert_eq!(linked(&project, "ansible-galaxy collection list --format json").stdout, "{}\n");
    project.write("found/ansible_collections/a/b/MANIFEST.json", "{");
    linked(&project, "ansible-galaxy collection list -p found").exits(1).shows("a/b: the collection's MANIFEST.json");
}

#[test]
fn a_new_collection_is_built_as_ansible_builds_it() {
    let project = project();
    linked(&project, "ansible-galaxy collection init acme.tools").succeeds();
    linked(&project, "ansible-galaxy role init web --init-path acme/tools/roles").succeeds();
    let source = project.read("acme/tools/galaxy.yml");
    project.write("acme/tools/galaxy.yml", source.replace("build_ignore: []", "build_ignore: ['*.tmp']"));
    for name in ["acme/tools/docs/draft.tmp", "acme/tools/.git/HEAD", "LICENSE"] {
        project.write(name, name);
    }
    symlink("../../LICENSE", project.path("acme/tools/LICENSE")).unwrap();
    symlink(project.path("acme/tools/README.md"), project.path("acme/tools/docs/index.md")).unwrap();

    let build = "ansible-galaxy collection build acme/tools --output-path";
    linked(&project, &format!("{build} own")).succeeds().shows("own/acme-tools-1.0.0.tar.gz");
    real(&project, &format!("{build} expected")).succeeds();
    let [own, expected] = ["own", "expected"].map(|folder| {
        let read = |name| linked(&project, &format!("tar -xOf {folder}/acme-tools-1.0.0.tar.gz {name}")).json();
        let mut files = read("FILES.json")["files"].as_array().unwrap().clone();
        files.sort_by_key(Value::to_string);
        (read("MANIFEST.json")["collection_info"].take(), files)
    });
    assert_eq!(own, expected);

    real(&project, "ansible-galaxy collection install own/acme-tools-1.0.0.tar.gz -p collections").succeeds();
    assert_eq!(project.read("collections/ansible_collections/acme/tools/LICENSE"), "LICENSE");
    assert!(project.read("collections/ansible_collections/acme/tools/docs/index.md").contains("# acme.tools"));
    project.run_playbook("- {hosts: localhost, gather_facts: false, roles: [acme.tools.web]}").succeeds();

    linked(&project, &format!("{build} own")).exits(1).shows("--force replaces it");
    for (from, to, fault) in [("1.0.0", "soon", "must be like 1.2.3"), ("readme", "x", "must give: readme")] {
        project.write("acme/tools/galaxy.yml", source.replace(from, to));
        linked(&project, &format!("{build} own -f")).exits(1).shows(fault);
    }
}

#[test]
fn a_skeleton_is_rendered_and_nothing_else_is_lost() {
    let project = project()
        .file("bones/README.md.j2", "{{ role_name }} by {{ team }}\n")
        .file("bones/templates/motd.j2", "{{ later }}")
        .file("bones/files/.git_keep", "")
        .file("bones/.git/HEAD", "");
    let init = "ansible-galaxy init web --role-skeleton bones";
    linked(&project, init).exits(1).shows("'team' is undefined");
    assert!(!project.path("web").exists());
    project.write("web/mine", "kept");
    linked(&project, &format!("{init} -e team=ops")).exits(1).shows("exists already");
    linked(&project, &format!("{init} -e team=ops --force")).succeeds();
    let texts = ["README.md", "templates/motd.j2", "mine"].map(|name| project.read(&format!("web/{name}")));
    assert_eq!(texts, ["web by ops\n", "{{ later }}", "kept"]);
    assert!(project.path("web/files").is_dir() && !project.path("web/files/.git_keep").exists());
    assert!(!project.path("web/.git").exists());
    linked(&project, "ansible-galaxy collection init ../web").exits(1).shows("not the name of a collection");
}

#[test]
fn installing_takes_the_flags_that_tools_pass() {
    let galaxy = Galaxy::start();
    galaxy.role("acme.web", "1.0", "{}");
    galaxy.collection("acme.tools", "1.0.0", json!({}));
    let project = project().env("ANSIBLE_GALAXY_SERVER", &galaxy.url).file("roles.yml", "[acme.gone, acme.web]");
    linked(&project, "ansible-galaxy collection install --offline acme.tools").exits(1);
    linked(&project, "ansible-galaxy role install --offline acme.web").exits(1).shows("--offline");
    assert!(galaxy.log().is_empty());
    let install = "ansible-galaxy role install -vr roles.yml --roles-path vendor --timeout 5";
    linked(&project, install).exits(1).hides("Installed");
    linked(&project, &format!("{install} --ignore-errors"))
        .succeeds()
        .shows("no such role")
        .shows("Installed the role");
}
