//! Finding `ansible.cfg`, and what becomes of settings and plugins that playbox lacks.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use playbox_tests::{Project, Run};

const SITE: &str = "- {hosts: localhost, gather_facts: false, tasks: [debug: ]}";

fn hosts(project: &Project) -> Run {
    project.playbox("adhoc all --list-hosts").succeeds()
}

#[test]
fn variables_beat_the_named_file_which_beats_the_local_one() {
    let project = Project::new()
        .file("ansible.cfg", "\u{feff}[defaults]\r\ninventory = \"hosts\"")
        .file("hosts", "local")
        .file("other/ansible.cfg", "[defaults]\ninventory = $PLACE/../hosts")
        .file("other/hosts", "named")
        .file("from-variable", "variable")
        .env("PLACE", "anywhere");
    hosts(&project).shows("    local\n");
    let project = project.env("ANSIBLE_CONFIG", "other");
    hosts(&project).shows("    named\n");
    hosts(&project.env("ANSIBLE_INVENTORY", "from-variable")).shows("    variable\n");
}

#[test]
fn a_file_in_a_folder_that_anyone_can_write_is_ignored() {
    let project = Project::new().file("ansible.cfg", "[defaults]\ninventory = hosts").file("hosts", "planted");
    fs::set_permissions(project.root(), Permissions::from_mode(0o777)).unwrap();
    hosts(&project).shows("anyone can write").hides("planted");
}

#[test]
fn a_bad_file_is_refused_with_its_line() {
    for text in ["[defaults]\nforks = many", "[defaults]\ngathering = eager", "[defaults]\nforks", "[a]\n[a]"] {
        Project::new().file("ansible.cfg", text).run_playbook(SITE).exits(5).shows("ansible.cfg:2:1");
    }
}

#[test]
fn what_would_change_behaviour_stops_the_run_until_it_is_waived() {
    for (path, text, name) in [
        ("ansible.cfg", "[defaults]\njinja2_extensions = my.Extension", "jinja2_extensions"),
        ("ansible.cfg", "[defaults]\nstrategy = eager", "eager"),
        ("ansible.cfg", "[defaults]\nfact_caching = redis", "redis"),
        ("ansible.cfg", "[defaults]\ncallbacks_enabled = timer, community.general.slack", "community.general.slack"),
        ("library/copy.py", "def main(): pass", "copy"),
        ("callback_plugins/gate.py", "CALLBACK_TYPE = 'aggregate'", "gate"),
    ] {
        let project = Project::new().file(path, text);
        project.run_playbook(SITE).exits(5).shows(&format!("--waive {name}")).hides("PLAY");
        project.playbox(&format!("run site.yml --waive {name}")).succeeds();
        project.env("PLAYBOX_WAIVE", &format!("other,{name}")).playbox("run site.yml").succeeds();
    }
}

#[test]
fn a_refused_setting_does_not_show_its_value() {
    let project = Project::new().file("ansible.cfg", "[sudo_become_plugin]\npassword = hunter22");
    project.run_playbook(SITE).exits(5).shows("ansible.cfg:2").hides("hunter22");
}

#[test]
fn what_changes_only_the_display_warns_and_what_is_irrelevant_is_silent() {
    let settings = "[defaults]\nstdout_callback = dense\ncallbacks_enabled = unixy\n\
                    display_args_to_stdout = true\nnocows = 1\nexecutable = /bin/sh\nstrategy = mitogen_linear\n\
                    [ssh_connection]\npipelining = true";
    let project =
        Project::new().file("ansible.cfg", settings).file("callback_plugins/off.py", "CALLBACK_NEEDS_ENABLED = True");
    let run = project.run_playbook(SITE).succeeds().shows("`dense`").shows("`unixy`").shows("display_args_to_stdout");
    run.hides("nocows").hides("pipelining").hides("executable").hides("mitogen");
}

#[test]
fn a_repeated_key_is_an_error_in_any_file_if_the_setting_says_so() {
    let project = Project::new().file("site.yml", SITE).file("twice.yml", "a: {}\na: {}");
    project.playbox("run site.yml -e @twice.yml").succeeds().shows("twice.yml:2:1");
    let project = project.env("ANSIBLE_DUPLICATE_YAML_DICT_KEY", "error");
    for flags in ["-e @twice.yml", "-i twice.yml"] {
        project.playbox(&format!("run site.yml {flags}")).exits(4).shows("twice.yml:2:1");
    }
}

#[test]
fn settings_reach_the_tasks() {
    for (setting, task, code, shown) in [
        ("no_log = true", "fail: msg=hidden", 2, "\"censored\""),
        ("task_timeout = 1", "command: sleep 600", 2, "Timed out"),
        ("allow_broken_conditionals = true", "{debug: , when: \"'text'\"}", 0, "Hello world!"),
        ("invalid_task_attribute_failed = false", "{debug: , listen: topic}", 0, "Hello world!"),
        ("inject_facts_as_vars = false", "setup: gather_subset=min, debug: 'msg={{ ansible_system }}'", 2, "undefined"),
        ("ansible_managed = Hands off", "debug: \"msg={{ lookup('template', 'header.j2') }}\"", 0, "Hands off"),
        ("verbosity = 1", "ping: ", 0, "\"ping\": \"pong\""),
        (
            "stdout_callback = oneline",
            "debug: msg=hi",
            0,
            "localhost | SUCCESS => {\"changed\": false,\"msg\": \"hi\"}",
        ),
        ("[diff]\nalways = true", "copy: content=new dest=made", 0, "+new"),
    ] {
        let project = Project::new()
            .file("ansible.cfg", format!("[defaults]\n{setting}"))
            .file("header.j2", "{{ ansible_managed }}");
        project
            .run_playbook(&format!("- {{hosts: localhost, gather_facts: false, tasks: [{task}]}}"))
            .exits(code)
            .shows(shown);
    }
}

#[test]
fn connection_settings_reach_ssh() {
    let settings = "[defaults]\nremote_user = operator\nremote_port = 2201\nprivate_key_file = key\ntimeout = 7\n\
                    [ssh_connection]\nssh_executable = ./ssh\nssh_args = -o Compression=yes\nretries = 1";
    let project =
        Project::new().file("ansible.cfg", settings).script("ssh", "#!/bin/sh\necho \"$@\" >> calls; exit 255");
    project.playbox("adhoc -i node.invalid, all -m ping --ssh-extra-args '-o ForwardAgent=no'").exits(4);
    let calls = project.read("calls");
    for argument in ["operator", "2201", "project/key", "ConnectTimeout=7", "Compression=yes", "ForwardAgent=no"] {
        assert!(calls.matches(argument).count() >= 2, "{argument} should be in two attempts:\n{calls}");
    }
}
