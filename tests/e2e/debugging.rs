//! The task debugger on a real terminal, the detail of logins, and where a condition's variables were set.
//!
//! What is expected is what ansible-core does, apart from the differences in `docs/compatibility.md`.

use std::time::Duration;

use playbox_tests::{Fleet, Project, Run, Terminal};

const PROMPT: &str = "(debug)>";

struct Dialogue<'a> {
    terminal: Terminal<'a>,
    answered: usize,
}

impl<'a> Dialogue<'a> {
    fn start(project: &'a Project, flags: &str) -> Self {
        Self { terminal: Terminal::run(project, 400, format!("run -i hosts site.yml {flags}").trim_end()), answered: 0 }
    }

    /// The screen, once it ends with a new prompt or the run has ended.
    fn screen(&self) -> String {
        for _ in 0..4800 {
            let screen = self.terminal.capture("-p").trim_end().to_owned();
            if screen.contains("exit code")
                || screen.ends_with(PROMPT) && screen.matches(PROMPT).count() > self.answered
            {
                return screen;
            }
            std::thread::sleep(Duration::from_millis(25));
        }
        panic!("no prompt came in:\n{}", self.terminal.capture("-p"));
    }

    #[track_caller]
    fn press(&mut self, keys: &[&str]) -> String {
        let before = self.screen();
        assert!(before.ends_with(PROMPT), "{keys:?} has no prompt in:\n{before}");
        Run::of(self.terminal.tmux(&["send-keys", "--"]).args(keys)).succeeds();
        self.answered += 1;
        self.screen()[before.len()..].to_owned()
    }

    /// Types a line, and gives what follows it, up to the next prompt.
    #[track_caller]
    fn say(&mut self, line: &str) -> String {
        let shown = self.press(&[&format!("{line} "), "Enter"]);
        let lines: Vec<_> = shown.lines().skip(1).filter(|line| !line.ends_with(PROMPT)).collect();
        lines.join("\n")
    }

    #[track_caller]
    fn expects(&mut self, line: &str, part: &str) -> &mut Self {
        let reply = self.say(line);
        assert!(reply.contains(part) && (reply.is_empty() || !part.is_empty()), "`{line}` gave:\n{reply}");
        self
    }

    /// Continues to the end. Gives the prompts on the way, and the run.
    fn finish(&mut self) -> (Vec<String>, Run) {
        let mut stops = Vec::new();
        while let Some(prompt) = self.screen().lines().last().and_then(|line| line.strip_suffix(PROMPT)) {
            stops.push(prompt.trim_end().to_owned());
            self.say("c");
        }
        let stdout = self.screen();
        let code = stdout.rsplit_once("exit code ").and_then(|(_, code)| code.parse().ok());
        (stops, Run { code, stdout, stderr: String::new() })
    }
}

/// A play for the local hosts `hosts`, with more keywords, and tasks that are a line each.
fn project(hosts: &str, keywords: &str, tasks: &[&str]) -> Project {
    let tasks: String = tasks.iter().map(|task| format!("  - {task}\n")).collect();
    let keywords: String = keywords.lines().map(|line| format!("  {line}\n")).collect();
    Project::new()
        .file("hosts", hosts.split(' ').map(|host| format!("{host} ansible_connection=local\n")).collect::<String>())
        .file("site.yml", format!("- hosts: all\n  gather_facts: false\n{keywords}  tasks:\n{tasks}"))
}

#[test]
fn the_keyword_and_the_settings_choose_where_it_stops() {
    let tasks = [
        "{name: ok, debug: {}}",
        "{name: skipped, debug: {}, when: false}",
        "{name: ignored, fail: {}, ignore_errors: true}",
        "{name: lost, ping: {}, ignore_unreachable: true, vars: {ansible_connection: ssh, ansible_ssh_executable: ./lost}}",
        "{meta: noop}",
        "{name: include, include_tasks: inner.yml}",
        "{name: failed, fail: {}}",
    ];
    let (enable, heed) = (("ANSIBLE_ENABLE_TASK_DEBUGGER", "1"), ("ANSIBLE_TASK_DEBUGGER_IGNORE_ERRORS", "0"));
    for (keywords, variables, expected) in [
        ("debugger: always", &[][..], "ok skipped ignored lost include inner failed"),
        ("debugger: on_failed", &[], "failed"),
        ("debugger: on_failed", &[heed], "ignored failed"),
        ("debugger: on_unreachable", &[], "lost"),
        ("debugger: \"{{ 'on_' ~ 'skipped' }}\"", &[], "skipped"),
        ("debugger: on_failed\nstrategy: free", &[], "failed"),
        ("strategy: debug", &[], "lost failed"),
        ("", &[("ANSIBLE_STRATEGY", "debug")], "lost failed"),
        ("", &[enable, heed], "ignored lost failed"),
        ("debugger: on_skipped", &[enable], "skipped lost failed"),
        ("debugger: never", &[enable], ""),
    ] {
        let project = project("a", keywords, &tasks).file("inner.yml", "[{name: inner, debug: {}}]");
        let project = project.script("lost", "#!/bin/sh\nexit 255\n");
        let project = variables.iter().fold(project, |project, (name, value)| project.env(name, value));
        let (stops, run) = Dialogue::start(&project, "").finish();
        assert_eq!(stops.join(" ").replace("[a] TASK: ", ""), expected, "{keywords} {variables:?}");
        run.exits(2).recaps("a", "ok=5 failed=1 skipped=1 ignored=2");
    }
    project("a", "debugger: often", &tasks[..1]).playbox("run -i hosts site.yml").exits(4).shows("on_unreachable");
}

#[test]
fn the_nearest_keyword_holds_and_each_host_renders_it() {
    let block = "{block: [{name: in block, debug: {}}, {name: own, debug: {}, debugger: never}], debugger: always}";
    let own = "{name: one, debug: {}, debugger: \"{{ 'always' if inventory_hostname == 'b' else 'never' }}\"}";
    let project = project("a b", "debugger: never\nroles: [{role: web, debugger: always}]", &[block, own])
        .file("roles/web/tasks/main.yml", "[{name: serve, debug: {}, run_once: true}]");
    let (stops, run) = Dialogue::start(&project, "-f 1").finish();
    assert_eq!(stops, ["[a] TASK: web : serve", "[a] TASK: in block", "[b] TASK: in block", "[b] TASK: one"]);
    run.succeeds();
}

#[test]
fn it_prints_as_python_does_and_refuses_the_rest_by_name() {
    let variables =
        format!("vars: {{x: 1, t: '{{{{ x }}}}y', d: {{b: 1, a: [1, 2]}}, long: {{k: [{0}, {0}]}}}}", "w".repeat(40));
    let project = project("a", &variables, &["{name: 'T {{ x }}', command: 'false {{ x }}', debugger: on_failed}"]);
    let mut dialogue = Dialogue::start(&project, "");
    let long = format!("{{'k': ['{0}',\n       '{0}']}}", "w".repeat(40));
    for (line, reply) in [
        ("p task", "TASK: T 1"),
        ("p task.name, task.action", "('T 1', 'command')"),
        ("p task.args", "{'_raw_params': 'false 1'}"),
        ("host", "a"),
        ("print(host.name)", "a"),
        ("p task_vars['t']", "'{{ x }}y'"),
        ("pprint task_vars['d']", "{'a': [1, 2], 'b': 1}"),
        ("", "{'a': [1, 2], 'b': 1}"),
        ("p task_vars['long']", &long),
        ("p task_vars['hostvars']", "{'a': {...}}"),
        ("p(result._result['cmd'][-1:])", "['1']"),
        ("p sorted(task_vars['d'].keys()), len('a\\nb'), 'x' in task_vars, 1 + 2 * -3", "(['a', 'b'], 3, True, -5)"),
        ("p 'a,b'.split(',')[1].upper(), task_vars.get('nope'), {'k': (0o10, 1.5)}", "('B', None, {'k': (8, 1.5)})"),
        ("n = task_vars['x'] + 2", ""),
        ("p n", "3"),
        ("p task_vars['nope']", "***KeyError:KeyError('nope')"),
        ("del(task.args['nope'])", "***KeyError:KeyError('nope')"),
        ("p nope", "***NameError:NameError(\"name 'nope' is not defined\")"),
        ("p", "***SyntaxError:SyntaxError('invalid syntax')"),
        ("foo bar", "***SyntaxError:SyntaxError('invalid syntax')"),
    ] {
        assert_eq!(dialogue.say(line), reply, "{line}");
    }
    for (line, name) in [
        ("import os", "`import`"),
        ("p [k for k in task_vars]", "`for`"),
        ("p open('x')", "the function `open`"),
        ("p sorted([], reverse=True)", "keyword arguments"),
        ("p f'{n}'", "strings with the prefix `f`"),
        ("n += 1", "`+=`"),
        ("task.args.update({'a': 1})", "the method `update`"),
        ("task.when = []", "a change to `task.when`"),
        ("p result.utr", "the attribute `utr`"),
        ("p play_context", "`play_context`"),
        (&format!("p {}", "[".repeat(300)), "more than 50 levels"),
    ] {
        dialogue.expects(line, &format!("does not evaluate {name}"));
    }
    dialogue.expects("task_vars['groups'] = {}", "cannot be changed").expects("help", "update_task");
    dialogue.finish().1.exits(2).recaps("a", "failed=1");
}

#[test]
fn a_task_is_redone_with_other_arguments_and_variables() {
    let tasks = [
        "{command: {cmd: '{{ cmd }}', chdir: /nope}, register: first}",
        "{debug: {msg: '{{ missing }}'}}",
        "{command: '{{ item }}', loop: '{{ list }}', register: third}",
        "{fail: {}, when: bad | default(false)}",
        "{debug: {msg: 'kept {{ cmd }} {{ first.stdout }} {{ third.results | length }}'}}",
    ];
    let project = project("a", "debugger: on_failed\nvars: {cmd: 'false', list: ['true', 'false'], bad: true}", &tasks);
    let mut dialogue = Dialogue::start(&project, "--junit run.xml");
    dialogue.expects("del task.args['chdir']", "").expects("r", "\"rc\": 1");
    // The arguments have been rendered, so a variable only reaches them by `u`, which drops the changes to them.
    dialogue.expects("task_vars['cmd'] = 'echo mended'", "").expects("r", "\"rc\": 1").expects("u", "");
    dialogue.expects("p task.args", "{'chdir': '/nope', 'cmd': 'echo mended'}");
    dialogue.expects("task.args['chdir'] = '/'", "").expects("redo", "changed: [a]");
    dialogue.expects("p task.args", "{'msg': '{{ missing }}'}");
    dialogue.expects("task_vars['missing'] = '{{ 1 + 1 }}'", "").expects("r", "\"msg\": \"{{ 1 + 1 }}\"");
    dialogue.expects("p task.args", "{'_raw_params': '{{ item }}'}");
    dialogue.expects("task_vars['list'][1] = 'echo'", "").expects("r", "changed: [a] => (item=echo)");
    dialogue.expects("del task_vars['bad']", "").expects("r", "skipping: [a]");
    dialogue.finish().1.succeeds().shows("kept false mended 2").recaps("a", "ok=4 changed=2 skipped=1");
    assert!(project.read("run.xml").contains(r#"<testsuites tests="5" failures="0""#));
}

#[test]
fn only_the_last_result_counts_but_every_change_notifies() {
    let tasks = [
        "{copy: {dest: conf, content: new}, notify: reload, debugger: always}",
        "{block: [command: 'false', debug: {msg: went on}], rescue: [debug: {msg: rescued}]}",
    ];
    let project = project("a", "debugger: on_failed\nhandlers: [{name: reload, command: 'false'}]", &tasks);
    let mut dialogue = Dialogue::start(&project, "");
    dialogue.expects("r", "ok: [a]").expects("c", "FAILED").expects("r", "FAILED");
    dialogue.expects("task.args['_raw_params'] = 'true'", "").expects("r", "went on");
    dialogue.expects("p task", "HANDLER: reload").expects("task.args = {'cmd': 'true'}", "").expects("r", "changed");
    dialogue.finish().1.succeeds().hides("\"rescued\"").recaps("a", "ok=4 changed=2");
}

#[test]
fn hosts_stop_one_at_a_time_and_keep_their_changes_apart() {
    let project = project("a b c", "vars: {bad: true}", &["{fail: {}, when: bad, debugger: on_failed}", "debug: {}"]);
    let mut dialogue = Dialogue::start(&project, "");
    let screen = dialogue.screen();
    assert_eq!(screen.matches("fatal:").count(), 1, "{screen}");
    let first = dialogue.say("p host");
    dialogue.expects("task_vars['bad'] = False", "").say("r");
    let (stops, run) = dialogue.finish();
    assert_eq!(stops.len(), 2);
    let run = run.exits(2).recaps(&first, "ok=1 skipped=1");
    let others: Vec<_> = ["a", "b", "c"].into_iter().filter(|host| *host != first).collect();
    run.shows(&format!("  {}: Failed as requested", others.join(", ")));
}

#[test]
fn quitting_the_end_of_input_and_ctrl_c_end_the_run() {
    for keys in [&["q", "Enter"][..], &["C-d"], &["C-c"]] {
        let project = project("a b", "", &["{ping: {}, debugger: always}", "debug: {}"]);
        let mut dialogue = Dialogue::start(&project, "");
        dialogue.press(keys);
        let (stops, run) = dialogue.finish();
        assert!(stops.is_empty(), "{keys:?}");
        run.exits(99).hides("TASK [debug]").hides("ERROR");
    }
}

#[test]
fn without_a_terminal_or_under_a_policy_the_run_goes_on() {
    let project = project("a", "", &["{ping: {}, debugger: always}", "debug: {}"])
        .file("policy.yml", "{version: 1, files: {read: [.]}, modules: [builtin]}");
    let piped = project.playbox_with_input("run -i hosts site.yml", "q\n");
    let (stops, confined) = Dialogue::start(&project, "--policy policy.yml").finish();
    assert!(stops.is_empty());
    for run in [piped, confined] {
        run.succeeds().shows("the debugger cannot stop the run").recaps("a", "ok=2");
    }
}

#[test]
fn secrets_stay_masked_but_can_be_assigned() {
    let tasks = [
        "{copy: {dest: out, content: '{{ word }}'}}",
        "{uri: {url: 'nope:', url_password: '{{ plain }}'}, ignore_errors: true}",
        "{command: 'echo {{ other }}', no_log: true, register: echoed}",
        "{set_fact: {kept: '{{ item }}', cacheable: true}, loop: [\"{{ 'por' ~ 'poise' }}\"], no_log: true}",
        "ping: {}",
    ];
    let keywords = "debugger: always\nvars_files: [vault.yml]\n\
        vars: {plain: narwhal, other: dugong, ansible_become_password: manatee, db: {token: beluga}}";
    let project =
        project("a", keywords, &tasks).file("password", "sesame").file("vault.yml", "{word: walrus, w2: orca-42}");
    project.playbox("vault encrypt --vault-id password vault.yml").succeeds();
    let mut dialogue = Dialogue::start(&project, "--vault-id password");
    dialogue.expects("p task.args", "'content': '********'").expects("p task_vars['word'][1:]", "'*******'");
    dialogue.expects("p task_vars['db'], task_vars['ansible_become_password']", "({'token': '********'}, '********')");
    dialogue.expects("p task_vars['hostvars']['a'].get('word', 0), task_vars['w2'].upper()", "'********')");
    dialogue.expects("x = task_vars['w2'].upper()", "").expects("p x", "'********'");
    dialogue.expects("task.args['content'] = task_vars['w2']", "").expects("r", "changed");
    assert_eq!(project.read("out"), "orca-42");
    dialogue
        .expects("c", "ignoring")
        .expects("p task.args['url_password'], task_vars['plain']", "('********', '********')");
    dialogue.expects("c", "changed").expects("p task.args", "{'_raw_params': '********'}");
    dialogue.expects("p result", "censored").expects("p task_vars", "'other': '********'");
    dialogue.expects("c", "censored").expects("p result, task.loop", "'********')");
    dialogue
        .expects("c", "ok")
        .expects("p task_vars['echoed'], task_vars['hostvars']['a']['kept']", "('********', '********')");
    dialogue.expects("p task_vars['ansible_facts']", "'kept': '********'");
    let run = dialogue.finish().1.succeeds();
    ["alrus", "orca", "ORCA", "narwhal", "dugong", "manatee", "beluga", "porpoise"].into_iter().fold(run, Run::hides);
}

#[test]
fn a_login_is_mended_at_the_prompt() {
    let fleet = Fleet::up(1);
    let project = project("", "strategy: debug\nvars: {ansible_user: nobody-here}", &["command: id -un"]);
    project.write("hosts", fleet.inventory());
    let mut dialogue = Dialogue::start(&project, "-v");
    dialogue.expects("p result._result['msg']", "Permission denied");
    dialogue.expects("task_vars['ansible_user'] = 'deploy'", "").expects("r", r#""stdout": "deploy""#);
    dialogue.finish().1.succeeds().recaps("node1", "ok=1 changed=1");
}

#[test]
fn three_levels_of_verbosity_show_the_ssh_command_and_what_it_says() {
    let fleet = Fleet::up(1);
    let project = Project::new().file("hosts", fleet.inventory());
    let ping = |flags: &str| project.playbox(&format!("adhoc -i hosts all -m ping {flags}"));
    let line = |text: &str| format!("<{}> SSH: {text}", fleet.address(1));
    ping("-vv").succeeds().hides("SSH:");

    let run = ping("-vvvv -e ansible_ssh_extra_args=-v").succeeds();
    let run = run.shows(&line("debug1: Authentications that can continue")).shows(&line("logged in"));
    let command = run.stdout.lines().find_map(|shown| shown.strip_prefix(&line("EXEC "))).expect("a command");
    Run::of(&mut project.program("sh", ["-c", &format!("{command} hostname")])).succeeds().shows("node1");

    let refused = ping("-vvv -e ansible_user=nobody-here").exits(4);
    refused
        .shows(&line(&format!("nobody-here@{}: Permission denied", fleet.address(1))))
        .shows(&line("ended with status 255"));

    let variables = r#"{ansible_user: deploy, ansible_private_key_file: /none, ansible_ssh_private_key_file: /none,
        ansible_password: "it's-a-walrus", ansible_ssh_extra_args: "-v -o \"SetEnv=WORD={{ ansible_password }}\""}"#;
    project.write("vars.yml", variables);
    ping("-vvvv -e @vars.yml").exits(4).shows("SetEnv=WORD=********").hides("walrus").hides("playbox-ssh-");
}

#[test]
fn an_error_in_a_condition_says_where_its_variables_were_set() {
    let tasks = [
        "{set_fact: {learnt: 1}}",
        "{ping: {}, register: answer}",
        "{debug: {}, when: word}",
        "{debug: {}, when: count > word}",
        "{assert: {that: listed.nope}}",
        "{ping: {}, failed_when: learnt and answer and given}",
    ];
    let project = project("a", "ignore_errors: true\nvars:\n  word: 'yes'", &tasks)
        .file("group_vars/all.yml", "count: 2\nlisted: {}\n")
        .file("host_vars/a.yml", "\ncount: 3\n");
    let run = project.playbox("run -i hosts site.yml -e given=1").succeeds();
    let place = |name: &str, position: &str| format!("`{name}` is set at {}", project.path(position).display());
    run.shows("site.yml:5:11'. Conditionals must have a boolean result")
        .shows(&place("word", "site.yml:5:5"))
        .shows(&place("count", "host_vars/a.yml:2:1"))
        .shows(&place("listed", "group_vars/all.yml:2:1"))
        .shows(&place("learnt", "site.yml:7:17"))
        .shows("`answer` is set by set_fact or register")
        .shows("`given` is set in <");
}
