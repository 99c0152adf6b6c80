//! Flags, passwords, exit codes and signals, and `playbox adhoc`.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use playbox_tests::{Project, Response, Run, Server};
use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};

const GREET: &str = "- {hosts: localhost, gather_facts: false, tasks: [debug: {msg: '{{ greeting }}'}]}";

#[test]
fn mistakes_have_ansibles_exit_codes() {
    let project = Project::new().file("site.yml", GREET).file("broken.yml", "- hosts: [");
    project.playbox("run missing.yml").exits(1).shows("missing.yml");
    project.playbox("run site.yml -e @missing.yml").exits(1).shows("missing.yml");
    project.playbox("run site.yml -i a,b --limit c").exits(1).shows("no host to run on");
    project.playbox("run site.yml").exits(2).recaps("localhost", "failed=1");
    project.playbox("run site.yml --no-such-flag").exits(2).shows("--no-such-flag");
    project.playbox("run site.yml broken.yml -e greeting=hi").exits(4).shows("broken.yml:1:").hides("PLAY");
    project.playbox("adhoc localhost").exits(5).shows("needs arguments");
}

#[test]
fn bad_extra_variables_have_ansibles_exit_codes() {
    let project = Project::new().file("site.yml", GREET).file("list.yml", "[a]");
    for argument in ["[a]", "@list.yml"] {
        project.playbox(&format!("run site.yml -e {argument}")).exits(5).shows("must be a mapping").hides("PLAY");
    }
    project.playbox("run site.yml -e ./list.yml").exits(5).shows("write `@./list.yml`");
    project.playbox("run site.yml -e {a:").exits(4).hides("PLAY");
}

#[test]
fn hosts_that_are_undefined_or_not_text_fail_a_syntax_check_and_a_listing() {
    let project = Project::new().file("site.yml", "- hosts: '{{ chosen }}'");
    project.playbox("run site.yml --syntax-check").exits(4).shows("'chosen' is undefined");
    project.playbox("run site.yml --syntax-check --list-tasks -e chosen=a").succeeds().hides("play #1");
    for flag in ["", "--syntax-check", "--list-hosts"] {
        project.playbox(&format!("run site.yml -e '{{chosen: 5}}' {flag}")).exits(4).shows("not 'int'");
    }
}

#[test]
fn banners_mark_only_the_tasks_that_check_and_the_items_that_have_text() {
    let play = "- hosts: localhost\n  check_mode: true\n  gather_subset: ['!all', '!min']\n  tasks:\n  \
        - {name: real, debug: , check_mode: }\n  - {include_tasks: more.yml, loop: ['']}";
    let project = Project::new().file("site.yml", play).file("more.yml", "- debug:");
    let run = project.env("ANSIBLE_CHECK_MODE_MARKERS", "1").playbox("run site.yml").succeeds();
    run.shows("[Gathering Facts] [CHECK MODE]").shows("[debug] [CHECK MODE]").shows("[real] **").hides("(item=)");
}

#[test]
fn adhoc_keeps_its_own_layout() {
    let project = Project::new().env("ANSIBLE_LOAD_CALLBACK_PLUGINS", "1");
    project.playbox("adhoc localhost -a true").succeeds().shows("localhost | CHANGED | rc=0 >>").hides("PLAY");
    project.playbox("adhoc localhost -m debug -a msg={{nothing}}").exits(2).shows(r#""changed": false"#);
    let project = project.env("ANSIBLE_NO_LOG", "1");
    project.playbox("adhoc localhost -a 'echo quiet'").succeeds().shows("CHANGED | rc=-1 >>").hides("quiet");
    project.env("ANSIBLE_STDOUT_CALLBACK", "default").playbox("adhoc localhost -m ping").shows("PLAY RECAP");
}

#[test]
fn a_bad_pattern_for_find_is_reported_at_its_own_position() {
    let project = Project::new().file("data", "");
    for option in ["contains=*a", "patterns=*a use_regex=true"] {
        project.playbox(&format!("adhoc localhost -m find -a 'paths=. {option}'")).exits(2).shows("position 0");
    }
}

#[test]
fn flags_can_be_abbreviated_repeated_and_given_values_that_start_with_a_dash() {
    let flags = "--extra greeting=hi -f 1 -f 2 --ssh-common-args '-o A=b' --scp-extra-args=-l --sftp-extra-args=-l";
    Project::new().file("site.yml", GREET).playbox(&format!("run {flags} site.yml")).succeeds().shows(r#""msg": "hi""#);
}

#[test]
fn an_empty_limit_file_runs_nothing() {
    let project = Project::new().file("none.retry", "\n");
    project.playbox("adhoc -i a,b all -m debug --limit @none.retry").exits(1).hides("SUCCESS");
}

#[test]
fn a_retry_file_lists_the_hosts_that_failed() {
    let playbook = "- {hosts: all, gather_facts: false, tasks: [assert: {that: inventory_hostname == good}]}";
    let project = Project::new().file("site.yml", playbook).env("ANSIBLE_RETRY_FILES_ENABLED", "yes");
    project.playbox("run -i a,b site.yml -e good=a").exits(2).shows("to retry, use: --limit @");
    assert_eq!(project.read("site.retry"), "b\n");
    project.playbox("run -i a,b site.yml -e good=b -l @site.retry").succeeds().hides("[a]");
}

#[test]
fn vault_passwords_come_from_files_scripts_and_settings() {
    let project = Project::new()
        .file("site.yml", GREET)
        .file("group_vars/all.yml", include_str!("command_line/greeting.vault"))
        .file("password", " open sesame \r\n")
        .file("wrong", "wrong")
        .script("keys-client.sh", "#!/bin/sh\ntest \"$*\" = '--vault-id live' && echo open sesame");
    for flags in
        ["--vault-password-file password", "--vault-id wrong --vault-id a@password", "--vault-id live@keys-client.sh"]
    {
        project.playbox(&format!("run site.yml {flags}")).succeeds().recaps("localhost", "ok=1");
    }
    project.playbox_with_input("run site.yml --vault-password-file /dev/stdin", "open sesame\n").succeeds();
    project.playbox("run site.yml --vault-id test@keys-client.sh").exits(1).shows("keys-client.sh ended with");
    project.file("ansible.cfg", "[defaults]\nvault_password_file = password").playbox("run site.yml").succeeds();
}

#[test]
fn without_a_terminal_a_prompt_gives_up_on_a_silent_input() {
    let project = Project::new().file("site.yml", GREET);
    for (flag, alternative) in
        [("-k", "--connection-password-file"), ("-K", "--become-password-file"), ("-J", "--vault-password-file")]
    {
        // Outside the terminal's foreground group, with an input that stays open and silent.
        let (input, _writer) = std::io::pipe().unwrap();
        Run::of(project.command(["run", "site.yml", flag]).process_group(0).stdin(input)).exits(1).shows(alternative);
    }
}

#[test]
fn a_signal_stops_the_task_and_prints_the_recap() {
    let playbook = "- {hosts: localhost, gather_facts: false, tasks: [ping: , shell: touch started; sleep 600, command: touch after]}";
    for signal in ["-INT", "-TERM"] {
        let project = Project::new().file("site.yml", playbook);
        let mut child =
            project.command(["run", "site.yml"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        while !project.path("started").exists() && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(10));
        }
        assert!(Command::new("sh").arg("-c").arg(format!("kill {signal} {}", child.id())).status().unwrap().success());
        Run::finish(child).exits(99).recaps("localhost", "ok=1");
        assert!(!project.path("after").exists());
    }
}

#[test]
fn adhoc_prints_as_ansible_does() {
    let project = Project::new();
    let adhoc = |flags: &str| project.playbox(&format!("adhoc -i n1, -c local all {flags}"));
    assert_eq!(adhoc("-a 'echo hello'").succeeds().stdout, "n1 | CHANGED | rc=0 >>\nhello\n");
    assert_eq!(adhoc("-a 'echo hello' --check").succeeds().stdout, "n1 | SKIPPED\n");
    assert_eq!(
        adhoc("-m ping").succeeds().stdout,
        "n1 | SUCCESS => {\n    \"changed\": false,\n    \"ping\": \"pong\"\n}\n"
    );
    assert_eq!(adhoc("-o -m shell -a 'echo a; echo b'").succeeds().stdout, "n1 | CHANGED | rc=0 | (stdout) a\\nb\n");
    assert_eq!(adhoc("--list-hosts").succeeds().stdout, "  hosts (1):\n    n1\n");
    adhoc("-m shell -a 'echo out; exit 3'").exits(2).shows("n1 | FAILED | rc=3 >>\nout");
    adhoc(r#"-m debug -a '{"msg": ["{{ inventory_hostname }}"]}' --tree results"#).succeeds();
    assert_eq!(project.read("results/n1"), r#"{"msg": ["n1"]}"#);
}

#[test]
fn a_password_typed_on_a_terminal_is_not_echoed() {
    let project =
        Project::new().file("site.yml", GREET).file("group_vars/all.yml", include_str!("command_line/greeting.vault"));
    let keyboard = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    pty::grantpt(&keyboard).and_then(|()| pty::unlockpt(&keyboard)).unwrap();
    let name = pty::ptsname(&keyboard, Vec::new()).unwrap().into_string().unwrap();
    let terminal =
        File::from(rustix::fs::open(name, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty()).unwrap());

    let playbox = project.command(["run", "site.yml", "-J"]);
    let mut session = Command::new("setsid");
    session.args(["--wait", "--ctty"]).arg(playbox.get_program()).args(playbox.get_args()).current_dir(project.root());
    session.envs(playbox.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let child = session.stdin(terminal).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(session);

    let mut keyboard = File::from(keyboard);
    let mut prompt = [0; "Vault password: ".len()];
    keyboard.read_exact(&mut prompt).unwrap();
    assert_eq!(&prompt, b"Vault password: ");
    keyboard.write_all(b"open sesame\n").unwrap();
    let mut echoed = [0; 2];
    keyboard.read_exact(&mut echoed).unwrap();
    assert_eq!(&echoed, b"\r\n");
    Run::finish(child).succeeds().shows(r#""msg": "********""#).hides("from the vault");
}

#[test]
fn the_url_lookup_follows_a_redirect() {
    let server = Server::start(|request| match request.target.as_str() {
        "/new" => Response::new(200, "moved"),
        _ => Response::new(302, "").header("Location", "../new"),
    });
    let url = server.url();
    let project = Project::new().file("site.yml", GREET);
    let lookup = format!(r#"-e 'greeting={{{{ lookup("url", "{url}/old/page", use_proxy=false) }}}}'"#);
    project.playbox(&format!("run site.yml {lookup}")).succeeds().shows(r#""msg": "moved""#);
}
