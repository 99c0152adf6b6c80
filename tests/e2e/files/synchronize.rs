//! `synchronize` between machines: the real `rsync` at both ends, over the task's own connection.

use playbox_tests::{Fleet, Project, Run};

use super::shell;

/// The inventory's key is hidden from `rsync`'s own `ssh` by a stand-in that fails, unless a test removes that.
fn site(fleet: &Fleet) -> Project {
    let project = Project::new().file("hosts", fleet.inventory() + "ansible_ssh_executable=/usr/bin/ssh\n");
    let project = project.file("site/sub/page", "page\n").script("bin/ssh", "#!/bin/sh\necho second login >&2; exit 1");
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").expect("a search path"));
    project.env("PATH", &path)
}

fn play(project: &Project, flags: &str, tasks: &str) -> Run {
    project.write("site.yml", format!("- hosts: node1\n  gather_facts: false\n  tasks:{tasks}"));
    project.playbox(&format!("run -i hosts site.yml {flags}"))
}

#[test]
fn trees_travel_both_ways_under_a_become_that_asks_for_a_password() {
    let fleet = Fleet::up(1);
    let project = site(&fleet).file("site/.rsync-filter", "P kept\n").file("site/it's $a; b", "odd\n");
    shell(&project, r#"head -c 30000000 /dev/urandom >site/large; touch "$(printf 'site/caf\351')""#);
    fleet.shell(1, "mkdir -m 700 /srv/private; touch /srv/private/kept /srv/private/stale");
    let tasks = r#"
    - synchronize: {src: site/, dest: /srv/private, delete: true}
      register: sent
    - synchronize: {src: "/srv/private/*", dest: "pulled/", mode: pull}
    - synchronize: {src: site/sub, dest: "{{ item }}"}
      loop: ["~/it's; (home)", relative, "/srv/a:b"]"#;
    let flags = "-b -e 'ansible_user=deploy ansible_become_password=deploy'";
    play(&project, &format!("{flags} --check --diff"), tasks).shows("*deleting   stale").shows("<f+++++++++ large");
    assert_eq!(fleet.shell(1, "ls /srv/private"), "kept\nstale\n");
    play(&project, flags, tasks).succeeds().recaps("node1", "changed=3");
    play(&project, flags, tasks).succeeds().recaps("node1", "changed=0");
    assert_eq!(shell(&project, "diff -r site pulled || true"), "Only in site: .rsync-filter\nOnly in pulled: kept\n");
    assert_eq!(
        fleet.shell(1, "cat /home/deploy/it*home?/sub/page /home/deploy/relative/sub/page /srv/a:b/sub/page"),
        "page\n".repeat(3)
    );
}

#[test]
fn rsync_path_is_shell_text_that_takes_the_place_of_become() {
    let fleet = Fleet::up(1);
    fleet.shell(1, "echo 'deploy ALL=(ALL) NOPASSWD:/usr/bin/rsync' >/etc/sudoers.d/rsync");
    let tasks = r#"
    - synchronize: {src: site/, dest: /srv/by-sudo, rsync_path: sudo rsync}
    - synchronize: {src: site/, dest: /srv/by-option, rsync_opts: ['--rsync-path="sudo rsync"']}
    - synchronize: {src: site/, dest: made/below, rsync_path: mkdir -p made && rsync}
    - synchronize: {src: site/, dest: none, rsync_path: absent}
      register: absent
      failed_when: absent.rc != 127 or 'node1 could not start it' not in absent.msg or 'not found' not in absent.msg
    - synchronize: {src: site/, dest: none}
      vars: {ansible_rsync_path: /absent/rsync}
      register: absent
      failed_when: "'the controller lacks it' not in absent.msg"
    - synchronize: {src: site/, dest: /root/barred, rsync_path: rsync}
      register: barred
      failed_when: barred.rc != 3 or 'Permission denied' not in barred.msg"#;
    play(&site(&fleet), "-b -e 'ansible_user=deploy ansible_become_password=deploy'", tasks).succeeds();
    let owners = fleet.shell(1, "stat -c '%U %a' /srv/by-sudo/sub /srv/by-option/sub /home/deploy/made");
    assert_eq!(owners, "root 755\nroot 755\ndeploy 755\n");
}

#[test]
fn a_delegate_reaches_the_host_through_the_controller() {
    let fleet = Fleet::up(2);
    let project = site(&fleet);
    fleet.shell(2, "mkdir build; head -c 5000000 /dev/urandom >build/app");
    let tasks = "
    - {synchronize: {src: build/, dest: /srv/app}, delegate_to: node2}
    - {synchronize: {src: /srv/app/, dest: /srv/back, mode: pull}, delegate_to: node2}
    - {synchronize: {src: /srv/app/, dest: /srv/twin}, delegate_to: node1}
    - {synchronize: {src: site/, dest: '{{ ansible_user }}@{{ ansible_host }}:/srv/site'}, delegate_to: localhost}";
    play(&project, "", tasks).succeeds().recaps("node1", "changed=4");
    play(&project, "", tasks).succeeds().recaps("node1", "changed=0");
    assert_eq!(
        fleet.shell(1, "cat /srv/site/sub/page; md5sum </srv/twin/app"),
        fleet.shell(2, "echo page; cmp build/app /srv/back/app; md5sum <build/app")
    );

    // A delegate gets the host's `rsync`, and not its shell.
    fleet.shell(
        2,
        r#"printf '#!/bin/sh\neval "$RSYNC_RSH host \\"rsync --server ; touch /srv/mark\\""' >other; chmod +x other"#,
    );
    let task = "\n    - {synchronize: {src: build/, dest: /srv/app}, delegate_to: node2}";
    play(&project, "-e ansible_rsync_path=/root/other", task).exits(2).shows("more than the task's own program");
    assert_eq!(fleet.shell(1, "ls /srv/mark 2>/dev/null || true"), "");
}

#[test]
fn a_task_that_asks_for_another_login_gets_it() {
    let fleet = Fleet::up(2);
    let project = site(&fleet);
    shell(&project, &format!("cp -p {} other-key", fleet.path("key").display()));
    let tasks = r#"
    - synchronize: "{{ {'src': 'site/', 'dest': '/srv/site'} | combine(item.0) }}"
      loop:
        - [{dest_port: 1}, Port=1]
        - [{private_key: other-key}, -i other-key]
        - [{set_remote_user: false}, " {{ ansible_host }}:"]
        - [{rsync_opts: [-ve, ssh]}, -ve ssh]
        - [{dest_port: 1, use_ssh_args: true}, known_hosts]
        - [{dest_port: 1, verify_host: true, ssh_connection_multiplexing: true}, "--rsh=ssh -i {{ ansible_ssh_private_key_file }} -o Port=1'"]
      register: sent
      failed_when: "'second login' not in sent.msg or item.1 not in sent.cmd"
    - synchronize: {src: site/, dest: /srv/site, dest_port: "{{ ansible_port }}", private_key: "{{ ansible_ssh_private_key_file }}", verify_host: true}"#;
    play(&project, "", tasks).succeeds();
    shell(&project, "rm bin/ssh");
    let task = "\n    - synchronize: {src: site/, dest: '{{ hostvars.node2.ansible_host }}:/srv/site'}";
    play(&project, "", task).succeeds();
    assert_eq!(fleet.shell(2, "cat /srv/site/sub/page"), "page\n");
}

#[test]
fn a_timeout_stops_both_ends() {
    let fleet = Fleet::up(1);
    let project = site(&fleet);
    shell(&project, "head -c 20000000 /dev/urandom >site/large");
    let tasks = r#"
    - synchronize: {src: site/, dest: /srv/slow, rsync_opts: [--bwlimit=100]}
      timeout: 2
      register: slow
      failed_when: false
      ignore_errors: true
    - assert: {that: slow.timedout is defined}
    - {command: pgrep -x rsync, register: left, failed_when: false, until: left.rc == 1, retries: 100, delay: 0.1}
    - synchronize: {src: site/, dest: /srv/silent, rsync_timeout: 1, rsync_path: sleep 300; rsync}
      register: silent
      failed_when: silent.rc != 30"#;
    play(&project, "", tasks).succeeds();
}

#[test]
fn what_cannot_be_done_is_refused_by_name() {
    let project = Project::new().file("site/page", "").file("hosts", "node1 ansible_connection=local");
    let tasks = "
    - {synchronize: {src: '', dest: out, delete: true}, ignore_errors: true}
    - {synchronize: {src: site, dest: out, decrypt: true}, ignore_errors: true}
    - {synchronize: {src: site, dest: out, rsync_opts: [\"--exclude=it's\"]}, ignore_errors: true}";
    play(&project, "", tasks)
        .recaps("node1", "ignored=3")
        .shows("src is empty")
        .shows("`decrypt`")
        .shows("`rsync_opts`");
    assert!(!project.path("out").exists());
}
