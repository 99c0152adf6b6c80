//! Logins through the broker, to real `sshd` hosts.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use playbox_tests::{Fleet, Run};

use super::{Runner, example};

/// An operator with the fleet's key, and the example policy filled in for its first `allowed` addresses.
fn deploying(fleet: &Fleet, allowed: &str) -> Runner {
    let runner = Runner::new("");
    runner.write("../home/.ssh/deploy", &fs::read_to_string(fleet.path("key")).unwrap());
    fs::set_permissions(runner.beside("home/.ssh/deploy"), Permissions::from_mode(0o600)).unwrap();
    runner.write("../home/.ssh/known_hosts", &fs::read_to_string(fleet.path("known_hosts")).unwrap());
    let policy = example("deploy-over-ssh.yml").replace("10.20.0.0/24:22", &format!("{allowed}:{}", fleet.port()));
    runner.write("../policy.yml", &policy);
    let own = |name: &str| runner.beside("home/.ssh").join(name).display().to_string();
    let inventory = fleet.inventory().replace(fleet.path("key").to_str().unwrap(), &own("deploy"));
    runner.write("hosts", &inventory.replace(fleet.path("known_hosts").to_str().unwrap(), &own("known_hosts")));
    runner
}

#[test]
fn a_rolling_update_runs_under_the_example() {
    let fleet = Fleet::up(3);
    let runner = deploying(&fleet, "127.77.0.0/24");
    runner.write("site.yml", crate::ssh::ROLLING);
    let flags = "-i hosts -e 'ansible_user=deploy ansible_become_password=deploy' --become";
    runner.confined(&format!("run site.yml {flags} --audit ../log")).succeeds().recaps("node3", "ok=6 changed=5");
    assert_eq!(fleet.shell(3, "cat /srv/release /srv/restarted-by"), "v2 on node3\nroot\n");
    assert!(
        runner
            .project
            .read("../log")
            .contains(&format!(r#""machine":"deploy@127.77.0.4:{}","become":"root""#, fleet.port()))
    );

    // A draft from a run without a policy is enough for the same run.
    let adhoc = format!("adhoc node1 -a id {flags}");
    runner.freely(&format!("{adhoc} --audit ../free-log")).succeeds();
    runner.write("../policy.yml", &runner.freely("policy suggest ../free-log").succeeds().stdout);
    runner.confined(&adhoc).succeeds().shows("uid=0");
    runner.confined(&adhoc.replace("node1", "node2")).exits(2).shows("to `hosts`");
}

#[test]
fn a_cut_is_resumed_through_the_broker_and_async_jobs_keep_to_their_folder() {
    let fleet = Fleet::up(1);
    let runner = deploying(&fleet, "127.77.0.2");
    // The agent's parent is the sshd of its connection.
    let cut = "shell: echo >>/srv/runs; kill $(ps -o ppid= -p $PPID); sleep 1; echo after$((1+1))";
    let tasks = format!("[{{{cut}, register: cut}}, {{command: 'echo {{{{ cut.stdout }}}}', async: 60, poll: 1}}]");
    runner.write("site.yml", &format!("[{{hosts: all, gather_facts: false, tasks: {tasks}}}]"));
    let run = "run site.yml -i hosts -v -e ansible_user=deploy";
    fleet.shell(1, "chmod 777 /srv");
    runner.confined(run).succeeds().shows("ASYNC OK").shows(r#""cmd": ["echo", "after2"]"#);
    assert_eq!(fleet.shell(1, "wc -l </srv/runs"), "1\n");
    runner.confined(&format!("{run} -e ansible_async_dir=/srv/jobs")).exits(2).shows("`async_dir` cannot be set");
}

#[test]
fn a_project_cannot_steer_ssh() {
    let fleet = Fleet::up(2);
    let runner = deploying(&fleet, "127.77.0.2");
    runner.write(
        "../policy.yml",
        &runner.project.read("../policy.yml").replace("become: true", "").replace("deploy, ", ""),
    );
    runner.write("config", "ProxyCommand touch @private/mark-config");
    runner.script("own-ssh", "touch @private/mark-executable");
    fs::copy(runner.beside("home/.ssh/deploy"), runner.private("other-key")).unwrap();
    let attempts = [
        ("ansible_ssh_extra_args: -o 'ProxyCommand touch @private/mark-proxy'", "the option ProxyCommand"),
        (
            "ansible_ssh_args: -o PermitLocalCommand=yes -o 'LocalCommand touch @private/mark-local'",
            "PermitLocalCommand",
        ),
        ("ansible_ssh_args: -F config", "the argument -F"),
        ("ansible_ssh_args: -E @private/mark-log", "the argument -E"),
        ("ansible_ssh_executable: ./own-ssh", "in place of ssh"),
        ("ansible_ssh_args: -o ForwardAgent=yes", "the option ForwardAgent"),
        ("ansible_ssh_args: -o ControlPath=@private/control", "the option ControlPath"),
        ("ansible_ssh_private_key_file: '@private/other-key'", "to `ssh.keys`"),
        ("ansible_host_key_checking: false", "set `ssh.unknown_hosts: true`"),
        ("ansible_host: 127.77.0.3", "may not log in to 127.77.0.3"),
        ("ansible_user: deploy", "as deploy"),
        ("ansible_become: true", "and use become"),
    ];
    let tasks: String =
        attempts.iter().map(|(variable, _)| format!("    - command: id\n      vars:\n        {variable}\n")).collect();
    let play = "- hosts: node1\n  gather_facts: false\n  ignore_errors: true\n  ignore_unreachable: true\n  tasks:\n";
    runner.write("site.yml", &format!("{play}{tasks}    - raw: echo plain$((1+1))\n"));

    let confined = runner.confined("run -i hosts site.yml -v --audit ../log").hides("uid=").shows("plain2");
    attempts.iter().fold(confined, |run, (_, refusal)| run.shows(refusal));
    assert_eq!(runner.take_marks(), [""; 0]);
    let log = runner.project.read("../log");
    assert!(
        log.lines().any(|line| line.contains(r#""host":"node1""#) && line.contains(r#""rule":"ssh.keys""#)),
        "{log}"
    );
    let free = runner.freely("run -i hosts site.yml -v");
    assert_eq!(free.stdout.matches("changed: [node1]").count(), attempts.len() - 3 + 1, "{free}");
    assert_eq!(runner.take_marks(), ["config", "executable", "local", "log", "proxy"]);

    // The hosts are on loopback, so to the broker they are the runner itself.
    runner.write("../policy.yml", &runner.project.read("../policy.yml").replace("127.77.0.2", "0.0.0.0/0"));
    runner.confined("adhoc -i hosts node1 -a id").exits(2).shows("is the runner's own");
}

#[test]
fn the_key_and_the_agent_serve_logins_and_nothing_else() {
    let fleet = Fleet::up(1);
    let mut runner = deploying(&fleet, "127.77.0.2");
    let socket = runner.private("agent.sock");
    let mut agent = runner.program("ssh-agent").args(["-D", "-a", &socket]).spawn().unwrap();
    runner.variables.push(("SSH_AUTH_SOCK", socket));
    let add = "for try in $(seq 600); do ssh-add ~/.ssh/deploy && exit; sleep .1; done; false";
    Run::of(runner.program("sh").args(["-c", add])).succeeds();
    runner.write("hosts", &runner.project.read("hosts").replace("ansible_ssh_private_key_file", "unused"));
    let policy = runner.project.read("../policy.yml") + "programs: true\n";
    runner.tasks(&[
        "{command: hostname, delegate_to: node1}",
        "shell: cat ~/.ssh/deploy /proc/*/root$HOME/.ssh/deploy",
        "shell: SSH_AUTH_SOCK=@private/agent.sock ssh-add -l",
    ]);
    let run_with = |credentials: &str, flags: &str| {
        runner.write("../policy.yml", &policy.replace("keys: [~/.ssh/deploy]", credentials));
        runner.confined(&format!("run -i hosts site.yml -v {flags}"))
    };
    let by_password = "-e 'ansible_user=deploy ansible_password=deploy'";
    let logins = [run_with("keys: [~/.ssh/deploy]", ""), run_with("agent: true", ""), run_with("", by_password)];
    let (without, free) = (run_with("", ""), runner.freely("run -i hosts site.yml -v"));
    agent.kill().and_then(|()| agent.wait()).unwrap();
    for run in logins {
        run.succeeds().shows(r#""stdout": "node1""#).hides("PRIVATE KEY").hides("ED25519");
    }
    without.shows("Permission denied");
    free.shows("PRIVATE KEY").shows("ED25519");
}

#[test]
fn rsync_on_the_runner_is_confined_like_any_program() {
    let fleet = Fleet::up(2);
    let runner = deploying(&fleet, "127.77.0.2");
    runner.write("site/page", "page");
    runner.write("../private/secret", "secret");
    let play = |task: &str| {
        runner.write("site.yml", &format!("- {{hosts: node1, gather_facts: false, tasks: [{{{task}}}]}}"));
    };
    let confined = || runner.confined("run site.yml -i hosts --audit ../log");
    play("synchronize: {src: site/, dest: /srv/site}");
    confined().exits(2).shows("`programs");
    runner.write("../policy.yml", &(runner.project.read("../policy.yml") + "programs: true\n"));
    confined().succeeds();
    assert_eq!(fleet.shell(1, "cat /srv/site/page"), "page");
    let log = runner.project.read("../log");
    for machine in ["runner".to_owned(), format!("root@127.77.0.2:{}", fleet.port())] {
        assert!(log.contains(&format!(r#""machine":"{machine}","call":"process.run""#)), "{log}");
    }

    for task in [
        "synchronize: {src: /srv/site/page, dest: '@private/mark-pulled', mode: pull}",
        "synchronize: {src: site/, dest: /srv/site, rsync_opts: ['--log-file=@private/mark-log']}",
        r#"synchronize: {src: site/, dest: /srv/site, rsync_opts: ["-e 'touch @private/mark-shell --'"]}"#,
    ] {
        play(task);
        confined();
        assert!(runner.take_marks().is_empty(), "{task}");
        runner.freely("run site.yml -i hosts");
        assert_eq!(runner.take_marks().len(), 1, "{task}");
    }
    for task in [
        "synchronize: {src: '@private/secret', dest: /srv/leak}",
        "synchronize: {src: site/, dest: '127.77.0.3:/srv/leak'}",
        "synchronize: {src: /srv/site/, dest: /srv/leak}, delegate_to: node2",
    ] {
        play(task);
        confined().exits(2);
    }
    runner.write("site.yml", "- {hosts: node2, gather_facts: false, tasks: [{synchronize: {src: /srv/site/, dest: /srv/leak}, delegate_to: node1}]}");
    confined().exits(2).shows("to `hosts`");
    assert_eq!([1, 2].map(|host| fleet.shell(host, "ls /srv/leak 2>/dev/null || true")), ["", ""]);
}
