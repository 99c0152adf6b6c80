//! Sandboxed Python under a policy, and in the audit log.

use std::path::Path;
use std::process::Command;

use playbox_tests::Run;
use serde_json::json;

use super::Runner;
use super::audit::has_record;
use crate::grants::module;
use crate::python::ANSIBLE;

const STAMP: &str = "os.path.exists('@private/../nowhere/settings')\n\
    seen = open('@private/shared').read()\n\
    open(p['dest'], 'w').write(seen)";

/// With a copy of ansible-core's `module_utils`, since the operator may be unable to enter the folder of the real one.
fn runner() -> Runner {
    let mut runner = Runner::new("");
    let copy = "mkdir -p \"$1/ansible\" && cd \"$0\"/../lib/python3*/site-packages/ansible && cp -R *.py module_utils \"$1/ansible\"";
    Run::of(Command::new("sh").args(["-c", copy]).arg(Path::new(&*ANSIBLE)).arg(runner.project.path("site-packages")))
        .succeeds();
    runner.variables.push(("PLAYBOX_ANSIBLE_PYTHON", "/usr/bin/false".into()));
    runner.variables.push(("PYTHONPATH", runner.project.path("site-packages").display().to_string()));
    runner.write("library/stamp.py", &module(STAMP));
    runner.write("../private/shared", "shared");
    runner.write("out/.keep", "");
    runner.tasks(&["stamp: {dest: out/stamp}"]);
    runner
}

fn set_policy(runner: &Runner, modules: &str) {
    let rules = "version: 1\nfiles: {read: ['@private'], write: [.]}\nenvironment: [PLAYBOX_*, PYTHONPATH]";
    runner.write("../policy.yml", &format!("{rules}\nmodules: {modules}\n"));
}

#[test]
fn a_policy_bounds_python_whatever_the_lock_says_and_refuses_to_learn() {
    let runner = runner();
    set_policy(&runner, "['library:stamp']");
    runner.confined("run site.yml --learn").exits(5).shows("a policy refuses `--learn`");
    runner.confined("run site.yml").recaps("localhost", "ignored=1").shows("The policy's ceiling must allow that too");

    runner.write("playbox.lock", "format: 1\ngrants:\n  stamp: {read: ['@private/shared']}\n");
    runner.confined("run site.yml").recaps("localhost", "ignored=1").shows("with a grant above its ceiling");
    set_policy(&runner, "[builtin]");
    runner.confined("run site.yml").recaps("localhost", "ignored=1").shows("run the module stamp");
    assert!(!runner.project.path("out/stamp").exists());

    set_policy(&runner, "[{module: 'library:stamp', ceiling: {read: ['@private/**']}}]");
    runner.confined("run site.yml").recaps("localhost", "ignored=0");
    assert_eq!(runner.project.read("out/stamp"), "shared");

    // What the task names is refused aloud, though for the job nothing is there.
    runner.write("library/stamp.py", &module("os.path.exists(p['dest']) or open(p['dest'], 'w')"));
    runner.write("../home/notes", "");
    runner.tasks(&["stamp: {dest: ~/notes}", "stamp: {dest: '@private/mark-stamp'}"]);
    runner.confined("run site.yml").recaps("localhost", "ignored=2").shows("files.read").shows("files.write");
    assert!(runner.take_marks().is_empty());
}

#[test]
fn the_audit_log_sees_python_and_a_draft_allows_it() {
    let runner = runner();
    runner.freely("run site.yml --audit ../log").recaps("localhost", "ignored=1");
    assert!(has_record(&runner, json!({"module": "stamp", "denied": true, "rule": "grant"})));
    runner.freely("run site.yml --learn").recaps("localhost", "ignored=0");
    runner.write("../log", "");
    runner.freely("run site.yml --audit ../log").recaps("localhost", "ignored=0");
    let target = runner.project.path("out/stamp");
    assert!(has_record(&runner, json!({"module": "stamp", "kind": "write", "target": target, "denied": false})));
    assert!(has_record(&runner, json!({"target": runner.beside("nowhere/settings"), "missing": true})));

    let draft = runner.freely("policy suggest ../log").succeeds().stdout;
    let shared = runner.private("shared");
    assert!(draft.contains(&format!("files:\n  read:\n  - {shared}\n  - .\n  write:\n  - out\n")), "{draft}");
    assert!(draft.ends_with(&format!("  ceiling:\n    read:\n    - {shared}\n")), "{draft}");
    runner.write("../policy.yml", &draft);
    runner.confined("run site.yml").recaps("localhost", "ignored=0");
    runner.write("library/stamp.py", &module(&format!("{STAMP}\npass")));
    runner.confined("run site.yml").recaps("localhost", "ignored=1").shows("run the module stamp");
}
