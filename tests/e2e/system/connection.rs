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
        .fails("raw: exit 3", "non-zero return code")
        .task("raw: exit 3, check_mode: true")
        .holds("last is skipped")
        .changes(r#"script: {cmd: "'my script' 'a b' $HOME", chdir: /etc}, environment: {NOTE: "it's\ntwo"}"#)
        .holds(r#"last.stdout_lines == ["2:a b:/root:/etc:it's", 'two'] and last.stderr_lines == ['oh']"#)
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
