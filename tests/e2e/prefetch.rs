//! Fetching reads ahead saves round trips, and changes nothing that a user can see.

mod sessions;

use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use playbox_tests::{Fleet, Project, Proxy, Run};

const CHANGES: u8 = 16;
const KINDS: u8 = 22;

/// The kinds in which somebody else writes, while the host is busy with a task.
const OUTSIDERS: [u8; 2] = [14, 15];

/// A login, with a writer that playbox knows nothing of. It acts as a call that names `knock` goes by, which only reads.
const SSH: &str = r#"#!/usr/bin/python3
import os, select, subprocess, sys, threading
shell = subprocess.Popen(["sh", "-c", sys.argv[-1]], stdin=subprocess.PIPE, bufsize=0, env=os.environ | {"HOME": "@home"})
def relay():
    while select.select([0], [], []) and (data := os.read(0, 1 << 20)):
        if b"out/knock*" in data:
            subprocess.run("echo outside | tee -a out/a >>out/b", shell=True)
        shell.stdin.write(data)
    shell.stdin.close()
threading.Thread(target=relay, daemon=True).start()
os._exit(shell.wait())
"#;

/// A task on a few shared paths, so that tasks often read what others, on either host, have changed.
/// `kind` is below `CHANGES` for one that may change something.
fn task(kind: u8, random: &mut Rng) -> String {
    let names = ["a", "b", "d/a", "link", "{{ item | default('a') }}", "{{ chosen }}", "{{ inventory_hostname }}"];
    let [path, other] = [(); 2].map(|()| format!("out/{}", random.choice(names).unwrap()));
    let (text, mode) = (random.choice(["x", "y"]).unwrap(), random.choice(["0600", "0644"]).unwrap());
    let action = match kind {
        0 | 1 => format!(r#"copy: {{dest: "{path}", content: "{text}\n"}}"#),
        2 => format!(r#"file: {{path: "{path}", mode: "{mode}"}}"#),
        3 => format!(r#"file: {{path: "{path}", state: absent}}"#),
        4 => "file: {path: out/d, state: directory}".to_owned(),
        5 => format!(
            "file: {{path: out/link, src: {}, state: link, force: true, follow: false}}",
            random.choice(["a", "b"]).unwrap()
        ),
        6 | 7 => format!(r#"lineinfile: {{path: "{path}", line: {text}, create: true}}"#),
        8 => format!(r#"shell: "echo {text} >> {path}", changed_when: false"#),
        9 => format!(r#"debug: {{msg: "{{{{ lookup('pipe', 'echo {text} >> out/a') }}}}"}}"#),
        10 => format!(r#"template: {{src: writes.j2, dest: "{path}"}}"#),
        11 => format!("set_fact: {{chosen: {}}}", random.choice(["a", "b"]).unwrap()),
        12 => format!(r#"copy: {{src: "{other}", dest: "{path}", remote_src: true}}"#),
        13 => format!(r#"shell: "echo {text} >> {path}", delegate_to: localhost"#),
        14 => "command: {cmd: 'true', removes: out/knock*}".to_owned(),
        15 => format!(r#"lineinfile: {{path: out/a, line: "{text}{mode}", validate: "./intrude {mode} %s"}}"#),
        16 | 17 => format!(r#"stat: {{path: "{path}", get_mime: false, get_attributes: false}}"#),
        _ => format!(r#"slurp: {{src: "{path}"}}"#),
    };
    let keyword = match random.u8(..10) {
        0 | 1 => ", loop: [a, b, a]",
        2 => ", with_items: [b, link]",
        3 => ", when: seen is changed",
        4 => ", check_mode: true",
        _ => "",
    };
    let shown =
        "{{ seen.results | default([seen]) | json_query('[].[content, stat.checksum, stat.mode, stat.exists]') }}";
    format!("    - {{{action}, register: seen{keyword}}}\n    - debug: {{msg: \"{shown}\"}}\n")
}

/// The two hosts share the project's folder, but not a login, so that each must heed what the other changes.
fn observe(playbook: &str, when: &str, home: &Path) -> String {
    let project = (Project::new().file("site.yml", playbook).file("out/a", "x\n").file("out/b", "y\n"))
        .file("writes.j2", "{{ lookup('pipe', 'echo t >> out/b') }}t\n")
        .file("hosts", "one ansible_connection=local\ntwo ansible_ssh_executable=./ssh\n")
        .script("intrude", "#!/bin/sh\ngrep -q intruder$1 out/a || echo intruder$1 >>out/a\n")
        .script("ssh", &SSH.replace("@home", home.to_str().unwrap()));
    let run = project.playbox(&format!("run -i hosts -f 1 --diff --prefetch {when} site.yml")).succeeds();
    let mut list = Command::new("sh");
    list.args(["-c", "find out -printf '%p %y %m %l\n' | sort; grep -r '' out | sort"]).current_dir(project.root());
    let seen = format!("{}{}{}", run.stdout, run.stderr, Run::of(&mut list).stdout);
    // A command's times differ from run to run.
    let timeless: Vec<&str> = seen.lines().map(|line| line.split(r#""delta""#).next().unwrap()).collect();
    timeless.join("\n").replace(project.root().to_str().unwrap(), "")
}

#[test]
fn random_playbooks_give_the_same_output_and_files_either_way() {
    let home = Project::new();
    for seed in 0..2 * CHANGES + 4 {
        let mut random = Rng::with_seed(seed.into());
        // Among many changes, one that fails to drop what was fetched would go unseen. So each also stands alone.
        let reads = CHANGES..KINDS;
        let mut kinds: Vec<u8> = if seed < CHANGES { reads.chain([seed; 3]).collect() } else { (0..KINDS).collect() };
        // A lone host's reads ride behind its changes too. And only a host's own calls tell of an outsider.
        let hosts = if OUTSIDERS.contains(&seed) || (seed >= CHANGES && seed % 2 == 0) { "two" } else { "all" };
        kinds.retain(|kind| hosts == "two" || !OUTSIDERS.contains(kind));
        let tasks: String = (0..30).map(|_| task(*random.choice(&kinds).unwrap(), &mut random)).collect();
        let playbook = format!(
            "- hosts: {hosts}\n  gather_facts: false\n  ignore_errors: true\n  vars: {{chosen: a, seen: {{}}}}\n  tasks:\n{tasks}"
        );
        let (plain, ahead) = (observe(&playbook, "never", home.root()), observe(&playbook, "always", home.root()));
        let difference = plain.lines().zip(ahead.lines()).find(|(plain, ahead)| plain != ahead);
        assert!(plain == ahead, "seed {seed}: {difference:#?}\n{playbook}");
    }
}

#[test]
fn a_converged_loop_costs_a_few_messages_and_a_poll_sees_the_present() {
    let fleet = Fleet::up(1);
    let proxy = Proxy::start(&fleet);
    let project = Project::new().file("hosts", fleet.inventory()).file(
        "site.yml",
        "[{hosts: all, gather_facts: false, tasks: [{copy: {dest: '/srv/{{ item }}', content: x}, loop: '{{ range(200) }}'}]}]",
    );
    let run = format!("run -i hosts -e ansible_port={} site.yml --prefetch", proxy.port);
    project.playbox(&format!("{run} always")).succeeds().recaps("node1", "changed=1");
    let [never, always] = ["never", "always"].map(|when| {
        proxy.take_messages();
        project.playbox(&format!("{run} {when}")).succeeds().recaps("node1", "changed=0");
        proxy.take_messages()
    });
    assert!(never > 200 && always < 50, "{never} messages without, {always} with");

    // Each read rides behind the program before it.
    let pair = "    - command: 'true'\n    - slurp: {src: /srv/1}\n";
    project.write("site.yml", format!("- hosts: all\n  gather_facts: false\n  tasks:\n{}", pair.repeat(50)));
    project.playbox(&format!("{run} always")).succeeds();
    let messages = proxy.take_messages();
    assert!(messages < 90, "{messages} messages");

    let poll = "- shell: (sleep 1; echo up >/srv/flag) >/dev/null 2>&1 &
    - {stat: {path: /srv/flag, get_mime: false}, register: flag, until: flag.stat.size | default(0) > 0, retries: 600, delay: 0.1}
    - slurp: {src: /srv/flag}";
    project.write("site.yml", format!("- hosts: all\n  gather_facts: false\n  tasks:\n    {poll}"));
    project.playbox(&format!("{run} always")).succeeds();
}
