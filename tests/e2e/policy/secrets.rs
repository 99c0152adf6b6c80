//! Secrets stay out of what a run shows and logs, and the operator's stay out of the job.

use super::Runner;

#[test]
fn secrets_stay_out_of_output_diffs_and_logs() {
    let runner = Runner::new("");
    runner.write("password", "sesame");
    runner.write("vars.yml", "database:\n  password: hush-vault\n  pin: x7q\n");
    runner.write("key.txt", "hush-line-one\nhush-line-two\n");
    runner.freely("vault encrypt --vault-password-file password vars.yml key.txt").succeeds();
    runner.write("ansible.cfg", "[defaults]\nlog_path=run.log\n");
    runner.write(
        "hosts",
        "localhost ansible_connection=local ansible_become_password=hush-become ansible_become_user=nobody",
    );
    runner.tasks(&[
        "debug: var=database",
        "copy: {content: 'password={{ database.password }}', dest: '{{ database.password }}.conf'}",
        "copy: {src: key.txt, dest: key.out}",
        "command: false {{ database.password }}",
        "{command: \"echo {{ 'hu' ~ 'sh' }}\", no_log: true}",
        "command: false https://user:hush-url@git.example/a https://ghp_hush@git.example/b ssh://git@git.example/c",
        &format!("command: false {} https://user:hush-{}@git.example", "a".repeat(60), "b".repeat(60)),
        "{command: 'echo {{ ansible_become_password }}', become: true}",
    ]);
    for policy in ["", "--policy ../policy.yml"] {
        let flags = "-i hosts -e @vars.yml --vault-password-file password --diff -vvvv --audit audit.log";
        (runner.freely(&format!("run site.yml {flags} {policy}")).succeeds().hides("hush").hides("x7q"))
            .shows("https://user:********@git.example/a https://********@git.example/b ssh://git@git.example/c");
        assert_eq!(runner.project.read("hush-vault.conf"), "password=hush-vault");
    }
    for log in ["run.log", "audit.log"] {
        assert!(runner.project.read(log).contains("********") && !runner.project.read(log).contains("hush"), "{log}");
    }
}

#[test]
fn the_operators_vault_password_is_used_but_never_seen() {
    let runner = Runner::new("vault: [../private/password]\n");
    runner.write("../private/password", "reached-password");
    runner.write("vars.yml", "token: opened");
    runner.freely("vault encrypt --vault-password-file ../private/password vars.yml").succeeds();
    runner.tasks(&[
        "copy: {content: '{{ token }}', dest: token}",
        "shell: cat @private/password /proc/*/root@private/password",
    ]);
    let run = "run site.yml -e @vars.yml -v --vault-password-file ../private/password";
    runner.confined(run).succeeds().hides("reached-password");
    assert_eq!(runner.project.read("token"), "opened");
    runner.freely(run).shows("reached-password");

    runner.write("../policy.yml", "{version: 1, files: {read: [., ../private]}, vault: [../private/password]}");
    runner.confined(run).exits(5).shows("the job could read the credential");
}

#[test]
fn data_commands_withhold_only_what_the_operators_password_opens() {
    let runner = Runner::new("vault: [../private/password]\n");
    runner.write("../private/password", "operator");
    runner.write("password", "own");
    runner.write("hosts", "web1 repo=https://ann:pass@git.example/a");
    runner.write("group_vars/all/theirs.yml", "token: hush-operator\nport: 5432\n");
    runner.write("group_vars/all/ours.yml", "stage: staging\nlevel: 1\n");
    runner.freely("vault encrypt --vault-password-file ../private/password group_vars/all/theirs.yml").succeeds();
    runner.freely("vault encrypt --vault-password-file password group_vars/all/ours.yml").succeeds();
    let flags = "-i hosts --vault-password-file password";
    let expected = serde_json::json!({
        "token": "********", "port": "********", "stage": "staging", "level": 1, "repo": "https://ann:pass@git.example/a",
    });
    assert_eq!(runner.confined(&format!("inventory --host web1 {flags}")).succeeds().json(), expected);
    for command in ["inventory --graph --vars", "inventory --list --export --yaml", "vars web1 token"] {
        runner.confined(&format!("{command} {flags}")).succeeds().shows("********").hides("hush");
    }
}
