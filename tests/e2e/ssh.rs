//! Playbooks against real `sshd` hosts: logging in, becoming another user, and hosts that can't be trusted or reached.

use playbox_tests::{Fleet, Project, Run, playbox};

pub const ROLLING: &str = r#"
- name: Roll a release out, two hosts at a time
  hosts: fleet
  serial: 2
  gather_facts: false
  tasks:
    - name: Announce the batch
      shell: echo {{ ansible_play_batch | join(' ') }} >> /srv/batches
      delegate_to: node1
      run_once: true
    - name: Drain
      command: touch /srv/drained-{{ inventory_hostname }}
      delegate_to: node1
    - name: Write the release
      copy: {content: "v2 on {{ inventory_hostname }}\n", dest: /srv/release}
      notify: Restart
    - meta: flush_handlers
    - name: Wait until it is up
      shell: echo try >> /srv/tries; wc -l < /srv/tries
      register: tries
      until: tries.stdout | int >= 2
      retries: 3
      delay: 0
      changed_when: false
    - name: Undrain
      file: {path: "/srv/drained-{{ inventory_hostname }}", state: absent}
      delegate_to: node1
  handlers:
    - name: Restart
      shell: id -un > /srv/restarted-by
"#;

fn assert_rolled_out(fleet: &Fleet, project: &Project, flags: &str) {
    project.write("site.yml", ROLLING);
    (project.playbox(&format!("run -i hosts site.yml {flags}")).succeeds())
        .shows("changed: [node3 -> node1(127.77.0.2)]")
        .shows("FAILED - RETRYING: [node2]: Wait until it is up (3 retries left).")
        .recaps("node1", "ok=6 changed=5 failed=0")
        .recaps("node2", "ok=5 changed=4 failed=0")
        .recaps("node3", "ok=6 changed=5 failed=0");
    assert_eq!(fleet.shell(1, "cat /srv/batches; find /srv -name 'drained-*'"), "node1 node2\nnode3\n");
    for number in 1..=3 {
        assert_eq!(fleet.shell(number, "cat /srv/release /srv/restarted-by"), format!("v2 on node{number}\nroot\n"));
    }
}

/// The fleet's inventory, without its user and its key.
fn without_credentials(fleet: &Fleet) -> String {
    let is_kept = |line: &&str| !line.starts_with("ansible_user") && !line.starts_with("ansible_ssh_private_key_file");
    fleet.inventory().lines().filter(is_kept).flat_map(|line| [line, "\n"]).collect()
}

#[test]
fn a_rolling_update_by_key() {
    let fleet = Fleet::up(3);
    let project = Project::new().file("hosts", without_credentials(&fleet));
    assert_rolled_out(&fleet, &project, &format!("-u root --private-key {}", fleet.path("key").display()));
}

#[test]
fn a_rolling_update_by_password_with_sudo() {
    let fleet = Fleet::up(3);
    let project = Project::new().file("hosts", without_credentials(&fleet)).file("password", "deploy\n");
    assert_rolled_out(
        &fleet,
        &project,
        "-u deploy -b --connection-password-file password --become-password-file password",
    );
}

#[test]
fn wrong_passwords_are_reported_and_not_shown() {
    let fleet = Fleet::up(1);
    let project = Project::new().file("hosts", without_credentials(&fleet) + "ansible_user=deploy\n");
    project
        .playbox("adhoc -i hosts all -m ping -vvv -e ansible_password=n0t-it")
        .exits(4)
        .shows("UNREACHABLE!")
        .hides("n0t-it");
    (project.playbox("adhoc -i hosts all -m ping -vvv -b -e 'ansible_password=deploy ansible_become_password=n0t-it'"))
        .exits(2)
        .shows("password")
        .hides("n0t-it");
}

#[test]
fn one_unprivileged_user_becomes_another() {
    let fleet = Fleet::up(1);
    let credentials = "ansible_user=deploy\nansible_password=deploy\nansible_become_password=deploy\n";
    let playbook = "
- hosts: all
  gather_facts: false
  become: true
  become_user: nobody
  tasks:
    - copy: {src: payload, dest: /tmp/payload, mode: '0600'}
    - copy: {src: payload, dest: /etc/payload}
";
    let project = Project::new().file("hosts", without_credentials(&fleet) + credentials).file("payload", "text\n");
    project.file("site.yml", playbook).playbox("run -i hosts site.yml").exits(2).recaps("node1", "changed=1 failed=1");
    assert_eq!(
        fleet.shell(1, "stat -c '%U %a' /tmp/payload; cat /tmp/payload; find /etc -name payload"),
        "nobody 600\ntext\n"
    );
}

#[test]
fn a_user_who_is_not_root_fills_a_copied_tree_before_its_mode_closes_it() {
    let fleet = Fleet::up(1);
    fleet.shell(1, "install -d -o nobody /srv/own /srv/own/tree /srv/own/there && echo text >/srv/own/tree/file");
    let playbook = "
- hosts: all
  gather_facts: false
  become: true
  become_user: nobody
  tasks:
    - copy: {src: /srv/own/tree, dest: /srv/own/new, remote_src: true, mode: a-w}
    - copy: {src: /srv/own/tree/, dest: /srv/own/there, remote_src: true, mode: '0555'}
";
    let project = Project::new().file("hosts", fleet.inventory()).file("site.yml", playbook);
    project.playbox("run -i hosts site.yml").succeeds().recaps("node1", "changed=2");
    project.playbox("run -i hosts site.yml").succeeds();
    let left = fleet.shell(1, "cd /srv/own; stat -c %a new there; cat new/tree/file there/file");
    assert_eq!(left, "555\n555\ntext\ntext\n");
}

#[test]
fn programs_start_in_a_folder_that_they_can_enter_and_read_utf8() {
    let fleet = Fleet::up(1);
    fleet.shell(1, "chmod 700 /root");
    let playbook = "
- hosts: all
  gather_facts: false
  tasks:
    - {shell: 'find /etc/passwd && ls -A && pwd', become: true, become_user: deploy, register: found}
    - stat: {path: '{{ found.stdout_lines[1] }}'}
      register: folder
      # The agent removes it while the next task begins.
      until: not folder.stat.exists
      retries: 300
      delay: 0.1
      failed_when: folder.stat.exists or found.stdout_lines | length != 2
    - shell: printf é | wc -m
      environment: {LANG: C, LC_CTYPE: '', LC_ALL: '{{ item.all }}'}
      loop: [{all: '', count: '1'}, {all: C, count: '2'}]
      register: counted
      failed_when: counted.stdout != item.count
";
    Project::new()
        .file("hosts", fleet.inventory())
        .file("site.yml", playbook)
        .playbox("run -i hosts site.yml")
        .succeeds();
}

#[test]
fn an_unreachable_host_does_not_stop_the_others() {
    let fleet = Fleet::up(1);
    // The fleet's own port, on the address that a second host would have had.
    let inventory = format!("{}[fleet]\nmissing ansible_host={}\n", fleet.inventory(), fleet.address(2));
    let playbook = "- {hosts: all, gather_facts: false, tasks: [ping: , command: touch /srv/reached]}";
    (Project::new().file("hosts", inventory).file("site.yml", playbook).playbox("run -i hosts site.yml").exits(4))
        .shows("fatal: [missing]: UNREACHABLE! => {")
        .recaps("missing", "ok=0 unreachable=1")
        .recaps("node1", "ok=2 changed=1 unreachable=0");
    assert_eq!(fleet.shell(1, "ls /srv/reached"), "/srv/reached\n");
}

#[test]
fn a_host_whose_key_is_unknown_or_changed_is_refused() {
    let fleet = Fleet::up(1);
    let project = Project::new();
    let known_hosts = project.path("known_hosts").display().to_string();
    project.write("hosts", fleet.inventory().replace(&fleet.path("known_hosts").display().to_string(), &known_hosts));
    let another_key = std::fs::read_to_string(fleet.path("key.pub")).unwrap();
    for known in [format!("[{}]:{} {another_key}", fleet.address(1), fleet.port()), String::new()] {
        project.write("known_hosts", known);
        let run = project.playbox("adhoc -i hosts all -a 'touch /srv/reached'").exits(4);
        run.shows("node1 | UNREACHABLE!").shows("Host key verification failed");
        assert_eq!(fleet.shell(1, "find /srv -name reached"), "");
    }
    project
        .file("ansible.cfg", "[defaults]\nhost_key_checking = false")
        .playbox("adhoc -i hosts all -m ping")
        .succeeds();
}

#[test]
fn more_logins_than_the_limits_on_open_files_allow() {
    let fleet = Fleet::up(1);
    // Each host has its own timeout, and so its own login.
    let hosts: String =
        (10..50).map(|n| format!("h{n} ansible_host={} ansible_timeout={n}\n", fleet.address(1))).collect();
    let project = Project::new().file("hosts", format!("{}[fleet]\n{hosts}", fleet.inventory()));
    let tasks = "[ping: , ping: , {command: 'true', delegate_to: localhost}]";
    project.write("site.yml", format!("[{{hosts: all, gather_facts: false, tasks: {tasks}}}]"));
    for limit in ["-Sn 64", "-n 80"] {
        let text = format!("ulimit {limit}; exec {} run -i hosts -f 3 site.yml", playbox().display());
        Run::of(&mut project.program("sh", ["-c", &text])).succeeds().recaps("h49", "ok=3");
    }
}
