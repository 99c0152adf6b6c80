//! `ansible-doc`.

use super::{linked, project, real, with_tools};

const MODULE: &str = "DOCUMENTATION = r'''
module: greet
short_description: Greets someone
description: [It says hello.]
author: Acme
options:
  whom: {description: [Whom to greet.], type: str, required: true}
  loud: {default: true}
notes: [Its own note.]
extends_documentation_fragment: [acme.tools.manners.volume]
'''
EXAMPLES = '- acme.tools.greet: {whom: \\'you\\'}\\n'
raise SystemExit('nothing may run this')
";

const FRAGMENT: &str = r#"class ModuleDocFragment:
    DOCUMENTATION = "options: {}"
    VOLUME = """
options:
  loud: {description: [Whether to shout.], type: bool, default: false}
notes: [A shared note.]
"""
"#;

#[test]
fn a_collections_module_has_the_page_that_ansible_gives() {
    let tools = "collections/ansible_collections/acme/tools/plugins";
    let project = project()
        .file(&format!("{tools}/modules/greet.py"), MODULE.replace('\n', "\r\n"))
        .file(&format!("{tools}/modules/broken.py"), "DOCUMENTATION = '''a: ['''")
        .file(&format!("{tools}/doc_fragments/manners.py"), FRAGMENT)
        .env("ANSIBLE_COLLECTIONS_PATH", "collections");
    let [own, mut expected] =
        [linked, real].map(|run| run(&project, "ansible-doc -j acme.tools.greet").json()["acme.tools.greet"].take());
    expected["doc"].as_object_mut().unwrap().remove("has_action");
    assert_eq!(own, expected);

    let page = linked(&project, "ansible-doc acme.tools.greet").succeeds();
    page.shows("- `loud` (bool; default `true`) Whether to shout.").shows("- A shared note.");
    linked(&project, "ansible-doc -s acme.tools.greet").shows("# (required) Whom to greet.");
    let list = linked(&project, "ansible-doc -l acme").stdout;
    assert_eq!(list, "acme.tools.broken UNDOCUMENTED\nacme.tools.greet  Greets someone\n");
    linked(&project, "ansible-doc acme.tools.broken").exits(4).shows("DOCUMENTATION in");
}

#[test]
fn built_in_modules_are_described_with_no_ansible_installed() {
    let project = project();
    let pages =
        linked(&project, "ansible-doc --json ansible.builtin.copy debug nope").succeeds().shows("`nope`").json();
    assert_eq!(pages["ansible.builtin.copy"]["doc"]["options"]["dest"]["required"], true);
    assert_eq!(pages["debug"]["doc"]["plugin_name"], "ansible.builtin.debug");
    assert!(pages.get("nope").is_none());
    assert!(linked(&project, "ansible-doc -j -l").json()["ansible.posix.sysctl"].is_string());
    linked(&project, "ansible-doc -l -t become").succeeds().shows("ansible-core was not found");
}

#[test]
fn ansible_core_is_found_past_the_link_named_ansible_doc() {
    let project = project();
    assert!(with_tools(&project, "ansible-doc --json -l -t become").json()["ansible.builtin.sudo"].is_string());
    let folders = [&*super::links(&project), &crate::python::ANSIBLE];
    super::run_with(&project, &folders, "ansible-doc -t lookup env").succeeds().shows("# ansible.builtin.env");
}
