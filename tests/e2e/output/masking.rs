//! Secrets are masked however they are quoted, and nothing else is.

use playbox_tests::{Project, Run};
use serde_json::{Value, json};

const RUN: &str = "run site.yml -i hosts -e @vault.yml --vault-password-file password";

fn project(vault: impl AsRef<[u8]>, tasks: &str) -> Project {
    let project = Project::new()
        .file("password", "open sesame")
        .file("hosts", "localhost ansible_connection=local")
        .file("vault.yml", vault)
        .file("site.yml", format!("- name: Ship to prod\n  hosts: all\n  gather_facts: false\n  tasks:\n{tasks}"));
    encrypt(&project, "vault.yml");
    project
}

fn encrypt(project: &Project, file: &str) {
    project.playbox(&format!("vault encrypt --vault-password-file password {file}")).succeeds();
}

fn records(run: &Run, event: &str) -> Vec<Value> {
    let all = run.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap_or_else(|_| panic!("{run}")));
    all.filter(|record| record["event"] == event).collect()
}

/// What `debug` shows of a value.
fn shown(vault: &str, message: &Value) -> Value {
    let project = project(vault, &format!("    - debug: {}", json!({"msg": message})));
    records(&project.playbox(&format!("{RUN} --output json")).succeeds(), "result")[0]["result"]["msg"].take()
}

/// All that each output has to say of a failing run, having checked the syntax of those that have one.
fn every_output(project: &Project) -> String {
    project.write("ansible.cfg", "[defaults]\nlog_path=run.log\nshow_custom_stats=true\n");
    let mut all = String::new();
    for format in ["text", "yaml", "json"] {
        let flags = "-v --diff --stream --summary --timing --junit run.xml --audit audit.log";
        let run = project.playbox(&format!("{RUN} {flags} --output {format}")).exits(2);
        assert!(format != "json" || records(&run, "end").len() == 1);
        roxmltree::Document::parse(&project.read("run.xml")).unwrap();
        all.extend([run.stdout, run.stderr, project.read("run.xml")]);
    }
    project.read("audit.log").lines().for_each(|line| drop(serde_json::from_str::<Value>(line).unwrap()));
    for callback in ["minimal", "oneline"] {
        let run = Run::of(project.command(RUN.split(' ')).env("ANSIBLE_STDOUT_CALLBACK", callback)).exits(2);
        all.extend([run.stdout, run.stderr]);
    }
    all + &project.read("run.log") + &project.read("audit.log")
}

#[test]
fn names_and_syntax_are_left_alone() {
    let tasks = "    - {name: 'Deploy the product to {{ stage }}', debug: {msg: '{{ inventory_hostname }} is up.'}}
    - {name: Check prod, command: 'false'}";
    let project = project("{stage: prod, port: 5432, db: web1, a: changed, b: failed, c: TASK, d: '\": \"'}", tasks);
    project.write("prod", "web1\nweb10\ndb.prod.example\n[all:vars]\nansible_connection=local");
    let run = RUN.replace("hosts", "prod");
    let text = project.playbox(&format!("{run} --summary --timing --junit run.xml --audit audit.log")).exits(2);
    (text.hides("\"********").hides("[********").hides("-i '********"))
        .shows("PLAY [Ship to prod]")
        .shows("TASK [Deploy the product to prod]")
        .shows(r#""msg": "web1 is up.""#)
        .shows(r#""msg": "db.prod.example is up.""#)
        .shows(r#"{"changed": true, "cmd""#)
        .shows("- {name: Check prod, command")
        .shows(" -i prod -e @vault.yml")
        .shows("--limit db.prod.example,web1,web10\n")
        .recaps("web10", "ok=1 changed=0 failed=1");
    assert!(project.read("run.xml").contains(r#"<testcase name="Check prod" classname="web1""#));
    assert!(project.read("audit.log").contains(r#""task":"Check prod","host":"web1""#));
    let results = records(&project.playbox(&format!("{run} --output json -l web1")).exits(2), "result");
    assert_eq!(
        json!([results[1]["task"], results[1]["host"], results[1]["status"]]),
        json!(["Check prod", "web1", "failed"])
    );
    let plan = project.playbox(&format!("{} --json", run.replace("run", "plan"))).succeeds();
    assert!(plan.shows(r#""name": "Check prod""#).json().is_object());
}

#[test]
fn a_word_or_a_number_is_masked_only_where_it_stands_alone() {
    let vault = "{a: prod, b: 5432, c: 10.0.0.1, d: /opt/app, e: ansible, f: app, g: username, h: node1, i: 22}";
    let ordinary = json!([
        "product", "reproduce", 154_321, "54321", 0.5432, "9c5432fe", "10.0.0.15", "110.0.0.1", "/opt/application",
        {"ansible_user": "an app"}, "user name", "pro d", "54 32", "node10", 22,
        "https://git@example.org/r.git", "https://ann.lee%40example.org@example.org", "https://gitlab-ci-token@example.org",
    ]);
    assert_eq!(shown(vault, &ordinary), ordinary);
    let secret = [
        (json!("to prod."), "to ********."),
        (json!(5432), "********"),
        (json!("db:5432/x"), "db:********/x"),
        (json!("mysql -pprod"), "mysql -p********"),
        (json!(r"one\nprod a%20prod"), r"one\n******** a%20********"),
        (json!("\u{1b}[31mprod ‘prod’ 是prod"), "\u{1b}[31m******** ‘********’ 是********"),
        (json!("/opt/app/bin"), "********/bin"),
        (json!("app"), "********"),
        (json!("user='app'"), "user='********'"),
        (json!("https://ann:pw@example.org"), "https://ann:********@example.org"),
        (json!("https://3f786850e387550fdab836ed7e6dc881@example.org"), "https://********@example.org"),
    ];
    let (given, expected): (Vec<_>, Vec<_>) = secret.into_iter().unzip();
    assert_eq!(shown(vault, &json!(given)), json!(expected));
}

#[test]
fn masked_keys_keep_their_entries() {
    let entries = shown("{a: LEAK-one, b: LEAK-two}", &json!("{{ {a: 1, b: 2} }}"));
    assert_eq!(entries, json!({"********": 1, "******** (2)": 2}));
}

#[test]
fn data_commands_print_data_as_it_is() {
    let project =
        project("{port: 5432, stage: prod, db: web1}", "").file("ansible.cfg", "[defaults]\nlog_path=run.log");
    project.write("hosts", "[prod]\nweb1 repo=https://git:hunter2@example.org/r.git");
    project.write("group_vars/all.yml", project.read("vault.yml"));
    let flags = "-i hosts --vault-password-file password";
    let listing = project.playbox(&format!("inventory --list {flags}")).succeeds().json();
    let variables =
        json!({"port": 5432, "stage": "prod", "db": "web1", "repo": "https://git:hunter2@example.org/r.git"});
    assert_eq!((&listing["_meta"]["hostvars"]["web1"], &listing["prod"]["hosts"]), (&variables, &json!(["web1"])));
    for command in
        ["inventory --list --yaml", "inventory --graph --vars", "vars web1 port", "vars web1 port --output json"]
    {
        project.playbox(&format!("{command} {flags}")).succeeds().shows("5432").hides("********");
    }
    assert!(!project.read("run.log").contains("hunter2"));
}

#[test]
fn the_values_in_a_vaulted_file_are_masked() {
    let tasks = r#"    - copy: {src: "{{ item }}", dest: "{{ item }}.out"}
      loop: [app.env, netrc, latin]
    - shell: . ./app.env.out; echo $A; echo "$B"; echo $C; echo $D | cut -d':' -f3 | cut -d@ -f1; cut -d' ' -f6 netrc.out
    - shell: . ./latin.out; echo "$E"; echo {{ long }} | fold -w 12 >&2; exit 1
      ignore_errors: true
    - debug: {msg: "{{ (account | from_json).key }} {{ joined }}"}
    - fail: {msg: "{{ pin }} {{ [pin] }}"}"#;
    let vault = r#"{long: LEAK1aaaaaaaLEAK1bbbbbbbLEAK1ccccccc, pin: q7x, account: '{"key": "leakjson"}', joined: 'LEAK9abcd{{ 1 }}'}"#;
    let project = project(vault, tasks)
        .file("app.env", "A=leakplain\nexport B=\"leak it\" # why\nC='leak:er'\nD=mysql://u:leakurl@db/x\nON=true\n")
        .file("netrc", "machine example.org login ann password leaknetrc\n")
        .file("latin", b"E=leak\xe9\xffy\n");
    encrypt(&project, "app.env netrc latin");
    let all = every_output(&project);
    let leak = all.lines().find(|line| line.to_lowercase().contains("leak") || line.contains("q7x"));
    assert_eq!(leak, None);
}

#[test]
fn a_diff_shows_that_a_secret_changed() {
    let tasks = r#"    - copy: {content: "a\npassword={{ old }}\nz\n", dest: out}
    - {copy: {content: "a\npassword={{ new }}\nz\n", dest: out}, diff: true}"#;
    let run = project("{old: hunter2, new: hunter3}", tasks).playbox(RUN).succeeds();
    run.shows("@@ -1,3 +1,3 @@\n a\n-password=********\n+password=********\n z\n");
}

#[test]
fn bytes_that_are_not_utf8_are_shown_as_question_marks() {
    let project = project("{}", r#"    - shell: printf 'caf\351\n'; printf 'th\351' >&2; exit 1"#);
    project.playbox(&format!("{RUN} --stream")).exits(2).shows("localhost | caf?\n").shows(r#"are shown as "?""#);
    let all = every_output(&project);
    assert!(!all.contains(['\u{10ffe9}']) && !all.to_lowercase().contains("ffe9"), "{all}");
}

/// Each secret has a marker that no quoting changes, amid characters that most quoting does.
#[test]
fn random_secrets_are_masked_under_random_quoting() {
    const AWKWARD: [&str; 24] = [
        "'", "\"", "\\", " ", "%", "%41", "\\n", "n", "&", "<", "+", "$", "/", ":", "@", "#", "é", "密", "🔑", "\t",
        "\n", "`", "=", "\u{1}",
    ];
    const QUOTINGS: [&str; 11] = [
        "[X] | string",
        "{X: 1} | string",
        "X | to_json",
        "{'k': [X]} | to_nice_json(ensure_ascii=false)",
        "[X] | to_yaml(width=20)",
        "{'k': X} | to_nice_yaml",
        "X | quote",
        "X | urlencode",
        "{'k': X} | urlencode",
        "X | regex_escape",
        "'<' ~ X ~ '>'",
    ];
    let mut random = fastrand::Rng::with_seed(14);
    let (mut vault, mut expressions) = (serde_json::Map::new(), Vec::new());
    for number in 0..60 {
        let mut secret = String::new();
        for part in 0..random.usize(1..5) {
            secret.extend((0..random.usize(..4)).map(|_| AWKWARD[random.usize(..AWKWARD.len())]));
            secret += &format!("ZQ{number}x{part}");
        }
        secret.extend((0..random.usize(..3)).map(|_| AWKWARD[random.usize(..AWKWARD.len())]));
        vault.insert(format!("s{number}"), secret.into());
        for depth in 0..4 {
            let quote = |inner: String, _| QUOTINGS[random.usize(..QUOTINGS.len())].replace('X', &format!("({inner})"));
            expressions.push(format!("{{{{ {} }}}}", (0..depth).fold(format!("s{number}"), quote)));
        }
    }
    let tasks = json!([
        {"set_fact": {"all": expressions}},
        {"debug": {"msg": "kept {{ item }} kept"}, "loop": "{{ all }}"},
        {"debug": {"msg": "{{ {item.key: item} }}"}, "loop": "{{ dict(all | zip(all)) | dict2items }}"},
        {"copy": {"content": "{{ all | join('\n') }}", "dest": "all"}},
        {"command": {"argv": ["bash", "-c", r#"printf '%q\n' "$@"; cat all; rm all"#, "-", "{{ s1 }}", "{{ s2 }}", "{{ s3 }}"]}},
        {"set_stats": {"data": {"all": "{{ all }}"}}},
        {"fail": {"msg": "{{ item }}"}, "loop": "{{ all[:40] }}"},
    ]);
    let all = every_output(&project(Value::from(vault).to_string(), &format!("    {tasks}")));
    assert_eq!(all.lines().find(|line| line.contains("ZQ")), None);
    assert!(all.contains("kept ******** kept"));
}

#[test]
fn a_password_is_masked_before_a_connection_has_used_it() {
    let tasks = r#"
    - debug: {msg: "is {{ ansible_become_password }}"}
      vars: {ansible_become_password: "{{ 'LEAK' }}-9q1"}
    - set_fact: {ansible_ssh_pass: LEAK-9q2}
    - add_host: {name: db.prod.example.com, ansible_password: LEAK-9q3, ansible_su_pass: LEAK-9q4}
    - debug: {msg: "is {{ hostvars['db.prod.example.com'].ansible_password }} {{ lookup('vars', 'ansible_ssh_pass') }}"}
    - debug: {msg: "is {{ 'db.prod.example.com' | extract(hostvars, 'ansible_su_pass') }} of {{ groups.all | min }}"}
"#;
    let run = project("stage: prod", tasks).playbox(&format!("{RUN} -v")).succeeds();
    run.hides("LEAK").shows("is ******** of db.prod.example.com");
}

#[test]
fn a_vaulted_template_is_masked_as_it_is_rendered() {
    let vault = "one: '{% raw %}aB{{9x-Zq7{% endraw %}'\ntwo: \"{{ '{{' }}aB9-x7Q\"\n";
    assert_eq!(shown(vault, &json!("{{ one }} and {{ two }}")), "******** and ********");
}

#[test]
fn the_path_of_an_include_is_masked() {
    let project =
        project("part: hunter2-Xk9", "    - include_tasks: '{{ part }}.yml'").file("hunter2-Xk9.yml", "- fail:");
    let run = project.playbox(&format!("{RUN} --output json")).exits(2);
    assert!(records(&run, "include")[0].to_string().contains("/********.yml"), "{run}");
}

#[test]
fn a_short_secret_is_masked_in_an_arguments_error() {
    let project = project("pin: abc", "    - debug: {verbosity: '{{ pin }}'}");
    project.playbox(RUN).exits(2).shows("cannot be converted").hides("abc");
}
