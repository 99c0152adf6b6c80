//! `expect`, on real terminals.

use serde_json::json;

use super::Scenario;

fn dialogue(script: &str, more: &str) -> String {
    format!("expect: {{command: !unsafe {}, {more}}}", json!(format!("sh -c '{script}'")))
}

fn shows(text: &str) -> String {
    format!("last.stdout_lines | join('/') == {}", json!(text))
}

#[test]
fn questions_are_answered_in_the_order_asked() {
    let name = "printf Name:; read a; echo hi $a >&2; stty size </dev/tty; echo";
    let thrice = "for i in 1 2 3; do printf Q:; read a; echo [$a]; done";
    Scenario::new()
        .changes(&dialogue(name, "responses: {'(?i)name:': bob}"))
        .holds(r#"last.stdout == "Name:hi bob\r\n24 80" and last.rc == 0 and last.delta is match("0:00:")"#)
        .changes(&dialogue(name, "responses: {'Name:': bob}, echo: true"))
        .holds(&shows("Name:bob/hi bob/24 80"))
        .changes(&dialogue(thrice, "responses: {'Q:': 7}"))
        .holds(&shows("Q:[7]/Q:[7]/Q:[7]"))
        .changes(&dialogue(thrice, r#"responses: {'Q:': [true, "é\n\n", '']}"#))
        .holds(&shows("Q:[True]/Q:[é]/Q:[]"))
        .fails(&dialogue(thrice, "responses: {'Q:': [a, b]}"), "No remaining responses for 'Q:'")
        .changes(&dialogue(
            "printf first-second:; read a; read b; echo $a$b",
            "responses: {second: 2, first: 1, fir: 3}",
        ))
        .holds(&shows("first-second:12"))
        .changes(&dialogue(
            "seq 200000; printf end:; read a; seq 50000",
            "responses: {'200000.*end:$': x, '^[2-9]\\d{6}': []}",
        ))
        .holds("last.stdout_lines | length == 250000")
        .changes("expect: {command: passwd deploy, responses: {'(?i)password:': open sesame}}")
        .changes("expect: {command: 'su deploy -c \"su deploy -c whoami\"', responses: {Password: open sesame}}")
        .holds("last.stdout_lines[-1] == 'deploy'")
        .changes(r#"expect: {command: 'printf [%s] a\ b "c\d" $HOME ~', responses: {}}"#)
        .holds(r"last.stdout | b64encode == 'W2EgYl1bY1xkXVskSE9NRV1bfl0='")
        .run();
}

#[test]
fn a_dialogue_may_fail_or_not_be_needed() {
    Scenario::new()
        .fails(&dialogue("echo x; exit 3", "responses: {}"), "non-zero return code")
        .holds("last.rc == 3 and last.stdout == 'x' and last is changed")
        .fails(
            &dialogue("echo $$ >/tmp/pid; while echo x; do :; done", "responses: {}, timeout: 1"),
            "exceeded timeout",
        )
        .shell("while kill -0 $(cat /tmp/pid); do sleep 0.1; done")
        .fails(&dialogue("read a", "responses: {}, timeout: 0"), "exceeded timeout")
        .fails("expect: {command: nonesuch, responses: {}}", "not found or was not executable: nonesuch")
        .fails("expect: {command: ' ', responses: {}}", "no command given")
        .fails("expect: {command: pwd, responses: {}, timeout: 1.5}", "cannot be converted to an int")
        .fails("expect: {command: touch /tmp/ran, responses: {'(': a}}", "at position 0")
        .fails("expect: {command: pwd, responses: {}, chdir: /nonesuch}", "enter the folder /nonesuch")
        .task("expect: {command: touch /tmp/ran, responses: {}}, check_mode: true")
        .holds("last is skipped")
        .changes_nothing("expect: {command: touch /tmp/ran, responses: {}, chdir: /etc, creates: passwd}")
        .changes_nothing("expect: {command: touch /tmp/ran, responses: {}, removes: /nonesuch}")
        .holds(&shows("skipped, since /nonesuch does not exist"))
        .fails("expect: {command: touch /tmp/ran, responses: {}, chdir: /nonesuch, removes: a}", "is not a folder")
        .shell("test ! -e /tmp/ran")
        .changes("expect: {command: pwd, responses: {}, chdir: /etc, removes: passwd, timeout: null}")
        .holds(&shows("/etc"))
        .changes("expect: {command: sh -c 'id -un </dev/tty', responses: {}}, become: true, become_user: deploy")
        .holds(&shows("deploy"))
        .run();
}
