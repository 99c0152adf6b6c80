//! `unarchive` beyond the recorded cases: the host's programs, bytes in names, and vaults.

use playbox_tests::{Project, Run};

use super::shell;

fn play(project: &Project, flags: &str, tasks: &str) -> Run {
    project.write("site.yml", format!("- hosts: localhost\n  gather_facts: false\n  tasks:{tasks}"));
    project.playbox(&format!("run site.yml {flags}"))
}

#[test]
fn options_that_rename_are_predicted_and_converge() {
    let project = Project::new().file("App/Notes.txt", "one\r\n");
    shell(&project, "mkdir out; tar cf app.tar App; zip -qr app.zip App");
    let tasks = "
    - unarchive: {src: app.tar, dest: out, extra_opts: [--transform, s/App/tar/, -v], owner: daemon}
    - unarchive: {src: app.zip, dest: out, extra_opts: [-LL, -aa], mode: '0700'}";
    play(&project, "--check", tasks).recaps("localhost", "changed=2");
    assert_eq!(shell(&project, "ls out"), "");
    play(&project, "", tasks).recaps("localhost", "changed=2");
    play(&project, "", tasks).recaps("localhost", "ok=2 changed=0");
    let described = shell(&project, "cd out; stat -c '%n %U %a %s' tar/Notes.txt app/notes.txt");
    assert_eq!(described, "tar/Notes.txt daemon 644 5\napp/notes.txt root 700 4\n");
}

#[test]
fn a_newer_file_is_kept_whoever_unpacks() {
    let project = Project::new().file("a", "packed").file("b", "packed");
    shell(&project, "touch -d 2020-02-02 a b; tar cf it.tar a b; zip -q it.zip a b");
    // To `tar --diff`, the newer file differs for good.
    for (src, option, again) in [("it.tar", "--no-acls", 1), ("it.zip", "-b", 0), ("it.zip", "-q", 0)] {
        shell(&project, "rm -rf out; mkdir out; printf newer >out/a");
        let task = format!(" [unarchive: {{src: {src}, dest: out, keep_newer: true, extra_opts: [{option}]}}]");
        play(&project, "", &task).recaps("localhost", "changed=1");
        play(&project, "", &task).recaps("localhost", &format!("ok=1 changed={again}"));
        assert_eq!([project.read("out/a"), project.read("out/b")], ["newer", "packed"], "{src} {option}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn names_keep_their_bytes() {
    let project = Project::new();
    shell(&project, r#"mkdir app own program; touch "$(printf 'app/caf\351')" "$(printf 'app/a\n\\b')""#);
    let tasks = "
    - archive: {path: app, dest: app.tgz}
    - {unarchive: {src: app.tgz, dest: own, mode: '0700', list_files: true}, register: own}
    - {unarchive: {src: app.tgz, dest: program, mode: '0700', list_files: true, extra_opts: [--no-acls]}, register: program}
    - assert: {that: own.files == program.files}";
    play(&project, "", tasks).succeeds();
    assert_eq!(shell(&project, "diff -r app own/app; diff -r app program/app; find own/* program/* ! -perm 700"), "");
}

#[test]
fn an_archive_in_a_vault_is_opened_unless_the_task_says_not() {
    let project = Project::new().file("secret", "plain").file("password", "word");
    shell(&project, "mkdir out; tar czf it.tgz secret");
    project.playbox("vault encrypt --vault-password-file password it.tgz").succeeds();
    let task = |more| {
        play(&project, "--vault-password-file password", &format!(" [unarchive: {{src: it.tgz, dest: out, {more}}}]"))
    };
    task("decrypt: false").exits(2).shows("Failed to find handler");
    task("").succeeds();
    assert_eq!(project.read("out/secret"), "plain");
}

#[test]
fn a_missing_program_and_trailing_garbage_are_named() {
    let project = Project::new().file("a", "").script("bin/gtar", "#!/bin/sh\necho BusyBox");
    shell(&project, "mkdir out; tar czf it.tgz a; cat it.tgz bin/gtar >bad.tgz; zip -q it.zip a");
    let tasks = "
    - {unarchive: {src: bad.tgz, dest: out}, ignore_errors: true}
    - {unarchive: {src: it.zip, dest: out, extra_opts: [-d, elsewhere]}, ignore_errors: true}
    - unarchive: {src: '{{ item }}', dest: out, extra_opts: [-U]}
      loop: [it.tgz, it.zip]
      environment: {PATH: '{{ playbook_dir }}/bin'}";
    let run = play(&project, "", tasks).exits(2).shows("trailing garbage").shows("option -d would unpack outside");
    run.shows("need GNU tar, and the host has another").shows("need unzip, which the host lacks");
    assert_eq!(shell(&project, "ls out"), "");
}
