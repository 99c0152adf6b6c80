//! `playbox vault`, and vaults in a run.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use playbox_tests::{Project, Run};

/// Made by `ansible-vault` from `clé: 1`, with the password `sesame` and the salt `pepper`.
const FROM_ANSIBLE: &str = "$ANSIBLE_VAULT;1.2;AES256;prod
3730363537303730363537320a336638633936333366353036316235353961316631313936626363
346136333962343265666234313538656639366164623432653731323866373735666262640a6635
653939623230313166393731383936366137343865376232313366646364
";

fn project() -> Project {
    let project = Project::new()
        .file("old", "sesame\n")
        .file("new", "barley\n")
        .file("secret.yml", FROM_ANSIBLE)
        .file("memory/.keep", "");
    let memory = project.path("memory");
    project.env("XDG_RUNTIME_DIR", &memory.to_string_lossy())
}

fn with_editor(script: &str) -> Project {
    project().script("editor", &format!("#!/bin/sh\n{script}\n")).env("EDITOR", "./editor")
}

fn names(project: &Project, folder: &str) -> Vec<String> {
    std::fs::read_dir(project.path(folder))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect()
}

fn view_unsaved(project: &Project) -> Run {
    let copy = names(project, ".").into_iter().find(|name| name.starts_with(".secret.yml.unsaved-")).unwrap();
    project.playbox(&format!("vault view --vault-id old {copy}")).succeeds()
}

#[test]
fn writes_the_bytes_that_ansible_writes() {
    let project = project().file("plain", "clé: 1\n").env("ANSIBLE_VAULT_ENCRYPT_SALT", "pepper");
    project.playbox("vault encrypt --vault-id prod@old plain").succeeds();
    assert_eq!(project.read("plain"), FROM_ANSIBLE);
    project.playbox("vault encrypt --vault-id old plain").exits(1).shows("already encrypted");
    project.playbox("vault decrypt --vault-password-file old plain").succeeds();
    assert_eq!(project.read("plain"), "clé: 1\n");
}

#[test]
fn encrypting_overwrites_the_plain_blocks() {
    let project = project().file("plain", "secret");
    let old = std::fs::File::open(project.path("plain")).unwrap();
    project.playbox("vault encrypt --vault-id old plain").succeeds();
    assert_eq!(std::io::read_to_string(old).unwrap(), "\0".repeat(6));
    project.playbox("vault view --vault-id old plain").succeeds().shows("secret");
}

#[test]
fn a_password_can_be_piped_in() {
    project().playbox_with_input("vault view --ask-vault-pass secret.yml", "sesame\n").succeeds().shows("clé: 1");
    project().playbox("vault view --ask-vault-pass secret.yml").exits(1).shows("there is no terminal");
}

#[test]
fn an_encrypted_string_works_in_a_run() {
    let project = project().file("site.yml", "- {hosts: localhost, gather_facts: false, vars_files: [vars.yml], tasks: [debug: {msg: '{{ word | reverse }}'}]}");
    project
        .playbox_with_input("vault encrypt_string --vault-id old --stdin-name word --output vars.yml", "desserts")
        .succeeds();
    project.playbox("run site.yml --vault-id old").succeeds().shows("stressed");
    project.playbox("run site.yml --vault-id new").exits(2).hides("stressed");
}

#[test]
fn several_passwords_need_a_choice() {
    let project = project().file("plain", "text");
    project.playbox("vault encrypt --vault-id a@old --vault-id b@new plain").exits(5).shows("--encrypt-vault-id");
    project.playbox("vault encrypt --vault-id a@old --vault-id b@new --encrypt-vault-id b plain").succeeds();
    project.playbox("vault view --vault-id new plain").succeeds().shows("text");
}

#[test]
fn rekey_changes_every_file_or_none() {
    let project = project().file("plain", "text");
    std::fs::set_permissions(project.path("secret.yml"), std::fs::Permissions::from_mode(0o640)).unwrap();
    std::os::unix::fs::symlink("secret.yml", project.path("link")).unwrap();
    project.playbox("vault rekey --vault-id old --new-vault-id test@new link plain").exits(1).shows("plain");
    assert_eq!(project.read("secret.yml"), FROM_ANSIBLE);
    project.playbox("vault rekey --vault-id old --new-vault-id test@new link").succeeds();
    project.playbox("vault view --vault-id new secret.yml").succeeds().shows("clé: 1");
    assert_eq!(project.path("secret.yml").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn create_and_edit_save_what_the_editor_wrote() {
    let project = with_editor("echo 'more: 2' >>\"$1\"");
    project.playbox("vault create --skip-tty-check --vault-id old vars/fresh.yml").succeeds();
    project.playbox("vault view --vault-id old vars/fresh.yml").shows("more: 2");
    project.playbox("vault edit --vault-id old secret.yml").succeeds();
    project.playbox("vault view --vault-id old secret.yml").shows("clé: 1\nmore: 2");
    assert!(project.read("secret.yml").starts_with("$ANSIBLE_VAULT;1.2;AES256;prod\n"));
    assert_eq!(names(&project, "memory"), [".keep"]);
}

#[test]
fn an_edit_that_changes_nothing_leaves_the_file_alone() {
    let project = with_editor("true");
    project.playbox("vault edit --vault-id old secret.yml").succeeds();
    assert_eq!(project.read("secret.yml"), FROM_ANSIBLE);
}

#[test]
fn an_edit_that_ends_badly_loses_nothing() {
    for (ending, code) in
        [("exit 1", 1), ("kill -TERM $PPID; exec sleep 60", 99), ("kill -HUP $PPID; exec sleep 60", 99)]
    {
        let project = with_editor(&format!("echo 'more: 2' >>\"$1\"; {ending}"));
        project.playbox("vault edit --vault-id old secret.yml").exits(code).shows("was not saved");
        assert_eq!(project.read("secret.yml"), FROM_ANSIBLE);
        view_unsaved(&project).shows("more: 2");
        assert_eq!(names(&project, "memory"), [".keep"]);
    }
}

#[test]
fn a_killed_edit_leaves_no_plain_text() {
    let project = with_editor("cp \"$1\" \"$1.swp\"; kill -KILL $PPID");
    assert!(!project.command("vault edit --vault-id old secret.yml".split(' ')).output().unwrap().status.success());
    assert_eq!(project.read("secret.yml"), FROM_ANSIBLE);
    let is_swept = |_| {
        std::thread::sleep(Duration::from_millis(20));
        names(&project, "memory") == [".keep"]
    };
    assert!((0..3000).any(is_swept));
}
