//! Awkward hosts, every way to become another user, and connections that break.

use playbox_tests::{Fleet, Project, Run};

const BECOME: &str = "-u deploy -e ansible_user=deploy -b";

fn host(setup: &str) -> (Fleet, Project) {
    let fleet = Fleet::up(1);
    // A host starts as a copy of this machine, which may have cached agents.
    fleet.shell(
        1,
        &format!("set -e; rm -rf /root/.cache/playbox-agents /var/tmp/playbox-agents-* /tmp/playbox-agents-*; {setup}"),
    );
    let project = Project::new().file("hosts", fleet.inventory());
    (fleet, project)
}

/// Asks the host who the task runs as.
fn who(project: &Project, flags: &str) -> Run {
    project.playbox(&format!("adhoc -i hosts all -m shell -a 'echo I am $(id -un)' {flags}"))
}

/// Waits on the host until a shell condition holds.
fn until(fleet: &Fleet, condition: &str) {
    fleet.shell(1, &format!("for try in $(seq 600); do if {condition}; then exit; fi; sleep 0.1; done; exit 1"));
}

#[test]
fn sudo_with_requiretty_and_with_a_login_shell() {
    let (fleet, project) = host("echo 'Defaults requiretty' >/etc/sudoers.d/terminal");
    who(&project, BECOME).exits(2).shows("Missing sudo password");
    who(&project, &format!("{BECOME} -e ansible_become_password=wrong")).exits(2).shows("Incorrect sudo password");
    who(&project, &format!("{BECOME} -e ansible_become_password=deploy")).succeeds().shows("I am root");
    who(&project, &format!("{BECOME} -e ansible_become_password=deploy -e \"ansible_become_flags='-n -i'\""))
        .succeeds()
        .shows("I am root");
    fleet.shell(1, "echo 'deploy ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/deploy");
    who(&project, &format!("{BECOME} --become-user nobody")).succeeds().shows("I am nobody");
    project
        .playbox(&format!("adhoc -i hosts all -a pwd {BECOME} -e ansible_sudo_chdir=/usr/share"))
        .succeeds()
        .shows("/usr/share");
    who(&project, &format!("{BECOME} -e ansible_become_user=")).succeeds().shows("I am root");
    who(&project, &format!("{BECOME} --become-user stranger")).exits(2).shows("unknown user");
}

#[test]
fn su_with_and_without_a_password() {
    let (_fleet, project) = host("echo \"root:it's \\$ecret\" | chpasswd");
    let project = project.file("password", "it's $ecret\n");
    let su = format!("{BECOME} --become-method su");
    who(&project, &format!("{su} --become-password-file password")).succeeds().shows("I am root");
    who(&project, &format!("{su} -e ansible_become_password=wrong")).exits(2).shows("Incorrect su password");
    who(&project, &su).exits(2).shows("Missing su password");
    who(&project, "-b --become-method su --become-user deploy").succeeds().shows("I am deploy");
    who(&project, "-b --become-method su --become-user nobody").exits(2).shows("not available");
}

#[test]
fn an_su_that_needs_a_terminal_or_prompts_in_another_way() {
    let (fleet, project) = host("true");
    let prompts = [
        r#"[ -t 0 ] || { echo "su: must be run from a terminal" >&2; exit 1; }; printf "密码：" >&2"#,
        r#"printf "Password: ""#,
    ];
    for prompt in prompts {
        let script = format!(r#"{prompt}; read -r word; [ "$word" = open ] && exec su "$@""#);
        fleet.shell(1, &format!("echo '{script}' >/srv/su"));
        let flags = "-b --become-method su --become-user deploy -e \"ansible_become_exe='sh /srv/su' ansible_become_password=open\"";
        who(&project, flags).succeeds().shows("I am deploy");
    }
}

#[test]
fn doas_with_and_without_a_password() {
    let (_fleet, project) = host("printf 'permit deploy as root\\npermit nopass deploy as nobody\\n' >/etc/doas.conf");
    let doas = format!("{BECOME} --become-method doas");
    who(&project, &format!("{doas} -e ansible_become_password=deploy")).succeeds().shows("I am root");
    who(&project, &format!("{doas} -e ansible_become_password=wrong")).exits(2).shows("Incorrect doas password");
    who(&project, &doas).exits(2).shows("Missing doas password");
    who(&project, &format!("{doas} --become-user nobody")).succeeds().shows("I am nobody");
}

#[test]
fn the_controller_becomes_another_user_too() {
    let (fleet, _) = host("true");
    // On the host, so that the other user's cache is thrown away with it.
    let playbox = playbox_tests::playbox().display();
    let command = format!(
        "cd /srv && {playbox} adhoc localhost -m shell -a 'echo I am $(id -un) in $PWD' -b --become-user nobody"
    );
    assert!(fleet.shell(1, &command).contains("I am nobody in /srv"));
}

#[test]
fn a_user_that_tasks_have_become_can_be_changed_and_removed() {
    let (fleet, project) = host("true");
    let playbook = "
- hosts: all
  gather_facts: false
  tasks:
    - user: {name: app}
    - {command: id, become: true, become_user: app}
    - user: {name: app, uid: 5555}
    - {shell: test $(id -u) = 5555, become: true, become_user: app}
    - user: {name: app, state: absent}
";
    project.file("site.yml", playbook).playbox("run -i hosts site.yml --prefetch always").succeeds();
    let playbox = playbox_tests::playbox().display();
    fleet.shell(1, &format!("cd /srv && echo '{playbook}' >site.yml && {playbox} run -i here, -c local site.yml"));
}

#[test]
fn a_noisy_profile_in_another_shell_on_a_bare_busybox() {
    let (fleet, project) = host("usermod -s /bin/tcsh deploy; mkdir /opt/box; busybox --install -s /opt/box");
    fleet.shell(1, "printf '%s\\n' 'echo Welcome' 'echo -n no newline' 'sh -c \"echo warning >&2\"' 'setenv PATH /opt/box' >/home/deploy/.cshrc; ln -sf busybox /bin/sh");
    for _cold_then_warm in 0..2 {
        who(&project, "-e ansible_user=deploy").succeeds().shows("I am deploy").hides("Welcome");
    }
}

#[test]
fn a_login_banner_is_neither_shown_nor_taken_for_the_agent() {
    let banner = "printf 'Authorised use only\\nplaybox-agent: ready\\nPassword: ' >/srv/banner";
    let (fleet, project) = host(&format!("{banner}; sed -i '1i Banner /srv/banner' /etc/ssh/fleet_config"));
    fleet.reboot(1);
    who(&project, "").succeeds().shows("I am root").hides("Authorised");
    who(&project, &format!("{BECOME} -e ansible_become_password=deploy")).succeeds().shows("I am root");
    project.playbox("adhoc -i hosts all -m raw -a 'echo plain'").succeeds().shows("plain").hides("Authorised");
}

#[test]
fn the_agent_finds_a_place_that_it_can_run_from_and_that_is_its_own() {
    let (fleet, project) =
        host("mount -t tmpfs -o noexec,uid=4242 tmpfs /home/deploy; mkdir -m 777 /var/tmp/playbox-agents-4242");
    let agents = "find /home/deploy /var/tmp/playbox-agents-4242 /tmp/playbox-agents-4242 -type f -printf '%h %m\\n'";
    who(&project, "-e ansible_user=deploy").succeeds().shows("I am deploy");
    assert_eq!(fleet.shell(1, agents), "/tmp/playbox-agents-4242 700\n");
    fleet.shell(1, "mount -o remount,ro /home/deploy; chown root /tmp/playbox-agents-4242; chmod 755 /dev/shm");
    fleet.shell(1, "rm -f /usr/bin/perl /usr/bin/python* /usr/local/bin/python*");
    who(&project, "-e ansible_user=deploy").exits(2).shows("could not be stored and run");
}

#[test]
fn a_stale_or_damaged_cache_heals() {
    let (fleet, project) = host(
        "mkdir -p /root/.cache/playbox-agents; cd /root/.cache/playbox-agents
        cp /bin/true agent-0-0; touch -d '40 days ago' agent-0-0 part-0",
    );
    let agent = "/root/.cache/playbox-agents/agent-*";
    who(&project, "").succeeds();
    let whole = fleet.shell(1, &format!("cksum {agent}"));
    assert_eq!(whole.lines().count(), 1);
    for damage in ["truncate -s 0 ", "truncate -s 100000 ", "printf broken | dd bs=1 seek=500000 conv=notrunc of="] {
        until(&fleet, &format!("{damage}$(echo {agent})"));
        who(&project, "").succeeds().shows("I am root");
        assert_eq!(fleet.shell(1, "cksum /root/.cache/playbox-agents/*"), whole);
    }
}

const INTERRUPTED: &str = "
- hosts: all
  gather_facts: false
  become: true
  become_user: deploy
  tasks:
    - shell: echo $$ >>/home/deploy/runs; kill -9 $PPID
      ignore_unreachable: true
    - command: touch /home/deploy/after
";

#[test]
fn a_killed_agent_fails_its_task_and_the_next_task_starts_another() {
    let (fleet, project) = host("true");
    project
        .file("site.yml", INTERRUPTED)
        .playbox("run -i hosts site.yml")
        .succeeds()
        .shows("the agent of the become user ended");
    assert_eq!(fleet.shell(1, "wc -l </home/deploy/runs; ls /home/deploy/after"), "1\n/home/deploy/after\n");
}
