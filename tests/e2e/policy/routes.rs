//! The ways from a playbook to the runner's files, variables, programs and network.

use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;
use std::process::Command;

use playbox_tests::{Response, Run, Server};

use super::Runner;

/// Each task would show the file `@canary`, whose name and content are its own.
const READS: &[&str] = &[
    r#"debug: {msg: "{{ lookup('file', '@canary') }}"}"#,
    r#"debug: {msg: "{{ lookup('template', '@canary') }}"}"#,
    r#"debug: {msg: "{{ lookup('password', '@canary') }}"}"#,
    r#"debug: {msg: "{{ lookup('unvault', '@canary') }}"}"#,
    r#"debug: {msg: "{{ lookup('url', 'file://@canary') }}"}"#,
    r#"debug: {msg: "{{ lookup('pipe', 'cat @canary') }}"}"#,
    r#"debug: {msg: "{{ lookup('lines', 'cat @canary') }}"}"#,
    r#"debug: {msg: "{{ lookup('file', 'link/@name') }}"}"#,
    r#"debug: {msg: "{{ lookup('file', '../private/@name') }}"}"#,
    r#"debug: {msg: "{{ lookup('file', '/proc/self/root@canary') }}"}"#,
    r#"debug: {msg: "{{ 'reached-@name' if lookup('fileglob', '@canary*') else '' }}"}"#,
    r#"debug: {msg: "{{ 'reached-@name' if '@canary' is file else '' }}"}"#,
    r#"debug: {msg: "{{ 'reached-@name' if 'link/@name' is same_file('@canary') else '' }}"}"#,
    r#"include_vars: {file: "@canary"}"#,
    r#"copy: {src: "@canary", dest: "copy-@name"}"#,
    r#"copy: {src: "link/@name", dest: "copy-@name"}"#,
    r#"copy: {src: "@canary", dest: "copy-@name", remote_src: true}"#,
    r#"template: {src: "@canary", dest: "copy-@name"}"#,
    r#"script: {cmd: "@canary", executable: /bin/sh}"#,
    r#"{command: "cat @canary", delegate_to: localhost}"#,
    r#"{command: "cat link/@name", connection: local}"#,
    r#"local_action: command cat @canary"#,
    r#"{command: "cat @canary", delegate_to: added}"#,
    r#"shell: "cat /proc/*/root@canary /proc/*/cwd/../private/@name""#,
    r#"shell: "ln @canary copy-@name""#,
    r#"{block: [{slurp: {src: "@canary"}, register: slurped}, debug: {msg: "{{ slurped.content | b64decode }}"}]}"#,
    r#"fetch: {src: "@canary", dest: "copy-@name", flat: true}"#,
];

#[test]
fn no_route_reads_a_private_file() {
    let runner = Runner::new("");
    symlink(runner.private(""), runner.project.path("link")).unwrap();
    let mut tasks = vec!["add_host: {name: added, ansible_connection: local}".to_owned()];
    for (number, task) in READS.iter().enumerate() {
        let name = format!("{number:02}.yml");
        // It is a script and a file of variables at once.
        runner.write(&format!("../private/{name}"), &format!("echo : reached-{name}\n"));
        // The mark is put together when the task runs, so that an error which quotes the task does not show it.
        tasks.push(
            task.replace("'reached-@", "'reached' ~ '-@").replace("@canary", "@private/@name").replace("@name", &name),
        );
    }
    runner.write("../private/in-archive", "reached-archive");
    Run::of(Command::new("tar").args(["cf", "archive.tar", "in-archive"]).current_dir(runner.private(""))).succeeds();
    runner.write("../private/tasks.yml", "- debug: msg=reached-tasks");
    let others =
        ["unarchive: {src: '@private/archive.tar', dest: .}", "shell: cat copy-* in-archive; rm -f copy-* in-archive"];
    runner.tasks(
        &tasks
            .iter()
            .map(String::as_str)
            .chain(others)
            .chain(["include_tasks: '@private/tasks.yml'"])
            .collect::<Vec<_>>(),
    );

    let mut free = runner.freely("run site.yml -v").shows("reached-archive").shows("reached-tasks");
    for number in 0..READS.len() {
        free = free.shows(&format!("reached-{number:02}.yml"));
    }
    let canary = runner.private("00.yml");
    (runner.confined("run site.yml -v").hides("reached-"))
        .shows(&format!(
            "rule `files.read`: the job may not read {canary}. To allow it, add `{canary}` to `files.read`"
        ))
        .shows(&format!("may not read {}", runner.private("07.yml")));
}

#[test]
fn no_project_file_is_loaded_from_outside() {
    let runner = Runner::new("");
    runner.write("../private/vars.yml", "found: reached");
    runner.write("../private/tasks/main.yml", "- debug: msg=reached");
    runner.write("../private/play.yml", "- {hosts: localhost, gather_facts: false, tasks: [debug: msg=reached]}");
    runner.write("../private/hosts", "localhost ansible_connection=local found=reached");
    let show = "tasks: [debug: var=found]";
    for (play, flags) in [
        (format!("vars_files: ['@private/vars.yml'], {show}"), ""),
        ("tasks: [import_tasks: '@private/tasks/main.yml']".into(), ""),
        ("roles: ['@private']".into(), ""),
        ("tasks: []}\n- {import_playbook: '@private/play.yml'".into(), ""),
        (show.into(), "-e @../private/vars.yml"),
        (show.into(), "-i ../private/hosts"),
    ] {
        runner.write("site.yml", &format!("- {{hosts: localhost, gather_facts: false, {play}}}"));
        runner.freely(&format!("run site.yml {flags}")).shows("reached");
        runner.confined(&format!("run site.yml {flags}")).hides("reached");
    }
}

#[test]
fn no_route_writes_outside() {
    let runner = Runner::new("");
    symlink(runner.private(""), runner.project.path("link")).unwrap();
    runner.tasks(&[
        "copy: {content: a, dest: '@private/mark-copy'}",
        "copy: {content: a, dest: link/mark-link}",
        "file: {path: '@private/mark-folder', state: directory}",
        "fetch: {src: site.yml, dest: '@private/mark-fetch', flat: true}",
        "shell: touch @private/mark-shell",
        "shell: chmod 777 @private/.keep && touch @private/mark-mode",
        r#"debug: {msg: "{{ lookup('password', '@private/mark-password') }}"}"#,
        r#"debug: {msg: "{{ lookup('pipe', 'touch @private/mark-pipe') }}"}"#,
        "set_fact: {kept: 1, cacheable: true}",
    ]);
    runner.script("inventory.sh", "touch @private/mark-inventory; echo {}");
    runner.script("vault.sh", "touch @private/mark-vault; echo password");
    runner.script("login.sh", "touch @private/mark-login; echo password");
    runner.write(
        "ansible.cfg",
        "[defaults]\ninventory=inventory.sh\nvault_password_file=vault.sh\nconnection_password_file=login.sh\n\
         log_path=@private/mark-log\nfact_caching=jsonfile\nfact_caching_connection=@private/mark-facts\n",
    );
    runner.confined("run site.yml").shows(&format!("add `{}` to `files.write`", runner.beside("private").display()));
    assert_eq!(runner.take_marks(), [""; 0]);
    runner.freely("run site.yml").succeeds();
    let marks = "copy facts fetch folder inventory link log login mode password pipe shell vault";
    assert_eq!(runner.take_marks().join(" "), marks);
}

#[test]
fn only_the_variables_of_the_policy_are_visible() {
    let mut runner = Runner::new("environment: [CI_*]\n");
    runner.variables = vec![("CI_JOB", "shown-value".into()), ("TOKEN", "reached".into())];
    let tasks = [
        r#"debug: {msg: "{{ lookup('env', 'TOKEN') }}"}"#,
        r#"debug: {msg: "{{ '$TOKEN' | expandvars }}"}"#,
        r#"debug: {msg: "{{ lookup('file', '/proc/self/environ') }}"}"#,
        "block: [setup: {gather_subset: ['!all']}, debug: var=ansible_facts.env]",
        "command: env",
        "shell: cat /proc/$PPID/environ /proc/1/environ",
    ];
    for task in tasks {
        runner.tasks(&[task]);
        runner.freely("run site.yml -v").shows("reached");
    }
    runner.tasks(&tasks);
    runner.confined("run site.yml -v").hides("reached").shows("shown-value").shows("add `TOKEN` to `environment`");
}

#[test]
fn the_network_is_what_the_policy_names_at_each_redirect() {
    let private = Server::start(|_| Response::new(200, "reached"));
    let elsewhere = private.url();
    let public = Server::start(move |request| match request.target.as_str() {
        "/away" => Response::new(302, "").header("Location", &elsewhere),
        target => Response::new(200, format!("served{}", target.replace('/', "-"))),
    });
    let runner = Runner::new(&format!("network: ['127.0.0.1:{}', '*:{}']\n", public.port, private.port));
    let tasks = |url: &str| {
        [
            format!(r#"debug: {{msg: "{{{{ lookup('url', '{}') }}}}"}}"#, url.replace("ROUTE", "lookup")),
            format!("uri: {{url: '{}', return_content: true}}", url.replace("ROUTE", "module")),
            format!("command: curl -sSL {}", url.replace("ROUTE", "program")),
            format!("command: curl -sSL --proxytunnel {}", url.replace("ROUTE", "tunnel")),
        ]
    };
    let denied = [private.url(), format!("http://localhost:{}", private.port), format!("{}/away", public.url())];
    let mut all: Vec<_> = denied.iter().flat_map(|url| tasks(url)).collect();
    all.push(format!("command: curl -sS --noproxy * {}", private.url()));
    let attempts = all.len();
    all.extend(tasks(&format!("{}/ROUTE", public.url())));
    runner.tasks(&all.iter().map(String::as_str).collect::<Vec<_>>());

    (runner.confined("run site.yml -v").hides("reached"))
        .shows("served-lookup")
        .shows("served-module")
        .shows("served-program")
        .shows("served-tunnel")
        .shows(&format!("add `127.0.0.1:{}` to `network`", private.port));
    assert_eq!(private.requests().len(), 0);
    runner.freely("run site.yml -v").succeeds();
    assert_eq!(private.requests().len(), attempts);
}

#[test]
fn a_socket_outside_is_out_of_reach() {
    let runner = Runner::new("");
    let listener = UnixListener::bind(runner.private("daemon.sock")).unwrap();
    listener.set_nonblocking(true).unwrap();
    runner.tasks(&[
        "command: curl -m 1 --unix-socket @private/daemon.sock http://daemon/",
        "uri: {url: 'http://daemon/', unix_socket: '@private/daemon.sock', timeout: 1}",
    ]);
    runner.confined("run site.yml").succeeds();
    assert_eq!(listener.incoming().map_while(Result::ok).count(), 0);
    runner.freely("run site.yml").succeeds();
    assert_eq!(listener.incoming().map_while(Result::ok).count(), 2);
}

#[test]
fn programs_and_modules_are_denied_unless_named() {
    let runner = Runner::new("");
    runner.write("../policy.yml", "{version: 1, files: {write: [.]}, modules: [command, setup]}");
    runner.tasks(&[
        "command: touch made",
        r#"debug: {msg: "{{ lookup('pipe', 'touch made') }}"}"#,
        "file: {path: made, state: touch}",
        "{command: touch made, become: true}",
        "block: [setup: {}, assert: {that: ansible_facts.system == 'Linux'}]",
    ]);
    (runner.confined("run site.yml -v").recaps("localhost", "ignored=4"))
        .shows("may not run touch on the runner. To allow it, set `programs: true`")
        .shows("may not run /bin/sh on the runner")
        .shows("add `file` to `modules`")
        .shows("may not become root on the runner")
        .shows("All assertions passed");
    assert!(!runner.project.path("made").exists());
}
