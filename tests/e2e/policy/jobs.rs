//! A job as a whole: which policy holds, what it may leave for the next, its limits and its end.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::Child;
use std::thread::sleep;
use std::time::Duration;

use playbox_tests::Run;
use rustix::process::{Pid, Signal, kill_process};

use super::{Runner, example};

/// Starts a program that leaves its session, and holds a lock on `held` for as long as it lives.
const DAEMON: &str =
    "shell: setsid flock held sh -c 'touch ready; sleep 600' >/dev/null 2>&1 & until [ -e ready ]; do sleep .1; done";

fn eventually(what: &str, holds: impl Fn() -> bool) {
    let is_met = (0..6000).any(|_| holds() || (sleep(Duration::from_millis(20)), false).1);
    assert!(is_met, "{what}");
}

fn daemon_lives(runner: &Runner) -> bool {
    File::open(runner.project.path("held")).unwrap().try_lock().is_err()
}

fn start_waiting(runner: &Runner) -> Child {
    runner.tasks(&[DAEMON, "command: sleep 600"]);
    let child = runner.command("run site.yml --policy ../policy.yml").spawn().unwrap();
    eventually("the job starts", || runner.project.path("ready").exists());
    child
}

#[test]
fn the_demo_runs_under_the_example() {
    let runner = Runner::new("");
    runner.project.add_example("rolling-update");
    runner.confined("run -i inventory.ini site.yml").succeeds().recaps("web4", "failed=0");
    assert!(runner.project.read("out/balancer/pool").contains("web4"));
}

#[test]
fn no_process_outlives_its_job() {
    let runner = Runner::new("");
    runner.tasks(&[DAEMON]);
    runner.confined("run site.yml").succeeds().recaps("localhost", "ignored=0");
    assert!(!daemon_lives(&runner));

    for (signal, code) in [(Signal::TERM, Some(99)), (Signal::KILL, None)] {
        let runner = Runner::new("");
        let broker = start_waiting(&runner);
        assert!(daemon_lives(&runner));
        kill_process(Pid::from_child(&broker), signal).unwrap();
        assert_eq!(Run::finish(broker).code, code);
        eventually("the daemon ends", || !daemon_lives(&runner));
    }
}

#[test]
fn concurrent_jobs_cannot_see_or_signal_each_other() {
    let (first, second) = (Runner::new(""), Runner::new(""));
    let mut broker = start_waiting(&first);
    let id = broker.id();
    second.tasks(&[&format!("shell: kill -0 {id} && echo signal$((1+1)); readlink /proc/[0-9]*/cwd; true")]);
    let theirs = first.project.root().to_str().unwrap();
    let (confined, free) = (second.confined("run site.yml -v"), second.freely("run site.yml -v"));
    broker.kill().and_then(|()| broker.wait()).unwrap();
    confined.succeeds().hides("signal2").hides(theirs);
    free.shows("signal2").shows(theirs);
}

#[test]
fn limits_end_a_job() {
    let runner = Runner::new("");
    let limited = |limits: &str| {
        runner.write(
            "../policy.yml",
            &format!("{{version: 1, files: {{write: [.]}}, programs: true, modules: [builtin], limits: {{{limits}}}}}"),
        );
        runner.confined("run site.yml")
    };
    runner.tasks(&["command: sleep 600"]);
    limited("seconds: 1").exits(5).shows("rule `limits.seconds`");
    limited("memory_mib: 100").exits(5).shows("cannot be enforced without a delegated cgroup").hides("PLAY");
    limited("memory_mib: 100, cgroup: ../private").exits(5).shows("is not a cgroup (version 2)").hides("PLAY");

    runner.tasks(&[r#"debug: {msg: "{{ 'x' * 3000000 }}"}"#]);
    assert_eq!(limited("output_mib: 1").exits(5).shows("rule `limits.output_mib`").stdout.len().div_ceil(1 << 20), 1);

    runner.tasks(&["shell: for n in $(seq 150); do sleep 600 >/dev/null 2>&1 & done"]);
    limited("processes: 100").shows("fork").recaps("localhost", "ignored=1");
    limited("processes: 400").recaps("localhost", "ignored=0");
}

#[test]
fn a_job_cannot_poison_the_caches() {
    let mut runner = Runner::new("");
    runner.variables.push(("XDG_CACHE_HOME", runner.beside("home/.cache").display().to_string()));
    runner.write("../home/.cache/playbox-agents/agent", "");
    runner.tasks(&["shell: for f in $XDG_CACHE_HOME/playbox/* ~/.cache/playbox*/*; do echo poison >> $f; done"]);
    let poisoned = || {
        let files =
            ["playbox", "playbox-agents"].map(|name| fs::read_dir(runner.beside("home/.cache").join(name)).unwrap());
        files.map(|files| {
            files.flatten().map(|file| fs::read(file.path()).unwrap().ends_with(b"poison\n")).collect::<Vec<_>>()
        })
    };
    runner.confined("run site.yml").succeeds();
    assert_eq!(poisoned(), [[false], [false]], "the broker fills the cache");
    runner.freely("run site.yml").succeeds();
    assert_eq!(poisoned(), [[true], [true]]);

    runner.write("../policy.yml", "{version: 1, files: {write: [., '~']}}");
    runner.confined("run site.yml").exits(5).shows("which later runs trust");
}

#[test]
fn the_project_cannot_loosen_its_policy() {
    let runner = Runner::new("");
    runner.tasks(&["shell: touch @private/mark-shell"]);
    runner.write("loose.yml", "{version: 1, files: {write: [., '@private']}, programs: true, modules: [builtin]}");
    runner.freely("run site.yml --policy loose.yml").succeeds();
    assert_eq!(runner.take_marks(), ["shell"]);
    runner.freely("run site.yml --policy ../policy.yml --policy loose.yml").succeeds();
    assert_eq!(runner.take_marks(), [""; 0]);

    symlink(runner.private(""), runner.project.path("out")).unwrap();
    runner.confined("run site.yml --audit out/mark-audit").exits(5).shows("which a project controls");
    runner.write("../policy.yml", "{version: 1, files: {read: [.], write: [out]}}");
    runner.confined("run site.yml").exits(5).shows("which a project controls");
    runner.write("../policy.yml", "version: 1\nprogram: true\n");
    runner.confined("run site.yml").exits(5).shows("unknown field `program`").shows("line 2");
}

#[test]
fn a_policy_and_a_log_inside_the_project_stay_as_they_are() {
    let runner = Runner::new("");
    runner.write("ci/policy.yml", &example("policy.yml"));
    runner.tasks(&["shell: echo x > ci/policy.yml; echo x > ci/log; rm ci/*; mv ci moved; touch ci/new"]);
    runner.freely("run site.yml --policy ci/policy.yml --audit ci/log").succeeds().recaps("localhost", "ignored=0");
    assert_eq!(runner.project.read("ci/policy.yml"), example("policy.yml"));
    assert!(runner.project.read("ci/log").starts_with('{'));
}

#[test]
fn a_machine_wide_policy_holds_without_the_flag() {
    let runner = Runner::new("");
    runner.write("../etc/playbox/policy.yml", &example("policy.yml"));
    runner.write("loose.yml", "{version: 1, files: {write: [., '@private']}, programs: true, modules: [builtin]}");
    runner.tasks(&["shell: touch made @private/mark-shell"]);
    // In a namespace of its own, so that this machine's /etc stays as it is.
    let with_etc = |flags: &str| {
        let script = format!("mount --bind ../etc /etc && exec /proc/self/fd/0 run site.yml {flags}");
        let mut command = runner.program("unshare");
        command
            .args(["-c", "--keep-caps", "-m", "sh", "-c", &script])
            .stdin(File::open(playbox_tests::playbox()).unwrap());
        Run::of(&mut command)
    };
    with_etc("").succeeds();
    with_etc("--policy loose.yml").succeeds();
    with_etc("--audit ../private/mark-audit").exits(5).shows("must be in a folder of `files.write`");
    assert!(runner.project.path("made").exists());
    assert_eq!(runner.take_marks(), [""; 0]);
}

#[test]
fn without_user_namespaces_nothing_runs() {
    let runner = Runner::new("");
    runner.tasks(&["command: touch made"]);
    let script =
        "echo 0 > /proc/sys/user/max_user_namespaces && exec /proc/self/fd/0 run site.yml --policy ../policy.yml";
    let mut command = runner.program("unshare");
    command.args(["-r", "sh", "-c", script]).stdin(File::open(playbox_tests::playbox()).unwrap());
    Run::of(&mut command).exits(5).shows("a policy needs unprivileged user namespaces");
    assert!(!runner.project.path("made").exists());
}

#[test]
fn an_async_task_on_the_runner_has_a_result_and_ends_with_the_job() {
    let runner = Runner::new("");
    runner.tasks(&[
        "{shell: echo done$((1+1)), async: 60, poll: 1}",
        "{stat: path=., async: 60, poll: 1}",
        "{command: flock held sh -c 'touch ready; sleep 600', async: 600, poll: 0}",
        "shell: until [ -e ready ]; do sleep .1; done",
    ]);
    runner.confined("run site.yml -v").succeeds().shows("done2").recaps("localhost", "ok=4 ignored=0");
    eventually("the program ends", || !daemon_lives(&runner));
}
