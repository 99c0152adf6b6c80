//! `cron`.

use super::Scenario;

#[test]
fn a_crontab_keeps_its_other_lines() {
    Scenario::new()
        .shell(r"printf '# caf\351\n1 2 * * * old\n' | crontab -u deploy -")
        .converges("cron: {user: deploy, name: adopted, minute: 1, hour: 2, job: old}")
        .converges("cron: {user: deploy, name: boot, special_time: reboot, job: first}")
        .converges("cron: {user: deploy, name: boot, special_time: reboot, job: second, disabled: true}")
        .converges("cron: {user: deploy, name: PATH, env: true, value: /bin}")
        .converges("cron: {user: deploy, name: TZ, env: true, value: UTC, insertafter: PATH}")
        .holds("last.jobs == ['adopted', 'boot'] and last.envs == ['PATH', 'TZ']")
        .shell(r#"printf 'PATH="/bin"\nTZ="UTC"\n# caf\351\n#Ansible: adopted\n1 2 * * * old\n#Ansible: boot\n#@reboot second\n' >/tmp/wanted
            crontab -u deploy -l | cmp - /tmp/wanted"#)
        .changes("cron: {user: deploy, name: boot, state: absent, backup: true}")
        .push("command: 'cmp /tmp/wanted {{ last.backup_file }}'")
        .converges("cron: {user: deploy, name: adopted, state: absent}, become: true, become_user: deploy")
        .fails(r#"cron: {name: two, job: "a\nb"}"#, "line breaks")
        .run();
}

#[test]
fn a_cron_file_goes_with_its_last_job() {
    Scenario::new()
        .converges("cron: {cron_file: shop, user: deploy, name: expire, weekday: 0, job: expire}")
        .shell(r"printf '#Ansible: expire\n* * * * 0 deploy expire\n' | cmp - /etc/cron.d/shop")
        .converges("cron: {cron_file: shop, name: expire, state: absent}")
        .shell("test ! -e /etc/cron.d/shop")
        .fails("cron: {cron_file: ../crontab, user: root, name: a, job: b}", "Will not manage /etc/crontab")
        .run();
}
