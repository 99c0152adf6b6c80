//! The outputs that Ansible doesn't have: JSON, JUnit, timing, live output and the closing summary.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use playbox_tests::{Project, Run, Terminal};
use serde_json::{Value, json};

const MIXED: &str = r#"
- name: Mixed <&> "play"
  hosts: all
  gather_facts: false
  tasks:
    - {name: Greet, command: "echo {{ item }}", loop: [one, two]}
    - {name: Skip, ping: , when: false}
    - {name: Excused, fail: {msg: never mind}, ignore_errors: true}
    - block: [{name: Caught, fail: {msg: caught}}]
      rescue: [{name: Mend, ping: }]
    - {name: Hidden, command: echo hush-hush, no_log: true}
    - name: Break
      shell: printf 'disk <full> \033\n' >&2; test -e mended
      when: inventory_hostname != 'n1'
"#;

const ON_THREE: &str = "run -i n1,n2,n3 -c local site.yml";

fn records(run: &Run) -> Vec<Value> {
    run.stdout.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("{line} in\n{run}"))).collect()
}

#[test]
fn json_has_a_line_for_each_event_and_nothing_else() {
    let project = Project::new().file("site.yml", MIXED).env("ANSIBLE_RETRY_FILES_ENABLED", "1");
    let run = project.playbox(&format!("{ON_THREE} --output json -v --timing --summary --stream")).exits(2);
    let records = records(&run.hides("hush-hush"));
    let of_n2 = records.iter().filter(|record| record["host"] == "n2" && record["event"] == "result");
    let results: Vec<_> =
        of_n2.map(|record| json!([record["task"], record["status"], record["ignored"], record["rescued"]])).collect();
    let expected = json!([
        ["Greet", "changed", false, false],
        ["Skip", "skipped", false, false],
        ["Excused", "failed", true, false],
        ["Caught", "failed", false, true],
        ["Mend", "ok", false, false],
        ["Hidden", "changed", false, false],
        ["Break", "failed", false, false],
    ]);
    assert_eq!(json!(results), expected);
    let first = |event: &str| records.iter().find(|record| record["event"] == event).unwrap();
    assert_eq!(first("batch")["hosts"], json!(["n1", "n2", "n3"]));
    assert_eq!(
        json!([first("item")["item"], first("item")["result"]["stdout"], first("item")["line"]]),
        json!(["one", "one", 6])
    );
    assert_eq!(first("output")["text"], "one");
    assert_eq!(first("recap")["hosts"]["n2"]["failed"], 1);
    let end = records.last().unwrap();
    assert_eq!(json!([end["event"], end["exit_code"], end["failed_hosts"]]), json!(["end", 2, ["n2", "n3"]]));
}

#[test]
fn json_reports_a_playbook_that_does_not_load() {
    let run = Project::new().file("site.yml", "- hosts: [").playbox(&format!("{ON_THREE} --output json")).exits(4);
    let error = records(&run).pop().unwrap();
    assert_eq!(json!([error["event"], error["line"]]), json!(["error", 1]));
}

#[test]
fn junit_fails_only_what_failed_the_run() {
    let project = Project::new().file("site.yml", MIXED);
    project.playbox(&format!("{ON_THREE} --junit reports/run.xml")).exits(2).shows("PLAY RECAP");
    let text = project.read("reports/run.xml");
    let document = roxmltree::Document::parse(&text).unwrap();
    let suite = document.descendants().find(|node| node.has_tag_name("testsuite")).unwrap();
    let attributes = ["name", "tests", "failures", "errors", "skipped"].map(|name| suite.attribute(name).unwrap());
    assert_eq!(attributes, ["Mixed <&> \"play\"", "21", "2", "0", "4"]);
    let failure = suite.descendants().find(|node| node.has_tag_name("failure")).unwrap();
    assert_eq!(failure.parent().unwrap().attribute("name"), Some("Break"));
    assert!(failure.attribute("message").unwrap().ends_with("disk <full> \\u001b"), "{text}");
    assert!(!text.contains("hush-hush"));
}

#[test]
fn junit_does_not_pass_a_run_that_stopped() {
    let playbook = "- {hosts: all, gather_facts: false, tasks: [{command: 'true', notify: '{{ 1 }} nobody'}]}";
    let project = Project::new().file("site.yml", playbook);
    project.playbox(&format!("{ON_THREE} --junit run.xml")).exits(1);
    assert!(project.read("run.xml").contains(r#"errors="1""#));
}

#[test]
fn a_junit_file_that_cannot_be_written_is_an_error() {
    let project = Project::new().file("taken", "");
    project.playbox("adhoc localhost -a 'touch ran' --junit taken/run.xml").exits(1).shows("cannot write");
    assert!(!project.path("ran").exists());
    project.playbox("adhoc localhost -m ping --junit /dev/full").exits(1).shows("SUCCESS").shows("cannot write");
}

#[test]
fn yaml_results_have_a_flag() {
    Project::new()
        .playbox("adhoc localhost -m debug -a msg=hello --output yaml")
        .succeeds()
        .shows("\n    msg: hello\n");
}

#[test]
fn timing_lists_each_task_once_across_batches() {
    let playbook = "- hosts: all\n  serial: 1\n  gather_facts: false\n  tasks:\n  - {name: Nap, command: sleep 0.1}";
    let run = Project::new().file("site.yml", playbook).playbox(&format!("{ON_THREE} --timing")).succeeds();
    let lines: Vec<_> = run.stdout.split_once("\nTIMING *").unwrap().1.lines().skip(1).map(str::trim).collect();
    let [nap, whole] = lines[..] else { panic!("{run}") };
    assert!(nap.contains("s  Nap (site.yml:5), slowest n") && whole.ends_with("s  in all"), "{run}");
    let seconds = |line: &str| line.split_once('s').unwrap().0.parse::<f64>().unwrap();
    assert!((0.3..=seconds(whole)).contains(&seconds(nap)), "{run}");
}

#[test]
fn the_summarys_command_retries_just_the_failed_hosts() {
    let project = Project::new().file("site.yml", MIXED);
    project.playbox(ON_THREE).exits(2).hides("FAILURES");
    let run = project.playbox(&format!("{ON_THREE} -l 'n*' -e \"note='it is; odd'\" --summary")).exits(2);
    let summary = run.stdout.split_once("\nFAILURES *").unwrap().1;
    assert!(summary.contains("\nBreak (site.yml:12)\n  n2, n3: ") && summary.contains(": disk <full>"), "{run}");
    assert!(!summary.contains("Caught") && !summary.contains("Excused"), "{run}");

    project.write("mended", "");
    let command = shlex::split(summary.lines().last().unwrap()).unwrap();
    assert!(command.contains(&"note='it is; odd'".to_owned()), "{run}");
    Run::of(&mut project.command(&command[1..])).succeeds().recaps("n2", "failed=0").hides("[n1]").hides("FAILURES");
}

#[test]
fn the_summary_tells_of_batches_that_never_started_and_keeps_passwords_out() {
    let project = Project::new().file("site.yml", "- {hosts: all, serial: 1, gather_facts: false, tasks: [fail: ]}");
    let run = project.playbox(&format!("{ON_THREE} --summary -e db_password=hunter22")).exits(2);
    run.shows("--limit n1\nThat leaves out 2 batches").hides("hunter22");
}

#[test]
fn a_stream_shows_a_line_while_its_command_runs() {
    let project = Project::new();
    let script = "echo early; until test -e go; do sleep 0.02; done; printf late >&2";
    let mut command = project.command(["adhoc", "localhost", "--stream", "-m", "shell", "-a", script]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "localhost | early");
    project.write("go", "");
    assert_eq!(lines.next().unwrap(), "localhost ! late");
    Run::finish(child).succeeds();
}

#[test]
fn no_output_of_ours_shows_a_secret() {
    let playbook = r#"
- hosts: localhost
  gather_facts: false
  vars_files: [vault.yml]
  tasks:
    - name: In two pieces
      shell: printf %s "${TOKEN%-*}"; sleep 0.2; echo "-${TOKEN#*-} and more"
      environment: {TOKEN: "{{ token }}"}
    - name: Across the limit of a line
      shell: head -c 65530 /dev/zero | tr '\0' x; echo "$TOKEN"
      environment: {TOKEN: "{{ token }}"}
    - {command: "echo '{{ key }}'"}
    - {command: cat become}
    - {command: echo hush-hush, no_log: true}
"#;
    let project = Project::new()
        .file("site.yml", playbook)
        .file("password", "open sesame")
        .file("become", "sudo-sesame")
        .file("vault.yml", "token: crimson-walrus\nkey: |\n  first \"half\"\n  second half\n");
    project.playbox("vault encrypt vault.yml --vault-password-file password").succeeds();
    let flags = "run site.yml --vault-password-file password --become-password-file become --stream";
    let streamed = project.playbox(flags).succeeds().shows("localhost | ******** and more\n").shows("is left out");
    let json = project.playbox(&format!("{flags} --output json")).succeeds().shows(r#""stdout":"******** and more""#);
    for run in [streamed, json] {
        ["crims", "walrus", "half", "sesame", "hush-hush"].into_iter().fold(run, Run::hides);
    }

    project.write(
        "site.yml",
        "- {hosts: localhost, gather_facts: false, vars_files: [vault.yml], tasks: [fail: 'msg={{ token }}']}",
    );
    project.playbox(&format!("{flags} --junit run.xml")).exits(2);
    let report = project.read("run.xml");
    assert!(report.contains("********") && !report.contains("walrus"), "{report}");
}

const SLOW: &str = r#"
- name: Roll out
  hosts: all
  serial: 2
  gather_facts: false
  tasks:
    - name: Wait for 準備, under a name that is far too long for a terminal of eighty columns
      command: test {{ inventory_hostname }} = n1 -o -e go
      retries: 300
      delay: 2
    - pause: {prompt: Go on}
      when: inventory_hostname == 'n1'
    - fail: {msg: broken}
      when: inventory_hostname == 'n3'
"#;

#[test]
fn the_status_area_fits_the_terminal_and_leaves_no_trace() {
    for columns in [80, 200] {
        let project = Project::new().file("site.yml", SLOW);
        let terminal = Terminal::run(&project, columns, ON_THREE);
        let screen =
            terminal.shows(&["── Roll out · batch 1/2 · ", "1/2 hosts done · Wait for 準備", "  n2 ", "retry in"]);
        let progress = screen.lines().find(|line| line.contains("hosts done")).unwrap();
        assert!(progress.ends_with(if columns == 80 { "…" } else { "eighty columns" }), "{screen}");
        project.write("go", "");
        assert!(!terminal.shows(&["Go on"]).contains("hosts done"));
        Run::of(&mut terminal.tmux(&["send-keys", "Enter"])).succeeds();
        let screen = terminal.shows(&["exit code 2", "  n3: broken", "To retry"]);
        assert!(!screen.contains(['─', '█', '░']), "{screen}");
        assert!(terminal.capture("-pe").contains("\x1b[33mchanged: [n"));
    }
}

#[test]
fn a_timed_pause_can_be_cut_short_or_aborted() {
    for (key, ending) in [("c", "exit code 0"), ("a", "exit code 99")] {
        let project = Project::new();
        let terminal = Terminal::run(&project, 100, "adhoc localhost -m pause -a minutes=30");
        terminal.shows(&["to continue early"]);
        Run::of(&mut terminal.tmux(&["send-keys", "C-c", key])).succeeds();
        terminal.shows(&[ending]);
    }
}

#[test]
fn a_vault_is_viewed_through_the_pager() {
    let project = Project::new().file("password", "sesame").file("plain", "walrus").env("PAGER", "tr a-z A-Z");
    project.playbox("vault encrypt --vault-id password plain").succeeds();
    Terminal::run(&project, 80, "vault view --vault-id password plain").shows(&["WALRUS", "exit code 0"]);
}

#[test]
fn a_terminal_honours_no_color() {
    let project = Project::new().env("NO_COLOR", "1");
    let terminal = Terminal::run(&project, 80, "adhoc localhost -m ping");
    terminal.shows(&["SUCCESS", "exit code 0"]);
    assert!(!terminal.capture("-pe").contains('\x1b'));
}

#[test]
fn the_status_area_shows_a_transfer() {
    let playbook = "- {hosts: all, gather_facts: false, tasks: [copy: {src: big, dest: /tmp/big}]}";
    let fleet = playbox_tests::Fleet::up(1);
    // Its input and output are one socket, which ssh makes non-blocking.
    let ssh = r#"#!/bin/bash
exec ssh "$@" < <(perl -MIO::Select -e 'while (IO::Select->new(0)->can_read && sysread STDIN, $_, 65536) { syswrite STDOUT, $_; select undef, undef, undef, 0.02 }')
"#;
    let project = Project::new().file("site.yml", playbook).file("hosts", fleet.inventory()).script("slow-ssh", ssh);
    std::fs::File::create(project.path("big")).unwrap().set_len(200 << 20).unwrap();
    let terminal = Terminal::run(&project, 80, "run -i hosts site.yml -e ansible_ssh_executable=./slow-ssh");
    terminal.shows(&["  node1 ", "sent ", " of 200.0 MiB ("]);
}
