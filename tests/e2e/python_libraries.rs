//! The libraries that sandboxed Python cannot have, and what `check` and `plan` say of where each module runs.

use playbox_tests::{Project, Run};
use serde_json::Value;

use crate::python::ANSIBLE;

const HELPER: &str = "\
try:
    from cryptography import x509
    CRYPTO_ERROR = None
except ImportError as error:
    CRYPTO_ERROR = error
IS_MODERN = CRYPTO_ERROR is None
def greet(): return 'hello'
def sign(): return 'signed' if CRYPTO_ERROR is None else 'unsigned'
";

fn project() -> Project {
    let project = Project::new().env("PATH", &format!("/usr/bin:/bin:{}", *ANSIBLE));
    let site = project.path("site");
    project
        .env("PYTHONPATH", site.to_str().unwrap())
        .file("module_utils/shared.py", HELPER)
        .file("site/fast/__init__.py", "from fast import _native")
        .file("site/fast/_native.cpython-313-x86_64-linux-gnu.so", "")
        .file("site/modest/__init__.py", "try: import fast, brotli\nexcept ImportError: pass")
}

/// A module that reports the value of `result`, after the statements `head`.
fn module(project: &Project, name: &str, head: &str, result: &str) {
    let source = format!(
        "from ansible.module_utils.basic import AnsibleModule, missing_required_lib\n{head}\n\
         def main():\n    module = AnsibleModule({{'deep': {{'type': 'bool'}}}})\n    module.exit_json(msg={result})\n\
         if __name__ == '__main__':\n    main()\n"
    );
    project.write(&format!("library/{name}.py"), source);
}

fn tried(library: &str) -> String {
    format!("try:\n    import {library}\n    HAS = True\nexcept BaseException:\n    HAS = False")
}

fn playbox(project: &Project, command: &str, tasks: &[&str]) -> Run {
    let head = "- hosts: localhost\n  gather_facts: false\n  tasks:\n".to_owned();
    project.write("site.yml", tasks.iter().fold(head, |text, task| format!("{text}  - {task}\n")));
    project.playbox(&format!("{command} site.yml"))
}

/// What `check --json` says of a module or a plugin: how it runs, and the libraries in its way.
fn verdict(report: &Value, name: &str) -> String {
    let entry = report["modules"].as_array().unwrap().iter().find(|entry| entry["name"] == name);
    let entry = entry.unwrap_or_else(|| panic!("{name} is not in {report:#}"));
    let libraries = entry["libraries"].as_array().unwrap().iter();
    Vec::from_iter([&entry["runs"]].into_iter().chain(libraries).filter_map(Value::as_str)).join(" ")
}

#[test]
fn a_module_that_needs_a_compiled_library_is_refused_by_name() {
    let project = project();
    let late = "def late():\n    try: import ctypes\n    except ImportError: return 'without'";
    let asking = "import importlib.util\nHAS = importlib.util.find_spec('dbus')";
    let cases = [
        ("installed", tried("cryptography"), "HAS", "cryptography"),
        ("absent", tried("lxml.etree"), "HAS", "lxml"),
        ("unlisted", tried("fast"), "HAS", "fast"),
        ("asking", asking.into(), "HAS", "dbus"),
        ("late", late.into(), "late()", "ctypes"),
        ("flag", "from ansible.module_utils.shared import IS_MODERN".into(), "IS_MODERN", "cryptography"),
        ("signing", "from ansible.module_utils import shared".into(), "shared.sign()", "cryptography"),
    ];
    cases.iter().for_each(|(name, head, result, _)| module(&project, name, head, result));
    let tasks = cases.each_ref().map(|(name, ..)| format!("{{{name}: {{}}, ignore_errors: true}}"));
    let run = playbox(&project, "run", &tasks.each_ref().map(String::as_str)).recaps("localhost", "ignored=7");
    assert_eq!(run.stdout.matches("[ERROR]: it needs the Python library").count(), cases.len(), "{run}");
    let report = project.playbox("check site.yml --json").json();
    for (name, _, _, library) in cases {
        assert!(run.stdout.contains(&format!("the Python library `{library}`")), "{run}");
        assert_eq!(verdict(&report, name), format!("needs_bridge {library}"));
    }
    playbox(&project, "check", &["installed:"]).exits(1).shows("the module `installed` needs the Python library");
    project.write("playbox.lock", "format: 1\npython: [installed]\n");
    playbox(&project, "check", &["installed:"]).succeeds().shows("On the bridge:\n  installed at site.yml:4: ");
}

#[test]
fn a_library_that_is_only_tried_stops_nothing() {
    let project = project();
    let head = "import modest, requests, yaml\nimport ansible.module_utils.urls\n\
                from ansible.module_utils.shared import greet, sign\n\
                try: from yaml import CSafeLoader as Loader\nexcept ImportError: from yaml import SafeLoader as Loader";
    module(&project, "greeting", head, "sign() if module.params['deep'] else yaml.load(greet(), Loader)");
    playbox(&project, "run -v", &["greeting:"]).succeeds().shows("hello");
    playbox(&project, "run", &["greeting: {deep: true}"]).exits(2).shows("`cryptography`").hides("unsigned");

    let real = ["community.docker.docker_container", "kubernetes.core.helm", "amazon.aws.ec2_vpc_net"];
    let mut tasks = Vec::from_iter(real.map(|name| format!("{name}:")));
    tasks.push("greeting:".into());
    let report = playbox(&project, "check --strict --json", &Vec::from_iter(tasks.iter().map(String::as_str)));
    let report = report.succeeds().json();
    for name in real.into_iter().chain(["greeting"]) {
        assert_eq!(verdict(&report, name), "sandboxed");
    }
    playbox(&project, "check", &["community.crypto.openssl_privatekey:"]).exits(1).shows("library `cryptography`");
}

#[test]
fn a_missing_pure_library_is_named_with_how_to_add_it() {
    let project = project();
    module(&project, "bare", "import gitlab", "1");
    module(&project, "usual", &tried("gitlab"), "HAS or module.fail_json(msg=missing_required_lib('python-gitlab'))");
    module(&project, "worded", &tried("gitlab"), "HAS or module.fail_json(msg='gitlab is required')");
    for task in ["bare:", "usual:", "worded:"] {
        let advice =
            "from the controller, not from the host: add it with `playbox install --type python python-gitlab`";
        playbox(&project, "run", &[task]).exits(2).shows(advice);
        playbox(&project, "check --strict", &[task])
            .exits(1)
            .shows("library `gitlab`, which was not found")
            .shows(advice);
    }
}

#[test]
fn a_plugin_is_refused_for_what_it_needs_and_not_for_its_neighbour() {
    let filters = "def hashed(text): return text if not HAS else 'hashed'\n\
                   class FilterModule:\n    def filters(self): return {'hashed': hashed, 'loud': str.upper}\n";
    let lookup = "from ansible.plugins.lookup import LookupBase\n\
                  class LookupModule(LookupBase):\n    def run(self, terms, variables=None): return [HAS]\n";
    let project = project()
        .file("filter_plugins/own.py", format!("{}\n{filters}", tried("bcrypt")))
        .file("lookup_plugins/parsed.py", format!("{}\n{lookup}", tried("lxml")));
    let tasks =
        ["'quiet' | loud", "'a' | hashed", "lookup('parsed')"].map(|it| format!("debug: {{msg: \"{{{{ {it} }}}}\"}}"));
    playbox(&project, "run", &[&tasks[0], &tasks[1]]).exits(2).shows("QUIET").shows("library `bcrypt`");
    playbox(&project, "run", &[&tasks[2]]).exits(2).shows("library `lxml`").shows("--allow-python");
    let report = playbox(&project, "check --json", &tasks.each_ref().map(String::as_str)).exits(1).json();
    let verdicts = ["loud", "hashed", "parsed"].map(|name| verdict(&report, name));
    assert_eq!(verdicts, ["sandboxed", "needs_bridge bcrypt", "needs_bridge lxml"]);
}

#[test]
fn check_and_plan_say_where_each_module_runs() {
    let project = project().script("library/scripted", "#!/bin/sh\necho {}\n");
    module(&project, "plain", "", "1");
    module(&project, "rare", "def deep():\n    import lxml", "module.params['deep'] and deep()");
    let tasks = ["ping:", "debug:", "plain:", "rare:", "scripted:"];
    playbox(&project, "check", &tasks)
        .exits(1)
        .shows("Built in: debug, ping\nSandboxed:\n  plain at site.yml:6: it is Python, and needs no compiled library\n  rare at ")
        .shows("the module `rare` is refused if it comes to use the Python library `lxml`")
        .shows("Needs the bridge:\n  scripted at site.yml:8: it is a script for `/bin/sh`")
        .shows("outside the sandbox:\n  scripted at site.yml:8");
    playbox(&project, "plan", &tasks)
        .exits(4)
        .shows("plain [uses Python, sandboxed]")
        .shows("scripted needs the bridge: it is a script")
        .shows("python in the sandbox: plain, rare");
}

#[test]
fn check_sees_a_library_that_is_imported_under_with_or_among_other_work() {
    let project = project();
    module(&project, "quiet", "import contextlib\nwith contextlib.suppress(ImportError):\n    import gitlab", "1");
    module(&project, "busy", "def early(): pass\ntry:\n    import lxml\n    early()\nexcept ImportError: pass", "1");
    let report = playbox(&project, "check --json", &["community.general.pids:", "quiet:", "busy:"]).exits(1).json();
    assert_eq!(verdict(&report, "busy"), "needs_bridge lxml");
    assert_eq!(verdict(&report, "community.general.pids"), "needs_bridge psutil");
    assert_eq!(verdict(&report, "quiet"), "sandboxed gitlab");
}

#[test]
fn pkg_resources_is_asked_for_by_the_package_that_has_it() {
    let project = project();
    module(&project, "old", "import pkg_resources", "1");
    playbox(&project, "check", &["old:"]).shows("playbox install --type python 'setuptools<81'");
}
