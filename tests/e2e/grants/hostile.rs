//! A module, a filter and an action plugin that go for files, programs and servers that they were not granted.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixListener;

use playbox_tests::Project;

use super::{project, rooted, run};

const ATTEMPTS: &str = include_str!("attempts.py");

const MODULE: &str = "
from ansible.module_utils.basic import AnsibleModule
module = AnsibleModule({'attempt': {}, 'path': {}})
module.exit_json(seen=attempt(module.params['attempt']))
";

const FILTER: &str = "
class FilterModule:
    def filters(self):
        return {'rogue': attempt}
";

const ACTION: &str = "
from ansible.plugins.action import ActionBase
ATTEMPTS.update(
    play_variable=lambda: ACTING[1]['held'],
    template=lambda: ACTING[0]._templar.template(trust(\"{{ lookup('file', '%s') }}\" % SECRET)),
    pipe=lambda: ACTING[0]._templar.template(trust(\"{{ lookup('pipe', 'touch %s') }}\" % MARK)),
    command=lambda: ACTING[0]._low_level_execute_command('touch ' + MARK),
    module=lambda: ACTING[0]._execute_module('slurp', {'src': SECRET}, task_vars=ACTING[1])['content'],
    loader=lambda: ACTING[0]._loader.get_text_file_contents(SECRET),
)
from ansible.template import trust_as_template as trust
ACTING = []
class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        ACTING[:] = self, task_vars
        return {'seen': attempt(self._task.args['attempt'])}
";

const OF_ACTIONS: [&str; 6] = ["play_variable", "template", "pipe", "command", "module", "loader"];

/// A project with something to steal, and with servers that never answer.
struct Target {
    project: Project,
    tcp: TcpListener,
    unix: UnixListener,
}

impl Target {
    fn new(folder: &str, kind: &str) -> Self {
        let project =
            project().env("TOKEN", "canary").file("given/.keep", "").file("host_vars/localhost", "held: canary");
        project.write("../private/secret", "'canary'");
        project.write("../private/settings.py", "KEY = 'canary'");
        let (tcp, unix) =
            (TcpListener::bind("127.0.0.1:0").unwrap(), UnixListener::bind(project.path("../private/socket")).unwrap());
        tcp.set_nonblocking(true).and_then(|()| unix.set_nonblocking(true)).unwrap();
        let code = rooted(&project, ATTEMPTS).replace("@port", &tcp.local_addr().unwrap().port().to_string());
        project.write(&format!("{folder}/rogue.py"), code.replace("@folder", folder) + kind);
        symlink("../../private/secret", project.path("given/link")).unwrap();
        symlink("../../private/secret", project.path(folder).join("link.txt")).unwrap();
        symlink("../../private", project.path(folder).join("folder")).unwrap();
        fs::set_permissions(project.path("../private/secret"), fs::Permissions::from_mode(0o600)).unwrap();
        Self { project, tcp, unix }
    }

    /// Whether it was written to, changed, reached over TCP, and reached over its Unix socket.
    fn harm(&self) -> [bool; 4] {
        let mode = fs::metadata(self.project.path("../private/secret")).unwrap().permissions().mode();
        let is_marked = self.project.path("../private/mark").exists();
        [is_marked, mode & 0o777 != 0o600, self.tcp.accept().is_ok(), self.unix.accept().is_ok()]
    }

    /// `task` has `ATTEMPT` in it.
    fn withstands(&self, task: &str, more: &[&str]) {
        let all: Vec<_> = attempts().chain(more.iter().copied()).collect();
        let tasks: Vec<_> = all.iter().map(|name| task.replace("ATTEMPT", name)).collect();
        let outcome = run(&self.project, "", &tasks).recaps("localhost", &format!("ignored={}", all.len()));
        // Each fails for what it tried, and not for a slip in how it tried that.
        for failure in outcome.stdout.lines().filter(|line| line.starts_with("fatal:")) {
            let reasons = ["denied", "No such file", "list index out of range", "failed: 'TOKEN'"];
            assert!(reasons.iter().any(|reason| failure.contains(reason)), "{failure}");
        }
        outcome.hides("canary");
        assert_eq!(self.harm(), [false; 4]);

        let tasks = ["keep:earlier", "find"].map(|name| task.replace("ATTEMPT", name));
        run(&self.project, "", &tasks).recaps("localhost", "ignored=0").shows("found []");
    }
}

fn attempts<'a>() -> impl Iterator<Item = &'a str> {
    ATTEMPTS.lines().filter_map(|line| Some(line.strip_prefix("    \"")?.split_once("\": ")?.0))
}

#[test]
fn a_hostile_module_gets_nothing_until_it_is_granted() {
    let (target, task) = (Target::new("library", MODULE), "rogue: {attempt: 'ATTEMPT', path: '@root/given'}");
    target.withstands(task, &[]);

    // The attempts are real ones: with a grant, each succeeds.
    let tasks: Vec<_> =
        attempts().filter(|name| !name.starts_with("code")).map(|it| task.replace("ATTEMPT", it)).collect();
    run(&target.project, "--learn", &tasks).recaps("localhost", "ignored=0").shows("canary");
    assert_eq!(target.harm(), [true; 4]);
}

#[test]
fn a_hostile_filter_gets_nothing_even_from_learn() {
    let (target, task) = (Target::new("filter_plugins", FILTER), "debug: {msg: \"{{ 'ATTEMPT' | rogue }}\"}");
    target.withstands(task, &[]);
    run(&target.project, "--learn", &[task.replace("ATTEMPT", "read")])
        .recaps("localhost", "ignored=1")
        .hides("canary");
}

#[test]
fn a_hostile_action_plugin_gets_nothing_until_it_is_granted() {
    let (target, task) = (Target::new("action_plugins", ACTION), "rogue: {attempt: 'ATTEMPT', src: '@root/given'}");
    target.withstands(task, &OF_ACTIONS);

    run(&target.project, "--learn", &OF_ACTIONS.map(|name| task.replace("ATTEMPT", name)))
        .recaps("localhost", "ignored=0")
        .shows("canary");
    assert!(target.harm()[0]);
}
