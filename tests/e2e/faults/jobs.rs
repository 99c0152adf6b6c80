//! An `async` job belongs to its host: it outlives its connection and its run, and any run can ask after it.

use playbox_tests::{Fault, Project, Run};
use serde_json::{Value, json};

use super::cuts::{BECOME, INSTALLED, PACKAGES, play};
use super::{Scene, eventually, is_running, signal, spawn};

const JOB: &str = "shell: 'touch /srv/started; until test -e /srv/go; do sleep 0.05; done; id -un', async: 600";
const NOTE_ID: &str = "{copy: {content: '{{ job.ansible_job_id }}', dest: id}, delegate_to: localhost, become: false}";

/// Waits for the job whose file is the only one in `folder`, and shows its result on one line.
fn ask(folder: &str) -> String {
    format!(
        "{{shell: 'ls {folder}', register: id}}, \
         {{async_status: 'jid={{{{ id.stdout }}}}', register: job, until: job.finished, retries: 600, delay: 0.1, \
         ignore_errors: true}}, {{copy: {{content: '{{{{ job | to_json }}}}', dest: '{{{{ playbook_dir }}}}/result'}}, \
         delegate_to: localhost, become: false}}"
    )
}

/// What a later run learns of the job, which it then cleans up.
fn later(project: &Project, play: impl Fn(&str) -> String, folder: &str) -> Value {
    let clean = format!("{{async_status: 'jid={{{{ id.stdout }}}} mode=cleanup'}}, {{shell: 'rmdir {folder}'}}");
    project.write("later.yml", play(&format!("{}, {clean}", ask(folder))));
    project.playbox("run -i hosts later.yml").succeeds();
    serde_json::from_str(&project.read("result")).unwrap()
}

fn later_on_host(scene: &Scene, keywords: &str) -> Value {
    later(&scene.project, |tasks| play(keywords, tasks), "~/.ansible_async")
}

fn scene(playbook: &str) -> Scene {
    let scene = Scene::new(playbook);
    // A host starts as a copy of this machine.
    scene.fleet.shell(1, "rm -rf /root/.ansible_async; chmod 777 /srv");
    scene
}

#[test]
fn a_job_outlives_an_interrupt_a_closed_terminal_and_a_killed_controller() {
    let scene = scene("");
    let as_deploy = "become: true, become_user: deploy";
    for (name, poll, keywords, user) in [
        ("-INT", 0, "", "root"),
        ("-HUP", 0, as_deploy, "deploy"),
        ("-INT", 1, BECOME, "root"),
        ("-KILL", 1, "", "root"),
    ] {
        scene.project.write("site.yml", play(keywords, &format!("{{{JOB}, poll: {poll}}}, {{pause: minutes=9}}")));
        let words = ["--default-signal=HUP", playbox_tests::playbox().to_str().unwrap()];
        let child = spawn(scene.project.program("env", words).args(super::RUN));
        scene.until("[ -e /srv/started ]");
        signal(name, child.id());
        Run::finish(child);
        scene.until_no_agent();
        scene.fleet.shell(1, "touch /srv/go");
        let job = later_on_host(&scene, keywords);
        assert_eq!([&job["stdout_lines"], &job["rc"], &job["changed"]], [&json!([user]), &json!(0), &json!(true)]);
        scene.fleet.shell(1, "rm /srv/started /srv/go");
    }
}

#[test]
fn a_polled_job_outlives_its_connection_and_its_agent() {
    let scene = scene(&play(BECOME, &format!("{{{JOB}, poll: 1, register: job}}, {{debug: var=job.stdout}}")));
    let child = scene.start_patiently();
    scene.until("[ -e /srv/started ]");
    scene.proxy.strike(Fault::Cut);
    scene.fleet.shell(1, &format!("kill -9 {}; touch /srv/go", super::AGENTS));
    Run::finish(child).succeeds().shows("ASYNC OK").shows(r#""job.stdout": "root""#);
    assert_eq!(scene.fleet.shell(1, "ls -A /root/.ansible_async"), "");
}

#[test]
fn a_polled_job_outlasts_an_outage_that_its_link_does_not() {
    let scene = scene(&play("", &format!("{{{JOB}, poll: 1}}")));
    let log = std::fs::File::create(scene.project.path("log")).unwrap();
    let mut child = scene.project.command(super::RUN).stdout(log).spawn().unwrap();
    scene.until("[ -e /srv/started ]");
    scene.proxy.refuse(true);
    scene.proxy.strike(Fault::Cut);
    // While the link is being resumed there is no poll, so more of them show that it has been given up on.
    let polls = || scene.project.read("log").matches("ASYNC POLL").count();
    let before = polls();
    eventually(|| polls() > before + 2);
    scene.proxy.refuse(false);
    scene.fleet.shell(1, "touch /srv/go");
    assert!(child.wait().unwrap().success(), "{}", scene.project.read("log"));
}

#[test]
fn a_host_holds_a_job_to_its_limit_and_owns_up_to_one_that_a_reboot_took() {
    let scene = scene(&play("", "{shell: 'echo $$ >/srv/pid; exec sleep 600', async: 3, poll: 0}"));
    Run::finish(scene.start()).succeeds();
    scene.until("[ -s /srv/pid ] && [ ! -e /proc/$(cat /srv/pid) ]");
    let job = later_on_host(&scene, "");
    assert_eq!([&job["msg"], &job["failed"]], [&json!("Timeout exceeded"), &json!(true)]);

    scene.project.write("site.yml", play("", &format!("{{{JOB}, poll: 0}}")));
    Run::finish(scene.start()).succeeds();
    scene.fleet.reboot(1);
    assert!(later_on_host(&scene, "")["msg"].as_str().unwrap().contains("ended without a result"));
}

#[test]
fn a_module_of_several_steps_is_waited_for_and_never_lost_in_silence() {
    let scene = scene("");
    scene.fleet.shell(1, PACKAGES);
    for (version, signals) in [(0, &["-INT"][..]), (1, &["-TERM", "-INT"])] {
        let tasks = format!("{{apt: {{deb: /srv/slow{version}.deb}}, async: 600, poll: 0}}, {{pause: minutes=9}}");
        scene.project.write("site.yml", play(BECOME, &tasks));
        scene.fleet.shell(1, "touch /srv/hold; rm -f /srv/installs");
        let log = std::fs::File::create(scene.project.path("log")).unwrap();
        let mut child = scene.project.command(super::RUN).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        scene.until("[ -e /srv/installs ]");
        signal(signals[0], child.id());
        eventually(|| scene.project.read("log").contains("waiting for 1 async job"));
        if let Some(name) = signals.get(1) {
            signal(name, child.id());
            child.wait().unwrap();
        }
        scene.fleet.shell(1, "rm /srv/hold");
        assert_eq!(child.wait().unwrap().code(), Some(99));
        scene.until(INSTALLED);
        scene.until_no_agent();
        let job = later_on_host(&scene, BECOME);
        assert_eq!([&job["changed"], &job["failed"]], [signals.len() == 1, signals.len() == 2], "{job}");
    }
}

#[test]
fn a_local_job_outlives_its_run_and_ends_as_the_same_task_would_have() {
    let local = |tasks: &str| format!("[{{hosts: localhost, gather_facts: false, tasks: [{tasks}]}}]");
    let project = Project::new().file("hosts", "").env("ANSIBLE_ASYNC_DIR", "jobs");
    let waits = "shell: 'until test -e go; do sleep 0.05; done; echo $PWD $WORD', environment: {WORD: word}";
    project.write("site.yml", local(&format!("{{{waits}, async: 600, poll: 0, register: job}}, {NOTE_ID}")));
    project.playbox("run site.yml").succeeds();
    let file = project.path("jobs").join(project.read("id"));
    let stored = || serde_json::from_slice::<Value>(&std::fs::read(&file).unwrap()).unwrap();
    assert_eq!(stored()["finished"], false);
    project.write("go", "");
    eventually(|| stored()["rc"] == 0);
    let job = later(&project, local, "jobs");
    assert_eq!(job["stdout"], format!("{} word", project.root().display()));
    assert_eq!(job["results_file"], file.to_str().unwrap());

    for task in [
        "shell: {cmd: 'cat; echo; echo no >&2; exit 3', stdin: yes please, strip_empty_ends: false}",
        r"command: printf 'é\377\n\n'",
        "shell: kill -9 $$",
        "command: /no/such/program",
        "command: ls chdir=/no/such/folder",
        "command: ls creates=/",
        "stat: path=/no/such/file",
    ] {
        let own = ["ansible_job_id", "results_file", "started", "finished", "start", "end", "delta"];
        let same = format!(
            "(plain | dict2items | rejectattr('key', 'in', {own:?}) | reject('in', job | dict2items)) == [] \
             and (job.delta | default('') | string | length) == (plain.delta | default('') | string | length)"
        );
        let tasks = format!(
            "- {task}\n  register: plain\n- {task}\n  async: 600\n  poll: 0\n  register: begun\n\
             - async_status: jid={{{{ begun.ansible_job_id }}}}\n  register: job\n  until: job.finished\n  \
             retries: 600\n  delay: 0.1\n- assert: {{that: {same:?}, msg: '{{{{ [plain, job] }}}}'}}\n  ignore_errors: false"
        );
        project.write("tasks.yml", tasks);
        project.write("site.yml", local("{import_tasks: tasks.yml, ignore_errors: true}"));
        project.playbox("run site.yml").succeeds();
    }
    eventually(|| !is_running(&project.root().display().to_string()));
}

#[test]
fn async_status_reads_the_jobs_of_ansible_and_no_other_file() {
    let project = Project::new()
        .file("jobs/j1.1", r#"{"started": 1, "finished": 0, "ansible_job_id": "j1.1"}"#)
        .file("jobs/j1.2", r#"{"changed": true, "rc": 0, "stdout": "{{ 6 * 7 }}", "unreachable": true}"#)
        .file("jobs/j1.3", "[")
        .file("jobs/notes", "{}");
    let status = |arguments: &str| {
        project.playbox(&format!("adhoc localhost -m async_status -a '{arguments}' -e ansible_async_dir=jobs"))
    };
    status("jid=j1.1").succeeds().shows(r#""finished": false"#);
    status("jid=j1.2").succeeds().shows("CHANGED").shows("{{ 6 * 7 }}");
    status("jid=j1.3").exits(2).shows("does not hold a job's result");
    for name in ["j1.4", "notes", "../jobs/j1.2"] {
        status(&format!("jid={name} mode=cleanup")).exits(2).shows("could not find job");
    }
    assert!(project.path("jobs/notes").exists() && project.path("jobs/j1.2").exists());
}
