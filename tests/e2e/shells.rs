//! The shell that a host is set to use, and hosts whose temporary folders are named, full or mounted `noexec`.

use playbox_tests::{Fleet, Project, Run};

const DEPLOY: &str = "-e ansible_user=deploy -e ansible_become_password=deploy";

fn host(setup: &str) -> (Fleet, Project) {
    let fleet = Fleet::up(1);
    fleet.shell(1, &format!("set -e; rm -rf /root/.cache/playbox-agents /var/tmp/playbox-* /tmp/playbox-a*; {setup}"));
    let project = Project::new().file("hosts", fleet.inventory()).file("tell", "echo from $0 $BASH_VERSINFO $WRAPPED");
    (fleet, project)
}

fn play(project: &Project, flags: &str, tasks: &str) -> Run {
    project.write("site.yml", format!("- hosts: all\n  gather_facts: false\n  tasks:{tasks}"));
    project.playbox(&format!("run -i hosts site.yml -v {flags}"))
}

#[test]
fn the_shell_executable_starts_modules_and_runs_shell_text_and_scripts() {
    let wrapper = r#"printf '#!/bin/sh\nWRAPPED=yes exec bash "$@"\n' >/srv/wrap; chmod +x /srv/wrap"#;
    let (_fleet, project) = host(&format!("{wrapper}; echo 'export READ=yes' >/etc/profile.d/read.sh"));
    let tasks = r#"
    - shell: '[[ $WRAPPED = yes ]]'
    - command: test $WRAPPED = yes
    - {shell: 'test -z "$BASH"', args: {executable: /bin/dash}}
    - {script: tell, register: told, failed_when: "told.stdout.split()[2:] != ['5', 'yes']"}
    - {raw: '[[ $WRAPPED = yes ]]', become: true, become_user: nobody}
    - {command: test $READ = yes, vars: {ansible_shell_executable: /bin/bash -l}}
    - assert: {that: ansible_shell_executable == '/srv/wrap'}
"#;
    let project = project.env("ANSIBLE_EXECUTABLE", "/srv/wrap");
    play(&project, "", tasks).succeeds();
    play(&project, &format!("-b {DEPLOY}"), tasks).succeeds();
    play(&project, "-e ansible_shell_executable=/srv/none", " [ping: ]").exits(2).shows("/srv/none");
}

#[test]
fn pwd_is_where_a_task_starts_as_in_ansible() {
    let (_fleet, project) = host("true");
    let tasks = "
    - {command: test $PWD = /root, args: {chdir: /usr}}
    - {shell: test $PWD = /usr, args: {chdir: /usr}}
    - {command: test $PWD = /home/deploy, become: true, become_user: deploy, become_flags: -i}
    - {command: printenv PWD, delegate_to: localhost, register: here, failed_when: here.stdout != playbook_dir}";
    play(&project.env("PWD", "/"), "", tasks).succeeds();
}

#[test]
fn a_password_may_end_in_a_line_break() {
    let (_fleet, project) = host("true");
    let passwords = "ansible_password: &word |\n  deploy\nansible_become_password: *word";
    let project =
        project.file("login.yml", format!("ansible_user: deploy\nansible_ssh_private_key_file: ''\n{passwords}"));
    play(&project, "-e @login.yml -b", " [shell: test $(id -u) = 0]").succeeds();
}

/// Both send a file to a temporary folder first.
const UNPACK: &str = "
    - unarchive: {src: files.tar, dest: /srv}
    - script: tell";

fn with_archive(project: Project) -> Project {
    let pack = "head -c 100000 /dev/urandom >payload && tar -cf files.tar payload";
    Run::of(&mut project.program("sh", ["-c", pack])).succeeds();
    project
}

#[test]
fn remote_tmp_holds_the_agent_and_temporary_files_unless_another_user_could_swap_it() {
    let (fleet, project) = host("chmod 700 /root; mkdir -p /srv/theirs; chown deploy /srv/theirs");
    // A user who cannot enter the login's folder starts in the task's temporary one.
    let tasks = "
    - script: tell
    - {command: pwd, become: true, become_user: deploy}";
    play(&project, r#"-e "{ansible_remote_tmp: '/var/tmp/it''s \$USER; x'}""#, tasks)
        .succeeds()
        .shows("from /var/tmp/it's root; x/.playbox-script")
        .shows("\"/var/tmp/it's deploy; x/playbox-task-");
    let agents = "find /root/.cache /var/tmp /srv -name 'agent-*-*' -path '*playbox-agents*' -printf '%h\\n' | sort";
    let expected = "/var/tmp/it's deploy; x/playbox-agents-4242\n/var/tmp/it's root; x/playbox-agents-0\n";
    assert_eq!(fleet.shell(1, agents), expected);
    play(&project, "-e ansible_remote_tmp=/srv/theirs/tmp", " [ping: ]").succeeds();
    assert_eq!(fleet.shell(1, "find /srv/theirs -type f"), "");
}

#[test]
fn a_full_temporary_folder_gives_way_to_the_next() {
    let fill = "for folder in /var/tmp /tmp; do mount -t tmpfs -o size=16k tmpfs $folder; \
        head -c 1M /dev/zero >$folder/zeros || true; done";
    let (fleet, project) = host(fill);
    let project = with_archive(project);
    for flags in ["", "-e ansible_remote_tmp=/var/tmp/own", &format!("-b {DEPLOY}")] {
        play(&project, flags, UNPACK).succeeds();
        fleet.shell(1, "rm /srv/payload");
    }
}

#[test]
fn what_is_too_large_for_the_temporary_folders_goes_where_ansible_would_put_it() {
    let (fleet, project) = host("for folder in /var/tmp /tmp; do mount -t tmpfs -o size=12m tmpfs $folder; done");
    let pack = "head -c 16M /dev/zero >payload && tar -cf files.tar payload";
    Run::of(&mut project.program("sh", ["-c", pack])).succeeds();
    for flags in ["", &format!("-b {DEPLOY}")] {
        play(&project, flags, UNPACK).succeeds();
        fleet.shell(1, "rm /srv/payload");
    }
}

#[test]
fn modules_run_where_no_folder_allows_programs() {
    let harden = "for folder in /tmp /var/tmp /dev/shm /home /root; do \
        mount --bind $folder $folder; mount -o remount,bind,noexec $folder; done";
    let (fleet, project) = host(&format!("{harden}; chmod 777 /srv"));
    let project = with_archive(project);
    let tasks = "
    - {shell: id -un, register: who, failed_when: who.stdout != 'deploy'}
    - {unarchive: {src: files.tar, dest: /srv}, become: true}
    - {shell: id -un, become: true, become_user: nobody, register: who, failed_when: who.stdout != 'nobody'}
    - {script: {cmd: tell, executable: /bin/sh}}";
    let copies = "stat -c %i /home/deploy/.cache/playbox-agents/*";
    play(&project, DEPLOY, tasks).succeeds();
    let cached = fleet.shell(1, copies);
    fleet.shell(1, "mv /usr/bin/perl /srv");
    play(&project, DEPLOY, tasks).succeeds();
    assert_eq!(fleet.shell(1, copies), cached);

    // With nowhere to keep it, it goes straight to memory.
    fleet.shell(1, "rm -r /home/deploy/.cache; chmod 555 /home/deploy; chmod 755 /tmp /var/tmp /dev/shm");
    play(&project, DEPLOY, " [command: id]").succeeds();
    fleet.shell(1, "mkdir /opt/own; cp /usr/bin/python3 /opt/own/snake; rm -f /usr/bin/python* /usr/local/bin/python*");
    play(&project, DEPLOY, " [command: id]").exits(2).shows("could not be stored and run");
    play(&project, &format!("{DEPLOY} -e ansible_python_interpreter=/opt/own/snake"), " [command: id]").succeeds();
    fleet.shell(1, "mv /srv/perl /usr/bin");
    play(&project, DEPLOY, " [command: id]").succeeds();
}
