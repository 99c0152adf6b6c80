//! `raw`, `script` and `reboot`.

use playbox_tests::Project;

use super::Scenario;

#[test]
fn raw_and_script_need_no_agent() {
    let mut scenario = Scenario::new();
    // There is no agent for this processor.
    scenario
        .fleet
        .shell(1, r"printf '#!/bin/sh\necho Linux vax\n' >/usr/bin/uname; mount -t tmpfs -o noexec none /tmp");
    scenario
        .project
        .write("files/my script", "#!/bin/sh\necho \"$#:$1:$2:$PWD:$NOTE\"; echo oh >&2; exit ${CODE:-0}\n");
    scenario
        .changes("raw: echo hello")
        .holds("last.stdout_lines == ['hello']")
        .changes("raw: echo one; echo two >&2; echo three")
        .holds("last.stdout_lines == ['one', 'two', 'three']")
        .changes("raw: id -un >&2, become: true, become_user: nobody")
        .holds("last.stdout_lines == ['nobody']")
        .changes("raw: echo Defaults requiretty >/etc/sudoers.d/terminal")
        .fails("raw: id, become: true, become_user: nobody", "playbox has no terminal for `become`")
        .fails("raw: exit 3", "non-zero return code")
        .task("raw: exit 3, check_mode: true")
        .holds("last is skipped")
        .changes(r#"script: {cmd: "'my script' 'a b' $HOME", chdir: /etc}, environment: {NOTE: "it's\ntwo"}"#)
        .holds(r#"last.stdout_lines == ["2:a b:/root:/etc:it's", 'two', 'oh']"#)
        .fails(r#"script: "'my script'", environment: {CODE: 4}"#, "non-zero return code")
        .holds("last.rc == 4")
        .converges(r#"script: {cmd: "'my script' >/root/made", creates: /root/made}"#)
        .fails("script: missing.sh", "missing.sh")
        .changes("raw: ls -A /root /tmp")
        .holds("'playbox-script' not in last.stdout")
        .run();
}

/// A host cannot restart itself, so a stand-in for `shutdown` cuts the connections and renews the boot's name.
#[test]
fn reboot_waits_for_a_new_boot() {
    let reboot =
        |more: &str| format!("reboot: {{search_paths: [/opt/fake], boot_time_command: cat /tmp/boot, {more}}}");
    Scenario::new()
        .shell(
            r#"echo 1 >/tmp/boot; mkdir /opt/fake; cd /opt/fake
            cat >shutdown <<'END'
#!/bin/sh
echo "$@" >/tmp/notice
setsid sh -c 'sleep 1; date +%N >/tmp/boot' </dev/null >/dev/null 2>&1 &
for status in $(grep -l '^Name:.sshd' /proc/[0-9]*/status); do
  grep -q '^PPid:.1$' $status || kill $(echo $status | tr -dc 0-9)
done
END
            chmod +x shutdown"#,
        )
        .changes(&format!("{}, check_mode: true", reboot("")))
        .shell("test ! -e /tmp/notice")
        .changes(&reboot("msg: back soon, pre_reboot_delay: 150"))
        .holds("last.rebooted")
        .shell("test $(cat /tmp/boot) != 1; test \"$(cat /tmp/notice)\" = '-r 2 -- back soon'")
        .shell("printf 'Defaults requiretty\\ndeploy ALL=(ALL) NOPASSWD: ALL\\n' >/etc/sudoers.d/terminal")
        .changes(&format!("{}, become: true, vars: {{ansible_user: deploy}}", reboot("reboot_timeout: 60")))
        .fails(&reboot("reboot_command: /bin/true, reboot_timeout: 1"), "Timed out waiting for last boot time check")
        .fails(&reboot("reboot_command: /bin/false"), "Reboot command failed")
        .fails(&reboot("reboot_command: halt"), "Unable to find command")
        .run();
}

#[test]
fn reboot_spares_the_controller() {
    let play = "- {hosts: localhost, gather_facts: false, tasks: [reboot: {reboot_command: /bin/false}]}";
    Project::new().run_playbook(play).exits(2).shows("would reboot the control node");
}

#[test]
fn raw_and_script_print_as_on_a_terminal() {
    let mut scenario = Scenario::new();
    scenario.project.write("files/tell", "#!/bin/sh\necho one; echo two >&2; echo three\n");
    let lines = "last.stdout.split('%c%c' % (13, 10)) == ['one', 'two', 'three', '']";
    scenario
        .changes("raw: echo one; echo two >&2; echo three")
        .holds(lines)
        .changes("script: tell")
        .holds(lines)
        .changes("script: tell, vars: {ansible_ssh_use_tty: false}")
        .holds("last.stdout | length == 10 and last.stderr_lines == ['two']")
        .run();
}

#[test]
fn sudo_may_ask_a_helper_and_a_silent_one_makes_the_host_unreachable() {
    let mut scenario = Scenario::new();
    scenario
        .shell(r"printf '#!/bin/sh\necho deploy\n' >/srv/ask; printf '#!/bin/sh\nexec sleep 60\n' >/srv/silent")
        .shell("chmod 755 /srv/ask /srv/silent; echo 'Path askpass /srv/ask' >>/etc/sudo.conf")
        .changes("command: id -u, become: true, become_flags: -A, vars: {ansible_user: deploy}")
        .holds("last.stdout == '0'")
        .task("ping: {}, become: true, become_user: deploy, become_exe: /srv/silent, ignore_unreachable: true, vars: {ansible_timeout: 1}")
        .holds("last is unreachable")
        .run();
}
