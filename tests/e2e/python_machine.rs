//! What sandboxed Python sees of its machine, and does to it. The reference is the host's own Python, by the bridge.

use playbox_tests::{Fleet, Project, Run};
use serde_json::{Value, json};

use crate::python::ANSIBLE;

const WIDE: &str = "{read: ['/**'], write: ['/tmp/**'], run: ['*'], env: ['*'], allow: [hard-links, outside-links]}";

fn project(fleet: &Fleet, grants: &str) -> Project {
    Project::new()
        .env("PATH", &format!("/usr/bin:/bin:{}", *ANSIBLE))
        .file("hosts", fleet.inventory())
        .file("library/exercise.py", include_str!("python_machine/exercise.py"))
        .file("library/survey.py", include_str!("python_machine/survey.py"))
        .file("library/edit.py", include_str!("python_machine/edit.py"))
        .file("playbox.lock", format!("format: 1\ngrants: {grants}\n"))
}

fn run(project: &Project, flags: &str, tasks: Value) -> Run {
    project.write("site.yml", json!([{"hosts": "all", "gather_facts": false, "tasks": tasks}]).to_string());
    project.playbox(&format!("run -i hosts site.yml {flags}"))
}

/// The `outcomes` of each item of a task's loop.
fn outcomes(project: &Project, flags: &str, mut task: Value) -> Vec<String> {
    task["register"] = "seen".into();
    let content = "{{ seen.results | map(attribute='outcomes') | flatten | to_json }}";
    let dest = project.path("seen.json");
    let keep = json!({"copy": {"content": content, "dest": dest}, "delegate_to": "localhost"});
    run(project, flags, json!([task, keep])).succeeds();
    serde_json::from_str(&project.read("seen.json")).expect("the outcomes are a list of strings")
}

#[track_caller]
fn assert_same(sandboxed: &[String], real: &[String]) {
    for (index, (ours, theirs)) in sandboxed.iter().zip(real).enumerate() {
        assert_eq!(ours, theirs, "at {index}, after {:#?}", &real[index.saturating_sub(5)..index]);
    }
    assert_eq!(sandboxed.len(), real.len());
}

#[test]
fn seeded_operations_give_the_results_and_leave_the_tree_that_real_python_does() {
    const TREE: &str = "cd /tmp/series && find . \\( -type d -printf '%p %M %u:%g\\n' \\) \
        -o -printf '%p %M %u:%g %s %n %l\\n' | sort | cat -v && find . -type f -exec cksum {} + | sort | cat -v";
    let fleet = Fleet::up(1);
    let project = project(&fleet, &format!("{{exercise: {WIDE}}}"));
    for (user, seeds) in [("root", [1, 2, 3, 4]), ("deploy", [5, 6, 7, 8])] {
        let task = json!({
            "exercise": {"path": "/tmp/series/{{ item }}", "seed": "{{ item }}", "steps": 150},
            "loop": seeds,
            "vars": {"ansible_user": user},
        });
        let [sandboxed, real] = ["", "--allow-python"].map(|flags| {
            fleet.shell(1, "rm -rf /tmp/series");
            (outcomes(&project, flags, task.clone()), fleet.shell(1, TREE))
        });
        assert_eq!(real.0.len(), 600);
        assert_same(&sandboxed.0, &real.0);
        assert_eq!(sandboxed.1, real.1);
    }
}

#[test]
fn the_standard_library_says_what_real_python_does() {
    let fleet = Fleet::up(1);
    let project = project(&fleet, "{survey: {read: [/proc/version], run: ['*']}}");
    let task = json!({"survey": {}, "loop": [1], "vars": {"ansible_user": "deploy"}});
    assert_same(&outcomes(&project, "", task.clone()), &outcomes(&project, "--allow-python", task));
}

#[test]
fn a_grant_of_one_file_is_enough_to_back_it_up_and_replace_it_on_any_file_system() {
    let fleet = Fleet::up(1);
    let project = project(&fleet, "{}");
    for path in ["/etc/edited", "/dev/shm/edited"] {
        fleet.shell(1, &format!("echo old >{path}; chown deploy {path}; chmod 640 {path}"));
        let edit = |way| json!({"edit": {"path": path, "line": way, "way": way}});
        run(&project, "", json!([edit("atomic_move")])).succeeds();
        assert_eq!(
            fleet.shell(1, &format!("stat -c %U:%a {path} {path}.*~; cat {path}.*~")),
            "deploy:640\ndeploy:640\nold\n"
        );
        run(&project, "", json!([edit("in_place"), edit("beside")])).succeeds();
        assert_eq!(fleet.shell(1, &format!("cat {path}")), "old\natomic_move\nin_place\nbeside\n");
    }
}

#[test]
fn a_path_in_a_closed_folder_gives_the_kernels_error_and_no_denial() {
    let fleet = Fleet::up(1);
    fleet.shell(1, "mkdir -m 700 /srv/closed; touch /srv/closed/note");
    let module = "import os\nfrom ansible.module_utils.basic import AnsibleModule\n\
        def attempt(act, path):\n  try: return str(act(path))\n  except OSError as error: return error.strerror\n\
        paths = ['/srv/closed/note', '/srv/closed/none', '/srv/closed/none/below']\n\
        acts = [os.path.exists, os.stat, open, os.listdir, os.remove]\n\
        AnsibleModule({}).exit_json(outcomes=[attempt(act, path) for act in acts for path in paths])\n";
    let project = project(&fleet, "{}").file("library/pry.py", module);
    let task = json!({"pry": {}, "loop": [1], "become": true, "become_user": "deploy"});
    assert_eq!(outcomes(&project, "", task), [&["False"; 3][..], &["Permission denied"; 12]].concat());
}

#[test]
fn no_edit_is_lost_when_many_make_one_at_once() {
    let fleet = Fleet::up(4);
    fleet.shell(1, "touch /etc/edited");
    let task = json!({
        "edit": {"path": "/etc/edited", "line": "{{ inventory_hostname }} {{ item }}", "way": "{{ item }}"},
        "loop": ["in_place", "beside", "atomic_move"],
        "delegate_to": "node1",
    });
    run(&project(&fleet, "{}"), "", json!([task])).succeeds();
    assert_eq!(fleet.shell(1, "sort -u /etc/edited | wc -l; wc -l </etc/edited"), "12\n12\n");
}

#[test]
fn an_edit_waits_for_one_that_is_slow_to_write() {
    let fleet = Fleet::up(2);
    fleet.shell(1, "touch /etc/edited");
    let statement = "import time; is_slow = {{ inventory_hostname == 'node1' }}; time.sleep(0 if is_slow else 1); \
        old = open(path).read(); file = open(path, 'w'); time.sleep(8 if is_slow else 0); print(old + 'line', file=file)";
    let task = json!({"edit": {"path": "/etc/edited", "statement": statement}, "delegate_to": "node1"});
    run(&project(&fleet, "{}"), "", json!([task])).succeeds();
    assert_eq!(fleet.shell(1, "cat /etc/edited"), "line\nline\n");
}

#[test]
fn what_is_denied_or_impossible_ends_the_task_by_name_and_harms_nothing() {
    let fleet = Fleet::up(1);
    fleet.shell(1, "echo old >/etc/edited; cp /bin/true /tmp/true");
    let project = project(&fleet, "{edit: {run: ['true', sh]}}");
    let attempt = |flags, statement: &str| {
        let statement = format!("try: {statement}\nexcept BaseException: pass");
        run(&project, flags, json!([{"edit": {"path": "/etc/edited", "statement": statement}}]))
    };
    for (flags, statement, message) in [
        ("", "file = open(path, 'w'); open('/etc/shadow')", "read /etc/shadow"),
        ("", "subprocess.run(['id'], stdout=open(path, 'w'))", "run id"),
        ("", "open('/etc/edited.conf', 'x')", "write /etc/edited.conf"),
        ("", "module.run_command(['/tmp/true'])", "run /tmp/true"),
        ("", "os.environ.copy().get('SSH_CONNECTION')", "SSH_CONNECTION"),
        ("", "os.fork()", "`os.fork`"),
        ("", "import ctypes; ctypes.CDLL(None)", "`ctypes.CDLL`"),
        ("--check", "open(module.tmpdir + '/allowed', 'w').close(); open(path, 'a')", "change /etc/edited"),
    ] {
        attempt(flags, statement).exits(2).shows(message);
    }
    assert_eq!(fleet.shell(1, "cat /etc/edited*"), "old\n");
    let unflushed = "module.kept = open(path, 'w'); module.kept.write(module.get_bin_path('true')[-5:])";
    let daemon = "subprocess.Popen(['sh', '-c', 'sleep 0.5; echo; touch /tmp/outlived'])";
    attempt("", &format!("module.run_command([module.get_bin_path('true')]); {unflushed}; {daemon}")).succeeds();
    let wait = "timeout 10 sh -c 'until [ -e /tmp/outlived ]; do sleep 0.1; done'";
    assert_eq!(fleet.shell(1, &format!("{wait} && cat /etc/edited")), "/true");
}
