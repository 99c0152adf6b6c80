//! `ansible-config`.

use super::{linked, project, real};

#[test]
fn a_dump_has_the_lines_of_ansibles() {
    let settings = "[defaults]\r\nforks = 7\r\nroles_path = ./r:/x\r\nstdout_callback = ansible.builtin.minimal\r\n\
                    collections_scan_sys_path = no\r\nask_pass = yes\r\n";
    let project = project().file("ansible.cfg", settings).env("ANSIBLE_TIMEOUT", "4");
    let dump = "ansible-config dump --only-changed";
    let own = linked(&project, dump).succeeds().shows("DEFAULT_TIMEOUT(env: ANSIBLE_TIMEOUT) = 4");
    assert_eq!(own.stdout, real(&project, dump).succeeds().stdout);
    let dump = "ansible-config dump --only-changed --format json";
    assert_eq!(linked(&project, dump).json(), real(&project, dump).json());
    linked(&project, "ansible-config dump").shows("DEFAULT_HOST_LIST(default) = ['/etc/ansible/hosts']");
}

#[test]
fn a_dump_holds_no_password() {
    let settings = "[galaxy]\nserver_list = hub\n[galaxy_server.hub]\nurl = http://127.0.0.1:9\ntoken = sesame\n\
                    [sudo_become_plugin]\npassword = 86421\n";
    let project = project().file("ansible.cfg", settings).env("ANSIBLE_BECOME_PASS", "sesame");
    for format in ["display", "json", "yaml"] {
        let dump = project.playbox(&format!("config dump -f {format}")).succeeds();
        dump.shows("BECOME_PASS").shows("SUDO_PASS").shows("token").hides("sesame").hides("86421");
    }
}

#[test]
fn settings_are_listed_and_a_file_is_viewed() {
    let project = project().file("other.cfg", "\u{feff}[defaults]\nforks = 3\n").file("bad.cfg", "forks");
    let list = linked(&project, "ansible-config list -f json").json();
    assert_eq!(list["DEFAULT_TIMEOUT"]["default"], 10);
    assert_eq!(list["DEFAULT_FORKS"]["ini"][0]["key"], "forks");
    assert_eq!(list["SSH_AGENT"]["playbox"], "unsupported");
    assert_eq!(linked(&project, "ansible-config view -c other.cfg").stdout, "[defaults]\nforks = 3\n");
    linked(&project, "ansible-config dump -vv -c other.cfg").shows("other.cfg) = 3");
    linked(&project, "ansible-config view").exits(1).shows("there is no ansible.cfg");
    linked(&project, "ansible-config dump -c bad.cfg").exits(5).shows("bad.cfg:1");
    linked(&project, "ansible-config init").exits(5).shows("`ansible-config init`");
}
