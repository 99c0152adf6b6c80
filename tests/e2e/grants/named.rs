//! What Python has with no entry in the lock.

use playbox_tests::{Fleet, Response, Server};

use super::{project, run, write_module};

#[test]
fn a_module_gets_the_paths_that_its_task_names_and_no_others() {
    let project = project().file("private/key", "canary").file("../home/.rc", "at home").file("tree/a/b", "leaf");
    let project = project.env("BRANCH", "tree/a");
    write_module(
        &project,
        "peek",
        "seen = open(os.path.expanduser(os.path.expandvars(bytes.fromhex(p['hex']).decode()))).read()",
    );
    let peek = |path: &str, arguments: &str| {
        format!("peek: {{hex: '{}', {arguments}}}", hex::encode(super::rooted(&project, path)))
    };
    let allowed = [
        peek("@root/tree/a/b", "anything: '@root/tree'"),
        peek("tree/a/b", "dest: tree/a/b"),
        peek("@root/tree/a/b", "items: [{key_file: tree/a}]"),
        peek("~/.rc", "anything: [x, '~/.rc']"),
        peek("$BRANCH/b", "src: $BRANCH/b"),
        peek("/etc/os-release", ""),
    ];
    run(&project, "", &allowed).recaps("localhost", "ok=6 ignored=0").shows("leaf").shows("at home");
    let refused = [
        "name: private",
        "vhost: /",
        "path: /etc/..",
        "line: '@root/private/key'",
        "spec: {mountPath: '@root/private'}",
        "path: '@root/private/key.pub'",
    ];
    run(&project, "", &refused.map(|arguments| peek("@root/private/key", arguments)))
        .recaps("localhost", "ignored=6")
        .shows("under `grants` in playbox.lock, or run with `--learn`")
        .hides("canary");
}

#[test]
fn a_module_reaches_the_hosts_and_urls_that_its_task_names() {
    let (project, server) = (project(), Server::start(|_| Response::new(200, "")));
    let port = server.port;
    write_module(&project, "knock", &format!("socket.create_connection(('127.0.0.1', {port})).close()"));
    let knock = |arguments: &str| format!("knock: {{{}}}", arguments.replace("PORT", &port.to_string()));
    let allowed = ["host: 127.0.0.1", "db_host: 127.0.0.1, db_port: PORT", "auth: {at: 'http://127.0.0.1:PORT/a'}"];
    run(&project, "", &allowed.map(knock)).recaps("localhost", "ok=3 ignored=0");
    let refused = ["name: 127.0.0.1", "host: 127.0.0.1, port: 1", "port: PORT", "url: 'http://127.0.0.1/'"];
    run(&project, "", &refused.map(knock)).recaps("localhost", "ignored=4").shows("may not connect to 127.0.0.1");
}

#[test]
fn what_is_missing_or_unset_is_so_and_what_is_there_is_denied() {
    let project = project().file("there", "").env("TOKEN", "canary");
    write_module(
        &project,
        "facts",
        "seen = [os.path.exists('@root/missing'), os.environ.get('UNSET'), os.environ['OWN'], \
         module.get_bin_path('sh'), os.path.isdir(os.environ['HOME'])]",
    );
    write_module(&project, "file_probe", "seen = os.path.exists('@root/there')");
    write_module(&project, "variable_probe", "seen = os.environ.get('TOKEN')");
    write_module(&project, "starter", "module.run_command([p['executable'], '@root/made'])");
    let tasks = [
        "{facts: {}, environment: {OWN: mine}}",
        "file_probe:",
        "variable_probe:",
        "starter: {executable: /usr/bin/touch}",
    ];
    run(&project, "", &tasks)
        .recaps("localhost", "ignored=3")
        .shows(r#"[false, null, "mine", "/usr/bin/sh", true]"#)
        .shows("variable_probe: {env: [TOKEN]}")
        .shows("starter: {run: [")
        .hides("canary");
    assert!(!project.path("made").exists());
}

#[test]
fn a_named_file_can_be_backed_up_and_replaced_and_its_neighbours_cannot() {
    let project = project().file("etc/app.conf", "old");
    let body = "backup = module.backup_local(p['path'])\n\
        file, draft = tempfile.mkstemp(dir=os.path.dirname(p['path']))\n\
        os.write(file, open(backup, 'rb').read() + b' and new')\n\
        module.atomic_move(draft, p['path'] + p['ending'])";
    write_module(&project, "replace_it", body);
    let tasks = ["''", ".d"].map(|ending| format!("replace_it: {{path: '@root/etc/app.conf', ending: {ending}}}"));
    run(&project, "", &tasks).recaps("localhost", "ok=2 ignored=1").shows("replace_it: {write: [$path");
    assert_eq!(project.read("etc/app.conf"), "old and new");
    assert!(!project.path("etc/app.conf.d").exists());
}

#[test]
fn check_mode_refuses_a_write_that_the_grant_allows() {
    let project = project().file("kept", "before");
    write_module(&project, "careless", "open(p['path'], 'w').write('after')");
    for flags in ["--check", "--check --learn"] {
        run(&project, flags, &["careless: {path: kept}"]).recaps("localhost", "ignored=1").shows("in check mode");
    }
    assert_eq!(project.read("kept"), "before");
    assert!(!project.path("playbox.lock").exists());
}

#[test]
fn a_shipped_grant_goes_by_the_full_name_and_fixes_first_arguments() {
    let (project, task) = (project(), "git_config: {name: user.name, value: Ada, scope: global}");
    run(&project, "", &[task, task]).recaps("localhost", "ok=2 changed=1 ignored=0");
    assert!(project.read("../home/.gitconfig").contains("Ada"));

    let body = "module.run_command([module.get_bin_path('git'), p['verb'], '--help-all'])";
    write_module(&project, "git_config", body);
    project
        .write("collections/ansible_collections/community/general/plugins/modules/git_config.py", super::module(body));
    let tasks = [
        "{name: Own, git_config: {verb: config}}",
        "community.general.git_config: {verb: config}",
        "community.general.git_config: {verb: init}",
    ];
    run(&project, "", &tasks)
        .recaps("localhost", "ignored=2")
        .shows("`git_config: {run: [git $verb")
        .shows("`community.general.git_config: {run: [git $verb");
}

#[test]
fn the_grant_is_of_the_tasks_machine_and_is_widened_there() {
    let fleet = Fleet::up(2);
    let project = project().file("hosts", fleet.inventory());
    let body = "kept = tempfile.NamedTemporaryFile()\n\
        from ansible.module_utils.urls import fetch_url\n\
        assert fetch_url(module, p['url'])[1]['status'] == 200\n\
        open(os.path.expanduser(p['path']), 'w').write('named')\n\
        open(os.path.expanduser('~/.learnt'), 'w').write('learnt')\n\
        assert os.path.exists(kept.name)";
    write_module(&project, "pair", body);
    // `fetch_url` looks there for certificates.
    fleet.shell(1, "mkdir -p /etc/ansible/facts.d");
    let server = Server::start(|_| Response::new(200, ""));
    let task = format!("pair: {{path: ~/named, url: '{}'}}", server.url());
    project.write("site.yml", format!("- {{hosts: all, gather_facts: false, tasks: [{task}]}}"));
    project.playbox("run -i hosts site.yml").exits(2).shows(r#"pair: {write: [\"~/.learnt\"]}"#);
    project.playbox("run -i hosts site.yml --learn").succeeds();
    project.playbox("run -i hosts site.yml").succeeds();
    assert_eq!(super::grants(&project), "pair: write: - ~/.learnt");
    assert_eq!(fleet.shell(2, "cat ~/named ~/.learnt"), "namedlearnt");
}
