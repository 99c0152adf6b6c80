//! No edit erases another: not that of another host, of another run, or of a program that knows nothing of playbox.

use std::process::Stdio;

use playbox_tests::{Fleet, Project, Run};

const KEY: &str = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIC0Y7HDvWF+aa5Yjhzwz7H8gIdEIgqP1BJb3Qv1l28SR";

/// Each task, and a command that prints what it edits. `NAME` is another word for each host.
const EDITS: [(&str, &str); 19] = [
    ("lineinfile: {path: /srv/new/lines, line: 'NAME', create: true}", "cat /srv/new/lines"),
    ("lineinfile: {path: /srv/link, line: 'NAME', validate: test -s %s, backup: true}", "cat /srv/linked"),
    ("blockinfile: {path: /srv/blocks, block: x, marker: '{mark} NAME', create: true}", "cat /srv/blocks"),
    ("replace: {path: /srv/list, regexp: 'end$', replace: 'NAME end'}", "cat /srv/list"),
    ("ini_file: {path: /srv/pool.ini, section: pool, option: 'NAME', value: 1}", "cat /srv/pool.ini"),
    ("cron: {name: 'NAME', job: 'true', user: deploy}", "crontab -u deploy -l"),
    ("cron: {name: 'NAME', job: 'true', backup: true}", "crontab -l"),
    ("cron: {name: 'NAME', job: 'true', user: root, cron_file: pool}", "cat /etc/cron.d/pool"),
    ("known_hosts: {path: /srv/known, name: 'NAME', key: 'NAME KEY'}", "cat /srv/known"),
    (
        r#"authorized_key: {user: deploy, key: "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI{{ (inventory_hostname | hash('sha256'))[:43] }} NAME"}"#,
        "cat ~deploy/.ssh/authorized_keys",
    ),
    (
        "apt_repository: {repo: 'deb file:/srv NAME main', filename: pool, update_cache: false}",
        "cat /etc/apt/sources.list.d/pool.list",
    ),
    ("group: {name: 'NAME'}", "cat /etc/group"),
    ("user: {name: daemon, groups: 'NAME', append: true}", "id -Gn daemon"),
    (
        "user: {name: keyed, generate_ssh_key: true, ssh_key_type: ed25519, groups: 'NAME', append: true}",
        "id -Gn keyed",
    ),
    ("sysctl: {name: 'pool.NAME', value: 1, sysctl_file: /srv/sysctl, reload: false}", "cat /srv/sysctl"),
    ("mount: {path: '/mnt/NAME', src: none, fstype: tmpfs, state: present}", "cat /etc/fstab"),
    ("pam_limits: {domain: 'NAME', limit_type: soft, limit_item: nofile, value: 9}", "cat /etc/security/limits.conf"),
    (
        "yum_repository: {name: 'NAME', description: x, baseurl: 'file:///x', file: all, reposdir: /srv}",
        "cat /srv/all.repo",
    ),
    (
        "alternatives: {name: pool, link: /srv/chosen, path: '/srv/NAME', state: present}",
        "update-alternatives --list pool",
    ),
];

/// Hosts whose names are `prefix` and a number.
pub fn group(prefix: &str, count: usize) -> String {
    format!("[{prefix}]\n{prefix}[1:{count}]\n")
}

/// How many different hosts' names are in `text`.
pub fn count_names(text: &str) -> usize {
    let words = text.split(|character: char| !character.is_ascii_alphanumeric());
    let names = words.filter(|word| word.strip_prefix(['a', 'b']).is_some_and(|rest| rest.parse::<u8>().is_ok()));
    names.collect::<std::collections::HashSet<_>>().len()
}

/// Starts a run for each set of flags, all at once.
pub fn run_together(project: &Project, flags: &[&str]) {
    let start = |flags: &&str| {
        let mut command =
            project.command(["run", "-i", "hosts", "-f", "40", "site.yml"].into_iter().chain(flags.split(' ')));
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let runs: Vec<_> = flags.iter().map(start).collect();
    std::thread::scope(|scope| runs.into_iter().for_each(|run| drop(scope.spawn(|| Run::finish(run).succeeds()))));
}

#[test]
fn forty_hosts_of_two_runs_keep_forty_edits_over_ssh() {
    let fleet = Fleet::up(1);
    fleet.shell(
        1,
        "cd /srv; echo end >list; touch linked; ln -s linked link; for n in $(seq 20); do touch a$n b$n; done",
    );
    let tasks = EDITS.map(|(task, _)| format!("    - {{{task}, delegate_to: node1}}\n")).concat();
    let tasks = tasks.replace("KEY", KEY).replace("NAME", "{{ inventory_hostname }}");
    let project = Project::new()
        .file("hosts", group("a", 20) + &group("b", 20) + &fleet.inventory())
        .file("site.yml", format!("- hosts: a:b\n  gather_facts: false\n  become: true\n  tasks:\n{tasks}"));
    // One logs in as root, and the other becomes it.
    run_together(&project, &["-l a", "-l b -e ansible_user=deploy -e ansible_become_password=deploy"]);
    for (task, show) in EDITS {
        assert_eq!(count_names(&fleet.shell(1, show)), 40, "{task}");
    }
}

#[test]
fn local_runs_keep_each_others_edits_and_create_a_file_once() {
    let project = Project::new().file("hosts", group("a", 40) + &group("b", 40)).file(
        "site.yml",
        r#"
- hosts: all
  connection: local
  gather_facts: false
  tasks:
    - lineinfile: {path: pool, line: "{{ inventory_hostname }}", create: true}
    - copy: {dest: first, content: "{{ inventory_hostname }}", force: false}
      register: first
    - lineinfile: {path: winners, line: "{{ inventory_hostname }}", create: true}
      when: first is changed
"#,
    );
    run_together(&project, &["-l a", "-l b"]);
    assert_eq!(count_names(&project.read("pool")), 80);
    assert_eq!(project.read("winners"), project.read("first") + "\n");
}

/// The validating program writes between the task's read and its rename.
#[test]
fn an_outside_writer_is_not_erased_and_one_that_never_rests_is_reported() {
    let project = Project::new()
        .file("conf", "first\n")
        .script("once", "#!/bin/sh\ngrep -q other conf || echo other >>conf\n")
        .script("always", "#!/bin/sh\necho more >>conf\n");
    let edit = |line, program| {
        super::play(&project, &format!(" [{{lineinfile: {{path: conf, line: {line}, validate: ./{program} %s}}}}]"))
    };
    edit("mine", "once").succeeds();
    assert_eq!(project.read("conf"), "first\nother\nmine\n");
    edit("never", "always").exits(2).shows("something else changed it");
    assert_eq!(project.read("conf"), format!("first\nother\nmine\n{}", "more\n".repeat(100)));
}
