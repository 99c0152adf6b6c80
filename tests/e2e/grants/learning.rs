//! `--learn`, and the entries that it leaves in the lock.

use playbox_tests::{Response, Server};

use super::{grants, project, rooted, run, write_module};

const DEPLOY: &str = "seen = open('@root/shared/settings').read() + os.environ['STAGE']\n\
    open('@root/out/%s.conf' % p['name'], 'w').write(seen)\n\
    open(p['path'] + '.sum', 'w').write(seen)\n\
    socket.create_connection(('127.0.0.1', p['port'])).close()\n\
    module.run_command(['git', '-C', p['path'], 'init', p['name']], check_rc=True)";

#[test]
fn a_learnt_grant_holds_for_other_values_and_for_nothing_else() {
    let project = project().file("shared/settings", "on ").file("out/.keep", "").env("STAGE", "test");
    let servers = [(); 2].map(|()| Server::start(|_| Response::new(200, "")));
    write_module(&project, "deploy", DEPLOY);
    let task = |name: &str, server: &Server| {
        project.write(&format!("sites/{name}/.keep"), "");
        [format!("deploy: {{name: '{name}', path: '@root/sites/{name}', port: {}}}", server.port)]
    };
    run(&project, "", &task("blog", &servers[0])).recaps("localhost", "ignored=1");
    assert!(!project.path("playbox.lock").exists());

    run(&project, "--learn", &task("blog", &servers[0])).recaps("localhost", "ignored=0").shows("`deploy` now has");
    assert_eq!(
        grants(&project),
        "deploy: read: - @root/shared/settings write: - @root/out/$name.conf - $path.sum \
         run: - git -C $path init connect: - 127.0.0.1:$port env: - STAGE"
    );

    let lock = project.read("playbox.lock");
    run(&project, "", &task("shop", &servers[1])).recaps("localhost", "ignored=0");
    assert_eq!(project.read("out/shop.conf"), "on test");
    run(&project, "--learn", &task("wiki", &servers[1])).recaps("localhost", "ignored=0").hides("now has");
    assert_eq!(project.read("playbox.lock"), lock);
    // A value inside a path cannot lead out of its folder.
    run(&project, "", &task("../escaped", &servers[1])).recaps("localhost", "ignored=1");
    assert!(!project.path("escaped.conf").exists());
}

#[test]
fn changed_code_keeps_its_grant_and_is_stopped_when_it_asks_for_more() {
    let project = project().file("first", "one").file("second", "canary");
    write_module(&project, "reader", "from ansible.module_utils.wanted import PATH\nseen = open(PATH).read()");
    let wants = |text: &str| project.write("module_utils/wanted.py", rooted(&project, text));
    wants("PATH = '@root/first'");
    run(&project, "--learn", &["reader:"]).recaps("localhost", "ignored=0");
    let lock = project.read("playbox.lock");

    wants("PATH = '@root/first'  # tidied");
    run(&project, "--learn", &["reader:"]).recaps("localhost", "ignored=0");
    wants("PATH = '@root/second'");
    for flags in ["", "--learn"] {
        run(&project, flags, &["reader:"])
            .recaps("localhost", "ignored=1")
            .shows("Its code has changed")
            .hides("canary");
    }
    assert_eq!(project.read("playbox.lock"), lock);

    let trusting: Vec<_> = lock.lines().filter(|line| !line.contains("digest:")).collect();
    project.write("playbox.lock", trusting.join("\n"));
    run(&project, "--learn", &["reader:"]).recaps("localhost", "ignored=0").shows("canary");
    assert!(project.read("playbox.lock").contains("digest:"));
}

#[test]
fn a_plugin_has_changed_when_what_it_imports_has() {
    let plugins = "collections/ansible_collections/acme/tools/plugins";
    let lookup = "from ansible.plugins.lookup import LookupBase\nfrom ..plugin_utils import reading\n\
        class LookupModule(LookupBase):\n  def run(self, terms, variables): return [reading.read()]\n";
    let reading = "from ansible_collections.acme.tools.plugins.module_utils.wanted import PATH\n\
        def read(): return open(PATH).read()\n";
    let project = project().file("first", "one").file("second", "canary");
    project.write(&format!("{plugins}/lookup/reader.py"), lookup);
    project.write(&format!("{plugins}/plugin_utils/reading.py"), reading);
    let wants = |text: &str| project.write(&format!("{plugins}/module_utils/wanted.py"), rooted(&project, text));
    let task = ["debug: {msg: \"{{ lookup('acme.tools.reader') }}\"}"];
    wants("PATH = '@root/first'");
    run(&project, "--learn", &task).recaps("localhost", "ignored=0");
    wants("PATH = '@root/second'");
    run(&project, "--learn", &task).shows("Its code has changed").hides("canary");
}

#[test]
fn a_secret_is_not_recorded_in_another_case_or_in_part() {
    let project = project().file("password", "pw").file("hidden.yml", "tenant: Zanzibar-Quokka").file("out/.keep", "");
    project.playbox("vault encrypt --vault-password-file password hidden.yml").succeeds();
    let body = "open('@root/out/' + p['tenant'].lower(), 'w').close()\n\
        open('@root/out/' + p['tenant'].split('-')[1], 'w').close()";
    write_module(&project, "enrol", body);
    run(&project, "--learn --vault-password-file password -e @hidden.yml", &["enrol: {tenant: '{{ tenant }}'}"])
        .recaps("localhost", "ignored=0")
        .shows("in this run only")
        .hides("uokka");
    assert!(project.path("out/zanzibar-quokka").exists() && !project.path("playbox.lock").exists());
}

#[test]
fn no_secret_is_recorded() {
    let project = project().file("issued", "swordfish").file("out/.keep", "");
    let body = "module.run_command(['true', '--password=' + p['password'], 'login'])\n\
        module.run_command(['echo', '--token', open(p['src']).read()])\n\
        open('@root/out/x' + p['auth']['secret'], 'w').close()";
    write_module(&project, "login", body);
    let task = ["login: {password: open sesame, src: issued, auth: {secret: hunter2}}"];
    run(&project, "--learn", &task).recaps("localhost", "ignored=0").shows("in this run only").hides("hunter2");
    assert_eq!(grants(&project), "login: run: - true --password=$password login - echo --token");
    assert!(project.path("out/xhunter2").exists());
}

#[test]
fn a_shell_whose_script_cannot_be_fixed_is_said_to_allow_any_command() {
    let project = project().file("issued", "swordfish");
    write_module(&project, "fixed", "os.system('echo ready')");
    write_module(&project, "loose", "os.system('echo ' + open(p['src']).read())");
    run(&project, "--learn", &["fixed:"]).shows("now has").hides("any command");
    run(&project, "--learn", &["loose: {src: issued}"]).shows("`run: [sh -c]`").shows("which allows any command");
}

#[test]
fn the_printed_line_is_the_one_to_add() {
    let project = project();
    write_module(&project, "stamp", "module.run_command(['git', 'init', 'made'], check_rc=True)");
    let denied = run(&project, "", &["stamp:"]).recaps("localhost", "ignored=1").stdout;
    let line = denied.split("add `").nth(1).and_then(|rest| rest.split('`').next()).unwrap();
    assert_eq!(line, "stamp: {run: [git init]}");
    project.write("playbox.lock", format!("format: 1\ngrants:\n  {line}\n"));
    run(&project, "", &["stamp:"]).recaps("localhost", "ignored=0");
    assert!(project.path("made/.git").exists());

    project.write("playbox.lock", "format: 1\ngrants:\n  stamp: {runs: [git]}\n");
    run(&project, "", &["stamp:"]).hides("PLAY RECAP").shows("unknown field `runs`");
}

#[test]
fn facts_outside_a_modules_name_are_learnt_too() {
    let project = project();
    write_module(&project, "probe", "module.exit_json(ansible_facts={'colour': 'teal'})");
    let tasks = ["probe:", "debug: {var: colour}"];
    run(&project, "", &tasks).shows("probe: {allow: [facts]}").hides("teal");
    run(&project, "--learn", &tasks).recaps("localhost", "ignored=0").shows(r#""colour": "teal""#);
}
