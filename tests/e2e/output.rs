//! What a run prints: Ansible's output byte for byte, and what must never reach the terminal.

mod masking;

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use playbox_tests::{Project, Run};

#[track_caller]
fn assert_prints(settings: &str, flags: &str, expected: &str) {
    let project = Project::new()
        .file("site.yml", include_str!("output/site.yml"))
        .file("included.yml", include_str!("output/included.yml"));
    let variables = settings.split_whitespace().filter_map(|pair| pair.split_once('='));
    let project = variables.fold(project, |project, (name, value)| project.env(&format!("ANSIBLE_{name}"), value));
    let run = project.playbox(&format!("run -i n1,n2 -f 1 -c local site.yml {flags}")).succeeds();
    let printed = without_error_details(&run.stdout.replace(&*project.root().to_string_lossy(), "PROJECT"));
    let expected = without_error_details(expected);
    let diff = similar::TextDiff::from_lines(&expected, &printed);
    assert!(printed == expected, "{}", diff.unified_diff().header("Ansible", "playbox"));
}

/// An error is where Ansible has it, but its wording is our own, and it may point at a parameter.
fn without_error_details(output: &str) -> String {
    let after_excerpt =
        |piece| str::split_once(piece, "^ column").map_or(piece, |(_, rest)| rest.trim_start_matches(|c| c != '\n'));
    output.split("[ERROR]: ").map(after_excerpt).collect::<Vec<_>>().join("[ERROR]")
}

#[test]
fn an_error_quotes_the_lines_up_to_its_origin() {
    let run = Project::new()
        .run_playbook("- hosts: localhost\n  gather_facts: false\n\n  tasks: [fail: msg=stop]\n")
        .exits(2);
    run.shows("[ERROR]: stop\nOrigin: ").shows(
        "site.yml:4:11\n\n2   gather_facts: false\n3\n4   tasks: [fail: msg=stop]\n            ^ column 11\n\nfatal:",
    );
}

#[test]
fn the_default_output_is_ansibles() {
    assert_prints("", "", include_str!("output/default.txt"));
}

#[test]
fn the_verbose_output_is_ansibles() {
    assert_prints("", "-v", include_str!("output/verbose.txt"));
}

#[test]
fn yaml_results_are_ansibles() {
    assert_prints("CALLBACK_RESULT_FORMAT=yaml", "", include_str!("output/yaml.txt"));
}

#[test]
fn display_settings_work_as_in_ansible() {
    let settings = "DISPLAY_OK_HOSTS=0 DISPLAY_SKIPPED_HOSTS=0 CHECK_MODE_MARKERS=1 SHOW_CUSTOM_STATS=1 \
                    SHOW_TASK_PATH_ON_FAILURE=1";
    assert_prints(settings, "--check", include_str!("output/quiet.txt"));
}

#[test]
fn a_diff_comes_before_its_result() {
    let project = Project::new().file("motd", "a\nold").file(
        "site.yml",
        r#"- {hosts: localhost, gather_facts: false, tasks: [copy: {content: "a\nnew\n", dest: "{{ playbook_dir }}/motd"}]}"#,
    );
    let path = project.path("motd").display().to_string();
    project.playbox("run site.yml --check --diff").succeeds().shows(&format!(
        "--- before: {path}\n+++ after: {path}\n@@ -1,2 +1,2 @@\n a\n-old\n\\ No newline at end of file\n+new\n\nchanged: [localhost]\n"
    ));
}

#[test]
fn a_diff_keeps_the_longest_run_of_lines_and_shows_attributes() {
    let tasks =
        r#"[copy: {content: "x\ny\n1\na\n2\nb\n3\nc\n", dest: list}, lineinfile: {path: list, line: z, mode: "0700"}]"#;
    let project = Project::new().file("list", "a\nb\nc\nx\ny\n");
    project.write("site.yml", format!("- {{hosts: localhost, gather_facts: false, tasks: {tasks}}}"));
    project
        .playbox("run site.yml --diff")
        .succeeds()
        .shows("@@ -1,5 +1,8 @@\n-a\n-b\n-c\n x\n y\n+1\n+a\n+2\n+b\n+3\n+c\n")
        .shows("+z\n")
        .shows(r#"+    "mode": "0700""#);
}

#[test]
fn a_hosts_output_cannot_drive_the_terminal() {
    let run = Project::new().playbox(r#"adhoc localhost -a 'printf "\033[2Jwiped\rover\302\233"'"#).succeeds();
    assert_eq!(run.stdout, "localhost | CHANGED | rc=0 >>\n\\u001b[2Jwiped\\u000dover\\u009b\n");
}

#[test]
fn colour_can_be_forced_and_stays_out_of_the_log() {
    let project = Project::new().file("ansible.cfg", "[defaults]\nforce_color = true\nlog_path = run.log");
    project
        .playbox("adhoc localhost -m debug -a msg=hello")
        .succeeds()
        .shows("\x1b[0;32mlocalhost | SUCCESS => {\x1b[0m\n");
    assert!(
        project.read("run.log").ends_with(" n=ansible INFO| localhost | SUCCESS => {\n    \"msg\": \"hello\"\n}\n")
    );
}

#[test]
fn a_run_goes_on_when_its_reader_leaves() {
    let playbook = "
- hosts: localhost
  gather_facts: false
  tasks:
    - shell: until test -e go; do sleep 0.02; done
    - {debug: {var: item}, with_sequence: count=3000}
    - command: touch done
";
    let project = Project::new().file("site.yml", playbook);
    let mut child = project.command(["run", "site.yml"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // This also shows that a line is written while its task is still running.
    assert!(BufReader::new(child.stdout.take().unwrap()).lines().any(|line| line.unwrap().starts_with("TASK [shell]")));
    project.write("go", "");
    Run::finish(child).succeeds();
    assert!(project.path("done").exists());
}
